"""The wording of faults that both reading and checking report."""

from xml.etree.ElementTree import Element

from samplesinfo.document.document import Document
from samplesinfo.errors import ValidationError


def missing(tag: str) -> str:
    return f"<{tag}> is missing; add it"


def second(element: Element) -> str:
    return f"a second <{element.tag}>, where only one may stand; merge them or remove one"


def rivals(tag: str, other: str) -> str:
    return f"<{tag}> and <{other}> set the same thing; keep only one"


def invalid(document: Document, element: Element, message: str) -> ValidationError:
    return ValidationError(message, document.path, *document.position(element))
