"""Write one CMake project that builds and tests samples from their descriptors."""

import os
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import NamedTuple

from samplesinfo.errors import Notice
from samplesinfo.model import Entry
from samplesinfo.tools.cmake.call import Call
from samplesinfo.tools.cmake.reading import Choice
from samplesinfo.tools.cmake.targets import arrange
from samplesinfo.tree.names import GENERATED_MARK
from samplesinfo.tree.query import Test, search
from samplesinfo.tree.search import OnError, StrPath

_HEADER = """\
{mark} Edit the descriptors and run that again.
{choice}
#
#   cmake -B build && cmake --build build --config Release && ctest --test-dir build -C Release
#
# -DCMAKE_CUDA_ARCHITECTURES=90 builds for that SM alone, and ctest -LE display needs no screen.
#
# The samples are at the end of this file, one cuda_sample() each. All that comes before them only
# fits them to your compiler and libraries, and you can skip it.
#
# CMake of your own goes in samples-extra.cmake beside this file. That is read after the samples,
# so it can change their targets or add more. Or add_subdirectory() this folder to your project.
"""
_SAMPLES_HEADING = "# ---- The samples ----\n"

# Each file of cmake/ beside functions.cmake, and the keywords that call for it.
_OPTIONAL_PARTS = {
    "siblings": ["SIBLINGS"],
    "packages": ["PACKAGES", "HEADERS", "LIBRARIES"],
    "flags": [
        "DEVICE_LINK",
        "DEVICE_LINK_FLAGS",
        "HOST_FLAGS",
        "LINK_FLAGS",
        "NVCC_FLAGS",
        "PACKAGES",
        "SYSTEM_INCLUDE_PATHS",
    ],
    "languages": ["ALL_CUDA", "ODD_ENDINGS"],
    "lto": ["LTO"],
    "definitions": ["DEFINITIONS"],
    "static": ["STATIC"],
    "device_code": ["PTX"],
}


class Project(NamedTuple):
    text: str
    warnings: list[Notice]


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
    samples = search(*paths, where=where, on_error=on_error)
    calls = calls_for(((os.fspath(path), entry) for path, entry in samples), os.fspath(folder))
    chosen = [os.path.dirname(call.path) for call in calls] if where else paths
    choice = Choice([os.fspath(path) for path in chosen], {})
    return make_project(calls, choice, os.fspath(folder)).text


def calls_for(samples: Iterable[tuple[str, Entry]], folder: str) -> list[Call]:
    base = os.path.realpath(folder)
    return arrange([Call(path, entry, base) for path, entry in samples])


def make_project(calls: list[Call], choice: Choice, folder: str) -> Project:
    header = _HEADER.format(mark=GENERATED_MARK, choice=choice.as_comment(folder))
    name = calls[0].target if len(calls) == 1 else "CudaSamples"
    functions = _cmake_code("functions").replace("@PROJECT@", name)
    parts = [header, functions, *_optional_parts(calls), _SAMPLES_HEADING]
    warnings = [
        Notice(text, call.path) for call in calls for text in call.warnings + call.absent_folders
    ]
    return Project("\n".join([*parts, *(call.text() for call in calls)]), warnings)


def _optional_parts(calls: list[Call]) -> Iterator[str]:
    used = {keyword for call in calls for keyword, given in call.arguments().items() if given}
    return (_cmake_code(name) for name, keys in _OPTIONAL_PARTS.items() if used.intersection(keys))


def _cmake_code(name: str) -> str:
    return files(__package__).joinpath("templates", f"{name}.cmake").read_text("utf-8")
