"""The committed schemas, and their agreement with the model."""

import sys

import pytest
import xmlschema
from lxml import etree

import samplesinfo as si
from samplesinfo.layout.nested import PLACES
from samplesinfo.reflect import leaf_fields
from samplesinfo.schema.compiled import SCHEMAS as SCHEMAS_BY_LAYOUT
from samplesinfo.values import field_codecs
from tests.support.helpers import FIXTURES, ROOT, must_run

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


def test_load_and_dump_do_not_build_the_meta_schema():
    script = (
        "import sys, xmlschema, samplesinfo as si\n"
        "si.dumps(si.Entry.from_dict(si.load(sys.argv[1], strict=True).to_dict()))\n"
        "print(xmlschema.XMLSchema.meta_schema.built)\n"
        "full = si.xml_schema()\n"
        "print(type(full) is xmlschema.XMLSchema, full.is_valid(sys.argv[1]))\n"
        "print(xmlschema.XMLSchema.meta_schema.built)"
    )
    output = must_run(sys.executable, "-c", script, FIXTURES / "valid/every-element.xml")
    assert output.split() == ["False", "True", "True", "True"]


@pytest.mark.parametrize("layout", SCHEMAS_BY_LAYOUT)
def test_the_lean_schema_judges_values_as_the_full_one_does(layout):
    schema = SCHEMAS_BY_LAYOUT[layout]
    texts = ["", " ", "a", " exe ", "true", "1", "sm90", "sm90b", "9.0", "all", "1:a", "SM 2.0"]
    for tag, element in schema.full.elements.items():
        if element.type.is_simple():
            lean = schema.lean.elements[tag].type
            assert [lean.is_valid(text) for text in texts] == [*map(element.type.is_valid, texts)]
