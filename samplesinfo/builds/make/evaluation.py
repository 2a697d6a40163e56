"""Follow a Makefile's statements as make does when it reads one, to its variables and rules."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from samplesinfo.builds.make.expansion import Expander, Variable, assuming_no
from samplesinfo.builds.make.limits import PLACEHOLDER, placeholder_for, shown
from samplesinfo.builds.make.shell import TOOLKIT
from samplesinfo.builds.readers.base import Kind, Statement
from samplesinfo.builds.readers.makefile import Makefile
from samplesinfo.builds.readers.makefile_words import hide_calls
from samplesinfo.errors import Notice, SamplesInfoError, check_size, quoted
from samplesinfo.storage import store

_DEPEND_ON_THE_MACHINE = (".FEATURES", "HOME", "MAKE_HOST", "MAKE_VERSION", "PATH", "USER")
READ_BY_COMPILERS = re.compile(
    r"NVCC_ (?: APP | PREP ) END_FLAGS | CPATH | C (?:PLUS)? _INCLUDE_PATH", re.VERBOSE
)
_DEPENDENCY_FILE = re.compile(r"\. (?: d | deps? | depend ) $", re.VERBOSE)

# make's own variables, and what the environment of a machine with CUDA adds.
_DEFAULTS = {
    "AR": "ar",
    "ARFLAGS": "rv",
    "CC": "cc",
    "COMPILE.c": "$(CC) $(CFLAGS) $(CPPFLAGS) -c",
    "CPP": "$(CC) -E",
    "CXX": "g++",
    "FC": "f77",
    "LD": "ld",
    "LINK.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS)",
    "LINK.o": "$(CC) $(LDFLAGS)",
    "MAKE": "make",
    "MAKELEVEL": "0",
    "OUTPUT_OPTION": "-o $@",
    "RM": "rm -f",
    "SHELL": "/bin/sh",
    **dict.fromkeys(["COMPILE.cc", "COMPILE.cpp"], "$(CXX) $(CXXFLAGS) $(CPPFLAGS) -c"),
    **dict.fromkeys(["LINK.cc", "LINK.cpp"], "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS)"),
    **dict.fromkeys(["CURDIR", "PWD"], "."),
    **dict.fromkeys(["CUDA_HOME", "CUDA_PATH"], TOOLKIT),
    **{name: placeholder_for(f"$({name})") for name in _DEPEND_ON_THE_MACHINE},
    **{f"{name}D": f"$(patsubst %/,%,$(dir ${name}))" for name in "@*<^"},
    **{f"{name}F": f"$(notdir ${name})" for name in "@*<^"},
}
_SUFFIX_RULE = re.compile(r"(\.c|\.cc|\.cpp|\.cxx|\.cu)(\.o|\.ptx|\.fatbin|)")

# NVIDIA's Makefiles waive a sample that lacks a dependency, and then only print its commands.
_WAIVES = re.compile(r"SAMPLE_ENABLED \s* :?= \s* 0", re.VERBOSE)
_ONLY_PRINT = '@echo "[@]"'


@dataclass
class Rule:
    """A rule, with its targets and prerequisites expanded."""

    targets: list[str]
    prerequisites: list[str]
    place: Notice
    order_only: list[str] = field(default_factory=list)
    pattern: str | None = None
    """Of a static pattern rule, what gives each target its stem."""
    recipe: list[tuple[str, Notice]] = field(default_factory=list)
    """Each line as it is written, with its place."""


class Evaluation:
    """The variables and rules of the Makefile at `path`, and of the files that it includes.

    Raises OSError or SamplesInfoError if the Makefile cannot be read, or is too much work.
    """

    def __init__(self, path: str) -> None:
        self.folder = os.path.dirname(path) or os.curdir
        self.expander = Expander(self.folder, self._evaluate)
        self.expander.variables.update({name: Variable(text) for name, text in _DEFAULTS.items()})
        self.rules: list[Rule] = []
        self.search_path: list[str] = []
        """The folders that `vpath` names."""
        self.absent_includes: dict[str, Notice] = {}
        """Each optional include that is not there and may hold settings, with its line."""
        self.target_variables: dict[str, list[tuple[str, str, str]]] = {}
        """For each target or pattern, the name, operator and value of what is set for it."""
        self._budget = self.expander.budget
        self._open_rule: Rule | None = None
        self.assign("MAKEFILE_LIST", "+=", os.path.basename(path))
        self._read(self._parse(check_size(store.read(path), path)), os.path.normpath(path))

    def assign(self, name: str, operator: str, text: str, *, is_override: bool = False) -> None:
        """Set a global variable, unless it was set with `override` and now is not."""
        variables = self.expander.variables.maps[-1]
        new = self._assigned(variables.get(name), operator, text)
        if new and (is_override or not variables.get(name, new).is_override):
            variables[name] = new._replace(is_override=is_override)

    def assign_for_target(self, name: str, operator: str, text: str) -> None:
        """Set a variable in the innermost scope. An addition waits for the recipe, and its `$@`."""
        old = self.expander.variables.get(name)
        if old and old.is_simple:
            old = Variable(old.text.replace("$", "$$"))
        if new := self._assigned(old, operator, text):
            self.expander.variables[name] = new

    def _assigned(self, old: Variable | None, operator: str, text: str) -> Variable | None:
        """Return a variable after `=`, `:=`, `?=`, `+=` or `!=`, or None if it stays as it is."""
        expand = self.expander.expand
        self._budget.spend(50 + len(old.text if old else "") // 100)
        if operator == "+=" and old:
            addition = expand(text) if old.is_simple else text
            joined = f"{old.text} {addition}" if old.text else addition
            return Variable(joined, old.is_simple) if addition else None
        if operator == "!=":
            return Variable(expand(f"$(shell {text})"))
        if operator.endswith(":="):
            return Variable(expand(text), is_simple=True)
        return None if operator == "?=" and old else Variable(text)

    def _parse(self, data: bytes) -> Makefile:
        """Return a file's statements, paying beforehand for each word and reference in them."""
        self._budget.spend(1000 + 5 * len(data) + 150 * len(data.split()) + 700 * data.count(b"$"))
        return Makefile(data)

    def _evaluate(self, text: str) -> None:
        self._read(self._parse(text.encode(errors="surrogateescape")), None)

    def _read(self, makefile: Makefile, path: str | None) -> None:
        """Carry out each statement whose conditions hold. Text from `eval` has no `path`.

        A branch lists the conditionals around a statement, each by its offset and with the outcome
        that leads there. That of a conditional ends in the conditional itself.
        """
        outcomes: dict[int, bool] = {}
        for index, start in enumerate(makefile.starts):
            branch = makefile.branch_at(start)
            self._budget.spend(900 + 5 * len(branch))
            if path:
                self.expander.place = Notice("", path, makefile.lines.line(start))
            if not all(outcomes.get(at) == needed for at, needed in branch if at != start):
                continue
            if branch and branch[-1][0] == start:
                outcomes[start] = self._holds(makefile, makefile.statement(index))
            else:
                self._execute(makefile, makefile.statement(index))

    def _holds(self, makefile: Makefile, conditional: Statement) -> bool:
        """Return whether a condition holds. Where only a shell could tell, guess and warn."""
        condition, expand = conditional.condition, self.expander.expand
        if condition is None:  # It is for another make.
            return self._guess(makefile, conditional, outcome=False)
        if condition.is_comparison:
            left, right = map(expand, makefile.compared_by(conditional))
        else:
            variable = self.expander.variables.get(expand(condition.left).strip(), Variable(""))
            left, right = variable.text, ""
        wants_equal = condition.operator in ("==", "not defined")
        if not PLACEHOLDER.search(left + right):
            return (left == right) == wants_equal
        is_equal = assuming_no(left) == assuming_no(right)
        return self._guess(makefile, conditional, outcome=is_equal == wants_equal)

    def _guess(self, makefile: Makefile, conditional: Statement, *, outcome: bool) -> bool:
        """Return `outcome`, unless only the other branch builds anything, as here:

        ifeq ($(shell find /usr -name libcuda.so),)
          $(error The driver is missing)
        """
        decides_settings = False
        for statement in self._statements_under(makefile, conditional):
            line = makefile.text[statement.start : statement.end].strip()
            at, side = statement.branch[-1]
            if at == conditional.start and _WAIVES.match(line):
                return not side
            if at == conditional.start and line.startswith("$(error"):
                outcome = not side
            is_message = line.startswith(("$(info", "$(warning", "$(error")) or _WAIVES.match(line)
            decides_settings |= not (is_message or statement.kind is Kind.CONDITIONAL)
        if decides_settings:
            self.expander.warn_of_guess(conditional.test, outcome)
        return outcome

    def _statements_under(self, makefile: Makefile, conditional: Statement) -> Iterator[Statement]:
        for index in range(makefile.index_at(conditional.start) + 1, len(makefile.starts)):
            self._budget.spend(300)
            if conditional.start not in dict(makefile.statement(index).branch):
                return
            yield makefile.statement(index)

    def _execute(self, makefile: Makefile, statement: Statement) -> None:
        """Carry out one statement: set a variable, add a rule or a recipe, or obey a directive."""
        text = makefile.value(statement)
        match statement.kind:
            case Kind.CONDITIONAL:
                pass
            case Kind.RECIPE if self._open_rule:
                self._open_rule.recipe.append((text, self.expander.place))
            case Kind.RECIPE:  # The rule above it is in a branch that is not taken.
                self._evaluate(text.lstrip())
            case Kind.ASSIGNMENT | Kind.APPEND | Kind.DEFINE:
                self._open_rule = None
                name, operator = self.expander.expand(statement.name), makefile.operator(statement)
                if READ_BY_COMPILERS.fullmatch(name):
                    self.expander.warn(f"what {name} gives to the compiler is left out")
                if text == _ONLY_PRINT:
                    self.expander.warn("it may only print its commands on x86 Linux; they are used")
                else:
                    self.assign(name, operator, text, is_override=makefile.overrides(statement))
            case Kind.RULE if not statement.name.startswith("vpath "):
                self._add_rule(self._file_names(self.expander.expand(statement.name)), text)
            case _:
                line = makefile.value(statement._replace(kind=Kind.OTHER))
                self._read_directive(self.expander.expand(line))

    def _add_rule(self, targets: list[str], rest: str) -> None:
        """Add a rule, or a target-specific variable such as `debug: FLAGS += -g`."""
        head = rest[: len(hide_calls(rest).partition(";")[0])]
        if "=" in hide_calls(head):
            self._add_target_variable(targets, rest.lstrip())
            return
        place = self.expander.place
        pattern, _, prerequisites = self.expander.expand(head).rpartition(":")
        names, order_only = map(self._file_names, prerequisites.partition("|")[::2])
        rule = Rule(targets, names, place, order_only, pattern.strip() or None)
        if len(targets) == 1 and (suffixes := _SUFFIX_RULE.fullmatch(targets[0])):
            rule = Rule([f"%{suffixes[2]}"], [f"%{suffixes[1]}"], place)
        if head != rest:
            rule.recipe.append((rest[len(head) + 1 :], place))
        self.rules.append(rule)
        self._open_rule = rule

    def _add_target_variable(self, targets: list[str], assignment: str) -> None:
        line = self._parse(assignment.encode(errors="surrogateescape"))
        for statement in line.statements():
            operator, text = line.operator(statement), line.value(statement)
            if operator.endswith(":="):
                operator, text = "=", self.expander.expand(text).replace("$", "$$")
            setting = self.expander.expand(statement.name), operator, text
            for target in targets:
                self.target_variables.setdefault(target, []).append(setting)

    def _file_names(self, text: str) -> list[str]:
        self._budget.spend(100 * len(text.split()))
        names = map(self.expander.shell.expand_wildcards, text.split())
        return [posixpath.normpath(name) for matches in names for name in matches]

    def _read_directive(self, line: str) -> None:
        """Carry out an expanded line that is no assignment, rule or conditional."""
        match line.split():
            case ["include" | "-include" | "sinclude" as directive, *names]:
                place = self.expander.place
                for name in names:
                    self._include(name, is_optional=directive != "include")
                    self.expander.place = place
            case ["vpath", _, *folders]:
                self.search_path += ":".join(folders).split(":")
            case ["undefine", name]:
                self.expander.variables.pop(name, None)
            case ["export" | "unexport", *_]:
                pass
            case [first, *_] if not PLACEHOLDER.match(first):
                self.expander.warn(f"{shown(line)} is not understood, and is left out")

    def _include(self, pattern: str, *, is_optional: bool) -> None:
        names = self.expander.shell.files_matching(pattern)
        if not names and (not is_optional or PLACEHOLDER.search(pattern)):
            self.expander.warn(f"cannot read {shown(pattern)}, as it is not there")
        elif not names and not _DEPENDENCY_FILE.search(pattern):
            self.absent_includes[posixpath.normpath(pattern)] = self.expander.place
        for name in names:
            path = os.path.normpath(os.path.join(self.folder, name))
            try:
                makefile = self._parse(check_size(store.read(path), path))
            except (OSError, SamplesInfoError) as error:
                self.expander.warn(f"cannot read {quoted(name)}, as {error}")
                continue
            self.assign("MAKEFILE_LIST", "+=", name)
            with self._budget.nested():
                self._read(makefile, path)
