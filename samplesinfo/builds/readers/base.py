"""What every reader gives: statements, their words, and the branches that they are in."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache
from string import punctuation
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.errors import MAX_DEPTH, ParseError
from samplesinfo.text import BOM, LINE_BREAK, LineIndex, unique, utf16_codec
from samplesinfo.tree.names import FileKind

MOST_CONDITIONS = 256
_PUNCTUATION_TO_BLANKS = str.maketrans(dict.fromkeys(punctuation.replace("_", "") + BOM, " "))
_LONGEST_SEARCHED = 50_000  # In a longer file, an index is quicker than a search for each name.
_LONGEST_ITEM = 2000  # A README's items have a URL each.


class Role(Enum):
    """What a statement does with a word."""

    ITEM = auto()  # It becomes an item of a variable's value, or several if it is a list.
    LOOPED = auto()  # It is taken as a list, item by item.
    INDEXED = auto()  # It is taken as a list whose length matters.
    PROBED = auto()  # It is only asked whether it is empty, or has an item.
    COMPARED = auto()  # It is tested or calculated with, as one value.
    PRINTED = auto()
    REMOVED = auto()  # It is what to take out of a value.
    PASTED = auto()  # It is joined to other text.
    OTHER = auto()  # It is handed to a program or a command.

    @property
    def is_passed_on(self) -> bool:
        """Whether a word with this role can reach the compiler."""
        return self not in (Role.PROBED, Role.COMPARED, Role.PRINTED, Role.REMOVED)

    @property
    def when_pasted(self) -> "Role":
        """The role of a word that is joined to other text, as in `sm_$(A)`."""
        return Role.PASTED if self.is_passed_on else self


class Word(NamedTuple):
    """A piece of literal text, or the name in a reference: `sm_$(A)` has `sm_` and `A`."""

    start: int = 0
    text: str = ""
    role: Role = Role.OTHER
    variable: str = ""
    """The variable or property that the word gives a value to."""
    is_reference: bool = False
    is_quoted: bool = False
    is_in_call: bool = False
    starts_command: bool = False
    """It follows `;`, `&&`, `|` or a line break, and so starts another shell command."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Kind(Enum):
    """What a statement does."""

    ASSIGNMENT = auto()
    APPEND = auto()
    CONDITIONAL = auto()
    DEFINE = auto()
    RULE = auto()
    RECIPE = auto()
    OTHER = auto()


Branch: TypeAlias = tuple[tuple[int, bool], ...]
"""Each condition that leads to a place, outermost first: its offset, and whether it is true."""


class Condition(NamedTuple):
    """What a conditional of GNU make tests, with its parts as they are written.

    ifeq ($(A),1)   is  Condition("$(A)", "==", "1")
    ifneq (,$(A))   is  Condition("$(A)", "!=", ""), as a side with a reference comes first
    ifndef A        is  Condition("A", "not defined")
    """

    left: str
    operator: Literal["==", "!=", "defined", "not defined"]
    right: str = ""

    @property
    def is_comparison(self) -> bool:
        """Whether it is `ifeq` or `ifneq`, rather than `ifdef` or `ifndef`."""
        return self.operator in ("==", "!=")

    @property
    def is_negated(self) -> bool:
        """Whether it is `ifneq` or `ifndef`."""
        return self.operator in ("!=", "not defined")

    def __str__(self) -> str:
        if self.is_comparison:
            return f"{self.left} {self.operator} {self.right}"
        return f"{self.operator} {self.left}"


class Statement(NamedTuple):
    """A logical line of a Makefile, a CMake command, an XML element, or a line of a script."""

    kind: Kind
    name: str
    """The variable that it sets, or a rule's targets."""
    start: int
    end: int
    words: Sequence[Word]
    branch: Branch = ()
    test: str = ""
    """The text of what it tests, if anything, in any language. It is for searching and showing."""
    condition: Condition | None = None
    """The parts of that test, if this is a conditional of GNU make."""


class Occurrence(NamedTuple):
    """A match of a pattern, with the word in which it ends and that word's statement."""

    statement: Statement
    word: Word
    match: re.Match[str]


class Form(Enum):
    """What an item of a list asks the compiler for."""

    CODE = "machine code"
    PTX = "PTX"
    BOTH = "both"


