"""Run the real CMake and nvcc on a generated project, and see what they were asked to do."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.helpers import must_run, put, sample

needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is absent")
needs_toolchain = pytest.mark.skipif(
    sys.platform != "linux" or not all(map(shutil.which, ["cmake", "nvcc", "cc", "ar"])),
    reason="needs Linux with cmake and nvcc",
)

EMPTY_PROGRAM = "int main() { return 0; }\n"


def program(folder, *lines, source=EMPTY_PROGRAM, file="main.cu"):
    sample(folder, *lines)
    put(f"{folder}/{file}", source)


def cflags(text):
    return f"<cflags><flag>{text}</flag></cflags>"


def configure(*options):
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
