"""Build files that share their variables, because one includes the others."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import Any, TypeAlias, TypeVar

from samplesinfo.builds.readers import reader_for
from samplesinfo.builds.readers.base import NoStatements, Occurrence, Reader, Role, Statement, Word
from samplesinfo.errors import SamplesInfoError, check_size
from samplesinfo.storage import store
from samplesinfo.tree.includes import included_paths
from samplesinfo.tree.names import FileKind, build_kind
from samplesinfo.tree.search import Tree
from samplesinfo.tree.sources import names_in

_Answer = TypeVar("_Answer")
_Node = TypeVar("_Node")
Value: TypeAlias = list[tuple[Statement, Word]]
"""The words that are given to a variable, each with its statement."""

_FILES_KEPT = 1024
_NAME_AND_VALUE = re.compile(
    r"""["']? (?:-D)? (?P<name> [\w-]+ ) (?: :[A-Z]+ )? [?:+]* =""", re.VERBOSE
)


class FileGroup:
    """Files that are read together, such as a Makefile and all that it includes."""

    def __init__(self, kind: FileKind, readers: list[Reader]) -> None:
        self.kind = kind
        self.readers = readers
        self._answers: dict[object, Any] = {}

    def ask(self, question: Callable[..., _Answer], *arguments: object) -> _Answer:
        """Return `question(self, *arguments)`, which is worked out once for all the files."""
        key = question, arguments
        if key not in self._answers:
            self._answers[key] = question(self, *arguments)
        answer: _Answer = self._answers[key]
        return answer

    def find(self, pattern: re.Pattern[str]) -> Iterator[Occurrence]:
        return (each for reader in self.readers for each in reader.find(pattern))

    def uses_of(self, name: str) -> Iterator[tuple[Statement, Word]]:
        """Yield each reference to a variable, with its statement."""
        for statement in (each for file in self.readers for each in file.statements_naming(name)):
            references = (word for word in statement.words if word.is_reference)
            yield from ((statement, word) for word in references if word.text == name)

    def value_of(self, name: str) -> Value:
        """Return the words that any statement gives to a variable."""
        return self.ask(_value_of, name)

    def sources_of(self, names: Iterable[str]) -> set[str]:
        """Return these variables and those that hand their values on to them: B, in `A = $(B)`."""

        def handing_on(name: str) -> Iterator[str]:
            references = (word for _, word in self.value_of(name) if word.is_reference)
            return (word.text for word in references if word.role is not Role.PASTED)

        return set(reachable(names, handing_on))


class Project:
    """Finds the groups of build files for one run. All its paths are real ones."""

    def __init__(self, tree: Tree | None = None) -> None:
        self._includers = tree.includers if tree else lambda path, kind: []
        self._read = lru_cache(_FILES_KEPT)(_read)
        self._group_from = lru_cache(_FILES_KEPT)(self._with_includes)
        self.group_of_folder = lru_cache(16)(self._group_of_folder)

    def groups_of(self, own: FileGroup, folder: str, name: str) -> list[FileGroup]:
        """Return a file's groups: one for each outermost file that includes it, or else its own."""
        path, kind = os.path.join(folder, name), own.kind
        above = reachable(self._includers(path, kind), lambda each: self._includers(each, kind))
        outermost = [each for each in above if not self._includers(each, kind)]
        return [self._group_from(kind, each) for each in outermost] or [self.below(own, folder)]

    def below(self, own: FileGroup, folder: str) -> FileGroup:
        """Return a file with all that it includes."""
        [reader] = own.readers
        included = self._with_includes(own.kind, *included_paths(reader.text, own.kind, folder))
        return FileGroup(own.kind, [reader, *included.readers]) if included.readers else own

    def _group_of_folder(self, folder: str, kind: FileKind) -> FileGroup:
        """Return all of a folder's files of one kind as a group."""
        names = [name for name in names_in(folder) if build_kind(name) is kind]
        return self._with_includes(kind, *(os.path.join(folder, name) for name in names))

    def _with_includes(self, kind: FileKind, *paths: str) -> FileGroup:
        all_paths = reachable(paths, lambda path: self._read(path, kind)[1])
        readers = (self._read(path, kind)[0] for path in all_paths)
        return FileGroup(kind, [reader for reader in readers if reader])


def reachable(
    starts: Iterable[_Node], follow: Callable[[_Node], Iterable[_Node]]
) -> Iterator[_Node]:
    """Yield the starts and all that `follow` leads to from them, each once and nearest first."""
    waiting, seen = deque(starts), set()
    while waiting:
        if (node := waiting.popleft()) not in seen:
            seen.add(node)
            yield node
            waiting.extend(follow(node))


def _read(path: str, kind: FileKind) -> tuple[Reader | None, list[str]]:
    """Return a file's reader and the paths that it includes. A faulty file gets its own error."""
    with suppress(OSError, SamplesInfoError):
        data = check_size(store.read(path), None)
        with suppress(SamplesInfoError):
            reader = reader_for(kind)(data)
            return reader, included_paths(reader.text, kind, os.path.dirname(path))
        return NoStatements(data), []
    return None, []


def _value_of(group: FileGroup, name: str) -> Value:
    return [
        (statement, word)
        for reader in group.readers
        for statement in reader.statements_naming(name, only_setting=True)
        for word in group.ask(_words_by_variable, reader, statement.start).get(name, ())
    ]


def _words_by_variable(_: FileGroup, reader: Reader, start: int) -> dict[str, list[Word]]:
    """Sort a statement's words by variable. One may be set on the way: `make SMS="50 80"`."""
    words = defaultdict(list)
    variable, takes_the_rest = "", False
    for before, word in pairwise([Word(), *reader.statement_at(start).words]):
        if word.text in ("=", ":=", "?=", "+=") and before.text.isupper():
            variable, takes_the_rest = before.text, True
        elif not takes_the_rest and (setting := _NAME_AND_VALUE.match(word.text)):
            variable = setting["name"]
        elif not takes_the_rest and not (word.is_quoted and before.is_quoted):
            variable = ""
        if word.role.is_passed_on:
            words[variable or word.variable].append(word)
    return words
