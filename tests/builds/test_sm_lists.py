"""What `bump-arch --build-files` does to lists of SMs."""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.highest_sm import CORRECTED
from samplesinfo.tree.names import FileKind
from tests.strategies import descriptors
from tests.support.build_files import APPEND, CMAKE, CODE, MOVE, PTX
from tests.support.helpers import FIXTURES, NAME, must_run, policy, put, sample, sms, snapshot, xml

FORMS = sorted((FIXTURES / "builds").glob("*/*.after"))
SORTED = "HIGHEST_SM := $(lastword $(sort $(SMS)))\n"


@pytest.mark.parametrize("after", FORMS, ids=lambda path: path.parent.name)
def test_each_form(after, cli):
    path = put(after.stem, after.with_suffix("").read_bytes())
    command = f"bump-arch --build-files {(after.parent / 'args').read_text()}"
    for _ in range(2):
        assert cli(command).status == 0
        assert path.read_bytes() == after.read_bytes()


@pytest.mark.parametrize(
    ("name", "before", "flags", "after"),
    [
        pytest.param(
            "Makefile",
            "SMS ?= 70 80\n",
            "--add sm60,sm75",
            "SMS ?= 70 75 80\n",
            id="nothing below the lowest",
        ),
        pytest.param(
            "Makefile", "SMS ?=\n", "--add sm90", "SMS ?=\n", id="an empty list stays empty"
        ),
        pytest.param(
            "Makefile", "SMS=50 60", "--remove sm50", "SMS=60", id="no blanks and no final newline"
        ),
        pytest.param(
            "Makefile",
            "SMS ?= 50 \\\n  60\n",
            "--remove sm60",
            "SMS ?= 50\n",
            id="the last item on a continued line",
        ),
        pytest.param(
            "Makefile",
            "SMS ?= 50 \\\n  60 70\n",
            "--remove sm60",
            "SMS ?= 50 \\\n  70\n",
            id="the first item of a continued line",
        ),
        pytest.param(
            "Makefile",
            "SMS ?= \\\n\t50 \\\n\t60\n",
            "--remove sm50",
            "SMS ?= \\\n\t60\n",
            id="an item on each line",
        ),
        pytest.param(
            "Makefile",
            "SMS ?= 50 60# 50\r\n",
            "--remove sm60",
            "SMS ?= 50# 50\r\n",
            id="a comment right after the item",
        ),
        pytest.param(
            "Makefile",
            "# old \\\nSMS ?= 50\n",
            "--add sm90",
            "# old \\\nSMS ?= 50\n",
            id="inside a continued comment",
        ),
        pytest.param(
            "makefile",
            "export SMS := 50 $(MORE)\n",
            "--add sm90",
            "export SMS := 50 90 $(MORE)\n",
            id="before a reference",
        ),
        pytest.param(
            "common.mk",
            "\ufeffSMS ?= 50 # \udce9\n",
            "--add sm90",
            "\ufeffSMS ?= 50 90 # \udce9\n",
            id="a BOM and a byte that is no UTF-8",
        ),
        pytest.param(
            "Makefile",
            f"SMS ?= 80\n{SORTED}",
            "--add sm90",
            f"SMS ?= 80 90\n{SORTED}",
            id="a sort that is still right",
        ),
        pytest.param(
            "Makefile",
            f"SMS ?= 90\n{SORTED}",
            "--add 90a",
            f"SMS ?= 90 90a\nHIGHEST_SM := {CORRECTED}\n",
            id="a sort that a suffix breaks",
        ),
        pytest.param(
            "README.md",
            "# 2. Supported SM architectures:\r[SM 5.0](u)\r# Next",
            "--add 90",
            "# 2. Supported SM architectures:\r[SM 5.0](u)  [SM 9.0](u)\r# Next",
            id="a README with lone CRs",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("50;60 70"),
            "--remove sm60",
            CMAKE("50;70"),
            id="semicolons and blanks",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE('"50" "60"'),
            "--add sm70",
            CMAKE('"50" "60" "70"'),
            id="each item in quotes",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("\n 50 # a\n 60\n"),
            "--remove 50",
            CMAKE("\n # a\n 60\n"),
            id="a comment on the line of the item",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("50 # a\n 60"),
            "--remove 60",
            CMAKE("50 # a\n"),
            id="a comment before the last item",
        ),
        pytest.param(
            "CMakeLists.txt",
            f"#[[\n{CMAKE(50)}]]",
            "--add sm90",
            f"#[[\n{CMAKE(50)}]]",
            id="inside a bracket comment",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("80 90 90-virtual"),
            "--remove 90",
            CMAKE("80 80-virtual"),
            id="PTX follows the top",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("60-real 70-real"),
            "--add 80",
            CMAKE("60-real 70-real 80-real"),
            id="all real",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("60-real 70"),
            "--add 65",
            CMAKE("60-real 65-real 70"),
            id="the form of the nearest smaller",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("60-real 70"),
            "--remove 70 --add 80",
            CMAKE("60-real 80"),
            id="the only PTX is kept",
        ),
    ],
)
def test_a_list_changes_and_its_spacing_stays(name, before, flags, after, cli):
    path = put(name, before.encode(errors="surrogateescape"))
    cli(f"bump-arch --build-files {flags}")
    assert path.read_bytes().decode(errors="surrogateescape") == after


