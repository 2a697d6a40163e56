"""What a descriptor's flags and libraries become in its call of `cuda_sample`."""

import pytest

import samplesinfo as si
from tests.support.helpers import (
    put,
    sample,
)
from tests.support.toolchain import (
    EMPTY_PROGRAM,
    arguments_of,
    cflags,
    links,
    program,
)


def test_of_libraries_with_one_name_the_nearest_is_linked():
    for week in ("week1", "week2"):
        program(f"{week}/util", "<type>lib</type>")
    program("week2/lab", links("util", "m"))
    assert arguments_of("lab")["SIBLINGS"] == "util-week2"
    assert arguments_of("lab")["LIBRARIES"] == "m"


def test_a_library_is_found_with_lib_before_its_name():
    program("libfilter", "<type>lib</type>")
    program("app", links("filter"))
    assert arguments_of("app")["SIBLINGS"] == "libfilter"


def test_libraries_may_link_each_other():
    program("a", "<type>lib</type>", links("b"))
    program("b", "<type>lib</type>", links("a"))
    assert (arguments_of("a")["SIBLINGS"], arguments_of("b")["SIBLINGS"]) == ("b", "a")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        pytest.param(
            "-ltorch -lineinfo",
            {"LIBRARIES": "torch", "NVCC_FLAGS": "-lineinfo"},
            id="a library and a flag that starts like one",
        ),
        pytest.param("-lto", {"SEPARABLE": "", "LTO": ""}, id="link-time optimisation"),
        pytest.param("-Xptxas -O0", {"NVCC_FLAGS": "-Xptxas -O0"}, id="a flag for ptxas"),
        pytest.param(
            "--optimize 2 -U A,B",
            {"NVCC_FLAGS": "--optimize 2 -U A,B", "HOST_FLAGS": "-O2 -UA -UB"},
            id="flags for both compilers",
        ),
        pytest.param(
            "-isystem=a --system-include b",
            {"SYSTEM_INCLUDE_PATHS": "a b"},
            id="system include paths",
        ),
        pytest.param("--cudart=shared", {"RUNTIME": "shared"}, id="the runtime by option"),
        pytest.param("-lcudart", {"RUNTIME": "shared"}, id="the runtime as a library"),
        pytest.param(
            "-Xcompiler -I.,-DA,-std=c++20",
            {"INCLUDE_PATHS": ".", "DEFINITIONS": "A", "STANDARD": "20"},
            id="settings behind -Xcompiler",
        ),
        pytest.param(
            "-Xlinker -z,now,-lm",
            {"LINK_FLAGS": "-Xlinker -z -Xlinker now", "LIBRARIES": "m"},
            id="a library behind -Xlinker",
        ),
        pytest.param(
            r"-Xlinker -L -Xlinker a -Xcompiler -Wl\,-Lb",
            {"LIBRARY_PATHS": "a b"},
            id="library paths passed on",
        ),
        pytest.param("-Xcompiler -iquote,inc", {"INCLUDE_PATHS": "inc"}, id="-iquote"),
        pytest.param("-Xnvlink -w", {"DEVICE_LINK_FLAGS": "-Xnvlink -w"}, id="a flag for nvlink"),
        pytest.param(
            "-po maxrregcount=16",
            {"NVCC_FLAGS": "-po maxrregcount=16"},
            id="a flag with an operand",
        ),
        pytest.param(
            "-pg", {"NVCC_FLAGS": "-pg", "HOST_FLAGS": "-pg", "LINK_FLAGS": "-pg"}, id="profiling"
        ),
    ],
)
def test_a_flag_goes_to_the_steps_that_nvcc_would_give_it_to(flags, expected):
    program("a", cflags(flags))
    assert arguments_of("a") == {"FOLDER": "a", "SOURCES": "main.cu", **expected}


@pytest.mark.parametrize("flag", ["-Xlinker --whole-archive", r"-Xcompiler -Wl\,-Bstatic"])
def test_a_linker_flag_that_acts_by_its_place_is_named(flag, cli):
    program("a", cflags(f"{flag} -lm"))
    assert "CMake chooses where the libraries stand" in cli("cmake").err
    assert "LINK_FLAGS" not in arguments_of("a")


def test_an_option_keeps_the_operand_that_is_passed_on_after_it():
    put("a/main.cu", EMPTY_PROGRAM)
    put("a/a.h", "")
    linker = "-Xlinker -rpath -Xlinker /a -Xlinker -rpath -Xlinker /b"
    put("a/Makefile", f"a:\n\tnvcc -Xcompiler -include -Xcompiler a.h {linker} main.cu\n")
    si.new("a")
    assert arguments_of("a")["HOST_FLAGS"] == "-include a.h"
    assert arguments_of("a")["LINK_FLAGS"].endswith(linker)


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        pytest.param(
            "<cflags><flag>-arch sm_35</flag></cflags>",
            "cflags: '-arch sm_35' cannot be",
            id="an SM flag",
        ),
        pytest.param(
            "<cflags><flag>-include $(a)</flag></cflags>",
            "cflags: '-include $(a)' cannot be",
            id="a variable in a flag",
        ),
        pytest.param(
            "<includepaths><path>$(SDK)/inc</path></includepaths>",
            "includepaths: '$(SDK)/inc' has",
            id="a variable in a path",
        ),
        pytest.param(
            "<postbuildevent><event>strip a</event></postbuildevent>",
            "postbuildevent: its commands",
            id="a post-build command",
        ),
        pytest.param(
            "<required_dependencies><dependency>Qt</dependency></required_dependencies>",
            "'Qt' is not",
            id="an unknown dependency",
        ),
        pytest.param(
            "<compilations><static><src>b.o</src></static></compilations>",
            "no source for 'b.o'",
            id="a static library with no source",
        ),
    ],
)
def test_what_cannot_be_honoured_is_named(line, warning, cli):
    sample("a", line)
    put("a/a.cu", "")
    status, _, err = cli("cmake")
    assert status == 0
    assert warning in err
    assert warning in si.cmake_lists()


@pytest.mark.parametrize(
    "flag",
    ["-x c", "-std=c++99", "-ccbin g++", "-shared", "old.o", "-optf absent", "-Xlinker -T,a.ld"],
)
def test_a_flag_that_cannot_be_honoured_is_named(flag, cli):
    sample("a", f"<cflags><flag>{flag}</flag></cflags>")
    put("a/a.ld", "")
    assert f"cflags: '{flag}' cannot be passed on" in cli("cmake").err
