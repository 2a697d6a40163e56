"""`bump-arch`: one architecture change, applied to each kind of file in a tree."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from samplesinfo.arch import standard
from samplesinfo.arch.change import Change, EditKind, Result
from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.arch.sm import parse_archs, rival_of
from samplesinfo.builds.built_archs import restored_archs
from samplesinfo.document.content import Content, own_text
from samplesinfo.document.editor import Editor
from samplesinfo.document.parse import parse
from samplesinfo.errors import Notice, ParseError, SamplesInfoError
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.tree.jobs import Mode, run_on_each
from samplesinfo.tree.names import FileKind, build_kind
from samplesinfo.tree.outcome import Outcome, Status, as_outcome, edit_file
from samplesinfo.tree.sample import Sample, Samples
from samplesinfo.tree.search import LeftOut, StrPath, Target, Tree
from samplesinfo.tree.settings import NO_SETTINGS

if TYPE_CHECKING:
    from samplesinfo.builds.file_groups import Project

_NEEDS_NEWER = "left alone: needs a newer toolkit, or a wider policy"


def bump_arch(
    *paths: StrPath,
    add: str | Iterable[str] = (),
    remove: str | Iterable[str] = (),
    toolkit: str | None = None,
    build_files: bool | None = None,
    write: bool = True,
) -> list[Outcome]:
    """Remove SMs, move to a toolkit, and add SMs, in these files and folders.

    Without `write`, nothing changes and each outcome carries its patch. A file that cannot be
    handled has the status FAILED, and the others go on. Raises SamplesInfoError, before any file
    changes, for a bad SM or toolkit, or for a change that is empty or contradicts itself.
    """
    change = plan_change(add, remove, toolkit)
    mode = Mode.WRITE if write else Mode.DIFF
    return list(bump_tree(tree_to_bump(paths, build_files, mode), change, mode))


def plan_change(
    add: str | Iterable[str],
    remove: str | Iterable[str],
    toolkit: str | None,
    advice: str = "pass add, remove or toolkit, as in add='sm90'",
) -> Change:
    """Return the change that is asked for, or raise. If it is empty, the error gives `advice`."""
    chosen = None if toolkit is None else choose_toolkit(toolkit)
    change = Change(parse_archs(add), parse_archs(remove), chosen)
    if change == Change():
        raise SamplesInfoError(f"nothing to do; {advice}")
    for arch in change.add:
        if arch in change.remove:
            raise SamplesInfoError(f"{arch} is to be both added and removed; choose one")
        if (rival := rival_of(arch)) in change.add:
            raise SamplesInfoError(
                f"nvcc refuses machine code for both {arch} and {rival}; add one"
            )
    if chosen:
        chosen.require(change.add)
    return change


def tree_to_bump(
    paths: Iterable[StrPath],
    build_files: bool | None,
    mode: Mode,
    on_left_out: Callable[[LeftOut], object] = lambda left_out: None,
) -> Tree:
    """Return the files to change. With `build_files` left as None, the settings decide."""
    return Tree(
        paths,
        lambda settings: settings.build_files if build_files is None else build_files,
        writes=mode is Mode.WRITE,
        on_left_out=on_left_out,
    )


def bump_tree(
    tree: Tree, change: Change, mode: Mode, *, may_use_threads: bool = False
) -> Iterator[Outcome]:
    """Yield the outcome for each file, except for build files that the change is not about."""
    job = _Job(tree, change, mode).run
    advice = "name a folder of samples, or use --build-files on one whose build files list SMs"
    if tree.takes_build_files(NO_SETTINGS):
        advice = "name a folder that has samples or build files"
    warned_of: set[str] = set()
    for result in run_on_each(tree, job, may_use_threads=may_use_threads, advice=advice):
        if isinstance(result, SamplesInfoError):
            yield as_outcome(tree, result)
            continue
        outcome, sample_folder = result
        if outcome.status is Status.NEEDS_NEWER and sample_folder not in warned_of:
            warned_of.add(sample_folder)
            outcome = outcome._replace(warnings=(Notice(_NEEDS_NEWER, outcome.path),))
        if outcome.status is not Status.NOT_SELECTED:
            yield outcome


class _Job:
    """The work on each file of a tree, and what is remembered from one file to the next."""

    def __init__(self, tree: Tree, change: Change, mode: Mode) -> None:
        self._tree = tree
        self._change = change
        self._mode = mode
        self._samples = Samples()
        self._project: Project | None = None

    def run(self, target: Target) -> tuple[Outcome, str]:
        """Return a file's outcome, and its sample's folder."""
        sample = self._samples.nearest(target.real_folder) if target.kind else None
        if target.kind is None:
            edit = partial(_change_descriptor, target.path, self._change)
        else:
            edit = partial(self._change_build_file, target, target.kind, sample)
        outcome = edit_file(self._tree, target.path, edit, self._mode)
        return outcome, sample.folder if sample else target.real_folder

    def _change_build_file(
        self, target: Target, kind: FileKind, sample: Sample | None, data: bytes
    ) -> tuple[bytes, Outcome]:
        # A run without --build-files would spend much of its time compiling their patterns.
        from samplesinfo.builds.buildfile import BuildFile
        from samplesinfo.builds.bump_file import Bump
        from samplesinfo.builds.file_groups import Project

        self._project = self._project or Project(self._tree)
        path, change = target.path, self._change
        file = BuildFile(data, kind, *os.path.split(target.real_path), self._project)
        if file.is_generated:
            from samplesinfo.tools.cmake.reading import command_for

            cause = f"left alone, as '{command_for(path)}' wrote it"
            advice = Notice(f"{cause}; run that again to regenerate it", path)
            return data, Outcome(path, Status.GENERATED, warnings=(advice,))
        bump = Bump(file, change, sample.policy if sample else None)
        sample_needs_newer = (
            change.toolkit and sample and change.apply(sample.archs, sample.policy).needs_newer
        )
        if bump.needs_newer_toolkit or sample_needs_newer:
            status = Status.NEEDS_NEWER if bump.is_concerned else Status.NOT_SELECTED
            return data, Outcome(path, status)
        return bump.finish(path)


def _change_descriptor(path: str, change: Change, data: bytes) -> tuple[bytes, Outcome]:
    descriptor = _read_descriptor(path, data)
    before, policy = descriptor.archs(), descriptor.policy()
    result = change.apply(before, policy)
    if result.needs_newer:
        return data, Outcome(path, Status.NEEDS_NEWER)

    editor, changes = Editor(descriptor.document), []
    is_lost = result.archs and not before
    restored, warnings = restored_archs(path, change, policy) if is_lost else ([], [])
    if restored:
        result = change.apply(restored, policy)
        changes.append(EditKind.RESTORED)
    if result.archs != before:
        descriptor.write_archs(editor, before, result.archs)
        changes.append(EditKind.SM_LISTS)
    if standard.needs_newer_standard(change.toolkit) and _raise_standard(descriptor, editor):
        changes.append(EditKind.STANDARD)
    if changes:
        data = descriptor.result(editor)

    status = Status.RULED_OUT if result.ruled_out else Status.UNCHANGED
    was_for_another_major = change.toolkit and any(map(change.toolkit.is_of_another_major, before))
    return data, Outcome(
        path,
        Status.BY_HAND if result.clashes else status,
        emptied=bool(before) and not result.archs,
        leftovers=_clashes(path, data, result),
        warnings=tuple(warnings),
        changes=tuple(map(str, changes)),
        crosses_major=bool(was_for_another_major) or EditKind.STANDARD in changes,
    )


def _read_descriptor(path: str, data: bytes) -> Descriptor:
    try:
        return Descriptor(parse(data, path))
    except SamplesInfoError:
        if build_kind(os.path.basename(path)):
            raise ParseError("this is a build file; add --build-files") from None
        raise


def _raise_standard(descriptor: Descriptor, editor: Editor) -> bool:
    """Raise each flag that asks for too old a C++ standard, and return whether there was one."""
    is_raised = False
    for element in descriptor.compiler_flags():
        if "++" in own_text(element):
            content = Content(descriptor.document, element)
            for flag in standard.FLAG.finditer(content.value):
                if standard.is_too_old(flag["year"]):
                    editor.splice(content.replace(*flag.span("year"), standard.NEEDED))
                    is_raised = True
    return is_raised


def _clashes(path: str, data: bytes, result: Result) -> tuple[Notice, ...]:
    if not result.clashes:
        return ()
    after = Descriptor(parse(data, path))
    elements = dict(after.items(SM_ARCHS))
    return tuple(
        after.document.notice_at(elements[each.present], str(each)) for each in result.clashes
    )
