"""The places that set the C++ standard, and whether it is nvcc that gets each."""

import re
from collections.abc import Iterator
from itertools import takewhile

from samplesinfo.arch import standard
from samplesinfo.builds.buildfile import ABOUT_CUDA, BuildFile
from samplesinfo.builds.compilers import (
    Compiler,
    assigned_variable,
    compiler_of_variable,
    compiler_of_word,
    may_be_in_a_command,
)
from samplesinfo.builds.file_groups import FileGroup
from samplesinfo.builds.readers.base import Occurrence, Statement, Word
from samplesinfo.tree.names import FileKind

_CMAKE_STANDARD = re.compile(
    rf"""
    (?: (?:CUDA|CXX) _STANDARD "? (?: \s++ | \#[^\r\n]*+ )++ "?  # a variable or a property
      | \b (?:cuda|cxx) _std_ )                                  # a compile feature
    (?P<year> {standard.YEAR} )
    """,
    re.VERBOSE,
)
_PATTERNS = {
    FileKind.MAKEFILE: [(standard.FLAG, "++")],
    FileKind.CMAKE: [(standard.FLAG, "++"), (_CMAKE_STANDARD, "")],
}
_KEYWORD = re.compile("PROPERT(?:Y|IES)|APPEND(?:_STRING)?|BEFORE|PRIVATE|PUBLIC|INTERFACE")
_TARGET_AND_INPUTS = re.compile(
    r"""
    (?: cuda_ )? (?: add_executable | add_library | target_sources | target_link_libraries )
    \s*+ \( \s*+ (?P<target> [^\s()]++ ) [^()]*+
    """,
    re.VERBOSE | re.IGNORECASE,
)


def standards(file: BuildFile) -> Iterator[Occurrence]:
    """Return each place that sets the C++ standard, for any compiler."""
    for pattern, near in _PATTERNS.get(file.kind, ()):
        yield from (each for each in file.find(pattern, near) if each.word.role.is_passed_on)


def too_old_for_nvcc(file: BuildFile) -> Iterator[Occurrence]:
    """Return each old standard that nvcc gets or, in a file that is about CUDA, may get."""
    for found in standards(file):
        if standard.is_too_old(found.match["year"]):
            compiler = max(_compiler_of(each, found.statement, found.word) for each in file.groups)
            if compiler is Compiler.NVCC or (compiler is Compiler.UNKNOWN and file.is_about_cuda):
                yield found


def _compiler_of(group: FileGroup, statement: Statement, word: Word) -> Compiler:
    """Return who gets a standard. CMake takes CUDA's from that of C++, unless it is a flag."""
    if "++" in word.text and (variable := assigned_variable(statement)):
        return group.ask(compiler_of_variable, variable)
    if may_be_in_a_command(group, word):
        return compiler_of_word(group, statement, word)
    # The targets come before any keyword: set_property(TARGET a b PROPERTY ...).
    texts = (each.text for each in statement.words if each.text != "TARGET")
    targets = {next(texts), *takewhile(lambda text: not _KEYWORD.fullmatch(text), texts)}
    is_for_the_host = "LANGUAGE:CXX>" in word.text or targets <= group.ask(_targets_without_cuda)
    return Compiler.ANOTHER if is_for_the_host else Compiler.UNKNOWN


def _targets_without_cuda(group: FileGroup) -> set[str]:
    """Return the CMake targets whose sources and libraries are written out, with none for CUDA."""
    text = "\n".join(reader.text for reader in group.readers)
    if re.search(r"LANGUAGE\s+CUDA", text):  # Then any source may be one for CUDA.
        return set()
    commands = list(_TARGET_AND_INPUTS.finditer(text))
    in_doubt = {each["target"] for each in commands if "$" in each[0] or ABOUT_CUDA.search(each[0])}
    return {each["target"] for each in commands if re.search(r"\.c(pp|c|xx)\b", each[0])} - in_doubt
