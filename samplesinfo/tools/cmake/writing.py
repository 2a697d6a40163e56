"""Write one CMake project that builds and tests samples from their descriptors."""

import fnmatch
import os
from collections.abc import Iterable
from importlib.resources import files

from samplesinfo.model import Entry
from samplesinfo.tools.cmake.call import Call
from samplesinfo.tools.cmake.clone import Clone
from samplesinfo.tools.cmake.reading import Choice
from samplesinfo.tools.cmake.targets import arrange
from samplesinfo.tree.names import GENERATED_MARK
from samplesinfo.tree.query import Test, search
from samplesinfo.tree.search import OnError, StrPath

# Each template that a project may do without, and the keywords that call for it.
_OPTIONAL_PARTS = {
    "siblings": ["SIBLINGS"],
    "packages": ["PACKAGES", "HEADERS", "LIBRARIES"],
    "flags": ["*_FLAGS", "DEVICE_LINK", "PACKAGES", "SYSTEM_INCLUDE_PATHS"],
    "languages": ["ALL_CUDA", "ODD_ENDINGS"],
    "lto": ["LTO"],
    "definitions": ["DEFINITIONS"],
    "static": ["STATIC"],
    "device_code": ["PTX"],
}


def cmake_lists(
    *paths: StrPath,
    folder: StrPath = os.curdir,
    where: Test | None = None,
    on_error: OnError = None,
) -> str:
    """Return the text of a CMakeLists.txt, to be saved in `folder`, for samples that pass `where`.

    The text records the paths, for `samplesinfo cmake` to keep. It cannot record `where`, and so
    has the folders of the samples that pass. What it cannot honour is named in a comment above the
    sample. Raises SamplesInfoError for a file that cannot be loaded, or if there is none at all,
    unless `on_error` takes the error.
    """
    calls = calls_for(search(*paths, where=where, on_error=on_error), folder, Clone())
    chosen = [os.path.dirname(call.path) for call in calls] if where else paths
    choice = Choice([os.fspath(path) for path in chosen], {})
    return project_text(calls, choice, os.fspath(folder))


def calls_for(
    samples: Iterable[tuple[StrPath, Entry]], folder: StrPath, clone: Clone
) -> list[Call]:
    """Return the calls of a CMakeLists.txt in `folder`, given each descriptor's path and entry."""
    base = os.path.realpath(folder)
    return arrange([Call(os.fspath(path), entry, base, clone) for path, entry in samples])


def project_text(calls: list[Call], choice: Choice, folder: str) -> str:
    """Return the whole file: its header, the functions that the calls need, and the calls."""
    used = {keyword for call in calls for keyword, given in call.arguments().items() if given}
    name = calls[0].target if len(calls) == 1 else "CudaSamples"
    parts = [
        _template("header").format(mark=GENERATED_MARK, choice=choice.as_comment(folder)),
        _template("functions").replace("@PROJECT@", name),
    ]
    for part, keywords in _OPTIONAL_PARTS.items():
        if any(fnmatch.filter(used, keyword) for keyword in keywords):
            parts.append(_template(part))
    return "\n".join([*parts, "# ---- The samples ----\n", *(call.text() for call in calls)])


def _template(name: str) -> str:
    return files(__package__).joinpath("templates", f"{name}.cmake").read_text("utf-8")
