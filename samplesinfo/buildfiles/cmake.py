"""CMake: `set(CMAKE_CUDA_ARCHITECTURES 75 80-real 90-virtual)`, also quoted or with `;`."""

import re
from collections.abc import Iterator

from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles import kind
from samplesinfo.buildfiles.kind import NUMBER, BuildList, Kind, Token

_QUOTED = r'"(?:[^"\\]++|\\.?)*+"?'
_BRACKETED = r"\[(?P<level>=*+)\[.*?(?:](?P=level)]|\Z)"
_COMMENT_OR_TEXT = re.compile(rf"#?{_BRACKETED}|#[^\r\n]*|{_QUOTED}|\\.", re.DOTALL)
_COMMAND = re.compile(
    rf'{_QUOTED}|\b(?P<name>\w++)[ \t]*+\((?P<arguments>(?:[^")\\]++|\\.?|{_QUOTED})*+)', re.DOTALL
)
_VARIABLE = re.compile(r'[\s\0]*+"?CMAKE_CUDA_ARCHITECTURES"?(?=[\s\0])')
_ARGUMENT = re.compile(rf'{_QUOTED}|[^\s\0"]++', re.DOTALL)
_ITEM = re.compile(rf'(?<![^\s\0;"])("?)(?P<sm>{NUMBER})(?P<form>-real|-virtual)?\1(?![^\s\0;")])')


def _hide_comments(text: str) -> str:
    return _COMMENT_OR_TEXT.sub(lambda m: kind.hidden(m) if m[0][0] == "#" else m[0], text)


def _lists(code: str) -> Iterator[BuildList]:
    for command in _COMMAND.finditer(code):
        if (command["name"] or "").lower() != "set":
            continue
        if variable := _VARIABLE.match(code, *command.span("arguments")):
            yield from _list(code, variable.end(), command.end())


def _list(code: str, start: int, end: int) -> Iterator[BuildList]:
    arguments = []
    for argument in _ARGUMENT.finditer(code, start, end):
        if argument[0] in ("CACHE", "PARENT_SCOPE"):
            break
        arguments.append(argument)
    if len(arguments) == 1 and arguments[0][0].startswith('"'):
        start, end, separator = arguments[0].start() + 1, arguments[0].end() - 1, ";"
    elif arguments and not any(a[0][0] == '"' and ";" in a[0] for a in arguments):
        start, end, separator = arguments[0].start(), arguments[-1].end(), " "
    else:
        return  # Several quoted lists: an edit could leave one empty, which CMake rejects.
    items = list(_ITEM.finditer(code, start, end))
    yield BuildList(
        [kind.token(item) for item in items if item["form"] != "-virtual"],
        Host.ANY,
        separator,
        ptx=[kind.token(item) for item in items if item["form"] == "-virtual"],
        may_be_tegra=True,
    )


def _mentions(code: str) -> Iterator[Token]:
    yield from kind.named_mentions(code)
    for command in _COMMAND.finditer(code):
        if command["name"]:
            yield from kind.bare_mentions(code, *command.span("arguments"))


KIND = Kind(
    hide_comments=_hide_comments,
    lists=_lists,
    respell=kind.respell_numbers,
    gap=re.compile(r"[\s;]*+"),
    mentions=_mentions,
)
