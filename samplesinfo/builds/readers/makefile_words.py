"""The words of one line of a Makefile, through its function calls, quotes and shell commands."""

import re
from collections.abc import Iterator

from samplesinfo.builds.readers.base import Role, Word
from samplesinfo.errors import MAX_DEPTH, ParseError

_CONTINUATION = re.compile(r"\\\r?\n")
_BRACKET = re.compile(r"\$[$({] | [(){}]", re.VERBOSE)
_CLOSERS = {"(": ")", "{": "}"}
_PIECE = re.compile(
    r"""
    (?P<call> \$ \0++ )
    | \$\$ \{? (?P<shell_variable> \w++ ) \}?
    | (?: [^$]++ | \$\$ (?! \{?\w ) )++ | \$
    """,
    re.VERBOSE,
)
_CALL = re.compile(
    r"""
    (?: value \s++ )? (?P<variable> [\w.-]++ ) (?: \Z | (?P<substitution> : ) )
    | (?P<function> [a-z-]++ ) \s++
    """,
    re.VERBOSE,
)

# The role of each argument. With None, it has that of the call, whose result it becomes.
_ARGUMENTS: dict[str, tuple[Role | None, ...]] = {
    **dict.fromkeys(["strip", "sort", "or", "and"], (None,)),
    **dict.fromkeys(["info", "warning", "error"], (Role.PRINTED,)),
    **dict.fromkeys(["words", "firstword", "lastword"], (Role.LOOPED,)),
    **dict.fromkeys(["addprefix", "addsuffix"], (Role.OTHER, None)),
    "filter": (Role.PROBED, None),
    "filter-out": (Role.REMOVED, None),
    "findstring": (Role.COMPARED, Role.PROBED),
    "foreach": (Role.OTHER, Role.LOOPED, Role.OTHER),
    "if": (Role.PROBED, None, None),
    "patsubst": (Role.REMOVED, Role.OTHER, None),
    "subst": (Role.REMOVED, Role.OTHER, None),
    "word": (Role.OTHER, Role.INDEXED),
}
_MAP_EACH_ITEM = ("addprefix", "addsuffix", "patsubst")
_GENCODE = re.compile("gencode|generate-code")
_CHUNK = re.compile(r"(?: \S (?<!&&) (?=\S) )*+ \S", re.VERBOSE)  # `a&&b` is `a&&` and `b`.
_PRINTS = re.compile(
    r"""
    [@+-]* (?: (?: \$[({] \w+ [)}] | \S*/ )? (?: echo | printf )  # @echo, $(Q)echo, /bin/echo
             | \$[({] (?: ECHO | PRINTF ) [)}] )
    """,
    re.VERBOSE,
)


def hide_calls(text: str) -> str:
    """Return the text with each `$(...)` as `$` and NULs, and with blanks for continuations.

    Offsets stay the same, and a blank, comma, colon or `#` in the result is outside any call.
    """
    text = _CONTINUATION.sub(lambda match: " " * len(match[0]), text)
    pieces: list[str] = []
    done = depth = 0
    opener = ""
    for bracket in _BRACKET.finditer(text):
        if not depth and bracket[0] in ("$(", "${"):
            pieces.append(text[done : bracket.start()])
            done, opener, depth = bracket.start(), bracket[0][1], 1
        elif depth and bracket[0].endswith(opener):  # make counts only one kind of bracket.
            depth += 1
        elif depth and bracket[0] == _CLOSERS[opener]:
            depth -= 1
            if not depth:
                pieces.append("$".ljust(bracket.end() - done, "\0"))
                done = bracket.end()
    pieces.append("$".ljust(len(text) - done, "\0") if depth else text[done:])
    return "".join(pieces)


def split_words(text: str) -> list[str]:
    """Split a text at the blanks that are outside calls."""
    return [text[slice(*word.span())] for word in re.finditer(r"\S+", hide_calls(text))]


