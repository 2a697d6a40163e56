"""`bump-arch`: one architecture change, applied to each kind of file in a tree."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from samplesinfo.arch import standard
from samplesinfo.arch.change import SM_LISTS, Change, Result
from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.arch.sm import parse_archs, rival_of
from samplesinfo.document.content import Content, own_text
from samplesinfo.document.editor import Editor
from samplesinfo.document.parse import parse
from samplesinfo.errors import Notice, ParseError, SamplesInfoError
from samplesinfo.files.jobs import Mode, run_on_each
from samplesinfo.files.names import FileKind, build_kind
from samplesinfo.files.search import LeftOut, StrPath, Target, Tree
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.outcome import Outcome, Status, as_outcome, edit_file
from samplesinfo.sample import Sample, Samples

_NEEDS_NEWER = "left alone: needs a newer toolkit, or a wider policy"
_IF_NONE_FOUND = "name a folder of samples, or use --build-files on one whose build files list SMs"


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
    changes, for a bad SM or toolkit, or for a change that contradicts itself.
    """
    change = plan_change(add, remove, toolkit)
    mode = Mode.WRITE if write else Mode.DIFF
    return list(bump_tree(tree_to_bump(paths, build_files, mode), change, mode))


def plan_change(
    add: str | Iterable[str], remove: str | Iterable[str], toolkit: str | None
) -> Change:
    chosen = None if toolkit is None else choose_toolkit(toolkit)
    change = Change(parse_archs(add), parse_archs(remove), chosen)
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
    """With `build_files` left as None, the settings decide."""
    return Tree(
        paths,
        lambda settings: settings.build_files if build_files is None else build_files,
        writes=mode is Mode.WRITE,
        on_left_out=on_left_out,
    )


def bump_tree(
    tree: Tree, change: Change, mode: Mode, *, may_use_threads: bool = False
) -> Iterator[Outcome]:
    job = partial(_bump_file, tree, change, mode, Samples())
    warned_of: set[str] = set()
    for result in run_on_each(tree, job, may_use_threads=may_use_threads, advice=_IF_NONE_FOUND):
        if isinstance(result, SamplesInfoError):
            yield as_outcome(tree, result)
            continue
        outcome, sample_folder = result
        if outcome.status is Status.NEEDS_NEWER and sample_folder not in warned_of:
            warned_of.add(sample_folder)
            outcome = outcome._replace(warnings=(Notice(_NEEDS_NEWER, outcome.path),))
        yield outcome


def _bump_file(
    tree: Tree, change: Change, mode: Mode, samples: Samples, target: Target
) -> tuple[Outcome, str] | None:
    """The outcome, and the folder of the file's sample. None if it has nothing to do with SMs."""
    path = target.path
    if target.kind is None:
        return edit_file(
            tree, path, partial(_change_descriptor, path, change), mode
        ), target.real_folder
    sample = samples.nearest(target.real_folder)
    outcome = edit_file(
        tree, path, partial(_change_build_file, path, target.kind, change, sample), mode
    )
    if outcome.status is Status.NOT_SELECTED:
        return None
    return outcome, sample.folder if sample else target.real_folder


def _change_descriptor(path: str, change: Change, data: bytes) -> tuple[bytes, Outcome]:
    descriptor = _read_descriptor(path, data)
    before = descriptor.archs()
    result = change.apply(before, descriptor.policy())
    if result.needs_newer:
        return data, Outcome(path, Status.NEEDS_NEWER)

    editor, changes = Editor(descriptor.document), []
    if result.archs != before:
        descriptor.write(editor, {SM_ARCHS: result.archs})
        changes.append(SM_LISTS)
    if standard.needs_newer_standard(change.toolkit) and _raise_standard(descriptor, editor):
        changes.append(standard.SUBJECT)
    if changes:
        data = descriptor.result(editor)

    was_for_another_major = change.toolkit and any(map(change.toolkit.is_of_another_major, before))
    lost_its_list = not before and descriptor.layout.keeps_sorted_sm_list
    return data, Outcome(
        path,
        _status(is_left_to_do=bool(result.clashes), is_ruled_out=result.ruled_out),
        emptied=bool(before) and not result.archs,
        leftovers=_clashes(path, data, result),
        warnings=(_now_the_only(path, result),) if lost_its_list and result.archs else (),
        changes=tuple(changes),
        crosses_major=bool(was_for_another_major) or standard.SUBJECT in changes,
    )


def _read_descriptor(path: str, data: bytes) -> Descriptor:
    try:
        return Descriptor(parse(data, path))
    except SamplesInfoError:
        if build_kind(os.path.basename(path)):
            raise ParseError("this is a build file; add --build-files") from None
        raise


def _raise_standard(descriptor: Descriptor, editor: Editor) -> bool:
    """Whether any flag asked for too old a C++ standard."""
    is_raised = False
    for element in descriptor.compiler_flags():
        if "++" in own_text(element):
            content = Content(descriptor.document, element)
            for splice in standard.raised_flags(content.value):
                editor.splice(content.replace(*splice))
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


def _now_the_only(path: str, result: Result) -> Notice:
    return Notice(
        f"its list was empty, so it now has only {', '.join(result.archs)}; to get the others back "
        "from its build files, remove that again and run 'samplesinfo lint --fix' first",
        path,
    )


def _change_build_file(
    path: str, kind: FileKind, change: Change, sample: Sample | None, data: bytes
) -> tuple[bytes, Outcome]:
    # To compile their patterns would add a fifth to a run without --build-files.
    from samplesinfo.buildfiles import read_build_file
    from samplesinfo.buildfiles.bumping import Bump

    file = read_build_file(data, kind)
    if file.is_generated:
        advice = "left alone, as 'samplesinfo cmake' wrote it; run that again to regenerate it"
        return data, Outcome(path, Status.GENERATED, warnings=(Notice(advice, path),))
    policy = sample.policy if sample else None
    bump = Bump(file, change, policy)
    if bump.needs_newer_toolkit or (
        sample and change.apply(sample.archs, sample.policy).needs_newer
    ):
        return data, Outcome(path, Status.NEEDS_NEWER if bump.is_concerned else Status.NOT_SELECTED)

    edits, is_ruled_out = list(bump.edits()), bump.is_ruled_out
    if edits:
        data = file.spliced(edit.splice for edit in edits)
    if edits and bump.may_leave_something:  # Its line is that in the new text.
        file = read_build_file(data, kind)
        bump = Bump(file, change, policy)
    leftovers = tuple(
        Notice(flaw.message, path, file.lines.line(flaw.offset)) for flaw in bump.leftovers()
    )
    if not (edits or leftovers or bump.is_concerned):
        return data, Outcome(path, Status.NOT_SELECTED)
    return data, Outcome(
        path,
        _status(is_left_to_do=bool(leftovers), is_ruled_out=is_ruled_out),
        leftovers=leftovers,
        changes=tuple(dict.fromkeys(edit.subject for edit in edits)),
        crosses_major=any(edit.crosses_major for edit in edits),
    )


def _status(*, is_left_to_do: bool, is_ruled_out: bool) -> Status:
    """That of a file whose bytes stay the same."""
    if is_left_to_do:
        return Status.BY_HAND
    return Status.RULED_OUT if is_ruled_out else Status.UNCHANGED
