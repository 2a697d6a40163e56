"""One change to a list of SMs, whatever file the list is in."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from samplesinfo.arch.sm import Policy, SmArch, insertion_index, rival_of
from samplesinfo.arch.toolkit import ALL_TOOLKITS, Host, Toolkit
from samplesinfo.text import unique


class EditKind(StrEnum):
    """What a change is about, as the summary words it."""

    SM_LISTS = "SM lists"
    RESTORED = "a restored list"
    HIGHEST_SM = "HIGHEST_SM"
    STANDARD = "the C++ standard"
    PIN = "the pinned toolkit"


class Clash(NamedTuple):
    """An SM that a list did not gain, since it has that SM's rival."""

    wanted: SmArch
    present: SmArch

    def __str__(self) -> str:
        return (
            f"{self.wanted} cannot join {self.present}, as nvcc refuses machine code for both; "
            f"to swap them, run bump-arch again with --remove {self.present}"
        )


class Result(NamedTuple):
    """A list after a change."""

    archs: list[SmArch]
    ruled_out: bool = False
    """The policy kept out an SM that was to be added."""
    needs_newer: bool = False
    """The toolkit has nothing for this list, which is returned as it was."""
    clashes: tuple[Clash, ...] = ()


class Change(NamedTuple):
    """A change that removes SMs, then fits the list to a toolkit, and then adds SMs."""

    add: tuple[SmArch, ...] = ()
    remove: tuple[SmArch, ...] = ()
    toolkit: Toolkit | None = None

    def drops(self, arch: SmArch) -> bool:
        """Return whether the SM may not stay under this name."""
        return arch in self.remove or (self.toolkit is not None and arch not in self.toolkit.archs)

    def apply(
        self,
        archs: Sequence[SmArch],
        policy: Policy,
        host: Host = Host.ANY,
        beside: Collection[SmArch] = (),
    ) -> Result:
        """Return the changed list. `beside` are SMs that may be built along with its own."""
        result = [arch for arch in archs if arch not in self.remove]
        clashes: list[Clash] = []
        if self.toolkit:
            fitted = self._fit(self.toolkit, result, policy, host, beside, clashes)
            if fitted is None:
                return Result(list(archs), needs_newer=True)
            result = fitted
        wanted = [a for a in self.add if a not in result and a not in beside and host.takes(a)]
        admitted = [arch for arch in wanted if policy.admits(arch)]
        for arch in admitted:
            _insert(result, arch, beside, clashes)
        return Result(result, admitted != wanted, clashes=tuple(unique(clashes)))

    def successor(self, arch: SmArch, policy: Policy, host: Host) -> SmArch | None:
        """Return what takes a dropped SM's place: its new name, or the next plain SM that suits."""
        if renamed := self._renamed(arch, policy):
            return renamed
        for other in (self.toolkit or ALL_TOOLKITS).plain:
            suits = other not in self.remove and host.takes(other) and policy.admits(other)
            if suits and other > arch:
                return other
        return None

    def _fit(
        self,
        toolkit: Toolkit,
        archs: list[SmArch],
        policy: Policy,
        host: Host,
        beside: Collection[SmArch],
        clashes: list[Clash],
    ) -> list[SmArch] | None:
        """Return the list as the toolkit can compile it, or None if it has nothing for it."""
        fitted = [arch for arch in archs if arch in toolkit.archs]
        lost = [arch for arch in unique(archs) if arch not in toolkit.archs]
        for arch in lost:
            renamed = self._renamed(arch, policy)
            if renamed and renamed not in fitted and not _insert(fitted, renamed, beside, clashes):
                # Which of the two to keep is the user's choice, so it stays under its old name.
                earlier = set(archs[: archs.index(arch)])
                fitted.insert(sum(1 for each in fitted if each in earlier), arch)
        if fitted:
            return fitted
        if not archs:
            return [] if any(map(policy.admits, toolkit.plain)) else None
        too_old = list(filter(toolkit.has_dropped, lost))
        successor = self.successor(min(too_old), policy, host) if too_old else None
        return [successor] if successor else None

    def _renamed(self, arch: SmArch, policy: Policy) -> SmArch | None:
        name = self.toolkit.name_for(arch) if self.toolkit else None
        if name and arch not in self.remove and name not in self.remove and policy.admits(name):
            return name
        return None


def _insert(
    archs: list[SmArch], arch: SmArch, beside: Collection[SmArch], clashes: list[Clash]
) -> bool:
    """Put an SM in its place and return True, or note the clash that keeps it out."""
    rival = rival_of(arch)
    if rival and (rival in archs or rival in beside):
        clashes.append(Clash(arch, rival))
        return False
    archs.insert(insertion_index(archs, arch), arch)
    return True
