"""The lists of SMs that a file's statements make, each with what surrounds it."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import KNOWN, Host
from samplesinfo.builds.branches import BranchIndex, host_of
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Form, Item, Statement, Word
from samplesinfo.builds.sm_lists.assignments import (
    SmAssignment,
    Token,
    join_parts,
    machine_code,
    read_part,
    whole_parts,
)
from samplesinfo.builds.variables import Mention, Variables
from samplesinfo.text import Ranges
from samplesinfo.tree.names import FileKind

_PTX_FLAG = re.compile(rf"arch=compute_(?P<sm>{CODE}) ,code=compute_(?P=sm) (?![\w,])", re.VERBOSE)
_MACHINE_CODE_FLAG = re.compile(rf"code=sm_(?P<sm>{CODE})\b")


class Shape(Enum):
    """What may be done to a list."""

    WHOLE = auto()
    EXTRA = auto()  # It goes with a whole list under some condition, and so may become empty.
    ONE_VALUE = auto()  # A list in its place might break some use of its variable.
    FIXED = auto()  # Its items cannot be told apart, or no edit of it is sure to be safe.


class Context(NamedTuple):
    """What a list's conditions and uses say of it."""

    host: Host
    shape: Shape = Shape.WHOLE
    always: frozenset[SmArch] = frozenset()
    """The SMs that other statements build along with it, or that the author guards."""
    sometimes: frozenset[SmArch] = frozenset()
    """Those that other statements add to it under further conditions."""
    in_flags: frozenset[SmArch] = frozenset()
    """Those that have flags of their own, which may or may not be used along with it."""


class BuildList(NamedTuple):
    start: int
    tokens: Sequence[Token]
    context: Context

    @property
    def archs(self) -> list[SmArch]:
        """The SMs that get machine code."""
        return machine_code(self.tokens)

    @property
    def items(self) -> tuple[Item, ...]:
        return tuple((token.arch, token.form) for token in self.tokens)

    @property
    def is_extra(self) -> bool:
        return self.context.shape is Shape.EXTRA or self.context.host is Host.NONE

    @property
    def neighbours(self) -> frozenset[SmArch]:
        return self.context.always | self.context.sometimes


