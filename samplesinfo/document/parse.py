"""Check that bytes are XML within our limits, and build their tree."""

import codecs
import pyexpat
import re
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder

from samplesinfo.document.source import Document
from samplesinfo.document.syntax import DECLARATION, FLAGS, OPAQUE
from samplesinfo.errors import MAX_DEPTH, ParseError, check_size, quoted
from samplesinfo.text import BOM, LineIndex, utf16_codec

_FIRST_CHUNK = 64 * 1024
_MOST_DOCTYPE_ATTRIBUTES = 256  # expat loops over all of them for each element.
_NATIVE_ENCODINGS = {"UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE", "ISO-8859-1", "US-ASCII"}
_UTF32_STARTS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, b"<\0\0\0", b"\0\0\0<")

_DECLARED_ENCODING = re.compile(
    r"""
    \ufeff? <\?xml [^>]*?
    \s encoding \s* = \s* ["'] (?P<name> [A-Za-z0-9_.-]+ )
    """,
    FLAGS,
)
_UNDEFINED_ENTITY = re.compile(
    rf"""
    {OPAQUE} | {DECLARATION}
    | & (?! \# | (?:amp|lt|gt|quot|apos); ) (?P<name> [^;]* ) ;
    """,
    FLAGS,
)
_CONFLICT_MARKER = re.compile(r"^<{7}(?:\s|$)", re.MULTILINE)
_SAVE_AS_UTF8 = 'save the file as UTF-8 and declare encoding="UTF-8"'
_REMEDIES = {
    pyexpat.errors.XML_ERROR_INVALID_TOKEN: (
        "a character that cannot appear here; in text, write & as &amp; and < as &lt;"
    ),
    pyexpat.errors.XML_ERROR_TAG_MISMATCH: (
        "this end tag does not match the open element; check both for a typo or a missing tag"
    ),
    pyexpat.errors.XML_ERROR_NO_ELEMENTS: "the file ends too early; add the missing tags",
    pyexpat.errors.XML_ERROR_MISPLACED_XML_PI: (
        "the XML declaration must come first; remove what comes before it"
    ),
    pyexpat.errors.XML_ERROR_INCORRECT_ENCODING: (
        f"the bytes contradict the declared encoding; {_SAVE_AS_UTF8}"
    ),
}


def parse(data: bytes, path: str | None = None) -> Document:
    """Read a document. Nothing that it refers to is ever fetched or expanded."""
    if data.startswith(_UTF32_STARTS):
        raise ParseError(f"the file is in UTF-32, which is not supported; {_SAVE_AS_UTF8}", path, 1)
    try:
        return _Parser(check_size(data, path), path).parse()
    except _EncodingAliasError as alias:
        return _Parser(data, path, alias.codec).parse()


def encode_as_declared(text: str) -> bytes:
    """Return a document's text as bytes, in the encoding that it declares."""
    declared = _DECLARED_ENCODING.match(text)
    encoding = _codec_for(declared["name"]) if declared else "UTF-8"
    if encoding.upper() == "UTF-16":
        text = text.removeprefix(BOM)  # That codec writes one of its own.
    try:
        return text.encode(encoding)
    except (LookupError, UnicodeError) as error:
        message = f"the text cannot be saved as {encoding} ({error}); {_SAVE_AS_UTF8}"
        raise ParseError(message, None, 1) from None


def _codec_for(encoding: str) -> str:
    """Return a name that both expat and Python know for a declared encoding.

    expat does not know `utf8`, which ElementTree writes, and Python does not know `windows-874`.
    """
    aliases = {"utf8": "UTF-8", "utf_8": "UTF-8", "windows-874": "cp874"}
    return aliases.get(encoding.lower(), encoding)


class _EncodingAliasError(Exception):
    """The declared encoding needs another name, so parsing must start again with that."""

    def __init__(self, codec: str) -> None:
        self.codec = codec


