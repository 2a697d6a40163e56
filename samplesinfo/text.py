"""Changing and comparing text, with no knowledge of XML or CUDA."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TypeAlias

Splice: TypeAlias = tuple[int, int, str]
"""The start and end of a range, and the text to put there."""


def utf16_codec(data: bytes) -> str | None:
    """The codec for UTF-16, told as expat tells it. It keeps a BOM, to be written back as found."""
    if data.startswith((b"\xfe\xff", b"\0")):
        return "utf-16-be"
    return "utf-16-le" if data.startswith(b"\xff\xfe") or data[1:2] == b"\0" else None


def apply_splices(text: str, splices: Iterable[Splice]) -> str:
    """Apply all splices at once. Insertions at one offset keep the order they came in."""
    pieces = []
    position = 0
    for start, end, replacement in sorted(splices, key=itemgetter(0, 1)):
        pieces += [text[position:start], replacement]
        position = max(position, end)
    pieces.append(text[position:])
    return "".join(pieces)


def skip_back(text: str, position: int, characters: str = " \t") -> int:
    """Where the run of `characters` that ends at `position` starts."""
    while position and text[position - 1] in characters:
        position -= 1
    return position


LINE_BREAK = re.compile(r"\r\n?|\n")


class LineIndex:
    def __init__(self, text: str) -> None:
        first = 1 if text.startswith("\ufeff") else 0
        self._starts = [first, *(match.end() for match in LINE_BREAK.finditer(text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = max(bisect_right(self._starts, offset), 1)
        return line, offset - self._starts[line - 1] + 1


def split_names(lists: str | Iterable[str]) -> tuple[str, ...]:
    """Names given one by one or as comma lists, in lower case."""
    joined = lists if isinstance(lists, str) else ",".join(lists)
    return tuple(joined.lower().replace(",", " ").split())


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
