"""Turn one list of tokens into another, keeping its separators, line breaks and comments."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.kind import HIDDEN, BuildList, Target, Token
from samplesinfo.text import Splice, differences, skip_back

_COMMENT_TO_LINE_END = re.compile(rf"[ \t]*+{HIDDEN}++(?=(\r?\n))")


def rewrite(file: BuildFile, found: BuildList, new: Sequence[Target]) -> Iterator[Splice]:
    tokens = found.tokens
    usual_separator = _separator(file, found)
    for removed, added in differences([(token.arch, token.form) for token in tokens], new):
        if added:
            goes_after = not removed and removed.start > 0
            model = tokens[removed.start - goes_after]
            own_line = _commented_line(file, model)
            end, separator = own_line or (model.end, usual_separator)
            spelling = file.text[model.start : model.end]
            text = separator.join(file.kind.spell(spelling, *new[index]) for index in added)
            if goes_after:
                yield end, end, separator + text
            elif own_line or not removed:
                yield model.start, model.start, text + separator
            else:
                yield model.start, model.end, text
                removed = removed[1:]
        yield from ((*span, "") for span in _removals(file, tokens, removed))


def _separator(file: BuildFile, found: BuildList) -> str:
    """The list's own separator: one within a line, if it has any."""
    gaps = [file.code[left.end : right.start] for left, right in pairwise(found.tokens)]
    usable = [gap for gap in gaps if gap and file.kind.gap.fullmatch(gap)]
    return min(reversed(usable), key=lambda gap: "\n" in gap, default=found.separator)


def _commented_line(file: BuildFile, token: Token) -> tuple[int, str] | None:
    """For a token with a line and a comment to itself: the comment's end, and a line's start."""
    comment = file.kind.line_breaks_separate and _COMMENT_TO_LINE_END.match(file.code, token.end)
    if comment and (start := _line_start(file.code, token.start)) is not None:
        return comment.end(), comment[1] + file.text[start : token.start]
    return None


def _line_start(code: str, offset: int) -> int | None:
    """Where the line starts, if only an indent or a bullet stands before `offset`."""
    start = skip_back(code, offset, " \t-*+")
    return start if code.endswith(("\n", "\r"), 0, start) else None


def _removals(
    file: BuildFile, tokens: Sequence[Token], removed: range
) -> Iterator[tuple[int, int]]:
    """Each token goes with one of the two gaps around it. The other is the next one's left."""
    code = file.code

    def gap_after(token: Token) -> tuple[int, int]:
        match = file.kind.gap.match(code, token.end)
        return match.span() if match else (token.end, token.end)

    left = gap_after(tokens[removed.start - 1]) if removed and removed.start else (0, 0)
    opens_line = code.find("\n", *left) >= 0
    reach = left[1]
    for index in removed:
        token = tokens[index]
        if reach != token.start:
            left = skip_back(code, token.start, " \t;"), token.start
            opens_line = _line_start(code, token.start) is not None
        right = gap_after(token)
        reach, breaks = right[1], code.find("\n", *right) >= 0
        if index + 1 < len(tokens) and tokens[index + 1].start == reach:
            drops_left = breaks and not opens_line  # So that no two lines are joined.
        else:
            drops_left = left[0] < left[1] and not (opens_line and code.startswith(HIDDEN, reach))
        yield token.start, token.end
        yield left if drops_left else right
        if drops_left:
            left, opens_line = right, breaks
