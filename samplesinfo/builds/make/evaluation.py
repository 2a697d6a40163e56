"""Follow a Makefile's statements as make does when it reads one, to its variables and rules."""

import os
import posixpath
import re
from dataclasses import dataclass, field

from samplesinfo.builds.make.expansion import TOOLKIT, UNKNOWN, Expander, Variable
from samplesinfo.builds.readers.base import Condition, Kind, Statement
from samplesinfo.builds.readers.makefile import Makefile
from samplesinfo.builds.readers.makefile_words import hide_calls
from samplesinfo.errors import MAX_DEPTH, Notice, SamplesInfoError, check_size, quoted
from samplesinfo.storage import store

_MESSAGES = ("$(info", "$(warning", "$(error")
_SWITCH = "SAMPLE_ENABLED"

# make's own, and what the environment of a usual machine adds.
_DEFAULTS = {
    "AR": "ar",
    "ARFLAGS": "rv",
    "CC": "cc",
    "COMPILE.c": "$(CC) $(CFLAGS) $(CPPFLAGS) -c",
    "COMPILE.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) -c",
    "COMPILE.cpp": "$(COMPILE.cc)",
    "CXX": "g++",
    "LINK.c": "$(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS)",
    "LINK.cc": "$(CXX) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS)",
    "LINK.cpp": "$(LINK.cc)",
    "LINK.o": "$(CC) $(LDFLAGS)",
    "MAKE": "make",
    "OUTPUT_OPTION": "-o $@",
    "RM": "rm -f",
    "CURDIR": ".",
    "PWD": ".",
    "CUDA_HOME": TOOLKIT,
    "CUDA_PATH": TOOLKIT,
    "EXEC": "",  # Where a probe finds something missing, NVIDIA's Makefiles would make it `echo`.
}
_SUFFIX_RULE = re.compile(r"(\.c|\.cc|\.cpp|\.cxx|\.cu)(\.o|\.ptx|\.fatbin|)")


@dataclass
class Rule:
    """A rule, with its targets and prerequisites expanded."""

    targets: list[str]
    prerequisites: list[str]
    order_only: list[str] = field(default_factory=list)
    pattern: str | None = None
    """Of a static pattern rule, what gives each target its stem."""
    recipe: list[tuple[str, Notice]] = field(default_factory=list)
    """Each line as it is written, with its place."""


