"""`load` and `dump`: a document to an entry, and back with only the edited fields rewritten."""

import io
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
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
from samplesinfo.layout.descriptor import Changes, Descriptor
from samplesinfo.layout.list_edits import Renames, Value
from samplesinfo.layout.nested import NESTED, PLACES, Layout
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


class _Source:
    """A parsed document and the text of its values. It never changes, so entries can share it."""

    def __init__(self, data: bytes, path: str | None) -> None:
        self.descriptor = descriptor = Descriptor(parse(data, path))
        self.values = descriptor.all_values()

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _Source, (self.descriptor.document.data, self.descriptor.document.path)

    def entry(self, *, keep_refused: bool = False) -> Entry:
        """Return a new entry with the document's values."""
        entry, codecs = Entry(name=Refused()), field_codecs()
        for field in self.values:
            codecs[field].assign(entry, self.items(codecs[field], keep_refused=keep_refused))
        if not entry.name and not keep_refused:
            document = self.descriptor.document
            raise document.error_at(document.root, missing("name"))
        return entry

    def items(self, codec: FieldCodec, *, keep_refused: bool) -> list[Any]:
        """Return the typed items of one field."""
        values = self.values.get(codec.field.name, [])
        try:
            return codec.decode(values)
        except ValidationError:
            if not keep_refused:
                self._raise_for_first_refused(codec, values)
            return codec.decode_or_keep(values)

    def _raise_for_first_refused(self, codec: FieldCodec, values: list[Value]) -> None:
        for value in values:
            try:
                codec.decode([value])
            except ValidationError as error:
                raise self.descriptor.error_in(codec.field.name, value, error.message) from None


class _Origin(NamedTuple):
    """Where an entry was loaded from."""

    source: _Source
    absolute_path: str | None
    on_disk: bytes
    """The bytes that the entry last read from that path or wrote to it."""
    textless_items: dict[str, tuple[object, ...]]
    """By field, the items with no text, such as each Env, that `load` returned.

    They have no text to match by, so `dump` matches them by identity.
    """

    @property
    def layout(self) -> LayoutName:
        return self.source.descriptor.layout.name

    def is_at(self, path: str | None) -> bool:
        """Return whether `path` names the file that the entry was loaded from."""
        if path is None or self.absolute_path is None:
            return False
        try:
            return os.path.samefile(path, self.absolute_path)
        except OSError:
            return os.path.realpath(path) == os.path.realpath(self.absolute_path)


def decode(
    data: bytes, path: str | None, *, strict: bool = False, keep_refused: bool = False
) -> Entry:
    """Return the entry in a descriptor's bytes.

    With `keep_refused`, a value that the schema refuses is no error, and is kept as a `Refused`.
    """
    source = _Source(data, path)
    entry = source.entry(keep_refused=keep_refused)
    if strict:
        _check_against_schema(source.descriptor)
    absolute = path if path is None or os.path.isabs(path) else os.path.join(os.getcwd(), path)
    textless = {codec.field.name: tuple(codec.items_in(entry)) for codec in _textless_codecs()}
    entry._origin = _Origin(source, absolute, data, textless)
    return entry


@cache
def _textless_codecs() -> list[FieldCodec]:
    return [codec for codec in field_codecs().values() if not codec.has_text]


def encode(entry: Entry, renames: Mapping[str, Renames] | None = None) -> bytes:
    """Return the entry's source with only the changed fields rewritten.

    A caller that knows what it has edited passes `renames`. It has a key for each edited field, and
    says which items became which. Other fields are then not looked at.
    """
    for name, field in group_fields(Entry).items():
        if not isinstance(group := getattr(entry, name), field.item_type):
            expected = field.item_type.__name__
            raise ValidationError(f"{name}: expected a {expected}, not {quoted(group)}")
    is_new = not isinstance(entry._origin, _Origin)
    source = entry._origin.source if isinstance(entry._origin, _Origin) else _blank()

    changes = {}
    for name, codec in field_codecs().items():
        if renames is not None and name not in renames:
            continue
        items, old_items = codec.items_in(entry), source.items(codec, keep_refused=True)
        if list(items) != old_items or (is_new and codec.field.required):
            changes[name] = _encode_field(codec, items, old_items, source.values.get(name, []))
    if not changes:
        return source.descriptor.document.data
    data = source.descriptor.edited(changes, renames or _edited_in_place(entry, changes))
    _check_no_new_fault(data, source.descriptor, is_new=is_new)
    return data


def _edited_in_place(entry: Entry, changes: Changes) -> dict[str, Renames]:
    """Return the new value of each loaded item that has no text and is still in its list."""
    origin, renames = entry._origin, {}
    if not isinstance(origin, _Origin):
        return {}
    for name in changes.keys() & origin.textless_items.keys():
        items = field_codecs()[name].items_in(entry)
        now = dict(zip(map(id, items), changes[name], strict=True))
        loaded = zip(origin.source.values.get(name, []), origin.textless_items[name], strict=True)
        renames[name] = Renames({old: now[id(item)] for old, item in loaded if id(item) in now})
    return renames


def layout_of_entry(entry: Entry) -> Layout:
    return entry._origin.source.descriptor.layout if isinstance(entry._origin, _Origin) else NESTED


def _encode_field(
    codec: FieldCodec, items: Sequence[Any], old_items: list[Any], old_values: list[Value]
) -> list[Value]:
    """Return the text of each item in a field. An unchanged item keeps its old text."""
    # Items can be changed and so cannot be hashed; their repr stands for them.
    old_texts = dict(zip(map(repr, old_items), old_values, strict=True))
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
def _blank() -> _Source:
    """Return the empty descriptor that a new entry is written as an edit of."""
    optional = [tag for tag in _WRITTEN_WHEN_EMPTY if not PLACES[tag].declaration.required]
    containers = "".join(f"  <{tag}>\n  </{tag}>\n" for tag in optional)
    return _Source(f"{_PROLOG}<entry>\n  <name></name>\n{containers}</entry>\n".encode(), None)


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
