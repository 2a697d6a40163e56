"""Expand make's variables and functions. What only a shell could tell gets a placeholder."""

import os
import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from samplesinfo.builds.make.limits import PLACEHOLDER, Budget, as_written, placeholder_for, shown
from samplesinfo.builds.make.shell import Shell, may_be_overlooked
from samplesinfo.builds.readers.makefile import join_continued_lines
from samplesinfo.builds.readers.makefile_words import hide_calls
from samplesinfo.errors import Notice

_BEFORE_A_PATH = ("-I", "-L", "-I ", "-L ", "-isystem ")
_REFERENCE = re.compile(r"\$ (?: \0++ | . )", re.VERBOSE)  # In a text whose calls are hidden.
_FUNCTION_CALL = re.compile(
    r"(?P<name> [a-z-]++ ) \s++ (?P<arguments> .* )", re.VERBOSE | re.DOTALL
)
# The answer of `which` ends in the program's name.
_SHELL_ANSWER = re.compile(rf"{PLACEHOLDER.pattern} (?: / [\w.+-]+ )?", re.VERBOSE)


def stem_of(pattern: str, word: str) -> str | None:
    """Return what the `%` of a pattern stands for in a word, or None if it does not match."""
    start, percent, end = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    fits = len(word) >= len(start + end) and word.startswith(start) and word.endswith(end)
    return word[len(start) : len(word) - len(end)] if fits else None


def assuming_no(text: str) -> str:
    """Return a text as it would be if each shell command in it found nothing."""
    is_a_count = re.search(r"grep -\w*c|wc -l", as_written(text))
    return _SHELL_ANSWER.sub("0" if is_a_count else "", text)


def _patsubst(pattern: str, replacement: str, text: str) -> list[str]:
    stems = ((word, stem_of(pattern, word)) for word in text.split())
    return [word if stem is None else replacement.replace("%", stem, 1) for word, stem in stems]


def _filter(patterns: str, text: str, *, keep: bool) -> list[str]:
    plain = set(patterns.split())
    wild = [pattern for pattern in plain if "%" in pattern]

    def matches(word: str) -> bool:
        return word in plain or any(stem_of(pattern, word) is not None for pattern in wild)

    return [word for word in text.split() if matches(word) == keep]


def _dir(word: str) -> str:
    """Return a path's folder. A name that ends in dots stands for an absolute path."""
    folder, name = posixpath.split(word)
    return f"{word}/../" if name in (".", "..") else f"{folder or '.'}/"


# The functions that need only their expanded arguments. Each returns words.
_FUNCTIONS: dict[str, Callable[..., list[str]]] = {
    # A relative path stands in for the absolute one, as it still holds when the folder is moved.
    "abspath": lambda text: [posixpath.join(".", word) for word in text.split()],
    "addprefix": lambda prefix, text: [prefix + word for word in text.split()],
    "addsuffix": lambda suffix, text: [word + suffix for word in text.split()],
    "basename": lambda text: [posixpath.splitext(word)[0] for word in text.split()],
    "dir": lambda text: list(map(_dir, text.split())),
    "filter": lambda patterns, text: _filter(patterns, text, keep=True),
    "filter-out": lambda patterns, text: _filter(patterns, text, keep=False),
    "findstring": lambda part, text: [part] if part in text else [],
    "firstword": lambda text: text.split()[:1],
    "lastword": lambda text: text.split()[-1:],
    "patsubst": _patsubst,
    "sort": lambda text: sorted(set(text.split())),
    "strip": lambda text: text.split(),
    "subst": lambda old, new, text: [text.replace(old, new) if old else text + new],
    "suffix": lambda text: [end for word in text.split() if (end := posixpath.splitext(word)[1])],
    "word": lambda number, text: text.split()[int(number) - 1 : int(number)],
    "words": lambda text: [str(len(text.split()))],
}
_NOT_KNOWN = re.compile("file|flavor|intcmp|join|let|origin|realpath|shell|value|wildcard|wordlist")


class Variable(NamedTuple):
    text: str
    is_simple: bool = False
    """Whether it was expanded when it was set, as with `:=`, and is not again."""
    is_override: bool = False


