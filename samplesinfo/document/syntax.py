"""Patterns for XML that expat has already found well-formed, and escaping for new text."""

import re

WHITESPACE = " \t\r\n"
CDATA_OPEN, CDATA_CLOSE = "<![CDATA[", "]]>"
ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}

# Parts of regexes. A regex that uses them must be compiled with FLAGS.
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

_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_PLAIN_ASCII = re.compile(r"[^\n\t -~]")
_TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_QUOTE_ESCAPES = {'"': "&quot;", "'": "&apos;"}


def forbidden_in(text: str) -> str | None:
    """Return the first character that XML cannot hold even as a reference, or None."""
    match = _FORBIDDEN.search(text)
    return match[0] if match else None


def escape_text(value: str, encoding: str, newline: str) -> str:
    """Return the source for a part of an element's text."""
    return _encodable(value.translate(_TEXT_ESCAPES), encoding).replace("\n", newline)


def escape_value(value: str, encoding: str, newline: str) -> str:
    """Return the source for an element's whole text.

    White space at its ends is written as references, or it would be read back as padding.
    """
    core = value.strip(WHITESPACE)
    leading, _, trailing = value.partition(core) if core else (value, "", "")
    return _references(leading) + escape_text(core, encoding, newline) + _references(trailing)


def escape_cdata(value: str, encoding: str, newline: str) -> str:
    """Return the source for text inside a CDATA section.

    The section is closed and reopened around whatever it cannot hold.
    """

    def outside_cdata_if_needed(match: re.Match[str]) -> str:
        spelled = _encodable(match[0].replace("\r", "&#13;"), encoding)
        return spelled if spelled == match[0] else CDATA_CLOSE + spelled + CDATA_OPEN

    # A "]]>" in the value is split over two sections.
    value = value.replace(CDATA_CLOSE, f"]]{CDATA_CLOSE}{CDATA_OPEN}>")
    return _NOT_PLAIN_ASCII.sub(outside_cdata_if_needed, value).replace("\n", newline)


def escape_attribute(value: str, encoding: str, quote: str) -> str:
    """Return the source for an attribute's value, to go between two of `quote`."""
    escaped = escape_text(value, encoding, "&#10;")
    return escaped.replace("\t", "&#9;").replace(quote, _QUOTE_ESCAPES[quote])


def _references(characters: str) -> str:
    return "".join(f"&#{ord(character)};" for character in characters)


def _encodable(text: str, encoding: str) -> str:
    """Return the text with a reference for each character that the encoding lacks."""
    return text.encode(encoding, "xmlcharrefreplace").decode(encoding)
