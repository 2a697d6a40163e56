"""Merge three versions of a descriptor.

Each field's merged value is written into all three, through the lossless editor. They then differ
only in their markup, which is merged next. Where the sides conflict, all this is done once for
each side as the winner, and the lines in which the results differ get the markers.
"""

from collections import Counter
from typing import NamedTuple

from samplesinfo.arch.change import Change
from samplesinfo.builds.built_archs import archs_built_in
from samplesinfo.document.editor import Editor
from samplesinfo.errors import SamplesInfoError, ValidationError, check_edited_size, wrong_type
from samplesinfo.layout.list_edits import Value
from samplesinfo.layout.nested import PLACES, SM_ARCHS
from samplesinfo.text import LINE_BREAK
from samplesinfo.tools.resolve.markers import Markers, merge_lines
from samplesinfo.tools.resolve.merge_field import FieldMerge, shown
from samplesinfo.tools.resolve.merge_markup import MarkupMerge, Version
from samplesinfo.tools.resolve.three_way import LOST_LIST, SIDES, Conflict, Side, is_disputed, pick


class Merged(NamedTuple):
    """The result of a merge.

    Attributes:
        data: The merged file, with git's markers around each conflict.
        conflicts: What is left for a person to settle. It is empty after a clean merge.
    """

    data: bytes
    conflicts: list[Conflict]


def merge(base: bytes | None, ours: bytes, theirs: bytes) -> Merged:
    """Merge what two sides have done to a descriptor. `base` is None if each has added the file.

    Raises ParseError or ValidationError if both sides have changed it, and any version is not XML
    or leaves a value in doubt.
    """
    contents = [base, ours, theirs]
    for data in (b"" if base is None else base, ours, theirs):
        if not isinstance(data, bytes):
            raise wrong_type(data, "merge takes the bytes of three files")
    if not is_disputed(contents):
        return Merged(pick(contents) or b"", [])
    merged = DescriptorMerge(contents, Markers.of_size())
    return Merged(merged.data, merged.conflicts)


