"""READMEs: the links `[SM 5.0 ](url)` under "Supported SM Architectures"."""

import re
from collections.abc import Iterator

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import BuildList, Form, Kind, Token

_VERSION = r"[1-9][0-9]?\.[0-9][af]?"
_HEADING = r" {0,3}#|\*\*|\w[^\r\n]*+\r?\n(?:---|===)"
_SECTION = re.compile(
    r"(?<![^\r\n])[\ufeff *]*+(?:#[^\r\n]*?)?Supported\sSM\sArchitectures"
    rf"([^\r\n]*+(?:[\r\n](?!{_HEADING})[^\r\n]*+)*+)",
    re.IGNORECASE,
)
_LINK = re.compile(rf"\[ *+SM *+(?P<sm>{_VERSION}) *+]\([^\s()]*+\)", re.IGNORECASE)
_GAP = r"(?:[\s,]|(?<=\s)[-*+|](?= ))*+"
_ANY_LINK = _LINK.pattern.replace("?P<sm>", "?:")
# Lines of nothing but links. One in a sentence or a table is no list.
_LINES_OF_LINKS = re.compile(
    rf"(?<=[\r\n:])[ \t]*+(?:[-*+] ++)?{_ANY_LINK}(?:{_GAP}(?:\0++{_GAP})*+{_ANY_LINK})*"
    r"(?=[ \t.\0]*+(?:[\r\n]|\Z))",
    re.IGNORECASE,
)
_MENTION = re.compile(r"\bSM[ _]?(?P<sm>[1-9][0-9]?\.?[0-9][af]?)\b", re.IGNORECASE)


def sections(code: str) -> Iterator[re.Match[str]]:
    return _SECTION.finditer(code)


def _lists(code: str) -> Iterator[BuildList]:
    for section in sections(code):
        lines = _LINES_OF_LINKS.search(code, *section.span(1))
        links = _LINK.finditer(code, *lines.span()) if lines else ()
        yield BuildList(list(map(kind.token, links)), Host.ANY, "  ")


def _spell(model: str, arch: SmArch, _form: Form) -> str:
    return re.sub(_VERSION, arch.version, model, count=1, flags=re.IGNORECASE)


def _mentions(code: str) -> Iterator[Token]:
    """Outside the section only links count: the rest is prose, which may name any SM."""
    yield from map(kind.token, _LINK.finditer(code))
    for section in sections(code):
        yield from map(kind.token, _MENTION.finditer(code, *section.span(1)))


KIND = Kind(
    hide_comments=kind.hide_markup_comments,
    lists=_lists,
    spell=_spell,
    gap=re.compile(_GAP),
    mentions=_mentions,
    line_breaks_separate=True,
)
