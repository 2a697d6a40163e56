"""Spell text as the arguments of `cuda_sample`, so that it stays text, and read it back."""

import re
from typing import TypeAlias
from urllib.parse import unquote

KEYWORDS = frozenset(
    """
    ALL_CUDA DEFINITIONS DEVICE_LINK DEVICE_LINK_FLAGS EXCLUDE FALLBACK_PTX FOLDER FROM HEADERS
    HOST_FLAGS INCLUDE_PATHS LABELS LIBRARIES LIBRARY_PATHS LINK_FLAGS LTO NVCC_FLAGS ODD_ENDINGS
    ONLY PACKAGES PROGRAM PTX RUNTIME SEPARABLE SIBLINGS SKIP SMS SOURCES STANDARD STATIC SUBFOLDER
    SYSTEMS SYSTEM_INCLUDE_PATHS TESTS TYPE
    """.split()  # noqa: SIM905 (a list would take a line for each)
)
_NEEDS_NO_QUOTES = re.compile(r"[\w.+/=@%:,-]+", re.ASCII)
_LINE_WIDTH = 100

_FOR_LISTS = str.maketrans({character: f"%{ord(character):02X}" for character in "%;@[\\]"})
_FOR_QUOTES = str.maketrans({'"': '\\"', "$": "\\$", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

Arguments: TypeAlias = dict[str, list[str] | bool]
"""By keyword, its values, or whether an option is given."""


def value(text: str) -> str:
    """Encode text for `_samples_text`, with nothing left that a list or the call would act on."""
    is_special = not text or text in KEYWORDS
    return f"%_{text}" if is_special else text.translate(_FOR_LISTS)


def argument(word: str) -> str:
    return word if _NEEDS_NO_QUOTES.fullmatch(word) else f'"{word.translate(_FOR_QUOTES)}"'


def text_of(spelling: str) -> str:
    """Undo `value` and `argument`, given an argument without its quotes."""
    word = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), spelling)
    return unquote(word.removeprefix("%_"), errors="surrogateescape")


def safe_name(name: str) -> str:
    """Return a name that CMake takes for a target.

    It never has two dots in a row, which are kept for a sample's further targets.
    """
    return re.sub(r"[^A-Za-z0-9_.+-]+|\.{2,}", "_", name).strip("._-+")[:100] or "sample"


def call_text(target: str, arguments: Arguments) -> str:
    """Return a call of `cuda_sample`, in which each keyword that is given starts a line."""
    lines = [f"cuda_sample({target}"]
    for keyword, words in arguments.items():
        if words is True:
            lines.append(f"  {keyword}")
        elif words:
            lines.append(f"  {keyword} {argument(words[0])}")
            for word in map(argument, words[1:]):
                if len(lines[-1]) + len(word) < _LINE_WIDTH - 1:
                    lines[-1] += f" {word}"
                else:
                    lines.append(f"    {word}")
    return "\n".join(lines) + ")"
