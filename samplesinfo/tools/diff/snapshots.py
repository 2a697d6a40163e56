"""Read the descriptors of the two sides of a comparison: a folder, a file or a revision each."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

from samplesinfo.errors import SamplesInfoError
from samplesinfo.storage import store
from samplesinfo.tree import git, history
from samplesinfo.tree.history import Blob
from samplesinfo.tree.names import is_descriptor
from samplesinfo.tree.search import PACKAGE_FOLDERS, LeftOut, Tree

_RANGE = re.compile(r"(?P<old> [^:]*? ) (?P<dots> \.{2,3} ) (?P<new> [^./\\][^:]* )?", re.VERBOSE)


class Stored(NamedTuple):
    """A descriptor on one side. `path` is how messages name it."""

    path: str
    read: Callable[[], bytes]


class Snapshot(NamedTuple):
    """One side's descriptors and submodules' commits, by their folders from the side's top."""

    descriptors: dict[str, Stored]
    submodules: dict[str, str]


def ends_of(name: str) -> tuple[str, str]:
    """Return the two sides that one argument stands for. Ranges mean what they do to `git diff`."""
    ends, repository = _RANGE.fullmatch(name), git.repository_of(os.path.realpath(os.curdir))
    if os.path.lexists(name) or not ends or not repository:
        return name, os.curdir
    old, new = ends["old"] or "HEAD", ends["new"] or "HEAD"
    if ends["dots"] == "...":
        old = history.merge_base(repository, old, new)
    return old, new


class Sides:
    """The `old` and `new` snapshots. A name that is a path is never taken for a revision.

    A revision stands for the same place as the other side, if that is a path in its repository,
    and otherwise for the folder `here`.
    """

    def __init__(
        self, old: str, new: str, on_left_out: Callable[[LeftOut], object], here: str = os.curdir
    ) -> None:
        self.errors: dict[str, SamplesInfoError] = {}
        """Why a folder could not be searched. Nothing is known of the samples in it."""
        self._on_left_out = on_left_out
        paths = [os.path.realpath(name) for name in (old, new) if os.path.lexists(name)]
        self._has_one_revision = len(paths) == 1

        here = os.path.realpath(here)
        place = paths[0] if paths else here
        self._repository = git.repository_of(here) or git.repository_of(place)
        is_in_repository = self._repository and git.is_within(place, self._repository)
        self._place = place if is_in_repository else here
        self.old, self.new = (
            self._on_disk(name) if os.path.lexists(name) else self._in_git(name)
            for name in (old, new)
        )

    def is_old_part_of_new(self) -> bool:
        """Return whether the old side is just some of the new side's files."""
        sides = self.old.descriptors, self.new.descriptors
        old, new = ({os.path.abspath(file.path) for file in side.values()} for side in sides)
        return bool(old) and old < new

    def has_converted_line_ends(self, path: str) -> bool:
        """Return whether it is a file whose line ends git changes, and the other side is in git."""
        return os.path.realpath(path) in self._converted

    @cached_property
    def _converted(self) -> set[str]:
        if not (self._has_one_revision and self._repository):
            return set()
        names = history.with_converted_line_ends(self._repository)
        return {os.path.join(self._repository, *name.split("/")) for name in names}

    def _on_disk(self, top: str) -> Snapshot:
        found = {}
        for target in Tree([top], on_left_out=self._on_left_out).targets():
            if isinstance(target, SamplesInfoError):
                path = target.path or top
                folder = _from(top, path) if os.path.isdir(path) else _folder_of(_from(top, path))
                self.errors[folder] = target
            else:
                folder = _folder_of(_from(top, target.path))
                found[folder] = Stored(target.path, partial(store.read, target.path))
        repository = git.repository_of(place := os.path.realpath(top))
        commits = history.submodule_commits(repository) if repository else {}
        submodules = _within(_from(repository or place, place), commits)
        for folder, commit in submodules.items():
            if git.is_repository(path := os.path.join(top, folder)):
                submodules[folder] = _with_edits(commit, path)
        return Snapshot(found, submodules)

    def _in_git(self, name: str) -> Snapshot:
        revision, colon, inside = name.partition(":")
        repository = self._repository
        files = history.files_at(repository, revision) if repository and revision else None
        if repository is None or files is None:
            nor = "nor a revision that git knows" if repository else "and no repository is here"
            raise SamplesInfoError(f"not a file or a folder, {nor}; name what to compare", name)
        if not colon and git.repository_of(self._place) != repository:
            cause = "this is in a submodule, which has a history of its own; run diff inside it"
            raise SamplesInfoError(cause, os.path.relpath(self._place))
        start = os.path.realpath(os.curdir) if inside.startswith(("./", "../")) else repository
        top = _from(repository, os.path.join(start, inside) if colon else self._place)

        # What a sparse checkout leaves out has not been removed.
        absent = history.not_checked_out(repository) if self._has_one_revision and not colon else ()
        chosen = {
            path: files[path] for path in files if _is_taken(path, top) and path not in absent
        }
        if colon and not chosen:
            raise SamplesInfoError("the revision has no descriptor there; check the path", name)
        chosen = _through_links(repository, chosen, files)
        tree, contents = Tree([repository]), history.Contents(repository, chosen.values())
        found = {
            _folder_of(_from(top, path)): Stored(f"{revision}:{path}", partial(contents.read, blob))
            for path, blob in chosen.items()
            if tree.target(os.path.join(repository, *path.split("/")))
        }
        commits = {path: blob.id for path, blob in files.items() if blob.mode == history.SUBMODULE}
        return Snapshot(found, _within(top, commits))


def _with_edits(commit: str, submodule: str) -> str:
    """Return a submodule's commit, followed by a hash of any uncommitted edits to its samples."""
    sides = Sides(commit, submodule, on_left_out=lambda path: None, here=submodule)
    committed, on_disk = (
        {(folder, file.read().replace(b"\r\n", b"\n")) for folder, file in side.descriptors.items()}
        | set(side.submodules.items())
        for side in (sides.old, sides.new)
    )
    return commit if committed == on_disk else f"{commit}-dirty-{hash(frozenset(on_disk))}"


def _within(top: str, commits: dict[str, str]) -> dict[str, str]:
    """Return the submodules that lie below `top`, by their paths from there."""
    paths = {_from(top, path): commit for path, commit in commits.items()}
    return {path: commit for path, commit in paths.items() if not path.startswith("../")}


def _through_links(
    repository: str, chosen: dict[str, Blob], files: dict[str, Blob]
) -> dict[str, Blob]:
    """Return the regular files. As on disk, a link counts if no other way leads to its file."""
    links = {path: blob for path, blob in chosen.items() if blob.mode == history.LINK}
    followed = dict(chosen)
    if links:
        contents = history.Contents(repository, links.values())
        for path, link in links.items():
            leads_to = posixpath.join(posixpath.dirname(path), os.fsdecode(contents.read(link)))
            if (target := posixpath.normpath(leads_to)) not in chosen:
                followed[path] = files.get(target, link)
    return {path: blob for path, blob in followed.items() if blob.is_regular}


def _is_taken(path: str, top: str) -> bool:
    """Return whether a search of `top` on disk would take this file."""
    if not is_descriptor(posixpath.basename(path)):
        return path == top
    folders = _from(top, path).split("/")[:-1]
    return not any(name.startswith(".") or name in PACKAGE_FOLDERS for name in folders)


def _from(top: str, path: str) -> str:
    return os.path.relpath(path, top).replace(os.sep, "/")


def _folder_of(path: str) -> str:
    return posixpath.dirname(path) or os.curdir
