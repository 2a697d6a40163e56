"""One sample as a call of `cuda_sample`, which functions.cmake defines."""

import os
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TypeAlias

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.systems import cpu_family, is_cpu, system_family
from samplesinfo.cmakelists.flags import sort_flags, split_words
from samplesinfo.codec import layout_of_entry
from samplesinfo.errors import quoted
from samplesinfo.model import Entry, SearchPath
from samplesinfo.patterns import has_wildcard
from samplesinfo.sample import sources_in

KEYWORDS = frozenset(
    """
    FOLDER SMS FROM EXCLUDE ONLY FALLBACK_PTX SYSTEMS NEEDS PROGRAM TYPE SOURCES STATIC PTX TESTS
    SEPARABLE STANDARD DEFINITIONS NVCC_FLAGS HOST_FLAGS INCLUDE_PATHS LIBRARY_PATHS LIBRARIES
    """.split()  # noqa: SIM905 (a list would take twenty lines)
)
_FOUND_BY_CMAKE = {"OPENMP", "MPI"}
_NEED_NOTHING_INSTALLED = re.compile(
    r"CALLBACK | CDP | CPP\d+ | FP16 | IPC | M[BD]CG | ONLY-64-BIT | STREAM-PRIORITIES | UVM",
    re.VERBOSE,
)
_OTHER_VARIABLE = re.compile(
    r"\$\( (?! (?:CUDA_PATH|TARGET_OS|TARGET_ARCH) \) ) \w+ \)", re.VERBOSE
)
_NEEDS_NO_QUOTES = re.compile(r"[\w.+/=@%:,-]+", re.ASCII)
_LIBRARY_TYPES = ("dll", "lib")
_LINE_WIDTH = 100

_FOR_LISTS = str.maketrans({character: f"%{ord(character):02X}" for character in "%;@[\\]"})
_FOR_QUOTES = str.maketrans({'"': '\\"', "$": "\\$", "\n": "\\n", "\r": "\\r", "\t": "\\t"})

_Arguments: TypeAlias = dict[str, list[str] | bool]
"""By keyword, its values, or whether an option is given."""


def value(text: str) -> str:
    """Text as `_samples_text` reads it: with nothing in it that a list or the call would act on."""
    is_special = not text or text in KEYWORDS
    return f"%_{text}" if is_special else text.translate(_FOR_LISTS)


def argument(word: str) -> str:
    return word if _NEEDS_NO_QUOTES.fullmatch(word) else f'"{word.translate(_FOR_QUOTES)}"'


def safe_name(name: str) -> str:
    """As CMake takes it for a target. Two dots in a row are kept for a sample's other targets."""
    return re.sub(r"[^A-Za-z0-9_.+-]+|\.{2,}", "_", name).strip("._-+")[:100] or "sample"


