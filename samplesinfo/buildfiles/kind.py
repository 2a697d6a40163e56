"""What a kind of build file has to provide, and the parts that kinds share."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import KNOWN, Host

NUMBER = r"[1-9][0-9]{1,2}[af]?"
HIDDEN = "\0"

_KNOWN_BY_NUMBER = {arch[2:]: arch for arch in KNOWN}
_NAMED = [re.compile(rf"{p}(?<![a-z]{p})({NUMBER})(?![0-9])") for p in ("sm_", "compute_")]
_LIST_VARIABLE = re.compile(
    r"(?<![a-z])(?:sms|sm|archs|architectures|(?:cuda|gpu|nvcc)_(?:arch|cc)|compute_cap\w*)(?![a-z])"
)
_BARE = re.compile(r"(?<![\w.$/-])(?:sm)?([1-9][0-9]?\.?[0-9][af]?)(?![\w./])")


class Token(NamedTuple):
    start: int
    end: int
    arch: SmArch


class BuildList(NamedTuple):
    tokens: Sequence[Token]
    """The SMs that get machine code."""
    host: Host
    separator: str = " "
    ptx: Sequence[Token] = ()
    """The SMs that get PTX alone."""
    may_be_tegra: bool = False
    """No branch tells its host, so that it is for Tegra if all its SMs are."""

    def host_of(self, archs: Sequence[SmArch]) -> Host:
        is_tegra = self.may_be_tegra and archs and all(map(Host.TEGRA.takes, archs))
        return Host.TEGRA if is_tegra else self.host


class Kind(NamedTuple):
    hide_comments: Callable[[str], str]
    """The text with its comments overwritten by HIDDEN. The functions below get that."""
    lists: Callable[[str], Iterator[BuildList]]
    respell: Callable[[str, SmArch], str]
    """A token for an SM, modelled on the text of another token."""
    gap: re.Pattern[str]
    """What may stand between two tokens."""
    mentions: Callable[[str], Iterator[Token]]
    """Every place that names an SM, in any form."""


def token(match: re.Match[str]) -> Token:
    """The whole match as a token, with its SM in the group `sm`."""
    return Token(*match.span(), _KNOWN_BY_NUMBER.get(match["sm"]) or SmArch(match["sm"]))


def hidden(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])


def respell_numbers(model: str, arch: SmArch) -> str:
    return re.sub(NUMBER, arch[2:], model)


def named_mentions(code: str) -> Iterator[Token]:
    """`sm_50` and `compute_50`."""
    for pattern in _NAMED:
        for match in pattern.finditer(code):
            yield Token(*match.span(), SmArch(match[1]))


def bare_mentions(code: str, start: int, end: int) -> Iterator[Token]:
    """`50` and `5.0` in a statement, after a name that sounds like a list of SMs."""
    if variable := _LIST_VARIABLE.search(code[start:end].lower()):
        for match in _BARE.finditer(code, start + variable.end(), end):
            if (arch := SmArch(match[1])) in KNOWN:
                yield Token(*match.span(), arch)
