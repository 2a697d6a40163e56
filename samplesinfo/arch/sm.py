"""The name of a GPU architecture, and a sample's policy on which ones it is meant for."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from samplesinfo.errors import ValidationError, quoted
from samplesinfo.text import cache_short_texts, plain_text

# The grammar of an SM, as parts for other patterns.
_MAJOR, _MINOR, _SUFFIX = "[1-9][0-9]?", "[0-9]", "[af]?"
CODE = f"{_MAJOR}{_MINOR}{_SUFFIX}"
"""As compilers take it: `75`, `120f`."""
VERSION = rf"{_MAJOR}\.{_MINOR}{_SUFFIX}"
"""As people write it: `7.5`, `12.0f`."""

_SPELLING = re.compile(
    rf"""
    (?: (?:sm|compute) [ _-]? )?
    (?P<major>{_MAJOR}) \.? (?P<minor>{_MINOR}) (?P<suffix>{_SUFFIX})
    """,
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)


class _Parts(NamedTuple):
    """In the order that SMs sort by."""

    number: int
    suffix: str


@cache_short_texts
def _parse(spelling: str) -> _Parts:
    match = _SPELLING.fullmatch(spelling.strip())
    if not match:
        raise ValidationError(
            f"{quoted(spelling)} is not an SM architecture; write it like sm90, sm100 or sm90a"
        )
    return _Parts(int(match["major"] + match["minor"]), match["suffix"].lower())


class SmArch(str):
    """A GPU architecture: a `str` in the clean spelling, such as `sm90a`, that orders by number.

    It takes any clear spelling (`SM_90`, `compute_90`, `90`, `9.0`), and raises ValidationError
    for other text. Ordering it against what is not a string raises TypeError.
    """

    __slots__ = ()

    def __new__(cls, spelling: str) -> Self:
        if type(spelling) is cls:
            return spelling
        number, suffix = _parse(plain_text(spelling))
        return super().__new__(cls, f"sm{number}{suffix}")

    @property
    def number(self) -> int:
        """90 for sm90a."""
        return _parse(self).number

    @property
    def suffix(self) -> str:
        """`a` for sm90a, and empty for a plain SM."""
        return _parse(self).suffix

    @property
    def base(self) -> "SmArch":
        """sm90 for sm90a."""
        return SmArch(self.removesuffix(self.suffix)) if self.suffix else self

    @property
    def code(self) -> str:
        """`90a` for sm90a, as build files spell it."""
        return self.removeprefix("sm")

    @property
    def version(self) -> str:
        """`9.0` for sm90, as policies spell it."""
        major, minor = divmod(self.number, 10)
        return f"{major}.{minor}{self.suffix}"

    def __lt__(self, other: str) -> bool:
        return _parse(self) < _parse(other) if isinstance(other, str) else NotImplemented

    def __le__(self, other: str) -> bool:
        return _parse(self) <= _parse(other) if isinstance(other, str) else NotImplemented

    def __gt__(self, other: str) -> bool:
        return _parse(self) > _parse(other) if isinstance(other, str) else NotImplemented

    def __ge__(self, other: str) -> bool:
        return _parse(self) >= _parse(other) if isinstance(other, str) else NotImplemented


def parse_archs(spellings: str | Iterable[str]) -> tuple[SmArch, ...]:
    """Read SMs given one by one or as comma lists, without repeats."""
    lists = [spellings] if isinstance(spellings, str) else spellings
    words = (word for text in lists for word in plain_text(text).strip(", ").split(","))
    return tuple(dict.fromkeys(map(SmArch, words)))


def insertion_index(archs: Iterable[SmArch], new: SmArch) -> int:
    """Where `new` goes in a list, sorted or not: after the nearest smaller SM, or else first."""
    smaller = [(arch, index) for index, arch in enumerate(archs) if arch < new]
    if not smaller:
        return 0
    _, nearest = max(smaller)
    return nearest + 1


def highest_plain(archs: Iterable[SmArch]) -> SmArch | None:
    """The SM whose PTX best serves later GPUs. PTX from a suffixed SM runs on none."""
    return max((arch for arch in archs if not arch.suffix), default=None)


def rival_of(arch: SmArch) -> SmArch | None:
    """nvcc refuses machine code for both sm120 and sm120f, so each is the other's rival."""
    return {"": SmArch(f"{arch.base}f"), "f": arch.base}.get(arch.suffix)


class Policy(NamedTuple):
    """The default admits everything. An empty `include` means all."""

    lowest: SmArch | None = None
    exclude: frozenset[SmArch] = frozenset()
    include: frozenset[SmArch] = frozenset()

    @classmethod
    def of(cls, lowest: str | None, exclude: Iterable[str], include: Iterable[str]) -> Self:
        """Build a policy from SMs in any spelling; `include` may hold `all`."""
        named = {plain_text(word).strip().lower() for word in include}
        return cls(
            None if lowest is None else SmArch(lowest),
            frozenset(map(SmArch, exclude)),
            frozenset(() if "all" in named else map(SmArch, named)),
        )

    def admits(self, arch: SmArch) -> bool:
        return self.objection(arch) is None

    def objection(self, arch: SmArch) -> str | None:
        """Why the SM is ruled out, if it is. A suffixed SM is judged by its base."""
        base = arch.base
        if self.lowest and base < self.lowest:
            return f"starts from {self.lowest.version}"
        if base in self.exclude:
            return f"excludes {base.version}"
        if self.include and base not in self.include:
            return f"does not include {base.version}"
        return None
