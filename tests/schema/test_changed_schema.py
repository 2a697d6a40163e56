"""The schema is the one source of truth: change a copy of it, and the package follows."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.helpers import NAME, ROOT, must_run, process, put, sms, xml

pytestmark = pytest.mark.slow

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


@pytest.fixture(autouse=True)
def _compile_each_copy_once(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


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
        pytest.param("sm[1-9][0-9]{1,2}", "sm100", "sm90a", id="no suffix"),
        pytest.param("sm(80|9[0-9])a?", "sm90a", "sm100", id="fewer numbers"),
        pytest.param("sm[1-9][0-9]{1,3}[afx]?", "sm1000x", "sm90b", id="more digits and suffixes"),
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
        pytest.param(
            "(driver*, toolkit*)",
            "(driver* | toolkit*)",
            "neither (a, b) nor (a | b)*",
            id="a choice of lists",
        ),
        pytest.param(
            "(src?, target?)",
            "(src?, (target | ptx))",
            "a group within a group",
            id="nested groups",
        ),
        pytest.param("(file*)", "(file, file?)", "names <file> twice", id="an element twice"),
        pytest.param(
            "(clean*)",
            "(clean*, ptx?)",
            "in only one of the DTD and samplesinfo/model.py",
            id="a field that the model lacks",
        ),
        pytest.param("library os CDATA", "library os ID", "cannot check xs:ID", id="an ID"),
        pytest.param(
            "(arch?, platform?)",
            "(arch*, platform?)",
            "must be one plain text",
            id="a part that repeats",
        ),
    ],
)
def test_generate_fails_for_what_the_package_cannot_handle(old, new, message):
    generated = changed_copy((DTD, old, new))
    assert generated.returncode == 1
    assert message in generated.stderr
    assert "Traceback" not in generated.stderr


def test_generate_fails_for_an_sm_type_that_is_more_than_a_pattern():
    generated = changed_copy((TYPES, f'{SM_PATTERN}"/>', f'{SM_PATTERN}"/><xs:length value="4"/>'))
    assert generated.returncode == 1
    assert "SmArch must be defined by one xs:pattern alone" in generated.stderr
