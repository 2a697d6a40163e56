"""`diff`, in the library and as a command."""

import contextlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import NAME, git, needs_git, needs_posix, put, sample, sms, xml


def rows(run):
    """Return the cells of each row of a Markdown table."""
    return [line.strip("| ").split(" | ") for line in run.out.splitlines()[2:]]


@pytest.fixture
def diff(cli):
    return lambda line="": cli(f"diff --output-format markdown {line}")


def commit():
    git("init")
    git("add", "--all")
    git("commit", "-m", "A commit")


def test_the_changes_between_two_entries():
    old = si.Entry(name="a", title="T", cflags=["-a", "-b", "-b"], libraries=[si.Library(name="m")])
    new = si.Entry(
        name="b", type="exe", cflags=["-b", "-a"], libraries=[si.Library(name="m", os="linux")]
    )
    assert si.diff(old, new) == [
        ("name", "changed", "a", "b"),
        ("cflags", "removed", "-b", None),
        ("cflags", "reordered", None, None),
        ("libraries", "removed", si.Library(name="m"), None),
        ("libraries", "added", None, si.Library(name="m", os="linux")),
        ("title", "removed", "T", None),
        ("type", "added", None, "exe"),
    ]
    with pytest.raises(TypeError, match="two entries"):
        si.diff("a", "b")


def test_equal_changes_are_grouped_and_many_samples_are_counted(diff):
    for name in "abcd":
        sample(f"old/{name}", *sms(70, 75), "<title>T</title>")
        sample(f"new/{name}", *sms(90), f"<title>{'A|*B' if name == 'c' else 'T'}</title>")
    run = diff("old new")
    assert (run.status, run.err) == (1, "4 of 4 samples differ.\n")
    assert rows(run) == [
        ["sm_archs", "removed sm70 sm75", "4 samples"],
        ["sm_archs", "added sm90", "4 samples"],
        ["title", r"changed 'T' to 'A\|\*B'", "c"],
    ]
    assert rows(diff("old new -v"))[1][2] == "a, b, c, d"
    assert rows(diff("old new --where title=a*"))[0][2] == "c"
    assert diff("old old")[:2] == (0, "No descriptor differs.\n")


def test_a_long_value_is_shown_where_it_differs(diff):
    for side in ("old", "new"):
        sample(f"{side}/a", f"<description>{'word ' * 40}{side} {'word ' * 40}.</description>")
    [[_, change, _]] = rows(diff("old new"))
    assert " old " in change
    assert " new " in change
    assert len(change) < 100


def test_samples_are_followed_as_they_come_go_and_move(cli, diff):
    for folder in ("x/gone", "x/m1", "x/m2", "x/same", "x/renamed"):
        sample(f"old/{folder}")
    for folder in ("x/come", "y/m1", "y/m2"):
        sample(f"new/{folder}")
    sample("new/x/same", "<!-- a comment -->")
    put(f"new/x/other/{NAME}", xml("<type>exe</type>", name="renamed"))
    assert [row[1:] for row in rows(diff("old new"))] == [
        ["added", "come"],
        ["removed", "gone"],
        ["moved from x/ to y/", "m1, m2"],
        ["moved from x/renamed to x/other", "renamed"],
        ["added exe", "renamed"],
        ["comments, spelling or unknown content", "same"],
    ]
    data = json.loads(cli("diff old new --output-format json").out)
    assert data["moved"][0] == {"name": "m1", "folder": "y/m1", "from": "x/m1"}
    renamed = [{"name": "renamed", "folder": "x/other"}]
    assert data["changes"] == [
        {"field": "type", "kind": "added", "old": None, "new": "exe", "samples": renamed}
    ]
    assert [len(data[key]) for key in ("added", "removed", "same_values")] == [1, 1, 1]


def test_two_files_are_compared_whatever_their_names(diff):
    put("one.xml", xml(name="a"))
    put("sub/two.xml", xml(name="b"))
    assert rows(diff("one.xml sub/two.xml")) == [["name", "changed 'a' to 'b'", "b"]]


def test_a_bad_file_is_named_and_the_rest_go_on(diff):
    sample("old/a"), sample("old/b"), sample("new/b", *sms(90))
    put(f"new/a/{NAME}", "<entry>")
    run = diff("old new")
    assert (run.status, rows(run)[1:]) == (2, [["sm_archs", "added sm90", "b"]])
    assert os.path.join("new", "a", NAME) in run.err


@pytest.mark.parametrize("output_format", ["text", "markdown", "json"])
def test_a_bad_file_is_in_the_report_itself(cli, output_format):
    sample("old/a"), put(f"new/a/{NAME}", "<entry>")
    run = cli(f"diff old new --output-format {output_format}")
    assert run.status == 2
    assert re.search(rf"(?s)unreadable.*new\W+a\W+{NAME}.*malformed", run.out)
    assert "No descriptor differs" not in run.out


def test_samples_in_a_folder_that_cannot_be_searched_are_not_called_removed(diff):
    sample("old/x/a"), sample("new/x/a"), sample("old/gone")
    put("new/x/samplesinfo.toml", "exclude = ")
    run = diff("old new")
    assert (run.status, rows(run)[0][0]) == (2, "(unreadable)")
    assert rows(run)[1:] == [["(sample)", "removed", "gone"]]


