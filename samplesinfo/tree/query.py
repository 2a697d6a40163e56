"""Find samples, and choose them by what their descriptors say."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeAlias

from samplesinfo.arch.sm import SmArch
from samplesinfo.codec import decode, layout_of_entry
from samplesinfo.errors import SamplesInfoError, ValidationError, closest, quoted, wrong_type
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.model import Entry
from samplesinfo.storage import store
from samplesinfo.tree.jobs import run_on_each
from samplesinfo.tree.patterns import (
    field_named,
    has_wildcard,
    is_json_object,
    item_spellings,
    item_text,
    parse_pattern,
)
from samplesinfo.tree.search import OnError, StrPath, Target, Tree, without_errors
from samplesinfo.values import field_codecs

Test: TypeAlias = Callable[[Entry], bool]
_Words: TypeAlias = str | Iterable[str]


def find(*paths: StrPath, on_error: OnError = None) -> Iterator[Path]:
    """Yield the descriptors in these files and folders, as the commands find them.

    Raises SamplesInfoError for a path that cannot be searched, unless `on_error` takes the error.
    """
    return without_errors(map(_existing, Tree(paths).targets()), on_error)


def search(
    *paths: StrPath, where: Test | None = None, on_error: OnError = None
) -> Iterator[tuple[Path, Entry]]:
    """Return an iterator over the path and entry of each sample that passes `where`.

    It raises SamplesInfoError for a file that cannot be loaded, or if there is none at all, unless
    `on_error` takes the error.
    """
    check_where(where)
    samples = without_errors(load_each(Tree(paths)), on_error)
    return ((Path(path), entry) for path, entry in samples if where is None or where(entry))


def check_where(where: object) -> None:
    if where is not None and not callable(where):
        raise wrong_type(where, "where takes a function of an entry, such as matching(arch='sm90')")


def load_each(tree: Tree) -> Iterator[tuple[str, Entry] | SamplesInfoError]:
    """Yield the path and entry of each descriptor, or the error that loading it gave."""
    return run_on_each(
        tree, lambda target: (target.path, decode(store.read(target.path), target.path))
    )


def _existing(target: Target | SamplesInfoError) -> Path | SamplesInfoError:
    """Return a target's path, or an error if there is no such file."""
    if isinstance(target, SamplesInfoError):
        return target
    if os.path.exists(target.path):
        return Path(target.path)
    return SamplesInfoError("No such file or directory", target.path)


def items_of(entry: Entry, field: str) -> Sequence[Any]:
    """Return the field's items or, if it has none, what that means in the entry's layout."""
    codec = field_codecs()[field]
    if items := codec.items_in(entry):
        return items
    places = layout_of_entry(entry).places.get(field, [])
    return codec.decode([place.when_absent for place in places if place.when_absent])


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
) -> Callable[[Entry], bool]:
    """Return a test for `where` that passes an entry if every condition is true of it.

    Each value may be a wildcard, or a comma list of which any will do, and letter case is ignored.
    `fields` maps a field's name to a value; a name that ends in `!` asks for the opposite. Raises
    ValidationError for an unknown field, or for a value that the field cannot have.
    """
    pairs = fields.items() if isinstance(fields, Mapping) else fields
    return Selection(
        [
            *_filters(arch, SM_ARCHS),
            *_filters(lacks_arch, SM_ARCHS, is_negated=True),
            *_filters(api, "cuda_api_list.driver", "cuda_api_list.toolkit"),
            *_filters(library, "libraries"),
            *_filters(dependency, "required_dependencies"),
            *_filters(keyword, "keywords"),
            *_filters(platform, "supported_envs.env"),
            *(
                _Filter(value, [name.rstrip().removesuffix("!")], name.rstrip().endswith("!"))
                for name, value in pairs
            ),
        ]
    )


def _filters(words: _Words, *fields: str, is_negated: bool = False) -> Iterator["_Filter"]:
    for text in words if isinstance(words, Iterable) and not isinstance(words, str) else [words]:
        yield _Filter(text, fields, is_negated)


class _Filter:
    """One condition: some item of the named fields matches some word of `text`, or none does."""

    def __init__(self, text: str, names: Sequence[str], is_negated: bool) -> None:
        if not isinstance(text, str):
            raise wrong_type(text, "matching takes values as text, such as 'sm90' or 'true'")
        self._fields = [field_named(name) for name in names]
        self._is_negated = is_negated
        field = self._fields[0]
        words = [text] if is_json_object(field, text) else text.split(",")
        self._words = [word.strip() for word in words if word.strip()] or [text]
        self._wildcards = [word.casefold() for word in self._words if has_wildcard(word)]
        plain_words = [word for word in self._words if not has_wildcard(word)]
        self._patterns = [parse_pattern(field, word) for word in plain_words]
        for literal in {text, *self._words}.difference(plain_words):
            with suppress(ValidationError):  # A value may itself have a comma or a star.
                self._patterns.append(parse_pattern(field, literal))
        self._has_matched = False
        self._values_in_use: set[str] = set()

    def passes(self, entry: Entry) -> bool:
        items = [item for field in self._fields for item in items_of(entry, field.name)]
        is_found = any(map(self._matches, items))
        if is_found:
            self._has_matched = True
        elif not self._has_matched:
            self._values_in_use.update(text for item in items for text in item_spellings(item))
        return is_found != self._is_negated

    def advice(self) -> str | None:
        """Return a guess at what was meant, if no entry so far has had the value."""
        is_an_sm = self._fields[0].item_type is SmArch
        if self._has_matched or (is_an_sm and self._is_negated):  # It is a new GPU, not a typo.
            return None
        by_lower_case = {text.lower(): text for text in sorted(self._values_in_use, reverse=True)}
        for word in self._words:
            if guess := closest(word.strip("*"), by_lower_case):
                return f"no sample has {quoted(word)}; did you mean {by_lower_case[guess]!r}?"
        return None

    def _matches(self, item: object) -> bool:
        if any(pattern.matches(item, fold_case=True) for pattern in self._patterns):
            return True
        texts = [text.casefold() for text in item_spellings(item)] if self._wildcards else []
        return any(fnmatchcase(text, wildcard) for text in texts for wildcard in self._wildcards)


class Selection:
    """A test that passes an entry if all its filters do, and can say why it found nothing."""

    def __init__(self, filters: list[_Filter]) -> None:
        self._filters = filters

    def __call__(self, entry: Entry) -> bool:
        verdicts = [each.passes(entry) for each in self._filters]  # For `advice`, each sees all.
        return all(verdicts)

    def advice(self) -> list[str]:
        return [advice for each in self._filters if (advice := each.advice())]


def texts_in(entry: Entry, field: str) -> list[str]:
    return [item_text(item) for item in items_of(entry, field)]
