"""Visual Studio projects: `<CodeGeneration>compute_50,sm_50;…`, and `CUDA 12.5.props`."""

import re
from collections.abc import Iterator

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.arch.toolkit import Host, Toolkit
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
from samplesinfo.buildfiles.mentions import named_mentions
from samplesinfo.text import Ranges

_ATTRIBUTES = r"""(?P<attributes> \s (?: [^<>"'/]++ | "[^"<]*+" | '[^'<]*+' )*+ )?"""
_CODE_GENERATION = re.compile(
    rf"<CodeGeneration {_ATTRIBUTES} > (?P<list>[^<]*+) </CodeGeneration\s*>", re.VERBOSE
)
_PAIR = re.compile(
    rf"""
    (?<![^\s\0;>])
    compute_(?P<sm>{CODE}) [ ]?,[ ]? (?P<output>sm|compute)_(?P=sm)
    (?![^\s\0;])
    """,
    re.VERBOSE,
)
_IMPORT = re.compile(rf"<Import {_ATTRIBUTES}", re.VERBOSE)
_PINNED_VERSION = re.compile(
    r"""
    CUDA [ ] (?P<in_name> [0-9]{1,2}\.[0-9]{1,2} ) \. (?: props | targets ) \b
    | (?: CUDA[\\/]v ) (?P<in_folder> [0-9]{1,2}\.[0-9]{1,2} ) [\\/]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TESTS_THE_VERSION = re.compile(r"Condition .* Cuda \w* Version", re.VERBOSE | re.IGNORECASE)


class VisualStudioProject(BuildFile):
    comments = MARKUP_COMMENT
    comment_template = "<!-- {} -->"

    def find_lists(self) -> Iterator[BuildList]:
        for element in _CODE_GENERATION.finditer(self.code):
            tokens = [
                Token.of(pair, Form.CODE if pair["output"] == "sm" else Form.PTX)
                for pair in _PAIR.finditer(self.code, *element.span("list"))
            ]
            is_guarded = bool(_TESTS_THE_VERSION.search(element["attributes"] or ""))
            is_left_alone = is_guarded or self.is_silenced(element.start())
            yield BuildList(element.start(), tokens, Host.X86, ";", is_left_alone=is_left_alone)

    def mentions(self) -> Iterator[Token]:
        return named_mentions(self.code)

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        comma = re.sub(r"\w", "", model)
        output = "sm" if form is Form.CODE else "compute"
        return f"compute_{arch.code}{comma}{output}_{arch.code}"

    def statement_at(self, offset: int) -> tuple[int, int]:
        """From the line of the tag that `offset` is in or after, to the next line with a tag."""
        line_start, line_end = super().statement_at(offset)
        if self.code[line_start:line_end].lstrip(" \t\0").startswith("<"):
            tag_start = line_start
        else:
            tag_start = max(self.code.rfind("<", 0, offset), 0)
        return super().statement_at(tag_start)[0], max(self.code.find("<", line_end), line_end)

    def toolkit_edits(self, toolkit: Toolkit) -> Iterator[Edit | Flaw]:
        pins = [
            (pin, pin.lastgroup or "", "Condition" in tag[0])
            for tag in _IMPORT.finditer(self.code)
            for pin in _PINNED_VERSION.finditer(self.code, *tag.span())
        ]
        # Imports of several versions, each under a condition, serve several toolkits on purpose.
        has_several = len({pin[group] for pin, group, _ in pins}) > 1
        for pin, group, is_conditional in pins:
            if not (has_several and is_conditional) and not self.is_silenced(pin.start()):
                yield from pin_edit(pin, group, toolkit)
        if not has_several:
            imports = Ranges(tag.span() for tag in _IMPORT.finditer(self.code))
            yield from (f for f in self.paths_to_other_toolkits(toolkit) if f.offset not in imports)
