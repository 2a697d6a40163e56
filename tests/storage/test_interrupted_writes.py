"""Real processes that are killed, starved, denied or raced."""

import os
import signal
import subprocess
import sys

import pytest

import samplesinfo as si
from tests.support.helpers import (
    COMMAND,
    NAME,
    into_closed_pipe,
    needs_posix,
    process,
    put,
    sms,
    snapshot,
    xml,
)

resource = pytest.importorskip("resource", reason="needs a POSIX system")
pytestmark = [pytest.mark.slow, needs_posix]

COUNT = 100  # More than the threads have in flight when the twentieth is written.
OLD, NEW = xml(*sms(80, 80)), xml(*sms(80, 80, 90))
EDITS = {
    "bump-arch --add sm90": NEW,
    "edit --add sm_archs=sm90": NEW,
    "lint --fix --select duplicate": xml(*sms(80)),
}


@pytest.fixture
def tree():
    return [put(f"{number:03}/{NAME}", OLD) for number in range(COUNT)]


def start(line, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *line.split()], **pipes, **options)


def python(code, *arguments, **options):
    """Run the command after some code that sets a trap."""
    script = f"import os, sys\nfrom samplesinfo.cli.main import main\n{code}\nsys.exit(main())"
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, **options
    )


@pytest.mark.parametrize("line", EDITS)
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=lambda stop: stop.name)
@pytest.mark.parametrize("seconds_before_threads", [0, 10**6], ids=["threads", "one thread"])
def test_a_stopped_run_leaves_whole_files_and_a_rerun_finishes(
    line, stop, seconds_before_threads, tree, cli
):
    stop_at_one_file = f"""
import signal
from samplesinfo.tree import jobs
jobs._SECONDS_WAITED_BEFORE_THREADS = {seconds_before_threads}
signal.signal(signal.SIGINT, signal.default_int_handler)
def rename(source, target, real=os.replace):
    if target.startswith("020"):
        os.kill(os.getpid(), {stop.value})
    real(source, target)
os.replace = rename
"""
    stopped = python(stop_at_one_file, *line.split())

    assert {path.read_bytes() for path in tree} == {OLD, EDITS[line]}
    if stop == signal.SIGINT:
        assert (stopped.returncode, stopped.stderr.count(b"\n")) == (130, 1), stopped.stderr
    assert cli(line).status == 0
    assert list(snapshot().values()) == [EDITS[line]] * COUNT


@pytest.mark.parametrize("name", [NAME, "other.xml"])
def test_a_rerun_clears_away_what_a_kill_before_the_rename_left(name, cli):
    put(name, OLD)
    python("os.replace = lambda *_: os.kill(os.getpid(), 9)", "bump-arch", "--add", "sm90", name)
    assert sorted(snapshot().values()) == sorted([OLD, NEW])
    cli(f"bump-arch --add sm90 {name}")
    assert (os.listdir(), snapshot()) == ([name], {name: NEW})


def test_a_full_disk_fails_the_file_and_loses_nothing():
    large = xml(*sms(80), f"<title>{'x' * 5000}</title>")
    put(f"a/{NAME}", large)
    put(f"b/{NAME}", OLD)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    no_bytecode = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = process("bump-arch", "--add", "sm90", preexec_fn=limit, env=no_bytecode)
    assert done.returncode == 2
    assert f"error: a/{NAME}: File too large".encode() in done.stderr
    assert snapshot() == {f"a/{NAME}": large, f"b/{NAME}": NEW}


def test_denied_permission_is_named_and_the_others_go_on(tmp_path):
    names = ["closed-folder", "open", "read-only-folder", "unreadable"]
    closed, _, read_only, unreadable = paths = [put(f"{name}/{NAME}", OLD) for name in names]
    for path in (tmp_path, *tmp_path.rglob("*")):
        path.chmod(0o777)
    for path, mode in ((closed.parent, 0), (read_only.parent, 0o555), (unreadable, 0)):
        path.chmod(mode)

    # Root is denied nothing, so the process gives that up once it has imported what it needs.
    drop_root = (
        "main(['bump-arch', '--add=90', '--check', 'open'])\nos.geteuid() or os.setuid(65534)"
    )
    done = python(drop_root, "bump-arch", "--add", "sm90")

    for path in (closed.parent, read_only.parent, unreadable):
        path.chmod(0o777)
    assert (done.returncode, done.stderr.count(b"Permission denied")) == (2, 3), done.stderr
    assert [path.read_bytes() for path in paths] == [OLD, NEW, OLD, OLD]


def test_commands_at_once_all_get_their_edits_in(tree):
    archs = ["sm86", "sm89", "sm90", "sm100"]
    for running in [start(f"bump-arch --add {arch}") for arch in archs]:
        assert running.communicate()[1].startswith(b"%d files changed" % COUNT)
    assert list(snapshot().values()) == [xml(*sms(80, 80, 86, 89, 90, 100))] * COUNT


@pytest.mark.parametrize(
    "line", ["bump-arch --add sm90 --diff", "lint", "list --output-format json"]
)
def test_a_closed_pipe_ends_the_run_quietly(line, tree):
    done = into_closed_pipe(*line.split())
    assert (done.stderr, done.returncode) == (b"", 141)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes")
@pytest.mark.parametrize("locale", ["C.UTF-8", "C"])
def test_odd_names_are_read_written_and_printed_in_any_locale(locale):
    environment = os.environ | {"LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    folders = ["with space", "café", os.fsdecode(b"caf\xe9"), "-dash"]
    data = xml("<primary_file>ü.cu</primary_file>", *sms(80), name="é")
    paths = [put(f"{folder}/{NAME}", data) for folder in folders]
    for folder in folders:
        put(f"{folder}/ü.cu", "")
    statuses = {
        "lint": 1,
        "lint --select missing-file": 0,
        "lint --output-format json": 1,
        "list": 0,
        "list --output-format json": 0,
        "bump-arch --add sm90 --diff": 0,
        "bump-arch --add sm90 -v": 0,
        "edit --add keywords=k": 0,
    }
    run_each = "for line in sys.argv[1:]: print(main(line.split()), file=sys.stderr)\nsys.exit()"
    errors = python(run_each, *statuses, env=environment).stderr.splitlines()
    # Each command prints its summary and nothing else, and then comes its status.
    assert errors[1::2] == [b"%d" % status for status in statuses.values()], errors
    listed = process("list", "--output-format", "paths", env=environment).stdout
    assert sorted(listed.splitlines()) == sorted(map(os.fsencode, paths))
    for entry in map(si.load, paths):
        assert (entry.sm_archs, entry.keywords) == (["sm80", "sm90"], ["k"])
