"""`list`, `edit`, `new`, and entries as JSON."""

import csv
import dataclasses
import io
import json
from pathlib import Path

import pytest

import samplesinfo as si
from samplesinfo.reflect import leaf_fields
from tests.support.helpers import FIXTURES, NAME, policy, put, sample, sms, snapshot, xml

EVERYTHING = FIXTURES / "valid/every-element.xml"


@pytest.mark.parametrize(
    ("flags", "folders"),
    [
        ("--arch sm80", ["boxBlur", "tileProduct"]),
        ("--arch 35 --arch 75", ["boxBlur"]),
        ("--arch 20,75", ["boxBlur", "tileProduct"]),
        ("--arch 'sm3*'", ["boxBlur", "prefixSum"]),
        ("--lacks-arch 20,80", ["prefixSum"]),
        ("--api 'cudam*' --library cublas,m", ["boxBlur"]),
        ("--where 'type!=exe'", ["tileProduct"]),
        ("--where 'name != box*,tile*'", ["prefixSum"]),
        ("--platform linux:x86_64", ["boxBlur"]),
        ("--platform linux:arm", []),
        ("""--where 'libraries={"os": "linux"}'""", ["boxBlur"]),
        ("--lacks-arch sm80", ["prefixSum"]),
        ("--api CUDAMALLOC", ["boxBlur"]),
        ("--library cublas", ["tileProduct"]),
        ("--dependency MPI", []),
        ("--keyword scan --keyword Sum", ["prefixSum"]),
        ("--keyword scan --arch sm80", []),
        ("--platform Linux", ["boxBlur"]),
        ("--platform x86_64", ["boxBlur"]),
        ("--where type=exe", ["boxBlur", "prefixSum"]),
        ("--where supported_sm_architectures.from=7.5", ["tileProduct"]),
        ("""--where 'libraries={"name": "m", "os": "linux"}'""", ["boxBlur"]),
    ],
)
def test_filters(flags, folders, samples, cli):
    status, out, err = cli(f"list --output-format paths {flags}")
    assert (status, err.splitlines()[-1]) == (0, f"{len(folders)} of 3 samples.")
    assert [Path(line).parent.name for line in out.splitlines()] == folders


def test_json_holds_each_path_and_whole_entry(samples, cli):
    listed = json.loads(cli("list --output-format json").out)
    entries = [(Path(item["path"]), si.Entry.from_dict(item["entry"])) for item in listed]
    assert entries == list(si.search())
    assert json.loads(cli("list --output-format json --arch sm20").out) == []


def test_the_table_shows_a_name_as_text(cli):
    put(NAME, xml(name="a\x9b\nb"))
    assert cli("list").out.splitlines()[1].split() == ["a\\x9b\\nb", "none", "."]


def test_the_matrix_groups_rows_and_tells_missing_from_ruled_out(cli):
    for name in "ab":
        sample(name, *sms(50, 80))
    sample("c", policy(from_="6.0"))
    assert cli("list --matrix").out.splitlines()[:3] == [
        "50  80  Count  Samples",
        "+   +   2      a, b",
        ".   !   1      c",
    ]
    archs, rows = si.arch_matrix((entry for _, entry in si.search()), also="sm90")
    assert archs == ["sm50", "sm80", "sm90"]
    assert rows[1] == (["c"], ("ruled out by policy", "missing", "missing"))


@pytest.mark.parametrize(
    ("flags", "field", "value"),
    [
        ("--set 'title=a=b <c>'", "title", "a=b <c>"),
        ("--set Nsight-Eclipse=False", "nsight_eclipse", False),
        ("--set keywords=a,b --set keywords=c", "keywords", ["a,b", "c"]),
        ("--add keywords=all --add keywords=b", "keywords", ["all", "b"]),
        ("--add sm-arch=sm_120,sm90 --remove sm_archs=90a", "sm_archs", ["sm90", "sm100", "sm120"]),
        ("--remove libraries=Metal --add libraries=m", "libraries", [si.Library(name="m")]),
        ("--set 'scopes=1: Basics'", "scopes", [si.Scope(level=1, topic="Basics")]),
        ("--remove supported_envs.env=linux", "supported_envs", si.SupportedEnvs(safe=True)),
        ("--unset sources", "sources", si.Sources()),
        ("--unset type", "type", None),
        (
            "--unset supported_envs --add supported_envs.env=qnx:arm",
            "supported_envs",
            si.SupportedEnvs(env=[si.Env(arch="arm", platform="qnx")]),
        ),
        (
            """--set 'keyconcepts={"text": "a", "level": "basic"}'""",
            "keyconcepts",
            [si.Concept(text="a", level="basic")],
        ),
    ],
)
def test_edit(flags, field, value, cli):
    path = put(NAME, EVERYTHING.read_bytes())
    expected = si.load(path)
    setattr(expected, field, value)
    assert cli(f"edit {flags}").err == "1 file changed, 0 already right.\n"
    assert path.read_bytes() == si.dumps(expected)
    assert cli(f"edit {flags}").err.endswith("0 files changed, 1 already right.\n")


