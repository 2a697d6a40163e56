"""The committed schemas, and their agreement with the model."""

import sys
from xml.etree import ElementTree

import pytest
import xmlschema
from lxml import etree

import samplesinfo as si
from samplesinfo.layout.nested import PLACES
from samplesinfo.reflect import leaf_fields
from samplesinfo.schema.compiled import SCHEMAS as SCHEMAS_BY_LAYOUT
from samplesinfo.schema.compiled import SimpleType
from samplesinfo.values import field_codecs
from tests.support.helpers import FIXTURES, ROOT, must_run

SCHEMAS = ROOT / "schemas"


@pytest.mark.parametrize(
    ("name", "fixture"),
    [
        pytest.param("SamplesInfo", "every-element.xml", id="nested"),
        pytest.param("SamplesInfoFlat", "flat-every-element.xml", id="flat"),
    ],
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
        pytest.param(">sm100<", ">sm1000<", id="SM"),
        pytest.param(">8.0<", ">eight<", id="version"),
        pytest.param(">false<", ">no<", id="boolean"),
        pytest.param(">3:Linear", ">Linear", id="scope"),
        pytest.param(">dll<", ">app<", id="type"),
        pytest.param('"advanced"', '"hard"', id="level"),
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


def test_every_value_goes_through_xmlschema(monkeypatch):
    decoded, encoded = set(), set()
    for method, seen in (("decode", decoded), ("encode", encoded)):
        real = getattr(SimpleType, method)

        def spy(self, value, real=real, seen=seen):
            result = real(self, value)
            seen.add(value if seen is decoded else result)
            return result

        monkeypatch.setattr(SimpleType, method, spy)
    field_codecs.cache_clear()  # Forget the answers that earlier tests got.

    data = (FIXTURES / "valid/every-element.xml").read_bytes()
    si.dumps(si.Entry.from_dict(si.loads(data).to_dict()))

    elements = list(ElementTree.fromstring(data).iter())
    texts = {e.text for e in elements if not len(e)} | {
        v for e in elements for v in e.attrib.values()
    }
    assert decoded == encoded == texts


@pytest.mark.parametrize("layout", ["nested", "flat"])
def test_each_element_and_attribute_has_a_sentence(layout):
    for element in si.xml_schema(layout).elements.values():
        for component in (element, *element.attributes.values()):
            assert str(component.annotation).endswith("."), component
