"""Find SMs that a build file names in any form, so that none is passed over in silence."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.buildfiles.kind import NUMBER, Token, token

_PREFIXES = ("sm_", "compute_")
# One pattern for each, since one that starts with a literal is searched for much faster.
_NAMED = [re.compile(rf"{p}(?<![a-z]{p})(?P<sm>{NUMBER})(?![0-9])") for p in _PREFIXES]
_USED_AS_SM = [re.compile(rf"{prefix}\$[({{](\w+)") for prefix in _PREFIXES]
_SOUNDS_LIKE_SMS = re.compile(
    r"(?:^|_)(?:sms?|archs|arch_list|architectures|gencodes?|compute|cudaarchs"
    r"|(?:cuda|gpu|nvcc)_(?:arch|cc))(?:_|$)",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r'(?<![^\s";])\$[({](\w+)[)}](?![^\s";])')
# Not 10 to 13, which are far more often versions of CUDA or C++.
_BARE = re.compile(r"(?<![\w.$/=-])(?:sm)?(?P<sm>(?:[2-9]|1[0-9])\.?[0-9][af]?)(?![\w./])")


class Binding(NamedTuple):
    """A variable, and where a value for it stands."""

    name: str
    start: int
    end: int


def named_mentions(code: str) -> Iterator[Token]:
    """`sm_50` and `compute_50`."""
    for pattern in _NAMED:
        yield from map(token, pattern.finditer(code))


def sounds_like_sms(name: str) -> bool:
    return bool(_SOUNDS_LIKE_SMS.search(name))


def bare_mentions(code: str, bindings: Iterable[Binding]) -> Iterator[Token]:
    """`50` and `5.0` in variables that hold SMs by their name, or that feed such a one."""
    values: dict[str, list[Binding]] = {}
    for binding in bindings:
        values.setdefault(binding.name, []).append(binding)
    waiting = list(filter(sounds_like_sms, values))
    waiting += [name for pattern in _USED_AS_SM for name in pattern.findall(code)]
    while waiting:
        for _, start, end in values.pop(waiting.pop(), ()):
            value = code[start:end]
            waiting += _REFERENCE.findall(value)
            for match in _BARE.finditer(value):
                if (arch := SmArch(match["sm"])) in KNOWN:
                    yield Token(start + match.start(), start + match.end(), arch)
