"""One field of an Entry: the layout's clean text to its typed value and back."""

from typing import Any

from samplesinfo.codec.scalars import Scalar
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.place import Place
from samplesinfo.layout.shape import Value
from samplesinfo.layout.tables import NESTED, field_name
from samplesinfo.model.entry import Entry
from samplesinfo.model.fields import Field, fields_of, leaf_fields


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
