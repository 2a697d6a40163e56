"""Recognise clear misspellings of a value, such as `SM_90` or `True`, and put them right.

Only the schema decides whether a value is valid. The text of a type that has no entry here is
passed on as it is.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from samplesinfo.arch.sm import ALL, SmArch
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.text import cache_short_texts

_SCOPE = re.compile(
    r"""
    0*? (?P<level> [0-9]{1,9} )
    \s* : \s*
    (?P<topic> \S.* )
    """,
    re.VERBOSE | re.DOTALL,
)
_MINSPEC_CARDS = {"geforce 8": "1.0", "geforce gtx 200": "1.3", "geforce gtx 400": "2.0"}


class _Spelling(NamedTuple):
    """How the values of one type are spelled."""

    clean: Callable[[str], str]
    """Returns the usual spelling of an unpadded text, or raises ValidationError with advice."""
    is_acceptable: Callable[[str], bool] = lambda text: False
    """Returns whether a text is acceptable although it is not the usual spelling."""
    names_an_sm: bool = False


class Datatype:
    """A simple type of the schema. `words` are the values that it enumerates, if any."""

    def __init__(self, name: str, words: tuple[str, ...] = ()) -> None:
        self.name = name
        self.words = words
        self.is_free_text = name == "xs:string"
        self._spelling = _Spelling(partial(_one_of, words)) if words else _SPELLINGS.get(name)
        self.has_usual_spelling = self._spelling is not None
        self.names_an_sm = self._spelling is not None and self._spelling.names_an_sm
        self.clean = cache_short_texts(self._clean)
        self.is_misspelled = cache_short_texts(self._is_misspelled)

    def complaint(self, text: str) -> str | None:
        """Return an error message if the text makes no sense in any spelling, or else None."""
        try:
            if self._spelling:
                self._spelling.clean(text)
        except ValidationError as error:
            return error.message
        return None

    def _clean(self, text: str) -> str:
        """Return the usual spelling of a text, or the text itself if its meaning is not clear."""
        if not self._spelling:
            return text
        text = text.strip()
        try:
            return self._spelling.clean(text)
        except ValidationError:
            return text

    def _is_misspelled(self, text: str) -> bool:
        """Return whether a text is empty, or is clear but not as NVIDIA's tools write it."""
        if not self._spelling or self._spelling.is_acceptable(text):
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
    """Return `9.0` for any spelling of sm90, or None if the text is no SM or has a suffix."""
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
    return ALL if text.lower() == ALL else _version(text)


def _scope(text: str) -> str:
    if match := _SCOPE.fullmatch(text):
        return f"{match['level'].lstrip('0') or 0}:{match['topic']}"
    raise ValidationError(f"{quoted(text)} is not a scope; write it like '3:Linear Algebra'")


def _scope_list(text: str) -> str:
    return ",".join(_scope(word.strip()) for word in text.split(",") if word.strip())


def _minspec(text: str) -> str:
    words = " ".join(text.lower().split())
    without_family = re.sub(r"^[a-z]+ (?=sm)", "", words)  # As in KEPLER SM 3.5.
    is_a_card_number = words.isdigit() and f"sm{words}" not in KNOWN  # 480 is a GeForce.
    version = _MINSPEC_CARDS.get(words) or _plain_version(without_family)
    if version and not is_a_card_number:
        return f"SM {version}"
    raise ValidationError(f"{quoted(text)} names no known GPU; write it like 'SM 2.0'")


_SPELLINGS = {
    "xs:boolean": _Spelling(_boolean, is_acceptable=lambda text: text in ("1", "0")),
    "SmArch": _Spelling(lambda text: str(SmArch(text)), names_an_sm=True),
    "SmVersion": _Spelling(_version, is_acceptable=str.isdigit, names_an_sm=True),
    "SmVersionOrAll": _Spelling(_version_or_all, is_acceptable=str.isdigit, names_an_sm=True),
    "Scope": _Spelling(_scope),
    "ScopeList": _Spelling(_scope_list, is_acceptable=lambda text: True),
    "Minspec": _Spelling(_minspec, is_acceptable=lambda text: True),
}