@pytest.mark.parametrize("name", leaf_fields(si.Entry))
def test_every_field_can_be_set_and_asked_for_by_its_name(name, cli):
    group, _, key = name.rpartition(".")
    whole = si.load(EVERYTHING).to_dict()
    value = (whole[group] if group else whole)[key]
    item = value[0] if isinstance(value, list) else value
    text = (
        "3:Linear Algebra"
        if name == "scopes"
        else item
        if isinstance(item, str)
        else json.dumps(item)
    )
    put(NAME, xml(name="other"))
    assert cli(f"list --where '{name}={text}'").err == "0 of 1 sample.\n"
    assert cli(f"edit --set '{name}={text}'").status == 0
    assert cli(f"list --where '{name}={text}'").err == "1 of 1 sample.\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "nothing to do"),
        ("--set titel=a", "unknown field 'titel'; did you mean 'title'?"),
        ("--add driver=a", "did you mean 'cuda_api_list.driver'?"),
        ("--set title", "write FIELD=VALUE"),
        ("--set title=", "use --unset"),
        ("--set type=app", "type: 'app' is not allowed"),
        ("--set 'title=a\x01'", "title: XML cannot hold"),
        ("--set sources=a", "sources is a group of fields"),
        ("--add title=a", "holds a single value"),
        ("--unset name", "name is required"),
        ("--add compilations=a", "as JSON"),
        ("--add 'libraries={'", "not valid JSON"),
        ("""--add 'libraries={"nam": "m"}'""", "did you mean 'name'?"),
    ],
)
def test_a_wrong_edit_stops_before_any_file_changes(flags, message, samples, cli):
    before = snapshot()
    status, _, err = cli(f"edit {flags}")
    assert (status, snapshot()) == (2, before)
    assert message in err


def test_edit_takes_filters_and_names_a_file_that_cannot_hold_the_value(samples, cli):
    status, _, err = cli("edit --add keywords=a,b --arch sm35")
    assert status == 2
    assert f"{Path('prefixSum', NAME)}: keywords: the flat layout" in err
    assert [entry.name for _, entry in si.search(where=si.matching(keyword="a,b"))] == ["boxBlur"]


def test_edit_says_when_the_policy_keeps_an_sm_out(samples, cli):
    assert "1 skipped by policy" in cli("edit --add sm_archs=sm90").err


def test_an_sm_is_added_under_the_policy_that_the_same_edit_gives(cli):
    path = put(NAME, xml(policy(include="8.0")))
    cli("edit --add sm_archs=sm90 --add supported_sm_architectures.include=9.0")
    assert si.load(path).sm_archs == ["sm90"]


def test_the_edit_function(samples):
    before = snapshot()
    chosen = si.matching(library="cublas")
    outcomes = si.edit(lambda entry: entry.keywords.clear(), where=chosen, write=False)
    assert [outcome.status for outcome in outcomes] == ["not selected"] * 2 + ["changed"]
    assert b"\n-    <keyword>matrix</keyword>\n" in outcomes[2].diff
    assert snapshot() == before


def test_new_takes_the_folders_name_and_main_file_and_passes_lint(cli):
    put("samplesinfo.toml", 'archs = ["sm90", "sm80"]')
    put("a&b/a&b.cu", "__global__ void kernel() {}")
    put("a&b/src/host.cpp", "int main() {}")
    assert cli("new 'a&b'").status == 0
    entry = si.load(f"a&b/{NAME}", strict=True)
    assert (entry.name, entry.primary_file) == ("a&b", "src/host.cpp")
    assert entry.sm_archs == ["sm80", "sm90"]
    assert si.lint() == []


