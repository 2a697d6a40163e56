"""Run an architecture change over a tree."""

import os
from collections.abc import Iterable
from functools import lru_cache

from samplesinfo.arch.change import Change, Result
from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.arch.policy import Policy
from samplesinfo.arch.sm import parse_archs
from samplesinfo.document.parse import parse
from samplesinfo.errors import SamplesInfoError
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.tables import SM_ARCHS
from samplesinfo.tree.outcome import Mode, Outcome, Status, edit_file, outcomes
from samplesinfo.tree.sample import Sample, sample_in
from samplesinfo.tree.tree import StrPath, Tree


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
    sample = lru_cache(1)(sample_in)  # A folder's files come one after another.

    def bump(path: str) -> Outcome | None:
        if kind := tree.build_kind(path):
            return _bump_build_file(path, kind, sample(os.path.dirname(path)), change, mode)
        return edit_file(path, lambda data: _change_descriptor(path, data, change), mode)

    return outcomes(tree.run(bump))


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
    path: str, kind: str, sample: Sample | None, change: Change, mode: Mode
) -> Outcome | None:
    """None for a file that has nothing to do with SMs."""
    from samplesinfo.buildfiles.buildfile import (
        BuildFile,  # Most runs compile none of its patterns.
    )
    from samplesinfo.bump.builds import change_build_file

    policy: Policy | None = sample.policy if sample else None

    def change_bytes(data: bytes) -> tuple[bytes, Outcome]:
        file = BuildFile(data, kind)
        if file.lists and sample and change.apply(sample.archs, sample.policy).needs_newer:
            return data, Outcome(path, Status.NEEDS_NEWER)
        splices, outcome = change_build_file(path, file, change, policy)
        if not splices:
            is_relevant = file.lists or outcome.leftovers
            return data, outcome if is_relevant else Outcome(path, Status.NOT_SELECTED)
        edited = file.spliced(splices)
        if outcome.leftovers:  # Their lines may have moved.
            _, outcome = change_build_file(path, BuildFile(edited, kind), change, policy)
        return edited, outcome

    outcome = edit_file(path, change_bytes, mode)
    return None if outcome.status is Status.NOT_SELECTED else outcome
