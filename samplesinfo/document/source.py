"""A parsed document that can say where each element is in its source."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.syntax import DECLARATION, FLAGS, OPAQUE, QUOTED
from samplesinfo.errors import Notice, ValidationError
from samplesinfo.text import LINE_BREAK, LineIndex

_UP_TO_START_TAG = re.compile(
    rf"""
    (?: [^<]++ | </ | {OPAQUE} | {DECLARATION} )*+  # all that is no start tag
    (?: < | \Z )
    """,
    FLAGS,
)
_START_TAG = re.compile(rf"""< (?: [^"'>]++ | {QUOTED} )*+ >""", FLAGS)
_UP_TO_END_TAG = re.compile(rf"(?: [^<]++ | {OPAQUE} )*+ (?P<end_tag> </[^>]*> )", FLAGS)
_ATTRIBUTE = rf"""
    [ \t\r\n]++ (?P<name> [^ \t\r\n=]++ )
    [ \t\r\n]* = [ \t\r\n]* (?P<quoted> {QUOTED} )
    """
_LONGEST_LINE_SEARCHED = 4096  # A file on one line must not be searched again for each item.


class Span(NamedTuple):
    """Offsets into the text. For `<a/>` the last three are equal."""

    start: int
    content_start: int
    content_end: int
    end: int

    @property
    def self_closing(self) -> bool:
        return self.content_end == self.end


class Document:
    """Never changed once parsed. Reading values needs no offsets, so they are found on demand."""

    def __init__(self, data: bytes, encoding: str, root: Element, path: str | None) -> None:
        self.data = data
        self.encoding = encoding
        self.root = root
        self.path = path

    @cached_property
    def text(self) -> str:
        # Only a document that is being refused half-way can have bytes left to replace.
        return self.data.decode(self.encoding, "replace")

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def _starts(self) -> dict[Element, int]:
        # Each stretch ends just after a start tag's "<". No Python runs for each element.
        offsets = accumulate(map(len, _UP_TO_START_TAG.findall(self.text)), initial=-1)
        next(offsets)
        return dict(zip(self.root.iter(), offsets, strict=False))

    def start(self, element: Element) -> int:
        return self._starts[element]

    def span(self, element: Element) -> Span:
        start = self._starts[element]
        content_start = must_match(_START_TAG, self.text, start).end()
        if self.text.endswith("/>", 0, content_start):
            return Span(start, content_start, content_start, content_start)
        after_children = self.span(element[-1]).end if len(element) else content_start
        end_tag = must_match(_UP_TO_END_TAG, self.text, after_children)
        return Span(start, content_start, *end_tag.span("end_tag"))

    def attributes(self, element: Element) -> Iterator[re.Match[str]]:
        """Each attribute with the space before it, in the groups `name` and `quoted`."""
        position = self._starts[element] + len(f"<{element.tag}")
        for _ in element.attrib:
            match = must_match(re.compile(_ATTRIBUTE, FLAGS), self.text, position)
            yield match
            position = match.end()

    def error_at(self, element: Element, message: str) -> ValidationError:
        return ValidationError(message, self.path, *self.lines.position(self._starts[element]))

    def notice_at(self, element: Element, message: str) -> Notice:
        return Notice(message, self.path, *self.lines.position(self._starts[element]))

    def newline_near(self, offset: int) -> str:
        """The ending of the line at `offset`, or of the first line if that has none."""
        match = LINE_BREAK.search(self.text, offset, offset + _LONGEST_LINE_SEARCHED)
        return match[0] if match else self._first_newline

    @cached_property
    def _first_newline(self) -> str:
        match = LINE_BREAK.search(self.text)
        return match[0] if match else "\n"

    def remarks(self, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
        """The comments and processing instructions in a stretch of the text."""
        pattern = re.compile(f"{OPAQUE} | {DECLARATION}", FLAGS)
        matches = pattern.finditer(self.text, start, len(self.text) if end is None else end)
        return (match for match in matches if match[0].startswith(("<!--", "<?")))

    def comment_ending_at(self, offset: int) -> int | None:
        """The start of the comment that ends at `offset`, if one does."""
        return self._comment_starts.get(offset) if self.text.endswith("-->", 0, offset) else None

    @cached_property
    def _comment_starts(self) -> dict[int, int]:
        return {remark.end(): remark.start() for remark in self.remarks()}


def must_match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    """Match where well-formedness guarantees it."""
    match = pattern.match(text, position)
    assert match, (pattern, position)
    return match
