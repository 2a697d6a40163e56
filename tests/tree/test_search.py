"""Which files a command sees, and under which settings."""

import os
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import (
    NAME,
    must_run,
    needs_git,
    needs_posix,
    policy,
    put,
    sample,
    sms,
    snapshot,
    xml,
)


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
    assert found(f"b/{NAME}") == [f"b/{NAME}"]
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
def test_a_link_to_an_excluded_file_is_left_out_too():
    put("samplesinfo.toml", 'exclude = ["vendor"]')
    os.symlink(sample("vendor"), NAME)
    assert found() == found(NAME) == []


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


@needs_git
def test_a_search_leaves_out_what_git_ignores_but_never_a_tracked_or_named_file(cli):
    put(".gitignore", "vendor/\n*.xml\n!/mine/*.xml\n")
    for folder in ("mine", "tracked", "untracked", "vendor/a", "vendor/b"):
        sample(folder)
    must_run("git", "init", "-q")
    assert found("vendor") == [f"vendor/a/{NAME}", f"vendor/b/{NAME}"]
    must_run("git", "add", "-f", "tracked", "vendor/a")
    assert found() == [f"mine/{NAME}", f"tracked/{NAME}", f"vendor/a/{NAME}"]
    assert found("vendor") == [f"vendor/a/{NAME}", f"vendor/b/{NAME}"]
    assert found("untracked") == []
    assert found(f"untracked/{NAME}") == [f"untracked/{NAME}"]
    assert "left out: untracked (ignored by git)" in cli("list -v").err
    put("samplesinfo.toml", "respect-gitignore = false")
    assert len(found()) == 5


@needs_git
def test_an_ignored_build_file_does_not_come_along_with_its_descriptor():
    put(".gitignore", "Makefile\n")
    makefile = put("a/Makefile", "SMS ?= 80\n")
    must_run("git", "init", "-q")
    si.bump_arch(sample("a", *sms(80)), add="sm90", build_files=True)
    assert makefile.read_text() == "SMS ?= 80\n"


@needs_git
def test_clones_are_searched_but_not_a_repository_inside_one():
    for folder in ("clone", "clone/module"):
        sample(folder)
        must_run("git", "init", "-q", folder)
    assert found() == [f"clone/{NAME}"]
    assert found("clone/module") == [f"clone/module/{NAME}"]


def test_without_an_answer_from_git_reading_warns_and_writing_stops(cli, monkeypatch):
    put(".git/HEAD", "")
    path = sample("a", *sms(80))
    monkeypatch.setenv("PATH", "")
    for command, status, label in (("lint", 0, "warning"), ("bump-arch --add sm90", 2, "error")):
        run = cli(command)
        assert (run.status, run.err.startswith(label)) == (status, True)
        assert "respect-gitignore = false" in run.err
    assert si.load(path).sm_archs == ["sm80"]


def test_installed_packages_are_left_out():
    for folder in ("mine", "env/lib/a", "conda/lib/a", "node_modules/a"):
        sample(folder)
    put("env/pyvenv.cfg", "")
    put("conda/conda-meta/history", "")
    assert found() == [f"mine/{NAME}"]
    assert found("env") == [f"env/lib/a/{NAME}"]


@needs_posix
def test_a_link_out_of_the_named_folder_gets_a_warning_and_is_not_followed(cli):
    outside = sample("outside", *sms(80)).absolute()
    sample("tree/a", *sms(80))
    os.symlink(outside, f"tree/{NAME}")
    os.symlink(outside.parent, "tree/b")
    status, _, err = cli("bump-arch --add sm90 tree")
    assert (status, si.load(outside).sm_archs) == (0, ["sm80"])
    assert err.startswith(f"warning: tree/{NAME}, tree/b: ")


@needs_posix
def test_a_link_is_followed_to_a_file_that_nothing_else_leads_to():
    put("shared/real.xml", xml())
    for folder in "ab":
        os.mkdir(folder)
        os.symlink("../shared/real.xml", f"{folder}/{NAME}")
    assert found() == [f"a/{NAME}"]


@needs_posix
@pytest.mark.parametrize("name", [NAME, "Makefile", "samplesinfo.toml", "a.cu"])
def test_a_pipe_is_never_opened(name, cli):
    put("a/CMakeLists.txt", "set(CMAKE_CUDA_ARCHITECTURES 80)")
    os.mkfifo(f"a/{name}")
    for command in ("new a", f"lint --select all a/{NAME}", "bump-arch --add 90 --build-files"):
        cli(command)
    assert "not a regular file" in cli(f"lint a/{name}").err


