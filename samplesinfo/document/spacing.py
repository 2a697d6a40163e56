"""Find the white space and comments around an element, and decide which go when it is removed.

Comments are named by their place:

    <!-- above -->
    <!-- leading --> <item/> <!-- trailing -->

Comments above have lines of their own, with no blank line between them and the element.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from samplesinfo.document.source import Document
from samplesinfo.document.syntax import COMMENT, FLAGS
from samplesinfo.text import LINE_BREAK, Splice, must_match, skip_back

_BLANKS = re.compile(r"[ \t]*")
_COMMENTS = re.compile(rf"(?: [ \t]*+ {COMMENT} )*+", FLAGS)
_ONE_LINE_COMMENTS = re.compile(r"(?: [ \t]*+ <!-- (?: [^-\r\n] | -(?!-) )*+ --> )*+", FLAGS)


class LineEnd(NamedTuple):
    """The offset at which the next line starts, and the line ending before it."""

    next_line: int
    newline: str


class Removal(NamedTuple):
    """A stretch of the text to be removed."""

    start: int
    end: int
    kept: tuple[str, ...] = ()
    """Comments from the removed stretch that stay in its place."""


def blanks_at(text: str, offset: int) -> str:
    """Return the spaces and tabs that start at `offset`."""
    return must_match(_BLANKS, text, offset)[0]


def indent_of_line(text: str, offset: int) -> str:
    after_line_feed = text.rfind("\n", 0, offset) + 1
    after_return = text.rfind("\r", after_line_feed, offset) + 1
    return blanks_at(text, max(after_line_feed, after_return))


def opens_line(text: str, offset: int) -> bool:
    """Return whether only blanks come before `offset` on its line."""
    return text.endswith(("\n", "\r"), 0, skip_back(text, offset))


def closes_line(text: str, offset: int) -> LineEnd | None:
    """Return the end of the line if only blanks come after `offset` on it, or else None."""
    match = LINE_BREAK.match(text, offset + len(blanks_at(text, offset)))
    return LineEnd(match.end(), match[0]) if match else None


def after_trailing_comments(text: str, offset: int) -> int:
    """Return the end of the comments that directly follow `offset`, even if they span lines."""
    return must_match(_COMMENTS, text, offset).end()


def after_one_line_comments(text: str, offset: int) -> int:
    """Return the end of the comments that directly follow `offset` and end on the same line."""
    return must_match(_ONE_LINE_COMMENTS, text, offset).end()


def before_leading_comments(document: Document, offset: int) -> int:
    """Return the start of the leading comments before `offset`, or `offset` if there are none."""
    start = _before_comments(document, offset)
    is_on_this_line = not LINE_BREAK.search(document.text, start, offset)
    return start if is_on_this_line and opens_line(document.text, start) else offset


def before_comments_above(document: Document, offset: int) -> int:
    """Return the start of the comments above `offset`, or `offset` if there are none."""
    text = document.text
    while opens_line(text, offset):
        line_start = skip_back(text, offset)
        end_above = line_start - (2 if text.endswith("\r\n", 0, line_start) else 1)
        start = _before_comments(document, end_above)
        if start == end_above or not opens_line(text, start):
            break
        offset = start
    return offset


def _before_comments(document: Document, offset: int) -> int:
    while (start := document.comment_ending_at(skip_back(document.text, offset))) is not None:
        offset = start
    return offset


def removal_splices(text: str, removals: list[Removal]) -> Iterator[Splice]:
    """Yield the splices for the removals.

    A stretch that fills its lines is removed with them. Any other takes the blanks on one side.
    """
    for group in _side_by_side(text, removals):
        start, end = group[0].start, group[-1].end
        kept = " ".join(comment for removal in group for comment in removal.kept)
        line_end = closes_line(text, end)
        if kept:
            yield start, end, kept
        elif not opens_line(text, start):
            yield from ((skip_back(text, each.start), each.end, "") for each in group)
        elif line_end:
            yield skip_back(text, start), line_end.next_line, ""
        else:
            yield from (
                (each.start, each.end + len(blanks_at(text, each.end)), "") for each in group
            )


def _side_by_side(text: str, removals: list[Removal]) -> list[list[Removal]]:
    """Group the removals that have only blanks between them."""
    groups: list[list[Removal]] = []
    for removal in sorted(removals):
        if groups and _BLANKS.fullmatch(text, groups[-1][-1].end, removal.start):
            groups[-1].append(removal)
        else:
            groups.append([removal])
    return groups