ARM = "ifeq ($(TARGET_ARCH),aarch64)\n{}\nendif\n".format
SECTION = "## Supported SM Architectures\n\n{}\n".format


@pytest.mark.parametrize(
    ("name", "template", "before", "after"),
    [
        pytest.param(
            "Makefile",
            "SMS :=\nSMS +={}\nSMS +={}\n",
            [" 50", " 60 75"],
            ["", " 75 90"],
            id="appends in one branch",
        ),
        pytest.param(
            "Makefile",
            "SMS := {}\nSMS := $(SMS) {}\n",
            ["75", "80"],
            ["75", "80 90"],
            id="an append through itself",
        ),
        pytest.param(
            "Makefile",
            "SMS := {}\nifdef A\nSMS +={}\nendif\n",
            ["75", " 60"],
            ["75 90", ""],
            id="a conditional append is emptied",
        ),
        pytest.param(
            "Makefile",
            "SMS := {}\nifdef A\nSMS += {}\nendif\n",
            ["75", "90"],
            ["75", "90"],
            id="a conditional append has the SM",
        ),
        pytest.param(
            "Makefile",
            "SMS := {}\n" + ARM("SMS += {}"),
            ["75", "72"],
            ["75 90", "87 110"],
            id="an append for Tegra",
        ),
        pytest.param(
            "Makefile",
            ARM("SMS += {}\nelse\nSMS += {}"),
            ["80", "80"],
            ["80 90 110", "80 90"],
            id="an append in each branch",
        ),
        pytest.param(
            "Makefile.common",
            "SMS ?= {} $(if $(A), 80 )\n",
            ["50 75"],
            ["75 90"],
            id="before a call",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("{}") + APPEND("{}"),
            ["50 75", "80"],
            ["75", "80 90 110"],
            id="a CMake append",
        ),
        pytest.param(
            "CMakeLists.txt",
            f"if(A)\n{APPEND('{}')}else()\n{APPEND('{}')}endif()",
            ["87", "75"],
            ["87 110", "75 90 110"],
            id="a CMake append in each branch",
        ),
        pytest.param(
            "CMakeLists.txt", CMAKE("{}"), ["50-virtual 60-virtual"], ["75-virtual"], id="PTX alone"
        ),
        pytest.param(
            "CMakeLists.txt", CMAKE("{}"), ["60-real 70"], ["75 90 110"], id="all too old"
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("{}"),
            ["52 80-real"],
            ["75-virtual 80-real 90-real 110-real"],
            id="the only PTX is dropped",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("\n {}\n"),
            ["60 # a\n 80 # b"],
            ["# a\n 80 # b\n 90\n 110"],
            id="comments beside the items",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("\n {}\n"),
            ["60 # a"],
            ["75\n 90\n 110\n # a"],
            id="a comment beside the only item",
        ),
        pytest.param(
            "README.md",
            SECTION("- {}"),
            ["[SM 5.0](u)\n- [SM 9.0](u)"],
            ["[SM 9.0](u)\n- [SM 11.0](u)"],
            id="README bullets",
        ),
        pytest.param(
            "README.md",
            SECTION("{}\nSee [SM 8.0](u) too."),
            ["[SM 9.0](u)"],
            ["[SM 9.0](u)  [SM 11.0](u)"],
            id="a link in prose",
        ),
        pytest.param(
            "Makefile",
            "HIGHEST_SM := {}\n" + ARM("SMS = {}"),
            ["90", "90"],
            ["110", "90 110"],
            id="a number for HIGHEST_SM",
        ),
        pytest.param(
            "Makefile",
            "include a.mk\nPTX = compute_{}",
            ["${lastword $(sort $(strip $(SMS)))}"],
            [CORRECTED],
            id="a sort of an included list",
        ),
    ],
)
def test_lists_as_people_write_them(name, template, before, after, cli):
    path = put(name, template.format(*before))
    for _ in range(2):
        cli("bump-arch --build-files --toolkit 13.0 --add sm90,sm110")
        assert path.read_text() == template.format(*after)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("Makefile", "CUDA_ARCHS ?= 75 80", id="another variable"),
        pytest.param("README.md", SECTION("SM 7.5, SM 8.0"), id="README prose"),
        pytest.param("Makefile", "FLAGS = -gencode arch=compute_80,code=sm_80", id="gencode flags"),
    ],
)
def test_an_addition_that_cannot_be_made_is_named(name, text, cli):
    put(NAME, xml(*sms(80)))
    put(name, text)
    status, _, err = cli("bump-arch --build-files --add sm80,sm90")
    assert status == 1
    assert re.search(rf"warning: {name}:\d: sm90 was not added", err)


