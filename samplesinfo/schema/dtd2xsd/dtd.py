"""Read the declarations of a DTD, and of the local files that it includes."""

import codecs
import os
import pyexpat
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn
from urllib.parse import unquote

from samplesinfo.document.syntax import ENTITIES
from samplesinfo.errors import MAX_BYTES, MAX_DEPTH, ParseError, check_size, quoted
from samplesinfo.schema.dtd2xsd.content_models import Occurs, Particle, ParticleKind
from samplesinfo.storage import store
from samplesinfo.text import LINE_BREAK

# Parameter entities multiply text, so the limit on file size does not bound these.
_MOST_TOKENS = 2_000_000
_MOST_DEFAULTS = 50_000  # expat compares each with all the earlier ones of its element.

_KINDS = {
    pyexpat.model.XML_CTYPE_EMPTY: ParticleKind.EMPTY,
    pyexpat.model.XML_CTYPE_ANY: ParticleKind.ANY,
    pyexpat.model.XML_CTYPE_MIXED: ParticleKind.MIXED,
    pyexpat.model.XML_CTYPE_NAME: ParticleKind.NAME,
    pyexpat.model.XML_CTYPE_CHOICE: ParticleKind.CHOICE,
    pyexpat.model.XML_CTYPE_SEQ: ParticleKind.SEQUENCE,
}
_OCCURS = {
    pyexpat.model.XML_CQUANT_NONE: Occurs.ONCE,
    pyexpat.model.XML_CQUANT_OPT: Occurs.OPTIONAL,
    pyexpat.model.XML_CQUANT_REP: Occurs.ZERO_OR_MORE,
    pyexpat.model.XML_CQUANT_PLUS: Occurs.ONE_OR_MORE,
}
_NOT_A_PATH = re.compile(
    r"""
    [a-z][a-z0-9+.-]+:  # the scheme of a URL, which is longer than a drive's letter
    | [/\\]{2}          # a share on another machine
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ENTITY_REFERENCE = re.compile(r"&([^#;&]+);")

# expat reads a DTD only as part of a document, so this one includes it. After an undeclared
# parameter entity expat silently skips declarations; the last one here shows whether it did.
_LAST_ENTITY = "samplesinfo.end"
_WRAPPER = (
    '<!DOCTYPE any [<!ENTITY % samplesinfo.dtd SYSTEM "">%samplesinfo.dtd;'
    f'<!ENTITY {_LAST_ENTITY} "">]><any/>'
)


class Element(NamedTuple):
    """An element's declaration, with the comment before it and its place."""

    name: str
    content: Particle
    comment: str
    path: str
    line: int


class Attribute(NamedTuple):
    """An attribute's declaration, with the comment before it."""

    name: str
    type: str
    """The type as the DTD spells it: `CDATA`, `(a|b)`, `NOTATION(png)`."""
    default: str | None
    is_required: bool
    is_fixed: bool
    comment: str

    @property
    def choices(self) -> list[str]:
        """The values that the type enumerates, if any."""
        _, bracket, words = self.type.partition("(")
        return words.removesuffix(")").split("|") if bracket else []

    @property
    def declares_a_namespace(self) -> bool:
        return self.name.partition(":")[0] == "xmlns"


@dataclass
class Dtd:
    """The declarations of a DTD and its modules."""

    elements: dict[str, Element] = field(default_factory=dict)
    attributes: dict[str, dict[str, Attribute]] = field(default_factory=dict)
    """Attributes by their element's name, and then by their own name."""
    unparsed_entities: list[str] = field(default_factory=list)


def read_dtd(path: str) -> Dtd:
    """Return the declarations of the DTD at a path.

    Raises ParseError for a DTD that is malformed, is past a limit, or has a module that is not a
    local file.
    """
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
        """The chain of files being read, innermost last."""
        self.current_element = ""
        """The element whose content model is being read, if known."""
        self._bytes_read = 0

    def read(self) -> None:
        self.parser.Parse(_WRAPPER, True)

    def refuse(self, message: str) -> NoReturn:
        path, parser = self.open_files[-1]
        raise ParseError(message, path, parser.CurrentLineNumber)

    def _include(self, _context: object, base: str | None, url: str | None, _id: object) -> int:
        """Parse the DTD itself, or a module that it includes. expat calls this for each."""
        if self.open_files:
            path, data = self._read_module(base or "", url or "")
            parent = self.open_files[-1][1]
        else:
            path, data = self.path, check_size(store.read(self.path, only_regular=False), self.path)
            parent = self.parser
        self._bytes_read += len(data)
        if self._bytes_read > MAX_BYTES:
            self.refuse("with its modules, the DTD is over the size limit of 4 MiB; split it")

        parser = parent.ExternalEntityParserCreate(None)
        parser.SetBase(os.fsencode(os.path.dirname(path)).hex())  # A path need not be UTF-8.
        self.open_files.append((path, parser))
        try:
            self._parse(parser, data)
        except pyexpat.ExpatError as error:
            of_what = f" of <{self.current_element}>" if self.current_element else ""
            cause = pyexpat.ErrorString(error.code)
            message = f"malformed DTD: {cause}; correct the declaration{of_what}"
            raise ParseError(message, path, error.lineno) from None
        except ParseError:
            raise
        except (LookupError, ValueError):
            raise ParseError("its encoding is not supported; save it as UTF-8", path, 1) from None
        self.open_files.pop()
        return 1

    def _parse(self, parser: pyexpat.XMLParserType, data: bytes) -> None:
        parser.Parse(data, True)

    def _read_module(self, base: str, url: str) -> tuple[str, bytes]:
        """Return the path and bytes of a module. `base` is the including file's folder, in hex."""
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
    """The first pass, over the bare tokens.

    It finds what expat would not report (the comment before each declaration, and undeclared
    entities) and what it would not survive (runaway nesting and expansion).
    """

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.element_comments: list[str] = []
        self.attribute_comments: list[str] = []
        self.unparsed_entities: list[str] = []
        self._entities: dict[str, str] = dict.fromkeys(ENTITIES, "")
        self._declaration = self._comment = ""
        self._line_has_declaration = False
        self._tokens = self._depth = self._defaults = self._line_breaks = 0
        self.parser.DefaultHandlerExpand = self._note_token
        self.parser.CommentHandler = self._note_comment
        self.parser.EntityDeclHandler = self._note_entity
        self.parser.SkippedEntityHandler = lambda name, _: self._refuse_undeclared(f"%{name};")

    def read(self) -> None:
        super().read()
        if _LAST_ENTITY not in self._entities:
            message = "the value of an entity uses an undeclared parameter entity; declare it first"
            raise ParseError(message, self.path)

    def _parse(self, parser: pyexpat.XMLParserType, data: bytes) -> None:
        # A file that is included inside a declaration is refused, or any file's content could end
        # up in the XSD as a default value. Inside an entity's value, expat reports no tokens, so
        # a file with text but no tokens is such a one too.
        is_inside, tokens_before = bool(self._declaration), self._tokens
        if not is_inside:
            super()._parse(parser, data)
        has_text = bool(data.removeprefix(codecs.BOM_UTF8))
        if has_text and self._tokens == tokens_before:
            self.refuse("this file is included inside a declaration; paste its text in")

    def _note_token(self, token: str) -> None:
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
            self._note_model(token)
        elif self._declaration == "<!ATTLIST":
            self._note_attribute(token)

    def _note_space(self, space: str) -> None:
        if self._declaration:
            return
        self._line_breaks += len(LINE_BREAK.findall(space))
        if self._line_breaks:
            self._line_has_declaration = False
        if self._line_breaks > 1:  # A comment above a blank line documents nothing.
            self._comment = ""

    def _note_comment(self, text: str) -> None:
        self._tokens += 1
        self._comment = "" if self._line_has_declaration else " ".join(text.split())
        self._line_breaks = 0

    def _end_declaration(self) -> None:
        self._declaration = self._comment = self.current_element = ""
        self._line_has_declaration = True
        self._line_breaks = 0

    def _note_model(self, token: str) -> None:
        self.current_element = self.current_element or token
        if token == "(":
            self._depth += 1
        elif token.startswith(")"):
            self._depth -= 1
        if self._depth > MAX_DEPTH:
            self.refuse(
                f"malformed DTD: the groups of <{self.current_element}> nest over the limit of "
                f"{MAX_DEPTH} deep; flatten them"
            )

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
        """Refuse a default value that uses an undeclared entity, directly or through others."""
        waiting = _ENTITY_REFERENCE.findall(default)
        while waiting:
            name = waiting.pop()
            if name not in self._entities:
                self._refuse_undeclared(f"&{name};")
            waiting += _ENTITY_REFERENCE.findall(self._entities[name])
            self._entities[name] = ""  # It may refer to itself, so it is checked only once.

    def _refuse_undeclared(self, reference: str) -> NoReturn:
        self.refuse(f"the entity {quoted(reference)} is not declared; declare it before this line")


class _Declarations(_Pass):
    """The second pass, which collects the declarations and gives them the survey's comments."""

    def __init__(self, path: str, survey: _Survey) -> None:
        super().__init__(path)
        self.dtd = Dtd(unparsed_entities=survey.unparsed_entities)
        self._element_comments = iter(survey.element_comments)
        self._attribute_comments = iter(survey.attribute_comments)
        self.parser.ElementDeclHandler = self._add_element
        self.parser.AttlistDeclHandler = self._add_attribute

    def _add_element(self, name: str, model: Any) -> None:
        if name in self.dtd.elements:
            self.refuse(f"malformed DTD: <{name}> is declared twice; remove one")
        path, parser = self.open_files[-1]
        comment = next(self._element_comments)
        self.dtd.elements[name] = Element(
            name, _particle(model), comment, path, parser.CurrentLineNumber
        )

    def _add_attribute(
        self, element: str, name: str, type_: str, default: str | None, is_required_or_fixed: bool
    ) -> None:
        attribute = Attribute(
            name,
            type_,
            default,
            is_required=is_required_or_fixed and default is None,
            is_fixed=is_required_or_fixed and default is not None,
            comment=next(self._attribute_comments),
        )
        # Of two declarations of one attribute, the first applies.
        self.dtd.attributes.setdefault(element, {}).setdefault(name, attribute)


def _particle(model: Any) -> Particle:
    kind, quantifier, name, members = model
    return Particle(_KINDS[kind], _OCCURS[quantifier], name or "", tuple(map(_particle, members)))
