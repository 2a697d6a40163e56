"""A Makefile's `HIGHEST_SM`, which picks the SM whose PTX serves later GPUs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.buildfiles.kind import NUMBER
from samplesinfo.buildfiles.makefile import assignments

# make's own sort compares text, and PTX from a suffixed SM runs on no later GPU.
MENDED = r"$(lastword $(shell printf '%s\n' $(filter-out %a %f,$(SMS)) | sort -n))"


class HighestSm(NamedTuple):
    start: int
    end: int
    form: str
    """The expression, without spaces and in round brackets."""

    def picks(self, archs: Sequence[SmArch]) -> SmArch | None:
        """What make gives for a list; None for a form that we cannot work out."""
        if self.form in ("$(lastword$(sort$(SMS)))", "$(word$(words$(SMS)),$(sort$(SMS)))"):
            return max(archs, key=str)
        if self.form == "$(lastword$(SMS))":
            return archs[-1]
        return SmArch(self.form) if re.fullmatch(NUMBER, self.form) else None

    def is_wrong_for(self, archs: Sequence[SmArch]) -> bool:
        return bool(archs) and self.picks(archs) not in (None, highest_plain(archs))

    @property
    def sorts_as_text(self) -> bool:
        return "$(sort$(SMS))" in self.form and self.picks([SmArch("90")]) is not None


def highest_plain(archs: Sequence[SmArch]) -> SmArch | None:
    return max((arch for arch in archs if not arch.suffix), default=None)


def find_highest_sm(code: str) -> Iterator[HighestSm]:
    for match in assignments(code, "HIGHEST_SM"):
        value = match["value"].rstrip()
        end = match.start("value") + len(value)
        form = re.sub(r"[\s\\]", "", value).replace("{", "(").replace("}", ")")
        yield HighestSm(end - len(value.lstrip()), end, form)
