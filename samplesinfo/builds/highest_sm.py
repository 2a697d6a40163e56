"""A Makefile's `HIGHEST_SM`, which picks the SM whose PTX serves later GPUs."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, SmArch, highest_plain
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.text import Splice, unique
from samplesinfo.tree.names import FileKind

# make sorts only as text, so this puts three lists in a row and takes the last word: all the SMs,
# so that there always is one; the plain ones, since only their PTX runs on later GPUs; and the
# plain ones with three digits.
CORRECTED = (
    "$(lastword $(SMS) $(sort $(filter-out %a %f,$(SMS))) "
    "$(sort $(filter-out %a %f 10 11 12 13,$(filter 1%,$(SMS)))))"
)

_OPEN, _CLOSE = r"\$[({]", r"\s*+[)}]"
_SMS = rf"(?: {_OPEN} SMS {_CLOSE} | {_OPEN} strip \s++ {_OPEN} SMS {_CLOSE} {_CLOSE} )"
_LAST_OF = rf"{_OPEN} (?: lastword \s | word \s++ {_OPEN} words \s++ {_SMS} {_CLOSE} , ) \s*+"
_LAST_AS_TEXT = re.compile(rf"{_LAST_OF} {_OPEN} sort \s++ {_SMS} {_CLOSE} {_CLOSE}", re.VERBOSE)
_LAST_OR_NUMBER = re.compile(
    rf"[^=]*+ = \s*+ (?P<pick> {_LAST_OF} {_SMS} {_CLOSE} | (?P<number> {CODE} ) ) \s*+", re.VERBOSE
)


class Pick(NamedTuple):
    """A place that picks one SM of the list, in one of three ways that can go wrong.

    HIGHEST_SM := $(lastword $(sort $(SMS)))    # sorts as text, and so puts 90 after 120
    HIGHEST_SM := $(lastword $(SMS))
    HIGHEST_SM := 90                            # a number
    """

    start: int
    end: int
    sorts_as_text: bool
    number: SmArch | None = None


class WrongPick(NamedTuple):
    """A pick that gives the wrong SM, and the splice that corrects it for all lists, if any can."""

    offset: int
    message: str
    repair: Splice | None


def picks_in(file: BuildFile) -> Iterator[Pick]:
    """Return each sort of `SMS` as text, and each other value of `HIGHEST_SM` in a known form."""
    if file.kind is not FileKind.MAKEFILE:
        return
    for match in _LAST_AS_TEXT.finditer(file.text):
        if file.reader.is_in_statement(match.start()) and not file.is_ignored(match.start()):
            yield Pick(*match.span(), sorts_as_text=True)
    for statement in file.reader.assignments_to("HIGHEST_SM"):
        value = _LAST_OR_NUMBER.fullmatch(file.text, statement.start, statement.end)
        if value and not file.is_left_alone(statement):
            number = SmArch(value["number"]) if value["number"] else None
            yield Pick(*value.span("pick"), sorts_as_text=False, number=number)


def corrections(
    file: BuildFile, lists: Iterable[Sequence[SmArch]], gained: set[SmArch]
) -> Iterator[Splice]:
    """Return the corrections that are due, now that the main lists have gained these SMs."""
    if not gained or file.kind is not FileKind.MAKEFILE:
        return
    distinct = _distinct(lists)
    highest = set(map(highest_plain, distinct))
    highest_before = {highest_plain(set(archs) - gained) for archs in distinct}
    breaks_sorting = any(arch.suffix or arch.number >= 100 for arch in gained)
    for pick in picks_in(file) if None not in highest else ():
        # Sorting as text may be right for today's list, but not for one given to make.
        may_be_wrong = pick.sorts_as_text or _first_mistake(pick, distinct)
        named_the_highest = highest_before == {pick.number} and len(highest) == 1
        if may_be_wrong and (breaks_sorting or named_the_highest):
            yield _corrected(pick, distinct)


def wrong_picks(file: BuildFile, lists: Iterable[Sequence[SmArch]]) -> Iterator[WrongPick]:
    """Return each pick that gives the wrong SM for one of the file's main lists."""
    distinct = _distinct(lists)
    has_one_top = len(set(filter(None, map(highest_plain, distinct)))) == 1
    for pick in picks_in(file):
        if mistake := _first_mistake(pick, distinct):
            picked, right = mistake
            remedy = right.code if pick.number else CORRECTED
            message = f"HIGHEST_SM picks {picked}, not {right}; write {remedy}"
            suits_all = has_one_top or not pick.number
            yield WrongPick(pick.start, message, _corrected(pick, distinct) if suits_all else None)


def _distinct(lists: Iterable[Sequence[SmArch]]) -> list[tuple[SmArch, ...]]:
    return unique(tuple(archs) for archs in lists if archs)


def _corrected(pick: Pick, lists: Collection[Sequence[SmArch]]) -> Splice:
    """Return the splice that makes a pick right. A number stays one, as SMS may not be set yet."""
    tops = filter(None, map(highest_plain, lists))
    return pick.start, pick.end, min(tops).code if pick.number else CORRECTED


def _first_mistake(pick: Pick, lists: Iterable[Sequence[SmArch]]) -> tuple[SmArch, SmArch] | None:
    """Return the SM that is picked and the right one, for the first list where they differ."""
    for archs in lists:
        last = max(archs, key=str) if pick.sorts_as_text else archs[-1]
        picked = pick.number or last
        right = highest_plain(archs)
        if right and picked != right:
            return picked, right
    return None