class Lists:
    """The lists of one file."""

    def __init__(self, file: BuildFile) -> None:
        self._file = file
        self.reader = reader = file.reader
        self.variables = Variables(file)
        statements = reader.assignments_to(reader.list_variable)
        self._parts = [read_part(reader, self.variables, each) for each in statements]
        self._has_appends = any(part.appends for part in self._parts)
        in_flags = self._flags(_MACHINE_CODE_FLAG)
        self._in_flags = frozenset(SmArch(match["sm"]) for _, _, match in in_flags)

        joined = join_parts(file, self._parts)
        lists = list(self._lists_from_the_last(joined))[::-1]
        if self._has_appends:
            lists = _with_extras_marked(lists, joined)
        self.ours = sorted([*lists, *self._ptx_flags(lists)], key=lambda found: found.start)
        """The lists that are neither silenced by a comment nor under a version test."""

    @cached_property
    def guarded(self) -> list[BuildList]:
        """The lists under a test of the toolkit's version, which are never edited."""
        file = self._file
        return [
            BuildList(
                statement.start,
                tokens,
                Context(self._host_of(statement, tokens), Shape.EXTRA if appends else Shape.WHOLE),
            )
            for statement, appends, tokens, *_ in self._parts
            if file.is_left_alone(statement) and not file.is_silenced(statement.start)
        ]

    @property
    def tokens(self) -> list[Token]:
        return [token for found in self.ours for token in found.tokens]

    @property
    def unread(self) -> list[BuildList]:
        """Those of ours that have SMs, but in a form that cannot be edited."""
        return [each for each in self.ours if not each.tokens and each.context.shape is Shape.FIXED]

    def strays(self) -> list[Mention]:
        """Return the SMs that are named outside our lists, and under no version test."""
        listed = Ranges((token.start, token.end) for token in self.tokens)
        outside = (each for each in self.variables.mentions if each.start not in listed)
        return [each for each in outside if not self._file.is_left_alone(each.statement, each.word)]

    def built_archs(self) -> list[SmArch]:
        """Return the SMs that get machine code with any toolkit, in any form, with repeats."""
        unread = (found.neighbours for found in self.unread)
        listed = (arch for found in self.ours for arch in found.archs)
        return [*listed, *sorted(self._in_flags.union(*unread))]

    def _lists_from_the_last(self, parts: list[SmAssignment]) -> Iterator[BuildList]:
        """Return each part as a list. Only what is appended later can join one that is assigned."""
        meant = [  # The author has said where these belong, so they count everywhere.
            ((), arch)
            for part in self._parts
            if part.appends and self._file.is_left_alone(part.statement)
            for _, arch in part.sms()
        ]
        later: BranchIndex[SmArch] = BranchIndex(meant)
        anywhere: BranchIndex[SmArch] = BranchIndex(meant)
        if self._has_appends:
            anywhere.update(each for part in self._parts for each in part.sms())
        for part in reversed(parts):
            branch, own = part.statement.branch, machine_code(part.tokens)
            always = later.surely_with(branch).union(
                arch for its, arch in part.others if its == branch
            )
            possibly = (anywhere if part.appends else later).possibly_with(branch)
            sometimes = {*possibly, *(arch for _, arch in part.others)} - always
            yield self._list_of(part, always.difference(own), sometimes.difference(own))
            if part.appends:
                later.update(part.sms())

    def _list_of(
        self, part: SmAssignment, always: set[SmArch], sometimes: set[SmArch]
    ) -> BuildList:
        tokens = [] if self._are_counts(part.tokens) else part.tokens
        shape = self._shape_for(tokens) if tokens else Shape.FIXED if part.others else Shape.WHOLE
        host = self._host_of(part.statement, tokens)
        context = Context(host, shape, frozenset(always), frozenset(sometimes), self._in_flags)
        return BuildList(part.statement.start, tokens, context)

    def _host_of(self, statement: Statement, tokens: list[Token]) -> Host:
        archs = machine_code(tokens) or [token.arch for token in tokens]
        return host_of(self.reader, statement, archs)

    def _are_counts(self, tokens: list[Token]) -> bool:
        """Return whether a Makefile's `SMS` counts multiprocessors, and names no architectures."""
        if not tokens or self.reader.kind is not FileKind.MAKEFILE:
            return False
        uses = self.variables.uses_of_list
        is_unknown = KNOWN.isdisjoint(token.arch for token in tokens)
        return (is_unknown or uses.as_a_count) and not uses.as_sms

    def _shape_for(self, tokens: list[Token]) -> Shape:
        """Return what the uses of its variable allow a list."""
        variables = self.variables
        if variables.uses_of_list.by_length and (len(tokens) > 1 or self._has_appends):
            return Shape.FIXED
        if len(tokens) > 1:  # It is a list already.
            return Shape.WHOLE
        is_one_value = variables.uses_of_list.as_one_value or variables.is_one_value_elsewhere
        return Shape.ONE_VALUE if is_one_value else Shape.WHOLE

    def _flags(self, pattern: re.Pattern[str]) -> list[tuple[Statement, Word, re.Match[str]]]:
        found = self.reader.find(pattern) if self.reader.kind is FileKind.MAKEFILE else ()
        return [
            (statement, word, match) for statement, word, match in found if word.role.is_passed_on
        ]

    def _ptx_flags(self, lists: list[BuildList]) -> Iterator[BuildList]:
        """Return each of a Makefile's flags for PTX alone, as a list of one.

        Only the lowest is a floor. For PTX above another SM, there is no telling where to go.
        """
        flags = [
            (statement, Token(*match.span(), SmArch(match["sm"]), Form.PTX))
            for statement, word, match in self._flags(_PTX_FLAG)
            if not self._file.is_left_alone(statement, word)
        ]
        if not flags:
            return
        listed = {(found.context.host, arch) for found in lists for arch in found.archs}
        with_ptx = BranchIndex(
            (statement.branch, (self._host_of(statement, [token]), token.arch))
            for statement, token in flags
        )
        for statement, token in flags:
            host = self._host_of(statement, [token])
            beside = {arch for its, arch in with_ptx.possibly_with(statement.branch) if its is host}
            lowest = min(
                beside.union(self._in_flags, (arch for its, arch in listed if its is host))
            )
            shape = Shape.WHOLE if token.arch == lowest else Shape.FIXED
            context = Context(host, shape, sometimes=frozenset(beside - {token.arch}))
            yield BuildList(token.start, [token], context)


def _with_extras_marked(lists: list[BuildList], parts: list[SmAssignment]) -> list[BuildList]:
    """Of the lists that are built together, keep one whole and make the others extras."""
    wholes = whole_parts(parts)
    hosts = BranchIndex(
        (wholes[found.start], found.context.host) for found in lists if found.start in wholes
    )
    marked = []
    for found, (statement, appends, tokens, *_) in zip(lists, parts, strict=True):
        host, shape = found.context.host, found.context.shape
        beside = hosts.possibly_with(statement.branch)
        if found.start not in wholes:  # An extra takes only the SMs that the whole list cannot.
            is_for_tegra = host in (Host.ARM, Host.TEGRA) and set(beside) == {Host.X86}
            host = Host.TEGRA if is_for_tegra else Host.NONE
            shape = shape if tokens and shape is Shape.FIXED else Shape.EXTRA
        elif appends and beside.total() > 1:  # Either may be built alone, or both together.
            shape = Shape.FIXED
        marked.append(found._replace(context=found.context._replace(host=host, shape=shape)))
    return marked
