"""Work in a checkout with nothing but Python: each task sets up .venv as far as it needs.

run ARGUMENTS    the samplesinfo command
test [OPTIONS]   pytest; --hypothesis-profile=long searches harder
check            ruff, mypy and the layers of imports
generate         rewrite what is made from the DTDs and from the rules' docstrings
bench [OPTIONS]  the benchmarks
"""

import os
import subprocess
import sys
import venv
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if sys.platform == "win32" else "bin")

# For each task, the extra that it needs and the commands that it runs.
TASKS = {
    "run": ("", ["samplesinfo"]),
    "test": ("dev", ["pytest --numprocesses=auto --dist=loadfile --no-loadscope-reorder"]),
    "check": (
        "dev",
        [
            "ruff check",
            "ruff format --check",
            "mypy",
            "mypy --platform win32",
            "lint-imports --no-logo",
        ],
    ),
    "generate": ("", ["python -m scripts.generate"]),
    "bench": ("bench", ["python -m benchmarks"]),
}


def main() -> int:
    task, *arguments = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036 (pip has not checked it yet)
        sys.exit("samplesinfo needs Python 3.11 or later")
    extra, commands = TASKS[task]
    set_up(extra)
    for command in commands:
        program, *words = command.split()
        folder = None if task == "run" else ROOT
        if status := subprocess.call([SCRIPTS / program, *words, *arguments], cwd=folder):
            return status
    return 0


def set_up(extra: str) -> None:
    checksum = zlib.crc32((ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT))
    stamp = VENV / f"installed-{extra}-{checksum:x}"
    if stamp.exists():
        return
    print("Setting up .venv ...", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=sys.platform != "win32")
    install = ["-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else "."]
    if subprocess.call([SCRIPTS / "python", *install], cwd=ROOT, stdout=sys.stderr):
        sys.exit("pip could not install the project; its message is above")
    stamp.touch()


if __name__ == "__main__":
    sys.exit(main())
