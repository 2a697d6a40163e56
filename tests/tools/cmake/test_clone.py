"""The project lists no file that git ignores, and from the hook, none that a clone will lack."""

import os
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import NAME, git, needs_git, needs_posix, put, sample
from tests.support.toolchain import arguments_of, program

pytestmark = needs_git


def extra(source):
    return f"<sources><extracompilation>{source}</extracompilation></sources>"


def written():
    return Path("CMakeLists.txt").read_text("utf-8")


@pytest.fixture(autouse=True)
def _repository_with_a_sample(monkeypatch):
    monkeypatch.delenv("PRE_COMMIT", raising=False)
    program("work/a")
    monkeypatch.chdir("work")
    put(".gitignore", "scratch*\nmade/\n")
    git("init")


@pytest.mark.parametrize("is_added", [False, True], ids=["a new sample", "a tracked sample"])
def test_an_ignored_source_is_left_out_and_named_but_a_new_one_is_taken(is_added, cli):
    if is_added:
        git("add", ".")
    for source in ("scratch.cu", "src/scratch.cpp", "new.cu"):
        put(f"a/{source}", "")
    assert "a/scratch.cu, a/src/scratch.cpp: left out, as git ignores it" in cli("cmake").err
    assert "scratch" not in written()
    assert arguments_of("a")["SOURCES"] == "main.cu new.cu"


def test_a_tracked_source_is_taken_whatever_the_ignore_rules_say():
    git("add", "--force", put("a/scratch.cu", ""))
    assert arguments_of("a")["SOURCES"] == "main.cu scratch.cu"


@pytest.mark.parametrize("source", ["scratch.cu", "src/scratch.cu"])
@pytest.mark.parametrize(
    ("line", "keyword"),
    [
        pytest.param("<primary_file>scratch.cu</primary_file>", "SOURCES", id="primary_file"),
        pytest.param(extra("./{}"), "SOURCES", id="extracompilation"),
        pytest.param("<ptx>scratch</ptx>", "PTX", id="ptx"),
        pytest.param(
            "<compilations><static><src>scratch.o</src></static></compilations>",
            "STATIC",
            id="compilations",
        ),
    ],
)
def test_an_ignored_source_that_the_descriptor_names_is_taken(line, keyword, source, cli):
    sample("a", line.format(source))
    put(f"a/{source}", "")
    assert source in arguments_of("a")[keyword]
    assert "left out" not in cli("cmake").err


def test_a_source_is_not_named_by_sharing_the_stem_of_the_primary_file():
    sample("a", "<primary_file>main.cu</primary_file>")
    put("a/.gitignore", put("a/main.cpp", "").name)
    assert arguments_of("a")["SOURCES"] == "main.cu"


def test_the_settings_can_have_ignored_sources_taken():
    put("a/scratch.cu", "")
    put("samplesinfo.toml", "respect-gitignore = false")
    assert arguments_of("a")["SOURCES"] == "main.cu scratch.cu"


def test_an_ignored_sample_is_left_out_unless_it_is_asked_for_and_is_then_taken_whole():
    program("made/deep/b")
    assert "made" not in si.cmake_lists().partition("cuda_sample(a")[2]
    assert si.cmake_lists("made/deep/b").endswith("FOLDER made/deep/b\n  SOURCES main.cu)\n")


def test_without_git_there_is_one_warning_and_every_source_is_taken(cli, monkeypatch):
    put("a/scratch.cu", "")
    monkeypatch.setenv("PATH", "")
    status, _, err = cli("cmake")
    assert (status, err.count("cannot tell which files git ignores")) == (0, 1)
    assert "SOURCES main.cu scratch.cu" in written()


@pytest.fixture
def hook(cli, monkeypatch):
    """Run the command as pre-commit does."""

    def run(arguments=""):
        with monkeypatch.context() as patch:
            patch.setenv("PRE_COMMIT", "1")
            return cli(f"cmake {arguments}")

    return run


@pytest.mark.parametrize(
    ("line", "untracked"),
    [
        pytest.param("", "a/draft.cu", id="a source"),
        pytest.param("", "a/src/draft.cu", id="a folder of sources"),
        pytest.param("", f"draft/{NAME}", id="a descriptor, even a broken one"),
        pytest.param("<primary_file>draft.cu</primary_file>", "a/draft.cu", id="the primary file"),
        pytest.param("<ptx>draft</ptx>", "a/draft.cu", id="the PTX source"),
        pytest.param(extra("scratch.cu"), "a/scratch.cu", id="a named source that is ignored"),
        pytest.param(extra("../common/b.c"), "common/b.c", id="a source in another folder"),
        pytest.param(extra("../../b.c"), "../b.c", id="a source outside the repository"),
    ],
)
def test_the_hook_writes_what_a_clone_would(line, untracked, hook, cli, monkeypatch):
    sample("a", line)
    git("add", ".")
    put(untracked, "")
    status, _, err = hook()
    assert (status, f"{untracked}: left out, as git does not track it" in err) == (0, True)

    git("add", "CMakeLists.txt")
    git("checkout-index", "--all", "--prefix=../far/clone/")
    monkeypatch.chdir("../far/clone")
    assert cli("cmake --check").status == 0


def test_the_hook_leaves_out_a_source_that_is_only_meant_to_be_added(hook):
    git("add", ".")
    git("add", "--intent-to-add", put("a/draft.cu", ""))
    hook()
    assert written().endswith("SOURCES main.cu)\n")


def test_the_hook_leaves_out_an_ignored_sample_even_if_it_is_asked_for(hook):
    git("add", ".")
    program("made/b")
    assert "with 1 sample" in hook("a made/b").err


@needs_posix
def test_the_hook_takes_a_link_only_if_git_has_both_its_ends(hook):
    put("a/tracked.txt", "")
    os.symlink("tracked.txt", "a/whole.cu")
    os.symlink("untracked.txt", "a/dangling.cu")
    git("add", ".")
    put("a/untracked.txt", "")
    os.symlink("tracked.txt", "a/new.cu")
    hook()
    assert written().endswith("SOURCES main.cu whole.cu)\n")


def test_the_hook_takes_what_a_submodule_tracks_but_nothing_of_another_repository(hook):
    for name in ("submodule", "other"):
        program(f"{name}/{name}")
        for step in (["init"], ["add", "."], ["commit", "-m", "all"]):
            git("-C", name, *step)
    git("add", "submodule")
    put("submodule/submodule/draft.cu", "")
    assert "with 1 sample" in hook("submodule other").err
    assert written().endswith("FOLDER submodule/submodule\n  SOURCES main.cu)\n")


def test_the_hook_writes_nothing_while_no_descriptor_is_tracked(hook):
    status, _, err = hook()
    assert (status, "'git add' one" in err, os.path.exists("CMakeLists.txt")) == (2, True, False)
