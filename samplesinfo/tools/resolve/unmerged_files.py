"""`resolve`: merge the files that git has left in conflict, and stage those that come out clean."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import PurePosixPath

from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.file_groups import Project
from samplesinfo.document.parse import encode_as_declared, parse
from samplesinfo.errors import Notice, ParseError, SamplesInfoError, check_size, file_error
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.storage import store
from samplesinfo.text import LineIndex, utf16_codec
from samplesinfo.tools.resolve import markers
from samplesinfo.tools.resolve.markers import OPENING_MARKER, Hunk, Markers, side_of
from samplesinfo.tools.resolve.merge_build_file import BuildFileMerge
from samplesinfo.tools.resolve.merge_descriptor import DescriptorMerge
from samplesinfo.tools.resolve.three_way import SIDES, Conflict, Side
from samplesinfo.tree import git, history
from samplesinfo.tree.jobs import Mode, overlapping_waits
from samplesinfo.tree.names import FileKind, build_kind, is_descriptor
from samplesinfo.tree.outcome import Outcome, Status, as_outcome, edit_file
from samplesinfo.tree.sample import descriptor_in
from samplesinfo.tree.search import Tree

_BY_HAND = "settle that by hand"
_XML_DECLARATION = re.compile(rb"<\?xml[^>]*>")


class Resolution:
    """The conflicts in some paths, or in the whole repository around the current folder."""

    def __init__(self, paths: Sequence[str], mode: Mode) -> None:
        self._mode = mode
        places = [os.path.realpath(path) for path in paths or [os.curdir]]
        repositories = set(map(git.repository_of, places))
        if len(repositories) > 1 or (repository := repositories.pop()) is None:
            raise SamplesInfoError("resolve needs one git repository; run it where a merge stopped")
        self._tree = Tree(paths or [repository])
        self._merge = _StoppedMerge(repository)

        unmerged = self._merge.names
        for path, place in zip(paths, places, strict=False):
            if not (os.path.lexists(path) or any(git.is_within(file, place) for file in unmerged)):
                raise SamplesInfoError("No such file or directory", path)
        chosen = set(places if paths else [repository])
        self.files = [file for file in unmerged if chosen.intersection(git.upwards(file))]
        self.elsewhere = len(unmerged) - len(self.files)
        self.resolved: list[str] = []

    def run(self) -> Iterator[Outcome]:
        """Yield each file's outcome, and then stage those in which nothing is left."""
        # A descriptor that has lost its list reads the build files, so those are merged first.
        build_files = [file for file in self.files if _kind_of(file)]
        for files in (build_files, [file for file in self.files if not _kind_of(file)]):
            for file, outcome in zip(files, overlapping_waits(self._resolve, files), strict=True):
                if not outcome.leftovers and not outcome.error:
                    self.resolved.append(self._merge.names[file])
                yield outcome
        if self.resolved and self._mode is Mode.WRITE:
            history.stage(self._merge.repository, self.resolved)

    def _resolve(self, file: str) -> Outcome:
        is_around_us = git.is_within(os.path.realpath(os.curdir), self._merge.repository)
        path = os.path.relpath(file) if is_around_us else file
        try:
            if obstacle := self._obstacle(file):
                return _left_for_the_user(path, obstacle)
            conflicted = _ConflictedFile(self._merge, file, path)
            return edit_file(self._tree, path, conflicted.resolve, self._mode)
        except (OSError, SamplesInfoError) as error:
            return as_outcome(self._tree, file_error(error, path))

    def _obstacle(self, file: str) -> str | None:
        """Return why a file is not ours to merge, if it is not."""
        if file not in self._merge.blobs:
            return f"in conflict, and not a descriptor or a build file by its name; {_BY_HAND}"
        base, ours, theirs, _ = self._merge.blobs[file]
        if not (ours and theirs and os.path.lexists(file)):
            return "deleted or moved on a side; 'git rm' it, or settle any markers and 'git add' it"
        if os.path.islink(file) or not all(b.is_regular for b in (base, ours, theirs) if b):
            return f"not a regular file on every side; {_BY_HAND}"
        if self._tree.target(file) is None:
            return f"in conflict, but excluded by the settings; {_BY_HAND}"
        return None


