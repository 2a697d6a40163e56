"""`samplesinfo resolve`."""

from argparse import ArgumentParser, Namespace

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count
from samplesinfo.cli.outcomes import Tally
from samplesinfo.tools.resolve.unmerged_files import Resolution
from samplesinfo.tree.jobs import Mode
from samplesinfo.tree.outcome import Status


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="files or folders (default: the whole repository)"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="name each file")
    flags.add_diff_and_check(parser)


def run(arguments: Namespace, console: Console) -> Exit:
    mode = flags.mode_of(arguments)
    resolution = Resolution(flags.paths_of(arguments), mode)
    elsewhere = ""
    if resolution.elsewhere:
        elsewhere = f"\nIn other paths, {count(resolution.elsewhere, 'file')} in conflict."
    if not resolution.files:
        console.summary(f"No file is in conflict.{elsewhere}")
        return Exit.OK

    tally, would_change = Tally(arguments, console, always=[]), False
    for outcome in console.track(resolution.run(), lambda: len(resolution.files)):
        tally.add(outcome)
        would_change |= outcome.status is Status.CHANGED
    resolved, total = len(resolution.resolved), len(resolution.files)
    done = "Resolved and staged" if mode is Mode.WRITE else "Would resolve"
    sentence = f"{done} {resolved} of {count(total, 'file')}."
    if mode is Mode.WRITE and resolved < total:
        sentence += " Edit the rest until no marker is left, then 'git add' them or run this again."
    console.summary(sentence + elsewhere)
    return console.exit(findings=resolved < total or (arguments.check and would_change))
