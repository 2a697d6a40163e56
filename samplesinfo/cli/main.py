"""Find the command that a command line names, run it, and turn errors into an exit status."""

import gc
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from samplesinfo import __version__
from samplesinfo.cli.console import Console, Exit, is_closed_pipe
from samplesinfo.cli.flags import with_paths_marked, with_values_marked
from samplesinfo.errors import SamplesInfoError, file_error

# A command's module is imported only when it is run, so that it pays only for what it uses.
_COMMANDS = {
    "bump-arch": "Change lists of GPU architectures across a tree.",
    "lint": "Find and fix faults.",
    "list": "Show a tree's samples, or those that pass some filters.",
    "edit": "Change any field across a tree.",
    "diff": "Show what has changed between two trees or revisions, by field.",
    "resolve": "Settle git's conflicts in descriptors and build files, by field.",
    "new": "Start a descriptor for a folder.",
    "cmake": "Write a CMakeLists.txt that builds and tests a tree.",
    "schema": "Print the XSD or the DTD of descriptors.",
    "dtd2xsd": "Translate a DTD to an XSD, on standard output.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    console = Console()
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv), console)
        console.flush()
    except KeyboardInterrupt:
        console.note("Interrupted. No file is half-written; run the command again to finish.")
        return Exit.INTERRUPTED
    except SamplesInfoError as error:
        console.error(error)
        return Exit.ERROR
    except OSError as error:
        if not error.filename:  # It may be stdout that failed.
            console.discard_output()
        if is_closed_pipe(error):
            return Exit.PIPE_CLOSED
        console.error(file_error(error, error.filename))
        return Exit.ERROR
    finally:
        console.release_warnings()
        console.hide_progress()
    return status


def program() -> int:
    """Run `main` in a process that ends with it."""
    # Most objects are made by the imports and live until the end. The garbage collector would
    # search them for cycles again and again, and once more at exit.
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def _run(words: list[str], console: Console) -> int:
    """Parse the command line, run its command, and return the exit status."""
    if not words or words[0] not in _COMMANDS:
        _exit_with_overview(words)
    name, *words = words
    command = import_module(f"samplesinfo.cli.{name.replace('-', '_')}")
    # A subparser could not take flags and paths in any order, so each command has its own parser.
    parser = ArgumentParser(f"samplesinfo {name}", description=_COMMANDS[name], allow_abbrev=False)
    command.add_flags(parser)
    words = with_values_marked(words, parser)
    if "--" in words:
        arguments = parser.parse_args(words)
    else:
        arguments = parser.parse_intermixed_args(with_paths_marked(words))
    console.is_verbose = getattr(arguments, "verbose", False)
    status: int = command.run(arguments, console)
    return status


def _exit_with_overview(words: list[str]) -> NoReturn:
    """Print the help, the version, or what is wrong with the command's name."""
    parser = ArgumentParser(
        "samplesinfo",
        description="Edit, lint and query CUDA sample descriptors (NsightEclipse.xml). "
        "A byte you did not edit never changes.",
    )
    parser.add_argument("--version", action="version", version=f"samplesinfo {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(words)
    parser.error("the command must come first")
