"""Find the files that a build file includes, without evaluating it."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from glob import glob
from itertools import islice

from samplesinfo.errors import MAX_DEPTH
from samplesinfo.text import unique
from samplesinfo.tree import git
from samplesinfo.tree.names import FileKind

# These are not compiled here, as most runs take no build files.
_MAKE_INCLUDE = r"include [ \t]++ ( (?: [^\r\n\#\\] | \\\r?\n )*+ )"
_MAKE_ASSIGNMENT = r"(?m) ^ [\ufeff \t]*+ (\w++) [ \t]*+ [:?+]*+ = ([^\r\n\#]*+)"
_CMAKE_INCLUDE = r"""(?im) ^ [^\#\n]*? \b (include | add_subdirectory) \s* \( \s* "? ([^\s")]+)"""
_MSBUILD_IMPORT = r"""<Import \s [^<>]*? Project \s*=\s* ["'] ([^"']+)"""
_INNERMOST_REFERENCE = r"(?x) \$[({] ([^(){}]*) [)}]"
_NOT_A_BUILD_FILE = r"""(?i)
    \. (?: d | deps? | depend | pl?o | [ch](?:pp)? | cc | cuh? ) $  # a compiler's output, or input
    | (?: ^ | / ) (?: Microsoft\. | CUDA[ ] ) [^/]* $               # it comes with Visual Studio
    | (?: ^ | / ) (?= [^/]* \* ) (?: \w? [^\w/] )* \w? $            # its name is all but unknown
"""
_FOLDERS_TRIED = 4
_LONGEST_AFFIX = 255


def included_paths(text: str, kind: FileKind, folder: str) -> list[str]:
    """Return the real path of each file that a build file in this folder may include.

    A variable stands for any text, and one that starts a path for this folder or one above it:

        include $(TOP)/make/$(COMPILER).inc
    """
    names = unique(_included_names(text, kind))
    paths = (path for name in names for path in _matches(name, folder))
    return unique(os.path.realpath(path) for path in paths if os.path.isfile(path))


def _included_names(text: str, kind: FileKind) -> Iterator[str]:
    if kind is FileKind.MAKEFILE:
        yield from _names_in_makefile(text)
    elif kind is FileKind.CMAKE:
        for command, argument in re.findall(_CMAKE_INCLUDE, text, re.VERBOSE):
            name = _with_wildcards(argument)
            if command.lower() == "add_subdirectory":
                yield f"{name}/CMakeLists.txt"
            else:
                yield name if "." in name else f"*/{name}.cmake"  # A module.
    elif kind is FileKind.VCXPROJ:
        for name in re.findall(_MSBUILD_IMPORT, text, re.VERBOSE):
            # The value in `$(SolutionDir)a.props` ends with a separator.
            yield re.sub(r"^\*/?", "*/", _with_wildcards(name.replace("\\", "/")))


def _names_in_makefile(text: str) -> Iterator[str]:
    """Yield the names after each `include`, also with each value that a variable in them has."""
    for directive in re.finditer(_MAKE_INCLUDE, text, re.VERBOSE):
        before = text[max(directive.start() - 80, 0) : directive.start()].rpartition("\n")[2]
        if before.lstrip("\ufeff \t") in ("", "-", "s"):
            names = directive[1].replace("\\", " ")
            yield from _with_wildcards(names).split()
            for variable in re.finditer(r"\$[({](\w+)[)}]", names):
                for value in _values_in(text).get(variable[1], ()):
                    yield from _with_wildcards(names.replace(variable[0], value)).split()


@lru_cache(maxsize=1)
def _values_in(makefile: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in re.findall(_MAKE_ASSIGNMENT, makefile, re.VERBOSE):
        values.setdefault(name, []).append(value.strip())
    return values


def _with_wildcards(name: str) -> str:
    """Return a name with `*` for each variable or call, from the innermost outwards."""
    for _ in range(min(name.count("$"), MAX_DEPTH)):
        name = re.sub(_INNERMOST_REFERENCE, lambda call: _result_of(call[1]), name)
    return name


def _result_of(call: str) -> str:
    """Return patterns for what is in `$(...)`: `addsuffix .inc,a b` gives `a.inc b.inc`."""
    function, _, arguments = call.partition(" ")
    match function, *arguments.split(","):
        case "wildcard" | "abspath" | "realpath" | "sort" | "strip", names:
            return names
        case "addprefix", prefix, names:
            return " ".join(prefix[:_LONGEST_AFFIX] + name for name in names.split())
        case "addsuffix", suffix, names:
            return " ".join(name + suffix[:_LONGEST_AFFIX] for name in names.split())
        case ("foreach", _, _, each) | ("patsubst", _, each, _):
            return each.replace("%", "*")
    return call.partition(":%=")[2].replace("%", "*") or "*"


def _matches(name: str, folder: str) -> list[str]:
    """Return the paths that match a name, from the nearest folder that has any."""
    if re.search(_NOT_A_BUILD_FILE, name, re.VERBOSE) or name.count("*") > 3 or "\0" in name:
        return []
    # make looks from where it was started, which for an included file is often further up.
    relative = name.removeprefix("*/")
    looks_up = "/" in name and "*" not in os.path.dirname(relative)
    starts = islice(git.upwards(os.path.abspath(folder)), _FOLDERS_TRIED if looks_up else 1)
    for start, pattern in [*((start, relative) for start in starts), (folder, name)]:
        if found := glob(pattern, root_dir=start):
            return [os.path.join(start, each) for each in sorted(found)]
    return []
