"""Tests of the toolkit's version, by which one build file serves several toolkits."""

import operator
import re

from samplesinfo.arch.toolkit import OLDEST, Toolkit
from samplesinfo.builds.readers.base import Condition, Kind, Reader, Statement, Word

# All these patterns are for text in lower case.
_NAMES_THE_VERSION = re.compile(
    r"""
    (?: cuda | nvcc | ctk )
    (?: (?: _?toolkit | _compiler | rt )? _?
        (?: version | ver(?![a-z]) | major | minor | (?:ge|gte?|lte?|le|eq|min|at_least) _? [0-9] )
      | \w*+ [)}"]*+ (?: \s++ (?: --version | -v\b | --list-gpu ) | /version\. )  # asks the toolkit
      | _compiler_flag
    )
    """,
    re.VERBOSE,
)
_NAMES_A_RELEASE = re.compile(r"cuda [-_]? [0-9]  # CUDA11, cuda-10.2", re.VERBOSE)
_NAMES_THE_TOOLKIT = re.compile(
    r"\b (?: cuda | toolkit ) (?: _? (?: release | rel | version | path | home | root ) )? \b",
    re.VERBOSE,
)
_HAS_A_RELEASE = re.compile(
    r"(?<![\w.]) (?: [5-9]\.[0-9] | 1[0-9] (?:\.[0-9])? ) (?!\w)", re.VERBOSE
)
# A value that is made with one of these is likely to be empty for some versions.
_DECIDES = re.compile(r"grep | filter | findstring | \$\(if | && | match | check_", re.VERBOSE)
_ASKS_IF_SET = re.compile(
    r"""
    (?: not [ ] )? defined [ ] \w+  # as in CMake
    | \W* \w+ \W* [=!]= [\s']*      # '$(A)' == '', as in MSBuild
    """,
    re.VERBOSE,
)
_TRUTH_VALUES = ("0", "1", "false", "n", "no", "off", "on", "true", "y", "yes")

_IS_THE_VERSION = re.compile(
    r"""
    (?! .* (?: minor | patch | gcc | cxx ) | cmake_v )  # not a part of it, or another program's
    (?: .* (?: ver | major | release ) .* | cuda )
    """,
    re.VERBOSE,
)
_NOISE = re.compile(
    r"""[$"'(){}\[\]\\;:] | \b (?: if | elif | then | shell | test | expr | strip ) \b""",
    re.VERBOSE,
)
_COMPARISON = re.compile(
    r"""
    (?P<not> not [ ] )? (?: echo [ ] )? (?: 0 [ ] )?  # a 0 in front stands in for an empty value
    (?P<variable> \w++ ) [ ]? (?: version_ )? (?P<operator> [<>=!]=? | -?[a-z_]+ ) [ ]?
    (?P<number> [0-9]{1,5} (?: \.[0-9]{1,5} )* )
    (?: [ ] && [ ] echo [ ] (?P<if_true> \w+ )  # how a shell prints the result
      | [ ] echo [ ] (?P<status> \? )
      | [ ] \| [ ] bc (?:[ ]-l)? )?
    """,
    re.VERBOSE,
)
_OPERATORS = {
    spelling: compare
    for compare, spellings in {
        operator.lt: "< -lt less",
        operator.le: "<= -le less_equal",
        operator.gt: "> -gt greater",
        operator.ge: ">= -ge greater_equal",
        operator.eq: "= == -eq equal",
        operator.ne: "!= -ne",
    }.items()
    for spelling in spellings.split()
}


class VersionTests:
    """Tells which of a file's statements are under a test of the version, such as this one:

    ifeq ($(CUDA_MAJOR),11)
    SMS += 35
    endif
    """

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._derived: set[str] = set()
        """Variables that are worked out from the version, as `MAJOR` might be."""
        self._flags: set[str] = set()
        """Variables that are on or off by the version, so that to ask if one is set is a test."""
        if _NAMES_THE_VERSION.search(reader.text.lower()):
            # Twice, as make lets a value refer to a variable that is set further down.
            for statement in 2 * list(reader.statements()):
                self._learn_from(statement)

    def apply_to(self, statement: Statement, word: Word | None) -> bool:
        """Return whether a statement, or a word in it, is under a version test."""
        return bool(self._tests_around(statement)) or self._has_own_test(statement, word)

    def is_active_for(self, statement: Statement, word: Word, toolkit: Toolkit) -> bool | None:
        """Return whether this toolkit takes a word's branch, or None if that is unknown."""
        is_known = not self._has_own_test(statement, word)
        for conditional, is_true in self._tests_around(statement):
            result = _evaluate(conditional, toolkit)
            if result is None:
                is_known = False
            elif result != is_true:
                return False
        return True if is_known else None

    def _learn_from(self, statement: Statement) -> None:
        """Note the variable that a statement sets, if its value depends on the version."""
        if not statement.name or statement.kind is Kind.RULE:
            return
        source = self._reader.text[statement.start : statement.end].lower()
        name = statement.name.lower()
        value = [word.text.strip('"').lower() for word in statement.words]
        is_a_path = any("/" in word for word in value) and not re.search("shell|--ver|-v", source)
        if self._names_the_version(source) and not is_a_path:
            is_a_flag = _DECIDES.search(source) and not re.search("ver|major|minor|sms", name)
            (self._flags if is_a_flag else self._derived).add(name)
        elif len(value) == 1 and value[0] in _TRUTH_VALUES and self._tests_around(statement):
            self._flags.add(name)

    def _has_own_test(self, statement: Statement, word: Word | None) -> bool:
        """Return whether a word is in the likes of `$(if $(CUDA_GE_12),...)`."""
        is_inside = word is not None and (word.is_in_call or statement.kind is Kind.DEFINE)
        return is_inside and self._names_the_version(statement.test.lower())

    def _tests_around(self, statement: Statement) -> list[tuple[Statement, bool]]:
        """Return each version test that leads to a statement, with the result that does."""
        around = ((self._reader.statement_at(at), is_true) for at, is_true in statement.branch)
        return [(each, is_true) for each, is_true in around if self._is_version_test(each)]

    def _is_version_test(self, conditional: Statement) -> bool:
        test = conditional.test.lower()
        if _NAMES_A_RELEASE.search(test) or _names_any(self._flags, test):
            return True
        if _HAS_A_RELEASE.search(test) and _NAMES_THE_TOOLKIT.search(test):
            return True
        return self._names_the_version(test) and not _only_asks_if_set(conditional)

    def _names_the_version(self, text: str) -> bool:
        is_worked_out = _names_any(self._derived, text) or _names_any(self._flags, text)
        return is_worked_out or bool(_NAMES_THE_VERSION.search(text))


