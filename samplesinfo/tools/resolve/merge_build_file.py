"""Merge the SM lists of a build file, and the settings that a bump changes along with them.

Each merged value is written into all three versions. Lines that then still differ are merged as
git would merge them, and a conflict that has no list or setting in it stays exactly as it is.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import TypeAlias

from samplesinfo.arch.change import EditKind
from samplesinfo.arch.sm import SmArch
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Form, Item
from samplesinfo.builds.readers.readme import Readme
from samplesinfo.builds.sm_lists.find import Context, Shape, SmList
from samplesinfo.builds.sm_lists.rewrite import rewrite
from samplesinfo.document.parse import encode_as_declared
from samplesinfo.errors import SamplesInfoError
from samplesinfo.text import Splice, apply_splices
from samplesinfo.tools.resolve.markers import (
    Hunk,
    check_nothing_straddles,
    find_hunks,
    marked,
    side_of,
    spans_in,
)
from samplesinfo.tools.resolve.pairing import SETTINGS, Located, by_statement, lists_in, paired
from samplesinfo.tools.resolve.three_way import (
    REMOVED_AND_EDITED,
    SIDES,
    Conflict,
    Side,
    in_sm_order,
    is_disputed,
    merge_order,
    pick,
    without_rivals,
)
from samplesinfo.tree.names import FileKind

_Slot: TypeAlias = tuple[SmArch, bool]
"""An SM, and whether it is there for PTX alone. A list may have an SM in both ways."""


_Lists: TypeAlias = Sequence[Located[SmList] | None]
"""The three versions of a list."""


class BuildMerge:
    """The merged `text` of a file that has these `hunks`, and its `conflicts` and `warnings`.

    Of the three `stages`, only the base is merged. The two sides come from the markers.
    """

    def __init__(self, kind: FileKind, stages: list[str], text: str, hunks: Sequence[Hunk]) -> None:
        self.conflicts: list[Conflict] = []
        self.warnings: set[str] = set()
        self._kind = kind
        self._splices: list[list[Splice]] = [[], [], []]
        self._offsets: list[list[int]] = [[], [], []]
        """Where each version has a value that has been merged."""
        self._planned = Counter[frozenset[tuple[Item, int]]]()
        """The contents of each list that the result must have."""

        base, sides = stages[Side.BASE], [side_of(text, hunks, side) for side in SIDES]
        if "\r" not in base and all("\r\n" in side for side in sides):  # As under autocrlf.
            base = base.replace("\n", "\r\n")
        self._files = list(map(self._read, [base, *sides]))
        if hunks and any(file.is_generated for file in self._files):
            raise SamplesInfoError(
                "it is generated; run 'samplesinfo cmake' again, and 'git add' it"
            )
        self._merge_lists(stages)
        if self._edited(Side.OURS) != self._edited(Side.THEIRS):  # Settings are slow to find.
            for subject, find in SETTINGS:
                for places in paired(self._files, list(map(find, self._files))):
                    self._merge_setting(subject, places)
        self.text = self._merged_text(text, hunks) if hunks and any(self._offsets) else text

    def _read(self, text: str) -> BuildFile:
        if self._kind is FileKind.VCXPROJ:
            return BuildFile(encode_as_declared(text), self._kind)
        return BuildFile(text.encode(errors="surrogateescape"), self._kind)

    def _edited(self, side: Side, more: Iterable[Splice] = ()) -> str:
        return apply_splices(self._files[side].text, [*self._splices[side], *more])

    def _merge_lists(self, stages: list[str]) -> None:
        lists = list(map(lists_in, self._files))
        base = self._files[Side.BASE].text
        # git merges by lines, so only a list of several lines can be partly inside a conflict.
        if any("\n" in base[start:end] for start, end, _ in lists[Side.BASE]):
            real = [_inventory(lists_in(self._read(stage))) for stage in stages]
            check_nothing_straddles(real, [_inventory(lists[side]) for side in SIDES])
        for places in paired(self._files, lists):
            self._merge_list(places)

    def _merge_list(self, places: _Lists) -> None:
        versions = base, ours, theirs = _items(places)
        if base == ours == theirs:
            return
        items, causes = _merged_items(versions, Side.OURS)
        contexts = [place.value.context for place in places if place]
        if ours != theirs and (obstacle := _obstacle(contexts, versions, items)):
            self.conflicts.append(Conflict(EditKind.SM_LISTS.value, obstacle))
            return
        self.conflicts += [Conflict(EditKind.SM_LISTS.value, cause) for cause in causes]
        if ours == theirs and not causes:
            return
        self._planned[_contents(items)] += bool(items and not causes)
        wholes = [_merged_items(versions, side)[0] if causes else items for side in Side]
        self._share_out(places, wholes)

    def _share_out(self, places: _Lists, wholes: list[list[Item]]) -> None:
        """Write each SM into the statement that a side has put it in, or the first of two."""
        statements = list(map(by_statement, self._files, places))
        if all(len(each) <= 1 for each in statements):
            self._write(places, wholes)
            return
        unplaced = list(map(set, wholes))
        for parts in paired(self._files, statements):
            shares = [
                [item for item in _merged_items(_items(parts), side)[0] if item in unplaced[side]]
                for side in Side
            ]
            self._write(parts, shares)
            unplaced = list(map(set.difference, unplaced, shares))

    def _write(self, places: _Lists, lists: list[list[Item]]) -> None:
        """Give each version of a list its items."""
        for side, place, items in zip(Side, places, lists, strict=True):
            if place:
                self._splices[side] += _rewritten(self._files[side], place.value, items)
                self._offsets[side] += [token.start for token in place.value.tokens]

    def _merge_setting(self, subject: EditKind, places: list[Located[str] | None]) -> None:
        """Take the side that has changed it or, if each has raised it, the higher."""
        values = base, ours, theirs = [place.value if place else "" for place in places]
        if ours == theirs:
            return
        value = pick(values)
        if is_disputed(values):
            lower, value = sorted([ours, theirs], key=_rank)
            is_raised_by_both = _rank(base) and _rank(base) < _rank(lower) < _rank(value)
            if not is_raised_by_both:
                self.conflicts.append(Conflict(subject.value, f"two values, {lower} and {value}"))
                return
            if subject is not EditKind.HIGHEST_SM:  # That one only follows its list.
                cause = f"one side has raised {subject.value} to {lower}, and the other to {value}"
                self.warnings.add(f"{cause}, which is kept")
        for side, place in zip(Side, places, strict=True):
            if place:
                self._splices[side].append((place.start, place.end, value))
                self._offsets[side].append(place.start)

    def _merged_text(self, text: str, hunks: Sequence[Hunk]) -> str:
        restored = self._other_conflicts(text, hunks)
        versions = [self._edited(side, restored[side]) for side in Side]
        markers = hunks[0].markers
        if versions[Side.OURS] == versions[Side.THEIRS]:
            # Each side's edits give just what the other has written, so they need no check.
            return versions[Side.OURS]
        pickable = None if self.conflicts else _list_lines(self._read(self._edited(Side.OURS)))
        merged = marked(versions, markers, pickable)

        left = find_hunks(merged, len(markers.theirs))
        for result in {side_of(merged, left, side) for side in SIDES}:
            lists = lists_in(self._read(result))
            if self._planned - Counter(_contents(place.value.items) for place in lists):
                raise SamplesInfoError(
                    "the sides' changes to an SM list do not fit together; merge them by hand"
                )
        return merged

    def _other_conflicts(self, text: str, hunks: Sequence[Hunk]) -> list[list[Splice]]:
        """Return each version's splices that put back the conflicts with no merged value."""
        splices: list[list[Splice]] = [[], [], []]
        offsets = list(map(sorted, self._offsets))
        for hunk, *spans in zip(hunks, *(spans_in(hunks, side) for side in SIDES), strict=True):
            has_a_value = any(
                bisect_left(offsets[side], start) < bisect_left(offsets[side], end)
                for side, (start, end) in zip(SIDES, spans, strict=True)
            )
            if not has_a_value:
                for side, (start, end) in zip(SIDES, spans, strict=True):
                    splices[side].append((start, end, text[hunk.start : hunk.end]))
        return splices


