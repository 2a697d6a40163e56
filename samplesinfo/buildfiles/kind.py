"""What a kind of build file has to provide, and the parts that kinds share."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple, TypeAlias

from samplesinfo.arch.sm import SmArch, as_arch
from samplesinfo.arch.toolkit import Host

NUMBER = r"[1-9][0-9]{1,2}[af]?"
HIDDEN = "\0"

_MARKUP_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Form(Enum):
    """What an item of a list asks the compiler for."""

    CODE = "machine code"
    PTX = "PTX"
    BOTH = "both"


Target: TypeAlias = tuple[SmArch, Form]


class Token(NamedTuple):
    start: int
    end: int
    arch: SmArch
    form: Form = Form.CODE


class BuildList(NamedTuple):
    tokens: Sequence[Token]
    host: Host
    separator: str = " "
    may_be_tegra: bool = False
    """No branch tells its host, so that it is for Tegra if all its SMs are."""
    is_extra: bool = False
    """It is appended to a whole list under some condition."""
    extras: frozenset[SmArch] = frozenset()
    """The SMs that are appended to it in that way."""

    @property
    def archs(self) -> list[SmArch]:
        """The SMs that get machine code."""
        return [token.arch for token in self.tokens if token.form is not Form.PTX]

    def host_of(self, archs: Sequence[SmArch]) -> Host:
        is_tegra = self.may_be_tegra and archs and all(map(Host.TEGRA.takes, archs))
        return Host.TEGRA if is_tegra else self.host


class Kind(NamedTuple):
    hide_comments: Callable[[str], str]
    """The text with its comments overwritten by HIDDEN. The functions below get that."""
    lists: Callable[[str], Iterator[BuildList]]
    spell: Callable[[str, SmArch, Form], str]
    """A token for an SM, modelled on the text of another token."""
    gap: re.Pattern[str]
    """What may stand between two tokens."""
    mentions: Callable[[str], Iterator[Token]]
    """Every place that names an SM, in any form."""
    line_breaks_separate: bool = False


def token(match: re.Match[str], form: Form = Form.CODE) -> Token:
    """The whole match as a token, with its SM in the group `sm`."""
    return Token(*match.span(), as_arch(match["sm"]), form)


def hidden(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])


def hide_markup_comments(text: str) -> str:
    return _MARKUP_COMMENT.sub(hidden, text)
