"""The conditionals of a Makefile or CMake file, and the lists that statements in them make."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles.buildfile import BuildList
from samplesinfo.errors import MAX_DEPTH, ParseError

ARM_CPUS = frozenset({"armv7l", "aarch64", "sbsa"})
ALL_CPUS = ARM_CPUS | {"x86_64", "ppc64le"}


class Condition(NamedTuple):
    tests_version: bool = False
    cpus: frozenset[str] | None = None
    """Those that it is true for, if it is about the target's CPU at all."""


class Turn(NamedTuple):
    """One branch of a conditional, which is known by the offset of its `if`."""

    conditional: int
    branch: int


class Branch(NamedTuple):
    """What is known at a place in the file."""

    turns: tuple[Turn, ...] = ()
    is_under_version_test: bool = False
    cpus: frozenset[str] = ALL_CPUS

    @property
    def host(self) -> Host | None:
        if self.cpus == ALL_CPUS:
            return None
        return Host.ARM if self.cpus & ARM_CPUS and "x86_64" not in self.cpus else Host.X86

    def rules_out(self, other: "Branch") -> bool:
        """Whether the two are different branches of one conditional."""
        return any(
            mine.conditional == theirs.conditional and mine.branch != theirs.branch
            for mine, theirs in zip(self.turns, other.turns, strict=False)
        )


_ANYWHERE = Branch()


class _Fork:
    """One branch as it is written. Most close before any list, so it is read only on demand."""

    __slots__ = ("condition", "depth", "earlier", "known", "outer", "rest", "turn")

    def __init__(
        self, turn: Turn, condition: str, outer: "_Fork | None", earlier: "_Fork | None"
    ) -> None:
        self.turn = turn
        self.condition = condition
        self.outer = outer
        self.earlier = earlier
        """The branch before it in the same conditional."""
        self.depth: int = outer.depth + 1 if outer else 1
        self.known: Branch | None = None
        self.rest = _ANYWHERE
        """Once it is known: what applies where its condition and the earlier ones have failed."""


class Branches:
    """Tell it each `if`, `else` and `endif` in order, and then ask about any offset."""

    def __init__(self, text: str, read_condition: Callable[[str], Condition]) -> None:
        self._text = text
        self._read_condition = read_condition
        self._starts = [0]
        self._forks: list[_Fork | None] = [None]

    def enter(self, offset: int, condition: str) -> None:
        fork = _Fork(Turn(offset, 0), condition, self._forks[-1], None)
        if fork.depth > MAX_DEPTH:
            message = f"conditionals nest over the limit of {MAX_DEPTH} deep; is an endif missing?"
            raise ParseError(message, None, self._text.count("\n", 0, offset) + 1)
        self._start(offset, fork)

    def switch(self, offset: int, condition: str) -> None:
        if earlier := self._forks[-1]:
            turn = Turn(earlier.turn.conditional, earlier.turn.branch + 1)
            self._start(offset, _Fork(turn, condition, earlier.outer, earlier))

    def leave(self, offset: int) -> None:
        if fork := self._forks[-1]:
            self._start(offset, fork.outer)

    def at(self, offset: int) -> Branch:
        return self._known(self._forks[bisect_right(self._starts, offset) - 1])

    def read_again(self) -> None:
        """For when more has been learnt about the conditions."""
        for fork in filter(None, self._forks):
            fork.known = None

    def _start(self, offset: int, fork: _Fork | None) -> None:
        self._starts.append(offset)
        self._forks.append(fork)

    def _known(self, fork: _Fork | None) -> Branch:
        if fork is None:
            return _ANYWHERE
        unread = []
        earlier: _Fork | None = fork
        while earlier and earlier.known is None:  # Not by recursion: an else-if chain may be long.
            unread.append(earlier)
            earlier = earlier.earlier
        for each in reversed(unread):
            self._read(each)
        return fork.known or _ANYWHERE

    def _read(self, fork: _Fork) -> None:
        outside = self._known(fork.outer)
        before = fork.earlier.rest if fork.earlier else outside
        tests_version, cpus = self._read_condition(fork.condition)
        is_guarded = before.is_under_version_test or tests_version
        fork.known = Branch(
            (*outside.turns, fork.turn), is_guarded, before.cpus & (cpus or ALL_CPUS)
        )
        fork.rest = Branch((), is_guarded, before.cpus - (cpus or frozenset()))


class Statement(NamedTuple):
    """One that sets the variable with the SMs, or appends to it."""

    found: BuildList
    branch: Branch
    appends: bool


def lists_of(statements: list[Statement]) -> Iterator[BuildList]:
    """What is appended in the same branch is part of the list, and what is not is an extra."""
    left_alone = [each for each in statements if each.found.is_left_alone]
    yield from (each.found._replace(is_extra=each.appends) for each in left_alone)
    elsewhere = frozenset(arch for each in left_alone for arch in each.found.archs)
    for group in _groups(each for each in statements if not each.found.is_left_alone):
        for found in _lists_of_group(*group):
            yield found._replace(beside=found.beside | elsewhere) if elsewhere else found


def _groups(statements: Iterable[Statement]) -> list[list[Statement]]:
    """Each statement that starts a list, with those that append to it."""
    groups: list[list[Statement]] = []
    for statement in statements:
        first = groups[-1][0] if groups and statement.appends else None
        if first and first.found.tokens and not first.branch.rules_out(statement.branch):
            groups[-1].append(statement)
        else:
            groups.append([statement])
    return groups


def _lists_of_group(first: Statement, *appended: Statement) -> Iterator[BuildList]:
    """`SMS = 75`, `SMS += 80`, and under a condition `SMS += 87`: a list 75 80, and an extra 87.

    Each is told the other's SMs, so that no SM comes to be built twice.
    """
    turns = first.branch.turns
    parts = [first.found, *(each.found for each in appended if each.branch.turns == turns)]
    extras = [each.found for each in appended if each.branch.turns != turns]
    whole = first.found._replace(
        tokens=[token for part in parts for token in part.tokens],
        beside=frozenset(arch for extra in extras for arch in extra.archs),
    )
    yield whole
    beside_each_extra = frozenset(whole.archs)
    for extra in extras:
        # An extra takes only the SMs that the whole list cannot.
        is_for_tegra = whole.host is Host.X86 and extra.host_of(extra.archs) is not Host.X86
        host = Host.TEGRA if is_for_tegra else Host.NONE
        yield extra._replace(host=host, may_be_tegra=False, is_extra=True, beside=beside_each_extra)
