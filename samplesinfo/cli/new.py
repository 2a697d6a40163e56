"""`samplesinfo new`."""

from argparse import Namespace

from samplesinfo.cli.console import Console, Exit, printable
from samplesinfo.linter.run import lint
from samplesinfo.scaffold import new


def run(arguments: Namespace, console: Console) -> Exit:
    path = new(
        arguments.folder, archs=arguments.arch, toolkit=arguments.toolkit, title=arguments.title
    )
    console.print(printable(str(path)))
    for finding in lint(path):  # The flags may go against the settings.
        console.warning(str(finding))
    console.summary("1 file written. Fill in the rest with 'samplesinfo edit --set FIELD=VALUE'.")
    return Exit.OK
