"""Write samples, run the real CMake and nvcc on their project, and see what those were asked."""

import json
import re
import shutil
import subprocess
import sys
from functools import cache
from itertools import filterfalse
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import samplesinfo as si
from tests.support.helpers import (
    must_run,
    put,
    sample,
)

needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is absent")
HAS_TOOLCHAIN = sys.platform == "linux" and all(map(shutil.which, ["cmake", "nvcc", "cc", "ar"]))
needs_toolchain = pytest.mark.skipif(not HAS_TOOLCHAIN, reason="needs Linux with cmake and nvcc")

EMPTY_PROGRAM = "int main() { return 0; }\n"


def program(folder, *lines, source=EMPTY_PROGRAM, file="main.cu"):
    sample(folder, *lines)
    put(f"{folder}/{file}", source)


def cflags(text):
    return f"<cflags><flag>{text}</flag></cflags>"


@cache
def _detected_compilers():
    """Return what CMake stores of the compilers: its files by their paths, and its cache lines."""
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(probe C CXX CUDA)"]
    with TemporaryDirectory(prefix="probe") as folder:
        put(f"{folder}/CMakeLists.txt", "\n".join([*lines, "find_package(CUDAToolkit)"]))
        must_run("cmake", "-S", folder, "-B", folder)
        paths = Path(folder).glob("CMakeFiles/[0-9]*/CMake*Compiler.cmake")
        files = {path.relative_to(folder): path.read_text() for path in paths}
        entries = re.findall(r"^\w.*\n", Path(folder, "CMakeCache.txt").read_text(), re.MULTILINE)
    is_the_probes_own = re.compile("probe|CUDA_ARCHITECTURES|GENERATOR|MAKE_PROGRAM").search
    return files, list(filterfalse(is_the_probes_own, entries))


def skip_compiler_detection(folder="build", detect_cuda=False):
    """Give a new build folder the result of that step, which takes most of a first configure."""
    cache_file = Path(folder, "CMakeCache.txt")
    if cache_file.exists():
        return
    files, entries = _detected_compilers()
    for path, text in files.items():
        if not (detect_cuda and "CUDA" in path.name):
            put(folder / path, text)
    put(cache_file, "".join(line for line in entries if not (detect_cuda and "CUDA" in line)))


def configure(*options, detect_cuda=False, will_link=False):
    """Return CMake's output. `detect_cuda` is for tests of how nvcc and the SMs are chosen.

    Unless they `will_link`, CMake need not build a trial program with the nvcc that it detects.
    """
    skip_compiler_detection(detect_cuda=detect_cuda)
    if detect_cuda and not will_link:
        options = (*options, "-DCMAKE_CUDA_COMPILER_FORCED=ON")
    return must_run("cmake", "-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)


def failure_to_configure(*options):
    """Return CMake's message, on one line."""
    done = subprocess.run(["cmake", "-B", "build", *options], capture_output=True, text=True)
    assert done.returncode != 0, done.stdout
    return " ".join(done.stderr.split())


def build():
    return must_run("cmake", "--build", "build", "--parallel", "2")


def command_for(source):
    commands = json.loads(Path("build/compile_commands.json").read_text())
    [command] = [each["command"] for each in commands if each["file"].endswith(source)]
    return command


def outputs_for(source):
    """Return what nvcc is to make of a source: sm_80 for machine code, and compute_80 for PTX."""
    return ",".join(re.findall(r"code=\[([\w,]+)", command_for(source))).split(",")


def links(*names):
    return f"<libraries>{''.join(f'<library>{name}</library>' for name in names)}</libraries>"


def arguments_of(target):
    """Return the lines of a sample's call, each by its keyword."""
    call = re.search(rf"^cuda_sample\({target}\n(.*?)\)$", si.cmake_lists(), re.M | re.S)[1]
    return dict(line.strip().partition(" ")[::2] for line in call.splitlines())
