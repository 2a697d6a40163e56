"""An element's own text: its value, and where each character of it is in the source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.source import Document
from samplesinfo.document.syntax import (
    CDATA,
    CDATA_CLOSE,
    CDATA_OPEN,
    COMMENT,
    ENTITIES,
    FLAGS,
    INSTRUCTION,
    WHITESPACE,
    escape_cdata,
    escape_text,
    escape_value,
)
from samplesinfo.text import Splice

# Most runs need neither, so `re` compiles them on first use.
_TOKEN = rf"""
    (?P<markup> {COMMENT} | {INSTRUCTION} )
    | <!\[CDATA\[ (?P<cdata> .*? ) ]]>
    | & (?P<reference> [^;]+ ) ;
    | (?P<plain> [^<&]+ )
"""
_STRAY_TEXT = rf"""
    {COMMENT} | {INSTRUCTION}
    | (?P<text> {CDATA} | [^< \t\r\n] [^<]* )
"""


class _Run(NamedTuple):
    """Source that gives `value`: character for character, or as one reference or line break."""

    start: int
    end: int
    value: str
    in_cdata: bool = False
    is_verbatim: bool = False
    """White space in it is meant, and so is no padding."""


def own_text(element: Element) -> str:
    """The text in an element and between its children, padding included."""
    text = element.text or ""
    return text + "".join([child.tail or "" for child in element]) if len(element) else text


def text_of(document: Document, element: Element) -> str:
    """The element's own text without padding. White space in CDATA or a reference is no padding."""
    text = own_text(element)
    return text if text.strip(WHITESPACE) == text else Content(document, element).value


def stray_text(document: Document, parent: Element) -> Iterator[tuple[int, str]]:
    """The offset and source of each piece of text between an element's children."""
    pattern = re.compile(_STRAY_TEXT, FLAGS)
    for start, end in between_children(document, parent):
        for token in pattern.finditer(document.text, start, end):
            if token["text"]:
                yield token.start(), token["text"].rstrip(WHITESPACE)


def between_children(document: Document, parent: Element) -> list[tuple[int, int]]:
    """The stretches of an element's content that are not in a child."""
    outer, children = document.span(parent), [document.span(child) for child in parent]
    starts = [outer.content_start, *(child.end for child in children)]
    ends = [*(child.start for child in children), outer.content_end]
    return list(zip(starts, ends, strict=True))


