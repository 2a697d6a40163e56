"""The SMs that a sample's build files build: those of a list, or else of make's commands.

Few runs get here, so a reader or the evaluator is imported only once a file may need it.
"""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy, SmArch, is_clean_sm
from samplesinfo.errors import Notice, SamplesInfoError
from samplesinfo.storage import store
from samplesinfo.text import unique
from samplesinfo.tree.names import FileKind
from samplesinfo.tree.sample import build_files_in, makefile_in

# In the order in which their lists count, each with what a file that has a list must hold.
_SIGNS_OF_A_LIST = {
    FileKind.MAKEFILE: rb"SMS",
    FileKind.CMAKE: rb"CUDA_ARCHITECTURES",
    FileKind.VCXPROJ: rb"sm_",
    FileKind.README: rb"(?i)\[ *SM",
}


def restored_archs(path: str, change: Change, policy: Policy) -> tuple[list[SmArch], list[Notice]]:
    """Return the SMs to put in a descriptor's empty list before a change adds to it, or a warning.

    An empty list has been lost, and with the added SMs alone the sample would be narrowed to those.
    It gets what the build files beside it build and its policy admits, less what the change drops.
    """
    built = tuple(unique(archs_built_in(os.path.dirname(path))))
    kept = change._replace(add=()).apply(Change(add=built).apply([], policy).archs, policy)
    if kept.archs and not kept.needs_newer:
        return kept.archs, []
    added = ", ".join(change.apply([], policy).archs)
    cause = "its list was empty, and no build file beside it has one"
    return [], [Notice(f"{cause}, so it now has only {added}", path)]


def archs_built_in(folder: str) -> list[SmArch]:
    """Return the SMs that a folder's build gives machine code, perhaps with repeats."""
    return listed_or_commanded(folder, lambda: _archs_in_commands(folder))


def listed_or_commanded(folder: str, commanded: Callable[[], Iterable[SmArch]]) -> list[SmArch]:
    """Return the SMs of the first file with a list, or else `commanded`, which make would build.

    A Makefile that has a flag such as `-arch=sm_90` beside its list builds both, unless its
    commands show that the list is not used.
    """
    makefile, files = makefile_in(folder), build_files_in(folder)
    files.sort(key=lambda file: (file[0] != makefile, list(_SIGNS_OF_A_LIST).index(file[1])))
    for path, kind in files:
        if _holds(path, _SIGNS_OF_A_LIST[kind]) and (listed := _listed_in(path, kind)):
            has_flag = kind is FileKind.MAKEFILE and _holds(path, rb"sm_[0-9]")
            built = set(commanded() if has_flag else ())
            return sorted(built) if built and built.isdisjoint(listed) else listed + sorted(built)
    return list(commanded())


def plainly_listed_in(folder: str) -> list[SmArch]:
    """Guess the SMs from lines like `SMS ?= 75 80`. That needs no reader, and is never saved."""
    makefile = makefile_in(folder)
    data = _content(makefile) if makefile else b""
    if b"samplesinfo" in data.lower() or b",$(SMS)," not in data:  # It may be ignored, or a count.
        return []
    lists = re.findall(rb"\nSMS \?= ([0-9 ]+)\r?\n", data)
    names = (f"sm{number.decode()}" for line in lists for number in line.split())
    return list(map(SmArch, filter(is_clean_sm, names)))


def _content(path: str) -> bytes:
    with suppress(OSError):
        return store.read(path).replace(b"\0", b"")  # It may be UTF-16.
    return b""


def _holds(path: str, pattern: bytes) -> bool:
    return bool(re.search(pattern, _content(path)))


def _listed_in(path: str, kind: FileKind) -> list[SmArch]:
    from samplesinfo.builds.buildfile import BuildFile
    from samplesinfo.builds.sm_lists.find import SmLists

    with suppress(OSError, SamplesInfoError):
        return SmLists(BuildFile(store.read(path), kind)).listed_archs()
    return []


def _archs_in_commands(folder: str) -> Iterable[SmArch]:
    makefile = makefile_in(folder)
    if makefile is None or not _holds(makefile, rb"(?m)(?:sm|lto)_|^[ \t]*[-s]?include\s"):
        return ()
    from samplesinfo.builds.make.description import describe_makefile

    return sorted(describe_makefile(makefile).archs)
