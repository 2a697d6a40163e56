"""Read the files of a revision or of a stopped merge from git, and stage what is resolved."""

import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import NamedTuple

from samplesinfo.errors import MAX_BYTES, SamplesInfoError
from samplesinfo.tree import git

LINK, SUBMODULE = "120000", "160000"
"""The modes that git gives these."""
_CONVERTING = (b"true", b"input")
"""The values of core.autocrlf that change line ends."""


class Blob(NamedTuple):
    """One version of a file, as git lists it."""

    mode: str
    id: str

    @property
    def is_regular(self) -> bool:
        """Whether it is a file, and not a link or a submodule."""
        return self.mode.startswith("100")


class Contents:
    """The bytes of many blobs, which git is asked for all at once."""

    def __init__(self, repository: str, blobs: Iterable[Blob]) -> None:
        ids = "".join(f"{each}\n" for each in {blob.id for blob in blobs}).encode()
        found = git.run(repository, "cat-file", "--batch-check", stdin=ids).splitlines()
        self._sizes = {row[0]: int(row[2]) for row in map(bytes.split, found) if row[1] == b"blob"}
        wanted = [each for each, size in self._sizes.items() if size <= MAX_BYTES]
        output = BytesIO(git.run(repository, "cat-file", "--batch", stdin=b"\n".join(wanted)))
        self._data = {}
        for each in wanted:
            output.readline()
            self._data[each] = output.read(self._sizes[each])
            output.readline()

    def read(self, blob: Blob) -> bytes:
        """Return a blob's bytes. Raises SamplesInfoError if it is too large, or is not here."""
        key = blob.id.encode()
        if key not in self._sizes:
            raise SamplesInfoError(git.NOT_FETCHED)
        if key not in self._data:
            raise SamplesInfoError("git's copy of the file is over the size limit of 4 MiB")
        return self._data[key]


def files_at(repository: str, revision: str) -> dict[str, Blob] | None:
    """Return a revision's files by their paths from the top, or None if git does not know it."""
    asking = ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}"]
    tree = git.run(repository, *asking).decode().strip()
    if not tree.isalnum():  # For a range, git answers with several lines.
        return None
    rows = _rows(repository, "ls-tree", "-r", "-z", tree)
    return {path: Blob(mode, blob_id) for (mode, _, blob_id), path in rows}


def merge_base(repository: str, one: str, other: str) -> str:
    """Return the commit at which two revisions have parted."""
    if commit := git.run(repository, "merge-base", "--end-of-options", one, other).strip():
        return commit.decode()
    raise SamplesInfoError(f"{one} and {other} have no commit in common here; name two revisions")


def unmerged_files(repository: str) -> dict[str, list[Blob | None]]:
    """Return the base, ours and theirs of each file that is in conflict."""
    files: dict[str, list[Blob | None]] = {}
    for (mode, blob_id, stage), path in _rows(repository, "ls-files", "--unmerged", "-z"):
        files.setdefault(path, [None] * 3)[int(stage) - 1] = Blob(mode, blob_id)
    return files


def submodule_commits(repository: str) -> dict[str, str]:
    """Return the commit that each submodule has checked out, or else the one in the index."""
    rows = _rows(repository, "ls-files", "--stage", "-z")
    commits = {path: commit for (mode, commit, _), path in rows if mode == SUBMODULE}
    for path in commits:
        if git.is_repository(folder := os.path.join(repository, path)):
            commits[path] = git.run(folder, "rev-parse", "HEAD").decode().strip()
    return commits


def with_converted_line_ends(repository: str) -> set[str]:
    """Return the files whose line ends git changes to LF as it stores them."""
    setting = git.run(repository, "config", "--type=bool-or-str", "core.autocrlf").strip()
    converted = set()
    for (_, _, attribute, *_), path in _rows(repository, "ls-files", "--eol", "-z"):
        if attribute.startswith("attr/text") or (attribute == "attr/" and setting in _CONVERTING):
            converted.add(path)
    return converted


def not_checked_out(repository: str) -> set[str]:
    """Return the files that a sparse checkout leaves out."""
    rows = os.fsdecode(git.run(repository, "ls-files", "-t", "-z")).split("\0")
    skipped = (row.removeprefix("S ") for row in rows if row.startswith("S "))
    return {path for path in skipped if not os.path.lexists(os.path.join(repository, path))}


def marker_sizes(repository: str, paths: Iterable[str]) -> dict[str, int]:
    """Return the length of the conflict markers that git writes in each file."""
    asking = ["check-attr", "-z", "--stdin", "conflict-marker-size"]
    words = os.fsdecode(git.run(repository, *asking, stdin=_listed(paths))).split("\0")
    sizes = zip(words[::3], words[2::3], strict=False)
    return {path: (int(size) if size.isdecimal() else 0) or 7 for path, size in sizes}


def stage(repository: str, paths: Iterable[str]) -> None:
    """Tell git that these files are resolved, as `git add` does."""
    git.run(repository, "update-index", "-z", "--stdin", stdin=_listed(paths))


def _listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def _rows(repository: str, *arguments: str) -> Iterator[tuple[list[str], str]]:
    """Yield the details and the path of each file that git lists."""
    for row in os.fsdecode(git.run(repository, *arguments)).split("\0")[:-1]:
        details, _, path = row.partition("\t")
        yield details.split(), path
