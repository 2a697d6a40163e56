"""`bump-arch`: one architecture change, applied to each kind of file in a tree."""

import os
from collections.abc import Iterable, Iterator
from functools import lru_cache

from samplesinfo.arch.change import Change, Result
from samplesinfo.arch.sm import SmArch, parse_archs, rank
from samplesinfo.arch.toolkit import choose_toolkit
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.highest_sm import ends_of, highest_plain, judged_picks
from samplesinfo.buildfiles.kind import BuildList
from samplesinfo.buildfiles.plan import Plan, plan_list
from samplesinfo.buildfiles.rewrite import rewrite
from samplesinfo.document.parse import parse
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files.names import FileKind, build_kind
from samplesinfo.files.outcome import Mode, Outcome, Status, edit_file, outcomes
from samplesinfo.files.tree import StrPath, Tree
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.sample import Sample, sample_in
from samplesinfo.text import Splice


def bump_arch(
    *paths: StrPath,
    add: str | Iterable[str] = (),
    remove: str | Iterable[str] = (),
    toolkit: str | None = None,
    build_files: bool | None = None,
    write: bool = True,
) -> list[Outcome]:
    """Remove SMs, fit each list to a toolkit, and add SMs, in these files and folders.

    Without `write`, nothing changes and each outcome carries its patch.
    """
    change = plan_change(add, remove, toolkit)
    mode = Mode.WRITE if write else Mode.DIFF
    return list(bump_tree(tree_to_bump(paths, build_files), change, mode))


def plan_change(
    add: str | Iterable[str], remove: str | Iterable[str], toolkit: str | None
) -> Change:
    chosen = None if toolkit is None else choose_toolkit(toolkit)
    change = Change(parse_archs(add), parse_archs(remove), chosen)
    for arch in change.add:
        if arch in change.remove:
            raise SamplesInfoError(f"{arch} is to be both added and removed; choose one")
    if chosen:
        chosen.require(change.add)
    return change


def tree_to_bump(paths: Iterable[StrPath], build_files: bool | None, workers: int = 1) -> Tree:
    """With `build_files` left as None, the settings decide."""
    return Tree(
        paths,
        lambda settings: settings.build_files if build_files is None else build_files,
        workers=workers,
    )


def bump_tree(tree: Tree, change: Change, mode: Mode) -> Iterable[Outcome]:
    described_in = lru_cache(64)(sample_in)

    def bump(path: str) -> Outcome | None:
        if kind := tree.build_kind(path):
            samples = map(described_in, tree.up_to_top(os.path.dirname(path)))
            return _bump_build_file(path, kind, next(filter(None, samples), None), change, mode)
        try:
            return edit_file(path, lambda data: _change_descriptor(path, data, change), mode)
        except SamplesInfoError as error:
            if build_kind(os.path.basename(path)):
                raise SamplesInfoError("this is a build file; add --build-files") from error
            raise

    advice = "name a folder of samples, or use --build-files on one whose build files list SMs"
    return outcomes(tree.run(bump, advice))


def _change_descriptor(path: str, data: bytes, change: Change) -> tuple[bytes, Outcome]:
    descriptor = Descriptor(parse(data, path))
    archs = descriptor.archs()
    result = change.apply(archs, descriptor.policy())
    if result.archs == archs:
        return data, Outcome(path, _status(result))
    edited = descriptor.edited({SM_ARCHS: result.archs})
    return edited, Outcome(path, Status.CHANGED, emptied=not result.archs)


def _status(result: Result) -> Status:
    if result.needs_newer:
        return Status.NEEDS_NEWER
    return Status.RULED_OUT if result.ruled_out else Status.UNCHANGED


def _bump_build_file(
    path: str, kind: FileKind, sample: Sample | None, change: Change, mode: Mode
) -> Outcome | None:
    """None for a file that has nothing to do with SMs."""

    outcome = edit_file(path, lambda old: change_build_file(path, old, kind, change, sample), mode)
    return None if outcome.status is Status.NOT_SELECTED else outcome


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
