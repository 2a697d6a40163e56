"""Describe the fields of a dataclass, and convert its values to and from those of JSON."""

import dataclasses
from collections.abc import Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin, get_type_hints

from samplesinfo.arch.sm import SmArch
from samplesinfo.errors import ValidationError, quoted, unknown
from samplesinfo.text import plain_text

_Record = TypeVar("_Record")


class Field(NamedTuple):
    """A dataclass field, as its annotation and default describe it."""

    name: str
    item_type: Any
    """The type of the value, or of each item in a list. None if only `words` are allowed."""
    words: tuple[str, ...]
    """The strings that a `Literal` in the annotation allows."""
    many: bool
    """Whether the field is a list."""
    optional: bool
    """Whether the value may be None."""
    required: bool
    """Whether the field has no default."""
    is_record: bool
    """Whether `item_type` is a dataclass too."""


@cache
def fields_of(cls: Any) -> dict[str, Field]:
    """Return a dataclass's fields by name."""
    hints = get_type_hints(cls)
    return {field.name: _describe(field, hints[field.name]) for field in dataclasses.fields(cls)}


@cache
def group_fields(cls: Any) -> dict[str, Field]:
    """Return the fields that only group others, as `sources` does."""
    fields = fields_of(cls).items()
    return {name: f for name, f in fields if f.is_record and not f.many and not f.optional}


@cache
def leaf_fields(cls: Any) -> dict[str, Field]:
    """Return the fields with each group replaced by its members, named like `sources.ignore`."""
    leaves = {}
    for name, field in fields_of(cls).items():
        if name in group_fields(cls):
            for inner in fields_of(field.item_type).values():
                leaves[f"{name}.{inner.name}"] = inner._replace(name=f"{name}.{inner.name}")
        else:
            leaves[name] = field
    return leaves


def _describe(field: "dataclasses.Field[Any]", hint: Any) -> Field:
    """Return a field's description from an annotation such as `list[str]` or `bool | None`."""
    many = get_origin(hint) is list
    item = get_args(hint)[0] if many else hint
    options = get_args(item) if get_origin(item) in (Union, UnionType) else (item,)
    literals = [option for option in options if get_origin(option) is Literal]
    types = [option for option in options if option is not NoneType and option not in literals]
    item_type = types[0] if types else None
    return Field(
        field.name,
        item_type,
        words=tuple(word for literal in literals for word in get_args(literal)),
        many=many,
        optional=NoneType in options,
        required=field.default is field.default_factory is dataclasses.MISSING,
        is_record=dataclasses.is_dataclass(item_type),
    )


def describe_type(cls: type) -> str:
    """Return a type's name as a message should give it."""
    return {str: "text", int: "a whole number", bool: "true or false"}.get(cls) or cls.__name__


def to_plain(record: object) -> dict[str, Any]:
    """Return a dataclass as a dict of values that `json.dumps` takes."""
    cls: type = type(record)
    plain: dict[str, Any] = {}
    for name, field in fields_of(cls).items():
        value = getattr(record, name)
        if field.many:
            plain[name] = [_item_to_plain(field, item) for item in value]
        else:
            plain[name] = None if value is None else _item_to_plain(field, value)
    return plain


def _item_to_plain(field: Field, item: object) -> object:
    if field.is_record:
        return to_plain(item)
    return plain_text(item) if isinstance(item, str) else item


def from_plain(cls: type[_Record], data: object, path: str = "") -> _Record:
    """Build a dataclass from a dict. `path` is the name that errors give it."""
    members = members_from_plain(cls, data, path)
    record_type: type = cls
    for name, field in fields_of(record_type).items():
        if field.required and name not in members:
            raise ValidationError(f"{_joined(path, name)}: a value is required")
    return cls(**members)


def members_from_plain(cls: type, data: object, path: str) -> dict[str, Any]:
    """Return the checked and converted value of each field that `data` has."""
    if not isinstance(data, Mapping):
        raise ValidationError(f"{path or 'entry'}: expected an object, not {quoted(data)}")
    fields = fields_of(cls)
    members = {}
    for name, value in data.items():
        if name not in fields:
            message = unknown("field", name, fields)
            raise ValidationError(f"{path}: {message}" if path else message)
        field, inner_path = fields[name], _joined(path, name)
        if not field.many:
            members[name] = _item_from_plain(field, value, inner_path)
        elif isinstance(value, list | tuple):
            members[name] = [
                _item_from_plain(field, item, f"{inner_path}[{index}]")
                for index, item in enumerate(value)
            ]
        else:
            raise ValidationError(f"{inner_path}: expected a list, not {quoted(value)}")
    return members


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _item_from_plain(field: Field, value: object, path: str) -> Any:
    """Return one value, or one item of a list, as the field's type."""
    if isinstance(value, str):
        value = plain_text(value)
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
        words = " or ".join(map(repr, field.words))
        expected = describe_type(field.item_type) if field.item_type else words
        raise ValidationError(f"{path}: expected {expected}, not {quoted(value)}")
    return value
