"""Which file is which, by its name in any letter case."""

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


def beside(path: str) -> list[str]:
    """The names in the same folder as a file."""
    try:
        return sorted(os.listdir(os.path.dirname(path) or os.curdir))
    except OSError:
        return []  # Reading the file itself will say what is wrong.
