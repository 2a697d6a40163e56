"""Turn one list of tokens into another, keeping its separators, line breaks and comments."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import other_name
from samplesinfo.builds.readers.base import Item, Kind, Reader, Statement
from samplesinfo.builds.readers.cmake_file import CMakeFile
from samplesinfo.builds.sm_lists.assignments import Token
from samplesinfo.builds.sm_lists.find import SmList
from samplesinfo.errors import ValidationError
from samplesinfo.text import LINE_BREAK, Splice, differences, must_match, skip_back
from samplesinfo.tree.names import FileKind

_BLANKS = re.compile(r"[ \t]*")


class _Gap(NamedTuple):
    """The separators on one side of a token."""

    start: int
    end: int
    reaches_new_line: bool


class _OwnLine(NamedTuple):
    """The line of a token that shares it only with a comment."""

    comment_end: int
    start_of_next: str
    """The line break and the indent for another line like it."""


def rewrite(reader: Reader, found: SmList, new: Sequence[Item]) -> Iterator[Splice]:
    """Return the splices that give a list these items. Raises ValidationError if none can."""
    owners = [reader.index_at(token.start) for token in found.tokens]
    # A new item goes to the statement of the token that it replaces or follows.
    owners_of_new = list(owners)
    for removed, added in reversed(list(differences(found.items, new))):
        owner = owners[removed.start if removed else max(removed.start - 1, 0)]
        owners_of_new[removed.start : removed.stop] = [owner] * len(added)
    items_by_owner = defaultdict(list)
    for owner, item in zip(owners_of_new, new, strict=True):
        items_by_owner[owner].append(item)

    for owner, group in groupby(found.tokens, lambda token: reader.index_at(token.start)):
        statement, tokens, items = reader.statement(owner), list(group), items_by_owner[owner]
        if isinstance(reader, CMakeFile) and not items and len(tokens) == len(statement.words):
            yield from _emptied_in_cmake(reader, statement, tokens)
        else:
            yield from _rewrite_statement(reader, tokens, items)


def _emptied_in_cmake(
    reader: CMakeFile, statement: Statement, tokens: list[Token]
) -> Iterator[Splice]:
    """Return the splices that take all items out. In CMake, `""` and nothing are not the same."""
    first = tokens[0]
    if statement.kind is Kind.APPEND and first.is_inside_quotes:  # It would append an empty item.
        opening = reader.text.rindex('"', 0, first.start)
        yield skip_back(reader.text, opening), reader.text.index('"', first.start) + 1, ""
        return
    if statement.kind is Kind.ASSIGNMENT:
        if reader.appends_in_quotes:
            raise ValidationError("left alone, as its list would start with an empty item")
        # With no value, the one in CMake's cache would show through.
        if not first.is_inside_quotes:
            yield first.start, first.end, '""'
            yield from _removals(reader, tokens, range(1, len(tokens)))
            return
    yield from _removals(reader, tokens, range(len(tokens)))


def _rewrite_statement(reader: Reader, tokens: list[Token], new: list[Item]) -> Iterator[Splice]:
    """Return the splices that turn one statement's tokens into these items."""
    old = [(token.arch, token.form) for token in tokens]
    yield from _rename_in_place(reader, tokens, old, new)
    separator = _separator(reader, tokens)
    for removed, added in differences(old, new):
        items = new[added.start : added.stop]
        if items and not removed and removed.start > 0:
            yield _insertion_after(reader, tokens[removed.start - 1], items, separator)
        elif items:
            first = tokens[removed.start]
            # A token with a comment of its own is removed, so that no other gets that comment.
            takes_its_place = bool(removed) and not _own_line(reader, first)
            yield _insertion_before(reader, first, items, separator, replace=takes_its_place)
            removed = removed[1:] if takes_its_place else removed
        yield from _removals(reader, tokens, removed)


def _rename_in_place(
    reader: Reader, tokens: list[Token], old: list[Item], new: list[Item]
) -> Iterator[Splice]:
    """Rename each SM that has a comment of its own, so that `101 # Thor` becomes `110 # Thor`.

    `old` and `new` are updated, so that both have the renamed item in the same place.
    """
    for item in set(new).difference(old):
        arch, form = item
        earlier_name = (SmArch(other_name(arch)), form)
        if earlier_name not in old or earlier_name in new:
            continue
        index = old.index(earlier_name)
        if _own_line(reader, token := tokens[index]):
            yield token.start, token.end, _spelled(reader, token, [item], "")
            old[index] = item
            new.remove(item)
            after_those_before = (n + 1 for n, each in enumerate(new) if each in old[:index])
            new.insert(max(after_those_before, default=0), item)


