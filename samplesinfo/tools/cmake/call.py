"""One sample as a call of `cuda_sample`, which templates/functions.cmake defines."""

import os
import re
from collections.abc import Iterable

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.systems import cpu_family, is_cpu, system_family
from samplesinfo.builds.nvcc_flags import split_words
from samplesinfo.codec import layout_of_entry
from samplesinfo.errors import quoted
from samplesinfo.model import Entry, SearchPath
from samplesinfo.text import unique
from samplesinfo.tools.cmake.clone import Clone
from samplesinfo.tools.cmake.compile_options import RUNTIMES, Flags
from samplesinfo.tools.cmake.needs import Needs
from samplesinfo.tools.cmake.quoting import KEYWORDS, Arguments, call_text, safe_name, value
from samplesinfo.tools.cmake.source_plan import LIBRARY_TYPES, SourcePlan
from samplesinfo.tree.sources import SOURCE_ENDINGS, is_absolute, relative_path

_OTHER_VARIABLE = re.compile(
    r"\$\( (?! (?:CUDA_PATH|TARGET_OS|TARGET_ARCH) \) ) \w+ \)", re.VERBOSE
)


class Call:
    """The arguments for one sample. The entry, being large, is not kept.

    `base` is the real folder of the CMakeLists.txt. What depends on the other samples is set
    later: `target`, `shares_its_name`, and which of `libraries` are `siblings`.
    """

    def __init__(self, path: str, entry: Entry, base: str, clone: Clone) -> None:
        self.path = path
        self.warnings: list[str] = []
        self.absent_folders: list[str] = []
        """Warnings too, but not for the file, which must be the same in every checkout."""
        self._title = entry.title or entry.name
        self._real_folder = os.path.realpath(os.path.dirname(path))
        self.folder = relative_path(self._real_folder, base)
        is_named = layout_of_entry(entry).is_named_after_folder
        self.program = safe_name(entry.name if is_named else os.path.basename(self._real_folder))
        self.is_library = entry.type in LIBRARY_TYPES
        self.target = self.program
        self.shares_its_name = False
        self.siblings: list[str] = []

        self._flags = Flags(self._real_folder)
        self._flags.add(entry.cflags)
        self._needs = Needs(entry.required_dependencies)
        self.libraries = self._libraries(entry)
        sources = SourcePlan(entry, self._real_folder, clone)
        self.warnings += sources.warnings
        if self.is_library and any(source.startswith("src/") for source in sources.own):
            self._flags.include_paths.append("src")  # For the samples that link it.
        self._arguments = self._own_arguments(entry, sources)
        self._warn_of_the_rest(entry)

    def arguments(self) -> Arguments:
        # A library that shares its name is named after its target, to stay in the one lib folder.
        keeps_name = self.target != self.program and not (self.is_library and self.shares_its_name)
        return self._arguments | {
            "PROGRAM": [value(self.program)] if keeps_name else [],
            "SUBFOLDER": [self.target] if keeps_name and self.shares_its_name else [],
        }

    def text(self) -> str:
        notes = [f"Note: {warning}" for warning in self.warnings]
        comments = map(_comment, [self._title, *notes])
        return "\n".join([*comments, call_text(self.target, self.arguments())]) + "\n"

    def _own_arguments(self, entry: Entry, sources: SourcePlan) -> Arguments:
        """Return all but those that depend on the target's name, in the order of the call."""
        flags, needs = self._flags, self._needs
        policy = entry.supported_sm_architectures.as_policy()
        systems = (_limits(env.platform, env.arch) for env in entry.supported_envs.env)
        tests = [] if self.is_library else filter(None, map(split_words, entry.qatests))
        return {
            "FOLDER": [value(self.folder)],
            "SMS": _codes(entry.sm_archs),
            "FROM": _codes([policy.lowest] if policy.lowest else []),
            "EXCLUDE": _codes(policy.exclude),
            "ONLY": _codes(policy.include),
            "FALLBACK_PTX": bool(entry.fallback_min_ptx),
            "SYSTEMS": _unique("@".join(limits) for limits in systems),
            "TYPE": [str(entry.type)] if self.is_library else [],
            "SKIP": [value(sources.obstacle)] if sources.obstacle else [],
            "SOURCES": _values(sources.own),
            "ODD_ENDINGS": not all(source.endswith(SOURCE_ENDINGS) for source in sources.own),
            "STATIC": [f"{value(source)}@{name}" for source, name in sources.static.items()],
            "PTX": [sources.ptx] if sources.ptx else [],
            "SEPARABLE": entry.devicecompilation == "separate" or flags.is_separable,
            "LTO": flags.has_lto,
            "ALL_CUDA": flags.is_all_cuda,
            "STANDARD": [flags.standard] if flags.standard else [],
            "DEFINITIONS": self._definitions(entry),
            "NVCC_FLAGS": _values(flags.nvcc),
            "HOST_FLAGS": _values(flags.host),
            "INCLUDE_PATHS": self._paths("includepaths", entry.includepaths, flags.include_paths),
            "SYSTEM_INCLUDE_PATHS": self._paths("includepaths", [], flags.system_include_paths),
            "HEADERS": _unique(needs.headers),
            "DEVICE_LINK": flags.needs_device_link,
            "DEVICE_LINK_FLAGS": _values(flags.device_link),
            "LINK_FLAGS": _values(flags.link),
            "RUNTIME": [flags.runtime] if flags.runtime else [],
            "PACKAGES": _unique(needs.packages),
            "LIBRARY_PATHS": self._paths("librarypaths", entry.librarypaths, flags.library_paths),
            "LIBRARIES": self.libraries,  # `arrange` moves some from this list to the next.
            "SIBLINGS": self.siblings,
            "LABELS": _values([*entry.required_dependencies, *needs.labels]),
            "TESTS": [" ".join(value(w).replace(" ", "%20") for w in words) for words in tests],
        }

    def _libraries(self, entry: Entry) -> list[str]:
        """Return those that are named, and then those that the dependencies imply."""
        listed = [_limited(each.name, each.os) for each in entry.libraries if not each.framework]
        libraries = _unique([*listed, *_values(self._flags.libraries)])
        for implied in self._needs.libraries:
            name = implied.partition("@")[0]
            if {implied, name, f"{name}_static"}.isdisjoint(libraries):
                libraries.append(implied)
        for library in libraries:
            self._flags.runtime = self._flags.runtime or RUNTIMES.get(library.partition("@")[0])
        return [library for library in libraries if library.partition("@")[0] not in RUNTIMES]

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
            path = item.path.replace("\\", "/").replace("$(TARGET_FS)", "")
            is_there = os.path.exists(os.path.join(self._real_folder, path))
            if _OTHER_VARIABLE.search(path) and not is_there:
                self.warnings.append(f"{field}: {quoted(item.path)} has an unknown variable")
                continue
            is_in_the_tree = not (item.os or item.arch or "$" in path or is_absolute(path))
            if field == "includepaths" and is_in_the_tree and not is_there:
                cause = f"{quoted(item.path)} is not there"
                self.absent_folders.append(f"{field}: {cause}; correct or remove it")
            paths.append(_limited(path.rstrip("/") or "/", item.os, item.arch))
        return _unique(paths)

    def _warn_of_the_rest(self, entry: Entry) -> None:
        self.warnings += self._flags.warnings
        for need in self._needs.unknown:
            self.warnings.append(f"required_dependencies: {quoted(need)} is not looked for")
        if entry.postbuildevent.event:
            self.warnings.append("postbuildevent: its commands are not run; run them by hand")
        if entry.qatests and self.is_library:
            self.warnings.append("qatests: a library cannot be run")


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in " ".join(text.split()))[:200]


def _values(texts: Iterable[str]) -> list[str]:
    return list(map(value, texts))


def _unique(items: Iterable[str | None]) -> list[str]:
    return unique(filter(None, items))


def _codes(archs: Iterable[SmArch]) -> list[str]:
    return [arch.code for arch in sorted(set(archs))]


def _limits(*names: str | None) -> list[str]:
    """Return the system first, and then the CPU, whichever way round the file has them."""
    given = sorted(filter(None, names), key=is_cpu)
    families = (cpu_family(name) if is_cpu(name) else system_family(name) for name in given)
    return _unique(map(value, families))


def _limited(text: str, *names: str | None) -> str | None:
    """Return a value with its limits, or None if it is only for macOS, which has no CUDA."""
    limits = _limits(*names)
    return None if "mac" in limits else "@".join([value(text), *limits])
