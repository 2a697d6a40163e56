"""Work out the items that a list has after a change. There is no text here."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from samplesinfo.arch.change import Change, Clash, Result
from samplesinfo.arch.sm import Policy, SmArch, highest_plain, insertion_index
from samplesinfo.builds.readers.base import Form, Item
from samplesinfo.builds.sm_lists.find import Context, Shape


class Plan(NamedTuple):
    """A list after a change, and what kept any SM out of it."""

    items: tuple[Item, ...]
    archs: list[SmArch]
    """The SMs of the items that get machine code."""
    ruled_out: bool
    needs_newer: bool
    clashes: tuple[Clash, ...]
    too_low: list[SmArch]
    """The SMs that are below the list's lowest, with no descriptor to admit them."""
    no_room_for: list[SmArch]
    """The SMs that the list's shape keeps out."""
    only_sometimes: list[SmArch]
    """The SMs that are not added, since another statement adds them under some condition."""


@lru_cache(maxsize=64)  # A tree has the same few lists in all its files.
def plan_list(
    items: tuple[Item, ...], context: Context, change: Change, policy: Policy | None
) -> Plan:
    """Return what becomes of a list. `policy` is None for a sample with no descriptor."""
    old = _machine_code(items)
    too_low = []
    if policy is None and old:  # The list's own lowest SM is then all that tells what is needed.
        too_low = [arch for arch in change.add if arch < min(old).base]
        change = change._replace(add=tuple(arch for arch in change.add if arch not in too_low))
    policy = policy or Policy()
    result = _changed_archs(old, context, change, policy)

    archs, new_items = old, items
    if context.shape is not Shape.FIXED:
        archs = result.archs
        if context.shape is Shape.ONE_VALUE:  # An added SM gets in only in the old one's place.
            archs = [arch for arch in archs if arch in old or arch not in change.add] or archs[:1]
        new_items = _with_ptx_moved(items, with_archs(items, archs), context, change, policy)

    needs_newer = result.needs_newer
    if (toolkit := change.toolkit) and not old:  # It is a list of PTX alone.
        needs_newer = not any(toolkit.has_dropped(sm) or sm in toolkit.archs for sm, _ in items)
    can_gain = bool(old) and not context.is_append
    wanted = [sm for sm in change.add if can_gain and context.host.takes(sm) and policy.admits(sm)]
    return Plan(
        new_items,
        archs,
        result.ruled_out,
        needs_newer,
        result.clashes,
        too_low=list(filter(context.host.takes, too_low)),
        no_room_for=[arch for arch in result.archs if arch not in archs and arch in change.add],
        only_sometimes=[arch for arch in wanted if arch in context.sometimes],
    )


def _changed_archs(archs: list[SmArch], context: Context, change: Change, policy: Policy) -> Result:
    """Apply the change so that no SM is built twice, and no main list is left empty."""
    if not archs:
        return Result([])
    alongside = {arch for arch in context.alongside if not change.drops(arch)}
    # An SM in a flag of its own can clash with an added one, but does not stand in for it.
    in_flags = {arch for arch in context.in_flags.difference(change.add) if not change.drops(arch)}
    result = change.apply(archs, policy, context.host, alongside | in_flags)

    if context.is_append:
        new = [] if result.needs_newer else result.archs
        return result._replace(archs=[arch for arch in new if arch not in alongside])
    new = result.archs
    if not new and change.toolkit and change.toolkit.archs.isdisjoint(archs):
        # What was to be removed is too old as well, so it is replaced as any old SM is.
        successor = change.successor(min(archs), policy, context.host)
        new = [successor] if successor else []
    return result._replace(archs=[arch for arch in new or archs if arch not in alongside] or archs)


def with_archs(items: Sequence[Item], archs: Sequence[SmArch]) -> list[Item]:
    """Return a list with these SMs. A new one follows, and has the form of, the nearest smaller.

    `60-real 70 70-virtual` with the SMs 60, 65 and 80 becomes `60-real 65-real 80 70-virtual`.
    """
    old, staying = _machine_code(items), set(archs)
    # Each old item has a slot, with itself if it stays, and with the new items that go by it.
    slots = [[item] if item[1] is Form.PTX or item[0] in staying else [] for item in items]
    code_slots = [index for index, (_, form) in enumerate(items) if form is not Form.PTX]
    for arch in sorted(staying.difference(old)):
        nearest_smaller = code_slots[max(insertion_index(old, arch) - 1, 0)]
        slot, (_, form) = slots[nearest_smaller], items[nearest_smaller]
        slot.insert(insertion_index((each for each, _ in slot), arch), (arch, form))

    # If the list's only PTX came with an SM that goes, that PTX stays, to be moved.
    had_ptx = [index for index, (_, form) in enumerate(items) if form is Form.BOTH]
    if had_ptx and archs and all(form is Form.CODE for slot in slots for _, form in slot):
        arch, _ = items[had_ptx[-1]]
        slots[had_ptx[-1]].append((arch, Form.PTX))
    return [item for slot in slots for item in slot]


def _with_ptx_moved(
    old: Sequence[Item], items: list[Item], context: Context, change: Change, policy: Policy
) -> tuple[Item, ...]:
    """Return the items with each dropped PTX moved to another SM, where one suits.

    PTX for the list's highest SM goes to the new highest: without sm90, `80-real 90-real
    90-virtual` becomes `80-real 80-virtual`. Any other goes to the next SM up.
    """
    old_archs = _machine_code(old)
    old_top = highest_plain(old_archs) if len(old_archs) > 1 else None
    new_top = highest_plain(_machine_code(items))

    def successor(arch: SmArch) -> SmArch | None:
        follows_top = new_top if arch == old_top else None
        moved = follows_top or change.successor(arch, policy, context.host)
        is_taken = not old_archs and moved in context.sometimes
        return None if moved is None or change.drops(moved) or is_taken else moved

    with_ptx = {arch for arch, form in items if form is Form.PTX}
    result: list[Item] = []
    for arch, form in items:
        moved = successor(arch) if form is Form.PTX and change.drops(arch) else None
        if moved is None:
            result.append((arch, form))
        elif moved not in with_ptx:
            with_ptx.add(moved)
            result.append((moved, form))
    return tuple(result)


def _machine_code(items: Sequence[Item]) -> list[SmArch]:
    return [arch for arch, form in items if form is not Form.PTX]