def _items(places: _Lists) -> list[tuple[Item, ...]]:
    return [place.value.items if place else () for place in places]


def _contents(items: Iterable[Item]) -> frozenset[tuple[Item, int]]:
    """Return each item with how often it is there, whatever their order."""
    return frozenset(Counter(items).items())


def _inventory(lists: list[Located[SmList]]) -> Counter[Item]:
    return Counter(item for place in lists for item in place.value.items)


def _list_lines(file: BuildFile) -> set[str]:
    """Return the lines that have an SM of a list."""
    lines = StringIO(file.text, "").readlines()
    tokens = (token for place in lists_in(file) for token in place.value.tokens)
    return {lines[file.reader.lines.line(token.start) - 1] for token in tokens}


def _rank(setting: str) -> tuple[int, ...]:
    """Return the numbers of a version, a year or an SM, or none for one such as C++98 or C++1z."""
    numbers = re.split("[._]", setting)
    return tuple(map(int, numbers)) if all(map(str.isdecimal, numbers)) and setting != "98" else ()


def _merged_items(versions: Sequence[Sequence[Item]], winner: Side) -> tuple[list[Item], list[str]]:
    """Return the items that the winner would have, and the cause of each conflict."""
    if versions[Side.BASE] in versions[1:]:
        return list(pick(versions)), []
    slots = [{(arch, form is Form.PTX): form for arch, form in items} for items in versions]
    merged: dict[_Slot, Form] = {}
    causes = []
    for slot in merge_order(*map(list, slots)):
        forms = [each.get(slot) for each in slots]
        if is_disputed(forms):
            dispute = "in two forms" if all(forms[1:]) else REMOVED_AND_EDITED
            causes.append(f"{slot[0]} is {dispute}")
        if form := pick(forms, winner):
            merged[slot] = form

    if outdone := _outdone_ptx(slots):
        del merged[outdone, True]

    *code, archs = ([arch for arch, is_ptx in each if not is_ptx] for each in (*slots, merged))
    in_order = iter(in_sm_order(code[Side.BASE], archs) if is_disputed(code) else archs)
    order = [(arch if is_ptx else next(in_order), is_ptx) for arch, is_ptx in merged]
    kept, clashes = without_rivals(code, archs, winner)
    items = [(arch, merged[arch, is_ptx]) for arch, is_ptx in order if is_ptx or arch in kept]
    return items, causes + clashes


