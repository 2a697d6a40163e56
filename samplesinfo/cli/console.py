"""Results on stdout, everything else on stderr, and colour only on a terminal."""

import io
import os
import sys
import time
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import TYPE_CHECKING, TextIO, TypeVar

from samplesinfo.errors import SamplesInfoError

if TYPE_CHECKING:
    from rich.progress import Progress

    from samplesinfo.files.tree import Tree

_Item = TypeVar("_Item")

_COLOURS = {"bold": "1", "red": "1;31", "yellow": "1;33"}
_SECONDS_BEFORE_BAR = 1.0
_SECONDS_PER_FRAME = 0.1


class Exit(IntEnum):
    OK = 0
    FINDINGS = 1
    ERROR = 2
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def printable(text: str) -> str:
    """Keep a file's name or content from breaking the line, or from steering the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, colour: str) -> str:
    return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"


class Console:
    def __init__(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        self.errors = 0
        self._last_error = ""
        self._bar: Progress | None = None
        self._stdout_is_terminal = sys.stdout.isatty()

    def print(self, text: str) -> None:
        if self._stdout_is_terminal:
            self.hide_progress()
        sys.stdout.write(text + "\n")

    def write(self, data: bytes) -> None:
        """Bytes that must arrive as they are, such as a patch."""
        if self._stdout_is_terminal:
            self.hide_progress()
        sys.stdout.buffer.write(data)
        if self._stdout_is_terminal:
            sys.stdout.buffer.flush()

    def note(self, text: str) -> None:
        self.hide_progress()
        sys.stderr.write(text + "\n")

    def summary(self, text: str) -> None:
        sys.stdout.flush()  # So that it comes last where both streams go to one place.
        self.note(text)

    def warning(self, text: str) -> None:
        self._labelled("warning", "yellow", text)

    def error(self, error: SamplesInfoError) -> None:
        self.errors += 1
        if str(error) != self._last_error:  # Bad settings fail every file in the same words.
            self._last_error = str(error)
            self._labelled("error", "red", str(error))

    def _labelled(self, label: str, colour: str, text: str) -> None:
        self.note(f"{paint(label, colour) if has_colour(sys.stderr) else label}: {printable(text)}")

    def exit(self, *, findings: bool = False) -> Exit:
        return Exit.ERROR if self.errors else Exit.FINDINGS if findings else Exit.OK

    def track(self, results: Iterable[_Item], tree: "Tree") -> Iterator[_Item]:
        """Pass results through, and show a bar on a terminal once the run has become long."""
        if not sys.stderr.isatty():
            yield from results
            return
        due = time.monotonic() + _SECONDS_BEFORE_BAR
        for done, result in enumerate(results, 1):
            yield result
            if time.monotonic() > due:
                self._show_progress(done, tree)
                due = time.monotonic() + _SECONDS_PER_FRAME
        self.hide_progress()

    def _show_progress(self, done: int, tree: "Tree") -> None:
        if self._bar is None:
            from rich.console import Console as RichConsole
            from rich.progress import Progress

            self._bar = Progress(
                console=RichConsole(stderr=True),
                transient=True,
                auto_refresh=False,  # Its thread would make forking unsafe.
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task("Files", total=sum(1 for _ in tree.files()))
        self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, refresh=True)

    def hide_progress(self) -> None:
        if self._bar and self._bar.live.is_started:
            self._bar.stop()
