"""The flags that several commands share."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from glob import glob

from samplesinfo.cli.console import Console, printable
from samplesinfo.files.jobs import Mode
from samplesinfo.files.search import LeftOut


def repeatable(parser: ArgumentParser, flag: str, metavar: str, text: str) -> None:
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=text)


def switch(parser: ArgumentParser, flag: str, text: str) -> None:
    parser.add_argument(flag, action="store_true", help=text)


def with_values_marked(words: list[str], parser: ArgumentParser) -> list[str]:
    """In `--replace cflags -O2 -O3`, argparse takes the values for flags unless they are padded."""
    if "--replace" not in words:
        return words
    own_flags = re.findall(r"-[\w-]+", parser.format_usage())
    marked = []
    for index, word in enumerate(words):
        is_a_value = "--replace" in words[max(index - 3, 0) : max(index - 1, 0)]
        if is_a_value and word in own_flags:  # Python 3.14 would take it for a value.
            parser.error(f"--replace takes FIELD OLD NEW, but {word} is a flag; give all three")
        marked.append(f" {word}" if is_a_value else word)
    return marked


def add_paths(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="name what is taken or left out"
    )


def paths_of(arguments: Namespace) -> list[str]:
    """Return the paths, with wildcards expanded on Windows, whose shells leave that to us."""
    if sys.platform != "win32":
        return list(arguments.paths)

    def expanded(path: str) -> list[str]:
        return [path] if os.path.lexists(path) else sorted(glob(path, recursive=True)) or [path]

    return [each for path in arguments.paths for each in expanded(path)]


def reporter_of_left_out(arguments: Namespace, console: Console) -> Callable[[LeftOut], None]:
    return partial(_report_left_out, console, arguments.verbose)


def _report_left_out(console: Console, is_verbose: bool, left_out: LeftOut) -> None:
    if left_out.is_surprising:
        console.warning(f"{left_out.path}: {left_out.reason}")
    elif is_verbose:
        console.note(printable(f"left out: {left_out.path} ({left_out.reason})"))


def add_diff_and_check(parser: ArgumentParser) -> None:
    switch(parser, "--diff", "print a patch and write nothing")
    switch(parser, "--check", "write nothing, and exit 1 if a file would change")


def mode_of(arguments: Namespace) -> Mode:
    if arguments.diff:
        return Mode.DIFF
    return Mode.CHECK if arguments.check else Mode.WRITE