@pytest.mark.parametrize("named", [".", "a", "a/src", "a/src/Makefile"])
def test_the_policy_is_the_same_by_every_path(named):
    sample("a", policy(exclude="9.0"))
    makefile = put("a/src/Makefile", "SMS ?= 80\n")
    si.bump_arch(named, add="sm86,sm90", build_files=True)
    assert makefile.read_text() == "SMS ?= 80 86\n"


@pytest.mark.parametrize("named", [".", "old", "old/b", f"old/b/{NAME}"])
def test_exclude_is_the_same_by_every_path(named):
    put("samplesinfo.toml", "exclude = ['old']")
    put("old/b/samplesinfo.toml", "archs = ['sm80']")
    sample("old/b")
    assert found(named) == []


@needs_git
def test_all_paths_in_a_patch_have_one_base(cli, monkeypatch):
    paths = [sample(folder, *sms(80)).absolute() for folder in "ab"]
    must_run("git", "init", "-q")
    with monkeypatch.context() as inner:
        inner.chdir("a")
        patch = cli("bump-arch --add sm90 --diff ..").out
    must_run("git", "apply", put("change.patch", patch))
    assert [si.load(path).sm_archs for path in paths] == [["sm80", "sm90"]] * 2


@pytest.mark.skipif(os.name != "nt", reason="elsewhere the shell expands wildcards")
def test_wildcards_are_expanded_on_windows(cli):
    for folder in "ab":
        sample(folder, *sms(80))
    assert cli(f"lint */{NAME}").err.startswith("Checked 2 files: no findings")


@needs_git
def test_a_named_folder_deep_inside_an_ignored_one_is_taken(cli):
    must_run("git", "init", "--quiet")
    put(".gitignore", "vendor/\n")
    path = sample("vendor/cuda/Samples/a", *sms(80))
    assert cli("bump-arch --add sm90 vendor/cuda/Samples").status == 0
    assert si.load(path).sm_archs == ["sm80", "sm90"]


@needs_git
@pytest.mark.parametrize(("folder", "is_fixed"), [("data", True), ("out", False), ("env", False)])
def test_a_missing_file_is_looked_for_only_among_the_users_own(folder, is_fixed):
    must_run("git", "init", "--quiet")
    put(".gitignore", "out/\n")
    put("a/env/pyvenv.cfg", "")
    put(f"a/{folder}/in.bin", "")
    sample("a", "<files><file>in.bin</file></files>")
    assert [finding.fixable for finding in si.lint(select="missing-file")] == [is_fixed]


@needs_git
@pytest.mark.parametrize("mode", ["LITERAL", "GLOB", "NOGLOB", "ICASE"])
def test_the_pathspec_variables_of_a_hook_change_nothing(mode, cli, monkeypatch):
    must_run("git", "init", "--quiet")
    put(".gitignore", "out/\n")
    mine, ignored = sample("s/a", *sms(80)), sample("s/out/b", *sms(80))
    monkeypatch.setenv(f"GIT_{mode}_PATHSPECS", "1")
    assert cli("bump-arch --add sm90 s").status == 0
    assert [si.load(path).sm_archs for path in (mine, ignored)] == [["sm80", "sm90"], ["sm80"]]


@needs_git
@needs_posix
def test_a_repositorys_settings_cannot_run_a_program():
    sample("a")
    must_run("git", "init", "--quiet")
    must_run("git", "add", ".")
    must_run("git", "config", "core.fsmonitor", "touch has-run; false")
    assert found() == [f"a/{NAME}"]
    assert not os.path.exists("has-run")
    must_run("git", "status")
    assert os.path.exists("has-run"), "git itself does run it"


@needs_git
def test_asking_git_fetches_nothing_into_a_partial_clone(cli):
    sample("origin/a", *sms(80))
    put("origin/b/.gitignore", "out\n")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in ("init", "add .", "commit -m all", "config uploadpack.allowFilter true"):
        must_run(*git, *step.split(), cwd="origin")
    url = Path("origin").absolute().as_uri()
    must_run("git", "clone", "--filter=blob:none", "--sparse", url, "clone")
    must_run("git", "sparse-checkout", "set", "a", cwd="clone")
    assert cli("bump-arch --add sm86 clone").status == 0

    put("clone/b/out", "")  # To judge this, git needs the .gitignore that the clone lacks.
    objects = snapshot("clone/.git/objects")
    assert "run 'git status' to fetch it" in cli("bump-arch --add sm90 clone").err
    assert snapshot("clone/.git/objects") == objects
    must_run("git", "status", cwd="clone")
    assert cli("bump-arch --add sm90 clone").status == 0


def test_a_broken_pyproject_matters_only_if_it_names_us(cli):
    sample("a", *sms(80))
    put("pyproject.toml", "not = = TOML")
    assert cli("lint").status == 0
    put("pyproject.toml", "[tool]\nsamplesinfo = 1")
    assert "tool.samplesinfo must be a table" in cli("lint").err
