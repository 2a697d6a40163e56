"""Read back what a generated CMakeLists.txt says of its samples."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from samplesinfo.arch.sm import CODE, SmArch

_SAMPLE_CALL = re.compile(
    rf"""
    ^cuda_sample\( \S+ \s+
    FOLDER [ ] "? (?P<folder> (?<=") (?: [^"\\] | \\. )* | [^\s")]+ ) "?
    (?: \s+ SMS (?P<sms> (?: \s+ {CODE} )+ ) )?
    (?= [\s\S]*? \)\r?$ )  # and is not cut short
    """,
    re.VERBOSE | re.MULTILINE,
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class DescribedSample(NamedTuple):
    offset: int
    folder: str
    """Relative to the folder of the CMakeLists.txt."""
    archs: set[SmArch]


def described_samples(text: str) -> Iterator[DescribedSample]:
    for call in _SAMPLE_CALL.finditer(text):
        value = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), call["folder"])
        folder = unquote(value.removeprefix("%_"), errors="surrogateescape")
        yield DescribedSample(call.start(), folder, set(map(SmArch, (call["sms"] or "").split())))