class Expander:
    """The variables of a Makefile in `folder`. `evaluate` gets the text of each `$(eval ...)`."""

    def __init__(self, folder: str, evaluate: Callable[[str], None]) -> None:
        self.variables: ChainMap[str, Variable] = ChainMap()
        self.budget = Budget()
        self.shell = Shell(folder, self.budget)
        self.place = Notice("")
        """The line that is being expanded."""
        self.warnings: list[Notice] = []
        self.has_guessed = False
        self._evaluate = evaluate

    def warn(self, message: str) -> None:
        self.warnings.append(self.place._replace(message=message))

    def warn_of_guess(self, test: str, outcome: bool) -> None:
        self.has_guessed = True
        verdict = "true" if outcome else "false"
        self.warn(f"cannot tell whether {shown(test)}; it is taken to be {verdict}")

    def expand(self, text: str) -> str:
        """Return a text with each reference replaced by its value."""
        self.budget.spend(len(text) + 5 * text.count("("))
        text = text.replace("\0", "")
        if "$" not in text:
            return text
        pieces: list[str] = []
        done = 0
        for start, end in map(re.Match.span, _REFERENCE.finditer(hide_calls(text))):
            reference = join_continued_lines(text[start:end])
            with self.budget.nested():
                value = self._value_of(reference)
            # Without a folder that comes from the environment, a path would name another place.
            starts_path = text.endswith(_BEFORE_A_PATH, 0, start) or text.startswith("/", end)
            is_unset = value == "" and reference.strip("$(){}") not in self.variables
            if value is None or (starts_path and is_unset):
                value = placeholder_for(reference)
            self.budget.spend(400 + len(value))
            pieces += [text[done:start], value]
            done = end
        return "".join([*pieces, text[done:]])

    @contextmanager
    def scope(self, values: Mapping[str, str]) -> Iterator[None]:
        """Give some variables these values for a while."""
        own = {name: Variable(text, is_simple=True) for name, text in values.items()}
        self.variables.maps.insert(0, own)
        yield
        del self.variables.maps[0]

    def _value_of(self, reference: str) -> str | None:
        """Return the value of `$(NAME)`, `$(NAME:.cu=.o)` or a call, or None if it is unknown."""
        if reference == "$$":
            return "$"
        inside = reference[2:-1] if reference[1] in "({" else reference[1]
        if call := _FUNCTION_CALL.match(inside):
            return self._call(call["name"], call["arguments"])
        name, _, substitution = self.expand(inside).partition(":")
        if PLACEHOLDER.search(name):
            return None
        variable = self.variables.get(name, Variable(""))
        text = variable.text if variable.is_simple else self.expand(variable.text)
        old, equals, new = substitution.partition("=")
        percent = "" if "%" in old else "%"
        return self._apply("patsubst", [percent + old, percent + new, text]) if equals else text

    def _call(self, name: str, text: str) -> str | None:
        """Return a function's result, or None if it is unknown."""
        if name in _FUNCTIONS:
            arguments = _split_arguments(text, _FUNCTIONS[name].__code__.co_argcount)
            return self._apply(name, list(map(self.expand, arguments)))
        if name in ("and", "call", "foreach", "if", "or"):
            most = 3 if name in ("foreach", "if") else 0
            return self._call_lazily(name, _split_arguments(text, most))
        text = self.expand(text)
        match name:
            case "eval":
                self._evaluate(text)
            case "error":
                self.warn(f"make would stop here, with {shown(text)}")
            case "shell" if (output := self.shell.output_of(text)) is not None:
                return output.replace("\n", " ")
            case "notdir":
                return " ".join(map(self._notdir, text.split()))
            case "wildcard" | "realpath" if not PLACEHOLDER.search(text):
                paths = (path for each in text.split() for path in self.shell.files_matching(each))
                return self._apply("abspath" if name == "realpath" else "strip", [" ".join(paths)])
        return None if _NOT_KNOWN.fullmatch(name) else ""  # To make, `$(which x)` is a variable.

    def _apply(self, name: str, arguments: list[str]) -> str | None:
        """Return the result of one of `_FUNCTIONS`, or None if it depends on the machine.

        It does in `$(filter %.cu,$(shell ls))`, which would silently drop the placeholder.
        """
        *others, text = arguments
        self.budget.spend(_most_work(name, others, text))
        try:
            result = " ".join(_FUNCTIONS[name](*arguments))
        except (TypeError, ValueError):  # An argument is missing, or is not a number.
            return None
        is_dropped = PLACEHOLDER.search("".join(arguments)) and not PLACEHOLDER.search(result)
        counts_words = name in ("word", "words") and others != ["1"]
        may_have_missed = (counts_words or not result) and may_be_overlooked("".join(others), text)
        return None if is_dropped or may_have_missed else result

    def _notdir(self, word: str) -> str:
        """Return a path's last part. A name that ends in dots stands for an absolute path."""
        if posixpath.basename(word) in (".", ".."):
            return os.path.basename(os.path.abspath(os.path.join(self.shell.folder, word)))
        return posixpath.basename(word)

    def _call_lazily(self, name: str, arguments: list[str]) -> str | None:
        """Return the result of a function that decides how often to expand its arguments."""
        match name, arguments:
            case "if", [condition, then, *otherwise]:
                return self.expand(then if self._tested(condition) else "".join(otherwise))
            case "or", _:
                return next(filter(None, map(self._tested, arguments)), "")
            case "and", [*conditions, last]:
                return self.expand(last.strip()) if all(map(self._tested, conditions)) else ""
            case "foreach", [variable, words, body]:
                variable, words = self.expand(variable).strip(), self.expand(words)
                return " ".join(self._expand_with({variable: word}, body) for word in words.split())
            case "call", _:
                outer = {name: "" for name in self.variables.maps[0] if name.isdigit()}
                values = {str(number): self.expand(each) for number, each in enumerate(arguments)}
                return self._expand_with(outer | values, f"$({values['0'].strip()})")
        return None

    def _tested(self, condition: str) -> str:
        """Return the value of a condition of `if`, `or` or `and`, guessing if need be."""
        value = self.expand(condition.strip())
        if PLACEHOLDER.search(value):
            value = assuming_no(value)
            self.warn_of_guess(f"{condition.strip()} is not empty", bool(value))
        return value

    def _expand_with(self, values: Mapping[str, str], text: str) -> str:
        self.budget.spend(200 * len(values))
        with self.scope(values):
            return self.expand(text)


def _most_work(name: str, others: list[str], text: str) -> int:
    """Return what a function may cost, which can be one argument times another."""
    repeated = "".join(others[-1:])
    if name == "subst" and others:
        return len(repeated) * text.count(others[0])
    for_each_word = 5 * repeated.count("%") if name.startswith("filter") else len(repeated)
    return (10 + for_each_word) * len(text.split())


def _split_arguments(text: str, most: int) -> list[str]:
    """Split a call's arguments at the commas outside other calls; with `most`, into no more."""
    arguments, start = [], 0
    for hidden in hide_calls(text).split(",", most - 1):
        arguments.append(text[start : start + len(hidden)])
        start += len(hidden) + len(",")
    return arguments
