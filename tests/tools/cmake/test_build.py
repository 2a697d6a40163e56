"""`samplesinfo cmake`, with the real CMake and nvcc where they are installed."""

import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.tools.cmake.quoting import KEYWORDS, argument, value
from tests.support.helpers import (
    FIXTURES,
    NAME,
    ROOT,
    SHARED,
    must_run,
    needs_shared,
    put,
    sample,
    sms,
    snapshot,
)
from tests.support.toolchain import configure, needs_cmake, needs_toolchain, outputs_for

FUNCTIONS = (ROOT / "samplesinfo/tools/cmake/templates/functions.cmake").read_text("utf-8")

FATBIN_MAGIC = bytes.fromhex("50ed55ba")


@pytest.fixture
def projects(cli):
    shutil.copytree(FIXTURES / "projects", ".", dirs_exist_ok=True)
    must_run("cc", "-c", "common/prebuilt.c")
    must_run("ar", "rc", "common/libprebuilt.a", "prebuilt.o")
    assert cli("cmake").err.splitlines() == [
        f"warning: everyField/{NAME}: includepaths: 'absent' is not there; correct or remove it",
        "CMakeLists.txt: written, with 8 samples.",
    ]


@needs_toolchain
def test_every_field_is_honoured(projects):
    before = snapshot("everyField")
    log = configure("-DCMAKE_BUILD_TYPE=Release")
    assert re.findall("Skipping (.*)", log) == [
        "absentLibrary: not installed: the library no-such-library",
        "elsewhere: it is only for qnx on arm",
    ]
    assert "Samples: 6 built, 2 skipped" in log
    assert outputs_for("everyField/main.cu") == ["sm_80", "sm_90", "sm_90a", "compute_90"]
    assert outputs_for("limited/main.cu")[:2] == ["compute_86", "sm_86"]
    assert "sm_90" not in outputs_for("limited/main.cu")

    must_run("cmake", "--build", "build", "--parallel", "2")
    tests = must_run("ctest", "--test-dir", "build", "--verbose")

    for last in ("two words", "-n=2"):
        assert (
            f"width 3, extra 4, prebuilt 5, unsigned 1, asserted 1, ptx 1, last <{last}>" in tests
        )
    assert re.search(r"waives \.+\*+Skipped", tests)
    assert re.search(r"flatOne \.+ +Passed", tests)
    assert {"libarchive.a", "libshared.so"} <= {path.name for path in Path("build/lib").iterdir()}
    assert "Total Tests: 2" in must_run("ctest", "--test-dir", "build", "-N", "-L", "CPP11")
    assert snapshot("everyField") == before
    assert Path("build/run/everyField/loaded64.fatbin").read_bytes()[:4] == FATBIN_MAGIC

    must_run("cmake", "--install", "build", "--prefix", "installed")
    assert {"bin/everyField", "share/everyField/loaded64.ptx"} <= set(snapshot("installed"))


@needs_toolchain
def test_chosen_architectures_apply_within_each_policy(projects):
    log = configure("-DCMAKE_CUDA_ARCHITECTURES=20;90-real")
    assert outputs_for("everyField/main.cu") == ["sm_90"]
    assert "Skipping limited: its policy admits none" in log
    configure("-DCMAKE_CUDA_ARCHITECTURES=")
    assert outputs_for("everyField/main.cu")[0] == "sm_80"


