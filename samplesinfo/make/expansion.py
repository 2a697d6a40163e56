"""Expand make's variables and functions. What only a shell could tell becomes an unknown."""

import glob
import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from samplesinfo.buildfiles.readers.make_words import hide_calls
from samplesinfo.errors import MAX_BYTES, MAX_DEPTH, ParseError

UNKNOWN = re.compile("\0([0-9]+)\0")
"""Stands in a text for what could not be worked out. The number is its index in `unknowns`."""

_REFERENCE = re.compile(r"\$ (?: \0++ | . )", re.VERBOSE)  # In a text whose calls are hidden.
_FUNCTION_CALL = re.compile(
    r"(?P<name> [a-z-]++ ) \s++ (?P<arguments> .* )", re.VERBOSE | re.DOTALL
)
_MOST_REFERENCES = 200_000

# What the shell answers on x86 Linux, to the questions that Makefiles ask about the machine.
_ANSWERS = {
    "arch": "x86_64",
    "getconf LONG_BIT": "64",
    "pwd": ".",
    "uname": "Linux",
    "uname -m": "x86_64",
    "uname -p": "x86_64",
    "uname -s": "Linux",
}


def stem_of(pattern: str, word: str) -> str | None:
    """Return what the `%` of a pattern stands for in a word, or None if it does not match."""
    start, percent, end = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = len(word) >= len(start + end) and word.startswith(start) and word.endswith(end)
    return word[len(start) : len(word) - len(end)] if fits else None


def _patsubst(pattern: str, replacement: str, text: str) -> list[str]:
    stems = ((word, stem_of(pattern.strip(), word)) for word in text.split())
    return [word if stem is None else replacement.replace("%", stem, 1) for word, stem in stems]


def _matching(patterns: str, text: str, *, wanted: bool) -> list[str]:
    plain = set(patterns.split())
    wild = [pattern for pattern in plain if "%" in pattern]

    def matches(word: str) -> bool:
        return word in plain or any(stem_of(pattern, word) is not None for pattern in wild)

    return [word for word in text.split() if matches(word) == wanted]


def _from_here(text: str) -> list[str]:
    """Stand in for an absolute path by one that still holds when the folder is moved."""
    return [posixpath.join(".", word) for word in text.split()]


# The functions whose arguments are all expanded first. Each returns words.
_FUNCTIONS: dict[str, Callable[..., list[str]]] = {
    "abspath": _from_here,
    "addprefix": lambda prefix, text: [prefix + word for word in text.split()],
    "addsuffix": lambda suffix, text: [word + suffix for word in text.split()],
    "basename": lambda text: [posixpath.splitext(word)[0] for word in text.split()],
    "dir": lambda text: [(posixpath.dirname(word) or ".") + "/" for word in text.split()],
    "filter": lambda patterns, text: _matching(patterns, text, wanted=True),
    "filter-out": lambda patterns, text: _matching(patterns, text, wanted=False),
    "findstring": lambda part, text: [part] if part in text else [],
    "firstword": lambda text: text.split()[:1],
    "lastword": lambda text: text.split()[-1:],
    "notdir": lambda text: [posixpath.basename(word) for word in text.split()],
    "patsubst": _patsubst,
    "realpath": _from_here,
    "sort": lambda text: sorted(set(text.split())),
    "strip": lambda text: text.split(),
    "subst": lambda old, new, text: [text.replace(old, new) if old else text + new],
    "suffix": lambda text: [posixpath.splitext(word)[1] for word in text.split()],
    "word": lambda number, text: text.split()[int(number) - 1 : int(number)],
    "words": lambda text: [str(len(text.split()))],
}


class Variable(NamedTuple):
    text: str
    is_expanded: bool = False
    """Whether it was expanded when it was set, as with `:=`, and is not again."""