def _names_any(variables: set[str], text: str) -> bool:
    return bool(variables) and not variables.isdisjoint(re.findall(r"\w+", text))


def _only_asks_if_set(conditional: Statement) -> bool:
    """Return whether it is the likes of `ifdef CUDA_VERSION` or `ifneq ($(CUDA_VERSION),)`."""
    if condition := conditional.condition:
        return not condition.right.strip("'") and len(re.findall(r"\w+", condition.left)) == 1
    return bool(_ASKS_IF_SET.fullmatch(conditional.test.lower()))


def _plain(text: str) -> str:
    """Return only the names, operators and numbers of a test: `cuda_major -ge 12`."""
    return " ".join(_NOISE.sub(" ", text.lower()).split())


def _evaluate(conditional: Statement, toolkit: Toolkit) -> bool | None:
    """Return what a test gives with this toolkit, or None if that is unknown."""
    if conditional.condition:
        return _evaluate_condition(conditional.condition, toolkit)
    test = _plain(conditional.test)
    if re.search(r"(?i)\bnot\s*\(", conditional.test) or (" and " in test and " or " in test):
        return None  # What goes with what then depends on brackets, and on the language.
    alternatives = [
        [_evaluate_clause(clause, toolkit) for clause in alternative.split(" and ")]
        for alternative in test.split(" or ")
    ]
    if any(map(all, alternatives)):
        return True
    return False if all(False in alternative for alternative in alternatives) else None


def _evaluate_clause(clause: str, toolkit: Toolkit) -> bool | None:
    """Evaluate a plain test with no `and` or `or`. A script may test what a command prints."""
    if comparison := _COMPARISON.fullmatch(clause):
        return _compare(comparison, toolkit)
    sides = re.fullmatch(r"(.*) ([=!])= ?(\w*)", clause)
    if sides is None:
        return None
    condition = Condition(sides[1], "==" if sides[2] == "=" else "!=", sides[3])
    return _evaluate_condition(condition, toolkit)


def _evaluate_condition(condition: Condition, toolkit: Toolkit) -> bool | None:
    """Evaluate a condition that has the version on its left, or a command that compares it.

    ifeq ($(CUDA_MAJOR),12)
    ifeq ($(shell test $(CUDA_MAJOR) -ge 12 && echo y),y)
    """
    left, right = _plain(condition.left), _plain(condition.right)
    if command := _COMPARISON.fullmatch(left):
        succeeds = _compare(command, toolkit)
        printed_on_success = command["if_true"] or ("0" if command["status"] else "1")
        is_equal = None if succeeds is None else succeeds == (right == printed_on_success)
    else:
        comparison = _COMPARISON.fullmatch(f"{left} == {right}")
        is_equal = _compare(comparison, toolkit) if comparison else None
    return None if is_equal is None else is_equal != condition.is_negated


def _compare(comparison: re.Match[str], toolkit: Toolkit) -> bool | None:
    """Compare the toolkit's version with a number. Return None if the result is unknown."""
    variable, spelling = comparison["variable"], comparison["operator"]
    if spelling not in _OPERATORS or not _IS_THE_VERSION.fullmatch(variable):
        return None
    number = tuple(map(int, comparison["number"].split(".")))
    version: tuple[int, ...] = toolkit.release[: len(number)]
    is_exact = "major" in variable or (len(number) == 2 and spelling in ("=", "==", "!="))
    if number[0] >= OLDEST[0] * 1000:  # As cuda.h has it: 12080 is 12.8.
        version, is_exact = (toolkit.major * 1000 + toolkit.release[1] * 10,), True
    elif not OLDEST[0] <= number[0] < 100:
        return None
    # The variable may go on, as 13.0.88 does, and then is greater than what it starts with.
    is_true: bool = _OPERATORS[spelling](version, number)
    if not is_exact and is_true != _OPERATORS[spelling]((*version, 999), number):
        return None
    return is_true != bool(comparison["not"])
