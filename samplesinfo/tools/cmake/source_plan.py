"""Decide what becomes of each source file of a sample."""

import os
import posixpath
from fnmatch import fnmatchcase

from samplesinfo.errors import quoted
from samplesinfo.model import Entry
from samplesinfo.text import unique
from samplesinfo.tools.cmake.clone import Clone
from samplesinfo.tools.cmake.quoting import argument, safe_name, value
from samplesinfo.tree.patterns import has_wildcard
from samplesinfo.tree.sources import SOURCE_ENDINGS, main_file, portable, programs_among, sources_in

LIBRARY_TYPES = ("dll", "lib")


class SourcePlan:
    """A sample's sources by their use. Paths start from its folder, and have forward slashes.

    Attributes:
        own: Those that are compiled into the program or library.
        static: Those that go into a static library first, each with that library's name.
        ptx: The one that the program loads when it runs.
        obstacle: Why the sample cannot be built, if it cannot.
    """

    def __init__(self, entry: Entry, folder: str, clone: Clone) -> None:
        self._entry = entry
        self._folder = folder
        self._clone = clone
        self.warnings: list[str] = []
        self.own = self._all_sources()
        self.ptx = self._take_ptx()
        self.static = self._take_static()
        if entry.type not in LIBRARY_TYPES:
            self._leave_out_other_programs()
        self.obstacle = self._obstacle()
        if self.obstacle:
            self.warnings.append(f"sources: the sample will be skipped, as {self.obstacle}")
            self.own, self.ptx, self.static = [], None, {}

    def _all_sources(self) -> list[str]:
        entry = self._entry
        ignored = set(map(portable, entry.sources.ignore))
        wildcards = list(filter(has_wildcard, ignored))
        named = _named_sources(entry)
        found = [
            source
            for source in sources_in(self._folder)
            if self._clone.takes(self._folder, source, is_named=source in named)
        ]
        if not found and entry.primary_file and self._exists(portable(entry.primary_file)):
            found = [portable(entry.primary_file)]
        extra = map(portable, entry.sources.extracompilation)

        def is_ignored(source: str) -> bool:
            bare = source.removeprefix("src/")
            if source in ignored or (bare in ignored and not self._exists(bare)):
                return True
            return any(fnmatchcase(name, each) for name in (source, bare) for each in wildcards)

        return [source for source in unique([*found, *extra]) if not is_ignored(source)]

    def _take_ptx(self) -> str | None:
        if self._entry.ptx is None:
            return None
        stem = portable(self._entry.ptx).removesuffix(".cu")
        source = next(filter(self._exists, [f"{stem}.cu", f"src/{stem}.cu"]), f"{stem}.cu")
        if source in self.own and source not in map(portable, self._entry.sources.extracompilation):
            self.own.remove(source)
        if value(source) == source == argument(source):
            return source
        self.warnings.append(f"ptx: build tools cannot write a file named after {quoted(source)}")
        return None

    def _take_static(self) -> dict[str, str]:
        static = {}
        by_stem = {_stem(source): source for source in reversed(self.own)}
        for library in self._entry.compilations:
            stem = _stem(library.src)
            if source := by_stem.get(stem) or by_stem.get(f"src/{stem}"):
                file_name = posixpath.basename(portable(library.target or stem))
                static[source] = safe_name(posixpath.splitext(file_name)[0])
            else:
                self.warnings.append(f"compilations: no source for {quoted(library.src)} is there")
        self.own = [source for source in self.own if source not in static]
        return static

    def _leave_out_other_programs(self) -> None:
        programs = programs_among(self._folder, self.own) if len(self.own) > 1 else []
        if not programs:
            return
        kept = portable(self._entry.primary_file or "")
        advice = "add it to sources.ignore"
        if kept not in programs:
            kept = main_file(self._folder, programs)
            advice += ", or make it the primary_file"
        for source in programs:
            if source != kept:
                self.own.remove(source)
                cause = f"{quoted(source)} is left out, as it has a main() like {quoted(kept)}"
                self.warnings.append(f"sources: {cause}; {advice}")

    def _obstacle(self) -> str | None:
        for source in filter(None, [*self.own, *self.static, self.ptx]):
            if not self._exists(source):
                return f"its source {quoted(source)} is not there"
        return None if self.own else "it has no source file"

    def _exists(self, source: str) -> bool:
        is_file = os.path.isfile(os.path.join(self._folder, source))
        return is_file and self._clone.takes(self._folder, source, is_named=True)


def _named_sources(entry: Entry) -> set[str]:
    """Return each path that a source may have if the descriptor asks for it."""
    stems = [_stem(library.src) for library in entry.compilations]
    names = [stem + ending for stem in stems for ending in SOURCE_ENDINGS]
    names += [portable(entry.primary_file or ""), f"{_stem(entry.ptx)}.cu"]
    in_src = (f"src/{name}" for name in names)
    return {*names, *in_src, *map(portable, entry.sources.extracompilation)}


def _stem(path: str | None) -> str:
    return posixpath.splitext(portable(path or ""))[0]
