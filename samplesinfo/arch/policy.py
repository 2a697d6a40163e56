"""Which SMs a sample is meant for."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from samplesinfo.arch.sm import SmArch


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
