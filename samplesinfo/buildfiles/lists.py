"""The lists of SMs that a file's statements make, each with what surrounds it."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import KNOWN, Host
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.hosts import host_of
from samplesinfo.buildfiles.readers.base import Branch, Form, Kind, Role, Statement, Word
from samplesinfo.buildfiles.variables import Mention, Use, mentions_behind, uses_of
from samplesinfo.files.names import FileKind
from samplesinfo.text import Ranges

_Thing = TypeVar("_Thing", bound=Hashable)

_PTX_FLAG = re.compile(rf"arch=compute_(?P<sm>{CODE}) ,code=compute_(?P=sm) (?![\w,])", re.VERBOSE)
_MACHINE_CODE_FLAG = re.compile(rf"code=sm_(?P<sm>{CODE})\b")
_TAKE_A_LIST = (Role.LOOPED, Role.PROBED, Role.PRINTED, Role.REMOVED)

Item: TypeAlias = tuple[SmArch, Form]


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
    def neighbours(self) -> frozenset[SmArch]:
        return self.context.always | self.context.sometimes


class _Part(NamedTuple):
    """One statement that sets the variable with the SMs, or appends to it."""

    statement: Statement
    appends: bool
    tokens: list[Token]
    other_words: list[Word]


class _Whereabouts(Generic[_Thing]):
    """Things that are in branches. It tells which of them can apply along with another branch."""

    def __init__(self) -> None:
        self._in: dict[Branch, set[_Thing]] = defaultdict(set)
        self._total: Counter[_Thing] = Counter()
        self._under: dict[tuple[int, bool], Counter[_Thing]] = defaultdict(Counter)

    def add(self, branch: Branch, things: Sequence[_Thing]) -> None:
        self._in[branch].update(things)
        for counter in (self._total, *(self._under[condition] for condition in branch)):
            counter.update(things)

    def surely_with(self, branch: Branch) -> frozenset[_Thing]:
        return frozenset(thing for outer in _enclosing(branch) for thing in self._in.get(outer, ()))

    def possibly_with(self, branch: Branch) -> frozenset[_Thing]:
        opposites = [self._under[offset, not is_true] for offset, is_true in branch]
        return frozenset(
            thing
            for thing, total in self._total.items()
            if total > sum(opposite[thing] for opposite in opposites)
        )


class Lists:
    """The lists of one file."""

    def __init__(self, file: BuildFile) -> None:
        self.file = file
        self.guarded: list[BuildList] = []
        """Those under a test of the toolkit's version, which are never edited."""
        self._appended: _Whereabouts[SmArch] = _Whereabouts()
        self._set: _Whereabouts[SmArch] = _Whereabouts()
        self._in_flags = frozenset(
            SmArch(match["sm"]) for *_, match in self._flags(_MACHINE_CODE_FLAG)
        )
        reader = file.reader
        parts = [self._part(each) for each in reader.assignments_to(reader.list_variable)]
        self._note_neighbours(parts)
        lists = list(self._lists_of(self._groups(parts)))
        self.ours = sorted([*lists, *self._ptx_flags(lists)], key=lambda found: found.start)
        """All the others, apart from those that a comment silences."""

    @property
    def tokens(self) -> list[Token]:
        return [token for found in self.ours for token in found.tokens]

    def strays(self) -> list[Mention]:
        """Return the SMs that are named outside our lists, and under no version test."""
        listed = Ranges((token.start, token.end) for token in self.tokens)
        outside = (each for each in self.file.mentions if each.start not in listed)
        return [each for each in outside if not self.file.is_left_alone(each.statement, each.word)]

    def built_archs(self) -> list[SmArch]:
        """Return the SMs that get machine code with any toolkit, in any form, with repeats."""
        unedited = (found.neighbours for found in self.ours if found.context.shape is Shape.FIXED)
        listed = (arch for found in self.ours for arch in found.archs)
        return [*listed, *sorted(self._in_flags.union(*unedited))]

    def _flags(self, pattern: re.Pattern[str]) -> Iterator[tuple[Statement, Word, re.Match[str]]]:
        found = self.file.reader.find(pattern) if self.file.kind is FileKind.MAKEFILE else ()
        return (each for each in found if each[1].role.is_passed_on)

    def _part(self, statement: Statement) -> _Part:
        reader = self.file.reader
        values = [word for word in statement.words if word.variable == statement.name]
        tokens, others = [], []
        for word in statement.words:
            is_plain = word.role is Role.ITEM and not word.is_in_call and not word.is_reference
            if item := is_plain and reader.item.fullmatch(word.text):
                is_inside_quotes = word.is_quoted and not word.text.startswith('"')
                form = {"code": Form.CODE, "ptx": Form.PTX}.get(_form_of(item), Form.BOTH)
                tokens.append(
                    Token(word.start, word.end, SmArch(item["sm"]), form, is_inside_quotes)
                )
            else:
                others.append(word)
        is_unclear = any(
            word.is_quoted and re.search("[0-9]", word.text)
            for word in others
            if not word.is_reference
        )
        if is_unclear:
            tokens, others = [], list(statement.words)
        has_itself = any(
            word.is_reference and word.text == statement.name and word.role is Role.ITEM
            for word in values
        )
        return _Part(statement, statement.kind is Kind.APPEND or has_itself, tokens, others)

    def _note_neighbours(self, parts: list[_Part]) -> None:
        file = self.file
        for statement, appends, tokens, _ in parts:
            archs = _machine_code(tokens)
            if not file.is_left_alone(statement):
                (self._appended if appends else self._set).add(statement.branch, archs)
            elif not file.is_silenced(statement.start):
                self._appended.add((), archs)
                context = Context(
                    host_of(file.reader, statement, archs), Shape.EXTRA if appends else Shape.WHOLE
                )
                self.guarded.append(BuildList(statement.start, tokens, context))
            elif appends:
                self._appended.add((), archs)
        words = [(part.statement, word) for part in parts for word in part.other_words]
        for _, arch, statement, word in mentions_behind(file.reader, words):
            # What is in a call may be one of its choices, as if it were in a branch of its own.
            branch = (
                (*statement.branch, (word.start, True)) if word.is_in_call else statement.branch
            )
            self._appended.add(() if file.is_left_alone(statement, word) else branch, [arch])

    def _groups(self, parts: list[_Part]) -> list[list[_Part]]:
        """Group each statement that starts a list with those that append to it in its branch."""
        groups: list[list[_Part]] = []
        open_groups: dict[Branch, list[_Part]] = {}
        for part in parts:
            branch = part.statement.branch
            if not part.appends:
                for outer in _enclosing(branch):
                    open_groups.pop(outer, None)
            if self.file.is_left_alone(part.statement):
                continue
            if branch not in open_groups:
                groups.append(open_groups.setdefault(branch, []))
            open_groups[branch].append(part)
        return groups

    def _lists_of(self, groups: list[list[_Part]]) -> Iterator[BuildList]:
        """Return a list for each group. Of those that are built together, only one is whole."""
        lists = [(self._list_of(group), group[0]) for group in groups]
        has_a_list: set[Branch] = set()
        last_whole_append: dict[Branch, int] = {}
        extras: set[int] = set()
        hosts: _Whereabouts[Host] = _Whereabouts()
        # Those that set the variable come first, and then those that append, from the outside in.
        for found, first in sorted(
            lists, key=lambda each: (each[1].appends, len(each[1].statement.branch))
        ):
            branch = first.statement.branch
            if first.appends and not has_a_list.isdisjoint(_enclosing(branch)):
                extras.add(found.start)
            elif found.tokens or (found.context.shape is Shape.FIXED and not first.appends):
                _cover(has_a_list, branch)
                hosts.add(branch, [found.context.host])
                if first.appends:
                    last_whole_append[branch] = found.start
        for found, first in lists:
            branch = first.statement.branch
            appends_later = (
                last_whole_append.get(outer, -1) > found.start for outer in _enclosing(branch)
            )
            if found.start in extras or any(appends_later):
                # An extra takes only the SMs that the whole list cannot.
                is_for_tegra = found.context.host in (Host.ARM, Host.TEGRA) and hosts.possibly_with(
                    branch
                ) == {Host.X86}
                shape = (
                    Shape.FIXED
                    if found.tokens and found.context.shape is Shape.FIXED
                    else Shape.EXTRA
                )
                context = found.context._replace(
                    host=Host.TEGRA if is_for_tegra else Host.NONE, shape=shape
                )
                yield found._replace(context=context)
            else:
                yield found

    def _list_of(self, group: list[_Part]) -> BuildList:
        first, branch = group[0], group[0].statement.branch
        tokens = [token for part in group for token in part.tokens]
        own = _machine_code(tokens)
        always = self._appended.surely_with(branch).difference(own)
        possibly = self._appended.possibly_with(branch)
        if first.appends:
            possibly |= self._set.possibly_with(branch)
        sometimes = possibly.difference(always, own)

        shape = self._shape_of(tokens)
        if shape is None:
            tokens, shape = [], Shape.WHOLE
        elif not tokens and (always or sometimes) and any(part.other_words for part in group):
            shape = Shape.FIXED
        host = host_of(self.file.reader, first.statement, own or [token.arch for token in tokens])
        return BuildList(
            first.statement.start, tokens, Context(host, shape, always, sometimes, self._in_flags)
        )

    def _shape_of(self, tokens: list[Token]) -> Shape | None:
        """Return what the variable's uses allow, or None if these numbers are no SMs."""
        if not tokens or self.file.kind not in (FileKind.MAKEFILE, FileKind.CMAKE):
            return Shape.WHOLE
        is_known = any(token.arch in KNOWN for token in tokens)
        may_be_a_count = not is_known or any(use.is_as_a_count for use in self._uses)
        if (
            may_be_a_count
            and self.file.kind is FileKind.MAKEFILE
            and not any(use.is_as_an_sm for use in self._uses)
        ):
            return None
        if any(use.role is Role.INDEXED for use in self._uses):
            return Shape.FIXED
        as_one = [use.start for use in self._uses if use.role not in _TAKE_A_LIST]
        if len(tokens) > 1:  # It is a list already, unless it is used before it gets its second SM.
            as_one = [start for start in as_one if tokens[0].start < start < tokens[1].start]
        return Shape.ONE_VALUE if as_one else Shape.WHOLE

    @cached_property
    def _uses(self) -> list[Use]:
        return list(uses_of(self.file.reader, self.file.reader.list_variable))

    def _ptx_flags(self, lists: list[BuildList]) -> Iterator[BuildList]:
        """Return each of a Makefile's flags for PTX alone, as a list of one.

        Only the lowest is a floor. For PTX above another SM, there is no telling where to go.
        """
        reader = self.file.reader
        flags = []
        with_ptx: dict[Host, _Whereabouts[SmArch]] = defaultdict(_Whereabouts)
        for statement, word, match in self._flags(_PTX_FLAG):
            token = Token(*match.span(), SmArch(match["sm"]), Form.PTX)
            host = host_of(reader, statement, [token.arch])
            if not self.file.is_left_alone(statement, word):
                flags.append((token, host, statement.branch))
                with_ptx[host].add(statement.branch, [token.arch])
            elif not self.file.is_silenced(word.start):
                self.guarded.append(BuildList(token.start, [token], Context(host)))
        listed = {(found.context.host, arch) for found in lists for arch in found.archs}
        for token, host, branch in flags:
            beside = with_ptx[host].possibly_with(branch)
            lowest = min(
                beside.union(self._in_flags, (arch for its, arch in listed if its is host))
            )
            shape = Shape.WHOLE if token.arch == lowest else Shape.FIXED
            yield BuildList(
                token.start, [token], Context(host, shape, sometimes=beside - {token.arch})
            )


def _form_of(item: re.Match[str]) -> str:
    return next((name for name in ("code", "ptx") if item.groupdict().get(name)), "")


def _machine_code(tokens: Iterable[Token]) -> list[SmArch]:
    return [token.arch for token in tokens if token.form is not Form.PTX]


def _enclosing(branch: Branch) -> list[Branch]:
    """Return a branch and each that it is in."""
    return [branch[:depth] for depth in range(len(branch) + 1)]


def _cover(covered: set[Branch], branch: Branch) -> None:
    """Add a branch to a set, and with it the branch around it once both its sides are there."""
    covered.add(branch)
    if branch:
        *outer, (offset, is_true) = branch
        if (*outer, (offset, not is_true)) in covered:
            _cover(covered, tuple(outer))
