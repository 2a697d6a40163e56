"""The name of a GPU architecture, and a sample's policy on which ones it is meant for."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from samplesinfo.errors import ValidationError, quoted

_SPELLING = re.compile(
    r"(?:(?:sm|compute)[ _-]?)?([1-9][0-9]?)\.?([0-9])([af]?)", re.ASCII | re.IGNORECASE
)


class SmArch(str):
    """An SM in its clean spelling, such as `sm90a`, that orders by number."""

    __slots__ = ()

    def __new__(cls, spelling: str) -> Self:
        if type(spelling) is cls:
            return spelling
        match = _SPELLING.fullmatch(str(spelling).strip())
        if not match:
            raise ValidationError(
                f"{quoted(spelling)} is not an SM architecture; write it like sm90, sm100 or sm90a"
            )
        return super().__new__(cls, f"sm{match[1]}{match[2]}{match[3].lower()}")

    @property
    def number(self) -> int:
        """90 for sm90a."""
        return int(self[2:].rstrip("af"))

    @property
    def suffix(self) -> str:
        """`a` for sm90a, and empty for a plain SM."""
        return self[2:].lstrip("0123456789")

    @property
    def base(self) -> "SmArch":
        """sm90 for sm90a."""
        return SmArch(self[:-1]) if self[-1] in "af" else self

    @property
    def version(self) -> str:
        """`9.0` for sm90, as policies spell it."""
        return f"{self.number // 10}.{self.number % 10}{self.suffix}"

    def __lt__(self, other: str) -> bool:
        return rank(self) < rank(SmArch(other))

    def __le__(self, other: str) -> bool:
        return rank(self) <= rank(SmArch(other))

    def __gt__(self, other: str) -> bool:
        return rank(self) > rank(SmArch(other))

    def __ge__(self, other: str) -> bool:
        return rank(self) >= rank(SmArch(other))


def rank(clean: str) -> tuple[int, str]:
    """A sort key for clean spellings: by the count of digits, and then as text."""
    digits = clean.rstrip("af")
    return len(digits), digits + clean[len(digits) :]


def parse_archs(spellings: str | Iterable[str]) -> tuple[SmArch, ...]:
    """Read SMs given one by one or as comma lists, without repeats."""
    lists = [spellings] if isinstance(spellings, str) else spellings
    words = (word for text in lists for word in str(text).strip(", ").split(","))
    return tuple(dict.fromkeys(map(SmArch, words)))


def insertion_index(archs: Iterable[SmArch], new: SmArch) -> int:
    """Where `new` goes in a list, sorted or not: after the nearest smaller SM, or else first."""
    limit = rank(new)
    smaller = [(key, index) for index, key in enumerate(map(rank, archs)) if key < limit]
    return max(smaller)[1] + 1 if smaller else 0


class Policy(NamedTuple):
    """The default admits everything. An empty `include` means all."""

    lowest: SmArch | None = None
    exclude: frozenset[SmArch] = frozenset()
    include: frozenset[SmArch] = frozenset()

    @classmethod
    def of(cls, lowest: str | None, exclude: Iterable[str], include: Iterable[str]) -> Self:
        """Build a policy from SMs in any spelling; `include` may hold `all`."""
        named = {str(word).strip().lower() for word in include}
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
