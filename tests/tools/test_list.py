"""`list`: its filters, views and formats."""

import csv
import io
import json
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import NAME, policy, put, sample, sms, xml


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


def test_json_has_the_folder_if_it_is_asked_for(cli):
    sample("a")
    assert json.loads(cli("list --fields folder --output-format json").out)[0]["folder"] == "a"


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


def test_the_matrixs_legend_is_code_in_markdown(samples, cli):
    last_line = cli("list --matrix --output-format markdown").out.splitlines()[-1]
    assert last_line == "`+ listed   ! missing   . ruled out by policy`"


def test_list_has_no_summary_if_it_could_read_nothing(cli):
    put(NAME, "<")
    assert "0 of 0" not in cli("list").err
