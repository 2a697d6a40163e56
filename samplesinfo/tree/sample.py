"""A sample's folder: its descriptor and its build files."""

import os
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.document.parse import parse
from samplesinfo.errors import SamplesInfoError
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.storage import store
from samplesinfo.tree import git
from samplesinfo.tree.names import FileKind, build_kind, is_descriptor
from samplesinfo.tree.search import Tree
from samplesinfo.tree.sources import names_in, sources_in

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


class Sample(NamedTuple):
    folder: str
    archs: list[SmArch]
    policy: Policy


def descriptor_in(folder: str) -> str | None:
    names = list(filter(is_descriptor, names_in(folder)))
    return os.path.join(folder, names[0]) if names else None


def makefile_in(folder: str) -> str | None:
    """Return the path of the file that `make` would read in a folder."""
    names = names_in(folder)
    return next((os.path.join(folder, name) for name in _MAKEFILES if name in names), None)


def undescribed_folders(paths: list[str]) -> Iterator[str]:
    """Yield the folders under these paths that have sources and a Makefile, but no descriptor."""
    described: set[str] = set()
    for target in Tree(paths, build_files=lambda settings: True).targets():
        if isinstance(target, SamplesInfoError):
            continue
        folder = os.path.dirname(target.path) or os.curdir
        if target.kind is None:  # A descriptor comes before the other files of its folder.
            described |= {target.real_folder, os.path.join(target.real_folder, "src")}
        elif target.real_folder not in described and os.path.basename(target.path) in _MAKEFILES:
            described.add(target.real_folder)
            if sources_in(folder):
                yield folder


def build_files_in(folder: str) -> list[tuple[str, FileKind]]:
    """Those of the kinds that have lists of SMs."""
    kinds = ((name, build_kind(name)) for name in names_in(folder))
    return [(os.path.join(folder, n), k) for n, k in kinds if k and k is not FileKind.SCRIPT]


class Samples:
    """Finds descriptors for one run. Folders are real paths."""

    def __init__(self) -> None:
        self._changed: dict[str, bytes] = {}
        self.in_folder = lru_cache(64)(self._read)
        self._is_repository = lru_cache(64)(git.is_repository)

    def note_change(self, folder: str, data: bytes) -> None:
        """From now on, go by these bytes for a folder's descriptor, saved or not."""
        above = {each: old for each, old in self._changed.items() if git.is_within(folder, each)}
        self._changed = {**above, folder: data}  # The search is done with all other folders.
        self.in_folder.cache_clear()

    def nearest(self, folder: str) -> Sample | None:
        """Return the sample of the folder or of the nearest above it, in the same repository."""
        for above in git.upwards(folder):
            if (sample := self.in_folder(above)) or self._is_repository(above):
                return sample
        return None

    def _read(self, folder: str) -> Sample | None:
        path = descriptor_in(folder)
        if path is None:
            return None
        try:
            descriptor = Descriptor(parse(self._changed.get(folder) or store.read(path)))
            return Sample(folder, descriptor.archs(), descriptor.policy())
        except (OSError, SamplesInfoError):
            message = f"left alone, because its sample's {path} cannot be read; fix that first"
            raise SamplesInfoError(message) from None
