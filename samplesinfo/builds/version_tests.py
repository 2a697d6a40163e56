"""Tests of the toolkit's version, by which one build file serves several toolkits."""

import operator
import re

from samplesinfo.arch.toolkit import OLDEST, Toolkit
from samplesinfo.builds.readers.base import Kind, Reader, Statement, Word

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
_ONLY_ASKS_IF_SET = re.compile(
    r"""
    (?: not [ ] )? defined [ ] \w+
    | \W* \w+ \W* [=!]= [\s']*  # $(A) == nothing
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
    # In a Makefile the shell compares, and make tests what it printed.
    (?: [ ] && [ ] echo [ ] (?P<if_true> \w+ )
      | [ ] echo [ ] (?P<status> \? )
      | [ ] \| [ ] bc (?:[ ]-l)? )?
    (?: [ ] (?P<check> [=!]= ) [ ]? (?P<printed> \w* ) )?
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
    """Tells which of a file's statements are under a test of the version."""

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

    def _learn_from(self, statement: Statement) -> None:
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

    def cover(self, statement: Statement, word: Word | None) -> bool:
        """Return whether a statement, or a word in it, is under a version test."""
        return bool(self._tests_around(statement)) or self._has_own_test(statement, word)

    def let_by(self, statement: Statement, word: Word, toolkit: Toolkit) -> bool | None:
        """Return whether the version tests around a word let a toolkit by, or None if not plain."""
        tests = self._tests_around(statement)
        verdicts = [(_verdict(test, toolkit), is_true) for test, is_true in tests]
        if any(verdict is (not is_true) for verdict, is_true in verdicts):
            return False
        is_plain = all(verdict is not None for verdict, _ in verdicts)
        return True if is_plain and not self._has_own_test(statement, word) else None

    def _has_own_test(self, statement: Statement, word: Word | None) -> bool:
        """Return whether a word is in the likes of `$(if $(CUDA_GE_12),...)`."""
        is_inside = word is not None and (word.is_in_call or statement.kind is Kind.DEFINE)
        return is_inside and self._names_the_version(statement.test.lower())

    def _tests_around(self, statement: Statement) -> list[tuple[str, bool]]:
        tests = (
            (self._reader.statement_at(at).test.lower(), truth) for at, truth in statement.branch
        )
        return [(test, is_true) for test, is_true in tests if self._is_version_test(test)]

    def _is_version_test(self, test: str) -> bool:
        if _NAMES_A_RELEASE.search(test) or _names_any(self._flags, test):
            return True
        if _HAS_A_RELEASE.search(test) and _NAMES_THE_TOOLKIT.search(test):
            return True
        return self._names_the_version(test) and not _ONLY_ASKS_IF_SET.fullmatch(test)

    def _names_the_version(self, text: str) -> bool:
        is_worked_out = _names_any(self._derived, text) or _names_any(self._flags, text)
        return is_worked_out or bool(_NAMES_THE_VERSION.search(text))


def _names_any(variables: set[str], text: str) -> bool:
    return bool(variables) and not variables.isdisjoint(re.findall(r"\w+", text))


def _verdict(test: str, toolkit: Toolkit) -> bool | None:
    """Return what a test gives with this toolkit, or None if that is not plain."""
    words = " ".join(_NOISE.sub(" ", test).split())
    if re.search(r"\bnot\s*\(", test) or (" and " in words and " or " in words):
        return None  # What goes with what then depends on brackets, and on the language.
    alternatives = [
        [_compare(comparison, toolkit) for comparison in alternative.split(" and ")]
        for alternative in words.split(" or ")
    ]
    if any(map(all, alternatives)):
        return True
    return False if all(False in alternative for alternative in alternatives) else None


def _compare(comparison: str, toolkit: Toolkit) -> bool | None:
    match = _COMPARISON.fullmatch(comparison)
    if match is None or match["operator"] not in _OPERATORS:
        return None
    variable, compare = match["variable"], _OPERATORS[match["operator"]]
    if not _IS_THE_VERSION.fullmatch(variable):
        return None
    asked = tuple(map(int, match["number"].split(".")))
    ours: tuple[int, ...] = toolkit.release[: len(asked)]
    is_exact = "major" in variable or (len(asked) == 2 and match["operator"] in ("=", "==", "!="))
    if asked[0] >= OLDEST[0] * 1000:  # As cuda.h has it: 12080 is 12.8.
        ours, is_exact = (toolkit.major * 1000 + toolkit.release[1] * 10,), True
    elif not OLDEST[0] <= asked[0] < 100:
        return None
    # The variable may go on, as 13.0.88 does, and then is greater than what it starts with.
    is_true: bool = compare(ours, asked)
    if not is_exact and is_true != compare((*ours, 999), asked):
        return None
    if match["check"]:
        printed_if_true = match["if_true"] or ("0" if match["status"] else "1")
        is_what_true_prints = match["printed"] == printed_if_true
        is_true = (is_true == is_what_true_prints) == (match["check"] == "==")
    return is_true != bool(match["not"])
