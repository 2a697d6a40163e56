"""`samplesinfo resolve`, after real merges."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.helpers import NAME, git, needs_git, put, sms, snapshot, xml

pytestmark = needs_git

DESCRIPTOR = f"a/{NAME}"
TITLED = [
    xml(*sms(*archs), f"<title>{title}</title>")
    for archs, title in [([80], "Old"), ([80, 89], "Ours"), ([80, 86], "Theirs")]
]
BUMPED = [xml(*sms(*archs)) for archs in ([80], [80, 89], [80, 86])]
BOTH = xml(*sms(80, 86, 89))


def stop(files, how="merge", **settings):
    """Commit each file's base, ours and theirs, where None is no file, and join the two sides."""

    def commit(side):
        for path, versions in files.items():
            Path(path).unlink(missing_ok=True)
            if versions[side] is not None:
                put(path, versions[side])
        git("add", "--all")
        git("commit", "--allow-empty", "-m", f"side {side}")

    git("init", "--initial-branch", "main")
    for name, value in settings.items():
        git("config", name.replace("_", "."), value)
    commit(0)
    git("switch", "-c", "other")
    commit(2)
    git("switch", "main")
    commit(1)
    git(how, "other", check=False)
    assert unmerged()


def unmerged():
    return git("diff", "--name-only", "--diff-filter=U").split()


def read(path=DESCRIPTOR):
    return Path(path).read_bytes()


@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick"])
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


@pytest.mark.parametrize("is_touched", [False, True])
@pytest.mark.parametrize("line_ends", ["lf", "crlf", "autocrlf"])
@pytest.mark.parametrize(("style", "size"), [("merge", 7), ("diff3", 3), ("zdiff3", 12)])
def test_a_true_conflict_keeps_gits_markers(cli, style, size, line_ends, is_touched):
    put(".gitattributes", f"* conflict-marker-size={size}\n")
    newline = b"\n" if line_ends == "lf" else b"\r\n"
    versions = [data.replace(b"\n", newline) for data in TITLED]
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


@pytest.mark.parametrize(
    ("by_hand", "message"),
    [
        (xml(*sms(89, 70), "<title>Mine</title>"), None),
        (TITLED[1], None),
        (xml("<title>Ours</title>", "<title>Theirs</title>"), "a second <title>"),
        (xml(*sms(120, "120f")), "nvcc refuses"),
        (TITLED[1].replace(b"  <title>", b"=======\n  <title>"), "markers are left"),
        (TITLED[1].replace(b"  <title>", b"<<<<<<< HEAD\n  <title>"), "incomplete"),
    ],
)
def test_a_file_settled_by_hand_is_never_changed_and_is_staged_if_sound(cli, by_hand, message):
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
    put(DESCRIPTOR, head + b"  <title>Old</title>\n" + rest.split(b">>>>>>> other\n", 1)[1])
    assert cli("resolve").status == 0
    assert read() == xml("<title>Old</title>", *gap, *sms(80, 86, 89))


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


@pytest.mark.parametrize("is_touched", [False, True])
def test_an_item_that_is_moved_into_a_conflict_is_not_lost(cli, is_touched):
    lists = ([50, 60, 61, 70, 75, 80], [50, 60, 61, 70, 75, 80, 89], [60, 61, 70, 75, 80, 86, 50])
    lines = [cmake("".join(f"\n  {arch}" for arch in archs) + "\n") for archs in lists]
    stop({DESCRIPTOR: [xml(*sms(*archs)) for archs in lists], "CMakeLists.txt": lines})
    git("checkout", "--merge", DESCRIPTOR)
    put(DESCRIPTOR, read() + b"<!-- mine -->\n" * is_touched)
    run = cli("resolve")
    assert unmerged() == ["CMakeLists.txt", DESCRIPTOR][: 1 + is_touched]
    assert "has moved something" in run.err
    assert (read().count(b"sm50"), read("CMakeLists.txt").count(b"50")) == (1, 1)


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


