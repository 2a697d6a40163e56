"""`load` and `dump`: documents to entries and back, with each value through xmlschema."""

import copy
import io
import os
import threading
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import IO, Any, Self

from xmlschema import XMLSchema, XMLSchemaValidationError

from samplesinfo.arch.sm import SmArch
from samplesinfo.document.parse import encode_as_declared, parse
from samplesinfo.document.syntax import FORBIDDEN
from samplesinfo.errors import MAX_BYTES, SamplesInfoError, ValidationError, file_error, quoted
from samplesinfo.files import store
from samplesinfo.layout.check import check_strictly
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.place import Place
from samplesinfo.layout.shape import Part, Value, invalid, missing
from samplesinfo.layout.tables import NESTED, field_name
from samplesinfo.model import Entry, Scope
from samplesinfo.reflect import Field, fields_of, leaf_fields
from samplesinfo.schema import datatypes
from samplesinfo.schema.outline import NESTED_XSD, schema_path

with open(schema_path(NESTED_XSD), "rb") as _file:
    # The tests validate the schema itself, so each start need not.
    _SCHEMA = XMLSchema(_file, validation="skip", allow="local")


class _PerThread(threading.local):
    """`text_decode` is quick as it sets up no context, but the one it shares is not ours alone."""

    def __init__(self) -> None:
        self.context = copy.copy(_SCHEMA.validation_context)


_THREAD = _PerThread()


def _decode_scope(text: str) -> Scope:
    level, _, topic = text.partition(":")
    return Scope(level=int(level), topic=topic)


_WRAPPERS: dict[str, Callable[[Any], Any]] = {
    datatypes.SM_ARCH.name: SmArch,
    datatypes.SM_VERSION.name: SmArch,
    datatypes.SM_VERSION_OR_ALL.name: lambda text: text if text == "all" else SmArch(text),
    datatypes.SCOPE.name: _decode_scope,
}


class Scalar:
    def __init__(self, tag: str, part: Part) -> None:
        self._datatype = part.datatype
        self._is_attribute = part.kind == "attribute"
        self.is_text = part.datatype is datatypes.STRING
        """xs:string decodes to itself, so that callers can skip the call."""
        element: Any = _SCHEMA.elements[tag if self._is_attribute else part.name]
        declared = element.attributes[part.name].type if self._is_attribute else element.type
        self._type = declared if declared.is_simple() else declared.content
        self._wrap = _WRAPPERS.get(part.datatype.name)

        # A closed vocabulary is decoded once, here. Its values are all immutable.
        self._values = {text: self._decode(text) for text in part.datatype.usual}
        self._texts = {(type(value), value): text for text, value in self._values.items()}

    def decode_all(self, texts: Any) -> list[Any]:
        """Decode clean texts, among which None stays None."""
        known = self._values
        return [known[text] if text in known else text and self._decode(text) for text in texts]

    def _decode(self, text: str) -> Any:
        value = self._type.text_decode(text, "skip", _THREAD.context)
        return self._wrap(value) if self._wrap else value

    def encode(self, value: object) -> str:
        """The clean text for a value, or a ValidationError that says why there is none."""
        if self.is_text:
            return self._checked_text(value)
        if isinstance(value, str | bool) and (known := self._texts.get((type(value), value))):
            return known
        try:
            return str(self._type.encode(self._primitive(value)))
        except XMLSchemaValidationError as error:
            raise ValidationError(f"{quoted(value)} is not allowed: {error.reason}") from None

    def _primitive(self, value: object) -> str | bool:
        """What xmlschema takes for the value: our own types go back to their text."""
        datatype = self._datatype
        if datatype is datatypes.BOOLEAN:
            if isinstance(value, bool):
                return value
            raise ValidationError(f"expected True or False, not {quoted(value)}")
        if datatype is datatypes.SCOPE:
            return self._scope_text(value)
        text = self._checked_text(value)
        clean = datatype.clean(text.strip())
        if clean != text and not self._wrap:
            raise ValidationError(f"{quoted(text)} is not allowed here; write {clean!r}")
        return clean

    def _scope_text(self, scope: object) -> str:
        if not isinstance(scope, Scope) or type(scope.level) is not int:
            raise ValidationError(f"expected a Scope with a whole level, not {quoted(scope)}")
        text = f"{scope.level}:{self._checked_text(scope.topic)}"
        if self._datatype.clean(text.strip()) != text:
            raise ValidationError(f"the topic {quoted(scope.topic)} is padded; strip it")
        return text

    def _checked_text(self, value: object) -> str:
        if not isinstance(value, str):
            raise ValidationError(f"expected text, not {quoted(value)}")
        if not value:
            raise ValidationError("empty text would read back as absent; leave the value out")
        if forbidden := FORBIDDEN.search(value):
            raise ValidationError(f"XML cannot hold the character {forbidden[0]!r}; remove it")
        if self._is_attribute and value != value.strip():
            raise ValidationError(f"an attribute cannot keep the padding of {quoted(value)}")
        return str(value)


