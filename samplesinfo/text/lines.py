"""Turn offsets into lines and columns."""

import re
from bisect import bisect_right

LINE_BREAK = re.compile(r"\r\n?|\n")


class LineIndex:
    def __init__(self, text: str) -> None:
        first = 1 if text.startswith("\ufeff") else 0
        self._starts = [first, *(match.end() for match in LINE_BREAK.finditer(text))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = max(bisect_right(self._starts, offset), 1)
        return line, offset - self._starts[line - 1] + 1
