"""What a schema cannot say of a value: its clear misspellings, and how to put a wrong one right.

Nothing here decides whether a value is valid. A type that is not named here passes through.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.text import cache_short_texts

_SCOPE = re.compile(r"0*? (?P<level>[0-9]{1,9}) \s* : \s* (?P<topic>\S.*)", re.VERBOSE | re.DOTALL)
_MINSPEC_CARDS = {"geforce 8": "1.0", "geforce gtx 200": "1.3", "geforce gtx 400": "2.0"}


class _Spelling(NamedTuple):
    clean: Callable[[str], str]
    """From unpadded text to its usual spelling, or a ValidationError with the remedy."""
    is_as_good: Callable[[str], bool] = lambda text: False
    """Whether a spelling other than the usual one is no mistake."""


class Datatype:
    """A simple type, by its name in the schema, and the words that it enumerates."""

    def __init__(self, name: str, words: tuple[str, ...] = ()) -> None:
        self.name = name
        self.words = words
        self.is_free_text = name == "xs:string"
        self._spelling = _Spelling(partial(_one_of, words)) if words else _SPELLINGS.get(name)
        self.is_respelled = self._spelling is not None
        self.clean = cache_short_texts(self._clean)
        """The usual spelling of a text whose meaning is clear. Any other is left as it is."""
        self.is_misspelled = cache_short_texts(self._is_misspelled)
        """Whether a text is empty, padded or clear, but not as NVIDIA's tools write it."""

    def complaint(self, text: str) -> str | None:
        """What to write instead, for a text that makes no sense in any spelling."""
        try:
            if self._spelling:
                self._spelling.clean(text)
        except ValidationError as error:
            return error.message
        return None

    def _clean(self, text: str) -> str:
        if not self._spelling:
            return text
        text = text.strip()
        try:
            return self._spelling.clean(text)
        except ValidationError:
            return text

    def _is_misspelled(self, text: str) -> bool:
        if not self._spelling or self._spelling.is_as_good(text):
            return False
        clean = self.clean(text)
        return not clean or (clean != text and not self.complaint(clean))


def _one_of(words: tuple[str, ...], text: str) -> str:
    if text in words:
        return text
    for word in words:
        if word.lower() == text.lower():
            return word
    choices = " or ".join(map(repr, words))
    raise ValidationError(f"{quoted(text)} is not allowed here; write {choices}")


def _boolean(text: str) -> str:
    return {"1": "true", "0": "false"}.get(text) or _one_of(("true", "false"), text)


def _plain_version(text: str) -> str | None:
    try:
        arch = SmArch(text)
    except ValidationError:
        return None
    return None if arch.suffix else arch.version


def _version(text: str) -> str:
    if version := _plain_version(text):
        return version
    raise ValidationError(f"{quoted(text)} is not an SM version; write it like 7.5 or 12.0")


def _version_or_all(text: str) -> str:
    return "all" if text.lower() == "all" else _version(text)


def _scope(text: str) -> str:
    if match := _SCOPE.fullmatch(text):
        return f"{match['level'].lstrip('0') or 0}:{match['topic']}"
    raise ValidationError(f"{quoted(text)} is not a scope; write it like '3:Linear Algebra'")


def _scope_list(text: str) -> str:
    return ",".join(_scope(word.strip()) for word in text.split(",") if word.strip())


def _minspec(text: str) -> str:
    words = " ".join(text.lower().split())
    without_family = re.sub(r"^[a-z]+ (?=sm)", "", words)  # As in KEPLER SM 3.5.
    if version := _MINSPEC_CARDS.get(words) or _plain_version(without_family):
        return f"SM {version}"
    raise ValidationError(f"{quoted(text)} names no known GPU; write it like 'SM 2.0'")


_SPELLINGS = {
    "xs:boolean": _Spelling(_boolean, is_as_good=lambda text: text in ("1", "0")),
    "SmArch": _Spelling(lambda text: str(SmArch(text))),
    "SmVersion": _Spelling(_version, is_as_good=str.isdigit),
    "SmVersionOrAll": _Spelling(_version_or_all, is_as_good=str.isdigit),
    "Scope": _Spelling(_scope),
    "ScopeList": _Spelling(_scope_list, is_as_good=lambda text: True),
    "Minspec": _Spelling(_minspec, is_as_good=lambda text: True),
}
