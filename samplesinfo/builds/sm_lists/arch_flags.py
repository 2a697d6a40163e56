"""The flags such as `-arch=sm_61` whose SM can be replaced with no other edit."""

import re

from samplesinfo.arch.sm import CODE
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.compilers import (
    Compiler,
    assigned_variable,
    compiler_of_word,
    may_be_in_a_command,
)
from samplesinfo.builds.file_groups import FileGroup
from samplesinfo.builds.readers.base import Occurrence, Role
from samplesinfo.tree.names import FileKind

_ARCH_FLAG = re.compile(
    rf"""
    (?<![\w-]) (?: -arch | --gpu-architecture ) [=\s\\;"']++ (?: sm | compute ) _
    (?P<sm>{CODE}) (?! [\w$] | ,sm_ | ,compute_ )
    """,
    re.VERBOSE,
)
_CODE_FLAG = re.compile(
    r"""
    - (?<!\w-) (?: code | gencode | gpu-code | generate-code ) \b
    | code= [\[\\"']* (?: sm | compute ) _  # the value of a -gencode that is elsewhere
    """,
    re.VERBOSE,
)
_SUB_MAKE = re.compile(r"^\t .* (?: \$[({]MAKE[)}] | \bmake\b ) (.*)", re.VERBOSE | re.MULTILINE)
_EXPORT = re.compile(r"^ [ \t]* (?: export\b | \.EXPORT_ALL_VARIABLES )", re.VERBOSE | re.MULTILINE)


def lone_arch_flags(file: BuildFile) -> list[Occurrence]:
    """Return each such flag for nvcc, unless something that is read with the file depends on it.

    That is a flag such as `-code=sm_61`, or a line that tests for the flag or filters it out.
    """
    if file.kind not in (FileKind.MAKEFILE, FileKind.CMAKE):
        return []
    flags = [flag for flag in file.find(_ARCH_FLAG, near="-arch") if flag.word.role.is_passed_on]
    if flags and any(group.ask(_depends_on_arch_flags) for group in file.groups):
        return []
    return [flag for flag in flags if any(_is_for_nvcc(group, flag) for group in file.groups)]


def _depends_on_arch_flags(group: FileGroup) -> bool:
    has_code = any(flag.word.role is not Role.PRINTED for flag in group.find(_CODE_FLAG))
    roles = {flag.word.role for flag in group.find(_ARCH_FLAG)}
    is_tested = not roles.isdisjoint([Role.COMPARED, Role.PROBED, Role.REMOVED])
    return has_code or is_tested or _hands_variables_down(group)


def _hands_variables_down(group: FileGroup) -> bool:
    """Return whether a sub-make gets variables, to which it may add a `-code` that we cannot see.

    export ARCH = -arch=compute_61
    all:
        $(MAKE) -C src
    """
    text = "\n".join(reader.text for reader in group.readers)
    arguments = _SUB_MAKE.findall(text) if group.kind is FileKind.MAKEFILE else []
    return bool(arguments) and bool(_EXPORT.search(text) or "=" in "".join(arguments))


def _is_for_nvcc(group: FileGroup, flag: Occurrence) -> bool:
    """Return False for a flag in another program's command, or in a Makefile's help text."""
    if not may_be_in_a_command(group, flag.word):
        return True
    if variable := assigned_variable(flag.statement):
        return not group.ask(_is_only_printed, variable)
    return compiler_of_word(group, flag.statement, flag.word) is Compiler.NVCC


def _is_only_printed(group: FileGroup, variable: str) -> bool:
    return {word.role for _, word in group.uses_of(variable)} == {Role.PRINTED}
