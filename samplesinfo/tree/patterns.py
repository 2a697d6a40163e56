"""Parse field names and values as they are typed on a command line, and match items to them."""

import json
from dataclasses import is_dataclass, replace
from typing import Any

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.systems import is_cpu, names_system
from samplesinfo.errors import ValidationError, closest, quoted, unknown
from samplesinfo.layout.nested import field_name
from samplesinfo.model import Entry, Env, Scope
from samplesinfo.reflect import Field, fields_of, from_plain, leaf_fields, members_from_plain
from samplesinfo.text import Refused, plain_text
from samplesinfo.values import field_codecs


def fields_named(name: str) -> list[Field]:
    """Return the field with this name, or the members of a group such as `sources`.

    Names as in the XML are understood too.
    """
    leaves = leaf_fields(Entry)
    dotted = ".".join(field_name(part) for part in name.strip().lower().split("."))
    if found := [f for key, f in leaves.items() if key == dotted or key.startswith(f"{dotted}.")]:
        return found
    by_last_part = {key.rpartition(".")[2]: key for key in leaves}
    guess = by_last_part.get(closest(dotted, by_last_part) or "")
    raise ValidationError(unknown("field", name, leaves, guess))


def field_named(name: str) -> Field:
    """Return the field with this name. Raises ValidationError for a group or an unknown name."""
    field, *others = fields_named(name)
    if others:
        choices = ", ".join(member.name for member in (field, *others))
        raise ValidationError(f"{name} is a group of fields; choose from {choices}")
    return field


def split_assignment(text: str) -> tuple[str, str]:
    """Return the two sides of `FIELD=VALUE`."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ValidationError(f"{quoted(text)} has no '='; write FIELD=VALUE")
    return name, value


def item_text(item: object) -> str:
    """Return an item as it would be typed. For one with attributes, that is only its text."""
    if isinstance(item, str):
        return plain_text(item)
    if isinstance(item, bool):
        return "true" if item else "false"
    if isinstance(item, Scope):
        return f"{item.level}:{item.topic}"
    if isinstance(item, Env):
        return ":".join(filter(None, (item.platform, item.arch)))
    return next(iter(_parts_of(item).values()), "") if is_dataclass(item) else str(item)


def item_in_full(item: object) -> str:
    """Return an item's text followed by its other parts, as in `GL (os=linux)`."""
    if isinstance(item, Scope | Env) or not is_dataclass(item):
        return item_text(item)
    others = ", ".join(f"{name}={text}" for name, text in list(_parts_of(item).items())[1:])
    return f"{item_text(item)} ({others})" if others else item_text(item)


def _parts_of(record: object) -> dict[str, str]:
    """Return the text of each part that a record has, by name."""
    cls: type = type(record)
    values = {name: getattr(record, name) for name in fields_of(cls)}
    return {name: item_text(value) for name, value in values.items() if value is not None}


def item_spellings(item: object) -> list[str]:
    """Return each text that a wildcard may match an item by."""
    if isinstance(item, SmArch):
        return [str(item), item.code, item.version]
    if isinstance(item, Scope):
        return [item_text(item), item.topic]
    if isinstance(item, Env):
        return [item_text(item), *filter(None, (item.platform, item.arch))]
    return [item_text(item)]


class Pattern:
    """A field's `value`, which was typed as `text`. It can match existing items, or make a new one.

    For an item with several parts, a subclass holds a dict of those that were given.
    """

    def __init__(self, field: Field, text: str, value: Any) -> None:
        self.field = field
        self.text = text
        self.value = value

    def matches(self, item: object, *, fold_case: bool = False) -> bool:
        if isinstance(item, Refused):
            return _is_same(self.text, item, fold_case)
        return self._matches(item, fold_case)

    def new_item(self) -> Any:
        """Return an item with this value. Raises ValidationError if that is not a valid one."""
        item = self._new_item()
        field_codecs()[self.field.name].encode(item)
        return item

    def in_place_of(self, item: Any, matched_by: "Pattern") -> Any:
        """Return `item` with the parts that this pattern gives, and its other parts unchanged."""
        return self.new_item()

    def _matches(self, item: Any, fold_case: bool) -> bool:
        return _is_same(self.value, item, fold_case)

    def _new_item(self) -> Any:
        return self.value


