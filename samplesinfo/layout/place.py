"""A field's place in a document, and how one value is spread over an element."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.content import texts_of
from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.document.source import Document
from samplesinfo.layout.list_edits import Item, Renames, Value, edit_list, insert_in_order
from samplesinfo.schema.faults import second
from samplesinfo.schema.outline import Declaration
from samplesinfo.schema.spelling import Datatype

_ABSENT = Element("")
"""An empty element that is read in place of a missing child."""


class Part(NamedTuple):
    """One piece of a value: an element's text, one of its attributes, or the text of a child."""

    kind: Literal["text", "attribute", "child"]
    name: str
    datatype: Datatype


def parts_of(declaration: Declaration) -> tuple[Part, ...]:
    """Return the parts of an element's value, with its text first."""
    parts = [Part("text", declaration.tag, declaration.datatype)] if declaration.datatype else []
    parts += [Part("attribute", name, each) for name, each in declaration.attributes.items()]
    parts += [Part("child", c.tag, c.datatype) for c in declaration.children.values() if c.datatype]
    return tuple(parts)


class Place:
    """Where one field lives in a layout, and how it is read and written there.

    `field` is the dotted name in an Entry, and `many` says whether it is a list.
    """

    is_one_element_each = True
    """Whether each value has an element of its own."""
    is_binding = True
    """Whether lint reports SMs that go against a policy which is written here."""
    when_absent: str | None = None
    """The value that an absent element stands for, if any."""

    def __init__(
        self,
        field: str,
        declaration: Declaration,
        parts: tuple[Part, ...],
        *,
        many: bool,
        container: Declaration | None = None,
    ) -> None:
        self.field = field
        self.declaration = declaration
        self.tag = declaration.tag
        self.parts = parts
        self.many = many
        self.container = container
        self.top_tag = (container or declaration).tag
        """The tag of the root's child that holds the field: its container's, or its own."""
        self.has_text = bool(parts) and parts[0].kind == "text"
        self.is_plain = self.has_text and len(parts) == 1
        """Whether a value is just the element's text, with no attributes or children."""

    def elements(self, document: Document, children: Mapping[str, list[Element]]) -> list[Element]:
        """Return the field's elements, given the root's children by tag.

        Raises ValidationError for a second element where only one is allowed.
        """
        elements = children.get(self.top_tag, [])
        if self.container and elements:
            if len(elements) > 1 and not self.container.repeats:
                raise document.error_at(elements[1], second(self.top_tag))
            containers, elements = elements, []
            for container in containers:
                elements += container.findall(self.tag)
        if len(elements) > 1 and not self.declaration.repeats:
            raise document.error_at(elements[1], second(self.tag))
        return elements

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        """Return the value of each element, which is None or empty if it holds none."""
        if self.is_plain:
            return _read_texts(document, elements, self.parts[0].datatype)
        columns = [_read_part(document, elements, part) for part in self.parts]
        records = zip(*columns, strict=True)
        if not self.has_text:
            return list(records)
        return [record if record[0] else None for record in records]  # The text comes first.

    def values(self, document: Document, elements: list[Element]) -> list[Value]:
        return list(filter(None, self.read(document, elements)))

    def items(self, document: Document, elements: list[Element]) -> list[Item]:
        values = self.read(document, elements)
        return [(value, element) for value, element in zip(values, elements, strict=True) if value]

    def complaint(self, value: Value) -> str | None:
        """Return an error message if a plain value makes no sense in any spelling, or else None."""
        return self.parts[0].datatype.complaint(value) if isinstance(value, str) else None

    def write(
        self, editor: Editor, elements: list[Element], new: Sequence[Value], renames: Renames
    ) -> list[Node]:
        """Record the edits that give the field new values.

        If there is no old element to put new ones beside, return them for the caller to insert.
        """
        old = self.items(editor.document, elements)
        if not self.many and elements and new:
            before = old[0][0] if old else (None,) * len(self.parts)
            if before != new[0]:
                self.rewrite(editor, elements[0], before, new[0])
            return []
        if self.is_plain and self.parts[0].datatype.names_an_sm:
            renames = renames._replace(by_place=False)  # A new SM is never a corrected old one.
        return edit_list(editor, self, old, new, renames)

    def markup(self, value: Value) -> NewElement:
        """Return the element for a new value."""
        if isinstance(value, str):
            return NewElement(self.tag, value, cdata=self.tag == "description")
        given = [(part, text) for part, text in zip(self.parts, value, strict=True) if text]
        return NewElement(
            self.tag,
            "".join(text for part, text in given if part.kind == "text"),
            [(part.name, text) for part, text in given if part.kind == "attribute"],
            [NewElement(part.name, text) for part, text in given if part.kind == "child"],
        )

    def rewrite(self, editor: Editor, element: Element, old: Value, new: Value) -> None:
        """Change the parts of an element that differ."""
        if isinstance(new, str):
            editor.set_text(element, new)
            return
        for part, before, after in zip(self.parts, old, new, strict=True):
            if before == after:
                continue
            if part.kind == "attribute":
                editor.set_attribute(element, part.name, after)
                continue
            target = element if part.kind == "text" else element.find(part.name)
            if target is None:
                order = [part.name for part in self.parts]
                nodes = [NewElement(part.name, after or "")]
                insert_in_order(editor, element, order, part.name, nodes)
            elif after is None:
                editor.remove(target)
            else:
                editor.set_text(target, after)


def _read_texts(document: Document, elements: list[Element], datatype: Datatype) -> list[str]:
    texts = texts_of(document, elements)
    return list(map(datatype.clean, texts)) if datatype.has_usual_spelling else texts


def _read_part(document: Document, elements: list[Element], part: Part) -> list[str | None]:
    if part.kind == "attribute":
        texts = [element.get(part.name) for element in elements]
        return [(text and part.datatype.clean(text.strip())) or None for text in texts]
    if part.kind == "child":
        elements = [_only_child(document, element, part.name) for element in elements]
    return [text or None for text in _read_texts(document, elements, part.datatype)]


def _only_child(document: Document, parent: Element, tag: str) -> Element:
    found = parent.findall(tag)
    if len(found) > 1:
        raise document.error_at(found[1], second(tag))
    return found[0] if found else _ABSENT
