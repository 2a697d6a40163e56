"""`resolve`: merge the files that git has left in conflict, and stage those that come out clean."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from samplesinfo.document.parse import parse
from samplesinfo.errors import (
    Notice,
    ParseError,
    SamplesInfoError,
    ValidationError,
    check_size,
    file_error,
)
from samplesinfo.text import LineIndex, utf16_codec
from samplesinfo.tools.resolve.markers import (
    Hunk,
    Markers,
    check_nothing_straddles,
    find_hunks,
    marker_lines,
    side_of,
)
from samplesinfo.tools.resolve.merge_build_file import BuildMerge
from samplesinfo.tools.resolve.merge_descriptor import (
    Merged,
    inventory,
    merge_descriptor,
    new_repeats,
)
from samplesinfo.tools.resolve.three_way import SIDES
from samplesinfo.tree import git, history
from samplesinfo.tree.history import Blob
from samplesinfo.tree.jobs import Mode, overlapping_waits
from samplesinfo.tree.names import FileKind, build_kind, is_descriptor
from samplesinfo.tree.outcome import Outcome, Status, as_outcome, edit_file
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
        self._repository = repository
        self._tree = Tree(paths or [repository])

        unmerged = history.unmerged_files(repository)
        in_conflict = {place for name in unmerged for place in git.upwards(self._real(name))}
        for path, place in zip(paths, places, strict=False):
            if not os.path.lexists(path) and place not in in_conflict:
                raise SamplesInfoError("No such file or directory", path)
        self.files = {
            name: stages
            for name, stages in unmerged.items()
            if not paths or not set(places).isdisjoint(git.upwards(self._real(name)))
        }
        """The three stages of each, by its path from the top of the repository."""
        self.elsewhere = len(unmerged) - len(self.files)
        self.resolved: list[str] = []

    def run(self) -> Iterator[Outcome]:
        """Yield each file's outcome, and then stage those in which nothing is left."""
        # git records there each file as it has left it, markers and all.
        as_left = history.files_at(self._repository, "AUTO_MERGE") or {}
        blobs = {
            name: [*stages, as_left.get(name)]
            for name, stages in self.files.items()
            if _is_mergeable(name)
        }
        contents = history.Contents(self._repository, filter(None, chain(*blobs.values())))
        sizes = history.marker_sizes(self._repository, blobs)
        is_around_us = git.is_within(os.path.realpath(os.curdir), self._repository)

        def resolve(name: str) -> Outcome:
            path = os.path.relpath(self._real(name)) if is_around_us else self._real(name)
            try:
                if obstacle := self._obstacle(name, path):
                    return _left(path, Notice(obstacle, path))
                file = _Conflicted(path, contents, blobs[name], sizes[name])
                return edit_file(self._tree, path, file.resolve, self._mode)
            except (OSError, SamplesInfoError) as error:
                return as_outcome(self._tree, file_error(error, path))

        for name, outcome in zip(self.files, overlapping_waits(resolve, self.files), strict=True):
            if not outcome.leftovers and not outcome.error:
                self.resolved.append(name)
            yield outcome
        if self.resolved and self._mode is Mode.WRITE:
            history.stage(self._repository, self.resolved)

    def _real(self, name: str) -> str:
        return os.path.join(self._repository, *name.split("/"))

    def _obstacle(self, name: str, path: str) -> str | None:
        """Return why a file is not ours to merge, if it is not."""
        base, ours, theirs = self.files[name]
        if not _is_mergeable(name):
            return f"in conflict, and not a descriptor or a build file; {_BY_HAND}"
        if not (ours and theirs and os.path.lexists(path)):
            return "deleted or moved on one side; keep it with 'git add', or use 'git rm'"
        if os.path.islink(path) or not all(b.is_regular for b in (base, ours, theirs) if b):
            return f"not a regular file on every side; {_BY_HAND}"
        if self._tree.target(path) is None:
            return f"in conflict, but excluded by the settings; {_BY_HAND}"
        return None


def _is_mergeable(name: str) -> bool:
    last = name.rpartition("/")[2]
    return is_descriptor(last) or build_kind(last) not in (None, FileKind.SCRIPT)


def _left(path: str, *notices: Notice) -> Outcome:
    return Outcome(path, Status.BY_HAND if notices else Status.UNCHANGED, leftovers=notices)