class _StoppedMerge:
    """What git has recorded of the files in conflict, which are known by their real paths."""

    def __init__(self, repository: str) -> None:
        self.repository = repository
        self.project = Project(Tree([repository], build_files=lambda settings: True))
        unmerged = history.unmerged_files(repository)
        self.names = {os.path.join(repository, *name.split("/")): name for name in unmerged}
        self.marker_sizes = history.marker_sizes(repository, unmerged)
        # The `ort` strategy, the default since git 2.34, records the files as it left them.
        as_left = history.files_at(repository, "AUTO_MERGE") or {}
        self.blobs = {
            file: [*unmerged[name], as_left.get(name)]
            for file, name in self.names.items()
            if _kind_of(file) or is_descriptor(os.path.basename(file))
        }
        self._contents = history.Contents(repository, filter(None, chain(*self.blobs.values())))

    def read(self, file: str) -> list[bytes | None]:
        """Return a file's base, ours and theirs, and then the file as git has left it."""
        return [blob and self._contents.read(blob) for blob in self.blobs[file]]

    def is_of_one_sample(self, file: str, side_paths: list[str]) -> bool:
        """Return whether a file is in the same sample on both sides, where it has these paths.

        Samples' files are so alike that git takes a deleted sample and a new one for a rename. So
        a sample that has moved must have kept the name in its descriptor, or be only regrouped:

            Samples/blur -> Samples/Images/blur     is the same sample
            lab1/src -> lab2/src                    may not be
        """
        folders = {PurePosixPath(path).parent.parts for path in side_paths}
        if len(folders) == 1:
            return True
        above = (each for each in git.upwards(file) if git.is_within(each, self.repository))
        descriptor = next(filter(None, map(descriptor_in, above)), None)
        names = self._names_in(descriptor) if descriptor else set()
        if len(names) > 1 or file == descriptor:
            return len(names) == 1
        if not folders:
            return False
        shorter, longer = sorted(folders, key=len)
        is_regrouped = shorter[-1:] == longer[-1:] and set(shorter) <= set(longer)
        old_folders = folders - {PurePosixPath(self.names[file]).parent.parts}
        return is_regrouped or all(map(names.intersection, old_folders))

    def _names_in(self, descriptor: str) -> set[str]:
        stages = self.read(descriptor)[:3] if descriptor in self.blobs else [store.read(descriptor)]
        return {name for data in stages if data for name in Descriptor(parse(data)).values("name")}


