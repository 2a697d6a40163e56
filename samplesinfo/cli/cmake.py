"""`samplesinfo cmake`."""

import codecs
import os
import sys
from argparse import ArgumentParser, Namespace

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.cli.filters import ChosenSamples, add_filters, filters_in
from samplesinfo.cmakelists.reading import (
    FILE_NAME,
    Choice,
    command_for,
    damaged_record,
    described_samples,
    recorded_choice,
)
from samplesinfo.cmakelists.writing import calls_for, make_project
from samplesinfo.errors import Notice, SamplesInfoError
from samplesinfo.files import store
from samplesinfo.files.jobs import Mode, patch_for
from samplesinfo.files.names import GENERATED_MARK
from samplesinfo.files.search import Tree
from samplesinfo.sample import undescribed_folders

_MOST_SHOWN = 3


def add_flags(parser: ArgumentParser) -> None:
    flags.add_paths(parser)
    parser.add_argument(
        "-o",
        "--output",
        default=FILE_NAME,
        metavar="PATH",
        help=f"a file or a folder (default: {FILE_NAME})",
    )
    add_filters(parser)
    flags.add_diff_and_check(parser)


def run(arguments: Namespace, console: Console) -> Exit:
    path, mode = _file_at(arguments.output), flags.mode_of(arguments)
    folder = os.path.dirname(path) or os.curdir
    old = _read_own_file(path)
    old_text = (old or b"").decode(errors="surrogateescape")

    choice = given = Choice(flags.paths_of(arguments), filters_in(arguments))
    if old and not (given.paths or given.filters):
        choice = _earlier_choice(old_text, path, console)
        arguments = _with_choice(arguments, choice, path)
    _report_undescribed(choice.paths, arguments.verbose, console)
    samples = ChosenSamples(arguments, console)
    calls = calls_for(samples, folder)
    if not calls:
        if not console.errors:
            raise SamplesInfoError("no sample passes the filters, so there is nothing to build")
        return Exit.ERROR
    project = make_project(calls, choice, folder)
    for warning in project.warnings:
        console.warning(warning)

    new = project.text.encode(errors="surrogateescape")
    if old and b"\r\n" in old:  # As git may have checked it out.
        new = new.replace(b"\n", b"\r\n")
    if mode is Mode.WRITE:
        _write(path, old, new)
    console.write(patch_for(Tree([path]), path, old or b"", new, mode))

    done = "written" if mode is Mode.WRITE else "would change"
    verdict = "already right" if new == old else done
    summary = f"{path}: {verdict}, with {count(len(calls), 'sample')}."
    if mode is Mode.CHECK and new != old:
        summary += f" Run '{' '.join([command_for(path), str(given)]).strip()}'."
    console.summary(printable(summary))
    return console.exit(findings=arguments.check and new != old)


def _earlier_choice(text: str, path: str, console: Console) -> Choice:
    """Return the paths and filters that the file was made from, as far as it tells."""
    choice = recorded_choice(text, path)
    if choice is None:
        is_self_contained = not any(s.folder.startswith("..") for s in described_samples(text))
        choice = Choice([(is_self_contained and os.path.dirname(path)) or os.curdir], {})
        taken = f"it records no paths or filters, so all samples in {choice} are taken"
        console.warning(Notice(f"{taken}; if it had any, give them once more", path))
    elif choice != Choice([os.curdir], {}):
        console.note(printable(f"Keeping the paths and filters of {path}: {choice}"))
    return choice


def _with_choice(arguments: Namespace, choice: Choice, path: str) -> Namespace:
    filters = {flag.replace("-", "_"): values for flag, values in choice.filters.items()}
    chosen = Namespace(**{**vars(arguments), **filters, "paths": choice.paths})
    if filters_in(chosen) != choice.filters:
        raise damaged_record(path)
    return chosen


def _report_undescribed(paths: list[str], is_verbose: bool, console: Console) -> None:
    folders = list(undescribed_folders(paths))
    if not folders:
        return
    shown = folders if is_verbose else folders[:_MOST_SHOWN]
    rest = f" and {len(folders) - len(shown)} more (-v names all)" if shown != folders else ""
    subject = f"{count(len(folders), 'folder')} with sources and a Makefile but no descriptor"
    advice = "'samplesinfo new FOLDER' adds one"
    console.warning(f"left out {subject}: {', '.join(shown)}{rest}; {advice}")


def _file_at(output: str) -> str:
    if output == "-":
        raise SamplesInfoError("--output takes a file or a folder; to see the text, use --diff")
    is_file = os.path.isfile(output) or output.lower().endswith((".txt", ".cmake"))
    return output if is_file else os.path.join(output, FILE_NAME)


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
