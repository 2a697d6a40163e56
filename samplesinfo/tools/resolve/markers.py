"""Read the conflict markers that git has left in a text, and write them around what differs."""

import re
from collections.abc import Container, Iterator, Sequence
from io import StringIO
from itertools import count
from typing import NamedTuple

from samplesinfo.errors import ParseError
from samplesinfo.text import apply_splices, differences
from samplesinfo.tools.resolve.three_way import Side, is_disputed, pick

_MARKER = re.compile(
    r"""
    ^ (?P<run> <++ | \|++ | >++ | =++ (?![ ]) )
    (?: [ ] .* | \r )? (?: \n | \Z )  # All but the row of = may have a label.
    """,
    re.VERBOSE | re.MULTILINE,
)
_ONE_CONFLICT = re.compile(r"<\|?=>")  # The first character of each of its markers.
OPENING_MARKER = re.compile(r"^<{7,} ", re.MULTILINE)
"""git writes longer markers in a merge within a merge, such as that of two common ancestors."""


class Markers(NamedTuple):
    """The lines around a conflict. `base` is empty in the style that does not show the base."""

    ours: str
    base: str
    theirs: str
    end: str

    @classmethod
    def of_size(cls, size: int = 7) -> "Markers":
        return cls(f"{'<' * size} ours", "", "=" * size, f"{'>' * size} theirs")

    def paths(self, path: str) -> list[str]:
        """Return a file's path on each side, or none if git has not said.

        `<<<<<<< HEAD` means that the file is at `path` on both sides, and `HEAD:old/Makefile` that
        it has moved. `git checkout --merge` writes `ours`, whichever is so.
        """
        if ":" in self.ours:
            return [label.rpartition(":")[2] for label in (self.ours, self.end)]
        return [] if self.ours.endswith(" ours") else [path]


class Hunk(NamedTuple):
    """One conflict: where it is in the text, and what each side has there."""

    start: int
    end: int
    sides: dict[Side, str]
    markers: Markers


def marker_lines(text: str, size: int) -> list[re.Match[str]]:
    """Return the lines that look like a conflict marker of this length."""
    return [line for line in _MARKER.finditer(text) if len(line["run"]) == size]


def find_hunks(text: str, size: int) -> list[Hunk]:
    """Return the conflicts in a text. Raises ParseError for one whose sides are in doubt."""
    lines = marker_lines(text, size)
    signs = "".join(line["run"][0] for line in lines)
    hunks = []
    # Outside a conflict, a row of = underlines a heading and a row of > starts a quotation.
    for opening in re.finditer("<", signs):
        conflict = _ONE_CONFLICT.match(signs, opening.start())
        if not conflict:
            line = text.count("\n", 0, lines[opening.start()].start()) + 1
            raise ParseError(f"the conflict markers from line {line} are incomplete or ambiguous")
        # In the style that does not show the base, the second line is the middle one.
        own = lines[conflict.start() : conflict.end()]
        first, second, middle, last = own[0], own[1], own[-2], own[-1]
        ours, theirs = text[first.end() : second.start()], text[middle.end() : last.start()]
        sides = {Side.OURS: ours, Side.THEIRS: theirs}
        markers = Markers(*(each[0].rstrip("\r\n") for each in (first, second, middle, last)))
        if second is middle:
            markers = markers._replace(base="")
        hunks.append(Hunk(first.start(), last.end(), sides, markers))
    return hunks


def side_of(text: str, hunks: Sequence[Hunk], side: Side) -> str:
    """Return the text with one side taken in every conflict."""
    return apply_splices(text, ((hunk.start, hunk.end, hunk.sides[side]) for hunk in hunks))


def merge_lines(
    versions: Sequence[str], markers: Markers, list_lines: Container[str] | None = None
) -> str:
    """Return one text, with markers around the lines in which the two sides differ.

    With `list_lines`, a change that only one side has made is taken, as git takes it. Unlike in
    git, those lines are merged even if the other side has changed the line next to one.
    """
    if versions[Side.OURS] == versions[Side.THEIRS]:
        return versions[Side.OURS]
    newline = "\r\n" if "\r\n" in versions[Side.OURS] else "\n"
    parts = []
    for stretch in _stretches([StringIO(text, "\n").readlines() for text in versions]):
        for texts in _split_at(list_lines or (), stretch):
            base, ours, theirs = texts
            if ours == theirs or (list_lines is not None and not is_disputed(texts)):
                parts.append(pick(texts))
                continue
            for marker, text in zip(markers, (ours, base, theirs, ""), strict=True):
                if marker:
                    parts += [marker, newline, text, newline if text and text[-1] != "\n" else ""]
    return "".join(parts)


def _split_at(list_lines: Container[str], stretch: list[list[str]]) -> Iterator[list[str]]:
    """Yield the three texts of a stretch, with each list's line apart if all are equally long."""
    start = 0
    if len(set(map(len, stretch))) == 1:
        for index, lines in enumerate(zip(*stretch, strict=True)):
            if lines[Side.OURS].rstrip("\r\n") in list_lines and not is_disputed(lines):
                yield ["".join(each[start:index]) for each in stretch]
                yield list(lines)
                start = index + 1
    yield ["".join(each[start:]) for each in stretch]


def _stretches(versions: Sequence[list[str]]) -> Iterator[list[list[str]]]:
    """Yield, in turns, the three versions of some lines that differ, and a line that all share."""
    base, ours, theirs = versions
    # Going by ours, and not by the base, keeps what both sides have from being taken twice.
    in_base, in_theirs = _counterparts(ours, base), _counterparts(ours, theirs)
    shared = [(in_base[i], i, in_theirs[i]) for i in in_base if i in in_theirs]
    starts = [0, 0, 0]
    for ends in [*shared, tuple(map(len, versions))]:
        yield [lines[start:end] for lines, start, end in zip(versions, starts, ends, strict=True)]
        yield [ours[ends[Side.OURS] : ends[Side.OURS] + 1]] * 3
        starts = [end + 1 for end in ends]


def _counterparts(lines: list[str], others: list[str]) -> dict[int, int]:
    """Return, by the index of each line that both lists have, its index in `others`."""
    pairs: dict[int, int] = {}
    start = other_start = 0
    for removed, added in differences(lines, others):
        pairs.update(zip(range(start, removed.start), count(other_start)))
        start, other_start = removed.stop, added.stop
    pairs.update(zip(range(start, len(lines)), count(other_start)))
    return pairs
