"""Time samplesinfo beside its peers, in one run. Needs Linux."""

import argparse
import compileall
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import samplesinfo
from benchmarks import branches, commands, trees
from benchmarks.report import print_header

_ROOT = Path(__file__).parent.parent
_JOBS = ["library", *commands.jobs(Path(), []), "build-files", *branches.JOBS, "growth"]


def main() -> None:
    parser = argparse.ArgumentParser("dev.py bench", description=__doc__)
    parser.add_argument("--tree", type=Path, help="time on a copy of this tree of nested samples")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 174, 17_400])
    parser.add_argument("--seed", type=int, default=0, help="for the generated trees")
    parser.add_argument("--only", nargs="+", choices=_JOBS, default=[], metavar="JOB")
    parser.add_argument("--rounds", type=int, help="default: 15, or 3 above 1,000 files")
    parser.add_argument(
        "--scratch",
        default="/dev/shm" if os.path.isdir("/dev/shm") else None,
        help="where the trees go (default: tmpfs); name a folder on disk to time that",
    )
    parser.add_argument("--all-cores", action="store_true", help="default: every tool gets one")
    arguments = parser.parse_args()

    if not arguments.all_cores:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["PATH"] = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as name:
        scratch = Path(name).resolve()
        _run_module("peers.xsdata_models", str(scratch))
        for package in (scratch / "models", Path(samplesinfo.__file__).parent):
            compileall.compile_dir(package, quiet=1)  # As pip does for the peers.
        print_header()
        for size in [0] if arguments.tree else arguments.sizes:
            _time_tree(scratch, size, arguments)
    if "growth" in (arguments.only or _JOBS):
        print(flush=True)
        _run_module("growth")


def _time_tree(scratch: Path, size: int, arguments: argparse.Namespace) -> None:
    pristine, tree = scratch / "pristine", scratch / "tree"
    if arguments.tree:
        trees.copy_skeleton(arguments.tree, pristine)
    else:
        trees.generate(pristine, size, arguments.seed)
    shutil.copytree(pristine, tree)
    only = arguments.only or _JOBS
    rounds = arguments.rounds or (15 if size <= 1000 else 3)
    if "library" in only:
        _run_module("library", str(scratch), str(pristine), str(rounds))
    with contextlib.chdir(tree):
        commands.time_commands(pristine, tree, scratch, only, rounds)
        if arguments.tree and "build-files" in only:
            commands.time_build_files(pristine, tree, rounds)
        if set(only) & set(branches.JOBS):
            trees.restore(pristine, tree)
            branches.time_branches(pristine, only, rounds)
    for folder in (pristine, tree):
        shutil.rmtree(folder)


def _run_module(name: str, *arguments: str) -> None:
    """In a process of its own, so that nothing is warm from an earlier job."""
    sys.stdout.flush()
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], cwd=_ROOT, check=True)


main()
