"""Read an nvcc command line: its options, each with its value, and its files."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple


class Purpose(Enum):
    """What an option is for. The first six choose what nvcc makes; of two, the later one wins."""

    PROGRAM = auto()
    SHARED_LIBRARY = auto()
    STATIC_LIBRARY = auto()
    OBJECT = auto()
    DEVICE_CODE = auto()
    PREPROCESSING = auto()
    OUTPUT = auto()
    SMS = auto()
    HOST_COMPILER = auto()
    HOUSEKEEPING = auto()  # It serves the build tool, or says what is so anyway.
    SEARCHING = auto()
    LINKING = auto()
    COMPILING = auto()


# The options that we act on, each with its long name. That ends in "=" if it takes a value.
_OPTIONS = {
    Purpose.PROGRAM: {"-link": "--link", "-run": "--run"},
    Purpose.SHARED_LIBRARY: {"-shared": "--shared"},
    Purpose.STATIC_LIBRARY: {"-lib": "--lib"},
    Purpose.OBJECT: {
        "-c": "--compile",
        "-dc": "--device-c",
        "-dlink": "--device-link",
        "-dw": "--device-w",
    },
    Purpose.DEVICE_CODE: {"-cubin": "--cubin", "-fatbin": "--fatbin", "-ptx": "--ptx"},
    Purpose.PREPROCESSING: {
        "-E": "--preprocess",
        "-M": "--generate-dependencies",
        "-MM": "--generate-nonsystem-dependencies",
        "-cuda": "--cuda",
    },
    Purpose.OUTPUT: {
        "-MF": "--dependency-output=",
        "-MT": "--dependency-target-name=",
        "-ltoir": "--ltoir",
        "-o": "--output-file=",
        "-odir": "--output-directory=",
    },
    Purpose.SMS: {
        "-arch": "--gpu-architecture=",
        "-code": "--gpu-code=",
        "-gencode": "--generate-code=",
    },
    Purpose.HOST_COMPILER: {"-ccbin": "--compiler-bindir="},
    Purpose.HOUSEKEEPING: {
        "-MD": "--generate-dependencies-with-compile",
        "-MMD": "--generate-nonsystem-dependencies-with-compile",
        "-MP": "--generate-dependency-targets",
        "-m": "--machine=",
        "-m64": "--m64",
        "-t": "--threads=",
    },
    Purpose.SEARCHING: {"-I": "--include-path=", "-isystem": "--system-include="},
    Purpose.LINKING: {
        "-L": "--library-path=",
        "-Xlinker": "--linker-options=",
        "-Xnvlink": "--nvlink-options=",
        "-cudart": "--cudart=",
        "-l": "--library=",
        "-rdc": "--relocatable-device-code=",
    },
    Purpose.COMPILING: {
        "-D": "--define-macro=",
        "-G": "--device-debug",
        "-O": "--optimize=",
        "-Ofc": "--Ofast-compile=",
        "-U": "--undefine-macro=",
        "-Xarchive": "--archive-options=",
        "-Xcompiler": "--compiler-options=",
        "-Xcudafe": "-Xcudafe=",
        "-Xfatbin": "-Xfatbin=",
        "-Xptxas": "--ptxas-options=",
        "-default-stream": "--default-stream=",
        "-dlto": "--dlink-time-opt",
        "-ewp": "--extensible-whole-program",
        "-g": "--debug",
        "-include": "--pre-include=",
        "-lineinfo": "--generate-line-info",
        "-optf": "--options-file=",
        "-pg": "--profile",
        "-std": "--std=",
        "-w": "--disable-warnings",
        "-x": "--x=",
    },
}
_PURPOSES = {short: purpose for purpose, names in _OPTIONS.items() for short in names}
_LONG_NAMES = {short: long for names in _OPTIONS.values() for short, long in names.items()}
_WITH_A_VALUE = {short for short, long in _LONG_NAMES.items() if long.endswith("=")}
_SWITCHES = _LONG_NAMES.keys() - _WITH_A_VALUE
_SHORT_NAMES = {
    **{name: short for short, long in _LONG_NAMES.items() for name in (short, long.rstrip("="))},
    **dict.fromkeys(["-lto", "--lto"], "-dlto"),
    "-ldir": "-ldir",  # It is not the library "dir".
}
_ATTACHED_VALUE = re.compile(
    r"(?P<name> -[DILOUl] | -t(?=\d) ) (?P<value> .+ )", re.VERBOSE | re.DOTALL
)
_INPUT_FILE = re.compile(
    r".* \. (?: cu | c | cc | cpp | cxx | o | obj | a | lib | so[.\d]* )",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


class Flag(NamedTuple):
    """An option with its value, or a file."""

    name: str
    """The short name of an option that we know, any other option as it is, or "" for a file."""
    value: str
    words: tuple[str, ...]
    """How it was written."""

    @property
    def purpose(self) -> Purpose:
        return _PURPOSES.get(self.name, Purpose.COMPILING)

    @property
    def items(self) -> list[str]:
        """The parts of the value, which nvcc splits at each comma that is not quoted or escaped."""
        if len(self.value) > 2 and self.value[0] == self.value[-1] == '"':
            return [self.value[1:-1]]
        return [part.replace("\\,", ",") for part in re.split(r"(?<!\\),", self.value) if part]

    @property
    def passed_on(self) -> list[str]:
        """The words that an option such as `-Xcompiler "-Wall -g",-O2` hands to its tool."""
        return [word for item in self.items for word in item.split()]

    def __str__(self) -> str:
        return " ".join(self.words)


def split_words(line: str) -> list[str]:
    """Split a line as a shell does, except that a backslash is text, since paths have them."""
    if '"' not in line and "'" not in line:
        return line.split()
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:  # A lone quote is text too.
        return line.split()


def read_flags(words: Iterable[str]) -> list[Flag]:
    """Return the flags among some words. `-Xlinker -rpath -Xlinker lib` and its like are one."""
    flags: list[Flag] = []
    for flag in _each_flag(words):
        is_operand = flag.name in ("-Xcompiler", "-Xlinker") and not flag.value.startswith("-")
        if is_operand and flags and flags[-1].name == flag.name and _is_one_option(flags[-1].value):
            option = flags.pop()
            flag = Flag(flag.name, f"{option.value},{flag.value}", option.words + flag.words)
        flags.append(flag)
    return flags


def gpu_code_of(flags: Sequence[Flag]) -> list[str]:
    """Return what one run of nvcc makes for GPUs, such as sm_80, or compute_80 for PTX alone.

    `-code` adds up and takes the place of `-arch`, of which only the last counts.
    """
    archs = [flag.value for flag in flags if flag.name == "-arch"]
    codes = [flag.value for flag in flags if flag.name == "-code"] or archs[-1:]
    codes += [re.sub(r"arch=\w+", "", flag.value) for flag in flags if flag.name == "-gencode"]
    return re.findall(r"(?:sm|compute|lto)_\w+", " ".join(codes))


def _is_one_option(text: str) -> bool:
    return text.startswith("-") and "," not in text


def _each_flag(words: Iterable[str]) -> Iterator[Flag]:
    waiting = list(words)[::-1]
    while waiting:
        word = waiting.pop()
        written_name, equals, value = word.partition("=")
        name = _SHORT_NAMES.get(written_name)
        if not word.startswith("-"):
            yield Flag("", word, (word,))
        elif name is None and (attached := _ATTACHED_VALUE.fullmatch(word)):
            yield Flag(attached["name"], attached["value"], (word,))
        elif equals or name in _SWITCHES or not waiting:
            yield Flag(name or written_name, value, (word,))
        elif name in _WITH_A_VALUE or _looks_like_a_value(waiting[-1]):
            value = waiting.pop()
            yield Flag(name or word, value, (word, value))
        else:
            yield Flag(name or word, "", (word,))


def _looks_like_a_value(word: str) -> bool:
    """Tell whether a word belongs to the option before it, where we do not know that option."""
    return not word.startswith("-") and not _INPUT_FILE.fullmatch(word)
