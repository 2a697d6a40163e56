"""Lint, `load` and xmlschema agree on which documents are valid."""

from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samplesinfo as si
from tests.strategies import descriptors
from tests.support.helpers import policy, xml
from tests.support.reference import FIELDS, FLAT_FIELDS, nodes_of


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
@settings(max_examples=settings().max_examples * 2)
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
        pytest.param(
            "<scopes><scope>1:&#160;</scope></scopes>", "is not a scope", id="a blank topic"
        ),
        pytest.param(
            "<video/><scope>1:\u2003,2:a</scope>",
            "is not a scope",
            id="a blank topic in a flat list",
        ),
        pytest.param(
            "<video/><userguide/><keywords>a<keyword>b</keyword></keywords>",
            "set the same thing",
            id="text beside children",
        ),
        pytest.param(
            "<video/><keywords>a</keywords><keywords><keyword>b</keyword></keywords>",
            "same thing",
            id="two forms of a field",
        ),
        pytest.param("<minspec>480</minspec>", "480' names no known GPU", id="an unknown GPU"),
    ],
)
def test_lint_and_load_refuse_alike(line, cause):
    [finding] = si.lint_bytes(xml(line), select="schema")[1]
    with pytest.raises(si.ValidationError, match=cause) as caught:
        si.loads(xml(line))
    assert cause in finding.message
    assert (finding.line, finding.column) == (caught.value.line, caught.value.column)