def _outdone_ptx(versions: Sequence[Iterable[_Slot]]) -> SmArch | None:
    """Return the lower SM, if each side has raised the same PTX. The higher one serves both."""
    base, ours, theirs = ({arch for arch, is_ptx in slots if is_ptx} for slots in versions)
    dropped, added = base - ours - theirs, (ours | theirs) - base
    has_one_each = len(ours - base) == len(theirs - base) == 1 and len(added) == 2
    return min(added) if dropped and has_one_each and max(dropped) < min(added) else None


def _obstacle(
    contexts: list[Context], versions: Sequence[Sequence[Item]], items: list[Item]
) -> str:
    """Return why a list cannot have the merged items, or empty text if it can."""
    _, ours, theirs = versions
    shapes = {context.shape for context in contexts}
    is_one_ptx_flag = all([form for _, form in side] == [Form.PTX] for side in (ours, theirs))
    if Shape.FIXED in shapes and is_disputed(versions):
        return "the items of this list are used by their places"
    if len(items) > 1 and (Shape.ONE_VALUE in shapes or is_one_ptx_flag):
        return "two SMs for a place that holds one"
    if ours and theirs and not items and not all(context.is_append for context in contexts):
        return "the two sides together remove every SM"
    return ""


def _rewritten(file: BuildFile, found: SmList, items: list[Item]) -> list[Splice]:
    """Return the splices that give a list these items. An empty one may have no way to get them."""
    if list(found.items) == items:
        return []
    if found.tokens:
        return list(rewrite(file.reader, found, items))
    if isinstance(file.reader, Readme):
        return file.reader.fill(found.start, [arch for arch, _ in items])
    return []
