"""Which toolkit compiles which SM, and which host each SM belongs to."""

import re
from collections.abc import Iterable
from enum import Flag, auto
from typing import NamedTuple, Self, TypeAlias

from samplesinfo.arch.sm import SmArch, is_clean_sm
from samplesinfo.errors import SamplesInfoError, quoted

Release: TypeAlias = tuple[int, int]

_LAST_MINOR = {5: 5, 6: 5, 7: 5, 8: 0, 9: 2, 10: 2, 11: 8, 12: 9, 13: 5}
_NEVER_RELEASED = ((12, 7),)
OLDEST: Release = (5, 0)
NEWEST: Release = max(_LAST_MINOR.items())


class Host(Flag):
    """The machines that a GPU is found in, or that a build file's list of SMs is for."""

    X86_ONLY = auto()
    TEGRA = auto()
    SHARED = auto()
    X86 = X86_ONLY | SHARED
    ARM = TEGRA | SHARED
    ANY = X86 | ARM

    def takes(self, arch: SmArch) -> bool:
        """Return whether a list for this host should have the SM. An unknown one is shared."""
        support = _SUPPORT.get(arch.base)
        return (support.machines if support else Host.SHARED) in self


class _Support(NamedTuple):
    """The first and last release that compile an SM, and the machines that have it."""

    first: Release
    last: Release
    machines: Host


