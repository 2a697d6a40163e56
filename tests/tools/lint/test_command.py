"""`lint`: its flags, formats and exit codes."""

import json

import pytest

from tests.support.helpers import NAME, needs_posix, put, sms, xml

MISSPELT = xml("<sm-arch>SM_90</sm-arch>", name="a")
CLEAN = xml(*sms(90), name="a")
MESSAGE = "<sm-arch> is spelled 'SM_90'; write 'sm90'"


@pytest.fixture
def faulty(monkeypatch):
    path = put(f"a/{NAME}", MISSPELT).resolve()
    monkeypatch.chdir("a")
    return path


def test_a_finding_fails_and_the_summary_says_what_to_run(faulty, cli):
    assert cli("lint") == (
        1,
        f"{NAME}:3:3: spelling {MESSAGE}\n",
        "Checked 1 file: 1 finding. Run with --fix to fix 1.\n",
    )


def test_fix_succeeds_when_nothing_remains(faulty, cli):
    assert cli("lint --fix") == (0, "", "Checked 1 file: 1 finding fixed, 0 left.\n")
    assert faulty.read_bytes() == CLEAN
    assert cli("lint") == (0, "", "Checked 1 file: no findings.\n")


@pytest.mark.parametrize("flags", ["--diff", "--fix --diff", "--fix --check"])
def test_diff_and_check_write_nothing(flags, faulty, cli):
    status, out, _ = cli(f"lint {flags}")
    assert (status, faulty.read_bytes()) == (1, MISSPELT)
    assert out.startswith(f"--- a/{NAME}") == ("--diff" in flags)


def test_json(faulty, cli):
    assert json.loads(cli("lint --output-format json").out) == [
        {
            "path": NAME,
            "line": 3,
            "column": 3,
            "rule": "spelling",
            "message": MESSAGE,
            "fixable": True,
        }
    ]
    assert json.loads(cli("lint --output-format json --ignore spelling").out) == []


@needs_posix
def test_a_github_annotation_keeps_the_users_text_as_text(cli):
    put(f"a,b:\n::c/{NAME}", xml("<type>100%\n::error::x</type>"))
    [line] = cli("lint --output-format github --select schema").out.splitlines()
    assert line.startswith(f"::error file=a%2Cb%3A%0A%3A%3Ac/{NAME},line=3,col=3,title=schema::")
    assert "100%25" in line


def test_stdin(cli):
    assert cli("lint -", MISSPELT).out == f"-:3:3: spelling {MESSAGE}\n"
    assert cli("lint --fix -", MISSPELT)[:2] == (0, CLEAN.decode())
    assert f"b/{NAME}:2:3: folder-name" in cli(f"lint --stdin-filename b/{NAME}", CLEAN).out
    assert cli("lint - other.xml", CLEAN).status == 2


def test_stdin_takes_the_settings_of_its_name(cli):
    put("a/samplesinfo.toml", 'ignore = "spelling"\nexclude = "old"')
    assert cli(f"lint --stdin-filename a/{NAME}", MISSPELT).status == 0
    assert cli(f"lint --fix --stdin-filename a/old/{NAME}", b"<").out == "<"


@pytest.mark.parametrize(
    ("settings", "flags", "rules"),
    [
        ("", "--select 'Spelling, arch-order'", ["spelling"]),
        ("", "--ignore spelling --ignore folder-name", ["arch-unknown"]),
        ('select = ["arch-unknown"]', "", ["arch-unknown"]),
        ('ignore = ["spelling"]', "--ignore folder-name", ["arch-unknown"]),
        ('ignore = ["spelling"]', "--select spelling", ["spelling"]),
    ],
)
def test_select_and_ignore(settings, flags, rules, cli):
    put("samplesinfo.toml", settings)
    put(NAME, xml("<sm-arch>SM_98</sm-arch>"))
    assert [line.split()[1] for line in cli(f"lint {flags}").out.splitlines()] == rules


def test_an_unknown_rule_gets_a_suggestion(faulty, cli):
    error = "unknown rule 'arch-ordre'; did you mean 'arch-order'?\n"
    assert cli("lint --select arch-ordre") == (2, "", f"error: {error}")
    put("samplesinfo.toml", 'ignore = ["arch-ordre"]')
    assert cli("lint").err.endswith(f"samplesinfo.toml: {error}")


def test_an_annotation_names_its_file_from_the_top_of_the_repository(faulty, cli):
    put("../.git/HEAD", "")
    assert cli(f"lint --output-format github {NAME}").out == (
        f"::error file=a/{NAME},line=3,col=3,title=spelling::a/{NAME}:3:3: spelling {MESSAGE}\n"
    )


def test_add_ignore_fixes_only_if_asked_to(faulty, cli):
    status, patch, _ = cli("lint --add-ignore --diff")
    assert (status, faulty.read_bytes()) == (1, MISSPELT)
    assert "+  <sm-arch>SM_90</sm-arch> <!-- samplesinfo: ignore spelling -->" in patch
    assert cli("lint --add-ignore") == (0, "", "Checked 1 file: 1 finding ignored, 0 left.\n")
