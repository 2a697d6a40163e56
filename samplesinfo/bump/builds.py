"""Apply a change to one build file, and say what it could not do."""

from collections.abc import Iterator

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import SmArch, rank
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.highest_sm import ends_of, highest_plain, judged_picks
from samplesinfo.buildfiles.kind import BuildList
from samplesinfo.buildfiles.names import FileKind
from samplesinfo.buildfiles.rewrite import rewrite
from samplesinfo.bump.lists import Plan, plan_list
from samplesinfo.errors import SamplesInfoError
from samplesinfo.text.splice import Splice
from samplesinfo.tree.outcome import Outcome, Status
from samplesinfo.tree.sample import Sample


def change_build_file(
    path: str, data: bytes, kind: FileKind, change: Change, sample: Sample | None
) -> tuple[bytes, Outcome]:
    file = BuildFile(data, kind)
    policy = sample.policy if sample else None
    plans = [(found, plan_list(found, change, policy)) for found in file.lists if found.tokens]
    described = sample and change.apply(sample.archs, sample.policy)
    verdicts = [plan.needs_newer for found, plan in plans if not found.is_extra]
    if file.lists and ((described and described.needs_newer) or (verdicts and all(verdicts))):
        return data, Outcome(path, Status.NEEDS_NEWER)

    splices = [splice for found, plan in plans for splice in rewrite(file, found, plan.targets)]
    if kind is FileKind.MAKEFILE:
        splices += _mend_highest_sm(file, plans, change)
    if splices:
        data = file.spliced(splices)
    leftovers: tuple[SamplesInfoError, ...] = ()
    if change.remove or change.toolkit:
        leftovers = tuple(_leftovers(path, BuildFile(data, kind) if splices else file, change))

    if leftovers or (change.add and _lacks_a_list(file, bool(described and described.archs))):
        status = Status.BY_HAND
    elif any(plan.ruled_out for _, plan in plans):
        status = Status.RULED_OUT
    else:
        status = Status.UNCHANGED if file.lists else Status.NOT_SELECTED
    return data, Outcome(path, status, leftovers=leftovers)


def _lacks_a_list(file: BuildFile, descriptor_has_archs: bool) -> bool:
    """Whether a new SM belongs in the file, but no list there has an SM to model it on."""
    is_blank_readme = file.file_kind is FileKind.README and bool(file.lists)
    return not file.tokens and ((is_blank_readme and descriptor_has_archs) or any(file.strays()))


def _mend_highest_sm(
    file: BuildFile, plans: list[tuple[BuildList, Plan]], change: Change
) -> Iterator[Splice]:
    gained = {arch for found, plan in plans for arch in set(plan.archs).difference(found.archs)}
    # With no list of its own, it takes SMS from a file that it includes.
    if not any(
        arch.suffix or arch.number >= 100 for arch in (gained if file.lists else change.add)
    ):
        return
    whole = [plan.archs for found, plan in plans if plan.archs and not found.is_extra]
    if not all(map(highest_plain, whole)):
        return  # The mended form would pick nothing.
    lists = ends_of(whole)
    lowest_top = min((ends.highest_plain for ends in lists), key=rank, default=None)
    for pick, missed in judged_picks(file.code, lists):
        if pick.sorts_as_text or missed:
            yield pick.start, pick.end, pick.mended(lowest_top)


def _leftovers(path: str, file: BuildFile, change: Change) -> Iterator[SamplesInfoError]:
    """Each line that still names an SM to be dropped, and why it does."""
    lines: dict[tuple[int, str], dict[SmArch, None]] = {}
    for tokens, reason in (
        (file.tokens, "as nothing suitable could take its place"),
        (file.strays(), "in a form that samplesinfo does not edit"),
    ):
        for token in tokens:
            if change.drops(token.arch):
                line, _ = file.lines.position(token.start)
                lines.setdefault((line, reason), {})[token.arch] = None
    for (line, reason), archs in sorted(lines.items()):
        message = f"this still names {', '.join(archs)}, {reason}; change it by hand"
        yield SamplesInfoError(message, path, line)
