"""Read the names, order and repetition that an XSD declares, without xmlschema.

Importing xmlschema takes longer than `bump-arch` or `lint` take on a usual tree. This module reads
only the forms that `dtd2xsd` writes for a descriptor. It raises for any other, so that
`scripts/generate.py` fails on a DTD that the package cannot handle.
"""

import re
from typing import NoReturn
from xml.etree.ElementTree import Element

from samplesinfo.errors import SamplesInfoError
from samplesinfo.schema.spelling import Datatype
from samplesinfo.schemafiles import XS, read_xsd

_NAME_TYPE = re.compile(r"\bxs:(?:Name|NCName|ID|IDREFS?|ENTITY|ENTITIES)\b")
"""The built-in types that `lean` does not check."""


class Declaration:
    """What the schema says of an element in one parent."""

    def __init__(self, tag: str, *, repeats: bool = False, required: bool = False) -> None:
        self.tag = tag
        self.repeats = repeats
        self.required = required
        self.datatype: Datatype | None = None
        """The type of the element's text, or None if it may have no text."""
        self.attributes: dict[str, Datatype] = {}
        self.required_attributes: list[str] = []
        self.children: dict[str, Declaration] = {}
        """The elements that it may hold, by tag, in the schema's order."""
        self.alternatives: list[list[str]] = []
        """Groups of paths below the element. Each group may match at most one element."""


def read_outline(path: str) -> Declaration:
    """Return the declaration of `entry`, with everything below it."""
    return _Reader(path).declare(Declaration("entry"), ())


class _Reader:
    """Makes declarations from the nodes of one XSD."""

    def __init__(self, path: str) -> None:
        self._path = path
        schema = read_xsd(path)
        for value in (value for node in schema.iter() for value in node.attrib.values()):
            if _NAME_TYPE.search(value):
                raise SamplesInfoError(f"samplesinfo cannot check {value}; use a pattern", path)
        self._elements = {node.get("name"): node for node in schema.findall(f"{XS}element")}
        self._types = {node.get("name"): node for node in schema.findall(f"{XS}simpleType")}
        self._datatypes: dict[str, Datatype] = {}

    def declare(self, declaration: Declaration, ancestors: tuple[str, ...]) -> Declaration:
        """Fill in a declaration, and those of its children, from the XSD."""
        node = self._elements[declaration.tag]
        if declaration.tag in ancestors:
            self._refuse(declaration, "holds itself")
        if node.find(f"{XS}simpleType") is not None:
            self._refuse(declaration, "is named but not declared")
        if "type" in node.attrib:
            declaration.datatype = self._named_type(node.attrib["type"])
        for complex_type in node.findall(f"{XS}complexType"):
            if complex_type.get("mixed"):
                declaration.datatype = self._named_type("xs:string")
            self._read_type(declaration, complex_type)
        for child in declaration.children.values():
            self.declare(child, (*ancestors, declaration.tag))
        for constraint in (*node.findall(f"{XS}key"), *node.findall(f"{XS}unique")):
            _read_constraint(declaration, constraint)
        return declaration

    def _read_type(self, declaration: Declaration, definition: Element) -> None:
        for part in definition:
            kind = part.tag.removeprefix(XS)
            if kind == "simpleContent":
                declaration.datatype = self._named_type(part[0].attrib["base"])
                self._read_type(declaration, part[0])
            elif kind == "attribute":
                self._read_attribute(declaration, part)
            elif kind in ("sequence", "choice"):
                self._read_group(declaration, part)
            else:
                self._refuse(declaration, f"has xs:{kind}")

    def _read_attribute(self, declaration: Declaration, node: Element) -> None:
        name = node.attrib["name"]
        if "type" in node.attrib:
            declaration.attributes[name] = self._named_type(node.attrib["type"])
        else:
            declaration.attributes[name] = Datatype(name, _enumerated(node))
        if node.get("use") == "required":
            declaration.required_attributes.append(name)

    def _read_group(self, declaration: Declaration, group: Element) -> None:
        """Give the declaration a child for each member of an xs:sequence or xs:choice."""
        is_any_order = group.tag == f"{XS}choice" and _repeats(group) and not _is_required(group)
        is_in_order = group.tag == f"{XS}sequence" and not group.attrib
        if len(group) > 1 and not (is_any_order or is_in_order):
            self._refuse(declaration, "has a group that is neither (a, b) nor (a | b)*")
        for member in group:
            tag = member.get("ref")
            if tag is None:
                self._refuse(declaration, "has a group within a group, or ANY")
            if tag in declaration.children:
                self._refuse(declaration, f"names <{tag}> twice")
            declaration.children[tag] = Declaration(
                tag,
                repeats=_repeats(group) or _repeats(member),
                required=_is_required(group) and _is_required(member),
            )

    def _named_type(self, name: str) -> Datatype:
        if name not in self._datatypes:
            words = _enumerated(self._types[name]) if name in self._types else ()
            self._datatypes[name] = Datatype(name, words)
        return self._datatypes[name]

    def _refuse(self, declaration: Declaration, cause: str) -> NoReturn:
        message = f"<{declaration.tag}> {cause}, which samplesinfo cannot edit; simplify the DTD"
        raise SamplesInfoError(message, self._path)


def _repeats(particle: Element) -> bool:
    return particle.get("maxOccurs", "1") != "1"


def _is_required(particle: Element) -> bool:
    return particle.get("minOccurs") != "0"


def _enumerated(node: Element) -> tuple[str, ...]:
    """Return the words that a type restricts itself to. A list or a union gives none."""
    restriction = next(node.iter(f"{XS}simpleType"))[-1]
    return tuple(facet.attrib["value"] for facet in restriction.findall(f"{XS}enumeration"))


def _read_constraint(declaration: Declaration, constraint: Element) -> None:
    """Read an xs:key or xs:unique whose selector is `.`, which means "at most once".

    Any other constraint is left to the validator.
    """
    selector, *fields = (part.attrib["xpath"] for part in constraint if "xpath" in part.attrib)
    if selector != ".":
        return
    for path in fields:
        if child := declaration.children.get(path):
            child.repeats = False
            child.required = child.required or constraint.tag == f"{XS}key"
        else:
            declaration.alternatives.append([part.strip() for part in path.split("|")])
