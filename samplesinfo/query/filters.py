"""Choose samples by what their descriptors say."""

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter
from typing import TypeAlias

from samplesinfo.arch.sm import parse_archs
from samplesinfo.model.entry import Entry
from samplesinfo.query.values import field_named, parse_value

Test: TypeAlias = Callable[[Entry], bool]
_Words: TypeAlias = str | Iterable[str]


def matching(
    *,
    arch: _Words = (),
    lacks_arch: _Words = (),
    api: _Words = (),
    library: _Words = (),
    dependency: _Words = (),
    keyword: _Words = (),
    platform: _Words = (),
    fields: Mapping[str, str] | Iterable[tuple[str, str]] = (),
) -> Test:
    """A test that passes an entry if all that is asked holds, in any letter case."""
    present, absent = frozenset(parse_archs(arch)), frozenset(parse_archs(lacks_arch))
    pairs = fields.items() if isinstance(fields, Mapping) else fields
    tests = [
        *(_has(word, "cuda_api_list.driver", "cuda_api_list.toolkit") for word in _each(api)),
        *(_has(word, "libraries") for word in _each(library)),
        *(_has(word, "required_dependencies") for word in _each(dependency)),
        *(_has(word, "keywords") for word in _each(keyword)),
        *map(_runs_on, _each(platform)),
        *(_has(value, name) for name, value in pairs),
    ]
    return lambda entry: (
        present.issubset(entry.sm_archs)
        and absent.isdisjoint(entry.sm_archs)
        and all(test(entry) for test in tests)
    )


def _each(words: _Words) -> Iterable[str]:
    return [words] if isinstance(words, str) else words


def _has(text: str, *names: str) -> Test:
    fields = list(map(field_named, names))
    pattern = parse_value(fields[0], text)
    getters = [(attrgetter(field.name), field.many) for field in fields]
    return lambda entry: any(
        pattern.matches(item, fold_case=True)
        for get, many in getters
        for item in (get(entry) if many else [get(entry)])
    )


def _runs_on(word: str) -> Test:
    """NVIDIA writes `windows7` and `windows`, `mac` and `macosx`, and `aarch64` as either half."""
    wanted = word.strip().lower()
    wanted = "mac" if wanted in ("macos", "macosx") else wanted
    return lambda entry: any(
        (env.platform or "").lower().startswith(wanted) or (env.arch or "").lower() == wanted
        for env in entry.supported_envs.env
    )
