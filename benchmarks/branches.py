"""Time `diff` and `resolve`, on two branches that have each added a GPU."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.commands import PEERS, ours, run, summary
from benchmarks.report import Timing, print_job
from samplesinfo import find

JOBS = ["diff", "resolve"]

_GIT = ["git", "-c", "user.name=samplesinfo", "-c", "user.email=samplesinfo@example.invalid"]
_GIT += ["-c", "gc.auto=0"]
_MOST_FOR_XMLDIFF = 2000  # It would take many minutes on the large tree.
_MOST_ROUNDS = 5


def time_branches(pristine: Path, only: list[str], rounds: int) -> None:
    """Time the jobs in the current folder, which must be a copy of `pristine`."""
    files = len(list(find()))
    rounds = min(rounds, _MOST_ROUNDS) if files <= _MOST_FOR_XMLDIFF else 1
    _git("init --initial-branch start")
    _git("add --force .")
    _git("commit --message Start")
    for arch in ("sm120", "sm100"):
        _git(f"switch --create {arch} start")
        run(ours(f"bump-arch --build-files --add {arch}"))
        _git(f"commit --all --message {arch}")

    if "diff" in only:
        folders = [str(pristine), "."]
        commands = {
            "samplesinfo": [*ours("diff"), *folders],
            "samplesinfo, on two revisions": ours("diff start sm100"),
        }
        if files <= _MOST_FOR_XMLDIFF:
            commands["xmldiff"] = [sys.executable, str(PEERS / "with_xmldiff.py"), *folders]
        turns = [[run(command)[0] for command in commands.values()] for _ in range(rounds)]
        print_job(
            "diff", files, dict(zip(commands, map(summary, zip(*turns, strict=True)), strict=True))
        )
    if "resolve" in only:
        resolving, merging, conflicts = zip(
            *(_merge_and_resolve() for _ in range(rounds)), strict=True
        )
        timings = {"samplesinfo": summary(resolving), "the git merge before it": summary(merging)}
        print_job("resolve", conflicts[0], timings)
    shutil.rmtree(".git")


def _merge_and_resolve() -> tuple[Timing, Timing, int]:
    """Return what `resolve` and the merge took, and how many files were in conflict."""
    merging, _ = run([*_GIT, "merge", "sm120"])
    conflicts = len(_git("diff --name-only --diff-filter=U").splitlines())
    resolving, said = run(ours("resolve"))
    if not conflicts or _git("ls-files --unmerged"):
        raise SystemExit(f"resolve did not settle the {conflicts} conflicts:\n{said}")
    _git("reset --hard")
    return resolving, merging, conflicts


def _git(line: str) -> bytes:
    return subprocess.run([*_GIT, *line.split()], check=True, capture_output=True).stdout
