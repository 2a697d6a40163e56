"""An xmlschema class that starts quickly, for decoding and encoding simple types.

`xmlschema.XMLSchema` first builds the schema of XSD itself, which takes two thirds as long as
importing xmlschema does. It serves only to check an XSD, and the tests check ours.
"""

from typing import ClassVar

import xmlschema
from xmlschema.validators import XsdBuilders

from samplesinfo.schemafiles import XS

_TYPES_OF_NAMES = (f"{XS}Name", f"{XS}NCName")


class LeanSchema(xmlschema.XMLSchema10):
    """A schema whose meta-schema is empty, and so has only the built-in types."""

    META_SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"
        targetNamespace="http://www.w3.org/2001/XMLSchema"/>"""
    BASE_SCHEMAS: ClassVar[dict[str, str]] = {}  # type: ignore[misc]
    builders = XsdBuilders()


# xmlschema uses these two types to check the names in an XSD. Their patterns span most of Unicode,
# and are slow to compile. `outline` refuses a schema whose values would need them.
LeanSchema.builders.builtins = tuple(
    {**builtin, "facets": []} if builtin["name"] in _TYPES_OF_NAMES else builtin
    for builtin in LeanSchema.builders.builtins
)
