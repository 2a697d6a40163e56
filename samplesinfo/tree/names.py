"""Which file or folder is which, by names in any letter case."""

import os

DESCRIPTOR = "NsightEclipse.xml"

_KINDS_BY_NAME = {
    "makefile": "makefile",
    "gnumakefile": "makefile",
    "cmakelists.txt": "cmake",
    "readme.md": "readme",
}
_KINDS_BY_ENDING = {"mk": "makefile", "cmake": "cmake", "vcxproj": "vcxproj"}


def is_descriptor(name: str) -> bool:
    return name.lower() == "nsighteclipse.xml"


def build_kind(name: str) -> str | None:
    """The kind of build file that has this name, if any."""
    stem, _, ending = (name := name.lower()).rpartition(".")
    return _KINDS_BY_NAME.get(name) or (_KINDS_BY_ENDING.get(ending) if stem else None)


def is_cmake_output(folder: str) -> bool:
    """A folder that was built in place has its sources too, and so is not one."""

    def has(name: str) -> bool:
        return os.access(os.path.join(folder, name), os.F_OK)

    is_build_folder = has("CMakeCache.txt") and not has("CMakeLists.txt")
    return is_build_folder or os.path.basename(folder) == "CMakeFiles"


def beside(path: str) -> list[str]:
    """The names in the same folder as a file."""
    try:
        return sorted(os.listdir(os.path.dirname(path) or os.curdir))
    except OSError:
        return []  # Reading the file itself will say what is wrong.
