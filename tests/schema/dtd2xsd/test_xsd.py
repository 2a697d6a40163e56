"""The XSD accepts the documents that its DTD does, and names what it cannot say."""

import random

import pytest
import xmlschema
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import samplesinfo as si
from tests.support.dtds import translated
from tests.support.helpers import put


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
    undeclared = draw(st.sampled_from([None, None, *_LEAVES]))
    lines += [f"<!ELEMENT {leaf} (#PCDATA)>" for leaf in _LEAVES if leaf != undeclared]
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
        pytest.param(
            "<!ELEMENT r (r*)><!ATTLIST r id ID #IMPLIED to IDREF #IMPLIED>",
            '<r id="a"><r to="a"/></r>',
            '<r id="a"><r id="a"/></r>',
            id="ID and IDREF",
        ),
        pytest.param(
            '<!ENTITY % p "a, a"><!ELEMENT r (%p;)><!ELEMENT a EMPTY>',
            "<r><a/><a/></r>",
            "<r/>",
            id="a parameter entity",
        ),
        pytest.param(
            "<!ELEMENT r ((a? | r), b)><!ELEMENT a EMPTY><!ELEMENT b EMPTY>",
            "<r><b/></r>",
            "<r><a/><a/><b/></r>",
            id="a nested choice",
        ),
        pytest.param(
            '<!ENTITY v "2.1"><!ELEMENT r EMPTY><!ATTLIST r a CDATA "&v;" b (x) #REQUIRED>',
            '<r b="x"/>',
            '<r a="2.1"/>',
            id="an entity in a default",
        ),
        pytest.param(
            "<!ELEMENT r EMPTY><!ATTLIST r k:a CDATA #IMPLIED xmlns:k CDATA #FIXED 'urn:k'>",
            '<r xmlns:k="urn:k" k:a=""/>',
            '<r xml:lang="en"/>',
            id="a prefixed attribute",
        ),
        pytest.param(
            "<!ELEMENT r (ghost?)>", "<r/>", "<r><ghost/></r>", id="an undeclared optional child"
        ),
        pytest.param(
            "<!ELEMENT r (ghost, a)><!ELEMENT a EMPTY>",
            "<a/>",
            "<r><a/></r>",
            id="an undeclared required child",
        ),
        pytest.param(
            "<!ELEMENT r (a*, ghost, a*)><!ELEMENT a EMPTY>",
            "<a/>",
            "<r><ghost>x</ghost></r>",
            id="an undeclared child between repeats",
        ),
        pytest.param(
            "<!ELEMENT r (ghost | a)><!ELEMENT a EMPTY>",
            "<r><a/></r>",
            "<r/>",
            id="an undeclared alternative",
        ),
        pytest.param(
            '<!ELEMENT r EMPTY><!ATTLIST r a CDATA #FIXED "1 2">',
            '<r a="1 2"/>',
            '<r a="1"/>',
            id="a fixed value with a blank",
        ),
        pytest.param(
            "<!ELEMENT r EMPTY><!ATTLIST r xml:lang CDATA #IMPLIED>",
            '<r xml:lang="en"/>',
            '<r a=""/>',
            id="xml:lang",
        ),
        pytest.param(
            '<!ELEMENT r (a)><!ELEMENT a EMPTY><!ATTLIST r xmlns CDATA #FIXED "urn:x">',
            '<r xmlns="urn:x"><a/></r>',
            '<r xmlns="urn:x"/>',
            id="a default namespace",
        ),
    ],
)
def test_a_rare_declaration_keeps_its_meaning(dtd, valid, invalid):
    assert verdicts(dtd, [valid, invalid]) == [[True] * 3, [False] * 3]


def test_a_default_is_carried_over():
    xsd = si.dtd2xsd(put("a.dtd", '<!ELEMENT r EMPTY><!ATTLIST r a CDATA "x &amp; y &lt;">'))
    assert xmlschema.XMLSchema(xsd.decode()).decode("<r/>") == {"@a": "x & y <"}


@pytest.mark.parametrize(
    ("attribute", "valid", "invalid"),
    [
        pytest.param(
            "a CDATA #FIXED '&version;'",
            "a='2.1'",
            "a='&amp;version;'",
            id="an entity in a fixed value",
        ),
        pytest.param("a ENTITY #IMPLIED", "a='logo'", "a='version'", id="ENTITY"),
        pytest.param("a ENTITIES #IMPLIED", "a='logo logo'", "a='logo other'", id="ENTITIES"),
        pytest.param(
            "xml:lang CDATA #IMPLIED", "xml:lang='en'", "xml:space='preserve'", id="xml:lang"
        ),
    ],
)
def test_an_attribute_that_depends_on_another_declaration_keeps_its_meaning(
    attribute, valid, invalid
):
    schema = translated(
        "<!ENTITY version '2.1'><!NOTATION png SYSTEM 'png'><!ENTITY logo SYSTEM 'l' NDATA png>"
        f"<!ELEMENT r EMPTY><!ATTLIST r {attribute}>"
    )
    assert [schema.is_valid(f"<r {text}/>") for text in (valid, invalid)] == [True, False]