def cmake(text):
    return f"set(CMAKE_CUDA_ARCHITECTURES {text})\n"


def project(archs, floor=None):
    pairs = [f"compute_{arch},sm_{arch};" for arch in archs]
    pairs += [f"compute_{floor},compute_{floor};"] * bool(floor)
    return (
        f"\ufeff<Project>\r\n  <CodeGeneration>{''.join(pairs)}</CodeGeneration>\r\n</Project>\r\n"
    )


def readme(*versions):
    links = "  ".join(f"[SM {v} ](https://developer.nvidia.com/cuda-gpus)" for v in versions)
    return "## Supported SM Architectures\n\n" + f"{links}\n\n" * bool(links) + "## Build\n"


def pinned(version):
    return f'<Project>\n  <Import Project="CUDA {version}.props" />\n</Project>\n'


def hosts(arm, x86, before=""):
    return f"{before}ifeq ($(TARGET_ARCH),aarch64)\nSMS ?= {arm}\nelse\nSMS ?= {x86}\nendif\n"


# The file's name, and then its base, ours, theirs, and the result.
BUILD_FILES = {
    "a removal": (
        "Makefile",
        "SMS ?= 70 80",
        "SMS ?= 80 120",
        "SMS ?= 70 80 100",
        "SMS ?= 80 100 120",
    ),
    "CR alone": ("Makefile", *(f"SMS ?= {sms}\r" for sms in ("80", "80 90", "80 86", "80 86 90"))),
    "a list for each host": (
        "Makefile",
        hosts("72", "80"),
        hosts("72 87", "80 90"),
        hosts("72 110", "80 86"),
        hosts("72 87 110", "80 86 90"),
    ),
    "a new branch before the others": (
        "Makefile",
        "ifdef A\nSMS = 72\nelse\nSMS = 70\nendif\n",
        "ifdef B\nSMS = 53\nelse ifdef A\nSMS = 72\nelse\nSMS = 70 80\nendif\n",
        "ifdef A\nSMS = 72 87\nelse\nSMS = 70 86\nendif\n",
        "ifdef B\nSMS = 53\nelse ifdef A\nSMS = 72 87\nelse\nSMS = 70 80 86\nendif\n",
    ),
    "an edited condition": (
        "Makefile",
        hosts("72", "70 80"),
        hosts("72 87", "80").replace("aarch64", "sbsa"),
        hosts("72 110", "70 80 86"),
        hosts("72 87 110", "80 86").replace("aarch64", "sbsa"),
    ),
    "each side appends": (
        "Makefile",
        *(f"SMS = 80\n{more}" for more in ("", "SMS += 89\n", "SMS += 86\n", "SMS += 86 89\n")),
    ),
    "each side appends again": (
        "CMakeLists.txt",
        *(
            cmake("90") + "".join(f"list(APPEND CMAKE_CUDA_ARCHITECTURES {sm})\n" for sm in sms)
            for sms in ([70], [70, 89], [70, 86], [70, "86 89"])
        ),
    ),
    "an SM stays in its statement": (
        "Makefile",
        "SMS = 70 80\nSMS += 90\n",
        "SMS = 70 80 120\nSMS += 90\n",
        "SMS = 80\nSMS += 75 90\n",
        "SMS = 80 120\nSMS += 75 90\n",
    ),
    "an SM is moved here and removed there": (
        "Makefile",
        "SMS = 70\nSMS += 80 90\n",
        "SMS = 70 80\nSMS += 90\n",
        "SMS = 70\nSMS += 90 120\n",
        "SMS = 70\nSMS += 90 120\n",
    ),
    "the same SM in two statements": (
        "Makefile",
        *(f"SMS = {a}\nSMS += {b}\n" for a, b in [(70, 80), ("70 90", 80), (70, "80 90 120")]),
        "SMS = 70 90\nSMS += 80 120\n",
    ),
    "a comment, and the next line": (
        "Makefile",
        "SMS ?= 80\nA = 1\n",
        "SMS ?= 80 90 # new\nA = 1\n",
        "SMS ?= 80 86\nA = 2\n",
        "SMS ?= 80 86 90 # new\nA = 2\n",
    ),
    "a line each": (
        "CMakeLists.txt",
        cmake("\n  75\n  80\n"),
        cmake("\n  75\n  80\n  90 # Hopper\n"),
        cmake("\n  75\n  80\n  86 # lab\n"),
        cmake("\n  75\n  80\n  86 # lab\n  90 # Hopper\n"),
    ),
    "forms": (
        "CMakeLists.txt",
        cmake("80"),
        cmake("80-real 90"),
        cmake("80 86-real"),
        cmake("80-real 86-real 90"),
    ),
    "a floor that both raise": (
        "a.vcxproj",
        project([], 35),
        project([], 75),
        project([], 50),
        project([], 75),
    ),
    "a project": ("a.vcxproj", project([80]), project([80, 90]), project([86]), project([86, 90])),
    "two toolkits": ("a.props", *(pinned(version) for version in ("11.8", "13.0", "12.5", "13.0"))),
    "two paths": (
        "Makefile",
        *(f"CUDA_PATH ?= /usr/local/cuda-{v}\n" for v in (11.8, 12.4, 12.8, 12.8)),
    ),
    "the standard, and a flag beside it": (
        "Makefile",
        *(f"NVCCFLAGS = --std=c++{rest}\n" for rest in ("11", "17", "11 -g", "17 -g")),
    ),
    "HIGHEST_SM": (
        "Makefile",
        *(
            f"SMS = {sms}\nHIGHEST_SM = {sms.split()[-1]}\n"
            for sms in ("90", "90 120", "90 100", "90 100 120")
        ),
    ),
    "a Makefile's floor": (
        "Makefile",
        *(f"FLAGS = -gencode arch=compute_{sm},code=compute_{sm}\n" for sm in (35, 50, 75, 75)),
    ),
    "an empty section": (
        "README.md",
        readme(),
        readme("12.0"),
        readme("10.0"),
        readme("10.0", "12.0"),
    ),
}


