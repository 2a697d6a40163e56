"""Merging build files, after real merges. The cases of a table share one repository."""

import contextlib
import io
import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from samplesinfo.cli.main import main
from tests.support.helpers import needs_git, put
from tests.support.merges import stop, unmerged

pytestmark = needs_git


def read(path):
    return Path(path).read_bytes()


def cmake(text):
    return f"set(CMAKE_CUDA_ARCHITECTURES {text})\n"


def project(archs, floor=None):
    pairs = [f"compute_{arch},sm_{arch};" for arch in archs]
    pairs += [f"compute_{floor},compute_{floor};"] * bool(floor)
    return (
        f"\ufeff<Project>\r\n  <CodeGeneration>{''.join(pairs)}</CodeGeneration>\r\n</Project>\r\n"
    )


def readme(*versions):
    links = "  ".join(f"[SM {v} ](gpus.md)" for v in versions)
    return "## Supported SM Architectures\n\n" + f"{links}\n\n" * bool(links) + "## Build\n"


def pinned(version):
    return f'<Project>\n  <Import Project="CUDA {version}.props" />\n</Project>\n'


def hosts(arm, x86, before=""):
    return f"{before}ifeq ($(TARGET_ARCH),aarch64)\nSMS ?= {arm}\nelse\nSMS ?= {x86}\nendif\n"


def make(*lists, after=""):
    return [f"SMS ?= {sms}\n{after}" for sms in lists]


