"""Read the declarations of a DTD, and of the local files that it includes."""

import codecs
import os
import pyexpat
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, NoReturn, TypeAlias
from urllib.parse import unquote

from samplesinfo.document.syntax import ENTITIES
from samplesinfo.errors import MAX_BYTES, MAX_DEPTH, ParseError, check_size, quoted
from samplesinfo.files import store
from samplesinfo.text import LINE_BREAK

Mark: TypeAlias = Literal["", "?", "*", "+"]
Kind: TypeAlias = Literal["EMPTY", "ANY", "mixed", "name", "choice", "sequence"]

# Parameter entities multiply text, so the size of the files does not bound these.
_MOST_TOKENS = 2_000_000
_MOST_DEFAULTS = 50_000  # expat compares each with all the earlier ones of its element.

_KINDS: dict[int, Kind] = {
    pyexpat.model.XML_CTYPE_EMPTY: "EMPTY",
    pyexpat.model.XML_CTYPE_ANY: "ANY",
    pyexpat.model.XML_CTYPE_MIXED: "mixed",
    pyexpat.model.XML_CTYPE_NAME: "name",
    pyexpat.model.XML_CTYPE_CHOICE: "choice",
    pyexpat.model.XML_CTYPE_SEQ: "sequence",
}
_MARKS: dict[int, Mark] = {
    pyexpat.model.XML_CQUANT_NONE: "",
    pyexpat.model.XML_CQUANT_OPT: "?",
    pyexpat.model.XML_CQUANT_REP: "*",
    pyexpat.model.XML_CQUANT_PLUS: "+",
}
_NOT_A_PATH = re.compile(
    r"""
    [a-z][a-z0-9+.-]+:  # the scheme of a URL, which is longer than a drive's letter
    | [/\\]{2}          # a share on another machine
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ENTITY_REFERENCE = re.compile(r"&([^#;&]+);")

# After an undeclared parameter entity expat skips declarations in silence. The last one here
# shows whether it got to the end.
_LAST_ENTITY = "samplesinfo.end"
_WRAPPER = (
    '<!DOCTYPE any [<!ENTITY % samplesinfo.dtd SYSTEM "">%samplesinfo.dtd;'
    f'<!ENTITY {_LAST_ENTITY} "">]><any/>'
)


class Particle(NamedTuple):
    """A content model, or a part of one."""

    kind: Kind
    mark: Mark
    name: str
    members: "tuple[Particle, ...]"

    def names(self) -> Iterator[str]:
        if self.name:
            yield self.name
        for member in self.members:
            yield from member.names()


class Element(NamedTuple):
    name: str
    content: Particle
    comment: str


class Attribute(NamedTuple):
    name: str
    type: str
    """As the DTD spells it: `CDATA`, `(a|b)`, `NOTATION(png)`."""
    default: str | None
    is_demanded: bool
    """`#REQUIRED` without a default, and `#FIXED` with one."""
    comment: str


@dataclass
class Dtd:
    elements: dict[str, Element] = field(default_factory=dict)
    attributes: dict[str, dict[str, Attribute]] = field(default_factory=dict)
    """By the element's name, and then by their own."""
    unparsed_entities: list[str] = field(default_factory=list)


def read_dtd(path: str) -> Dtd:
    """Raises ParseError for a DTD that is malformed, past a limit, or not all on this machine."""
    survey = _Survey(path)
    survey.read()
    reader = _Declarations(path, survey)
    reader.read()
    if not reader.dtd.elements:
        raise ParseError("the file declares no element; is it a DTD?", path, 1)
    return reader.dtd


class _Pass:
    """One run of expat through a DTD and its modules."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.parser = pyexpat.ParserCreate()
        self.parser.SetParamEntityParsing(pyexpat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        self.parser.ExternalEntityRefHandler = self._include
        self.open_files: list[tuple[str, pyexpat.XMLParserType]] = []
        self._bytes_read = 0

    def read(self) -> None:
        self.parser.Parse(_WRAPPER, True)

    def refuse(self, message: str) -> NoReturn:
        path, parser = self.open_files[-1]
        raise ParseError(message, path, parser.CurrentLineNumber)

    def _include(self, _context: object, base: str | None, url: str | None, _id: object) -> int:
        if self.open_files:
            path, data = self._module(base or "", url or "")
            parent = self.open_files[-1][1]
        else:
            path, data = self.path, check_size(store.read(self.path, only_regular=False), self.path)
            parent = self.parser
        self._bytes_read += len(data)
        if self._bytes_read > MAX_BYTES:
            self.refuse("with its modules, the DTD is over the size limit of 4 MiB; split it")

        parser = parent.ExternalEntityParserCreate(None)
        parser.SetBase(os.fsencode(os.path.dirname(path)).hex())  # expat takes only UTF-8.
        self.open_files.append((path, parser))
        try:
            self._parse(parser, data)
        except pyexpat.ExpatError as error:
            message = f"malformed DTD: {pyexpat.ErrorString(error.code)}; correct the declaration"
            raise ParseError(message, path, error.lineno) from None
        except ParseError:
            raise
        except (LookupError, ValueError):
            raise ParseError("its encoding is not supported; save it as UTF-8", path, 1) from None
        self.open_files.pop()
        return 1

    def _parse(self, parser: pyexpat.XMLParserType, data: bytes) -> None:
        parser.Parse(data, True)

    def _module(self, base: str, url: str) -> tuple[str, bytes]:
        name = unquote(url.removeprefix("file://") if url.startswith("file:///") else url)
        if _NOT_A_PATH.match(name):
            self.refuse(
                f"the module {quoted(url)} is not a local file, and nothing is fetched; "
                "save a copy beside the DTD, and name that"
            )
        if len(self.open_files) > MAX_DEPTH:
            self.refuse(f"modules nest over the limit of {MAX_DEPTH} deep; flatten them")
        path = os.path.join(os.fsdecode(bytes.fromhex(base)), name)
        if not os.path.isfile(path):
            self.refuse(f"the module {quoted(url)} is not there; put it at {path}")
        return path, store.read(path)


class _Survey(_Pass):
    """Look at the bare tokens, for what expat would not report or not survive.

    That is the comment before each declaration, undeclared entities, and runaway structure.
    """

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.element_comments: list[str] = []
        self.attribute_comments: list[str] = []
        self.unparsed_entities: list[str] = []
        self._entities: dict[str, str] = dict.fromkeys(ENTITIES, "")
        self._declaration = self._comment = ""
        self._line_is_taken = False
        self._tokens = self._depth = self._defaults = self._line_breaks = 0
        self.parser.DefaultHandlerExpand = self._token
        self.parser.CommentHandler = self._note_comment
        self.parser.EntityDeclHandler = self._note_entity
        self.parser.SkippedEntityHandler = lambda name, _: self._refuse_undeclared(f"%{name};")

    def read(self) -> None:
        super().read()
        if _LAST_ENTITY not in self._entities:
            message = "the value of an entity uses an undeclared parameter entity; declare it first"
            raise ParseError(message, self.path)

    def _parse(self, parser: pyexpat.XMLParserType, data: bytes) -> None:
        # Inside a declaration, any file's content could end up in the XSD as a default value.
        # In an entity's value, expat takes a file in without reporting a token.
        is_inside, tokens_before = bool(self._declaration), self._tokens
        if not is_inside:
            super()._parse(parser, data)
        has_text = bool(data.removeprefix(codecs.BOM_UTF8))
        if has_text and self._tokens == tokens_before:
            self.refuse("this file is included inside a declaration; paste its text in")

    def _token(self, token: str) -> None:
        self._tokens += 1
        if self._tokens > _MOST_TOKENS:
            self.refuse(f"the DTD expands to over {_MOST_TOKENS:,} tokens; split it")
        if token.isspace():
            self._note_space(token)
        elif token in ("<!ELEMENT", "<!ATTLIST"):
            self._declaration = token
            if token == "<!ELEMENT":
                self.element_comments.append(self._comment)
        elif token == ">":
            self._end_declaration()
        elif token.startswith("%") and token.endswith(";"):
            self._refuse_undeclared(token)
        elif self._declaration == "<!ELEMENT":
            self._note_nesting(token)
        elif self._declaration == "<!ATTLIST":
            self._note_attribute(token)

    def _note_space(self, space: str) -> None:
        if self._declaration:
            return
        self._line_breaks += len(LINE_BREAK.findall(space))
        if self._line_breaks:
            self._line_is_taken = False
        if self._line_breaks > 1:  # A comment above a blank line is a heading.
            self._comment = ""

    def _note_comment(self, text: str) -> None:
        self._tokens += 1
        self._comment = "" if self._line_is_taken else " ".join(text.split())
        self._line_breaks = 0

    def _end_declaration(self) -> None:
        self._declaration = self._comment = ""
        self._line_is_taken = True
        self._line_breaks = 0

    def _note_nesting(self, token: str) -> None:
        if token == "(":
            self._depth += 1
        elif token.startswith(")"):
            self._depth -= 1
        if self._depth > MAX_DEPTH:
            self.refuse(f"malformed DTD: groups nest over the limit of {MAX_DEPTH} deep")

    def _note_attribute(self, token: str) -> None:
        is_default = token.startswith(('"', "'"))
        if is_default or token in ("#IMPLIED", "#REQUIRED"):
            self.attribute_comments.append(self._comment)
        if is_default or token == "ID":
            self._defaults += 1
        if self._defaults > _MOST_DEFAULTS:
            self.refuse(f"over {_MOST_DEFAULTS:,} attributes have a default or are IDs; split it")
        if is_default:
            self._check_references(token)

    def _note_entity(self, name: str, is_parameter: bool, value: str | None, *ids: Any) -> None:
        self._tokens += 1
        self._end_declaration()
        if not is_parameter:
            self._entities[name] = value or ""
        *_, notation = ids
        if notation:
            self.unparsed_entities.append(name)

    def _check_references(self, default: str) -> None:
        waiting = _ENTITY_REFERENCE.findall(default)
        while waiting:
            name = waiting.pop()
            if name not in self._entities:
                self._refuse_undeclared(f"&{name};")
            waiting += _ENTITY_REFERENCE.findall(self._entities[name])
            self._entities[name] = ""  # Once is enough, and it may refer to itself.

    def _refuse_undeclared(self, reference: str) -> NoReturn:
        self.refuse(f"the entity {quoted(reference)} is not declared; declare it before this line")


class _Declarations(_Pass):
    """Collect the declarations, which come in the same order as the survey's comments."""

    def __init__(self, path: str, survey: _Survey) -> None:
        super().__init__(path)
        self.dtd = Dtd(unparsed_entities=survey.unparsed_entities)
        self._element_comments = iter(survey.element_comments)
        self._attribute_comments = iter(survey.attribute_comments)
        self.parser.ElementDeclHandler = self._element
        self.parser.AttlistDeclHandler = self._attribute

    def _element(self, name: str, model: Any) -> None:
        if name in self.dtd.elements:
            self.refuse(f"malformed DTD: <{name}> is declared twice; remove one")
        self.dtd.elements[name] = Element(name, _particle(model), next(self._element_comments))

    def _attribute(
        self, element: str, name: str, type_: str, default: str | None, is_demanded: bool
    ) -> None:
        attribute = Attribute(name, type_, default, is_demanded, next(self._attribute_comments))
        self.dtd.attributes.setdefault(element, {}).setdefault(name, attribute)  # The first holds.


def _particle(model: Any) -> Particle:
    kind, mark, name, members = model
    return Particle(_KINDS[kind], _MARKS[mark], name or "", tuple(map(_particle, members)))
