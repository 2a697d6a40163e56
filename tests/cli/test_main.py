"""What all commands share: usage, paths among flags, and what they import."""

import sys

import pytest

import samplesinfo as si
from tests.support.helpers import (
    NAME,
    must_run,
    put,
    sms,
    xml,
)


def test_each_command_has_help_and_the_version_is_the_packages(cli):
    assert cli("--version").out == f"samplesinfo {si.__version__}\n"
    for command in ("bump-arch", "lint", "list", "edit", "new", "cmake", "schema", "dtd2xsd"):
        assert command in cli("--help").out
        assert cli(f"{command} --help").out.startswith(f"usage: samplesinfo {command}")


@pytest.mark.parametrize(
    "line",
    [
        pytest.param("", id="no command"),
        pytest.param("bump", id="part of a command"),
        pytest.param("lint --fi", id="part of a flag"),
        pytest.param("list --matrix --output-format json", id="flags that clash"),
    ],
)
def test_wrong_usage_exits_with_2(line, samples, cli):
    assert cli(line)[:2] == (2, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        pytest.param("--help", {"xmlschema", "lxml", "rich"}, id="help"),
        pytest.param(
            "bump-arch --add sm90 --build-files", {"xmlschema", "lxml", "rich"}, id="bump-arch"
        ),
        pytest.param("lint", {"xmlschema", "rich"}, id="lint"),
        pytest.param("list --help", {"xmlschema", "rich"}, id="help of list"),
        pytest.param("list", {"rich"}, id="list"),
    ],
)
def test_slow_imports_are_put_off(line, unwanted, samples):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    script = f"{report}; from samplesinfo.cli.main import main; main()"
    modules = set(must_run(sys.executable, "-c", script, *line.split()).split())
    assert "samplesinfo.cli" in modules
    assert not modules & unwanted


def test_a_path_that_starts_with_a_dash_is_no_flag(cli):
    put(f"-v/{NAME}", xml(*sms("_90"), name="-v"))
    assert cli(f"lint --fix -v/{NAME}").err == "Checked 1 file: 1 finding fixed, 0 left.\n"
    assert cli("lint -v").err == "Checked 1 file: no findings.\n"
    assert "unrecognized arguments" in cli(f"lint -x/{NAME}").err
