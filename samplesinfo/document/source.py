"""A parsed document that can say where each element is in its source."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.syntax import DECLARATION, FLAGS, OPAQUE, QUOTED
from samplesinfo.errors import Notice, ValidationError
from samplesinfo.text import LINE_BREAK, LineIndex, must_match

_UP_TO_START_TAG = re.compile(
    rf"""
    [^<]*+ (?: (?=<[/!?]) (?: </ | {OPAQUE} | {DECLARATION} ) [^<]*+ )*+  # anything but a start tag
    (?: < | \Z )
    """,
    FLAGS,
)
_START_TAG = re.compile(rf"""< (?: [^"'>]++ | {QUOTED} )*+ >""", FLAGS)
_UP_TO_END_TAG = re.compile(rf"(?: [^<]++ | {OPAQUE} )*+ (?P<end_tag> </[^>]*> )", FLAGS)
_ATTRIBUTE = re.compile(
    rf"""
    [ \t\r\n]++ (?P<name> [^ \t\r\n=]++ )
    [ \t\r\n]* = [ \t\r\n]* (?P<quoted> {QUOTED} )
    """,
    FLAGS,
)
_OPAQUE_OR_DECLARATION = re.compile(f"{OPAQUE} | {DECLARATION}", FLAGS)
_LONGEST_LINE_SEARCHED = 4096  # A one-line file must not be searched to its end for each item.


class Span(NamedTuple):
    """Where an element and its content are in the text. For `<a/>` the last three are equal."""

    start: int
    content_start: int
    content_end: int
    end: int

    @property
    def self_closing(self) -> bool:
        return self.content_end == self.end


class Document:
    """A parsed document, which is never changed.

    Reading values needs no offsets, so those are found only when an edit or a message asks.
    """

    def __init__(self, data: bytes, encoding: str, root: Element, path: str | None) -> None:
        self.data = data
        self.encoding = encoding
        self.root = root
        self.path = path

    @cached_property
    def text(self) -> str:
        # Invalid bytes occur only in a document that is being refused before it is fully parsed.
        return self.data.decode(self.encoding, "replace")

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def starts(self) -> dict[Element, int]:
        """Where each element starts, in document order."""
        # Each match ends just after a start tag's "<", so the running total of their lengths,
        # less one, is where each element starts.
        offsets = accumulate(map(len, _UP_TO_START_TAG.findall(self.text)), initial=-1)
        next(offsets)
        return dict(zip(self.root.iter(), offsets, strict=False))

    def start(self, element: Element) -> int:
        return self.starts[element]

    def span(self, element: Element) -> Span:
        start = self.starts[element]
        content_start = must_match(_START_TAG, self.text, start).end()
        if self.text.endswith("/>", 0, content_start):
            return Span(start, content_start, content_start, content_start)
        after_children = self.span(element[-1]).end if len(element) else content_start
        end_tag = must_match(_UP_TO_END_TAG, self.text, after_children)
        return Span(start, content_start, *end_tag.span("end_tag"))

    def attributes(self, element: Element) -> Iterator[re.Match[str]]:
        """Yield a match for each attribute and the space before it, with `name` and `quoted`."""
        position = self.starts[element] + len(f"<{element.tag}")
        for _ in element.attrib:
            match = must_match(_ATTRIBUTE, self.text, position)
            yield match
            position = match.end()

    def error_at(self, element: Element, message: str) -> ValidationError:
        return ValidationError(message, self.path, *self.lines.position(self.starts[element]))

    def notice_at(self, element: Element, message: str) -> Notice:
        return Notice(message, self.path, *self.lines.position(self.starts[element]))

    def newline_near(self, offset: int) -> str:
        """Return the ending of the line at `offset`, or that of the first line if it has none."""
        match = LINE_BREAK.search(self.text, offset, offset + _LONGEST_LINE_SEARCHED)
        return match[0] if match else self._first_newline

    @cached_property
    def _first_newline(self) -> str:
        match = LINE_BREAK.search(self.text)
        return match[0] if match else "\n"

    def remarks(self, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
        """Yield the comments and processing instructions in a stretch of the text."""
        end = len(self.text) if end is None else end
        matches = _OPAQUE_OR_DECLARATION.finditer(self.text, start, end)
        return (match for match in matches if match[0].startswith(("<!--", "<?")))

    def comment_ending_at(self, offset: int) -> int | None:
        """Return the start of the comment that ends at `offset`, or None."""
        return self._comment_starts.get(offset) if self.text.endswith("-->", 0, offset) else None

    @cached_property
    def _comment_starts(self) -> dict[int, int]:
        return {remark.end(): remark.start() for remark in self.remarks()}
