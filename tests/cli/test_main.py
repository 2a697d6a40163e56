"""What all commands share: usage, the terminal, and what they import."""

import os
import subprocess
import sys

import pytest

import samplesinfo as si
from samplesinfo.cli.main import main
from tests.support.helpers import (
    FIXTURES,
    NAME,
    ROOT,
    into_closed_pipe,
    must_run,
    needs_posix,
    process,
    put,
    sample,
    sms,
    xml,
)


def test_help_and_version(cli):
    assert cli("--version").out == f"samplesinfo {si.__version__}\n"
    for command in ("bump-arch", "lint", "list", "edit", "new", "cmake", "schema", "dtd2xsd"):
        assert command in cli("--help").out
        assert cli(f"{command} --help").out.startswith(f"usage: samplesinfo {command}")


@pytest.mark.parametrize("line", ["", "bump", "lint --fi", "list --matrix --output-format json"])
def test_wrong_usage_exits_with_2(line, samples, cli):
    assert cli(line)[:2] == (2, "")


def test_every_public_name_exists():
    assert all(getattr(si, name).__name__ == name for name in si.__all__)
    assert set(si.__all__) <= set(dir(si))
    assert not hasattr(si, "Place")


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"xmlschema", "lxml", "rich"}),
        ("bump-arch --add sm90 --build-files", {"xmlschema", "lxml", "rich"}),
        ("lint", {"xmlschema", "rich"}),
        ("list --help", {"xmlschema", "rich"}),
        ("list", {"rich"}),
    ],
)
def test_slow_imports_are_put_off(line, unwanted, samples):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    script = f"{report}; from samplesinfo.cli.main import main; main()"
    modules = set(must_run(sys.executable, "-c", script, *line.split()).split())
    assert "samplesinfo.cli" in modules
    assert not modules & unwanted


def on_terminal(line, seconds_before_bar=10**6, **variables):
    import pty

    master, terminal = pty.openpty()
    prelude = f"console._SECONDS_BEFORE_BAR = {seconds_before_bar}"
    script = f"from samplesinfo.cli import console, main; {prelude}; main.main()"
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "NO_COLOR": ""} | variables
    command = [sys.executable, "-c", script, *line.split()]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        output = b""
        try:
            while chunk := os.read(master, 4096):
                output += chunk
        except OSError:  # How Linux says that the other side has closed.
            pass
    os.close(master)
    return output.decode()


@needs_posix
@pytest.mark.parametrize("line", ["lint", "list", "list --matrix --lacks-arch sm90"])
def test_colour_appears_only_on_a_terminal_that_wants_it(line, cli):
    sample("[red]a")
    assert "\x1b[1;31m" in on_terminal(line)
    plain = on_terminal(line, NO_COLOR="1")
    assert "[red]a" in plain
    assert "\x1b" not in plain + cli(line).out


@needs_posix
def test_the_progress_bar_appears_only_on_a_long_run(samples):
    assert "Files" not in on_terminal("lint")
    output = on_terminal("lint", seconds_before_bar=-1)
    assert "Files" in output
    assert output.endswith("no findings.\r\n")


def test_every_public_name_and_field_is_explained():
    for name in si.__all__:
        value = getattr(si, name)
        doc = vars(value).get("__doc__") if isinstance(value, type) else value.__doc__
        assert doc, name
        assert not doc.startswith(f"{name}("), "that is the default of a dataclass or tuple"
    assert all(f"{field}: " in si.Entry.__doc__ for field in si.Entry(name="a").to_dict())


def test_a_users_script_passes_strict_type_checking(tmp_path):
    pytest.importorskip("mypy", reason="mypy is absent")
    script, cache = FIXTURES / "typed_user.py", f"--cache-dir={tmp_path}"
    must_run(sys.executable, "-m", "mypy", "--strict", cache, script, cwd=ROOT)


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("", "SamplesInfo.xsd"),
        ("--dtd", "SamplesInfo.dtd"),
        ("--layout flat", "SamplesInfoFlat.xsd"),
    ],
)
def test_schema_prints_the_file(flags, name, cli):
    assert cli(f"schema {flags}") == (0, (ROOT / "schemas" / name).read_text("utf-8"), "")


@pytest.mark.parametrize(
    ("stream", "line", "status"),
    [("stdin", "lint -", 2), ("stdout", "list", 2), ("stdout", "lint", 0), ("stderr", "lint", 0)],
)
def test_a_closed_stream_is_an_error_only_where_it_is_needed(
    stream, line, status, samples, monkeypatch
):
    monkeypatch.setattr(sys, stream, None)
    assert main(line.split()) == status


@needs_posix
@pytest.mark.parametrize("line", ["list --output-format paths", "list --output-format csv"])
def test_a_name_cannot_steer_the_terminal(line):
    put(f"a\x1b[2J/{NAME}", xml())
    output = on_terminal(line)
    assert "a\\x1b[2J" in output
    assert "\x1b" not in output


def test_piped_findings_are_in_utf_8_on_every_system():
    put(NAME, xml("<type>字</type>"))
    assert "字".encode() in process("lint", env=os.environ | {"LC_ALL": "C.UTF-8"}).stdout


def test_a_closed_pipe_ends_the_run_quietly_on_every_system():
    put(NAME, xml(*sms(98) * 5000))
    done = into_closed_pipe("lint")
    assert (done.stderr, done.returncode) == (b"", 141)


def test_a_path_that_starts_with_a_dash_is_no_flag(cli):
    put(f"-v/{NAME}", xml(*sms("_90"), name="-v"))
    assert cli(f"lint --fix -v/{NAME}").err == "Checked 1 file: 1 finding fixed, 0 left.\n"
    assert cli("lint -v").err == "Checked 1 file: no findings.\n"
    assert "unrecognized arguments" in cli(f"lint -x/{NAME}").err


@needs_posix
def test_a_hidden_progress_bar_adds_no_more_blank_lines_on_a_dumb_terminal():
    put(NAME, xml(*sms(98) * 20))
    sample("other", *sms(98) * 20)
    output = on_terminal("lint --select arch-unknown", seconds_before_bar=-1, TERM="dumb")
    assert output.count("\r\n\r\n") <= 2


def test_a_short_output_to_a_closed_pipe_is_not_flushed_again_at_exit():
    put(NAME, xml(*sms(98)))
    done = into_closed_pipe("lint")
    assert (done.stderr, done.returncode) == (b"", 141)