def test_what_the_xsd_cannot_say_is_named_in_it_and_in_a_warning(cli):
    put("a.dtd", "<!ELEMENT r EMPTY><!ATTLIST r xmlns CDATA #IMPLIED xml:lang CDATA #IMPLIED>")
    status, out, err = cli("dtd2xsd a.dtd")
    assert status == 0
    for caveat in ("xmlns has no default", "cannot declare xml:lang"):
        assert caveat in out
        assert caveat in err
    _, out, err = cli("dtd2xsd a.dtd --namespace urn:r")
    assert "xmlns" not in err
    assert xmlschema.XMLSchema(out).is_valid('<r xmlns="urn:r"/>')


@pytest.mark.parametrize(
    "newline",
    [
        pytest.param("\n", id="LF"),
        pytest.param("\r\n", id="CRLF"),
        pytest.param("\r", id="CR"),
    ],
)
def test_only_the_comment_directly_before_a_declaration_documents_it(newline):
    dtd = (
        "<!-- A heading. -->\n\n<!ELEMENT a EMPTY> <!-- An aside. -->\n<!ELEMENT b EMPTY>\n"
        "<!-- Less\n  <than>. -->\n<!ELEMENT c EMPTY>\n"
        "<!ATTLIST c x CDATA #FIXED '1'>\n<!-- Why. --><!ATTLIST c y CDATA #IMPLIED>"
    )
    schema = translated(dtd.replace("\n", newline))
    parts = {**schema.elements, **schema.elements["c"].attributes}
    notes = {name: str(part.annotation) for name, part in parts.items() if part.annotation}
    assert notes == {"c": "Less <than>.", "y": "Why."}


def test_the_xsd_grows_in_line_with_many_any_elements_and_attributes():
    dtd = "".join(
        f"<!ELEMENT e{n} ANY><!ATTLIST e{n} a CDATA #IMPLIED><!ATTLIST e0 a{n} CDATA 'x'>"
        for n in range(3000)
    )
    assert len(si.dtd2xsd(put("a.dtd", dtd))) < 6 * len(dtd)


@pytest.mark.parametrize("prefix", ["xs", "xsd"])
def test_a_types_file_may_have_any_prefix_and_inline_types(prefix):
    types = """<P:schema xmlns:P="http://www.w3.org/2001/XMLSchema">
      <P:element name="a"><P:simpleType><P:restriction base="P:integer">
        <P:maxInclusive value="5"/>
      </P:restriction></P:simpleType></P:element>
    </P:schema>"""
    put("a.types.xsd", types.replace("P", prefix))
    schema = xmlschema.XMLSchema(si.dtd2xsd(put("a.dtd", "<!ELEMENT a (#PCDATA)>")).decode())
    assert [schema.is_valid(f"<a>{text}</a>") for text in "56x"] == [True, False, False]


def test_options_that_cannot_apply_are_refused_by_name():
    dtd = put("a.dtd", "<!ELEMENT a (#PCDATA)>")
    with pytest.raises(si.ValidationError, match="this is not an XSD"):
        si.dtd2xsd(dtd, put("types.xml", "<types/>"))
    with pytest.raises(si.ValidationError, match="it declares no xmlns"):
        si.dtd2xsd(dtd, namespace="urn:x")


def test_a_required_xmlns_takes_the_namespace_that_is_given():
    schema = translated("<!ELEMENT r EMPTY><!ATTLIST r xmlns CDATA #REQUIRED>", namespace="urn:r")
    assert [schema.is_valid(text) for text in ('<r xmlns="urn:r"/>', "<r/>")] == [True, False]


@pytest.mark.parametrize(
    ("declarations", "document", "accepted_by_the_dtd"),
    [
        pytest.param(
            "<!ELEMENT r EMPTY>",
            "<r><!-- a comment --></r>",
            False,
            id="a comment in an empty element",
        ),
        pytest.param(
            "<!ELEMENT r (r?)>", "<r><![CDATA[ ]]></r>", False, id="CDATA between children"
        ),
        pytest.param(
            "<!ELEMENT r EMPTY>", "<r xmlns:k='urn:k'/>", False, id="an undeclared prefix"
        ),
        pytest.param(
            "<!ELEMENT r EMPTY><!ATTLIST r xml:lang CDATA #REQUIRED>",
            "<r/>",
            False,
            id="a required xml:lang",
        ),
        pytest.param(
            "<!ELEMENT r EMPTY><!ATTLIST r xmlns:k CDATA #REQUIRED>",
            "<r/>",
            False,
            id="a required prefix",
        ),
        pytest.param(
            "<!ELEMENT r EMPTY><!ATTLIST r id ID #IMPLIED>",
            "<r id='a:b'/>",
            True,
            id="a colon in an ID",
        ),
    ],
)
def test_the_xsd_differs_from_the_dtd_where_the_manual_says(
    declarations, document, accepted_by_the_dtd
):
    path = put("a.dtd", declarations)
    root = etree.fromstring(document, etree.XMLParser(strip_cdata=False))
    assert etree.DTD(path).validate(root) == accepted_by_the_dtd
    assert translated(declarations).is_valid(document) != accepted_by_the_dtd