def test_an_empty_readme_list_is_left_to_lint(cli):
    put(NAME, xml(*sms(80)))
    put("README.md", SECTION(""))
    assert cli("bump-arch --build-files --add sm90").err.startswith("1 file changed, 1 already")


def test_a_build_file_named_without_the_flag_gets_advice(samples, cli):
    assert "add --build-files" in cli("bump-arch --add sm90 boxBlur/Makefile").err


def test_the_descriptors_policy_holds_for_the_files_beside_it(cli):
    sample("a", *sms(80), policy(from_="6.0", exclude="9.0"))
    makefile = put("a/Makefile", "SMS ?= 80\n")
    cli(f"bump-arch --build-files --add sm50,sm60,sm90 a/{NAME}")
    assert makefile.read_text() == "SMS ?= 60 80\n"
    below = put("a/src/Makefile", "SMS ?= 80\n")
    cli("bump-arch --build-files --add sm50,sm60,sm90")
    assert below.read_text() == "SMS ?= 60 80\n"


def test_a_sample_that_needs_a_newer_toolkit_keeps_all_its_files(cli):
    sample("a", *sms(90))
    put("a/Makefile", "SMS ?= 80 90\n")
    put("b/CMakeLists.txt", CMAKE(90))
    before = snapshot()
    status, _, err = cli("bump-arch --build-files --toolkit 11.4")
    assert (status, snapshot()) == (0, before)
    places = f"{Path('a', NAME)}, {Path('b', 'CMakeLists.txt')}"  # One for each sample.
    assert f"warning: {places}: left alone: needs a newer toolkit" in err