class Evaluation:
    """The variables and rules of the Makefile at `path`, and of the files that it includes.

    A probe by the shell is taken to find what it looks for. Raises OSError or SamplesInfoError if
    the Makefile cannot be read.
    """

    def __init__(self, path: str) -> None:
        self.folder = os.path.dirname(path) or os.curdir
        self.expander = Expander(self.folder, _DEFAULTS)
        self.rules: list[Rule] = []
        self.search_path: list[str] = []
        """The folders that `vpath` names."""
        self.target_variables: dict[str, list[tuple[str, str, str]]] = {}
        """For each target, the name, operator and value of the variables that are set for it."""
        self.warnings: list[Notice] = []
        self.has_guessed = False
        """Whether a condition that decides settings could not be worked out."""
        self._files: set[str] = set()
        self._overridden: set[str] = set()
        self._read_file(os.path.basename(path), depth=0)

    def assign(self, name: str, operator: str, text: str) -> None:
        """Set a variable as `=`, `:=`, `?=`, `+=` or `!=` does."""
        variables, expand = self.expander.variables, self.expander.expand
        old = variables.get(name)
        if operator == "!=":
            operator, text = ":=", f"$(shell {text})"
        if operator == "+=" and old:
            addition = expand(text) if old.is_expanded else text
            variables[name] = old._replace(text=f"{old.text} {addition}".strip())
            check_size(variables[name].text.encode(errors="replace"), None)
        elif operator.endswith(":="):
            variables[name] = Variable(expand(text), is_expanded=True)
        elif operator != "?=" or not old:
            variables[name] = Variable(text)

    def _read_file(self, name: str, depth: int) -> None:
        path = os.path.normpath(os.path.join(self.folder, name))
        if os.path.realpath(path) not in self._files and depth < MAX_DEPTH:
            self._files.add(os.path.realpath(path))
            self.assign("MAKEFILE_LIST", "+=", name)
            self._read_statements(Makefile(check_size(store.read(path), path)), path, depth)

    def _read_statements(self, makefile: Makefile, path: str, depth: int) -> None:
        """Carry out each statement whose conditions hold."""
        verdicts: dict[int, bool] = {}

        def holds(condition: int) -> bool:
            """Test a condition when its first statement is reached, which is right after it."""
            if condition not in verdicts:
                statement = makefile.statement_at(condition)
                test = statement.test
                verdicts[condition], is_a_guess = self._test(statement.condition)
                if is_a_guess and _decides_settings(makefile, condition):
                    self.has_guessed = True
                    cause = f"cannot tell whether {quoted(test)}; the two sides are taken to differ"
                    self.warnings.append(Notice(cause, path, makefile.lines.line(condition)))
            return verdicts[condition]

        for index, start in enumerate(makefile.starts):
            if all(holds(condition) == side for condition, side in makefile.branch_at(start)):
                place = Notice("", path, makefile.lines.line(start))
                self._execute(makefile, makefile.statement(index), place, depth)

    def _test(self, condition: Condition | None) -> tuple[bool, bool]:
        """Return whether a condition holds, and whether that is a guess."""
        expand = self.expander.expand
        if condition is None:  # It is for another make.
            return False, False
        if not condition.is_comparison:
            variable = self.expander.variables.get(expand(condition.left).strip())
            return bool(variable and variable.text) != condition.is_negated, False
        left, right = expand(condition.left).strip(), expand(condition.right).strip()
        has_empty_side = not left.strip("\"'") or not right.strip("\"'")
        is_probe = has_empty_side and self.expander.is_probe(left + right)
        is_a_guess = bool(UNKNOWN.search(left + right)) and not is_probe
        return (left == right) != condition.is_negated, is_a_guess

    def _execute(self, makefile: Makefile, statement: Statement, place: Notice, depth: int) -> None:
        text = makefile.value(statement).replace("\0", "")
        match statement.kind:
            case Kind.ASSIGNMENT | Kind.APPEND:
                name = self.expander.expand(statement.name)
                if makefile.overrides(statement):
                    self._overridden.add(name)
                elif name in self._overridden:
                    return
                self.assign(name, makefile.operator(statement), text.strip().replace("\\#", "#"))
            case Kind.DEFINE:
                self.assign(statement.name, "=", "\n".join(text.splitlines()[1:-1]))
            case Kind.RULE if not statement.name.startswith("vpath "):
                self._add_rule(statement.name, text, place)
            case Kind.RECIPE if self.rules:
                self.rules[-1].recipe.append((text, place))
            case Kind.OTHER | Kind.RULE:
                line = makefile.text[statement.start : statement.end].replace("\0", "")
                self._read_directive(self.expander.expand(line).split(), place, depth)
        while self.expander.evaluated and depth < MAX_DEPTH:
            evaluated = self.expander.as_written(self.expander.evaluated.pop(0))
            self._read_evaluated(Makefile(evaluated.encode(errors="replace")), place, depth + 1)

    def _read_evaluated(self, makefile: Makefile, place: Notice, depth: int) -> None:
        waiting, self.expander.evaluated = self.expander.evaluated, []
        self._read_statements(makefile, place.path or "", depth)
        self.expander.evaluated = waiting

    def _add_rule(self, written_targets: str, rest: str, place: Notice) -> None:
        """Add a rule, or a target-specific variable such as `debug: FLAGS += -g`."""
        targets = self._file_names(self.expander.expand(written_targets))
        head = rest[: len(hide_calls(rest).partition(";")[0])]
        if "=" in hide_calls(head):
            line = Makefile(rest.strip().encode(errors="replace"))
            for each in (s for s in line.statements() if s.kind in (Kind.ASSIGNMENT, Kind.APPEND)):
                setting = each.name, line.operator(each), line.value(each).strip()
                for target in targets:
                    self.target_variables.setdefault(target, []).append(setting)
            return

        pattern, _, prerequisites = self.expander.expand(head).rpartition(":")
        names, _, order_only = prerequisites.partition("|")
        rule = Rule(targets, self._file_names(names), order_only.split(), pattern.strip() or None)
        if len(targets) == 1 and (suffixes := _SUFFIX_RULE.fullmatch(targets[0])):
            rule = Rule([f"%{suffixes[2]}"], [f"%{suffixes[1]}"])
        if head != rest:
            rule.recipe.append((rest[len(head) + 1 :], place))
        self.rules.append(rule)

    def _file_names(self, text: str) -> list[str]:
        names = (name for word in text.split() for name in self.expander.names_for(word))
        return list(map(posixpath.normpath, names))

    def _read_directive(self, words: list[str], place: Notice, depth: int) -> None:
        match words:
            case ["include" | "-include" | "sinclude" as directive, *names]:
                for name in names:
                    self._include(name, place if directive == "include" else None, depth)
            case ["vpath", _, *folders]:
                self.search_path += ":".join(folders).split(":")
            case ["undefine", name]:
                self.expander.variables.pop(name, None)

    def _include(self, name: str, place: Notice | None, depth: int) -> None:
        """Read another file. `place` is None if the Makefile does not mind its absence."""
        try:
            if paths := self.expander.files_matching(name):
                for path in paths:
                    self._read_file(path, depth + 1)
                return
            cause = "it is not there"
        except (OSError, SamplesInfoError) as error:
            cause = str(error)
        if place:
            included = quoted(self.expander.as_written(name))
            self.warnings.append(place._replace(message=f"cannot read {included}, as {cause}"))


def _decides_settings(makefile: Makefile, condition: int) -> bool:
    """Tell whether a conditional does more than print, and switch the whole sample on or off."""
    indexes = range(makefile.index_at(condition) + 1, len(makefile.starts))
    for statement in map(makefile.statement, indexes):
        if condition not in dict(statement.branch):
            break
        is_message = makefile.value(statement).lstrip().startswith(_MESSAGES)
        if not (is_message or statement.kind is Kind.CONDITIONAL or statement.name == _SWITCH):
            return True
    return False
