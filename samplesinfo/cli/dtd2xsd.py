"""`samplesinfo dtd2xsd`."""

from argparse import Namespace

from samplesinfo.cli.console import Console, Exit
from samplesinfo.schema.translate import dtd2xsd


def run(arguments: Namespace, console: Console) -> Exit:
    console.write(dtd2xsd(arguments.dtd, arguments.types))
    return Exit.OK