def test_files_beside_an_unreadable_descriptor_are_left_alone(cli):
    put(NAME, "<entry>")
    makefile = put("Makefile", "SMS ?= 80\n")
    status, _, err = cli("bump-arch --build-files --add sm90")
    assert (status, makefile.read_text()) == (2, "SMS ?= 80\n")
    assert "Makefile: left alone" in err


@pytest.mark.parametrize(
    ("name", "line"),
    [
        pytest.param("Makefile", "SMS ?= 50", id="the only SM"),
        pytest.param("Makefile", "FLAGS += -arch=sm_50", id="a lone arch flag"),
        pytest.param("Makefile", "FLAGS += -gencode arch=compute_50,code=sm_50", id="gencode"),
        pytest.param("Makefile", "SMS ?= $(if $(OLD),50,80)", id="in a call"),
        pytest.param("Makefile", "CUDA_ARCHS := 50 80", id="another variable"),
        pytest.param(
            "CMakeLists.txt",
            'set_target_properties(a PROPERTIES CUDA_ARCHITECTURES "50;80")',
            id="a target property",
        ),
        pytest.param(
            "CMakeLists.txt",
            "set(GPUS 50 80) " + CMAKE("${GPUS}").strip(),
            id="through a CMake variable",
        ),
        pytest.param("CMakeLists.txt", 'set(ENV{CUDAARCHS} "50;80")', id="CUDAARCHS"),
        pytest.param(
            "CMakeLists.txt",
            "foreach(n 50 80) add_compile_options(-arch=sm_${n}) endforeach()",
            id="a CMake loop",
        ),
        pytest.param("Makefile", "ARCH ?= 50\nFLAGS = -arch=sm_$(ARCH)", id="pasted after sm"),
        pytest.param(
            "Makefile", "GPUS = 50 80\nFLAGS = $(foreach n,$(GPUS),-arch=sm_$(n))", id="a make loop"
        ),
        pytest.param("Makefile", "\t$(MAKE) A=1 SMS='50 80'", id="given to a sub-make"),
        pytest.param("Makefile", "HIGHEST_SM := 50", id="HIGHEST_SM"),
        pytest.param(
            "README.md",
            "## Supported SM Architectures | [SM 5.0](u) | Maxwell |",
            id="a README table",
        ),
        pytest.param(
            "README.md", "Under another heading: [SM 5.0 ](url)", id="under another heading"
        ),
        pytest.param(
            "README.md", "## Supported SM Architectures: SM 5.0, SM 8.0", id="in the heading"
        ),
        pytest.param(
            "a.vcxproj",
            "<AdditionalOptions>-arch=sm_50</AdditionalOptions>",
            id="additional options",
        ),
        pytest.param(
            "a.vcxproj",
            "<CodeGeneration>compute_50,sm_52</CodeGeneration>",
            id="two SMs in one item",
        ),
    ],
)
def test_a_dropped_sm_that_stays_is_reported(name, line, cli):
    path = put(name, f"\n{line}\n")
    status, _, err = cli("bump-arch --build-files --remove sm50")
    assert (status, path.read_text()) == (1, f"\n{line}\n")
    assert f"{name}:2: this still names sm50" in err


def test_numbers_that_are_no_sms_are_not_reported(cli):
    put("Makefile", "SMS ?= 80\nifeq ($(GCCVERSION),50)\nendif\n# -arch=sm_50\nWIDTH = 50\n")
    put("a.mk", "FLAGS = -arch=sm_80 -maxrregcount=32\nSMS := $(filter-out 50,$(SMS))\n")
    put(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.5)\n"
        'set_target_properties(a PROPERTIES CUDA_ARCHITECTURES "75;80" CXX_STANDARD 20)\n'
        'set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "Such as 52;60")\n'
        "list(REMOVE_ITEM CMAKE_CUDA_ARCHITECTURES 50)\n",
    )
    assert cli("bump-arch --build-files --toolkit 13.0").status == 0


