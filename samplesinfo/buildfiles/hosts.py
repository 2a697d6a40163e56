"""Which machines a list of SMs is for."""

import re
from collections.abc import Sequence

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles.readers.base import Reader, Statement
from samplesinfo.files.names import FileKind

_ARM_CPUS = frozenset({"arm", "aarch", "sbsa"})
_ALL_CPUS = _ARM_CPUS | {"x86", "ppc"}
_CPU = re.compile(
    r"""
    \b ( x86 | ppc | arm | aarch | sbsa ) \w*+
    (?! - (?: x86 | ppc | arm | aarch | sbsa ) )  # of x86_64-aarch64, the target is the last
    """,
    re.VERBOSE,
)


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
