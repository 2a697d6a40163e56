"""Every command's flags."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from typing import NoReturn

from samplesinfo import __version__


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in _COMMANDS:
        _exit_with_overview(words)
    # A parser of its own takes flags and paths in any order, as a subparser does not.
    name, *words = words
    module, summary, add_flags = _COMMANDS[name]
    parser = ArgumentParser(f"samplesinfo {name}", description=summary, allow_abbrev=False)
    parser.set_defaults(module=module)
    add_flags(parser)
    return (parser.parse_args if "--" in words else parser.parse_intermixed_args)(words)


def _exit_with_overview(words: list[str]) -> NoReturn:
    """Print the help, the version, or what is wrong with the command's name."""
    parser = ArgumentParser(
        "samplesinfo",
        description="Edit, lint and query CUDA sample descriptors (NsightEclipse.xml). "
        "A byte you did not edit never changes.",
    )
    parser.add_argument("--version", action="version", version=f"samplesinfo {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (_, summary, _) in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(words)
    parser.error("the command must come first")


def _repeatable(parser: ArgumentParser, flag: str, metavar: str, text: str) -> None:
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=text)


def _switch(parser: ArgumentParser, flag: str, text: str) -> None:
    parser.add_argument(*flag.split(), action="store_true", help=text)


def _paths(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")


def _editing(parser: ArgumentParser) -> None:
    _switch(parser, "--diff", "print a patch and write nothing")
    _switch(parser, "--check", "write nothing, and exit 1 if a file would change")


def _filters(parser: ArgumentParser) -> None:
    _repeatable(parser, "--arch", "SM", "only samples that list this SM")
    _repeatable(parser, "--lacks-arch", "SM", "only samples that do not list this SM")
    _repeatable(parser, "--api", "NAME", "only samples that call this driver or toolkit function")
    _repeatable(parser, "--library", "NAME", "only samples that link this library")
    _repeatable(parser, "--dependency", "NAME", "only samples with this dependency")
    _repeatable(parser, "--keyword", "WORD", "only samples with this keyword")
    _repeatable(parser, "--platform", "NAME", "only samples for this platform or CPU")
    _repeatable(parser, "--where", "FIELD=VALUE", "only samples with this value in any one field")


def _bump(parser: ArgumentParser) -> None:
    _paths(parser)
    _repeatable(parser, "--add", "SM", "add where the policy admits it; repeat, or use commas")
    _repeatable(parser, "--remove", "SM", "remove everywhere; repeat, or use commas")
    parser.add_argument(
        "--toolkit",
        metavar="VERSION",
        help="fit each list to this CUDA release; 'auto' asks the installed nvcc",
    )
    parser.add_argument(
        "--build-files",
        action=BooleanOptionalAction,
        help="also change Makefiles, Visual Studio projects, READMEs and CMake files",
    )
    _editing(parser)
    _switch(parser, "-v --verbose", "name each file")


def _lint(parser: ArgumentParser) -> None:
    _paths(parser)
    _switch(parser, "--fix", "mend what can be mended")
    _editing(parser)
    _repeatable(parser, "--select", "RULES", "use only these rules: a comma list, or 'all'")
    _repeatable(parser, "--ignore", "RULES", "leave out these rules: a comma list")
    parser.add_argument("--output-format", choices=["concise", "json", "github"], default="concise")
    parser.add_argument(
        "--stdin-filename",
        metavar="PATH",
        help="read standard input (as the path '-' does), as if it were this file",
    )


def _list(parser: ArgumentParser) -> None:
    _paths(parser)
    _filters(parser)
    parser.add_argument("--output-format", choices=["table", "json", "paths"], default="table")
    _switch(parser, "--matrix", "show samples against SMs, with equal rows grouped")


def _edit(parser: ArgumentParser) -> None:
    _paths(parser)
    _repeatable(parser, "--set", "FIELD=VALUE", "set a field; repeat it to give a whole list")
    _repeatable(parser, "--unset", "FIELD", "remove a value, or empty a list")
    _repeatable(parser, "--add", "FIELD=VALUE", "add an item to a list that lacks it")
    _repeatable(parser, "--remove", "FIELD=VALUE", "remove an item from a list")
    _filters(parser)
    _editing(parser)
    _switch(parser, "-v --verbose", "name each file")


def _new(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the sample's folder")
    _repeatable(parser, "--arch", "SM", "list this SM (default: the archs setting)")
    parser.add_argument("--toolkit", metavar="VERSION", help="list the SMs of this CUDA release")
    parser.add_argument("--title", help="the display title (default: the folder's name)")


def _dtd2xsd(parser: ArgumentParser) -> None:
    parser.add_argument("dtd", metavar="FILE", help="the DTD")
    parser.add_argument(
        "--types",
        metavar="XSD",
        help="datatypes for elements and attributes (default: NAME.types.xsd, beside NAME.dtd)",
    )
    parser.add_argument(
        "--namespace", metavar="URI", help="the elements' namespace, if xmlns has no default"
    )


_COMMANDS: dict[str, tuple[str, str, Callable[[ArgumentParser], None]]] = {
    "bump-arch": ("bump", "Change architecture lists across a tree.", _bump),
    "lint": ("lint", "Find and mend faults.", _lint),
    "list": ("listing", "Show a tree's samples, or those that pass some filters.", _list),
    "edit": ("edit", "Change any field across a tree.", _edit),
    "new": ("new", "Start a descriptor for a folder.", _new),
    "dtd2xsd": ("dtd2xsd", "Translate a DTD to an XSD, on standard output.", _dtd2xsd),
}
