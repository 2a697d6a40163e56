"""The command line: flags, printing and exit codes."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from samplesinfo.cli.arguments import parse_arguments
from samplesinfo.cli.console import Console, Exit
from samplesinfo.errors import SamplesInfoError, file_error


def main(argv: Sequence[str] | None = None) -> int:
    console = Console()
    try:
        arguments = parse_arguments(argv)
        # Imported by name, so that each command pays only for what it uses.
        command = import_module(f"samplesinfo.cli.{arguments.module}")
        status: int = command.run(arguments, console)
        sys.stdout.flush()
    except KeyboardInterrupt:
        console.note("Interrupted. No file is half-written; run the command again to finish.")
        return Exit.INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return Exit.PIPE_CLOSED
    except SamplesInfoError as error:
        console.error(error)
        return Exit.ERROR
    except OSError as error:
        console.error(file_error(error, error.filename))
        if not error.filename:  # It may be stdout that failed.
            _discard_output()
        return Exit.ERROR
    finally:
        console.hide_progress()
    return status


def _discard_output() -> None:
    """Python flushes stdout again as it ends, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
