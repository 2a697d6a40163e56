"""Leave out the files that a clone would lack, as CMake could not configure it without them."""

import os
from functools import cache

from samplesinfo.errors import SamplesInfoError
from samplesinfo.tree import git
from samplesinfo.tree.search import Tree


class Clone:
    """Tells which files a project may list. `left_out` has the reason for each of the others.

    A hook gives the repository that is being `committed`, and gets only what git tracks there.
    Otherwise a new file may yet be added, so only those that git ignores are left out.
    """

    def __init__(self, committed: str | None = None) -> None:
        self.left_out: dict[str, str] = {}
        self._committed = committed
        self._settings_in = Tree([]).settings_in
        self._ignored_in = cache(_ignored_paths)
        self._untracked_in = cache(git.untracked_paths)

    def takes(self, folder: str, name: str, *, is_named: bool) -> bool:
        """Return whether to list a file, given its path from a real folder."""
        path = os.path.normpath(os.path.join(folder, name))
        ends = {path, os.path.realpath(path)}  # A link is of no use without its target.
        if self._committed and not all(self._is_tracked(end, self._committed) for end in ends):
            self.left_out[path] = "git does not track it in this repository"
        elif not (self._committed or is_named) and self._ignores_any(ends, folder):
            self.left_out[path] = "git ignores it and the descriptor does not name it"
        else:
            return True
        return False

    def _is_tracked(self, path: str, top: str) -> bool:
        steps = [step for step in git.upwards(path) if git.is_within(step, top)]
        repositories = filter(git.is_repository, steps)  # In a submodule, there are several.
        return bool(steps) and all(self._untracked_in(r).isdisjoint(steps) for r in repositories)

    def _ignores_any(self, paths: set[str], folder: str) -> bool:
        repository = git.repository_of(folder)
        if repository is None or not self._settings_in(folder).respect_gitignore:
            return False
        ignored = self._ignored_in(repository)
        if not ignored.isdisjoint(git.upwards(folder)):
            return False  # The user has asked for an ignored sample, so it is taken whole.
        return any(step in ignored for path in paths for step in git.upwards(path))


def _ignored_paths(repository: str) -> set[str]:
    try:
        return git.ignored_paths(repository, repository)
    except SamplesInfoError:  # The search for descriptors has warned of that.
        return set()
