"""`samplesinfo bump-arch`."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter

from samplesinfo.arch.change import Change, EditKind
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.cli.outcomes import Tally
from samplesinfo.tools.bump_arch import bump_tree, plan_change, tree_to_bump
from samplesinfo.tree.jobs import Mode
from samplesinfo.tree.names import is_descriptor
from samplesinfo.tree.outcome import Status
from samplesinfo.tree.sample import build_files_in
from samplesinfo.tree.search import Tree


def add_flags(parser: ArgumentParser) -> None:
    flags.add_paths(parser)
    flags.repeatable(parser, "--add", "SM", "add where the policy admits it; repeat, or use commas")
    flags.repeatable(parser, "--remove", "SM", "remove everywhere; repeat, or use commas")
    parser.add_argument(
        "--toolkit",
        metavar="VERSION",
        help="move to this CUDA release; 'auto' asks the nvcc that the build will use",
    )
    parser.add_argument(
        "--build-files",
        action=BooleanOptionalAction,
        help="also change Makefiles, Visual Studio projects, READMEs and CMake files",
    )
    flags.add_diff_and_check(parser)


def run(arguments: Namespace, console: Console) -> Exit:
    advice = "give --add, --remove or --toolkit"
    change = plan_change(arguments.add, arguments.remove, arguments.toolkit, advice)
    _announce(change, console)
    mode, on_left_out = flags.mode_of(arguments), flags.reporter_of_left_out(arguments, console)
    tree = tree_to_bump(flags.paths_of(arguments), arguments.build_files, mode, on_left_out)

    tally = Tally(arguments, console, always=[Status.UNCHANGED, Status.RULED_OUT])
    subjects: Counter[str] = Counter()
    crosses_major = left_build_files = False
    names = set()
    outcomes = bump_tree(tree, change, mode, may_use_threads=mode is Mode.WRITE)
    for outcome in console.track(outcomes, tree.count):
        tally.add(outcome)
        names.add(os.path.basename(outcome.path))
        if outcome.status is Status.CHANGED:
            subjects.update(outcome.changes)
            crosses_major = crosses_major or outcome.crosses_major
            if arguments.build_files is None and not left_build_files:
                left_build_files = _has_untaken_build_files(tree, outcome.path)

    if not any(map(is_descriptor, names)):  # Only a descriptor has a policy.
        tally.omit_if_none(Status.RULED_OUT)
    sentences = [] if names else ["Nothing to change: found no list of SMs, and nothing too old."]
    if restored := subjects.pop(EditKind.RESTORED, 0):
        verb = "were" if restored > 1 else "was"
        sentences.append(f"{count(restored, 'empty list')} {verb} first restored from build files.")
    if change.toolkit and subjects:
        kinds = ", ".join(f"{subject} in {count(n, 'file')}" for subject, n in subjects.items())
        sentences.append(f"For {change.toolkit}: {kinds}.")
    if crosses_major:
        sentences.append("That is another major version, so sources may need edits too.")
    if left_build_files:
        sentences.append("There are build files beside them: --build-files changes those too.")
    return tally.finish(*sentences)


def _announce(change: Change, console: Console) -> None:
    if change.toolkit and change.toolkit.compiler:
        console.note(printable(f"Found {change.toolkit} at {change.toolkit.compiler}."))
    for arch in change.add:
        if arch not in KNOWN and not change.toolkit:
            console.warning(f"{arch} is unknown: no known toolkit has it. Adding it all the same")


def _has_untaken_build_files(tree: Tree, path: str) -> bool:
    folder = os.path.dirname(path) or os.curdir
    return bool(build_files_in(folder)) and not tree.settings_in(folder).build_files
