"""Makefiles: `SMS ?= 50 52 60`, and a literal `-gencode` for PTX."""

import re
from collections.abc import Iterator

from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import NUMBER, BuildList, Kind, Token
from samplesinfo.buildfiles.make_branches import Branches
from samplesinfo.text.splice import skip_back

_COMMENT = re.compile(r"#(?<!\\#)(?:[^\r\n\\]++|\\\r\n|\\.?)*+", re.DOTALL)
_GAP = r"(?:[ \t]|\\\r?\n)*+"
_REST_OF_LINE = r"(?:[^\r\n\\\0]++|\\\r\n|\\.?)*+"
_MODIFIERS = ("export", "override")
_WORDS = re.compile(rf"(?:{_GAP}(?:{NUMBER}(?![^\s\\])|\$[({{]\w++[)}}]))*+{_GAP}")
_WORD = re.compile(rf"\$[({{]\w+[)}}]|(?P<sm>{NUMBER})")
_PTX = re.compile(rf"arch=compute_(?P<sm>{NUMBER}),code=compute_(?P=sm)(?![\w,])")
_STATEMENT = re.compile(_REST_OF_LINE.replace(r"\0", "") + r"\r?\n?", re.DOTALL)
_MAY_BE_BARE = re.compile(r"[ \t=(,\"';m][1-9][0-9]?\.?[0-9]")


def assignments(code: str, variable: str) -> Iterator[re.Match[str]]:
    """Statements that set a variable, with the groups `operator` and `value`."""
    pattern = rf"(?s){variable}[ \t]*+(?P<operator>[?:+]{{0,3}})=(?P<value>{_REST_OF_LINE})"
    for match in re.finditer(pattern, code):
        start = skip_back(code, match.start())
        for modifier in _MODIFIERS:
            if code.endswith(modifier, 0, start):
                start = skip_back(code, start - len(modifier))
        opens_statement = start == 0 or code[start - 1] in "\n\ufeff"
        is_continued = code.endswith(("\\\n", "\\\r\n"), 0, start)
        is_shell = code.startswith(f"\t{variable}=", start)
        if opens_statement and not is_continued and not is_shell:
            yield match


def _lists(code: str) -> Iterator[BuildList]:
    branches = Branches(code)

    def found(offset: int, tokens: list[Token], ptx: list[Token]) -> BuildList:
        host = branches.host_at(offset)
        return BuildList(tokens, host or Host.X86, ptx=ptx, may_be_tegra=host is None)

    statements = list(assignments(code, "SMS"))
    # Beside a whole list, `+=` holds extras: an SM added there as well would come twice.
    whole = [match for match in statements if match["operator"] != "+"]
    for match in sorted([*(whole or statements), *_PTX.finditer(code)], key=re.Match.start):
        if match.re is _PTX:
            yield found(match.start(), [], [kind.token(match)])
        elif _WORDS.fullmatch(code, *match.span("value")):
            words = _WORD.finditer(code, *match.span("value"))
            yield found(match.start(), [kind.token(word) for word in words if word["sm"]], [])


def _mentions(code: str) -> Iterator[Token]:
    yield from kind.named_mentions(code)
    end = 0
    for number in _MAY_BE_BARE.finditer(code):
        if number.start() >= end:
            start = code.rfind("\n", 0, number.start()) + 1
            while code.endswith(("\\\n", "\\\r\n"), 0, start):
                start = code.rfind("\n", 0, start - 1) + 1
            statement = _STATEMENT.match(code, max(start, end))
            end = statement.end() if statement else len(code)
            yield from kind.bare_mentions(code, start, end)


KIND = Kind(
    hide_comments=lambda text: _COMMENT.sub(kind.hidden, text),
    lists=_lists,
    respell=kind.respell_numbers,
    gap=re.compile(_GAP),
    mentions=_mentions,
)
