"""The schema is the one source of truth: change a copy of it, and the package follows."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.schema.compiled import SimpleType
from samplesinfo.values import field_codecs
from tests.strategies import descriptors
from tests.support.helpers import FIXTURES, NAME, ROOT, must_run, policy, process, put, sms, xml
from tests.support.reference import FIELDS, FLAT_FIELDS, nodes_of

DTD, TYPES, MODEL = "schemas/SamplesInfo.dtd", "schemas/datatypes.xsd", "samplesinfo/model.py"

# For two files and two edits, it prints what came of each call: a value, or the error.
_PROBE = """
import json, sys
import samplesinfo as si
assert "changed" in si.__file__
good, bad, good_edit, bad_edit = sys.argv[1:]

def attempt(function):
    try:
        return function()
    except si.ValidationError as error:
        return f"refused: {error}"

def edited(statement):
    entry = si.loads(good)
    exec(statement)
    return si.dumps(entry).decode()

print(json.dumps({
    "good": attempt(lambda: si.loads(good, strict=True).to_dict()),
    "good findings": [f.message for f in si.lint_bytes(good.encode(), select="schema")[1]],
    "good edit": attempt(lambda: edited(good_edit)),
    "bad": attempt(lambda: si.loads(bad).name),
    "bad strict": attempt(lambda: si.loads(bad, strict=True).name),
    "bad findings": [str(f) for f in si.lint_bytes(bad.encode(), select="schema")[1]],
    "bad edit": attempt(lambda: edited(bad_edit)),
}))
"""


def changed_copy(*replacements):
    for folder in ("samplesinfo", "schemas", "scripts", "docs"):
        shutil.copytree(ROOT / folder, f"changed/{folder}")
    for name, old, new in replacements:
        text = Path("changed", name).read_text("utf-8")
        assert old in text
        put(f"changed/{name}", text.replace(old, new, 1))
    generate = [sys.executable, "-m", "scripts.generate"]
    return subprocess.run(generate, cwd="changed", capture_output=True, text=True)


def typed(tag, facet):
    definition = (
        f'<xs:element name="{tag}" type="New"/><xs:simpleType name="New">'
        f'<xs:restriction base="xs:string">{facet}</xs:restriction></xs:simpleType>'
    )
    return TYPES, "</xs:schema>", f"{definition}</xs:schema>"


LIBRARY = "<libraries><library{}>m</library></libraries>".format
CHANGES = {
    "a required attribute": (
        [(DTD, "library os CDATA #IMPLIED", "library os CDATA #REQUIRED")],
        (LIBRARY(' os="linux"'), LIBRARY("")),
        ("entry.libraries[0].os = 'qnx'", 'os="qnx"', "entry.libraries[0].os = None"),
        "<library> lacks the attribute 'os'",
    ),
    "one or more": (
        [(DTD, "sm-arch*", "sm-arch+")],
        ("".join(sms(80, 90)), "<sm-arch/>"),
        ("entry.remove_arch('sm80')", "sm90", "entry.sm_archs.clear()"),
        "<sm-arch> is (empty|missing)",
    ),
    "a length facet": (
        [typed("ptx", '<xs:maxLength value="4"/>')],
        ("<ptx>a.cu</ptx>", "<ptx>long.cu</ptx>"),
        ("entry.ptx = 'b.cu'", "b.cu", "entry.ptx = 'long.cu'"),
        "ptx>?: 'long.cu' is not allowed here: .*4",
    ),
    "a new pattern type": (
        [typed("dependency", '<xs:pattern value="[A-Z]+"/>')],
        [
            f"<required_dependencies><dependency>{d}</dependency></required_dependencies>"
            for d in "Aa"
        ],
        ("entry.required_dependencies += ['B']", ">B<", "entry.required_dependencies += ['a']"),
        r"'a' is not allowed here: .*\[A-Z]",
    ),
    "a new integer element": (
        [
            (DTD, "  whitepaper?\n)>", "  whitepaper?,\n  year?\n)>\n<!ELEMENT year (#PCDATA)>"),
            (TYPES, "</xs:schema>", '<xs:element name="year" type="xs:integer"/></xs:schema>'),
            (MODEL, "    whitepaper: str |", "    year: int | None = None\n    whitepaper: str |"),
        ],
        ("<year>02024</year>", "<year>soon</year>"),
        ("entry.year += 1", "<year>2025<", "entry.year = 'soon'"),
        "year>?: .*'soon'",
    ),
    "a fault that has no wording": (
        [(DTD, "library os CDATA #IMPLIED", "library os CDATA #FIXED 'linux'")],
        (LIBRARY(' os="linux"'), LIBRARY(' os="qnx"')),
        ("entry.libraries[0].os = None", "<library>", "entry.libraries[0].os = 'qnx'"),
        "fixed value",
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_load_dump_and_lint_follow_a_changed_schema(name):
    replacements, lines, (good_edit, written, bad_edit), cause = CHANGES[name]
    generated = changed_copy(*replacements)
    assert generated.returncode == 0, generated.stderr
    good, bad = (xml(line).decode() for line in lines)

    command = [sys.executable, "-c", _PROBE, good, bad, good_edit, bad_edit]
    seen = json.loads(must_run(*command, cwd="changed"))

    assert (seen["good"]["name"], seen["good findings"]) == ("demo", [])
    assert written in seen["good edit"]
    [finding] = seen["bad findings"]
    assert re.match(f"-:3:.*{cause}", finding)
    assert re.match(f"refused: line 3: .*{cause}", seen["bad strict"])
    assert re.match(f"refused: .*{cause}", seen["bad edit"])
    is_a_bad_value = "allowed" in finding
    assert seen["bad"] == (seen["bad strict"] if is_a_bad_value else "demo")


SM_PATTERN = "sm[1-9][0-9]{1,2}[af]?"


@pytest.mark.parametrize(
    ("pattern", "allowed", "refused"),
    [
        ("sm[1-9][0-9]{1,2}", "sm100", "sm90a"),
        ("sm(80|9[0-9])a?", "sm90a", "sm100"),
        ("sm[1-9][0-9]{1,3}[afx]?", "sm1000x", "sm90b"),
    ],
)
def test_every_command_takes_its_sms_from_the_schema(pattern, allowed, refused):
    assert changed_copy((TYPES, SM_PATTERN, pattern)).returncode == 0
    path = put(f"changed/demo/{NAME}", xml(*sms(80)))
    makefile = put("changed/demo/Makefile", "SMS ?= 80\n")

    for line in (f"bump-arch demo --add {refused}", f"edit demo --add sm_archs={refused}"):
        done = process(*line.split(), cwd="changed")
        assert (done.returncode, b"is not an SM" in done.stderr) == (2, True)

    for line in (f"bump-arch demo --add {allowed} --build-files", "lint demo --select schema"):
        assert process(*line.split(), cwd="changed").returncode == 0
    assert path.read_bytes() == xml(*sms(80, allowed[2:]))
    assert makefile.read_text() == f"SMS ?= 80 {allowed[2:]}\n"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(driver*, toolkit*)", "(driver* | toolkit*)", "neither (a, b) nor (a | b)*"),
        ("(src?, target?)", "(src?, (target | ptx))", "a group within a group"),
        ("(file*)", "(file, file?)", "names <file> twice"),
        ("(clean*)", "(clean*, ptx?)", "in only one of the DTD and samplesinfo/model.py"),
        ("library os CDATA", "library os ID", "cannot check xs:ID"),
        ("(arch?, platform?)", "(arch*, platform?)", "must be one plain text"),
    ],
)
def test_generate_fails_for_what_the_package_cannot_handle(old, new, message):
    generated = changed_copy((DTD, old, new))
    assert generated.returncode == 1
    assert message in generated.stderr
    assert "Traceback" not in generated.stderr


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


def _build(node):
    element = ElementTree.Element(node.tag, node.attributes)
    if isinstance(node.content, list):
        element.extend(map(_build, node.content))
    else:
        element.text = node.content
    return element


def _damage(draw, root):
    """None of these leaves a misspelling, so only the order can part the two verdicts."""
    parent = draw(st.sampled_from([element for element in root.iter() if len(element)] or [root]))
    target = draw(st.sampled_from(list(parent) or [parent]))
    tags = ["owner", "name", "keyword", "sm-arch", "from", "files", "type", "arch"]
    match draw(st.sampled_from(["drop", "double", "rename", "text", "attribute", "child"])):
        case "drop" if target is not parent:
            parent.remove(target)
        case "double" if target is not parent:
            parent.append(ElementTree.fromstring(ElementTree.tostring(target)))
        case "rename" if target is not parent:
            target.tag = draw(st.sampled_from(tags))
            target.text = "odd"
        case "text":
            target.text = draw(st.sampled_from(["odd", "1:odd", "1:odd,odd", "lib"]))
        case "attribute":
            target.set(draw(st.sampled_from(["os", "level", "framework", "x"])), "basic")
        case "child":
            ElementTree.SubElement(target, draw(st.sampled_from(tags))).text = "odd"


def _sort_children(element, schema):
    declared = schema.elements.get(element.tag)
    order = [child.name for child in declared] if declared is not None else []
    element[:] = sorted(element, key=lambda c: order.index(c.tag) if c.tag in order else len(order))
    for child in element:
        _sort_children(child, schema)


@pytest.mark.parametrize("layout", ["nested", "flat"])
@settings(max_examples=settings().max_examples * 2)
@given(data=st.data())
def test_the_schema_rule_agrees_with_xmlschema(layout, data):
    flat = layout == "flat"
    entry = data.draw(descriptors.entries(flat, having=["sm_archs", "type", "libraries"]))
    root = ElementTree.Element("entry")
    for field in FLAT_FIELDS if flat else FIELDS:
        root.extend(map(_build, nodes_of(field, getattr(entry, field), flat)))
    root.find("name").text = "demo"
    for _ in range(data.draw(st.integers(0, 2))):
        _damage(data.draw, root)
    # So many that no damage tips the file into the other layout.
    for tag in ["video", "userguide", "screenshot_sm", "screenshot_md"] if flat else []:
        ElementTree.SubElement(root, tag).text = "a"
    for tag in [] if flat else ["title", "ptx", "primary_file"]:
        if root.find(tag) is None:
            ElementTree.SubElement(root, tag).text = "a"
    root[:] = data.draw(st.permutations(list(root)))

    document = ElementTree.tostring(root)
    findings = si.lint_bytes(document, select="schema")[1]
    _sort_children(root, si.xml_schema(layout))

    assert (findings == []) == si.xml_schema(layout).is_valid(root), findings
    if findings:
        with pytest.raises(si.ValidationError):
            si.loads(document, strict=True)
    else:
        si.loads(document, strict=True)


def test_a_fault_in_the_validators_words_comes_beside_the_others():
    schema_instance = 'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
    data = xml("<owner/>", f'<title {schema_instance} xsi:nil="true"/>')
    findings = si.lint_bytes(data, select="schema")[1]
    assert [finding.line for finding in findings] == [3, 4]
    assert "nillable" in findings[1].message


@pytest.mark.parametrize("layout", ["nested", "flat"])
def test_each_element_and_attribute_has_a_sentence(layout):
    for element in si.xml_schema(layout).elements.values():
        for component in (element, *element.attributes.values()):
            assert str(component.annotation).endswith("."), component


def test_generate_fails_for_an_sm_type_that_is_more_than_a_pattern():
    generated = changed_copy((TYPES, f'{SM_PATTERN}"/>', f'{SM_PATTERN}"/><xs:length value="4"/>'))
    assert generated.returncode == 1
    assert "SmArch must be defined by one xs:pattern alone" in generated.stderr


_SCRAPS = [*" \n\xa0\x85\u2003\u3000,:a01", "&#160;", "&#32;", "1:", "1:a", "sm90", "9.0", "SM "]
_SCRAPS += ["exe", "true", "all", "<![CDATA[ ]]>", "<!-- -->", "<keyword>k</keyword>"]
_IN_BOTH_LAYOUTS = [
    *(f"<{tag}>@</{tag}>" for tag in ("type", "sm-arch", "keywords", "description")),
    *(policy(**{tag: "@"}) for tag in ("from", "include", "exclude")),
]
_SHAPES = {
    "<title/><ptx/><primary_file/><whitepaper/>": [
        *_IN_BOTH_LAYOUTS,
        "<scopes><scope>@</scope></scopes>",
        "<nsight_eclipse>@</nsight_eclipse>",
        "<keyconcepts><concept level='basic'>@</concept></keyconcepts>",
        "<supported_envs><env><arch>@</arch></env></supported_envs>",
    ],
    "<video/><userguide/><screenshot_sm/><screenshot_md/>": [
        *_IN_BOTH_LAYOUTS,
        *(f"<{tag}>@</{tag}>" for tag in ("scope", "minspec", "supported-env", "cudaapi")),
    ],
}


@pytest.mark.parametrize("marks_of_the_layout", _SHAPES, ids=["nested", "flat"])
@settings(max_examples=settings().max_examples * 5)
@given(data=st.data())
def test_what_lint_passes_load_reads(marks_of_the_layout, data):
    texts = st.lists(st.sampled_from(_SCRAPS), min_size=1, max_size=3).map("".join)
    shapes = data.draw(st.lists(st.sampled_from(_SHAPES[marks_of_the_layout]), max_size=2))
    lines = [shape.replace("@", data.draw(texts)) for shape in shapes]
    document = xml(marks_of_the_layout, *lines, name=data.draw(st.just("demo") | texts))
    if not si.lint_bytes(document, select="schema")[1]:
        si.loads(document)


@given(descriptors.damaged_documents)
def test_damaged_bytes_that_lint_passes_load(data):
    if not si.lint_bytes(data, select="schema")[1]:
        si.loads(data)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("<scopes><scope>1:&#160;</scope></scopes>", "is not a scope"),
        ("<video/><scope>1:\u2003,2:a</scope>", "is not a scope"),
        ("<video/><userguide/><keywords>a<keyword>b</keyword></keywords>", "set the same thing"),
        ("<video/><keywords>a</keywords><keywords><keyword>b</keyword></keywords>", "same thing"),
        ("<minspec>480</minspec>", "480' names no known GPU"),
    ],
)
def test_lint_and_load_refuse_alike(line, cause):
    [finding] = si.lint_bytes(xml(line), select="schema")[1]
    with pytest.raises(si.ValidationError, match=cause) as caught:
        si.loads(xml(line))
    assert cause in finding.message
    assert (finding.line, finding.column) == (caught.value.line, caught.value.column)
