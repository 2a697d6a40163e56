"""Find the files that a wrong path may have been meant to name."""

import os
from functools import cache, cached_property

from samplesinfo.errors import SamplesInfoError
from samplesinfo.tree import git
from samplesinfo.tree.names import is_descriptor
from samplesinfo.tree.search import is_installed_or_built
from samplesinfo.tree.sources import names_in

_LEVELS_UP = 4
_MOST_PARTS = 64
_MOST_FOLDERS = 200


class Lookalikes:
    """Looks for files around one folder. Paths are relative to it, with forward slashes."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._names_in = cache(names_in)
        self.has_seen_all = True
        """False once a search had to stop early, or git could not be asked."""

    def exists(self, path: str) -> bool:
        """Return whether the path exists in this exact letter case, on any file system."""
        if not os.path.exists(os.path.join(self._folder, path)):
            return False
        if path == path.swapcase() or not self._may_ignore_case(path):
            return True
        others = self.in_any_case(path)
        return not others or path in others

    def in_any_case(self, path: str) -> list[str]:
        """Return the existing paths that differ from this one at most in letter case."""
        found = [""]
        for part in path.split("/")[:_MOST_PARTS]:
            found = [f"{start}{name}/" for start in found for name in self._spellings(start, part)]
            del found[_MOST_FOLDERS:]
        paths = (each.removesuffix("/") for each in found)
        return [each for each in paths if os.path.exists(os.path.join(self._folder, each))]

    def in_other_folders(self, path: str) -> list[str]:
        """Return files of this name below the folder, or at this path with more or fewer `../`."""
        found = list(self._below.get(path.rpartition("/")[2].lower(), []))
        if path.startswith("../"):
            for levels in range(1, _LEVELS_UP + 1):
                found += self.in_any_case("../" * levels + path.lstrip("./"))
        return [each for each in found if not self._is_ignored(each)]

    def _is_ignored(self, path: str) -> bool:
        """Return whether git ignores the file but not the sample, so other checkouts lack it."""
        folder = os.path.realpath(self._folder)
        try:
            is_ignored = git.is_ignored(os.path.realpath(os.path.join(folder, path)))
            return is_ignored and not git.is_ignored(folder)
        except SamplesInfoError:
            self.has_seen_all = False
            return False

    def _may_ignore_case(self, path: str) -> bool:
        """Return whether the file also exists in swapped case. If not, no folder need be listed."""
        last = path.rstrip("/").rpartition("/")[2]
        other = path.rstrip("/").removesuffix(last) + last.swapcase()
        return os.path.exists(os.path.join(self._folder, other))

    def _spellings(self, start: str, part: str) -> list[str]:
        """Return the entries of the folder `start` that equal `part` in any letter case."""
        if part in ("", ".", ".."):
            return [part]
        names = self._names_in(os.path.join(self._folder, start))
        return [name for name in names if name.lower() == part.lower()]

    @cached_property
    def _below(self) -> dict[str, list[str]]:
        """The paths of the sample's files by lower-case name, not counting nested samples."""
        paths: dict[str, list[str]] = {}
        for count, (folder, folders, files) in enumerate(os.walk(self._folder)):
            if count == _MOST_FOLDERS:
                self.has_seen_all = False
                break
            if count > 0 and (any(map(is_descriptor, files)) or is_installed_or_built(folder)):
                folders.clear()
                continue
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            relative = folder[len(self._folder) :].replace(os.sep, "/").strip("/")
            for name in sorted(files):
                paths.setdefault(name.lower(), []).append(f"{relative}/{name}".lstrip("/"))
        return paths
