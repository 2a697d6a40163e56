"""Errors, warnings and faults, the wording that they share, and the limits on input."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from enum import Enum, auto
from typing import NamedTuple

# Real descriptors stay under 10 KiB and four levels.
MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 32


class Notice(NamedTuple):
    """A message for the user, such as a warning, and the place that it is about.

    `path`, `line` and `column` are None where they are not known.
    """

    message: str
    path: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        if self.path is None:
            return f"line {self.line}: {self.message}" if self.line else self.message
        return f"{self.place}: {self.message}"

    @property
    def place(self) -> str:
        """The path and line, as in `Makefile:3`."""
        return ":".join(str(part) for part in (self.path, self.line) if part)


class SamplesInfoError(ValueError):
    """Input that samplesinfo cannot use.

    `message` gives the cause and what to do. `path`, `line` and `column` give the place, and are
    None where that is not known.
    """

    def __init__(
        self,
        message: str,
        path: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.line = line
        self.column = column

    def __str__(self) -> str:
        return str(Notice(self.message, self.path, self.line))


class ParseError(SamplesInfoError):
    """The bytes are not a document that can be read."""


class ValidationError(SamplesInfoError):
    """The document, or a value meant for it, does not fit the format."""


class FaultKind(Enum):
    INVALID = auto()
    """Something that we read or write is wrong or missing."""
    UNKNOWN_CONTENT = auto()
    """Stray text, or an unknown element or attribute. Edits keep these and never make them."""


class Fault(NamedTuple):
    """Something wrong in a file's text, as a check finds it: at an offset, and perhaps with a fix.

    Users never see one. It reaches them as a `Notice`, an error, or lint's `Finding`.
    """

    offset: int
    message: str
    fix: Callable[[], object] | None = None
    """Records the edit that repairs the fault. Faults may share a fix, which is called once."""
    kind: FaultKind = FaultKind.INVALID


def file_error(error: OSError | SamplesInfoError, path: str | None) -> SamplesInfoError:
    """Return any failure to handle one file as a SamplesInfoError that names the file."""
    if isinstance(error, SamplesInfoError):
        error.path = error.path or path
        return error.with_traceback(None)  # Its traceback would keep the file in memory.
    return SamplesInfoError(error.strerror or str(error), path)


def quoted(value: object) -> str:
    """Return a user's value in quotes, cut to fit on one line."""
    text = repr(value)
    return text if len(text) <= 100 else f"{text[:96]}...{text[-1]}"


def closest(word: str, choices: Iterable[str]) -> str | None:
    """Return the choice that `word` is most likely a misspelling of, or None."""
    return next(iter(get_close_matches(word[:100].lower(), list(choices), n=1)), None)


def unknown(what: str, word: object, choices: Iterable[str], guess: str | None = None) -> str:
    """Return the message for a name that is not among `choices`, with a guess or the list."""
    names = list(choices)
    guess = guess or closest(str(word), names)
    advice = f"did you mean {guess!r}?" if guess else f"choose from {', '.join(names)}"
    return f"unknown {what} {quoted(word)}; {advice}"


def wrong_type(value: object, advice: str) -> TypeError:
    """Return the error for an argument of the wrong type. `advice` says what to pass or call."""
    return TypeError(f"got {type(value).__name__}; {advice}")


def check_size(data: bytes, path: str | None) -> bytes:
    """Return a file's bytes, or raise ParseError if they are over the limit."""
    if len(data) > MAX_BYTES:
        raise ParseError("the file is over the size limit of 4 MiB; is it the right file?", path, 1)
    return data


def too_large_to_save() -> ValidationError:
    return ValidationError("the edit would take the file over the limit of 4 MiB; shorten it")


def check_edited_size(data: bytes) -> bytes:
    """Return an edit's bytes, or raise ValidationError if they could not be read again."""
    if len(data) > MAX_BYTES:
        raise too_large_to_save()
    return data
