"""Read a file, and replace it so that it is wholly old or wholly new, and no edit is lost.

A writer puts the new bytes in a temporary file whose name is its own. It then deletes the other
temporary files for the same target, checks that the target is as it was read, and renames. Of two
writers at once, the later one either deletes the other's file, whose rename then fails and is
tried again, or sees the other's result in its check. So this is safe without a lock, and it clears
away what a killed writer left. The lock only spares writers those retries.
"""

import errno
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from samplesinfo.errors import MAX_BYTES, SamplesInfoError
from samplesinfo.files.lock import locked

_Details = TypeVar("_Details")

_BINARY = getattr(os, "O_BINARY", 0)
_CHUNK = 64 * 1024
_ATTEMPTS = 50
_SECONDS_OF_PATIENCE = 5.0
_LARGE_FOLDER = 1000

# To list these again for each file would take quadratic time. The lock alone guards them.
_large_folders: set[str] = set()


class _CollisionError(OSError):
    """Another writer, or on Windows a reader, was in the way."""


def read(path: str, *, only_regular: bool = True, limit: int = MAX_BYTES) -> bytes:
    """The file's bytes. Of a file over the limit, only enough to show that it is."""
    if only_regular and not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "not a regular file, so it is not opened", path)
    handle = _open_for_reading(path)
    try:
        chunks: list[bytes] = []
        size = 0
        while size <= limit and (chunk := os.read(handle, _CHUNK)):
            chunks.append(chunk)
            size += len(chunk)
        return b"".join(chunks)
    except OSError as error:
        error.filename = path
        raise
    finally:
        os.close(handle)


def write(path: str, data: bytes, *, expected: bytes | None = None) -> bool:
    """Make `data` the file's content. False, with nothing written, if it is not as `expected`."""
    path = _through_link(path)
    with locked(os.path.dirname(path)) as has_lock:
        if _holds(path, data):
            return True
        return _replace(path, data, lambda: expected is None or _holds(path, expected), has_lock)


def create(path: str, data: bytes) -> None:
    """Write a new file, unless its name is taken in any letter case."""
    folder, name = os.path.split(path)

    def is_free() -> bool:
        return name.lower() not in map(str.lower, os.listdir(folder or os.curdir))

    with locked(folder) as has_lock:
        if not is_free() or not _replace(path, data, is_free, has_lock):
            raise FileExistsError(errno.EEXIST, "the file exists already, and is left alone", path)


def update(
    path: str, change: Callable[[bytes], tuple[bytes, _Details]], *, save: bool
) -> tuple[bytes, bytes, _Details]:
    """Run `change` on the file's bytes; return the old ones, the new ones and its details.

    If somebody else writes the file meanwhile, the change is made again on the newer bytes.
    """
    old = read(path)
    new, details = change(old)
    if new == old or not save:
        return old, new, details
    path = _through_link(path)
    with locked(os.path.dirname(path)) as has_lock:
        for _ in range(_ATTEMPTS):
            if new == old or _replace(path, new, lambda: _holds(path, old), has_lock):  # noqa: B023
                return old, new, details
            old = read(path)
            new, details = change(old)
    raise SamplesInfoError("another program keeps changing the file; run the command again")


def _open_for_reading(path: str) -> int:
    # This is quicker than open(), which `load` would feel.
    if sys.platform == "win32":  # It denies access while another writer renames.
        for _ in _attempts_with_pauses(0.2):
            with suppress(PermissionError):
                return os.open(path, os.O_RDONLY | _BINARY)
    return os.open(path, os.O_RDONLY | _BINARY)


def _attempts_with_pauses(seconds: float) -> Iterator[None]:
    """The pauses are random, so that two writers fall out of step."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(os.urandom(1)[0] / 10_000)
        yield


def _through_link(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _holds(path: str, data: bytes) -> bool:
    return os.path.isfile(path) and read(path, only_regular=False, limit=len(data)) == data


def _replace(path: str, data: bytes, may_replace: Callable[[], bool], has_lock: bool) -> bool:
    """Swap in new content, unless `may_replace` says no just before the rename."""
    for _ in _attempts_with_pauses(_SECONDS_OF_PATIENCE):
        with suppress(_CollisionError), _temporary_file(path, data) as temporary:
            _delete_rivals(temporary, has_lock)
            if not may_replace():
                with suppress(FileNotFoundError):
                    os.unlink(temporary)
                return False
            _rename(temporary, path)
            return True
    message = "another program keeps the file open or keeps writing it; close that and try again"
    raise OSError(errno.EBUSY, message, path)


@contextmanager
def _temporary_file(path: str, data: bytes) -> Iterator[str]:
    """A file beside `path` with its permissions, and with `data` safely on the disk."""
    status = _writable_status(path)
    folder, name = os.path.split(path)
    target = zlib.crc32(os.fsencode(name.lower()))  # The name itself could make ours too long.
    temporary = os.path.join(folder, f".samplesinfo-{target:08x}-{os.urandom(6).hex()}")
    try:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        with open(os.open(temporary, flags, 0o600 if status else 0o666), "wb", buffering=0) as file:
            written = 0
            while written < len(data):
                written += file.write(data[written:])
            if status:
                _copy_permissions(path, status, file.fileno())
            os.fsync(file.fileno())
        yield temporary
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.errno == errno.ESTALE:
            raise _CollisionError from error  # How NFS says that a rival deleted the file.
        if isinstance(error, OSError) and error.filename == temporary:
            error.filename = path
        raise


def _delete_rivals(temporary: str, has_lock: bool) -> None:
    folder, own_name = os.path.split(temporary)
    if has_lock and folder in _large_folders:
        return
    names = os.listdir(folder or os.curdir)
    if len(names) > _LARGE_FOLDER:
        _large_folders.add(folder)
    same_target = own_name.rpartition("-")[0]
    for name in names:
        if name.startswith(same_target) and name != own_name:
            with suppress(FileNotFoundError, PermissionError):
                os.unlink(os.path.join(folder, name))


def _rename(temporary: str, path: str) -> None:
    try:
        os.replace(temporary, path)
    except FileNotFoundError as error:  # A rival has deleted it.
        raise _CollisionError from error
    except PermissionError as error:
        if sys.platform == "win32":  # It refuses while anything has the file open.
            raise _CollisionError from error
        raise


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
        own = os.fstat(handle)
        if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
            with suppress(OSError):  # The group first: any member may keep it, only root the owner.
                os.fchown(handle, -1, status.st_gid)
                os.fchown(handle, status.st_uid, -1)
        os.fchmod(handle, stat.S_IMODE(status.st_mode))
