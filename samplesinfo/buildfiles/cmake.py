"""CMake: `set(CMAKE_CUDA_ARCHITECTURES 75 80-real)`, also quoted or with `;`, and the standard."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from samplesinfo.arch import standard
from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.buildfiles.branches import Branches, Condition, Statement, lists_of
from samplesinfo.buildfiles.buildfile import BuildFile, BuildList, Edit, Flaw, Form, Token
from samplesinfo.buildfiles.mentions import (
    Binding,
    VersionTests,
    bare_mentions,
    is_pasted,
    named_mentions,
)

_VARIABLE = "CMAKE_CUDA_ARCHITECTURES"
_SUFFIXES = {Form.CODE: "-real", Form.PTX: "-virtual", Form.BOTH: ""}
_FORMS = {suffix: form for form, suffix in _SUFFIXES.items()}
_ONLY_SAY_OR_TEST = ("if", "elseif", "message", "string", "while")

_FLAGS = re.VERBOSE | re.DOTALL
_QUOTED = r""" " (?: [^"\\]++ | \\.? )*+ "? """
_COMMAND = re.compile(
    rf"""
    {_QUOTED}  # only to step over it
    | \b (?P<name>\w++) [ \t]*+ \(
      (?P<arguments> (?: [^"()\\]++ | \\.? | {_QUOTED} | \( [^()"]*+ \) | \( )*+ )
    """,
    _FLAGS,
)
_SETS_THE_VARIABLE = re.compile(
    rf"""[\s\0]*+ (?P<append> APPEND \s++ )? "? {_VARIABLE} "? (?=[\s\0])""", _FLAGS
)
_ARGUMENT = re.compile(rf"""{_QUOTED} | [^\s\0"]++""", _FLAGS)
_ITEM = re.compile(
    rf"""
    (?<![^\s\0;"])             # starts an argument, or follows a hidden comment
    (?P<quote>"?)
    (?P<sm>{CODE})
    (?P<form>-real|-virtual|)  # with neither: both machine code and PTX
    (?P=quote)
    (?![^\s\0;")])             # and ends it
    """,
    _FLAGS,
)
_NAME = re.compile(
    r"""
    (?<![^\s\0("]) (?: ENV\{ | -D )?
    (?! native | all\b )  # these are values
    (?P<name> [A-Za-z_]\w*+ ) [}"=]?
    """,
    _FLAGS,
)
_AS_A_NUMBER = re.compile(rf"""{_VARIABLE} [}}"]*+ \s++ (?: LESS | GREATER | EQUAL )""", _FLAGS)
_TAKES_AWAY = re.compile(r"[\s\0]*+ (?: REMOVE_ITEM | FILTER )", _FLAGS)
_OLD_STANDARD = re.compile(
    rf"""
    (?: (?:CUDA|CXX) _STANDARD "? [\s\0]++ "?  # a variable or a property
      | \b (?:cuda|cxx) _std_ )                # a compile feature
    (?P<year> {standard.TOO_OLD} )
    """,
    _FLAGS,
)
_USES_CUDA = re.compile(r"cuda | nvcc | \.cu\b", re.VERBOSE | re.IGNORECASE)


class _Command(NamedTuple):
    name: str
    """In lower case."""
    start: int
    arguments_start: int
    end: int


