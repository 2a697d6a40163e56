"""The lists of SMs that a file's statements make, each with what surrounds it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache, cached_property
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import KNOWN, Host
from samplesinfo.buildfiles.branches import Whereabouts, cover, enclosing, host_of
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.readers.base import Branch, Form, Item, Kind, Role, Statement, Word
from samplesinfo.buildfiles.variables import Mention, Use, sms_behind, sms_in, uses_of
from samplesinfo.files.names import FileKind
from samplesinfo.text import Ranges

_PTX_FLAG = re.compile(rf"arch=compute_(?P<sm>{CODE}) ,code=compute_(?P=sm) (?![\w,])", re.VERBOSE)
_MACHINE_CODE_FLAG = re.compile(rf"code=sm_(?P<sm>{CODE})\b")
_TAKE_A_LIST = (Role.LOOPED, Role.PROBED, Role.PRINTED, Role.REMOVED)


class Token(NamedTuple):
    """An item, and where it is written."""

    start: int
    end: int
    arch: SmArch
    form: Form
    is_inside_quotes: bool = False


class Shape(Enum):
    """What may be done to a list."""

    WHOLE = auto()
    EXTRA = auto()  # It goes with a whole list under some condition, and so may become empty.
    ONE_VALUE = auto()  # A list in its place might break some use of its variable.
    FIXED = auto()  # Its words cannot be told apart, or something depends on their places.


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
        return _machine_code(self.tokens)

    @property
    def items(self) -> tuple[Item, ...]:
        return tuple((token.arch, token.form) for token in self.tokens)

    @property
    def is_extra(self) -> bool:
        return self.context.shape is Shape.EXTRA or self.context.host is Host.NONE

    @property
    def neighbours(self) -> frozenset[SmArch]:
        return self.context.always | self.context.sometimes


class _Part(NamedTuple):
    """What is given to the variable with the SMs, by a statement and any that are joined to it."""

    statement: Statement
    appends: bool
    tokens: list[Token]
    others: list[tuple[Branch, SmArch]]
    """The SMs that it gives in any other way, each with the branch in which it does."""

    def sms(self) -> list[tuple[Branch, SmArch]]:
        return [
            *((self.statement.branch, arch) for arch in _machine_code(self.tokens)),
            *self.others,
        ]


class Lists:
    """The lists of one file."""

    def __init__(self, file: BuildFile) -> None:
        self._file = file
        self._reader = reader = file.reader
        self._sms_behind = cache(self._find_sms_behind)
        self._parts = list(map(self._part, reader.assignments_to(reader.list_variable)))
        self._has_appends = any(part.appends for part in self._parts)
        in_flags = self._flags(_MACHINE_CODE_FLAG)
        self._in_flags = frozenset(SmArch(match["sm"]) for _, _, match in in_flags)

        joined = self._joined_parts()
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
            for statement, appends, tokens, _ in self._parts
            if file.is_left_alone(statement) and not file.is_silenced(statement.start)
        ]

    @property
    def tokens(self) -> list[Token]:
        return [token for found in self.ours for token in found.tokens]

    def strays(self) -> list[Mention]:
        """Return the SMs that are named outside our lists, and under no version test."""
        listed = Ranges((token.start, token.end) for token in self.tokens)
        outside = (each for each in self._file.mentions if each.start not in listed)
        return [each for each in outside if not self._file.is_left_alone(each.statement, each.word)]

    def built_archs(self) -> list[SmArch]:
        """Return the SMs that get machine code with any toolkit, in any form, with repeats."""
        unread = (
            found.neighbours
            for found in self.ours
            if found.context.shape is Shape.FIXED and not found.tokens
        )
        listed = (arch for found in self.ours for arch in found.archs)
        return [*listed, *sorted(self._in_flags.union(*unread))]

    def _part(self, statement: Statement) -> _Part:
        tokens, others = [], []
        for word in statement.words:
            if item := self._reader.item_in(word):
                is_inside_quotes = word.is_quoted and not word.text.startswith('"')
                tokens.append(Token(word.start, word.end, *item, is_inside_quotes))
            else:
                others.append(word)
        in_quotes = (word.text for word in others if word.is_quoted and not word.is_reference)
        if any(
            re.search("[0-9]", text) for text in in_quotes
        ):  # There is no telling its items apart.
            tokens, others = [], list(statement.words)
        has_itself = any(word.text == statement.name and word.role is Role.ITEM for word in others)
        appends = statement.kind is Kind.APPEND or has_itself
        return _Part(statement, appends, tokens, list(self._other_sms(statement, others)))

    def _other_sms(
        self, statement: Statement, words: list[Word]
    ) -> Iterator[tuple[Branch, SmArch]]:
        """Return the SMs in a statement's calls, quotes and variables."""
        for word in (word for word in words if word.role.is_passed_on):
            if word.is_reference:
                found = self._sms_behind(word.text)
            else:
                found = {(each.arch, True) for each in sms_in(self._reader, statement, word)}
            for arch, is_sure in found:
                if self._file.is_left_alone(statement, word) or (is_sure and not word.is_in_call):
                    yield statement.branch, arch
                else:  # It depends on something more, as if it were in a branch of its own.
                    yield (*statement.branch, (word.start, True)), arch

    def _find_sms_behind(self, variable: str) -> set[tuple[SmArch, bool]]:
        """Return each SM that flows into a variable, and whether it always does or is guarded."""
        mentions = sms_behind(self._reader, variable)
        is_set_once = len({each.statement.start for each in mentions}) == 1
        return {
            (
                arch,
                self._file.is_left_alone(statement, word)
                or (is_set_once and not (statement.branch or word.is_in_call)),
            )
            for _, arch, statement, word in mentions
        }

    def _joined_parts(self) -> list[_Part]:
        """Return our parts, with what is appended in the same branch joined to the one before."""
        joined: list[_Part] = []
        latest: dict[Branch, _Part] = {}
        for part in self._parts:
            branch = part.statement.branch
            for outer in () if part.appends else enclosing(branch):
                latest.pop(outer, None)
            if self._file.is_left_alone(part.statement):
                continue
            if branch not in latest:
                latest[branch] = _Part(part.statement, part.appends, [], [])
                joined.append(latest[branch])
            latest[branch].tokens.extend(part.tokens)
            latest[branch].others.extend(part.others)
        return joined

    def _lists_from_the_last(self, parts: list[_Part]) -> Iterator[BuildList]:
        """Return each part as a list. Only what is appended later can join one that is assigned."""
        file = self._file
        meant = [  # The author has said where these belong, so they count everywhere.
            ((), arch)
            for part in self._parts
            if file.is_left_alone(part.statement)
            and (part.appends or not file.is_silenced(part.statement.start))
            for _, arch in part.sms()
        ]
        later: Whereabouts[SmArch] = Whereabouts(meant)
        anywhere: Whereabouts[SmArch] = Whereabouts(meant)
        if self._has_appends:
            anywhere.update(each for part in parts for each in part.sms())
        for part in reversed(parts):
            branch, own = part.statement.branch, _machine_code(part.tokens)
            always = later.surely_with(branch).union(
                arch for its, arch in part.others if its == branch
            )
            possibly = (anywhere if part.appends else later).possibly_with(branch)
            sometimes = {*possibly, *(arch for _, arch in part.others)} - always
            yield self._list_of(part, always.difference(own), sometimes.difference(own))
            if part.appends:
                later.update(part.sms())

    def _list_of(self, part: _Part, always: set[SmArch], sometimes: set[SmArch]) -> BuildList:
        statement, _, tokens, others = part
        if not tokens:
            shape = Shape.FIXED if others else Shape.WHOLE
        elif self._are_counts(tokens):
            tokens, shape = [], Shape.WHOLE
        else:
            shape = self._shape_for_uses(tokens)
        host = self._host_of(statement, tokens)
        context = Context(host, shape, frozenset(always), frozenset(sometimes), self._in_flags)
        return BuildList(statement.start, tokens, context)

    def _host_of(self, statement: Statement, tokens: list[Token]) -> Host:
        return host_of(
            self._reader, statement, _machine_code(tokens) or [each.arch for each in tokens]
        )

    def _are_counts(self, tokens: list[Token]) -> bool:
        """Return whether a Makefile's `SMS` counts multiprocessors, and names no architectures."""
        if self._reader.kind is not FileKind.MAKEFILE or any(use.is_as_an_sm for use in self._uses):
            return False
        is_known = any(token.arch in KNOWN for token in tokens)
        return not is_known or any(use.is_as_a_count for use in self._uses)

    def _shape_for_uses(self, tokens: list[Token]) -> Shape:
        is_indexed = any(use.role is Role.INDEXED for use in self._uses)
        if is_indexed and (len(tokens) > 1 or self._has_appends):
            return Shape.FIXED
        as_one = [use.start for use in self._uses if use.role not in _TAKE_A_LIST]
        if len(tokens) > 1:  # It is a list already, unless it is used before it has its second SM.
            as_one = [start for start in as_one if tokens[0].start < start < tokens[1].start]
        return Shape.ONE_VALUE if as_one else Shape.WHOLE

    @cached_property
    def _uses(self) -> list[Use]:
        has_uses = self._reader.kind in (FileKind.MAKEFILE, FileKind.CMAKE)
        return list(uses_of(self._reader, self._reader.list_variable)) if has_uses else []

    def _flags(self, pattern: re.Pattern[str]) -> list[tuple[Statement, Word, re.Match[str]]]:
        found = self._reader.find(pattern) if self._reader.kind is FileKind.MAKEFILE else ()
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
        with_ptx = Whereabouts(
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


def _with_extras_marked(lists: list[BuildList], parts: list[_Part]) -> list[BuildList]:
    """Of the lists that are built together, keep one whole and make the others extras."""
    wholes = _whole_parts(parts)
    hosts = Whereabouts(
        (wholes[found.start], found.context.host) for found in lists if found.start in wholes
    )
    marked = []
    for found, (statement, appends, tokens, _) in zip(lists, parts, strict=True):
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


def _whole_parts(parts: list[_Part]) -> dict[int, Branch]:
    """Return the start and the branch of each part that is a list in its own right.

    Those are the assigned ones. Where not every way leads past one, the outermost that is appended
    takes over, and what was assigned before it inside its branch is an extra.
    """
    has_a_list: set[Branch] = set()
    wholes: dict[int, Branch] = {}
    appended_at: dict[Branch, int] = {}
    for part in sorted(parts, key=lambda part: (part.appends, len(part.statement.branch))):
        start, branch = part.statement.start, part.statement.branch
        if not part.appends and (part.tokens or part.others):
            cover(has_a_list, branch)
            wholes[start] = branch
        elif part.tokens and has_a_list.isdisjoint(enclosing(branch)):
            cover(has_a_list, branch)
            wholes[start], appended_at[branch] = branch, start
    return {
        start: branch
        for start, branch in wholes.items()
        if all(appended_at.get(outer, start) <= start for outer in enclosing(branch))
    }


def _machine_code(tokens: Iterable[Token]) -> list[SmArch]:
    return [token.arch for token in tokens if token.form is not Form.PTX]
