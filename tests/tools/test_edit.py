"""`edit`, in the library and as a command."""

import dataclasses
import json
from pathlib import Path

import pytest

import samplesinfo as si
from samplesinfo.reflect import leaf_fields
from tests.support.helpers import FIXTURES, NAME, policy, put, sample, sms, snapshot, xml

EVERYTHING = FIXTURES / "valid/every-element.xml"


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
