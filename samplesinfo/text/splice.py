"""Replace ranges of a text and leave the rest alone."""

from collections.abc import Iterable
from operator import itemgetter
from typing import TypeAlias

Splice: TypeAlias = tuple[int, int, str]
"""The start and end of a range, and the text to put there."""

UTF16_BY_PREFIX = {
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
"""Codecs that keep a BOM as a character, so that it is written back as it was found."""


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