class RefusedText(Pattern):
    """Text that the schema refuses, which only a damaged file can have. `value` is the error."""

    def _matches(self, item: object, fold_case: bool) -> bool:
        return False


class _SomeParts(Pattern):
    """Some or all parts of an item, given by its text or as a JSON object."""

    def _matches(self, item: object, fold_case: bool) -> bool:
        return all(
            _is_same(part, getattr(item, name), fold_case) for name, part in self.value.items()
        )

    def _new_item(self) -> Any:
        return from_plain(self.field.item_type, self.value, self.field.name)

    def in_place_of(self, item: Any, matched_by: Pattern) -> Any:
        return self.new_item() if isinstance(item, Refused) else replace(item, **self.value)


class _System(Pattern):
    """`linux`, `aarch64` or `linux:aarch64`.

    A word matches an Env's platform or its CPU, since files sometimes swap the two.
    """

    def __init__(self, field: Field, text: str) -> None:
        platform, colon, arch = (half.strip() for half in text.partition(":"))
        if not colon and is_cpu(platform):
            platform, arch = "", platform
        halves = {name: word for name, word in (("platform", platform), ("arch", arch)) if word}
        if not halves:
            raise ValidationError(f"{field.name}: name a platform or a CPU, as in linux:x86_64")
        super().__init__(field, text, halves)

    def _matches(self, item: Env, fold_case: bool) -> bool:
        return all(_half_named(word, item) for word in self.value.values())

    def _new_item(self) -> Env:
        return Env(**self.value)

    def in_place_of(self, item: Env, matched_by: Pattern) -> Env:
        halves = self.value
        if isinstance(matched_by, _System) and matched_by.value.keys() == halves.keys():
            # A CPU that was written as the platform is replaced where it is.
            halves = {_half_named(matched_by.value[n], item) or n: w for n, w in halves.items()}
        return replace(item, **halves)


def _half_named(word: str, env: Env) -> str | None:
    """Return "platform" or "arch", whichever of the two the word matches, or None."""
    halves = {"platform": env.platform, "arch": env.arch}
    return next((name for name, text in halves.items() if text and names_system(word, text)), None)


def _is_same(given: object, found: object, fold_case: bool) -> bool:
    if given == found:
        return True
    can_fold = fold_case and given is not None and found is not None
    return can_fold and item_text(given).casefold() == item_text(found).casefold()


def parse_pattern(field: Field, text: str) -> Pattern:
    """Return the pattern for a typed value. Raises ValidationError if the field cannot have it."""
    text = text.strip()
    codec = field_codecs()[field.name]
    if not text:
        raise ValidationError(f"{field.name}: the value is empty; give one")
    if is_json_object(field, text):
        return _SomeParts(field, text, _json_parts(field, text))
    if codec.is_plain:
        try:
            return Pattern(field, text, codec.scalars[0].parse(text))
        except ValidationError as error:
            raise ValidationError(f"{field.name}: {error.message}") from None
    if field.item_type is Env:
        return _System(field, text)
    if codec.has_text:
        return _SomeParts(field, text, {codec.scalars[0].field.name: text})
    example = json.dumps(dict.fromkeys(fields_of(field.item_type), "..."))
    raise ValidationError(f"{field.name}: write {quoted(text)} as JSON, like {example}")


def is_json_object(field: Field, text: str) -> bool:
    return field.is_record and text.lstrip().startswith("{")


def has_wildcard(text: str) -> bool:
    return any(character in text for character in "*?[")


def _json_parts(field: Field, text: str) -> dict[str, Any]:
    try:
        plain = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValidationError(f"{field.name}: not valid JSON: {error}") from None
    if not plain:
        raise ValidationError(f"{field.name}: the object is empty; give at least one part")
    return members_from_plain(field.item_type, plain, field.name)