def words_in(text: str, start: int, end: int, outer: Word, depth: int = 0) -> Iterator[Word]:
    """Return the words of a stretch of text. They inherit the role and the variable of `outer`."""
    if depth > MAX_DEPTH:
        raise ParseError(f"function calls nest over the limit of {MAX_DEPTH} deep; use variables")
    code = hide_calls(text[start:end])
    is_captured = outer.is_in_call or bool(re.search(r"[|`]|>(?!&2)", code))
    command, quote, last_two, end_of_last = outer, "", ["", ""], 0
    for chunk in _CHUNK.finditer(code):
        is_on_new_line = "\n" in code[end_of_last : chunk.start()]  # As in a `define`.
        starts_command = not quote and (is_on_new_line or last_two[1].endswith((";", "&", "|")))
        if starts_command:
            command = outer
        is_quoted = outer.is_quoted or bool(quote)
        for mark in re.findall(r"""["'`]""", chunk[0]):
            is_quoted, quote = True, "" if mark == quote else quote or mark
        pieces = list(_PIECE.finditer(code, *chunk.span()))
        stands_alone = not is_quoted and (len(pieces) == 1 or pieces[1][0] == ";")
        role = command.role if stands_alone else command.role.when_pasted
        for piece in pieces:
            name = "shell_variable" if piece["shell_variable"] else 0
            at, variable = start + piece.start(name), command.variable
            word = Word(at, piece[name], role, variable, bool(name), is_quoted, outer.is_in_call)
            if starts_command and piece is pieces[0]:
                word = word._replace(starts_command=True)
            yield from _words_of_call(text, word, depth + 1) if piece["call"] else [word]

        # In the shell, a message and `for NAME in` are known to take a list.
        if outer.role in (Role.OTHER, Role.PASTED) and not quote:
            if _PRINTS.fullmatch(text, start + chunk.start(), start + chunk.end()):
                command = command if is_captured else outer._replace(role=Role.PRINTED)
            elif chunk[0] == "in" and last_two[0].lstrip("@-+") == "for":
                command = outer._replace(role=Role.LOOPED, variable=last_two[1])
        last_two, end_of_last = [last_two[1], chunk[0]], chunk.end()


def _words_of_call(text: str, call: Word, depth: int) -> Iterator[Word]:
    """Return the words inside `$(NAME)`, `$(NAME:a=b)` or `$(function arguments)`."""
    start, end = call.start + len("$("), call.end - len(")")
    inside = call._replace(is_in_call=True)
    head = _CALL.match(text, start, end)
    # One -gencode for each item is fine however many there are, unlike one -arch.
    role_if_mapped = Role.LOOPED if _GENCODE.search(text, start, end) else call.role
    if head is None:  # The variable's name is itself worked out.
        yield from words_in(text, start, end, inside._replace(role=Role.OTHER), depth)
        return
    if name := head["variable"]:
        role = role_if_mapped if head["substitution"] else call.role
        yield call._replace(start=head.start("variable"), text=name, role=role, is_reference=True)
        if head["substitution"]:
            yield from words_in(text, head.end(), end, inside._replace(role=Role.OTHER), depth)
        return

    start, function = head.end(), head["function"]
    roles = _ARGUMENTS.get(function, (Role.OTHER,))
    arguments = hide_calls(text[start:end]).split(",", len(roles) - 1)
    for argument, own_role in zip(arguments, roles, strict=False):
        outer = inside._replace(role=role_if_mapped) if function in _MAP_EACH_ITEM else inside
        if own_role and call.role is not Role.PRINTED:  # All that is inside a message is printed.
            # Any list has a `$(word 1,...)` and a `$(word $(words ...),...)`.
            takes_an_end = own_role is Role.INDEXED and not re.search("[2-9]", arguments[0])
            outer = inside._replace(role=Role.LOOPED if takes_an_end else own_role, is_quoted=False)
        if function == "foreach" and own_role is Role.LOOPED:
            # In `-arch=$(foreach sm,$(SMS),sm_$(sm))`, the whole result must be one word.
            role = Role.PASTED if call.role is Role.PASTED and not call.is_quoted else outer.role
            outer = outer._replace(role=role, variable=arguments[0].strip())
        yield from words_in(text, start, start + len(argument), outer, depth)
        start += len(argument) + len(",")
