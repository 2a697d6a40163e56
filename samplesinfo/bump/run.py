"""Run an architecture change over a tree."""

import os
from collections.abc import Iterable
from functools import lru_cache

from samplesinfo.arch.change import Change, Result
from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.arch.sm import parse_archs
from samplesinfo.buildfiles.names import FileKind, build_kind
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
    from samplesinfo.bump.builds import change_build_file  # Most runs compile none of its patterns.

    outcome = edit_file(path, lambda old: change_build_file(path, old, kind, change, sample), mode)
    return None if outcome.status is Status.NOT_SELECTED else outcome
