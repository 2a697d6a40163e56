"""Comments `<!-- samplesinfo: ignore RULE -->`: what each covers, and writing and removing them.

One follows its element's tag on the same line, so that edits keep the two together.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document import spacing
from samplesinfo.document.content import between_children, own_text
from samplesinfo.document.editor import Editor
from samplesinfo.document.source import Document
from samplesinfo.text import Ranges, split_names

VERBS = ("ignore", "ignore-self", "ignore-file")

# Most files have no comment, so `re` compiles this on first use.
_DIRECTIVE = r"""(?xsi)
    <!-- \s* samplesinfo \s* : \s* (?P<verb> [\w-]* )
    \s* (?P<rules> [^(]*? ) \s* (?: \( .* )?  # a reason may follow in brackets
    -->
"""


class Directive(NamedTuple):
    comment: re.Match[str]
    verb: str
    rules: tuple[str, ...]
    covers: list[tuple[int, int]]
    """Empty for one that follows no tag, or whose verb is unknown."""


def outlives_its_element(remark: str) -> bool:
    """Whether a comment or instruction still says something once its element is removed."""
    directive = re.fullmatch(_DIRECTIVE, remark)
    return not directive or directive["verb"].lower() == "ignore-file"


class Directives:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._covered: dict[str, Ranges] = {}
        self._has_text: dict[Element, bool] = {}

    @cached_property
    def all(self) -> list[Directive]:
        return list(self._find()) if "<!--" in self._document.text else []

    def silence(self, rule: str, offset: int) -> bool:
        if rule not in self._covered:
            naming = (each for each in self.all if rule in each.rules or "all" in each.rules)
            self._covered[rule] = Ranges(stretch for each in naming for stretch in each.covers)
        return offset in self._covered[rule]

    def element_at(self, offset: int) -> Element:
        """The innermost one that `offset` is in."""
        document = self._document
        element = document.root
        while index := bisect_right(element, offset, key=document.start):
            if offset >= document.span(element[index - 1]).end:
                break
            element = element[index - 1]
        return element

    def add(self, editor: Editor, element: Element, verb: str, rules: Iterable[str]) -> None:
        """After the start tag of an element that has children, or else after its end."""
        span = self._document.span(element)
        if len(element):
            offset, holder = span.content_start, element
        else:
            offset, holder = span.end, self._parents.get(element, element)
        space = "" if self._holds_a_value(holder) else " "
        editor.splice((offset, offset, f"{space}<!-- samplesinfo: {verb} {', '.join(rules)} -->"))

    def keep_only(self, editor: Editor, directive: Directive, rules: list[str]) -> None:
        """Leave a directive these rules. With none, remove it."""
        comment = directive.comment
        if rules:
            editor.splice((*comment.span("rules"), ", ".join(rules)))
        elif self._holds_a_value(self.element_at(comment.start())):
            editor.splice((*comment.span(), ""))
        else:
            editor.remove_stretch(*comment.span())

    def _holds_a_value(self, element: Element) -> bool:
        """If so, the blanks beside a comment in it are part of that value."""
        if element not in self._has_text:  # To look again for each child would take quadratic time.
            self._has_text[element] = bool(own_text(element).strip())
        return element is not self._document.root and self._has_text[element]

    def _find(self) -> Iterator[Directive]:
        text, pattern = self._document.text, re.compile(_DIRECTIVE)
        for remark in self._document.remarks():
            if comment := pattern.fullmatch(text, *remark.span()):
                verb = comment["verb"].lower()
                covers = self._coverage(verb, comment.start())
                yield Directive(comment, verb, split_names(comment["rules"]), covers)

    def _coverage(self, verb: str, offset: int) -> list[tuple[int, int]]:
        if verb == "ignore-file":
            return [(0, len(self._document.text))]
        owner = self._owners.get(offset)
        if owner is None or verb not in VERBS:
            return []
        span = self._document.span(owner)
        if verb == "ignore":
            return [(span.start, span.end)]
        return [(span.start, span.content_start), *between_children(self._document, owner)]

    @cached_property
    def _owners(self) -> dict[int, Element]:
        """By a comment's offset, the element whose start or end tag it follows."""
        document = self._document
        owners: dict[int, Element] = {}
        for element in document.root.iter():
            span = document.span(element)
            for tag_end in (span.content_start, span.end):
                comments_end = spacing.after_trailing_comments(document.text, tag_end)
                owners |= {
                    each.start(): element for each in document.remarks(tag_end, comments_end)
                }
        return owners

    @cached_property
    def _parents(self) -> dict[Element, Element]:
        return {child: parent for parent in self._document.root.iter() for child in parent}