@pytest.mark.parametrize(
    ("flags", "first", "last"),
    [("--arch 100,80", "sm80", "sm100"), ("--toolkit 11.0", "sm35", "sm80"), ("", "sm75", "sm121")],
)
def test_new_takes_its_sms_from_the_flags(flags, first, last, cli):
    cli(f"new deep/er {flags}")
    archs = si.load(f"deep/er/{NAME}").sm_archs
    assert (archs[0], archs[-1], si.lint()) == (first, last, [])


def test_new_never_overwrites(cli):
    put("a/nsighteclipse.xml", "mine")
    status, _, err = cli("new a")
    assert (status, snapshot()) == (2, {"a/nsighteclipse.xml": b"mine"})
    assert "exists already" in err


@pytest.mark.parametrize(
    ("plain", "message"),
    [
        ({}, "name: a value is required"),
        ({"name": "a", "titel": "b"}, "did you mean 'title'"),
        ({"name": "a", "keywords": "b"}, "keywords: expected a list"),
        ({"name": "a", "type": "app"}, "type: expected 'exe' or"),
        ({"name": "a", "sm_archs": ["x"]}, r"sm_archs\[0\]: 'x' is not an SM"),
        ({"name": "a", "scopes": [{"level": True, "topic": "b"}]}, r"scopes\[0\].level: expected"),
        ({"name": "a", "sources": []}, "sources: expected an object"),
    ],
)
def test_from_dict_names_the_field_that_is_wrong(plain, message):
    with pytest.raises(si.ValidationError, match=message):
        si.Entry.from_dict(plain)


def test_a_filter_that_finds_nothing_suggests_a_value_in_use(samples, cli):
    assert "no sample has 'cublass'; did you mean 'cublas'?" in cli("list --library cublass").err
    assert "did you mean" not in cli("list --library cublas --keyword scan").err


def test_chosen_fields_in_each_format(cli):
    library = "<libraries><library os='linux'>GL</library><library>m</library></libraries>"
    sample("a_b", library, *sms(80, 90), '<title>=1|*2*, "x"\n&lt;b></title>')
    command = "list --fields folder,sm_archs --fields libraries,title --output-format"
    assert list(csv.reader(io.StringIO(cli(f"{command} csv").out))) == [
        ["folder", "sm_archs", "libraries", "title"],
        ["a_b", "sm80 sm90", "GL (os=linux); m", '\'=1|*2*, "x"\n<b>'],
    ]
    assert cli(f"{command} markdown").out.splitlines()[1:] == [
        "|---|---|---|---|",
        r'| a_b | sm80 sm90 | GL (os=linux); m | =1\|\*2\*, "x"<br>\<b\> |',
    ]
    [listed] = json.loads(cli("list --fields name,sources.ignore --output-format json").out)
    assert listed["entry"] == {"name": "a_b", "sources": {"ignore": []}}


def test_the_matrix_as_csv_has_words_and_every_name(cli):
    sample("a", *sms(80))
    sample("b", *sms(80))
    out = cli("list --matrix --lacks-arch sm90 --output-format csv").out
    assert out == '80,90,Count,Samples\nlisted,missing,2,"a, b"\n'


def test_count_puts_spellings_side_by_side(cli):
    for name, words in {"a": "GL GL CUDA", "b": "GL CUDA", "c": "gl"}.items():
        sample(
            name, "<keywords>", *(f"<keyword>{w}</keyword>" for w in words.split()), "</keywords>"
        )
    out = cli("list --count keywords --output-format csv").out
    assert out.split() == ["keywords,Samples", "GL,2", "gl,1", "CUDA,2"]


def test_a_flat_file_without_the_marker_is_found_as_offered_in_eclipse(cli):
    path = put(NAME, xml("<no-nsight-eclipse/>", "<video/>"))
    assert cli("list --where nsight_eclipse=true").err.endswith("0 of 1 sample.\n")
    cli("edit --set nsight_eclipse=true")
    assert path.read_bytes() == xml("<video/>")
    assert cli("list --where nsight_eclipse=true").err == "1 of 1 sample.\n"


def box(tag, *items):
    return [f"<{tag}>", *items, f"</{tag}>"]


GL = "<library os='linux' x='1'>{}</library> <!--viewer-->".format
ENV = "<env><arch>{}</arch><platform>{}</platform></env>".format
SM = "<sm-arch>{}</sm-arch> <!--note-->".format


