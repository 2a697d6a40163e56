"""`build-drift`: build files that differ from their descriptor."""

import re

import pytest

import samplesinfo as si
from samplesinfo.builds.highest_sm import CORRECTED
from tests.support.build_files import CMAKE, CODE
from tests.support.helpers import policy, put, sample, sms, snapshot

SECTION = "## Supported SM Architectures\n\n{}## Next\n".format


@pytest.mark.parametrize("flags", ["--fix", "--diff"])
def test_a_lost_list_comes_back_from_the_build_files_and_goes_on_to_the_readme(flags, cli):
    sample("a", policy(from_="6.0"))
    put("a/Makefile", "SMS ?= 50 80 90\n")
    put("a/README.md", SECTION("").replace("\n", "\r\n"))
    out = cli(f"lint {flags} --select arch-empty,build-drift").out
    result = out if flags == "--diff" else b"".join(snapshot().values()).decode()
    assert re.findall(r"<sm-arch>(\w+)", result) == ["sm80", "sm90"]
    assert re.search(r"\[SM 8\.0 ]\(\S+\)  \[SM 9\.0 ]\(\S+\)\r\n", result)


@pytest.mark.parametrize(
    ("name", "before", "after", "left"),
    [
        pytest.param("Makefile", "SMS ?= 80\n", "SMS ?= 80 120\n", [], id="a lacking SM"),
        pytest.param(
            "Makefile",
            "SMS ?= 50 75 80\n",
            "SMS ?= 50 75 80 120\n",
            ["this list builds sm75"],
            id="a surplus SM",
        ),
        pytest.param("Makefile", "SMS ?=\n", "SMS ?=\n", [], id="an empty list"),
        pytest.param(
            "Makefile",
            "SMS ?= 80\nHIGHEST_SM := $(lastword $(sort $(SMS)))\n",
            f"SMS ?= 80 120\nHIGHEST_SM := {CORRECTED}\n",
            [],
            id="HIGHEST_SM",
        ),
        pytest.param(
            "CMakeLists.txt", CMAKE("80"), CMAKE("80 87 120"), [], id="CMake takes Tegra SMs"
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("87 120 120f"),
            CMAKE("80 87 120 120f"),
            ["nvcc refuses", "this list builds"],
            id="a clash",
        ),
        pytest.param(
            "README.md",
            SECTION("[SM 7.5](u) [SM 8.0](u)\n"),
            SECTION("[SM 8.0](u) [SM 8.7](u) [SM 12.0](u)\n"),
            [],
            id="a README list",
        ),
        pytest.param(
            "README.md",
            SECTION("All.\n"),
            SECTION("All.\n"),
            ["beside the descriptor"],
            id="README prose",
        ),
    ],
)
def test_build_files_follow_the_descriptor_and_never_lose_an_sm(name, before, after, left):
    sample("a", *sms(80, 87, 120), policy(from_="6.0"))
    path = put(f"a/{name}", before)
    messages = sorted(finding.message for finding in si.lint(select="build-drift", fix=True))
    assert path.read_text() == after
    assert all(message.startswith(start) for message, start in zip(messages, left, strict=True))


def test_an_empty_descriptor_never_empties_its_readme():
    sample("a")
    put("a/README.md", SECTION("[SM 8.0](u)\n"))
    before = snapshot()
    assert (len(si.lint(select="build-drift", fix=True)), snapshot()) == (1, before)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("Makefile", "\ufeffSMS ?= \\\n  75 80\n", id="Makefile"),
        pytest.param("CMakeLists.txt", "  " + CMAKE("\n75\n80"), id="CMake"),
        pytest.param(
            "a.vcxproj",
            "<CodeGeneration>\ncompute_75,sm_75;\ncompute_80,sm_80</CodeGeneration>",
            id="Visual Studio",
        ),
        pytest.param("README.md", SECTION("[SM 7.5](u) [SM 8.0](u)\n"), id="README"),
    ],
)
def test_add_ignore_silences_lint_in_a_build_file_but_does_not_stop_a_bump(name, text):
    sample("a", *sms(80))
    path = put(f"a/{name}", text)
    assert len(si.lint(select="build-drift")) == 1
    assert si.lint(select="build-drift", add_ignore=True) == []
    assert (
        re.sub(r" *(#|<!--) samplesinfo: ignore build-drift.*\n", "", path.read_text("utf-8"))
        == text
    )
    assert [outcome.status for outcome in si.bump_arch(add="90", build_files=True)] == [
        "changed"
    ] * 2


@pytest.mark.parametrize(("listed", "in_a_flag"), [("100", "100f"), ("100f", "100")])
def test_lint_finds_a_clash_with_a_flag(listed, in_a_flag):
    put("Makefile", f"SMS = {listed}\n" + CODE(in_a_flag))
    [finding] = si.lint(select="build-drift")
    assert "both sm100 and sm100f" in finding.message


def test_a_project_inside_a_sample_gains_nothing_below_its_own_lowest_sm():
    sample("a", *sms(75, 80, 90))
    path = put("a/third_party/CMakeLists.txt", CMAKE(80))
    assert si.lint(select="build-drift", fix=True) == []
    assert path.read_text() == CMAKE("80 90")


def test_a_comment_in_a_build_file_that_silences_nothing_is_removed():
    sample("a", *sms(75))
    path = put("a/Makefile", "SMS = 75 80\n")
    assert si.lint(select="all", add_ignore=True) == si.lint(select="all") == []
    si.bump_arch(add="sm80")
    assert [finding.rule for finding in si.lint(select="all")] == ["unused-ignore"]
    assert si.lint(select="all", fix=True) == []
    assert path.read_text() == "SMS = 75 80\n"
