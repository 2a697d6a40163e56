"""What every kind of build file has: text, lists of SMs, and the way back to its bytes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeAlias

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Host, Toolkit
from samplesinfo.errors import ParseError, check_edited_size, check_size
from samplesinfo.text import (
    BOM,
    LINE_BREAK,
    LineIndex,
    Ranges,
    Splice,
    apply_splices,
    split_names,
    utf16_codec,
)

HIDDEN = "\0"
"""What each character of a comment is replaced by in `BuildFile.code`."""

MARKUP_COMMENT = re.compile(r"(?P<comment> <!-- .*? (?: --> | \Z ) )", re.VERBOSE | re.DOTALL)

_DIRECTIVE = r"""(?xi)
    samplesinfo \s* : \s* ignore (?![\w-])
    (?P<rules> [ \t]+ (?:build-drift|all) \b )?
    """
_VERSIONED_PATH = r"""(?x)
    (?: /cuda- | CUDA [\\/]+ v | CUDA_PATH_V ) (?P<major>[0-9]{1,2}) [._] (?P<minor>[0-9]{1,2}) \b
    """


class Form(Enum):
    """What an item of a list asks the compiler for."""

    CODE = "machine code"
    PTX = "PTX"
    BOTH = "both"


Item: TypeAlias = tuple[SmArch, Form]


class Token(NamedTuple):
    start: int
    end: int
    arch: SmArch
    form: Form = Form.CODE

    @classmethod
    def of(cls, match: re.Match[str], form: Form = Form.CODE) -> "Token":
        """The whole match as a token, with its SM in the group `sm`."""
        return cls(*match.span(), SmArch(match["sm"]), form)


class BuildList(NamedTuple):
    start: int
    tokens: Sequence[Token]
    host: Host = Host.ANY
    separator: str = " "
    may_be_tegra: bool = False
    """No branch tells its host, so that it is for Tegra if all its SMs are."""
    is_extra: bool = False
    """It is appended to a whole list under some condition."""
    beside: frozenset[SmArch] = frozenset()
    """The SMs that other statements may build along with it."""
    in_other_forms: frozenset[SmArch] = frozenset()
    """Those that the file names in flags of their own, and may or may not build with it."""
    holds_one: bool = False
    """Its variable is used as one value, as after `sm_`, where a list would break the build."""
    is_left_alone: bool = False

    @property
    def archs(self) -> list[SmArch]:
        """The SMs that get machine code."""
        return [token.arch for token in self.tokens if token.form is not Form.PTX]

    @property
    def items(self) -> list[Item]:
        return [(token.arch, token.form) for token in self.tokens]

    def host_of(self, archs: Sequence[SmArch]) -> Host:
        is_tegra = self.may_be_tegra and archs and all(map(Host.TEGRA.takes, archs))
        return Host.TEGRA if is_tegra else self.host


class Edit(NamedTuple):
    subject: str
    """What kind of thing it changes, as the summary words it."""
    splice: Splice
    crosses_major: bool = False


class Flaw(NamedTuple):
    """Something that a kind of file knows to be wrong, and the splice that repairs it, if any."""

    offset: int
    message: str
    repair: Splice | None = None


class Directive(NamedTuple):
    """A comment `samplesinfo: ignore`. One that names the rule is for lint alone."""

    start: int
    end: int
    covers: tuple[int, int]
    is_only_for_lint: bool


class BuildFile(ABC):
    comments: ClassVar[re.Pattern[str]]
    """Has the group `comment`. It may match other things too, to step over them."""
    comment_template: ClassVar[str | None] = "# {}"
    """How to write a comment. None for a kind that is never edited."""
    gap: ClassVar[re.Pattern[str]] = re.compile(r"[\s;]*+")
    """What may come between two tokens."""
    line_breaks_separate: ClassVar[bool] = False
    mirrors_descriptor: ClassVar[bool] = False
    """Its list only tells readers what the descriptor says, and builds nothing."""
    is_generated = False

    def __init__(self, data: bytes) -> None:
        # The lists are ASCII, and any other byte comes back as it was, whatever it means.
        wide = utf16_codec(data)
        self._codec = (wide, "surrogatepass") if wide else ("utf-8", "surrogateescape")
        try:
            self.text = check_size(data, None).decode(*self._codec)
        except UnicodeDecodeError:
            raise ParseError("the file's UTF-16 is cut short; save it again", None, 1) from None
        self.code = self.comments.sub(_hide, self.text)
        """The text with its comments hidden, at the same offsets."""

    @abstractmethod
    def find_lists(self) -> Iterable[BuildList]: ...

    @abstractmethod
    def mentions(self) -> Iterable[Token]:
        """Every place that names an SM, in any form."""

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        """A token for an SM, modelled on the text of another token."""
        return arch.code

    def first_tokens(self, empty: BuildList, archs: Sequence[SmArch]) -> Splice | None:
        """How to fill a list that has no token to model on, if that can be done."""
        return None

    def toolkit_edits(self, toolkit: Toolkit) -> Iterable[Edit | Flaw]:
        """What a move to this toolkit changes besides the lists, or leaves to do by hand."""
        return ()

    def paths_to_other_toolkits(self, toolkit: Toolkit) -> Iterator[Flaw]:
        """Where a toolkit is installed differs between machines, so these are not edited."""
        for path in re.finditer(_VERSIONED_PATH, self.code):
            is_another = (int(path["major"]), int(path["minor"])) != toolkit.release
            if is_another and not self.is_left_alone(path.start()):
                cause = f"this still leads to CUDA {path['major']}.{path['minor']}"
                yield Flaw(path.start(), f"{cause}; change it by hand")

    def follow_up(self, lists: list[list[SmArch]], gained: set[SmArch]) -> Iterable[Edit]:
        """What else must change, now that the file has these whole lists."""
        return ()

    def flaws(self) -> Iterable[Flaw]:
        """What lint reports of this kind alone."""
        return ()

    def is_under_version_test(self, offset: int) -> bool:
        return False

    def statement_at(self, offset: int) -> tuple[int, int]:
        """The whole lines that a comment at `offset` speaks for."""
        end = LINE_BREAK.search(self.text, offset)
        return self.lines.start_of_line(offset), end.start() if end else len(self.text)

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    @cached_property
    def all_lists(self) -> list[BuildList]:
        return sorted(self.find_lists(), key=lambda found: found.start)

    @cached_property
    def lists(self) -> list[BuildList]:
        """Those that are ours to edit."""
        return [found for found in self.all_lists if not found.is_left_alone]

    @cached_property
    def tokens(self) -> list[Token]:
        return [token for found in self.lists for token in found.tokens]

    def strays(self) -> list[Token]:
        """The SMs that are named outside any list, and not on purpose."""
        in_lists = Ranges((t.start, t.end) for found in self.all_lists for t in found.tokens)
        outside = (token for token in self.mentions() if token.start not in in_lists)
        return sorted((t for t in outside if not self.is_left_alone(t.start)), key=_start)

    def is_left_alone(self, offset: int) -> bool:
        """Whether the author means it as it is: to serve several toolkits, or by a comment."""
        return self.is_silenced(offset) or self.is_under_version_test(offset)

    def is_silenced(self, offset: int) -> bool:
        return offset in self._silenced

    @cached_property
    def _silenced(self) -> Ranges:
        return Ranges(each.covers for each in self.directives if not each.is_only_for_lint)

    @cached_property
    def directives(self) -> list[Directive]:
        return list(self._find_directives()) if "samplesinfo" in self.text.lower() else []

    def _find_directives(self) -> Iterator[Directive]:
        """Each covers its own statement or, on a line of its own, the next one."""
        for match in self.comments.finditer(self.text):
            directive = re.search(_DIRECTIVE, match["comment"] or "")
            if directive is None:
                continue
            start, end = match.span("comment")
            before = self.code[self.lines.start_of_line(start) : start]
            next_line = LINE_BREAK.match(self.text, end)
            is_above = next_line and not before.strip()
            covers = self.statement_at(next_line.end() if next_line and is_above else start)
            is_only_for_lint = split_names(directive["rules"] or "") == ("build-drift",)
            yield Directive(start, end, covers, is_only_for_lint)

    def silencing(self, rule: str) -> str:
        """The comment that silences a rule."""
        return (self.comment_template or "").format(f"samplesinfo: ignore {rule}")

    def removal_of(self, directive: Directive) -> Splice | None:
        """Of one that is as `--add-ignore` writes it: alone on its line, and saying no more."""
        line_start = self.lines.start_of_line(directive.start)
        line_break = LINE_BREAK.match(self.text, directive.end)
        written = self.silencing("build-drift")
        if line_break and self.text[line_start : directive.end].lstrip(f" \t{BOM}") == written:
            has_bom = self.text.startswith(BOM, line_start)
            return directive.start if has_bom else line_start, line_break.end(), ""
        return None

    def newline(self) -> str:
        match = LINE_BREAK.search(self.text)
        return match[0] if match else "\n"

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        return check_edited_size(apply_splices(self.text, splices).encode(*self._codec))


def pin_edit(pin: re.Match[str], group: str, toolkit: Toolkit) -> Iterator[Edit]:
    """Move the version in a match's group to the toolkit's, if it is another."""
    major, minor, *_ = map(int, pin[group].split("."))
    if (major, minor) != toolkit.release:
        splice = (*pin.span(group), toolkit.version)
        yield Edit("the pinned toolkit", splice, crosses_major=major != toolkit.major)


def _hide(match: re.Match[str]) -> str:
    if match["comment"] is None:
        return match[0]
    return HIDDEN * len(match[0])


def _start(token: Token) -> int:
    return token.start
