"""Field names and values as they are typed on a command line."""

import json
from typing import Any, NamedTuple

from samplesinfo.errors import ValidationError, closest, quoted, unknown
from samplesinfo.layout.nested import NESTED, field_name
from samplesinfo.model import Entry, Env
from samplesinfo.reflect import Field, fields_of, from_plain, leaf_fields
from samplesinfo.values import field_codecs


class Pattern(NamedTuple):
    """A value. Of one that has parts, only those in `given` are compared."""

    value: Any
    given: tuple[str, ...] = ()

    def matches(self, item: object, *, fold_case: bool = False) -> bool:
        pairs = [(getattr(self.value, name), getattr(item, name)) for name in self.given]
        return all(
            a == b or (fold_case and b is not None and str(a).casefold() == str(b).casefold())
            for a, b in pairs or [(self.value, item)]
        )


def fields_named(name: str) -> list[Field]:
    """One field, or all those of a group such as `sources`. XML names are understood too."""
    leaves = leaf_fields(Entry)
    dotted = ".".join(field_name(part) for part in name.strip().lower().split("."))
    if found := [f for key, f in leaves.items() if key == dotted or key.startswith(f"{dotted}.")]:
        return found
    by_last_part = {key.rpartition(".")[2]: key for key in leaves}
    guess = by_last_part.get(closest(dotted, by_last_part) or "")
    raise ValidationError(unknown("field", name, leaves, guess))


def field_named(name: str) -> Field:
    field, *others = fields_named(name)
    if others:
        choices = ", ".join(member.name for member in (field, *others))
        raise ValidationError(f"{name} is a group of fields; choose from {choices}")
    return field


def parse_value(field: Field, text: str) -> Pattern:
    """Read one item. One with parts is given by its text, or as a JSON object."""
    codec, place = field_codecs()[field.name], NESTED.places[field.name][0]
    if not (text := text.strip()):
        raise ValidationError(f"{field.name}: the value is empty; to clear a field, use --unset")
    if field.is_record and text.startswith("{"):
        try:
            plain = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValidationError(f"{field.name}: not valid JSON: {error}") from None
        pattern = Pattern(from_plain(field.item_type, plain, field.name), tuple(plain))
    elif place.is_plain:
        try:
            decoded = codec.scalars[0].parse(text)
        except ValidationError as error:
            raise ValidationError(f"{field.name}: {error.message}") from None
        pattern = Pattern(decoded)
    elif field.item_type is Env or place.parts[0].kind == "text":
        given = _halves(text) if field.item_type is Env else {codec.scalars[0].field.name: text}
        pattern = Pattern(field.item_type(**given), tuple(given))
    else:
        example = json.dumps(dict.fromkeys(fields_of(field.item_type), "..."))
        raise ValidationError(f"{field.name}: write {quoted(text)} as JSON, like {example}")
    codec.encode(pattern.value)
    return pattern


def split_assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValidationError(f"{quoted(text)} has no '='; write FIELD=VALUE")
    return name, value


def _halves(word: str) -> dict[str, str]:
    halves = zip(("platform", "arch"), map(str.strip, word.split(":", 1)), strict=False)
    return {name: text for name, text in halves if text}
