"""The C++ standard that a toolkit's libraries need, and flags that ask for an older one."""

import re

from samplesinfo.arch.toolkit import Toolkit

NEEDED = "17"
_TOO_OLD = ("98", "03", "0x", "11", "1y", "14")

YEAR = r"[0-9] [0-9a-z] (?![\w.])"
"""A part for verbose patterns."""
FLAG = re.compile(
    rf"""
    (?: (?<![\w-]) --?std [= ]+ | /std: | \A )  # nvcc, gcc, MSVC, or an argument on its own
    (?: c | gnu ) \+\+ (?P<year> {YEAR} )
    """,
    re.VERBOSE,
)


def needs_newer_standard(toolkit: Toolkit | None) -> bool:
    """Return whether its Thrust, CUB and libcu++ refuse less than C++17, as from CUDA 13."""
    return toolkit is not None and toolkit.release >= (13, 0)


def is_too_old(year: str) -> bool:
    return year in _TOO_OLD
