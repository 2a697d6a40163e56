"""What goes along with a removed element: its line, or the blanks on one side."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from samplesinfo.document import spacing
from samplesinfo.document.source import Document
from samplesinfo.text import Splice, skip_back

_BETWEEN_NEIGHBOURS = re.compile(spacing.SHORT_COMMENTS.pattern + spacing.BLANKS.pattern)


class Removal(NamedTuple):
    start: int
    end: int
    keep_comments: bool


def removal_splices(document: Document, removals: list[Removal]) -> Iterator[Splice]:
    text = document.text
    for group in _neighbours(text, removals):
        line, rest = spacing.line_start(text, group[0].start), spacing.line_end(text, group[-1].end)
        if line is None or rest is None:
            yield from _within_line(document, group)
            continue
        # Each element owns the comments up to the next one, and the first also those before it.
        bounds = [line, *(removal.start for removal in group[1:]), rest.next_line]
        kept = " ".join(
            comment[0]
            for index, removal in enumerate(group)
            if removal.keep_comments
            for comment in document.comments(bounds[index], bounds[index + 1])
        )
        yield line, rest.next_line, kept and spacing.blanks_at(text, line) + kept + rest.newline


def _neighbours(text: str, removals: list[Removal]) -> list[list[Removal]]:
    """Group the elements that stand side by side: together they may make up a whole line."""
    groups: list[list[Removal]] = []
    for removal in sorted(removals):
        if groups and _BETWEEN_NEIGHBOURS.fullmatch(text, groups[-1][-1].end, removal.start):
            groups[-1].append(removal)
        else:
            groups.append([removal])
    return groups


def _within_line(document: Document, group: list[Removal]) -> Iterator[Splice]:
    text = document.text
    keep_indent = spacing.opens_line(text, group[0].start)
    for start, end, keep_comments in group:
        if keep_comments and (kept := "".join(m[0] for m in document.comments(start, end))):
            yield start, end, kept
        elif keep_indent:
            yield start, end + len(spacing.blanks_at(text, end)), ""
        else:
            yield skip_back(text, start), end, ""
