"""One change to a list of SMs, whatever file the list stands in."""

from collections.abc import Sequence
from typing import NamedTuple

from samplesinfo.arch.sm import Policy, SmArch, insertion_index
from samplesinfo.arch.toolkit import ALL_TOOLKITS, Host, Toolkit


class Result(NamedTuple):
    archs: list[SmArch]
    ruled_out: bool = False
    """The policy kept out an SM that was to be added."""
    needs_newer: bool = False
    """The toolkit has nothing for this list, which is returned as it was."""


class Change(NamedTuple):
    """Remove, then fit to the toolkit, then add."""

    add: tuple[SmArch, ...] = ()
    remove: tuple[SmArch, ...] = ()
    toolkit: Toolkit | None = None

    def drops(self, arch: SmArch) -> bool:
        """Whether the SM may not stay under this name."""
        return arch in self.remove or (self.toolkit is not None and arch not in self.toolkit.archs)

    def apply(self, archs: Sequence[SmArch], policy: Policy, host: Host = Host.ANY) -> Result:
        result = [arch for arch in archs if arch not in self.remove]
        if self.toolkit:
            fitted = self._fit(self.toolkit, result, policy, host)
            if fitted is None:
                return Result(list(archs), needs_newer=True)
            result = fitted
        wanted = [arch for arch in self.add if arch not in result and host.takes(arch)]
        admitted = [arch for arch in wanted if policy.admits(arch)]
        for arch in admitted:
            result.insert(insertion_index(result, arch), arch)
        return Result(result, ruled_out=admitted != wanted)

    def successor(self, arch: SmArch, policy: Policy, host: Host) -> SmArch | None:
        """What stands in for a dropped SM: its new name, or the next plain SM that suits."""
        if renamed := self._renamed(arch, policy):
            return renamed
        for other in (self.toolkit or ALL_TOOLKITS).plain:
            suits = other not in self.remove and host.takes(other) and policy.admits(other)
            if suits and other > arch:
                return other
        return None

    def _fit(
        self, toolkit: Toolkit, archs: list[SmArch], policy: Policy, host: Host
    ) -> list[SmArch] | None:
        fitted = [arch for arch in archs if arch in toolkit.archs]
        lost = [arch for arch in dict.fromkeys(archs) if arch not in toolkit.archs]
        for arch in lost:
            renamed = self._renamed(arch, policy)
            if renamed and renamed not in fitted:
                fitted.insert(insertion_index(fitted, renamed), renamed)
        if fitted:
            return fitted
        if not archs:
            return [] if any(map(policy.admits, toolkit.plain)) else None
        too_old = list(filter(toolkit.has_dropped, lost))
        successor = self.successor(min(too_old), policy, host) if too_old else None
        return [successor] if successor else None

    def _renamed(self, arch: SmArch, policy: Policy) -> SmArch | None:
        name = self.toolkit and self.toolkit.name_for(arch)
        if name and arch not in self.remove and name not in self.remove and policy.admits(name):
            return name
        return None