def test_cmake_build_folders_are_left_alone(cli):
    for folder in (".", "build/deps", "CMakeFiles"):
        put(f"{folder}/Makefile", "SMS ?= 80\n")
    put("build/CMakeCache.txt", "")
    assert cli("bump-arch --build-files --add sm90 --check").out == "would change: Makefile\n"


def test_the_setting_turns_it_on_and_the_flag_off_again(samples, cli):
    put("samplesinfo.toml", "build-files = true")
    assert cli("bump-arch --add sm90 --check boxBlur").err.startswith("4 files would change")
    err = cli("bump-arch --add sm90 --check boxBlur --no-build-files").err
    assert err == "1 file would change, 0 already right, 0 skipped by policy.\n"


_TEMPLATES = {
    "Makefile": (
        "{}",
        [" ", "\t", "  ", " \\\n\t"],
        "# 50 60\nSMS ?= {} # 70\nall: $(lastword $(SMS))\n",
    ),
    "CMakeLists.txt": ("{}", [" ", ";", "\n  ", " # 50\n  "], f"# 60\n{CMAKE('{}')}project(a)\n"),
    "a.vcxproj": (
        "compute_{0},sm_{0}",
        [";", ";\n  "],
        "\ufeff<CodeGeneration>{};</CodeGeneration>",
    ),
}


def _bump(change):
    toolkit = change.toolkit and ".".join(map(str, change.toolkit.release))
    return si.bump_arch(add=change.add, remove=change.remove, toolkit=toolkit, build_files=True)


@given(st.sampled_from(list(_TEMPLATES)), descriptors.changes(), st.data())
def test_only_the_list_changes_and_a_second_run_changes_nothing(name, change, data):
    token, gaps, template = _TEMPLATES[name]
    archs = data.draw(st.lists(descriptors.archs, min_size=1, max_size=6))
    pieces = [p for a in archs for p in (data.draw(st.sampled_from(gaps)), token.format(a[2:]))]
    newline = data.draw(st.sampled_from(["\n", "\r\n"]))
    head, tail = template.replace("\n", newline).split("{}")
    before = "".join(pieces[1:]).replace("\n", newline)
    path = put(name, head + before + tail)

    [outcome] = _bump(change)

    text = path.read_bytes().decode()
    path.unlink()
    head, tail = head.rstrip(" "), tail.lstrip("; ")  # An item may take a separator along.
    assert text.startswith(head)
    assert text.endswith(tail)
    after = text[len(head) : -len(tail)]
    assert after.count("# 50") == before.count("# 50")
    words = re.split(r"[\s;\\]+", after.replace("# 50", ""))
    listed = [si.SmArch(word.rpartition("_")[2]) for word in words if word]
    assert listed
    assert [a for a in listed if a in archs and not change.drops(a)] == [
        a for a in archs if not change.drops(a)
    ]
    still_named = [each for each in outcome.leftovers if "still names" in each.message]
    stays = still_named or outcome.status is si.Status.NEEDS_NEWER
    assert bool(stays) == any(map(change.drops, listed))

    put(name, text)
    assert _bump(change)[0].status is not si.Status.CHANGED
    path.unlink()


_SCRAPS = [b"", b"#", b'"', b"\\", b"\n", b"(", b")", b";", b" 50", b"<!--", b"[[", b"\0", b"else"]


@given(st.sampled_from(FORMS), descriptors.changes(), st.data())
def test_a_damaged_build_file_never_raises(form, change, data):
    original = st.just(form.with_suffix("").read_bytes())
    path = put(form.stem, data.draw(descriptors.damaged(original, _SCRAPS)))
    try:
        _bump(change)
        assert si.Status.CHANGED not in [outcome.status for outcome in _bump(change)]
        with contextlib.suppress(si.SamplesInfoError):
            si.lint(select="build-drift")
    finally:
        path.unlink()


