"""Samples against SMs, with equal rows grouped."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from samplesinfo.arch.policy import Policy
from samplesinfo.arch.sm import SmArch, parse_archs, rank
from samplesinfo.model.entry import Entry


class Cell(StrEnum):
    LISTED = "listed"
    MISSING = "missing"
    RULED_OUT = "ruled out by policy"


class Row(NamedTuple):
    names: list[str]
    cells: tuple[Cell, ...]


class Matrix(NamedTuple):
    archs: list[SmArch]
    rows: list[Row]
    """The most common first."""


class Coverage(NamedTuple):
    """All that the matrix needs of an entry."""

    name: str
    archs: frozenset[SmArch]
    policy: Policy


def coverage(entry: Entry) -> Coverage:
    policy = entry.supported_sm_architectures.as_policy()
    return Coverage(entry.name, frozenset(map(SmArch, entry.sm_archs)), policy)


def arch_matrix(entries: Iterable[Entry], also: str | Iterable[str] = ()) -> Matrix:
    """One column for each SM that any entry lists, and for those in `also`."""
    return tabulate(map(coverage, entries), also)


def tabulate(samples: Iterable[Coverage], also: str | Iterable[str]) -> Matrix:
    alike: dict[tuple[frozenset[SmArch], Policy], list[str]] = {}
    for name, archs, policy in samples:
        alike.setdefault((archs, policy), []).append(name)
    columns = sorted(set(parse_archs(also)).union(*(archs for archs, _ in alike)), key=rank)

    rows: dict[tuple[Cell, ...], list[str]] = {}
    for (archs, policy), names in alike.items():
        cells = tuple(
            Cell.LISTED
            if arch in archs
            else Cell.MISSING
            if policy.admits(arch)
            else Cell.RULED_OUT
            for arch in columns
        )
        rows.setdefault(cells, []).extend(names)
    by_size = sorted(rows.items(), key=lambda row: -len(row[1]))
    return Matrix(columns, [Row(names, cells) for cells, names in by_size])
