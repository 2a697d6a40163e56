"""Run a job on each file of a tree."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import partial
from typing import TypeVar

from samplesinfo.errors import SamplesInfoError, file_error
from samplesinfo.tree.names import DESCRIPTOR
from samplesinfo.tree.patch import unified_diff
from samplesinfo.tree.search import Target, Tree

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_THREADS = 8
_FILES_IN_FLIGHT = 64
_SECONDS_WAITED_BEFORE_THREADS = 0.1  # In a shorter run, threads cost more than they save.


class Mode(Enum):
    """What to do with a change: write it, show it as a patch, or only report that there is one."""

    WRITE = "write"
    DIFF = "diff"
    CHECK = "check"


def run_on_each(
    tree: Tree,
    job: Callable[[Target], _Result],
    *,
    may_use_threads: bool = False,
    advice: str = "name a folder of samples, or a file",
) -> Iterator[_Result | SamplesInfoError]:
    """Yield the job's result for each file, in order. A file that fails yields its error.

    If there is no file, the one result is an error that ends with `advice`.
    """
    each = overlapping_waits if may_use_threads else map
    found = False
    for result in each(partial(_attempt, job), tree.targets()):
        found = True
        yield result
    if not found and not tree.has_excluded_a_named_path:
        yield SamplesInfoError(f"no {DESCRIPTOR} found in {', '.join(tree.paths)}; {advice}")


def _attempt(
    job: Callable[[Target], _Result], target: Target | SamplesInfoError
) -> _Result | SamplesInfoError:
    if isinstance(target, SamplesInfoError):
        return target
    try:
        return job(target)
    except (OSError, SamplesInfoError) as error:
        return file_error(error, target.path)


def overlapping_waits(job: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Act like `map`, but switch to threads once the run is seen to wait for the disk."""
    items = iter(items)
    start, start_of_work = time.perf_counter(), time.process_time()
    for item in items:
        yield job(item)
        worked = time.process_time() - start_of_work
        waited = time.perf_counter() - start - worked
        if waited > max(_SECONDS_WAITED_BEFORE_THREADS, worked / 10):
            yield from _on_threads(job, items)


def _on_threads(job: Callable[[_Item], _Result], items: Iterator[_Item]) -> Iterator[_Result]:
    """Act like `map`, on threads, and read only a little ahead in `items`."""
    from concurrent.futures import Future, ThreadPoolExecutor  # Most runs never get here.

    pool = ThreadPoolExecutor(_THREADS)
    in_flight: deque[Future[_Result]] = deque()
    try:
        for item in items:
            in_flight.append(pool.submit(job, item))
            if len(in_flight) > _FILES_IN_FLIGHT:
                yield in_flight.popleft().result()
        while in_flight:
            yield in_flight.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def patch_for(tree: Tree, path: str, old: bytes, new: bytes, mode: Mode) -> bytes:
    """Return the patch for a change, or nothing if the mode asks for none."""
    is_wanted = mode is Mode.DIFF and new != old
    return unified_diff(path, tree.patch_base, old, new) if is_wanted else b""
