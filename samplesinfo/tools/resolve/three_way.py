"""Merge three versions of a value or a list, whatever file they come from."""

import re
from collections import Counter, deque
from collections.abc import Hashable, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias, TypeVar

from samplesinfo.layout.list_edits import Origins, Renames, Value
from samplesinfo.text import differences

_Version = TypeVar("_Version")
_Key = TypeVar("_Key", bound=Hashable)

REMOVED_AND_EDITED = "removed on one side and edited on the other"
HIGHER_IS_KEPT = "both sides have raised {}; the higher, {}, is kept"
LOST_LIST = "one side has lost its list of SMs, so the other side's is kept"

Key: TypeAlias = int | tuple[Value, int]
"""What an item is known by: its index in the base, or a new one's value and which copy it is."""


class Side(IntEnum):
    """The index of a version, wherever the three are in a sequence."""

    BASE = 0
    OURS = 1
    THEIRS = 2


SIDES = (Side.OURS, Side.THEIRS)


class Conflict(NamedTuple):
    """Something that the two sides disagree on, and that a person must settle.

    Attributes:
        field: The field's name, as `edit` takes it, or the tag of content that is not a field.
        cause: What the sides disagree on, in words.
    """

    field: str
    cause: str

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}"


def is_disputed(versions: Sequence[object]) -> bool:
    """Return whether each side has changed the base in a way of its own."""
    base, ours, theirs = versions
    return base != ours != theirs != base


def pick(versions: Sequence[_Version]) -> _Version:
    """Return the version that has changed, or ours if both have."""
    base, ours, theirs = versions
    return theirs if ours == base else ours


def identify(base: Sequence[Value], side: Sequence[Value], *, by_place: bool) -> list[Key]:
    """Return the key of each of a side's items, by the rules that `dump` tells items apart by."""
    # An item with parts but no text, such as an Env, can be followed only by its place.
    has_text = all(value[0] for value in (*base, *side))
    origins = Origins(base, side, Renames(by_place=by_place), has_text=has_text).of
    copies = Counter[Value]()
    keys: list[Key] = []
    for value, origin in zip(side, origins, strict=True):
        copies[value] += origin is None
        keys.append((value, copies[value]) if origin is None else origin)
    return keys


def merge_order(base: Sequence[_Key], ours: Sequence[_Key], theirs: Sequence[_Key]) -> list[_Key]:
    """Return the items of both sides, each where the side that added or moved it has put it.

    No list may repeat an item. Where both sides put something in one place, ours comes first.
    """
    in_ours, place_in_theirs = set(ours), {key: index for index, key in enumerate(theirs)}
    base = [key for key in base if key in in_ours and key in place_in_theirs]
    placed_by_us, placed_by_them = (
        {side[i] for _, added in differences(base, side) for i in added} for side in (ours, theirs)
    )
    unmoved = set(base) - placed_by_us - placed_by_them

    # What only theirs has added or moved waits behind the unmoved item that it follows there.
    waiting: dict[_Key | None, deque[_Key]] = {}
    queue = waiting[None] = deque()
    for key in theirs:
        if key in unmoved:
            queue = waiting[key] = deque()
        elif key not in placed_by_us:
            queue.append(key)

    merged, queue = [], waiting[None]
    for key in ours:
        if key in unmoved or key in placed_by_us:
            while queue and place_in_theirs[queue[0]] < place_in_theirs.get(key, -1):
                merged.append(queue.popleft())
            merged.append(key)
        if key in unmoved:
            queue = waiting[key]
    return [*merged, *queue]


def higher_if_both_raised(versions: Sequence[str]) -> str | None:
    """Return the higher of two toolkits, C++ standards or SMs, if each is above the base's."""
    base, ours, theirs = map(_rank, versions)
    if not base or not base < min(ours, theirs) < max(ours, theirs):
        return None
    return versions[Side.OURS if ours > theirs else Side.THEIRS]


def _rank(version: str) -> tuple[int, ...]:
    """Return the numbers of a version, or none for one that they do not order, such as C++98."""
    numbers = re.split("[._]", version)
    return tuple(map(int, numbers)) if all(map(str.isdecimal, numbers)) and version != "98" else ()
