"""A field's place in a document: one element for each value."""

from collections.abc import Sequence
from typing import TypeAlias
from xml.etree.ElementTree import Element

from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.document.source import Document
from samplesinfo.layout.list_edits import edit_list, insert_in_order
from samplesinfo.layout.shape import Part, Value, read_records, read_texts

Item: TypeAlias = tuple[Value, Element]


class Place:
    """`field` is the dotted name in an Entry; `container` a child of the root, or None."""

    def __init__(
        self, field: str, container: str | None, tag: str, parts: tuple[Part, ...], *, many: bool
    ) -> None:
        self.field = field
        self.container = container
        self.tag = tag
        self.parts = parts
        self.many = many
        self.repeats = many
        """Whether the element may occur twice, which a comma list with many values may not."""
        self.is_plain = len(parts) == 1 and parts[0].kind == "text"

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        """The value of each element. None stands for one that holds none."""
        if self.is_plain:
            return read_texts(document, elements, self.parts[0].datatype)
        return read_records(document, elements, self.parts)

    def items(self, document: Document, elements: list[Element]) -> list[Item]:
        values = self.read(document, elements)
        return [(value, element) for value, element in zip(values, elements, strict=True) if value]

    def write(
        self, editor: Editor, elements: list[Element], old: list[Item], new: Sequence[Value]
    ) -> list[Node]:
        """Edit `old` into `new`. Return the new elements that have no neighbour to stand by."""
        if not self.many and elements and not old and new:
            self.rewrite(editor, elements[0], (None,) * len(self.parts), new[0])
            return []
        return edit_list(editor, self, old, new)

    def markup(self, value: Value) -> NewElement:
        """The element for a new value."""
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

    @property
    def rewrites_items(self) -> bool:
        """An SM is never turned into another, or its comment would end up on the wrong one."""
        return self.field != "sm_archs"
