"""A process that is forked for one share of a run, and then ends.

A pool's workers would wait on their queue for ever once their parent is killed."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Generic, TypeVar

assert sys.platform == "linux"

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Helper(Generic[_Item, _Result]):
    def __init__(self, function: Callable[[_Item], _Result], items: list[_Item]) -> None:
        self._function, self._items = function, items
        self._pid: int | None = None
        parent = os.getpid()
        reading, writing = os.pipe()
        # Until the child is inside its `try`, Ctrl-C would send it up the parent's stack.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with suppress(OSError):
            self._pid = os.fork()
        if self._pid == 0:
            try:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                os.close(reading)
                results = [function(item) for item in items if os.getppid() == parent]
                with open(writing, "wb") as pipe:
                    pickle.dump(results, pipe)
            finally:
                os._exit(0)
        os.close(writing)
        self._pipe = open(reading, "rb")  # noqa: SIM115 (closed by stop)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def results(self) -> Iterable[_Result]:
        try:
            results: list[_Result] = pickle.load(self._pipe)
        except (EOFError, pickle.UnpicklingError):
            # It died or never started. A repeated edit changes nothing, and a real fault will show.
            return map(self._function, self._items)
        return results

    def stop(self) -> None:
        self._pipe.close()
        if self._pid is None:
            return
        with suppress(ProcessLookupError, ChildProcessError):  # If SIGCHLD is ignored.
            os.kill(self._pid, signal.SIGINT)  # It clears away its temporary file, and ends.
            os.waitpid(self._pid, 0)
