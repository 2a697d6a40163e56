"""`samplesinfo dtd2xsd`."""

from argparse import Namespace

from samplesinfo.cli.console import Console, Exit
from samplesinfo.schema.translate import translate


def run(arguments: Namespace, console: Console) -> Exit:
    translation = translate(arguments.dtd, arguments.types, arguments.namespace)
    console.write(translation.xsd)
    for caveat in translation.caveats:
        console.warning(f"{arguments.dtd}: {caveat}")
    return Exit.OK