@pytest.mark.parametrize("autocrlf", [False, True])
@pytest.mark.parametrize("case", BUILD_FILES)
def test_a_build_files_lists_are_merged(cli, case, autocrlf):
    name, *texts = BUILD_FILES[case]
    *versions, result = [re.sub("\r?\n", "\r\n", t) if autocrlf else t for t in texts]
    stop({name: versions}, core_autocrlf=str(autocrlf))
    assert (cli("resolve").status, read(name).decode(), unmerged()) == (0, result, [])


@pytest.mark.parametrize(
    ("versions", "message"),
    [
        (["SMS ?= 90\n", "SMS ?= 90 120\n", "SMS ?= 90 120f\n"], "nvcc refuses"),
        (["SMS ?= 80 90\n", "SMS ?= 80\n", "SMS ?= 90\n"], "remove every SM"),
        ([f"SMS = {sm}\nFLAGS = -arch=sm_$(SMS)\n" for sm in (70, 80, 90)], "holds one"),
        (
            [f"FLAGS = -gencode arch=compute_{n},code=compute_{n}\n" for n in (60, 50, 75)],
            "holds one",
        ),
        ([f"CUDA_PATH = /usr/local/cuda-{v}\n" for v in (12.4, 11.8, 12.8)], "11.8 and 12.8"),
        (["SMS ?= 80\n", "SMS ?=\n", "SMS ?= 80 90\n"], "by hand"),
        (["SMS = 70\n", "SMS = $(ALL)\n", "SMS = 70 90\n"], "do not fit"),
        (
            [f"SMS = 70{a}\nSMS += 80{b}\n" for a, b in [("", ""), (" 120", ""), ("", " 120f")]],
            "nvcc refuses",
        ),
    ],
)
def test_a_build_list_that_would_break_the_build_stays_a_conflict(cli, versions, message):
    stop({"Makefile": versions})
    before, run = read("Makefile"), cli("resolve")
    assert (run.status, read("Makefile"), unmerged()) == (1, before, ["Makefile"])
    assert message in run.err


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_build_files_other_conflicts_stay_as_git_left_them(cli, style):
    sides = [("80", 1, 1), ("80 89", 2, 1), ("80 86", 1, 2)]
    text = "A = {1}\nB = {2}\n\nC = 0\nD = 0\nE = 0\nSMS ?= {0}\nOPT = {1}{2}\n"
    stop({"Makefile": [text.format(*side) for side in sides]}, merge_conflictStyle=style)
    first_conflict = read("Makefile").partition(b"C = 0")[0]

    assert cli("resolve").status == 1

    assert read("Makefile").startswith(first_conflict)
    assert b"E = 0\nSMS ?= 80 86 89\n<<<<<<< HEAD\nOPT = 21\n" in read("Makefile")
    assert read("Makefile").endswith(b"=======\nOPT = 12\n>>>>>>> other\n")


