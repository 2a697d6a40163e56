"""Comments that silence rules, for one element or for the file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from samplesinfo.document.source import Document, Span
from samplesinfo.document.spacing import after_trailing_comments
from samplesinfo.text import split_names

_DIRECTIVE = re.compile(r"<!--\s*samplesinfo\s*:\s*([\w-]*)(.*)-->", re.DOTALL | re.IGNORECASE)


class Directive(NamedTuple):
    offset: int
    verb: str
    rules: tuple[str, ...]
    span: Span | None
    """What it covers, if anything."""


class Silence:
    """A comment follows its element's tag on the same line, so that edits keep them together."""

    def __init__(self, document: Document) -> None:
        self.directives = list(_directives(document)) if "<!--" in document.text else []
        self._covered: dict[str, list[tuple[int, int]]] = {}
        spans = [(d.span, rule) for d in self.directives if d.span for rule in d.rules]
        for span, rule in sorted(spans):
            covered = self._covered.setdefault(rule, [])
            if not covered or span.start >= covered[-1][1]:  # Spans nest, and never overlap.
                covered.append((span.start, span.end))

    def covers(self, rule: str, offset: int) -> bool:
        for covered in (self._covered.get(rule, []), self._covered.get("all", [])):
            at = bisect_right(covered, offset, key=lambda span: span[0])
            if at and offset < covered[at - 1][1]:
                return True
        return False


def _directives(document: Document) -> Iterator[Directive]:
    matches = {c.start(): m for c in document.remarks() if (m := _DIRECTIVE.fullmatch(c[0]))}
    owners = _owners(document) if matches else {}
    for offset, match in matches.items():
        verb = match[1].lower()
        spans = {"ignore": owners.get(offset), "ignore-file": Span(0, 0, 0, len(document.text))}
        rules, _, _reason = match[2].partition("(")
        yield Directive(offset, verb, split_names(rules), spans.get(verb))


def _owners(document: Document) -> dict[int, Span]:
    """By a comment's offset, the element whose tag it follows."""
    return {
        comment.start(): span
        for span in map(document.span, document.root.iter())
        for tag_end in {span.content_start, span.end}
        for comment in document.remarks(tag_end, after_trailing_comments(document.text, tag_end))
    }
