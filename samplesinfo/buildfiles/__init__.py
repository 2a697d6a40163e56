"""The files that repeat a sample's settings. All that is particular to a kind is in its module."""

from codecs import BOM_UTF8

from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.cmake import CMakeFile, GeneratedCMakeFile
from samplesinfo.buildfiles.makefile import Makefile
from samplesinfo.buildfiles.readme import Readme
from samplesinfo.buildfiles.script import Script
from samplesinfo.buildfiles.vcxproj import VisualStudioProject
from samplesinfo.errors import MAX_BYTES
from samplesinfo.files.names import GENERATED_MARK, FileKind

_KINDS: dict[FileKind, type[BuildFile]] = {
    FileKind.MAKEFILE: Makefile,
    FileKind.CMAKE: CMakeFile,
    FileKind.VCXPROJ: VisualStudioProject,
    FileKind.README: Readme,
    FileKind.SCRIPT: Script,
}


def read_build_file(data: bytes, kind: FileKind) -> BuildFile:
    if kind is FileKind.CMAKE and data.removeprefix(BOM_UTF8).startswith(GENERATED_MARK.encode()):
        return GeneratedCMakeFile(data[:MAX_BYTES])
    return _KINDS[kind](data)
