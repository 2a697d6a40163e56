"""The schema of each layout: its files, its outline, and xmlschema's simple types."""

import copy
import os
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from samplesinfo.errors import SamplesInfoError, ValidationError, quoted, unknown
from samplesinfo.schema.outline import Declaration, read_outline
from samplesinfo.schema.spelling import Datatype

if TYPE_CHECKING:
    import xmlschema

# The schemas lie inside an installed package, and beside the package in a checkout.
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_IS_INSTALLED = os.path.isdir(os.path.join(_PACKAGE, "schemas"))
_FOLDER = os.path.join(_PACKAGE if _IS_INSTALLED else os.path.dirname(_PACKAGE), "schemas")


class Schema:
    def __init__(self, stem: str) -> None:
        self.dtd_path = os.path.join(_FOLDER, f"{stem}.dtd")
        self.xsd_path = os.path.join(_FOLDER, f"{stem}.xsd")
        self.per_thread = threading.local()
        """Both validators keep state while they work, so threads must not share them."""

    @cached_property
    def outline(self) -> Declaration:
        return read_outline(self.xsd_path)

    @cached_property
    def compiled(self) -> "xmlschema.XMLSchema":
        import xmlschema  # It takes longer to import than bump-arch or lint take to run.

        with open(self.xsd_path, "rb") as file:
            # The tests validate the schema itself, so each start need not.
            return xmlschema.XMLSchema(file, validation="skip", allow="local")


SCHEMAS = {"nested": Schema("SamplesInfo"), "flat": Schema("SamplesInfoFlat")}


def xml_schema(layout: Literal["nested", "flat"] = "nested") -> "xmlschema.XMLSchema":
    """The `xmlschema.XMLSchema` of a layout. Each call returns the same object.

    Raises SamplesInfoError for another layout.
    """
    if layout not in SCHEMAS:
        raise SamplesInfoError(unknown("layout", layout, SCHEMAS))
    return SCHEMAS[layout].compiled


class SimpleType:
    """xmlschema's type for an element's text, or for one of its attributes, in strict mode."""

    def __init__(
        self, schema: Schema, datatype: Datatype, tag: str, attribute: str | None = None
    ) -> None:
        self._schema = schema
        self._datatype = datatype
        element: Any = schema.compiled.elements[tag]
        declared = element.attributes[attribute].type if attribute else element.type
        self._type = declared if declared.is_simple() else declared.content

    def decode(self, text: str) -> Any:
        # `decode` would set up a context for each value, which takes five times as long.
        # pyproject.toml bounds xmlschema's version, since it documents neither of these names.
        state = self._schema.per_thread
        if not hasattr(state, "context"):
            state.context = copy.copy(self._schema.compiled.validation_context)
        try:
            return self._type.text_decode(text, "strict", state.context)
        except ValueError as error:
            raise self._refusal(text, error) from None

    def encode(self, value: object) -> str:
        try:
            return str(self._type.encode(value, "strict"))
        except ValueError as error:
            raise self._refusal(value, error) from None

    def _refusal(self, value: object, error: ValueError) -> ValidationError:
        if isinstance(value, str):
            if complaint := self._datatype.complaint(value):
                return ValidationError(complaint)
            if (clean := self._datatype.clean(value)) != value:
                return ValidationError(f"{quoted(value)} is not allowed here; write {clean!r}")
        reason = getattr(error, "reason", None) or error
        return ValidationError(f"{quoted(value)} is not allowed here: {reason}; correct it")
