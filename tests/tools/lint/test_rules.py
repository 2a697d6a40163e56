"""Each rule: where it reports, when it keeps quiet, and what its fix writes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.tools.lint.rule import RULES
from tests.strategies import descriptors
from tests.support.helpers import FIXTURES, NAME, ROOT, policy, put, sample, sms, xml

FLAT = "<minspec>SM 3.5</minspec>"
ENV = "<env><arch>arm</arch>{}</env>".format


def found(data, rule):
    findings = si.lint_bytes(data, select=rule)[1]
    return [f"{f.line}:{f.column} {f.rule} {f.message}" for f in findings]


def box(tag, *items):
    return [f"<{tag}>", *items, f"</{tag}>"]


def test_schema_reports_every_fault_at_its_own_place():
    data = xml(
        "<titel>a</titel>",
        "<type>app</type>",
        "<type>exe</type>",
        '<libraries><library oss="x" framework="yes">m</library> oops</libraries>',
        "<title>a<b/></title>",
    )
    assert found(data, "schema") == [
        "3:3 schema unknown element <titel> in <entry>; did you mean <title>?",
        "4:3 schema <type>: 'app' is not allowed here; write 'exe' or 'dll' or 'lib'",
        "5:3 schema a second <type>, where only one is allowed; merge them or remove one",
        "6:23 schema unknown attribute 'oss' in <library>; did you mean 'os'?",
        "6:31 schema framework: 'yes' is not allowed here; write 'true' or 'false'",
        "6:59 schema stray text 'oops' in <libraries>; remove it",
        "7:11 schema unknown element <b> in <title>; remove it",
    ]


@pytest.mark.parametrize(
    ("data", "finding"),
    [
        (b"<entry/>", "1:1 schema <name> is missing"),
        (xml(name=""), "2:3 schema <name> is empty"),
        (b"<entry><minspec>SM 2.0</minspec></entry>", "1:1 schema <name> is missing"),
        (xml(FLAT, "<cudapi>a</cudapi>"), "4:3 schema unknown element <cudapi>"),
        (xml(FLAT, "<scope>1:a,b</scope>"), "4:3 schema <scope>: 'b' is not a scope"),
        (xml(FLAT, FLAT), "4:3 schema a second <minspec>"),
        (xml(FLAT, policy(from_="2.0")), "3:3 schema <minspec> and <from> set the same thing"),
        (xml("<title>&</title>"), "3:11 xml-syntax malformed XML"),
        (b"\xef\xbb\xbf<other/>", "1:1 schema the root element is <other>"),
    ],
)
def test_faults_of_structure(data, finding):
    [only] = found(data, "schema")
    assert only.startswith(finding)


@pytest.mark.parametrize(
    ("rule", "settings", "before", "places", "after"),
    [
        ("spelling", "", ["<sm-arch>SM_90</sm-arch>"], [3], sms(90)),
        ("spelling", "", ["<sm-arch>", "sm90 </sm-arch>"], [3], sms(90)),
        ("spelling", "", ["<sm-arch/> <!-- a -->", *sms(90)], [3], ["<!-- a -->", *sms(90)]),
        (
            "spelling",
            "",
            [policy(include="ALL", from_="sm75")],
            [3, 3],
            [policy(include="all", from_="7.5")],
        ),
        (
            "spelling",
            "",
            box("libraries", "<library framework='True'>m</library>"),
            [4],
            box("libraries", "<library framework='true'>m</library>"),
        ),
        (
            "duplicate",
            "",
            [*sms(80, 90), f"{sms(80)[0]} <!-- a -->"],
            [5],
            [*sms(80, 90), "<!-- a -->"],
        ),
        ("duplicate", "", ["<keywords>a, b, a</keywords>"], [3], ["<keywords>a, b</keywords>"]),
        (
            "duplicate",
            "",
            box("supported_envs", ENV(""), ENV(" ")),
            [5],
            box("supported_envs", ENV("")),
        ),
        (
            "arch-order",
            "",
            [f"{sms(100)[0]}<!--a-->", *sms(90)],
            [4],
            [*sms(90), f"{sms(100)[0]}<!--a-->"],
        ),
        ("arch-empty", "", [], [1], []),
        (
            "arch-empty",
            'archs = "80, 50"',
            [policy(from_="6.0")],
            [1],
            [*sms(80), policy(from_="6.0")],
        ),
        ("arch-missing", 'archs = ["sm50", "sm90"]', sms(80), [3, 3], sms(50, 80, 90)),
        ("arch-toolkit", 'toolkit = "13.0"', sms(50, 80, 101), [3, 5], sms(80, 110)),
        ("arch-toolkit", 'toolkit = "11.0"', sms(90), [3], sms(90)),
        ("arch-policy", "", [*sms(50, "90a"), policy(exclude="9.0", from_="6.0")], [3, 4], None),
        ("arch-policy", "", [policy(from_="9.0", include="8.0")], [3], None),
        ("arch-clash", "", sms(120, "120a", "120f"), [5], None),
        ("arch-unknown", "", sms(90, 98, "80a"), [4, 5], None),
        (
            "double-escaped",
            "",
            ["<title>a &amp;amp;amp; &amp;lt;</title>"],
            [3],
            ["<title>a &amp; &lt;</title>"],
        ),
        (
            "double-escaped",
            "",
            ["<title><![CDATA[&amp;amp;]]></title>"],
            [3],
            ["<title><![CDATA[&]]></title>"],
        ),
        ("double-escaped", "", ["<title>&amp;#233;</title>"], [3], ["<title>é</title>"]),
    ],
)
def test_a_rule_finds_and_mends(rule, settings, before, places, after):
    put("samplesinfo.toml", settings)
    findings = si.lint_bytes(xml(*before), select=rule)[1]
    assert [(f.line, f.rule) for f in findings] == [(line, rule) for line in places]

    fixed, left = si.lint_bytes(xml(*before), select=rule, fix=True)
    assert fixed == xml(*(before if after is None else after))
    assert left == [finding for finding in findings if not finding.fixable]


@pytest.mark.parametrize(
    ("settings", "lines"),
    [
        ("", ["<type>exe</type>", *sms(90), "<keywords/>", "<nsight_eclipse>1</nsight_eclipse>"]),
        ("", [*sms(90), *box("cflags", "<flag>-x</flag>", "<flag>-x</flag>")]),
        ("", [*sms(90), *box("libraries", "<library>m</library>", "<library>m</library>")]),
        ("", [*sms(90), *box("includepaths", "<path>a</path>", '<path os="linux">a</path>')]),
        ("", [*sms(90), "<description><![CDATA[Write &lt; or &amp;.]]></description>"]),
        ("", [*sms(90), "<ptx>a&amp;amp;b</ptx>"]),
        ('archs = ["sm120"]', sms("120f")),
        ("", [*sms(90), "<title>R&amp;D; AT&amp;T</title>"]),
        ("", [*sms(90), "<description><![CDATA[<code>a &lt; b</code>]]></description>"]),
        ("", [*sms(90), "<qatests><qatest>sed 's/&amp;lt;/x/'</qatest></qatests>"]),
        ("", [f"{sms(98)[0]} <!-- samplesinfo: ignore arch-unknown (a prototype) -->"]),
        ("", [FLAT, *sms(50, 20)]),
        ("", [FLAT]),
        ("", [FLAT, '<cudaapi level="driver">a</cudaapi>', "<cudaapi>a</cudaapi>"]),
        ("", [*sms(130), policy(from_="13.0"), "<!-- samplesinfo: ignore-file arch-unknown -->"]),
        ('archs = ["sm130"]', sms(130)),
        ('archs = ["sm50", "sm90"]', [*sms(90), policy(from_="6.0")]),
        ('archs = ["sm20", "sm50"]', [FLAT, *sms(50)]),
        ('archs = ["sm90", "sm120"]\ntoolkit = "12.0"', sms(90)),
    ],
)
def test_no_finding_where_there_is_no_fault(settings, lines):
    put("samplesinfo.toml", settings)
    assert si.lint_bytes(xml(*lines)) == (xml(*lines), [])


@pytest.mark.parametrize("extra", ['<arch x="1">a</arch>', "<arch>a</arch><x/>", "<arch>a</arch>x"])
def test_items_that_differ_in_unknown_content_are_no_duplicates(extra):
    lines = box("supported_envs", "<env><arch>a</arch></env>", f"<env>{extra}</env>")
    assert found(xml(*lines), "duplicate") == []


def test_a_fix_keeps_each_comment_once_on_a_shared_line():
    first, again = sms(80)[0], "<sm-arch>sm80<!-- in --></sm-arch>"
    data = xml(f"{first} {again}", f"{first} <!-- a --> {first} <!-- b -->")
    assert si.lint_bytes(data, fix=True)[0] == xml(f"{first} <!-- in -->", "<!-- a --> <!-- b -->")


def test_a_fix_that_would_break_the_file_is_not_made():
    data = xml(*sms(80), "]]<sm-arch/>>")
    fixed, findings = si.lint_bytes(data, select="spelling", fix=True)
    assert (fixed, [finding.rule for finding in findings]) == (data, ["spelling"])


def test_another_root_is_reported_unless_its_rule_is_ignored():
    assert len(si.lint_bytes(b"<a/>", select="spelling", ignore="xml-syntax")[1]) == 1
    assert si.lint_bytes(b"<a/>", ignore="schema")[1] == []


def test_one_bad_sm_hides_no_other_finding_and_blocks_fixes_to_the_list():
    data = xml(*sms("x", 98, 90))
    fixed, findings = si.lint_bytes(data, fix=True)
    assert fixed == data
    assert [(f.line, f.rule) for f in findings] == [
        (3, "schema"),
        (4, "arch-unknown"),
        (5, "arch-order"),
    ]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("<primary_file>src\\Main.cu</primary_file>", None),
        ("<files><file>src</file><file>src/*.cu</file><file>$(OUT)/a</file></files>", None),
        ("<whitepaper>https://example.com/a.pdf</whitepaper>", None),
        (f"<primary_file>{'*/../' * 100}a</primary_file>", None),
        ("<files><file>src/*.h</file></files>", "add the file"),
        ("<sources><ignore>gone.cu</ignore></sources>", None),
        ("<includepaths><path>gone</path></includepaths>", "add the folder"),
        ("<primary_file>Main.cu</primary_file>", "another folder, so write 'src/Main.cu'"),
        ("<whitepaper>..\\..\\doc\\a.pdf</whitepaper>", "another folder, so write '../doc/a.pdf'"),
        ("<files><file>SRC\\main.cu</file></files>", "letter case differs, so write 'src/Main.cu'"),
        ("<sources><extraheader>gone.h</extraheader></sources>", "add the file"),
        ("<primary-file>gone.cu</primary-file>", "add the file"),
    ],
)
def test_missing_file(line, advice):
    put("demo/src/Main.cu", "")
    put("doc/a.pdf", "")
    findings = si.lint(sample("demo", line), select="missing-file")
    assert [advice in finding.message for finding in findings] == ([True] if advice else [])


def test_folder_name():
    put(f"blur/{NAME}", xml(name="Blur"))
    put(f"flat/{NAME}", xml(FLAT, name="A Title"))
    put(f"cafe\u0301/{NAME}", xml(name="café"))
    [finding] = si.lint(select="folder-name")
    assert finding.message.startswith("the name is 'Blur' but the folder is 'blur'")


def test_build_drift_is_off_by_default_and_names_each_kind(samples):
    put("samplesinfo.toml", 'toolkit = "12.8"\nignore = ["arch-toolkit"]')
    assert si.lint() == []
    si.bump_arch(add="sm90", build_files=True)
    si.bump_arch("boxBlur/README.md", remove="sm90", build_files=True)
    put("alone/Makefile", "SMS ?= 90 100\nHIGHEST_SM := $(lastword $(sort $(SMS)))\n")
    put("alone/a.mk", "A = arch=compute_30,code=sm_30\n")
    findings = [(f.line, f.column, f.message.split(";")[0]) for f in si.lint(select="build-drift")]
    assert findings == [
        (2, 15, "HIGHEST_SM picks sm90, not sm100"),
        (1, 10, "CUDA 12.8 cannot compile sm30"),
        (2, 30, "CUDA 12.8 cannot compile sm35"),
        (1, 8, "CUDA 12.8 cannot compile sm35"),
        (5, 1, "beside the descriptor, this list lacks sm90"),
    ]


def test_a_comment_silences_one_element_with_its_children():
    data = xml(
        "<sm-arch>SM80</sm-arch> <!-- samplesinfo: ignore spelling -->",
        "<sm-arch>SM90</sm-arch>",
        "<files> <!-- samplesinfo: ignore all -->",
        "<other/></files>",
    )
    assert [finding.line for finding in si.lint_bytes(data)[1]] == [4]
    assert si.lint_bytes(data, fix=True) == (data.replace(b"SM90", b"sm90"), [])


def test_a_fix_spares_a_silenced_sm():
    put("samplesinfo.toml", 'toolkit = "12.0"')
    kept = f"{sms(35)[0]} <!-- samplesinfo: ignore arch-toolkit -->"
    assert si.lint_bytes(xml(kept, *sms(37, 80)), fix=True) == (xml(kept, *sms(80)), [])


@pytest.mark.parametrize(
    ("comment", "advice"),
    [
        ("ignore-file speling", "did you mean 'spelling'?"),
        ("ignore spelling", "put it after the element's tag"),
        ("disable spelling", "write 'samplesinfo: ignore RULE'"),
    ],
)
def test_a_comment_that_silences_nothing_is_reported(comment, advice):
    [finding] = found(xml(f"<!-- samplesinfo: {comment} -->"), "schema")
    assert advice in finding


def test_the_fixtures_with_every_element_are_clean():
    for path in (FIXTURES / "valid").glob("*every*"):
        assert si.lint_bytes(path.read_bytes())[1] == []


_SETTINGS = st.sampled_from(["", 'archs = "80,120"', 'toolkit = "13.0"\narchs = "50,90"'])


@given(descriptors.documents_with_archs | descriptors.documents(), _SETTINGS)
def test_fix_is_idempotent_and_leaves_no_fixable_finding(messy, settings):
    put("samplesinfo.toml", settings)
    findings = si.lint_bytes(messy.data)[1]
    fixed, left = si.lint_bytes(messy.data, fix=True)
    assert (fixed != messy.data) == any(finding.fixable for finding in findings)
    assert not any(finding.fixable for finding in left)
    assert si.lint_bytes(fixed, fix=True) == (fixed, left)
    assert fixed.decode(messy.codec).count("<!-- ") == messy.data.decode(messy.codec).count("<!-- ")


@given(descriptors.documents())
def test_the_spelling_fix_changes_no_value(messy):
    assert si.loads(si.lint_bytes(messy.data, select="spelling", fix=True)[0]) == messy.entry


@given(descriptors.damaged_documents, _SETTINGS)
def test_lint_never_raises_and_passes_nothing_that_load_refuses(data, settings):
    put("samplesinfo.toml", settings)
    fixed, findings = si.lint_bytes(data, NAME, fix=True, ignore="folder-name,missing-file")
    if not findings:
        si.loads(fixed, strict=True)


def test_every_rule_that_is_defined_is_registered():
    for path in (ROOT / "samplesinfo/tools/lint").glob("*.py"):
        defined = re.findall(r"^@rule\(.*\ndef (\w+)", path.read_text("utf-8"), re.MULTILINE)
        assert {name.replace("_", "-") for name in defined} <= RULES.keys(), "import its module"
    assert len(RULES) == 16


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["<sm-arch><?keep me?></sm-arch>", *sms(80)], ["<?keep me?>", *sms(80)]),
        ([f"{sms(98)[0]} <!-- samplesinfo: ignore arch-unknown -->"] * 2, None),
        (
            ["<!--Hopper-->", *sms(90), "<!--Ada-->", *sms(89)],
            ["<!--Ada-->", *sms(89), "<!--Hopper-->", *sms(90)],
        ),
        (
            [*sms(80), "<title><![CDATA[&lt; &amp;lt;]]></title>"],
            [*sms(80), "<title><![CDATA[&lt; <]]></title>"],
        ),
    ],
)
def test_a_fix_changes_only_what_is_surely_wrong_and_makes_no_finding(before, after):
    assert si.lint_bytes(xml(*before), fix=True) == (xml(*(after or before[:1])), [])


def test_the_name_of_a_file_is_never_unescaped():
    data = xml(*sms(80), "<ptx>a&amp;amp;amp;b</ptx>")
    fixed, [finding] = si.lint_bytes(data, fix=True)
    assert (fixed, finding.rule) == (data, "double-escaped")


@pytest.mark.parametrize(
    ("files", "named", "fixed"),
    [
        (["src/k.cu"], "k.cu", "src/k.cu"),
        (["src/k.cu"], "SRC\\K.cu", "src\\k.cu"),
        (["src/k.cu", "old/k.cu"], "k.cu", "k.cu"),
        (["inner/k.cu", f"inner/{NAME}"], "k.cu", "k.cu"),
    ],
)
def test_a_missing_file_is_fixed_where_just_one_can_be_meant(files, named, fixed):
    for name in files:
        put(f"a/{name}", "")
    path = sample("a", f"<primary_file>{named}</primary_file>")
    left = si.lint(path, select="missing-file", fix=True)
    assert (si.load(path).primary_file, len(left)) == (fixed, int(named == fixed))


def test_the_top_of_a_repository_may_have_any_name():
    put(".git/HEAD", "")
    assert si.lint(put(NAME, xml()), select="folder-name") == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{sms(90)[0]} <!-- samplesinfo: ignore arch-unknown -->", sms(90)[0]),
        (f"{sms(90)[0]} <!-- samplesinfo: ignore all --> <!--b-->", f"{sms(90)[0]} <!--b-->"),
        (
            f"{sms(98)[0]} <!-- samplesinfo: ignore spelling, arch-unknown (new) -->",
            f"{sms(98)[0]} <!-- samplesinfo: ignore arch-unknown (new) -->",
        ),
        (f"{sms(90)[0]}\n  <!-- samplesinfo: ignore-file duplicate -->", sms(90)[0]),
        (f"{sms(90)[0]} <!-- samplesinfo: ignore spelling, unused-ignore -->", None),
        (f"{sms(90)[0]} <!-- samplesinfo: ignore missing-file -->", None),
    ],
)
def test_an_unused_ignore_is_removed(before, after):
    path = NAME if "ignore all" in before else None  # Without one, missing-file cannot be judged.
    assert si.lint_bytes(xml(before), path, select="unused-ignore", fix=True) == (
        xml(after or before),
        [],
    )


def test_add_ignore_is_so_narrow_that_new_faults_still_show():
    data = xml("stray", "<title>a<b/>c</title>", "<sm-arch>SM_98</sm-arch> <!--why-->")
    ignored, left = si.lint_bytes(data, add_ignore=True)
    assert (left, si.loads(ignored)) == ([], si.loads(data))
    assert b"</sm-arch> <!-- samplesinfo: ignore spelling, arch-unknown --> <!--why-->" in ignored
    worse = ignored.replace(b"</entry>", b"<owner/><sm-arch>sm99</sm-arch></entry>")
    assert [finding.rule for finding in si.lint_bytes(worse)[1]] == ["schema", "arch-unknown"]


def test_an_ignored_empty_list_passes_once_it_is_filled():
    path = sample("a")
    assert si.lint(add_ignore=True) == []
    si.bump_arch(add="sm90")
    assert (si.lint(), si.load(path).sm_archs) == ([], ["sm90"])


@given(descriptors.documents_with_archs | descriptors.documents(), st.booleans())
def test_add_ignore_leaves_no_finding_and_changes_no_value(messy, fix):
    before = si.lint_bytes(messy.data, fix=fix)[0]
    ignored, left = si.lint_bytes(messy.data, fix=fix, add_ignore=True)
    assert left == []
    assert si.loads(ignored) == si.loads(before)
    assert si.lint_bytes(ignored, fix=fix, add_ignore=True) == (ignored, [])


def test_minspec_is_no_finding_beside_a_policy():
    assert found(xml(FLAT, policy(exclude="5.0"), *sms(20, 50)), "arch-policy") == [
        "6:3 arch-policy sm50 is listed, but the policy excludes 5.0; remove it or widen the policy"
    ]


def test_only_the_part_of_a_title_that_is_in_cdata_may_hold_one_escape():
    outside = xml("<title>a &amp;lt;<![CDATA[b]]></title>")
    inside = xml("<title><![CDATA[a &lt;]]>b</title>")
    assert [len(found(data, "double-escaped")) for data in (outside, inside)] == [1, 0]


def test_removing_an_unused_comment_from_a_value_keeps_its_blanks():
    comment = "<!-- samplesinfo: ignore-file duplicate -->"
    fixed, _ = si.lint_bytes(xml(f"<title>a {comment} b</title>"), select="unused-ignore", fix=True)
    assert fixed == xml("<title>a  b</title>")


@pytest.mark.parametrize("line", ['<title k:a="1">a</title>', "<k:a xmlns:k='urn:k'/>"])
def test_a_prefixed_name_is_a_finding_and_does_not_block_an_edit(line):
    assert found(xml(line), "schema")
    entry = si.loads(xml(line))
    entry.add_arch("sm90")
    assert si.loads(si.dumps(entry)) == entry


@pytest.mark.parametrize("level", ["Basic", " basic ", ""])
def test_a_misspelled_attribute_is_for_spelling_and_not_for_schema(level):
    data = xml(f'<keyconcepts><concept level="{level}">a</concept></keyconcepts>')
    assert (found(data, "schema"), len(found(data, "spelling"))) == ([], 1)


@pytest.mark.parametrize(
    ("makefile", "archs"),
    [
        pytest.param("\nSMS ?= 75 80\nSMS += 86\n", ["sm75", "sm80", "sm86"], id="with an append"),
        pytest.param("\nSMS := 80\n", ["sm80"], id="not plain"),
        pytest.param("\nSMS ?= 50\n", [], id="against the policy"),
        pytest.param("# SamplesInfo: ignore\nSMS ?= 80\n", [], id="ignored"),
        pytest.param("\nSMS ?= 80\nA = $(foreach n,$(SMS),sm_$(n))\n", ["sm80"], id="in a loop"),
        pytest.param("ifdef NO_END\nSMS ?= 80\n", [], id="in a broken Makefile"),
        pytest.param("\nSMS ?= 108\nFLAGS = -DNUM_SMS=$(SMS)\n", [], id="a count of processors"),
    ],
)
def test_an_empty_list_is_called_fixable_only_if_the_fix_fills_it(makefile, archs):
    path = sample("a", policy(from_="7.0"))
    put("a/Makefile", makefile)
    assert [each.fixable for each in si.lint(select="arch-empty")] == [bool(archs)]
    si.lint(select="arch-empty", fix=True)
    assert si.load(path).sm_archs == archs


def test_a_list_that_only_looks_restorable_is_left_and_holds_up_no_other_fix():
    path = sample("a", *box("keywords", "<keyword>a</keyword>", "<keyword>a</keyword>"))
    put("a/Makefile", "ifdef NO_END\nSMS ?= 80\nA = $(foreach n,$(SMS),sm_$(n))\n")
    findings = si.lint(select="arch-empty,duplicate", fix=True)
    assert [(each.rule, each.fixable) for each in findings] == [("arch-empty", False)]
    assert (si.load(path).sm_archs, si.load(path).keywords) == ([], ["a"])


@pytest.mark.parametrize(
    ("rule", "lines"),
    [
        pytest.param("arch-empty", [], id="arch-empty"),
        pytest.param("arch-missing", [], id="arch-missing"),
        pytest.param("arch-missing", [FLAT], id="arch-missing in a flat file"),
    ],
)
def test_the_archs_setting_does_not_narrow_a_sample_that_has_lost_its_list(rule, lines):
    path = sample("a", *lines)
    put("a/Makefile", "SMS ?= 75 86\n")
    put("samplesinfo.toml", 'archs = ["sm120"]\n')
    assert si.lint(select=rule, fix=True) == []
    assert si.load(path).sm_archs == ["sm75", "sm86", "sm120"]
