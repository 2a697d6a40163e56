"""Makefiles, as logical lines: assignments, conditionals, `define`, rules and recipes."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate

from samplesinfo.arch.sm import CODE
from samplesinfo.builds.readers.base import (
    Branch,
    Condition,
    Conditionals,
    Kind,
    Reader,
    Role,
    Statement,
    Word,
)
from samplesinfo.builds.readers.makefile_words import hide_calls, words_in
from samplesinfo.errors import ParseError
from samplesinfo.text import Ranges, must_match
from samplesinfo.tree.names import FileKind

_LONGEST_CACHED = 300

_REST_OF_LINE = r"(?: [^\r\n\\]++ | \\\r\n | \\[\s\S]? )*+"
_EMPTY_LINES = rf"(?: [ \t]*+ (?: \# {_REST_OF_LINE} )? (?: [\r\n] | \Z ) )*+"  # Or comments.
_OPENING = re.compile(rf"\ufeff? {_EMPTY_LINES}", re.VERBOSE)
_LINE = re.compile(_REST_OF_LINE, re.VERBOSE)
_LINE_AND_EMPTY_LINES = re.compile(rf"(?=[\s\S]) {_REST_OF_LINE} {_EMPTY_LINES}", re.VERBOSE)
_CONTINUATIONS = re.compile(r"(?<![ \t]) (?: [ \t]*+ \\ \r?\n )++ [ \t]*+", re.VERBOSE)
_COMMENT = re.compile(rf"\# {_REST_OF_LINE}", re.VERBOSE)

_MODIFIERS = r"(?: (?: export | override | private ) [ \t]++ )*+"
_OPERATOR = r"(?: [?+!] | :{0,3} ) ="
_DIRECTIVE = re.compile(
    rf"""
    [ \t]*+ {_MODIFIERS}
    (?P<keyword> define | endef | if (?: n?eq | n?def )? | else | endif
      | [.!] [ \t]*+ (?i: (?: el(?:se)? )? if (?:n?def)? | else | endif ) )  # BSD's make, and NMAKE
    (?![^\s(\#]) (?! [ \t]*+ (?: : | {_OPERATOR} ) )  # and is no target or variable of that name
    """,
    re.VERBOSE,
)
_OVERRIDE = re.compile(r"[ \t]*+ (?: export [ \t]++ )? override [ \t]", re.VERBOSE)
_HAS_A_TEST = re.compile(
    r"\$[({] (?: if | filter ) \s | ^ [ \t]*+ ifn?(?:eq|def) \b", re.VERBOSE | re.MULTILINE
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
    """A Makefile, in which each logical line is a statement, and so is a whole `define`."""

    kind = FileKind.MAKEFILE
    list_variable = "SMS"
    item = re.compile(rf"(?P<sm> (?P<code> {CODE} ) )", re.VERBOSE)
    gap = re.compile(r"(?: [ \t] | \\\r?\n )*+", re.VERBOSE)

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._conditionals = Conditionals(self)
        self._recipes: set[int] = set()
        self._end_of_define: dict[int, int] = {}
        self.starts = self._find_statements()
        self._conditionals.finish()

    def _find_statements(self) -> list[int]:
        """Return where each statement starts, and note the recipes, conditionals and defines.

        A line that starts with a tab is a recipe only after a rule. Conditionals end no rule:

            app: app.cu
            ifdef DEBUG
            <tab>nvcc -G app.cu
        """
        first = _end_of(_OPENING, self.text, 0)
        texts = _LINE_AND_EMPTY_LINES.findall(self.text, first)
        lines = zip(accumulate(map(len, texts), initial=first), texts, strict=False)
        starts = []
        last_plain_line = ""
        for start, line in lines:
            starts.append(start)
            if line[0] == "\t" and _is_rule(last_plain_line):
                self._recipes.add(start)
                continue
            match _keyword_of(line[:_LONGEST_CACHED]):
                case "":
                    last_plain_line = line
                case "if":
                    self._conditionals.enter(start)
                case "endif":
                    self._conditionals.leave(start)
                case "else" | "elif" as keyword:
                    self._conditionals.switch(start, has_condition=keyword == "elif")
                case "define":
                    self._end_of_define[start] = self._skip_define(start, lines)
                    last_plain_line = ""
        return starts

    def _skip_define(self, start: int, lines: Iterator[tuple[int, str]]) -> int:
        """Take the lines up to the `endef` that belongs to a `define`, and return its offset."""
        depth = 1
        for offset, line in lines:
            keyword = "" if line[0] == "\t" else _keyword_of(line[:_LONGEST_CACHED])
            depth += {"define": 1, "endef": -1}.get(keyword, 0)
            if not depth:
                return offset
        raise self.error_at(start, "this define has no endef; add it")

    def read_statement(self, index: int) -> Statement:
        start = self.starts[index]
        source = self.text[start : _end_of(_LINE, self.text, self._end_of_define.get(start, start))]
        read = _read_recipe if start in self._recipes else _read_line
        if start in self._end_of_define:
            read = _read_define
        try:
            statement = read(source) if len(source) > _LONGEST_CACHED else _cached(read, source)
        except ParseError as error:
            raise self.error_at(start, error.message) from None
        words = [Word(start + word.start, *word[1:]) for word in statement.words]
        branch = self._conditionals.branch_at(start)
        return statement._replace(
            start=start, end=start + statement.end, words=words, branch=branch
        )

    def value(self, statement: Statement) -> str:
        """Return what a variable is given, a rule's prerequisites, or else the whole line."""
        source = self.text[statement.start : statement.end]
        if statement.kind is Kind.RECIPE:
            return source
        source = join_continued_lines(source)
        if statement.kind is Kind.DEFINE:
            return "\n".join(source.splitlines()[1:-1])
        heads = {Kind.ASSIGNMENT: _ASSIGNMENT, Kind.APPEND: _ASSIGNMENT, Kind.RULE: _RULE}
        head = heads[statement.kind].match(hide_calls(source)) if statement.kind in heads else None
        return source[head.end() if head else 0 :].lstrip().replace("\\#", "#")

    def operator(self, statement: Statement) -> str:
        """Return how an assignment or a `define` assigns, such as `:=` or `?=`."""
        first_line = hide_calls(self.text[statement.start : statement.end]).partition("\n")[0]
        operator = re.search(_OPERATOR, first_line, re.VERBOSE)
        return operator[0] if operator else "="

    def compared_by(self, conditional: Statement) -> tuple[str, str]:
        """Return its sides with the blanks that count: `ifeq ( a , b )` has " a" and "b "."""
        source = self.value(conditional)
        sides = must_match(_TWO_SIDES, hide_calls(source), source.lower().index("eq") + len("eq"))
        left, right = (source[slice(*sides.span(side))] for side in ("left", "right"))
        return (left.rstrip(), right.lstrip()) if sides["opener"] == "(" else (left, right)

    def overrides(self, assignment: Statement) -> bool:
        """Return whether it has `override`, after which make ignores assignments that lack it."""
        return bool(_OVERRIDE.match(self.text, assignment.start, assignment.end))

    def assignments_to(self, variable: str) -> list[Statement]:
        """Return the assignments to a variable, but not those that can never take effect."""
        effective, is_overridden = [], False
        for statement in super().assignments_to(variable):
            if self.overrides(statement) or not is_overridden:
                effective.append(statement)
            is_overridden |= self.overrides(statement) and not statement.branch
        return effective

    def branch_at(self, offset: int) -> Branch:
        """Return the branch of the statement that starts at `offset`, without reading it."""
        return self._conditionals.branch_at(offset)

    def comments(self) -> Iterator[tuple[int, int]]:
        position = 0
        for statement in self.statements():
            start, end = statement.start, statement.end
            yield from map(re.Match.span, _COMMENT.finditer(self.text, position, start))
            if statement.kind in (Kind.RECIPE, Kind.DEFINE):
                comments = _shell_comments(self.text[start:end])
                yield from ((start + first, start + last) for first, last in comments)
            position = end
        yield from map(re.Match.span, _COMMENT.finditer(self.text, position))


def join_continued_lines(text: str) -> str:
    """Return a text with one space for each backslash at a line's end and the blanks around it."""
    return _CONTINUATIONS.sub(" ", text) if "\n" in text else text


@lru_cache(maxsize=1)  # Each line of a recipe asks.
def _is_rule(line: str) -> bool:
    return bool(_RULE.match(hide_calls(line)))


@lru_cache(maxsize=1024)  # A tree's Makefiles share most of their lines.
def _keyword_of(line: str) -> str:
    """Return what a line opens with, as `define`, `endef`, `if`, `elif`, `else`, `endif` or ""."""
    directive = _DIRECTIVE.match(line)
    if directive is None:
        return ""
    keyword = directive["keyword"].lstrip(".! \t").lower()
    if keyword.startswith("el"):
        has_condition = (
            keyword != "else" or line[directive.end() :].lstrip(" \t").lower()[:2] == "if"
        )
        return "elif" if has_condition else "else"
    return "if" if keyword.startswith("if") else keyword


def _read_line(source: str) -> Statement:
    """Return the statement in a logical line that is no recipe. Its offsets are into that line."""
    code = hide_calls(source)
    code = code[: _end_of(_UP_TO_COMMENT, code, 0)]
    source = source[: len(code)]
    if directive := _DIRECTIVE.match(code):
        directive = _DIRECTIVE.match(code, directive.end()) or directive  # The `if` after `else`.
        return _read_conditional(source, directive)
    if assignment := _ASSIGNMENT.match(code):
        kind = Kind.APPEND if assignment["operator"] == "+=" else Kind.ASSIGNMENT
        is_for_shell = assignment["operator"] == "!="
        name = source[slice(*assignment.span("name"))]
        template = Word(
            role=Role.OTHER if is_for_shell else Role.ITEM, variable=name, is_in_call=is_for_shell
        )
        return _statement(kind, name, source, assignment.end(), template)
    if rule := _RULE.match(code):
        return _statement(Kind.RULE, source[: rule.end("targets")].strip(), source, 0, Word())
    return _statement(Kind.OTHER, "", source, 0, Word())


@lru_cache(maxsize=1024)  # A tree's Makefiles share most of their lines.
def _cached(read: Callable[[str], Statement], source: str) -> Statement:
    return read(source)


def _read_recipe(source: str) -> Statement:
    return _statement(Kind.RECIPE, "", source, 0, Word())


def _read_define(source: str) -> Statement:
    head = must_match(_DEFINE, source, _end_of(_DIRECTIVE, source, 0))
    return _statement(Kind.DEFINE, head["name"], source, head.end(), Word(variable=head["name"]))


def _read_conditional(source: str, directive: re.Match[str]) -> Statement:
    """Return the statement for `ifdef A`, `ifeq (a,b)`, `ifeq "a" "b"`, `else` and their like."""
    keyword, rest = directive["keyword"].lower(), source[directive.end() :].strip()
    whole = Statement(Kind.CONDITIONAL, "", 0, len(source), ())
    if keyword.endswith("def"):
        condition = Condition(rest, "not defined" if "ndef" in keyword else "defined")
        return whole._replace(test=str(condition), condition=condition)
    sides = _TWO_SIDES.match(directive.string, directive.end())
    if not keyword.endswith("eq") or sides is None:
        words = words_in(source, directive.end(), len(source), Word(role=Role.COMPARED))
        return whole._replace(words=list(words), test=rest)

    spans = [sides.span("left"), sides.span("right")]
    left, right = (source[start:end].strip() for start, end in spans)
    may_be_sms = re.search(r"[0-9$]", left) and re.search(r"[0-9$]", right)
    template = Word(role=Role.COMPARED if may_be_sms else Role.PROBED)
    if "$" not in left:
        left, right = right, left
    condition = Condition(left, "!=" if keyword.endswith("neq") else "==", right)
    return whole._replace(
        words=[word for span in spans for word in words_in(source, *span, template)],
        test=str(condition),
        condition=condition,
    )


def _statement(
    kind: Kind, name: str, source: str, start_of_words: int, template: Word
) -> Statement:
    """Return a statement whose words take their role and variable from `template`."""
    comments = Ranges(_shell_comments(source) if kind in (Kind.RECIPE, Kind.DEFINE) else ())
    words = words_in(source, start_of_words, len(source), template)
    test = source if _HAS_A_TEST.search(source) else ""
    uncommented = [word for word in words if word.start not in comments]
    return Statement(kind, name, 0, len(source), uncommented, test=test)


def _shell_comments(source: str) -> Iterator[tuple[int, int]]:
    """Return the comments in a recipe or a `define`. To make they are text, but not later on."""
    return (each.span() for each in _SHELL_COMMENT.finditer(hide_calls(source)) if each["comment"])


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    return must_match(pattern, text, position).end()
