"""The generated project behaves as CMake's users expect, alone and inside another project."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.helpers import must_run, put, sms
from tests.support.toolchain import (
    EMPTY_PROGRAM,
    build,
    cflags,
    command_for,
    configure,
    failure_to_configure,
    needs_toolchain,
    outputs_for,
    program,
    skip_compiler_detection,
)

pytestmark = [pytest.mark.slow, needs_toolchain]

OWN_SMS = ["sm_80", "compute_80"]


@pytest.fixture(autouse=True)
def _no_choice_from_outside(monkeypatch):
    monkeypatch.delenv("CUDAARCHS", raising=False)


@pytest.fixture
def parent(cli):
    """Put a sample in s/, and return a function that writes the project above it."""
    program("s/a", *sms(80))
    put("own.cu", EMPTY_PROGRAM)
    cli("cmake s --output s")
    return lambda *lines: put(
        "CMakeLists.txt", "\n".join(["cmake_minimum_required(VERSION 3.20)", *lines])
    )


def test_cmakes_default_is_no_choice_but_the_same_sm_is_when_it_is_asked_for(parent):
    start = ["project(p CXX CUDA)", "add_executable(own own.cu)"]
    parent(*start, "add_subdirectory(s)")
    for _ in range(2):
        configure(detect_cuda=True)
        assert outputs_for("a/main.cu") == OWN_SMS
    default = outputs_for("own.cu")
    number = default[0].partition("_")[2]

    parent(*start, f"set(CMAKE_CUDA_ARCHITECTURES {number})", "add_subdirectory(s)")
    configure()
    assert outputs_for("a/main.cu") == default

    parent(*start, "add_subdirectory(s)")
    configure(f"-DCMAKE_CUDA_ARCHITECTURES={number}")
    assert outputs_for("a/main.cu") == default


def test_nothing_of_the_parents_changes(parent):
    parent(
        "project(p CXX)",
        "set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/out)",
        "set(libraries not-for-the-samples)",
        "add_custom_target(a)",
        "add_subdirectory(s)",
        "enable_language(CUDA)",
        "add_executable(own own.cu)",
        "install(TARGETS own)",
    )
    commands = []
    for _ in range(2):
        log = configure("-DCMAKE_BUILD_TYPE=Release", detect_cuda=True, will_link=True)
        assert "Samples: 1 to build, 0 skipped" in log
        commands.append((command_for("own.cu"), command_for("a/main.cu")))
    assert commands[0] == commands[1]
    assert outputs_for("a/main.cu") == OWN_SMS != outputs_for("own.cu")
    assert ["NDEBUG" in command for command in commands[0]] == [True, False]

    build()
    must_run("build/out/a-sample")
    must_run("cmake", "--install", "build", "--prefix", "installed")
    assert os.listdir("installed/bin") == ["own"]


def test_the_environment_chooses_the_compiler_and_sms_of_the_first_configure(cli, monkeypatch):
    program("a", *sms(80))
    cli("cmake")
    nvcc = put("other/bin/nvcc", f'#!/bin/sh\nexec "{shutil.which("nvcc")}" "$@"\n').resolve()
    nvcc.chmod(0o755)
    monkeypatch.delenv("CUDACXX", raising=False)
    with monkeypatch.context() as first:
        first.setenv("CUDA_PATH", str(nvcc.parent.parent))
        first.setenv("CUDAARCHS", "86-real")
        configure(detect_cuda=True)
    configure()
    assert command_for("main.cu").startswith(str(nvcc))
    assert outputs_for("main.cu") == ["sm_86"]


def test_a_toolchain_file_chooses_the_sms(cli):
    program("a", *sms(80))
    cli("cmake")
    text = "if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)\nset(CMAKE_CUDA_ARCHITECTURES 87)\nendif()\n"
    configure(f"-DCMAKE_TOOLCHAIN_FILE={put('jetson.cmake', text).resolve()}", detect_cuda=True)
    assert outputs_for("main.cu") == ["compute_87", "sm_87"]


def test_cmakes_variables_mean_what_its_manual_says(cli):
    program("a", *sms(80))
    program("newer", cflags("-std=c++20"), file="newer.cu")
    put("a/host.cpp", "")
    put("samples-extra.cmake", "target_compile_definitions(a PRIVATE FROM_EXTRA)\n")
    cli("cmake")

    configure("-DCMAKE_CUDA_ARCHITECTURES=86-real;90-virtual", "-DCMAKE_CUDA_STANDARD=14")
    assert outputs_for("main.cu") == ["sm_86", "compute_90"]
    assert "-DFROM_EXTRA" in command_for("main.cu")
    assert "++17" not in command_for("main.cu")
    assert "++20" in command_for("newer.cu")

    configure(
        "-DCMAKE_CUDA_ARCHITECTURES=OFF", "-DCMAKE_CUDA_STANDARD=20", "-DCMAKE_CXX_STANDARD=20"
    )
    assert "code=" not in command_for("main.cu")
    assert all("++20" in command_for(source) for source in ("main.cu", "host.cpp"))

    configure("-DCMAKE_CUDA_ARCHITECTURES=all-major")
    assert {"sm_80", "sm_90"} <= set(outputs_for("main.cu"))
    assert "sm_86" not in outputs_for("main.cu")

    assert "has no C++26" in failure_to_configure("-DCMAKE_CUDA_STANDARD=26")
    assert "none of CMAKE_CUDA_ARCHITECTURES" in failure_to_configure(
        "-DCMAKE_CUDA_ARCHITECTURES=20"
    )


def test_what_is_missing_fails_the_configure_step_or_is_counted(cli):
    program("a")
    program("b", "<libraries><library>no-such</library></libraries>")
    program("c", "<libraries><library os='linux'>GLEW</library></libraries>")
    program("d", "<sources><extracompilation>never.cpp</extracompilation></sources>")
    program("e", "<required_dependencies><dependency>MPI</dependency></required_dependencies>")
    assert "will be skipped, as its source 'never.cpp' is not there" in cli("cmake").err
    assert "Samples: 2 to build, 3 skipped" in configure("-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON")
    assert "b needs the library no-such" in failure_to_configure("-DSAMPLES_REQUIRE_PACKAGES=ON")

    os.remove("a/main.cu")
    message = failure_to_configure()
    assert "a/main.cu has gone" in message
    assert f'samplesinfo cmake --output "{Path("CMakeLists.txt").resolve()}"' in message


@pytest.mark.skipif(not shutil.which("ninja"), reason="ninja is absent")
def test_the_printed_commands_work_with_a_multi_config_generator(cli, monkeypatch):
    source = """
        #include <stdio.h>
        int main() { return !fopen("k64.ptx", "r") || !fopen("data/in", "r"); }
    """
    program("a", "<ptx>k</ptx>", *sms(80), source=source, file="main.cpp")
    put("a/k.cu", "__global__ void k() {}")
    put("a/k64.ptx", "left by another build")
    put("a/data/in", "")
    for name in ("test", "all", "PROPERTIES"):
        program(name, file="main.c")
    cli("cmake")
    [line] = [each for each in Path("CMakeLists.txt").read_text().splitlines() if "&&" in each]
    skip_compiler_detection()
    monkeypatch.setenv("CMAKE_GENERATOR", "Ninja Multi-Config")
    assert must_run("sh", "-c", line.removeprefix("#")).count(" Passed ") == 4
    assert Path("a/k64.ptx").read_text() == "left by another build"


def test_a_build_among_the_sources_does_not_overwrite_their_makefile(cli):
    program("a")
    makefile = put("Makefile", "all:\n")
    cli("cmake")
    in_place = ["-B", ".", "-G", "Unix Makefiles"]
    assert "would overwrite its Makefile" in failure_to_configure(*in_place)
    assert makefile.read_text() == "all:\n"

    makefile.write_text("# CMAKE generated file: DO NOT EDIT!\n")
    os.remove("CMakeCache.txt")  # As the message advises.
    skip_compiler_detection(".")
    configure(*in_place)


def test_configure_names_an_include_path_that_is_not_there(cli):
    paths = "<path>$(CUDA_PATH)/gone</path><path>.</path><path os='windows'>C:/a</path>"
    program("a", f"<includepaths>{paths}</includepaths>")
    cli("cmake")
    [line] = [line for line in configure().splitlines() if "include path" in line]
    assert line == "-- a is built without the include path $(CUDA_PATH)/gone, which is not there"


def test_samples_of_one_name_in_two_projects_are_both_installed(cli):
    for week in ("one", "two"):
        program(f"{week}/lab", file="main.c")
        program(f"{week}/util", "<type>lib</type>", source="int f() { return 0; }", file="f.c")
        cli(f"cmake {week} --output {week}")
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(p C)"]
    put("CMakeLists.txt", "\n".join([*lines, "add_subdirectory(one)", "add_subdirectory(two)"]))
    configure("-DSAMPLES_INSTALL=ON", "-DCMAKE_INSTALL_LIBDIR=lib")
    build()
    must_run("cmake", "--install", "build", "--prefix", "installed")
    files = {str(path) for path in Path("installed").rglob("*") if path.is_file()}
    expected = ["bin/lab", "bin/lab-sample/lab", "lib/libutil.a", "lib/libutil-sample.a"]
    assert files == {f"installed/{name}" for name in expected}
