"""An element's own text: its value, and where each character of it is in the source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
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

_TOKEN = re.compile(
    rf"""
    (?P<markup> {COMMENT} | {INSTRUCTION} )
    | <!\[CDATA\[ (?P<cdata> .*? ) ]]>
    | & (?P<reference> [^;]+ ) ;
    | (?P<plain> [^<&]+ )
    """,
    FLAGS,
)
_STRAY_TEXT = re.compile(
    rf"""
    {COMMENT} | {INSTRUCTION}
    | (?P<text> {CDATA} | [^< \t\r\n] [^<]* )
    """,
    FLAGS,
)
_RETURN_OR_OTHER_TEXT = re.compile(r"\r\n?|[^\r]+")


class _Run(NamedTuple):
    """A stretch of source, and the text that it stands for.

    It is either literal text, in which each character stands for itself, or one reference, or one
    line break.
    """

    start: int
    end: int
    value: str
    in_cdata: bool = False
    is_verbatim: bool = False
    """Whether its white space is part of the value, as in CDATA or a reference."""


def own_text(element: Element) -> str:
    """Return the text in an element and between its children, with its padding."""
    text = element.text or ""
    return text + "".join([child.tail or "" for child in element]) if len(element) else text


def texts_of(document: Document, elements: Iterable[Element]) -> list[str]:
    """Return each element's own text without padding. White space in CDATA or a reference stays."""
    texts = []
    for element in elements:
        text = own_text(element) if len(element) else element.text or ""
        texts.append(text if text.strip(WHITESPACE) == text else Content(document, element).value)
    return texts


def text_of(document: Document, element: Element) -> str:
    """Return what `texts_of` gives for one element."""
    return texts_of(document, [element])[0]


def stray_text(document: Document, parent: Element) -> Iterator[tuple[int, str]]:
    """Yield the offset and source of each piece of text between an element's children."""
    for start, end in between_children(document, parent):
        for token in _STRAY_TEXT.finditer(document.text, start, end):
            if token["text"]:
                yield token.start(), token["text"].rstrip(WHITESPACE)


def between_children(document: Document, parent: Element) -> list[tuple[int, int]]:
    """Return the start and end of each stretch of an element's content that is not in a child."""
    outer, children = document.span(parent), [document.span(child) for child in parent]
    starts = [outer.content_start, *(child.end for child in children)]
    ends = [*(child.start for child in children), outer.content_end]
    return list(zip(starts, ends, strict=True))


class Content:
    """The text of one element, to be edited without losing the comments and elements inside it.

    The content ` a&amp;<!--x--><![CDATA[b]]> ` has the `value` `a&b`. It is held as three runs
    (`a`, `&amp;` and `b`), the padding around them, and the markup between them.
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
        """Yield the splices that remove the white space around the value."""
        start, end = self._runs[0].start, self._runs[-1].end
        for run in self._padded_runs:
            if run.start < start:
                yield run.start, min(run.end, start), ""
            if run.end > end:
                yield max(run.start, end), run.end, ""

    def is_in_cdata(self, offset: int) -> bool:
        """Return whether the character `value[offset]` is written in a CDATA section."""
        first, _ = self._runs_spanning(offset, offset + 1)
        return self._runs[first].in_cdata

    def replace(self, start: int, end: int, new: str) -> Splice:
        """Return the splice that puts `new` in place of `value[start:end]`.

        The new text is CDATA if the old text starts in CDATA.
        """
        first, last = self._runs_spanning(start, end)
        source_start, source_end = self._source_offset(first, start), self._source_offset(last, end)
        starts_in_cdata, ends_in_cdata = self._runs[first].in_cdata, self._runs[last].in_cdata

        if starts_in_cdata:
            escape = escape_cdata
        else:
            escape = escape_value if end - start == len(self.value) else escape_text
        text = escape(new, self._document.encoding, self._document.newline_near(source_start))

        # A CDATA delimiter right after the range is replaced too, so that no empty section is left.
        markup = self._markup_between(source_start, source_end)
        stays_in_cdata = starts_in_cdata and not markup
        if not stays_in_cdata and self._source_has(CDATA_CLOSE, source_end):
            source_end, ends_in_cdata = source_end + len(CDATA_CLOSE), False
        elif starts_in_cdata and not ends_in_cdata and self._source_has(CDATA_OPEN, source_end):
            source_end, ends_in_cdata = source_end + len(CDATA_OPEN), True

        if markup or starts_in_cdata != ends_in_cdata:
            text += CDATA_CLOSE if starts_in_cdata else ""
            text += markup
            text += CDATA_OPEN if ends_in_cdata else ""
        return source_start, source_end, text

    def _runs_spanning(self, start: int, end: int) -> tuple[int, int]:
        """Return the indexes of the first and last run of `value[start:end]`."""
        final = len(self._runs) - 1
        first = min(bisect_right(self._run_offsets, start) - 1, final) if start else 0
        if start == end and self.value:
            return first, first
        return first, final if end == len(self.value) else bisect_left(self._run_offsets, end) - 1

    def _source_offset(self, run_index: int, offset: int) -> int:
        """Return where an offset into `value`, which lies in the given run, is in the source."""
        run = self._runs[run_index]
        into_run = offset - self._run_offsets[run_index]
        return run.end if into_run == len(run.value) else run.start + into_run

    def _markup_between(self, start: int, end: int) -> str:
        """Return the source of the comments, instructions and children in a stretch."""
        first, after = bisect_left(self._markup, (start, 0)), bisect_left(self._markup, (end, 0))
        return "".join(self._document.text[left:right] for left, right in self._markup[first:after])

    def _source_has(self, text: str, offset: int) -> bool:
        return self._document.text.startswith(text, offset)

    def _scan(self, start: int, end: int) -> Iterator[_Run]:
        """Yield the runs in a stretch of source, and note the markup between them."""
        for token in _TOKEN.finditer(self._document.text, start, end):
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
        """Yield the runs of literal text. A CR or CRLF reads as LF, so it is a run of its own."""
        for piece in _RETURN_OR_OTHER_TEXT.finditer(self._document.text, start, end):
            value = "\n" if piece[0].startswith("\r") else piece[0]
            yield _Run(*piece.span(), value, in_cdata, is_verbatim=in_cdata)


def _resolve(reference: str) -> str:
    """Return the character for a reference that is given without its `&` and `;`."""
    if reference.startswith("#x"):
        return chr(int(reference.removeprefix("#x"), 16))
    return ENTITIES.get(reference) or chr(int(reference.lstrip("#0")))


def _without_padding(runs: list[_Run]) -> list[_Run]:
    """Return the runs without the white space at either end of the value."""
    significant = [
        i for i, run in enumerate(runs) if run.is_verbatim or run.value.strip(WHITESPACE)
    ]
    if not significant:
        return []
    runs = runs[significant[0] : significant[-1] + 1]
    if not runs[0].is_verbatim:
        value = runs[0].value.lstrip(WHITESPACE)
        runs[0] = runs[0]._replace(start=runs[0].end - len(value), value=value)
    if not runs[-1].is_verbatim:
        value = runs[-1].value.rstrip(WHITESPACE)
        runs[-1] = runs[-1]._replace(end=runs[-1].start + len(value), value=value)
    return runs
