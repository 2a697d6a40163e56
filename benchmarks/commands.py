"""Time whole processes: each command beside the peers that do its job."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks import trees
from benchmarks.report import Timing, print_job
from samplesinfo import find
from samplesinfo.schema.compiled import SCHEMAS

_PEERS = Path(__file__).parent / "peers"
_MOST_FOR_XMLSCHEMA = 1000  # It would take many minutes on the large tree.


class Job(NamedTuple):
    ours: list[str]
    peers: dict[str, list[str]]
    edits: bool = False
    prepare: Callable[[], object] = lambda: None


def jobs(models: Path, files: list[str]) -> dict[str, Job]:
    def xsdata(job: str) -> dict[str, list[str]]:
        return {"xsdata": [sys.executable, str(_PEERS / "with_xsdata.py"), job, str(models), "."]}

    xsd = SCHEMAS["nested"].xsd_path
    after_last = ["-a", "/entry/sm-arch[last()]", "-t", "elem", "-n", "sm-arch", "-v", "sm100"]
    floors = {
        "lxml": [sys.executable, str(_PEERS / "with_lxml.py"), "."],
        "xmlstarlet": ["xmlstarlet", "-q", "ed", "-L", "-P", *after_last, *files],
    }
    checkers = {
        "check-xml": ["check-xml", *files],
        "xmllint --schema": ["xmllint", "--noout", "--schema", xsd, *files],
    }
    if len(files) <= _MOST_FOR_XMLSCHEMA:
        checkers["xmlschema-validate"] = ["xmlschema-validate", "--schema", xsd, *files]

    def ours(line: str) -> list[str]:
        return ["samplesinfo", *line.split()]

    def hook(name: str) -> list[str]:
        return ["pre-commit", "run", "--all-files", "--config", str(_PEERS / "hooks.yaml"), name]

    def stage() -> None:
        subprocess.run("git init --quiet && git add .", shell=True, check=True, capture_output=True)

    def misspell() -> None:
        for path in map(Path, files):
            path.write_bytes(path.read_bytes().replace(b">exe<", b">EXE<"))

    return {
        "bump-arch": Job(ours("bump-arch --add sm100"), xsdata("bump") | floors, edits=True),
        "lint": Job(ours("lint"), checkers),
        "lint-hook": Job(hook("samplesinfo-lint"), {"check-xml": hook("check-xml")}, prepare=stage),
        "lint-faulty": Job(ours("lint"), checkers, prepare=misspell),
        "list": Job(ours("list"), xsdata("list")),
        "list-json": Job(ours("list --output-format json"), xsdata("json")),
        "edit": Job(ours("edit --add keywords=Hopper"), xsdata("edit"), edits=True),
    }


def time_commands(pristine: Path, tree: Path, models: Path, only: list[str], rounds: int) -> None:
    """The current folder must be `tree`, a copy of `pristine`."""
    files = list(map(str, find()))
    for name, job in jobs(models, files).items():
        if only and name not in only:
            continue
        commands = {"samplesinfo": job.ours, **job.peers}
        runs: dict[str, list[Timing]] = {t: [] for t, c in commands.items() if shutil.which(c[0])}
        trees.restore(pristine, tree)
        job.prepare()
        for _ in range(rounds):  # In turns, so that a busy moment hits every tool alike.
            for tool, timings in runs.items():
                timings.append(run(commands[tool])[0])
                if job.edits:
                    trees.restore(pristine, tree)
        print_job(name, len(files), {tool: _summary(timings) for tool, timings in runs.items()})


def time_build_files(pristine: Path, tree: Path, rounds: int) -> None:
    """The time for each changed file, with build files and without."""
    runs: dict[str, list[Timing]] = {"--build-files": [], "--no-build-files": []}
    changed = {}
    for _ in range(rounds):
        for flag, timings in runs.items():
            trees.restore(pristine, tree)
            timing, summary = run(["samplesinfo", "bump-arch", "--add", "sm100", flag])
            changed[flag] = int(summary.split()[0])
            timings.append(timing._replace(seconds=timing.seconds / max(changed[flag], 1)))
    each = {f"{flag} ({changed[flag]} changed)": _summary(runs[flag]) for flag in runs}
    print_job("bump-arch, each changed file", changed["--build-files"], each)


def run(command: list[str]) -> tuple[Timing, str]:
    """Run a command, and return what it took and its last line on stderr."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if "Traceback" in errors or (
        command[0] in ("samplesinfo", "pre-commit") and process.returncode > 1
    ):
        raise SystemExit(f"{' '.join(command[:4])} failed:\n{errors}")
    return Timing(seconds, usage.ru_maxrss / 1024), errors.strip().rpartition("\n")[2]


def _summary(timings: list[Timing]) -> Timing:
    seconds, megabytes = zip(*timings, strict=True)
    return Timing(statistics.median(seconds), max(megabytes))
