"""Visual Studio projects: `<CodeGeneration>compute_50,sm_50;…</CodeGeneration>`."""

import re
from collections.abc import Iterator

from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import NUMBER, BuildList, Kind

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ELEMENT = re.compile(
    r"""<CodeGeneration(?:\s(?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+')*+)?>([^<]*+)</CodeGeneration\s*>"""
)
_PAIR = re.compile(
    rf"(?<![^\s\0;>])compute_(?P<sm>{NUMBER}) ?, ?(?P<code>sm|compute)_(?P=sm)(?![^\s\0;])"
)


def _lists(code: str) -> Iterator[BuildList]:
    for element in _ELEMENT.finditer(code):
        pairs = list(_PAIR.finditer(code, *element.span(1)))
        yield BuildList(
            [kind.token(pair) for pair in pairs if pair["code"] == "sm"],
            Host.X86,
            ";",
            ptx=[kind.token(pair) for pair in pairs if pair["code"] == "compute"],
        )


KIND = Kind(
    hide_comments=lambda text: _COMMENT.sub(kind.hidden, text),
    lists=_lists,
    respell=kind.respell_numbers,
    gap=re.compile(r"[\s;]*+"),
    mentions=kind.named_mentions,
)
