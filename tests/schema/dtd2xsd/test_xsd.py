"""`dtd2xsd`."""

import random
import re
import socket
import string
from pathlib import Path

import pytest
import xmlschema
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import samplesinfo as si
from tests.support.helpers import put

W3C = Path("/usr/share/xml/w3c-sgml-lib/schema/dtd").absolute()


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
        (
            '<!ENTITY v "2.1"><!ELEMENT r EMPTY><!ATTLIST r a CDATA "&v;" b (x) #REQUIRED>',
            '<r b="x"/>',
            '<r a="2.1"/>',
        ),
        (
            "<!ELEMENT r EMPTY><!ATTLIST r k:a CDATA #IMPLIED xmlns:k CDATA #FIXED 'urn:k'>",
            '<r xmlns:k="urn:k" k:a=""/>',
            '<r xml:lang="en"/>',
        ),
        ("<!ELEMENT r (ghost?)>", "<r/>", "<r><ghost/></r>"),
        ("<!ELEMENT r (ghost, a)><!ELEMENT a EMPTY>", "<a/>", "<r><a/></r>"),
        ("<!ELEMENT r (a*, ghost, a*)><!ELEMENT a EMPTY>", "<a/>", "<r><ghost>x</ghost></r>"),
        ("<!ELEMENT r (ghost | a)><!ELEMENT a EMPTY>", "<r><a/></r>", "<r/>"),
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
        (
            "<!ELEMENT a EMPTY>\n<!ELEMENT r ((a, a) | (a, r))>",
            "a.dtd:2: the model of <r> is ambiguous, as a <a> can match",
        ),
        ("<!ELEMENT a EMPTY><!ELEMENT b (a | a, a)>", "the declaration of <b>"),
        ("<!ELEMENT a EMPTY><!ATTLIST a id ID 'x'>", "no valid XSD can be made"),
        ("<!ELEMENT r EMPTY><!ATTLIST r xmlns CDATA #REQUIRED>", "<r> requires xmlns"),
        ("<!ELEMENT x:a EMPTY>", "namespace prefix"),
        (
            "<!ELEMENT a (k:lid?)><!ELEMENT lid EMPTY>",
            "model of <a>, <k:lid> has a namespace prefix",
        ),
        ("<!ELEMENT a EMPTY><!ELEMENT a ANY>", "<a> is declared twice"),
        ('<!ENTITY % more SYSTEM "c.dtd">%more;', "a.dtd:1: the module 'c.dtd' is not there"),
        ('<!ENTITY % more SYSTEM "//host/c.dtd">%more;', "is not a local file"),
        ('<!ENTITY % me SYSTEM "a.dtd">%me;', "malformed DTD: recursive"),
        ('<!ENTITY % b SYSTEM "word"><!ELEMENT a (%b;)>', "included inside a declaration"),
        ('<!ENTITY % b SYSTEM "word"><!ENTITY x "%b;">', "included inside a declaration"),
        (
            """<!ENTITY % b SYSTEM "word"><!ENTITY % c "<!ENTITY x '&#37;b;'>">%c;""",
            "included inside a declaration",
        ),
        ("<!ELEMENT a EMPTY><!ATTLIST a %more;>", "'%more;' is not declared"),
        ('<!ELEMENT a EMPTY><!ENTITY x "%more;">', "an undeclared parameter entity"),
        ('<!ENTITY x "&y;"><!ELEMENT a EMPTY><!ATTLIST a b CDATA "&x;">', "'&y;' is not declared"),
        ('<?xml version="1.0" encoding="klingon"?>', "encoding is not supported"),
        (
            '<!ELEMENT a (b)><!ATTLIST a xmlns CDATA #FIXED "urn:a">'
            '<!ELEMENT b EMPTY><!ATTLIST b xmlns CDATA #FIXED "urn:b">',
            "two default namespaces, 'urn:a' and 'urn:b'",
        ),
        ("<!ELEMENT r " + "(" * 5000 + "r" + ")" * 5000 + ">", "the groups of <r> nest"),
    ],
    ids=lambda text: text[:30],
)
def test_a_dtd_that_cannot_be_translated_is_an_error(dtd, message, cli):
    put("word", "private")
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


def translated(dtd, **options):
    return xmlschema.XMLSchema(si.dtd2xsd(put("a.dtd", dtd), **options).decode())


@pytest.mark.parametrize(
    ("attribute", "valid", "invalid"),
    [
        ("a CDATA #FIXED '&version;'", "a='2.1'", "a='&amp;version;'"),
        ("a ENTITY #IMPLIED", "a='logo'", "a='version'"),
        ("a ENTITIES #IMPLIED", "a='logo logo'", "a='logo other'"),
        ("xml:lang CDATA #IMPLIED", "xml:lang='en'", "xml:space='preserve'"),
    ],
)
def test_attributes_that_depend_on_other_declarations(attribute, valid, invalid):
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


def test_modules_are_found_from_the_file_that_declares_them():
    put("my parts/one.mod", "<!ENTITY % two SYSTEM 'two.mod'>%two;<![IGNORE[<!ELEMENT b ANY>]]>")
    put("my parts/two.mod", "<!ELEMENT b EMPTY>".encode("utf-16"))
    schema = translated("<!ENTITY % one SYSTEM 'my%20parts/one.mod'>%one;<!ELEMENT a (b)>")
    assert [schema.is_valid(f"<a><b>{text}</b></a>") for text in ("", "x")] == [True, False]


