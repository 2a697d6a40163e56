"""Paths, skips and small builders that the tests share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"
SHARED = ROOT.parent / "shared"
NAME = "NsightEclipse.xml"
COMMAND = [sys.executable, "-m", "samplesinfo"]

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is absent")
needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX system")


def xml(*lines, name="demo"):
    """A descriptor whose given lines start at line 3."""
    body = "".join(f"  {line}\n" for line in (f"<name>{name}</name>", *lines))
    return f"<entry>\n{body}</entry>\n".encode()


def sms(*numbers):
    return [f"<sm-arch>sm{number}</sm-arch>" for number in numbers]


def policy(**parts):
    inner = "".join(f"<{tag.rstrip('_')}>{text}</{tag.rstrip('_')}>" for tag, text in parts.items())
    return f"<supported_sm_architectures>{inner}</supported_sm_architectures>"


def put(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def sample(folder, *lines):
    return put(Path(folder, NAME), xml(*lines, name=Path(folder).name))


def snapshot(folder="."):
    paths = filter(Path.is_file, Path(folder).rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def process(*arguments, **options):
    """Run the command in a process of its own."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)


def into_closed_pipe(*arguments):
    """Run the command with a standard output whose reader has gone already."""
    reading, writing = os.pipe()
    os.close(reading)
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with open(writing, "wb") as pipe:
        command = [*COMMAND, *arguments]
        return subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, env=buffered)


def must_run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def git(*arguments, check=True):
    """Run git in the current folder, and return its output."""
    identity = ["-c", "user.name=samplesinfo", "-c", "user.email=samplesinfo@example.invalid"]
    done = subprocess.run(["git", *identity, *arguments], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout
