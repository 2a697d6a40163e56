"""`samplesinfo cmake`."""

import codecs
import os
import sys
from argparse import ArgumentParser, Namespace

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.cli.filters import ChosenSamples, add_filters, filters_in
from samplesinfo.errors import Notice, SamplesInfoError
from samplesinfo.storage import store
from samplesinfo.tools.cmake import reading
from samplesinfo.tools.cmake.call import Call
from samplesinfo.tools.cmake.clone import Clone
from samplesinfo.tools.cmake.reading import FILE_NAME, Choice
from samplesinfo.tools.cmake.writing import calls_for, project_text
from samplesinfo.tree.git import repository_of
from samplesinfo.tree.jobs import Mode, patch_for
from samplesinfo.tree.names import GENERATED_MARK
from samplesinfo.tree.query import find
from samplesinfo.tree.sample import undescribed_folders
from samplesinfo.tree.search import Tree
from samplesinfo.tree.sources import relative_path


def add_flags(parser: ArgumentParser) -> None:
    flags.add_paths(parser)
    text = f"a file or a folder (default: {FILE_NAME})"
    parser.add_argument("-o", "--output", default=FILE_NAME, metavar="PATH", help=text)
    add_filters(parser)
    flags.add_diff_and_check(parser)


def run(arguments: Namespace, console: Console) -> Exit:
    path, mode = _file_at(arguments.output), flags.mode_of(arguments)
    folder = os.path.dirname(path) or os.curdir
    old = _read_own_file(path)
    old_text = (old or b"").decode(errors="surrogateescape")

    choice = given = Choice(flags.paths_of(arguments), filters_in(arguments))
    is_a_guess = False
    if old and not (given.paths or given.filters):
        recorded = reading.recorded_choice(old_text, path)
        is_a_guess = recorded is None
        choice = recorded or _likely_choice(old_text, path)
        if recorded and recorded != Choice([os.curdir], {}):
            console.note(printable(f"Keeping the paths and filters of {path}: {choice}"))
        arguments = _with_choice(arguments, choice, path)
    calls = _chosen_calls(arguments, folder, console)
    if not calls:
        if not console.errors:
            raise SamplesInfoError("no sample passes the filters, so there is nothing to build")
        return Exit.ERROR
    if is_a_guess:
        _report_other_samples(old_text, calls, path, console)

    new = project_text(calls, choice, folder).encode(errors="surrogateescape")
    if old and b"\r\n" in old:  # As git may have checked it out.
        new = new.replace(b"\n", b"\r\n")
    if mode is Mode.WRITE:
        _write(path, old, new)
    console.write(patch_for(Tree([path]), path, old or b"", new, mode))

    done = "written" if mode is Mode.WRITE else "would change"
    verdict = "already right" if new == old else done
    summary = f"{path}: {verdict}, with {count(len(calls), 'sample')}."
    if mode is Mode.CHECK and new != old:
        summary += f" Run '{' '.join([reading.command_for(path), str(given)]).strip()}'."
    console.summary(printable(summary))
    return console.exit(findings=arguments.check and new != old)


def _chosen_calls(arguments: Namespace, folder: str, console: Console) -> list[Call]:
    """Return the calls for the chosen samples, and warn of all that those leave out."""
    paths, here = flags.paths_of(arguments), os.path.realpath(os.curdir)
    for path in undescribed_folders(paths):
        cause = "left out for having sources and a Makefile but no descriptor"
        console.warning(Notice(f"{cause}; 'samplesinfo new FOLDER' adds one", path))

    # pre-commit sets this for its hooks. It hides unstaged changes from them, but not new files.
    committed = repository_of(here) if os.environ.get("PRE_COMMIT") else None
    clone = Clone(committed)
    if committed:
        found = map(str, find(*paths, on_error=console.error))
        arguments.paths = [path for path in found if clone.takes(here, path, is_named=True)]
        if not arguments.paths:
            raise SamplesInfoError("git tracks no descriptor of this project; 'git add' one")

    calls = calls_for(ChosenSamples(arguments, console), folder, clone)
    for path, reason in clone.left_out.items():
        console.warning(Notice(f"left out, as {reason}", relative_path(path, here)))
    for call in calls:
        for warning in call.warnings + call.absent_folders:
            console.warning(Notice(warning, call.path))
    return calls


def _likely_choice(text: str, path: str) -> Choice:
    """Return the choice for a file of release 0.2.0, which records none."""
    is_self_contained = not any(s.folder.startswith("..") for s in reading.described_samples(text))
    return Choice([(is_self_contained and os.path.dirname(path)) or os.curdir], {})


def _report_other_samples(text: str, calls: list[Call], path: str, console: Console) -> None:
    """Name the samples that a file with no record of its choice gains and loses."""
    old = {sample.folder for sample in reading.described_samples(text)}
    new = {call.folder for call in calls}
    cause = f"{path} records no paths or filters; if it had any, give them once more"
    for folder in sorted(old ^ new):
        console.warning(Notice(f"{'added' if folder in new else 'dropped'}, as {cause}", folder))


def _with_choice(arguments: Namespace, choice: Choice, path: str) -> Namespace:
    filters = {flag.replace("-", "_"): values for flag, values in choice.filters.items()}
    chosen = Namespace(**{**vars(arguments), **filters, "paths": choice.paths})
    if filters_in(chosen) != choice.filters:
        raise reading.damaged_record(path)
    return chosen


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
