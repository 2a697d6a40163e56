"""`samplesinfo resolve`, after real merges."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.helpers import NAME, git, needs_git, policy, put, sms, snapshot, xml
from tests.support.merges import commit, join, stop, unmerged

pytestmark = [needs_git, pytest.mark.slow]

DESCRIPTOR = f"a/{NAME}"
TITLED = [
    xml(*sms(*archs), f"<title>{title}</title>")
    for archs, title in [([80], "Old"), ([80, 89], "Ours"), ([80, 86], "Theirs")]
]
BUMPED = [xml(*sms(*archs)) for archs in ([80], [80, 89], [80, 86])]
BOTH = xml(*sms(80, 86, 89))


def read(path=DESCRIPTOR):
    return Path(path).read_bytes()


@pytest.mark.parametrize("how", ["merge", "rebase", "rebase --apply", "cherry-pick"])
def test_it_takes_the_whole_repository_and_stages(cli, how, monkeypatch):
    stop(
        {DESCRIPTOR: BUMPED, "b/Makefile": ["SMS ?= 80\n", "SMS ?= 80 89\n", "SMS ?= 80 86\n"]}, how
    )
    monkeypatch.chdir("b")
    run = cli("resolve")
    assert (run.status, unmerged(), git("diff")) == (0, [], "")
    assert (read(f"../{DESCRIPTOR}"), read("Makefile")) == (BOTH, b"SMS ?= 80 86 89\n")
    assert "staged 2 of 2" in run.err
    assert cli("resolve") == (0, "", "No file is in conflict.\n")


@pytest.mark.parametrize("is_touched", [False, True], ids=["untouched", "edited"])
@pytest.mark.parametrize(
    ("style", "size", "line_ends"),
    [("merge", 7, "lf"), ("diff3", 3, "crlf"), ("zdiff3", 12, "autocrlf"), ("diff3", 7, "lf")],
)
def test_a_true_conflict_keeps_gits_markers(cli, style, size, line_ends, is_touched):
    put(".gitattributes", f"* conflict-marker-size={size}\n")
    newline = b"\n" if line_ends == "lf" else b"\r\n"
    versions = [data.replace(b"\n", newline) for data in TITLED] if line_ends == "crlf" else TITLED
    autocrlf = str(line_ends == "autocrlf")
    stop({DESCRIPTOR: versions}, merge_conflictStyle=style, core_autocrlf=autocrlf)
    markers = [line for line in read().splitlines() if line[:1] * size == line[:size]]
    head = b"<entry> <!-- mine -->" if is_touched else b"<entry>"
    put(DESCRIPTOR, read().replace(b"<entry>", head))

    run = cli("resolve")

    base = [] if style == "merge" else [markers[1], b"  <title>Old</title>"]
    lines = [head, *BOTH.splitlines()[1:-1], markers[0], b"  <title>Ours</title>", *base]
    lines += [markers[-2], b"  <title>Theirs</title>", markers[-1], b"</entry>", b""]
    assert (run.status, read(), unmerged()) == (1, newline.join(lines), [DESCRIPTOR])
    assert "title: two values, 'Ours' and 'Theirs'" in run.err
    assert (cli("resolve").status, read()) == (1, newline.join(lines))


MINE = xml(*sms(80, 86, 89), "<title>Mine</title>")
# What the user has made of TITLED, and the reason not to stage it.
BY_HAND = {
    "a third title": (MINE, None),
    "an SM of the user's own": (xml(*sms(89, 86, 80, 70), "<title>Ours</title>"), None),
    "ours taken whole": (TITLED[1], "it lacks 'sm86'"),
    "both sides' SMs, one twice": (
        MINE.replace(b"<title>", b"<sm-arch>sm86</sm-arch><title>"),
        "twice",
    ),
    "both titles": (xml("<title>Ours</title>", "<title>Theirs</title>"), "a second <title>"),
    "a value that the schema refuses": (
        MINE.replace(b"<title>", b"<type>app</type><title>"),
        "'app'",
    ),
    "the middle marker left": (MINE.replace(b"  <title>", b"=======\n<title>"), "markers are left"),
    "the first marker left": (MINE.replace(b"  <title>", b"<<<<<<< HEAD\n<title>"), "incomplete"),
}


@pytest.mark.parametrize("case", BY_HAND)
def test_a_file_settled_by_hand_is_never_changed_and_is_staged_if_sound(cli, case):
    by_hand, message = BY_HAND[case]
    stop({DESCRIPTOR: TITLED})
    put(DESCRIPTOR, by_hand)
    run = cli("resolve")
    assert (read(), run.status, bool(unmerged())) == (by_hand, bool(message), bool(message))
    assert (message or "staged 1") in run.err


def test_a_conflict_settled_by_hand_stays_so_while_the_next_is_merged(cli):
    gap = [f"<!-- {number} -->" for number in range(6)]
    sides = [("Old", [80]), ("Ours", [80, 89]), ("Theirs", [80, 86])]
    stop({DESCRIPTOR: [xml(f"<title>{t}</title>", *gap, *sms(*archs)) for t, archs in sides]})
    head, rest = read().split(b"<<<<<<< HEAD\n", 1)
    put(DESCRIPTOR, head + b"  <title>New</title>\n" + rest.split(b">>>>>>> other\n", 1)[1])
    assert cli("resolve").status == 0
    assert read() == xml("<title>New</title>", *gap, *sms(80, 86, 89))


def test_gits_own_line_merge_does_not_mislead_it(cli):
    """git would keep a title from each side, as they are in different places."""
    gap = [f"<!-- {number} -->" for number in range(6)]
    ours = xml("<title>T</title>", *gap, *sms(80, 89))
    stop(
        {
            DESCRIPTOR: [
                xml(*gap, *sms(80)),
                ours,
                xml(*gap[:3], "<title>T</title>", *gap[3:], *sms(80, 86)),
            ]
        }
    )
    assert (cli("resolve").status, read().count(b"<title>")) == (0, 1)


# The SMs of the base, ours and theirs, and the merged ones. git's merge by lines gets each wrong.
MOVED_ITEMS = {
    "into a conflict": (
        "50 60 61 70 80",
        "50 60 61 70 80 89",
        "60 61 70 80 86 50",
        "60 61 70 80 86 89 50",
    ),
    "and removed": ("60 70 75 80 35", "35 60 70 75 80 90", "60 70 75 80 86", "60 70 75 80 86 90"),
    "to two places": (
        "50 60 61 70 75 80",
        "60 61 50 70 75 80 90",
        "60 61 70 75 50 80 86",
        "60 61 50 70 75 80 86 90",
    ),
}


@pytest.mark.parametrize("case", MOVED_ITEMS)
def test_a_moved_item_is_merged_from_the_stages_or_else_left(cli, case):
    *versions, merged = (xml(*sms(*archs.split())) for archs in MOVED_ITEMS[case])
    stop({DESCRIPTOR: versions})
    as_left = read()
    without_markers = re.sub(rb"(?m)^[<=>]{7}.*\n", b"", as_left)
    for edited in (as_left + b"<!-- mine -->\n", without_markers)[
        : 1 + (case != "into a conflict")
    ]:
        put(DESCRIPTOR, edited)
        assert (cli("resolve").status, read(), unmerged()) == (1, edited, [DESCRIPTOR])
    git("checkout", "--merge", DESCRIPTOR)
    assert (cli("resolve").status, read()) == (0, merged)


def test_a_conflict_that_git_did_not_mark_is_not_staged_with_a_fix_by_hand(cli):
    gap = [f"<!-- {number} -->" for number in range(6)]
    sides = [("Old", [75], [80]), ("Ours", [], [80]), ("Theirs", [75], [])]
    files = [xml(f"<title>{t}</title>", *gap, *sms(*a), *gap, *sms(*b)) for t, a, b in sides]
    stop({DESCRIPTOR: files})
    put(DESCRIPTOR, re.sub(rb"(?m)^(?:[<=>]{7}|.*Theirs).*\n", b"", read()))
    assert ("leave it empty" in cli("resolve").err, unmerged()) == (True, [DESCRIPTOR])


def test_a_lost_list_is_the_other_sides_with_what_is_new_in_the_build_files(cli):
    lists = [sms(50, 75, 87), sms(75, 87, 120), [policy(exclude="8.6")]]
    makefiles = [f"SMS ?= {archs}\n" for archs in ("50 60 75", "75 120", "50 60 75 86 89")]
    stop({DESCRIPTOR: [xml(*lines) for lines in lists], "a/Makefile": makefiles})
    run = cli("resolve")
    assert (run.status, read()) == (0, xml(*sms(75, 87, 89, 120), policy(exclude="8.6")))
    assert "one side has lost its list" in run.err


def sample_in(folder, name, archs):
    notes = [f"<!-- These lines let git see a rename: {number} -->" for number in range(9)]
    makefile = "".join(f"# {note}\n" for note in notes) + f"SMS ?= {archs}\n"
    descriptor = xml(*notes, *sms(*archs.split()), name=name)
    return {f"{folder}/{NAME}": descriptor, f"{folder}/src/Makefile": makefile}


def stop_after_a_move(ours, theirs, how="merge"):
    sides = [commit("main", ours, ["base"]), commit("other", theirs, ["base"])]
    join([commit("base", sample_in("a", "a", "80")), *sides], how)


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize("folder", ["x/a", "renamed"])
def test_a_sample_that_has_only_moved_is_merged(cli, folder, how):
    stop_after_a_move(sample_in(folder, "a", "80 89"), sample_in("a", "a", "80 86"), how)
    assert cli("resolve").status == 0
    for path, content in sample_in(folder, "a", "80 86 89").items():
        assert read(path) == (content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("how", ["merge", "rebase", "rebase --apply"])
def test_files_that_git_has_paired_with_another_samples_are_left(cli, how):
    stop_after_a_move(sample_in("b", "b", "80 89"), sample_in("a", "a", "80 86"), how)
    for _ in ("with git's labels", "without them"):
        before, run = snapshot("b"), cli("resolve")
        assert (snapshot("b"), unmerged()) == (before, sorted(sample_in("b", "b", "")))
        assert "another sample's file" in run.err
        git("checkout", "--merge", "b")


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [("blur", "images/blur", []), ("lab1/src", "lab2/src", ["lab2/src/Makefile"])],
    ids=["regrouped", "only the last folder is alike"],
)
def test_without_a_descriptor_only_the_folders_tell_a_sample(cli, old, new, left):
    def files(folder, archs):
        return {f"{folder}/Makefile": sample_in("a", "a", archs)["a/src/Makefile"]}

    sides = [commit("main", files(new, "80 89"), ["base"])]
    sides += [commit("other", files(old, "80 86"), ["base"])]
    join([commit("base", files(old, "80")), *sides])
    assert (cli("resolve").status, unmerged()) == (len(left), left)


def test_a_moved_descriptor_with_no_name_is_left(cli):
    def files(folder, archs):
        path = f"{folder}/{NAME}"
        return {path: sample_in(folder, "a", archs)[path].replace(b"<name>a</name>", b"")}

    sides = [commit("main", files("b", "80 89"), ["base"])]
    sides += [commit("other", files("a", "80 86"), ["base"])]
    join([commit("base", files("a", "80")), *sides])
    assert ("another sample's file" in cli("resolve").err, unmerged()) == (True, [f"b/{NAME}"])


def test_a_file_that_moved_to_two_places_is_not_to_be_added_with_its_markers(cli):
    stop_after_a_move(sample_in("x", "a", "80 89"), sample_in("y", "a", "80 86"))
    run = cli("resolve")
    assert (run.status, b"<<<<<<<" in read(f"x/{NAME}")) == (1, True)
    assert all("marker" in line for line in run.err.splitlines() if "git add" in line)


@pytest.mark.parametrize("name", [NAME, "Makefile"])
def test_markers_in_gits_merged_base_are_not_blamed_on_the_file(cli, name):
    def version(*archs):
        return {
            name: xml(*sms(*archs)) if name == NAME else f"SMS ?= {' '.join(map(str, archs))}\n"
        }

    commits = [commit("base", version(80))]
    commits += [commit(f"sm{arch}", version(80, arch), ["base"]) for arch in (86, 89)]
    commits += [commit("main", version(80, 86, 89, 90), ["sm86", "sm89"])]
    join([*commits, commit("other", version(80, 86), ["sm89", "sm86"])])
    before, run = read(name), cli("resolve")
    assert (run.status, read(name)) == (1, before)
    assert "git's own merged base" in run.err


def test_markers_of_another_size_are_not_staged(cli):
    stop({"Makefile": ["SMS ?= 80\n", "SMS ?= 80 89\n", "SMS ?= 80 86\n"]})
    put("Makefile", "SMS ?= 80 86 89\n<<<<<<<<< a\nA = 1\n=========\n>>>>>>>>> b\n")
    assert (cli("resolve").status, unmerged()) == (1, ["Makefile"])


def test_utf16_is_merged_though_git_takes_it_for_binary(cli):
    stop(
        {
            DESCRIPTOR: [data.decode().encode("utf-16") for data in BUMPED],
            "a/a.vcxproj": [f"<a>{n}</a>".encode("utf-16") for n in range(3)],
        }
    )
    run = cli("resolve")
    assert (read().decode("utf-16"), unmerged()) == (BOTH.decode(), ["a/a.vcxproj"])
    assert "no markers" in run.err


def test_a_descriptor_that_each_side_has_added(cli):
    stop({DESCRIPTOR: [None, *BUMPED[1:]]})
    assert (cli("resolve").status, read()) == (0, BOTH)


@pytest.mark.parametrize(
    ("path", "versions", "message"),
    [
        (DESCRIPTOR, [BUMPED[0], None, BUMPED[2]], "deleted"),
        (DESCRIPTOR, [*BUMPED[:2], BUMPED[2].replace(b"86</sm-arch>", b"86</sm>")], "malformed"),
        (f"old/{NAME}", BUMPED, "excluded"),
        ("a/a.cu", ["1\n", "2\n", "3\n"], "not a descriptor"),
        ("a/Makefile", ["A = 1\n", "A = 2\n", "A = 3\n"], "does not merge"),
        ("README.md", ["", "Install\n=======\n", "Use\n"], "ambiguous"),
    ],
    ids=["deleted", "malformed", "excluded", "source", "other lines", "a heading like a marker"],
)
def test_what_it_cannot_merge_is_named_and_left_and_the_rest_go_on(cli, path, versions, message):
    put("samplesinfo.toml", "exclude = ['old']")
    stop({path: versions, f"z/{NAME}": BUMPED})
    before = read(path)
    run = cli("resolve")
    assert (run.status, read(path), unmerged()) == (1, before, [path])
    assert message in run.err


def test_diff_and_check_write_and_stage_nothing(cli):
    stop({DESCRIPTOR: BUMPED})
    before = snapshot("a")
    assert cli("resolve --check").status == 1
    run = cli("resolve --diff")
    assert (run.status, snapshot("a"), unmerged()) == (0, before, [DESCRIPTOR])
    subprocess.run(["git", "apply"], input=run.out.encode(), check=True)
    assert read() == BOTH


def test_paths_limit_it(cli):
    stop({DESCRIPTOR: BUMPED, f"a[b]/{NAME}": BUMPED, f"ab/{NAME}": BUMPED})
    run = cli("resolve a[b]")
    assert (run.status, unmerged()) == (0, [DESCRIPTOR, f"ab/{NAME}"])
    assert "2 files in conflict" in run.err
    assert cli("resolve typo").status == 2


def test_outside_a_repository_it_says_so(cli):
    run = cli("resolve")
    assert (run.status, "git repository" in run.err) == (2, True)


def test_a_path_that_is_deleted_but_still_in_conflict_can_be_named(cli):
    stop({DESCRIPTOR: [BUMPED[0], None, BUMPED[2]]})
    Path(DESCRIPTOR).unlink()
    run = cli(f"resolve {DESCRIPTOR}")
    assert (run.status, "git rm" in run.err) == (1, True)
