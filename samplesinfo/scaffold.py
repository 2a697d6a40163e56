"""Start a descriptor for a folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from samplesinfo.arch.sm import SmArch, parse_archs
from samplesinfo.arch.toolkit import NEWEST, Toolkit, choose_toolkit
from samplesinfo.codec import dumps
from samplesinfo.files import store
from samplesinfo.files.names import DESCRIPTOR
from samplesinfo.files.settings import Settings
from samplesinfo.files.tree import StrPath, Tree
from samplesinfo.model import Entry, SupportedSmArchitectures

_SOURCE_ENDINGS = (".cu", ".cpp", ".cc", ".cxx", ".c")
_MAIN_FUNCTION = re.compile(rb"\bint\s+main\s*\(")


def new(
    folder: StrPath,
    *,
    archs: str | Iterable[str] = (),
    toolkit: str | None = None,
    title: str | None = None,
) -> Path:
    """Write a descriptor in NVIDIA's style, and return its path. It never overwrites one.

    The SMs are `archs`, or else those of the settings, or else all that the toolkit has.
    """
    place = Path(folder)
    name = os.path.basename(os.path.abspath(place))
    entry = Entry(
        name=name,
        title=title or name,
        primary_file=_main_file(place, name),
        sm_archs=_archs(parse_archs(archs), toolkit, Tree([]).settings(os.fspath(place))),
        supported_sm_architectures=SupportedSmArchitectures(include=["all"]),
        devicecompilation="whole",
        nsight_eclipse=True,
        type="exe",
    )
    data = dumps(entry)
    place.mkdir(parents=True, exist_ok=True)
    store.create(os.fspath(place / DESCRIPTOR), data)
    return place / DESCRIPTOR


def _archs(named: tuple[SmArch, ...], version: str | None, settings: Settings) -> list[SmArch]:
    if not (version := version or settings.toolkit):
        return sorted(named or settings.archs) or Toolkit.from_release(NEWEST).plain
    toolkit = choose_toolkit(version)
    toolkit.require(named)
    return sorted(named or toolkit.archs.intersection(settings.archs)) or toolkit.plain


def _main_file(folder: Path, name: str) -> str | None:
    """The source with `main()`; of several or none, the one named like the folder, or `main`."""
    sources = [
        path
        for path in (*folder.glob("*"), *folder.glob("src/*"))
        if path.suffix.lower() in _SOURCE_ENDINGS and path.is_file()
    ]

    def rank(path: Path) -> tuple[bool, bool, bool, int, Path]:
        return (
            not _MAIN_FUNCTION.search(store.read(os.fspath(path))),
            path.stem.lower() != name.lower(),
            path.stem.lower() != "main",
            _SOURCE_ENDINGS.index(path.suffix.lower()),
            path,
        )

    return min(sources, key=rank).relative_to(folder).as_posix() if sources else None
