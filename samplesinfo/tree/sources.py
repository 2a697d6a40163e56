"""The source files in a sample's folder, and which of them are programs."""

import os
import posixpath
import re
from collections.abc import Iterable

from samplesinfo.storage import store

SOURCE_ENDINGS = (".cu", ".cpp", ".cc", ".cxx", ".c")

_CANNOT_BE_CHECKED = re.compile(
    r"""
    \$                    # a variable
    | ://                 # a URL
    | ^[^*?]*+ [*?] .* /  # a wildcard for folders
    | ^//                 # a share, which Windows would reach out to
    """,
    re.VERBOSE | re.DOTALL,
)
_MAY_HAVE_MAIN = re.compile(rb"main\s*\(")
_TOKEN = re.compile(
    rb"""
    // (?: [^\n\\]++ | \\\r?\n? )*+ | /\* .*? (?: \*/ | \Z )                # comments
    | R" (?P<delimiter> \w{0,16} ) \( .*? (?: \) (?P=delimiter) " | \Z )  # a raw string
    | " (?: [^"\\\n]++ | \\. )*+ "? | ' (?: [^'\\\n] | \\. ){1,4} '       # other literals
    | \# [ \t]*+ (?: (?P<if> if ) | (?P<endif> endif ) | define (?: [^\n\\]++ | \\\r?\n? )*+ )
    | (?P<open> [{(] ) | (?P<close> [})] )
    | (?<! [\w:] ) (?P<main> main ) \s*+ \( [^;{}\#]{0,500}+ (?= \{ )
    | (?P<other_main> \b (?: (?: w | _t )? (?: main | WinMain ) | \w+_MAIN ) \s*+ (?= \( ) )
    """,
    re.VERBOSE | re.DOTALL,
)


def portable(path: str) -> str:
    """Return a path of a descriptor in its shortest form, with forward slashes."""
    return posixpath.normpath(path.replace("\\", "/"))


def is_absolute(path: str) -> bool:
    """Tell whether a path is absolute on POSIX or on Windows."""
    return path.startswith(("/", "\\")) or path[1:3] in (":/", ":\\")


def can_be_checked(path: str) -> bool:
    """Tell whether a descriptor's path is one that can be looked for on this machine."""
    return not _CANNOT_BE_CHECKED.search(path.replace("\\", "/"))


def must_exist(include_path: str, limits: Iterable[str | None]) -> bool:
    """Tell whether every checkout needs an include path, given its limits to a system or CPU."""
    return can_be_checked(include_path) and not is_absolute(include_path) and not any(limits)


def relative_path(path: str, start: str) -> str:
    """Return the way from `start` to `path` with forward slashes, or else the whole path."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # It is on another drive.
        return path.replace(os.sep, "/")


def names_in(folder: str) -> list[str]:
    """Return a folder's entries in order, or none if it cannot be listed."""
    try:
        return sorted(os.listdir(folder or os.curdir))
    except OSError:
        return []


def sources_in(folder: str) -> list[str]:
    """Return the sources in a folder and its `src`, from the folder and with forward slashes."""
    names = [*names_in(folder), *(f"src/{name}" for name in names_in(os.path.join(folder, "src")))]
    sources = (name for name in names if name.lower().endswith(SOURCE_ENDINGS))
    visible = (name for name in sources if not os.path.basename(name).startswith("."))
    return [name for name in visible if os.path.isfile(os.path.join(folder, name))]


def programs_among(folder: str, sources: Iterable[str]) -> list[str]:
    """Return the sources that define `main()`, or none unless there are several.

    A `main()` under `#if` does not count, as the build may well leave it out.
    """
    texts = {source: _text_of(folder, source) for source in sources}
    candidates = [source for source, text in texts.items() if _MAY_HAVE_MAIN.search(text)]
    if len(candidates) < 2:  # That is nearly always so, and spares reading each token.
        return []
    programs = [source for source in candidates if _defines_main(texts[source])]
    return programs if len(programs) > 1 else []


def may_be_a_program(folder: str, sources: Iterable[str]) -> bool:
    """Tell whether any source has a `main()`, be it under `#if`, for Windows or from a macro."""
    texts = (_text_of(folder, source) for source in sources)
    tokens = (token for text in texts for token in _TOKEN.finditer(text))
    return any(token["main"] or token["other_main"] for token in tokens)


def main_file(folder: str, sources: Iterable[str]) -> str:
    """Return the source with `main()`; of several or none, the one named like the folder."""
    name = os.path.basename(os.path.abspath(folder)).lower()

    def rank(source: str) -> tuple[bool, ...]:
        text = _text_of(folder, source)
        stem, ending = os.path.splitext(os.path.basename(source).lower())
        may_have_main = bool(_MAY_HAVE_MAIN.search(text))
        has_main = may_have_main and _defines_main(text)
        by_ending = (ending != each for each in SOURCE_ENDINGS)
        return not has_main, not may_have_main, stem != name, stem != "main", *by_ending

    return min(sources, key=rank)


def _text_of(folder: str, source: str) -> bytes:
    try:
        return store.read(os.path.join(folder, source))
    except OSError:  # The compiler will say so.
        return b""


def _defines_main(text: bytes) -> bool:
    """Tell whether `main()` is defined outside of any `#if`, class, namespace or macro call."""
    conditionals = brackets = 0
    for token in _TOKEN.finditer(text):
        match token.lastgroup:
            case "if" | "endif":
                conditionals += 1 if token["if"] else -1
            case "open" | "close" if conditionals == 0:
                brackets = max(brackets + (1 if token["open"] else -1), 0)
            case "main" if conditionals == brackets == 0:
                return True
    return False
