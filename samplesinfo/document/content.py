"""An element's own text: its value, and where each character of it stands in the source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.source import Document
from samplesinfo.document.syntax import (
    CDATA_CLOSE,
    CDATA_OPEN,
    COMMENT,
    ENTITIES,
    WHITESPACE,
    escape_cdata,
    escape_text,
    escape_value,
)
from samplesinfo.text import Splice

_TOKEN = re.compile(
    rf"(?P<markup>{COMMENT}|<\?.*?\?>)|<!\[CDATA\[(?P<cdata>.*?)]]>"
    r"|&(?P<reference>[^;]+);|[^<&]+",
    re.DOTALL,
)
_STRAY = re.compile(rf"{COMMENT}|<\?.*?\?>|(?P<text><!\[CDATA\[.*?]]>|[^< \t\r\n][^<]*)", re.DOTALL)
_CRLF_OR_REST = re.compile(r"\r\n|\r|[^\r]+")


class _Run(NamedTuple):
    """Source that gives `value`: character for character, or as one reference or line break."""

    start: int
    end: int
    value: str
    in_cdata: bool = False
    verbatim: bool = False


def own_text(element: Element) -> str:
    """The text in an element and between its children, padding included."""
    return "".join([element.text or "", *[child.tail or "" for child in element]])


def text_of(document: Document, element: Element) -> str:
    """The element's own text without padding. White space in CDATA or a reference is no padding."""
    text = own_text(element)
    return text if text.strip(WHITESPACE) == text else Content(document, element).value


def stray_text(document: Document, parent: Element) -> Iterator[tuple[int, str]]:
    """The offset and source of each piece of text between an element's children."""
    for start, end in _between_children(document, parent):
        for token in _STRAY.finditer(document.text, start, end):
            if token["text"]:
                yield token.start(), token["text"].rstrip(WHITESPACE)


def _between_children(document: Document, parent: Element) -> list[tuple[int, int]]:
    span = document.span(parent)
    edges = [offset for child in map(document.span, parent) for offset in (child.start, child.end)]
    bounds = [span.content_start, *edges, span.content_end]
    return list(zip(bounds[::2], bounds[1::2], strict=True))


class Content:
    """Edits to the text of one element, which keep the comments and elements inside it."""

    def __init__(self, document: Document, element: Element) -> None:
        self._document = document
        self._markup: list[tuple[int, int]] = []
        stretches = _between_children(document, element)
        self._all_runs = [run for stretch in stretches for run in self._scan(*stretch)]
        self._markup += ((before[1], after[0]) for before, after in pairwise(stretches))
        self._markup.sort()

        start = stretches[0][0]
        self._runs = _without_padding(self._all_runs) or [_Run(start, start, "")]
        self._offsets = [0]
        for run in self._runs:
            self._offsets.append(self._offsets[-1] + len(run.value))
        self.value = "".join(run.value for run in self._runs)

    def drop_padding(self) -> Iterator[Splice]:
        start, end = self._runs[0].start, self._runs[-1].end
        for run in self._all_runs:
            if run.start < start:
                yield run.start, min(run.end, start), ""
            if run.end > end:
                yield max(run.start, end), run.end, ""

    def replace(self, start: int, end: int, new: str) -> Splice:
        """Put `new` in place of `value[start:end]`, in the form that the old text starts in."""
        last_run = len(self._runs) - 1
        first = min(bisect_right(self._offsets, start) - 1, last_run) if start else 0
        last = last_run if end == len(self.value) else bisect_left(self._offsets, end) - 1
        if start == end and self.value:
            last = first
        source_start, source_end = self._source(first, start), self._source(last, end)

        document, in_cdata = self._document, self._runs[first].in_cdata
        is_whole = end - start == len(self.value)
        escape = escape_cdata if in_cdata else escape_value if is_whole else escape_text
        text = escape(new, document.encoding, document.newline_near(source_start))
        inside = slice(*(bisect_left(self._markup, (at, 0)) for at in (source_start, source_end)))
        markup = "".join(document.text[begin:stop] for begin, stop in self._markup[inside])
        ends_in_cdata = self._runs[last].in_cdata
        # A section's edge right after the range is taken along, so that none is left empty.
        if document.text.startswith(CDATA_CLOSE, source_end) and (markup or not in_cdata):
            source_end, ends_in_cdata = source_end + len(CDATA_CLOSE), False
        elif in_cdata and not ends_in_cdata and document.text.startswith(CDATA_OPEN, source_end):
            source_end, ends_in_cdata = source_end + len(CDATA_OPEN), True
        if markup or in_cdata != ends_in_cdata:
            text += CDATA_CLOSE * in_cdata + markup + CDATA_OPEN * ends_in_cdata
        return source_start, source_end, text

    def _source(self, index: int, offset: int) -> int:
        run = self._runs[index]
        into = offset - self._offsets[index]
        return run.end if into == len(run.value) else run.start + into

    def _scan(self, start: int, end: int) -> Iterator[_Run]:
        text = self._document.text
        for token in _TOKEN.finditer(text, start, end):
            if token["markup"]:
                self._markup.append(token.span())
            elif reference := token["reference"]:
                yield _Run(*token.span(), _resolve(reference), verbatim=True)
            elif token["cdata"] == "":
                yield _Run(*token.span("cdata"), "", in_cdata=True, verbatim=True)
            else:
                in_cdata = bool(token["cdata"])
                for piece in _CRLF_OR_REST.finditer(text, *token.span("cdata" if in_cdata else 0)):
                    value = "\n" if piece[0][0] == "\r" else piece[0]
                    yield _Run(*piece.span(), value, in_cdata, verbatim=in_cdata)


def _resolve(reference: str) -> str:
    if reference.startswith("#x"):
        return chr(int(reference[2:], 16))
    return ENTITIES.get(reference) or chr(int(reference[1:].lstrip("0")))


def _without_padding(runs: list[_Run]) -> list[_Run]:
    solid = [i for i, run in enumerate(runs) if run.verbatim or run.value.strip(WHITESPACE)]
    if not solid:
        return []
    runs = runs[solid[0] : solid[-1] + 1]
    if not (first := runs[0]).verbatim:
        value = first.value.lstrip(WHITESPACE)
        runs[0] = _Run(first.end - len(value), first.end, value)
    if not (last := runs[-1]).verbatim:
        value = last.value.rstrip(WHITESPACE)
        runs[-1] = _Run(last.start, last.start + len(value), value)
    return runs
