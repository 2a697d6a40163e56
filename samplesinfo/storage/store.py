"""Read a file, and replace it so that it is wholly old or wholly new, and no edit is lost.

A writer puts the new bytes in a temporary file with a unique name. It then deletes every other
temporary file for the same target, checks that the target still has the bytes that it read, and
renames. When two writers overlap, the later one either deletes the other's file, whose rename then
fails and is retried, or sees the other's result in its check.

This needs no lock, and it also clears away what a killed writer left behind.
"""

import errno
import os
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TypeVar

from samplesinfo.errors import MAX_BYTES, SamplesInfoError
from samplesinfo.storage.lock import locked

_Details = TypeVar("_Details")

_BINARY = getattr(os, "O_BINARY", 0)
_CHUNK = 64 * 1024
_MOST_REEDITS = 50
_RETRIES_TO_REPLACE = 400  # They take about five seconds.
_RETRIES_TO_OPEN = 16

_ONE_PER_FOLDER = ("nsighteclipse.xml", "cmakelists.txt", "makefile", "readme.md")


class _CollisionError(OSError):
    """Another writer, or on Windows a reader, was in the way, so the write must be retried."""


def read(path: str, *, only_regular: bool = True, limit: int = MAX_BYTES) -> bytes:
    """Return the file's bytes. Reading stops soon after `limit`, so the caller must check the size.

    With `only_regular`, a pipe or a device is refused without being opened.
    """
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
    """Replace the file's content with `data`, and return True.

    If the file does not hold `expected`, write nothing and return False.
    """
    path = _through_link(path)
    with locked(os.path.dirname(path)):
        if _holds(path, data):
            return True
        return _replace(path, data, lambda: expected is None or _holds(path, expected))


def create(path: str, data: bytes) -> None:
    """Write a new file. Raises FileExistsError if its name is taken, in any letter case."""
    folder, name = os.path.split(path)

    def is_free() -> bool:
        return name.lower() not in map(str.lower, os.listdir(folder or os.curdir))

    with locked(folder):
        if not is_free() or not _replace(path, data, is_free):
            raise FileExistsError(errno.EEXIST, "the file exists already, and is left alone", path)


def update(
    path: str, change: Callable[[bytes], tuple[bytes, _Details]], *, save: bool
) -> tuple[bytes, bytes, _Details]:
    """Apply `change` to the file's bytes, and return the old bytes, the new ones and its details.

    If somebody else writes the file meanwhile, `change` is applied again to the newer bytes.
    """
    old = read(path)
    new, details = change(old)
    if new == old or not save:
        return old, new, details
    path = _through_link(path)
    with locked(os.path.dirname(path)):
        for _ in range(_MOST_REEDITS):
            if new == old or _replace(path, new, partial(_holds, path, old)):
                return old, new, details
            old = read(path)
            new, details = change(old)
    raise SamplesInfoError("another program keeps changing the file; run the command again")


def _open_for_reading(path: str) -> int:
    if sys.platform == "win32":  # Windows denies access while another writer renames.
        for _ in _attempts(_RETRIES_TO_OPEN):
            with suppress(PermissionError):
                return os.open(path, os.O_RDONLY | _BINARY)
    return os.open(path, os.O_RDONLY | _BINARY)


def _attempts(retries: int) -> Iterator[None]:
    """Yield once for each attempt, with random pauses so that two writers fall out of step."""
    yield
    for _ in range(retries):
        time.sleep(os.urandom(1)[0] / 10_000)
        yield


