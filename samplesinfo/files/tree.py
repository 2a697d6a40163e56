"""The files that a set of paths stands for, and the settings that hold for each."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from samplesinfo.errors import SamplesInfoError, file_error
from samplesinfo.files import names
from samplesinfo.files.names import FileKind, build_kind, is_cmake_output
from samplesinfo.files.parallel import ordered_map
from samplesinfo.files.settings import NO_SETTINGS, Settings, read_settings
from samplesinfo.files.walk import walk

if TYPE_CHECKING:
    from pathlib import Path

StrPath: TypeAlias = str | os.PathLike[str]
OnError: TypeAlias = Callable[[SamplesInfoError], object] | None

_Result = TypeVar("_Result")


class Tree:
    """`build_files` says, from a folder's settings, whether its build files are taken too."""

    def __init__(
        self,
        paths: Iterable[StrPath],
        build_files: Callable[[Settings], bool] = lambda settings: False,
        *,
        workers: int = 1,
    ) -> None:
        self.paths = [os.fspath(path) for path in paths] or [os.curdir]
        self.workers = workers
        self._build_files = build_files
        self._here = os.getcwd()
        self._named = set(map(self._absolute, self.paths))
        self._named_is_excluded = False
        # Bounded, so that memory does not grow with the tree. A walk keeps its parents fresh.
        self.settings = lru_cache(1024)(self._nearest_settings)
        self._settings_in = lru_cache(4096)(read_settings)
        self._is_cmake_output = lru_cache(4096)(is_cmake_output)

    @cached_property
    def _tops(self) -> set[str]:
        return {path if os.path.isdir(path) else os.path.dirname(path) for path in self._named}

    def files(self) -> Iterator[str | SamplesInfoError]:
        return walk([path for named in self.paths for path in self._with_siblings(named)], self)

    def run(
        self, job: Callable[[str], _Result], advice: str = "name a folder of samples, or a file"
    ) -> Iterator[_Result | SamplesInfoError]:
        """Run a job on each file, in order. One that fails gives its error, and the rest go on."""

        def attempt(path: str | SamplesInfoError) -> _Result | SamplesInfoError:
            if not isinstance(path, str):
                return path
            try:
                return job(path)
            except (OSError, SamplesInfoError) as error:
                return file_error(error, path)

        found = False
        for result in ordered_map(attempt, self.files(), self.workers):
            found = found or result is not None
            yield result
        if not found and not self._named_is_excluded:
            where = ", ".join(self.paths)
            yield SamplesInfoError(f"no {names.DESCRIPTOR} found in {where}; {advice}")

    def build_kind(self, path: str) -> FileKind | None:
        """What kind of build file this is. None means that it is to be read as a descriptor."""
        folder, name = os.path.split(path)
        return build_kind(name) if self._build_files(self.settings(folder)) else None

    def takes(self, folder: str) -> Callable[[str], bool]:
        if self._build_files(self.settings(folder)) and not self._is_generated(folder):
            return lambda name: names.is_descriptor(name) or bool(build_kind(name))
        return names.is_descriptor

    def excludes(self, folder: str, name: str) -> bool:
        settings = self.settings(folder)
        if settings.exclude and settings.excludes(path := os.path.join(folder, name)):
            self._named_is_excluded |= self._absolute(path) in self._named
            return True
        return False

    def up_to_top(self, folder: str) -> Iterator[str]:
        """The folder and those above it, as far as the path that was named."""
        for above in self._upwards(folder):
            yield above
            if above in self._tops:
                return

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._here, path))

    def _upwards(self, folder: str) -> Iterator[str]:
        """The folder and each one above it."""
        folder, name = self._absolute(folder), "."
        while name:
            yield folder
            folder, name = os.path.split(folder)

    def _nearest_settings(self, folder: str) -> Settings:
        return next(filter(None, map(self._settings_in, self._upwards(folder))), NO_SETTINGS)

    def _is_generated(self, folder: str) -> bool:
        return any(map(self._is_cmake_output, self.up_to_top(folder)))

    def _with_siblings(self, path: str) -> list[str]:
        """A descriptor that is named outright brings the build files beside it."""
        folder, name = os.path.split(path)
        with suppress(SamplesInfoError):  # The walk reports bad settings.
            if names.is_descriptor(name) and self._build_files(self.settings(folder)):
                return [path, *names.build_files_beside(path)]
        return [path]


def without_errors(
    results: Iterable[_Result | SamplesInfoError], on_error: OnError
) -> Iterator[_Result]:
    """Pass each error to `on_error`, or raise it if there is none."""
    for result in results:
        if not isinstance(result, SamplesInfoError):
            yield result
        elif on_error:
            on_error(result)
        else:
            raise result


def find(*paths: StrPath, on_error: OnError = None) -> Iterator["Path"]:
    """Yield the descriptors in these files and folders, as the commands find them."""
    from pathlib import Path  # No command needs it, and they all import this module.

    def existing(path: str | SamplesInfoError) -> Path | SamplesInfoError:
        if not isinstance(path, str):
            return path
        if os.path.exists(path):
            return Path(path)
        return SamplesInfoError("No such file or directory", path)

    return without_errors(map(existing, Tree(paths).files()), on_error)