@needs_toolchain
def test_awkward_text_stays_text_all_the_way_to_the_program(cli):
    odd = "a;b $(c) ${d} $<e> [f 'g' #h, %3B@é"
    arguments = ["x;y", "[", "", "$<1:z>", "NAME", "TESTS", "back\\", "a b", "%20", "${HOME}"]
    source = (
        '#include <stdio.h>\n#include "found.h"\n'
        'int main(int n, char **a) { puts(TEXT); while (--n) printf("<%s>", *++a); }'
    )
    for folder, ending in ((odd, "cu"), ("all", "cpp")):
        entry = si.Entry(name="all", title=f'{odd}\n)"', additional_preprocessor=[f'TEXT="{odd}"'])
        entry.includepaths = [si.SearchPath(path=f"inc {odd}")]
        entry.qatests = [" ".join(f"'{each}'" for each in arguments)]
        entry.cflags = ['-Xcompiler "-fdebug-prefix-map=[;{=>"']
        put(f"{folder}/{NAME}", si.dumps(entry))
        put(f"{folder}/{odd}.{ending}", source)
        put(f"{folder}/inc {odd}/found.h", "")
    assert cli("cmake").status == 0

    configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    must_run("cmake", "--build", "build")
    tests = must_run("ctest", "--test-dir", "build", "--verbose")

    assert tests.count(f": {odd}\n") == 2
    assert tests.count("".join(f"<{each}>" for each in arguments)) == 2
    assert si.lint(select="build-drift") == []


@needs_toolchain
def test_new_and_then_cmake_gives_a_sample_that_builds(cli, monkeypatch):
    put("saxpy/saxpy.cu", "int main() {}")
    monkeypatch.chdir("saxpy")
    cli("new .")
    cli("cmake")
    assert "project(saxpy " in Path("CMakeLists.txt").read_text("utf-8")
    configure()
    must_run("cmake", "--build", "build")
    must_run("ctest", "--test-dir", "build", "--no-tests=error")


_PIECES = [*" ;$\"'[]\\#(){}<>@%_\n\t\raé", "%3B", "%_", "${A}", "]]", *sorted(KEYWORDS)[:3]]


@needs_cmake
@settings(max_examples=settings().max_examples // 2)
@given(
    st.lists(st.lists(st.sampled_from(_PIECES), max_size=5).map("".join), min_size=1, max_size=5)
)
def test_any_text_comes_back_from_cmake_unchanged(texts):
    decoder = re.search(r"function\(_samples_text.*?endfunction\(\)", FUNCTIONS, re.DOTALL)[0]
    script = f"""
        cmake_minimum_required(VERSION 3.20)
        {decoder}
        function(show)
          cmake_parse_arguments(PARSE_ARGV 0 given "" "" "ITEMS;{";".join(KEYWORDS)}")
          foreach(item IN LISTS given_ITEMS)
            _samples_text(text "${{item}}")
            string(HEX "${{text}}" bytes)
            message(STATUS "<${{bytes}}>")
          endforeach()
        endfunction()
        show(ITEMS {" ".join(argument(value(text)) for text in texts)})
    """
    shown = re.findall(r"<(\w*)>", must_run("cmake", "-P", put("show.cmake", script)))
    assert [bytes.fromhex(each).decode() for each in shown] == texts


def test_the_call_and_the_function_know_the_same_keywords():
    declared = re.findall(r"set\((?:options|single|lists) ([^)]*)", FUNCTIONS)
    assert set(" ".join(declared).split()) == KEYWORDS


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("<cflags><flag>-arch sm_35</flag></cflags>", "cflags: '-arch sm_35' cannot be"),
        ("<cflags><flag>-include $(a)</flag></cflags>", "cflags: '-include $(a)' cannot be"),
        ("<includepaths><path>$(SDK)/inc</path></includepaths>", "includepaths: '$(SDK)/inc' has"),
        ("<postbuildevent><event>strip a</event></postbuildevent>", "postbuildevent: its commands"),
        (
            "<required_dependencies><dependency>Qt</dependency></required_dependencies>",
            "'Qt' is not",
        ),
        ("<compilations><static><src>b.o</src></static></compilations>", "no source for 'b.o'"),
    ],
)
def test_what_cannot_be_honoured_is_named(line, warning, cli):
    sample("a", line)
    put("a/a.cu", "")
    status, _, err = cli("cmake")
    assert status == 0
    assert warning in err
    assert warning in si.cmake_lists()


