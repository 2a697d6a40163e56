"""Read a file, and replace it so that it is always wholly old or wholly new."""

import errno
import os
import stat
import sys
import time
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from samplesinfo.errors import MAX_BYTES, SamplesInfoError

_Details = TypeVar("_Details")

_BINARY = getattr(os, "O_BINARY", 0)
_CHUNK = 64 * 1024
_ATTEMPTS = 4


def read(path: str) -> bytes:
    """The file's bytes. Of a file over the limit, only enough to show that it is."""
    handle = os.open(path, os.O_RDONLY | _BINARY)  # Quicker than open(), which load would feel.
    try:
        chunks: list[bytes] = []
        size = 0
        while size <= MAX_BYTES and (chunk := os.read(handle, _CHUNK)):
            chunks.append(chunk)
            size += len(chunk)
        return b"".join(chunks)
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(handle)


def write(path: str, data: bytes) -> None:
    """Make `data` the file's content, without touching a file that has it already."""
    path = _through_link(path)
    with locked(os.path.dirname(path)):
        if not os.path.isfile(path) or read(path) != data:
            _replace(path, data)


def create(path: str, data: bytes) -> None:
    """Write a new file, unless its name is taken in any letter case."""
    folder, name = os.path.split(path)
    with locked(folder):
        if name.lower() in map(str.lower, os.listdir(folder or os.curdir)):
            raise FileExistsError(errno.EEXIST, "the file exists already, and is left alone", path)
        _replace(path, data)


def update(
    path: str, change: Callable[[bytes], tuple[bytes, _Details]], *, save: bool
) -> tuple[bytes, bytes, _Details]:
    """Run `change` on the file's bytes; return the old ones, the new ones and its details.

    The rename happens only if, under the lock, the file still holds what was read. Otherwise
    the change is made again on the newer bytes, so that no writer's edit is lost.
    """
    old = read(path)
    new, details = change(old)
    if new == old or not save:
        return old, new, details
    path = _through_link(path)
    with locked(os.path.dirname(path)):
        for _ in range(_ATTEMPTS):
            if new == old or _replace(path, new, expected=old):
                return old, new, details
            old = read(path)
            new, details = change(old)
    raise SamplesInfoError("another program keeps changing the file; run the command again")


def _through_link(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _replace(path: str, data: bytes, expected: bytes | None = None) -> bool:
    """Swap in new content, unless the old is not as `expected`. The caller holds the lock."""
    status = _writable_status(path)
    # One name for each folder: the next writer clears away what a killed one left behind.
    temporary = os.path.join(os.path.dirname(path), ".samplesinfo-tmp")
    with suppress(FileNotFoundError):
        os.unlink(temporary)
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        with open(os.open(temporary, flags, 0o600 if status else 0o666), "wb") as file:
            file.write(data)
            file.flush()
            if status:
                _copy_permissions(path, status, file.fileno())
            os.fsync(file.fileno())
        if expected is not None and read(path) != expected:
            os.unlink(temporary)
            return False
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    return True


def _writable_status(path: str) -> os.stat_result | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file, so it cannot be replaced", path)
    # A rename would get past both, and root passes the second whatever the mode says.
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only; make it writable", path)
    return status


def _copy_permissions(path: str, status: os.stat_result, handle: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):  # Access control lists live in these, where they exist at all.
            for name in os.listxattr(path):
                os.setxattr(handle, name, os.getxattr(path, name))
    if sys.platform != "win32":
        with suppress(OSError):  # The group first: any member may keep it, only root the owner.
            os.fchown(handle, -1, status.st_gid)
            os.fchown(handle, status.st_uid, -1)
        os.fchmod(handle, stat.S_IMODE(status.st_mode))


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
