"""Changing and comparing text, with no knowledge of XML or CUDA."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import TypeAlias, TypeVar

_Answer = TypeVar("_Answer")
_Item = TypeVar("_Item")

Splice: TypeAlias = tuple[int, int, str]
"""The start and end of a range, and the text to put there."""

_Pair: TypeAlias = tuple[int, int]
_Chain: TypeAlias = "tuple[_Pair, _Chain] | None"
"""A linked list of index pairs, last pair first."""

BOM = "\ufeff"
LINE_BREAK = re.compile(r"\r\n?|\n")

# The n-th copy of a repeated item is matched only with old copies within this distance of the
# n-th. Real lists lose nothing by that, and a million equal items do not take quadratic time.
_REACH = 8

_LONGEST_CACHED = 100
_MOST_CACHED = 4096


class Refused(str):
    """Text that the schema refuses. It stands in for a value, so that an edit can repair it."""

    __slots__ = ()


class ShortTextCache(dict[str, _Answer]):
    """The answers of a function of one text. It has a bounded size, and keeps no long text."""

    def __init__(self, function: Callable[[str], _Answer]) -> None:
        self._function = function

    def __missing__(self, text: str) -> _Answer:
        answer = self._function(text)
        if len(self) >= _MOST_CACHED:
            self.clear()
        if len(text) <= _LONGEST_CACHED:
            self[text] = answer
        return answer


def cache_short_texts(function: Callable[[str], _Answer]) -> Callable[[str], _Answer]:
    """Return a function that gives the same answers, and remembers those for short texts."""
    return ShortTextCache(function).__getitem__


class LineIndex:
    """Converts between offsets into a text and its lines and columns, which count from 1."""

    def __init__(self, text: str) -> None:
        first = 1 if text.startswith(BOM) else 0
        self._text = text
        self._starts = [first, *(match.end() for match in LINE_BREAK.finditer(text))]

    def position(self, offset: int) -> tuple[int, int]:
        """Return the line and column of an offset."""
        line = self.line(offset)
        return line, offset - self._starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + column - 1

    def line(self, offset: int) -> int:
        return max(bisect_right(self._starts, offset), 1)

    def start_of_line(self, offset: int) -> int:
        return self._starts[self.line(offset) - 1]

    def end_of_line(self, offset: int) -> int:
        """Return where the line at `offset` ends, before its line break."""
        line = self.line(offset)
        if line == len(self._starts):
            return len(self._text)
        next_start = self._starts[line]
        return next_start - (2 if self._text.endswith("\r\n", 0, next_start) else 1)


class Ranges:
    """A set of offsets, given as ranges that may overlap. `in` takes logarithmic time."""

    def __init__(self, ranges: Iterable[tuple[int, int]]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted(ranges):
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], end)
            else:
                self._starts.append(start)
                self._ends.append(end)

    def __contains__(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and offset < self._ends[index]

    def around(self, offset: int) -> tuple[int, int] | None:
        """Return the stretch that `offset` is in or at the end of, if there is one."""
        index = bisect_right(self._starts, offset) - 1
        is_inside = index >= 0 and offset <= self._ends[index]
        return (self._starts[index], self._ends[index]) if is_inside else None


def plain_text(value: object) -> str:
    """Return `str(value)`, except that a member of a `(str, Enum)` gives its text, not its name."""
    return str.__str__(value) if isinstance(value, str) else str(value)


def unique(items: Iterable[_Item]) -> list[_Item]:
    """Return the items in their order, without repeats."""
    return list(dict.fromkeys(items))


def split_names(lists: str | Iterable[str]) -> tuple[str, ...]:
    """Return the names that are given one by one or as comma lists, in lower case."""
    joined = lists if isinstance(lists, str) else ",".join(lists)
    return tuple(joined.lower().replace(",", " ").split())


def utf16_codec(data: bytes) -> str | None:
    """Return the codec for bytes that expat would take for UTF-16, or None.

    The codec names a byte order, so it keeps a BOM as a character, to be written back as found.
    """
    if data.startswith((b"\xfe\xff", b"\0")):
        return "utf-16-be"
    return "utf-16-le" if data.startswith(b"\xff\xfe") or data[1:2] == b"\0" else None


def apply_splices(text: str, splices: Iterable[Splice], start: int = 0, end: int = -1) -> str:
    """Return the text from `start` to `end` (by default its end) with the splices applied.

    Insertions at the same offset keep their order.
    """
    pieces = []
    position = start
    for cut_start, cut_end, replacement in sorted(splices, key=itemgetter(0, 1)):
        pieces += [text[position:cut_start], replacement]
        position = max(position, cut_end)
    pieces.append(text[position:] if end < 0 else text[position:end])
    return "".join(pieces)


def skip_back(text: str, position: int, characters: str = " \t") -> int:
    """Return the start of the run of `characters` that ends at `position`."""
    while position and text[position - 1] in characters:
        position -= 1
    return position


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[range, range]]:
    """Yield each stretch in which two lists differ, as a range of indexes into each.

    Unlike difflib, this takes close to linear time.
    """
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
    """Return the index pairs of a longest common subsequence, by Hunt and Szymanski's method."""
    places: dict[Hashable, list[int]] = {}
    for index in old_range:
        places.setdefault(old[index], []).append(index)

    # Of the common subsequences of length n so far, one ends earliest in `old`. `ends[n - 1]` is
    # the index where it ends, and `chains[n]` has its pairs.
    ends: list[int] = []
    chains: list[_Chain] = [None]
    copies_seen: dict[Hashable, int] = {}
    for new_index in new_range:
        item = new[new_index]
        copy = copies_seen.get(item, 0)
        copies_seen[item] = copy + 1
        candidates = places.get(item, [])[max(copy - _REACH, 0) : copy + _REACH]
        for old_index in reversed(candidates):
            length = bisect_left(ends, old_index)
            chain: _Chain = ((old_index, new_index), chains[length])
            if length == len(ends):
                ends.append(old_index)
                chains.append(chain)
            elif old_index < ends[length]:
                ends[length] = old_index
                chains[length + 1] = chain

    pairs = []
    chain = chains[-1]
    while chain:
        pair, chain = chain
        pairs.append(pair)
    return pairs[::-1]


def must_match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    """Return the match of a pattern that is certain to match at this position."""
    match = pattern.match(text, position)
    assert match, (pattern, position)
    return match
