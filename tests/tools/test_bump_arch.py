"""`bump-arch` on descriptors."""

import shutil
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import FIXTURES, NAME, must_run, policy, put, sample, sms, snapshot, xml


def test_add_respects_each_policy_and_counts_the_outcomes(samples, cli):
    before = snapshot()
    status, out, err = cli("bump-arch --add sm90 -v")
    assert status == 0
    assert out.splitlines() == [
        f"changed: {Path('boxBlur', NAME)}",
        f"changed: {Path('prefixSum', NAME)}",
        f"skipped by policy: {Path('tileProduct', NAME)}",
    ]
    assert err.startswith("2 files changed, 0 already right, 1 skipped by policy.\nThere are build")
    assert (
        cli("bump-arch --add 9.0").err == "0 files changed, 2 already right, 1 skipped by policy.\n"
    )
    cli("bump-arch --remove sm90")
    assert snapshot() == before


def test_flags_repeat_take_comma_lists_and_mix_with_paths(cli):
    paths = [sample(name, *sms(35, 50, 50, 80)) for name in "ab"]
    cli("bump-arch a --add sm100,sm90a --remove sm35 b --add sm90 --remove SM_50")
    assert [si.load(path).sm_archs for path in paths] == [["sm80", "sm90", "sm90a", "sm100"]] * 2


def test_an_entry_with_no_list_gains_one_line(cli):
    path = put(NAME, xml("<scopes/>", "<title>t</title>"))
    cli("bump-arch --add sm90")
    assert path.read_bytes() == xml("<scopes/>", *sms(90), "<title>t</title>")


def test_it_says_when_it_empties_a_list(cli):
    sample("a", *sms(50))
    status, _, err = cli("bump-arch --remove sm50")
    assert status == 0
    assert f"{NAME}: this leaves its list of SMs empty" in err
    assert "1 list left empty" in err


def test_an_unknown_sm_is_added_with_a_warning(cli):
    path = sample("a", *sms(90))
    status, _, err = cli("bump-arch --add sm130")
    assert (status, si.load(path).sm_archs) == (0, ["sm90", "sm130"])
    assert err.startswith("warning: sm130 is unknown")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "nothing to do"),
        ("--add fast", "'fast' is not an SM"),
        ("--add ''", "'' is not an SM"),
        ("--add sm90 --remove 9.0", "both added and removed"),
        ("--add sm120,sm120f", "refuses machine code for both"),
        ("--toolkit 99", "--toolkit auto"),
        ("--toolkit 12.0 --add sm120", "CUDA 12.0 cannot compile sm120"),
    ],
)
def test_wrong_usage_changes_nothing(flags, message, samples, cli):
    before = snapshot()
    status, _, err = cli(f"bump-arch {flags}")
    assert (status, snapshot()) == (2, before)
    assert message in err


def test_a_bad_file_is_named_and_the_others_go_on(cli):
    put(f"a/{NAME}", "<entry>")
    good = sample("b")
    status, _, err = cli("bump-arch --add sm90 a b absent")
    assert (status, si.load(good).sm_archs) == (2, ["sm90"])
    assert "error: absent: " in err
    assert "1 file changed, 0 already right, 0 skipped by policy, 2 failed." in err


def test_a_fault_elsewhere_in_the_file_does_not_stop_the_change(cli):
    path = sample("a", "<type>app</type>")
    assert cli("bump-arch --add sm90").status == 0
    assert path.read_bytes() == xml(*sms(90), "<type>app</type>", name="a")


def test_check_writes_nothing_and_fails_if_a_file_would_change(samples, cli):
    before = snapshot()
    status, out, _ = cli("bump-arch --add sm90 --check boxBlur")
    assert (status, out) == (1, f"would change: {Path('boxBlur', NAME)}\n")
    assert cli("bump-arch --add sm80 --check boxBlur").status == 0
    assert snapshot() == before


@pytest.mark.skipif(not shutil.which("git"), reason="git is absent")
def test_git_applies_the_patch_with_the_same_result(cli):
    for path in (FIXTURES / "valid").iterdir():
        put(f'tree/{path.stem} é"/{NAME}', path.read_bytes())
    put(f"tree/long/{NAME}", xml(*sms(80), *["<!-- far apart -->"] * 9, *sms(50), *sms(90)))
    before = snapshot("tree")

    status, patch, _ = cli("bump-arch --add sm120 --remove sm80 --diff")
    assert (status, snapshot("tree")) == (0, before)
    must_run("git", "apply", put("all.patch", patch.encode(errors="surrogateescape")))
    patched = snapshot("tree")

    for name, data in before.items():
        put(f"tree/{name}", data)
    cli("bump-arch --add sm120 --remove sm80")
    assert snapshot("tree") == patched != before


def test_toolkit_fits_each_list_and_names_what_needs_a_newer_one(cli):
    old, new = sample("old", *sms(20, 30)), sample("new", *sms(90), policy(from_="9.0"))
    status, _, err = cli("bump-arch --toolkit 11.4 --add sm80")
    assert status == 0
    assert [si.load(path).sm_archs for path in (old, new)] == [["sm35", "sm80"], ["sm90"]]
    assert f"{new}: left alone: needs a newer toolkit" in err


def test_a_renamed_sm_does_not_take_the_old_ones_place(cli):
    path = put(NAME, xml(*sms(100, 101, 103)))
    cli("bump-arch --toolkit 13.0")
    assert path.read_bytes() == xml(*sms(100, 103, 110))


def test_the_function_returns_outcomes_and_prints_nothing(samples, capsys):
    before = snapshot()
    put(f"broken/{NAME}", "")
    changed, broken = si.bump_arch("boxBlur", Path("broken"), add=["sm90"], write=False)
    assert changed.status is si.Status.CHANGED
    assert b"\n+  <sm-arch>sm90</sm-arch>\n" in changed.diff
    assert (broken.status, broken.error.line) == (si.Status.FAILED, 1)
    assert snapshot().items() >= before.items()
    assert capsys.readouterr() == ("", "")


def test_the_function_refuses_to_do_nothing():
    with pytest.raises(si.SamplesInfoError, match="nothing to do; pass add"):
        si.bump_arch("sm90")
