"""What the commands do with a stream that is piped or closed."""

import os
import sys

import pytest

from samplesinfo.cli.main import main
from tests.support.helpers import (
    NAME,
    into_closed_pipe,
    process,
    put,
    sms,
    xml,
)


@pytest.mark.parametrize(
    ("stream", "line", "status"),
    [("stdin", "lint -", 2), ("stdout", "list", 2), ("stdout", "lint", 0), ("stderr", "lint", 0)],
)
def test_a_closed_stream_is_an_error_only_where_it_is_needed(
    stream, line, status, samples, monkeypatch
):
    monkeypatch.setattr(sys, stream, None)
    assert main(line.split()) == status


def test_piped_findings_are_in_utf_8_on_every_system():
    put(NAME, xml("<type>字</type>"))
    assert "字".encode() in process("lint", env=os.environ | {"LC_ALL": "C.UTF-8"}).stdout


def test_a_closed_pipe_ends_the_run_quietly_on_every_system():
    put(NAME, xml(*sms(98) * 5000))
    done = into_closed_pipe("lint")
    assert (done.stderr, done.returncode) == (b"", 141)


def test_a_short_output_to_a_closed_pipe_is_not_flushed_again_at_exit():
    put(NAME, xml(*sms(98)))
    done = into_closed_pipe("lint")
    assert (done.stderr, done.returncode) == (b"", 141)
