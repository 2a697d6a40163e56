"""`samplesinfo bump-arch`."""

import os
from argparse import Namespace

from samplesinfo.arch.change import Change
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.bump import bump_tree, plan_change, tree_to_bump
from samplesinfo.cli.console import Console, Exit
from samplesinfo.cli.outcomes import Tally, mode_of
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files import names
from samplesinfo.files.outcome import Status
from samplesinfo.files.parallel import available_workers
from samplesinfo.files.tree import Tree


def run(arguments: Namespace, console: Console) -> Exit:
    change = plan_change(arguments.add, arguments.remove, arguments.toolkit)
    if change == Change():
        raise SamplesInfoError("nothing to do; give --add, --remove or --toolkit")
    for arch in change.add:
        if arch not in KNOWN and not change.toolkit:
            console.warning(f"{arch} is unknown: no known toolkit has it. Adding it all the same")

    tree = tree_to_bump(arguments.paths, arguments.build_files, available_workers())
    tally = Tally(arguments, console, always=[Status.UNCHANGED, Status.RULED_OUT])
    hint = ""
    for outcome in console.track(bump_tree(tree, change, mode_of(arguments)), tree):
        tally.add(outcome)
        may_hint = not hint and arguments.build_files is None and outcome.status is Status.CHANGED
        if may_hint and outcome.path and _left_build_files(tree, outcome.path):
            hint = " Build files lie beside them: --build-files changes those too."
    return tally.finish(hint)


def _left_build_files(tree: Tree, path: str) -> bool:
    if tree.settings(os.path.dirname(path)).build_files:
        return False
    return bool(names.build_files_beside(path))
