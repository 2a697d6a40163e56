"""The white space and comments around an element: what its line holds besides it."""

import re
from typing import NamedTuple

from samplesinfo.document.source import must_match
from samplesinfo.text import skip_back

BLANKS = re.compile(r"[ \t]*")
SHORT_COMMENTS = re.compile(r"(?:[ \t]*+<!--(?:[^-\r\n]|-(?!-))*+-->)*+")
"""Comments that do not leave the line."""

_COMMENTS = re.compile(r"(?:[ \t]*+<!--.*?-->)*+", re.DOTALL)
_LINE_END = re.compile(r"[ \t]*+(\r\n?|\n)")


class LineEnd(NamedTuple):
    next_line: int
    newline: str


def line_start(text: str, offset: int) -> int | None:
    """The start of the line, if only blanks and whole comments stand before `offset` on it."""
    offset = skip_back(text, offset)
    while text.endswith("-->", 0, offset):
        # A comment holds no "--", so the one before its end is its start.
        opening = text.rfind("--", 0, offset - 3) - 2
        opening -= text.startswith("!---", opening)
        if opening < 0 or not SHORT_COMMENTS.fullmatch(text, opening, offset):
            return None
        offset = skip_back(text, opening)
    return offset if offset == 0 or text[offset - 1] in "\r\n" else None


def line_end(text: str, offset: int) -> LineEnd | None:
    """The end of the line, if only blanks and whole comments follow `offset` on it."""
    match = _LINE_END.match(text, must_match(SHORT_COMMENTS, text, offset).end())
    return LineEnd(match.end(), match[1]) if match else None


def after_comments(text: str, offset: int) -> int:
    """The end of the comments that start on this line right after `offset`, however long."""
    return must_match(_COMMENTS, text, offset).end()


def blanks_at(text: str, offset: int) -> str:
    return must_match(BLANKS, text, offset)[0]


def indent_of_line(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset) + 1
    return blanks_at(text, text.rfind("\r", start, offset) + 1 or start)


def opens_line(text: str, offset: int) -> bool:
    """Whether only blanks stand before `offset` on its line."""
    return text.endswith(("\n", "\r"), 0, skip_back(text, offset))
