"""Translate a DTD that a test gives as text."""

import xmlschema

import samplesinfo as si
from tests.support.helpers import put


def translated(dtd, **options):
    return xmlschema.XMLSchema(si.dtd2xsd(put("a.dtd", dtd), **options).decode())
