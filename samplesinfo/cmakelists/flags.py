"""Sort a descriptor's nvcc flags by what CMake has to do with each."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

_WITH_A_VALUE = re.compile(
    r"""
    (?P<short> -[DIlL] ) (?P<attached> .* )
    | (?P<name> --? [\w-]+ ) (?: = (?P<value> .* ) )?
    """,
    re.VERBOSE | re.DOTALL,
)
_MEANINGS = {
    **dict.fromkeys(["-D", "--define-macro"], "define"),
    **dict.fromkeys(["-I", "--include-path"], "include"),
    **dict.fromkeys(["-l", "--library"], "link"),
    **dict.fromkeys(["-L", "--library-path"], "search"),
    **dict.fromkeys(["-Xcompiler", "--compiler-options"], "host"),
    **dict.fromkeys(["-std", "--std"], "standard"),
    **dict.fromkeys(["-rdc", "--relocatable-device-code"], "separable"),
    **dict.fromkeys(["-include", "--pre-include"], "-include"),
    **dict.fromkeys(["-x", "--x"], "refused"),
    **dict.fromkeys(["-Xlinker", "--linker-options"], "refused"),
    **dict.fromkeys(["-arch", "--gpu-architecture", "-code", "--gpu-code"], "refused"),
    **dict.fromkeys(["-gencode", "--generate-code"], "refused"),
}
# nvcc runs its tools through a shell, and pastes flags into their command lines as they are.
_ACTS_IN_A_SHELL = re.compile(r"""[;&|<>()$`"'\n]""")
_STANDARDS = {
    **dict.fromkeys(["98", "03", "0x", "11"]),  # Every sample gets at least C++11.
    "1y": "14",
    "1z": "17",
    "2a": "20",
    **{year: year for year in ("14", "17", "20", "23")},
}


@dataclass
class Flags:
    nvcc: list[str] = field(default_factory=list)
    host: list[str] = field(default_factory=list)
    """For .cpp and .c files, which CMake gives straight to the host compiler."""
    definitions: list[str] = field(default_factory=list)
    include_paths: list[str] = field(default_factory=list)
    library_paths: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    standard: str | None = None
    is_separable: bool = False
    refused: list[str] = field(default_factory=list)
    """Those for the linker, against CMake's own choices, or that nvcc's shell would act on."""


def split_words(line: str) -> list[str]:
    """As a shell does, but a backslash is text, since paths have them."""
    if '"' not in line and "'" not in line:
        return line.split()
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:  # A lone quote is text too.
        return line.split()


def sort_flags(items: Iterable[str]) -> Flags:
    flags = Flags()
    words = iter([word for item in items for word in split_words(item)])
    for word in words:
        match = _WITH_A_VALUE.fullmatch(word)
        is_nvccs_own = word.startswith(("-lineinfo", "-link", "-lib", "-lto", "-ldir"))
        meaning = _MEANINGS.get(match["short"] or match["name"]) if match else None
        if match and meaning and not is_nvccs_own:
            _note(flags, meaning, word, match["attached"] or match["value"] or next(words, ""))
        elif word in ("-dc", "--device-c"):
            flags.is_separable = True
        elif _ACTS_IN_A_SHELL.search(word) or word in ("-dlto", "--dlink-time-opt"):
            flags.refused.append(word)
        else:
            flags.nvcc.append(word)
            if re.fullmatch(r"-O[0-3]|-g|-U\w+", word):
                flags.host.append(word)
    return flags


def _note(flags: Flags, meaning: str, word: str, value: str) -> None:
    match meaning:
        case "define":
            flags.definitions += _parted(value)
        case "include":
            flags.include_paths += _parted(value)
        case "link":
            flags.libraries += _parted(value)
        case "search":
            flags.library_paths += _parted(value)
        case "host":
            _note_host_flags(flags, value.replace(",", " ").split())
        case "-include" if not _ACTS_IN_A_SHELL.search(value):
            for header in _parted(value):
                flags.nvcc += ["-include", header]
                flags.host += ["-include", header]
        case "standard" if (year := value.rpartition("+")[2]) in _STANDARDS:
            flags.standard = _STANDARDS[year]
        case "separable":
            flags.is_separable = value == "true"
        case _:
            flags.refused.append(word if word.endswith(value) else f"{word} {value}")


def _parted(value: str) -> list[str]:
    """nvcc parts a value at each comma that has no backslash before it."""
    return [part.replace("\\,", ",") for part in re.split(r"(?<!\\),", value) if part]


def _note_host_flags(flags: Flags, words: list[str]) -> None:
    for word in words:
        if re.search(r"""["'\\]""", word):  # nvcc would take these out of any quotes.
            flags.refused.append(f"-Xcompiler {word}")
        else:
            flags.host.append(word)
            flags.nvcc.append(f"-Xcompiler={shlex.quote(word)}")
