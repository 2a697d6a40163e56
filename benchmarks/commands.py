"""Time whole processes: each command beside the peers that do its job."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import trees
from benchmarks.report import Timing, print_job
from samplesinfo import find
from samplesinfo.schema.compiled import SCHEMAS

PEERS = Path(__file__).parent / "peers"
_GNU_TIME = shutil.which("time")
_MOST_FOR_XMLSCHEMA = 1000  # It would take many minutes on the large tree.


class Job(NamedTuple):
    ours: list[str]
    peers: dict[str, list[str]]
    edits: bool = False
    prepare: Callable[[], object] = lambda: None
    """Runs once before all rounds, and `clean_up` once after them."""
    clean_up: Callable[[], object] = lambda: None
    before_each_run: Callable[[], object] = lambda: None


def ours(line: str) -> list[str]:
    return ["samplesinfo", *line.split()]


def hook(name: str) -> list[str]:
    return ["pre-commit", "run", "--all-files", "--config", str(PEERS / "hooks.yaml"), name]


def stage() -> None:
    subprocess.run("git init --quiet && git add .", shell=True, check=True, capture_output=True)


def remove_output() -> None:
    Path("CMakeLists.txt").unlink(missing_ok=True)


def jobs(models: Path, files: list[str]) -> dict[str, Job]:
    def xsdata(job: str) -> dict[str, list[str]]:
        return {"xsdata": [sys.executable, str(PEERS / "with_xsdata.py"), job, str(models), "."]}

    xsd = SCHEMAS["nested"].xsd_path
    after_last = ["-a", "/entry/sm-arch[last()]", "-t", "elem", "-n", "sm-arch", "-v", "sm100"]
    floors = {
        "lxml": [sys.executable, str(PEERS / "with_lxml.py"), "."],
        "xmlstarlet": ["xmlstarlet", "-q", "ed", "-L", "-P", *after_last, *files],
    }
    checkers = {
        "check-xml": ["check-xml", *files],
        "xmllint --schema": ["xmllint", "--noout", "--schema", xsd, *files],
    }
    if len(files) <= _MOST_FOR_XMLSCHEMA:
        checkers["xmlschema-validate"] = ["xmlschema-validate", "--schema", xsd, *files]

    def remove_descriptors() -> None:
        for path in files:
            os.unlink(path)

    def misspell() -> None:
        for path in map(Path, files):
            path.write_bytes(path.read_bytes().replace(b">exe<", b">EXE<"))

    in_git = {"prepare": stage, "clean_up": lambda: shutil.rmtree(".git")}
    check_xml, check_xml_hook = (
        {"check-xml": checkers["check-xml"]},
        {"check-xml": hook("check-xml")},
    )
    folders = [os.path.dirname(path) for path in files]
    start = f"import xmlschema; xmlschema.XMLSchema({xsd!r})"
    xmlschema_alone = {"importing xmlschema, and the XSD": [sys.executable, "-c", start]}
    return {
        "bump-arch": Job(ours("bump-arch --add sm100"), xsdata("bump") | floors, edits=True),
        "lint": Job(ours("lint"), checkers),
        "lint-in-git": Job(ours("lint"), check_xml, **in_git),
        "lint-hook": Job(hook("samplesinfo-lint"), check_xml_hook, **in_git),
        "lint-tree-hook": Job(hook("samplesinfo-lint-tree"), check_xml_hook, **in_git),
        "lint-faulty": Job(ours("lint"), check_xml, prepare=misspell),
        "lint-fix": Job(ours("lint --fix"), {}, edits=True, before_each_run=misspell),
        "lint-add-ignore": Job(ours("lint --add-ignore"), {}, edits=True, before_each_run=misspell),
        "list": Job(ours("list"), xsdata("list") | xmlschema_alone),
        "list-csv": Job(ours("list --fields name,title,keywords --output-format csv"), {}),
        "list-count": Job(ours("list --count keywords"), {}),
        "list-json": Job(ours("list --output-format json"), xsdata("json")),
        "edit": Job(
            ours("edit --add keywords=Hopper"), xsdata("edit") | xmlschema_alone, edits=True
        ),
        "cmake": Job(
            ours("cmake"),
            {"samplesinfo list": ours("list")},
            before_each_run=remove_output,
            clean_up=remove_output,
        ),
        "new": Job([*ours("new"), *folders], {}, edits=True, before_each_run=remove_descriptors),
        "schema": Job(ours("schema"), {}),
        "dtd2xsd": Job([*ours("dtd2xsd"), SCHEMAS["nested"].dtd_path], {}),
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
                job.before_each_run()
                timings.append(run(commands[tool])[0])
                if job.edits:
                    trees.restore(pristine, tree)
        job.clean_up()
        print_job(name, len(files), {tool: summary(timings) for tool, timings in runs.items()})


def time_build_files(pristine: Path, tree: Path, rounds: int) -> None:
    """The time for each changed file, with build files and without."""
    flags = ["--build-files", "--no-build-files", "--build-files --toolkit 13.0"]
    runs: dict[str, list[Timing]] = {flag: [] for flag in flags}
    changed = {}
    for _ in range(rounds):
        for flag, timings in runs.items():
            trees.restore(pristine, tree)
            timing, said = run(["samplesinfo", "bump-arch", "--add", "sm100", *flag.split()])
            changed[flag] = int(re.search(r"(\d+) files? changed", said)[1])
            timings.append(timing._replace(seconds=timing.seconds / max(changed[flag], 1)))
    each = {f"{flag} ({changed[flag]} changed)": summary(runs[flag]) for flag in runs}
    print_job("bump-arch, each changed file", changed["--build-files"], each)


def run(command: list[str]) -> tuple[Timing, str]:
    """Run a command, and return what it took and what it wrote to stderr."""
    # A process's peak memory starts from that of its parent, so a tiny one must start it.
    launcher = [_GNU_TIME, "--quiet", "--format", "%M"] if _GNU_TIME else []
    start = time.perf_counter()
    done = subprocess.run([*launcher, *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start
    errors = done.stderr.decode(errors="replace")
    is_ours = command[0] in ("samplesinfo", "pre-commit")
    if "Traceback" in errors or (is_ours and done.returncode > 1):
        raise SystemExit(f"{' '.join(command[:4])} failed:\n{errors}")
    return Timing(seconds, int(errors.split()[-1]) / 1024 if launcher else None), errors


def summary(timings: Sequence[Timing]) -> Timing:
    seconds, megabytes = zip(*timings, strict=True)
    return Timing(statistics.median(seconds), max(megabytes) if _GNU_TIME else None)