class Expander:
    """The variables of a Makefile in `folder`. Raises ParseError where they grow without bound."""

    def __init__(self, folder: str, defaults: Mapping[str, str]) -> None:
        self.variables = ChainMap({name: Variable(text) for name, text in defaults.items()})
        self.unknowns: list[str] = []
        """How each was written."""
        self.evaluated: list[str] = []
        """The text of each `$(eval ...)`, for the caller to deal with."""
        self._folder = folder
        self._depth = self._references = 0

    def expand(self, text: str) -> str:
        text = re.sub(r"\s*\\\r?\n\s*", " ", text)
        if "$" not in text:
            return text
        pieces: list[str] = []
        done = size = 0
        for reference in _REFERENCE.finditer(hide_calls(text)):
            start, end = reference.span()
            value = self._value_of(text[start:end])
            # Without a folder that comes from the environment, a path would name another place.
            starts_path = text.endswith(("-I", "-L"), 0, start) or text.startswith("/", end)
            if starts_path and not value and text[start:end].strip("$(){}") not in self.variables:
                value = self.unknown(text[start:end])
            pieces += [text[done:start], value]
            done, size = end, size + len(value)
            self._check_growth(size)
        return "".join([*pieces, text[done:]])

    def unknown(self, written: str) -> str:
        self.unknowns.append(written)
        return f"\0{len(self.unknowns) - 1}\0"

    def as_written(self, text: str) -> str:
        """Return an expanded text with each unknown as the Makefile has it."""
        return UNKNOWN.sub(lambda match: self.unknowns[int(match[1])], text)

    @contextmanager
    def scope(self, values: Mapping[str, str]) -> Iterator[None]:
        """Give some variables these values for a while."""
        own = {name: Variable(text, is_expanded=True) for name, text in values.items()}
        self.variables = self.variables.new_child(own)
        try:
            yield
        finally:
            self.variables = self.variables.parents

    def files_matching(self, pattern: str) -> list[str]:
        if pattern.startswith(("//", "\\\\")) or "\0" in pattern:  # Windows would ask a server.
            return []
        return sorted(path.replace("\\", "/") for path in glob.glob(pattern, root_dir=self._folder))

    def _check_growth(self, size: int) -> None:
        if size > MAX_BYTES or self._references > _MOST_REFERENCES or self._depth > MAX_DEPTH:
            raise ParseError("its variables refer to themselves, or grow too large")

    def _value_of(self, reference: str) -> str:
        if reference == "$$":
            return "$"
        inside = reference[2:-1] if reference[1] in "({" else reference[1]
        self._references += 1
        self._depth += 1
        try:
            self._check_growth(0)
            call = _FUNCTION_CALL.match(inside)
            value = self._call(*call.groups()) if call else self._variable(self.expand(inside))
        finally:
            self._depth -= 1
        return self.unknown(reference) if value is None else value

    def _variable(self, reference: str) -> str:
        name, _, substitution = reference.partition(":")
        variable = self.variables.get(name, Variable(""))
        text = variable.text if variable.is_expanded else self.expand(variable.text)
        old, equals, new = substitution.partition("=")
        if not equals:
            return text
        percent = "" if "%" in old else "%"
        return " ".join(_patsubst(percent + old, percent + new, text))

    def _call(self, name: str, text: str) -> str | None:
        """Return a function's result, or None if it cannot be known."""
        if name in _FUNCTIONS:
            function = _FUNCTIONS[name]
            arguments = list(map(self.expand, split_arguments(text, function.__code__.co_argcount)))
            if len(arguments) > 1:  # The result can be as long as one argument times another.
                self._check_growth(len(arguments[-2]) * len(arguments[-1]) // 100)
            try:
                return " ".join(function(*arguments))
            except (TypeError, ValueError):  # An argument is missing, or is not a number.
                return None
        match name:
            case "info" | "warning" | "error":
                return ""
            case "eval":
                self.evaluated.append(self.expand(text))
                return ""
            case "shell":
                return _answer_of_shell(self.expand(text))
            case "wildcard":
                patterns = self.expand(text).split()
                return " ".join(path for each in patterns for path in self.files_matching(each))
        return self._control(name, split_arguments(text, 3 if name in ("if", "foreach") else 0))

    def _control(self, name: str, arguments: list[str]) -> str | None:
        """Return the result of a function that expands only some of its arguments."""
        values = (self.expand(argument).strip() for argument in arguments)
        match name, arguments:
            case "if", [_, then, *otherwise]:
                return self.expand(then if next(values) else "".join(otherwise))
            case "or", _:
                return next(filter(None, values), "")
            case "and", [*_, last]:
                return self.expand(last).strip() if all(values) else ""
            case "foreach", [_, _, body]:
                variable, words = next(values), next(values).split()
                return " ".join(self._expand_with({variable: word}, body) for word in words)
            case "call", _:
                numbered = {str(number): value for number, value in enumerate(values)}
                return self._expand_with(numbered, f"$({numbered['0']})")
        return None

    def _expand_with(self, values: Mapping[str, str], text: str) -> str:
        self._references += 1 + len(text) // 100
        self._check_growth(0)
        with self.scope(values):
            return self.expand(text)


def split_arguments(text: str, most: int) -> list[str]:
    """Split a call's arguments at the commas outside other calls; with `most`, into no more."""
    arguments, start = [], 0
    for hidden in hide_calls(text).split(",", most - 1):
        arguments.append(text[start : start + len(hidden)])
        start += len(hidden) + len(",")
    return arguments


def _answer_of_shell(command: str) -> str | None:
    question, _, rest = command.partition("|")
    words = [word for word in question.split() if not word.startswith("2>")]
    match words:
        case ["which", program] | ["command", "-v", program] if not rest:
            return program
    answer = _ANSWERS.get(" ".join(words))
    if answer and re.search(r"^\s*tr\b.*(?:upper.*lower|A-Z.*a-z)", rest):
        return answer.lower()
    return None if rest else answer
