"""`samplesinfo edit`."""

from argparse import ArgumentParser, Namespace

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit
from samplesinfo.cli.filters import add_filters, selection_of
from samplesinfo.cli.outcomes import Tally
from samplesinfo.errors import SamplesInfoError, quoted
from samplesinfo.tools.edit import Assignments, edit_tree
from samplesinfo.tree.jobs import Mode
from samplesinfo.tree.outcome import Status
from samplesinfo.tree.patterns import RefusedText
from samplesinfo.tree.search import Tree


def add_flags(parser: ArgumentParser) -> None:
    flags.add_paths(parser)
    flags.repeatable(parser, "--set", "FIELD=VALUE", "set a field; repeat it to give a whole list")
    flags.repeatable(parser, "--unset", "FIELD", "remove a value, or empty a list")
    flags.repeatable(parser, "--add", "FIELD=VALUE", "add an item to a list that lacks it")
    flags.repeatable(parser, "--remove", "FIELD=VALUE", "remove an item from a list")
    parser.add_argument(
        "--replace",
        action="append",
        default=[],
        nargs=3,
        metavar=("FIELD", "OLD", "NEW"),
        help="change an item, and keep its place, attributes and comment",
    )
    add_filters(parser)
    flags.add_diff_and_check(parser)


def run(arguments: Namespace, console: Console) -> Exit:
    if not any(
        (arguments.set, arguments.unset, arguments.add, arguments.remove, arguments.replace)
    ):
        raise SamplesInfoError("nothing to do; give --set, --unset, --add, --remove or --replace")
    selection = selection_of(arguments)
    assignments = Assignments(
        unset=arguments.unset,
        set_=arguments.set,
        replace=arguments.replace,
        remove=arguments.remove,
        add=arguments.add,
        where=selection,
    )
    mode, on_left_out = flags.mode_of(arguments), flags.reporter_of_left_out(arguments, console)
    tree = Tree(flags.paths_of(arguments), writes=mode is Mode.WRITE, on_left_out=on_left_out)

    tally = Tally(arguments, console, always=[Status.UNCHANGED])
    outcomes = edit_tree(tree, assignments.change_bytes, mode, may_use_threads=mode is Mode.WRITE)
    for outcome in console.track(outcomes, tree.count):
        tally.add(outcome)
    for advice in selection.advice():
        console.warning(advice)
    if not console.errors:  # A file that could not be read may have the value.
        _report_unmatched(assignments, console)
    return tally.finish()


def _report_unmatched(assignments: Assignments, console: Console) -> None:
    """Report each value to remove or replace that no file had."""
    for pattern in assignments.unmatched():
        if isinstance(pattern, RefusedText):
            console.error(pattern.value)
        else:
            name = pattern.field.name
            console.warning(
                f"no sample has {quoted(pattern.text)} in {name}; "
                f"'samplesinfo list --count {name}' shows the values in use"
            )
