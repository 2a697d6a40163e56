"""Makefiles: `SMS ?= 50 52 60`, and a literal `-gencode` for PTX."""

import re
from collections.abc import Iterator

from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import NUMBER, BuildList, Form, Kind, Token
from samplesinfo.buildfiles.make_branches import Branches
from samplesinfo.buildfiles.mentions import Binding, bare_mentions, named_mentions
from samplesinfo.buildfiles.statements import Statement, combined
from samplesinfo.text import skip_back

_COMMENT = re.compile(r"#(?<!\\#)(?:[^\r\n\\]++|\\\r\n|\\.?)*+", re.DOTALL)
_REST_OF_LINE = r"(?:[^\r\n\\\0]++|\\\r\n|\\[\s\S]?)*+"
_MODIFIERS = ("export", "override")
_WORD_OR_BRACKET = re.compile(rf"(?<![^\s=])(?P<sm>{NUMBER})(?![^\s\\])|[(){{}}]")
_PTX = re.compile(rf"arch=compute_(?P<sm>{NUMBER}),code=compute_(?P=sm)(?![\w,])")
_SELF = re.compile(r"\$[({]SMS[)}]")
# A later NAME= on the line, as in a recipe, starts a binding of its own.
_BINDING = re.compile(r"(?<![\w-])(\w++)[ \t]*+[?:+!]*+=|foreach[ \t]++(\w++),")
_VALUE = re.compile(_REST_OF_LINE)
_FILTERED_OUT = re.compile(r"filter-out [^,\n$]*+")


def assignments(code: str, variable: str) -> Iterator[re.Match[str]]:
    """Statements that set a variable, with the groups `operator` and `value`."""
    pattern = rf"{variable}[ \t]*+(?P<operator>[?:+]{{0,3}})=(?P<value>{_REST_OF_LINE})"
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
    statements = []
    for match in sorted([*assignments(code, "SMS"), *_PTX.finditer(code)], key=re.Match.start):
        host, scope = branches.at(match.start())
        is_ptx = match.re is _PTX
        tokens = [kind.token(match, Form.PTX)] if is_ptx else list(_words(match))
        found = BuildList(tokens, host or Host.X86, may_be_tegra=host is None)
        if is_ptx:
            yield found
        else:
            appends = match["operator"] == "+" or bool(_SELF.search(match["value"]))
            statements.append(Statement(found, scope, appends))
    yield from combined(statements)


def _words(assignment: re.Match[str]) -> Iterator[Token]:
    """The SMs of a value that stand outside any function call."""
    depth = 0
    for match in _WORD_OR_BRACKET.finditer(assignment.string, *assignment.span("value")):
        if not match["sm"]:
            depth += 1 if match[0] in "({" else -1
        elif depth == 0:
            yield kind.token(match)


def _mentions(code: str) -> Iterator[Token]:
    code = _FILTERED_OUT.sub(lambda match: " " * len(match[0]), code)
    yield from named_mentions(code)
    yield from bare_mentions(code, _bindings(code))


def _bindings(code: str) -> Iterator[Binding]:
    matches = list(_BINDING.finditer(code))
    limits = [*(match.start() for match in matches[1:]), len(code)]
    for match, limit in zip(matches, limits, strict=False):
        value = _VALUE.match(code, match.end(), limit)
        end = value.end() if value else limit
        if match[2] and (comma := code.find(",", match.end(), end)) >= 0:
            end = comma
        yield Binding(match[1] or match[2], match.end(), end)


KIND = Kind(
    hide_comments=lambda text: _COMMENT.sub(kind.hidden, text),
    lists=_lists,
    spell=lambda model, arch, _form: re.sub(NUMBER, arch[2:], model),
    gap=re.compile(r"(?:[ \t]|\\\r?\n)*+"),
    mentions=_mentions,
)
