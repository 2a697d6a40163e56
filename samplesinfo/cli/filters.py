"""The filters that `list`, `diff`, `edit` and `cmake` share, and the entries that pass them."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console
from samplesinfo.model import Entry
from samplesinfo.tree.patterns import split_assignment
from samplesinfo.tree.query import Selection, load_each, matching
from samplesinfo.tree.search import Tree, without_errors

_FILTERS = {
    "arch": ("SM", "only samples that list this SM"),
    "lacks_arch": ("SM", "only samples that do not list this SM"),
    "api": ("NAME", "only samples that call this driver or toolkit function"),
    "library": ("NAME", "only samples that link this library"),
    "dependency": ("NAME", "only samples with this dependency"),
    "keyword": ("WORD", "only samples with this keyword"),
    "platform": ("NAME", "only samples for this platform, CPU or platform:CPU"),
}


def add_filters(parser: ArgumentParser) -> None:
    parser.epilog = "A filter's value may be a wildcard, or a comma list of which any will do."
    for name, (metavar, text) in _FILTERS.items():
        flags.repeatable(parser, f"--{name.replace('_', '-')}", metavar, text)
    text = "only samples with this value in that field; with !=, only those without"
    flags.repeatable(parser, "--where", "FIELD=VALUE", text)


def filters_in(arguments: Namespace) -> dict[str, list[str]]:
    """Return the values of each filter that is given, by its flag without the leading dashes."""
    given = ((name, getattr(arguments, name)) for name in (*_FILTERS, "where"))
    return {name.replace("_", "-"): values for name, values in given if values}


def selection_of(arguments: Namespace) -> Selection:
    words = {name: getattr(arguments, name) for name in _FILTERS}
    selection = matching(**words, fields=map(split_assignment, arguments.where))
    assert isinstance(selection, Selection)
    return selection


class ChosenSamples:
    """The samples that pass the filters, to be iterated once.

    A file that cannot be loaded is reported and skipped. `read` and `chosen` count the others.
    """

    def __init__(self, arguments: Namespace, console: Console) -> None:
        on_left_out = flags.reporter_of_left_out(arguments, console)
        self.tree = Tree(flags.paths_of(arguments), on_left_out=on_left_out)
        self.read = self.chosen = 0
        self._selection = selection_of(arguments)
        self._console = console

    def __iter__(self) -> Iterator[tuple[str, Entry]]:
        results = self._console.track(load_each(self.tree), self.tree.count)
        for path, entry in without_errors(results, self._console.error):
            self.read += 1
            if self._selection(entry):
                self.chosen += 1
                yield path, entry
        for advice in self._selection.advice():
            self._console.warning(advice)