def _insertion_after(reader: Reader, token: Token, items: list[Item], separator: str) -> Splice:
    end, separator = _own_line(reader, token) or (token.end, _beside(token, separator))
    return end, end, separator + _spelled(reader, token, items, separator)


def _insertion_before(
    reader: Reader, token: Token, items: list[Item], separator: str, *, replace: bool
) -> Splice:
    _, separator = _own_line(reader, token) or (token.end, _beside(token, separator))
    text = _spelled(reader, token, items, separator)
    if replace:
        return token.start, token.end, text
    return token.start, token.start, text + separator


def _beside(token: Token, separator: str) -> str:
    """Return the separator to put beside a token. Inside CMake's quotes, a blank is none."""
    return ";" if token.is_inside_quotes else separator


def _spelled(reader: Reader, model: Token, items: list[Item], separator: str) -> str:
    """Return the text of some items, each written as `model` is."""
    spelling = reader.text[model.start : model.end]
    return separator.join(reader.spell(spelling, arch, form) for arch, form in items)


def _separator(reader: Reader, tokens: Sequence[Token]) -> str:
    """Return the statement's last separator within a line, or else its last one."""
    gaps = [reader.text[left.end : right.start] for left, right in pairwise(tokens)]
    usable = [gap for gap in gaps if gap and reader.gap.fullmatch(gap)]
    within_a_line = [gap for gap in usable if "\n" not in gap]
    return (within_a_line or usable or [reader.separator])[-1]


def _own_line(reader: Reader, token: Token) -> _OwnLine | None:
    """Return the line of a token that stands as in `  80  # Ampere`, or else None."""
    start = _line_start(reader.text, token.start)
    if start is None or reader.kind not in (FileKind.CMAKE, FileKind.README):
        return None
    end = reader.comment_ends.get(must_match(_BLANKS, reader.text, token.end).end())
    line_break = LINE_BREAK.match(reader.text, end) if end else None
    if line_break is None:
        return None
    return _OwnLine(line_break.start(), line_break[0] + reader.text[start : token.start])


def _line_start(text: str, offset: int) -> int | None:
    """Return where the line starts, if only an indent or a bullet comes before `offset`."""
    start = skip_back(text, offset, " \t-*+")
    return start if text.endswith(("\n", "\r"), 0, start) else None


def _removals(reader: Reader, tokens: Sequence[Token], removed: range) -> Iterator[Splice]:
    """Remove tokens. Each goes with one of the two gaps around it, and leaves the other.

    Of `50 60 70`, the 60 takes the blank on its right. The 70, being last, takes the one on its
    left, and so does a token that ends a line, so that no two lines are joined.
    """
    for_next: dict[int, _Gap] = {}  # By where a token would start, the gap that stays on its left.
    if removed and removed.start:
        gap = _gap_after(reader, tokens[removed.start - 1])
        for_next[gap.end] = gap
    for index in removed:
        token = tokens[index]
        left = for_next.get(token.start) or _gap_before(reader, token)
        right = _gap_after(reader, token)
        if index + 1 < len(tokens) and tokens[index + 1].start == right.end:
            takes_left = right.reaches_new_line and not left.reaches_new_line
        else:
            leaves_comment_its_line = left.reaches_new_line and right.end in reader.comment_ends
            takes_left = left.start < left.end and not leaves_comment_its_line
        goes, stays = (left, right) if takes_left else (right, left)
        yield token.start, token.end, ""
        yield goes.start, goes.end, ""
        for_next[right.end] = stays


def _gap_after(reader: Reader, token: Token) -> _Gap:
    end = must_match(reader.gap, reader.text, token.end).end()
    return _Gap(token.end, end, "\n" in reader.text[token.end : end])


def _gap_before(reader: Reader, token: Token) -> _Gap:
    opens_line = _line_start(reader.text, token.start) is not None
    return _Gap(skip_back(reader.text, token.start, " \t;"), token.start, opens_line)