@pytest.mark.parametrize(
    ("before", "flags", "after"),
    [
        (box("libraries", GL("gl")), "--replace libraries gl GL", box("libraries", GL("GL"))),
        (
            box("libraries", GL("a")),
            "--replace libraries a b --replace libraries b c",
            box("libraries", GL("c")),
        ),
        (
            box("libraries", GL("a")),
            """--replace libraries a '{"os": "qnx"}'""",
            box("libraries", GL("a").replace("linux", "qnx")),
        ),
        (
            box("libraries", GL("a")),
            "--remove libraries=a --add libraries=b",
            box("libraries", "<library>b</library>"),
        ),
        (box("libraries", GL("a")), "--set libraries=b", box("libraries", "<library>b</library>")),
        (box("libraries", GL("a")), """--remove 'libraries={"os": "linux"}'""", box("libraries")),
        ([SM("sm101")], "--replace sm_archs 101 110", [SM("sm110")]),
        (
            box(
                "supported_envs", ENV("arm", "windows7"), ENV("arm", "qnx"), ENV("ppc64le", "linux")
            ),
            "--remove supported_envs.env=Windows:arm --remove supported_envs.env=ppc64le",
            box("supported_envs", ENV("arm", "qnx")),
        ),
        (
            box("supported_envs", ENV("linux", "sbsa")),
            "--replace supported_envs.env sbsa aarch64 --add supported_envs.env=ppc64le",
            box(
                "supported_envs",
                ENV("linux", "aarch64"),
                "<env>\n    <arch>ppc64le</arch>\n  </env>",
            ),
        ),
        (["<type>app</type>"], "--set type=exe", ["<type>exe</type>"]),
        (["<type>app</type>"], "--replace type app exe", ["<type>exe</type>"]),
        (["<type>app</type>", SM("fast")], "--unset type", [SM("fast")]),
        ([SM("fast"), *sms(80)], "--remove sm_archs=fast", sms(80)),
        (
            box("keyconcepts", "<concept level='hard'>a</concept>"),
            """--replace keyconcepts a '{"level": "advanced"}'""",
            box("keyconcepts", "<concept level='advanced'>a</concept>"),
        ),
    ],
)
def test_what_an_edit_keeps_and_repairs(before, flags, after, cli):
    path = put(NAME, xml(*before))
    assert cli(f"edit {flags}").status == 0
    assert path.read_bytes() == xml(*after)


def test_edit_gives_a_name_to_a_file_that_lacks_one(cli):
    path = put(NAME, "<entry><type>exe</type></entry>")
    cli("edit --set name=a")
    assert path.read_text() == "<entry><name>a</name><type>exe</type></entry>"


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--remove keywords=ALL", 0, "has 'all', which differs from 'ALL' only in letter case"),
        ("--remove sm_archs=fast", 2, "'fast' is not an SM"),
        ("--add sm_archs=sm100f", 1, "--remove sm100"),
    ],
)
def test_edit_says_why_it_changed_nothing(flags, status, message, cli):
    path = put(NAME, EVERYTHING.read_bytes())
    run = cli(f"edit {flags}")
    assert (run.status, path.read_bytes()) == (status, EVERYTHING.read_bytes())
    assert message in run.err


@pytest.mark.parametrize(
    "change",
    [
        lambda entry: dataclasses.replace(entry, title="b"),
        lambda _: si.Entry(name="demo", title="b"),
    ],
)
def test_an_entry_that_the_function_returns_is_written_as_an_edit(change):
    path = put(NAME, xml("<title>a</title> <!--kept-->"))
    si.edit(change)
    assert path.read_bytes() == xml("<title>b</title> <!--kept-->")


def test_new_takes_several_folders_their_build_files_and_a_siblings_settings(cli):
    paths = "<includepaths><path>./</path><path>..\\Common</path></includepaths>"
    sample("old", "<cflags><flag>-O3</flag></cflags>", paths, *sms(50), "<title>Old</title>")
    put("a/Makefile", "ifeq ($(TARGET_ARCH),aarch64)\nSMS ?= 87\nelse\nSMS ?= 80 90\nendif\n")
    put("Common/helper.h", "")
    status, _, err = cli("new old a deep/b --like old")
    a, b = si.load(f"a/{NAME}"), si.load(f"deep/b/{NAME}")
    assert (status, err.count("Created the folder")) == (2, 1)
    assert (a.title, a.cflags, a.sm_archs, b.sm_archs) == (
        "a",
        ["-O3"],
        ["sm80", "sm87", "sm90"],
        ["sm50"],
    )
    assert [each.path for each in (*a.includepaths, *b.includepaths)] == [
        *["./", "..\\Common"],
        *["./", "../../Common"],
    ]
    assert si.lint(select="all") == []


