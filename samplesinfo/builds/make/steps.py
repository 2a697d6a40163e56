"""Read a Makefile's commands as steps of a build: what each compiles or links, and how."""

import posixpath
import re
from typing import NamedTuple

from samplesinfo.builds.make.commands import Command
from samplesinfo.builds.nvcc_flags import Flag, Purpose, read_flags
from samplesinfo.errors import Notice

_COMPILER = re.compile(
    r"""
    nvcc | mpi (?: cc | CC | cxx | c\+\+ )
    | (?: [\w-]+ - )? (?: cc | gcc | [cg]\+\+ | clang (?:\+\+)? ) (?: - [\d.]+ )?
    """,
    re.VERBOSE,
)
_COMES_BEFORE_A_PROGRAM = re.compile(
    r"\w+=.* | (?:.*/)? s?ccache | time | env | then | do | else", re.VERBOSE
)
_PRODUCTS = [purpose for purpose in Purpose if purpose.value <= Purpose.PREPROCESSING.value]


class Step(NamedTuple):
    """One run of a compiler or of `ar`. `product` says what kind of file it makes."""

    program: str
    place: Notice
    product: Purpose
    outputs: list[str]
    inputs: list[str]
    flags: list[Flag]

    @property
    def is_nvcc(self) -> bool:
        return self.program == "nvcc"


def program_of(command: Command) -> tuple[str, list[str]]:
    """Return the name of the program that a command runs, and its arguments."""
    for index, word in enumerate(command.words):
        if not _COMES_BEFORE_A_PROGRAM.fullmatch(word):
            return posixpath.basename(word).removesuffix(".exe"), command.words[index + 1 :]
    return "", []


def step_of(command: Command) -> Step | None:
    """Return what a command builds, or None if it runs no compiler or archiver."""
    program, arguments = program_of(command)
    files = (word for word in arguments[1:] if not word.startswith("-"))  # As in `ar rc -s a.a`.
    if program == "ar" and len(paths := list(map(posixpath.normpath, files))) > 1:
        archive, *objects = paths
        return Step(program, command.place, Purpose.STATIC_LIBRARY, [archive], objects, [])
    if not _COMPILER.fullmatch(program):
        return None

    flags = read_flags(arguments)
    purposes = {flag.purpose for flag in flags}
    if any(flag.name == "-Xcompiler" and flag.value == "-shared" for flag in flags):
        purposes.add(Purpose.SHARED_LIBRARY)
    if "--version" in arguments:
        purposes.add(Purpose.PREPROCESSING)
    product = next((each for each in reversed(_PRODUCTS) if each in purposes), Purpose.PROGRAM)
    inputs = [posixpath.normpath(flag.value) for flag in flags if not flag.name]
    outputs = [posixpath.normpath(flag.value) for flag in flags if flag.name == "-o"]
    if not outputs and product in (Purpose.OBJECT, Purpose.DEVICE_CODE):
        phase = next(flag.name for flag in flags if flag.purpose is product)
        ending = "o" if product is Purpose.OBJECT else phase.lstrip("-")
        outputs = [f"{posixpath.splitext(posixpath.basename(each))[0]}.{ending}" for each in inputs]
    options = [flag for flag in flags if flag.name]
    return Step(program, command.place, product, outputs or ["a.out"], inputs, options)
