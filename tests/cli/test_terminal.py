"""What the commands print on a terminal: colour, the progress bar and file names."""

import os
import subprocess
import sys

import pytest

from tests.support.helpers import (
    NAME,
    needs_posix,
    put,
    sample,
    sms,
    xml,
)

pytestmark = [pytest.mark.slow, needs_posix]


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


@pytest.mark.parametrize("line", ["lint", "list", "list --matrix --lacks-arch sm90"])
def test_colour_appears_only_on_a_terminal_that_wants_it(line, cli):
    sample("[red]a")
    assert "\x1b[1;31m" in on_terminal(line)
    plain = on_terminal(line, NO_COLOR="1")
    assert "[red]a" in plain
    assert "\x1b" not in plain + cli(line).out


def test_the_progress_bar_appears_only_on_a_long_run(samples):
    assert "Files" not in on_terminal("lint")
    output = on_terminal("lint", seconds_before_bar=-1)
    assert "Files" in output
    assert output.endswith("no findings.\r\n")


def test_a_hidden_progress_bar_adds_no_more_blank_lines_on_a_dumb_terminal():
    put(NAME, xml(*sms(98) * 20))
    sample("other", *sms(98) * 20)
    output = on_terminal("lint --select arch-unknown", seconds_before_bar=-1, TERM="dumb")
    assert output.count("\r\n\r\n") <= 2


@pytest.mark.parametrize("line", ["list --output-format paths", "list --output-format csv"])
def test_a_name_cannot_steer_the_terminal(line):
    put(f"a\x1b[2J/{NAME}", xml())
    output = on_terminal(line)
    assert "a\\x1b[2J" in output
    assert "\x1b" not in output
