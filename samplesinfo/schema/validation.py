"""Validate a document with libxml2, and find the values in it that are misspelled."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

from lxml import etree

from samplesinfo.document.content import own_text
from samplesinfo.document.source import Document
from samplesinfo.errors import Fault, quoted
from samplesinfo.schema.compiled import Schema
from samplesinfo.schema.faults import Explanation, TidyCopy
from samplesinfo.schema.outline import Declaration

_MOST_VALIDATOR_ERRORS = 200  # Finding the element of each one takes a search.


class Misspelling(NamedTuple):
    """A value whose meaning is clear, with its usual spelling. `clean` is empty if the value is."""

    element: Element
    attribute: str | None
    found: str
    clean: str

    def fault(self, document: Document) -> Fault:
        where = self.attribute or f"<{self.element.tag}>"
        message = f"{where} is spelled {quoted(self.found)}; write {quoted(self.clean)}"
        if not self.clean:
            message = f"{where} is empty; remove it or fill it in"
        for attribute in document.attributes(self.element):
            if attribute["name"] == self.attribute:
                return Fault(attribute.start("name"), message)
        return Fault(document.start(self.element), message)


def is_valid_as_written(data: bytes, schema: Schema) -> bool:
    """Return whether the XSD accepts the bytes as they are.

    Nearly every file passes this quick test. One that fails may only have its children in another
    order, which is no fault.
    """
    parser, validator = _parser_and_validator(schema)
    try:
        return validator(etree.fromstring(data, parser))
    except etree.XMLSyntaxError:
        return False  # libxml2 refuses some encodings and prefixes that we read.


def schema_faults(document: Document, schema: Schema) -> list[Fault]:
    """Return all that the XSD rejects in the document, apart from child order and misspellings."""
    if is_valid_as_written(document.data, schema):
        return []
    tidy = TidyCopy(document, schema)
    errors = _validator_errors(tidy)
    if not errors:
        return []
    explanation = Explanation(tidy)
    unexplained = _validator_errors(tidy, explanation.incomplete)
    return sorted([*explanation.faults, *unexplained]) or errors


def misspellings(parent: Element, declaration: Declaration) -> Iterator[Misspelling]:
    """Yield the misspelled texts and attributes below `parent`."""
    for tag, inner in _may_be_misspelled(declaration):
        datatype = inner.datatype
        for element in parent.findall(tag):
            if datatype and datatype.is_misspelled(text := own_text(element)):
                yield Misspelling(element, None, text, datatype.clean(text))
            for name, text in element.items():
                if name in inner.attributes and inner.attributes[name].is_misspelled(text):
                    yield Misspelling(element, name, text, inner.attributes[name].clean(text))
            if inner.children:
                yield from misspellings(element, inner)


@cache
def _may_be_misspelled(declaration: Declaration) -> list[tuple[str, Declaration]]:
    """Return the children that have, or lead to, a value with a usual spelling."""
    return [
        (tag, child)
        for tag, child in declaration.children.items()
        if any(t and t.has_usual_spelling for t in (child.datatype, *child.attributes.values()))
        or _may_be_misspelled(child)
    ]


def _parser_and_validator(schema: Schema) -> tuple[etree.XMLParser, etree.XMLSchema]:
    state = schema.per_thread
    if not hasattr(state, "validator"):
        # Do not pass collect_ids=False: it makes libxml2 open the file that a doctype names.
        state.parser = etree.XMLParser(resolve_entities=False, no_network=True)
        with open(schema.xsd_path, "rb") as file:
            state.validator = etree.XMLSchema(etree.fromstring(file.read()))
    return state.parser, state.validator


def _validator_errors(tidy: TidyCopy, incomplete: set[Element] | None = None) -> list[Fault]:
    """Return libxml2's errors in its own words, except those about `incomplete` elements."""
    parser, validator = _parser_and_validator(tidy.schema)
    text = tostring(tidy.root, "unicode").replace("\r", "&#13;")
    try:
        root = etree.fromstring(text, parser)
    except etree.XMLSyntaxError as error:
        cause = error.msg.partition(", line")[0]
        return [Fault(tidy.document.start(tidy.document.root), f"{cause}; correct the markup")]
    if validator(root):
        return []

    copies = dict(zip(root.iter(), tidy.root.iter(), strict=True))
    faults = []
    for entry in islice(validator.error_log, _MOST_VALIDATOR_ERRORS):
        node = _node_at(root, entry.path)
        # libxml2 reports a missing child at the one that it finds in its place.
        at_fault = node.getparent() if "is not expected" in entry.message else node
        if at_fault is None or copies[at_fault] not in (incomplete or ()):
            offset = tidy.document.start(tidy.originals[copies[node]])
            faults.append(Fault(offset, f"{entry.message.rstrip('.')[:300]}; correct it"))
    return faults


def _node_at(root: etree._Element, path: str | None) -> etree._Element:
    """Return the element at the path of a validator's error, or the root if it is not found."""
    try:
        found = root.xpath(path or ".")
    except etree.XPathError:  # The path has a namespace prefix.
        return root
    return found[0] if found and etree.iselement(found[0]) else root
