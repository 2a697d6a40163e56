"""What follows from the branches that statements are in: which go together, and for which host."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.builds.readers.base import Branch, Reader, Statement
from samplesinfo.tree.names import FileKind

_Value = TypeVar("_Value", bound=Hashable)

_ARM_CPUS = frozenset({"arm", "aarch", "sbsa"})
_ALL_CPUS = _ARM_CPUS | {"x86", "ppc"}
_CPU = re.compile(
    r"""
    \b ( x86 | ppc | arm | aarch | sbsa ) \w*+
    (?! - (?: x86 | ppc | arm | aarch | sbsa ) )  # of x86_64-aarch64, the target is the last
    """,
    re.VERBOSE,
)


class BranchIndex(Generic[_Value]):
    """Index values by branch, to find which are always, or possibly, active with another branch."""

    def __init__(self, values: Iterable[tuple[Branch, _Value]] = ()) -> None:
        self._by_branch: dict[Branch, set[_Value]] = {}
        self._counts: dict[_Value, Counter[tuple[int, bool] | None]] = {}
        """For each value, how many branches have it: in all (None), and under each condition."""
        self.update(values)

    def update(self, values: Iterable[tuple[Branch, _Value]]) -> None:
        for branch, value in values:
            if value not in self._by_branch.setdefault(branch, set()):
                self._by_branch[branch].add(value)
                self._counts.setdefault(value, Counter()).update([None, *branch])

    def always_active_with(self, branch: Branch) -> set[_Value]:
        """Return the values in this branch, or in one around it."""
        return {value for outer in enclosing(branch) for value in self._by_branch.get(outer, ())}

    def possibly_active_with(self, branch: Branch) -> Counter[_Value]:
        """Count the values that are not on the other side of one of this branch's conditions."""
        active = Counter[_Value]()
        for value, counts in self._counts.items():
            active[value] = counts[None] - sum(counts[at, not is_true] for at, is_true in branch)
        return +active


def enclosing(branch: Branch) -> list[Branch]:
    """Return each branch around this one, and the branch itself."""
    return [branch[:depth] for depth in range(len(branch) + 1)]


def add_with_complete_conditionals(branches: set[Branch], branch: Branch) -> None:
    """Add a branch to a set. Once an `if` and its `else` are there, add the branch around them."""
    branches.add(branch)
    if branch:
        *outer, (offset, is_true) = branch
        if (*outer, (offset, not is_true)) in branches:
            add_with_complete_conditionals(branches, tuple(outer))


def host_of(reader: Reader, statement: Statement, archs: Sequence[SmArch]) -> Host:
    """Return the host of the list that a statement starts, by its branch or else by its SMs."""
    if reader.kind in (FileKind.VCXPROJ, FileKind.README):
        return Host.X86 if reader.kind is FileKind.VCXPROJ else Host.ANY
    cpus = _ALL_CPUS
    for offset, is_true in statement.branch if reader.kind is FileKind.MAKEFILE else ():
        cpus &= _cpus_for_which(reader.statement_at(offset), is_true)
    if cpus != _ALL_CPUS:
        return Host.ARM if cpus & _ARM_CPUS and "x86" not in cpus else Host.X86
    if archs and all(map(Host.TEGRA.takes, archs)):
        return Host.TEGRA
    return Host.X86 if reader.kind is FileKind.MAKEFILE else Host.ANY


def _cpus_for_which(conditional: Statement, is_true: bool) -> frozenset[str]:
    """Return the CPUs for which a Makefile's conditional has this result.

    Both of these are true for the CPU that they name:

        ifeq ($(TARGET_ARCH),aarch64)
        ifneq ($(filter aarch64,$(TARGET_ARCH)),)
    """
    test, condition = conditional.test, conditional.condition
    named = frozenset(_CPU.findall(test))
    if "TARGET_ARCH" not in test or not named:
        return _ALL_CPUS
    if condition is None:  # It is an expression of BSD's make, or of NMAKE.
        is_true_for_named = "!=" not in test
    elif condition.is_comparison and not condition.right:
        is_true_for_named = condition.is_negated
    else:
        is_true_for_named = not condition.is_negated
    if "filter-out" in test:
        is_true_for_named = not is_true_for_named
    return named if is_true == is_true_for_named else _ALL_CPUS - named
