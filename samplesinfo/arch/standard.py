"""The C++ standard that a toolkit's libraries need, and flags that ask for an older one."""

import re
from collections.abc import Iterator

from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.text import Splice

SUBJECT = "the C++ standard"
NEEDED = "17"
TOO_OLD = "(?: 98 | 03 | 0x | 11 | 1y | 14 ) (?![\\w.])"
"""A part for verbose patterns."""

_FLAG = rf"""
    (?: (?<![\w-]) --?std [= ]+ | /std: | \A )  # nvcc, gcc, MSVC, or an argument on its own
    (?: c | gnu ) \+\+ (?P<year> {TOO_OLD} )
"""


def needs_newer_standard(toolkit: Toolkit | None) -> bool:
    """Thrust, CUB and libcu++ refuse less than C++17 from CUDA 13 on."""
    return toolkit is not None and toolkit.release >= (13, 0)


def raised_flags(text: str) -> Iterator[Splice]:
    for flag in re.finditer(_FLAG, text, re.VERBOSE):
        yield *flag.span("year"), NEEDED
