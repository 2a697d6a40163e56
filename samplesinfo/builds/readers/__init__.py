"""A reader for each kind of build file. Each knows its syntax, and gives the same statements."""

from functools import cache
from importlib import import_module

from samplesinfo.builds.readers.base import Reader
from samplesinfo.tree.names import FileKind

# They are named, not imported, so that a run compiles the patterns of only the kinds that it meets.
_READERS = {
    FileKind.MAKEFILE: ("makefile", "Makefile"),
    FileKind.CMAKE: ("cmake_file", "CMakeFile"),
    FileKind.VCXPROJ: ("msbuild", "MSBuildFile"),
    FileKind.README: ("readme", "Readme"),
    FileKind.SCRIPT: ("script", "Script"),
}


@cache
def reader_for(kind: FileKind) -> type[Reader]:
    module, name = _READERS[kind]
    reader: type[Reader] = getattr(import_module(f"{__name__}.{module}"), name)
    return reader
