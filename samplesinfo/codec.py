"""`load` and `dump`: a document to an entry, and back with only the edited fields rewritten."""

import io
import operator
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache
from typing import IO, Any, NamedTuple, Self

from samplesinfo.document.parse import encode_as_declared, parse
from samplesinfo.errors import (
    MAX_BYTES,
    FaultKind,
    SamplesInfoError,
    ValidationError,
    file_error,
    quoted,
    wrong_type,
)
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.list_edits import Renames, Value
from samplesinfo.layout.nested import PLACES, Layout
from samplesinfo.model import Entry
from samplesinfo.reflect import group_fields
from samplesinfo.schema.compiled import LayoutName
from samplesinfo.schema.faults import missing
from samplesinfo.storage import store
from samplesinfo.text import Refused
from samplesinfo.values import FieldCodec, field_codecs

_PROLOG = '<?xml version="1.0" encoding="UTF-8"?> \n<!DOCTYPE entry SYSTEM "SamplesInfo.dtd">\n'
_WRITTEN_WHEN_EMPTY = ("keywords", "libraries", "librarypaths")  # As in NVIDIA's files.


def load(source: str | os.PathLike[str] | IO[Any], *, strict: bool = False) -> Entry:
    """Read a descriptor from a path or an open file.

    Raises ParseError for bytes that are not XML, ValidationError for a value that is invalid or
    ambiguous, and OSError for a path that cannot be read. With `strict`, anything else that the
    schema rejects is a ValidationError too, apart from child order, padding and empty values.
    """
    if isinstance(source, str | os.PathLike):
        path: str | None = os.fspath(source)
        data = _read_path(os.fspath(source))
    elif not hasattr(source, "read"):
        advice = "load takes a path or an open file, and loads takes a descriptor's bytes or text"
        raise wrong_type(source, advice)
    else:
        path, data = _path_of(source), _read_to_end(source)
    return decode(data, path, strict=strict)


def loads(data: bytes | str, *, strict: bool = False) -> Entry:
    """Read a descriptor from bytes, or from text that is then kept in its declared encoding.

    Raises ParseError and ValidationError as `load` does.
    """
    if not isinstance(data, bytes | bytearray | memoryview | str):
        advice = "loads takes a descriptor's bytes or text, and load takes a path or an open file"
        raise wrong_type(data, advice)
    return decode(_as_bytes(data), None, strict=strict)


def dump(
    entry: Entry, target: str | os.PathLike[str] | IO[Any], *, overwrite: bool = False
) -> None:
    """Write an entry to a path, atomically, or to an open file.

    Raises ValidationError if an edit does not fit the schema, and OSError for a path that cannot
    be written. If `target` is the path that the entry was loaded from, and somebody else has
    changed that file since, it raises SamplesInfoError, unless `overwrite` is true. In each case
    nothing is written.
    """
    if not isinstance(entry, Entry):
        raise wrong_type(entry, "dump(entry, target) takes an Entry first")
    if not isinstance(target, str | os.PathLike) and not hasattr(target, "write"):
        advice = "dump writes to a path or an open file, and dumps returns the bytes"
        raise wrong_type(target, advice)
    path = os.fspath(target) if isinstance(target, str | os.PathLike) else _path_of(target)
    origin = entry._origin
    loaded_from_target = origin if isinstance(origin, _Origin) and origin.is_at(path) else None
    try:
        data = encode(entry)
        if isinstance(target, str | os.PathLike):
            _write_to_path(os.fspath(target), data, None if overwrite else loaded_from_target)
        elif loaded_from_target and target.seekable() and target.tell() > 0:
            raise SamplesInfoError(
                "this would go after the old content; first call seek(0) and truncate(), "
                "or give dump the path"
            )
        else:
            _write_to_file(target, data)
    except SamplesInfoError as error:
        raise file_error(error, path) from None
    if loaded_from_target:
        entry._origin = loaded_from_target._replace(on_disk=data)


def dumps(entry: Entry) -> bytes:
    """Return the bytes that the entry was loaded from, with its edits.

    An entry that was made in code is written in NVIDIA's style. Raises ValidationError, which names
    the field, if an edit does not fit the schema.
    """
    if not isinstance(entry, Entry):
        raise wrong_type(entry, "dumps(entry) takes an Entry")
    return encode(entry)


class _Source(Descriptor):
    """The document that an entry was loaded from. It never changes, so entries can share it."""

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _parse_source, (self.document.data, self.document.path)


def _parse_source(data: bytes, path: str | None) -> _Source:
    return _Source(parse(data, path))