class DescriptorMerge:
    """The merged `data`, with `markers` around the `conflicts`, and the `warnings` about it.

    `folder` has the sample's build files, which are read only if a side has lost its SMs.
    """

    def __init__(self, contents: list[bytes | None], markers: Markers, folder: str = "") -> None:
        self.warnings: set[str] = set()
        self._versions = _with_same_line_ends(list(map(Version, contents)))
        self._encoding = pick([version.document.encoding for version in self._versions])
        archs = base, ours, theirs = [each.values.get(SM_ARCHS) for each in self._versions]
        if base and is_disputed(archs) and not (ours and theirs):
            self._restore_lost_list(folder)
        try:
            text, conflicts = self._merge(winner=Side.OURS)
            self._texts = [text] * 3
            if conflicts:
                self._texts[Side.THEIRS], more = self._merge(winner=Side.THEIRS)
                conflicts += more
            if conflicts and markers.base:
                self._texts[Side.BASE], _ = self._merge(winner=Side.BASE)
        except SamplesInfoError as error:
            self._texts = [version.text for version in self._versions]
            conflicts = [Conflict("entry", f"the result would be invalid: {error.message}")]
        self.conflicts = sorted(set(conflicts))
        self.data = self._encoded(merge_lines(self._texts, markers) if conflicts else text)

    def check_against(self, of_stages: "DescriptorMerge") -> None:
        """Raise SamplesInfoError unless an edited file merges to what its stages do.

        Such a file also holds git's merge by lines, which loses, doubles or brings back an item
        that a side has moved. Only what no version has is sure to be the user's own work.
        """
        for conflict in of_stages.conflicts:  # git may have merged a list's lines without a word.
            if conflict.field not in PLACES or PLACES[conflict.field].many:
                raise SamplesInfoError(str(conflict))
        ours, theirs = of_stages._results()
        known = {item for version in of_stages._versions for item in _contents(version)}
        for found in self._results():
            for field, value in (ours & theirs) - found:
                raise SamplesInfoError(f"{field}: it lacks {shown(value)}, which the merge keeps")
            for field, value in known.intersection(found - (ours | theirs)):
                raise SamplesInfoError(f"{field}: {shown(value)} was removed, or is there twice")

    def _results(self) -> list[Counter[tuple[str, Value]]]:
        return [_contents(Version(self._encoded(self._texts[side]))) for side in SIDES]

    def _encoded(self, text: str) -> bytes:
        return check_edited_size(text.encode(self._encoding, "xmlcharrefreplace"))

    def _restore_lost_list(self, folder: str) -> None:
        """Give the side that has no SMs those of the other, and any new ones of the build files."""
        base, *sides = (version.descriptor for version in self._versions)
        lost, kept = sorted(sides, key=lambda side: len(side.archs()))
        built = set(archs_built_in(folder) if folder else ())
        new = filter(lost.policy().admits, sorted(built.difference(base.archs())))
        archs = Change(add=tuple(new)).apply(kept.archs(), kept.policy()).archs
        self._versions[1 + sides.index(lost)] = Version(lost.edited({SM_ARCHS: archs}))
        # If the base had the list, the side that lost it would seem to have removed its comments.
        self._versions[Side.BASE] = Version(base.edited({SM_ARCHS: []}))
        self.warnings.add(LOST_LIST)

    def _merge(self, winner: Side) -> tuple[str, list[Conflict]]:
        """Merge, settling each conflict in favour of `winner`. Return the text and conflicts."""
        base, ours, theirs = (version.values for version in self._versions)
        fields = {
            field: FieldMerge(field, self._versions, winner)
            for field in PLACES
            if not base.get(field) == ours.get(field) == theirs.get(field)
        }
        markup = MarkupMerge([_with_values(self._versions[s], s, fields) for s in Side], winner)
        if winner is not Side.BASE:  # The base is only shown between markers.
            result = Version(self._encoded(markup.text))
            for field in PLACES:
                expected = fields[field].values if field in fields else ours.get(field, [])
                if result.values.get(field, []) != expected:
                    raise ValidationError(f"{field}: the layout cannot hold the merged value")
            old, *sides = map(_contents, self._versions)
            lost = ((sides[0] | sides[1]) - old).keys() - _contents(result).keys()
            if not markup.conflicts and any(kind == "comment" for kind, _ in lost):
                raise ValidationError("it would lose a comment")
        self.warnings.update(*(field.warnings for field in fields.values()))
        conflicts = [conflict for field in fields.values() for conflict in field.conflicts]
        return markup.text, conflicts + markup.conflicts


def _contents(version: Version) -> Counter[tuple[str, Value]]:
    """Count a descriptor's values, comments and unknown content, each with its field or kind."""
    contents = Counter((field, each) for field, values in version.values.items() for each in values)
    remarks = (remark[0] for remark in version.document.remarks())
    contents.update(("comment", remark) for remark in remarks if remark.startswith("<!"))
    contents.update(("unknown content", part) for part in version.unknown(version.document.root))
    return contents


def _with_same_line_ends(versions: list[Version]) -> list[Version]:
    """Return the versions with the line ends that one side has changed the whole file to."""
    ends = [set(LINE_BREAK.findall(version.text)) for version in versions]
    if ends[0] == ends[1] == ends[2] or is_disputed(ends) or any(len(each) > 1 for each in ends):
        return versions
    newline = "".join(pick(ends)) or "\n"
    return [
        Version(LINE_BREAK.sub(newline, each.text).encode(each.document.encoding) or None)
        for each in versions
    ]


def _with_values(version: Version, side: Side, fields: dict[str, FieldMerge]) -> Version:
    """Return one side's version with the merged values written into it."""
    descriptor = version.descriptor
    changes = {
        field: merged.values
        for field, merged in fields.items()
        if field in descriptor.layout.places and version.values.get(field, []) != merged.values
    }
    if not changes or not version.text:
        return version
    # A removed item's comments stay for now, and go later if the side that removed it lacks them.
    editor = Editor(descriptor.document, keeps=lambda remark: True)
    descriptor.write(editor, changes, {field: fields[field].renames(side) for field in changes})
    return Version(descriptor.result(editor))
