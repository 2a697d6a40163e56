"""Read the conflict markers that git has left in a text, and write them around what differs."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from io import StringIO
from itertools import count
from typing import NamedTuple, TypeVar

from samplesinfo.errors import ParseError, SamplesInfoError
from samplesinfo.text import apply_splices, differences
from samplesinfo.tools.resolve.three_way import Side, is_disputed, pick

_Thing = TypeVar("_Thing")

_MARKER = re.compile(
    r"""
    ^ (?P<run> <++ | \|++ | >++ | =++ (?![ ]) )
    (?: [ ] .* | \r )? (?: \n | \Z )  # All but the row of = may have a label.
    """,
    re.VERBOSE | re.MULTILINE,
)
_ONE_CONFLICT = re.compile(r"<\|?=>")


class Markers(NamedTuple):
    """The lines around a conflict. `base` is empty in the style that does not show the base."""

    ours: str
    base: str
    theirs: str
    end: str

    @classmethod
    def of_size(cls, size: int = 7) -> "Markers":
        return cls(f"{'<' * size} ours", "", "=" * size, f"{'>' * size} theirs")


class Hunk(NamedTuple):
    """One conflict: where it is in the text, and what each side has there."""

    start: int
    end: int
    ours: str
    theirs: str
    markers: Markers

    def text_of(self, side: Side) -> str:
        return self.ours if side is Side.OURS else self.theirs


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
            raise ParseError(
                "the markers of this conflict are incomplete or ambiguous",
                line=text.count("\n", 0, lines[opening.start()].start()) + 1,
            )
        # In the style that does not show the base, the second line is the middle one.
        own = lines[conflict.start() : conflict.end()]
        first, second, middle, last = own[0], own[1], own[-2], own[-1]
        ours, theirs = text[first.end() : second.start()], text[middle.end() : last.start()]
        markers = Markers(*(line[0].rstrip("\r\n") for line in (first, second, middle, last)))
        if second is middle:
            markers = markers._replace(base="")
        hunks.append(Hunk(first.start(), last.end(), ours, theirs, markers))
    return hunks


def side_of(text: str, hunks: Sequence[Hunk], side: Side) -> str:
    """Return the text with one side taken in every conflict."""
    return apply_splices(text, ((hunk.start, hunk.end, hunk.text_of(side)) for hunk in hunks))


def spans_in(hunks: Sequence[Hunk], side: Side) -> Iterator[tuple[int, int]]:
    """Yield where each conflict's lines are in the text that `side_of` returns."""
    dropped = 0
    for hunk in hunks:
        start, length = hunk.start - dropped, len(hunk.text_of(side))
        yield start, start + length
        dropped += hunk.end - hunk.start - length


def check_nothing_straddles(
    stages: Sequence[Counter[_Thing]], sides: Sequence[Counter[_Thing]]
) -> None:
    """Raise SamplesInfoError if the sides of the markers disagree where the real versions agree.

    If one side has moved an item, git may merge one half of the move and put the other half in a
    conflict. The other side then seems to have removed the item, or to have it twice.
    """
    ours, theirs = sides
    for thing in (ours - theirs) + (theirs - ours):
        if thing in stages[0] and len({counts[thing] for counts in stages}) == 1:
            raise SamplesInfoError(
                "a side has moved something into or out of the conflict; merge it by hand"
            )


def marked(
    versions: Sequence[str], markers: Markers, pickable: Container[str] | None = None
) -> str:
    """Return one text, with markers around the lines in which the two sides differ.

    With `pickable`, lines that only one side has changed are taken from it, as git does. Those
    lines of ours that are in it are taken even if the other side has changed the next line.
    """
    newline = "\r\n" if "\r\n" in versions[Side.OURS] else "\n"
    parts = []
    for stretch in _stretches([StringIO(text, "\n").readlines() for text in versions]):
        for texts in _cut(stretch, pickable or ()):
            base, ours, theirs = texts
            if ours == theirs or (pickable is not None and not is_disputed(texts)):
                parts.append(pick(texts))
                continue
            for marker, text in zip(markers, (ours, base, theirs, ""), strict=True):
                if marker:
                    parts += [marker, newline, text, newline if text and text[-1] != "\n" else ""]
    return "".join(parts)


def _cut(stretch: list[list[str]], pickable: Container[str]) -> Iterator[list[str]]:
    """Yield the three texts of a stretch, cut at each pickable line if it has a line for a line."""
    start = 0
    if len(set(map(len, stretch))) == 1:
        for index, lines in enumerate(zip(*stretch, strict=True)):
            if lines[Side.OURS] in pickable and not is_disputed(lines):
                yield ["".join(each[start:index]) for each in stretch]
                yield list(lines)
                start = index + 1
    yield ["".join(each[start:]) for each in stretch]


def _stretches(versions: Sequence[list[str]]) -> Iterator[list[list[str]]]:
    """Cut the three versions, in turns, into lines that differ and a line that they all share."""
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
