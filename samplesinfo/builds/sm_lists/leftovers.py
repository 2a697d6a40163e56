"""What a change cannot do to a file's SMs, and so leaves to be done by hand."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.builds.readers.cmake_file import CMakeFile
from samplesinfo.builds.sm_lists.assignments import Token
from samplesinfo.builds.sm_lists.find import Shape, SmList, SmLists
from samplesinfo.builds.sm_lists.plan import Plan
from samplesinfo.builds.variables import Mention
from samplesinfo.errors import Fault
from samplesinfo.tree.names import FileKind

_SORTS_AS_TEXT = re.compile(
    r"""
    (?: firstword \s | word \s++ 1 , ) \s*+ \$[({] sort \s++ \$[({] SMS \b
    | SORT \s++ CMAKE_CUDA_ARCHITECTURES (?= \s*+ \) )
    """,
    re.VERBOSE,
)

# Why an SM was not added, and what to do.
_ONE_VALUE = (
    "this variable is used as one value, and so holds one SM; use --remove as well to replace it"
)
_ONE_FLAG = "-arch takes one SM; use --remove as well to replace it"
_FIXED = "this list is joined or taken apart in a way that could break; add it by hand"
_ONLY_SOMETIMES = "this list already gets it under some condition; drop that condition by hand"
_VERSION_TEST = "this list is under a test of the CUDA version; add it by hand"
_TOO_LOW = "it is below this list's lowest SM, which the code may need; add it by hand"
_OTHER_FORM = "samplesinfo does not edit this form; add it by hand"


class Leftovers(NamedTuple):
    """What is left of a change to a file, once its lists are as the plans have them."""

    lists: SmLists
    change: Change
    policy: Policy | None
    plans: list[tuple[SmList, Plan]]

    def to_do(self) -> Iterator[Fault]:
        """Return a fault for each place that the user has to edit."""
        if self.change.remove or self.change.toolkit:
            yield from self._still_named()
        if self.change.add:
            yield from self._not_added_under_version_tests()
            yield from self._not_added_to_other_forms()
            yield from self._sorted_as_text()
        has_a_list = not all(found.is_arch_flag for found, _ in self.plans)
        present = {token.arch for token in self.lists.tokens}
        for found, plan in self.plans:
            yield from (Fault(found.start, str(clash)) for clash in plan.clashes)
            if not found.is_arch_flag:
                cause = _FIXED if found.context.shape is Shape.FIXED else _ONE_VALUE
                yield from _not_added(found.start, plan.no_room_for, cause)
            elif not has_a_list:  # Otherwise it is for the file's list to gain the SM.
                lacking = [arch for arch in plan.no_room_for if arch not in present]
                yield from _not_added(found.start, lacking, _ONE_FLAG)
            yield from _not_added(found.start, plan.only_sometimes, _ONLY_SOMETIMES)

    def to_check(self) -> Iterator[Fault]:
        """Return a warning for each place that may well be right as it is."""
        for found, plan in self.plans:
            yield from _not_added(found.start, plan.too_low, _TOO_LOW)
        if toolkit := self.change.toolkit:
            message = f"left alone under a test of the CUDA version; check that {toolkit} avoids it"
            unknown = self.lists.variables.under_version_tests(toolkit, is_active=None)
            yield from (Fault(sm.start, message) for sm in unknown if sm.arch not in toolkit.archs)

    def _sorted_as_text(self) -> Iterator[Fault]:
        """Return a fault where the lowest SM is picked by a sort that puts 120 before 75."""
        near = {FileKind.MAKEFILE: "sort", FileKind.CMAKE: "SORT"}.get(self.lists.reader.kind)
        if not near or all(arch.number < 100 for arch in self.change.add):
            return
        if len({arch.number < 100 for _, plan in self.plans for arch, _ in plan.items}) > 1:
            message = "this sorts SMs as text, and so puts 100 before 90; change it by hand"
            for sort in self.lists.reader.find(_SORTS_AS_TEXT, near):
                yield Fault(sort.match.start(), message)

    def _still_named(self) -> Iterator[Fault]:
        """Return a fault for each line that has a dropped SM."""
        for found, plan in self.plans:
            staying = [token for token in found.tokens if (token.arch, token.form) in plan.items]
            if found.context.shape is Shape.FIXED:
                yield from self._dropped(staying, "where samplesinfo cannot safely change it")
            else:
                yield from self._dropped(staying, "as nothing suitable could take its place")
        others = self.lists.mentions_outside_lists()
        yield from self._dropped(others, "in a form that samplesinfo does not edit")
        if toolkit := self.change.toolkit:
            active = self.lists.variables.under_version_tests(toolkit, is_active=True)
            yield from self._dropped(active, f"in a branch that {toolkit} takes")

    def _dropped(self, places: Iterable[Token | Mention], reason: str) -> Iterator[Fault]:
        """Return a fault for each line on which one of the places has an SM that was to go."""
        by_line: dict[int, set[SmArch]] = {}
        for place in places:
            if self.change.drops(place.arch):
                line_start = self.lists.reader.lines.start_of_line(place.start)
                by_line.setdefault(line_start, set()).add(place.arch)
        for line_start, archs in by_line.items():
            names = ", ".join(sorted(archs))
            yield Fault(line_start, f"this still names {names}, {reason}; change it by hand")

    def _not_added_under_version_tests(self) -> Iterator[Fault]:
        """Return a fault if no such list has an SM. Only the author can say which is to get it."""
        tested = [found for found in self.lists.under_version_tests if found.archs]
        # An append need not gain an SM, if an editable list does.
        in_need = [found for found in tested if not (found.context.is_append and self.plans)]
        if in_need:
            present = {arch for found in tested for arch in found.archs}
            lacking = self._lacking(present, {found.context.host for found in in_need})
            newest = max(in_need, key=lambda found: max(found.archs))
            yield from _not_added(newest.start, lacking, _VERSION_TEST)

    def _not_added_to_other_forms(self) -> Iterator[Fault]:
        """Return a fault for each indirect list, or for a file that has SMs but no list at all."""
        lists = self.lists
        for start, _, context, _ in lists.indirect:
            lacking = self._lacking(context.alongside, [context.host])
            lacking += [arch for arch in self.change.add if arch in context.sometimes]
            yield from _not_added(start, lacking, _OTHER_FORM)
        if lists.reader.kind is FileKind.SCRIPT or lists.indirect or lists.tokens:
            return
        mentions = lists.variables.mentions
        if mentions and not any(found.tokens for found in lists.under_version_tests):
            lacking = self._lacking({each.arch for each in mentions}, [Host.ANY])
            newest = max(mentions, key=lambda each: each.arch)
            yield from _not_added(newest.start, lacking, _OTHER_FORM)

    def _lacking(self, present: Collection[SmArch], hosts: Collection[Host]) -> list[SmArch]:
        """Return the absent SMs of those to add, if they suit the policy and one of the hosts."""
        policy = Policy(lowest=min(present).base) if self.policy is None else self.policy
        absent = [arch for arch in self.change.add if arch not in present and policy.admits(arch)]
        return [arch for arch in absent if any(host.takes(arch) for host in hosts)]


def too_new_for_cmake(before: SmLists, after: SmLists) -> Iterator[Fault]:
    """Return a warning if a list has gained an SM such as 120f that the file's CMake may refuse."""
    reader = after.reader
    if not isinstance(reader, CMakeFile) or not (minimum := reader.minimum_version()):
        return
    old = {token.arch for token in before.tokens}
    family = [token for token in after.tokens if token.arch.suffix == "f" and token.arch not in old]
    refuses_them = minimum < (3, 31, 10) or (4,) <= minimum < (4, 0, 2)
    # CMake checks the list only when it enables the language.
    if family and refuses_them and not reader.enables_cuda_before(family[0].start):
        version = ".".join(map(str, minimum))
        cause = f"CMake {version}, this file's minimum, refuses {family[0].arch.code}"
        yield Fault(
            family[0].start, f"{cause}; the file now needs CMake 3.31.10, or 4.0.2 or later"
        )


def _not_added(offset: int, archs: list[SmArch], cause_and_remedy: str) -> Iterator[Fault]:
    if archs:
        yield Fault(offset, f"{', '.join(archs)} was not added, as {cause_and_remedy}")
