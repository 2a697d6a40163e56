"""The name of a GPU architecture, and a sample's policy on which ones it is meant for."""

import re
from collections.abc import Iterable
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple, Self

from samplesinfo.errors import ValidationError, quoted, wrong_type
from samplesinfo.schemafiles import pattern_of
from samplesinfo.text import cache_short_texts, plain_text, unique

# The schema alone says what an SM is. Its pattern is for the clean spelling, such as sm90a.
_CLEAN = re.compile(pattern_of("SmArch"))
_SUFFIXES = [suffix for suffix in (*ascii_lowercase, "") if _CLEAN.fullmatch(f"sm100{suffix}")]

CODE = _CLEAN.pattern.replace("sm", "")
"""A regex for an SM as compilers take it: `75`, `120f`."""
VERSION = rf"(?:(?=[0-9]+\.){pattern_of('SmVersion')}(?:{'|'.join(_SUFFIXES)}))"
"""A regex for an SM as people write it: `7.5`, `12.0f`."""

ALL = "all"
"""The word in a policy's `include` that stands for every SM."""

_ANY_SPELLING = re.compile(
    r"""
    (?: (?:sm|compute) [ _-]? )?
    (?P<major>[0-9]+) \.? (?P<minor>[0-9]) (?P<suffix>[a-z]*)
    """,
    re.VERBOSE | re.ASCII,
)


def is_clean_sm(text: str) -> bool:
    """Return whether the schema allows this text as an SM."""
    return bool(_CLEAN.fullmatch(text))


class _Parts(NamedTuple):
    """An SM taken apart. These tuples sort as their SMs do."""

    number: int
    suffix: str
    clean: str


@cache_short_texts
def _parse(spelling: str) -> _Parts:
    if match := _ANY_SPELLING.fullmatch(spelling.strip().lower()):
        digits = match["major"] + match["minor"]
        if is_clean_sm(clean := f"sm{digits}{match['suffix']}"):
            return _Parts(int(digits), match["suffix"], clean)
    raise ValidationError(
        f"{quoted(spelling)} is not an SM architecture; write it like sm90, sm100 or sm90a"
    )


@lru_cache(maxsize=1024)
def _rank(clean: str) -> _Parts:
    """Return what an SM is ordered by.

    A spelling such as `9.0` is refused, as it would be both <= and >= sm90 but not equal to it.
    """
    parts = _parse(clean)
    if parts.clean != clean:
        raise TypeError(f"compare an SmArch with {parts.clean!r} or SmArch({clean!r})")
    return parts


class SmArch(str):
    """A GPU architecture: a `str` in the clean spelling, such as `sm90a`, that orders by number.

    It is made from any clear spelling (`SM_90`, `compute_90`, `90`, `9.0`), and raises
    ValidationError for other text. It equals only the clean spelling, so ordering it against any
    other raises TypeError.
    """

    __slots__ = ()

    def __new__(cls, spelling: str) -> Self:
        if type(spelling) is cls:
            return spelling
        return super().__new__(cls, _parse(plain_text(spelling)).clean)

    @property
    def number(self) -> int:
        """The number without the suffix: 90 for sm90a."""
        return _rank(self).number

    @property
    def suffix(self) -> str:
        """The letter after the number: `a` for sm90a, and empty for sm90."""
        return _rank(self).suffix

    @property
    def base(self) -> "SmArch":
        """The SM without its suffix: sm90 for sm90a."""
        return SmArch(self.removesuffix(self.suffix)) if self.suffix else self

    @property
    def code(self) -> str:
        """The spelling in build files: `90a` for sm90a."""
        return self.removeprefix("sm")

    @property
    def version(self) -> str:
        """The spelling in policies: `9.0` for sm90."""
        major, minor = divmod(self.number, 10)
        return f"{major}.{minor}{self.suffix}"

    def __lt__(self, other: str) -> bool:
        return _rank(self) < _rank(other) if isinstance(other, str) else NotImplemented

    def __le__(self, other: str) -> bool:
        return _rank(self) <= _rank(other) if isinstance(other, str) else NotImplemented

    def __gt__(self, other: str) -> bool:
        return _rank(self) > _rank(other) if isinstance(other, str) else NotImplemented

    def __ge__(self, other: str) -> bool:
        return _rank(self) >= _rank(other) if isinstance(other, str) else NotImplemented


def parse_archs(spellings: str | Iterable[str]) -> tuple[SmArch, ...]:
    """Return the SMs that are given one by one or as comma lists, without repeats."""
    if isinstance(spellings, bytes) or not isinstance(spellings, Iterable):
        raise wrong_type(spellings, "give SMs as text, such as 'sm90', or a list of texts")
    lists = [spellings] if isinstance(spellings, str) else spellings
    words = (word for text in lists for word in plain_text(text).strip(", ").split(","))
    return tuple(unique(map(SmArch, words)))


def insertion_index(archs: Iterable[SmArch], new: SmArch) -> int:
    """Return where `new` goes: after the nearest smaller SM, or first if there is none.

    The list need not be sorted.
    """
    limit = _rank(new)
    smaller = [(rank, index) for index, rank in enumerate(map(_rank, archs)) if rank < limit]
    if not smaller:
        return 0
    _, nearest = max(smaller)
    return nearest + 1


def highest_plain(archs: Iterable[SmArch]) -> SmArch | None:
    """Return the highest SM with no suffix, whose PTX best serves later GPUs, or None."""
    return max((arch for arch in archs if not arch.suffix), default=None)


def rival_of(arch: SmArch) -> SmArch | None:
    """Return the SM that nvcc refuses to compile beside this one: sm120f for sm120, and back."""
    if arch.suffix == "f":
        return arch.base
    return SmArch(f"{arch}f") if not arch.suffix and is_clean_sm(f"{arch}f") else None


class Policy(NamedTuple):
    """Which SMs a sample is meant for, as an immutable value. The default admits every SM.

    Attributes:
        lowest: The lowest SM that is admitted, if there is a limit.
        exclude: SMs that are not admitted.
        include: The only SMs that are admitted. If it is empty, there is no such limit.
    """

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
            frozenset(() if ALL in named else map(SmArch, named)),
        )

    def admits(self, arch: SmArch) -> bool:
        return self.objection(arch) is None

    def objection(self, arch: SmArch) -> str | None:
        """Return why the SM is ruled out, or None. A suffixed SM is judged by its base."""
        base = arch.base
        if self.lowest and base < self.lowest:
            return f"starts from {self.lowest.version}"
        if base in self.exclude:
            return f"excludes {base.version}"
        if self.include and base not in self.include:
            return f"does not include {base.version}"
        return None
