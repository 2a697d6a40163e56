"""A parsed document that can say where each element stands in its source."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.syntax import ATTRIBUTE, DECLARATION, OPAQUE, START_TAG
from samplesinfo.text import LINE_BREAK, LineIndex

_ELEMENT_START = re.compile(rf"<([^!?/])|{OPAQUE}|{DECLARATION}", re.DOTALL)
_UP_TO_END_TAG = re.compile(rf"(?:[^<]++|{OPAQUE})*+(</[^>]*>)", re.DOTALL)
_OPAQUE = re.compile(f"{OPAQUE}|{DECLARATION}", re.DOTALL)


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
        offsets = (m.start() for m in _ELEMENT_START.finditer(self.text) if m.lastindex)
        return dict(zip(self.root.iter(), offsets, strict=False))

    def span(self, element: Element) -> Span:
        start = self._starts[element]
        content_start = must_match(START_TAG, self.text, start).end()
        if self.text[content_start - 2] == "/":
            return Span(start, content_start, content_start, content_start)
        after_children = self.span(element[-1]).end if len(element) else content_start
        end_tag = must_match(_UP_TO_END_TAG, self.text, after_children)
        return Span(start, content_start, *end_tag.span(1))

    def attributes(self, element: Element) -> Iterator[re.Match[str]]:
        """Each attribute with the space before it. The groups are its name and quoted value."""
        position = self._starts[element] + len(f"<{element.tag}")
        for _ in element.attrib:
            yield (match := must_match(ATTRIBUTE, self.text, position))
            position = match.end()

    def start(self, element: Element) -> int:
        return self._starts[element]

    def position(self, element: Element) -> tuple[int, int]:
        """The line and column of the element's start tag."""
        return self.lines.position(self._starts[element])

    def newline_near(self, offset: int) -> str:
        """The ending of the line at `offset`, or of the first line if that has none."""
        match = LINE_BREAK.search(self.text, offset, offset + 4096)
        return match[0] if match else self._first_newline

    @cached_property
    def _first_newline(self) -> str:
        match = LINE_BREAK.search(self.text)
        return match[0] if match else "\n"

    def comments(self, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
        matches = _OPAQUE.finditer(self.text, start, len(self.text) if end is None else end)
        return (match for match in matches if match[0].startswith("<!--"))


def must_match(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str]:
    """Match where well-formedness guarantees it."""
    match = pattern.match(text, position)
    assert match, (pattern, position)
    return match
