"""`samplesinfo list`."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from typing import Any

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.cli.filters import ChosenSamples, add_filters
from samplesinfo.cli.tables import TABLE_FORMATS, print_table
from samplesinfo.errors import SamplesInfoError
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.model import Entry
from samplesinfo.text import split_names
from samplesinfo.tools.list import Cell, arch_matrix
from samplesinfo.tree.patterns import field_named, fields_named, has_wildcard, item_in_full
from samplesinfo.tree.query import items_of, texts_in

_PATH_COLUMNS = ("path", "folder")
_MARKS = {Cell.LISTED: "+", Cell.MISSING: "!", Cell.RULED_OUT: "."}
_STYLES = {"+": "green", "!": "bold red", ".": "dim", "none": "bold red"}
_NAMES_WIDTH = 30


def add_flags(parser: ArgumentParser) -> None:
    flags.add_paths(parser)
    add_filters(parser)
    parser.add_argument(
        "--output-format", choices=[*TABLE_FORMATS, "json", "paths"], default="table"
    )
    views = parser.add_mutually_exclusive_group()
    views.add_argument(
        "--fields",
        action="append",
        metavar="FIELDS",
        help="the columns: a comma list of any fields, 'path' and 'folder'",
    )
    views.add_argument("--count", metavar="FIELD", help="show each value in use, and how often")
    views.add_argument(
        "--matrix", action="store_true", help="show samples against SMs, with equal rows grouped"
    )


def run(arguments: Namespace, console: Console) -> Exit:
    output_format = arguments.output_format
    if output_format == "paths" and (arguments.fields or arguments.count):
        raise SamplesInfoError("--output-format paths has no columns; choose another format")
    if arguments.matrix and output_format not in TABLE_FORMATS:
        raise SamplesInfoError(f"--matrix is a table; choose from {', '.join(TABLE_FORMATS)}")
    columns = _columns(arguments.fields or [])
    samples = ChosenSamples(arguments, console)

    if arguments.matrix:
        _print_matrix(samples, arguments, console)
    elif arguments.count:
        _print_counts(samples, field_named(arguments.count).name, output_format, console)
    elif output_format == "paths":
        for path, _ in samples:
            console.write(
                os.fsencode(printable(path) if console.stdout_is_terminal else path) + b"\n"
            )
    elif output_format == "json":
        _print_json((_json_object(path, entry, columns) for path, entry in samples), console)
    elif columns:
        rows = [[_cell(path, entry, column) for column in columns] for path, entry in samples]
        print_table(columns, rows, output_format, console)
    else:
        rows = [_default_row(path, entry) for path, entry in samples]
        print_table(["Sample", "SMs", "Folder"], rows, output_format, console, _STYLES)
    if samples.read or not console.errors:
        console.summary(f"{samples.chosen} of {count(samples.read, 'sample')}.")
    return console.exit()


def _columns(lists: list[str]) -> list[str]:
    """Return the columns for the values of `--fields`, with each group replaced by its members."""
    columns = []
    for name in split_names(lists):
        columns += [name] if name in _PATH_COLUMNS else [field.name for field in fields_named(name)]
    return columns


def _cell(path: str, entry: Entry, column: str) -> str:
    if column in _PATH_COLUMNS:
        return path if column == "path" else os.path.dirname(path) or os.curdir
    separator = " " if column == SM_ARCHS else "; "
    return separator.join(map(item_in_full, items_of(entry, column)))


def _default_row(path: str, entry: Entry) -> list[str]:
    archs = " ".join([arch.code for arch in entry.sm_archs])
    return [entry.name, archs or "none", _cell(path, entry, "folder")]


def _json_object(path: str, entry: Entry, columns: list[str]) -> dict[str, Any]:
    folder = {"folder": _cell(path, entry, "folder")} if "folder" in columns else {}
    return {"path": path, **folder, "entry": _plain(entry, columns)}


def _plain(entry: Entry, columns: list[str]) -> dict[str, Any]:
    """Return the entry's `to_dict`, with only the chosen columns if there are any."""
    whole = entry.to_dict()
    chosen: dict[str, Any] = {}
    for column in columns:
        name, _, member = column.partition(".")
        if member:
            chosen.setdefault(name, {})[member] = whole[name][member]
        elif name in whole:
            chosen[name] = whole[name]
    return chosen if columns else whole


def _print_json(objects: Iterable[dict[str, Any]], console: Console) -> None:
    """Print a JSON list with one object on each line, each as soon as it comes."""
    is_first = True
    for each in objects:
        console.write((b"[\n  " if is_first else b",\n  ") + json.dumps(each).encode())
        is_first = False
    console.write(b"[]\n" if is_first else b"\n]\n")


def _print_counts(samples: ChosenSamples, field: str, output_format: str, console: Console) -> None:
    counts = Counter(text for _, entry in samples for text in set(texts_in(entry, field)))
    in_any_case = Counter[str]()
    for text, number in counts.items():
        in_any_case[text.casefold()] += number
    # The most used come first, and texts that differ only in letter case stay together.
    texts = sorted(counts, key=lambda t: (-in_any_case[t.casefold()], t.casefold(), -counts[t], t))
    if output_format == "json":
        _print_json(({"value": text, "samples": counts[text]} for text in texts), console)
    else:
        rows = [[text, str(counts[text])] for text in texts]
        print_table([field, "Samples"], rows, output_format, console)


def _print_matrix(samples: ChosenSamples, arguments: Namespace, console: Console) -> None:
    words = (word for text in arguments.lacks_arch for word in text.split(","))
    also = [word for word in words if word.strip() and not has_wildcard(word)]
    matrix = arch_matrix((entry for _, entry in samples), also)
    # A spreadsheet would take a + for a formula, and has no room for a legend.
    is_csv = arguments.output_format == "csv"
    show_names = _some_of if arguments.output_format == "table" else ", ".join
    rows = [
        [*(cell if is_csv else _MARKS[cell] for cell in cells), str(len(names)), show_names(names)]
        for names, cells in matrix.rows
    ]
    headers = [*(arch.code for arch in matrix.archs), "Count", "Samples"]
    print_table(headers, rows, arguments.output_format, console, _STYLES)
    if rows and not is_csv:
        legend = "   ".join(f"{mark} {cell}" for cell, mark in _MARKS.items())
        console.print(f"\n{legend}" if arguments.output_format == "table" else f"\n`{legend}`")


def _some_of(names: list[str]) -> str:
    """Return as many names as fit the column, and at least one."""
    shown = 1
    while shown < len(names) and len(", ".join(names[: shown + 1])) <= _NAMES_WIDTH:
        shown += 1
    return ", ".join(names[:shown]) + (", ..." if shown < len(names) else "")
