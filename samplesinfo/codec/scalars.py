"""One value of a simple type: clean text to Python and back, through xmlschema."""

import copy
import threading
from collections.abc import Callable
from typing import Any

from xmlschema import XMLSchema, XMLSchemaValidationError

from samplesinfo.arch.sm import SmArch
from samplesinfo.document.syntax import FORBIDDEN
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.shape import Part
from samplesinfo.model.entry import Scope
from samplesinfo.schema import datatypes
from samplesinfo.schema.outline import NESTED_XSD, schema_path

with open(schema_path(NESTED_XSD), "rb") as _file:
    # The tests validate the schema itself, so each start need not.
    _SCHEMA = XMLSchema(_file, validation="skip", allow="local")


class _PerThread(threading.local):
    """`text_decode` is quick as it sets up no context, but the one it shares is not ours alone."""

    def __init__(self) -> None:
        self.context = copy.copy(_SCHEMA.validation_context)


_THREAD = _PerThread()


def _decode_scope(text: str) -> Scope:
    level, _, topic = text.partition(":")
    return Scope(level=int(level), topic=topic)


_WRAPPERS: dict[str, Callable[[Any], Any]] = {
    datatypes.SM_ARCH.name: SmArch,
    datatypes.SM_VERSION.name: SmArch,
    datatypes.SM_VERSION_OR_ALL.name: lambda text: text if text == "all" else SmArch(text),
    datatypes.SCOPE.name: _decode_scope,
}


class Scalar:
    def __init__(self, tag: str, part: Part) -> None:
        self._datatype = part.datatype
        self._is_attribute = part.kind == "attribute"
        self.is_text = part.datatype is datatypes.STRING
        """xs:string decodes to itself, so that callers can skip the call."""
        element: Any = _SCHEMA.elements[tag if self._is_attribute else part.name]
        declared = element.attributes[part.name].type if self._is_attribute else element.type
        self._type = declared if declared.is_simple() else declared.content
        self._wrap = _WRAPPERS.get(part.datatype.name)

        # A closed vocabulary is decoded once, here. Its values are all immutable.
        self._values = {text: self._decode(text) for text in part.datatype.usual}
        self._texts = {(type(value), value): text for text, value in self._values.items()}

    def decode_all(self, texts: Any) -> list[Any]:
        """Decode clean texts, among which None stays None."""
        known = self._values
        return [known[text] if text in known else text and self._decode(text) for text in texts]

    def _decode(self, text: str) -> Any:
        value = self._type.text_decode(text, "skip", _THREAD.context)
        return self._wrap(value) if self._wrap else value

    def encode(self, value: object) -> str:
        """The clean text for a value, or a ValidationError that says why there is none."""
        if self.is_text:
            return self._checked_text(value)
        if isinstance(value, str | bool) and (known := self._texts.get((type(value), value))):
            return known
        try:
            return str(self._type.encode(self._primitive(value)))
        except XMLSchemaValidationError as error:
            raise ValidationError(f"{quoted(value)} is not allowed: {error.reason}") from None

    def _primitive(self, value: object) -> str | bool:
        """What xmlschema takes for the value: our own types go back to their text."""
        datatype = self._datatype
        if datatype is datatypes.BOOLEAN:
            if isinstance(value, bool):
                return value
            raise ValidationError(f"expected True or False, not {quoted(value)}")
        if datatype is datatypes.SCOPE:
            return self._scope_text(value)
        text = self._checked_text(value)
        clean = datatype.clean(text.strip())
        if clean != text and not self._wrap:
            raise ValidationError(f"{quoted(text)} is not allowed here; write {clean!r}")
        return clean

    def _scope_text(self, scope: object) -> str:
        if not isinstance(scope, Scope) or type(scope.level) is not int:
            raise ValidationError(f"expected a Scope with a whole level, not {quoted(scope)}")
        text = f"{scope.level}:{self._checked_text(scope.topic)}"
        if self._datatype.clean(text.strip()) != text:
            raise ValidationError(f"the topic {quoted(scope.topic)} is padded; strip it")
        return text

    def _checked_text(self, value: object) -> str:
        if not isinstance(value, str):
            raise ValidationError(f"expected text, not {quoted(value)}")
        if not value:
            raise ValidationError("empty text would read back as absent; leave the value out")
        if forbidden := FORBIDDEN.search(value):
            raise ValidationError(f"XML cannot hold the character {forbidden[0]!r}; remove it")
        if self._is_attribute and value != value.strip():
            raise ValidationError(f"an attribute cannot keep the padding of {quoted(value)}")
        return str(value)
