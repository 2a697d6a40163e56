"""`samplesinfo list`."""

import json
import os
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import TypeVar

from samplesinfo.cli.console import Console, Exit, count
from samplesinfo.cli.filters import filter_of
from samplesinfo.cli.tables import print_table
from samplesinfo.codec import load
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files.parallel import available_workers
from samplesinfo.files.tree import Tree, without_errors
from samplesinfo.model import Entry
from samplesinfo.query import Cell, Matrix, coverage, tabulate

_View = TypeVar("_View")

_MARKS = {Cell.LISTED: "+", Cell.MISSING: "!", Cell.RULED_OUT: "."}
_STYLES = {"+": "green", "!": "bold red", ".": "dim", "none": "bold red"}
_NAMES_WIDTH = 30


def run(arguments: Namespace, console: Console) -> Exit:
    if arguments.matrix and arguments.output_format != "table":
        raise SamplesInfoError("--matrix is a table; leave out --output-format")
    samples = _Samples(arguments, console)
    if arguments.matrix:
        seen = samples.viewed(lambda path, entry: coverage(entry))
        _print_matrix(tabulate(seen, arguments.lacks_arch), console)
    elif arguments.output_format == "paths":
        for path in samples.viewed(lambda path, entry: path):
            console.write(os.fsencode(path) + b"\n")
    elif arguments.output_format == "json":
        separator = b"[\n  "
        for item in samples.viewed(_as_json):
            console.write(separator + item)
            separator = b",\n  "
        console.write(b"\n]\n" if samples.shown else b"[]\n")
    else:
        print_table(["Sample", "SMs", "Folder"], list(samples.viewed(_as_row)), _STYLES, console)
    if samples.read or not console.errors:
        console.summary(f"{samples.shown} of {count(samples.read, 'sample')}.")
    return console.exit()


class _Samples:
    def __init__(self, arguments: Namespace, console: Console) -> None:
        self._where = filter_of(arguments)
        self._tree = Tree(arguments.paths, workers=available_workers())
        self._console = console
        self.read = self.shown = 0

    def viewed(self, view: Callable[[str, Entry], _View]) -> Iterator[_View]:
        """Only the view of each entry is kept, or sent from one process to another."""

        def look(path: str) -> list[_View]:
            return [view(path, entry)] if self._where(entry := load(path)) else []

        results = self._console.track(self._tree.run(look), self._tree)
        for views in without_errors(results, self._console.error):
            self.read += 1
            self.shown += len(views)
            yield from views


def _as_json(path: str, entry: Entry) -> bytes:
    return json.dumps({"path": path, "entry": entry.to_dict()}).encode()


def _as_row(path: str, entry: Entry) -> list[str]:
    archs = " ".join(str(arch)[2:] for arch in entry.sm_archs)
    return [entry.name, archs or "none", os.path.dirname(path) or os.curdir]


def _print_matrix(matrix: Matrix, console: Console) -> None:
    rows = [
        [*(_MARKS[cell] for cell in row.cells), str(len(row.names)), _some_of(row.names)]
        for row in matrix.rows
    ]
    headers = [*(arch[2:] for arch in matrix.archs), "Count", "Samples"]
    print_table(headers, rows, _STYLES, console)
    if rows:
        console.print("\n" + "   ".join(f"{mark} {cell}" for cell, mark in _MARKS.items()))


def _some_of(names: list[str]) -> str:
    shown = 1
    while shown < len(names) and len(", ".join(names[: shown + 1])) <= _NAMES_WIDTH:
        shown += 1
    return ", ".join(names[:shown]) + (", ..." if shown < len(names) else "")
