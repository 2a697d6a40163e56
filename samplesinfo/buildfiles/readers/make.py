"""Makefiles, as logical lines: assignments, conditionals, `define`, rules and recipes."""

import re
from collections.abc import Iterator
from itertools import accumulate

from samplesinfo.arch.sm import CODE
from samplesinfo.buildfiles.readers.base import (
    Branch,
    Conditionals,
    Kind,
    Reader,
    Role,
    Statement,
    Word,
)
from samplesinfo.buildfiles.readers.make_words import hide_calls, words_in
from samplesinfo.document.source import must_match
from samplesinfo.files.names import FileKind
from samplesinfo.text import Ranges

_REST_OF_LINE = r"(?: [^\r\n\\]++ | \\\r\n | \\[\s\S]? )*+"
_IDLE_LINES = rf"(?: [ \t]*+ (?: \# {_REST_OF_LINE} )? (?: [\r\n] | \Z ) )*+"  # Blank, or comments.
_OPENING = re.compile(rf"\ufeff? {_IDLE_LINES}", re.VERBOSE)
_LINE = re.compile(_REST_OF_LINE, re.VERBOSE)
_LINE_AND_IDLE_LINES = re.compile(rf"(?=[\s\S]) {_REST_OF_LINE} {_IDLE_LINES}", re.VERBOSE)
_COMMENT = re.compile(rf"\# {_REST_OF_LINE}", re.VERBOSE)

