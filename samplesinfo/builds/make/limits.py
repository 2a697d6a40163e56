"""Where an evaluation stops: at what only a shell could tell, and at too much work."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from samplesinfo.errors import MAX_DEPTH, ParseError, quoted

PLACEHOLDER = re.compile("[\U00100000-\U0010007f]+")
"""Stands in an expanded text for a value that cannot be worked out, such as `$(shell date)`.

It is that reference in private-use characters, which make's functions and the shell pass by.
"""

_TO_PRIVATE_USE = {code: 0x100000 + code for code in range(128)}
_FROM_PRIVATE_USE = {private: code for code, private in _TO_PRIVATE_USE.items()}


def placeholder_for(written: str) -> str:
    """Return one word that stands for the value of a reference."""
    return written.translate(_TO_PRIVATE_USE)


def as_written(text: str) -> str:
    """Return an expanded text with each placeholder turned back into its reference."""
    return text.translate(_FROM_PRIVATE_USE)


def shown(text: str) -> str:
    """Return an expanded text as a message quotes it."""
    return quoted(as_written(text))


class Budget:
    """The work that is left for one Makefile, in units of about one character that is expanded.

    It is counted and not timed, so that every machine takes the same Makefiles. Each caller
    spends roughly what its step costs in those units, such as 200 to look for a file.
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
