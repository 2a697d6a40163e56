"""Which toolkit compiles which SM, and which host each SM belongs to."""

import re
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple, Self, TypeAlias

from samplesinfo.arch.sm import SmArch
from samplesinfo.errors import SamplesInfoError, quoted

Release: TypeAlias = tuple[int, int]

_LAST_MINOR = {5: 5, 6: 5, 7: 5, 8: 0, 9: 2, 10: 2, 11: 8, 12: 9, 13: 5}
_NEVER_RELEASED = ((12, 7),)
OLDEST: Release = (5, 0)
NEWEST: Release = max(_LAST_MINOR.items())

# SM numbers, the first and last release that compile them, and the machines that have them.
_TABLE: list[tuple[str, Release, Release, str]] = [
    ("10", OLDEST, (6, 0), "x86"),
    ("11 12 13", OLDEST, (6, 5), "x86"),
    ("20 21", OLDEST, (8, 0), "x86"),
    ("30", OLDEST, (10, 2), "x86"),
    ("32", (6, 0), (10, 2), "tegra"),
    ("35", (5, 0), (11, 8), "x86"),
    ("37", (6, 5), (11, 8), "x86"),
    ("50", (6, 0), (12, 9), "x86"),
    ("52", (6, 5), (12, 9), "x86"),
    ("53", (7, 0), (12, 9), "tegra"),
    ("60", (8, 0), (12, 9), "x86"),
    ("61", (8, 0), (12, 9), "both"),
    ("62", (8, 0), (12, 9), "tegra"),
    ("70", (9, 0), (12, 9), "both"),
    ("72", (9, 0), (12, 9), "tegra"),
    ("75", (10, 0), NEWEST, "both"),
    ("80", (11, 0), NEWEST, "both"),
    ("86", (11, 1), NEWEST, "both"),
    ("87", (11, 4), NEWEST, "tegra"),
    ("88", (13, 0), NEWEST, "tegra"),
    ("89", (11, 8), NEWEST, "x86"),
    ("90", (11, 8), NEWEST, "both"),
    ("100 120", (12, 8), NEWEST, "both"),
    ("101", (12, 8), (12, 9), "tegra"),
    ("103 121", (12, 9), NEWEST, "both"),
    ("107", (13, 4), NEWEST, "both"),
    ("110", (13, 0), NEWEST, "tegra"),
]
_RELEASES = {SmArch(n): (first, last) for row, first, last, _ in _TABLE for n in row.split()}
_MACHINES = {SmArch(n): machines for row, _, _, machines in _TABLE for n in row.split()}
_RENAMED = {101: 110, 110: 101}
_VERSION = r"""
    v? (?P<major>[0-9]{1,3}) (?: \. (?P<minor>[0-9]{1,3}) )?
    (?: \.[0-9]+ )?  # an update has the SMs of its release
"""


class Host(Enum):
    """Whom a list is for."""

    ANY = ("x86", "tegra", "both")
    X86 = ("x86", "both")
    ARM = ("tegra", "both")
    TEGRA = ("tegra",)
    NONE = ()

    def takes(self, arch: SmArch) -> bool:
        return _MACHINES.get(arch.base, "both") in self.value


class Toolkit(NamedTuple):
    """A CUDA release and all the SMs that it compiles."""

    release: Release
    archs: frozenset[SmArch]
    compiler: str | None = None
    """The nvcc that said so, if one was asked."""

    @classmethod
    def from_version(cls, version: str) -> Self:
        """Look up `12.4`, `12` or `12.4.1` in the table."""
        match = re.fullmatch(_VERSION, version.strip(), re.VERBOSE | re.IGNORECASE)
        if not match:
            raise SamplesInfoError(
                f"{quoted(version)} is not a toolkit version; write it like 12.4, or use 'auto'"
            )
        major, minor = release = int(match["major"]), int(match["minor"] or 0)
        if release > NEWEST:
            raise SamplesInfoError(
                f"toolkit {major}.{minor} is newer than the last one known, {_dotted(NEWEST)}; "
                "use --toolkit auto to ask the installed nvcc"
            )
        if minor > _LAST_MINOR.get(major, -1) or release in _NEVER_RELEASED:
            raise SamplesInfoError(
                f"there is no known toolkit {major}.{minor}; "
                f"name a release from {_dotted(OLDEST)} to {_dotted(NEWEST)}, or use 'auto'"
            )
        return cls.from_release(release)

    @classmethod
    def from_release(cls, release: Release) -> Self:
        plain = [arch for arch, (first, last) in _RELEASES.items() if first <= release <= last]
        return cls.from_plain(release, plain)

    @classmethod
    def from_plain(cls, release: Release, plain: Iterable[SmArch]) -> Self:
        """Complete a release's plain SMs with their suffixed forms."""
        return cls(release, frozenset(form for arch in plain for form in _forms(arch, release)))

    @property
    def plain(self) -> list[SmArch]:
        """Its SMs with no suffix, lowest first."""
        return sorted(arch for arch in self.archs if not arch.suffix)

    def name_for(self, arch: SmArch) -> SmArch | None:
        """What this toolkit calls the SM, or None if it cannot compile it."""
        if arch in self.archs:
            return arch
        if number := _RENAMED.get(arch.number):
            renamed = SmArch(f"{number}{arch.suffix}")
            return renamed if renamed in self.archs else None
        return None

    def require(self, archs: Iterable[SmArch]) -> None:
        for arch in archs:
            if (name := self.name_for(arch)) != arch:
                advice = f"it calls that {name}" if name else f"it has {', '.join(self.plain)}"
                raise SamplesInfoError(f"{self} cannot compile {arch}; {advice}")

    def has_dropped(self, arch: SmArch) -> bool:
        """Whether an SM that it cannot compile is too old for it, rather than too new."""
        if arch in _RELEASES:
            first, _ = _RELEASES[arch]
            return self.release > first
        return arch < self.plain[0]

    def is_of_another_major(self, arch: SmArch) -> bool:
        """Whether no release with this toolkit's major version compiles the SM."""
        if arch in self.archs or arch.base not in _RELEASES:
            return False
        (first_major, _), (last_major, _) = _RELEASES[arch.base]
        return not first_major <= self.major <= last_major

    @property
    def major(self) -> int:
        return self.release[0]

    @property
    def version(self) -> str:
        return _dotted(self.release)

    def __str__(self) -> str:
        return f"CUDA {self.version}"


def _forms(arch: SmArch, release: Release) -> list[SmArch]:
    forms = [arch]
    if arch.number >= 90 and release >= (12, 0):
        forms.append(SmArch(arch + "a"))
    if arch.number >= 100 and release >= (12, 9):
        forms.append(SmArch(arch + "f"))
    return forms


def _dotted(release: Release) -> str:
    return f"{release[0]}.{release[1]}"


ALL_TOOLKITS = Toolkit.from_plain(NEWEST, _RELEASES)
"""Every SM that any release in the table has."""

KNOWN = ALL_TOOLKITS.archs
