"""What a change makes of one build list. No text here."""

from collections.abc import Sequence
from typing import NamedTuple

from samplesinfo.arch.change import Change, Clash, Result
from samplesinfo.arch.sm import Policy, SmArch, highest_plain, insertion_index
from samplesinfo.buildfiles.buildfile import BuildList, Form, Item


class Plan(NamedTuple):
    items: list[Item]
    archs: list[SmArch]
    """Those of the items that get machine code."""
    ruled_out: bool
    needs_newer: bool
    clashes: tuple[Clash, ...]
    no_room_for: list[SmArch]
    """What a variable that holds one value could not gain."""


def plan_list(found: BuildList, change: Change, policy: Policy | None) -> Plan:
    """`policy` is None for a sample with no descriptor."""
    result = _settled(found, change, policy)
    archs = _at_most_one(found, change, result.archs) if found.holds_one else result.archs
    items = _with_ptx_moved(found, with_archs(found, archs), archs, change, policy or Policy())

    needs_newer = result.needs_newer
    if change.toolkit and not found.archs:  # A list of PTX alone.
        needs_newer = change.toolkit.archs.isdisjoint(arch for arch, _ in items)
    no_room_for = [arch for arch in result.archs if arch not in archs]
    return Plan(items, archs, result.ruled_out, needs_newer, result.clashes, no_room_for)


def _settled(found: BuildList, change: Change, policy: Policy | None) -> Result:
    """A list's host and lowest SM can shift as it changes, so go on until a rerun would not."""
    archs, ruled_out = found.archs, False
    while archs:
        result = _one_step(found, archs, change, policy)
        ruled_out = ruled_out or result.ruled_out
        if result.archs == archs:
            return result._replace(ruled_out=ruled_out)
        archs = result.archs
    return Result([], ruled_out)


def _one_step(
    found: BuildList, archs: list[SmArch], change: Change, policy: Policy | None
) -> Result:
    host, lowest = found.host_of(archs), min(archs)
    too_low = []
    if policy is None:  # The list's own lowest SM is then all that tells what the sample needs.
        policy, too_low = Policy(), [arch for arch in change.add if arch < lowest.base]
    allowed = change._replace(add=tuple(arch for arch in change.add if arch not in too_low))
    # An SM in another form can clash with an added one, but does not stand in for it.
    around = found.beside | found.in_other_forms.difference(change.add)
    result = allowed.apply(archs, policy, host, [a for a in around if not change.drops(a)])

    new = result.archs
    if found.is_extra and result.needs_newer:
        new = []
    elif not found.is_extra and not new:
        # A whole list is never emptied, but what was to be removed may be too old as well.
        is_too_old = change.toolkit is not None and change.toolkit.archs.isdisjoint(archs)
        successor = change.successor(lowest, policy, host) if is_too_old else None
        new = [successor] if successor else archs
    return result._replace(archs=new, ruled_out=result.ruled_out or any(map(host.takes, too_low)))


def _at_most_one(found: BuildList, change: Change, archs: list[SmArch]) -> list[SmArch]:
    """An added SM gets in only by taking the place of the last one."""
    not_added = [arch for arch in archs if arch in found.archs or arch not in change.add]
    return not_added or archs[:1]


def with_archs(found: BuildList, archs: Sequence[SmArch]) -> list[Item]:
    """Give a list these SMs. A new one follows, and has the form of, the nearest smaller one.

    `60-real 70 70-virtual` with the SMs 60, 65 and 80 becomes `60-real 65-real 80 70-virtual`.
    """
    old, staying = found.items, set(archs)
    # Each old item has a slot, with itself if it stays, and with the new items that go by it.
    slots = [[item] if item[1] is Form.PTX or item[0] in staying else [] for item in old]
    code_slots = [index for index, (_, form) in enumerate(old) if form is not Form.PTX]
    for arch in sorted(staying.difference(found.archs)):
        nearest_smaller = code_slots[max(insertion_index(found.archs, arch) - 1, 0)]
        slot, (_, form) = slots[nearest_smaller], old[nearest_smaller]
        slot.insert(insertion_index((each for each, _ in slot), arch), (arch, form))

    # If the list's only PTX came with an SM that goes, that PTX stays, to be moved.
    had_ptx = [index for index, (_, form) in enumerate(old) if form is Form.BOTH]
    if had_ptx and archs and all(form is Form.CODE for slot in slots for _, form in slot):
        arch, _ = old[had_ptx[-1]]
        slots[had_ptx[-1]].append((arch, Form.PTX))
    return [item for slot in slots for item in slot]


def _with_ptx_moved(
    found: BuildList, items: list[Item], archs: list[SmArch], change: Change, policy: Policy
) -> list[Item]:
    """Dropped PTX for the top of a list follows that top, and a floor rises to the next SM."""
    if not any(form is Form.PTX and change.drops(arch) for arch, form in items):
        return items
    host = found.host_of(found.archs or [token.arch for token in found.tokens])
    old_top = highest_plain(found.archs) if len(found.archs) > 1 else None
    new_top = highest_plain(archs)

    def successor(arch: SmArch) -> SmArch | None:
        moved = new_top if arch == old_top and new_top else change.successor(arch, policy, host)
        return None if moved is None or change.drops(moved) else moved

    with_ptx = {arch for arch, form in items if form is Form.PTX}
    result: list[Item] = []
    for arch, form in items:
        moved = successor(arch) if form is Form.PTX and change.drops(arch) else None
        if moved is None:
            result.append((arch, form))
        elif moved not in with_ptx:
            with_ptx.add(moved)
            result.append((moved, form))
    return result
