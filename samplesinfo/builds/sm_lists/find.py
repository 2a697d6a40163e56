"""Find a file's lists of SMs, each with what its conditions and uses allow to be done to it."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import KNOWN, Host
from samplesinfo.builds.branches import BranchIndex, host_of
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Branch, Form, Item, Occurrence, Statement
from samplesinfo.builds.sm_lists.arch_flags import lone_arch_flags
from samplesinfo.builds.sm_lists.assignments import (
    SmAssignment,
    Token,
    join_appends,
    machine_code,
    main_lists,
    read_assignment,
)
from samplesinfo.builds.variables import Mention, Variables
from samplesinfo.text import Ranges
from samplesinfo.tree.names import FileKind

_PTX_FLAG = re.compile(rf"arch=compute_(?P<sm>{CODE}) ,code=compute_(?P=sm) (?![\w,])", re.VERBOSE)
_MACHINE_CODE_FLAG = re.compile(rf"code=sm_(?P<sm>{CODE})\b")


class Shape(Enum):
    """How far the uses of a list let it change."""

    ANY_LENGTH = auto()
    ONE_VALUE = auto()  # It can be replaced, but not made a list: `-arch=sm_$(SMS)`.
    FIXED = auto()  # No edit of it is sure to be safe: `$(word 2,$(SMS))`.


class Context(NamedTuple):
    """What the rest of the file says of a list."""

    host: Host
    shape: Shape = Shape.ANY_LENGTH
    is_append: bool = False
    """It only joins a main list under some condition, and so may become empty."""
    always: frozenset[SmArch] = frozenset()
    """The SMs that other statements build along with it, or append under a version test."""
    sometimes: frozenset[SmArch] = frozenset()
    """The SMs that other statements add to it under further conditions."""
    in_flags: frozenset[SmArch] = frozenset()
    """The SMs that have `-gencode` flags of their own, which may be used along with it."""

    @property
    def alongside(self) -> frozenset[SmArch]:
        """The SMs that are always or sometimes built along with the list."""
        return self.always | self.sometimes


class SmList(NamedTuple):
    """One list of SMs. It has no tokens if it is empty, or if its items cannot be told apart."""

    start: int
    tokens: Sequence[Token]
    context: Context
    is_arch_flag: bool = False

    @property
    def archs(self) -> list[SmArch]:
        """The SMs that get machine code."""
        return machine_code(self.tokens)

    @property
    def items(self) -> tuple[Item, ...]:
        return tuple((token.arch, token.form) for token in self.tokens)


class SmLists:
    """The lists of one file."""

    def __init__(self, file: BuildFile) -> None:
        self.file = file
        self.reader = reader = file.reader
        self.variables = Variables(file)
        statements = reader.assignments_to(reader.list_variable)
        self._assignments = [read_assignment(reader, self.variables, each) for each in statements]
        self._has_appends = any(each.appends for each in self._assignments)
        flags = self._makefile_flags(_MACHINE_CODE_FLAG)
        self._in_flags = frozenset(SmArch(flag.match["sm"]) for flag in flags)

        joined = join_appends(file, self._assignments)
        lists = self._lists_of(joined)
        if self._has_appends:
            lists = _with_appends_marked(lists, joined)
        self.editable = sorted([*lists, *self._ptx_flags(lists)], key=lambda found: found.start)
        """The lists that have no ignore comment, and are under no version test."""

    @cached_property
    def under_version_tests(self) -> list[SmList]:
        """The lists under a test of the toolkit's version, which are never edited."""
        lists = []
        for statement, appends, tokens, *_ in self._assignments:
            if self.file.is_left_alone(statement) and not self.file.is_ignored(statement.start):
                context = Context(self._host(statement, tokens), is_append=appends)
                lists.append(SmList(statement.start, tokens, context))
        return lists

    @cached_property
    def arch_flags(self) -> list[SmList]:
        """Each lone `-arch=sm_61`, as a list of one."""
        lists = []
        for statement, _, match in lone_arch_flags(self.file):
            token = Token(*match.span("sm"), SmArch(match["sm"]), Form.BOTH)
            context = Context(self._host(statement, [token]), Shape.ONE_VALUE)
            lists.append(SmList(token.start, [token], context, is_arch_flag=True))
        return lists

    @property
    def tokens(self) -> list[Token]:
        """The items of all the editable lists, and the SMs of the lone `-arch` flags."""
        return [token for found in self.editable + self.arch_flags for token in found.tokens]

    @property
    def indirect(self) -> list[SmList]:
        """The main lists whose SMs are all in calls, quotes or variables: `SMS = $(sort 75 80)`."""
        fixed = (found for found in self.editable if found.context.shape is Shape.FIXED)
        return [found for found in fixed if not found.tokens]

    def mentions_outside_lists(self) -> list[Mention]:
        """Return the SMs that are named outside the editable lists, and under no version test."""
        listed = Ranges((token.start, token.end) for token in self.tokens)
        outside = (each for each in self.variables.mentions if each.end - 1 not in listed)
        return [each for each in outside if not self.file.is_left_alone(each.statement, each.word)]

    def listed_archs(self) -> list[SmArch]:
        """Return the SMs that the lists give machine code with any toolkit, with repeats."""
        dead = self._without_effect()
        archs = [arch for found in self.editable if found.start not in dead for arch in found.archs]
        return archs + sorted({arch for found in self.indirect for arch in found.context.alongside})

    def _without_effect(self) -> set[int]:
        """Return where the assignments start that never count, such as the first and last here:

        SMS = 75
        SMS = 80
        SMS ?= 90
        """
        dead: set[int] = set()
        in_force: dict[tuple[Branch, int], int] = {}
        for statement, appends, _, _, uses_before in self._assignments:
            place = statement.branch, uses_before
            if place in in_force and not appends:
                is_default = "?=" in self.reader.text[statement.start : statement.end]
                dead.add(statement.start if is_default else in_force[place])
            if not appends and statement.start not in dead:
                in_force[place] = statement.start
        return dead

    def _lists_of(self, assignments: list[SmAssignment]) -> list[SmList]:
        """Return each assignment as a list, with the SMs that other statements build along with it.

        An `=` is joined only by what is appended below it, so this goes from the last to the first.
        """
        pinned_down = [  # The author has said where these belong, so they count in every branch.
            ((), arch)
            for each in self._assignments
            if each.appends and self.file.is_left_alone(each.statement)
            for _, arch in each.archs_by_branch()
        ]
        below: BranchIndex[SmArch] = BranchIndex(pinned_down)
        anywhere: BranchIndex[SmArch] = BranchIndex(pinned_down)
        if self._has_appends:
            anywhere.update(pair for each in self._assignments for pair in each.archs_by_branch())

        lists = []
        for assignment in reversed(assignments):
            statement, appends, tokens, indirect, _ = assignment
            branch, own = statement.branch, frozenset(machine_code(tokens))
            always = below.always_active_with(branch)
            always.update(arch for its_branch, arch in indirect if its_branch == branch)
            possibly = (anywhere if appends else below).possibly_active_with(branch)
            sometimes = {*possibly, *(arch for _, arch in indirect)} - always
            if self._counts_multiprocessors(tokens):
                tokens = []
            context = Context(
                self._host(statement, tokens),
                self._shape(tokens, has_indirect_sms=bool(indirect)),
                always=frozenset(always - own),
                sometimes=frozenset(sometimes - own),
                in_flags=self._in_flags,
            )
            lists.append(SmList(statement.start, tokens, context))
            if appends:
                below.update(assignment.archs_by_branch())
        return lists[::-1]

    def _host(self, statement: Statement, tokens: list[Token]) -> Host:
        archs = machine_code(tokens) or [token.arch for token in tokens]
        return host_of(self.reader, statement, archs)

    def _counts_multiprocessors(self, tokens: list[Token]) -> bool:
        """Return whether a Makefile's `SMS` is a number of processors, as in `-DNUM_SMS=$(SMS)`."""
        if not tokens or self.reader.kind is not FileKind.MAKEFILE:
            return False
        uses = self.variables.uses_of_list
        is_unknown = KNOWN.isdisjoint(token.arch for token in tokens)
        return (is_unknown or uses.as_a_count) and not uses.as_sms

    def _shape(self, tokens: list[Token], *, has_indirect_sms: bool) -> Shape:
        """Return how far the uses of its variable let a list with these items change."""
        uses = self.variables.uses_of_list
        if not tokens:
            return Shape.FIXED if has_indirect_sms else Shape.ANY_LENGTH
        if uses.by_length and (len(tokens) > 1 or self._has_appends):
            return Shape.FIXED
        if len(tokens) == 1 and (uses.as_one_value or self.variables.is_one_value_elsewhere):
            return Shape.ONE_VALUE
        return Shape.ANY_LENGTH

    def _makefile_flags(self, pattern: re.Pattern[str]) -> list[Occurrence]:
        """Return the matches in a Makefile that can reach the compiler."""
        found = self.reader.find(pattern) if self.reader.kind is FileKind.MAKEFILE else ()
        return [flag for flag in found if flag.word.role.is_passed_on]

    def _ptx_flags(self, lists: list[SmList]) -> Iterator[SmList]:
        """Return each `-gencode arch=compute_50,code=compute_50` of a Makefile, as a list of one.

        Only PTX for a host's lowest SM can be raised. For any other there is no telling where to.
        """
        flags = []
        for statement, word, match in self._makefile_flags(_PTX_FLAG):
            if not self.file.is_left_alone(statement, word):
                token = Token(*match.span(), SmArch(match["sm"]), Form.PTX)
                flags.append((statement.branch, self._host(statement, [token]), token))
        with_ptx = BranchIndex((branch, (host, token.arch)) for branch, host, token in flags)
        listed = {(found.context.host, arch) for found in lists for arch in found.archs}
        for branch, host, token in flags:
            ptx = {arch for its, arch in with_ptx.possibly_active_with(branch) if its is host}
            lowest = min(ptx | self._in_flags | {arch for its, arch in listed if its is host})
            shape = Shape.ANY_LENGTH if token.arch == lowest else Shape.FIXED
            context = Context(host, shape, sometimes=frozenset(ptx - {token.arch}))
            yield SmList(token.start, [token], context)


def _with_appends_marked(lists: list[SmList], assignments: list[SmAssignment]) -> list[SmList]:
    """Of the lists that are built together, keep one as the main list and mark the others."""
    mains = main_lists(assignments)
    pairs = list(zip(lists, assignments, strict=True))
    main_hosts = BranchIndex(
        (each.statement.branch, found.context.host) for found, each in pairs if found.start in mains
    )
    marked = []
    for found, assignment in pairs:
        context = found.context
        hosts = main_hosts.possibly_active_with(assignment.statement.branch)
        if found.start not in mains:
            # It gains only what no main list takes, which is Tegra's SMs beside a list for x86.
            host = context.host & Host.TEGRA
            for main_host in hosts:
                host &= ~main_host
            is_fixed = bool(assignment.tokens) and context.shape is Shape.FIXED
            shape = Shape.FIXED if is_fixed else Shape.ANY_LENGTH
            context = context._replace(host=host, shape=shape, is_append=True)
        elif assignment.appends and hosts.total() > 1:  # Each may be built alone, or all together.
            context = context._replace(shape=Shape.FIXED)
        marked.append(found._replace(context=context))
    return marked
