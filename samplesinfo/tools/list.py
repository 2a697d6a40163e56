"""`list`: set samples against SMs, in a table. `tree/query.py` finds and chooses the samples."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from samplesinfo.arch.sm import Policy, SmArch, parse_archs
from samplesinfo.errors import wrong_type
from samplesinfo.model import Entry


class Cell(StrEnum):
    """Whether the samples in a row of the matrix list an SM, lack it, or rule it out."""

    LISTED = "listed"
    MISSING = "missing"
    RULED_OUT = "ruled out by policy"


class Row(NamedTuple):
    """The `names` of samples with the same `cells`, of which there is one for each SM."""

    names: list[str]
    cells: tuple[Cell, ...]


class Matrix(NamedTuple):
    """Samples against SMs. `archs` are the columns, and the most common of `rows` comes first."""

    archs: list[SmArch]
    rows: list[Row]


def arch_matrix(entries: Iterable[Entry], also: str | Iterable[str] = ()) -> Matrix:
    """Return the entries as a table, with a column for each SM that they list or is in `also`.

    Raises ValidationError for a value that is not an SM.
    """
    alike: dict[tuple[frozenset[SmArch], Policy], list[str]] = {}
    for entry in entries:
        if not isinstance(entry, Entry):
            raise wrong_type(entry, "arch_matrix takes entries, as in (e for _, e in search())")
        key = frozenset(map(SmArch, entry.sm_archs)), entry.supported_sm_architectures.as_policy()
        alike.setdefault(key, []).append(entry.name)
    columns = sorted(set(parse_archs(also)).union(*(archs for archs, _ in alike)))

    names_by_cells: dict[tuple[Cell, ...], list[str]] = {}
    for (archs, policy), names in alike.items():
        cells = tuple(_cell(arch, archs, policy) for arch in columns)
        names_by_cells.setdefault(cells, []).extend(names)
    rows = [Row(names, cells) for cells, names in names_by_cells.items()]
    return Matrix(columns, sorted(rows, key=lambda row: len(row.names), reverse=True))


def _cell(arch: SmArch, listed: frozenset[SmArch], policy: Policy) -> Cell:
    if arch in listed:
        return Cell.LISTED
    return Cell.MISSING if policy.admits(arch) else Cell.RULED_OUT
