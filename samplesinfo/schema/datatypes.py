"""Read a value in any clear spelling, and give its clean one. No xmlschema here."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.errors import ValidationError, quoted

_SCOPE = re.compile(r"0*?([0-9]{1,9})\s*:\s*(\S.*)", re.DOTALL)
_MINSPEC = re.compile(r"(?:[a-z]+ )?sm ?(.+)")
_MINSPEC_CARDS = {"geforce 8": "1.0", "geforce gtx 200": "1.3", "geforce gtx 400": "2.0"}


class Datatype(NamedTuple):
    name: str
    clean: Callable[[str], str]
    """From text with no padding to its clean spelling, or a ValidationError with the remedy."""
    usual: frozenset[str] = frozenset()
    """Clean spellings that are known in advance, and so need no second look."""
    synonyms: frozenset[str] = frozenset()
    """Spellings that are not clean, but valid by the schema."""
    any_spelling: bool = False
    """No spelling is better than another, and it may be left empty."""


def enumeration(name: str, words: Sequence[str]) -> Datatype:
    return Datatype(name, _one_of({word.lower(): word for word in words}), frozenset(words))


def _one_of(spellings: dict[str, str]) -> Callable[[str], str]:
    def clean(text: str) -> str:
        if text.lower() in spellings:
            return spellings[text.lower()]
        choices = " or ".join(map(repr, dict.fromkeys(spellings.values())))
        raise ValidationError(f"{quoted(text)} is not allowed here; write {choices}")

    return clean


def _version(text: str) -> str:
    try:
        arch = SmArch(text)
    except ValidationError:
        arch = None
    if arch is None or arch.suffix:
        raise ValidationError(f"{quoted(text)} is not an SM version; write it like 7.5 or 12.0")
    return arch.version


def _version_or_all(text: str) -> str:
    return "all" if text.lower() == "all" else _version(text)


def _scope(text: str) -> str:
    if match := _SCOPE.fullmatch(text):
        return f"{int(match[1])}:{match[2]}"
    raise ValidationError(f"{quoted(text)} is not a scope; write it like '3:Linear Algebra'")


def _minspec(text: str) -> str:
    words = " ".join(text.lower().split())
    match = _MINSPEC.fullmatch(words)
    try:
        return _version(match[1] if match else _MINSPEC_CARDS.get(words, words))
    except ValidationError:
        raise ValidationError(
            f"{quoted(text)} names no known GPU; write it like 'SM 2.0'"
        ) from None


_VERSIONS = frozenset(arch.version for arch in KNOWN if not arch.suffix)
_UNDOTTED = frozenset(map(str, range(10, 1000)))

STRING = Datatype("xs:string", str, any_spelling=True)
BOOLEAN = Datatype(
    "xs:boolean",
    _one_of({"true": "true", "false": "false", "1": "true", "0": "false"}),
    usual=frozenset({"true", "false"}),
    synonyms=frozenset({"1", "0"}),
)
SM_ARCH = Datatype("SmArch", lambda text: str(SmArch(text)), frozenset(map(str, KNOWN)))
SM_VERSION = Datatype("SmVersion", _version, _VERSIONS, _UNDOTTED)
SM_VERSION_OR_ALL = Datatype("SmVersionOrAll", _version_or_all, _VERSIONS | {"all"}, _UNDOTTED)
SCOPE = Datatype("Scope", _scope)
MINSPEC = Datatype("Minspec", _minspec, any_spelling=True)

BY_NAME = {
    datatype.name: datatype
    for datatype in (STRING, BOOLEAN, SM_ARCH, SM_VERSION, SM_VERSION_OR_ALL, SCOPE)
}
