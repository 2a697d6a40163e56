"""Read a Makefile's commands as steps of a build: what each compiles or links, and how."""

import posixpath
import re
from enum import Enum, auto
from typing import NamedTuple

from samplesinfo.builds.make.commands import Command
from samplesinfo.builds.nvcc_flags import Flag, read_flags

_COMPILER = re.compile(
    r"""
    (?P<nvcc> nvcc )
    | (?P<mpi> mpi (?: cc | CC | cxx | c\+\+ ) )
    | (?: [\w-]+ - )? (?: cc | gcc | [cg]\+\+ | clang (?:\+\+)? ) (?: - [\d.]+ )?
    """,
    re.VERBOSE,
)
_COMES_BEFORE_A_PROGRAM = re.compile(
    r"\w+=.* | s?ccache | time | env | then | do | else", re.VERBOSE
)


class Product(Enum):
    PROGRAM = auto()
    SHARED_LIBRARY = auto()
    STATIC_LIBRARY = auto()
    OBJECT = auto()
    DEVICE_CODE = auto()
    OTHER = auto()


# In the order in which they count.
_PRODUCTS = {
    **dict.fromkeys(["-E", "-M", "-MM", "-cuda", "--version"], Product.OTHER),
    **dict.fromkeys(["-ptx", "-fatbin", "-cubin"], Product.DEVICE_CODE),
    **dict.fromkeys(["-c", "-dc", "-dw", "-dlink"], Product.OBJECT),
    "-lib": Product.STATIC_LIBRARY,
    "-shared": Product.SHARED_LIBRARY,
}


class Step(NamedTuple):
    command: Command
    product: Product
    outputs: list[str]
    inputs: list[str]
    flags: list[Flag]
    compiler: str
    """It is "nvcc", "mpi", or "" for any other."""


def program_of(command: Command) -> tuple[str, list[str]]:
    """Return the name of the program that a command runs, and its arguments."""
    for index, word in enumerate(command.words):
        if not _COMES_BEFORE_A_PROGRAM.fullmatch(word):
            return posixpath.basename(word).removesuffix(".exe"), command.words[index + 1 :]
    return "", []


def step_of(command: Command) -> Step | None:
    """Return what a command builds, or None if it runs no compiler or archiver."""
    program, arguments = program_of(command)
    if program == "ar" and len(arguments) > 2:
        archive, *objects = map(posixpath.normpath, arguments[1:])
        return Step(command, Product.STATIC_LIBRARY, [archive], objects, [], "")
    compiler = _COMPILER.fullmatch(program)
    if compiler is None:
        return None

    flags = read_flags(arguments)
    names = {flag.name for flag in flags}
    if any(flag.name == "-Xcompiler" and flag.value == "-shared" for flag in flags):
        names.add("-shared")
    phase = next((name for name in _PRODUCTS if name in names), "")
    product = _PRODUCTS.get(phase, Product.PROGRAM)
    inputs = [posixpath.normpath(flag.value) for flag in flags if not flag.name]
    outputs = [posixpath.normpath(flag.value) for flag in flags if flag.name == "-o"]
    if not outputs and product in (Product.OBJECT, Product.DEVICE_CODE):
        ending = "o" if product is Product.OBJECT else phase.lstrip("-")
        outputs = [f"{posixpath.splitext(posixpath.basename(each))[0]}.{ending}" for each in inputs]
    options = [flag for flag in flags if flag.name]
    return Step(command, product, outputs or ["a.out"], inputs, options, compiler.lastgroup or "")
