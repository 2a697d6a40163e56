"""Let one writer at a time into a folder. A lock whose holder has died is in nobody's way."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

# Writing is safe without the lock, so a holder that is stuck does not stop the others for good.
_SECONDS_OF_PATIENCE = 10.0
_SECONDS_BETWEEN_TRIES = 0.002

_held: set[tuple[int, str]] = set()

if sys.platform == "win32":

    @contextmanager
    def _try_lock(folder: str) -> Iterator[bool]:
        # Windows cannot lock a folder. It refuses to delete an open file, so a lock file that can
        # be deleted was left over.
        path = os.path.join(folder, ".samplesinfo-lock")
        with suppress(OSError):
            os.unlink(path)
        try:
            handle = os.open(path, os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            raise BlockingIOError from None
        except PermissionError:
            yield False
            return
        try:
            yield True
        finally:
            os.close(handle)
            with suppress(OSError):
                os.unlink(path)

else:
    import fcntl

    @contextmanager
    def _try_lock(folder: str) -> Iterator[bool]:
        # The folder, not the file: a rename replaces the file, and its lock with it.
        handle = os.open(folder, os.O_RDONLY)
        try:
            yield _flock(handle)
        finally:
            os.close(handle)

    def _flock(handle: int) -> bool:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:
            return False  # The file system has no locks, as Lustre often has not.
        return True


@contextmanager
def locked(folder: str) -> Iterator[bool]:
    """Yields whether the lock is held. Its holder may take it again, as a user's edit may write."""
    claim = threading.get_ident(), os.path.abspath(folder)
    if claim in _held:
        yield False
        return
    with ExitStack() as stack:
        has_lock = _wait_for_lock(folder or os.curdir, stack)
        _held.add(claim)
        stack.callback(_held.discard, claim)
        yield has_lock


def _wait_for_lock(folder: str, stack: ExitStack) -> bool:
    deadline = time.monotonic() + _SECONDS_OF_PATIENCE
    while time.monotonic() < deadline:
        try:
            return stack.enter_context(_try_lock(folder))
        except BlockingIOError:
            time.sleep(_SECONDS_BETWEEN_TRIES)
    return False
