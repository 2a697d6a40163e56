"""`samplesinfo cmake`: one CMake project that builds and tests samples from their descriptors."""

import os
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import NamedTuple

from samplesinfo.cmakelists.call import Call, safe_name
from samplesinfo.errors import Notice
from samplesinfo.files.names import GENERATED_MARK
from samplesinfo.files.search import OnError, StrPath
from samplesinfo.model import Entry
from samplesinfo.query import Test, search

_HEADER = """\
{mark} Edit the descriptors and run that again.
#
#   cmake -B build && cmake --build build && ctest --test-dir build
#
# -DCMAKE_CUDA_ARCHITECTURES=90 builds for that SM alone, and ctest -LE display needs no screen.
cmake_minimum_required(VERSION 3.20)

# Each sample gets its own SMs below, so CMake's check of the compiler is given none.
set(CMAKE_CUDA_ARCHITECTURES "$ENV{{CUDAARCHS}}" CACHE STRING "SMs in place of each sample's own")
set(SAMPLES_ASKED_FOR "${{CMAKE_CUDA_ARCHITECTURES}}")
set(CMAKE_CUDA_ARCHITECTURES OFF)
list(APPEND CMAKE_SYSTEM_PROGRAM_PATH /usr/local/cuda/bin)
project({name} LANGUAGES C CXX CUDA)
"""
_RESERVED_TARGETS = """
    all all_build bin clean cmakefiles cmake_check_build_system default_target definitions depend
    edit_cache help install lib links list_install_components makefile package package_source
    preinstall rebuild_cache run_tests test testing zero_check
"""


class Project(NamedTuple):
    text: str
    warnings: list[Notice]


def cmake_lists(
    *paths: StrPath,
    folder: StrPath = os.curdir,
    where: Test | None = None,
    on_error: OnError = None,
) -> str:
    """The text of a CMakeLists.txt, to be saved in `folder`, for the samples that pass `where`.

    What it cannot honour is named in a comment above the sample. Raises SamplesInfoError for a
    file that cannot be loaded, or if there is none at all, unless `on_error` takes the error.
    """
    samples = search(*paths, where=where, on_error=on_error)
    return make_project(
        ((os.fspath(path), entry) for path, entry in samples), os.fspath(folder)
    ).text


def make_project(samples: Iterable[tuple[str, Entry]], folder: str) -> Project:
    functions = files(__package__).joinpath("functions.cmake").read_text("utf-8")
    known_needs = set(re.findall(r"^set\(SAMPLES_NEEDS_(\w+)", functions, re.MULTILINE))
    base = os.path.realpath(folder)
    calls = [Call(path, entry, base, known_needs) for path, entry in samples]
    calls.sort(key=lambda call: call.folder.split("/"))

    header = _HEADER.format(mark=GENERATED_MARK, name=_project_name(calls))
    texts = [call.text(target) for call, target in zip(calls, _targets(calls), strict=True)]
    warnings = [Notice(text, call.path) for call in calls for text in call.warnings]
    return Project("\n".join([header, functions, *texts]), warnings)


def _project_name(calls: list[Call]) -> str:
    # In lower case, a sample's name cannot be one of the command's keywords.
    name = calls[0].program if len(calls) == 1 else "CudaSamples"
    return name.lower() if name.isupper() else name


def _targets(calls: list[Call]) -> list[str]:
    """Each program's name, or where that is taken, with its parent folder's or a number too."""
    taken = set(_RESERVED_TARGETS.split())
    copies: dict[str, int] = {}
    targets = []
    for call in calls:
        target = call.program
        if target.lower() in taken:
            parent = call.folder.rpartition("/")[0].rpartition("/")[2].strip(".")
            target = stem = safe_name(f"{call.program}-{parent or 'sample'}")
            while target.lower() in taken:
                copies[stem] = copies.get(stem, 1) + 1
                target = f"{stem}-{copies[stem]}"
        taken.add(target.lower())
        targets.append(target)
    return targets
