import io
import os
import shlex
import shutil
import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from samplesinfo.cli.main import main
from tests.support.helpers import FIXTURES

_UNHURRIED = {
    "deadline": None,
    "suppress_health_check": [HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
}
settings.register_profile("quick", max_examples=100, derandomize=True, **_UNHURRIED)
settings.register_profile("long", max_examples=5000, derandomize=False, **_UNHURRIED)
settings.load_profile("quick")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    """No test sees the checkout's settings, or can change its files by a relative path."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):  # Nor git's settings, or the repository of a running hook.
        if name.startswith(("GIT_", "GITHUB_", "PRE_COMMIT")) and not name.startswith("GIT_SSL"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    # With this set, each process that a test starts would compile the package again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def samples(tmp_path):
    shutil.copytree(FIXTURES / "samples", tmp_path, dirs_exist_ok=True)


@pytest.fixture
def cli(capsysbinary, monkeypatch):
    """Run a command line in this process."""

    def run(line, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        out, err = capsysbinary.readouterr()
        return Run(status, out.decode(errors="surrogateescape"), err.decode())

    return run
