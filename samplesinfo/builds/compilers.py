"""Which compiler gets a flag, by the commands and the variables that it passes through."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum, auto

from samplesinfo.builds.buildfile import ABOUT_CUDA
from samplesinfo.builds.file_groups import FileGroup, reachable
from samplesinfo.builds.readers.base import Kind, Statement, Word
from samplesinfo.errors import MAX_DEPTH
from samplesinfo.tree.names import FileKind

_NVCC = re.compile(r"(?i) nvcc (?! _?flags ) | ^cudacxx$ | cuda_compiler$", re.VERBOSE)
_ANOTHER_COMPILER = re.compile(
    r"""
    (?: .* [/@+-] )?
    (?: (?: c | g | clang | nvc | pgc | mpic ) \+\+ | g?cc | clang | cl | dpcpp | hipcc
      | (?:mpi)? icp?[cx] | mpicc | mpicxx | CXX | CC | HIPCC | MPICXX | HOST_COMPILER
      | CMAKE_C (?:XX)? _COMPILER )
    (?: -[0-9.]+ | \.exe )?
    """,
    re.VERBOSE,
)
_EXPORT = re.compile(r"export [ \t]++ ([\w \t]++)", re.VERBOSE)
_BEFORE_A_COMMAND = ("COMMAND", "ARGS")  # Keywords of CMake.
_BUILT_IN_USERS = {"CXXFLAGS": "CXX", "CPPFLAGS": "CXX", "CFLAGS": "CC"}
# FindCUDA hands the host's flags to nvcc. CMake's own support for CUDA does not.
_FIND_CUDA = re.compile(r"(?i) find_package \s*\( \s* CUDA \b | cuda_add_", re.VERBOSE)


class Compiler(IntEnum):
    """Who gets a flag. Where several do, the highest counts."""

    ANOTHER = auto()
    UNKNOWN = auto()
    NVCC = auto()


def may_be_in_a_command(group: FileGroup, word: Word) -> bool:
    """Return whether a word is a Makefile's, or is in the likes of `add_test(COMMAND app -n)`."""
    return group.kind is FileKind.MAKEFILE or word.variable in _BEFORE_A_COMMAND


def compiler_of_word(group: FileGroup, statement: Statement, word: Word) -> Compiler:
    """Return the first compiler that is named in the shell command which a word is part of."""
    if not may_be_in_a_command(group, word):
        return Compiler.UNKNOWN
    compiler = Compiler.UNKNOWN
    for each in statement.words:
        if each.starts_command or each.text == "COMMAND":
            compiler = Compiler.UNKNOWN
        if compiler is Compiler.UNKNOWN and each.text not in _BEFORE_A_COMMAND:
            compiler = group.ask(_compiler_named, each.text, each.is_reference)
        if each is word:
            break
    return compiler


def compiler_of_variable(group: FileGroup, name: str, depth: int = 0) -> Compiler:
    """Return who gets a variable's value. Here nvcc gets GPU, and another compiler HOST:

    app: a.cu b.cpp
        nvcc $(GPU) -c a.cu && $(CXX) $(HOST) -c b.cpp
    """
    if depth > MAX_DEPTH:
        return Compiler.UNKNOWN
    compilers = set(_implicit_users(group, name))
    for statement, word in group.uses_of(name):
        receiver = assigned_variable(statement)
        if receiver == name or not word.role.is_passed_on:
            continue
        if receiver:
            compilers.add(group.ask(compiler_of_variable, receiver, depth + 1))
        else:
            compilers.add(compiler_of_word(group, statement, word))
        if Compiler.NVCC in compilers:
            break
    return max(compilers, default=Compiler.UNKNOWN)


def assigned_variable(statement: Statement) -> str | None:
    """Return the variable that a statement sets, also for one target: `app: FLAGS += -O2`."""
    if statement.kind is Kind.RULE:
        line = " ".join(word.text for word in statement.words)
        setting = re.match(r"[^;=]*? : [ ]? (\w+) [ ]? [:?+]? =", line, re.VERBOSE)
        return setting[1] if setting else None
    return statement.name if statement.kind in (Kind.ASSIGNMENT, Kind.APPEND) else None


def _implicit_users(group: FileGroup, name: str) -> Iterator[Compiler]:
    """Return who gets a variable with no reference to it: by its name, or by `export`."""
    if group.kind is FileKind.CMAKE:
        is_passed_on = name.startswith("CMAKE_CXX_FLAGS") and any(group.find(_FIND_CUDA))
        yield Compiler.NVCC if is_passed_on or ABOUT_CUDA.search(name) else Compiler.ANOTHER
    elif name in group.ask(_exported):
        yield Compiler.UNKNOWN
    if name in _BUILT_IN_USERS:
        yield group.ask(_compiler_named, _BUILT_IN_USERS[name])


def _exported(group: FileGroup) -> set[str]:
    lines = (line for reader in group.readers for line in _EXPORT.findall(reader.text))
    return {name for line in lines for name in line.split()}


def _compiler_named(group: FileGroup, text: str, is_reference: bool = True) -> Compiler:
    """Return the compiler that a word is, or that it holds as a variable: `CC = nvcc`."""

    def value(word: Word) -> Iterable[Word]:
        return (each for _, each in group.value_of(word.text)) if word.is_reference else ()

    compiler = Compiler.UNKNOWN
    for word in reachable([Word(text=text, is_reference=is_reference)], value):
        if _NVCC.search(word.text):
            return Compiler.NVCC
        if _ANOTHER_COMPILER.fullmatch(word.text):
            compiler = Compiler.ANOTHER
    return compiler
