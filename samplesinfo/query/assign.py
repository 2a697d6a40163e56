"""`--unset`, `--set`, `--remove` and `--add`, as one edit to an entry."""

from collections.abc import Iterable
from copy import copy
from operator import attrgetter
from typing import Any

from samplesinfo.arch.sm import SmArch
from samplesinfo.errors import ValidationError
from samplesinfo.layout.tables import SM_ARCHS
from samplesinfo.model.entry import Entry
from samplesinfo.model.fields import Field
from samplesinfo.query.values import (
    Pattern,
    field_named,
    fields_named,
    parse_value,
    split_assignment,
)
from samplesinfo.tree.outcome import Status


class Assignments:
    """Checks every `FIELD=VALUE` at once, so that a wrong one stops a run before it starts."""

    def __init__(
        self,
        *,
        unset: Iterable[str],
        set_: Iterable[str],
        remove: Iterable[str],
        add: Iterable[str],
    ) -> None:
        self._new_values: dict[Field, list[Any]] = {}
        for field in (field for name in unset for field in fields_named(name)):
            if field.required:
                raise ValidationError(f"{field.name} is required, so it cannot be unset")
            self._new_values[field] = []
        for field, pattern in _parsed(set_):
            self._new_values.setdefault(field, []).append(pattern.value)
        self._removals, self._additions = _parsed(remove), _parsed(add)
        self._additions.sort(key=lambda pair: pair[0].name == SM_ARCHS)  # After any new policy.
        for field, _ in (*self._removals, *self._additions):
            if not field.many:
                raise ValidationError(f"{field.name} holds a single value; use --set or --unset")

    def apply(self, entry: Entry) -> Status:
        status = Status.UNCHANGED
        for field, values in self._new_values.items():
            group, _, name = field.name.rpartition(".")
            value = list(map(copy, values)) if field.many else values[-1] if values else None
            setattr(getattr(entry, group) if group else entry, name, value)
        for field, pattern in self._removals:
            items = attrgetter(field.name)(entry)
            items[:] = [item for item in items if not pattern.matches(item)]
        for field, pattern in self._additions:
            items = attrgetter(field.name)(entry)
            if field.name == SM_ARCHS:
                if not entry.add_arch(pattern.value) and pattern.value not in items:
                    status = Status.RULED_OUT
            elif not any(map(pattern.matches, items)):
                items.append(copy(pattern.value))
        return status


def _parsed(texts: Iterable[str]) -> list[tuple[Field, Pattern]]:
    parsed = []
    for name, value in map(split_assignment, texts):
        field = field_named(name)
        words = value.split(",") if field.many and field.item_type is SmArch else [value]
        parsed += [(field, parse_value(field, word)) for word in words]
    return parsed
