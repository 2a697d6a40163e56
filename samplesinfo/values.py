"""Convert the text of each field to typed values and back, through xmlschema."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from samplesinfo.arch.sm import SmArch
from samplesinfo.document.syntax import forbidden_in
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.list_edits import Value
from samplesinfo.layout.nested import NESTED, PLACES, field_name
from samplesinfo.layout.place import Part, Place
from samplesinfo.model import Entry, Scope
from samplesinfo.reflect import Field, describe_type, fields_of, leaf_fields
from samplesinfo.schema.compiled import SimpleType
from samplesinfo.text import Refused, cache_short_texts, plain_text


class Scalar:
    """Converts one part of an item. `field` is the dataclass field that holds the part."""

    def __init__(self, place: Place, part: Part, field: Field) -> None:
        self.field = field
        self._datatype = part.datatype
        self._is_attribute = part.kind == "attribute"
        where = (place.tag, part.name) if self._is_attribute else (part.name, None)
        self._type = SimpleType(NESTED.schema, part.datatype, *where)
        self._decoded = cache_short_texts(self._decode)
        self._encoded = cache_short_texts(self._type.encode)
        # A Scope can be changed, so only its text is cached.
        self.decode: Callable[[str], Any] = (
            self._decode_scope if field.item_type is Scope else self._decoded
        )

    def _decode(self, text: str) -> Any:
        value = self._type.decode(text)
        is_sm = self.field.item_type is SmArch and value not in self.field.words
        return SmArch(value) if is_sm else value

    def _decode_scope(self, text: str) -> Scope:
        level, _, topic = self._decoded(text).partition(":")
        return Scope(level=int(level), topic=topic)

    def decode_or_keep(self, text: str) -> Any:
        try:
            return self.decode(text)
        except ValidationError:
            return Refused(text)

    def parse(self, text: str) -> Any:
        """Return the value for a text in any clear spelling, as people type it."""
        return self.decode(self._datatype.clean(text))

    def encode(self, value: object, path: str) -> str:
        """Return the text for a value, or raise a ValidationError that names `path`."""
        if isinstance(value, Refused):
            return value
        try:
            primitive = self._primitive(value)
            if not isinstance(primitive, str):
                return self._type.encode(primitive)
            text = self._encoded(primitive)
            if primitive != self._datatype.clean(text):
                raise ValidationError(f"{quoted(primitive)} is padded or misspelled; correct it")
        except ValidationError as error:
            raise ValidationError(f"{path}: {error.message}") from None
        return text

    def _primitive(self, value: object) -> object:
        """Return the value as xmlschema takes it, which for a Scope or an SM is its text."""
        expected = self.field.item_type or str
        if expected is Scope:
            return self._scope_text(value)
        if expected is SmArch:
            return self._datatype.clean(self._checked_text(value))
        if expected is str:
            return self._checked_text(value)
        if not isinstance(value, expected):
            wanted = "True or False" if expected is bool else describe_type(expected)
            raise ValidationError(f"expected {wanted}, not {quoted(value)}")
        return value

    def _scope_text(self, scope: object) -> str:
        level = scope.level if isinstance(scope, Scope) else None
        if not isinstance(scope, Scope) or not isinstance(level, int) or isinstance(level, bool):
            raise ValidationError(f"expected a Scope with a whole level, not {quoted(scope)}")
        topic = self._checked_text(scope.topic)
        if topic != topic.strip():
            raise ValidationError(f"the topic {quoted(topic)} is padded; strip it")
        return f"{int(level)}:{topic}"

    def _checked_text(self, value: object) -> str:
        if not isinstance(value, str):
            raise ValidationError(f"expected text, not {quoted(value)}")
        if not value:
            raise ValidationError("empty text would read back as absent; leave the value out")
        if forbidden := forbidden_in(value):
            raise ValidationError(f"XML cannot hold the character {forbidden!r}; remove it")
        if self._is_attribute and value != value.strip():
            raise ValidationError(f"an attribute cannot keep the padding of {quoted(value)}")
        return plain_text(value)


class FieldCodec:
    """Converts the items of one field, in either layout: both give the same text for a value."""

    def __init__(self, field: Field, place: Place) -> None:
        self.field = field
        self.group, _, self.attribute = field.name.rpartition(".")
        self.is_plain = place.is_plain
        self.has_text = place.has_text
        self.scalars = [Scalar(place, part, _member(field, place, part)) for part in place.parts]
        self._decoders = [scalar.decode for scalar in self.scalars]
        self._member_names = [scalar.field.name for scalar in self.scalars]
        self._value_in = attrgetter(field.name)
        self._members_in = attrgetter(*fields_of(field.item_type)) if field.is_record else None

    def items_in(self, entry: Entry) -> Sequence[Any]:
        """Return the field's value as a list, also if the field holds only one."""
        value = self._value_in(entry)
        if not self.field.many:
            return [] if value is None and self.field.optional else [value]
        if not isinstance(value, (list, tuple)):
            raise ValidationError(f"{self.field.name}: expected a list, not {quoted(value)}")
        return value

    def members_of(self, items: Sequence[Any]) -> list[object]:
        """Return what each item holds now, in a form that later edits of the item do not change."""
        if self._members_in is None:
            return list(items)
        return [item if isinstance(item, Refused) else self._members_in(item) for item in items]

    def assign(self, entry: Entry, items: list[Any]) -> None:
        """Set the field from a list, also if the field holds only one value."""
        owner = getattr(entry, self.group) if self.group else entry
        if self.field.many:
            setattr(owner, self.attribute, items)
        else:
            setattr(owner, self.attribute, items[0] if items else None)

    def decode(self, values: list[Any]) -> list[Any]:
        """Return the typed items. Raises ValidationError for a text that the schema refuses."""
        return self._decode(values, self._decoders)

    def decode_or_keep(self, values: list[Any]) -> list[Any]:
        """Return the typed items, with a `Refused` for each text that the schema refuses."""
        return self._decode(values, [scalar.decode_or_keep for scalar in self.scalars])

    def _decode(self, values: list[Any], decoders: list[Callable[[str], Any]]) -> list[Any]:
        """Return the typed items, given the function that decodes each part."""
        if self.is_plain:
            return list(map(decoders[0], values))
        items = []
        for record in values:
            members = {}
            for part, text in enumerate(record):
                if text is not None:
                    members[self._member_names[part]] = decoders[part](text)
            items.append(self.field.item_type(**members))
        return items

    def encode(self, item: object, index: int = 0) -> Value:
        """Return the text of an item, or of each of its parts. `index` is for error messages."""
        path = f"{self.field.name}[{index}]" if self.field.many else self.field.name
        if self.is_plain:
            return self.scalars[0].encode(item, path)
        cls = self.field.item_type
        if not isinstance(item, cls):
            raise ValidationError(f"{path}: expected a {cls.__name__}, not {quoted(item)}")
        texts = []
        for scalar in self.scalars:
            value = getattr(item, scalar.field.name)
            is_absent = value is None and scalar.field.optional
            texts.append(None if is_absent else scalar.encode(value, f"{path}.{scalar.field.name}"))
        return tuple(texts)


def _member(field: Field, place: Place, part: Part) -> Field:
    """Return the dataclass field that holds a part. The first field holds the element's text."""
    if place.is_plain:
        return field
    members = fields_of(field.item_type)
    return next(iter(members.values())) if part.kind == "text" else members[field_name(part.name)]


@cache
def field_codecs() -> dict[str, FieldCodec]:
    """Return each field's codec by dotted name, in the schema's order. This imports xmlschema."""
    return {name: FieldCodec(leaf_fields(Entry)[name], place) for name, place in PLACES.items()}


def count_refused(entry: Entry) -> int:
    """Return how many of an entry's values are `Refused`."""
    values = []
    for codec in field_codecs().values():
        for item in codec.items_in(entry):
            values += (
                [item] if codec.is_plain else [getattr(item, s.field.name) for s in codec.scalars]
            )
    return len([value for value in values if isinstance(value, Refused)])
