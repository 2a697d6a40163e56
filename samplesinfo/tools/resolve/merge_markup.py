"""Merge all that is not a field's value: comments, spelling, spacing and unknown content.

The three documents have the same values by now, so each known element has a partner in the others.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias
from xml.etree.ElementTree import Element

from samplesinfo.document.content import between_children, own_text
from samplesinfo.document.syntax import FLAGS, OPAQUE
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.list_edits import Value
from samplesinfo.text import LINE_BREAK
from samplesinfo.tools.resolve.three_way import (
    REMOVED_AND_EDITED,
    Conflict,
    Side,
    identify,
    is_disputed,
    merge_order,
    pick,
)

_TEXT = ""
"""Stands for an element's text among the names of its attributes."""
_TOKEN = re.compile(
    rf"""
    (?P<space> [ \t\r\n]*+ )
    (?P<text> {OPAQUE} | . (?: [ \t\r\n]*+ [^< \t\r\n] )*+ )
    """,
    FLAGS,
)
_DECLARATION = re.compile(r"<\?xml\s | <!DOCTYPE", re.VERBOSE)


class Version:
    """One version of a descriptor, and which of its parts hold the values of fields."""

    def __init__(self, descriptor: Descriptor) -> None:
        self.descriptor = descriptor
        self.document = descriptor.document

    @cached_property
    def values(self) -> dict[str, list[Value]]:
        """Those of each field that has any. It is an error if one is in doubt."""
        return self.descriptor.all_values()

    def unknown(self, element: Element) -> list[tuple[str, str, str]]:
        """Return the tag, name and text of each part in an element that no field accounts for."""
        return [
            (inner.tag, name, text)
            for inner in element.iter()
            for name, text in sorted({_TEXT: own_text(inner).strip(), **inner.attrib}.items())
            if not self.is_known(inner, name)
        ]

    def is_known(self, element: Element, name: str) -> bool:
        return (element, name) in self._known_parts

    def label(self, element: Element) -> str:
        """Return what tells an element from its siblings of the same tag."""
        holds_values = any(self.is_known(inner, _TEXT) for inner in element.iter())
        return self._items.get(element) or ("" if holds_values else repr(self.unknown(element)))

    @cached_property
    def _items(self) -> dict[Element, str]:
        return {
            element: f"{field}[{index}]"
            for field in self.descriptor.fields()
            for index, (_, element) in enumerate(self.descriptor.items(field))
        }

    @cached_property
    def _known_parts(self) -> set[tuple[Element | None, str]]:
        return {
            (element, part.name)
            if part.kind == "attribute"
            else (element.find(part.name) if part.kind == "child" else element, _TEXT)
            for place, elements in map(self.descriptor.locate, self.descriptor.fields())
            for element in elements
            for part in place.parts
        }


class _Node(NamedTuple):
    """An element of one version."""

    version: Version
    element: Element

    def attributes(self) -> dict[str, str]:
        """Return the source of each attribute, with the space before it."""
        return {each["name"]: each[0] for each in self.version.document.attributes(self.element)}

    def content(self) -> str:
        span = self.version.document.span(self.element)
        return self.version.document.text[span.content_start : span.content_end]

    def around_content(self) -> tuple[str, str]:
        """Return the end of the start tag, and the end tag."""
        text, span = self.version.document.text, self.version.document.span(self.element)
        named = len(f"<{self.element.tag}") + sum(map(len, self.attributes().values()))
        return text[span.start + named : span.content_start], text[span.content_end : span.end]

    def remarks(self) -> list[str]:
        span = self.version.document.span(self.element)
        return [remark[0] for remark in self.version.document.remarks(span.start, span.end)]

    def unknown(self) -> list[tuple[str, str, str]]:
        return self.version.unknown(self.element)

    def holds_text(self) -> bool:
        is_text_alone = not len(self.element) and bool(own_text(self.element).strip())
        return is_text_alone or self.version.is_known(self.element, _TEXT)


class _Piece(NamedTuple):
    """An element, a comment or stray text, with the space before it and the comments after it."""

    label: tuple[str, str]
    space: str
    text: str
    trailing: list["_Piece"]
    node: _Node | None = None


_Nodes: TypeAlias = Sequence[_Node | None]


def _pieces(
    version: Version, children: Sequence[Element], gaps: list[tuple[int, int]]
) -> list[_Piece]:
    """Cut some elements and the gaps around them into pieces. The first and last have no text."""
    text, pieces = version.document.text, [_Piece(("start", ""), "", "", [])]
    for (start, end), child in zip(gaps, [*children, None], strict=True):
        before = pieces[-1]
        label = ("end", "") if child is None else (f"<{child.tag}>", version.label(child))
        owner = " ".join(label)  # Equal comments are told apart by the element below them.
        for token in _TOKEN.finditer(text, start, end):
            start, source = token.end(), token["text"]
            own = (kind[0], "") if (kind := _DECLARATION.match(source)) else (source, owner)
            is_on_its_line = pieces[-1] is before and not LINE_BREAK.search(token["space"])
            if is_on_its_line and source.startswith("<!--"):
                before.trailing.append(_Piece((source, ""), token["space"], source, []))
            else:
                pieces.append(_Piece(own, token["space"], source, []))
        node = None if child is None else _Node(version, child)
        source = "" if child is None else text[end : version.document.span(child).end]
        pieces.append(_Piece(label, text[start:end], source, [], node))
    return pieces