def test_check_diff_output_and_filters(samples, cli):
    assert cli("cmake --check").status == 1
    assert cli("cmake --diff").out.startswith("--- /dev/null\n+++ b/CMakeLists.txt\n")
    assert not Path("CMakeLists.txt").exists()
    cli("cmake")
    assert Path("CMakeLists.txt").read_bytes().decode() == si.cmake_lists()
    assert cli("cmake --check").status == 0
    cli("cmake --output out/deep --library m")
    text = Path("out/deep/CMakeLists.txt").read_bytes().decode()
    from_library = si.cmake_lists(folder="out/deep", where=si.matching(library="m"))
    assert text.splitlines()[2:] == from_library.splitlines()[2:]
    assert from_library.splitlines()[1] == '# Made from: {"paths": ["../../boxBlur"]}'
    assert re.findall("FOLDER (../.*)", text) == ["../../boxBlur"]


def test_it_never_overwrites_a_file_that_it_did_not_write(samples, cli):
    before = Path("boxBlur/CMakeLists.txt").read_bytes()
    status, _, err = cli("cmake boxBlur --output boxBlur")
    assert (status, Path("boxBlur/CMakeLists.txt").read_bytes()) == (2, before)
    assert "choose another --output" in err


def test_a_bad_descriptor_is_named_and_the_others_go_on(samples, cli):
    put(f"broken/{NAME}", "<entry>")
    status, _, err = cli("cmake")
    assert (status, err.count("error: broken")) == (2, 1)
    assert Path("CMakeLists.txt").read_text("utf-8").count("\ncuda_sample(") == 3


def test_bump_arch_and_lint_leave_the_file_alone_and_say_to_regenerate_it(cli):
    sample("a", *sms(50, 80), "<cflags><flag>-std=c++14</flag></cflags>")
    cli("cmake")
    before = Path("CMakeLists.txt").read_bytes()
    status, _, err = cli("bump-arch --toolkit 13.0 --build-files")
    assert (status, "run that again to regenerate it" in err) == (0, True)
    [finding] = si.lint(select="build-drift", fix=True, add_ignore=True)
    assert "run 'samplesinfo cmake' again" in finding.message
    assert Path("CMakeLists.txt").read_bytes() == before
    cli("cmake")
    assert si.lint(select="build-drift") == []


@needs_shared
@pytest.mark.parametrize("release", sorted(SHARED.glob("corpus/*/*/")), ids=lambda path: path.name)
def test_the_file_for_each_published_release(release):
    text = si.cmake_lists(release)
    targets = re.findall(r"^cuda_sample\((.*)", text.lower(), re.MULTILINE)
    assert len(set(targets)) == len(list(si.find(release)))


@needs_toolchain
def test_flags_mean_what_they_do_to_nvcc(cli):
    flags = "-Xcompiler -fopenmp -DA=1,B=2 -lm,dl -include first.h"
    sample("a", f"<cflags><flag>{flags}</flag></cflags>", *sms(101))
    put("a/first.h", "#include <omp.h>\n")
    put("a/src/beside.h", "#define C 3\n")
    put(
        "a/src/größe.cpp",
        '#include "beside.h"\nint main() { return A + B - C * !!omp_get_max_threads(); }',
    )
    put("a/kernel.cu", "static_assert(B == 2);\n")
    assert cli("cmake").err.startswith("CMakeLists.txt: written")
    configure()
    assert outputs_for("kernel.cu")[0] in ("sm_101", "sm_110")
    must_run("cmake", "--build", "build")
    must_run("build/bin/a")


@pytest.mark.parametrize(
    "flag",
    ["-x c", "-std=c++99", "-ccbin g++", "-shared", "old.o", "-optf absent", "-Xlinker -T,a.ld"],
)
def test_a_flag_that_cannot_be_honoured_is_named(flag, cli):
    sample("a", f"<cflags><flag>{flag}</flag></cflags>")
    put("a/a.ld", "")
    assert f"cflags: '{flag}' cannot be passed on" in cli("cmake").err


def test_an_output_is_a_folder_unless_it_is_named_like_a_cmake_file(cli):
    sample("a")
    assert cli("cmake -o cuda-12.5").status == 0
    assert Path("cuda-12.5/CMakeLists.txt").is_file()
    assert cli("cmake -o -").status == 2
