"""A build file: its statements, which of them are to be left alone, and safe edits to it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import groupby

from samplesinfo.builds.file_groups import FileGroup, Project
from samplesinfo.builds.ignores import Ignores
from samplesinfo.builds.readers import reader_for
from samplesinfo.builds.readers.base import Kind, NoStatements, Occurrence, Reader, Statement, Word
from samplesinfo.builds.version_tests import VersionTests
from samplesinfo.errors import MAX_BYTES, ParseError, ValidationError, check_edited_size, check_size
from samplesinfo.text import Splice, apply_splices
from samplesinfo.tree.names import GENERATED_MARK, FileKind

_NUMBER = re.compile(r"[0-9][\w.]*")
ABOUT_CUDA = re.compile(
    r"(?i: cuda | nvcc | gencode | \.cu\b | (?: \bsm | compute ) _[0-9] ) | \bSMS\b | HIGHEST_SM",
    re.VERBOSE,
)


class BuildFile:
    """A Makefile, CMake file, Visual Studio project, README or script that has been read.

    With its `folder` and `name`, the files that share its variables are taken into account.
    Raises ParseError for a file that cannot be read, unless it has nothing to do with CUDA.
    """

    def __init__(
        self,
        data: bytes,
        kind: FileKind,
        folder: str | None = None,
        name: str = "",
        project: Project | None = None,
    ) -> None:
        self.data = data
        self.kind = kind
        self._folder = folder
        self._name = name
        self._project = project or Project()
        is_marked = data.removeprefix(BOM_UTF8).startswith(GENERATED_MARK.encode())
        self.is_generated = kind is FileKind.CMAKE and is_marked
        """`samplesinfo cmake` wrote it. It picks its SMs when it is configured."""
        self.reader = self._read()
        self.text = self.reader.text

    def _read(self) -> Reader:
        data = self.data
        if self.is_generated:
            return NoStatements(data[:MAX_BYTES])
        is_binary = b"\0" in data and not data.startswith(b"\xff\xfe")
        if self.kind is FileKind.SCRIPT and (is_binary or len(data) > MAX_BYTES):
            return NoStatements(b"")  # It is an installer, and builds nothing.
        check_size(data, None)
        try:
            return reader_for(self.kind)(data)
        except ParseError:
            if ABOUT_CUDA.search(data.replace(b"\0", b"").decode("latin-1")):
                raise
            return NoStatements(b"")

    @cached_property
    def ignores(self) -> Ignores:
        return Ignores(self.reader)

    @cached_property
    def version_tests(self) -> VersionTests:
        return VersionTests(self.reader)

    def is_ignored(self, offset: int) -> bool:
        return offset in self.ignores.from_bumps

    def is_left_alone(self, statement: Statement, word: Word | None = None) -> bool:
        """Return whether a statement, or a word in it, has an ignore comment or a version test."""
        if self.is_ignored(word.start if word else statement.start):
            return True
        is_conditional = bool(statement.branch or statement.test)
        return is_conditional and self.version_tests.apply_to(statement, word)

    def find(self, pattern: re.Pattern[str], near: str = "") -> list[Occurrence]:
        """Return the matches that `Reader.find` gives, except those that are to be left alone."""
        found = self.reader.find(pattern, near)
        return [each for each in found if not self.is_left_alone(each.statement, each.word)]

    @cached_property
    def is_about_cuda(self) -> bool:
        """Whether it, or a CMake file that inherits its settings, speaks of CUDA in a statement."""
        group = self.own_group
        if self.kind is FileKind.CMAKE and self._folder is not None:
            group = self._project.below(group, self._folder)
        return any(
            reader.is_in_statement(match.start())
            for reader in group.readers
            for match in ABOUT_CUDA.finditer(reader.text)
        )

    @cached_property
    def own_group(self) -> FileGroup:
        """The file by itself."""
        return FileGroup(self.reader.kind, [self.reader])

    @cached_property
    def groups(self) -> list[FileGroup]:
        """The file with those that it includes, and those that include it."""
        if self._folder is None:
            return [self.own_group]
        return self._project.groups_of(self.own_group, self._folder, self._name)

    @property
    def folder_group(self) -> FileGroup:
        """The files of its kind in its folder, with those that they include."""
        if self._folder is None:
            return self.own_group
        return self._project.group_of_folder(self._folder, self.kind)

    def edited(self, splices: Sequence[Splice]) -> "BuildFile":
        """Return the file that `spliced` gives the bytes of."""
        return BuildFile(self.spliced(splices), self.kind, self._folder, self._name, self._project)

    def spliced(self, splices: Sequence[Splice]) -> bytes:
        """Return the file's bytes with these splices.

        Raises ValidationError unless, apart from SMs and versions, they have the same statements.
        """
        data = check_edited_size(self.reader.encode(apply_splices(self.text, splices)))
        with suppress(ParseError):
            if self._keeps_its_statements(splices, data):
                return data
        raise ValidationError("left alone, as the edit would change what the file means")

    def _keeps_its_statements(self, splices: Sequence[Splice], data: bytes) -> bool:
        """Read again what the splices can affect, and compare it with what it was.

        An assignment that is still one whole assignment leaves the rest of the file as it was.
        After an edit anywhere else, and in a README, all of the file is read again.
        """
        old = self.reader
        sources = []
        for index, group in groupby(sorted(splices), lambda splice: old.index_at(splice[0])):
            kind, _, start, end, *_ = old.statement(index)
            own = list(group)
            is_inside = all(start < first and last <= end for first, last, _ in own)
            is_assignment = kind in (Kind.ASSIGNMENT, Kind.APPEND)
            if not (is_inside and is_assignment) or self.kind is FileKind.README:
                ends = (at - 1 for first, last, _ in splices for at in (first, last))
                return _have_same_outline(old, type(old)(data), set(map(old.index_at, ends)))
            sources.append((old.text[start:end], apply_splices(old.text, own, start, end)))
        return all(_is_same_assignment(self.kind, *pair) for pair in sources)


@lru_cache(maxsize=64)  # A tree has the same few assignments in all its files.
def _is_same_assignment(kind: FileKind, *sources: str) -> bool:
    """Read an assignment's old and new source, each as a file, and compare them."""
    old, new = (reader_for(kind)(f"{each}\n".encode(errors="replace")) for each in sources)
    if not _have_same_outline(old, new, [0]):
        return False
    # If it has gained a backslash at its end, it takes in the line break.
    return old.text[old.statement(0).end :] == new.text[new.statement(0).end :]


def _have_same_outline(old: Reader, new: Reader, indexes: Iterable[int]) -> bool:
    is_as_long = len(old.starts) == len(new.starts)
    return is_as_long and all(_outline(old, index) == _outline(new, index) for index in indexes)


def _outline(reader: Reader, index: int) -> list[object]:
    """Return what no edit may change in a statement: all but its items, calls and numbers."""
    kind, name, _, _, words, branch, *_ = reader.statement(index)
    outside_calls = (word for word in words if not word.is_in_call and not word.is_reference)
    fixed = [word for word in outside_calls if not reader.item_in(word)]
    return [kind, name, len(branch), [(_NUMBER.sub("0", word.text), word.role) for word in fixed]]
