"""What a change makes of one build list. No text here."""

from collections.abc import Sequence
from typing import NamedTuple

from samplesinfo.arch.change import Change, Result
from samplesinfo.arch.sm import Policy, SmArch, insertion_index, rank
from samplesinfo.buildfiles.highest_sm import highest_plain
from samplesinfo.buildfiles.kind import BuildList, Form, Target


class Plan(NamedTuple):
    targets: list[Target]
    archs: list[SmArch]
    """Those of the targets that get machine code."""
    ruled_out: bool
    needs_newer: bool


def plan_list(found: BuildList, change: Change, policy: Policy | None) -> Plan:
    """`policy` is None for a sample with no descriptor."""
    old, limits = found.archs, policy or Policy()
    new, ruled_out, needs_newer = _changed(found, change, policy) if old else Result([])
    before = [(token.arch, token.form) for token in found.tokens]
    targets = _with_archs(before, old, new)

    # PTX for the top of a list follows that top, and a floor rises to the next SM.
    moves = {highest_plain(old): highest_plain(new)} if len(old) > 1 else {}
    host = found.host_of(old or [token.arch for token in found.tokens])
    floors = {arch for arch, form in targets if form is Form.PTX}
    for arch in filter(change.drops, floors):
        moves[arch] = moves.get(arch) or change.successor(arch, limits, host)
    result: list[Target] = []
    for arch, form in targets:
        successor = moves.get(arch) if form is Form.PTX and change.drops(arch) else None
        if successor is None or change.drops(successor):
            result.append((arch, form))
        elif successor not in floors:
            floors.add(successor)
            result.append((successor, form))

    if not old and (toolkit := change.toolkit):
        needs_newer = result == before and toolkit.archs.isdisjoint(floors)
    return Plan(result, new, ruled_out, needs_newer)


def _changed(found: BuildList, change: Change, policy: Policy | None) -> Result:
    archs, limits, ruled_out = found.archs, policy or Policy(), False
    wanted = [arch for arch in change.add if arch not in found.extras]
    # A list's host and lowest SM can shift as it changes. Go on until a rerun would not.
    while archs:
        host = found.host_of(archs)
        lowest = min(archs, key=rank)
        add = tuple(arch for arch in wanted if policy is not None or arch >= lowest.base)
        result = change._replace(add=add).apply(archs, limits, host)
        ruled_out |= result.ruled_out or any(host.takes(a) for a in wanted if a not in add)
        new = result.archs
        if found.is_extra and result.needs_newer:
            new = []
        elif not new and not found.is_extra:  # Never emptied, but it may be too old as well.
            too_old = change.toolkit and change.toolkit.archs.isdisjoint(archs)
            successor = too_old and change.successor(lowest, limits, host)
            new = [successor] if successor else archs
        if new == archs:
            return Result(archs, ruled_out, result.needs_newer)
        archs = new
    return Result([], ruled_out)


def _with_archs(before: list[Target], old: Sequence[SmArch], new: Sequence[SmArch]) -> list[Target]:
    """Give the list these SMs. A new one follows, and has the form of, the nearest smaller."""
    places = [index for index, (_, form) in enumerate(before) if form is not Form.PTX]
    staying = set(new)
    slots: list[list[Target]] = [
        [(arch, form)] if form is Form.PTX or arch in staying else [] for arch, form in before
    ]
    for arch in sorted(staying.difference(old), key=rank):
        after = insertion_index(old, arch)
        place = places[max(after - 1, 0)]
        slot = slots[place]
        slot.insert(insertion_index((each for each, _ in slot), arch), (arch, before[place][1]))

    # If the list's only PTX came with an SM that goes, that PTX stays, for the caller to move.
    had_ptx = [index for index, (_, form) in enumerate(before) if form is Form.BOTH]
    if had_ptx and new and all(form is Form.CODE for slot in slots for _, form in slot):
        slots[had_ptx[-1]].append((before[had_ptx[-1]][0], Form.PTX))
    return [target for slot in slots for target in slot]