Item: TypeAlias = tuple[SmArch, Form]


class Reader(ABC):
    """A file's statements. It finds where each starts at once, and reads one when it is asked for.

    Raises ParseError for a file whose statements cannot be told apart.
    """

    kind: ClassVar[FileKind]
    list_variable: ClassVar[str] = ""
    """The variable that holds the list of SMs."""
    item: ClassVar[re.Pattern[str]]
    """An item of that list. The group `sm` is its SM, and `code` or `ptx` limits its form."""
    separator: ClassVar[str] = " "
    gap: ClassVar[re.Pattern[str]] = re.compile(r"[\s;]*+")
    """What may come between two items."""
    mention: ClassVar[re.Pattern[str]] = re.compile(
        rf"(?: sm_ (?<![a-z]sm_) | compute_ ) (?P<sm>{CODE}) (?![0-9])", re.VERBOSE
    )
    """An SM that is named in any other form."""
    comment_template: ClassVar[str] = "# {}"

    starts: Sequence[int]
    """The offset of each statement."""

    def __init__(self, data: bytes, codec: str | None = None) -> None:
        self.codec = codec or utf16_codec(data) or "utf-8"
        try:
            self.text = data.decode(self.codec, self._error_handler)
        except UnicodeDecodeError:
            raise ParseError("the file's UTF-16 is cut short; save it again", None, 1) from None
        self._statements: dict[int, Statement] = {}

    @abstractmethod
    def read_statement(self, index: int) -> Statement:
        """Read the statement with this index. Callers use `statement`, which keeps it."""

    @abstractmethod
    def comments(self) -> Iterable[tuple[int, int]]:
        """Return the span of each comment."""

    def item_in(self, word: Word) -> Item | None:
        """Return the SM and its form, if the word is a whole item of a list."""
        is_plain = word.role is Role.ITEM and not word.is_in_call and not word.is_reference
        may_be_one = is_plain and len(word.text) < _LONGEST_ITEM
        return _as_item(self.item, word.text) if may_be_one else None

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        """Return an item for this SM, written as the item `model` is."""
        return re.sub(CODE, arch.code, model)

    def encode(self, text: str) -> bytes:
        return text.encode(self.codec, self._error_handler)

    @property
    def _error_handler(self) -> str:
        # All that we edit is ASCII, and any other byte comes back as it was, whatever it means.
        return "surrogateescape" if self.codec == "utf-8" else "surrogatepass"

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def newline(self) -> str:
        line_break = LINE_BREAK.search(self.text)
        return line_break[0] if line_break else "\n"

    @cached_property
    def comment_ends(self) -> dict[int, int]:
        """Where each comment ends, by where it starts."""
        return dict(self.comments())

    def error_at(self, offset: int, message: str) -> ParseError:
        return ParseError(message, None, *self.lines.position(offset))

    def statement(self, index: int) -> Statement:
        if index not in self._statements:
            self._statements[index] = self.read_statement(index)
        return self._statements[index]

    def statements(self) -> Iterator[Statement]:
        return map(self.statement, range(len(self.starts)))

    def index_at(self, offset: int) -> int:
        """Return the index of the last statement that starts at or before `offset`, or 0."""
        return max(bisect_right(self.starts, offset) - 1, 0)

    def statement_at(self, offset: int) -> Statement:
        return self.statement(self.index_at(offset))

    def is_in_statement(self, offset: int) -> bool:
        """Return whether an offset is in a statement, rather than in a comment between two."""
        statement = self.statement_at(offset) if self.starts else None
        return statement is not None and statement.start <= offset < statement.end

    def statements_near(self, pattern: str) -> Iterator[Statement]:
        """Return each statement that matches, in itself or in the comments that follow it."""
        matches = re.finditer(pattern, self.text) if self.starts else ()
        return map(self.statement, unique(self.index_at(each.start()) for each in matches))

    def assignments_to(self, variable: str) -> list[Statement]:
        candidates = self.statements_naming(variable, only_setting=True)
        return [statement for statement in candidates if statement.name == variable]

    def statements_naming(self, name: str, *, only_setting: bool = False) -> Iterator[Statement]:
        """Return the statements that may use or set a variable, or only those that may set it."""
        if len(self.text) > _LONGEST_SEARCHED:
            return map(self.statement, self._indexes_by_name.get(name, ()))
        if not name or name not in self.text:
            return iter(())
        pattern = re.escape(name)
        if only_setting:
            pattern += rf"(?<!\$[({{]{pattern})"
        return self.statements_near(rf"{pattern}(?!\w)")

    @cached_property
    def _indexes_by_name(self) -> dict[str, list[int]]:
        indexes: dict[str, list[int]] = {}
        for index, span in enumerate(zip(self.starts, [*self.starts[1:], None], strict=False)):
            for name in identifiers(self.text[slice(*span)]):
                indexes.setdefault(name, []).append(index)
        return indexes

    def find(self, pattern: re.Pattern[str], near: str = "") -> Iterator[Occurrence]:
        """Return each match that ends in a word, and so not in a comment, with that word.

        With `near`, which every match must contain, only statements with that text are searched.
        """
        spans = [(0, len(self.text))] if self.starts else []
        if near:
            spans = [(each.start, each.end) for each in self.statements_near(re.escape(near))]
        for match in (match for span in spans for match in pattern.finditer(self.text, *span)):
            last = match.end() - 1
            statement = self.statement_at(last)
            index = bisect_right(statement.words, last, key=lambda word: word.start) - 1
            if index >= 0 and last < statement.words[index].end:
                yield Occurrence(statement, statement.words[index], match)


