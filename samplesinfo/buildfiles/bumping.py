"""Apply a change to one build file, and say what is left to do by hand."""

from collections.abc import Iterator, Sequence

from samplesinfo.arch.change import SM_LISTS, Change
from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles.buildfile import BuildFile, BuildList, Edit, Flaw
from samplesinfo.buildfiles.plan import Plan, plan_list, with_archs
from samplesinfo.buildfiles.rewrite import rewrite
from samplesinfo.text import Splice


class Bump:
    """`policy` is None for a sample with no descriptor."""

    def __init__(self, file: BuildFile, change: Change, policy: Policy | None) -> None:
        self._file = file
        self._change = change
        self._policy = policy
        self._plans: list[tuple[BuildList, Plan]] = [
            (found, plan_list(found, change, policy)) for found in file.lists if found.tokens
        ]
        self._for_toolkit = list(file.toolkit_edits(change.toolkit)) if change.toolkit else []

    @property
    def is_concerned(self) -> bool:
        """Whether the file has anything that the change is about."""
        return bool(self._file.all_lists or self._for_toolkit)

    @property
    def needs_newer_toolkit(self) -> bool:
        verdicts = [plan.needs_newer for found, plan in self._plans if not found.is_extra]
        return bool(verdicts) and all(verdicts)

    @property
    def is_ruled_out(self) -> bool:
        return any(plan.ruled_out for _, plan in self._plans)

    @property
    def may_leave_something(self) -> bool:
        """False for the usual addition, which then needs no second look at the file."""
        has_trouble = any(plan.clashes or plan.no_room_for for _, plan in self._plans)
        is_all_ours = bool(self._plans) and len(self._file.lists) == len(self._file.all_lists)
        return bool(self._change.remove or self._change.toolkit) or has_trouble or not is_all_ours

    def edits(self) -> Iterator[Edit]:
        toolkit = self._change.toolkit
        for found, plan in self._plans:
            crosses = bool(toolkit and any(map(toolkit.is_of_another_major, found.archs)))
            for splice in rewrite(self._file, found, plan.items):
                yield Edit(SM_LISTS, splice, crosses)

        whole = [plan.archs for found, plan in self._plans if not found.is_extra]
        gained = {a for found, plan in self._plans for a in set(plan.archs).difference(found.archs)}
        # A file with no list of its own takes one from a file that it includes.
        yield from self._file.follow_up(
            whole, gained if self._file.lists else set(self._change.add)
        )
        yield from (edit for edit in self._for_toolkit if isinstance(edit, Edit))

    def leftovers(self) -> list[Flaw]:
        """What a file that has had all its edits still lacks, or still names."""
        flaws = [flaw for flaw in self._for_toolkit if isinstance(flaw, Flaw)]
        if self._change.remove or self._change.toolkit:
            flaws += self._still_named()
        flaws += self._not_added_to_lists()
        flaws += self._not_added_under_version_tests()
        flaws += self._not_added_to_other_forms()
        return sorted(flaws, key=lambda flaw: self._file.lines.line(flaw.offset))

    def _still_named(self) -> Iterator[Flaw]:
        for tokens, reason in (
            (self._file.tokens, "as nothing suitable could take its place"),
            (self._file.strays(), "in a form that samplesinfo does not edit"),
        ):
            by_line: dict[int, set[SmArch]] = {}
            for token in tokens:
                if self._change.drops(token.arch):
                    line_start = self._file.lines.start_of_line(token.start)
                    by_line.setdefault(line_start, set()).add(token.arch)
            for line_start, archs in by_line.items():
                names = ", ".join(sorted(archs))
                yield Flaw(line_start, f"this still names {names}, {reason}; change it by hand")

    def _not_added_to_lists(self) -> Iterator[Flaw]:
        for found, plan in self._plans:
            yield from (Flaw(found.start, str(clash)) for clash in plan.clashes)
            yield from _not_added(
                found.start,
                plan.no_room_for,
                "this variable is used as one value, and so holds one SM",
                "use --remove as well to replace it",
            )

    def _not_added_under_version_tests(self) -> Iterator[Flaw]:
        """The author must say which toolkits get the SM, unless some branch has it already."""
        file = self._file
        guarded = [f for f in file.all_lists if f.is_left_alone and not file.is_silenced(f.start)]
        # What is only appended need not gain an SM, if a list of ours does.
        takers = [f for f in guarded if f.archs and not (f.is_extra and self._plans)]
        if not takers:
            return
        lacking = self._lacking({arch for found in guarded for arch in found.archs})
        wanted = [a for a in lacking if any(f.host_of(f.archs).takes(a) for f in takers)]
        newest = max(takers, key=lambda found: max(found.archs))
        yield from _not_added(newest.start, wanted, "this list is under a test of the CUDA version")

    def _not_added_to_other_forms(self) -> Iterator[Flaw]:
        """A file whose only SMs are in forms that we do not edit. Scripts are not asked to add."""
        file = self._file
        has_list = any(found.tokens for found in file.all_lists)
        if has_list or not self._change.add or file.comment_template is None:
            return
        mentions = [token for token in file.mentions() if not file.is_silenced(token.start)]
        if mentions:
            highest = max(mentions, key=lambda token: token.arch)
            lacking = self._lacking({token.arch for token in mentions})
            yield from _not_added(highest.start, lacking, "samplesinfo does not edit this form")

    def _lacking(self, present: set[SmArch]) -> list[SmArch]:
        policy = Policy(lowest=min(present).base) if self._policy is None else self._policy
        return [arch for arch in self._change.add if arch not in present and policy.admits(arch)]


def complete(
    file: BuildFile, found: BuildList, wanted: Sequence[SmArch], policy: Policy | None
) -> tuple[list[SmArch], list[Splice]]:
    """Those of the SMs that a list lacks and can take, and the splices that add them."""
    if found.host is Host.ARM:  # Of only Tegra SMs, it is more likely meant than out of step.
        found = found._replace(may_be_tegra=True)
    plan = plan_list(found, Change(add=tuple(wanted)), policy)
    lacking = [arch for arch in plan.archs if arch not in found.archs]
    return lacking, list(rewrite(file, found, plan.items))


def make_equal(file: BuildFile, found: BuildList, archs: Sequence[SmArch]) -> list[Splice]:
    """The splices that give a list just these SMs. None, if it cannot be done."""
    if found.tokens:
        return list(rewrite(file, found, with_archs(found, archs)))
    splice = file.first_tokens(found, archs)
    return [splice] if splice else []


def _not_added(
    offset: int, archs: list[SmArch], cause: str, remedy: str = "add it by hand"
) -> Iterator[Flaw]:
    if archs:
        yield Flaw(offset, f"{', '.join(archs)} was not added, as {cause}; {remedy}")
