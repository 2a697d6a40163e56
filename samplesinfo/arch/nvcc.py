"""Choose a toolkit: by its version, or by asking the compiler that the build will use."""

import os
import re
import shlex
import subprocess
import sys
from shutil import which

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import Release, Toolkit
from samplesinfo.errors import SamplesInfoError

_USUAL_PLACE = "/usr/local/cuda"  # Where NVIDIA's Makefiles look. On Windows it sets CUDA_PATH.
_SECONDS_OF_PATIENCE = 60
_GIVE_VERSION = "or give the toolkit's version"


def choose_toolkit(name: str) -> Toolkit:
    return _ask_compiler(_find_compiler()) if is_auto(name) else Toolkit.from_version(name)


def is_auto(name: str) -> bool:
    return name.strip().lower() == "auto"


def _find_compiler() -> str:
    if named := _compiler_in_environment():
        return named
    # CMake would take the first of these, and NVIDIA's Makefiles the second.
    on_path, usual = which("nvcc"), which("nvcc", path=os.path.join(_USUAL_PLACE, "bin"))
    if on_path and usual and not os.path.samefile(on_path, usual):
        first, second = (".".join(map(str, _release_of(each))) for each in (on_path, usual))
        if first != second:
            raise SamplesInfoError(
                f"{on_path}, on PATH, is CUDA {first}, but {usual} is CUDA {second}; "
                f"set CUDA_PATH to the one that you build with, {_GIVE_VERSION}"
            )
    if found := on_path or usual:
        return found
    raise SamplesInfoError(
        f"found no nvcc; put it on PATH, set CUDACXX or CUDA_PATH, {_GIVE_VERSION}"
    )


def _compiler_in_environment() -> str | None:
    if named := os.environ.get("CUDACXX", "").strip():
        # CMake lets flags follow the compiler's name.
        first_word = (
            shlex.split(named, posix=sys.platform != "win32")[0] if " -" in named else named
        )
        return which(named) or which(first_word.strip('"')) or named
    root = os.environ.get("CUDA_PATH")
    return which("nvcc", path=os.path.join(root, "bin")) if root else None


def _release_of(compiler: str) -> Release:
    status, answer = _run(compiler, "--version")
    version = re.search(r"release ([0-9]+)\.([0-9]+)", answer)
    if status != 0:
        raise _failure(compiler, "--version", answer)
    if not version:
        raise SamplesInfoError(f"{compiler} --version names no release; fix that, {_GIVE_VERSION}")
    return int(version[1]), int(version[2])


def _ask_compiler(compiler: str) -> Toolkit:
    major, minor = release = _release_of(compiler)
    status, answer = _run(compiler, "--list-gpu-code")
    if status == 0 and (codes := re.findall(rf"\bsm_({CODE})\b", answer)):
        toolkit = Toolkit.from_plain(release, {SmArch(code).base for code in codes})
    elif status == 0 or release < (12, 0):  # Old releases lack that flag.
        toolkit = Toolkit.from_version(f"{major}.{minor}")
    else:
        raise _failure(compiler, "--list-gpu-code", answer)
    return toolkit._replace(compiler=compiler)


def _run(compiler: str, flag: str) -> tuple[int, str]:
    try:
        done = subprocess.run(
            [compiler, flag], input=b"", capture_output=True, timeout=_SECONDS_OF_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _failure(compiler, flag, str(error)) from None
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")


def _failure(compiler: str, flag: str, output: str) -> SamplesInfoError:
    said = " ".join(output.split())[:500] or "no message"
    return SamplesInfoError(f"{compiler} {flag} failed ({said}); fix that, {_GIVE_VERSION}")
