"""Tell descriptors and build files by their names, in any letter case."""

import os
from enum import Enum, auto


class FileKind(Enum):
    MAKEFILE = auto()
    CMAKE = auto()
    VCXPROJ = auto()
    README = auto()


_MAKEFILE_PARTS = ("am", "common", "config", "defs", "in", "inc", "rules")
_BY_NAME = {
    **{f"makefile.{part}": FileKind.MAKEFILE for part in _MAKEFILE_PARTS},
    "makefile": FileKind.MAKEFILE,
    "gnumakefile": FileKind.MAKEFILE,
    "cmakelists.txt": FileKind.CMAKE,
    "readme.md": FileKind.README,
}
_BY_ENDING = {
    "mk": FileKind.MAKEFILE,
    "cmake": FileKind.CMAKE,
    "props": FileKind.VCXPROJ,
    "vcxproj": FileKind.VCXPROJ,
}


def build_kind(name: str) -> FileKind | None:
    stem, _, ending = (name := name.lower()).rpartition(".")
    return _BY_NAME.get(name) or (_BY_ENDING.get(ending) if stem else None)


def is_cmake_output(folder: str) -> bool:
    """A folder that was built in place has its sources too, and so is not one."""

    def has(name: str) -> bool:
        return os.access(os.path.join(folder, name), os.F_OK)

    is_build_folder = has("CMakeCache.txt") and not has("CMakeLists.txt")
    return is_build_folder or os.path.basename(folder) == "CMakeFiles"


DESCRIPTOR = "NsightEclipse.xml"
_IN_LOWER_CASE = DESCRIPTOR.lower()


def is_descriptor(name: str) -> bool:
    return name.lower() == _IN_LOWER_CASE


def build_files_beside(path: str) -> list[str]:
    folder = os.path.dirname(path)
    try:
        names = sorted(os.listdir(folder or os.curdir))
    except OSError:
        return []  # Reading the file itself will say what is wrong.
    return [os.path.join(folder, name) for name in names if build_kind(name)]