@needs_git
def test_a_submodule_is_named_if_its_commit_changed_and_is_compared_only_from_inside(cli, diff):
    def commit_in_submodule(*archs):
        sample("lib/b", *sms(*archs))
        with contextlib.chdir("lib"):
            commit()

    sample("a")
    commit_in_submodule(80)
    commit()
    assert diff()[:2] == (0, "No descriptor differs.\n")
    for path in ("lib", "lib/b"):
        run = diff(f"HEAD {path}")
        assert (run.status, run.out, "in a submodule" in run.err) == (2, "", True)

    commit_in_submodule(80, 90)
    named = [["(submodule)", "lib has changed; its samples are not compared"]]
    assert (diff().status, rows(diff()), rows(diff("HEAD a"))) == (1, named, [])
    commit()
    assert (rows(diff()), rows(diff("HEAD~ HEAD"))) == ([], named)
    assert json.loads(cli("diff HEAD~ --output-format json").out)["submodules"] == ["lib"]
    os.chdir("lib")
    assert rows(diff("HEAD~")) == [["sm_archs", "added sm90", "b"]]


@needs_git
def test_a_submodule_with_uncommitted_edits_to_its_samples_is_named(diff):
    sample("a"), sample("lib/b", *sms(80))
    with contextlib.chdir("lib"):
        commit()
    commit()
    named = [["(submodule)", "lib has changed; its samples are not compared"]]
    put("lib/notes.txt", "This is no descriptor.")
    assert diff().status == 0
    sample("lib/b", *sms(90))
    assert (diff().status, rows(diff()), rows(diff("HEAD a"))) == (1, named, [])
    sample("lib/b", *sms(80)), sample("lib/c")
    assert rows(diff()) == named

    sample("copy/a"), sample("copy/lib/b", *sms(80))  # Its b has not been removed.
    assert rows(diff("copy HEAD:")) == named


def test_sides_with_nothing_to_compare_are_an_error(diff):
    os.mkdir("empty")
    assert (diff("empty empty").status, diff("typo empty").status) == (2, 2)


@needs_git
def test_revisions(diff, monkeypatch):
    sample("x/a", *sms(70)), sample("y/b", *sms(70))
    commit()
    assert diff().status == 0
    sample("x/a", *sms(70, 80)), sample("y/b", *sms(70, 80))
    commit()
    sample("x/a", *sms(70, 80, 90))
    sm80, sm90 = ["sm_archs", "added sm80", "a, b"], ["sm_archs", "added sm90", "a"]
    only_a = [["sm_archs", "added sm80 sm90", "a"]]

    assert rows(diff()) == [sm90]
    assert rows(diff("HEAD~")) == [sm80, sm90]
    assert rows(diff("HEAD~ HEAD")) == [sm80]
    assert rows(diff("HEAD~ x")) == rows(diff(f"HEAD~ x/a/{NAME}")) == only_a
    assert rows(diff("HEAD~:x x")) == rows(diff(f"HEAD~:x/a/{NAME} x/a")) == only_a
    monkeypatch.chdir("x")
    assert rows(diff("HEAD~")) == rows(diff("HEAD~:./a a")) == only_a
    for wrong in ("nosuch", "HEAD:nosuch", "-- --output=x"):
        assert diff(wrong).status == 2


@needs_git
def test_a_revision_leaves_out_what_a_search_does(diff):
    put("samplesinfo.toml", "exclude = ['old']")
    sample("a"), sample("old/b"), sample(".hidden/c"), sample("node_modules/d")
    commit()
    assert diff()[::2] == (0, "0 of 1 sample differ.\n")


@needs_git
@needs_posix
def test_a_revision_follows_links_as_a_search_does(diff):
    sample("a"), put("shared.xml", xml()), os.mkdir("b"), os.mkdir("c")
    os.symlink(f"../a/{NAME}", f"b/{NAME}")
    os.symlink("../shared.xml", f"c/{NAME}")
    commit()
    put("shared.xml", xml(*sms(90)))
    assert rows(diff()) == [["sm_archs", "added sm90", "demo"]]


@needs_git
@pytest.mark.parametrize(("how", "status"), [("config", 0), ("attribute", 0), ("by hand", 1)])
def test_line_ends_that_git_converts_are_no_difference(diff, how, status):
    put(".gitattributes", "*.xml text eol=crlf\n" if how == "attribute" else "")
    path = sample("a")
    commit()
    git("config", "core.autocrlf", str(how == "config"))
    put(path, path.read_bytes().replace(b"\n", b"\r\n"))
    assert diff().status == status


@needs_git
def test_a_sample_is_removed_if_it_is_gone_but_not_if_a_sparse_checkout_leaves_it_out(diff):
    sample("a"), sample("b"), sample("c")
    commit()
    git("sparse-checkout", "set", "a", "b")
    shutil.rmtree(Path("b"))
    assert rows(diff()) == [["(sample)", "removed", "b"]]


@needs_git
def test_a_range_means_what_it_does_to_git(diff):
    sample("a", *sms(70))
    commit()
    git("branch", "start")
    for branch, arch in [("v1.0", 80), ("v2.0", 90)]:
        git("switch", "-c", branch, "start")
        sample("a", *sms(70, arch))
        commit()
    added, removed = ["sm_archs", "added sm90", "a"], ["sm_archs", "removed sm80", "a"]
    assert rows(diff("v1.0..v2.0")) == rows(diff("v1.0..")) == [removed, added]
    assert rows(diff("v1.0...v2.0")) == rows(diff("v1.0...")) == [added]
    for wrong in ("v1.0..v2.0 a", "../typo", "typo..v2.0"):
        assert "not a file or a folder" in diff(wrong).err


def test_one_path_is_the_old_side_and_it_says_so(diff):
    sample("a"), sample("b")
    assert "run 'samplesinfo diff HEAD a'" in diff("a").err
