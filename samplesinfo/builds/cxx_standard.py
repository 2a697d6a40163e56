"""The places that set the C++ standard, and whether it is nvcc that gets each."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from itertools import takewhile

from samplesinfo.arch import standard
from samplesinfo.builds.buildfile import ABOUT_CUDA, BuildFile
from samplesinfo.builds.readers.base import Kind, Occurrence, Statement, Word
from samplesinfo.builds.scopes import Scope, reachable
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
_NVCC = re.compile(r"(?i) nvcc (?! _?flags ) | ^cudacxx$", re.VERBOSE)
_ANOTHER_COMPILER = re.compile(
    r"""
    (?: .* [/@+-] )?
    (?: g?cc | [cg]\+\+ | clang(?:\+\+)? | icp?[cx] | dpcpp | hipcc | mpi (?: cc | cxx | c\+\+ )
      | CXX | CC | HIPCC | MPICXX | HOST_COMPILER )
    (?: -[0-9.]+ )?
    """,
    re.VERBOSE,
)
_EXPORT = re.compile(r"export [ \t]++ ([\w \t]++)", re.VERBOSE)
_BUILT_IN_USERS = {"CXXFLAGS": "CXX", "CPPFLAGS": "CXX", "CFLAGS": "CC"}
# FindCUDA hands the host's flags to nvcc. CMake's own support for CUDA does not.
_FIND_CUDA = re.compile(r"(?i) find_package \s*\( \s* CUDA \b | cuda_add_", re.VERBOSE)
_TARGET_AND_INPUTS = re.compile(
    r"""
    (?: cuda_ )? (?: add_executable | add_library | target_sources | target_link_libraries )
    \s*+ \( \s*+ (?P<target> [^\s()]++ ) [^()]*+
    """,
    re.VERBOSE | re.IGNORECASE,
)


class _Compiler(IntEnum):
    """Who gets a flag. Where several do, the highest counts."""

    ANOTHER = auto()
    UNKNOWN = auto()
    NVCC = auto()


def standards(file: BuildFile) -> Iterator[Occurrence]:
    """Return each place that sets the C++ standard, for any compiler."""
    for pattern, near in _PATTERNS.get(file.kind, ()):
        for found in file.reader.find(pattern, near):
            if found.word.role.is_passed_on and not file.is_left_alone(found.statement, found.word):
                yield found


def too_old_for_nvcc(file: BuildFile) -> Iterator[Occurrence]:
    """Return each old standard that nvcc gets or, in a file that is about CUDA, may get."""
    compiler_of = _compiler_in_make if file.kind is FileKind.MAKEFILE else _compiler_in_cmake
    for found in standards(file):
        if standard.is_too_old(found.match["year"]):
            compiler = max(compiler_of(scope, found.statement, found.word) for scope in file.scopes)
            if compiler is _Compiler.NVCC or (compiler is _Compiler.UNKNOWN and file.is_about_cuda):
                yield found


def _compiler_in_make(scope: Scope, statement: Statement, word: Word) -> _Compiler:
    """Return who gets a word. Here nvcc gets the value of GPU, and another compiler that of HOST:

    app: a.cu b.cpp
        nvcc $(GPU) -c a.cu && $(CXX) $(HOST) -c b.cpp
    """
    if variable := _assigned_variable(statement):
        return scope.ask(_compiler_of_make_variable, variable)
    return _compiler_of_command(scope, statement, word)


def _compiler_of_make_variable(scope: Scope, variable: str) -> _Compiler:
    compilers = {_Compiler.ANOTHER}
    for name in _receivers(scope, variable):
        uses = scope.ask(_uses_of, name)
        commands = (use for use in uses if not _assigned_variable(use[0]))
        compilers |= {_compiler_of_command(scope, *use) for use in commands}
        if name in _BUILT_IN_USERS:
            compilers.add(scope.ask(_compiler_named, _BUILT_IN_USERS[name]))
        if name in scope.ask(_exported) or not (uses or name in _BUILT_IN_USERS):
            compilers.add(_Compiler.UNKNOWN)
        if _Compiler.NVCC in compilers:
            break
    return max(compilers)


def _receivers(scope: Scope, variable: str) -> Iterator[str]:
    """Return a variable, and all those that get its value."""

    def direct(name: str) -> Iterator[str]:
        return filter(None, (_assigned_variable(each) for each, _ in scope.ask(_uses_of, name)))

    return reachable([variable], direct)


def _uses_of(scope: Scope, name: str) -> list[tuple[Statement, Word]]:
    """Return each reference to a variable that hands its value on."""
    return [
        (statement, word)
        for statement in scope.statements_naming(name)
        for word in statement.words
        if word.is_reference and word.text == name and word.role.is_passed_on
    ]


def _exported(scope: Scope) -> set[str]:
    lines = (line for reader in scope.readers for line in _EXPORT.findall(reader.text))
    return {name for line in lines for name in line.split()}


def _assigned_variable(statement: Statement) -> str | None:
    """Return the variable that a statement sets, also for one target: `app: FLAGS += -O2`."""
    if statement.kind is Kind.RULE:
        line = " ".join(word.text for word in statement.words)
        setting = re.match(r"[^;=]*? : [ ]? (\w+) [ ]? [:?+]? =", line, re.VERBOSE)
        return setting[1] if setting else None
    return statement.name if statement.kind in (Kind.ASSIGNMENT, Kind.APPEND) else None


def _compiler_of_command(scope: Scope, statement: Statement, word: Word) -> _Compiler:
    """Return the first compiler that is named in the shell command which has this word."""
    up_to_it = [each for each in statement.words if each.start <= word.start]
    command = takewhile(lambda each: not each.text.endswith((";", "&", "|")), up_to_it[-2::-1])
    named = (scope.ask(_compiler_named, each.text) for each in [*reversed([*command]), word])
    return next((each for each in named if each is not _Compiler.UNKNOWN), _Compiler.UNKNOWN)


def _compiler_named(scope: Scope, text: str) -> _Compiler:
    """Return the compiler that a word is, or that it holds as a variable: `CC = nvcc`."""
    compiler = _Compiler.UNKNOWN
    for each in reachable([text], lambda name: (word.text for _, word in scope.value_of(name))):
        if _NVCC.search(each):
            return _Compiler.NVCC
        if _ANOTHER_COMPILER.fullmatch(each):
            compiler = _Compiler.ANOTHER
    return compiler


def _compiler_in_cmake(scope: Scope, statement: Statement, word: Word) -> _Compiler:
    """Return who gets a word. CMake takes CUDA's standard from that of C++, but not its flags."""
    if "++" in word.text and (variable := _assigned_variable(statement)):
        return scope.ask(_compiler_of_cmake_variable, variable)
    # The target comes first in set_property(TARGET a ...) and target_compile_features(a ...).
    first = next(each.text for each in statement.words if each.text != "TARGET")
    is_for_the_host = "LANGUAGE:CXX>" in word.text or first in scope.ask(_targets_without_cuda)
    return _Compiler.ANOTHER if is_for_the_host else _Compiler.UNKNOWN


def _compiler_of_cmake_variable(scope: Scope, variable: str) -> _Compiler:
    names = list(_receivers(scope, variable))
    has_host_flags = any(name.startswith("CMAKE_CXX_FLAGS") for name in names)
    if any(map(ABOUT_CUDA.search, names)) or (has_host_flags and any(scope.find(_FIND_CUDA))):
        return _Compiler.NVCC
    uses = (statement for name in names for statement, _ in scope.ask(_uses_of, name))
    return _Compiler.ANOTHER if all(map(_assigned_variable, uses)) else _Compiler.UNKNOWN


def _targets_without_cuda(scope: Scope) -> set[str]:
    """Return the CMake targets whose sources and libraries are written out, with none for CUDA."""
    text = "\n".join(reader.text for reader in scope.readers)
    commands = (
        [] if re.search(r"LANGUAGE\s+CUDA", text) else list(_TARGET_AND_INPUTS.finditer(text))
    )
    in_doubt = {each["target"] for each in commands if "$" in each[0] or ABOUT_CUDA.search(each[0])}
    return {each["target"] for each in commands if re.search(r"\.c(pp|c|xx)\b", each[0])} - in_doubt
