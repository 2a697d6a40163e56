"""`samplesinfo diff`."""

import json
import posixpath
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from itertools import accumulate, takewhile
from operator import eq
from typing import Any, NamedTuple

from samplesinfo.cli import flags
from samplesinfo.cli.console import Console, Exit, count
from samplesinfo.cli.filters import add_filters, selection_of
from samplesinfo.cli.tables import print_table
from samplesinfo.errors import SamplesInfoError
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.reflect import to_plain
from samplesinfo.tools.diff.compare import ChangeKind, ComparedSample, Comparison, FieldChange
from samplesinfo.tools.diff.snapshots import Sides, ends_of
from samplesinfo.tree.names import DESCRIPTOR
from samplesinfo.tree.patterns import item_in_full

_MOST_NAMED = 3
_WIDTH = 64
"""How many characters of values a row shows."""
_CONTEXT = 12
"""How much of a long value is shown before the place where it differs."""


class _Row(NamedTuple):
    field: str
    change: str
    samples: Sequence[ComparedSample]


def add_flags(parser: ArgumentParser) -> None:
    sides = "a folder, a file, a git revision or REVISION:PATH; or, alone, a range"
    parser.add_argument(
        "old", nargs="?", default="HEAD", metavar="OLD", help=f"{sides} (default: HEAD)"
    )
    parser.add_argument("new", nargs="?", metavar="NEW", help="the other side (default: .)")
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="name every sample, and show values in full"
    )
    add_filters(parser)
    parser.add_argument("--output-format", choices=["text", "markdown", "json"], default="text")


def run(arguments: Namespace, console: Console) -> Exit:
    selection = selection_of(arguments)
    old, new = ends_of(arguments.old) if arguments.new is None else (arguments.old, arguments.new)
    sides = Sides(old, new, flags.reporter_of_left_out(arguments, console))
    comparison = Comparison(sides, selection)
    for error in comparison.errors:
        console.error(error)
    rows = list(_rows(comparison, in_full=arguments.verbose))
    if not (sides.old.descriptors or sides.new.descriptors or rows):
        raise SamplesInfoError(f"no {DESCRIPTOR} found in {old} or {new}; name folders of samples")
    if arguments.new is None and sides.is_old_part_of_new():
        console.warning(
            f"this compares {old} with the folder around it; "
            f"for its changes since the last commit, run 'samplesinfo diff HEAD {old}'"
        )

    if arguments.output_format == "json":
        console.write(json.dumps(_json_object(comparison), indent=2).encode() + b"\n")
    elif rows:
        _print_rows(rows, arguments, console)
    elif arguments.output_format == "markdown":
        console.print("No descriptor differs.")
    for advice in selection.advice():
        console.warning(advice)
    differing = len({sample for row in rows for sample in row.samples})
    verb = "differs" if differing == 1 else "differ"
    console.summary(f"{differing} of {count(comparison.compared, 'sample')} {verb}.")
    return console.exit(findings=bool(rows))


def _rows(comparison: Comparison, *, in_full: bool) -> Iterator[_Row]:
    for error in comparison.errors:
        yield _Row("(unreadable)", str(error), [])
    for folder in comparison.submodules:
        yield _Row("(submodule)", f"{folder} has changed; its samples are not compared", [])
    moves: dict[str, list[ComparedSample]] = {}
    for sample, origin in comparison.moved.items():
        moves.setdefault(_move(origin, sample.folder), []).append(sample)
    of_samples = {"added": comparison.added, "removed": comparison.removed, **moves}
    yield from (_Row("(sample)", text, samples) for text, samples in of_samples.items() if samples)

    # What has happened to the same field of the same samples is said in one row.
    alike: dict[tuple[str, ChangeKind, tuple[ComparedSample, ...]], list[FieldChange]] = {}
    for change, samples in comparison.changes:
        alike.setdefault((change.field, change.kind, tuple(samples)), []).append(change)
    for (field, _, sharing), changes in alike.items():
        yield _Row(field, _describe(changes, in_full=in_full), sharing)
    if comparison.same_values:
        yield _Row("(no field)", "comments, spelling or unknown content", comparison.same_values)


def _move(old: str, new: str) -> str:
    """Describe a move so that it is the same for all samples that have moved together."""
    if posixpath.basename(old) == posixpath.basename(new):
        old, new = (f"{posixpath.dirname(folder) or '.'}/" for folder in (old, new))
    return f"moved from {old} to {new}"


def _describe(changes: list[FieldChange], *, in_full: bool) -> str:
    """Describe changes of one kind to one field. Only items are added or removed in numbers."""
    field, kind, old, new = changes[0]
    if kind is ChangeKind.REORDERED:
        return kind
    if kind is ChangeKind.CHANGED:
        old, new = item_in_full(old), item_in_full(new)
        if not in_full:
            same = sum(takewhile(bool, map(eq, old, new)))
            old, new = (_excerpt(text, max(same - _CONTEXT, 0)) for text in (old, new))
        return f"changed '{old}' to '{new}'"
    texts = [item_in_full(each.old if each.new is None else each.new) for each in changes]
    separator = " " if field == SM_ARCHS else "; "
    if in_full:
        return f"{kind} {separator.join(texts)}"
    fitting = sum(width <= _WIDTH for width in accumulate(len(text) + 1 for text in texts)) or 1
    shown = separator.join(_excerpt(text, 0, _WIDTH) for text in texts[:fitting])
    return f"{kind} {shown}" + (f" and {len(texts) - fitting} more" if texts[fitting:] else "")


def _excerpt(text: str, start: int, width: int = _WIDTH // 2) -> str:
    if len(text) <= width:
        return text
    end = start + width
    return f"{'...' if start else ''}{text[start:end]}{'...' if text[end:] else ''}"


def _print_rows(rows: list[_Row], arguments: Namespace, console: Console) -> None:
    uses = Counter(sample.name for sample in {sample for row in rows for sample in row.samples})

    def shown(samples: Sequence[ComparedSample]) -> str:
        if len(samples) > _MOST_NAMED and not arguments.verbose:
            return count(len(samples), "sample")
        return ", ".join(name if uses[name] == 1 else folder for name, folder in samples)

    cells = [[field, change, shown(samples)] for field, change, samples in rows]
    print_table(["Field", "Change", "Samples"], cells, arguments.output_format, console)


def _json_object(comparison: Comparison) -> dict[str, Any]:
    def listed(samples: list[ComparedSample]) -> list[dict[str, str]]:
        return [sample._asdict() for sample in samples]

    return {
        "added": listed(comparison.added),
        "removed": listed(comparison.removed),
        "moved": [sample._asdict() | {"from": old} for sample, old in comparison.moved.items()],
        "changes": [
            {name: _plain(value) for name, value in change._asdict().items()}
            | {"samples": listed(samples)}
            for change, samples in comparison.changes
        ],
        "same_values": listed(comparison.same_values),
        "submodules": comparison.submodules,
        "unreadable": [{"path": each.path, "cause": each.message} for each in comparison.errors],
    }


def _plain(value: object) -> object:
    return to_plain(value) if is_dataclass(value) else value