_TABLE = {
    "10": _Support(OLDEST, (6, 0), Host.X86_ONLY),
    "11 12 13": _Support(OLDEST, (6, 5), Host.X86_ONLY),
    "20 21": _Support(OLDEST, (8, 0), Host.X86_ONLY),
    "30": _Support(OLDEST, (10, 2), Host.X86_ONLY),
    "32": _Support((6, 0), (10, 2), Host.TEGRA),
    "35": _Support((5, 0), (11, 8), Host.X86_ONLY),
    "37": _Support((6, 5), (11, 8), Host.X86_ONLY),
    "50": _Support((6, 0), (12, 9), Host.X86_ONLY),
    "52": _Support((6, 5), (12, 9), Host.X86_ONLY),
    "53": _Support((7, 0), (12, 9), Host.TEGRA),
    "60": _Support((8, 0), (12, 9), Host.X86_ONLY),
    "61": _Support((8, 0), (12, 9), Host.SHARED),
    "62": _Support((8, 0), (12, 9), Host.TEGRA),
    "70": _Support((9, 0), (12, 9), Host.SHARED),
    "72": _Support((9, 0), (12, 9), Host.TEGRA),
    "75": _Support((10, 0), NEWEST, Host.SHARED),
    "80": _Support((11, 0), NEWEST, Host.SHARED),
    "86": _Support((11, 1), NEWEST, Host.SHARED),
    "87": _Support((11, 4), NEWEST, Host.TEGRA),
    "88": _Support((13, 0), NEWEST, Host.TEGRA),
    "89": _Support((11, 8), NEWEST, Host.X86_ONLY),
    "90": _Support((11, 8), NEWEST, Host.SHARED),
    "100 120": _Support((12, 8), NEWEST, Host.SHARED),
    "101": _Support((12, 8), (12, 9), Host.TEGRA),
    "103 121": _Support((12, 9), NEWEST, Host.SHARED),
    "107": _Support((13, 4), NEWEST, Host.SHARED),
    "110": _Support((13, 0), NEWEST, Host.TEGRA),
}
_SUPPORT = {
    SmArch(number): support
    for numbers, support in _TABLE.items()
    for number in numbers.split()
    if is_clean_sm(f"sm{number}")
}
_RENAMED = {101: 110, 110: 101}  # CUDA 13 calls sm101 sm110.
_VERSION = re.compile(
    r"""
    v? (?P<major>[0-9]{1,3}) (?: \. (?P<minor>[0-9]{1,3}) )?
    (?: \.[0-9]+ )?  # an update has the SMs of its release
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Toolkit(NamedTuple):
    """A CUDA release and all the SMs that it compiles."""

    release: Release
    archs: frozenset[SmArch]
    compiler: str | None = None
    """The path of the nvcc that reported these SMs, if one was asked."""

    @classmethod
    def from_version(cls, version: str) -> Self:
        """Return the toolkit for `12.4`, `12` or `12.4.1`, or raise SamplesInfoError."""
        match = _VERSION.fullmatch(version.strip())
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
        if not is_released(release):
            raise SamplesInfoError(
                f"there is no known toolkit {major}.{minor}; "
                f"name a release from {_dotted(OLDEST)} to {_dotted(NEWEST)}, or use 'auto'"
            )
        return cls.from_release(release)

    @classmethod
    def from_release(cls, release: Release) -> Self:
        plain = [arch for arch, each in _SUPPORT.items() if each.first <= release <= each.last]
        return cls.from_plain(release, plain)

    @classmethod
    def from_plain(cls, release: Release, plain: Iterable[SmArch]) -> Self:
        """Return a toolkit that compiles these plain SMs, and their suffixed forms."""
        return cls(release, frozenset(form for arch in plain for form in _forms(arch, release)))

    @property
    def plain(self) -> list[SmArch]:
        """The toolkit's SMs that have no suffix, lowest first."""
        return sorted(arch for arch in self.archs if not arch.suffix)

    def name_for(self, arch: SmArch) -> SmArch | None:
        """Return what this toolkit calls the SM, or None if it cannot compile it."""
        if arch in self.archs:
            return arch
        renamed = other_name(arch)
        return SmArch(renamed) if renamed in self.archs else None

    def require(self, archs: Iterable[SmArch]) -> None:
        """Raise SamplesInfoError unless the toolkit compiles each SM under that very name."""
        for arch in archs:
            if (name := self.name_for(arch)) != arch:
                advice = f"it calls that {name}" if name else f"it has {', '.join(self.plain)}"
                raise SamplesInfoError(f"{self} cannot compile {arch}; {advice}")

    def has_dropped(self, arch: SmArch) -> bool:
        """Return whether an SM that the toolkit cannot compile is too old, rather than too new."""
        if arch in _SUPPORT:
            return self.release > _SUPPORT[arch].first
        return arch < self.plain[0]

    def is_of_another_major(self, arch: SmArch) -> bool:
        """Return whether no release with this toolkit's major version compiles the SM."""
        if arch in self.archs or arch.base not in _SUPPORT:
            return False
        (first_major, _), (last_major, _), _ = _SUPPORT[arch.base]
        return not first_major <= self.major <= last_major

    @property
    def major(self) -> int:
        return self.release[0]

    @property
    def version(self) -> str:
        return _dotted(self.release)

    def __str__(self) -> str:
        return f"CUDA {self.version}"


def is_released(release: Release) -> bool:
    major, minor = release
    return minor <= _LAST_MINOR.get(major, -1) and release not in _NEVER_RELEASED


def other_name(arch: SmArch) -> str:
    """Return what other toolkits call the same GPU, which for most is the same name."""
    return f"sm{_RENAMED.get(arch.number, arch.number)}{arch.suffix}"


def _forms(arch: SmArch, release: Release) -> list[SmArch]:
    """Return the SM, and each suffixed form of it that the release compiles."""
    suffixes = [""]
    if arch.number >= 90 and release >= (12, 0):
        suffixes.append("a")
    if arch.number >= 100 and release >= (12, 9):
        suffixes.append("f")
    return [SmArch(arch + suffix) for suffix in suffixes if is_clean_sm(arch + suffix)]


def _dotted(release: Release) -> str:
    return f"{release[0]}.{release[1]}"


ALL_TOOLKITS = Toolkit.from_plain(NEWEST, _SUPPORT)
"""An imaginary toolkit that compiles every SM in the table."""

KNOWN = ALL_TOOLKITS.archs
