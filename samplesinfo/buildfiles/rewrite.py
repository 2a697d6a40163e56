"""Turn one list of tokens into another, keeping its separators and its line breaks."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from samplesinfo.arch.sm import SmArch
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.kind import HIDDEN, BuildList, Token
from samplesinfo.text.align import differences
from samplesinfo.text.splice import Splice, skip_back


def respelled(file: BuildFile, model: Token, arch: SmArch) -> str:
    return file.kind.respell(file.text[model.start : model.end], arch)


def rewrite(file: BuildFile, found: BuildList, new: Sequence[SmArch]) -> Iterator[Splice]:
    """Splices that make the list's tokens those of `new`, which is not empty."""
    tokens = found.tokens
    separator = _separator(file, found)
    for removed, added in differences([token.arch for token in tokens], new):
        model = tokens[removed.start if removed else max(removed.start - 1, 0)]
        text = separator.join(respelled(file, model, new[index]) for index in added)
        if text and removed:
            yield model.start, model.end, text
            removed = removed[1:]
        elif text and removed.start:
            yield model.end, model.end, separator + text
        elif text:
            yield model.start, model.start, text + separator
        yield from _removals(file, tokens, removed)


def _separator(file: BuildFile, found: BuildList) -> str:
    """The list's own separator: one within a line, if it has any."""
    gaps = [file.code[left.end : right.start] for left, right in pairwise(found.tokens)]
    usable = [gap for gap in gaps if gap and file.kind.gap.fullmatch(gap)]
    return min(reversed(usable), key=lambda gap: "\n" in gap, default=found.separator)


def _removals(file: BuildFile, tokens: Sequence[Token], removed: range) -> Iterator[Splice]:
    """Remove each run of tokens that only separators part, and leave one of its gaps."""
    code = file.code

    def adjoins_previous(index: int) -> bool:
        return 0 < index < len(tokens) and bool(
            file.kind.gap.fullmatch(code, tokens[index - 1].end, tokens[index].start)
        )

    starts = [index for index in removed if index == removed.start or not adjoins_previous(index)]
    for first, stop in pairwise([*starts, removed.stop]):
        has_left, has_right = adjoins_previous(first), adjoins_previous(stop)
        run = tokens[first:stop]
        start, end = run[0].start, run[-1].end
        if has_right:
            # Of the gaps, keep a line break if there is one, so that no two lines are joined.
            left = tokens[first - 1].end if has_left else skip_back(code, start)
            gaps = [code[a.end : b.start] for a, b in pairwise(tokens[first : stop + 1])]
            before = code[left:start]
            opens_line = not has_left and code[left - 1 : left] == "\n"
            breaks = [gap for gap in gaps if "\n" in gap and not opens_line]
            yield left, tokens[stop].start, breaks[-1] if breaks else before
        else:
            yield _last_run(code, start, end, tokens[first - 1].end if has_left else None)


def _last_run(code: str, start: int, end: int, left: int | None) -> Splice:
    """Remove tokens that no token follows directly: at the end, or before a comment."""
    following = code[end : end + 80].lstrip(" \t")
    if left is not None and not ("\n" in code[left:start] and following.startswith(HIDDEN)):
        return left, end, ""
    if code.startswith(";", end):
        return start, end + 1, ""
    before = skip_back(code, start, " \t;")
    if code[before - 1 : before] == "\n":
        return start, end + len(code[end : end + 80]) - len(following), ""
    return before, end, ""
