"""Apply a change to one build file."""

from collections.abc import Iterator
from functools import cached_property

from samplesinfo.arch.change import Change, EditKind
from samplesinfo.arch.sm import Policy
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.highest_sm import corrections
from samplesinfo.builds.sm_lists.find import SmLists
from samplesinfo.builds.sm_lists.leftovers import Leftovers, too_new_for_cmake
from samplesinfo.builds.sm_lists.plan import plan_list
from samplesinfo.builds.sm_lists.rewrite import rewrite
from samplesinfo.builds.standard_and_pins import Edit, toolkit_edits
from samplesinfo.errors import Fault, Notice, ValidationError
from samplesinfo.text import unique
from samplesinfo.tree.names import FileKind
from samplesinfo.tree.outcome import Outcome, Status

# A list's host and lowest SM can shift as it loses SMs, so one pass may leave work for another.
_MOST_PASSES = 5


class Bump:
    """One change to one file. `policy` is None for a sample with no descriptor."""

    def __init__(self, file: BuildFile, change: Change, policy: Policy | None) -> None:
        self._file = file
        self._change = change
        self._policy = policy
        self._lists = lists = SmLists(file)
        self._plans = [
            (found, plan_list(found.items, found.context, change, policy))
            for found in lists.editable + lists.arch_flags
            if found.tokens
        ]
        self._left = Leftovers(lists, change, policy, self._plans)

    @cached_property
    def _settings(self) -> list[Edit | Fault]:
        """What becomes of the C++ standard and the toolkit's version."""
        toolkit = self._change.toolkit
        return list(toolkit_edits(self._file, toolkit)) if toolkit else []

    @property
    def is_concerned(self) -> bool:
        """Whether the file has anything that the change is about."""
        if self._lists.editable or self._lists.under_version_tests or self._settings:
            return True
        return self._file.kind is not FileKind.SCRIPT and bool(self._lists.variables.mentions)

    @property
    def needs_newer_toolkit(self) -> bool:
        """Whether the toolkit is too old for every main list."""
        verdicts = [plan.needs_newer for found, plan in self._plans if not found.context.is_append]
        return bool(verdicts) and all(verdicts)

    def finish(self, path: str = "") -> tuple[bytes, Outcome]:
        """Edit the file until a second run would change nothing. Return its bytes and outcome."""
        bump, made = self, []
        try:
            for _ in range(_MOST_PASSES):
                edits = list(bump._edits())
                if not edits:
                    break
                made += edits
                splices = [edit.splice for edit in edits]
                if not self._needs_second_look():
                    return self._file.spliced(splices), self._outcome(path, made, [], [])
                bump = Bump(bump._file.edited(splices), self._change, self._policy)
                if all(isinstance(each, Edit) for each in self._settings):
                    bump._settings = []  # They have all been moved.
        except ValidationError as error:
            start = self._plans[0][0].start if self._plans else 0
            refusal = Fault(start, f"{error.message}; edit it by hand")
            return self._file.data, self._outcome(path, [], self._notices(path, [refusal]), [])
        warnings = [*too_new_for_cmake(self._lists, bump._lists), *bump._left.to_check()]
        notices = bump._notices(path, bump._leftovers()), bump._notices(path, warnings)
        return bump._file.data, self._outcome(path, made, *notices)

    def _needs_second_look(self) -> bool:
        """Return whether the edited file may have more to edit, or anything to report.

        A Makefile's or CMake file's list can change its host as it loses SMs: without the 50,
        `SMS = 50 87` is a list for Tegra. And some CMake versions refuse an SM with a suffix.
        """
        add, remove, toolkit = self._change
        kind = self._file.kind
        if (remove or toolkit) and kind in (FileKind.MAKEFILE, FileKind.CMAKE):
            return True
        if kind is FileKind.CMAKE and any(arch.suffix for arch in add):
            return True
        return bool(self._leftovers()) or any(self._left.to_check())

    def _notices(self, path: str, faults: list[Fault]) -> list[Notice]:
        reader = self._file.reader
        return unique(Notice(each.message, path, reader.lines.line(each.offset)) for each in faults)

    def _outcome(
        self, path: str, edits: list[Edit], leftovers: list[Notice], warnings: list[Notice]
    ) -> Outcome:
        """Return the outcome, with the status to report if the file is unchanged."""
        if not (edits or leftovers or warnings or self.is_concerned):
            return Outcome(path, Status.NOT_SELECTED)
        is_ruled_out = any(plan.ruled_out for _, plan in self._plans)
        status = Status.RULED_OUT if is_ruled_out else Status.UNCHANGED
        return Outcome(
            path,
            Status.BY_HAND if leftovers else status,
            leftovers=tuple(leftovers),
            warnings=tuple(warnings),
            changes=tuple(unique(str(edit.subject) for edit in edits)),
            crosses_major=any(edit.crosses_major for edit in edits),
        )

    def _edits(self) -> Iterator[Edit]:
        """Return the edits of one pass."""
        toolkit = self._change.toolkit
        for found, plan in self._plans:
            if plan.items != found.items:
                crosses = bool(toolkit and any(map(toolkit.is_of_another_major, found.archs)))
                for splice in rewrite(self._file.reader, found, plan.items):
                    yield Edit(EditKind.SM_LISTS, splice, crosses)
        lists = [(found, plan) for found, plan in self._plans if not found.is_arch_flag]
        main_lists = [plan.archs for found, plan in lists if not found.context.is_append]
        gained = {arch for found, plan in lists for arch in set(plan.archs) - set(found.archs)}
        if not self._lists.editable:  # It takes its list from a file that it includes.
            gained = set(self._change.add)
        for splice in corrections(self._file, main_lists, gained):
            yield Edit(EditKind.HIGHEST_SM, splice)
        yield from (edit for edit in self._settings if isinstance(edit, Edit))

    def _leftovers(self) -> list[Fault]:
        faults = [each for each in self._settings if isinstance(each, Fault)]
        faults += self._left.to_do()
        return sorted(faults, key=lambda fault: self._file.reader.lines.line(fault.offset))