class Call:
    """`base` is the real folder of the CMakeLists.txt. The entry, being large, is not kept."""

    def __init__(self, path: str, entry: Entry, base: str, known_needs: set[str]) -> None:
        self.path = path
        self.warnings: list[str] = []
        self._title = entry.title or entry.name
        self._real_folder = os.path.realpath(os.path.dirname(path))
        self.folder = _relative(self._real_folder, base)
        is_named = layout_of_entry(entry).is_named_after_folder
        self.program = safe_name(entry.name if is_named else os.path.basename(self._real_folder))
        if self.program in KEYWORDS:
            self.program = self.program.lower()
        self._flags = sort_flags(entry.cflags)
        self._arguments = (
            self._for_gpus(entry) | self._for_sources(entry) | self._for_settings(entry)
        )
        self._warn_of_the_rest(entry, known_needs)

    def text(self, target: str) -> str:
        lines = [_comment(self._title)]
        lines += [_comment(f"Note: {warning}") for warning in self.warnings]
        lines.append(f"cuda_sample({target}")
        for keyword, words in self._arguments.items():
            if words is True:
                lines.append(f"  {keyword}")
            elif words:
                lines += _wrapped(keyword, words)
        if target != self.program:
            lines.append(f"  PROGRAM {self.program}")
        return "\n".join(lines) + ")\n"

    def _for_gpus(self, entry: Entry) -> _Arguments:
        policy = entry.supported_sm_architectures.as_policy()
        systems = (_limits(env.platform, env.arch) for env in entry.supported_envs.env)
        return {
            "FOLDER": [value(self.folder)],
            "SMS": _codes(entry.sm_archs),
            "FROM": _codes([policy.lowest] if policy.lowest else []),
            "EXCLUDE": _codes(policy.exclude),
            "ONLY": _codes(policy.include),
            "FALLBACK_PTX": bool(entry.fallback_min_ptx),
            "SYSTEMS": list(dict.fromkeys("@".join(limits) for limits in systems if limits)),
            "NEEDS": list(map(value, entry.required_dependencies)),
        }

    def _for_sources(self, entry: Entry) -> _Arguments:
        sources = self._sources(entry)
        ptx = self._ptx(entry, sources)
        static = {}
        for library in entry.compilations:
            stem = posixpath.splitext(_portable(library.src or ""))[0]
            if source := _source_for(stem, sources):
                name = posixpath.splitext(posixpath.basename(_portable(library.target or stem)))[0]
                static[source] = safe_name(name)
            else:
                self.warnings.append(f"compilations: no source for {quoted(library.src)} is there")
        own = [source for source in sources if source != ptx and source not in static]
        if not own:
            self.warnings.append("sources: there is no source file, so the sample will be skipped")
        return {
            "TYPE": [entry.type] if entry.type in _LIBRARY_TYPES else [],
            "SOURCES": list(map(value, own)),
            "STATIC": [f"{value(source)}@{name}" for source, name in static.items()],
            "PTX": [ptx] if ptx else [],
            "SEPARABLE": entry.devicecompilation == "separate" or self._flags.is_separable,
        }

    def _for_settings(self, entry: Entry) -> _Arguments:
        flags = self._flags
        libraries = [_limited(each.name, each.os) for each in entry.libraries if not each.framework]
        tests = (
            [split_words(line) for line in entry.qatests]
            if entry.type not in _LIBRARY_TYPES
            else []
        )
        return {
            "STANDARD": [flags.standard] if flags.standard else [],
            "DEFINITIONS": self._definitions(entry),
            "NVCC_FLAGS": list(map(value, flags.nvcc)),
            "HOST_FLAGS": list(map(value, flags.host)),
            "INCLUDE_PATHS": self._paths("includepaths", entry.includepaths, flags.include_paths),
            "LIBRARY_PATHS": self._paths("librarypaths", entry.librarypaths, flags.library_paths),
            "LIBRARIES": [*filter(None, libraries), *map(value, flags.libraries)],
            "TESTS": [
                " ".join(value(w).replace(" ", "%20") for w in words) for words in tests if words
            ],
        }

    def _sources(self, entry: Entry) -> list[str]:
        ignored = {posixpath.normpath(_portable(name)) for name in entry.sources.ignore}
        wildcards = list(filter(has_wildcard, ignored))
        found = sources_in(self._real_folder)
        if not found and entry.primary_file:
            main = _portable(entry.primary_file)
            found = [main] if os.path.isfile(os.path.join(self._real_folder, main)) else []
        extra = [posixpath.normpath(_portable(name)) for name in entry.sources.extracompilation]

        def is_ignored(source: str) -> bool:
            names = (source, source.removeprefix("src/"))  # A bare name is for a file in src too.
            is_matched = any(fnmatchcase(name, each) for name in names for each in wildcards)
            return is_matched or not ignored.isdisjoint(names)

        return [source for source in dict.fromkeys([*found, *extra]) if not is_ignored(source)]

    def _ptx(self, entry: Entry, sources: list[str]) -> str | None:
        if entry.ptx is None:
            return None
        stem = _portable(entry.ptx).removesuffix(".cu")
        source = (
            _source_for(stem, [each for each in sources if each.endswith(".cu")]) or f"{stem}.cu"
        )
        if value(source) == source == argument(source):
            return source
        self.warnings.append(f"ptx: build tools cannot write a file named after {quoted(source)}")
        if source in sources:
            sources.remove(source)
        return None

    def _definitions(self, entry: Entry) -> list[str]:
        given = [text.strip().removeprefix("-D") for text in entry.additional_preprocessor]
        definitions = []
        for text in (*given, *self._flags.definitions):
            if not re.match(r"[A-Za-z_]\w*(?:$|[=(])", text) or "\n" in text or "\r" in text:
                self.warnings.append(f"additional_preprocessor: {quoted(text)} is not a definition")
            else:
                definitions.append(f"{text}=1" if text in KEYWORDS else value(text))
        return definitions

    def _paths(self, field: str, items: list[SearchPath], from_flags: list[str]) -> list[str]:
        paths = []
        for item in (*items, *(SearchPath(path=path) for path in from_flags)):
            # The target's file system is only set for a cross-compile, which CMake handles itself.
            path = _portable(item.path).replace("$(TARGET_FS)", "")
            if _OTHER_VARIABLE.search(path) and not os.path.exists(f"{self._real_folder}/{path}"):
                self.warnings.append(f"{field}: {quoted(item.path)} has an unknown variable")
            elif limited := _limited(path.rstrip("/") or "/", item.os, item.arch):
                paths.append(limited)
        return paths

    def _warn_of_the_rest(self, entry: Entry, known_needs: set[str]) -> None:
        for flag in self._flags.refused:
            self.warnings.append(f"cflags: {quoted(flag)} cannot be passed on, and is left out")
        for need in entry.required_dependencies:
            is_known = need.upper() in known_needs | _FOUND_BY_CMAKE
            if not is_known and not _NEED_NOTHING_INSTALLED.fullmatch(need.upper()):
                self.warnings.append(f"required_dependencies: {quoted(need)} is not looked for")
        if entry.postbuildevent.event:
            self.warnings.append("postbuildevent: its commands are not run; run them by hand")
        if entry.qatests and entry.type in _LIBRARY_TYPES:
            self.warnings.append("qatests: a library cannot be run")