class Content:
    """Edits to the text of one element, which keep the comments and elements inside it.

    The content ` a&amp;<!--x--><![CDATA[b]]> ` has the value `a&b`. It is kept as runs (`a`,
    `&amp;` and `b`), the padding around them, and the markup between them.
    """

    def __init__(self, document: Document, element: Element) -> None:
        self._document = document
        stretches = between_children(document, element)
        self._markup = [(end, start) for (_, end), (start, _) in pairwise(stretches)]
        self._padded_runs = [run for stretch in stretches for run in self._scan(*stretch)]
        self._markup.sort()

        content_start = document.span(element).content_start
        self._runs = _without_padding(self._padded_runs) or [_Run(content_start, content_start, "")]
        self._run_offsets = list(accumulate((len(run.value) for run in self._runs), initial=0))
        self.value = "".join(run.value for run in self._runs)

    def drop_padding(self) -> Iterator[Splice]:
        start, end = self._runs[0].start, self._runs[-1].end
        for run in self._padded_runs:
            if run.start < start:
                yield run.start, min(run.end, start), ""
            if run.end > end:
                yield max(run.start, end), run.end, ""

    def is_in_cdata(self, offset: int) -> bool:
        first, _ = self._runs_spanning(offset, offset + 1)
        return self._runs[first].in_cdata

    def replace(self, start: int, end: int, new: str) -> Splice:
        """Put `new` in place of `value[start:end]`, in the form that the old text starts in."""
        first, last = self._runs_spanning(start, end)
        source_start, source_end = self._in_source(first, start), self._in_source(last, end)
        starts_in_cdata, ends_in_cdata = self._runs[first].in_cdata, self._runs[last].in_cdata

        if starts_in_cdata:
            escape = escape_cdata
        else:
            escape = escape_value if end - start == len(self.value) else escape_text
        text = escape(new, self._document.encoding, self._document.newline_near(source_start))

        # A section's edge right after the range is taken along, so that no section is left empty.
        markup = self._markup_between(source_start, source_end)
        stays_in_cdata = starts_in_cdata and not markup
        if not stays_in_cdata and self._is_next(CDATA_CLOSE, source_end):
            source_end, ends_in_cdata = source_end + len(CDATA_CLOSE), False
        elif starts_in_cdata and not ends_in_cdata and self._is_next(CDATA_OPEN, source_end):
            source_end, ends_in_cdata = source_end + len(CDATA_OPEN), True

        if markup or starts_in_cdata != ends_in_cdata:
            text += CDATA_CLOSE if starts_in_cdata else ""
            text += markup
            text += CDATA_OPEN if ends_in_cdata else ""
        return source_start, source_end, text

    def _runs_spanning(self, start: int, end: int) -> tuple[int, int]:
        """The indexes of the first and last run of `value[start:end]`."""
        final = len(self._runs) - 1
        first = min(bisect_right(self._run_offsets, start) - 1, final) if start else 0
        if start == end and self.value:
            return first, first
        return first, final if end == len(self.value) else bisect_left(self._run_offsets, end) - 1

    def _in_source(self, run_index: int, offset: int) -> int:
        run = self._runs[run_index]
        into_run = offset - self._run_offsets[run_index]
        return run.end if into_run == len(run.value) else run.start + into_run

    def _markup_between(self, start: int, end: int) -> str:
        first, after = bisect_left(self._markup, (start, 0)), bisect_left(self._markup, (end, 0))
        return "".join(self._document.text[left:right] for left, right in self._markup[first:after])

    def _is_next(self, text: str, offset: int) -> bool:
        return self._document.text.startswith(text, offset)

    def _scan(self, start: int, end: int) -> Iterator[_Run]:
        for token in re.compile(_TOKEN, FLAGS).finditer(self._document.text, start, end):
            if token["markup"]:
                self._markup.append(token.span())
            elif token["reference"]:
                yield _Run(*token.span(), _resolve(token["reference"]), is_verbatim=True)
            elif token["plain"]:
                yield from self._literal_runs(*token.span(), in_cdata=False)
            elif token["cdata"]:
                yield from self._literal_runs(*token.span("cdata"), in_cdata=True)
            else:
                yield _Run(*token.span("cdata"), "", in_cdata=True, is_verbatim=True)

    def _literal_runs(self, start: int, end: int, *, in_cdata: bool) -> Iterator[_Run]:
        """XML reads CR and CRLF as LF, so each of those is a run of its own."""
        for piece in re.compile(r"\r\n?|[^\r]+").finditer(self._document.text, start, end):
            value = "\n" if piece[0].startswith("\r") else piece[0]
            yield _Run(*piece.span(), value, in_cdata, is_verbatim=in_cdata)


def _resolve(reference: str) -> str:
    if reference.startswith("#x"):
        return chr(int(reference.removeprefix("#x"), 16))
    return ENTITIES.get(reference) or chr(int(reference.lstrip("#0")))


def _without_padding(runs: list[_Run]) -> list[_Run]:
    solid = [i for i, run in enumerate(runs) if run.is_verbatim or run.value.strip(WHITESPACE)]
    if not solid:
        return []
    runs = runs[solid[0] : solid[-1] + 1]
    if not runs[0].is_verbatim:
        value = runs[0].value.lstrip(WHITESPACE)
        runs[0] = runs[0]._replace(start=runs[0].end - len(value), value=value)
    if not runs[-1].is_verbatim:
        value = runs[-1].value.rstrip(WHITESPACE)
        runs[-1] = runs[-1]._replace(end=runs[-1].start + len(value), value=value)
    return runs
