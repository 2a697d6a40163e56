"""`samplesinfo dtd2xsd`."""

from argparse import ArgumentParser, Namespace

from samplesinfo.cli.console import Console, Exit
from samplesinfo.schema.dtd2xsd.xsd import translate


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("dtd", metavar="FILE", help="the DTD")
    parser.add_argument(
        "--types",
        metavar="XSD",
        help="datatypes for elements and attributes (default: NAME.types.xsd, beside NAME.dtd)",
    )
    parser.add_argument(
        "--namespace", metavar="URI", help="the elements' namespace, if xmlns has no default"
    )


def run(arguments: Namespace, console: Console) -> Exit:
    translation = translate(arguments.dtd, arguments.types, arguments.namespace)
    console.write(translation.xsd)
    for caveat in translation.caveats:
        console.warning(f"{arguments.dtd}: {caveat}")
    return Exit.OK