@pytest.mark.parametrize(
    "versions",
    [
        ["", *(f"ifdef {name}\nA = 1\nSMS = {sm}\nendif\n" for name, sm in [("A", 86), ("B", 89)])],
        [
            f"ifdef {name}\nSMS = {sms}\nendif\n"
            for name, sms in [("A", 70), ("B", 53), ("A", "70 86")]
        ],
        [
            f"ifdef {name}\nSMS = {sms}\nendif\n"
            for name, sms in [("A", "70 75"), ("B", "70 80"), ("A", "70 75 86")]
        ],
        ["SMS ?= 70 80\n", hosts("72", "80"), "SMS ?= 70 80 86\n"],
    ],
)
def test_an_sm_never_goes_to_a_list_that_may_be_another(cli, versions):
    stop({"Makefile": versions})
    before = read("Makefile")
    assert (cli("resolve").status, read("Makefile")) == (1, before)


@pytest.mark.parametrize(
    ("encoding", "comment"), [("windows-1252", "é €"), ("windows-1252", "Ã©"), ("utf-8", "é")]
)
def test_a_project_keeps_its_encoding(cli, encoding, comment):
    head = f'<?xml version="1.0" encoding="{encoding}"?><!-- {comment} -->'
    *versions, result = (
        project(archs).replace("\ufeff", head).encode(encoding)
        for archs in ([80], [80, 89], [80, 86], [80, 86, 89])
    )
    stop({"a.vcxproj": versions})
    assert (cli("resolve").status, read("a.vcxproj")) == (0, result)


def test_an_item_that_git_has_doubled_is_not_staged_with_a_fix_by_hand(cli):
    lists = [("abcd", [80]), ("xabcd", [80, 89]), ("abcdx", [80, 86])]

    def descriptor(words, archs):
        keywords = [f"<keyword>{word}</keyword>" for word in words]
        return xml("<keywords>", *keywords, "</keywords>", *sms(*archs))

    stop({DESCRIPTOR: [descriptor(*each) for each in lists]})
    put(DESCRIPTOR, read().replace(b">b<", b">B<"))
    for _ in range(2):
        run = cli("resolve")
        assert (run.status, read()) == (1, descriptor("xaBcdx", [80, 86, 89]))
        assert "keywords: 'x' is there twice" in run.err
    put(DESCRIPTOR, descriptor("xaBcd", [80, 86, 89]))
    assert (cli("resolve").status, unmerged()) == (0, [])


def test_a_path_that_is_deleted_but_still_in_conflict_can_be_named(cli):
    stop({DESCRIPTOR: [BUMPED[0], None, BUMPED[2]]})
    Path(DESCRIPTOR).unlink()
    run = cli(f"resolve {DESCRIPTOR}")
    assert (run.status, "git rm" in run.err) == (1, True)
