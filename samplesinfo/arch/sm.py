"""The name of a GPU architecture."""

import re
from collections.abc import Iterable
from typing import Self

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
