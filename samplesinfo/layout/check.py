"""Hold a document against its schema, and say all that is wrong in plain words.

A validator would stop at a parent's first fault, and would count child order as one.
"""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.content import own_text, stray_text, text_of
from samplesinfo.document.source import Document
from samplesinfo.document.syntax import WHITESPACE
from samplesinfo.errors import ValidationError, closest, quoted
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.shape import missing, rivals, second
from samplesinfo.layout.tables import NESTED, POLICY
from samplesinfo.schema.datatypes import STRING, Datatype
from samplesinfo.schema.outline import Declaration

_MOST_SUGGESTIONS = 200  # Each costs a fuzzy search, and past this many nobody reads them.


class Fault(NamedTuple):
    offset: int
    message: str


class Misspelling(NamedTuple):
    """A value whose meaning is clear. `clean` is empty where the value is."""

    element: Element
    offset: int
    attribute: str | None
    found: str
    clean: str

    @property
    def message(self) -> str:
        where = self.attribute or f"<{self.element.tag}>"
        if not self.clean:
            return f"{where} is empty; remove it or fill it in"
        return f"{where} is spelled {quoted(self.found)}; write {quoted(self.clean)}"


class Check:
    """The faults and misspellings of one descriptor."""

    def __init__(self, descriptor: Descriptor) -> None:
        self.faults: list[Fault] = []
        self.misspellings: list[Misspelling] = []
        self._document: Document = descriptor.document
        self._element(self._document.root, descriptor.layout.outline)
        self._rival_places(descriptor)

    def _fault(self, element: Element, message: str, offset: int | None = None) -> None:
        at = self._document.start(element) if offset is None else offset
        self.faults.append(Fault(at, message))

    def _element(self, element: Element, declaration: Declaration) -> None:
        if element.keys():
            self._attributes(element, declaration)
        datatype = declaration.datatype
        if datatype is None or len(element):
            self._children(element, declaration)
        if datatype is None:
            return
        if declaration.required and not text_of(self._document, element):
            self._fault(element, f"<{element.tag}> is empty; fill it in")
        elif datatype is not STRING:
            self._value(element, None, own_text(element), datatype)

    def _children(self, parent: Element, declaration: Declaration) -> None:
        known = declaration.children
        seen = set()
        for child in parent:
            tag = child.tag
            if (inner := known.get(tag)) is None:
                self._fault(child, self._unknown("element", tag, parent, list(known)))
                continue
            if not inner.repeats:
                if tag in seen:
                    self._fault(child, second(child))
                seen.add(tag)
            # Most elements are plain text with nothing more to check.
            datatype = inner.datatype
            is_plain = datatype is STRING or (datatype and child.text in datatype.usual)
            if not is_plain or inner.required or len(child) or child.keys():
                self._element(child, inner)

        for tag, inner in known.items():
            if inner.required and tag not in seen:
                self._fault(parent, missing(tag))
        if declaration.datatype is None and own_text(parent).strip(WHITESPACE):
            for offset, text in stray_text(self._document, parent):
                message = f"stray text {quoted(text)} in <{parent.tag}>; remove it"
                self._fault(parent, message, offset)

    def _attributes(self, element: Element, declaration: Declaration) -> None:
        known = declaration.attributes
        offsets = None
        for name, text in element.items():
            datatype = known.get(name)
            if datatype is STRING or (datatype and text in datatype.usual):
                continue
            offsets = offsets or {m[1]: m.start(1) for m in self._document.attributes(element)}
            if datatype:
                self._value(element, name, text, datatype, offsets[name])
            elif not name.startswith(("xmlns:", "xsi:")):  # As editors add, to find the XSD.
                message = self._unknown("attribute", name, element, list(known))
                self._fault(element, message, offsets[name])

    def _value(
        self,
        element: Element,
        attribute: str | None,
        text: str,
        datatype: Datatype,
        offset: int | None = None,
    ) -> None:
        try:
            clean = text.strip() and datatype.clean(text.strip())
        except ValidationError as error:
            self._fault(element, f"{attribute or f'<{element.tag}>'}: {error.message}", offset)
            return
        if datatype.any_spelling or text in datatype.synonyms or (clean and clean == text):
            return
        at = self._document.start(element) if offset is None else offset
        self.misspellings.append(Misspelling(element, at, attribute, text, clean))

    def _unknown(self, kind: str, name: str, parent: Element, known: list[str]) -> str:
        show = "<{}>".format if kind == "element" else repr
        guess = closest(name, known) if len(self.faults) < _MOST_SUGGESTIONS else None
        advice = f"did you mean {show(guess)}?" if guess else "remove it"
        return f"unknown {kind} {show(name[:100])} in <{parent.tag}>; {advice}"

    def _rival_places(self, descriptor: Descriptor) -> None:
        root = self._document.root
        if descriptor.layout is not NESTED and root.find(f"{POLICY}/from") is not None:
            for minspec in root.findall("minspec"):
                self._fault(minspec, rivals("minspec", "from"))


def check_strictly(descriptor: Descriptor) -> None:
    """Raise for the first thing that the schema does not know. Padding and empty values pass."""
    check = Check(descriptor)
    wrong: list[Fault | Misspelling] = [m for m in check.misspellings if m.found.strip() != m.clean]
    if first := min(wrong + check.faults, key=lambda each: each.offset, default=None):
        document = descriptor.document
        raise ValidationError(first.message, document.path, *document.lines.position(first.offset))