class CMakeFile(BuildFile):
    comments = re.compile(
        rf"""
        (?P<comment> \# \[ (?P<level>=*+) \[ .*? (?: ](?P=level)] | \Z ) | \# [^\r\n]* )
        | \[ (?P<depth>=*+) \[ .*? (?: ](?P=depth)] | \Z ) | {_QUOTED} | \\.  # text, with any #
        """,
        _FLAGS,
    )
    line_breaks_separate = True

    def find_lists(self) -> Iterator[BuildList]:
        statements = []
        for command in self._commands:
            head = _SETS_THE_VARIABLE.match(self.code, command.arguments_start, command.end)
            if head and command.name in ("set", "list"):
                found = self._list(command.start, head.end(), command.end)
                appends = head["append"] or f"${{{_VARIABLE}}}" in self._arguments(command)
                statements.append(Statement(found, self._branches.at(command.start), bool(appends)))
        return lists_of(statements)

    def mentions(self) -> Iterator[Token]:
        yield from named_mentions(self.code)
        yield from bare_mentions(self.code, self._bindings(self._commands))

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        return re.sub(r"[\w-]+", arch.code + _SUFFIXES[form], model)

    def toolkit_edits(self, toolkit: Toolkit) -> Iterator[Edit | Flaw]:
        yield from self.paths_to_other_toolkits(toolkit)
        if not standard.needs_newer_standard(toolkit) or not _USES_CUDA.search(self.code):
            return
        settings = [(*m.span("year"), standard.NEEDED) for m in _OLD_STANDARD.finditer(self.code)]
        for start, end, year in (*settings, *standard.raised_flags(self.code)):
            command = self._command_at(start)
            if command and self._sets_something(command) and not self.is_left_alone(start):
                yield Edit(standard.SUBJECT, (start, end, year), crosses_major=True)

    def is_under_version_test(self, offset: int) -> bool:
        return self._branches.at(offset).is_under_version_test

    def statement_at(self, offset: int) -> tuple[int, int]:
        """A command may span lines, and a comment may follow its end."""
        line_start, line_end = super().statement_at(offset)
        first = self._command_at(line_start)
        last = self._command_at(line_end)
        start = super().statement_at(first.start)[0] if first else line_start
        return start, max(last.end, line_end) if last else line_end

    @cached_property
    def _commands(self) -> list[_Command]:
        matches = (match for match in _COMMAND.finditer(self.code) if match["name"])
        return [_Command(m["name"].lower(), m.start(), *m.span("arguments")) for m in matches]

    def _command_at(self, offset: int) -> _Command | None:
        index = bisect_right(self._commands, offset, key=lambda command: command.start) - 1
        return self._commands[index] if index >= 0 and offset <= self._commands[index].end else None

    def _arguments(self, command: _Command) -> str:
        return self.code[command.arguments_start : command.end]

    def _sets_something(self, command: _Command) -> bool:
        if command.name == "string":
            return self._arguments(command).lstrip().startswith(("APPEND", "PREPEND"))
        is_a_test = command.name in _ONLY_SAY_OR_TEST or command.name.startswith("check_")
        return not is_a_test and not _TAKES_AWAY.match(self.code, command.arguments_start)

    @cached_property
    def _branches(self) -> Branches:
        version_tests = VersionTests(self.code, self._assignments())
        branches = Branches(self.text, lambda text: Condition(version_tests.is_one(text)))
        for command in self._commands:
            if command.name == "endif":
                branches.leave(command.start)
            elif command.name in ("if", "elseif", "else"):
                tell = branches.enter if command.name == "if" else branches.switch
                tell(command.start, self._arguments(command))
        if version_tests.learn_flags(lambda offset: branches.at(offset).is_under_version_test):
            branches.read_again()
        return branches

    @cached_property
    def _is_pasted(self) -> bool:
        return is_pasted(_VARIABLE, self.code, self._assignments())

    @cached_property
    def _is_used_as_a_number(self) -> bool:
        return any(
            _AS_A_NUMBER.search(arguments) or command.name == "math"
            for command in self._commands
            if _VARIABLE in (arguments := self._arguments(command))
        )

    def _list(self, statement_start: int, start: int, end: int) -> BuildList:
        values = []
        for argument in _ARGUMENT.finditer(self.code, start, end):
            if argument[0] in ("CACHE", "PARENT_SCOPE"):
                break
            values.append(argument)
        quoted = [value[0] for value in values if value[0].startswith('"')]

        if len(values) == len(quoted) == 1:
            start, end, separator = values[0].start() + 1, values[0].end() - 1, ";"
        elif values and not any(";" in value for value in quoted):
            start, end, separator = values[0].start(), values[-1].end(), " "
        else:  # Several quoted lists: an edit could leave one empty, which CMake rejects.
            end, separator = start, " "
        tokens = [Token.of(m, _FORMS[m["form"]]) for m in _ITEM.finditer(self.code, start, end)]
        return BuildList(
            statement_start,
            tokens,
            separator=separator,
            may_be_tegra=True,
            holds_one=self._is_pasted or (len(tokens) == 1 and self._is_used_as_a_number),
            is_left_alone=self.is_left_alone(statement_start),
        )

    def _assignments(self) -> Iterator[Binding]:
        """Each `set`, whose value is all that follows the name."""
        for command in self._commands:
            name = _NAME.search(self.code, command.arguments_start, command.end)
            if name and command.name == "set":
                yield Binding(name["name"], name.end(), command.end)

    def _bindings(self, commands: list[_Command]) -> Iterator[Binding]:
        """A variable's or a property's value runs up to the next name or keyword."""
        for command in commands:
            if not _TAKES_AWAY.match(self.code, command.arguments_start):
                names = list(_NAME.finditer(self.code, command.arguments_start, command.end))
                ends = [*(name.start() for name in names[1:]), command.end]
                for name, end in zip(names, ends, strict=False):
                    yield Binding(name["name"], name.end(), end)


class GeneratedCMakeFile(CMakeFile):
    """One that `samplesinfo cmake` wrote. It picks its SMs when it is configured."""

    is_generated = True

    def find_lists(self) -> Iterator[BuildList]:
        return iter(())