class _ConflictedFile:
    """A descriptor or a build file that both sides have. `path` is how messages name it."""

    def __init__(self, merge: _StoppedMerge, file: str, path: str) -> None:
        self._merge, self._file, self._path = merge, file, path
        self._kind, self._folder = _kind_of(file), os.path.dirname(file)
        self._marker_size = merge.marker_sizes[merge.names[file]]
        *self._stages, self._as_left = merge.read(file)

    def resolve(self, data: bytes) -> tuple[bytes, Outcome]:
        """Return the merged bytes and the outcome. A file that is in doubt stays as it is."""
        if b"\r\n" in data and not any(b"\r" in stage for stage in self._stages if stage):
            recorded = self._merge.read(self._file)  # git has converted the line ends.
            *self._stages, self._as_left = (b and b.replace(b"\n", b"\r\n") for b in recorded)
        try:
            return self._resolve(check_size(data, None))
        except SamplesInfoError as error:
            has_markers = self._markers_left(_text(data))
            advice = "merge it by hand" if has_markers else "if it is as you want it, 'git add' it"
            return data, _left_for_the_user(self._path, f"left as it is: {error.message}; {advice}")

    def _resolve(self, data: bytes) -> tuple[bytes, Outcome]:
        codec = _codec(data)
        text, as_left = data.decode(*codec), _text(self._as_left)
        hunks, gits_hunks = self._hunks(text), self._hunks(as_left)
        sides = [side_of(text, hunks, side) for side in SIDES]
        is_untouched = sides == [side_of(as_left, gits_hunks, side) for side in SIDES]
        # git leaves ours, with no markers, in a file that it takes for binary.
        if not hunks and not gits_hunks and (self._kind or not is_untouched):
            raise SamplesInfoError("it is unmerged, but has no markers that git wrote")
        if not hunks and self._markers_left(text):
            return self._result(data, [], set())
        self._check_stages([*hunks, *gits_hunks])

        if self._kind:
            read = cache(partial(self._read_build_file, self._kind))
            merged = BuildFileMerge(read, list(map(_text, self._stages)), text, hunks)
            return self._result(merged.text.encode(*codec), [], merged.warnings)
        own_markers = hunks[0].markers if hunks else Markers.of_size(self._marker_size)
        of_stages = DescriptorMerge(self._stages, own_markers, self._folder)
        if is_untouched:
            return self._result(of_stages.data, of_stages.conflicts, of_stages.warnings)
        # What was done by hand is in both sides of the markers. A finished file is only checked.
        edited = [self._stages[Side.BASE], *(side.encode(*codec) for side in sides)]
        merge = DescriptorMerge(edited, own_markers, self._folder)
        merge.check_against(of_stages)
        return self._result(merge.data if hunks else data, merge.conflicts, merge.warnings)

    def _read_build_file(self, kind: FileKind, text: str) -> BuildFile:
        is_xml = kind is FileKind.VCXPROJ
        data = encode_as_declared(text) if is_xml else text.encode(errors="surrogateescape")
        return BuildFile(data, kind, *os.path.split(self._file), self._merge.project)

    def _check_stages(self, hunks: list[Hunk]) -> None:
        """Raise SamplesInfoError if the three versions rest on a guess of git's."""
        if any(OPENING_MARKER.search(_text(stage)) for stage in self._stages):
            raise SamplesInfoError("git's own merged base, or a side, has conflict markers in it")
        side_paths = (hunk.markers.paths(self._file) for hunk in hunks)
        if not self._merge.is_of_one_sample(self._file, next(filter(None, side_paths), [])):
            raise SamplesInfoError("git may have paired it with another sample's file")

    def _result(
        self, data: bytes, conflicts: list[Conflict], warnings: set[str]
    ) -> tuple[bytes, Outcome]:
        notices = [Notice(f"{conflict}; {_BY_HAND}", self._path) for conflict in conflicts]
        left = tuple(notices or self._markers_left(_text(data)))
        warned = tuple(Notice(warning, self._path) for warning in sorted(warnings))
        status = Status.BY_HAND if left else Status.UNCHANGED
        return data, Outcome(self._path, status, leftovers=left, warnings=warned)

    def _hunks(self, text: str) -> list[Hunk]:
        """Return the conflicts, less the line break that git gives a last line that has none."""
        hunks = markers.find_hunks(text, self._marker_size)
        if hunks and hunks[-1].end == len(text):
            last, added = hunks[-1].sides, "\r\n" if text.endswith("\r\n") else "\n"
            for side in SIDES:
                if not _text(self._stages[side]).endswith("\n"):
                    last[side] = last[side].removesuffix(added)
        return hunks

    def _markers_left(self, text: str) -> list[Notice]:
        """Return a notice if the text has markers. A row of = that a side has is a heading's."""
        texts = [text, *map(_text, self._stages[1:])]
        lines, *in_sides = (markers.marker_lines(each, self._marker_size) for each in texts)
        first = lines[0] if len(lines) > max(map(len, in_sides)) else OPENING_MARKER.search(text)
        if first is None:
            return []
        cause = "conflict markers are left here, on lines that samplesinfo does not merge"
        return [Notice(f"{cause}; {_BY_HAND}", self._path, LineIndex(text).line(first.start()))]


def _kind_of(file: str) -> FileKind | None:
    """Return the kind of a build file whose syntax we read, or else None."""
    kind = build_kind(os.path.basename(file))
    return None if kind is FileKind.SCRIPT else kind


def _left_for_the_user(path: str, cause: str) -> Outcome:
    return Outcome(path, Status.BY_HAND, leftovers=(Notice(cause, path),))


def _codec(data: bytes) -> tuple[str, str]:
    """Return a codec that gives back every byte. The markers keep an XML file from parsing."""
    if (wide := utf16_codec(data)) and len(data) % 2 == 0:
        return wide, "surrogatepass"
    if not data.isascii() and (declaration := _XML_DECLARATION.match(data)):
        with suppress(ParseError):
            return parse(declaration[0] + b"<a/>").encoding, "surrogateescape"
    return "utf-8", "surrogateescape"


def _text(data: bytes | None) -> str:
    return data.decode(*_codec(data)) if data else ""
