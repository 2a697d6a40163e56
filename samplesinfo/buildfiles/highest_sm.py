"""A Makefile's `HIGHEST_SM`, which picks the SM whose PTX serves later GPUs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch, rank
from samplesinfo.buildfiles.kind import NUMBER
from samplesinfo.buildfiles.makefile import assignments

# make's own sort compares text, and PTX from a suffixed SM runs on no later GPU.
MENDED = r"$(lastword $(shell printf '%s\n' $(filter-out %a %f,$(SMS)) | sort -n))"

_OPEN, _CLOSE = r"\$[({]", r"\s*+[)}]"
_SMS = rf"(?:{_OPEN}SMS{_CLOSE}|{_OPEN}strip\s++{_OPEN}SMS{_CLOSE}{_CLOSE})"
_LAST = rf"{_OPEN}(?:lastword\s|word\s++{_OPEN}words\s++{_SMS}{_CLOSE},)\s*+"
_LAST_AS_TEXT = re.compile(rf"{_LAST}{_OPEN}sort\s++{_SMS}{_CLOSE}{_CLOSE}")
_OTHER = re.compile(rf"\s*+({_LAST}{_SMS}{_CLOSE}|(?P<sm>{NUMBER}))\s*+")


class Ends(NamedTuple):
    """What each way of picking gives for one list."""

    as_text: SmArch
    last: SmArch
    highest_plain: SmArch


class Pick(NamedTuple):
    start: int
    end: int
    sorts_as_text: bool = False
    literal: SmArch | None = None

    def gives(self, ends: Ends) -> SmArch:
        return self.literal or (ends.as_text if self.sorts_as_text else ends.last)

    def mended(self, highest: SmArch | None) -> str:
        # A number may stand before SMS is set, where an expression would be empty.
        return highest[2:] if highest and self.literal else MENDED


def highest_plain(archs: Iterable[SmArch]) -> SmArch | None:
    return max((arch for arch in archs if not arch.suffix), key=rank, default=None)


def ends_of(lists: Iterable[Sequence[SmArch]]) -> list[Ends]:
    """A list with no plain SM is left out: there is no right pick for it."""
    tops = ((archs, highest_plain(archs)) for archs in lists)
    return list(dict.fromkeys(Ends(max(a, key=str), a[-1], top) for a, top in tops if top))


def _picks(code: str) -> Iterator[Pick]:
    """make's sort wherever it stands, and the other forms of `HIGHEST_SM` that we can work out."""
    for match in _LAST_AS_TEXT.finditer(code):
        yield Pick(*match.span(), sorts_as_text=True)
    for assignment in assignments(code, "HIGHEST_SM"):
        if value := _OTHER.fullmatch(code, *assignment.span("value")):
            yield Pick(*value.span(1), literal=SmArch(value["sm"]) if value["sm"] else None)


def judged_picks(code: str, lists: Sequence[Ends]) -> Iterator[tuple[Pick, Ends | None]]:
    """Each pick, with the first list whose highest plain SM it misses, if there is one."""
    verdicts: dict[tuple[bool, SmArch | None], Ends | None] = {}
    for pick in _picks(code):
        way = pick.sorts_as_text, pick.literal
        if way not in verdicts:
            verdicts[way] = next((e for e in lists if pick.gives(e) != e.highest_plain), None)
        yield pick, verdicts[way]