class FieldCodec:
    """Planned once from the nested layout. The flat one gives the same text, so it shares this."""

    def __init__(self, field: Field, place: Place) -> None:
        self.field = field
        self.group, _, self.attribute = field.name.rpartition(".")
        self._is_plain = place.is_plain
        self._scalars = [Scalar(place.tag, part) for part in place.parts]
        self.members = [] if place.is_plain else _members(field, place)

    def decode(self, values: list[Any]) -> Any:
        if self._is_plain:
            scalar = self._scalars[0]
            items = values[:] if scalar.is_text else scalar.decode_all(values)
        else:
            items = self._decode_records(values)
        return items if self.field.many else items[0]

    def _decode_records(self, records: list[Any]) -> list[Any]:
        cls = self.field.item_type
        items = [cls.__new__(cls) for _ in records]
        columns = zip(*records, strict=True)
        for name, scalar, texts in zip(self.members, self._scalars, columns, strict=True):
            values = texts if scalar.is_text else scalar.decode_all(texts)
            for item, value in zip(items, values, strict=True):
                setattr(item, name, value)
        return items

    def encode(self, value: object) -> list[Value]:
        name = self.field.name
        if not self.field.many:
            return [] if value is None and self.field.optional else [self._encode(value, name)]
        if not isinstance(value, list | tuple):
            raise ValidationError(f"{name}: expected a list, not {quoted(value)}")
        return [self._encode(item, f"{name}[{index}]") for index, item in enumerate(value)]

    def _encode(self, item: object, path: str) -> Value:
        if self._is_plain:
            return _encode_scalar(self._scalars[0], item, path)
        cls = self.field.item_type
        if not isinstance(item, cls):
            raise ValidationError(f"{path}: expected a {cls.__name__}, not {quoted(item)}")
        return tuple(
            None
            if (value := getattr(item, name)) is None and fields_of(cls)[name].optional
            else _encode_scalar(scalar, value, f"{path}.{name}")
            for name, scalar in zip(self.members, self._scalars, strict=True)
        )


def _encode_scalar(scalar: Scalar, value: object, path: str) -> str:
    try:
        return scalar.encode(value)
    except ValidationError as error:
        raise ValidationError(f"{path}: {error.message}") from None


def _members(field: Field, place: Place) -> list[str]:
    """The dataclass field for each part. The element's text goes to the first one."""
    first = next(iter(fields_of(field.item_type)))
    return [first if part.kind == "text" else field_name(part.name) for part in place.parts]


CODECS = {
    name: FieldCodec(leaf_fields(Entry)[name], places[0]) for name, places in NESTED.places.items()
}


# NVIDIA writes these three containers even when they are empty.
_HOUSE_STYLE = b"""\
<?xml version="1.0" encoding="UTF-8"?>\x20
<!DOCTYPE entry SYSTEM "SamplesInfo.dtd">
<entry>
  <name>?</name>
  <keywords>
  </keywords>
  <libraries>
  </libraries>
  <librarypaths>
  </librarypaths>
</entry>
"""

