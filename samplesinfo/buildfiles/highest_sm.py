"""A Makefile's `HIGHEST_SM`, which picks the SM whose PTX serves later GPUs."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, SmArch, highest_plain
from samplesinfo.buildfiles.buildfile import BuildFile, Edit, Flaw

# make sorts only as text, so this puts three lists in a row and takes the last word: all the SMs,
# so that there always is one; the plain ones, since only their PTX runs on later GPUs; and the
# plain ones with three digits.
CORRECTED = (
    "$(lastword $(SMS) $(sort $(filter-out %a %f,$(SMS))) "
    "$(sort $(filter-out %a %f 10 11 12 13,$(filter 1%,$(SMS)))))"
)
_THROUGH_THE_SHELL = r"$(lastword $(shell printf '%s\n' $(filter-out %a %f,$(SMS)) | sort -n))"

_OPEN, _CLOSE = r"\$[({]", r"\s*+[)}]"
_SMS = rf"(?: {_OPEN} SMS {_CLOSE} | {_OPEN} strip \s++ {_OPEN} SMS {_CLOSE} {_CLOSE} )"
_LAST_OF = rf"{_OPEN} (?: lastword \s | word \s++ {_OPEN} words \s++ {_SMS} {_CLOSE} , ) \s*+"
_LAST_AS_TEXT = rf"(?x) {_LAST_OF} {_OPEN} sort \s++ {_SMS} {_CLOSE} {_CLOSE}"
_LAST_OR_NUMBER = rf"(?x) \s*+ (?P<pick> {_LAST_OF} {_SMS} {_CLOSE} | (?P<number> {CODE} ) ) \s*+"


class _Way(Enum):
    LAST_AS_TEXT = auto()
    LAST = auto()
    NUMBER = auto()
    THROUGH_THE_SHELL = auto()


class _Pick(NamedTuple):
    start: int
    end: int
    way: _Way
    number: SmArch | None = None


class _Miss(NamedTuple):
    picked: SmArch
    right: SmArch


class HighestSm:
    """Each place in a file that picks an SM, held against the file's whole lists."""

    def __init__(
        self, file: BuildFile, values: list[tuple[int, int]], lists: list[list[SmArch]]
    ) -> None:
        """`values` are the spans of what is assigned to the variable."""
        self._picks = [p for p in _picks(file.code, values) if not file.is_silenced(p.start)]
        self._lists = list(dict.fromkeys(tuple(archs) for archs in lists if archs))
        self._tops = {top for top in map(highest_plain, self._lists) if top}
        self._first_miss = cache(self._find_miss)

    def edits(self, gained: set[SmArch]) -> Iterator[Edit]:
        is_outgrown = any(arch.suffix or arch.number >= 100 for arch in gained)
        has_right_pick = all(map(highest_plain, self._lists))
        old_tops = {highest_plain(set(archs) - gained) for archs in self._lists}
        for pick in self._picks:
            # Sorting as text may be right for today's list, but not for one given to make.
            may_miss = pick.way is _Way.LAST_AS_TEXT or self._first_miss(pick.way, pick.number)
            was_the_top = old_tops == {pick.number} and len(self._tops) == 1
            is_due = is_outgrown or was_the_top
            if pick.way is _Way.THROUGH_THE_SHELL or (is_due and has_right_pick and may_miss):
                yield Edit("HIGHEST_SM", (pick.start, pick.end, self._corrected(pick)))

    def flaws(self) -> Iterator[Flaw]:
        for pick in self._picks:
            repair = (pick.start, pick.end, self._corrected(pick))
            if pick.way is _Way.THROUGH_THE_SHELL:
                cause = "HIGHEST_SM needs a POSIX shell, and is empty for SMS=90a"
                yield Flaw(pick.start, f"{cause}; write {CORRECTED}", repair)
            elif miss := self._first_miss(pick.way, pick.number):
                right = miss.right.code if pick.way is _Way.NUMBER else CORRECTED
                message = f"HIGHEST_SM picks {miss.picked}, not {miss.right}; write {right}"
                suits_every_list = pick.way is not _Way.NUMBER or len(self._tops) == 1
                yield Flaw(pick.start, message, repair if suits_every_list else None)

    def _corrected(self, pick: _Pick) -> str:
        # A number may come before SMS is set, where an expression would be empty.
        return min(self._tops).code if pick.way is _Way.NUMBER and self._tops else CORRECTED

    def _find_miss(self, way: _Way, number: SmArch | None) -> _Miss | None:
        """A list with no plain SM has no right pick, and so no wrong one."""
        for archs in self._lists:
            picked = number or (max(archs, key=str) if way is _Way.LAST_AS_TEXT else archs[-1])
            right = highest_plain(archs)
            if right and picked != right:
                return _Miss(picked, right)
        return None


def _picks(code: str, values: list[tuple[int, int]]) -> Iterator[_Pick]:
    """make's sort wherever it is, and the other forms of `HIGHEST_SM` that we can work out."""
    for match in re.finditer(_LAST_AS_TEXT, code):
        yield _Pick(*match.span(), _Way.LAST_AS_TEXT)
    for match in re.finditer(re.escape(_THROUGH_THE_SHELL), code):
        yield _Pick(*match.span(), _Way.THROUGH_THE_SHELL)
    for span in values:
        value = re.compile(_LAST_OR_NUMBER).fullmatch(code, *span)
        if value and value["number"]:
            yield _Pick(*value.span("pick"), _Way.NUMBER, SmArch(value["number"]))
        elif value:
            yield _Pick(*value.span("pick"), _Way.LAST)
