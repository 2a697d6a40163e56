"""How one value is spread over an element's text, attributes and children."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from samplesinfo.document.content import text_of
from samplesinfo.document.source import Document
from samplesinfo.errors import ValidationError
from samplesinfo.schema.datatypes import STRING, Datatype
from samplesinfo.schema.outline import Declaration

Record: TypeAlias = tuple[str | None, ...]
Value: TypeAlias = str | Record
"""Clean text, or for an element with several parts, that of each part."""

_EMPTY = Element("")


class Part(NamedTuple):
    kind: Literal["text", "attribute", "child"]
    name: str
    datatype: Datatype


def parts_of(declaration: Declaration) -> tuple[Part, ...]:
    text = declaration.datatype
    return (
        *([Part("text", declaration.tag, text)] if text else []),
        *(Part("attribute", name, datatype) for name, datatype in declaration.attributes.items()),
        *(Part("child", tag, c.datatype or STRING) for tag, c in declaration.children.items()),
    )


def read_texts(
    document: Document, elements: Sequence[Element], datatype: Datatype
) -> list[str | None]:
    """The clean text of each element, or None where it is empty."""
    if datatype is STRING:
        return [
            text
            if (text := element.text) and text.strip() == text and not len(element)
            else text_of(document, element) or None
            for element in elements
        ]
    usual = datatype.usual
    return [
        element.text
        if element.text in usual and not len(element)
        else clean(document, element, text_of(document, element), datatype)
        for element in elements
    ]


def read_records(
    document: Document, elements: Sequence[Element], parts: tuple[Part, ...]
) -> list[Record | None]:
    """The parts of each element, or None where it should have text and has none."""
    columns = [_read_part(document, elements, part) for part in parts]
    records: list[Record | None] = list(zip(*columns, strict=True))
    if parts[0].kind == "text" and None in columns[0]:
        return [record if record and record[0] else None for record in records]
    return records


def _read_part(document: Document, elements: Sequence[Element], part: Part) -> list[str | None]:
    kind, name, datatype = part
    if kind == "text":
        return read_texts(document, elements, datatype)
    if kind == "attribute":
        return [
            text
            if (text := element.get(name)) is None or text in datatype.usual
            else clean(document, element, text, datatype)
            for element in elements
        ]
    return read_texts(document, [_only_child(document, e, name) for e in elements], datatype)


def _only_child(document: Document, parent: Element, tag: str) -> Element:
    found = parent.findall(tag)
    if len(found) > 1:
        raise invalid(document, found[1], second(found[1]))
    return found[0] if found else _EMPTY


def clean(document: Document, element: Element, text: str, datatype: Datatype) -> str | None:
    try:
        return datatype.clean(text) if (text := text.strip()) else None
    except ValidationError as error:
        raise invalid(document, element, f"<{element.tag}>: {error.message}") from None


def missing(tag: str) -> str:
    return f"<{tag}> is missing; add it"


def second(element: Element) -> str:
    return f"a second <{element.tag}>, where only one may stand; merge them or remove one"


def rivals(tag: str, other: str) -> str:
    return f"<{tag}> and <{other}> set the same thing; keep only one"


def invalid(document: Document, element: Element, message: str) -> ValidationError:
    return ValidationError(message, document.path, *document.position(element))
