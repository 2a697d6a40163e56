"""The fields of a dataclass, and its values as JSON has them."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from samplesinfo.arch.sm import SmArch
from samplesinfo.errors import ValidationError, quoted, unknown


class Field(NamedTuple):
    name: str
    item_type: Any
    """The type of the value, or of each item in a list. None if only `words` are allowed."""
    words: tuple[str, ...]
    many: bool
    optional: bool
    required: bool

    @property
    def is_record(self) -> bool:
        return dataclasses.is_dataclass(self.item_type)


@cache
def fields_of(cls: Any) -> dict[str, Field]:
    hints = get_type_hints(cls)
    return {
        field.name: _describe(field, hints[field.name])
        for field in dataclasses.fields(cls)
        if field.compare
    }


@cache
def leaf_fields(cls: Any) -> dict[str, Field]:
    """The fields with each group opened up, under dotted names such as `sources.ignore`."""
    leaves = {}
    for name, field in fields_of(cls).items():
        if field.is_record and not field.many and not field.optional:
            for inner in fields_of(field.item_type).values():
                leaves[f"{name}.{inner.name}"] = inner._replace(name=f"{name}.{inner.name}")
        else:
            leaves[name] = field
    return leaves


def _describe(field: "dataclasses.Field[Any]", hint: Any) -> Field:
    many = get_origin(hint) is list
    item = get_args(hint)[0] if many else hint
    options = get_args(item) if get_origin(item) in (Union, UnionType) else (item,)
    literals = [option for option in options if get_origin(option) is Literal]
    return Field(
        field.name,
        item_type=next((o for o in options if o is not NoneType and o not in literals), None),
        words=tuple(word for literal in literals for word in get_args(literal)),
        many=many,
        optional=NoneType in options,
        required=field.default is field.default_factory is dataclasses.MISSING,
    )


_Record = TypeVar("_Record")

_NAMES = {str: "text", int: "a whole number", bool: "true or false"}


def to_plain(record: object) -> dict[str, Any]:
    cls: type = type(record)
    plain = {}
    for name, field in fields_of(cls).items():
        value = getattr(record, name)
        if field.item_type is SmArch:
            plain[name] = list(map(str, value)) if field.many else value and str(value)
        elif field.is_record:
            plain[name] = list(map(to_plain, value)) if field.many else value and to_plain(value)
        else:
            plain[name] = list(value) if field.many else value
    return plain


def from_plain(cls: type[_Record], data: object, path: str = "") -> _Record:
    """Build a dataclass, with errors that name the field by its `path`."""
    if not isinstance(data, Mapping):
        raise ValidationError(f"{path or 'entry'}: expected an object, not {quoted(data)}")
    key: type = cls
    fields = fields_of(key)
    prefix = path and f"{path}."
    values = {}
    for name, value in data.items():
        if name not in fields:
            raise ValidationError((path and f"{path}: ") + unknown("field", name, fields))
        field = fields[name]
        if not field.many:
            values[name] = item_from_plain(field, value, prefix + name)
        elif isinstance(value, list | tuple):
            paths = (f"{prefix}{name}[{index}]" for index in range(len(value)))
            values[name] = [
                item_from_plain(field, *pair) for pair in zip(value, paths, strict=True)
            ]
        else:
            raise ValidationError(f"{prefix}{name}: expected a list, not {quoted(value)}")
    for name, field in fields.items():
        if field.required and name not in values:
            raise ValidationError(f"{prefix}{name}: a value is required")
    return cls(**values)


def item_from_plain(field: Field, value: object, path: str) -> Any:
    if (value is None and field.optional) or value in field.words:
        return value
    if field.is_record:
        return from_plain(field.item_type, value, path)
    if field.item_type is SmArch:
        try:
            return SmArch(str(value))
        except ValidationError as error:
            raise ValidationError(f"{path}: {error.message}") from None
    if type(value) is not field.item_type:
        expected = _NAMES.get(field.item_type) or " or ".join(map(repr, field.words))
        raise ValidationError(f"{path}: expected {expected}, not {quoted(value)}")
    return value
