"""`samplesinfo edit`."""

from argparse import Namespace

from samplesinfo.cli.console import Console, Exit
from samplesinfo.cli.filters import filter_of
from samplesinfo.cli.outcomes import Tally, mode_of
from samplesinfo.editing import Assignments, edit_tree
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files.outcome import Status
from samplesinfo.files.parallel import available_workers
from samplesinfo.files.tree import Tree


def run(arguments: Namespace, console: Console) -> Exit:
    if not (arguments.set or arguments.unset or arguments.add or arguments.remove):
        raise SamplesInfoError("nothing to do; give --set, --unset, --add or --remove")
    assignments = Assignments(
        unset=arguments.unset, set_=arguments.set, remove=arguments.remove, add=arguments.add
    )
    tree = Tree(arguments.paths, workers=available_workers())
    tally = Tally(arguments, console, always=[Status.UNCHANGED])
    outcomes = edit_tree(tree, assignments.apply, filter_of(arguments), mode_of(arguments))
    for outcome in console.track(outcomes, tree):
        tally.add(outcome)
    return tally.finish()
