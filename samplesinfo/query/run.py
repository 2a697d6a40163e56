"""Read or edit the entries of a tree."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from samplesinfo.codec.entries import decode, encode
from samplesinfo.codec.io import load
from samplesinfo.model.entry import Entry
from samplesinfo.query.filters import Test
from samplesinfo.tree.outcome import Mode, Outcome, Status, edit_file, outcomes
from samplesinfo.tree.tree import OnError, StrPath, Tree, without_errors


def search(
    *paths: StrPath, where: Test | None = None, on_error: OnError = None
) -> Iterator[tuple[Path, Entry]]:
    """Yield the path and entry of each sample that passes `where`."""
    results = Tree(paths).run(lambda path: (Path(path), load(path)))
    return (pair for pair in without_errors(results, on_error) if not where or where(pair[1]))


def edit(
    change: Callable[[Entry], object],
    *paths: StrPath,
    where: Test | None = None,
    write: bool = True,
) -> list[Outcome]:
    """Call `change` on each entry that passes `where`, and save those that it changed.

    It is called again on a file that somebody else changed meanwhile. Without `write`, nothing
    changes and each outcome carries its patch.
    """

    def apply(entry: Entry) -> Status:
        change(entry)
        return Status.UNCHANGED

    return list(edit_tree(Tree(paths), apply, where, Mode.WRITE if write else Mode.DIFF))


def edit_tree(
    tree: Tree, change: Callable[[Entry], Status], where: Test | None, mode: Mode
) -> Iterable[Outcome]:
    """`change` returns the status for the case that the bytes stay the same."""

    def edit_one(path: str) -> Outcome:
        def change_bytes(data: bytes) -> tuple[bytes, Outcome]:
            entry = decode(data, path)
            if where and not where(entry):
                return data, Outcome(path, Status.NOT_SELECTED)
            had_archs = bool(entry.sm_archs)
            status = change(entry)
            emptied = had_archs and not entry.sm_archs
            return encode(entry), Outcome(path, status, emptied=emptied)

        return edit_file(path, change_bytes, mode)

    return outcomes(tree.run(edit_one))
