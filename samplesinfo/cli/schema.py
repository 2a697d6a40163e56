"""`samplesinfo schema`."""

from argparse import ArgumentParser, Namespace

from samplesinfo.cli.console import Console, Exit
from samplesinfo.schema.compiled import SCHEMAS
from samplesinfo.storage import store


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--dtd", action="store_true", help="print the DTD in place of the XSD")
    parser.add_argument("--layout", choices=list(SCHEMAS), default="nested")


def run(arguments: Namespace, console: Console) -> Exit:
    schema = SCHEMAS[arguments.layout]
    console.write(store.read(schema.dtd_path if arguments.dtd else schema.xsd_path))
    return Exit.OK
