"""Merge the three versions of one field, item by item."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.list_edits import Renames, Value
from samplesinfo.layout.nested import EXCLUDE, INCLUDE, SM_ARCHS
from samplesinfo.schema.faults import missing
from samplesinfo.tools.resolve.merge_markup import Version
from samplesinfo.tools.resolve.three_way import (
    REMOVED_AND_EDITED,
    Conflict,
    Key,
    Side,
    identify,
    in_sm_order,
    is_disputed,
    merge_order,
    pick,
    without_rivals,
)
from samplesinfo.values import field_codecs

_ORDER_MATTERS = (
    "cflags",
    "compilations",
    "includepaths",
    "libraries",
    "librarypaths",
    "postbuildevent.event",
    "postbuildevent.eventclean",
)
_TAKES_ANOTHER_FLAG = re.compile(r"-X[a-z]+ | --[a-z]+-options", re.VERBOSE)
_JOINT = "\0"  # XML cannot hold it, so no value has one.


class _Item(NamedTuple):
    value: Value
    unknown: list[tuple[str, str, str]]
    """What else is in its element. To change that is to edit the item."""


class FieldMerge:
    """A field's merged `values`, in which the winner has its way in each of the `conflicts`."""

    def __init__(self, field: str, versions: Sequence[Version | None], winner: Side) -> None:
        self._field = field
        self._codec = field_codecs()[field]
        self._winner = winner
        self.conflicts: list[Conflict] = []

        items = [_items(version, field) if version else [] for version in versions]
        self._lists = [[item.value for item in each] for each in items]
        self._versions = [
            dict(zip(self._keys(values), each, strict=True))
            for values, each in zip(self._lists, items, strict=True)
        ]
        self._merged = {key: value for key in self._order() if (value := self._value(key))}
        self.values = self._checked(self._without_doubles())

    def renames(self, side: Side) -> Renames:
        """Return what has become of that version's items, so that each keeps its comments."""
        staying = set(self.values)
        fates = {item.value: self._merged.get(key) for key, item in self._versions[side].items()}
        return Renames({old: new for old, new in fates.items() if old not in staying}, False)

    def _dispute(self, cause: str) -> None:
        self.conflicts.append(Conflict(self._field, cause))

    def _keys(self, values: list[Value]) -> list[Key]:
        if not self._codec.field.many:
            return list(range(len(values)))
        is_sm = self._field in (SM_ARCHS, EXCLUDE, INCLUDE)  # One SM is no edit of another.
        return identify(self._lists[Side.BASE], values, by_place=not is_sm)

    def _order(self) -> list[Key]:
        base, ours, theirs = self._versions
        shared = [[key for key in each if key in ours and key in theirs] for each in self._versions]
        if self._field in _ORDER_MATTERS and is_disputed(shared):
            self._dispute("two orders")
            if self._winner is Side.THEIRS:
                ours, theirs = theirs, ours
            return merge_order([], list(ours), list(theirs))
        return merge_order(list(base), list(ours), list(theirs))

    def _value(self, key: Key) -> Value | None:
        items = [version.get(key) for version in self._versions]
        values = base, ours, theirs = [item.value if item else None for item in items]
        if base and not (ours and theirs) and is_disputed(items):
            self._dispute(f"{shown(base)} is {REMOVED_AND_EDITED}")
            return values[self._winner]
        if not is_disputed(values):
            return pick(values)
        if self._codec.has_text and base and ours and theirs and isinstance(base, tuple):
            parts = list(zip(base, ours, theirs, strict=True))
            if base[0] == ours[0] == theirs[0] and not any(map(is_disputed, parts)):
                return tuple(map(pick, parts))
        self._dispute(f"two values, {' and '.join(sorted(map(shown, (ours, theirs))))}")
        return values[self._winner]

    def _without_doubles(self) -> list[Value]:
        """Return the merged values. One that both sides have come to is there only once."""
        _, ours, theirs = map(Counter, self._lists)
        allowed, seen, values = ours | theirs, Counter[Value](), []
        for value in self._merged.values():
            seen[value] += 1
            if seen[value] <= max(allowed[value], 1):
                values.append(value)
        return _apart(values)

    def _checked(self, values: list[Value]) -> list[Value]:
        """Return the values, or the winner's own if the merge would make the field invalid."""
        base, ours, theirs = lists = list(map(_apart, self._lists))
        try:
            self._codec.decode(list(set(values).difference(base)))
            if self._codec.field.required and not values and not self.conflicts:
                raise ValidationError(missing(self._field))
        except ValidationError as error:
            self._dispute(error.message)
            return lists[self._winner]
        if self._field != SM_ARCHS or base in (ours, theirs):
            return values
        *versions, merged = ([SmArch(str(text)) for text in each] for each in (*lists, values))
        if ours != theirs:
            merged = in_sm_order(versions[Side.BASE], merged)
        archs, causes = without_rivals(versions, merged, self._winner)
        self.conflicts += [Conflict(SM_ARCHS, cause) for cause in causes]
        return list(archs)


def _items(version: Version, field: str) -> list[_Item]:
    """Return a field's items. A flag and its argument are one, also if each has its own element."""
    if field not in version.descriptor.layout.places:
        return []
    is_one_element_each = version.descriptor.locate(field)[0].is_one_element_each
    items: list[_Item] = []
    for value, element in version.descriptor.items(field):
        unknown = version.unknown(element) if is_one_element_each else []
        if field == "cflags" and items and _is_argument(str(value), str(items[-1].value)):
            flag = items.pop()
            value, unknown = f"{flag.value}{_JOINT}{value}", flag.unknown + unknown
        items.append(_Item(value, unknown))
    return items


def _is_argument(word: str, flag: str) -> bool:
    is_bare = re.fullmatch(r"--?[\w-]+", flag)
    return bool(_TAKES_ANOTHER_FLAG.fullmatch(flag) or (is_bare and not word.startswith("-")))


def _apart(values: list[Value]) -> list[Value]:
    """Return the values with each flag and its argument as two again."""
    return [word for v in values for word in (v.split(_JOINT) if isinstance(v, str) else [v])]


def shown(value: Value | None) -> str:
    """Return an item as a message quotes it."""
    parts = value.split(_JOINT) if isinstance(value, str) else value or ()
    return quoted(" ".join(filter(None, parts)))
