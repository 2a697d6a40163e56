"""Replace ranges of a text and leave the rest alone."""

from collections.abc import Iterable
from operator import itemgetter
from typing import TypeAlias

Splice: TypeAlias = tuple[int, int, str]
"""The start and end of a range, and the text to put there."""


def utf16_codec(data: bytes) -> str | None:
    """The codec for UTF-16, told as expat tells it. It keeps a BOM, to be written back as found."""
    if data.startswith((b"\xfe\xff", b"\0")):
        return "utf-16-be"
    return "utf-16-le" if data.startswith(b"\xff\xfe") or data[1:2] == b"\0" else None


def apply_splices(text: str, splices: Iterable[Splice]) -> str:
    """Apply all splices at once. Insertions at one offset keep the order they came in."""
    pieces = []
    position = 0
    for start, end, replacement in sorted(splices, key=itemgetter(0, 1)):
        pieces += [text[position:start], replacement]
        position = max(position, end)
    pieces.append(text[position:])
    return "".join(pieces)


def skip_back(text: str, position: int, characters: str = " \t") -> int:
    """Where the run of `characters` that ends at `position` starts."""
    while position and text[position - 1] in characters:
        position -= 1
    return position
