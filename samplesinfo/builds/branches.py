"""What follows from the branches that statements are in: which go together, and for which host."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.builds.readers.base import Branch, Reader, Statement
from samplesinfo.tree.names import FileKind

_Thing = TypeVar("_Thing", bound=Hashable)

_ARM_CPUS = frozenset({"arm", "aarch", "sbsa"})
_ALL_CPUS = _ARM_CPUS | {"x86", "ppc"}
_CPU = re.compile(
    r"""
    \b ( x86 | ppc | arm | aarch | sbsa ) \w*+
    (?! - (?: x86 | ppc | arm | aarch | sbsa ) )  # of x86_64-aarch64, the target is the last
    """,
    re.VERBOSE,
)


class BranchIndex(Generic[_Thing]):
    """Things that are in branches. It tells which of them go along with any other branch."""

    def __init__(self, things: Iterable[tuple[Branch, _Thing]] = ()) -> None:
        self._in: dict[Branch, set[_Thing]] = {}
        self._counts: dict[_Thing, Counter[tuple[int, bool] | None]] = {}
        """For each thing, how many branches have it: in all (None), and under each condition."""
        self.update(things)

    def update(self, things: Iterable[tuple[Branch, _Thing]]) -> None:
        for branch, thing in things:
            if thing not in self._in.setdefault(branch, set()):
                self._in[branch].add(thing)
                self._counts.setdefault(thing, Counter()).update([None, *branch])

    def surely_with(self, branch: Branch) -> set[_Thing]:
        """Return the things in this branch, or in one around it."""
        return {thing for outer in enclosing(branch) for thing in self._in.get(outer, ())}

    def possibly_with(self, branch: Branch) -> Counter[_Thing]:
        """Count the things that are not on the other side of one of this branch's conditions."""
        return +Counter(
            {
                thing: counts[None] - sum(counts[offset, not is_true] for offset, is_true in branch)
                for thing, counts in self._counts.items()
            }
        )


def enclosing(branch: Branch) -> list[Branch]:
    """Return each branch around this one, and the branch itself."""
    return [branch[:depth] for depth in range(len(branch) + 1)]


def cover(covered: set[Branch], branch: Branch) -> None:
    """Add a branch to a set, and with it the branch around it once both its sides are there."""
    covered.add(branch)
    if branch:
        *outer, (offset, is_true) = branch
        if (*outer, (offset, not is_true)) in covered:
            cover(covered, tuple(outer))


def host_of(reader: Reader, statement: Statement, archs: Sequence[SmArch]) -> Host:
    """Return the host of the list that a statement starts, by its branch or else by its SMs."""
    if reader.kind in (FileKind.VCXPROJ, FileKind.README):
        return Host.X86 if reader.kind is FileKind.VCXPROJ else Host.ANY
    cpus = _ALL_CPUS
    for offset, is_true in statement.branch if reader.kind is FileKind.MAKEFILE else ():
        cpus &= _cpus_for_which(reader.statement_at(offset).test, is_true)
    if cpus != _ALL_CPUS:
        return Host.ARM if cpus & _ARM_CPUS and "x86" not in cpus else Host.X86
    if archs and all(map(Host.TEGRA.takes, archs)):
        return Host.TEGRA
    return Host.X86 if reader.kind is FileKind.MAKEFILE else Host.ANY


def _cpus_for_which(test: str, is_true: bool) -> frozenset[str]:
    """Return the CPUs for which a Makefile's test can have this result."""
    named = frozenset(_CPU.findall(test))
    if "TARGET_ARCH" not in test or not named:
        return _ALL_CPUS
    # `$(filter arm,$(TARGET_ARCH)) != ` has two negations, and so is true for the CPU it names.
    negations = [not is_true, " != " in test, test.endswith("= "), "filter-out" in test]
    return _ALL_CPUS - named if sum(negations) % 2 else named
