"""Apply a change to one build file, and say what is left to do by hand."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from samplesinfo.arch.change import Change, Subject
from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.highest_sm import follow_lists
from samplesinfo.buildfiles.lists import BuildList, Lists, Shape
from samplesinfo.buildfiles.parts import Token
from samplesinfo.buildfiles.plan import plan_list
from samplesinfo.buildfiles.rewrite import rewrite
from samplesinfo.buildfiles.settings import Edit, toolkit_edits
from samplesinfo.buildfiles.variables import Mention
from samplesinfo.errors import Fault, ValidationError
from samplesinfo.files.names import FileKind

# A list's host and lowest SM can shift as it changes, so one pass may leave work for another.
_MOST_PASSES = 5
_NO_ROOM = {
    Shape.ONE_VALUE: (
        "this variable is used as one value, and so holds one SM; "
        "use --remove as well to replace it"
    ),
    Shape.FIXED: "this list is joined or taken apart in a way that could break; add it by hand",
}
_CMAKE_MINIMUM = re.compile(
    r"(?i) cmake_minimum_required \s*+ \( \s*+ VERSION \s++ \"? ([0-9]{1,3} (?:\.[0-9]{1,9}){1,2})",
    re.VERBOSE,
)
_ENABLES_CUDA = re.compile(
    r"(?i: project | enable_language ) \s*+ \( [^()]*? \b CUDA \b", re.VERBOSE
)


class Bumped(NamedTuple):
    file: BuildFile
    """The file with all its edits. The offsets of the faults are in this one."""
    edits: list[Edit]
    leftovers: list[Fault]
    warnings: list[Fault]


class Bump:
    """One change to one file. `policy` is None for a sample with no descriptor."""

    def __init__(self, file: BuildFile, change: Change, policy: Policy | None) -> None:
        self._file = file
        self._change = change
        self._policy = policy
        self._lists = Lists(file)
        self._plans = [
            (found, plan_list(found.items, found.context, change, policy))
            for found in self._lists.ours
            if found.tokens
        ]
        self._for_toolkit = list(toolkit_edits(file, change.toolkit)) if change.toolkit else []

    @property
    def is_concerned(self) -> bool:
        """Whether the file has anything that the change is about."""
        return bool(self._lists.ours or self._lists.guarded or self._for_toolkit)

    @property
    def needs_newer_toolkit(self) -> bool:
        verdicts = [plan.needs_newer for found, plan in self._plans if not found.is_extra]
        return bool(verdicts) and all(verdicts)

    @property
    def is_ruled_out(self) -> bool:
        return any(plan.ruled_out for _, plan in self._plans)

    def finish(self) -> Bumped:
        """Edit the file until a second run would change nothing."""
        bump, made = self, []
        try:
            for _ in range(_MOST_PASSES):
                edits = list(bump._edits())
                if not edits:
                    break
                made += edits
                edited = bump._file.edited([edit.splice for edit in edits])
                if self._is_plain_addition:
                    return Bumped(edited, made, [], [])
                bump = Bump(edited, self._change, self._policy)
        except ValidationError as error:
            start = self._plans[0][0].start if self._plans else 0
            return Bumped(self._file, [], [Fault(start, f"{error.message}; edit it by hand")], [])
        warnings = list(bump._too_new_for_cmake(self._lists))
        return Bumped(bump._file, made, bump._leftovers(), warnings)

    @property
    def _is_plain_addition(self) -> bool:
        """Whether one pass is known to do everything, and to leave nothing to say."""
        add, remove, toolkit = self._change
        may_be_too_new = self._file.kind is FileKind.CMAKE and any(arch.suffix for arch in add)
        return not (remove or toolkit or may_be_too_new or self._leftovers())

    def _edits(self) -> Iterator[Edit]:
        toolkit = self._change.toolkit
        for found, plan in self._plans:
            if plan.items != found.items:
                crosses = bool(toolkit and any(map(toolkit.is_of_another_major, found.archs)))
                for splice in rewrite(self._file.reader, found, plan.items):
                    yield Edit(Subject.SM_LISTS, splice, crosses)

        wholes = [plan.archs for found, plan in self._plans if not found.is_extra]
        gained = {
            arch for found, plan in self._plans for arch in set(plan.archs).difference(found.archs)
        }
        if not self._lists.ours:  # It takes its list from a file that it includes.
            gained = set(self._change.add)
        for splice in follow_lists(self._file, wholes, gained):
            yield Edit(Subject.HIGHEST_SM, splice)
        yield from (edit for edit in self._for_toolkit if isinstance(edit, Edit))

    def _leftovers(self) -> list[Fault]:
        faults = [each for each in self._for_toolkit if isinstance(each, Fault)]
        if self._change.remove or self._change.toolkit:
            faults += self._still_named()
        if self._change.add:
            faults += self._not_added_under_version_tests()
            faults += self._not_added_to_other_forms()
        for found, plan in self._plans:
            faults += [Fault(found.start, str(clash)) for clash in plan.clashes]
            faults += _not_added(
                found.start, plan.no_room_for, _NO_ROOM.get(found.context.shape, "")
            )
            cause = "this list gets it under some condition already; make that always by hand"
            faults += _not_added(found.start, plan.only_sometimes, cause)
        return sorted(faults, key=lambda fault: self._file.reader.lines.line(fault.offset))

    def _still_named(self) -> Iterator[Fault]:
        toolkit = self._change.toolkit
        for found in self._lists.ours:
            reason = "where samplesinfo cannot safely change it"
            if found.context.shape is not Shape.FIXED:
                reason = "as nothing suitable could take its place"
            yield from self._dropped(found.tokens, reason)
        yield from self._dropped(self._lists.strays(), "in a form that samplesinfo does not edit")
        if toolkit:
            taken = self._lists.variables.taken_by(toolkit)
            yield from self._dropped(taken, f"in a branch that {toolkit} takes")

    def _dropped(self, places: Iterable[Token | Mention], reason: str) -> Iterator[Fault]:
        by_line: dict[int, set[SmArch]] = {}
        for place in places:
            if self._change.drops(place.arch):
                line_start = self._file.reader.lines.start_of_line(place.start)
                by_line.setdefault(line_start, set()).add(place.arch)
        for line_start, archs in by_line.items():
            yield Fault(
                line_start,
                f"this still names {', '.join(sorted(archs))}, {reason}; change it by hand",
            )

    def _not_added_under_version_tests(self) -> Iterator[Fault]:
        """Return a fault if no guarded list has an SM. Only the author can say who is to get it."""
        guarded = self._lists.guarded
        # What is only appended need not gain an SM, if a list of ours does.
        takers = [
            found for found in guarded if found.archs and not (found.is_extra and self._plans)
        ]
        if takers:
            present = {arch for found in guarded for arch in found.archs}
            newest = max(takers, key=lambda found: max(found.archs))
            cause = "this list is under a test of the CUDA version; add it by hand"
            yield from _not_added(newest.start, self._lacking(present, takers), cause)

    def _not_added_to_other_forms(self) -> Iterator[Fault]:
        """Return a fault for each list that we cannot read, or for a file with no list at all."""
        cause = "samplesinfo does not edit this form; add it by hand"
        unread = [
            found
            for found in self._lists.ours
            if not found.tokens and found.context.shape is Shape.FIXED
        ]
        for found in unread:
            lacking = self._lacking(set(found.neighbours), [found])
            unsure = [arch for arch in self._change.add if arch in found.context.sometimes]
            yield from _not_added(found.start, lacking + unsure, cause)
        has_list = unread or self._plans or any(found.tokens for found in self._lists.guarded)
        if (
            not has_list
            and self._file.kind is not FileKind.SCRIPT
            and self._lists.variables.mentions
        ):
            highest = max(self._lists.variables.mentions, key=lambda mention: mention.arch)
            present = {mention.arch for mention in self._lists.variables.mentions}
            yield from _not_added(highest.start, self._lacking(present, []), cause)

    def _lacking(self, present: set[SmArch], lists: list[BuildList]) -> list[SmArch]:
        """Return the absent SMs of those to add, if they suit the policy and one of the lists."""
        policy = Policy(lowest=min(present).base) if self._policy is None else self._policy
        absent = [arch for arch in self._change.add if arch not in present and policy.admits(arch)]
        return [
            arch
            for arch in absent
            if not lists or any(found.context.host.takes(arch) for found in lists)
        ]

    def _too_new_for_cmake(self, before: Lists) -> Iterator[Fault]:
        """Return a warning if a list has gained an SM that the file's oldest CMake refuses."""
        if self._file.kind is not FileKind.CMAKE:
            return
        old = {token.arch for token in before.tokens}
        family = [
            token
            for token in self._lists.tokens
            if token.arch.suffix == "f" and token.arch not in old
        ]
        reader = self._file.reader
        for *_, minimum in reader.find(_CMAKE_MINIMUM) if family else ():
            version = tuple(map(int, minimum[1].split(".")))
            # CMake checks the list only when it enables the language.
            is_checked = all(
                match.start() > family[0].start for *_, match in reader.find(_ENABLES_CUDA)
            )
            if is_checked and (version < (3, 31, 10) or (4,) <= version < (4, 0, 2)):
                cause = f"CMake {minimum[1]}, this file's minimum, refuses {family[0].arch.code}"
                yield Fault(
                    family[0].start, f"{cause}; the file now needs CMake 3.31.10, or 4.0.2 or later"
                )


def _not_added(offset: int, archs: list[SmArch], cause_and_remedy: str) -> Iterator[Fault]:
    if archs:
        yield Fault(offset, f"{', '.join(archs)} was not added, as {cause_and_remedy}")