def test_modules_count_towards_the_size_limit():
    put("big.mod", " " * 2**20)
    with pytest.raises(si.ParseError, match="4 MiB"):
        translated("<!ENTITY % big SYSTEM 'big.mod'>" + "%big;" * 5)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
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


@pytest.mark.skipif(not W3C.is_dir(), reason="Debian's w3c-sgml-lib is absent")
@pytest.mark.parametrize(
    ("dtd", "namespace", "root", "child"),
    [
        ("REC-SVG11-20110816/svg11.dtd", "http://www.w3.org/2000/svg", "svg", "g"),
        ("XX-MathML2-20031104/mathml2.dtd", "http://www.w3.org/1998/Math/MathML", "math", "mi"),
        ("REC-MathML3-20101021/mathml3.dtd", "http://www.w3.org/1998/Math/MathML", "math", "mi"),
        ("REC-SMIL2-20051213/SMIL21.dtd", "http://www.w3.org/2005/SMIL21/Language", "smil", "body"),
    ],
)
def test_published_modular_dtds(dtd, namespace, root, child):
    schema = etree.XMLSchema(etree.fromstring(si.dtd2xsd(W3C / dtd, namespace=namespace)))
    documents = [f'<{root} xmlns="{namespace}"><{tag}/></{root}>' for tag in (child, "other")]
    assert [schema(etree.fromstring(text)) for text in documents] == [True, False]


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


@st.composite
def _models_with_repeated_names(draw, depth):
    inner = _models_with_repeated_names(depth - 1) if depth else st.nothing()
    leaves = st.builds("{}{}".format, st.sampled_from("abc"), _MARKS)
    members = draw(st.lists(leaves | inner, min_size=1, max_size=3))
    return f"({draw(st.sampled_from(',|')).join(members)}){draw(_MARKS)}"


def _is_ambiguous(model):
    """Decide by the definition: after the same children, one name matches at two places."""
    names = re.findall("[abc]", model)
    places = iter(string.ascii_uppercase + string.digits)
    marked = re.sub("[abc]", lambda _: next(places), model).replace(",", "")
    name_at = dict(zip(re.findall(r"\w", marked), names, strict=True))
    # In this pattern, the end of the text can stand for any place, so it matches each prefix.
    is_prefix = re.compile(re.sub(r"\w", r"(?:\g<0>|$)", marked)).fullmatch
    waiting, seen = [""], set()
    while waiting:
        prefix = waiting.pop(0)
        following = [place for place in name_at if is_prefix(prefix + place)]
        if len({name_at[place] for place in following}) < len(following):
            return True
        waiting += [prefix + place for place in following if place not in seen]
        seen.update(following)
    return False


@settings(max_examples=settings().max_examples * 3)
@given(_models_with_repeated_names(depth=1))
def test_a_model_is_refused_exactly_if_it_is_ambiguous(model):
    dtd = put("a.dtd", f"<!ELEMENT r {model}>")
    if _is_ambiguous(model):
        with pytest.raises(si.ValidationError, match="<r> is ambiguous"):
            si.dtd2xsd(dtd)
    else:
        si.dtd2xsd(dtd)


@pytest.mark.parametrize(
    ("declarations", "document", "accepted_by_the_dtd"),
    [
        ("<!ELEMENT r EMPTY>", "<r><!-- a comment --></r>", False),
        ("<!ELEMENT r (r?)>", "<r><![CDATA[ ]]></r>", False),
        ("<!ELEMENT r EMPTY>", "<r xmlns:k='urn:k'/>", False),
        ("<!ELEMENT r EMPTY><!ATTLIST r xml:lang CDATA #REQUIRED>", "<r/>", False),
        ("<!ELEMENT r EMPTY><!ATTLIST r xmlns:k CDATA #REQUIRED>", "<r/>", False),
        ("<!ELEMENT r EMPTY><!ATTLIST r id ID #IMPLIED>", "<r id='a:b'/>", True),
    ],
)
def test_the_differences_that_the_manual_lists(declarations, document, accepted_by_the_dtd):
    path = put("a.dtd", declarations)
    root = etree.fromstring(document, etree.XMLParser(strip_cdata=False))
    assert etree.DTD(path).validate(root) == accepted_by_the_dtd
    assert translated(declarations).is_valid(document) != accepted_by_the_dtd


def test_modules_may_not_nest_past_the_limit():
    for number in range(40):
        put(f"{number}.mod", f"<!ENTITY % m{number} SYSTEM '{number + 1}.mod'>%m{number};")
    with pytest.raises(si.ParseError, match="modules nest over the limit of 32"):
        si.dtd2xsd("0.mod")


def test_too_many_defaults_are_refused():
    attributes = " ".join(f"a{number} CDATA 'x'" for number in range(50_001))
    with pytest.raises(si.ParseError, match="over 50,000 attributes"):
        translated(f"<!ELEMENT r EMPTY><!ATTLIST r {attributes}>")
