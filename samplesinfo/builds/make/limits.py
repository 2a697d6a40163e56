"""Where an evaluation stops: at what only a shell could tell, and at too much work."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from samplesinfo.errors import MAX_DEPTH, ParseError, quoted

UNKNOWN = re.compile("[\U00100000-\U0010007f]+")
"""Text whose value is not known, in private-use characters that make and the shell pass by."""

_TO_UNKNOWN = {code: 0x100000 + code for code in range(128)}
_FROM_UNKNOWN = {private: code for code, private in _TO_UNKNOWN.items()}


def as_unknown(written: str) -> str:
    """Return one word that stands for the value of something like `$(shell date)`."""
    return written.translate(_TO_UNKNOWN)


def as_written(text: str) -> str:
    """Return an expanded text with each unknown as the Makefile has it."""
    return text.translate(_FROM_UNKNOWN)


def shown(text: str) -> str:
    """Return an expanded text as a message quotes it."""
    return quoted(as_written(text))


class Budget:
    """The work that is left for one Makefile, in units of about one character that is expanded.

    It is counted and not timed, so that every machine takes the same Makefiles.
    """

    def __init__(self) -> None:
        self._left = 24_000_000
        self._depth = 0

    def spend(self, units: int) -> None:
        self._left -= units
        if self._left < 0:
            raise ParseError("it is too much work to follow; give the settings with 'edit'")

    @contextmanager
    def nested(self) -> Iterator[None]:
        """Count one more level of references, included files or prerequisites."""
        self._depth += 1
        if self._depth > 2 * MAX_DEPTH:
            raise ParseError("its variables or files refer to themselves, or nest too deeply")
        yield
        self._depth -= 1
