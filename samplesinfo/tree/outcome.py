"""Edit one file, and say what came of it."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from samplesinfo.errors import Notice, SamplesInfoError
from samplesinfo.storage import store
from samplesinfo.tree.jobs import Mode, patch_for
from samplesinfo.tree.search import Tree


class Status(StrEnum):
    """What an editing command did to a file. The value is the command's own wording."""

    CHANGED = "changed"
    UNCHANGED = "already right"
    RULED_OUT = "skipped by policy"
    NEEDS_NEWER = "needs a newer toolkit"
    BY_HAND = "to change by hand"
    GENERATED = "to regenerate"
    NOT_SELECTED = "not selected"
    FAILED = "failed"


class Outcome(NamedTuple):
    """What `edit` or `bump_arch` did to one file.

    Attributes:
        path: The file, or the path in which none was found.
        status: What became of it.
        diff: The patch, if the change was not written.
        emptied: Whether the change took the descriptor's last SM.
        leftovers: What was asked for and is left to do by hand, each with its line.
        error: With `Status.FAILED`, the cause.
        warnings: What else the user should know of the file.
        changes: The kinds of thing that `bump_arch` changed, such as "SM lists".
        crosses_major: Whether the file was made for another major version of the toolkit.
    """

    path: str
    status: Status
    diff: bytes = b""
    emptied: bool = False
    leftovers: tuple[Notice, ...] = ()
    error: SamplesInfoError | None = None
    warnings: tuple[Notice, ...] = ()
    changes: tuple[str, ...] = ()
    crosses_major: bool = False


def edit_file(
    tree: Tree, path: str, change: Callable[[bytes], tuple[bytes, Outcome]], mode: Mode
) -> Outcome:
    """Apply `change` to a file, and return its outcome, marked CHANGED if the bytes differ."""
    old, new, outcome = store.update(path, change, save=mode is Mode.WRITE)
    if new == old:
        return outcome
    return outcome._replace(status=Status.CHANGED, diff=patch_for(tree, path, old, new, mode))


def as_outcome(tree: Tree, result: Outcome | SamplesInfoError) -> Outcome:
    """Return an error as a FAILED outcome, and an outcome as it is."""
    if isinstance(result, SamplesInfoError):
        return Outcome(result.path or tree.paths[0], Status.FAILED, error=result)
    return result