def test_replace_takes_compiler_flags_but_not_the_commands_own(cli):
    path = sample("a", "<cflags><flag>--std=c++11</flag><flag>-O2</flag></cflags>")
    assert cli("edit --replace cflags -O2 --diff").status == 2
    assert cli("edit --replace cflags --std=c++11 --std=c++17 --replace cflags -O2 -O3").status == 0
    assert si.load(path).cflags == ["--std=c++17", "-O3"]


@pytest.mark.parametrize(("flags", "title"), [("--set title=c", "c"), ("--unset title", None)])
def test_edit_repairs_a_second_single_element(flags, title, cli):
    path = sample("a", "<title>a</title>", "<title>b</title>")
    assert cli("edit --add keywords=k").status == 2
    assert cli(f"edit {flags}").status == 0
    assert si.load(path).title == title


def test_replace_sees_what_an_absent_flat_element_stands_for(cli):
    path = sample("a", "<minspec>SM 2.0</minspec>")
    cli("edit --replace nsight_eclipse true false")
    assert si.load(path).nsight_eclipse is False


def test_a_removal_that_matches_nowhere_gets_a_warning(cli):
    sample("a", "<keywords><keyword>scan</keyword></keywords>")
    assert "no sample has 'scna' in keywords" in cli("edit --remove keywords=scna").err


def test_set_lists_an_sm_once(cli):
    path = sample("a")
    cli("edit --set sm_archs=sm90,9.0")
    assert si.load(path).sm_archs == ["sm90"]


def test_json_has_the_folder_if_it_is_asked_for(cli):
    sample("a")
    assert json.loads(cli("list --fields folder --output-format json").out)[0]["folder"] == "a"


def test_new_copies_a_siblings_policy_only_if_that_admits_its_sms():
    sample("old", *sms(80), policy(from_="8.0"))
    assert si.load(si.new("a", like="old")).supported_sm_architectures.from_ == "sm80"
    assert si.load(si.new("b", like="old", archs="75")).supported_sm_architectures.from_ is None


def test_new_takes_a_descriptors_path_for_its_folder_but_not_an_empty_name(cli):
    assert cli(f"new a/{NAME}").status == 0
    assert si.load(f"a/{NAME}").name == "a"
    assert cli("new ''").status == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("list --keyword ''", "keywords: the value is empty"),
        ("list --platform :", "name a platform or a CPU"),
        ("list --library {}", "the object is empty"),
        ("list --output-format paths --count keywords", "paths has no columns"),
        ("edit --remove 'libraries={\"colour\": 1}'", "unknown field 'colour'"),
    ],
)
def test_a_value_or_view_that_makes_no_sense_is_refused(line, message, samples, cli):
    status, out, err = cli(line)
    assert (status, out, message in err) == (2, "", True)


def test_counts_as_json_and_a_scope_by_its_topic(cli):
    sample("a", "<scopes><scope>3:Linear Algebra</scope></scopes>")
    counts = cli("list --count scopes --where 'scopes=linear*' --output-format json").out
    assert json.loads(counts) == [{"value": "3:Linear Algebra", "samples": 1}]


def test_replace_warns_of_a_duplicate_and_keeps_to_the_policy(cli):
    keywords = "<keywords><keyword>a</keyword><keyword>b</keyword></keywords>"
    path = sample("a", keywords, *sms(80), policy(exclude="9.0"))
    err = cli("edit --replace keywords a b --replace sm_archs sm80 sm90").err
    assert "keywords now has 'b' twice" in err
    assert (si.load(path).keywords, si.load(path).sm_archs) == (["b", "b"], ["sm80"])


def test_edit_suggests_a_filters_value_and_repairs_only_what_is_selected(cli):
    sample("a", "<keywords><keyword>matrix</keyword></keywords>", "<type>app</type>")
    before = snapshot()
    status, _, err = cli("edit --set type=exe --keyword matirx")
    assert (status, snapshot()) == (2, before)
    assert "did you mean 'matrix'?" in err


def test_the_matrixs_legend_is_code_in_markdown(samples, cli):
    last_line = cli("list --matrix --output-format markdown").out.splitlines()[-1]
    assert last_line == "`+ listed   ! missing   . ruled out by policy`"


def test_list_has_no_summary_if_it_could_read_nothing(cli):
    put(NAME, "<")
    assert "0 of 0" not in cli("list").err
