"""Collect edits to a document and splice them into its source."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from samplesinfo.document import spacing
from samplesinfo.document.content import Content
from samplesinfo.document.parse import parse
from samplesinfo.document.source import Document
from samplesinfo.document.syntax import (
    CDATA_CLOSE,
    CDATA_OPEN,
    escape_attribute,
    escape_cdata,
    escape_value,
)
from samplesinfo.errors import (
    MAX_BYTES,
    ParseError,
    ValidationError,
    check_edited_size,
    too_large_to_save,
)
from samplesinfo.text import Splice, apply_splices, skip_back


class NewElement(NamedTuple):
    """An element to be written. With `cdata`, its text goes in a CDATA section."""

    tag: str
    text: str = ""
    attributes: Sequence[tuple[str, str]] = ()
    children: "Sequence[Node]" = ()
    cdata: bool = False


Node: TypeAlias = NewElement | str
"""An element to write, or source that was cut from elsewhere in the document."""


class _Style(NamedTuple):
    """How to lay out new elements. With no newline, they go on one line."""

    indent: str = ""
    newline: str = ""


class Editor:
    """Collects edits, each of which refers to the document as it was parsed.

    `keeps` says which comments and processing instructions of a removed element stay behind.
    """

    def __init__(self, document: Document, keeps: Callable[[str], bool] | None = None) -> None:
        self.document = document
        self._text = document.text
        self._should_keep = keeps
        self._splices: list[Splice] = []
        self._removals: list[spacing.Removal] = []
        self._children_to_add: dict[Element, list[Node]] = {}
        self._size_rendered = 0

    def result(self) -> bytes:
        """Return the document's bytes with all the edits applied."""
        text = apply_splices(self._text, self._all_splices())
        data = check_edited_size(text.encode(self.document.encoding))
        if _stray_cdata_ends(text) > _stray_cdata_ends(self._text):
            _check_parses(data)
        return data

    def _all_splices(self) -> list[Splice]:
        for parent, nodes in self._children_to_add.items():
            self._add_first_children(parent, nodes)
        return [*self._splices, *spacing.removal_splices(self._text, self._removals)]

    def splice(self, *splices: Splice) -> None:
        self._splices += splices

    def set_text(self, element: Element, value: str) -> None:
        span = self.document.span(element)
        if span.self_closing:
            self._open_empty_tag(element, self._escape(value, span.start))
        else:
            content = Content(self.document, element)
            self.splice(content.replace(0, len(content.value), value))

    def set_attribute(self, element: Element, name: str, value: str | None) -> None:
        """Change or add an attribute, or remove it if `value` is None."""
        position, quote = self.document.start(element) + len(f"<{element.tag}"), '"'
        for attribute in self.document.attributes(element):
            position, quote = attribute.end(), attribute["quoted"][0]
            if attribute["name"] != name:
                continue
            if value is None:
                self.splice((*attribute.span(), ""))
            else:
                self.splice((*attribute.span("quoted"), self._quote(value, quote)))
            return
        if value is not None:
            self.splice((position, position, f" {name}={self._quote(value, quote)}"))

    def insert_after(self, anchor: Element, nodes: Sequence[Node]) -> None:
        """Insert after the anchor and its trailing comments, on new lines if it ends its line."""
        span = self.document.span(anchor)
        position = spacing.after_trailing_comments(self._text, span.end)
        if end := spacing.closes_line(self._text, position):
            style = _Style(spacing.indent_of_line(self._text, span.start), end.newline)
            self.splice((end.next_line, end.next_line, self._render_lines(nodes, style)))
        else:
            gap = self._gap(span.start, span.end)
            text = self._join_within_limit(gap + self._render(node, _Style()) for node in nodes)
            self.splice((position, position, text))

    def insert_before(
        self, anchor: Element, nodes: Sequence[Node], *, below_comments: bool = False
    ) -> None:
        """Insert before the anchor and its comments.

        With `below_comments`, the comments on the lines above the anchor stay above the new nodes.
        """
        span = self.document.span(anchor)
        start = self._start_with_comments(anchor, with_comments_above=not below_comments)
        if spacing.opens_line(self._text, start):
            indent = spacing.indent_of_line(self._text, span.start)
            style = _Style(indent, self.document.newline_near(span.start))
            line = skip_back(self._text, start)
            self.splice((line, line, self._render_lines(nodes, style)))
        else:
            gap = self._gap(span.start, span.end)
            text = self._join_within_limit(self._render(node, _Style()) + gap for node in nodes)
            self.splice((start, start, text))

    def append(self, parent: Element, nodes: Sequence[Node]) -> None:
        """Insert as the last children of `parent`."""
        if len(parent):
            self.insert_after(parent[-1], nodes)
        else:
            self._children_to_add.setdefault(parent, []).extend(nodes)

    def has_comments_above(self, element: Element) -> bool:
        start = self._start_with_comments(element, with_comments_above=False)
        return spacing.before_comments_above(self.document, start) < start

    def remove(self, element: Element) -> None:
        """Remove an element, the comments on its line, and the line if that leaves it empty."""
        start = self._start_with_comments(element, with_comments_above=False)
        end = spacing.after_one_line_comments(self._text, self.document.span(element).end)
        remarks = (remark[0] for remark in self.document.remarks(start, end))
        kept = tuple(filter(self._should_keep, remarks)) if self._should_keep else ()
        self._removals.append(spacing.Removal(start, end, kept))

    def remove_stretch(self, start: int, end: int) -> None:
        """Remove a comment, with its line if it fills one, or else with the blanks on one side."""
        self._removals.append(spacing.Removal(start, end))

    def cut(self, element: Element, edits: "Editor", *, with_comments_above: bool) -> str:
        """Remove an element and its comments, and return their source with `edits` applied."""
        start = self._start_with_comments(element, with_comments_above=with_comments_above)
        end = spacing.after_trailing_comments(self._text, self.document.span(element).end)
        self._removals.append(spacing.Removal(start, end))
        return apply_splices(self._text, edits._all_splices(), start, end)

    def _start_with_comments(self, element: Element, *, with_comments_above: bool) -> int:
        start = spacing.before_leading_comments(self.document, self.document.start(element))
        return spacing.before_comments_above(self.document, start) if with_comments_above else start

    def _add_first_children(self, parent: Element, nodes: list[Node]) -> None:
        """Give children to an element that has none."""
        text, span = self._text, self.document.span(parent)
        newline = self.document.newline_near(span.start)
        if not span.self_closing and spacing.opens_line(text, span.content_end):
            line = skip_back(text, span.content_end)
            style = _Style(text[line : span.content_end] + self._indent_step, newline)
            self.splice((line, line, self._render_lines(nodes, style)))
            return
        style = _Style()
        if span.start == 0 or spacing.opens_line(
            text, self._start_with_comments(parent, with_comments_above=False)
        ):
            style = _Style(spacing.indent_of_line(text, span.start), newline)
        if span.self_closing:
            self._open_empty_tag(parent, self._render_children(nodes, style))
        else:
            self.splice((span.content_end, span.content_end, self._render_children(nodes, style)))

    def _open_empty_tag(self, element: Element, content: str) -> None:
        """Turn `<a/>` into `<a>content</a>`."""
        end = self.document.span(element).end
        self.splice((end - len("/>"), end, f">{content}</{element.tag}>"))

    def _gap(self, start: int, end: int) -> str:
        """Return the blanks between an element and its neighbours on the same line."""
        if spacing.opens_line(self._text, start):
            return spacing.blanks_at(self._text, end)
        return self._text[skip_back(self._text, start) : start]

    @cached_property
    def _indent_step(self) -> str:
        """The indent that the document adds for each level."""
        root = self.document.root
        if not len(root) or not spacing.opens_line(self._text, self.document.start(root[0])):
            return "  "
        outer = spacing.indent_of_line(self._text, self.document.start(root))
        return spacing.indent_of_line(self._text, self.document.start(root[0])).removeprefix(outer)

    def _render_lines(self, nodes: Sequence[Node], style: _Style) -> str:
        return self._join_within_limit(
            style.indent + self._render(n, style) + style.newline for n in nodes
        )

    def _join_within_limit(self, pieces: Iterable[str]) -> str:
        """Join the pieces, but stop early if a long indent on many items would fill the memory."""
        kept = []
        for piece in pieces:
            kept.append(piece)
            self._size_rendered += len(piece)
            # Text is counted again for each new element around it, so allow for nesting.
            if self._size_rendered > 4 * MAX_BYTES:
                raise too_large_to_save()
        return "".join(kept)

    def _render_children(self, nodes: Sequence[Node], style: _Style) -> str:
        inner = _Style(style.indent + self._indent_step, style.newline) if style.newline else style
        return style.newline + self._render_lines(nodes, inner) + style.indent

    def _render(self, node: Node, style: _Style) -> str:
        """Return the source for a node, without the indent and line ending around it."""
        newline = style.newline or self.document.newline_near(0)
        if isinstance(node, str):
            # On a shared line, its leading comment would seem to trail the element before it.
            needs_own_line = not style.newline and node.startswith("<!--")
            return newline + self._indent_step + node if needs_own_line else node
        if node.children:
            content = self._render_children(node.children, style)
        elif node.cdata:
            content = escape_cdata(node.text, self.document.encoding, newline)
            content = CDATA_OPEN + content + CDATA_CLOSE
        else:
            content = escape_value(node.text, self.document.encoding, newline)
        attributes = "".join(f" {name}={self._quote(value)}" for name, value in node.attributes)
        return f"<{node.tag}{attributes}>{content}</{node.tag}>"

    def _escape(self, value: str, near: int) -> str:
        return escape_value(value, self.document.encoding, self.document.newline_near(near))

    def _quote(self, value: str, quote: str = '"') -> str:
        return quote + escape_attribute(value, self.document.encoding, quote) + quote


def _stray_cdata_ends(text: str) -> int:
    """Return how many more `]]>` there are than `<![CDATA[`."""
    return text.count(CDATA_CLOSE) - text.count(CDATA_OPEN)


def _check_parses(data: bytes) -> None:
    """Raise ValidationError if the edit has joined a `]]` and a `>`, which XML forbids in text."""
    try:
        parse(data)
    except ParseError as error:
        message = "the edit would join text into ']]>'; write that '>' as &gt; first"
        raise ValidationError(message, None, error.line) from None
