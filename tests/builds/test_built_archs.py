"""A sample's SMs are those of a list, or else those that nvcc would build."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

import samplesinfo as si
from samplesinfo.builds.built_archs import archs_built_in
from tests.support.helpers import NAME, must_run, policy, put, sample

PROJECT = "<Project><CodeGeneration>compute_86,sm_86</CodeGeneration></Project>"
SPELLINGS = {
    "-arch=sm_80": "80",
    "-arch sm_90a": "90a",
    "--gpu-architecture=sm_80 -arch=sm_86": "86",
    "-arch=compute_75 -code=sm_86,compute_75": "86",
    "-arch compute_80 --gpu-code sm_80 -code=sm_89": "80 89",
    "-arch=sm_75 -gencode arch=compute_90,code=sm_90": "75 90",
    "--generate-code=code=sm_86,arch=compute_80": "86",
    "-gencode arch=compute_80,code=[sm_86,sm_89,compute_80]": "86 89",
    r"-gencode=arch=compute_75,code=\"sm_75,sm_80\"": "75 80",
    "-gencode arch=compute_90,code=compute_90": "",
}


def makefile(flags, start=""):
    put("a/a.cu", "int main() {}")
    put("a/Makefile", f"{start}\na: a.cu\n\tnvcc {flags} $^ -o $@\n")


def built():
    return " ".join(arch.code for arch in sorted(set(archs_built_in("a"))))


@pytest.mark.parametrize(("flags", "codes"), SPELLINGS.items(), ids=SPELLINGS)
def test_each_spelling_gives_its_machine_code(flags, codes):
    makefile(flags)
    assert built() == codes


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is absent")
@pytest.mark.parametrize(("flags", "codes"), SPELLINGS.items(), ids=SPELLINGS)
def test_that_is_the_machine_code_of_nvcc(flags, codes):
    command = ["nvcc", "--dryrun", "-c", put("a.cu", ""), *shlex.split(flags)]
    steps = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert sorted(set(re.findall(r"kind=elf,sm=(\w+)", steps))) == codes.split()


def test_new_takes_the_sm_of_ptx_only_where_there_is_no_machine_code():
    makefile("-arch=compute_86")
    assert si.load(si.new("a")).sm_archs == ["sm86"]


def test_a_lost_list_comes_from_the_flags_that_are_used(cli):
    makefile("$(GPU)", "UNUSED = -gencode arch=compute_75,code=sm_75\ninclude ../gpu.mk")
    put("gpu.mk", "N = 86\nGPU = -arch=sm_$(N)\n")
    sample("a")
    cli("bump-arch --add sm90")
    assert si.load(f"a/{NAME}").sm_archs == ["sm86", "sm90"]


def test_a_flag_beside_a_list_is_built_too():
    start = "SMS ?= 75 80\nOLD = -arch=sm_70"
    makefile("$(foreach n,$(SMS),-gencode arch=compute_$n,code=sm_$n) -arch=sm_90", start)
    assert built() == "75 80 90"


def test_a_list_that_no_command_uses_is_not_built():
    makefile("-arch=sm_90", "SMS = 50 52")
    assert built() == "90"


@pytest.mark.parametrize(
    ("test", "other", "unbuilt"),
    [
        pytest.param("ifeq ($(shell uname),Darwin)", "30 80", ["sm30"], id="for macOS"),
        pytest.param("ifeq ($(TARGET_ARCH),aarch64)", "80 87", [], id="for Tegra"),
    ],
)
def test_new_warns_of_listed_sms_for_x86_that_a_plain_make_does_not_build(test, other, unbuilt):
    start = f"{test}\nSMS = {other}\nelse\nSMS = 80\nendif"
    makefile("$(foreach n,$(SMS),-gencode arch=compute_$n,code=sm_$n)", start)
    warnings = []
    si.new("a", on_warning=warnings.append)
    assert [sm for each in warnings for sm in re.findall(r"sm\d+", each.message)] == unbuilt


def test_the_makefiles_list_counts_first_and_any_list_before_the_commands():
    put("a/a.vcxproj", PROJECT.encode("utf-16"))
    makefile("", "SMS ?= 75 80")
    assert built() == "75 80"
    makefile("-arch=sm_90")
    assert built() == "86"


@pytest.mark.slow
def test_one_list_spares_the_other_readers_and_the_evaluator():
    makefile("", "SMS ?= 75 80")
    put("a/a.vcxproj", PROJECT)
    put("b/Makefile", "b:\n\tnvcc b.cu\n")
    put("b/README.md", "No list.")
    program = (
        "import sys; from samplesinfo.builds.built_archs import archs_built_in as archs;"
        "print(*archs('a'), *archs('b'), *sys.modules)"
    )
    printed = must_run(sys.executable, "-c", program)
    assert printed.startswith("sm75 sm80 sys")
    assert re.findall(r"builds\.make\b|readers\.msbuild|readers\.readme", printed) == []


LAYOUTS = {"nested": "<files/>", "flat": "<primary-file>a.cu</primary-file>"}
ADDITIONS = ["bump-arch --add sm120", "edit --add sm_archs=sm120"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("command", ADDITIONS)
def test_each_command_restores_a_lost_list_within_its_policy(command, layout, cli):
    path = sample("a", LAYOUTS[layout], policy(from_="7.0"))
    put("a/Makefile", "SMS ?= 61 75 86\n")
    assert "first restored" in cli(command).err
    assert si.load(path).sm_archs == ["sm75", "sm86", "sm120"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("command", ADDITIONS)
def test_each_command_warns_of_a_lost_list_that_it_cannot_restore(command, layout, cli):
    sample("a", LAYOUTS[layout])
    assert "it now has only sm120" in cli(command).err


@pytest.mark.parametrize(
    ("flags", "archs"),
    [
        ("--remove sm_archs=sm75 --add sm_archs=sm120", ["sm86", "sm120"]),
        ("--set sm_archs=sm90 --add sm_archs=sm120", ["sm90", "sm120"]),
        ("--unset sm_archs --add sm_archs=sm120", ["sm120"]),
        ("--add sm_archs=sm50", []),
        ("--add keywords=blur", []),
    ],
)
def test_edit_restores_a_lost_list_only_to_add_to_it(flags, archs, cli):
    path = sample("a", policy(from_="7.0"))
    put("a/Makefile", "SMS ?= 75 86\n")
    assert cli(f"edit {flags}").status == 0
    assert si.load(path).sm_archs == archs


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("Makefile", "SMS = 75\nSMS += 70\nSMS = 80 86\n", "80 86"),
        ("Makefile", "SMS ?= 75\nSMS ?= 80 86\n", "75"),
        ("Makefile", "SMS = 75\nifdef NEW\nSMS = 80\nendif\n", "75 80"),
        ("CMakeLists.txt", "set({0} 75)\nset({0} 80)\n".format("CMAKE_CUDA_ARCHITECTURES"), "80"),
    ],
    ids=["set again", "a second default", "set again under a condition", "set again in CMake"],
)
def test_a_list_that_never_takes_effect_does_not_count(name, text, codes):
    put(f"a/{name}", text)
    assert built() == codes
