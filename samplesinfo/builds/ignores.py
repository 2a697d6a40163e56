"""The comment `samplesinfo: ignore` in a build file: what it covers, and where one can go."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from samplesinfo.builds.readers.base import Reader
from samplesinfo.text import BOM, LINE_BREAK, Ranges, Splice, split_names

_DIRECTIVE = re.compile(
    r"""
    samplesinfo \s* : \s* ignore (?![\w-])
    (?P<rules> [ \t]+ (?:build-drift|all) \b )?
    """,
    re.VERBOSE | re.IGNORECASE,
)


class IgnoreComment(NamedTuple):
    """One such comment. If it names the rule, it is for lint and does not stop `bump-arch`."""

    start: int
    end: int
    covers: tuple[int, int]
    is_only_for_lint: bool


class Ignores:
    """The ignore comments of a file, and the offsets that they hide from lint and `bump-arch`."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._comment_for_lint = reader.comment_template.format("samplesinfo: ignore build-drift")
        may_have_any = b"samplesinfo" in reader.text.encode("ascii", "ignore").lower()
        self.all = list(self._find()) if may_have_any else []
        self.from_lint = Ranges(each.covers for each in self.all)
        self.from_bumps = Ranges(each.covers for each in self.all if not each.is_only_for_lint)

    def _find(self) -> Iterator[IgnoreComment]:
        """Return each comment. It covers its own lines or, if it has them to itself, the next."""
        text = self._reader.text
        for start, end in self._reader.comments():
            if directive := _DIRECTIVE.search(text, start, end):
                first, last = covers = self._lines_around(start)
                line_break = LINE_BREAK.match(text, last)
                if line_break and not (text[first:start] + text[end:last]).strip():
                    covers = self._lines_around(line_break.end())
                is_only_for_lint = split_names(directive["rules"] or "") == ("build-drift",)
                yield IgnoreComment(start, end, covers, is_only_for_lint)

    def addition(self, offset: int) -> Splice:
        """Return the splice that silences lint at an offset.

        The comment gets a line of its own: in a Makefile, a blank before it would join the value.
        """
        start, end = self._lines_around(offset)
        indent = re.split("[^ ]", self._reader.text[start:end], maxsplit=1)[0]
        return start, start, indent + self._comment_for_lint + self._reader.newline

    def removal(self, directive: IgnoreComment) -> Splice | None:
        """Return the splice that removes a directive, if it is just as `addition` writes it."""
        text = self._reader.text
        line_start = self._reader.lines.start_of_line(directive.start)
        line_break = LINE_BREAK.match(text, directive.end)
        line = text[line_start : directive.end].lstrip(f" \t{BOM}")
        if line_break and line == self._comment_for_lint:
            return line_start, line_break.end(), ""
        return None

    def _lines_around(self, offset: int) -> tuple[int, int]:
        """Return the fewest whole lines around an offset that cut no statement or comment."""
        return self._blocks.around(offset) or self._whole_lines(offset, offset)

    @cached_property
    def _blocks(self) -> Ranges:
        """The whole lines of each statement and comment."""
        statements = ((each.start, each.end) for each in self._reader.statements())
        return Ranges(self._whole_lines(*span) for span in (*statements, *self._reader.comments()))

    def _whole_lines(self, start: int, end: int) -> tuple[int, int]:
        return self._reader.lines.start_of_line(start), self._reader.lines.end_of_line(end)
