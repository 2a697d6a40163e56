"""The fields of a dataclass, as its annotations describe them."""

import dataclasses
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints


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
