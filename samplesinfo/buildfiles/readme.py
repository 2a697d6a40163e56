"""READMEs: the links `[SM 5.0 ](url)` under "Supported SM Architectures"."""

import re
from collections.abc import Iterator

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import BuildList, Kind, Token

_VERSION = r"[1-9][0-9]?\.[0-9][af]?"
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_SECTION = re.compile(
    r"(?<![^\r\n])[\ufeff *]*+(?:#[^\r\n]*?)?Supported\sSM\sArchitectures"
    r"([^\r\n]*+(?:[\r\n](?! {0,3}#)[^\r\n]*+)*+)",
    re.IGNORECASE,
)
_LINK = re.compile(rf"\[ *+SM *+(?P<sm>{_VERSION}) *+]\([^\s()]*+\)", re.IGNORECASE)
_MENTION = re.compile(r"\bSM[ _]?(?P<sm>[1-9][0-9]?\.?[0-9][af]?)\b", re.IGNORECASE)


def sections(code: str) -> Iterator[re.Match[str]]:
    return _SECTION.finditer(code)


def _lists(code: str) -> Iterator[BuildList]:
    for section in sections(code):
        yield BuildList(
            list(map(kind.token, _LINK.finditer(code, *section.span(1)))), Host.ANY, "  "
        )


def _respell(model: str, arch: SmArch) -> str:
    return re.sub(_VERSION, arch.version, model, count=1, flags=re.IGNORECASE)


def _mentions(code: str) -> Iterator[Token]:
    """Outside the section only links count: the rest is prose, which may name any SM."""
    yield from map(kind.token, _LINK.finditer(code))
    for section in sections(code):
        yield from map(kind.token, _MENTION.finditer(code, *section.span(1)))


KIND = Kind(
    hide_comments=lambda text: _COMMENT.sub(kind.hidden, text),
    lists=_lists,
    respell=_respell,
    gap=re.compile(r"(?:[\s,|]|(?<=[\n ])[-*](?= ))*+"),
    mentions=_mentions,
)