_GROUPS = {c.group: fields_of(Entry)[c.group].item_type for c in CODECS.values() if c.group}
_every_field = attrgetter(*CODECS)


class _Source:
    """What an entry was read from. It never changes, so copies of the entry share it."""

    __slots__ = ("descriptor", "values")

    def __init__(self, data: bytes, path: str | None) -> None:
        self.descriptor = descriptor = Descriptor(parse(data, path))
        self.values = {field: descriptor.values(field) for field in descriptor.fields()}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _Source, (self.descriptor.document.data, self.descriptor.document.path)

    def entry(self) -> Entry:
        entry = Entry(name="", _source=self)
        for field, values in self.values.items():
            if values:
                codec = CODECS[field]
                owner = getattr(entry, codec.group) if codec.group else entry
                setattr(owner, codec.attribute, codec.decode(values))
        return entry


def decode(data: bytes, path: str | None, *, strict: bool = False) -> Entry:
    source = _Source(data, path)
    if not source.values.get("name"):
        document = source.descriptor.document
        raise invalid(document, document.root, missing("name"))
    if strict:
        check_strictly(source.descriptor)
    return source.entry()


def encode(entry: Entry) -> bytes:
    for name, cls in _GROUPS.items():
        if not isinstance(group := getattr(entry, name), cls):
            raise ValidationError(f"{name}: expected a {cls.__name__}, not {quoted(group)}")
    source = entry._source if isinstance(entry._source, _Source) else _blank()
    pairs = zip(CODECS.items(), _every_field(entry), _every_field(source.entry()), strict=True)
    changes = {name: codec.encode(now) for (name, codec), now, before in pairs if now != before}
    if not changes:
        return source.descriptor.document.data
    return source.descriptor.edited(changes)


@cache
def _blank() -> _Source:
    return _Source(_HOUSE_STYLE, None)


def load(source: str | os.PathLike[str] | IO[Any], *, strict: bool = False) -> Entry:
    """Read a descriptor from a path or an open file.

    With `strict`, content that the schema does not know is an error too.
    """
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        return decode(store.read(path), path, strict=strict)
    file = getattr(source, "buffer", source)  # The text layer would translate line endings.
    chunks = [file.read(MAX_BYTES + 1)]
    size = len(chunks[0])
    while chunks[-1] and size <= MAX_BYTES:  # A pipe may give less than was asked for.
        chunks.append(file.read(MAX_BYTES + 1 - size))
        size += len(chunks[-1])
    name = getattr(source, "name", None)
    data = _as_bytes(chunks[0][:0].join(chunks))
    return decode(data, name if isinstance(name, str) else None, strict=strict)


def loads(data: bytes | str, *, strict: bool = False) -> Entry:
    """Read a descriptor from bytes, or from text that is then kept in its declared encoding."""
    return decode(_as_bytes(data), None, strict=strict)


def dump(entry: Entry, target: str | os.PathLike[str] | IO[Any]) -> None:
    """Write an entry to a path, atomically, or to an open file. If it is invalid, write nothing."""
    if isinstance(target, str | os.PathLike):
        try:
            store.write(os.fspath(target), encode(entry))
        except SamplesInfoError as error:
            raise file_error(error, os.fspath(target)) from None
        return
    data = encode(entry)
    if hasattr(target, "buffer"):
        target.flush()
        target.buffer.write(data)
    elif isinstance(target, io.TextIOBase):
        target.write(parse(data).text)
    else:
        target.write(data)


def dumps(entry: Entry) -> bytes:
    """The bytes that the entry came from, with its edits; or a new file in NVIDIA's style."""
    return encode(entry)


def _as_bytes(data: bytes | str) -> bytes:
    return encode_as_declared(data) if isinstance(data, str) else bytes(memoryview(data))