_MODIFIERS = r"(?: (?: export | override | private ) [ \t]++ )*+"
_OPERATOR = r"(?: [?+!] | :{0,3} ) ="
_DIRECTIVE = re.compile(
    rf"""
    [ \t]*+ {_MODIFIERS}
    (?: [.!] [ \t]*+ )?  # in BSD's make, and in NMAKE
    (?P<keyword> define | endef | (?: el(?:se)? )? if (?: n?eq | n?def )? | else | endif )
    (?![^\s(\#]) (?! [ \t]*+ (?: : | {_OPERATOR} ) )  # and is no target or variable of that name
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The patterns below are for a line whose calls are hidden.
_UP_TO_COMMENT = re.compile(r"(?: [^\\\#]++ | \\.? )*+", re.VERBOSE)
_SHELL_COMMENT = re.compile(
    r"""
    "[^"\r\n]*+" | '[^'\r\n]*+'  # only to step over them
    | (?<![^\s@]) (?P<comment> \# [^\r\n]*+ )
    """,
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(
    rf"\s*+ {_MODIFIERS} (?P<name> [^\s:=]+? ) \s*+ (?P<operator> {_OPERATOR} )", re.VERBOSE
)
_RULE = re.compile(r"\s*+ (?P<targets> [^:=\#]*+ ) :++ (?!=)", re.VERBOSE)
_DEFINE = re.compile(rf"\s*+ (?P<name> [^\s:=?+]*+ ) [ \t]*+ (?:{_OPERATOR})?", re.VERBOSE)
_TWO_SIDES = re.compile(
    r"""
    \s*+ (?P<opener> [("'] ) (?P<left> (?<=\() [^,]*+ | [^"']*+ ) (?: , | ["'] \s*+ ["'] )
    (?P<right> .* ) [)"']
    """,
    re.VERBOSE,
)


class Makefile(Reader):
    kind = FileKind.MAKEFILE
    list_variable = "SMS"
    item = re.compile(rf"(?P<sm> (?P<code> {CODE} ) )", re.VERBOSE)
    gap = re.compile(r"(?: [ \t] | \\\r?\n )*+", re.VERBOSE)

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._conditionals = Conditionals(self)
        self._recipes: set[int] = set()
        self._end_of_define: dict[int, int] = {}
        self.starts = list(self._find_statements())
        self._conditionals.finish()

    def _find_statements(self) -> Iterator[int]:
        first = _end_of(_OPENING, self.text, 0)
        texts = _LINE_AND_IDLE_LINES.findall(self.text, first)
        lines = zip(accumulate(map(len, texts), initial=first), texts, strict=False)
        last_plain_line = ""
        is_in_rule: bool | None = False  # None until a tab makes it matter.
        for start, line in lines:
            yield start
            if line[0] == "\t":
                if is_in_rule is None:
                    is_in_rule = bool(_RULE.match(hide_calls(last_plain_line)))
                if is_in_rule:
                    self._recipes.add(start)
                    continue
            directive = _DIRECTIVE.match(line)
            if directive is None:
                last_plain_line, is_in_rule = line, None
            elif directive["keyword"] == "define":
                self._end_of_define[start] = self._skip_define(start, lines)
                is_in_rule = False
            else:
                self._follow(start, directive)

    def _skip_define(self, start: int, lines: Iterator[tuple[int, str]]) -> int:
        """Take the lines up to the `endef` that belongs to a `define`, and return its offset."""
        depth = 1
        for offset, line in lines:
            directive = None if line[0] == "\t" else _DIRECTIVE.match(line)
            depth += {"define": 1, "endef": -1}.get(directive["keyword"], 0) if directive else 0
            if not depth:
                return offset
        raise self.error_at(start, "this define has no endef; add it")

    def _follow(self, start: int, directive: re.Match[str]) -> None:
        keyword = directive["keyword"].lower()
        if keyword.startswith("if"):
            self._conditionals.enter(start)
        elif keyword.startswith("el"):
            is_else_if = directive.string[directive.end() :].lstrip(" \t").startswith("if")
            self._conditionals.switch(start, has_condition=is_else_if or keyword != "else")
        elif keyword == "endif":
            self._conditionals.leave(start)

    def read_statement(self, index: int) -> Statement:
        start = self.starts[index]
        end = _end_of(_LINE, self.text, self._end_of_define.get(start, start))
        whole = Statement(Kind.OTHER, "", start, end, (), self._conditionals.branch_at(start))
        if start in self._end_of_define:
            return self._define(whole)
        if start in self._recipes:
            return self._with_words(whole._replace(kind=Kind.RECIPE), start, end)

        code = hide_calls(self.text[start:end])
        code = code[: _end_of(_UP_TO_COMMENT, code, 0)]
        whole = whole._replace(end=start + len(code))
        if _DIRECTIVE.match(code):
            return self._conditional(whole, code)
        if assignment := _ASSIGNMENT.match(code):
            name = self._source(start, assignment, "name")
            kind = Kind.APPEND if assignment["operator"] == "+=" else Kind.ASSIGNMENT
            role = Role.OTHER if assignment["operator"] == "!=" else Role.ITEM
            whole = whole._replace(kind=kind, name=name)
            return self._with_words(whole, start + assignment.end(), whole.end, role)
        if rule := _RULE.match(code):
            whole = whole._replace(kind=Kind.RULE, name=self._source(start, rule, "targets"))
        return self._with_words(whole, start, whole.end)

    def _with_words(
        self, statement: Statement, start: int, end: int, role: Role = Role.OTHER
    ) -> Statement:
        variable = "" if statement.kind is Kind.RULE else statement.name
        words = words_in(self.text, start, end, Word(role=role, variable=variable))
        if statement.kind in (Kind.RECIPE, Kind.DEFINE):
            comments = Ranges(self._shell_comments(start, end))
            words = (word for word in words if word.start not in comments)
        source = self.text[start:end]
        has_test = re.search(
            r"(?m) \$[({] (?: if | filter ) \s | ^ \s* ifn?(?:eq|def) \b", source, re.VERBOSE
        )
        return statement._replace(words=list(words), test=source if has_test else "")

    def _define(self, whole: Statement) -> Statement:
        after_keyword = _end_of(_DIRECTIVE, self.text, whole.start)
        head = must_match(_DEFINE, self.text, after_keyword)
        named = whole._replace(kind=Kind.DEFINE, name=head["name"])
        return self._with_words(named, head.end(), self._end_of_define[whole.start])

    def _conditional(self, whole: Statement, code: str) -> Statement:
        start, whole = whole.start, whole._replace(kind=Kind.CONDITIONAL)
        directive = must_match(_DIRECTIVE, code, 0)
        directive = _DIRECTIVE.match(code, directive.end()) or directive  # The `if` after `else`.
        keyword, rest = directive["keyword"].lower(), code[directive.end() :]
        if keyword.endswith("def"):
            name = self.text[start + directive.end() : whole.end].strip()
            return whole._replace(test=f"{'not ' if 'ndef' in keyword else ''}defined {name}")
        sides = _TWO_SIDES.match(code, directive.end())
        if not keyword.endswith("eq") or sides is None:
            test = self.text[whole.end - len(rest) : whole.end].strip()
            return self._with_words(whole, whole.end - len(rest), whole.end)._replace(test=test)

        left, right = self._source(start, sides, "left"), self._source(start, sides, "right")
        may_be_sms = re.search(r"[0-9$]", left) and re.search(r"[0-9$]", right)
        like = Word(role=Role.COMPARED if may_be_sms else Role.PROBED)
        words = [
            word
            for side in ("left", "right")
            for word in words_in(
                self.text, start + sides.start(side), start + sides.end(side), like
            )
        ]
        operator = "!=" if keyword.endswith("neq") else "=="
        test = f"{left} {operator} {right}" if "$" in left else f"{right} {operator} {left}"
        return whole._replace(words=words, test=test)

    def _source(self, start: int, match: re.Match[str], group: str) -> str:
        """Return what is written where a group matched, in a line whose calls were hidden."""
        return self.text[start + match.start(group) : start + match.end(group)].strip()

    def value(self, statement: Statement) -> str:
        """Return what an assignment assigns, a rule's prerequisites, or else the whole line."""
        source = self.text[statement.start : statement.end]
        head = {Kind.ASSIGNMENT: _ASSIGNMENT, Kind.APPEND: _ASSIGNMENT, Kind.RULE: _RULE}
        if statement.kind in head:
            return source[_end_of(head[statement.kind], hide_calls(source), 0) :]
        return source

    def operator(self, assignment: Statement) -> str:
        """Return how a statement assigns, such as `:=` or `?=`."""
        source = hide_calls(self.text[assignment.start : assignment.end])
        return must_match(_ASSIGNMENT, source, 0)["operator"]

    def branch_at(self, offset: int) -> Branch:
        """Return the branch of the statement that starts at `offset`, without reading it."""
        return self._conditionals.branch_at(offset)

    def comments(self) -> Iterator[tuple[int, int]]:
        position = 0
        for statement in self.statements():
            yield from (
                each.span() for each in _COMMENT.finditer(self.text, position, statement.start)
            )
            if statement.kind in (Kind.RECIPE, Kind.DEFINE):
                yield from self._shell_comments(statement.start, statement.end)
            position = statement.end
        yield from (each.span() for each in _COMMENT.finditer(self.text, position))

    def _shell_comments(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Return the comments in a recipe or a `define`. To make they are text, but not later."""
        for match in _SHELL_COMMENT.finditer(hide_calls(self.text[start:end])):
            if match["comment"]:
                yield start + match.start(), start + match.end()


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    return must_match(pattern, text, position).end()
