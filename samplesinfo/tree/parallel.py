"""Share a long run among processes, with results in order and nothing left running.

A pool's workers wait on a queue for ever when their parent is killed. These are forked for one
slice of the work and then end.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_SMALLEST_SHARE = 64  # Fewer files are done before a fork would pay.
_LARGEST_SHARE = 512
_MOST_WORKERS = 8


def available_workers() -> int:
    """How many processes to use. Forking is safe only on Linux, and with no other thread."""
    threading = sys.modules.get("threading")
    if sys.platform == "linux" and not (threading and threading.active_count() > 1):
        return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    return 1


def ordered_map(
    function: Callable[[_Item], _Result], items: Iterable[_Item], workers: int
) -> Iterator[_Result]:
    remaining = iter(items)
    # The first item alone, so that helpers inherit what it imported and looked up.
    yield from map(function, islice(remaining, 1 if workers > 1 else None))
    while block := list(islice(remaining, _LARGEST_SHARE * workers)):
        size = max(-(-len(block) // workers), _SMALLEST_SHARE)
        helpers: list[_Helper[_Item, _Result]] = []
        try:
            for start in range(size, len(block), size):
                helpers.append(_Helper(function, block[start : start + size]))
            yield from map(function, block[:size])
            for helper in helpers:
                yield from helper.results()
        finally:
            for helper in helpers:
                helper.stop()


class _Helper(Generic[_Item, _Result]):
    def __init__(self, function: Callable[[_Item], _Result], items: list[_Item]) -> None:
        import pickle

        self._function, self._items = function, items
        parent = os.getpid()
        reading, writing = os.pipe()
        self._pid = _fork()
        if self._pid == 0:
            try:
                os.close(reading)
                results = [function(item) for item in items if os.getppid() == parent]
                with open(writing, "wb") as pipe:
                    pickle.dump(results, pipe)
            finally:
                os._exit(0)
        os.close(writing)
        self._pipe = open(reading, "rb")  # noqa: SIM115 (closed by stop)

    def results(self) -> Iterable[_Result]:
        import pickle

        try:
            results: list[_Result] = pickle.load(self._pipe)
        except (EOFError, pickle.UnpicklingError):
            # It died or never started. Jobs can be repeated, and a real fault will show here.
            return map(self._function, self._items)
        return results

    def stop(self) -> None:
        import signal

        self._pipe.close()
        if self._pid is None:
            return
        with suppress(ProcessLookupError, ChildProcessError):  # If SIGCHLD is ignored.
            os.kill(self._pid, signal.SIGINT)  # It clears away its temporary file, and ends.
            os.waitpid(self._pid, 0)


def _fork() -> int | None:
    if sys.platform == "linux":
        try:
            return os.fork()
        except OSError:
            return None
    return None
