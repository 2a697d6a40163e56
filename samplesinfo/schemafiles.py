"""Find the package's XSDs and read them as plain XML, which needs no xmlschema."""

import os
from functools import cache
from xml.etree.ElementTree import Element, parse

from samplesinfo.errors import SamplesInfoError

XS = "{http://www.w3.org/2001/XMLSchema}"

# The schemas lie inside an installed package, and beside the package in a checkout.
_PACKAGE = os.path.dirname(__file__)
_IS_INSTALLED = os.path.isdir(os.path.join(_PACKAGE, "schemas"))
_FOLDER = os.path.join(_PACKAGE if _IS_INSTALLED else os.path.dirname(_PACKAGE), "schemas")

NESTED_XSD = os.path.join(_FOLDER, "SamplesInfo.xsd")
FLAT_XSD = os.path.join(_FOLDER, "SamplesInfoFlat.xsd")


@cache
def read_xsd(path: str) -> Element:
    """Return the root of an XSD. It is shared, so do not change it."""
    return parse(path).getroot()


def pattern_of(type_name: str) -> str:
    """Return the pattern that defines a simple type, as a regex with no capturing groups."""
    facets = read_xsd(NESTED_XSD).findall(f"{XS}simpleType[@name='{type_name}']/{XS}restriction/*")
    if [facet.tag for facet in facets] != [f"{XS}pattern"]:
        raise SamplesInfoError(f"{type_name} must be defined by one xs:pattern alone", NESTED_XSD)
    return "(?:" + facets[0].attrib["value"].replace("(", "(?:") + ")"
