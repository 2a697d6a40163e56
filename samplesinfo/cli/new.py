"""`samplesinfo new`."""

import os
from argparse import ArgumentParser, Namespace

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.errors import SamplesInfoError, file_error
from samplesinfo.tools.lint.run import lint
from samplesinfo.tools.new import new
from samplesinfo.tree.names import is_descriptor


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="FOLDER", help="each sample's folder")
    flags.repeatable(parser, "--arch", "SM", "list this SM (default: those of its build files)")
    parser.add_argument("--toolkit", metavar="VERSION", help="keep to the SMs of this CUDA release")
    parser.add_argument("--title", help="the display title (default: the folder's name)")
    parser.add_argument("--like", metavar="SAMPLE", help="copy its build settings and platforms")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every warning")


def run(arguments: Namespace, console: Console) -> Exit:
    folders = flags.paths_of(arguments)
    if "" in folders:
        raise SamplesInfoError("a folder's name is empty; write . for the current one")
    if arguments.title and len(folders) > 1:
        raise SamplesInfoError("--title is for one sample; give one folder, or leave it out")
    written = 0
    for folder in folders:
        try:
            _start(folder, arguments, console)
        except OSError as error:
            console.error(file_error(error, error.filename or folder))
        else:
            written += 1
    if written:
        advice = "Fill in the rest with 'samplesinfo edit --set FIELD=VALUE'."
        console.summary(f"{count(written, 'file')} written. {advice}")
    return console.exit()


def _start(folder: str, arguments: Namespace, console: Console) -> None:
    existed = os.path.isdir(folder) or is_descriptor(os.path.basename(folder))
    path = new(
        folder,
        archs=arguments.arch,
        toolkit=arguments.toolkit,
        title=arguments.title,
        like=arguments.like,
        on_warning=console.warning,
    )
    if not existed:
        console.note(printable(f"Created the folder {folder}."))
    console.print(printable(str(path)))
    for finding in lint(path):  # The flags may go against the settings.
        console.warning(str(finding))