def _inside(node: _Node | None) -> list[_Piece]:
    if node is None:
        return []
    gaps = between_children(node.version.document, node.element)
    return _pieces(node.version, list(node.element), gaps)


def _whole(version: Version | None) -> list[_Piece]:
    if version is None:
        return []
    document = version.document
    span = document.span(document.root)
    return _pieces(version, [document.root], [(0, span.start), (span.end, len(document.text))])


class MarkupMerge:
    """The merged `text`, in which the winner has its way in each of the `conflicts`."""

    def __init__(self, versions: Sequence[Version | None], winner: Side) -> None:
        self._winner = winner
        self.conflicts: list[Conflict] = []
        texts = [version and version.document.text for version in versions]
        if is_disputed(texts):
            self.text = self._sequence(list(map(_whole, versions)))
        else:
            self.text = pick(texts) or ""

    def _sequence(self, versions: list[list[_Piece]]) -> str:
        labels = [[piece.label for piece in pieces] for pieces in versions]
        keys = [identify(labels[Side.BASE], each, by_place=False) for each in labels]
        by_key = [dict(zip(*pair, strict=True)) for pair in zip(keys, versions, strict=True)]
        order = merge_order(*keys)
        return "".join(text for key in order for text in self._piece([v.get(key) for v in by_key]))

    def _piece(self, pieces: list[_Piece | None]) -> Iterator[str]:
        base, ours, theirs = pieces
        present = ours or theirs
        assert present
        if text := self._text(pieces, present):
            yield pick([(piece or base or present).space for piece in pieces]) + text
        elif not present.text:
            yield pick([piece and piece.space for piece in pieces]) or ""
        if any(piece.trailing for piece in pieces if piece):
            yield self._sequence([piece.trailing if piece else [] for piece in pieces])

    def _text(self, pieces: list[_Piece | None], present: _Piece) -> str | None:
        texts = [piece and piece.text for piece in pieces]
        if not is_disputed(texts):
            return pick(texts)
        nodes = base, ours, theirs = [piece and piece.node for piece in pieces]
        if ours and theirs:
            return self._element(nodes, ours.element.tag)
        survivor = ours or theirs
        if base and survivor and base.unknown() == survivor.unknown():
            return _new_remarks(base, survivor)
        cause = REMOVED_AND_EDITED if None in texts[1:] else "two versions"
        self.conflicts.append(Conflict(present.label[0].strip(), cause))
        return texts[self._winner]

    def _element(self, nodes: _Nodes, tag: str) -> str:
        attributes = "".join(self._attributes(nodes, tag))
        if any(node.holds_text() for node in nodes if node):
            content = self._content(nodes, tag)
        else:
            content = self._sequence(list(map(_inside, nodes)))
        closing, end_tag = pick([node.around_content() if node else ("", "") for node in nodes])
        if content and not end_tag:
            closing, end_tag = ">", f"</{tag}>"
        return f"<{tag}{attributes}{closing}{content}{end_tag}"

    def _attributes(self, nodes: _Nodes, tag: str) -> Iterator[str]:
        versions = [node.attributes() if node else {} for node in nodes]
        for name in merge_order(*map(list, versions)):
            values = [
                node.element.get(name)
                if node and not node.version.is_known(node.element, name)
                else None
                for node in nodes
            ]
            sources = [each.get(name, "") for each in versions]
            yield sources[
                self._side_for(values, sources, Conflict(f"<{tag} {name}>", "two values"))
            ]

    def _content(self, nodes: _Nodes, tag: str) -> str:
        """Return one side's text, followed by the comments that the other has put in its own."""
        meanings = [
            node and [part for part in node.unknown() if part[0] != tag or part[1] == _TEXT]
            for node in nodes
        ]
        sources = [node.content() if node else "" for node in nodes]
        side = self._side_for(meanings, sources, Conflict(f"<{tag}>", "two values"))
        base, *sides = nodes
        return sources[side] + "".join(
            _new_remarks(base, node, beside=nodes[side]) for node in sides if node
        )

    def _side_for(self, meanings: Sequence[object], sources: list[str], conflict: Conflict) -> Side:
        """Return the side that has changed a part's meaning, or else its spelling."""
        if is_disputed(meanings):
            self.conflicts.append(conflict)
            return self._winner
        _, ours, theirs = meanings
        changed = sources if ours == theirs else meanings
        return Side.THEIRS if changed[Side.OURS] == changed[Side.BASE] else Side.OURS


def _new_remarks(base: _Node | None, side: _Node, beside: _Node | None = None) -> str:
    """Return the comments in a side's element that neither the base nor `beside` has."""
    old = {remark for node in (base, beside) if node for remark in node.remarks()}
    return "".join(remark for remark in side.remarks() if remark not in old)
