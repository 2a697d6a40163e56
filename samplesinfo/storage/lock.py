"""Let one writer at a time into a folder. A lock is released when its holder dies.

Writing is safe without the lock (see `store`), which only saves writers from retrying. So nobody
waits long for it.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_TRIES = 250
_SECONDS_BETWEEN_TRIES = 0.002

_given_up_on: set[str] = set()
"""Folders whose lock was not released in time. Later writes there do not wait for it again."""


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Hold the folder's lock during the block, or go on without it after half a second."""
    key = os.path.abspath(folder)
    with ExitStack() as stack:
        for tries_left in reversed(range(1 if key in _given_up_on else _TRIES)):
            with suppress(BlockingIOError):
                stack.enter_context(_lock_now(folder or os.curdir))
                _given_up_on.discard(key)
                break
            if tries_left:
                time.sleep(_SECONDS_BETWEEN_TRIES)
        else:
            _given_up_on.add(key)
        yield


if sys.platform == "win32":

    @contextmanager
    def _lock_now(folder: str) -> Iterator[None]:
        """Take the lock, or raise BlockingIOError if somebody else holds it."""
        # Windows cannot lock a folder, so a file stands for the lock. An open file cannot be
        # deleted there, so one that can be was left by a holder that died.
        path = os.path.join(folder, ".samplesinfo-lock")
        with suppress(OSError):
            os.unlink(path)
        try:
            handle = os.open(path, os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            raise BlockingIOError from None
        except PermissionError:
            yield
            return
        try:
            yield
        finally:
            os.close(handle)
            with suppress(OSError):
                os.unlink(path)

else:
    import fcntl

    @contextmanager
    def _lock_now(folder: str) -> Iterator[None]:
        """Take the lock, or raise BlockingIOError if somebody else holds it."""
        # A lock on the file itself would be lost when a rename replaces the file.
        handle = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise
            except OSError:
                pass  # The file system has no locks, as is common with Lustre.
            yield
        finally:
            os.close(handle)
