"""Which files a command sees, and under which settings."""

import os
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support import NAME, needs_posix, put, sample, sms, xml


def found(*paths):
    return [path.as_posix() for path in si.find(*paths)]


def test_folders_are_searched_in_order_in_any_letter_case_but_not_hidden_ones():
    for path in (f"b/{NAME}", "a/x/NSIGHTECLIPSE.XML", f".git/{NAME}", "a/other.xml"):
        put(path, xml())
    assert found() == ["a/x/NSIGHTECLIPSE.XML", f"b/{NAME}"]
    assert found("a/other.xml", ".git") == ["a/other.xml", f".git/{NAME}"]


@pytest.mark.parametrize("command", ["bump-arch --add sm90", "lint", "list", "edit --unset title"])
def test_finding_no_file_is_an_error(command, cli):
    status, _, err = cli(command)
    assert status == 2
    assert f"no {NAME} found in ." in err


def test_find_raises_for_a_bad_path_or_hands_it_over():
    with pytest.raises(si.SamplesInfoError, match="absent: No such file"):
        found("absent")
    errors = []
    assert list(si.find("absent", sample("a"), on_error=errors.append)) == [Path("a", NAME)]
    assert [error.path for error in errors] == ["absent"]


@needs_posix
def test_a_file_reached_by_two_paths_counts_once():
    sample("a")
    os.mkdir("b")
    os.symlink(f"../a/{NAME}", f"b/{NAME}")
    os.symlink("a", "alias")
    assert found() == [f"a/{NAME}"]
    assert found("b") == [f"b/{NAME}"]
    assert len(found(".", "a", "alias", "b", f"./a/../a/{NAME}")) == 1


@needs_posix
def test_loops_of_links_and_pipes_do_not_hang(cli):
    sample("a")
    os.symlink("..", "a/up")
    os.symlink(NAME, NAME)
    os.mkdir("b")
    os.mkfifo(f"b/{NAME}")
    status, _, err = cli("bump-arch --add sm90")
    assert status == 2
    assert "Too many levels of symbolic links" in err
    assert "1 file changed" in err


@needs_posix
def test_a_very_deep_tree_is_searched():
    folder = "."
    for _ in range(600):
        os.mkdir(folder := f"{folder}/d")
    path = sample(folder)
    assert [outcome.status for outcome in si.bump_arch(add="90", build_files=True)] == ["changed"]
    assert [outcome.status for outcome in si.bump_arch(path, add="90")] == ["already right"]
    path.unlink()
    os.removedirs(folder[2:])


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("old", ["a/new"]),
        ("./old/", ["a/new", "a/old"]),
        ("a/*", ["old"]),
        ("**/ol?", ["a/new"]),
        ("a\\\\old", ["a/new", "old"]),
    ],
)
def test_exclude(pattern, left):
    for folder in ("a/new", "a/old", "old"):
        sample(folder)
    put("samplesinfo.toml", f'exclude = ["{pattern}"]')
    assert found() == [f"{folder}/{NAME}" for folder in left]


@pytest.mark.parametrize("command", ["bump-arch --add sm90", "lint", "list", "edit --unset title"])
def test_exclude_holds_for_every_command_and_for_a_named_file(command, cli):
    put("pyproject.toml", '[tool.samplesinfo]\nexclude = ["old"]')
    path = put(f"old/{NAME}", "not XML")
    assert cli(f"{command} {path.as_posix()}").status == 0


def test_excluded_folders_do_not_hide_that_nothing_was_found(cli):
    put("samplesinfo.toml", 'exclude = ["build"]')
    os.mkdir("build")
    assert cli("lint").status == 2


@needs_posix
def test_a_link_to_an_excluded_file_is_taken():
    put("samplesinfo.toml", 'exclude = ["vendor"]')
    os.symlink(sample("vendor"), NAME)
    assert found() == [NAME]


def test_the_nearest_settings_hold():
    put("samplesinfo.toml", '\ufeffarchs = ["sm90"]\r\n')
    put("pyproject.toml", '[tool.samplesinfo]\narchs = ["sm50"]')
    put("a/pyproject.toml", '[project]\ndependencies = ["samplesinfo"]')
    put("b/pyproject.toml", "[tool.samplesinfo]\narchs = [100]")
    for folder in ("a/x", "b/x"):
        sample(folder, *sms(80))
    assert [finding.message.split()[0] for finding in si.lint()] == ["sm90", "sm100"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('arch = ["sm90"]', "unknown setting 'arch'; did you mean 'archs'?"),
        ('archs = ["fast"]', "archs: 'fast' is not an SM"),
        ("archs = true", "archs: expected a list of strings"),
        ('toolkit = "99.0"', "toolkit: toolkit 99.0 is newer"),
        ('build-files = "yes"', "build-files: expected true or false"),
        ("archs = [", "not valid TOML"),
        pytest.param("archs = " + "9" * 5000, "not valid TOML", id="long number"),
    ],
)
def test_bad_settings_stop_every_edit(text, message, cli):
    put("samplesinfo.toml", text)
    path = sample("a")
    status, _, err = cli("bump-arch --add sm90")
    assert (status, si.load(path).sm_archs) == (2, [])
    assert f"samplesinfo.toml: {message}" in err