class _Origin(NamedTuple):
    """Where an entry was loaded from, and what it held then."""

    source: _Source
    absolute_path: str | None
    on_disk: bytes
    """The bytes that the entry last read from that path or wrote to it."""
    items: dict[str, tuple[object, ...]]
    """The very items that `load` returned, for each field that had any."""
    members: dict[str, list[object]]
    """What those items held then, for each field whose items are objects."""

    @property
    def layout(self) -> LayoutName:
        return self.source.layout.name

    def is_at(self, path: str | None) -> bool:
        """Return whether `path` names the file that the entry was loaded from."""
        if path is None or self.absolute_path is None:
            return False
        try:
            return os.path.samefile(path, self.absolute_path)
        except OSError:
            return os.path.realpath(path) == os.path.realpath(self.absolute_path)

    def is_untouched(self, codec: FieldCodec, items: Sequence[Any]) -> bool:
        """Return whether a field has the very items that were loaded, in order and unedited."""
        name = codec.field.name
        loaded = self.items.get(name, ())
        if len(items) != len(loaded) or not all(map(operator.is_, items, loaded)):
            return False
        return name not in self.members or codec.members_of(items) == self.members[name]

    def renames(self, codec: FieldCodec, items: Sequence[Any]) -> Renames:
        """Return what tells which loaded item each of a field's items is."""
        if not codec.field.is_record:
            return Renames()
        index_of = {id(item): at for at, item in enumerate(self.items.get(codec.field.name, ()))}
        return Renames(by_place=False, same_objects=[index_of.get(id(item)) for item in items])


def decode(
    data: bytes, path: str | None, *, strict: bool = False, keep_refused: bool = False
) -> Entry:
    """Return the entry in a descriptor's bytes.

    With `keep_refused`, a value that the schema refuses is no error, and is kept as a `Refused`.
    """
    source = _parse_source(data, path)
    absolute = path if path is None or os.path.isabs(path) else os.path.join(os.getcwd(), path)
    origin = _Origin(source, absolute, data, items={}, members={})
    entry, codecs = Entry(name=Refused(), _origin=origin), field_codecs()
    for name, values in source.all_values().items():
        codec = codecs[name]
        try:
            items = codec.decode(values)
        except ValidationError:
            if not keep_refused:
                _raise_for_first_refused(source, codec, values)
            items = codec.decode_or_keep(values)
        codec.assign(entry, items)
        origin.items[name] = tuple(items)
        if codec.field.is_record:
            origin.members[name] = codec.members_of(items)
    if not entry.name and not keep_refused:
        raise source.document.error_at(source.document.root, missing("name"))
    if strict:
        _check_against_schema(source)
    return entry


def _raise_for_first_refused(source: Descriptor, codec: FieldCodec, values: list[Value]) -> None:
    for value in values:
        try:
            codec.decode([value])
        except ValidationError as error:
            raise source.error_in(codec.field.name, value, error.message) from None


def encode(entry: Entry, renames: Mapping[str, Renames] | None = None) -> bytes:
    """Return the entry's source with only the changed fields rewritten.

    A caller that knows what it has edited passes `renames`. It has a key for each edited field, and
    says which items became which. Other fields are then not looked at.
    """
    for name, field in group_fields(Entry).items():
        if not isinstance(group := getattr(entry, name), field.item_type):
            expected = field.item_type.__name__
            raise ValidationError(f"{name}: expected a {expected}, not {quoted(group)}")
    origin, codecs = _origin_of(entry), field_codecs()
    changes, all_renames = {}, {}
    for name, codec in codecs.items():
        if renames is not None and name not in renames:
            continue
        items = codec.items_in(entry)
        if (items or name in origin.items) and not origin.is_untouched(codec, items):
            changes[name] = _encode_field(origin.source, codec, items)
            all_renames[name] = renames[name] if renames else origin.renames(codec, items)
    data = origin.source.edited(changes, all_renames) if changes else origin.source.document.data
    if data != origin.source.document.data:
        _check_no_new_fault(data, origin.source, is_new=origin is _blank())
    return data


def as_edit_of(loaded: Entry, entry: Entry) -> Entry:
    """Return a copy of `entry` that is written as an edit of the file that `loaded` came from."""
    edit = copy(entry)
    if _origin_of(entry).source is not _origin_of(loaded).source:  # A deep copy knows it already.
        edit._origin = loaded._origin
    return edit


def layout_of_entry(entry: Entry) -> Layout:
    return _origin_of(entry).source.layout


