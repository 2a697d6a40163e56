"""The translator, and the schemas' agreement with the model."""

import pytest
import xmlschema
from lxml import etree

import samplesinfo as si
from samplesinfo.layout.tables import NESTED, flat
from samplesinfo.reflect import fields_of, leaf_fields
from tests.support import FIXTURES, ROOT

SCHEMAS = ROOT / "schemas"


@pytest.mark.parametrize(
    ("name", "fixture"),
    [("SamplesInfo", "every-element.xml"), ("SamplesInfoFlat", "flat-every-element.xml")],
)
def test_the_committed_xsd_is_the_translation_and_is_valid(name, fixture, cli):
    dtd, xsd = SCHEMAS / f"{name}.dtd", SCHEMAS / f"{name}.xsd"
    assert cli(f"dtd2xsd '{dtd}'") == (0, xsd.read_text(), ""), "run: dev.py generate"
    document = etree.parse(FIXTURES / "valid" / fixture)
    etree.DTD(dtd).assertValid(document)
    etree.XMLSchema(file=xsd).assertValid(document)
    xmlschema.XMLSchema(xsd).validate(document)


def test_the_dataclasses_match_the_dtd():
    leaves = leaf_fields(si.Entry)
    assert list(leaves) == list(NESTED.places)
    assert flat().places.keys() <= leaves.keys()
    for name, [place] in NESTED.places.items():
        field = leaves[name]
        assert field.many == place.many, name
        members = [field] if place.is_plain else list(fields_of(field.item_type).values())
        for member, part in zip(members, place.parts, strict=True):
            assert part.kind == "text" or member.name == part.name
            assert (member.item_type is bool) == (part.datatype.name == "xs:boolean")
            assert member.item_type or set(member.words) == part.datatype.usual


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (">sm100<", ">sm1000<"),
        (">8.0<", ">eight<"),
        (">false<", ">no<"),
        (">3:Linear", ">Linear"),
        (">dll<", ">app<"),
        ('"advanced"', '"hard"'),
    ],
)
def test_the_xsd_has_real_datatypes(old, new):
    text = (FIXTURES / "valid/every-element.xml").read_text().replace(old, new)
    assert not etree.XMLSchema(file=SCHEMAS / "SamplesInfo.xsd")(etree.fromstring(text.encode()))
