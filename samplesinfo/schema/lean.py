"""An xmlschema class that starts quickly, for decoding and encoding simple types.

`xmlschema.XMLSchema` first builds the schema of XSD itself, which takes two thirds as long as
importing xmlschema does. It serves only to check an XSD, and the tests check ours.
"""

from typing import ClassVar

import xmlschema


class LeanSchema(xmlschema.XMLSchema10):
    """A schema whose meta-schema is empty, and so has only the built-in types."""

    META_SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"
        targetNamespace="http://www.w3.org/2001/XMLSchema"/>"""
    BASE_SCHEMAS: ClassVar[dict[str, str]] = {}  # type: ignore[misc]
