"""Print results on stdout and everything else on stderr, with colour only on a terminal."""

import errno
import io
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import IntEnum
from typing import TYPE_CHECKING, TextIO, TypeVar

from samplesinfo.errors import Notice, SamplesInfoError

if TYPE_CHECKING:
    from rich.progress import Progress

_Item = TypeVar("_Item")

_COLOURS = {"bold": "1", "red": "1;31", "yellow": "1;33"}
_PLACES_NAMED = 3
_SECONDS_BEFORE_BAR = 1.0
_SECONDS_PER_FRAME = 0.1


class Exit(IntEnum):
    OK = 0
    FINDINGS = 1
    ERROR = 2
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def printable(text: str) -> str:
    """Return the text with escapes for whatever could break the line or steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c).strip("'") for c in text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def has_colour(stream: TextIO | None) -> bool:
    is_unwanted = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return is_terminal(stream) and not is_unwanted


def paint(text: str, colour: str) -> str:
    return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"


def is_closed_pipe(error: OSError) -> bool:
    is_windows_way = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or is_windows_way


def open_stream(stream: TextIO | None, name: str) -> TextIO:
    """Return the stream, or raise if it was closed before Python started and so is None."""
    if stream is None:
        raise SamplesInfoError(f"standard {name} is closed; redirect it instead")
    return stream


class Console:
    def __init__(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # Windows would give a pipe its ANSI code page, which lacks most letters.
                encoding = "utf-8" if sys.platform == "win32" else None
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        if sys.platform == "win32" and (is_terminal(sys.stdout) or is_terminal(sys.stderr)):
            from colorama import just_fix_windows_console

            just_fix_windows_console()
        self.errors = 0
        self.is_verbose = False
        self._held_warnings: dict[str, list[Notice]] = {}
        self.stdout_is_terminal = is_terminal(sys.stdout)
        self._last_error = ""
        self._bar: Progress | None = None

    def print(self, text: str) -> None:
        if self.stdout_is_terminal:
            self.hide_progress()
        open_stream(sys.stdout, "output").write(text + "\n")

    def write(self, data: bytes) -> None:
        """Write bytes, such as a patch, so that they reach a file or a pipe as they are."""
        stdout = open_stream(sys.stdout, "output")
        if not self.stdout_is_terminal:
            stdout.buffer.write(data)
            return
        self.hide_progress()
        text = data.decode(errors="backslashreplace")
        stdout.write(re.sub(r"[^\t\r\n]+|\r(?!\n)", lambda part: printable(part[0]), text))

    def flush(self) -> None:
        if sys.stdout is not None:
            sys.stdout.flush()

    def discard_output(self) -> None:
        _discard(sys.stdout)

    def note(self, text: str) -> None:
        self.hide_progress()
        if sys.stderr is None:
            return
        try:
            sys.stderr.write(text + "\n")
        except OSError:  # With nowhere to say so, the work goes on and the exit status tells.
            _discard(sys.stderr)

    def summary(self, text: str) -> None:
        self.flush()  # So that it comes last where both streams go to one place.
        self.release_warnings()
        self.note(text)

    def warning(self, warning: Notice | str) -> None:
        """Warn of something. A warning about a file is held, to be shown with others like it."""
        if isinstance(warning, str) or warning.path is None or self.is_verbose:
            self._labelled("warning", "yellow", str(warning))
        else:
            self._held_warnings.setdefault(warning.message, []).append(warning)

    def release_warnings(self) -> None:
        """Show each warning that is held once, with a few of its places and their count."""
        for message, warnings in self._held_warnings.items():
            places = ", ".join(warning.place for warning in warnings[:_PLACES_NAMED])
            if len(warnings) > _PLACES_NAMED:
                places += (
                    f" and {len(warnings) - _PLACES_NAMED} more (-v lists all {len(warnings)})"
                )
            self._labelled("warning", "yellow", f"{places}: {message}")
        self._held_warnings.clear()

    def error(self, error: SamplesInfoError) -> None:
        self.errors += 1
        if str(error) != self._last_error:  # Bad settings fail every file in the same words.
            self._last_error = str(error)
            self._labelled("error", "red", str(error))

    def _labelled(self, label: str, colour: str, text: str) -> None:
        self.note(f"{paint(label, colour) if has_colour(sys.stderr) else label}: {printable(text)}")

    def exit(self, *, findings: bool = False) -> Exit:
        if self.errors:
            return Exit.ERROR
        return Exit.FINDINGS if findings else Exit.OK

    def track(self, results: Iterable[_Item], total: Callable[[], int]) -> Iterator[_Item]:
        """Pass results through, and show a bar on a terminal once the run has become long."""
        if not is_terminal(sys.stderr):
            yield from results
            return
        due = time.monotonic() + _SECONDS_BEFORE_BAR
        for done, result in enumerate(results, 1):
            yield result
            if time.monotonic() > due:
                self._show_progress(done, total)
                due = time.monotonic() + _SECONDS_PER_FRAME
        self.hide_progress()

    def _show_progress(self, done: int, total: Callable[[], int]) -> None:
        if self._bar is None:
            from rich.console import Console as RichConsole  # It takes as long as a short run.
            from rich.progress import Progress

            self._bar = Progress(
                console=RichConsole(stderr=True),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._bar.add_task("Files", total=total())
        self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, refresh=True)

    def hide_progress(self) -> None:
        if self._bar and self._bar.live.is_started:
            self._bar.stop()


def _discard(stream: TextIO | None) -> None:
    """Send a broken stream nowhere, as Python would flush it at exit and complain again."""
    if stream is not None:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
