"""Walk paths for the files that a command should see, each once."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from samplesinfo.errors import SamplesInfoError, file_error


class Selector(Protocol):
    def takes(self, folder: str) -> Callable[[str], bool]:
        """A test for the names of the files to take from this folder."""

    def excludes(self, folder: str, name: str) -> bool:
        """Whether to leave this out even if it is named outright. No name means the folder."""


def walk(paths: Iterable[str], selector: Selector) -> Iterator[str | SamplesInfoError]:
    """Yield files in a stable order, and an error for each path that cannot be searched.

    Hidden folders are not searched, nor links to folders, which may loop. Memory grows with the
    paths named and the links met, and not with the tree.
    """
    named: dict[str, str] = {}
    for path in paths:
        named.setdefault(os.path.realpath(path), path)
    walker = _Walker(selector, set(named))
    for real, path in named.items():
        is_folder = os.path.isdir(path)
        try:
            if selector.excludes(*((path, "") if is_folder else os.path.split(path))):
                continue
        except (OSError, SamplesInfoError) as error:
            yield file_error(error, path)
        else:
            yield from walker.search(path, real) if is_folder else [path]


class _Walker:
    def __init__(self, selector: Selector, claimed: set[str]) -> None:
        self.selector = selector
        self.claimed = claimed
        """Real paths that get their turn by another name."""

    def search(self, top: str, real_top: str) -> Iterator[str | SamplesInfoError]:
        stack = [(top, real_top, [""])]
        while stack:
            parent, real_parent, names = stack[-1]
            if not names:
                stack.pop()
                continue
            name = names.pop()
            folder = _join(parent, name) if name else parent
            real = _join(real_parent, name) if name else real_parent
            try:
                files, folders = self._scan(folder, real)
            except (OSError, SamplesInfoError) as error:
                yield file_error(error, folder)
            else:
                yield from files
                stack.append((folder, real, sorted(folders, reverse=True)))

    def _scan(self, folder: str, real: str) -> tuple[list[str], list[str]]:
        takes, excludes = self.selector.takes(folder), self.selector.excludes
        files, links, folders = [], [], []
        with os.scandir(folder) as entries:
            for entry in entries:
                name = entry.name
                is_folder = entry.is_dir(follow_symlinks=False)
                if name.startswith(".") if is_folder else not takes(name):
                    continue
                if _join(real, name) in self.claimed or excludes(folder, name):
                    continue
                if is_folder:
                    folders.append(name)
                elif entry.is_symlink():
                    links.append(_join(folder, name))
                elif entry.is_file():
                    files.append(_join(folder, name))
        return sorted([*files, *filter(self._claims_target, sorted(links))]), folders

    def _claims_target(self, link: str) -> bool:
        real = os.path.realpath(link)
        if not os.path.exists(real):
            return True  # Reading it will say what is wrong.
        if real in self.claimed or not os.path.isfile(real) or self._is_reached_directly(real):
            return False
        self.claimed.add(real)
        return True

    def _is_reached_directly(self, real: str) -> bool:
        folder, name = os.path.split(real)
        if not self.selector.takes(folder)(name) or self.selector.excludes(folder, name):
            return False
        while folder not in self.claimed:
            folder, name = os.path.split(folder)
            if not name or name.startswith("."):
                return False
        return True


def _join(folder: str, name: str) -> str:
    if folder == os.curdir:
        return name
    return folder + name if folder.endswith(("/", os.sep)) else f"{folder}{os.sep}{name}"
