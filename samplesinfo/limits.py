"""Limits on input. Real descriptors stay under 10 KiB and four levels."""

from samplesinfo.errors import ParseError, ValidationError

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 32


def check_size(data: bytes, path: str | None) -> bytes:
    if len(data) > MAX_BYTES:
        raise ParseError("the file is over the size limit of 4 MiB; is it the right file?", path, 1)
    return data


def too_large_to_save() -> ValidationError:
    return ValidationError("the edit would take the file over the limit of 4 MiB; shorten it")


def check_edited_size(data: bytes) -> bytes:
    """Never write what could not be read again."""
    if len(data) > MAX_BYTES:
        raise too_large_to_save()
    return data
