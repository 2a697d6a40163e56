"""Find, write and remove comments like `<!-- samplesinfo: ignore RULE -->`.

Such a directive follows its element's tag on the same line, so that edits keep the two together.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document import spacing
from samplesinfo.document.content import between_children, own_text
from samplesinfo.document.editor import Editor
from samplesinfo.document.source import Document
from samplesinfo.text import Ranges, split_names

_DIRECTIVE = re.compile(
    r"""
    <!-- \s* samplesinfo \s* : \s* (?P<verb> [\w-]* )
    \s* (?P<rules> [^(]*? ) \s* (?: \( .* )?  # a reason may follow in brackets
    -->
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)


class Verb(StrEnum):
    """What a directive covers: an element with its children, without them, or the whole file."""

    IGNORE = "ignore"
    IGNORE_SELF = "ignore-self"
    IGNORE_FILE = "ignore-file"


def _verb_of(comment: re.Match[str]) -> Verb | None:
    return next((verb for verb in Verb if verb == comment["verb"].lower()), None)


class Directive(NamedTuple):
    """One `samplesinfo:` comment, taken apart."""

    comment: re.Match[str]
    verb: Verb | None
    """None if the word is not one of ours."""
    rules: tuple[str, ...]
    covers: list[tuple[int, int]]
    """The stretches of text that it applies to. There are none if it follows no tag."""


def outlives_its_element(remark: str) -> bool:
    """Return whether a comment or instruction is worth keeping once its element is removed."""
    directive = _DIRECTIVE.fullmatch(remark)
    return not directive or _verb_of(directive) is Verb.IGNORE_FILE


class Directives:
    """The directives of one document."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._covered: dict[str, Ranges] = {}
        self._has_text: dict[Element, bool] = {}

    @cached_property
    def all(self) -> list[Directive]:
        return list(self._find()) if "<!--" in self._document.text else []

    def silences(self, rule: str, offset: int) -> bool:
        """Return whether any directive silences this rule at this offset."""
        if rule not in self._covered:
            naming = (each for each in self.all if rule in each.rules or "all" in each.rules)
            self._covered[rule] = Ranges(stretch for each in naming for stretch in each.covers)
        return offset in self._covered[rule]

    def element_at(self, offset: int) -> Element:
        """Return the innermost element that `offset` is in."""
        document = self._document
        element = document.root
        while index := bisect_right(element, offset, key=document.start):
            if offset >= document.span(element[index - 1]).end:
                break
            element = element[index - 1]
        return element

    def add(self, editor: Editor, element: Element, verb: Verb, rules: Iterable[str]) -> None:
        """Write a directive after the element, or after its start tag if it has children."""
        span = self._document.span(element)
        if len(element):
            offset, holder = span.content_start, element
        else:
            offset, holder = span.end, self._parents.get(element, element)
        space = "" if self._holds_a_value(holder) else " "
        editor.splice((offset, offset, f"{space}<!-- samplesinfo: {verb} {', '.join(rules)} -->"))

    def keep_only(self, editor: Editor, directive: Directive, rules: list[str]) -> None:
        """Rewrite a directive to name only these rules, or remove it if there are none."""
        comment = directive.comment
        if rules:
            editor.splice((*comment.span("rules"), ", ".join(rules)))
        elif self._holds_a_value(self.element_at(comment.start())):
            editor.splice((*comment.span(), ""))
        else:
            editor.remove_stretch(*comment.span())

    def _holds_a_value(self, element: Element) -> bool:
        """Return whether the element has text, which blanks beside a comment would join."""
        if element not in self._has_text:  # Looking again for each child would be quadratic.
            self._has_text[element] = bool(own_text(element).strip())
        return element is not self._document.root and self._has_text[element]

    def _find(self) -> Iterator[Directive]:
        for remark in self._document.remarks():
            if comment := _DIRECTIVE.fullmatch(self._document.text, *remark.span()):
                verb = _verb_of(comment)
                covers = self._coverage(verb, comment.start())
                yield Directive(comment, verb, split_names(comment["rules"]), covers)

    def _coverage(self, verb: Verb | None, offset: int) -> list[tuple[int, int]]:
        if verb is Verb.IGNORE_FILE:
            return [(0, len(self._document.text))]
        owner = self._owners.get(offset)
        if owner is None or verb is None:
            return []
        span = self._document.span(owner)
        if verb is Verb.IGNORE:
            return [(span.start, span.end)]
        return [(span.start, span.content_start), *between_children(self._document, owner)]

    @cached_property
    def _owners(self) -> dict[int, Element]:
        """The element whose start or end tag each comment follows, by the comment's offset."""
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
