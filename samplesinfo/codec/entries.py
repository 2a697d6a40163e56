"""A whole Entry: decode it, and work out at the end which fields were edited."""

from functools import cache
from operator import attrgetter
from typing import Any, Self

from samplesinfo.codec.fields import CODECS
from samplesinfo.document.parse import parse
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.check import check_strictly
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.faults import invalid, missing
from samplesinfo.model.entry import Entry
from samplesinfo.model.fields import fields_of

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
