"""What an editing command did to one file."""

from collections.abc import Callable, Iterable
from enum import Enum, StrEnum
from typing import NamedTuple

from samplesinfo.errors import SamplesInfoError
from samplesinfo.files import store


class Mode(Enum):
    WRITE = "write"
    DIFF = "diff"
    CHECK = "check"


class Status(StrEnum):
    CHANGED = "changed"
    UNCHANGED = "already right"
    RULED_OUT = "skipped by policy"
    NEEDS_NEWER = "needs a newer toolkit"
    BY_HAND = "to change by hand"
    NOT_SELECTED = "not selected"
    FAILED = "failed"


class Outcome(NamedTuple):
    path: str | None
    status: Status
    diff: bytes = b""
    """The patch, if the change was not written."""
    emptied: bool = False
    """The change took the descriptor's last SM."""
    leftovers: tuple[SamplesInfoError, ...] = ()
    """Lines of a build file that still name an SM to be dropped."""
    error: SamplesInfoError | None = None


def edit_file(path: str, change: Callable[[bytes], tuple[bytes, Outcome]], mode: Mode) -> Outcome:
    """Run a change on a file. The outcome that it gives holds if the bytes stay the same."""
    old, new, outcome = store.update(path, change, save=mode is Mode.WRITE)
    if new == old:
        return outcome
    return outcome._replace(status=Status.CHANGED, diff=patch_for(path, old, new, mode))


def patch_for(path: str, old: bytes, new: bytes, mode: Mode) -> bytes:
    if mode is not Mode.DIFF or new == old:
        return b""
    from samplesinfo.files.patch import unified_diff

    return unified_diff(path, old, new)


def outcomes(results: Iterable[Outcome | SamplesInfoError | None]) -> Iterable[Outcome]:
    return (
        Outcome(result.path, Status.FAILED, error=result)
        if isinstance(result, SamplesInfoError)
        else result
        for result in results
        if result is not None
    )