@pytest.mark.skipif(
    not all(map(shutil.which, ["nvcc", "make", "cmake"])), reason="nvcc, make or cmake is absent"
)
@pytest.mark.slow
def test_a_stale_sample_builds_again_after_one_command(samples, cli):
    if choose_toolkit("auto").release < (12, 8):
        pytest.skip("the installed nvcc does not know sm120")
    make, configure = ["make", "-C", "boxBlur"], ["cmake", "-S", "boxBlur", "-B"]
    for command in (make, [*configure, "stale"]):
        failed = subprocess.run(command, capture_output=True, text=True)
        assert "Unsupported gpu architecture" in " ".join(failed.stderr.split())

    assert cli("bump-arch --toolkit auto --add sm120 --build-files").status == 0

    asked = must_run(*make)
    assert "arch=compute_120,code=sm_120" in asked
    assert re.findall(r"code=compute_(\w+)", asked) == ["120"]
    must_run(*configure, "fresh")
    assert "code=[compute_120,sm_120]" in must_run("cmake", "--build", "fresh", "--verbose")
    assert Path("boxBlur/boxBlur").is_file()
    assert Path("fresh/boxBlur").is_file()


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        pytest.param(
            "CMakeLists.txt",
            CMAKE(75) + APPEND('"86"'),
            CMAKE(75) + APPEND('"86;120"'),
            id="an append in quotes",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("75 120") + APPEND('"50;60"'),
            CMAKE("75 120") + APPEND("").replace(" )", ")"),
            id="an append in quotes is emptied",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("50 60") + APPEND(80),
            CMAKE('""') + APPEND("80 120"),
            id="an assignment is emptied",
        ),
        pytest.param(
            "Makefile",
            "ifdef A\nSMS = 75\nendif\nSMS += 80\n",
            "ifdef A\nSMS = 75\nendif\nSMS += 80 120\n",
            id="the append is the main list",
        ),
        pytest.param(
            "Makefile",
            "SMS = 50\nA := $(words $(SMS))\nSMS += 80\n",
            "SMS = 75 120\nA := $(words $(SMS))\nSMS += 80\n",
            id="a use before the append",
        ),
        pytest.param(
            "Makefile",
            "override SMS = 50\nSMS += 80\n",
            "override SMS = 75 120\nSMS += 80\n",
            id="override",
        ),
        pytest.param(
            "Makefile",
            "SMS += 120\nSMS = 80\n",
            "SMS += 120\nSMS = 80 120\n",
            id="an append before the assignment",
        ),
        pytest.param(
            "Makefile",
            "A = 120\nSMS = 80 $(A)\n",
            "A = 120\nSMS = 80 $(A)\n",
            id="a variable has the SM",
        ),
        pytest.param(
            "Makefile",
            "SMS = 50 80 $(if $(CUDA_GE_13),,60)\n",
            "SMS = 80 120 $(if $(CUDA_GE_13),,60)\n",
            id="a version test in a call",
        ),
        pytest.param(
            "Makefile",
            "SMS = 80\na:\n\t@echo $(SMS)\n",
            "SMS = 80 120\na:\n\t@echo $(SMS)\n",
            id="a use in a message",
        ),
    ],
)
def test_lists_that_several_statements_make(name, before, after, cli):
    path = put(name, before)
    assert cli("bump-arch --build-files --toolkit 13.0 --add sm120").status == 0
    assert path.read_text() == after


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        pytest.param(
            "Makefile",
            "SMS = 80\nifdef A\nSMS += 120\nendif\n",
            "under some condition",
            id="appended under a condition",
        ),
        pytest.param(
            "Makefile",
            "ifdef A\nSMS += 75\nendif\nifdef B\nSMS += 80\nendif\n",
            "joined or taken",
            id="two conditional appends",
        ),
        pytest.param(
            "Makefile", "SMS = 75 80\nA = $(word 2,$(SMS))\n", "joined or taken", id="used by place"
        ),
        pytest.param(
            "Makefile",
            "SMS = 80\nFLAGS = --gpu-architecture $(SMS)\n",
            "one value",
            id="given to a program",
        ),
        pytest.param("Makefile", "SMS = 80\nifeq ($(SMS),80)\nendif\n", "one value", id="compared"),
        pytest.param(
            "Makefile",
            "A = 80\nSMS += $(A)\nifdef B\nSMS = 120\nendif\n",
            "does not edit",
            id="through a variable",
        ),
        pytest.param("Makefile", 'SMS = "75 80"\n', "does not edit this form", id="in quotes"),
        pytest.param(
            "Makefile",
            "ifdef A\nSMS = $(sort 75 80)\nelse\nSMS = 120\nendif\n",
            "does not edit",
            id="in a call",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE('"75; 80"'),
            "does not edit this form",
            id="a blank in CMake quotes",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE(80) + "mine(${CMAKE_CUDA_ARCHITECTURES})",
            "one value",
            id="given to a function",
        ),
    ],
)
def test_a_list_that_an_addition_could_break_is_left_and_named(name, text, cause, cli):
    path = put(name, text)
    status, _, err = cli("bump-arch --build-files --add sm120")
    assert (status, path.read_text()) == (1, text)
    assert re.search(rf"sm120 was not added, as .*{cause}", err)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("SMS = 68\n", id="no known SM"),
        pytest.param("SMS = 72\nA = -DNUM_SMS=$(SMS)\n", id="pasted after NUM"),
    ],
)
def test_a_count_of_multiprocessors_is_no_list(text, cli):
    path = put("Makefile", text)
    cli("bump-arch --build-files --toolkit 13.0 --add sm120")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("kind", "text", "splice"),
    [
        pytest.param(FileKind.CMAKE, APPEND('"86"'), ("86", "86 120"), id="two items in quotes"),
        pytest.param(
            FileKind.MAKEFILE, "SMS = 86\nA = 1\n", ("86", "86 \\"), id="two lines joined"
        ),
        pytest.param(
            FileKind.VCXPROJ, '<A\n B="cuda"/>', (" B", "<!-- c --> B"), id="a comment inside a tag"
        ),
        pytest.param(FileKind.MAKEFILE, "SMS = 86\n", ("86", "86\nA = 1"), id="a line split"),
        pytest.param(FileKind.MAKEFILE, "a:\n\tcuda 86\nb:\n", ("86", "86\\"), id="in a recipe"),
        pytest.param(FileKind.CMAKE, CMAKE("86"), ("86", "86 #"), id="a command left open"),
        pytest.param(FileKind.VCXPROJ, "<A><B>86</B></A>", ("86", "8<6"), id="markup in a value"),
    ],
)
def test_an_edit_that_would_change_the_statements_is_refused(kind, text, splice):
    old, new = splice
    start = text.index(old)
    with pytest.raises(si.ValidationError, match="would change what the file means"):
        BuildFile(text.encode(), kind).edited([(start, start + len(old), new)])