def identifiers(text: str) -> set[str]:
    """Return all that could be the name of a variable, also after `-D`."""
    return set(text.replace("-D", " ").translate(_PUNCTUATION_TO_BLANKS).split())


@lru_cache(maxsize=1024)
def _as_item(pattern: re.Pattern[str], text: str) -> Item | None:
    match = pattern.fullmatch(text)
    if match is None:
        return None
    groups = match.groupdict()
    form = Form.CODE if groups["code"] else Form.PTX if groups.get("ptx") else Form.BOTH
    return SmArch(match["sm"]), form


class NoStatements(Reader):
    """The reader of a file that has nothing to look at, such as an installer."""

    kind = FileKind.SCRIPT
    starts = ()

    def read_statement(self, index: int) -> Statement:
        raise IndexError(index)

    def comments(self) -> Iterable[tuple[int, int]]:
        return ()


class Conditionals:
    """Follows each `if`, `else` and `endif` in order, to tell the branch at any offset."""

    def __init__(self, reader: Reader) -> None:
        self._error_at = reader.error_at
        self._outside: list[Branch] = []
        self._current: Branch = ()
        self._branch_from: dict[int, Branch] = {-1: ()}

    def enter(self, offset: int) -> None:
        if len(self._outside) == MAX_DEPTH:
            cause = f"conditionals nest over the limit of {MAX_DEPTH} deep"
            raise self._error_at(offset, f"{cause}; is an endif missing?")
        self._outside.append(self._current)
        self._branch_from[offset] = self._current = (*self._current, (offset, True))

    def switch(self, offset: int, *, has_condition: bool) -> None:
        """Note an `else`, or with `has_condition` an `else if`."""
        if not self._outside:
            raise self._error_at(offset, "this else belongs to no conditional; remove it")
        *earlier, (condition, _) = self._current
        if len(earlier) >= MOST_CONDITIONS:
            cause = f"this is under more conditions than the limit of {MOST_CONDITIONS}"
            raise self._error_at(offset, f"{cause}; split the conditional")
        own = [(offset, True)] if has_condition else []
        self._branch_from[offset] = self._current = (*earlier, (condition, False), *own)

    def leave(self, offset: int) -> None:
        if not self._outside:
            raise self._error_at(offset, "this ends a block that never started; remove it")
        self._branch_from[offset] = self._current = self._outside.pop()

    def finish(self) -> None:
        if self._outside:
            offset, _ = self._current[len(self._outside[-1])]
            raise self._error_at(offset, "the block that starts here has no end; add it")

    def branch_at(self, offset: int) -> Branch:
        return self._branch_from[self._offsets[bisect_right(self._offsets, offset) - 1]]

    @cached_property
    def _offsets(self) -> list[int]:
        return list(self._branch_from)
