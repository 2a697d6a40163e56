"""The translator, and the schemas' agreement with the model."""

import random
import socket

import pytest
import xmlschema
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import samplesinfo as si
from samplesinfo.layout.tables import NESTED, flat
from samplesinfo.reflect import fields_of, leaf_fields
from tests.support import FIXTURES, ROOT, put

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


def verdicts(dtd_text, documents):
    """For each document, whether the DTD, libxml2's XSD validator and xmlschema accept it."""
    path = put("any.dtd", dtd_text)
    xsd = si.dtd2xsd(path)
    validators = [
        etree.DTD(path).validate,
        etree.XMLSchema(etree.fromstring(xsd)).validate,
        xmlschema.XMLSchema(xsd.decode()).is_valid,
    ]
    return [[accepts(etree.fromstring(d)) for accepts in validators] for d in documents]


_LEAVES = ["a", "b", "c", "d"]
_MARKS = st.sampled_from(["", "?", "*", "+"])
_ATTRIBUTE_TYPES = ["CDATA", "NMTOKEN", "NMTOKENS", "(x | y)"]
_DEFAULTS = ["#IMPLIED", "#REQUIRED", '"x"', '#FIXED "x"']


@st.composite
def _groups(draw, names):
    """Each name stands once, which keeps the model deterministic, as XML demands."""
    members = []
    while names:
        size = draw(st.integers(1, max(len(names) - 1, 1)))
        members.append(draw(_groups(names[:size])) if size > 1 else names[0] + draw(_MARKS))
        names = names[size:]
    return f"({draw(st.sampled_from([', ', ' | '])).join(members)}){draw(_MARKS)}"


@st.composite
def _dtds(draw):
    names = draw(st.lists(st.sampled_from(_LEAVES), min_size=1, unique=True))
    others = st.sampled_from(["EMPTY", "ANY", "(#PCDATA)", f"(#PCDATA | {' | '.join(names)})*"])
    lines = [f"<!ELEMENT root {draw(_groups(names) | others)}>"]
    lines += [f"<!ELEMENT {leaf} (#PCDATA)>" for leaf in _LEAVES]
    if draw(st.booleans()):
        kind, default = draw(st.sampled_from(_ATTRIBUTE_TYPES)), draw(st.sampled_from(_DEFAULTS))
        lines.append(f"<!ATTLIST root key {kind} {default}>")
    return "\n".join(lines), names


@settings(max_examples=settings().max_examples // 2)
@given(_dtds(), st.integers())
def test_a_dtd_and_its_translation_accept_the_same_documents(generated, seed):
    dtd, names = generated
    rng = random.Random(seed)
    documents = []
    for _ in range(40):
        key = rng.choice(
            ["", ' key="x"'] * 4 + [' key="y"', ' key="x y"', ' key="?"', ' other="x"']
        )
        children = [f"<{name}/>" for name in names for _ in range(rng.choice([0, 1, 1, 1, 2]))]
        extra = rng.choice([""] * 6 + ["text", "<a/>", "<d/>", "<undeclared/>"])
        children.insert(rng.randint(0, len(children)), extra)
        documents.append(f"<root{key}>{''.join(children)}</root>")
    for document, verdict in zip(documents, verdicts(dtd, documents), strict=True):
        assert len(set(verdict)) == 1, (document, verdict)


@pytest.mark.parametrize(
    ("dtd", "valid", "invalid"),
    [
        (
            "<!ELEMENT r (r*)><!ATTLIST r id ID #IMPLIED to IDREF #IMPLIED>",
            '<r id="a"><r to="a"/></r>',
            '<r id="a"><r id="a"/></r>',
        ),
        ('<!ENTITY % p "a, a"><!ELEMENT r (%p;)><!ELEMENT a EMPTY>', "<r><a/><a/></r>", "<r/>"),
        (
            "<!ELEMENT r ((a? | r), b)><!ELEMENT a EMPTY><!ELEMENT b EMPTY>",
            "<r><b/></r>",
            "<r><a/><a/><b/></r>",
        ),
        ("<!ELEMENT r (ghost?)>", "<r/>", "<r><ghost/></r>"),
        ('<!ELEMENT r EMPTY><!ATTLIST r a CDATA #FIXED "1 2">', '<r a="1 2"/>', '<r a="1"/>'),
        (
            "<!ELEMENT r EMPTY><!ATTLIST r xml:lang CDATA #IMPLIED>",
            '<r xml:lang="en"/>',
            '<r a=""/>',
        ),
        (
            '<!ELEMENT r (a)><!ELEMENT a EMPTY><!ATTLIST r xmlns CDATA #FIXED "urn:x">',
            '<r xmlns="urn:x"><a/></r>',
            '<r xmlns="urn:x"/>',
        ),
    ],
)
def test_rarer_declarations(dtd, valid, invalid):
    assert verdicts(dtd, [valid, invalid]) == [[True] * 3, [False] * 3]


def test_a_default_is_carried_over():
    xsd = si.dtd2xsd(put("a.dtd", '<!ELEMENT r EMPTY><!ATTLIST r a CDATA "x &amp; y &lt;">'))
    assert xmlschema.XMLSchema(xsd.decode()).decode("<r/>") == {"@a": "x & y <"}


@pytest.mark.parametrize(
    ("dtd", "message"),
    [
        ("", "a.dtd:1: the file declares no element"),
        ("<!ELEMENT a EMPTY>\n<!ELEMENT b (a,>", "a.dtd:2: malformed DTD"),
        ("<entry/>", "a.dtd:1: malformed DTD"),
        ("<!ELEMENT r ((a, a) | (a, r))><!ELEMENT a EMPTY>", "ambiguous"),
        ("<!ELEMENT x:a EMPTY>", "namespace prefix"),
        ('<!ENTITY % more SYSTEM "b.dtd">%more;', "external entities are never loaded"),
        ("<!ELEMENT r " + "(" * 5000 + "r" + ")" * 5000 + ">", "malformed DTD"),
    ],
    ids=lambda text: text[:30],
)
def test_a_dtd_that_cannot_be_translated_is_an_error(dtd, message, cli):
    put("b.dtd", "<!ELEMENT b EMPTY>")
    status, out, err = cli(f"dtd2xsd {put('a.dtd', dtd)}")
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("arguments", ["folder", "a.dtd --types folder"])
def test_a_path_that_cannot_be_read_is_named(arguments, cli):
    put("folder/a.dtd", "")
    assert cli(f"dtd2xsd {arguments}").err.startswith("error: folder: ")


def test_a_dtd_never_reaches_the_network(cli):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        put("a.dtd", f'<!ENTITY % p SYSTEM "http://127.0.0.1:{server.getsockname()[1]}/">%p;')
        assert cli("dtd2xsd a.dtd").status == 2
        with pytest.raises(BlockingIOError):
            server.accept()