@pytest.mark.parametrize(
    ("name", "before", "flags", "after", "left"),
    [
        pytest.param(
            "Makefile",
            "SMS = {}\nA = sm_$(SMS)",
            "--toolkit 13.0 --add 120",
            "75",
            "sm120 was not added",
            id="one value is replaced",
        ),
        pytest.param(
            "Makefile",
            "SMS = {}\nB := $(SMS)\nA = compute_${{B}}",
            "--add 90",
            "52",
            "holds one SM",
            id="one value through a variable",
        ),
        pytest.param(
            "Makefile",
            "SMS = {}\nA = sm_$(SMS)",
            "--remove 52 --add 90",
            "90",
            None,
            id="one value is swapped",
        ),
        pytest.param(
            "Makefile",
            "SMS = {}\n$(foreach s,$(SMS),sm_$(s))",
            "--add 90",
            "52 90",
            None,
            id="a loop takes a list",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("{}") + "a(sm_${{CMAKE_CUDA_ARCHITECTURES}})",
            "--add 90",
            "52",
            "one SM",
            id="one value in CMake",
        ),
        pytest.param(
            "Makefile",
            "ifeq ($(CUDA_VERSION),9)\nSMS = {}\nendif",
            "--add 90",
            "52",
            ":2: sm90 was not",
            id="under a version test",
        ),
        pytest.param(
            "Makefile",
            "SMS = {}\nifeq ($(CUDA_VERSION),12)\nSMS += 90\nendif",
            "--add 90",
            "52",
            None,
            id="appended under a version test",
        ),
        pytest.param(
            "Makefile",
            "SMS = {} 120",
            "--add 120f",
            "52",
            "--remove sm120",
            id="a rival in the list",
        ),
        pytest.param(
            "Makefile",
            "SMS = {}\nifdef A\nSMS += 120f\nendif",
            "--add 120",
            "52",
            "--remove sm120f",
            id="a rival in an append",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("{} 120-virtual"),
            "--add 120f",
            "52 120f",
            None,
            id="a rival as PTX",
        ),
    ],
)
def test_an_addition_never_breaks_the_build(name, before, flags, after, left, cli):
    path = put(name, before.format("52"))
    for _ in range(2):
        status, _, err = cli(f"bump-arch --build-files {flags}")
        assert (status, path.read_text()) == (1 if left else 0, before.format(after))
        assert (left or "") in err


