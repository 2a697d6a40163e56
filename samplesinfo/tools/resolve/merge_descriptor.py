"""Merge three versions of a descriptor.

Each field's merged value is written into all three, through the lossless editor. They then differ
only in their markup, which is merged next. Where the sides conflict, all this is done once for
each side as the winner, and the lines in which the results differ get the markers.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from samplesinfo.document.editor import Editor
from samplesinfo.document.parse import parse
from samplesinfo.errors import SamplesInfoError, ValidationError, check_edited_size, wrong_type
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.nested import PLACES
from samplesinfo.text import LINE_BREAK
from samplesinfo.tools.resolve.markers import Markers, marked
from samplesinfo.tools.resolve.merge_field import FieldMerge, shown
from samplesinfo.tools.resolve.merge_markup import MarkupMerge, Version
from samplesinfo.tools.resolve.three_way import Conflict, Side, is_disputed, pick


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
    return merge_descriptor(contents, Markers.of_size())


def merge_descriptor(contents: Sequence[bytes | None], markers: Markers) -> Merged:
    """Merge the base, ours and theirs of a descriptor, and put these markers around conflicts."""
    versions = _with_same_line_ends([None if data is None else _read(data) for data in contents])
    changed = _changed_fields(versions)  # It raises for a version that leaves a value in doubt.
    try:
        text, conflicts = _merged_text(versions, Side.OURS, changed)
        if conflicts:
            theirs, more = _merged_text(versions, Side.THEIRS, changed)
            base = _merged_text(versions, Side.BASE, changed)[0] if markers.base else text
            text, conflicts = marked([base, text, theirs], markers), conflicts + more
    except SamplesInfoError as error:
        text = marked(_texts(versions), markers)
        conflicts = [Conflict("entry", f"the result would be invalid: {error.message}")]
    return Merged(_encoded(text, versions), sorted(set(conflicts)))


def inventory(data: bytes) -> Counter[object]:
    """Return how often a descriptor has each value, comment and piece of unknown content."""
    version = _read(data)
    values = ((field, value) for field, values in version.values.items() for value in values)
    remarks = (remark[0] for remark in version.document.remarks())
    return Counter([*values, *remarks, *version.unknown(version.document.root)])


def new_repeats(data: bytes, sides: Sequence[bytes | None]) -> list[Conflict]:
    """Return a conflict for each item that a descriptor repeats more than either side does."""
    versions = [_read(side).values for side in sides if side]
    conflicts = []
    for field, values in _read(data).values.items():
        usual = Counter(set(values))
        for version in versions:
            usual |= Counter(version.get(field, []))
        if field != "cflags":  # Each side may have added an -Xcompiler.
            extra = Counter(values) - usual
            conflicts += [Conflict(field, f"{shown(value)} is there twice") for value in extra]
    return conflicts


def _encoded(text: str, versions: Sequence[Version | None]) -> bytes:
    encoding = pick([version.document.encoding if version else "" for version in versions])
    return check_edited_size(text.encode(encoding, "xmlcharrefreplace"))


def _changed_fields(versions: Sequence[Version | None]) -> list[str]:
    base, ours, theirs = (version.values if version else {} for version in versions)
    return [
        field for field in PLACES if not base.get(field) == ours.get(field) == theirs.get(field)
    ]


def _texts(versions: Sequence[Version | None]) -> list[str]:
    return [version.document.text if version else "" for version in versions]


def _with_same_line_ends(versions: list[Version | None]) -> list[Version | None]:
    """Return the versions with the line ends that a side, or git's autocrlf, has changed to."""
    texts = _texts(versions)
    ends = [set(LINE_BREAK.findall(text)) for text in texts]
    if ends[0] == ends[1] == ends[2] or is_disputed(ends) or any(len(each) > 1 for each in ends):
        return versions
    newline = "".join(pick(ends)) or "\n"
    return [
        version and _read(LINE_BREAK.sub(newline, text).encode(version.document.encoding))
        for version, text in zip(versions, texts, strict=True)
    ]


def _read(data: bytes) -> Version:
    return Version(Descriptor(parse(data)))


def _merged_text(
    versions: Sequence[Version | None], winner: Side, changed: list[str]
) -> tuple[str, list[Conflict]]:
    """Return the text that the winner would have, and the conflicts that it has won."""
    fields = {field: FieldMerge(field, versions, winner) for field in changed}
    alike = [
        version and _with_values(version, side, fields)
        for side, version in zip(Side, versions, strict=True)
    ]
    markup = MarkupMerge(alike, winner)

    if winner is not Side.BASE:  # The base is only shown between markers.
        result = _read(_encoded(markup.text, versions))
        _check_values(versions[Side.OURS], fields, result)
        if not markup.conflicts:
            _check_comments(versions, result)
    conflicts = [conflict for field in fields.values() for conflict in field.conflicts]
    return markup.text, conflicts + markup.conflicts


def _with_values(version: Version, side: Side, fields: dict[str, FieldMerge]) -> Version:
    descriptor = version.descriptor
    changes = {
        field: merged.values
        for field, merged in fields.items()
        if field in descriptor.layout.places and version.values.get(field, []) != merged.values
    }
    if not changes:
        return version
    # A removed item's comments stay for now, and go later if the side that removed it lacks them.
    editor = Editor(descriptor.document, keeps=lambda remark: True)
    descriptor.write(editor, changes, {field: fields[field].renames(side) for field in changes})
    return _read(descriptor.result(editor))


def _check_values(ours: Version | None, fields: dict[str, FieldMerge], result: Version) -> None:
    expected = (ours.values if ours else {}) | {name: each.values for name, each in fields.items()}
    for field in PLACES:
        if result.values.get(field, []) != expected.get(field, []):
            raise ValidationError(f"{field}: the file's layout cannot hold the merged value")


def _check_comments(versions: Sequence[Version | None], result: Version) -> None:
    base, ours, theirs = map(_comments, versions)
    if not set((ours | theirs) - base) <= set(_comments(result)):
        raise ValidationError("it would lose a comment")


def _comments(version: Version | None) -> Counter[str]:
    remarks = version.document.remarks() if version else ()
    return Counter(remark[0] for remark in remarks if remark[0].startswith("<!"))
