"""What our XSDs declare, read without xmlschema, whose import would outlast most commands."""

import os
from typing import NamedTuple
from xml.etree.ElementTree import Element, parse

from samplesinfo.schema import datatypes
from samplesinfo.schema.datatypes import Datatype

XS = "{http://www.w3.org/2001/XMLSchema}"
NESTED_XSD, FLAT_XSD = "SamplesInfo.xsd", "SamplesInfoFlat.xsd"


class Declaration(NamedTuple):
    """An element as it may stand in one parent. Without a datatype it holds no text."""

    tag: str
    datatype: Datatype | None
    attributes: dict[str, Datatype]
    children: "dict[str, Declaration]"
    repeats: bool = False
    required: bool = False


def schema_path(name: str) -> str:
    """The schemas lie inside an installed package, and beside the package in a checkout."""
    package = os.path.dirname(os.path.dirname(__file__))
    installed = os.path.join(package, "schemas", name)
    if os.path.exists(installed):
        return installed
    return os.path.join(os.path.dirname(package), "schemas", name)


def read_outline(name: str) -> Declaration:
    """The declaration of `entry`, with all below it."""
    schema = parse(schema_path(name)).getroot()
    elements = {node.attrib["name"]: node for node in schema.findall(f"{XS}element")}
    named_types = {node.attrib["name"]: node for node in schema.findall(f"{XS}simpleType")}

    def datatype(node: Element, type_name: str | None) -> Datatype:
        if type_name in datatypes.BY_NAME:
            return datatypes.BY_NAME[type_name]
        definition = named_types[type_name] if type_name else node
        words = [facet.attrib["value"] for facet in definition.iter(f"{XS}enumeration")]
        return datatypes.enumeration(type_name or node.attrib["name"], words)

    def declare(tag: str, repeats: bool = False, required: bool = False) -> Declaration:
        node = elements[tag]
        text_type = node.get("type")
        for extension in node.iter(f"{XS}extension"):
            text_type = extension.get("base")
        any_repeats = any(c.get("maxOccurs") == "unbounded" for c in node.iter(f"{XS}choice"))
        children = [
            declare(
                child.attrib["ref"],
                repeats=any_repeats or child.get("maxOccurs") == "unbounded",
                required=not any_repeats and child.get("minOccurs") != "0",
            )
            for child in node.iter(f"{XS}element")
            if child is not node
        ]
        return Declaration(
            tag,
            datatype(node, text_type) if text_type else None,
            {a.attrib["name"]: datatype(a, a.get("type")) for a in node.iter(f"{XS}attribute")},
            {child.tag: child for child in children},
            repeats,
            required,
        )

    return declare("entry")
