"""A document seen as fields, in whichever layout it has."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any
from xml.etree.ElementTree import Element

from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.arch.toolkit import other_name
from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.document.parse import parse
from samplesinfo.document.source import Document
from samplesinfo.errors import ValidationError
from samplesinfo.layout.flat import detect_layout
from samplesinfo.layout.list_edits import Item, Renames, Value, insert_in_order
from samplesinfo.layout.nested import EXCLUDE, INCLUDE, LOWEST, SM_ARCHS
from samplesinfo.layout.place import Place
from samplesinfo.schema.faults import rivals
from samplesinfo.text import unique

Changes = Mapping[str, Sequence[Value]]
"""New values by field. New elements come out in this order, so it must be the schema's."""


class Descriptor:
    """A document, with the layout that tells where each field is in it."""

    def __init__(self, document: Document) -> None:
        root = document.root
        if root.tag != "entry":
            message = f"the root element is <{root.tag}>, not <entry>; is this a sample descriptor?"
            raise document.error_at(root, message)
        self.document = document
        self._children: dict[str, list[Element]] = {}
        for child in root:
            self._children.setdefault(child.tag, []).append(child)
        self.layout, self._is_mixed = detect_layout(self._children)

    def fields(self) -> list[str]:
        """Return the fields that the document may have elements for."""
        by_tag = self.layout.fields_under
        return unique(field for tag in self._children for field in by_tag.get(tag, ()))

    def locate(self, field: str) -> tuple[Place, list[Element]]:
        """Return the field's place and elements. Raises ValidationError if they are ambiguous."""
        places = self.layout.places[field]
        if len(places) == 1:
            return places[0], places[0].elements(self.document, self._children)
        found = [(place, place.elements(self.document, self._children)) for place in places]
        filled = [
            (place, elements) for place, elements in found if place.values(self.document, elements)
        ]
        if len(filled) > 1:
            (first, _), (other, elements) = filled
            raise self.document.error_at(elements[0], rivals(other.tag, first.tag))
        present = [(place, elements) for place, elements in found if elements]
        if filled or present:
            return (filled or present)[0]
        # For a new value, prefer a place that needs no new container.
        return next(p for p in places if not p.container or p.top_tag in self._children), []

    def has_rival_places(self) -> bool:
        """Return whether some field is given in two ways, which makes its value ambiguous."""
        fields = [field for field in self.fields() if len(self.layout.places[field]) > 1]
        try:
            for field in fields:
                self.locate(field)
        except ValidationError:
            return True
        return False

    def values(self, field: str) -> list[Any]:
        """Return the field's values as a list, also if it holds only one."""
        place, elements = self.locate(field)
        return place.values(self.document, elements) if elements else []

    def all_values(self) -> dict[str, list[Any]]:
        """Return the values of each field that has any."""
        found = {}
        for field in self.fields():
            place, elements = self.locate(field)
            if elements and (values := place.values(self.document, elements)):
                found[field] = values
        return found

    def items(self, field: str) -> list[Item]:
        """Return each of the field's values with its element."""
        place, elements = self.locate(field)
        return place.items(self.document, elements) if elements else []

    def surplus(self, field: str) -> list[Element]:
        """Return all elements but the first of a field that may have only one."""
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
        """Return an error at the first item with this value.

        `message` is used unless the field's datatype has better advice.
        """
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
        """Return the values of a policy's field, or raise ValidationError for a bad version."""
        values = self.values(field)
        for value in values:
            if complaint := self.locate(field)[0].complaint(value):
                raise self.error_in(field, value, complaint)
        return values

    def edited(self, changes: Changes, renames: Mapping[str, Renames] | None = None) -> bytes:
        """Return the document's bytes with these changes."""
        editor = Editor(self.document)
        self.write(editor, changes, renames)
        return self.result(editor)

    def result(self, editor: Editor) -> bytes:
        """Return the editor's bytes, unless they would be read as the other layout."""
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
        """Record in `editor` the edits that give these fields their new values."""
        for _, group in groupby(changes, lambda field: field.partition(".")[0]):
            without_container: dict[str, list[Node]] = {}
            for field in group:
                known = (renames or {}).get(field, Renames())
                self._write_field(editor, field, changes[field], known, without_container)
            for tag, nodes in without_container.items():
                container = NewElement(tag, children=nodes)
                self.layout.insert(editor, self.document.root, tag, [container])

    def write_archs(self, editor: Editor, old: Sequence[SmArch], new: Sequence[SmArch]) -> None:
        """Write the list of SMs. One that only gets its other name keeps its comments."""
        gained, lost = set(new).difference(old), set(old).difference(new)
        renamed: dict[Value, Value] = {a: other_name(a) for a in lost if other_name(a) in gained}
        self.write(editor, {SM_ARCHS: new}, {SM_ARCHS: Renames(renamed)})

    def _write_field(
        self,
        editor: Editor,
        field: str,
        values: Sequence[Value],
        renames: Renames,
        without_container: dict[str, list[Node]],
    ) -> None:
        """Write one field. New elements that lack their container go in `without_container`."""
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
            without_container.setdefault(place.top_tag, []).extend(nodes)
