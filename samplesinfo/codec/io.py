"""`load`, `loads`, `dump` and `dumps`."""

import io
import os
from typing import IO, Any

from samplesinfo.codec.entries import decode, encode
from samplesinfo.document.parse import encode_as_declared, parse
from samplesinfo.errors import SamplesInfoError, file_error
from samplesinfo.files import store
from samplesinfo.limits import MAX_BYTES
from samplesinfo.model.entry import Entry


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
