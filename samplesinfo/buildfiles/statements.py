"""Put together the statements that set a variable and those that append to it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles.kind import BuildList
from samplesinfo.errors import MAX_DEPTH, ParseError

Scope: TypeAlias = tuple[tuple[int, int], ...]
"""For each conditional around a statement, a number that is its own, and that of the branch."""


class Statement(NamedTuple):
    found: BuildList
    scope: Scope
    appends: bool


def check_nesting(depth: int, code: str, offset: int) -> None:
    if depth > MAX_DEPTH:
        message = f"conditionals nest over the limit of {MAX_DEPTH} deep; is an endif missing?"
        raise ParseError(message, None, code.count("\n", 0, offset) + 1)


def combined(statements: Iterable[Statement]) -> Iterator[BuildList]:
    """What is appended in the same branch is part of the list, and what is not is an extra."""
    group: list[Statement] = []
    for statement in statements:
        if not (statement.appends and group and _joins(group[0], statement)):
            yield from _lists(group)
            group = []
        group.append(statement)
    yield from _lists(group)


def _joins(whole: Statement, later: Statement) -> bool:
    pairs = zip(whole.scope, later.scope, strict=False)
    are_alternatives = any(a[0] == b[0] and a[1] != b[1] for a, b in pairs)
    return bool(whole.found.tokens) and not are_alternatives


def _lists(group: list[Statement]) -> Iterator[BuildList]:
    if len(group) < 2:
        yield from (statement.found for statement in group)
        return
    whole, scope, _ = group[0]
    tokens = [t for each in group if each.scope == scope for t in each.found.tokens]
    extras = [each.found for each in group if each.scope != scope]
    appended = frozenset(arch for extra in extras for arch in extra.archs)
    yield whole._replace(tokens=tokens, extras=appended)
    for extra in extras:
        # An extra takes only the SMs that the whole list cannot.
        for_tegra = whole.host is Host.X86 and extra.host_of(extra.archs) is not Host.X86
        host = Host.TEGRA if for_tegra else Host.NONE
        yield extra._replace(host=host, may_be_tegra=False, is_extra=True)