def _relative(folder: str, base: str) -> str:
    try:
        return os.path.relpath(folder, base).replace(os.sep, "/")
    except ValueError:  # It is on another drive.
        return folder.replace(os.sep, "/")


def _portable(path: str) -> str:
    return path.replace("\\", "/")


def _codes(archs: Iterable[SmArch]) -> list[str]:
    return [arch.code for arch in sorted(set(archs))]


def _source_for(stem: str, sources: list[str]) -> str | None:
    stems = {posixpath.splitext(source)[0]: source for source in reversed(sources)}
    return stems.get(stem) or stems.get(f"src/{stem}")


def _limits(*names: str | None) -> list[str]:
    """The system first, and then the CPU, whichever way round the file has them."""
    given = sorted(filter(None, names), key=is_cpu)
    families = (cpu_family(name) if is_cpu(name) else system_family(name) for name in given)
    return list(dict.fromkeys(map(value, families)))


def _limited(text: str, *names: str | None) -> str | None:
    """None for what only macOS takes, which has no CUDA."""
    limits = _limits(*names)
    return None if "mac" in limits else "@".join([value(text), *limits])


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in " ".join(text.split()))[:200]


def _wrapped(keyword: str, words: list[str]) -> list[str]:
    lines = [f"  {keyword} {argument(words[0])}"]
    for word in map(argument, words[1:]):
        if len(lines[-1]) + len(word) < _LINE_WIDTH - 1:
            lines[-1] += f" {word}"
        else:
            lines.append(f"    {word}")
    return lines
