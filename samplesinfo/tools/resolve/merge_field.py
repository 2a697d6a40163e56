"""Merge the three versions of one field, item by item."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from samplesinfo.arch import standard
from samplesinfo.arch.change import Change, EditKind
from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.builds.nvcc_flags import read_flags
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.list_edits import Renames, Value
from samplesinfo.layout.nested import EXCLUDE, INCLUDE, SM_ARCHS
from samplesinfo.schema.faults import missing
from samplesinfo.tools.resolve import three_way
from samplesinfo.tools.resolve.merge_markup import Version
from samplesinfo.tools.resolve.three_way import SIDES, Conflict, Key, Side, is_disputed, pick
from samplesinfo.values import field_codecs

_ORDER_MATTERS = ("cflags", "compilations", "includepaths", "libraries", "librarypaths")
_JOINT = "\0"  # It joins a flag to its argument. XML cannot hold it, so no value has one.


class _Item(NamedTuple):
    value: Value
    unknown: list[tuple[str, str, str]]
    """What else is in its element. To change that is to edit the item."""


class FieldMerge:
    """A field's merged `values`, with each of the `conflicts` settled in favour of `winner`."""

    def __init__(self, field: str, versions: Sequence[Version], winner: Side) -> None:
        self._field = field
        self._codec = field_codecs()[field]
        self._winner = winner
        self._descriptors = [version.descriptor for version in versions]
        self.conflicts: list[Conflict] = []
        self.warnings: set[str] = set()

        items = [_items(version, field) for version in versions]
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
        """Return what each of a version's values is known by in the other two."""
        base = self._lists[Side.BASE]
        if not self._codec.field.many:
            return list(range(len(values)))
        if self._field == "cflags":  # nvcc takes one standard, so any two are the same item.
            base, values = (["-std" if _year(v) else v for v in each] for each in (base, values))
        is_sm = self._field in (SM_ARCHS, EXCLUDE, INCLUDE)  # One SM is no edit of another.
        return three_way.identify(base, values, by_place=not is_sm)

    def _order(self) -> list[Key]:
        """Return the keys of both sides' items, in their merged order."""
        base, ours, theirs = self._versions
        shared = [[key for key in each if key in ours and key in theirs] for each in self._versions]
        is_ordered = self._field in _ORDER_MATTERS or self._field.startswith("postbuildevent")
        if is_ordered and is_disputed(shared):
            self._dispute("two orders")
            # With no base, the order of the first list holds, and the second only adds items.
            first, second = (theirs, ours) if self._winner is Side.THEIRS else (ours, theirs)
            return three_way.merge_order([], list(first), list(second))
        return three_way.merge_order(list(base), list(ours), list(theirs))

    def _value(self, key: Key) -> Value | None:
        """Return an item's merged value, or None if it is removed."""
        items = [version.get(key) for version in self._versions]
        values = base, ours, theirs = [item.value if item else None for item in items]
        if base and not (ours and theirs) and is_disputed(items):
            self._dispute(f"{shown(base)} is {three_way.REMOVED_AND_EDITED}")
            return values[self._winner]
        if not is_disputed(values):
            return pick(values)
        if self._codec.has_text and base and ours and theirs and isinstance(base, tuple):
            parts = list(zip(base, ours, theirs, strict=True))
            if base[0] == ours[0] == theirs[0] and not any(map(is_disputed, parts)):
                return tuple(map(pick, parts))
        if self._field == "cflags":
            years = list(map(_year, values))
            rest = {str(flag).replace(year, "") for flag, year in zip(values, years, strict=True)}
            if len(rest) == 1 and (year := three_way.higher_if_both_raised(years)):
                self.warnings.add(three_way.HIGHER_IS_KEPT.format(EditKind.STANDARD, year))
                return values[years.index(year)]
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
        return _split_flags(values)

    def _checked(self, values: list[Value]) -> list[Value]:
        """Return the values, or the winner's own if neither side would accept them."""
        base, ours, theirs = lists = list(map(_split_flags, self._lists))
        try:
            self._codec.decode(list(set(values).difference(base)))
            if self._codec.field.required and not values and not self.conflicts:
                raise ValidationError(missing(self._field))
            is_emptied = is_disputed(lists) and not (ours and theirs and values)
            if is_emptied and self._field in (SM_ARCHS, INCLUDE):
                raise ValidationError("one side, or the two together, would leave it empty")
            years, *of_sides = (set(map(_year, each)) - {""} for each in (values, ours, theirs))
            if self._field == "cflags" and len(years) > 1 and years not in of_sides:
                raise ValidationError("two C++ standards")
            if self._field == SM_ARCHS:
                self._check_new_policies(values)
        except ValidationError as error:
            self._dispute(error.message)
            return lists[self._winner]
        has_two_bumps = self._field == SM_ARCHS and is_disputed(lists)
        return self._in_sm_order(values) if has_two_bumps else values

    def _check_new_policies(self, values: list[Value]) -> None:
        """Raise ValidationError if one side adds an SM that the other has newly ruled out."""
        policies = [descriptor.policy() for descriptor in self._descriptors]
        for side in SIDES:
            for arch in (SmArch(str(each)) for each in values if each not in self._lists[side]):
                if policies[Side.BASE].admits(arch) and (why := policies[side].objection(arch)):
                    raise ValidationError(f"a side adds {arch}, but the other's policy {why}")

    def _in_sm_order(self, values: list[Value]) -> list[Value]:
        """Put each new SM in its place, as a bump does. Of sm120 and sm120f, keep the winner's."""
        base, winners = self._lists[Side.BASE], self._lists[self._winner]
        archs = [SmArch(str(value)) for value in values]
        new = sorted((arch for arch in archs if arch not in base), key=lambda a: a not in winners)
        result = Change(add=tuple(new)).apply([arch for arch in archs if arch in base], Policy())
        for clash in result.clashes:
            self._dispute("nvcc refuses {} beside {}".format(*sorted(clash)))
        return [*result.archs, *(arch for arch, _ in result.clashes if arch in winners)]


def _items(version: Version, field: str) -> list[_Item]:
    """Return a field's items. A flag and its argument are one, also if each has its own element."""
    if field not in version.descriptor.layout.places:
        return []
    place, _ = version.descriptor.locate(field)
    items = [
        _Item(value, version.unknown(element) if place.is_one_element_each else [])
        for value, element in version.descriptor.items(field)
    ]
    if field != "cflags":
        return items
    unknown = (item.unknown for item in items)
    return [
        _Item(_JOINT.join(flag.words), list(chain(*islice(unknown, len(flag.words)))))
        for flag in read_flags(str(item.value) for item in items)
    ]


def _split_flags(values: list[Value]) -> list[Value]:
    """Return the values with each flag and its argument as two again."""
    return [word for v in values for word in (v.split(_JOINT) if isinstance(v, str) else [v])]


def _year(flag: Value | None) -> str:
    """Return the 17 of `--std=c++17`, or "" for a flag that sets no standard."""
    match = standard.FLAG.search(str(flag).replace(_JOINT, " "))
    return match["year"] if match else ""


def shown(value: Value | None) -> str:
    """Return an item as a message quotes it."""
    parts = value.split(_JOINT) if isinstance(value, str) else value or ()
    return quoted(" ".join(filter(None, parts)))