def test_only_the_lowest_ptx_is_a_floor(cli):
    path = put("Makefile", PTX(50) + PTX(60))
    assert cli(MOVE).status == 1
    assert path.read_text() == PTX(75) + PTX(60)


def test_an_sm_in_a_flag_of_its_own_is_still_added_to_the_list(cli):
    path = put("Makefile", "SMS = 80\n" + CODE(90))
    assert cli("bump-arch --build-files --add 90").status == 0
    assert path.read_text().startswith("SMS = 80 90\n")


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        pytest.param(
            "cmake_minimum_required(VERSION 3.20)\n" + CMAKE(80) + "project(a CUDA)",
            True,
            id="3.20",
        ),
        pytest.param(
            "cmake_minimum_required(VERSION 4.0...4.1)\nproject(a CXX)\n" + CMAKE(80),
            True,
            id="4.0",
        ),
        pytest.param("cmake_minimum_required(VERSION 3.31.10)\n" + CMAKE(80), False, id="3.31.10"),
        pytest.param("cmake_minimum_required(VERSION 4.0.2)\n" + CMAKE(80), False, id="4.0.2"),
        pytest.param(
            "cmake_minimum_required(VERSION 3.20)\nproject(a LANGUAGES CUDA)\n" + CMAKE(80),
            False,
            id="CUDA is enabled first",
        ),
    ],
)
def test_a_family_sm_that_the_files_oldest_cmake_refuses_gets_a_warning(text, warns, cli):
    path = put("CMakeLists.txt", text)
    status, _, err = cli("bump-arch --build-files --add sm120f")
    assert (status, "80 120f" in path.read_text(), "needs CMake 3.31.10" in err) == (0, True, warns)


@pytest.mark.parametrize(
    ("name", "template", "flags", "before", "after"),
    [
        pytest.param(
            "Makefile", "SMS ?= {}\n", "--toolkit 13.0", ["72 87 101"], ["87 110"], id="a rename"
        ),
        pytest.param(
            "Makefile",
            "SMS = {}\nifdef OLD\nSMS += {}\nendif\n",
            "--toolkit 13.0 --add 90",
            ["75 80", "61 86"],
            ["75 80 90", "86"],
            id="a conditional append only loses SMs",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE("75-real {}"),
            "--remove 90",
            ["80-real 90-real 90-virtual"],
            ["80-real 80-virtual"],
            id="PTX goes to the new highest SM",
        ),
    ],
)
def test_what_takes_a_dropped_sms_place(name, template, flags, before, after, cli):
    path = put(name, template.format(*before))
    assert cli(f"bump-arch --build-files {flags}").status == 0
    assert path.read_text() == template.format(*after)
