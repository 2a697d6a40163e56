"""Turn one list of tokens into another, keeping its separators, line breaks and comments."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from samplesinfo.buildfiles.buildfile import HIDDEN, BuildFile, BuildList, Item, Token
from samplesinfo.text import Splice, differences, skip_back

_COMMENT_TO_LINE_END = re.compile(rf"[ \t]*+ {HIDDEN}++ (?= (?P<newline>\r?\n) )", re.VERBOSE)


class _Gap(NamedTuple):
    """Separators beside a token."""

    start: int
    end: int
    reaches_new_line: bool


class _OwnLine(NamedTuple):
    """Of a token that has a line and a comment to itself."""

    comment_end: int
    start_of_next: str
    """The line break and the indent for another line like it."""


def rewrite(file: BuildFile, found: BuildList, new: Sequence[Item]) -> Iterator[Splice]:
    for removed, added in differences(found.items, new):
        items = new[added.start : added.stop]
        if items and not removed and removed.start > 0:
            yield _after(file, found, found.tokens[removed.start - 1], items)
        elif items:
            first = found.tokens[removed.start]
            # A token with a comment of its own is removed, so that no other gets that comment.
            takes_its_place = bool(removed) and not _own_line(file, first)
            yield _before(file, found, first, items, replace=takes_its_place)
            removed = removed[1:] if takes_its_place else removed
        yield from _removals(file, found.tokens, removed)


def _after(file: BuildFile, found: BuildList, token: Token, items: Sequence[Item]) -> Splice:
    end, separator = _own_line(file, token) or (token.end, _separator(file, found))
    return end, end, separator + _spelled(file, token, items, separator)


def _before(
    file: BuildFile, found: BuildList, token: Token, items: Sequence[Item], *, replace: bool
) -> Splice:
    own_line = _own_line(file, token)
    separator = own_line.start_of_next if own_line else _separator(file, found)
    text = _spelled(file, token, items, separator)
    return (
        (token.start, token.end, text) if replace else (token.start, token.start, text + separator)
    )


def _spelled(file: BuildFile, model: Token, items: Sequence[Item], separator: str) -> str:
    spelling = file.text[model.start : model.end]
    return separator.join(file.spell(spelling, arch, form) for arch, form in items)


def _separator(file: BuildFile, found: BuildList) -> str:
    """The list's last separator within a line, or else its last one."""
    gaps = [file.code[left.end : right.start] for left, right in pairwise(found.tokens)]
    usable = [gap for gap in gaps if gap and file.gap.fullmatch(gap)]
    within_a_line = [gap for gap in usable if "\n" not in gap]
    return (within_a_line or usable or [found.separator])[-1]


def _own_line(file: BuildFile, token: Token) -> _OwnLine | None:
    comment = _COMMENT_TO_LINE_END.match(file.code, token.end)
    start = _line_start(file.code, token.start)
    if not file.line_breaks_separate or comment is None or start is None:
        return None
    return _OwnLine(comment.end(), comment["newline"] + file.text[start : token.start])


def _line_start(code: str, offset: int) -> int | None:
    """Where the line starts, if only an indent or a bullet comes before `offset`."""
    start = skip_back(code, offset, " \t-*+")
    return start if code.endswith(("\n", "\r"), 0, start) else None


def _removals(file: BuildFile, tokens: Sequence[Token], removed: range) -> Iterator[Splice]:
    """Each token goes with one of the two gaps around it, and the other is the next one's left.

    Of `50 60 70`, the 60 takes the blank on its right. The 70, being last, takes the one on its
    left, and so does a token that ends a line, so that no two lines are joined.
    """
    for_next: dict[int, _Gap] = {}  # By where a token would start, the gap that stays on its left.
    if removed and removed.start:
        gap = _gap_after(file, tokens[removed.start - 1])
        for_next[gap.end] = gap
    for index in removed:
        token = tokens[index]
        left = for_next.get(token.start) or _gap_before(file, token)
        right = _gap_after(file, token)
        meets_next = index + 1 < len(tokens) and tokens[index + 1].start == right.end
        takes_left = _takes_left_gap(file, left, right, meets_next=meets_next)
        goes, stays = (left, right) if takes_left else (right, left)
        yield token.start, token.end, ""
        yield goes.start, goes.end, ""
        for_next[right.end] = stays


def _takes_left_gap(file: BuildFile, left: _Gap, right: _Gap, *, meets_next: bool) -> bool:
    if meets_next:
        return right.reaches_new_line and not left.reaches_new_line
    leaves_comment_its_line = left.reaches_new_line and file.code.startswith(HIDDEN, right.end)
    return left.start < left.end and not leaves_comment_its_line


def _gap_after(file: BuildFile, token: Token) -> _Gap:
    match = file.gap.match(file.code, token.end)
    end = match.end() if match else token.end
    return _Gap(token.end, end, "\n" in file.code[token.end : end])


def _gap_before(file: BuildFile, token: Token) -> _Gap:
    opens_line = _line_start(file.code, token.start) is not None
    return _Gap(skip_back(file.code, token.start, " \t;"), token.start, opens_line)
