"""CMake: `set(CMAKE_CUDA_ARCHITECTURES 75 80-real 90-virtual)`, also quoted or with `;`."""

import re
from collections.abc import Iterator

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import NUMBER, BuildList, Form, Kind, Token
from samplesinfo.buildfiles.mentions import Binding, bare_mentions, named_mentions
from samplesinfo.buildfiles.statements import Statement, check_nesting, combined

_QUOTED = r'"(?:[^"\\]++|\\.?)*+"?'
_BRACKETED = r"\[(?P<level>=*+)\[.*?(?:](?P=level)]|\Z)"
_COMMENT_OR_TEXT = re.compile(rf"#?{_BRACKETED}|#[^\r\n]*|{_QUOTED}|\\.", re.DOTALL)
_COMMAND = re.compile(
    rf'{_QUOTED}|\b(?P<name>\w++)[ \t]*+\((?P<arguments>(?:[^")\\]++|\\.?|{_QUOTED})*+)', re.DOTALL
)
_VARIABLE = re.compile(r'[\s\0]*+(?P<append>APPEND\s++)?"?CMAKE_CUDA_ARCHITECTURES"?(?=[\s\0])')
_ARGUMENT = re.compile(rf'{_QUOTED}|[^\s\0"]++', re.DOTALL)
_ITEM = re.compile(rf'(?<![^\s\0;"])("?)(?P<sm>{NUMBER})(?P<form>-real|-virtual|)\1(?![^\s\0;")])')
_NAME = re.compile(r'(?<![^\s\0("])(?:ENV\{|-D)?(?!native|all\b)([A-Za-z_]\w*+)[}"=]?')
_TAKES_AWAY = re.compile(r"[\s\0]*+(?:REMOVE_ITEM|FILTER)")
_SUFFIXES = {Form.CODE: "-real", Form.PTX: "-virtual", Form.BOTH: ""}
_FORMS = {suffix: form for form, suffix in _SUFFIXES.items()}


def _hide_comments(text: str) -> str:
    return _COMMENT_OR_TEXT.sub(lambda m: kind.hidden(m) if m[0][0] == "#" else m[0], text)


def _statements(code: str) -> Iterator[Statement]:
    scope: list[tuple[int, int]] = []
    for command in _COMMAND.finditer(code):
        name = (command["name"] or "").lower()
        if name == "if":
            scope.append((command.start(), 0))
        elif name in ("else", "elseif") and scope:
            scope[-1] = (scope[-1][0], scope[-1][1] + 1)
        elif name == "endif":
            del scope[-1:]
        elif name in ("set", "list") and (
            set_ := _VARIABLE.match(code, *command.span("arguments"))
        ):
            check_nesting(len(scope), code, command.start())
            appends = bool(set_["append"]) or "${CMAKE_CUDA_ARCHITECTURES}" in command[0]
            yield Statement(_list(code, set_.end(), command.end()), tuple(scope), appends)


def _list(code: str, start: int, end: int) -> BuildList:
    arguments = []
    for argument in _ARGUMENT.finditer(code, start, end):
        if argument[0] in ("CACHE", "PARENT_SCOPE"):
            break
        arguments.append(argument)
    if len(arguments) == 1 and arguments[0][0].startswith('"'):
        start, end, separator = arguments[0].start() + 1, arguments[0].end() - 1, ";"
    elif arguments and not any(a[0][0] == '"' and ";" in a[0] for a in arguments):
        start, end, separator = arguments[0].start(), arguments[-1].end(), " "
    else:  # Several quoted lists: an edit could leave one empty, which CMake rejects.
        return BuildList([], Host.ANY)
    tokens = [kind.token(item, _FORMS[item["form"]]) for item in _ITEM.finditer(code, start, end)]
    return BuildList(tokens, Host.ANY, separator, may_be_tegra=True)


def _spell(model: str, arch: SmArch, form: Form) -> str:
    return re.sub(r"[\w-]+", arch[2:] + _SUFFIXES[form], model)


def _mentions(code: str) -> Iterator[Token]:
    yield from named_mentions(code)
    yield from bare_mentions(code, _bindings(code))


def _bindings(code: str) -> Iterator[Binding]:
    """A variable's or a property's value runs up to the next name or keyword."""
    for command in _COMMAND.finditer(code):
        start, end = command.span("arguments")
        if command["name"] and not _TAKES_AWAY.match(code, start):
            names = list(_NAME.finditer(code, start, end))
            ends = [*(name.start() for name in names[1:]), end]
            yield from (Binding(n[1], n.end(), e) for n, e in zip(names, ends, strict=False))


KIND = Kind(
    hide_comments=_hide_comments,
    lists=lambda code: combined(_statements(code)),
    spell=_spell,
    gap=re.compile(r"[\s;]*+"),
    mentions=_mentions,
    line_breaks_separate=True,
)
