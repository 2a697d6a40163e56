"""`samplesinfo cmake`."""

import codecs
import os
import sys
from argparse import ArgumentParser, Namespace

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.cli.filters import ChosenSamples, add_filters
from samplesinfo.cmakelists.writing import make_project
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files import store
from samplesinfo.files.jobs import Mode, patch_for
from samplesinfo.files.names import GENERATED_MARK
from samplesinfo.files.search import Tree

_NAME = "CMakeLists.txt"


def add_flags(parser: ArgumentParser) -> None:
    flags.add_paths(parser)
    parser.add_argument(
        "-o",
        "--output",
        default=_NAME,
        metavar="PATH",
        help=f"a file or a folder (default: {_NAME})",
    )
    add_filters(parser)
    flags.add_diff_and_check(parser)


def run(arguments: Namespace, console: Console) -> Exit:
    path, mode = _file_at(arguments.output), flags.mode_of(arguments)
    old = _read_own_file(path)
    samples = ChosenSamples(arguments, console)
    project = make_project(samples, os.path.dirname(path) or os.curdir)
    if not samples.chosen:
        if not console.errors:
            raise SamplesInfoError("no sample passes the filters, so there is nothing to build")
        return Exit.ERROR
    for warning in project.warnings:
        console.warning(str(warning))

    new = project.text.encode(errors="surrogateescape")
    if old and b"\r\n" in old:  # As git may have checked it out.
        new = new.replace(b"\n", b"\r\n")
    if mode is Mode.WRITE:
        _write(path, old, new)
    console.write(patch_for(Tree([path]), path, old or b"", new, mode))

    done = "written" if mode is Mode.WRITE else "would change"
    verdict = "already right" if new == old else done
    console.summary(printable(f"{path}: {verdict}, with {count(samples.chosen, 'sample')}."))
    return console.exit(findings=arguments.check and new != old)


def _file_at(output: str) -> str:
    if output == "-":
        raise SamplesInfoError("--output takes a file or a folder; to see the text, use --diff")
    is_file = os.path.isfile(output) or output.lower().endswith((".txt", ".cmake"))
    return output if is_file else os.path.join(output, _NAME)


def _read_own_file(path: str) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not store.read(path).removeprefix(codecs.BOM_UTF8).startswith(GENERATED_MARK.encode()):
        message = "samplesinfo did not write this file; move it away, or choose another --output"
        raise SamplesInfoError(message, path)
    return store.read(path, limit=sys.maxsize)  # That of a large tree is over the usual limit.


def _write(path: str, old: bytes | None, new: bytes) -> None:
    if old is None:
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
        store.create(path, new)
    elif not store.write(path, new, expected=old):
        raise SamplesInfoError("another program has just changed it; run the command again", path)
