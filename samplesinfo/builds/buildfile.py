"""A build file: its statements, which of them are to be left alone, and safe edits to it."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import cached_property

from samplesinfo.builds.ignores import Ignores
from samplesinfo.builds.readers import reader_for
from samplesinfo.builds.readers.base import NoStatements, Reader, Statement, Word
from samplesinfo.builds.scopes import Project, Scope
from samplesinfo.builds.version_tests import VersionTests
from samplesinfo.errors import MAX_BYTES, ParseError, ValidationError, check_edited_size, check_size
from samplesinfo.text import Splice, apply_splices
from samplesinfo.tree.names import GENERATED_MARK, FileKind

_CHANGES_MEANING = "left alone, as the edit would change what the file means"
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

    @cached_property
    def is_about_cuda(self) -> bool:
        """Whether it speaks of CUDA outside its comments."""
        offsets = (match.start() for match in ABOUT_CUDA.finditer(self.text))
        statements = ((offset, self.reader.statement_at(offset)) for offset in offsets)
        return any(statement.start <= offset < statement.end for offset, statement in statements)

    @cached_property
    def own_scope(self) -> Scope:
        """The file by itself."""
        return Scope(self.reader.kind, [self.reader])

    @cached_property
    def scopes(self) -> list[Scope]:
        """The file with those that it includes, and those that include it."""
        if self._folder is None:
            return [self.own_scope]
        return self._project.scopes_of(self.own_scope, self._folder, self._name)

    @property
    def folder_scope(self) -> Scope:
        """The files of its kind in its folder, with those that they include."""
        if self._folder is None:
            return self.own_scope
        return self._project.scope_of_folder(self._folder, self.kind)

    def edited(self, splices: Sequence[Splice]) -> "BuildFile":
        """Return the file with these splices, read again.

        Raises ValidationError unless, apart from SMs and versions, it has the same statements.
        """
        old = self.reader
        data = check_edited_size(old.encode(apply_splices(self.text, splices)))
        try:
            edited = BuildFile(data, self.kind, self._folder, self._name, self._project)
        except ParseError:
            raise ValidationError(_CHANGES_MEANING) from None
        new = edited.reader
        touched = {old.index_at(at) for start, end, _ in splices for at in (start - 1, end - 1)}
        is_same = len(new.starts) == len(old.starts)
        if not is_same or any(_outline(old, index) != _outline(new, index) for index in touched):
            raise ValidationError(_CHANGES_MEANING)
        return edited


def _outline(reader: Reader, index: int) -> list[object]:
    """Return what no edit may change in a statement: all but its items, calls and numbers."""
    kind, name, _, _, words, branch, *_ = reader.statement(index)
    outside_calls = (word for word in words if not word.is_in_call and not word.is_reference)
    fixed = [word for word in outside_calls if not reader.item_in(word)]
    return [kind, name, len(branch), [(_NUMBER.sub("0", word.text), word.role) for word in fixed]]
