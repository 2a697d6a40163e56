"""READMEs: the links under "Supported SM Architectures", and `[CUDA Toolkit 12.5](url)`."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from samplesinfo.arch.sm import CODE, VERSION, SmArch
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.buildfiles.buildfile import (
    MARKUP_COMMENT,
    BuildFile,
    BuildList,
    Edit,
    Flaw,
    Form,
    Token,
    pin_edit,
)
from samplesinfo.text import Splice

_SEPARATOR = "  "
_FIRST_LINK = "[SM {} ](https://developer.nvidia.com/cuda-gpus)"  # As NVIDIA writes them.

_FLAGS = re.VERBOSE | re.IGNORECASE
_NEXT_HEADING = r"""
    [ ]{0,3} \#                           # Heading
    | \*\*                                # **Heading**
    | \w [^\r\n]*+ \r?\n (?: --- | === )  # or one that is underlined
"""
_SECTION = re.compile(
    rf"""
    (?<![^\r\n]) [\ufeff *]*+ (?: \# [^\r\n]*? )? Supported \s SM \s Architectures
    (?P<body>
        (?P<rest_of_heading> [^\r\n]*+ (?: \r?\n (?: ---+ | ===+ ) )? )
        [^\r\n]*+ (?: [\r\n] (?!{_NEXT_HEADING}) [^\r\n]*+ )*+
    )
    """,
    _FLAGS,
)
_URL = r"\( [^\s()]*+ \)"
_LINK = re.compile(rf"\[ [ ]*+ SM [ ]*+ (?P<sm>{VERSION}) [ ]*+ ] {_URL}", _FLAGS)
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
_TOOLKIT_LINK = re.compile(
    rf"""
    \[ [ ]*+ CUDA [ ] Toolkit [ ] v? (?P<version> [0-9]{{1,2}} (?:\.[0-9]{{1,3}}){{1,2}} ) [ ]*+ ]
    (?P<url> {_URL} )
    """,
    _FLAGS,
)
_PAST_TENSE = re.compile(r"\b (?: was | were | tested | measured | since | until ) \b", _FLAGS)
_LONGEST_SENTENCE = 200


class Readme(BuildFile):
    comments = MARKUP_COMMENT
    comment_template = "<!-- {} -->"
    gap = re.compile(_GAP, _FLAGS)
    line_breaks_separate = True
    mirrors_descriptor = True

    def find_lists(self) -> Iterator[BuildList]:
        for section in self._sections.values():
            lines = _LINES_OF_LINKS.search(self.code, *section.span("body"))
            tokens = list(map(Token.of, _LINK.finditer(self.code, *lines.span()))) if lines else []
            start = tokens[0].start if tokens else section.start()
            in_prose = () if tokens else _IN_PROSE.finditer(self.code, *section.span("body"))
            yield BuildList(
                start,
                tokens,
                separator=_SEPARATOR,
                beside=frozenset(SmArch(match["sm"]) for match in in_prose),
                is_left_alone=self.is_silenced(start),
            )

    def mentions(self) -> Iterator[Token]:
        """Outside the section only links count: the rest is prose, which may name any SM."""
        yield from map(Token.of, _LINK.finditer(self.code))
        for section in self._sections.values():
            yield from map(Token.of, _IN_PROSE.finditer(self.code, *section.span("body")))

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        return re.sub(VERSION, arch.version, model, count=1, flags=re.IGNORECASE)

    def first_tokens(self, empty: BuildList, archs: Sequence[SmArch]) -> Splice | None:
        """Only a section with nothing in it: any text there may be saying the same in words."""
        section = self._sections[empty.start]
        after_heading = section.end("rest_of_heading")
        if empty.beside or self.code[after_heading : section.end()].strip():
            return None
        links = _SEPARATOR.join(_FIRST_LINK.format(arch.version) for arch in archs)
        return after_heading, after_heading, 2 * self.newline() + links

    def toolkit_edits(self, toolkit: Toolkit) -> Iterator[Edit | Flaw]:
        links = [m for m in _TOOLKIT_LINK.finditer(self.code) if not self.is_silenced(m.start())]
        links = [link for link in links if not self._tells_of_the_past(link)]
        if len({link["version"] for link in links}) > 1:
            return  # It tells of several releases, as a table or a history does.
        for link in links:
            for edit in pin_edit(link, "version", toolkit):
                major, minor, *_ = link["version"].split(".")
                if re.search(rf"(?<![0-9]){major}[._-]?{minor}", link["url"]):
                    cause = f"this links to the page of CUDA {link['version']}, not of {toolkit}"
                    yield Flaw(link.start(), f"{cause}; change it by hand")
                else:
                    yield edit

    def _tells_of_the_past(self, link: re.Match[str]) -> bool:
        start = max(self.lines.start_of_line(link.start()), link.start() - _LONGEST_SENTENCE)
        sentence = self.code[start : link.start()].rpartition(". ")[2]
        return bool(_PAST_TENSE.search(sentence))

    @cached_property
    def _sections(self) -> dict[int, re.Match[str]]:
        return {section.start(): section for section in _SECTION.finditer(self.code)}
