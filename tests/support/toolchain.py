"""Write samples, run the real CMake and nvcc on their project, and see what those were asked."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import (
    must_run,
    put,
    sample,
)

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


def links(*names):
    return f"<libraries>{''.join(f'<library>{name}</library>' for name in names)}</libraries>"


def arguments_of(target):
    """Return the lines of a sample's call, each by its keyword."""
    call = re.search(rf"^cuda_sample\({target}\n(.*?)\)$", si.cmake_lists(), re.M | re.S)[1]
    return dict(line.strip().partition(" ")[::2] for line in call.splitlines())
