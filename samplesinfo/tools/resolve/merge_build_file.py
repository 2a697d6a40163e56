"""Merge the SM lists of a build file, and the settings that a bump changes along with them.

Each merged value is written into all three versions, and the lines that then still differ are
merged as git would merge them. Whatever is in doubt raises SamplesInfoError.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from samplesinfo.arch.change import EditKind
from samplesinfo.builds import cxx_standard, highest_sm, standard_and_pins
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Item, Occurrence
from samplesinfo.builds.readers.readme import Readme
from samplesinfo.builds.sm_lists.find import SmList
from samplesinfo.builds.sm_lists.rewrite import rewrite
from samplesinfo.errors import SamplesInfoError
from samplesinfo.text import Splice, apply_splices
from samplesinfo.tools.resolve import three_way
from samplesinfo.tools.resolve.markers import Hunk, find_hunks, merge_lines, side_of
from samplesinfo.tools.resolve.merge_sm_lists import ListMerge, lists_in, places_of
from samplesinfo.tools.resolve.three_way import SIDES, Side, is_disputed, pick


def _values(found: Iterable[Occurrence], group: str) -> list[Splice]:
    return sorted((*each.match.span(group), each.match[group]) for each in found)


def _highest_sms(file: BuildFile) -> list[Splice]:
    return [(start, end, sm.code) for start, end, _, sm in highest_sm.picks_in(file) if sm]


# Each function returns the start, the end and the text of a setting's values in a file.
_SETTINGS: list[tuple[EditKind, Callable[[BuildFile], list[Splice]]]] = [
    (EditKind.HIGHEST_SM, _highest_sms),
    (EditKind.STANDARD, lambda file: _values(cxx_standard.standards(file), "year")),
    (EditKind.PIN, lambda file: _values(standard_and_pins.pins(file), "version")),
    (EditKind.PIN, lambda file: _values(standard_and_pins.paths(file), "version")),
]


class BuildFileMerge:
    """The merged `text` of a file that has these `hunks`, and the `warnings` about it.

    The two sides of the markers are merged, so that work done by hand and git's other conflicts
    stay. That is trusted only if it gives the same SMs as a merge of the three `stages`.
    """

    def __init__(
        self, read: Callable[[str], BuildFile], stages: list[str], text: str, hunks: Sequence[Hunk]
    ) -> None:
        self._read = read
        self._stages = list(map(read, stages))
        self._files = [self._stages[Side.BASE], *(read(side_of(text, hunks, s)) for s in SIDES)]
        if hunks and any(file.is_generated for file in self._files):
            raise SamplesInfoError("it is generated, so 'samplesinfo cmake' can write it again")
        of_stages, lists = ListMerge(self._stages), ListMerge(self._files)
        self._expected = list(map(Counter, of_stages.merged))
        if list(map(Counter, lists.merged)) != self._expected:
            raise SamplesInfoError("its SMs are not those that the two sides merge to")
        self.warnings = of_stages.warnings

        self._splices: list[list[Splice]] = [[], [], []]
        self._offsets: list[list[int]] = [[], [], []]
        """Where each version has a value that has been merged."""
        for versions, items in zip(lists.versions, lists.merged, strict=True):
            if any(found.items != items for found in versions):
                self._write_list(versions, items)
        if self._edited(Side.OURS) != self._edited(Side.THEIRS):  # Settings are slow to find.
            for setting, find in _SETTINGS:
                self._merge_setting(setting, list(map(find, self._files)))
        self.text = self._merged_text(text, hunks) if hunks and any(self._offsets) else text
        if not (hunks and find_hunks(self.text, len(hunks[0].markers.theirs))):
            self._check_lines(read(self.text))

    def _edited(self, side: Side, more: Iterable[Splice] = ()) -> str:
        return apply_splices(self._files[side].text, [*self._splices[side], *more])

    def _write_list(self, versions: Sequence[SmList], items: Sequence[Item]) -> None:
        """Give each version of a list these items."""
        for side, file, found in zip(Side, self._files, versions, strict=True):
            self._offsets[side] += [token.start for token in found.tokens]
            if found.tokens:
                self._splices[side] += rewrite(file.reader, found, items)
            elif items and isinstance(file.reader, Readme):
                # An empty section has no link to model new ones on, so it gets a side's own.
                donor = Side.OURS if versions[Side.OURS].tokens else Side.THEIRS
                reader, tokens = self._files[donor].reader, versions[donor].tokens
                links = reader.text[reader.lines.start_of_line(tokens[0].start) : tokens[-1].end]
                for start, end, blank_line in file.reader.fill(found.start, []):
                    self._splices[side].append((start, end, blank_line + links))

    def _merge_setting(self, setting: EditKind, found: list[list[Splice]]) -> None:
        """Give each value that of the side which changed it, or the higher if both raised it."""
        places = [
            places_of(file, (start for start, _, _ in values))
            for file, values in zip(self._files, found, strict=True)
        ]
        if not places[Side.BASE] == places[Side.OURS] == places[Side.THEIRS]:
            if is_disputed([[text for _, _, text in values] for values in found]):
                raise SamplesInfoError(f"the two sides set {setting} in different statements")
            return
        for versions in zip(*found, strict=True):
            texts = _, ours, theirs = [text for _, _, text in versions]
            if ours == theirs:
                continue
            value = three_way.higher_if_both_raised(texts) if is_disputed(texts) else pick(texts)
            if value is None:
                raise SamplesInfoError(f"{setting} has two values, {ours} and {theirs}")
            if is_disputed(texts) and setting is not EditKind.HIGHEST_SM:  # It follows its list.
                self.warnings.add(three_way.HIGHER_IS_KEPT.format(setting, value))
            for side, (start, end, _) in zip(Side, versions, strict=True):
                self._splices[side].append((start, end, value))
                self._offsets[side].append(start)

    def _merged_text(self, text: str, hunks: Sequence[Hunk]) -> str:
        """Merge the lines of the edited versions, and check that no SM has gone astray."""
        kept, markers = self._other_conflicts(text, hunks), hunks[0].markers
        list_lines = _list_lines(self._read(self._edited(Side.OURS)))
        merged = merge_lines([self._edited(side, kept[side]) for side in Side], markers, list_lines)

        hunks_left = find_hunks(merged, len(markers.theirs))
        for side in SIDES:
            self._check_lists(self._read(side_of(merged, hunks_left, side)))
        return merged

    def _check_lists(self, result: BuildFile) -> None:
        if [Counter(found.items) for found in lists_in(result)] != self._expected:
            raise SamplesInfoError("the two sides' changes to an SM list do not fit together")
        if _picks_wrong_sm(result) and not any(_picks_wrong_sm(self._stages[s]) for s in SIDES):
            raise SamplesInfoError("HIGHEST_SM would not be the highest SM of the merged list")

    def _check_lines(self, result: BuildFile) -> None:
        """Raise if a line of the base is there more often than the two sides have left it.

        That comes of a line that a side has moved, or of taking both sides of a conflict by hand.
        """
        base, ours, theirs = (Counter(stage.text.splitlines()) for stage in self._stages)
        surplus = Counter(result.text.splitlines()) - ((ours & theirs) | (ours + theirs - base))
        if any(map(str.strip, (surplus & base).keys() - _list_lines(result))):
            raise SamplesInfoError("a side has removed or moved a line that would be back")

    def _other_conflicts(self, text: str, hunks: Sequence[Hunk]) -> list[list[Splice]]:
        """Return each version's splices that put back the conflicts which have no merged value."""
        splices: list[list[Splice]] = [[], [], []]
        offsets = list(map(sorted, self._offsets))
        shift = dict.fromkeys(SIDES, 0)  # How much earlier things are in a side than in the text.
        for hunk in hunks:
            spans = {}
            for side in SIDES:
                start = hunk.start - shift[side]
                spans[side] = start, start + len(hunk.sides[side])
                shift[side] = hunk.end - spans[side][1]
            has_a_value = any(
                bisect_left(offsets[side], start) < bisect_left(offsets[side], end)
                for side, (start, end) in spans.items()
            )
            if not has_a_value:
                for side, (start, end) in spans.items():
                    splices[side].append((start, end, text[hunk.start : hunk.end]))
        return splices


def _picks_wrong_sm(file: BuildFile) -> bool:
    main = (each for each in lists_in(file) if not (each.context.is_append or each.is_arch_flag))
    return any(highest_sm.wrong_picks(file, (found.archs for found in main)))


def _list_lines(file: BuildFile) -> set[str]:
    """Return the lines that have an SM of a list, without their line ends."""
    lines = file.reader.lines
    starts = (token.start for found in lists_in(file) for token in found.tokens)
    return {file.text[lines.start_of_line(start) : lines.end_of_line(start)] for start in starts}