class _Conflicted:
    """One file. Its `blobs` are its three stages, and then the file as git has left it."""

    def __init__(
        self, path: str, contents: history.Contents, blobs: list[Blob | None], marker_size: int
    ) -> None:
        self._path = path
        *self._stages, self._as_left = (blob and contents.read(blob) for blob in blobs)
        self._size = marker_size

    def resolve(self, data: bytes) -> tuple[bytes, Outcome]:
        try:
            return self._resolve(check_size(data, None))
        except SamplesInfoError as error:
            cause = f"cannot be merged, and is left as it is: {error.message}"
            return data, _left(self._path, Notice(cause, self._path))

    def _resolve(self, data: bytes) -> tuple[bytes, Outcome]:
        codec = _codec(data)
        text = data.decode(*codec)
        hunks = self._hunks(text)
        kind = build_kind(os.path.basename(self._path))
        stages = None if kind else self._stages_if_untouched(text, hunks)
        is_hand_work = not hunks and not stages
        if is_hand_work and not marker_lines(_text(self._as_left), self._size):
            # git may have taken the file for binary, and left ours in it.
            cause = "unmerged, but it has no markers; if it is as you want it, run 'git add'"
            return data, _left(self._path, Notice(cause, self._path))

        markers = hunks[0].markers if hunks else Markers.of_size(self._size)
        warnings: tuple[Notice, ...] = ()
        if kind:
            merged = BuildMerge(kind, list(map(_text, self._stages)), text, hunks)
            new, conflicts = merged.text.encode(*codec), merged.conflicts
            warnings = tuple(Notice(warning, self._path) for warning in sorted(merged.warnings))
        elif stages:
            new, conflicts = merge_descriptor(stages, markers)
        else:
            sides = [side_of(text, hunks, side).encode(*codec) for side in SIDES]
            new, conflicts = self._merge_edited_descriptor(sides, markers)
        if is_hand_work:
            new = data  # The merge has only checked the user's work.

        notices = [Notice(f"{conflict}; {_BY_HAND}", self._path) for conflict in conflicts]
        outcome = _left(self._path, *(notices or self._markers_left(_text(new))))
        return new, outcome._replace(warnings=warnings)

    def _merge_edited_descriptor(self, sides: list[bytes], markers: Markers) -> Merged:
        """Merge the two sides of the markers. What the user has fixed by hand is in both."""
        base, *real_sides = self._stages
        with suppress(ParseError, ValidationError):  # The user may have repaired a side.
            real = [inventory(data or b"") for data in real_sides]
            check_nothing_straddles(real, list(map(inventory, sides)))
        data, conflicts = merge_descriptor([base, *sides], markers)
        with suppress(ParseError, ValidationError):
            # git's line merge keeps both copies of an item that the sides added in two places.
            conflicts = conflicts or new_repeats(data, real_sides)
        return Merged(data, conflicts)

    def _hunks(self, text: str) -> list[Hunk]:
        """Return the conflicts, less the line break that git gives a last line that has none."""
        hunks = find_hunks(text, self._size)
        if hunks and hunks[-1].end == len(text):
            last, added = hunks[-1], "\r\n" if text.endswith("\r\n") else "\n"
            ours, theirs = (
                last.text_of(side).removesuffix("" if _text(stage).endswith("\n") else added)
                for side, stage in zip(SIDES, self._stages[1:], strict=True)
            )
            hunks[-1] = last._replace(ours=ours, theirs=theirs)
        return hunks

    def _stages_if_untouched(self, text: str, hunks: list[Hunk]) -> list[bytes | None] | None:
        """Return the three stages, if the file has the two sides that git has left in it.

        They are better than what the markers tell, which has git's own line merge in it.
        """
        blobs = [*self._stages, self._as_left]
        for *stages, as_left in (blobs, [blob and _with_crlf(blob) for blob in blobs]):
            left = _text(as_left)
            own = self._hunks(left) if hunks else []
            if left and all(
                side_of(left, own, side) == side_of(text, hunks, side) for side in SIDES
            ):
                return stages
        return None

    def _markers_left(self, text: str) -> list[Notice]:
        """Return a notice if the text has markers. A row of = that a side has is none."""
        lines = marker_lines(text, self._size)
        if not lines or any(
            len(lines) <= len(marker_lines(_text(self._stages[side]), self._size)) for side in SIDES
        ):
            return []
        cause = (
            f"conflict markers are left here, on lines that samplesinfo does not merge; {_BY_HAND}"
        )
        return [Notice(cause, self._path, LineIndex(text).line(lines[0].start()))]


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


def _with_crlf(data: bytes) -> bytes:
    return re.sub(rb"(?<!\r)\n", b"\r\n", data)
