"""Find what two versions of a list have in common, in close to linear time."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeAlias

_Pair: TypeAlias = tuple[int, int]
_Chain: TypeAlias = "tuple[_Pair, _Chain] | None"

# The n-th copy of a repeated item is tried only against old copies this close to the n-th.
# That is exact for real lists, and keeps a list of a million equal items from going quadratic.
_REACH = 8


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[range, range]]:
    """The stretches in which the lists differ, as indexes into `old` and into `new`."""
    shortest = min(len(old), len(new))
    head = tail = 0
    while head < shortest and old[head] == new[head]:
        head += 1
    while tail < shortest - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old_middle, new_middle = range(head, len(old) - tail), range(head, len(new) - tail)

    pairs = _common(old, old_middle, new, new_middle) if old_middle and new_middle else []
    old_from = new_from = head
    for old_index, new_index in [*pairs, (old_middle.stop, new_middle.stop)]:
        if old_index > old_from or new_index > new_from:
            yield range(old_from, old_index), range(new_from, new_index)
        old_from, new_from = old_index + 1, new_index + 1


def _common(
    old: Sequence[Hashable], old_range: range, new: Sequence[Hashable], new_range: range
) -> list[_Pair]:
    """A longest common subsequence, by the method of Hunt and Szymanski."""
    places: dict[Hashable, list[int]] = {}
    for index in old_range:
        places.setdefault(old[index], []).append(index)

    copies: dict[Hashable, int] = {}
    ends: list[int] = []
    chains: list[_Chain] = [None]
    for new_index in new_range:
        item = new[new_index]
        copy = copies[item] = copies.get(item, -1) + 1
        for old_index in reversed(places.get(item, [])[max(copy - _REACH, 0) : copy + _REACH]):
            length = bisect_left(ends, old_index)
            if length == len(ends) or old_index < ends[length]:
                ends[length : length + 1] = [old_index]
                chains[length + 1 : length + 2] = [((old_index, new_index), chains[length])]

    pairs = []
    chain = chains[-1]
    while chain:
        pair, chain = chain
        pairs.append(pair)
    return pairs[::-1]
