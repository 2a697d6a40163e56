"""`edit`: change any field of the entries in a tree."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from operator import attrgetter
from pathlib import Path
from typing import Any

from samplesinfo.arch.sm import SmArch
from samplesinfo.codec import decode, encode, load
from samplesinfo.errors import ValidationError
from samplesinfo.files.outcome import Mode, Outcome, Status, edit_file, outcomes
from samplesinfo.files.tree import OnError, StrPath, Tree, without_errors
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.model import Entry
from samplesinfo.patterns import (
    Pattern,
    field_named,
    fields_named,
    parse_value,
    split_assignment,
)
from samplesinfo.query import Test
from samplesinfo.reflect import Field


class Assignments:
    """Checks every `FIELD=VALUE` at once, so that a wrong one stops a run before it starts."""

    def __init__(
        self,
        *,
        unset: Iterable[str],
        set_: Iterable[str],
        remove: Iterable[str],
        add: Iterable[str],
    ) -> None:
        self._new_values: dict[Field, list[Any]] = {}
        for field in (field for name in unset for field in fields_named(name)):
            if field.required:
                raise ValidationError(f"{field.name} is required, so it cannot be unset")
            self._new_values[field] = []
        for field, pattern in _parsed(set_):
            self._new_values.setdefault(field, []).append(pattern.value)
        self._removals, self._additions = _parsed(remove), _parsed(add)
        self._additions.sort(key=lambda pair: pair[0].name == SM_ARCHS)  # After any new policy.
        for field, _ in (*self._removals, *self._additions):
            if not field.many:
                raise ValidationError(f"{field.name} holds a single value; use --set or --unset")

    def apply(self, entry: Entry) -> Status:
        status = Status.UNCHANGED
        for field, values in self._new_values.items():
            group, _, name = field.name.rpartition(".")
            value = list(map(copy, values)) if field.many else values[-1] if values else None
            setattr(getattr(entry, group) if group else entry, name, value)
        for field, pattern in self._removals:
            items = attrgetter(field.name)(entry)
            items[:] = [item for item in items if not pattern.matches(item)]
        for field, pattern in self._additions:
            items = attrgetter(field.name)(entry)
            if field.name == SM_ARCHS:
                if not entry.add_arch(pattern.value) and pattern.value not in items:
                    status = Status.RULED_OUT
            elif not any(map(pattern.matches, items)):
                items.append(copy(pattern.value))
        return status


def _parsed(texts: Iterable[str]) -> list[tuple[Field, Pattern]]:
    parsed = []
    for name, value in map(split_assignment, texts):
        field = field_named(name)
        words = value.split(",") if field.many and field.item_type is SmArch else [value]
        parsed += [(field, parse_value(field, word)) for word in words]
    return parsed


def search(
    *paths: StrPath, where: Test | None = None, on_error: OnError = None
) -> Iterator[tuple[Path, Entry]]:
    """Yield the path and entry of each sample that passes `where`."""
    results = Tree(paths).run(lambda path: (Path(path), load(path)))
    return (pair for pair in without_errors(results, on_error) if not where or where(pair[1]))


def edit(
    change: Callable[[Entry], object],
    *paths: StrPath,
    where: Test | None = None,
    write: bool = True,
) -> list[Outcome]:
    """Call `change` on each entry that passes `where`, and save those that it changed.

    It is called again on a file that somebody else changed meanwhile. Without `write`, nothing
    changes and each outcome carries its patch.
    """

    def apply(entry: Entry) -> Status:
        change(entry)
        return Status.UNCHANGED

    return list(edit_tree(Tree(paths), apply, where, Mode.WRITE if write else Mode.DIFF))


def edit_tree(
    tree: Tree, change: Callable[[Entry], Status], where: Test | None, mode: Mode
) -> Iterable[Outcome]:
    """`change` returns the status for the case that the bytes stay the same."""

    def edit_one(path: str) -> Outcome:
        def change_bytes(data: bytes) -> tuple[bytes, Outcome]:
            entry = decode(data, path)
            if where and not where(entry):
                return data, Outcome(path, Status.NOT_SELECTED)
            had_archs = bool(entry.sm_archs)
            status = change(entry)
            emptied = had_archs and not entry.sm_archs
            return encode(entry), Outcome(path, status, emptied=emptied)

        return edit_file(path, change_bytes, mode)

    return outcomes(tree.run(edit_one))
