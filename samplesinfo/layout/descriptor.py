"""A document seen as fields, in whichever layout it has."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element

from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.arch.toolkit import as_arch
from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.document.parse import parse
from samplesinfo.document.source import Document
from samplesinfo.errors import ValidationError
from samplesinfo.layout.list_edits import insert_in_order
from samplesinfo.layout.place import Item, Place
from samplesinfo.layout.shape import Value, invalid, rivals, second
from samplesinfo.layout.tables import EXCLUDE, INCLUDE, LOWEST, NESTED, SM_ARCHS, layout_of


class Descriptor:
    def __init__(self, document: Document) -> None:
        root = document.root
        if root.tag != "entry":
            message = f"the root element is <{root.tag}>, not <entry>; is this a sample descriptor?"
            raise invalid(document, root, message)
        self.document = document
        self._children: dict[str, list[Element]] = {}
        for child in root:
            self._children.setdefault(child.tag, []).append(child)
        self.layout, self._is_mixed = layout_of(self._children)

    def locate(self, field: str) -> tuple[Place, list[Element]]:
        """The field's place and its elements. It is an error if they leave its value in doubt."""
        places = self.layout.places[field]
        if len(places) == 1:
            return places[0], self._elements(places[0])
        found = [(place, elements) for place in places if (elements := self._elements(place))]
        if len(found) > 1:
            (first, _), (other, elements) = found
            raise invalid(self.document, elements[0], rivals(other.tag, first.tag))
        if found:
            return found[0]
        return next(p for p in places if p.container is None or p.container in self._children), []

    def _elements(self, place: Place) -> list[Element]:
        elements = self._children.get(place.container or place.tag, [])
        if place.container and elements:
            if len(elements) > 1:
                raise invalid(self.document, elements[1], second(elements[1]))
            elements = elements[0].findall(place.tag)
        if len(elements) > 1 and not place.repeats:
            raise invalid(self.document, elements[1], second(elements[1]))
        return elements

    def values(self, field: str) -> list[Any]:
        """The field's values; a single field has none or one."""
        place, elements = self.locate(field)
        return list(filter(None, place.read(self.document, elements))) if elements else []

    def fields(self) -> list[str]:
        """The fields that the document has an element for."""
        under = self.layout.fields_under
        return [field for tag in self._children for field in under.get(tag, ())]

    def items(self, field: str) -> list[Item]:
        place, elements = self.locate(field)
        return place.items(self.document, elements) if elements else []

    def archs(self) -> list[SmArch]:
        return list(map(as_arch, self.values(SM_ARCHS)))

    def policy(self) -> Policy:
        lowest = next(iter(self.values(LOWEST)), None)
        return Policy.of(lowest, self.values(EXCLUDE), self.values(INCLUDE))

    def edited(self, changes: Mapping[str, Sequence[Value]]) -> bytes:
        """The document's bytes with these fields given these values."""
        editor = Editor(self.document)
        self.write(editor, changes)
        data = editor.result()
        if self._is_mixed and Descriptor(parse(data)).layout is not self.layout:
            raise ValidationError(
                "the file mixes both layouts, and would be read as the other after this edit; "
                "first mend what lint finds in it"
            )
        return data

    def write(self, editor: Editor, changes: Mapping[str, Sequence[Value]]) -> None:
        """Give fields new values.

        The fields must come in the schema's order, as insertions at one offset keep theirs.
        """
        for _, fields in groupby(changes, lambda field: field.partition(".")[0]):
            homeless: dict[str, list[Node]] = {}
            for field in fields:
                self._write_field(editor, field, changes[field], homeless)
            for container, nodes in homeless.items():
                self._insert(editor, container, [NewElement(container, children=nodes)])

    def _write_field(
        self, editor: Editor, field: str, values: Sequence[Value], homeless: dict[str, list[Node]]
    ) -> None:
        """New elements whose container is yet to be made are left in `homeless`."""
        if field not in self.layout.places:
            if values:
                raise ValidationError(f"{field}: the flat layout has no place for this field")
            return
        place, elements = self.locate(field)
        old = place.items(self.document, elements) if elements else []
        if not (nodes := place.write(editor, elements, old, values)):
            return
        if place.container is None:
            self._insert(editor, place.tag, nodes)
        elif place.container in self._children:
            order = list(self.layout.outline.children[place.container].children)
            insert_in_order(editor, self._children[place.container][0], order, place.tag, nodes)
        else:
            homeless.setdefault(place.container, []).extend(nodes)

    def _insert(self, editor: Editor, tag: str, nodes: Sequence[Node]) -> None:
        root = self.document.root
        if self.layout is NESTED or tag in self._children:
            insert_in_order(editor, root, list(self.layout.outline.children), tag, nodes)
        elif "type" in self._children:
            editor.insert_before(self._children["type"][0], nodes)
        else:
            editor.append(root, nodes)
