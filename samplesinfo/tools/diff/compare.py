"""`diff`: what has changed between two entries, and between two trees of them."""

import posixpath
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from samplesinfo.codec import decode
from samplesinfo.errors import SamplesInfoError, file_error, wrong_type
from samplesinfo.model import Entry
from samplesinfo.tools.diff.snapshots import Sides, Stored
from samplesinfo.tree.query import Test
from samplesinfo.values import field_codecs


class ChangeKind(StrEnum):
    """What has happened to a value, to an item of a list, or to the list's order."""

    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    REORDERED = "reordered"


class FieldChange(NamedTuple):
    """One difference between two entries.

    Attributes:
        field: The field's name, with a dot inside a group.
        kind: What has happened. Only a single value is CHANGED, and only a list is REORDERED.
        old: The value or item that was there, if it was changed or removed.
        new: The value or item that is there now, if it was changed or added.
    """

    field: str
    kind: ChangeKind
    old: Any = None
    new: Any = None


def diff(old: Entry, new: Entry) -> list[FieldChange]:
    """Return the changes from one entry to another. There are none exactly if the two are equal."""
    for entry in (old, new):
        if not isinstance(entry, Entry):
            raise wrong_type(entry, "diff takes two entries, as load returns them")
    changes = []
    for field, codec in field_codecs().items():
        before, after = codec.items_in(old), codec.items_in(new)
        if before == after:
            continue
        if before and after and not codec.field.many:
            changes.append(FieldChange(field, ChangeKind.CHANGED, before[0], after[0]))
            continue
        (kept, removed), (staying, added) = _split(before, after), _split(after, before)
        changes += [FieldChange(field, ChangeKind.REMOVED, old=item) for item in removed]
        changes += [FieldChange(field, ChangeKind.ADDED, new=item) for item in added]
        if kept != staying:
            changes.append(FieldChange(field, ChangeKind.REORDERED))
    return changes


def _split(items: Sequence[Any], others: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """Return the items that `others` has too, and the rest. Each copy of an item counts."""
    spare = Counter(map(repr, others))  # An item with parts cannot be hashed.
    shared: list[Any] = []
    rest: list[Any] = []
    for item in items:
        spare[repr(item)] -= 1
        (shared if spare[repr(item)] >= 0 else rest).append(item)
    return shared, rest


class ComparedSample(NamedTuple):
    """A sample, by its folder on the newest side that has it."""

    name: str
    folder: str


class _Loaded(NamedTuple):
    folder: str
    path: str
    data: bytes
    entry: Entry | None
    """None if the file cannot be read."""


class Comparison:
    """The differences between two sides, for the samples that pass `where` on either.

    What cannot be read is in `errors`, and its samples are left out.
    """

    def __init__(self, sides: Sides, where: Test) -> None:
        self.compared = 0
        self.errors = list(sides.errors.values())
        before, after = sides.old.submodules, sides.new.submodules
        self.submodules = sorted({folder for folder, _ in before.items() ^ after.items()})
        """The folder of each that is new, gone, at another commit, or has edited descriptors."""
        self.added: list[ComparedSample] = []
        self.removed: list[ComparedSample] = []
        self.moved: dict[ComparedSample, str] = {}
        """The folder that each has come from."""
        self.same_values: list[ComparedSample] = []
        """Those that have changed only in comments, spelling or unknown content."""
        self._groups: dict[str, tuple[FieldChange, list[ComparedSample]]] = {}
        self._sides = sides
        for old, new in self._pairs():
            entries = [each.entry for each in (old, new) if each]
            verdicts = [where(entry) for entry in entries if entry]  # It must see every entry.
            if None not in entries and any(verdicts):
                self._compare(old, new)

    @property
    def changes(self) -> list[tuple[FieldChange, list[ComparedSample]]]:
        """Each distinct change with its samples: by field, and then the most common first."""
        fields = list(field_codecs())
        return sorted(self._groups.values(), key=lambda g: (fields.index(g[0].field), -len(g[1])))

    def _compare(self, old: _Loaded | None, new: _Loaded | None) -> None:
        newest = new or old
        assert newest
        sample = ComparedSample(_name(newest), newest.folder)
        self.compared += 1
        if not (old and old.entry and new and new.entry):
            (self.added if new else self.removed).append(sample)
            return
        if old.folder != new.folder:
            self.moved[sample] = old.folder
        if old.entry != new.entry:
            for key, change in {repr(each): each for each in diff(old.entry, new.entry)}.items():
                self._groups.setdefault(key, (change, []))[1].append(sample)
        elif old.data != new.data and not self._is_gits_doing(old, new):
            self.same_values.append(sample)

    def _is_gits_doing(self, old: _Loaded, new: _Loaded) -> bool:
        """Return whether two files differ only in line ends that git itself converts."""
        is_alike = old.data.replace(b"\r\n", b"\n") == new.data.replace(b"\r\n", b"\n")
        return is_alike and any(map(self._sides.has_converted_line_ends, (old.path, new.path)))

    def _pairs(self) -> Iterator[tuple[_Loaded | None, _Loaded | None]]:
        """Yield each sample's two versions. One that has moved is known by its name or folder."""
        old, new = self._sides.old.descriptors, self._sides.new.descriptors
        for folder in (folder for folder in new if folder in old):
            before = self._load(folder, old[folder])
            yield before, self._load(folder, new[folder], like=before)
        gone = {f: self._load(f, file) for f, file in old.items() if f not in new}
        come = {f: self._load(f, file) for f, file in new.items() if f not in old}
        for key in (lambda each: (_name(each), _last_folder(each)), _name, _last_folder):
            yield from _take_pairs(gone, come, key)
        yield from ((each, None) for each in gone.values() if self._was_searched(each.folder))
        yield from ((None, each) for each in come.values() if self._was_searched(each.folder))

    def _was_searched(self, folder: str) -> bool:
        unsearched = (*self._sides.errors, *self.submodules)
        return not any(map(PurePosixPath(folder).is_relative_to, unsearched))

    def _load(self, folder: str, file: Stored, like: _Loaded | None = None) -> _Loaded:
        """Load a sample. Most have not changed, and so share the entry of the one they are like."""
        try:
            data = file.read()
            same = like.entry if like and like.data == data else None
            return _Loaded(folder, file.path, data, same or decode(data, file.path))
        except (OSError, SamplesInfoError) as error:
            self.errors.append(file_error(error, file.path))
            return _Loaded(folder, file.path, b"", None)


def _take_pairs(
    gone: dict[str, _Loaded], come: dict[str, _Loaded], key: Callable[[_Loaded], Hashable]
) -> Iterator[tuple[_Loaded, _Loaded]]:
    """Take out and yield the samples that have the same key on both sides."""
    waiting: dict[Hashable, list[str]] = {}
    for folder, old in reversed(gone.items()):
        waiting.setdefault(key(old), []).append(folder)
    for folder, new in list(come.items()):
        if waiting.get(key(new)):
            yield gone.pop(waiting[key(new)].pop()), come.pop(folder)


def _name(sample: _Loaded) -> str:
    return sample.entry.name if sample.entry else sample.path


def _last_folder(sample: _Loaded) -> str:
    return posixpath.basename(sample.folder)
