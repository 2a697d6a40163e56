"""`list`: choose samples by what their descriptors say, and set them against SMs."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from samplesinfo.arch.sm import Policy, SmArch, parse_archs, rank
from samplesinfo.model import Entry
from samplesinfo.patterns import field_named, parse_value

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


class Cell(StrEnum):
    LISTED = "listed"
    MISSING = "missing"
    RULED_OUT = "ruled out by policy"


class Row(NamedTuple):
    names: list[str]
    cells: tuple[Cell, ...]


class Matrix(NamedTuple):
    archs: list[SmArch]
    rows: list[Row]
    """The most common first."""


class Coverage(NamedTuple):
    """All that the matrix needs of an entry."""

    name: str
    archs: frozenset[SmArch]
    policy: Policy


def coverage(entry: Entry) -> Coverage:
    policy = entry.supported_sm_architectures.as_policy()
    return Coverage(entry.name, frozenset(map(SmArch, entry.sm_archs)), policy)


def arch_matrix(entries: Iterable[Entry], also: str | Iterable[str] = ()) -> Matrix:
    """One column for each SM that any entry lists, and for those in `also`."""
    return tabulate(map(coverage, entries), also)


def tabulate(samples: Iterable[Coverage], also: str | Iterable[str]) -> Matrix:
    alike: dict[tuple[frozenset[SmArch], Policy], list[str]] = {}
    for name, archs, policy in samples:
        alike.setdefault((archs, policy), []).append(name)
    columns = sorted(set(parse_archs(also)).union(*(archs for archs, _ in alike)), key=rank)

    rows: dict[tuple[Cell, ...], list[str]] = {}
    for (archs, policy), names in alike.items():
        cells = tuple(
            Cell.LISTED
            if arch in archs
            else Cell.MISSING
            if policy.admits(arch)
            else Cell.RULED_OUT
            for arch in columns
        )
        rows.setdefault(cells, []).extend(names)
    by_size = sorted(rows.items(), key=lambda row: -len(row[1]))
    return Matrix(columns, [Row(names, cells) for cells, names in by_size])
