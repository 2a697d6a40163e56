"""Keep two writers out of one folder. The system frees the lock if its holder dies."""

import os
import sys
import time
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "win32":

    def _acquire(folder: str) -> int:
        # Windows cannot lock a folder, but it deletes an O_TEMPORARY file with its last handle.
        path = os.path.join(folder, ".samplesinfo-lock")
        deadline = time.monotonic() + 10
        while True:
            try:
                return os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
            except (FileExistsError, PermissionError):  # The second, while it is being deleted.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

else:
    import fcntl

    def _acquire(folder: str) -> int:
        # The folder, not the file: a rename replaces the file, and its lock with it.
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
        except BaseException:
            os.close(handle)
            raise
        return handle


_held: set[tuple[int, str]] = set()


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """The thread that holds the lock may take it again, as a caller's own edit may write too."""
    claim = get_ident(), os.path.abspath(folder)
    if claim in _held:
        yield
        return
    handle = _acquire(folder or os.curdir)
    try:
        _held.add(claim)
        yield
    finally:
        _held.discard(claim)
        os.close(handle)
