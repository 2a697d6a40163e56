"""`list`, `edit`, `new`, and entries as JSON."""

import json
from pathlib import Path

import pytest

import samplesinfo as si
from samplesinfo.reflect import leaf_fields
from tests.support import FIXTURES, NAME, policy, put, sample, sms, snapshot, xml

EVERYTHING = FIXTURES / "valid/every-element.xml"


@pytest.mark.parametrize(
    ("flags", "folders"),
    [
        ("--arch sm80", ["boxBlur", "tileProduct"]),
        ("--arch 35,75", ["boxBlur"]),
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
    assert (status, err) == (0, f"{len(folders)} of 3 samples.\n")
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
    assert cli(f"edit {flags}").err == "0 files changed, 1 already right.\n"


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
