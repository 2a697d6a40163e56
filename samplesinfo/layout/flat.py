"""The flat layout's ways of holding a field, where they are not one element for each value."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from samplesinfo.document.content import Content, text_of
from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.document.source import Document
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.place import Item, Place
from samplesinfo.layout.shape import Part, Value, clean
from samplesinfo.schema.datatypes import Datatype
from samplesinfo.text import differences

_WORD = re.compile(r"[^,\s](?:[^,]*[^,\s])?")


class CommaList(Place):
    """All values in the text of one element."""

    separator = ","

    def __init__(self, field: str, tag: str, parts: tuple[Part, ...]) -> None:
        super().__init__(field, None, tag, parts, many=True)
        self.repeats = False

    @property
    def datatype(self) -> Datatype:
        """The type of the whole text."""

        def check(text: str) -> str:
            return ",".join(map(self.parts[0].datatype.clean, _WORD.findall(text)))

        return Datatype("CommaList", check, any_spelling=True)

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        return [value for value, _ in self.items(document, elements)]

    def items(self, document: Document, elements: list[Element]) -> list[Item]:
        return [
            (self.parse(clean(document, element, word, self.parts[0].datatype) or ""), element)
            for element in elements
            for word in _WORD.findall(text_of(document, element))
        ]

    def write(
        self, editor: Editor, elements: list[Element], old: list[Item], new: Sequence[Value]
    ) -> list[Node]:
        words = [self._checked(value) for value in new]
        if not elements:
            return [NewElement(self.tag, self.separator.join(words))] if words else []
        if editor.document.span(elements[0]).self_closing:
            if words:
                editor.set_text(elements[0], self.separator.join(words))
            return []

        content = Content(editor.document, elements[0])
        spans = [word.span() for word in _WORD.finditer(content.value)]
        separator = self.separator
        if len(spans) > 1 and (gap := content.value[spans[-2][1] : spans[-1][0]]).count(",") == 1:
            separator = gap
        for removed, added in differences([value for value, _ in old], new):
            if len(removed) == len(added):
                for source, target in zip(removed, added, strict=True):
                    editor.splice(content.replace(*spans[source], words[target]))
            else:
                text = separator.join(words[added.start : added.stop])
                editor.splice(content.replace(*_stretch(spans, removed, text, separator)))
        return []

    def _checked(self, value: Value) -> str:
        word = self._spell(value)
        if not _WORD.fullmatch(word) or self.parse(word) != value:
            raise ValidationError(
                f"{self.field}: the flat layout keeps this in a comma list, which cannot hold "
                f"{quoted(word)}; leave out separators and padding"
            )
        return word

    def parse(self, word: str) -> Value:
        return word

    def _spell(self, value: Value) -> str:
        return str(value)


def _stretch(
    spans: list[tuple[int, int]], removed: range, text: str, separator: str
) -> tuple[int, int, str]:
    """The range to replace, and with what, so that one separator is left between words."""
    if removed and (text or len(removed) == len(spans)):
        return spans[removed[0]][0], spans[removed[-1]][1], text
    if removed.start:
        return spans[removed.start - 1][1], spans[removed.stop - 1][1], text and separator + text
    if spans:
        return spans[0][0], spans[removed.stop][0], text and text + separator
    return 0, 0, text


def env_halves(word: str) -> dict[str, str]:
    """The halves that `platform:arch` has."""
    halves = zip(("platform", "arch"), map(str.strip, word.split(":", 1)), strict=False)
    return {name: text for name, text in halves if text}


class EnvList(CommaList):
    """`platform:arch`, where either half may be absent."""

    separator = ", "

    def parse(self, word: str) -> Value:
        halves = env_halves(word)
        return tuple(halves.get(part.name) for part in self.parts)

    def _spell(self, value: Value) -> str:
        halves = {part.name: text or "" for part, text in zip(self.parts, value, strict=True)}
        return f"{halves['platform']}:{halves['arch']}".removesuffix(":") or ":"


class ApiList(Place):
    """Both kinds of call share one tag, and `level="driver"` tells them apart."""

    def __init__(self, field: str, parts: tuple[Part, ...], *, driver: bool) -> None:
        super().__init__(field, None, "cudaapi", parts, many=True)
        self.driver = driver

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        return [
            value if (element.get("level", "").strip().lower() == "driver") == self.driver else None
            for value, element in zip(super().read(document, elements), elements, strict=True)
        ]

    def markup(self, value: Value) -> NewElement:
        return NewElement(self.tag, str(value), [("level", "driver")] if self.driver else [])


class Minspec(Place):
    """The policy's lowest SM, in words."""

    def markup(self, value: Value) -> NewElement:
        return super().markup(f"SM {value}")

    def rewrite(self, editor: Editor, element: Element, old: Value, new: Value) -> None:
        super().rewrite(editor, element, old, f"SM {new}")


class FalseMarker(Place):
    """An empty element that means false. True is said by leaving it out."""

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        return ["false"] * len(elements)

    def write(
        self, editor: Editor, elements: list[Element], old: list[Item], new: Sequence[Value]
    ) -> list[Node]:
        return super().write(editor, elements, old, [value for value in new if value == "false"])

    def markup(self, value: Value) -> NewElement:
        return NewElement(self.tag)
