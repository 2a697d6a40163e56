"""Read an nvcc command line: its options, each with its value, and its files."""

import re
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

# The options that take a value and that we act on: the long name, by the short one.
_WITH_A_VALUE = {
    "-D": "--define-macro",
    "-I": "--include-path",
    "-L": "--library-path",
    "-MF": "--dependency-output",
    "-MT": "--dependency-target-name",
    "-O": "--optimize",
    "-Ofc": "--Ofast-compile",
    "-U": "--undefine-macro",
    "-Xarchive": "--archive-options",
    "-Xcompiler": "--compiler-options",
    "-Xcudafe": "-Xcudafe",
    "-Xfatbin": "-Xfatbin",
    "-Xlinker": "--linker-options",
    "-Xnvlink": "--nvlink-options",
    "-Xptxas": "--ptxas-options",
    "-arch": "--gpu-architecture",
    "-ccbin": "--compiler-bindir",
    "-code": "--gpu-code",
    "-cudart": "--cudart",
    "-default-stream": "--default-stream",
    "-gencode": "--generate-code",
    "-include": "--pre-include",
    "-isystem": "--system-include",
    "-l": "--library",
    "-m": "--machine",
    "-o": "--output-file",
    "-odir": "--output-directory",
    "-optf": "--options-file",
    "-rdc": "--relocatable-device-code",
    "-std": "--std",
    "-t": "--threads",
    "-x": "--x",
}
_SWITCHES = {
    "-E": "--preprocess",
    "-M": "--generate-dependencies",
    "-MD": "--generate-dependencies-with-compile",
    "-MM": "--generate-nonsystem-dependencies",
    "-MMD": "--generate-nonsystem-dependencies-with-compile",
    "-MP": "--generate-dependency-targets",
    "-G": "--device-debug",
    "-c": "--compile",
    "-cubin": "--cubin",
    "-cuda": "--cuda",
    "-dc": "--device-c",
    "-dlink": "--device-link",
    "-dlto": "--dlink-time-opt",
    "-dw": "--device-w",
    "-ewp": "--extensible-whole-program",
    "-fatbin": "--fatbin",
    "-g": "--debug",
    "-lib": "--lib",
    "-lineinfo": "--generate-line-info",
    "-link": "--link",
    "-ltoir": "--ltoir",
    "-m64": "--m64",
    "-pg": "--profile",
    "-ptx": "--ptx",
    "-run": "--run",
    "-shared": "--shared",
    "-w": "--disable-warnings",
}
_SHORT_NAMES = {
    **{
        name: short for short, long in (_WITH_A_VALUE | _SWITCHES).items() for name in (short, long)
    },
    "-lto": "-dlto",
    "--lto": "-dlto",
    "-ldir": "-ldir",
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
    def items(self) -> list[str]:
        """The parts of the value, which nvcc splits at each comma that is not quoted or escaped."""
        if len(self.value) > 2 and self.value[0] == self.value[-1] == '"':
            return [self.value[1:-1]]
        return [part.replace("\\,", ",") for part in re.split(r"(?<!\\),", self.value) if part]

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
