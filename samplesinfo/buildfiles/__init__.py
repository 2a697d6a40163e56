"""The files that repeat a sample's settings. All that is particular to a kind is in its module."""

from codecs import BOM_UTF8
from importlib import import_module

from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.errors import MAX_BYTES
from samplesinfo.files.names import GENERATED_MARK, FileKind

# They are named, not imported, since each takes a millisecond or two to compile its patterns.
_CLASSES = {
    FileKind.MAKEFILE: ("makefile", "Makefile"),
    FileKind.CMAKE: ("cmake", "CMakeFile"),
    FileKind.VCXPROJ: ("vcxproj", "VisualStudioProject"),
    FileKind.README: ("readme", "Readme"),
    FileKind.SCRIPT: ("script", "Script"),
}


def read_build_file(data: bytes, kind: FileKind) -> BuildFile:
    module, name = _CLASSES[kind]
    if kind is FileKind.CMAKE and data.removeprefix(BOM_UTF8).startswith(GENERATED_MARK.encode()):
        name, data = "GeneratedCMakeFile", data[:MAX_BYTES]
    cls: type[BuildFile] = getattr(import_module(f"{__name__}.{module}"), name)
    return cls(data)
