"""The schema of each layout: its files, its outline, and xmlschema's simple types."""

import copy
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from samplesinfo.errors import SamplesInfoError, ValidationError, quoted, unknown
from samplesinfo.schema.outline import Declaration, read_outline
from samplesinfo.schema.spelling import Datatype
from samplesinfo.schemafiles import FLAT_XSD, NESTED_XSD

if TYPE_CHECKING:
    import xmlschema

LayoutName: TypeAlias = Literal["nested", "flat"]


class Schema:
    """One layout's schema. Each form of it is built on first use."""

    def __init__(self, xsd_path: str) -> None:
        self.xsd_path = xsd_path
        self.dtd_path = xsd_path.removesuffix(".xsd") + ".dtd"
        self.per_thread = threading.local()
        """xmlschema and libxml2 keep state while they work, so each thread has its own here."""

    @cached_property
    def outline(self) -> Declaration:
        """The declaration of the root element, with everything below it."""
        return read_outline(self.xsd_path)

    # Importing xmlschema takes longer than bump-arch or lint take to run, so it waits until here.

    @cached_property
    def full(self) -> "xmlschema.XMLSchema":
        """The schema as users get it, to validate documents with."""
        import xmlschema

        with open(self.xsd_path, "rb") as file:
            # Given the open file, it would hold on to that, and could not be pickled.
            schema = xmlschema.XMLSchema(file.read(), validation="skip", allow="local")
        # A shallow copy cannot work this out for itself, and would take itself for not built.
        _ = schema.validation_attempted
        return schema

    @cached_property
    def lean(self) -> "xmlschema.XMLSchema":
        """The schema as we use it, only for its simple types."""
        from samplesinfo.schema.lean import LeanSchema

        with open(self.xsd_path, "rb") as file:
            return LeanSchema(file, validation="skip", allow="local")


SCHEMAS: dict[LayoutName, Schema] = {"nested": Schema(NESTED_XSD), "flat": Schema(FLAT_XSD)}


def xml_schema(layout: LayoutName = "nested") -> "xmlschema.XMLSchema":
    """Return the `xmlschema.XMLSchema` of a layout. Each call returns the same object.

    Raises SamplesInfoError for an unknown layout.
    """
    if layout not in SCHEMAS:
        raise SamplesInfoError(unknown("layout", layout, SCHEMAS))
    return SCHEMAS[layout].full


class SimpleType:
    """xmlschema's type for an element's text, or for one of its attributes.

    `decode` and `encode` raise ValidationError for what the schema refuses.
    """

    def __init__(
        self, schema: Schema, datatype: Datatype, tag: str, attribute: str | None = None
    ) -> None:
        self._schema = schema
        self._datatype = datatype
        element: Any = schema.lean.elements[tag]
        declared = element.attributes[attribute].type if attribute else element.type
        self._type = declared if declared.is_simple() else declared.content

    def decode(self, text: str) -> Any:
        # xmlschema's `decode` sets up a context for each value, which takes most of its time.
        # pyproject.toml bounds xmlschema's version, since it documents neither of these names.
        state = self._schema.per_thread
        if not hasattr(state, "context"):
            state.context = copy.copy(self._schema.lean.validation_context)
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
        """Return the error for a value, in our own words if we can say what to write instead."""
        if isinstance(value, str):
            if complaint := self._datatype.complaint(value):
                return ValidationError(complaint)
            if (clean := self._datatype.clean(value)) != value:
                return ValidationError(f"{quoted(value)} is not allowed here; write {clean!r}")
        reason = getattr(error, "reason", None) or error
        return ValidationError(f"{quoted(value)} is not allowed here: {reason}; correct it")
