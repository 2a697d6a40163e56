"""READMEs: the links under "Supported SM Architectures", and `[CUDA Toolkit 12.5](url)`."""

import re
from collections.abc import Iterator, Sequence

from samplesinfo.arch.sm import CODE, VERSION, SmArch
from samplesinfo.builds.readers.base import Form, Kind, Reader, Role, Statement, Word
from samplesinfo.text import Ranges, Splice
from samplesinfo.tree.names import FileKind

_FIRST_LINK = "[SM {} ](https://developer.nvidia.com/cuda-gpus)"  # As NVIDIA writes them.

_FLAGS = re.VERBOSE | re.IGNORECASE
_COMMENT = re.compile(r"<!-- .*? (?: --> | \Z )", re.VERBOSE | re.DOTALL)
_NEXT_HEADING = r"""
    [ ]{0,3} \#                           # Heading
    | \*\*                                # **Heading**
    | \w [^\r\n]*+ \r?\n (?: --- | === )  # or one that is underlined
"""
_TITLE = re.compile(r"[Ss] (?i: upported \s SM \s Architectures ) [^\r\n]*+", re.VERBOSE)
_SECTION = re.compile(
    rf"""
    [\ufeff *]*+ (?: \# [^\r\n]*? )? Supported \s SM \s Architectures
    (?P<body>
        (?P<rest_of_heading> [^\r\n]*+ (?: \r?\n (?: ---+ | ===+ ) )? )
        [^\r\n]*+ (?: [\r\n] (?!{_NEXT_HEADING}) [^\r\n]*+ )*+
    )
    """,
    _FLAGS,
)
_URL = r"\( [^\s()]*+ \)"
_LINK = re.compile(rf"\[ [ ]*+ SM [ ]*+ (?P<sm> (?P<code> {VERSION} ) ) [ ]*+ ] {_URL}", _FLAGS)
_ANY_LINK = rf"\[ [ ]*+ SM [ ]*+ {VERSION} [ ]*+ ] {_URL}"
_GAP = r"(?: [\s,] | (?<=\s) [-*+|] (?=[ ]) )*+"
_LINES_OF_LINKS = re.compile(
    rf"""
    (?<=[\r\n:]) [ \t]*+ (?: [-*+] [ ]++ )?         # opens a line, a bullet, or follows a colon
    {_ANY_LINK} (?: {_GAP} (?: \0++ {_GAP} )*+ {_ANY_LINK} )*
    (?= [ \t.\0]*+ (?: [\r\n] | \Z ) )              # a link in a sentence or a table is no list
    """,
    _FLAGS,
)
_IN_PROSE = re.compile(rf"\b SM [ _]? (?P<sm> {VERSION} | {CODE} ) \b", _FLAGS)
_TOOLKIT_LINK = re.compile(rf"\[ [ ]*+ CUDA [ ] Toolkit [ ] v? [0-9.]++ [ ]*+ ] {_URL}", _FLAGS)
_PAST_TENSE = re.compile(r"\b (?: was | were | tested | measured | since | until ) \b", _FLAGS)
_LONGEST_SENTENCE = 200


class Readme(Reader):
    """A README, whose statements are its lists and each other link or SM that counts."""

    kind = FileKind.README
    list_variable = "Architectures"
    item = _LINK
    separator = "  "
    gap = re.compile(_GAP, _FLAGS)
    mention = _IN_PROSE
    comment_template = "<!-- {} -->"

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._uncommented = _COMMENT.sub(lambda comment: "\0" * len(comment[0]), self.text)
        self._sections = {section.start(): section for section in self._find_sections()}
        lists = list(map(self._list_in, self._sections.values()))
        listed = Ranges((word.start, word.end) for each in lists for word in each.words)
        others = {word.start: word for word in self._other_words() if word.start not in listed}
        singles = [Statement(Kind.OTHER, "", at, word.end, [word]) for at, word in others.items()]
        self._all = sorted([*lists, *singles], key=lambda statement: statement.start)
        self.starts = [statement.start for statement in self._all]

    def _find_sections(self) -> Iterator[re.Match[str]]:
        """Yield each section. To look for the title is far quicker than to try each line."""
        text, position = self._uncommented, 0
        while title := _TITLE.search(text, position):
            start = max(text.rfind(each, position, title.start()) for each in "\r\n") + 1
            section = _SECTION.match(text, start)
            if section:
                yield section
            position = (section or title).end()

    def _list_in(self, section: re.Match[str]) -> Statement:
        """Return a section's lines of links, or else its heading with the SMs that it names."""
        lines = _LINES_OF_LINKS.search(self._uncommented, *section.span("body"))
        if lines:
            words = self._words(_LINK, *lines.span(), Role.ITEM)
            start, end = words[0].start, words[-1].end
        else:
            words = self._words(_IN_PROSE, *section.span("body"), Role.OTHER)
            start, end = section.start(), section.end("rest_of_heading")
        values = [word._replace(variable=self.list_variable) for word in words]
        return Statement(Kind.ASSIGNMENT, self.list_variable, start, end, values)

    def _other_words(self) -> Iterator[Word]:
        """Return the SMs outside lists, and each link to a toolkit that is not about the past."""
        in_sections = Ranges(section.span("body") for section in self._sections.values())
        for link in self._words(_LINK, 0, len(self._uncommented), Role.OTHER):
            if link.start not in in_sections:
                yield link
        for section in self._sections.values():
            yield from self._words(_IN_PROSE, *section.span("body"), Role.OTHER)
        for link in self._words(_TOOLKIT_LINK, 0, len(self._uncommented), Role.OTHER):
            before = self._uncommented[max(link.start - _LONGEST_SENTENCE, 0) : link.start]
            if not _PAST_TENSE.search(re.split(r"[\r\n]|\. ", before)[-1]):
                yield link

    def _words(self, pattern: re.Pattern[str], start: int, end: int, role: Role) -> list[Word]:
        matches = pattern.finditer(self._uncommented, start, end)
        return [Word(each.start(), each[0], role) for each in matches]

    def read_statement(self, index: int) -> Statement:
        return self._all[index]

    def assignments_to(self, variable: str) -> list[Statement]:
        return [statement for statement in self._all if statement.name == variable]

    def comments(self) -> Iterator[tuple[int, int]]:
        return (comment.span() for comment in _COMMENT.finditer(self.text))

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        return re.sub(VERSION, arch.version, model, count=1, flags=re.IGNORECASE)

    def fill(self, start: int, archs: Sequence[SmArch]) -> list[Splice]:
        """Return the splice that gives a list to the section at `start`, if it has nothing in it.

        Any text there may be saying the same in words.
        """
        section = self._sections[start]
        end = section.end("rest_of_heading")
        if self.statement_at(start).words or self._uncommented[end : section.end()].strip():
            return []
        links = self.separator.join(_FIRST_LINK.format(arch.version) for arch in archs)
        return [(end, end, 2 * self.newline + links)]
