"""The places that set the C++ standard, and whether it is nvcc that gets each."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto

from samplesinfo.arch import standard
from samplesinfo.builds.buildfile import ABOUT_CUDA, BuildFile
from samplesinfo.builds.readers.base import Kind, Occurrence, Statement, Word
from samplesinfo.builds.scopes import Scope, reachable
from samplesinfo.errors import MAX_DEPTH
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
    for found in standards(file):
        if standard.is_too_old(found.match["year"]):
            compiler = max(
                _compiler_of(scope, found.statement, found.word) for scope in file.scopes
            )
            if compiler is _Compiler.NVCC or (compiler is _Compiler.UNKNOWN and file.is_about_cuda):
                yield found


def _compiler_of(scope: Scope, statement: Statement, word: Word) -> _Compiler:
    """Return who gets a standard. CMake takes CUDA's from that of C++, unless it is a flag."""
    if "++" in word.text and (variable := _assigned_variable(statement)):
        return scope.ask(_compiler_of_variable, variable, 0)
    if scope.kind is FileKind.MAKEFILE:
        return next(its for each, its in _with_compilers(scope, statement) if each is word)
    # The target comes first in set_property(TARGET a ...) and target_compile_features(a ...).
    first = next(each.text for each in statement.words if each.text != "TARGET")
    is_for_the_host = "LANGUAGE:CXX>" in word.text or first in scope.ask(_targets_without_cuda)
    return _Compiler.ANOTHER if is_for_the_host else _Compiler.UNKNOWN


def _compiler_of_variable(scope: Scope, name: str, depth: int) -> _Compiler:
    """Return who gets a variable's value. Here nvcc gets GPU, and another compiler HOST:

    app: a.cu b.cpp
        nvcc $(GPU) -c a.cu && $(CXX) $(HOST) -c b.cpp
    """
    if depth > MAX_DEPTH:
        return _Compiler.UNKNOWN
    compilers = set(_implicit_users(scope, name))
    for statement in scope.statements_naming(name):
        naming = (word for word in statement.words if word.is_reference and word.text == name)
        uses = {word for word in naming if word.role.is_passed_on}
        receiver = _assigned_variable(statement)
        if receiver == name or not uses:
            continue
        if receiver:
            compilers.add(scope.ask(_compiler_of_variable, receiver, depth + 1))
        else:
            compilers.update(its for word, its in _with_compilers(scope, statement) if word in uses)
        if _Compiler.NVCC in compilers:
            break
    return max(compilers, default=_Compiler.UNKNOWN)


def _implicit_users(scope: Scope, name: str) -> Iterator[_Compiler]:
    """Return who gets a variable with no reference to it: by its name, or by `export`."""
    if scope.kind is FileKind.CMAKE:
        is_passed_on = name.startswith("CMAKE_CXX_FLAGS") and any(scope.find(_FIND_CUDA))
        yield _Compiler.NVCC if is_passed_on or ABOUT_CUDA.search(name) else _Compiler.ANOTHER
    elif name in scope.ask(_exported):
        yield _Compiler.UNKNOWN
    if name in _BUILT_IN_USERS:
        yield scope.ask(_compiler_named, _BUILT_IN_USERS[name])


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


def _with_compilers(scope: Scope, statement: Statement) -> Iterator[tuple[Word, _Compiler]]:
    """Return each word of a recipe, with the first compiler that its shell command names."""
    compiler = _Compiler.UNKNOWN
    for word in statement.words:
        if compiler is _Compiler.UNKNOWN and scope.kind is FileKind.MAKEFILE:
            compiler = scope.ask(_compiler_named, word.text)
        yield word, compiler
        if word.text.endswith((";", "&", "|")):
            compiler = _Compiler.UNKNOWN


def _compiler_named(scope: Scope, text: str) -> _Compiler:
    """Return the compiler that a word is, or that it holds as a variable: `CC = nvcc`."""
    compiler = _Compiler.UNKNOWN
    for each in reachable([text], lambda name: (word.text for _, word in scope.value_of(name))):
        if _NVCC.search(each):
            return _Compiler.NVCC
        if _ANOTHER_COMPILER.fullmatch(each):
            compiler = _Compiler.ANOTHER
    return compiler


def _targets_without_cuda(scope: Scope) -> set[str]:
    """Return the CMake targets whose sources and libraries are written out, with none for CUDA."""
    text = "\n".join(reader.text for reader in scope.readers)
    commands = (
        [] if re.search(r"LANGUAGE\s+CUDA", text) else list(_TARGET_AND_INPUTS.finditer(text))
    )
    in_doubt = {each["target"] for each in commands if "$" in each[0] or ABOUT_CUDA.search(each[0])}
    return {each["target"] for each in commands if re.search(r"\.c(pp|c|xx)\b", each[0])} - in_doubt
