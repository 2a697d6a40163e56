"""The flags that several commands share."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from glob import glob

from samplesinfo.cli.console import Console, printable
from samplesinfo.errors import Notice
from samplesinfo.tree.jobs import Mode
from samplesinfo.tree.search import LeftOut


def repeatable(parser: ArgumentParser, flag: str, metavar: str, text: str) -> None:
    """Add a flag that takes a value and may be given many times."""
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=text)


def switch(parser: ArgumentParser, flag: str, text: str) -> None:
    """Add a flag that takes no value."""
    parser.add_argument(flag, action="store_true", help=text)


def with_values_marked(words: list[str], parser: ArgumentParser) -> list[str]:
    """Put a space before each value of `--replace`, so that argparse takes it for a value.

    In `--replace cflags -O2 -O3` it would otherwise see two unknown flags.
    """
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


def with_paths_marked(words: list[str]) -> list[str]:
    """Put `./` before a path such as `-old/NsightEclipse.xml`, which argparse takes for a flag.

    pre-commit passes paths like that, with no `--` before them.
    """

    def is_mistaken_for_flag(word: str) -> bool:
        return word.startswith("-") and bool(os.path.dirname(word)) and os.path.lexists(word)

    return [f"./{word}" if is_mistaken_for_flag(word) else word for word in words]


def add_paths(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    parser.add_argument(
        "-v",
        "--verbose",
        action="store_true",
        help="name each file: those taken, left out or warned of",
    )


def paths_of(arguments: Namespace) -> list[str]:
    """Return the paths, with wildcards expanded on Windows, whose shells leave that to us."""
    if sys.platform != "win32":
        return list(arguments.paths)

    def expanded(path: str) -> list[str]:
        return [path] if os.path.lexists(path) else sorted(glob(path, recursive=True)) or [path]

    return [each for path in arguments.paths for each in expanded(path)]


def reporter_of_left_out(arguments: Namespace, console: Console) -> Callable[[LeftOut], None]:
    """Return the callback that tells the user of the paths that a search leaves out."""
    return partial(_report_left_out, console, arguments.verbose)


def _report_left_out(console: Console, is_verbose: bool, left_out: LeftOut) -> None:
    if left_out.is_surprising:
        console.warning(Notice(left_out.reason, left_out.path))
    elif is_verbose:
        console.note(printable(f"left out: {left_out.path} ({left_out.reason})"))


def add_diff_and_check(parser: ArgumentParser) -> None:
    switch(parser, "--diff", "print a patch and write nothing")
    switch(parser, "--check", "write nothing, and exit 1 if a file would change")


def mode_of(arguments: Namespace) -> Mode:
    if arguments.diff:
        return Mode.DIFF
    return Mode.CHECK if arguments.check else Mode.WRITE
