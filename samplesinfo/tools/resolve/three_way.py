"""Merge three versions of a value or a list, whatever file they come from."""

from collections import Counter, deque
from collections.abc import Collection, Hashable, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias, TypeVar

from samplesinfo.arch.sm import SmArch, insertion_index, rival_of
from samplesinfo.layout.list_edits import Origins, Renames, Value
from samplesinfo.text import differences

_Thing = TypeVar("_Thing")
_Key = TypeVar("_Key", bound=Hashable)

REMOVED_AND_EDITED = "removed on one side and edited on the other"

Key: TypeAlias = int | tuple[Value, int]
"""Which item one is in every version: its index in the base, or a new one's value and count."""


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


def pick(versions: Sequence[_Thing], winner: Side = Side.OURS) -> _Thing:
    """Return the version that has changed, or the winner's if they are disputed."""
    base, ours, theirs = versions
    if is_disputed(versions):
        return versions[winner]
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
    placed_by_us, placed_by_them = _placed(base, ours), _placed(base, theirs)
    settled = set(base) - placed_by_us - placed_by_them

    # What only they have placed, by the settled item that it follows.
    waiting: dict[_Key | None, deque[_Key]] = {}
    queue = waiting[None] = deque()
    for key in theirs:
        if key in settled:
            queue = waiting[key] = deque()
        elif key not in placed_by_us:
            queue.append(key)

    merged, queue = [], waiting[None]
    for key in ours:
        if key in settled or key in placed_by_us:
            while queue and place_in_theirs[queue[0]] < place_in_theirs.get(key, -1):
                merged.append(queue.popleft())
            merged.append(key)
        if key in settled:
            queue = waiting[key]
    return [*merged, *queue]


def _placed(base: Sequence[_Key], side: Sequence[_Key]) -> set[_Key]:
    """Return the items that a side has added or moved."""
    return {side[index] for _, added in differences(base, side) for index in added}


def in_sm_order(base: Collection[SmArch], merged: Sequence[SmArch]) -> list[SmArch]:
    """Return the SMs with each new one in its place, and the others in the order that they have."""
    new = set(merged).difference(base)
    ordered = [arch for arch in merged if arch not in new]
    for arch in sorted(new):
        ordered.insert(insertion_index(ordered, arch), arch)
    return ordered


def without_rivals(
    versions: Sequence[Collection[SmArch]], merged: Sequence[SmArch], winner: Side
) -> tuple[list[SmArch], list[str]]:
    """Return the SMs less one of each new pair such as sm120 and sm120f, and a cause for each.

    The winner keeps its own. If git has put both on both sides, ours keeps the plain one.
    """
    kept, causes = list(merged), []
    for family in dict.fromkeys(arch for arch in merged if arch.suffix):
        pair = [rival_of(family), family]
        if pair[0] in kept and not all(arch in versions[Side.BASE] for arch in pair):
            causes.append(f"nvcc refuses {pair[0]} beside {family}")
            own = [arch for arch in pair if arch in versions[winner]]
            own = own[-1:] if winner is Side.THEIRS else own[:1]
            kept = [arch for arch in kept if arch in own or arch not in pair]
    return kept, causes
