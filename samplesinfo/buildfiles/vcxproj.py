"""Visual Studio projects: `<CodeGeneration>compute_50,sm_50;…</CodeGeneration>`."""

import re
from collections.abc import Iterator

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import NUMBER, BuildList, Form, Kind
from samplesinfo.buildfiles.mentions import named_mentions

_ELEMENT = re.compile(
    r"""<CodeGeneration(?:\s(?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+')*+)?>([^<]*+)</CodeGeneration\s*>"""
)
_PAIR = re.compile(
    rf"(?<![^\s\0;>])compute_(?P<sm>{NUMBER}) ?, ?(?P<code>sm|compute)_(?P=sm)(?![^\s\0;])"
)


def _lists(code: str) -> Iterator[BuildList]:
    for element in _ELEMENT.finditer(code):
        pairs = _PAIR.finditer(code, *element.span(1))
        tokens = [kind.token(p, Form.CODE if p["code"] == "sm" else Form.PTX) for p in pairs]
        yield BuildList(tokens, Host.X86, ";")


def _spell(model: str, arch: SmArch, form: Form) -> str:
    comma = re.sub(r"\w", "", model)
    return f"compute_{arch[2:]}{comma}{'sm' if form is Form.CODE else 'compute'}_{arch[2:]}"


KIND = Kind(
    hide_comments=kind.hide_markup_comments,
    lists=_lists,
    spell=_spell,
    gap=re.compile(r"[\s;]*+"),
    mentions=named_mentions,
)
