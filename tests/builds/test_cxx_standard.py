"""Which C++ standards a move to CUDA 13 raises."""

import re

import pytest

from tests.support.build_files import MOVE
from tests.support.helpers import put

NVCC = "a: a.cu\n\tnvcc a.cu\n"


def moved(name, text, cli):
    """Return a file after the move. In its text, `<old>` is to stay and `<new>` to be raised."""
    path = put(name, re.sub("<old>|<new>", "11", text))
    assert cli(MOVE).status == 0
    return path.read_text()


def expected(text):
    return text.replace("<old>", "11").replace("<new>", "17")


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(
            "A = -std=c++<old>\nB = -std=c++<new>\na:\n\tnvcc $(B) a.cu && @$(CXX) $(A) b.cpp\n",
            id="two commands on a line",
        ),
        pytest.param(
            "A = -std=c++<new>\na:\n\tg++ $(A) b.cpp\n\tnvcc $(A) a.cu\n",
            id="both compilers get it",
        ),
        pytest.param(
            NVCC + "A = -std=c++<old>\nB = -O2 $(A)\nb:\n\tccache clang++-15 $(B)\n",
            id="through a variable",
        ),
        pytest.param("CC = $(P)/bin/nvcc\nA = -std=c++<new>\na:\n\t$(CC) $(A)\n", id="CC is nvcc"),
        pytest.param(
            "A = -ccbin g++ -std=c++<new>\na:\n\t$(NVCC) -ccbin $(CXX) $(A)\n", id="ccbin"
        ),
        pytest.param("a:\n\tg++ -std=c++<old> a.cpp&&nvcc -std=c++<new>\n", id="no blank at &&"),
        pytest.param(
            "define A\ng++ -std=c++<old> a.cpp\nnvcc -std=c++<new> a.cu\nendef\n",
            id="two commands in a define",
        ),
        pytest.param(
            NVCC + "A = -std=c++<old>\nb:\n\tnvc++ $(A)\n\tmpiicpc $(A)\n\tcl.exe $(A)\n",
            id="other vendors' compilers",
        ),
        pytest.param(NVCC + "CXXFLAGS = -std=c++<old>\n", id="a built-in rule"),
        pytest.param("CXX = nvcc\nCXXFLAGS = -std=c++<new>\n", id="a built-in rule with nvcc"),
        pytest.param(NVCC + "b: A += -std=c++<old>\nb:\n\tg++ $(A)\n", id="for one target"),
        pytest.param(NVCC + "A = -std=c++<new>\nexport A\nb:\n\tg++ $(A)\n", id="exported by name"),
        pytest.param(
            NVCC + "export A = -std=c++<new>\nb:\n\tg++ $(A)\n", id="exported where it is set"
        ),
        pytest.param(
            NVCC + "A = -std=c++<new>\nb:\n\tg++ $(A)\n\t$(MAKE) -C b F=$(A)\n",
            id="handed to another program",
        ),
    ],
)
def test_a_makefiles_standard_stays_if_only_other_compilers_get_it(text, cli):
    assert moved("Makefile", text, cli) == expected(text)


@pytest.mark.parametrize(("recipe", "year"), [("nvcc $(A)", "17"), ("g++ $(A) -lcudart", "11")])
def test_a_standard_is_followed_into_the_makefile_that_includes_it(recipe, year, cli):
    put("src/Makefile", f"include ../flags.mk\na:\n\t{recipe}\n")
    assert moved("flags.mk", "A = -std=c++11\n", cli) == f"A = -std=c++{year}\n"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("set(CMAKE_CXX_FLAGS -std=c++<old>)", id="the host's flags"),
        pytest.param(
            "find_package(CUDA)\nset(CMAKE_CXX_FLAGS -std=c++<new>)", id="FindCUDA passes them on"
        ),
        pytest.param(
            'set(A -std=c++<new>)\nset(CMAKE_CUDA_FLAGS "${A} -O2")', id="through a variable"
        ),
        pytest.param(
            "set(A -std=c++<new>)\ntarget_compile_options(a PRIVATE ${A})", id="given to a target"
        ),
        pytest.param("set(FUJITSU_FLAGS -Kfast -std=c++<old>)", id="another compiler's variable"),
        pytest.param(
            "add_custom_target(a COMMAND g++ -std=c++<old> a.cpp COMMAND nvcc -std=c++<new> b.cu)",
            id="two commands",
        ),
        pytest.param(
            "set(A -std=c++<old>)\nadd_custom_target(a COMMAND ${CMAKE_CXX_COMPILER} ${A} a.cpp)",
            id="through a variable to the host compiler",
        ),
        pytest.param(
            "add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-std=c++<old>>)", id="only for C++"
        ),
        pytest.param(
            "add_executable(a a.cu)\nadd_executable(b b.cpp)\n"
            "set_property(TARGET a PROPERTY CXX_STANDARD <new>)\n"
            "set_property(TARGET b PROPERTY CXX_STANDARD <old>)",
            id="a target with no CUDA",
        ),
        pytest.param(
            "add_executable(a a.cpp)\nadd_executable(b b.cu)\n"
            "set_target_properties(a b PROPERTIES CXX_STANDARD <new>)",
            id="two targets, one with CUDA",
        ),
        pytest.param(
            "file(GLOB S *)\nadd_executable(a a.cpp ${S})\n"
            "target_compile_features(a PRIVATE cxx_std_<new>)",
            id="a target with unknown sources",
        ),
    ],
)
def test_a_cmake_files_standard_stays_if_it_cannot_reach_nvcc(text, cli):
    text = f"project(a CXX CUDA)\n{text}\n"
    assert moved("CMakeLists.txt", text, cli) == expected(text)


@pytest.mark.parametrize(("folder", "year"), [("gpu", "17"), ("host", "11")])
def test_a_cmake_files_standard_is_raised_if_a_subdirectory_gives_it_to_nvcc(folder, year, cli):
    put("gpu/CMakeLists.txt", "enable_language(CUDA)\nadd_executable(a a.cu)\n")
    put("host/CMakeLists.txt", "add_executable(b b.cpp)\n")
    template = f"set(CMAKE_CXX_STANDARD {{}})\nadd_subdirectory({folder})\n"
    assert moved("CMakeLists.txt", template.format(11), cli) == template.format(year)
