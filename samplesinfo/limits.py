"""Limits on input. Real descriptors stay under 10 KiB and four levels."""

from samplesinfo.errors import ParseError

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 32


def check_size(data: bytes, path: str | None) -> bytes:
    if len(data) > MAX_BYTES:
        raise ParseError("the file is over the size limit of 4 MiB; is it the right file?", path, 1)
    return data
