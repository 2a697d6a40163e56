"""The translator, and the schemas' agreement with the model."""

import pytest
import xmlschema
from lxml import etree

import samplesinfo as si
from samplesinfo.layout.nested import PLACES
from samplesinfo.reflect import leaf_fields
from samplesinfo.values import field_codecs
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


def test_the_dataclasses_have_the_schemas_types():
    assert list(leaf_fields(si.Entry)) == list(PLACES)
    for name, codec in field_codecs().items():
        for scalar, part in zip(codec.scalars, PLACES[name].parts, strict=True):
            assert (scalar.field.item_type is bool) == (part.datatype.name == "xs:boolean")
            assert scalar.field.item_type or scalar.field.words == part.datatype.words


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
