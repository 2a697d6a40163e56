"""Read a types file: an XSD that gives a DTD's elements and attributes their datatypes."""

import os
from collections.abc import Iterator

from lxml import etree

from samplesinfo.errors import ParseError, ValidationError, check_size
from samplesinfo.schemafiles import XS
from samplesinfo.storage import store

_CONSTRAINTS = (f"{XS}key", f"{XS}keyref", f"{XS}unique")


class TypesFile:
    """What a types file and those that it includes define. With no path, that is nothing."""

    def __init__(self, path: str | None) -> None:
        nodes = [] if path is None else list(_top_level_nodes(path, set()))
        self.simple_types = [node for node in nodes if node.tag == f"{XS}simpleType"]
        self.prefixes = {
            prefix: uri
            for node in nodes
            for prefix, uri in node.nsmap.items()
            if prefix and uri == XS.strip("{}")
        }
        """The prefixes that the definitions use for XSD's namespace."""
        self._nodes = {(etree.QName(node).localname, node.get("name")): node for node in nodes}

    def type_of_element(self, name: str) -> str | None:
        node = self._nodes.get(("element", name))
        return None if node is None else node.get("type")

    def type_of_attribute(self, name: str) -> str | None:
        node = self._nodes.get(("attribute", name))
        return None if node is None else node.get("type")

    def constraints_of_element(self, name: str) -> list[etree._Element]:
        node = self._nodes.get(("element", name))
        return [] if node is None else list(node.iterchildren(*_CONSTRAINTS))


def _top_level_nodes(path: str, seen: set[str]) -> Iterator[etree._Element]:
    """Yield the definitions in a file, and in the files beside it that it includes.

    An anonymous type is given a name, and yielded as a definition of its own.
    """
    seen.add(path)
    for node in _parse(path).iterchildren(etree.Element):
        if node.tag == f"{XS}include":
            name = os.path.basename(node.get("schemaLocation", ""))
            included = os.path.join(os.path.dirname(path), name)
            if included not in seen:
                yield from _top_level_nodes(included, seen)
            continue
        anonymous = node.find(f"{XS}simpleType")
        if anonymous is not None and node.tag in (f"{XS}element", f"{XS}attribute"):
            name = f"{node.get('name')}.{node.tag.removeprefix(XS)}"
            node.set("type", name)
            anonymous.set("name", name)
            yield anonymous
        yield node


def _parse(path: str) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(check_size(store.read(path), path), parser)
    except etree.XMLSyntaxError as error:
        raise ParseError(f"malformed XML: {error.msg}", path, error.lineno) from None
    if root.tag != f"{XS}schema":
        raise ValidationError("this is not an XSD; its root must be xs:schema", path)
    return root