class _Parser:
    """One run of expat over a document. `codec` overrides the encoding that it declares."""

    def __init__(self, data: bytes, path: str | None, codec: str | None = None) -> None:
        self.data = data
        self.path = path
        self.encoding = utf16_codec(data) or "utf-8"
        self.forced_codec = codec
        self.doctype_attributes = 0
        self.expat = pyexpat.ParserCreate(codec, intern=None)

    def parse(self) -> Document:
        # The builder's methods are written in C, so no Python runs for each element.
        builder = TreeBuilder()
        holder = builder.start("", {})  # It gives access to the root before parsing has ended.
        expat = self.expat
        expat.buffer_text = expat.specified_attributes = True
        expat.StartElementHandler = builder.start
        expat.EndElementHandler = builder.end
        expat.CharacterDataHandler = builder.data
        expat.XmlDeclHandler = self._check_encoding
        expat.EntityDeclHandler = self._refuse_entity
        expat.AttlistDeclHandler = self._count_attribute
        try:
            self._feed(holder)
        except pyexpat.ExpatError as error:
            raise self._explain(error) from None
        finally:
            del self.expat  # Its handlers refer back to us, and the cycle would keep the tree.
        document = self._document(holder)
        if self.encoding.startswith("utf-16"):
            self._decode()  # This refuses half a surrogate pair, which expat lets pass.
        if b"&" in self.data:
            _refuse_undefined_entities(document)
        return document

    def _feed(self, holder: Element) -> None:
        """Parse in doubling chunks, so that runaway nesting is stopped early."""
        start, end = 0, _FIRST_CHUNK
        while start <= len(self.data):
            self.expat.Parse(self.data[start:end], end > len(self.data))
            if (parent := _parent_past_limit(holder)) is not None:
                message = f"elements nest over the limit of {MAX_DEPTH} deep; flatten them"
                document = self._document(holder)
                position = document.lines.position(document.start(parent[0]))
                raise ParseError(message, self.path, *position)
            start, end = end, end * 2

    def _document(self, holder: Element) -> Document:
        return Document(self.data, self.encoding, holder[0], self.path)

    def _check_encoding(self, _version: str, declared: str | None, _standalone: int) -> None:
        codec = _codec_for(declared or "UTF-8")
        if declared and codec != declared and not self.forced_codec:
            raise _EncodingAliasError(codec)
        if codec.upper() not in _NATIVE_ENCODINGS and not _is_single_byte(codec):
            self._refuse(f"the encoding {quoted(declared)} is not supported; {_SAVE_AS_UTF8}")
        if codec.upper().startswith(("UTF-8", "UTF-16")):
            return
        if self.encoding != "utf-8" or self.data.startswith(codecs.BOM_UTF8):
            self._refuse(_REMEDIES[pyexpat.errors.XML_ERROR_INCORRECT_ENCODING])
        self.encoding = codec

    def _count_attribute(self, *_details: object) -> None:
        self.doctype_attributes += 1
        if self.doctype_attributes > _MOST_DOCTYPE_ATTRIBUTES:
            self._refuse(
                f"the doctype declares over the limit of {_MOST_DOCTYPE_ATTRIBUTES} attributes; "
                "move them to a DTD file"
            )

    def _refuse_entity(self, name: str, *_details: object) -> None:
        self._refuse(
            f"the doctype declares the entity {quoted(name)}, and entities are never expanded; "
            "write its text in place"
        )

    def _refuse(self, message: str) -> NoReturn:
        raise ParseError(message, self.path, self.expat.CurrentLineNumber)

    def _decode(self) -> str:
        """Return the document's text, or raise ParseError at the first byte that is not valid."""
        try:
            return self.data.decode(self.encoding)
        except UnicodeDecodeError as bad:
            before = self.data[: bad.start].decode(self.encoding)
            message = (
                f"the byte 0x{self.data[bad.start]:02X} is not valid in the file's encoding, "
                f"{self.encoding.upper()}; {_SAVE_AS_UTF8}"
            )
            raise ParseError(message, self.path, *LineIndex(before).position(len(before))) from None

    def _explain(self, error: pyexpat.ExpatError) -> ParseError:
        """Return an error that names the cause. expat's complaint is often only a symptom."""
        text = self._decode()
        if not text.strip("\ufeff \t\r\n"):
            return ParseError("the file is empty; restore it or delete it", self.path, 1)
        if marker := _CONFLICT_MARKER.search(text):
            message = "a merge conflict marker is in the file; resolve the conflict"
            return ParseError(message, self.path, *LineIndex(text).position(marker.start()))
        cause = pyexpat.ErrorString(error.code)
        remedy = _REMEDIES.get(cause, f"{cause}; correct the markup here")
        return ParseError(f"malformed XML: {remedy}", self.path, error.lineno, error.offset + 1)


def _parent_past_limit(holder: Element) -> Element | None:
    """Return an element whose children are nested deeper than the limit, or None."""
    if len(list(filter(len, holder.iter()))) <= MAX_DEPTH:  # Too few have children to nest so deep.
        return None
    parents = [holder]
    for _ in range(MAX_DEPTH):
        parents = [child for parent in parents for child in filter(len, parent)]
        if not parents:
            return None
    return parents[0]


def _is_single_byte(encoding: str) -> bool:
    """Return whether bytes and characters map one to one, as expat and lossless edits need."""
    try:
        characters = bytes(range(256)).decode(encoding, "ignore")
        takes_one_byte_each = len("é字".encode(encoding, "replace")) == 2
        return takes_one_byte_each and len(set(characters)) == len(characters)
    except (LookupError, ValueError):
        return False


def _refuse_undefined_entities(document: Document) -> None:
    # With an external doctype, expat silently drops them. In attributes it calls no handler.
    for match in _UNDEFINED_ENTITY.finditer(document.text):
        if match["name"]:
            message = (
                f"malformed XML: the entity {quoted(match[0])} is not defined; "
                "write the character itself, or a reference such as &#160;"
            )
            raise ParseError(message, document.path, *document.lines.position(match.start()))
