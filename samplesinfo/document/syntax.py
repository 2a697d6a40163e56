"""Patterns for XML that expat has already found well-formed, and escaping for new text."""

import re

WHITESPACE = " \t\r\n"
CDATA_OPEN, CDATA_CLOSE = "<![CDATA[", "]]>"
ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}

# Parts for patterns that are compiled with these flags.
FLAGS = re.VERBOSE | re.DOTALL
COMMENT = r"<!--.*?-->"
INSTRUCTION = r"<\?.*?\?>"
CDATA = r"<!\[CDATA\[.*?]]>"
OPAQUE = f"{COMMENT} | {CDATA} | {INSTRUCTION}"
"""Stretches in which `<` and `&` mean nothing."""
QUOTED = r""" "[^"]*+" | '[^']*+' """
DECLARATION = rf"""
    <![A-Z]                          # DOCTYPE, ATTLIST and the like
    (?: [^"'>\[]++ | {QUOTED} )*+    # up to its end, or to the declarations inside it
"""

_TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_QUOTE_ESCAPES = {'"': "&quot;", "'": "&apos;"}


def forbidden_in(text: str) -> str | None:
    """Return the first character that XML cannot hold even as a reference, or None."""
    if text.isprintable():
        return None
    match = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text)
    return match[0] if match else None


def escape_text(value: str, encoding: str, newline: str) -> str:
    """Return the source for a part of an element's text."""
    return _encodable(value.translate(_TEXT_ESCAPES), encoding).replace("\n", newline)


def escape_value(value: str, encoding: str, newline: str) -> str:
    """Return the source for an element's whole text.

    White space at its ends is written as references, or it would be read back as padding.
    """
    rest = value.lstrip(WHITESPACE)
    core = rest.rstrip(WHITESPACE)
    escaped = escape_text(core, encoding, newline)
    if core == value:
        return escaped
    return _references(value[: len(value) - len(rest)]) + escaped + _references(rest[len(core) :])


def escape_cdata(value: str, encoding: str, newline: str) -> str:
    """Return the source for text inside a CDATA section.

    The section is closed and reopened around whatever it cannot hold.
    """

    def outside_cdata_if_needed(match: re.Match[str]) -> str:
        spelled = _encodable(match[0].replace("\r", "&#13;"), encoding)
        return spelled if spelled == match[0] else CDATA_CLOSE + spelled + CDATA_OPEN

    value = value.replace(CDATA_CLOSE, f"]]{CDATA_CLOSE}{CDATA_OPEN}>")
    return re.sub(r"[^\n\t -~]", outside_cdata_if_needed, value).replace("\n", newline)


def escape_attribute(value: str, encoding: str, quote: str) -> str:
    """Return the source for an attribute's value, to go between two of `quote`."""
    escaped = escape_text(value, encoding, "&#10;")
    return escaped.replace("\t", "&#9;").replace(quote, _QUOTE_ESCAPES[quote])


def _references(characters: str) -> str:
    return "".join(f"&#{ord(character)};" for character in characters)


def _encodable(text: str, encoding: str) -> str:
    """Return the text with a reference for each character that the encoding lacks."""
    return text.encode(encoding, "xmlcharrefreplace").decode(encoding)
