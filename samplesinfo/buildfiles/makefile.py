"""Makefiles: `SMS ?= 50 52 60`, a literal `-gencode` for PTX, `HIGHEST_SM` and `-std=c++11`."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property

from samplesinfo.arch import standard
from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import Host, Toolkit
from samplesinfo.buildfiles.branches import (
    ALL_CPUS,
    Branches,
    Condition,
    Statement,
    lists_of,
)
from samplesinfo.buildfiles.buildfile import BuildFile, BuildList, Edit, Flaw, Form, Token
from samplesinfo.buildfiles.highest_sm import HighestSm
from samplesinfo.buildfiles.mentions import (
    Binding,
    VersionTests,
    bare_mentions,
    is_pasted,
    named_mentions,
    pasted_variables,
)
from samplesinfo.text import BOM, Ranges, skip_back

_REST_OF_STATEMENT = r"(?: [^\r\n\\\0]++ | \\\r\n | \\[\s\S]? )*+"
_VALUE = re.compile(_REST_OF_STATEMENT, re.VERBOSE)
_STATEMENT_END = re.compile(r"\n (?<!\\\n) (?<!\\\r\n)", re.VERBOSE)
_CONDITIONAL = re.compile(
    rf"""
    \n [ \t\ufeff]*+
    (?P<word> ifn?eq | ifn?def | else | endif ) \b
    (?P<rest> {_REST_OF_STATEMENT} )
    """,
    re.VERBOSE,
)
_SM_OR_BRACKET = re.compile(rf"(?<![^\s=]) (?P<sm>{CODE}) (?![^\s\\]) | [(){{}}]", re.VERBOSE)
_PTX = re.compile(rf"arch=compute_(?P<sm>{CODE}) ,code=compute_(?P=sm) (?![\w,])", re.VERBOSE)
_MACHINE_CODE = re.compile(rf"code=sm_({CODE})\b")
# Many runs need none of the next five, so `re` compiles them on first use.
_BINDING = r"""(?x)
    (?<![\w-]) (?P<variable>\w++) [ \t]*+ [?:+!]*+ =  # also later on a line, as in a recipe
    | foreach [ \t]++ (?P<loop_variable>\w++) ,
    """
_TAKEN_AWAY = r"""(?x)
    (?: filter-out | subst ) [ ] [^,\n$]*+  # what these are to remove or replace
    """
_ONLY_SAID_OR_TESTED = r"""(?xm)
    (?: \$[({] (?:info|warning|error) | \becho | ^[ \t]* (?:else[ ]+)? ifn?eq ) \b [^\n]*
    | (?: filter | findstring ) [ ] [^,\n]*
    """
_HOST_COMPILER_ALONE = r"""(?xm)
    ^ \t [@-]* (?: g\+\+ | gcc | clang | c\+\+ | \$[({] CXX [)}] )
    (?: (?! \$[({] | (?i:cuda) ) [^\n\\] )*+ $  # with nothing that could bring in CUDA's headers
    """
_USES_CUDA = r"(?xi) nvcc | cuda | gencode | \.cu\b | \bSMS\b"

_CPUS = {"x86": "x86_64", "ppc": "ppc64le", "arm": "armv7l", "aarch": "aarch64", "sbsa": "sbsa"}
_CPU = re.compile(
    r"""
    \b ( x86 | ppc | arm | aarch | sbsa ) \w*+
    (?! - (?: x86 | ppc | arm | aarch | sbsa ) )  # of x86_64-aarch64, the target is the last
    """,
    re.VERBOSE,
)
_AGAINST_NOTHING = re.compile(
    r"""
    ^ if\w+ \s*+ (?: \( \s*+ , | "" | '' )  # ifeq (,$(filter ...))
    | (?: , \s*+ \) | "" | '' ) $           # ifeq ($(filter ...),)
    """,
    re.VERBOSE,
)


class Makefile(BuildFile):
    comments = re.compile(
        r"(?P<comment> \# (?<!\\\#) (?: [^\r\n\\]++ | \\\r\n | \\.? )*+ )", re.VERBOSE | re.DOTALL
    )
    gap = re.compile(r"(?: [ \t] | \\\r?\n )*+", re.VERBOSE)

    def find_lists(self) -> Iterator[BuildList]:
        in_flags = frozenset(map(SmArch, _MACHINE_CODE.findall(self.code)))
        statements = []
        for match in self._assignments("SMS"):
            found = self._list(match.start(), list(_words(match)))
            appends = match["operator"] == "+" or bool(re.search(r"\$[({]SMS[)}]", match["value"]))
            branch = self._branches.at(match.start())
            found = found._replace(holds_one=self._is_pasted, in_other_forms=in_flags)
            statements.append(Statement(found, branch, appends))
        lists = list(lists_of(statements))
        yield from lists
        yield from self._ptx_floors(lists, in_flags)

    def _ptx_floors(self, lists: list[BuildList], in_flags: frozenset[SmArch]) -> list[BuildList]:
        """PTX above another SM is no floor, and there is no telling where it should move to."""
        rows = [self._list(m.start(), [Token.of(m, Form.PTX)]) for m in _PTX.finditer(self.code)]
        by_host = {row.host: set(in_flags) for row in rows}
        for found in (*rows, *lists):
            if found.host in by_host and not found.is_left_alone:
                by_host[found.host].update(token.arch for token in found.tokens)
        lowest = {host: min(archs, default=None) for host, archs in by_host.items()}
        return [row for row in rows if row.is_left_alone or row.tokens[0].arch == lowest[row.host]]

    def mentions(self) -> Iterator[Token]:
        code = re.sub(_TAKEN_AWAY, lambda match: " " * len(match[0]), self.code)
        yield from named_mentions(code)
        yield from bare_mentions(code, _bindings(code))

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        return re.sub(CODE, arch.code, model)

    def toolkit_edits(self, toolkit: Toolkit) -> Iterator[Edit | Flaw]:
        yield from self.paths_to_other_toolkits(toolkit)
        if not standard.needs_newer_standard(toolkit) or not re.search(_USES_CUDA, self.code):
            return
        patterns = (_TAKEN_AWAY, _ONLY_SAID_OR_TESTED, _HOST_COMPILER_ALONE)
        not_set = Ranges(
            match.span() for each in patterns for match in re.finditer(each, self.code)
        )
        for start, end, year in standard.raised_flags(self.code):
            if start not in not_set and not self.is_left_alone(start):
                yield Edit(standard.SUBJECT, (start, end, year), crosses_major=True)

    def follow_up(self, lists: list[list[SmArch]], gained: set[SmArch]) -> Iterator[Edit]:
        return self._highest_sm(lists).edits(gained)

    def flaws(self) -> Iterator[Flaw]:
        return self._highest_sm([found.archs for found in self.lists if not found.is_extra]).flaws()

    def is_under_version_test(self, offset: int) -> bool:
        if self._branches.at(offset).is_under_version_test:
            return True
        return offset in self._inline_version_tests

    def statement_at(self, offset: int) -> tuple[int, int]:
        index = bisect_right(self._statement_starts, offset) - 1
        return self._statement_starts[index], self._statement_starts[index + 1] - 1

    @cached_property
    def _statement_starts(self) -> list[int]:
        first = len(BOM) if self.text.startswith(BOM) else 0
        later = [match.end() for match in _STATEMENT_END.finditer(self.text)]
        return [first, *later, len(self.text) + 1]

    @cached_property
    def _inline_version_tests(self) -> Ranges:
        """Statements such as `A += $(if $(CUDA_GE_12),...)`."""
        statements = {self.statement_at(m.start()) for m in re.finditer(r"\$\(if ", self.code)}
        is_test = self._version_tests.names_the_version
        return Ranges((start, end) for start, end in statements if is_test(self.code[start:end]))

    @cached_property
    def _version_tests(self) -> VersionTests:
        return VersionTests(self.code, _bindings(self.code))

    @cached_property
    def _branches(self) -> Branches:
        branches = Branches(self.text, self._condition)
        # The line break in front makes the first line like the rest, and each offset its line's.
        for match in _CONDITIONAL.finditer("\n" + self.code):
            if match["word"] == "endif":
                branches.leave(match.start())
            elif match["word"] == "else":
                branches.switch(match.start(), match["rest"])
            else:
                branches.enter(match.start(), match["word"] + match["rest"])
        if self._version_tests.learn_flags(lambda at: branches.at(at).is_under_version_test):
            branches.read_again()
        return branches

    def _condition(self, text: str) -> Condition:
        return Condition(self._version_tests.is_one(text), _cpus_for_which(text.strip()))

    @cached_property
    def _is_pasted(self) -> bool:
        names = set(pasted_variables(self.code))
        is_possible = "SMS" in names or re.search(r"=\s*\$[({]SMS[)}]", self.code)
        return bool(is_possible) and is_pasted("SMS", self.code, _bindings(self.code, loops=False))

    def _list(self, start: int, tokens: list[Token]) -> BuildList:
        host = self._branches.at(start).host
        return BuildList(
            start,
            tokens,
            host or Host.X86,
            may_be_tegra=host is None,
            is_left_alone=self.is_left_alone(start),
        )

    def _highest_sm(self, lists: list[list[SmArch]]) -> HighestSm:
        values = [match.span("value") for match in self._assignments("HIGHEST_SM")]
        return HighestSm(self, values, lists)

    def _assignments(self, variable: str) -> Iterator[re.Match[str]]:
        """Statements that set a variable, with the groups `operator` and `value`."""
        code = self.code
        pattern = (
            rf"{variable} [ \t]*+ (?P<operator>[?:+]{{0,3}}) = (?P<value>{_REST_OF_STATEMENT})"
        )
        for match in re.finditer(pattern, code, re.VERBOSE):
            start = skip_back(code, match.start())
            for modifier in ("export", "override"):
                if code.endswith(modifier, 0, start):
                    start = skip_back(code, start - len(modifier))
            opens_statement = start == 0 or code[start - 1] in f"\n{BOM}"
            is_continued = code.endswith(("\\\n", "\\\r\n"), 0, start)
            is_shell = code.startswith(f"\t{variable}=", start)
            if opens_statement and not is_continued and not is_shell:
                yield match


def _words(assignment: re.Match[str]) -> Iterator[Token]:
    """The SMs of a value that are outside any function call."""
    depth = 0
    for match in _SM_OR_BRACKET.finditer(assignment.string, *assignment.span("value")):
        if not match["sm"]:
            depth += 1 if match[0] in "({" else -1
        elif depth == 0:
            yield Token.of(match)


def _bindings(code: str, *, loops: bool = True) -> Iterator[Binding]:
    """A value runs to the end of its statement, or up to the next binding in it."""
    matches = list(re.finditer(_BINDING, code))
    limits = [*(match.start() for match in matches[1:]), len(code)]
    for match, limit in zip(matches, limits, strict=False):
        value = _VALUE.match(code, match.end(), limit)
        end = value.end() if value else limit
        if match["variable"]:
            yield Binding(match["variable"], match.end(), end)
        elif loops:
            comma = code.find(",", match.end(), end)
            yield Binding(match["loop_variable"], match.end(), end if comma < 0 else comma)


def _cpus_for_which(condition: str) -> frozenset[str] | None:
    """The CPUs that a condition is true for, if it is about the target at all."""
    if "TARGET_ARCH" not in condition:
        return None
    named = frozenset(_CPUS[stem] for stem in _CPU.findall(condition))
    is_negated = condition.startswith("ifneq")
    if _AGAINST_NOTHING.search(condition):
        is_negated = not is_negated
    if "filter-out" in condition:
        is_negated = not is_negated
    return (ALL_CPUS - named if is_negated else named) if named else None
