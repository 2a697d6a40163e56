"""A document seen as fields, in whichever layout it has."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element

from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.document.parse import parse
from samplesinfo.document.source import Document
from samplesinfo.errors import ValidationError
from samplesinfo.layout.flat import layout_of
from samplesinfo.layout.list_edits import Item, Renames, Value, insert_in_order
from samplesinfo.layout.nested import EXCLUDE, INCLUDE, LOWEST, SM_ARCHS
from samplesinfo.layout.place import Place
from samplesinfo.schema.faults import rivals

Changes = Mapping[str, Sequence[Value]]
"""New values by field, in the schema's order, as insertions at one offset keep theirs."""


class Descriptor:
    def __init__(self, document: Document) -> None:
        root = document.root
        if root.tag != "entry":
            message = f"the root element is <{root.tag}>, not <entry>; is this a sample descriptor?"
            raise document.error_at(root, message)
        self.document = document
        self._children: dict[str, list[Element]] = {}
        for child in root:
            self._children.setdefault(child.tag, []).append(child)
        self.layout, self._is_mixed = layout_of(self._children)

    def fields(self) -> list[str]:
        """The fields that the document has an element for."""
        under = self.layout.fields_under
        return list({field: None for tag in self._children for field in under.get(tag, ())})

    def locate(self, field: str) -> tuple[Place, list[Element]]:
        """The field's place and its elements. It is an error if they leave its value in doubt."""
        places = self.layout.places[field]
        if len(places) == 1:
            return places[0], places[0].elements(self.document, self._children)
        found = [(place, place.elements(self.document, self._children)) for place in places]
        filled = [(place, elements) for place, elements in found if self._holds(place, elements)]
        if len(filled) > 1:
            (first, _), (other, elements) = filled
            raise self.document.error_at(elements[0], rivals(other.tag, first.tag))
        present = [(place, elements) for place, elements in found if elements]
        at_hand = [(p, none) for p, none in found if not p.container or p.top_tag in self._children]
        return (filled or present or at_hand)[0]

    def has_rival_places(self) -> bool:
        """Return whether some field is given in two ways, which makes its value ambiguous."""
        fields = [field for field in self.fields() if len(self.layout.places[field]) > 1]
        try:
            for field in fields:
                self.locate(field)
        except ValidationError:
            return True
        return False

    def _holds(self, place: Place, elements: list[Element]) -> bool:
        return bool(place.values(self.document, elements))

    def values(self, field: str) -> list[Any]:
        place, elements = self.locate(field)
        return place.values(self.document, elements) if elements else []

    def all_values(self) -> dict[str, list[Any]]:
        """Those of each field that has any."""
        found = {}
        for field in self.fields():
            place, elements = self.locate(field)
            if elements and (values := place.values(self.document, elements)):
                found[field] = values
        return found

    def items(self, field: str) -> list[Item]:
        place, elements = self.locate(field)
        return place.items(self.document, elements) if elements else []

    def surplus(self, field: str) -> list[Element]:
        """The elements after the first, of a field that may have only one."""
        single = [p for p in self.layout.places.get(field, []) if not p.declaration.repeats]
        paths = (f"{p.top_tag}/{p.tag}" if p.container else p.tag for p in single)
        return [element for path in paths for element in self.document.root.findall(path)[1:]]

    def compiler_flags(self) -> list[Element]:
        root = self.document.root
        return [flag for path in self.layout.compiler_flag_paths for flag in root.findall(path)]

    def commands(self) -> list[Element]:
        root = self.document.root
        return [command for path in self.layout.command_paths for command in root.findall(path)]

    def error_in(self, field: str, value: Value, message: str) -> ValidationError:
        """An error at the first item with this value. The place may have better words for it."""
        place, _ = self.locate(field)
        element = next(element for each, element in self.items(field) if each == value)
        complaint = place.complaint(value) or message
        return self.document.error_at(element, f"<{element.tag}>: {complaint}")

    def archs(self) -> list[SmArch]:
        return self._as_archs(SM_ARCHS, self.values(SM_ARCHS))

    def policy(self) -> Policy:
        lowest, exclude, include = map(self._versions, (LOWEST, EXCLUDE, INCLUDE))
        return Policy.of(lowest[0] if lowest else None, exclude, include)

    def _as_archs(self, field: str, values: list[str]) -> list[SmArch]:
        archs = []
        for value in values:
            try:
                archs.append(SmArch(value))
            except ValidationError as error:
                raise self.error_in(field, value, error.message) from None
        return archs

    def _versions(self, field: str) -> list[str]:
        values = self.values(field)
        for value in values:
            if complaint := self.locate(field)[0].complaint(value):
                raise self.error_in(field, value, complaint)
        return values

    def edited(self, changes: Changes, renames: Mapping[str, Renames] | None = None) -> bytes:
        """The document's bytes with these changes."""
        editor = Editor(self.document)
        self.write(editor, changes, renames)
        return self.result(editor)

    def result(self, editor: Editor) -> bytes:
        data = editor.result()
        if self._is_mixed and Descriptor(parse(data)).layout.name != self.layout.name:
            raise ValidationError(
                "the file mixes both layouts, and would be read as the other after this edit; "
                "first fix what lint finds in it"
            )
        return data

    def write(
        self, editor: Editor, changes: Changes, renames: Mapping[str, Renames] | None = None
    ) -> None:
        for _, group in groupby(changes, lambda field: field.partition(".")[0]):
            homeless: dict[str, list[Node]] = {}
            for field in group:
                known = (renames or {}).get(field, Renames())
                self._write_field(editor, field, changes[field], known, homeless)
            for tag, nodes in homeless.items():
                container = NewElement(tag, children=nodes)
                self.layout.insert(editor, self.document.root, tag, [container])

    def _write_field(
        self,
        editor: Editor,
        field: str,
        values: Sequence[Value],
        renames: Renames,
        homeless: dict[str, list[Node]],
    ) -> None:
        """New elements whose container is yet to be made are left in `homeless`."""
        if field not in self.layout.places:
            if values:
                name = self.layout.name
                raise ValidationError(f"{field}: the {name} layout has no place for this field")
            return
        place, elements = self.locate(field)
        nodes = place.write(editor, elements, values, renames)
        if not nodes:
            return
        if place.container is None:
            self.layout.insert(editor, self.document.root, place.tag, nodes)
        elif place.top_tag in self._children:
            order = list(place.container.children)
            insert_in_order(editor, self._children[place.top_tag][0], order, place.tag, nodes)
        else:
            homeless.setdefault(place.top_tag, []).extend(nodes)
