"""Other build scripts: shell, Autoconf, Python, Meson, xmake. They are read, and never edited.

The languages differ, so a statement is just a line, and a branch is what is indented under a test.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator

from samplesinfo.builds.readers.base import Conditionals, Kind, Reader, Role, Statement, Word
from samplesinfo.tree.names import FileKind

_COMMENT = re.compile(
    r"""
    (?<![^\s\ufeff])  # opens a line or a word
    (?: \# | // | ::
      | (?: dnl | @?rem ) (?=\s)
      | -- (?= [ ]+ [^\s-] )  # in Lua; a shell has flags after it
    ) [^\r\n]*
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BINDING = re.compile(
    r"""
    (?<!\w) (?:(?<=-)D)? (?P<name>\w++)
    (?: (?P<loop> [ \t]++ in [ \t]++ ) | ["'\]]*+ [ \t]*+ (?: \+?= | : ) [ \t]*+ )
    (?P<value>
        "[^"\n]*+" (?(loop) [^;\n]*+ ) | '[^'\n]*+'
      | \[ [^\[\]{]*+ ] | \( [^()\n]*+ \)         # a list, but not one of JSON objects
      | \$\{ [^{}\n]*+ \}                         # a shell's variable, with its default
      | \{ (?= [^{}]*? "value" ) [^{}]*+ \}       # a typed value in CMakePresets.json
      | (?(loop) (?: [0-9.af]++ [ \t]*+ )*+ | [^\s={"]*+ )
    )
    """,
    re.VERBOSE,
)
_LINE = re.compile(r"(?<![^\r\n]) (?P<indent> [ \t]*+ ) \S [^\r\n]*+", re.VERBOSE)
_WORD = re.compile(
    r"""
    (?: \$ [({]? | (?<=_) \{ ) (?P<reference> \w++ )  # $A, ${A}, or Python's sm_{a}
    | [^\s$"',;:()\[\]{}]++
    """,
    re.VERBOSE,
)
_MESSAGE = re.compile(
    r"""
    \s*+ @? (?: echo | printf? | message | AC_MSG_\w+ ) \b
    (?= .* \b [a-z]{2,} [ ] [a-z]{2,} \b )  # has prose, unlike a value that is printed for a caller
    (?: [^|>;&] | >&2 )*+ $
    """,
    re.VERBOSE,
)
_CONDITION = re.compile(r"(?i) \b (?: if | elif | elseif | case | when | AS_IF ) \b", re.VERBOSE)
_NEXT_BRANCH = re.compile(
    r"(?i) [}\])\s]*+ (?: (?P<then>then) | else | elif | elseif ) \b", re.VERBOSE
)


class Script(Reader):
    kind = FileKind.SCRIPT

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._uncommented = _COMMENT.sub(lambda comment: " " * len(comment[0]), self.text)
        self._bindings = list(_BINDING.finditer(self._uncommented))
        self._lines = list(_LINE.finditer(self._uncommented))
        self.starts = [line.start() for line in self._lines]
        self._conditionals = Conditionals(self)
        self._follow_indents()

    def _follow_indents(self) -> None:
        """Open a conditional at each test, and close it at the next line that is no deeper."""
        indents: list[int] = []  # Of the tests that are open.
        for line in self._lines:
            indent, has_test = len(line["indent"]), bool(_CONDITION.search(line[0]))
            next_branch = _NEXT_BRANCH.match(line[0])
            while indents and (indent < indents[-1] if next_branch else indent <= indents[-1]):
                indents.pop()
                self._conditionals.leave(line.start())
            if next_branch and not next_branch["then"] and indents[-1:] == [indent]:
                self._conditionals.switch(line.start(), has_condition=has_test)
            elif has_test and indents[-1:] != [indent]:
                indents.append(indent)
                self._conditionals.enter(line.start())

    def read_statement(self, index: int) -> Statement:
        line = self._lines[index]
        role = Role.PRINTED if _MESSAGE.match(line[0]) else Role.OTHER
        words = []
        for match in _WORD.finditer(self._uncommented, *line.span()):
            name = "reference" if match["reference"] else 0
            variable = self._variable_at(match.end() - 1)
            words.append(Word(match.start(name), match[name], role, variable, bool(name)))
        binding = _BINDING.search(line[0])
        kind, variable = (Kind.ASSIGNMENT, binding["name"]) if binding else (Kind.OTHER, "")
        branch = self._conditionals.branch_at(line.start())
        test = line[0] if _CONDITION.search(line[0]) else ""
        end = line.start() + len(line[0].rstrip())
        return Statement(kind, variable, line.start(), end, words, branch, test)

    def _variable_at(self, offset: int) -> str:
        """Return the variable whose value has this offset: `A="50 80"`, or `for a in 50 80`."""
        index = bisect_right(self._bindings, offset, key=lambda each: each.start("value")) - 1
        is_inside = index >= 0 and offset < self._bindings[index].end()
        return self._bindings[index]["name"] if is_inside else ""

    def comments(self) -> Iterator[tuple[int, int]]:
        return (comment.span() for comment in _COMMENT.finditer(self.text))
