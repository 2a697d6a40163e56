"""Expand make's variables and functions. What only a shell could tell becomes an unknown."""

import glob
import os
import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import NamedTuple

from samplesinfo.builds.readers.makefile_words import hide_calls
from samplesinfo.errors import MAX_BYTES, MAX_DEPTH, ParseError

UNKNOWN = re.compile("\0([0-9]+)\0")
"""Stands in a text for what could not be worked out. The number is its index in `unknowns`."""

TOOLKIT = "/usr/local/cuda"

_BEFORE_A_PATH = ("-I", "-L", "-I ", "-L ", "-isystem ")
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
    "uname -a": "Linux x86_64 GNU/Linux",
    "uname -m": "x86_64",
    "uname -p": "x86_64",
    "uname -s": "Linux",
}
_FIND_BY_NAME = re.compile(
    r"""
    find [ ] (?P<folders> (?: [\w./] [\w./+-]*+ [ ] )++ ) (?: -type [ ] f [ ] )?
    -name [ ] [^\s]++ (?: [ ] -or? [ ] -name [ ] [^\s]++ )*+ (?: [ ] -type [ ] f )?
    """,
    re.VERBOSE,
)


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


def _folder_of(word: str) -> str:
    """Return what `dir` does. A name that ends in dots stands for an absolute path."""
    folder, name = posixpath.split(word)
    return f"{word}/../" if name in (".", "..") else f"{folder or '.'}/"


# The functions whose arguments are all expanded first. Each returns words.
_FUNCTIONS: dict[str, Callable[..., list[str]]] = {
    "abspath": _from_here,
    "addprefix": lambda prefix, text: [prefix + word for word in text.split()],
    "addsuffix": lambda suffix, text: [word + suffix for word in text.split()],
    "basename": lambda text: [posixpath.splitext(word)[0] for word in text.split()],
    "dir": lambda text: list(map(_folder_of, text.split())),
    "filter": lambda patterns, text: _matching(patterns, text, wanted=True),
    "filter-out": lambda patterns, text: _matching(patterns, text, wanted=False),
    "findstring": lambda part, text: [part] if part in text else [],
    "firstword": lambda text: text.split()[:1],
    "lastword": lambda text: text.split()[-1:],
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
        """Return a text with each reference replaced by its value."""
        text = re.sub(r"\s*\\\r?\n\s*", " ", text)
        if "$" not in text:
            return text
        pieces: list[str] = []
        done = size = 0
        for reference in _REFERENCE.finditer(hide_calls(text)):
            start, end = reference.span()
            value = self._value_of(text[start:end])
            # Without a folder that comes from the environment, a path would name another place.
            starts_path = text.endswith(_BEFORE_A_PATH, 0, start) or text.startswith("/", end)
            if starts_path and not value and text[start:end].strip("$(){}") not in self.variables:
                value = self.unknown(text[start:end])
            pieces += [text[done:start], value]
            done, size = end, size + len(value)
            self._check_growth(size)
        return "".join([*pieces, text[done:]])

    def unknown(self, written: str) -> str:
        """Return a new marker for something that cannot be worked out."""
        self.unknowns.append(self.as_written(written))
        return f"\0{len(self.unknowns) - 1}\0"

    def as_written(self, text: str) -> str:
        """Return an expanded text with each unknown as the Makefile has it."""
        return UNKNOWN.sub(lambda match: self.unknowns[int(match[1])], text)

    def is_probe(self, text: str) -> bool:
        """Tell whether each unknown in a text is the very answer of a shell command."""
        written = (self.unknowns[int(number)] for number in UNKNOWN.findall(text))
        return all(each[2:].startswith("shell") for each in written)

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

    def names_for(self, word: str) -> list[str]:
        """Return the files that a word's wildcards match, or else the word, as a shell does."""
        has_wildcards = glob.escape(word) != word
        return (self.files_matching(word) if has_wildcards else []) or [word]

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
        """Return the value of `NAME`, or of a substitution reference such as `NAME:.cu=.o`."""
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
                result = " ".join(function(*arguments))
            except (TypeError, ValueError):  # An argument is missing, or is not a number.
                return None
            loses_unknowns = "\0" in arguments[-1] and "\0" not in result
            return None if loses_unknowns else result
        match name:
            case "info" | "warning" | "error":
                return ""
            case "eval":
                self.evaluated.append(self.expand(text))
                return ""
            case "shell":
                return self._answer_of_shell(self.expand(text))
            case "notdir":
                return " ".join(map(self._name_of, self.expand(text).split()))
            case "wildcard":
                patterns = self.expand(text)
                paths = (path for each in patterns.split() for path in self.files_matching(each))
                return None if "\0" in patterns else " ".join(paths)
        return self._call_lazily(name, split_arguments(text, 3 if name in ("if", "foreach") else 0))

    def _name_of(self, word: str) -> str:
        """Return what `notdir` does. A name that ends in dots stands for an absolute path."""
        if posixpath.basename(word) in (".", ".."):
            return os.path.basename(os.path.abspath(os.path.join(self._folder, word)))
        return posixpath.basename(word)

    def _answer_of_shell(self, command: str) -> str | None:
        """Return what a command prints on x86 Linux, or None if it would have to be run."""
        before_pipe, _, rest = command.partition("|")
        words = [word for word in before_pipe.split() if not word.startswith("2>")]
        question = " ".join(words)
        if rest:
            lowers_case = re.search(r"^\s*tr\b.*(?:upper.*lower|A-Z.*a-z)", rest)
            return _ANSWERS[question].lower() if lowers_case and question in _ANSWERS else None
        match words:
            case ["which", program] | ["command", "-v", program]:
                return f"{TOOLKIT}/bin/nvcc" if program == "nvcc" else program
            case ["dirname", path] if path.startswith(TOOLKIT):
                return posixpath.dirname(path)
            case _ if find := _FIND_BY_NAME.fullmatch(question):
                patterns = [each.strip("\"'\\") for each in re.findall(r"-name (\S+)", question)]
                return self._find_files(find["folders"].split(), patterns)
        return _ANSWERS.get(question)

    def _find_files(self, folders: list[str], patterns: list[str]) -> str | None:
        """Return what `find` prints, unless it would search outside the Makefile's folder."""
        if any(each.startswith("/") or ".." in each for each in folders):
            return None
        home = os.path.join(self._folder, "")
        paths = (
            os.path.join(folder, name).removeprefix(home).replace(os.sep, "/")
            for start in folders
            for folder, _, names in os.walk(home + start)
            for name in names
            if any(fnmatchcase(name, pattern) for pattern in patterns)
        )
        return " ".join(sorted(paths))

    def _call_lazily(self, name: str, arguments: list[str]) -> str | None:
        """Return the result of a function that expands only some of its arguments."""
        values = (self.expand(argument).strip() for argument in arguments)
        match name, arguments:
            case "if", [_, then, *otherwise]:
                condition = next(values)
                chosen = then if condition else "".join(otherwise)
                return self.expand(chosen) if self.is_probe(condition) else None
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
