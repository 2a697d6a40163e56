"""A DTD is read with its modules, and one that cannot be is refused with the cause."""

import socket
from pathlib import Path

import pytest
from lxml import etree

import samplesinfo as si
from tests.support.dtds import translated
from tests.support.helpers import put

W3C = Path("/usr/share/xml/w3c-sgml-lib/schema/dtd").absolute()


@pytest.mark.parametrize(
    ("dtd", "message"),
    [
        pytest.param("", "a.dtd:1: the file declares no element", id="empty"),
        pytest.param(
            "<!ELEMENT a EMPTY>\n<!ELEMENT b (a,>", "a.dtd:2: malformed DTD", id="cut short"
        ),
        pytest.param("<entry/>", "a.dtd:1: malformed DTD", id="not a DTD"),
        pytest.param(
            "<!ELEMENT a EMPTY>\n<!ELEMENT r ((a, a) | (a, r))>",
            "a.dtd:2: the model of <r> is ambiguous, as a <a> can match",
            id="ambiguous",
        ),
        pytest.param(
            "<!ELEMENT a EMPTY><!ELEMENT b (a | a, a)>",
            "the declaration of <b>",
            id="a choice mixed with a sequence",
        ),
        pytest.param(
            "<!ELEMENT a EMPTY><!ATTLIST a id ID 'x'>",
            "no valid XSD can be made",
            id="an ID with a default",
        ),
        pytest.param(
            "<!ELEMENT r EMPTY><!ATTLIST r xmlns CDATA #REQUIRED>",
            "<r> requires xmlns",
            id="a required xmlns",
        ),
        pytest.param("<!ELEMENT x:a EMPTY>", "namespace prefix", id="a prefixed element"),
        pytest.param(
            "<!ELEMENT a (k:lid?)><!ELEMENT lid EMPTY>",
            "model of <a>, <k:lid> has a namespace prefix",
            id="a prefixed child",
        ),
        pytest.param(
            "<!ELEMENT a EMPTY><!ELEMENT a ANY>", "<a> is declared twice", id="declared twice"
        ),
        pytest.param(
            '<!ENTITY % more SYSTEM "c.dtd">%more;',
            "a.dtd:1: the module 'c.dtd' is not there",
            id="an absent module",
        ),
        pytest.param(
            '<!ENTITY % more SYSTEM "//host/c.dtd">%more;',
            "is not a local file",
            id="a remote module",
        ),
        pytest.param(
            '<!ENTITY % me SYSTEM "a.dtd">%me;',
            "malformed DTD: recursive",
            id="a module that includes itself",
        ),
        pytest.param(
            '<!ENTITY % b SYSTEM "word"><!ELEMENT a (%b;)>',
            "included inside a declaration",
            id="a module in a model",
        ),
        pytest.param(
            '<!ENTITY % b SYSTEM "word"><!ENTITY x "%b;">',
            "included inside a declaration",
            id="a module in an entity",
        ),
        pytest.param(
            """<!ENTITY % b SYSTEM "word"><!ENTITY % c "<!ENTITY x '&#37;b;'>">%c;""",
            "included inside a declaration",
            id="a module in a nested entity",
        ),
        pytest.param(
            "<!ELEMENT a EMPTY><!ATTLIST a %more;>",
            "'%more;' is not declared",
            id="an undeclared entity in a list",
        ),
        pytest.param(
            '<!ELEMENT a EMPTY><!ENTITY x "%more;">',
            "an undeclared parameter entity",
            id="an undeclared entity in an entity",
        ),
        pytest.param(
            '<!ENTITY x "&y;"><!ELEMENT a EMPTY><!ATTLIST a b CDATA "&x;">',
            "'&y;' is not declared",
            id="an undeclared entity in a default",
        ),
        pytest.param(
            '<?xml version="1.0" encoding="klingon"?>',
            "encoding is not supported",
            id="an unknown encoding",
        ),
        pytest.param(
            '<!ELEMENT a (b)><!ATTLIST a xmlns CDATA #FIXED "urn:a">'
            '<!ELEMENT b EMPTY><!ATTLIST b xmlns CDATA #FIXED "urn:b">',
            "two default namespaces, 'urn:a' and 'urn:b'",
            id="two default namespaces",
        ),
        pytest.param(
            "<!ELEMENT r " + "(" * 5000 + "r" + ")" * 5000 + ">",
            "the groups of <r> nest",
            id="groups too deep",
        ),
    ],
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


def test_modules_are_found_from_the_file_that_declares_them():
    put("my parts/one.mod", "<!ENTITY % two SYSTEM 'two.mod'>%two;<![IGNORE[<!ELEMENT b ANY>]]>")
    put("my parts/two.mod", "<!ELEMENT b EMPTY>".encode("utf-16"))
    schema = translated("<!ENTITY % one SYSTEM 'my%20parts/one.mod'>%one;<!ELEMENT a (b)>")
    assert [schema.is_valid(f"<a><b>{text}</b></a>") for text in ("", "x")] == [True, False]


def test_modules_count_towards_the_size_limit():
    put("big.mod", " " * 2**20)
    with pytest.raises(si.ParseError, match="4 MiB"):
        translated("<!ENTITY % big SYSTEM 'big.mod'>" + "%big;" * 5)


def test_modules_may_not_nest_past_the_limit():
    for number in range(40):
        put(f"{number}.mod", f"<!ENTITY % m{number} SYSTEM '{number + 1}.mod'>%m{number};")
    with pytest.raises(si.ParseError, match="modules nest over the limit of 32"):
        si.dtd2xsd("0.mod")


@pytest.mark.slow
def test_too_many_defaults_are_refused():
    attributes = " ".join(f"a{number} CDATA 'x'" for number in range(50_001))
    with pytest.raises(si.ParseError, match="over 50,000 attributes"):
        translated(f"<!ELEMENT r EMPTY><!ATTLIST r {attributes}>")


@pytest.mark.slow
@pytest.mark.skipif(not W3C.is_dir(), reason="Debian's w3c-sgml-lib is absent")
@pytest.mark.parametrize(
    ("dtd", "namespace", "root", "child"),
    [
        pytest.param(
            "REC-SVG11-20110816/svg11.dtd", "http://www.w3.org/2000/svg", "svg", "g", id="SVG 1.1"
        ),
        pytest.param(
            "XX-MathML2-20031104/mathml2.dtd",
            "http://www.w3.org/1998/Math/MathML",
            "math",
            "mi",
            id="MathML 2",
        ),
        pytest.param(
            "REC-MathML3-20101021/mathml3.dtd",
            "http://www.w3.org/1998/Math/MathML",
            "math",
            "mi",
            id="MathML 3",
        ),
        pytest.param(
            "REC-SMIL2-20051213/SMIL21.dtd",
            "http://www.w3.org/2005/SMIL21/Language",
            "smil",
            "body",
            id="SMIL 2.1",
        ),
    ],
)
def test_a_published_modular_dtd_is_translated(dtd, namespace, root, child):
    schema = etree.XMLSchema(etree.fromstring(si.dtd2xsd(W3C / dtd, namespace=namespace)))
    documents = [f'<{root} xmlns="{namespace}"><{tag}/></{root}>' for tag in (child, "other")]
    assert [schema(etree.fromstring(text)) for text in documents] == [True, False]