def _through_link(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _holds(path: str, data: bytes) -> bool:
    return os.path.isfile(path) and read(path, only_regular=False, limit=len(data)) == data


def _replace(path: str, data: bytes, may_replace: Callable[[], bool]) -> bool:
    """Replace the file and return True, or return False if `may_replace` says no.

    `may_replace` is asked just before the rename.
    """
    for _ in _attempts(_RETRIES_TO_REPLACE):
        with suppress(_CollisionError), _temporary_file(path, data) as temporary:
            _delete_other_temporary_files(temporary)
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
    """Yield the path of a new file that has `data` synced to disk and the permissions of `path`."""
    status = _writable_status(path)
    with _temporary_path(path) as temporary:
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
            with open(os.open(temporary, flags, 0o600 if status else 0o666), "wb") as file:
                file.write(data)
                file.flush()
                if status:
                    _copy_permissions(path, status, file.fileno())
                os.fsync(file.fileno())
            yield temporary
        except BaseException:
            with suppress(OSError):
                os.unlink(temporary)
            raise


@contextmanager
def _temporary_path(path: str) -> Iterator[str]:
    """Yield a unique path for a temporary file, in the folder that all writers of `path` use.

    Each writer lists that folder. A file such as `Makefile` uses the folder that it is in. Files
    with other names can fill a folder by the thousand, and listing it for each would take
    quadratic time, so each of those gets a subfolder while it is written.
    """
    folder, name = os.path.split(path)
    # A hash stands for the name, which could make the temporary one too long.
    prefix = f".samplesinfo-{zlib.crc32(os.fsencode(name.lower())):08x}"
    unique_name = f"{prefix}-{os.urandom(6).hex()}"
    try:
        if name.lower() in _ONE_PER_FOLDER or _is_sticky(folder):
            yield os.path.join(folder, unique_name)
        else:
            with _shared_subfolder(folder, prefix) as subfolder:
                yield os.path.join(subfolder, unique_name)
    except OSError as error:
        if error.errno == errno.ESTALE:  # On NFS: another writer deleted the temporary file.
            raise _CollisionError from error
        if prefix in str(error.filename):
            error.filename = path
        raise


def _is_sticky(folder: str) -> bool:
    """Return whether the folder is like /tmp, where a stranger could own a shared subfolder."""
    return bool(os.stat(folder or os.curdir).st_mode & stat.S_ISVTX)


@contextmanager
def _shared_subfolder(folder: str, name: str) -> Iterator[str]:
    """Yield a subfolder that other writers may be using too. The last one to leave removes it."""
    subfolder = os.path.join(folder, name)
    with suppress(FileExistsError):
        os.mkdir(subfolder)
        with suppress(OSError):  # Whoever may write in the folder must be able to write here.
            os.chmod(subfolder, stat.S_IMODE(os.stat(folder or os.curdir).st_mode) | stat.S_IRWXU)
    if os.path.islink(subfolder):
        raise OSError(errno.EEXIST, f"the link {name} is in the way of writing it; remove that")
    try:
        yield subfolder
    except FileNotFoundError as error:  # Another writer found it empty, and removed it.
        raise _CollisionError from error
    finally:
        with suppress(OSError):
            os.rmdir(subfolder)


def _delete_other_temporary_files(temporary: str) -> None:
    """Delete those for the same target, which makes the renames of their writers fail."""
    folder, own_name = os.path.split(temporary)
    prefix, _, _ = own_name.rpartition("-")
    for name in os.listdir(folder or os.curdir):
        if name.startswith(prefix) and name != own_name:
            with suppress(FileNotFoundError, PermissionError):
                os.unlink(os.path.join(folder, name))


def _rename(temporary: str, path: str) -> None:
    try:
        os.replace(temporary, path)
    except FileNotFoundError as error:  # Another writer has deleted it.
        raise _CollisionError from error
    except PermissionError as error:
        if sys.platform == "win32":  # Windows refuses while any program has the file open.
            raise _CollisionError from error
        raise


def _writable_status(path: str) -> os.stat_result | None:
    """Return the file's status, or None if it is absent. Raises if it must not be replaced."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "not a regular file, so it cannot be replaced", path)
    # A rename would replace even a read-only file. For root, `access` ignores the mode.
    if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, "the file is read-only; make it writable", path)
    return status


def _copy_permissions(path: str, status: os.stat_result, handle: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):  # Access control lists are extended attributes too.
            for name in os.listxattr(path):
                os.setxattr(handle, name, os.getxattr(path, name))
    if sys.platform != "win32":
        own = os.fstat(handle)
        if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
            # The group comes first: any member may set it, but only root may set the owner.
            with suppress(OSError):
                os.fchown(handle, -1, status.st_gid)
                os.fchown(handle, status.st_uid, -1)
        os.fchmod(handle, stat.S_IMODE(status.st_mode))