# The file's name, and then its base, ours, theirs, and the result.
MERGED = {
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
    "an SM is moved here and removed there": (
        "Makefile",
        "SMS = 70\nSMS += 80 90\n",
        "SMS = 70 80\nSMS += 90\n",
        "SMS = 70\nSMS += 90 120\n",
        "SMS = 70\nSMS += 90 120\n",
    ),
    "a list in two statements": (
        "Makefile",
        *(f"SMS = {a}\nSMS += {b}\n" for a, b in [(70, 80), ("70 75", 80), (70, "80 120")]),
        "SMS = 70 75\nSMS += 80 120\n",
    ),
    "an append that loses its last SM": (
        "Makefile",
        *(
            f"SMS = {main}\nifdef A\nSMS +={more}\nendif\n"
            for main, more in [("70 80", " 50"), ("80", ""), ("70 80 90", " 50"), ("80 90", "")]
        ),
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
    "a new SM takes the form that the other side gave its neighbour": (
        "CMakeLists.txt",
        *map(cmake, ["80 90", "80-real 90", "80 86 90", "80-real 86-real 90"]),
    ),
    "the PTX of an SM that the other side removes": (
        "CMakeLists.txt",
        cmake("75-real 80-real 90-real 90-virtual"),
        cmake("75-real 80-real 80-virtual"),
        cmake("75-real 90-real 90-virtual"),
        cmake("75-real 75-virtual"),
    ),
    "together they remove each SM that has PTX": (
        "CMakeLists.txt",
        *map(cmake, ["75-real 80 90", "75-real 80", "75-real 90", "75-real 75-virtual"]),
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
    "a lone -arch, and a flag beside it": (
        "Makefile",
        *(f"FLAGS = -arch=sm_{rest}\n" for rest in ("61", "75", "61 -g", "75 -g")),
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
    "a README that both sides fill": (
        "README.md",
        *(readme(*each.split()) for each in ("", "8.0 12.0", "8.0 10.0", "8.0 10.0 12.0")),
    ),
    "a README that one side has emptied": (
        "README.md",
        *(readme(*each.split()) for each in ("7.5 8.0", "", "7.5 8.0 12.0", "7.5 8.0 12.0")),
    ),
}
SPLIT = "the statements or conditions"
# The file's name, its base, ours and theirs, and the cause that is given.
LEFT = {
    "rival SMs": ("Makefile", *make("90", "90 120", "90 120f"), "nvcc refuses"),
    "rival SMs in two statements": (
        "Makefile",
        *(f"SMS = 70{a}\nSMS += 80{b}\n" for a, b in [("", ""), (" 120", ""), ("", " 120f")]),
        "nvcc refuses",
    ),
    "together they remove every SM": ("Makefile", *make("75 80 90", "75", "80 90"), "cannot lose"),
    "one side empties the list": ("Makefile", *make("80", "", "80 90"), "cannot take"),
    "two values where neither side has a list": ("Makefile", *make(70, 80, 90), "80 and 90"),
    "a list where the other side uses one value": (
        "Makefile",
        *make("80", "80 90"),
        "SMS ?= 80\nFLAGS = -arch=sm_$(SMS)\n",
        "cannot take",
    ),
    "items that are used by their places": (
        "Makefile",
        *make("70 80", "60 70 80", "70 80 90", after="SECOND = $(word 2,$(SMS))\n"),
        "cannot take",
    ),
    "PTX that one side lowers": (
        "Makefile",
        *(f"FLAGS = -gencode arch=compute_{n},code=compute_{n}\n" for n in (60, 50, 75)),
        "50 and 75",
    ),
    "PTX raised to an SM that the other side removes": (
        "Makefile",
        *(
            f"SMS = {sms}\nFLAGS = -gencode arch=compute_{n},code=compute_{n}\n"
            for sms, n in [("50 60 80", 50), ("50 80", 50), ("50 60 80", 60)]
        ),
        "removes sm60",
    ),
    "PTX that depends on which bump came first": (
        "CMakeLists.txt",
        *map(cmake, ["75-real 90", "75-real 75-virtual", "75-real 90 120"]),
        "PTX",
    ),
    "forms that both sides change by hand": (
        "CMakeLists.txt",
        *map(cmake, ["80", "80-real 90", "80 86-real"]),
        "PTX",
    ),
    "a new HIGHEST_SM that would sort the other side's SM as text": (
        "Makefile",
        *make("80", "80 120"),
        "SMS ?= 80\nHIGHEST_SM := $(lastword $(sort $(SMS)))\n",
        "HIGHEST_SM",
    ),
    "a toolkit that one side lowers": (
        "Makefile",
        *(f"CUDA_PATH = /usr/local/cuda-{v}\n" for v in (12.4, 11.8, 12.8)),
        "11.8 and 12.8",
    ),
    "a standard that one side raises, and the other sets twice": (
        "Makefile",
        "SMS ?= 80\nA = --std=c++11\n",
        "SMS ?= 80 90\nA = --std=c++17\n",
        "SMS ?= 80\nA = --std=c++11\nB = --std=c++11\n",
        "in different statements",
    ),
    "a list split by CPU": ("Makefile", *make("70 80"), hosts(72, "70 80"), *make("80"), SPLIT),
    "a list that is now a reference": ("Makefile", *make("70 80", "$(ALL)", "80"), SPLIT),
    "a list that gains a reference": ("Makefile", *make("70 80", "70 $(MORE)", "70"), SPLIT),
    "a list that gains an ignore comment": (
        "Makefile",
        *make("70 80", "70 80 # samplesinfo: ignore", "70 80 90"),
        SPLIT,
    ),
    "an edited condition": (
        "Makefile",
        hosts("72", "70 80"),
        hosts("72", "70 80").replace("aarch64", "x86_64"),
        hosts("72 87", "70 80 86"),
        SPLIT,
    ),
    "two commands that one side swaps, while the other raises one's SM": (
        "Makefile",
        "all:\n\tnvcc -arch=sm_70 a.cu\n\tnvcc -arch=sm_70 b.cu\n",
        "all:\n\tnvcc -arch=sm_70 -g b.cu\n\tnvcc -arch=sm_70 -g a.cu\n",
        "all:\n\tnvcc -arch=sm_80 a.cu\n\tnvcc -arch=sm_70 b.cu\n",
        SPLIT,
    ),
    "two commands that one side swaps, while the other raises one's standard": (
        "Makefile",
        "all:\n\tnvcc -std=c++11 a.cu\n\tnvcc -std=c++11 b.cu\n",
        "all:\n\tnvcc -std=c++11 -g b.cu\n\tnvcc -std=c++11 -g a.cu\n",
        "all:\n\tnvcc -std=c++17 a.cu\n\tnvcc -std=c++11 b.cu\n",
        "does not merge",
    ),
    "a new append on each side": (
        "Makefile",
        *(f"SMS = 80\n{more}" for more in ("", "SMS += 89\n", "SMS += 86\n")),
        SPLIT,
    ),
    "a line that one side removes, and the other moves past the list": (
        "Makefile",
        "A = 1\nSMS ?= 80\n",
        "SMS ?= 80 90\n",
        "SMS ?= 80 86\nA = 1\n",
        "moved a line",
    ),
    "an item moved into the conflict": (
        "CMakeLists.txt",
        *(
            cmake("".join(f"\n  {arch}" for arch in archs.split()) + "\n")
            for archs in ("50 60 61 70 75 80", "50 60 61 70 75 80 89", "60 61 70 75 80 86 50")
        ),
        "not those that the two sides merge to",
    ),
}


class Result(NamedTuple):
    before: str
    after: str
    is_staged: bool
    messages: str


@pytest.fixture(scope="module", params=["\n", "\r\n"], ids=["lf", "autocrlf"])
def newline(request):
    return request.param


@pytest.fixture(scope="module")
def results(newline, tmp_path_factory):
    """Run `resolve` once on all the cases, each in a folder of its name."""
    paths = {case: f"{case}/{row[0]}" for case, row in (MERGED | LEFT).items()}
    files = {
        paths[case]: [text.replace("\r\n", "\n") for text in row[1:4]]
        for case, row in (MERGED | LEFT).items()
    }
    with (
        pytest.MonkeyPatch.context() as patch,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()) as stderr,
    ):
        patch.chdir(tmp_path_factory.mktemp("merge"))
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        stop(files, core_autocrlf=str(newline == "\r\n"))
        assert sorted(unmerged()) == sorted(files)
        before = {path: read(path).decode() for path in files}
        main(["resolve", "--verbose"])
        left, lines = unmerged(), stderr.getvalue().splitlines()
        return {
            case: Result(
                before[path],
                read(path).decode(),
                path not in left,
                "".join(line for line in lines if f" {os.path.normpath(path)}:" in line),
            )
            for case, path in paths.items()
        }


@pytest.mark.parametrize("case", MERGED)
def test_lists_and_settings_are_merged(results, newline, case):
    expected = re.sub("\r?\n", newline, MERGED[case][-1])
    assert (results[case].after, results[case].is_staged) == (expected, True)


@pytest.mark.parametrize("case", LEFT)
def test_what_is_in_doubt_stays_as_git_left_it(results, case):
    before, after, is_staged, messages = results[case]
    assert (after, is_staged) == (before, False)
    assert LEFT[case][-1] in messages


def test_it_warns_of_a_choice_that_it_has_made(results):
    warned = {case for case in MERGED if results[case].messages}
    assert warned == {"two toolkits", "two paths", "a README that one side has emptied"}


@pytest.mark.parametrize(
    ("user", "include"),
    [("Makefile", ""), ("a/Makefile", "include ../config.mk\n")],
    ids=["beside", "below"],
)
def test_a_use_in_another_file_keeps_a_value_from_becoming_a_list(cli, user, include):
    uses = [include, include, f"{include}FLAGS = -arch=sm_$(SMS)\n"]
    stop({"config.mk": make("80", "80 90", "80 # for -arch"), user: uses})
    assert ("cannot take" in cli("resolve").err, unmerged()) == (True, ["config.mk"])


def test_a_use_counts_in_a_file_that_markers_have_made_unreadable(cli):
    lists = [f"set(CMAKE_CUDA_ARCHITECTURES {sms}\n" for sms in ("80)", "80 90)", "80) # one")]
    flags = ["-g", "-O2", "-arch=sm_${CMAKE_CUDA_ARCHITECTURES}"]
    stop({"archs.cmake": lists, "CMakeLists.txt": [f"set(FLAGS {each})\n" for each in flags]})
    cli("resolve")
    assert unmerged() == ["CMakeLists.txt", "archs.cmake"]


def test_a_file_settled_by_hand_is_staged_only_with_the_merged_sms(cli):
    stop({"Makefile": make("70 80", "70 80 90", "80")})
    for sms, left in [("70 80 90", ["Makefile"]), ("80", ["Makefile"]), ("90 80", [])]:
        put("Makefile", f"SMS := {sms}\n")
        cli("resolve")
        assert (read("Makefile").decode(), unmerged()) == (f"SMS := {sms}\n", left)


def test_both_sides_taken_by_hand_are_not_staged_with_a_removed_line(cli):
    stop({"Makefile": make("70 \\\n  89", "75 \\\n  80", "75 \\\n  89")})
    put("Makefile", "SMS ?= 75 \\\n  80\n  89\n")
    assert ("would be back" in cli("resolve").err, unmerged()) == (True, ["Makefile"])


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
    ("encoding", "comment"),
    [("windows-1252", "é €"), ("windows-1252", "Ã©"), ("utf-8", "é")],
    ids=["windows-1252", "windows-1252 that is also UTF-8", "UTF-8"],
)
def test_a_project_keeps_its_encoding(cli, encoding, comment):
    head = f'<?xml version="1.0" encoding="{encoding}"?><!-- {comment} -->'
    *versions, result = (
        project(archs).replace("\ufeff", head).encode(encoding)
        for archs in ([80], [80, 89], [80, 86], [80, 86, 89])
    )
    stop({"a.vcxproj": versions})
    assert (cli("resolve").status, read("a.vcxproj")) == (0, result)