def _origin_of(entry: Entry) -> _Origin:
    return entry._origin if isinstance(entry._origin, _Origin) else _blank()


def _encode_field(source: Descriptor, codec: FieldCodec, items: Sequence[Any]) -> list[Value]:
    """Return the text of each item in a field. An unchanged item keeps its old text."""
    name = codec.field.name
    old_values = source.values(name) if name in source.layout.places else []
    # Items can be changed and so cannot be hashed; their repr stands for them.
    old_texts = dict(zip(map(repr, codec.decode_or_keep(old_values)), old_values, strict=True))
    return [
        old_texts.get(repr(item)) or codec.encode(item, index) for index, item in enumerate(items)
    ]


def _check_against_schema(descriptor: Descriptor) -> None:
    from samplesinfo.schema.validation import misspellings, schema_faults  # It imports lxml.

    document, schema = descriptor.document, descriptor.layout.schema
    faults = schema_faults(document, schema) + [
        wrong.fault(document)
        for wrong in misspellings(document.root, schema.outline)
        if wrong.found.strip() != wrong.clean
    ]
    if faults:
        first = min(faults)
        raise ValidationError(first.message, document.path, *document.lines.position(first.offset))


def _check_no_new_fault(data: bytes, before: Descriptor, *, is_new: bool) -> None:
    """Raise ValidationError if the edited bytes have a fault that the file did not have before.

    Valid values can still make an invalid file, as when a required one is left out.
    """
    from samplesinfo.schema.validation import is_valid_as_written, schema_faults

    schema = before.layout.schema
    if is_valid_as_written(data, schema):
        return
    document = parse(data)
    faults = schema_faults(document, schema)
    old_faults = schema_faults(before.document, schema) if faults and not is_new else []
    excused = Counter(fault.message for fault in old_faults)
    for fault in faults:
        if excused[fault.message] > 0:
            excused[fault.message] -= 1
        elif fault.kind is not FaultKind.UNKNOWN_CONTENT:
            message = f"the edit would make the file invalid: {fault.message}"
            raise ValidationError(message, None, *document.lines.position(fault.offset))


@cache
def _blank() -> _Origin:
    """Return the empty descriptor that a new entry is written as an edit of."""
    optional = [tag for tag in _WRITTEN_WHEN_EMPTY if not PLACES[tag].declaration.required]
    containers = "".join(f"  <{tag}>\n  </{tag}>\n" for tag in optional)
    data = f"{_PROLOG}<entry>\n  <name></name>\n{containers}</entry>\n".encode()
    return _Origin(_parse_source(data, None), None, data, items={}, members={})


def _read_path(path: str) -> bytes:
    try:
        return store.read(path, only_regular=False)
    except OSError as error:
        if path.lstrip().startswith("<"):
            error.add_note("load takes a path; for a descriptor's text, call loads")
        raise


def _path_of(file: IO[Any]) -> str | None:
    """Return an open file's name if that leads to the file, unlike the name of a zip's member."""
    name = getattr(file, "name", None)
    with suppress(AttributeError, OSError, ValueError):
        if isinstance(name, str) and os.path.samestat(os.fstat(file.fileno()), os.stat(name)):
            return name
    return None


def _read_to_end(source: IO[Any]) -> bytes:
    """Return an open file's bytes, stopping just past the size limit."""
    file = getattr(source, "buffer", source)  # The text layer would translate line endings.
    chunks = [file.read(MAX_BYTES + 1)]
    size = len(chunks[0])
    while chunks[-1] and size <= MAX_BYTES:  # A pipe may give less than was asked for.
        chunks.append(file.read(MAX_BYTES + 1 - size))
        size += len(chunks[-1])
    return _as_bytes("".join(chunks) if isinstance(chunks[0], str) else b"".join(chunks))


def _write_to_path(path: str, data: bytes, origin: _Origin | None) -> None:
    if not store.write(path, data, expected=origin.on_disk if origin else None):
        raise SamplesInfoError(
            "the file has changed since this entry was loaded, and writing would undo that; "
            "load it again and repeat the edit, or pass overwrite=True"
        )


def _write_to_file(target: IO[Any], data: bytes) -> None:
    if hasattr(target, "buffer"):
        target.flush()
        target.buffer.write(data)
    elif isinstance(target, io.TextIOBase):
        target.write(parse(data).text)
    else:
        target.write(data)


def _as_bytes(data: bytes | str) -> bytes:
    return encode_as_declared(data) if isinstance(data, str) else bytes(memoryview(data))
