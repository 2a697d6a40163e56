"""Visual Studio's projects and property sheets. Each element is a statement."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from xml.etree.ElementTree import Element

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.builds.readers.base import (
    MOST_CONDITIONS,
    Branch,
    Form,
    Kind,
    Reader,
    Role,
    Statement,
    Word,
)
from samplesinfo.document.parse import parse
from samplesinfo.tree.names import FileKind

_PIECE = re.compile(
    r"""
    <!--.*?--> | <!\[CDATA\[ | ]]>  # only to step over them
    | [$%] \( (?P<reference> \w++ ) \)
    | (?P<literal> (?: [^\s;,<$%\]]++ | ,[ ]? | [ ], | %(?!\() )++ )
    """,
    re.VERBOSE | re.DOTALL,
)


class MSBuildFile(Reader):
    kind = FileKind.VCXPROJ
    list_variable = "CodeGeneration"
    item = re.compile(
        rf"compute_(?P<sm>{CODE}) [ ]?,[ ]? (?: (?P<code>sm) | (?P<ptx>compute) ) _(?P=sm)",
        re.VERBOSE,
    )
    separator = ";"
    comment_template = "<!-- {} -->"

    def __init__(self, data: bytes) -> None:
        self._document = parse(data)
        super().__init__(data, self._document.encoding)
        self._elements = list(self._document.starts)
        self.starts = list(self._document.starts.values())

    def read_statement(self, index: int) -> Statement:
        element = self._elements[index]
        start, content_start, content_end, end = self._document.span(element)
        words = [
            word
            for attribute in self._document.attributes(element)
            for word in self._words(*attribute.span("quoted"), Role.OTHER, attribute["name"])
        ]
        if len(element):  # Its children are statements of their own.
            kind, end = Kind.OTHER, content_start
        else:
            kind = Kind.ASSIGNMENT
            words += self._words(content_start, content_end, Role.ITEM, element.tag)
        test = element.get("Condition", "")
        return Statement(kind, element.tag, start, end, words, self._branch_of(element), test)

    def _words(self, start: int, end: int, role: Role, variable: str) -> Iterator[Word]:
        for piece in _PIECE.finditer(self.text, start, end):
            if piece["literal"]:
                yield Word(piece.start(), piece[0], role, variable)
            elif name := piece["reference"]:
                yield Word(piece.start("reference"), name, Role.LOOPED, variable, is_reference=True)

    def _branch_of(self, element: Element) -> Branch:
        """Return an element's conditions, with its ancestors' and each `When` that comes first."""
        parent = self._parents.get(element)
        conditions = [] if parent is None else list(self._branch_of(parent))
        if parent is not None and parent.tag == "Choose":
            if len(parent) > MOST_CONDITIONS:
                cause = f"this has more conditions than the limit of {MOST_CONDITIONS}"
                raise self.error_at(self._document.start(parent), f"{cause}; split it")
            earlier = takewhile(lambda sibling: sibling is not element, parent)
            conditions += [(self._document.start(when), False) for when in earlier]
        if "Condition" in element.attrib:
            conditions.append((self._document.start(element), True))
        return tuple(conditions)

    @cached_property
    def _parents(self) -> dict[Element, Element]:
        return {child: parent for parent in filter(len, self._elements) for child in parent}

    def comments(self) -> Iterator[tuple[int, int]]:
        return (remark.span() for remark in self._document.remarks())

    def spell(self, model: str, arch: SmArch, form: Form) -> str:
        comma = re.sub(r"\w", "", model)
        output = "sm" if form is Form.CODE else "compute"
        return f"compute_{arch.code}{comma}{output}_{arch.code}"
