"""The descriptor's name, and the files beside one."""

import os

from samplesinfo.buildfiles.names import build_kind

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
