"""CMake, by the grammar in cmake-language(7): commands, and three kinds of argument."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.builds.readers.base import Conditionals, Form, Kind, Reader, Role, Statement, Word
from samplesinfo.tree.names import FileKind

_TOKEN = re.compile(
    r"""
    [\s\ufeff]*+
    (?: (?P<comment> \# \[ (?P<level>=*+) \[ .*? ] (?P=level) ] | \# (?! \[=*\[ ) [^\r\n]*+ )
      | (?P<parenthesis> [()] )
      | \[ (?P<depth>=*+) \[ (?P<bracket> .*? ) ] (?P=depth) ]
      | " (?P<quoted> (?: [^"\\]++ | \\. )*+ ) "
      | (?P<unquoted> (?! \[=*\[ | " )
            (?: \$\( \w*+ \) | " [^"()\#\\\n]*+ "  # legacy forms, as in -Da="b c"
              | [^\s()\#"\\] | \\. )++ )
      | (?P<unclosed> . )
      | \Z
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_PIECE = re.compile(
    r"\$ (?: CACHE )? \{ (?P<name> \w++ ) \} | (?: (?! \$ (?: CACHE )? \{ \w++ \} ) . )++",
    re.VERBOSE | re.DOTALL,
)
_SUFFIXES = {Form.CODE: "-real", Form.PTX: "-virtual", Form.BOTH: ""}

# What is in a loop or a function may not run, so each counts as a conditional that tests nothing.
_BLOCKS = ("if", "foreach", "while", "function", "macro", "block")
_ROLES = {
    **dict.fromkeys(["message", "option", "unset", "mark_as_advanced"], Role.PRINTED),
    **dict.fromkeys(["else", "endif", "cmake_print_variables"], Role.PRINTED),
    **dict.fromkeys(["math", "string"], Role.COMPARED),
    "foreach": Role.LOOPED,
}
_LIST_ROLES = {
    **dict.fromkeys(["REMOVE_ITEM", "FILTER"], Role.REMOVED),
    **dict.fromkeys(["GET", "REMOVE_AT", "INSERT", "SUBLIST"], Role.INDEXED),
    **dict.fromkeys(["POP_FRONT", "POP_BACK"], Role.INDEXED),
}
_PROSE = re.compile(r"(?<!\S) (?: [A-Za-z][a-z]*+ [,.]? [ ] ){3}", re.VERBOSE)
_COMPARISON = re.compile(r"\w* (?: LESS | GREATER | EQUAL | MATCHES )", re.VERBOSE)


class _Argument(NamedTuple):
    start: int
    text: str
    """Without its quotes or brackets."""
    style: str
    """The group of `_TOKEN` that it matched."""


class _Command(NamedTuple):
    name: str
    """In lower case."""
    start: int
    end: int
    arguments: list[_Argument]


class CMakeFile(Reader):
    kind = FileKind.CMAKE
    list_variable = "CMAKE_CUDA_ARCHITECTURES"
    item = re.compile(
        rf""" "? (?P<sm>{CODE}) (?: (?P<code>-real) | (?P<ptx>-virtual) )? "? """, re.VERBOSE
    )

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._comments: list[tuple[int, int]] = []
        self.commands = list(self._read_commands())
        self.starts = [command.start for command in self.commands]
        self._conditionals = Conditionals(self)
        for name, start, _, _ in self.commands:
            if name in _BLOCKS:
                self._conditionals.enter(start)
            elif name in ("elseif", "else"):
                self._conditionals.switch(start, has_condition=name == "elseif")
            elif name.startswith("end") and name.removeprefix("end") in _BLOCKS:
                self._conditionals.leave(start)
        self._conditionals.finish()

    def _tokens(self) -> Iterator[_Argument]:
        for token in _TOKEN.finditer(self.text):
            style = token.lastgroup
            if style == "unclosed":
                cause = "a quote, bracket or escape starts here and has no end"
                raise self.error_at(token.start(style), f"{cause}; close it")
            if style == "comment":
                self._comments.append(token.span(style))
            elif style:
                yield _Argument(token.start(style), token[style], style)

    def _read_commands(self) -> Iterator[_Command]:
        tokens = self._tokens()
        for name in tokens:
            opening = next(tokens, name)
            if not name.text.isidentifier() or opening[1:] != ("(", "parenthesis"):
                raise self.error_at(name.start, "this is no CMake command; correct it")
            arguments: list[_Argument] = []
            depth = 1
            for token in tokens:
                if token.style == "parenthesis":
                    depth += 1 if token.text == "(" else -1
                if not depth:
                    yield _Command(name.text.lower(), name.start, token.start + 1, arguments)
                    break
                arguments.append(token)
            else:
                raise self.error_at(name.start, "this command has no closing parenthesis; add it")

    @cached_property
    def appends_in_quotes(self) -> bool:
        """Whether the list of SMs is ever extended as in `"${CMAKE_CUDA_ARCHITECTURES};80"`."""
        words = (word for each in self.assignments_to(self.list_variable) for word in each.words)
        return any(word.is_quoted and word.text == self.list_variable for word in words)

    def minimum_version(self) -> tuple[int, ...]:
        """Return the version in `cmake_minimum_required`, or () if the file names none."""
        for name, _, _, arguments in self.commands:
            if name == "cmake_minimum_required" and arguments[1:]:
                lowest, _, _ = arguments[1].text.partition("...")
                return tuple(map(int, re.findall(r"[0-9]{1,9}", lowest)))
        return ()

    def enables_cuda_before(self, offset: int) -> bool:
        """Return whether `project` or `enable_language` has named CUDA above this offset."""
        return any(
            argument.text == "CUDA"
            for name, start, _, arguments in self.commands
            if start < offset and name in ("project", "enable_language")
            for argument in arguments
        )

    def comments(self) -> list[tuple[int, int]]:
        return self._comments

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        return re.sub(r"[\w-]+", arch.code + _SUFFIXES[form], model)

    def read_statement(self, index: int) -> Statement:
        name, start, end, arguments = self.commands[index]
        texts = [argument.text for argument in arguments]
        if name == "set" and texts:
            kind, variable, words = Kind.ASSIGNMENT, texts[0], _assigned_words(arguments, Role.ITEM)
        elif name in ("list", "string") and texts[1:] and texts[0] in ("APPEND", "PREPEND"):
            role = Role.ITEM if name == "list" else Role.OTHER
            kind, variable, words = Kind.APPEND, texts[1], _assigned_words(arguments[1:], role)
        elif name in ("if", "elseif", "while"):
            kind, variable, words = Kind.CONDITIONAL, "", _tested_words(arguments)
        else:
            kind, variable = Kind.OTHER, _output_of(name, texts)
            words = _argument_words(name, arguments)
        has_test = kind is Kind.CONDITIONAL or any("$<VERSION_" in text for text in texts)
        branch = self._conditionals.branch_at(start)
        test = " ".join(texts) if has_test else ""
        return Statement(kind, variable, start, end, list(words), branch, test)


def _assigned_words(arguments: Sequence[_Argument], role: Role) -> Iterator[Word]:
    """Return the words that are given to the variable which the first argument names."""
    target, *values = arguments
    variable = target.text
    if variable.startswith("ENV{"):  # It keeps only the first value.
        variable, role = variable.removeprefix("ENV{").removesuffix("}"), Role.OTHER
    keywords = (n for n, value in enumerate(values) if value.text in ("CACHE", "PARENT_SCOPE"))
    values = values[: next(keywords, None)]
    for value in values:
        if value.style != "quoted" or len(values) == 1 or "${" in value.text:
            yield from _words(value, role, variable)
        else:  # Of `"75" "80"`, each item comes and goes with its quotes.
            yield Word(value.start - 1, f'"{value.text}"', role, variable, is_quoted=True)


def _tested_words(arguments: Sequence[_Argument]) -> Iterator[Word]:
    """Return the words of an `if`. `A LESS 80` compares A, and `A STREQUAL "all"` probes it."""
    texts = ["", "", *(argument.text for argument in arguments), "", ""]
    for index, argument in enumerate(arguments):
        far_left, left, _, right, far_right = texts[index : index + 5]
        is_split = argument.style == "unquoted" and "${" in argument.text
        is_compared = right == "IN_LIST" or any(
            re.search(r"[0-9$]", other) if operator == "STREQUAL" else _COMPARISON.match(operator)
            for operator, other in ((left, far_left), (right, far_right))
        )
        role = Role.COMPARED if is_split or is_compared else Role.PROBED
        yield from _words_or_name(argument, role)


def _argument_words(command: str, arguments: Sequence[_Argument]) -> Iterator[Word]:
    """Return the words of a command that neither assigns nor tests.

    A word's variable is the keyword before it, or the variable of its loop:

        set_target_properties(app PROPERTIES CUDA_ARCHITECTURES 75)
        foreach(arch 75 80)
    """
    texts = [argument.text for argument in arguments]
    role = _role_in(command, texts)
    sets_properties = command.startswith("set_")
    variable = texts[0] if command == "foreach" and texts else ""
    for argument in arguments:
        is_keyword = argument.text.isidentifier() and argument.text.isupper()
        if is_keyword and command != "foreach":
            variable = argument.text
        if argument.style == "quoted" and _PROSE.search(argument.text):  # It is a help text.
            yield from _words(argument, Role.PRINTED, variable)
        elif not sets_properties:
            yield from _words_or_name(argument, role, variable)
        else:  # These take pairs, so whether they run depends on an unquoted list's length.
            takes_list = command == "set_property" or argument.style == "quoted"
            yield from _words(argument, Role.LOOPED if takes_list else Role.INDEXED, variable)


def _role_in(command: str, texts: Sequence[str]) -> Role:
    """Return what a command does with its arguments."""
    match command, *texts:
        case "list", "GET", _, "0" | "-1", _:  # A list of any length has a first and a last item.
            return Role.LOOPED
        case "list", subcommand, *_:
            return _LIST_ROLES.get(subcommand, Role.LOOPED)
        case "foreach", _, "RANGE", *_:
            return Role.OTHER
        case ("string", "REPLACE", ";", *_) | ("string", "JOIN", *_):
            return Role.LOOPED
    return _ROLES.get(command, Role.COMPARED if command.startswith("check_") else Role.OTHER)


def _output_of(command: str, texts: Sequence[str]) -> str:
    """Return the variable that gets a command's result, or "" if there is none."""
    if "OUTPUT_VARIABLE" in texts[:-1]:
        return texts[texts.index("OUTPUT_VARIABLE") + 1]
    has_output = command in ("math", "string", "list") or command.startswith("check_")
    if len(texts) < 2 or not has_output:
        return ""
    # It is the last argument, except of these subcommands.
    index = {"EXPR": 1, "CONCAT": 1, "REPLACE": 3, "REGEX": 4 if texts[1] == "REPLACE" else 3}
    return texts[min(index.get(texts[0], -1), len(texts) - 1)]


def _words_or_name(argument: _Argument, role: Role, variable: str = "") -> Iterator[Word]:
    """Return an argument's words, for a command that may take a bare name as that of a variable."""
    if argument.style == "unquoted" and argument.text.isidentifier():
        return iter([Word(argument.start, argument.text, role, variable, is_reference=True)])
    return _words(argument, role, variable)


def _words(argument: _Argument, role: Role, variable: str) -> Iterator[Word]:
    """Return the words of an argument, which is split at each `;` and around each `${NAME}`."""
    if argument.style == "bracket":
        yield Word(argument.start, argument.text, Role.OTHER, variable, is_quoted=True)
        return
    is_quoted = argument.style == "quoted"
    is_in_call = "$<" in argument.text  # A generator expression, which has lists of its own.
    for item in re.finditer(r"(?s)(?:[^;\\]|\\.)+", argument.text):
        pieces = list(_PIECE.finditer(argument.text, *item.span()))
        own_role = role.when_pasted if len(pieces) > 1 or is_in_call else role
        for piece in pieces:
            name = "name" if piece["name"] else 0
            start = argument.start + piece.start(name)
            yield Word(start, piece[name], own_role, variable, bool(name), is_quoted, is_in_call)
