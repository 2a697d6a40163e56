"""Merge all that is not a field's value: comments, spelling, spacing and unknown content.

The three documents have the same values by now, so each known element has a partner in the others.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.content import between_children, own_text
from samplesinfo.document.parse import parse
from samplesinfo.document.syntax import FLAGS, OPAQUE
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.text import LINE_BREAK
from samplesinfo.tools.resolve import three_way
from samplesinfo.tools.resolve.three_way import Conflict, Side, is_disputed, pick

_TEXT = ""
"""Stands for an element's text among the names of its attributes."""
_TOKEN = re.compile(
    rf"""
    (?P<space> [ \t\r\n]*+ )
    (?P<text> {OPAQUE} | . (?: [ \t\r\n]*+ [^< \t\r\n] )*+ )  # a comment or the like, or text
    """,
    FLAGS,
)
_DECLARATION = re.compile(r"<\?xml\s | <!DOCTYPE", re.VERBOSE)


class Version:
    """One version of a descriptor. With no `data`, it is the empty base of a file that is new."""

    def __init__(self, data: bytes | None) -> None:
        self.document = parse(b"<entry/>" if data is None else data)
        self.descriptor = Descriptor(self.document)
        self.text = "" if data is None else self.document.text
        self.values = self.descriptor.all_values()

    def unknown(self, element: Element) -> list[tuple[str, str, str]]:
        """Return the tag, name and text of each part in an element that no field accounts for."""
        return [
            (inner.tag, name, text)
            for inner in element.iter()
            for name, text in [*sorted(inner.attrib.items()), (_TEXT, own_text(inner).strip())]
            if (inner, name) not in self.known_parts
        ]

    def label(self, element: Element) -> str:
        """Return what tells an element from its siblings of the same tag."""
        holds_values = any((inner, _TEXT) in self.known_parts for inner in element.iter())
        return self._item_labels.get(element) or (
            "" if holds_values else repr(self.unknown(element))
        )

    @cached_property
    def _item_labels(self) -> dict[Element, str]:
        """A label such as `keywords[2]` for each element that holds an item."""
        return {
            element: f"{field}[{index}]"
            for field in self.descriptor.fields()
            for index, (_, element) in enumerate(self.descriptor.items(field))
        }

    @cached_property
    def known_parts(self) -> set[tuple[Element | None, str]]:
        """Each attribute or `_TEXT` that holds a field's value, with its element."""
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

    def source(self) -> tuple[str, str, str]:
        """Return the element's start tag, its content and its end tag."""
        text = self.version.text
        start, content_start, content_end, end = self.version.document.span(self.element)
        return text[start:content_start], text[content_start:content_end], text[content_end:end]

    def remarks(self) -> list[str]:
        start, _, _, end = self.version.document.span(self.element)
        return [remark[0] for remark in self.version.document.remarks(start, end)]

    def unknown(self) -> list[tuple[str, str, str]]:
        return self.version.unknown(self.element)

    def pieces(self) -> list["_Piece"]:
        gaps = between_children(self.version.document, self.element)
        return _pieces(self.version, list(self.element), gaps)

    def holds_text(self) -> bool:
        """Return whether its content is one value, rather than a sequence of children."""
        is_text_alone = not len(self.element) and bool(own_text(self.element).strip())
        return is_text_alone or (self.element, _TEXT) in self.version.known_parts


class _Piece(NamedTuple):
    """An element, a comment or stray text, with the space before it and the comments after it."""

    label: tuple[str, str]
    """What it is known by in the other versions."""
    space: str
    text: str
    trailing: list["_Piece"]
    node: _Node | None = None


def _pieces(
    version: Version, children: Sequence[Element], gaps: list[tuple[int, int]]
) -> list[_Piece]:
    """Cut some elements and the gaps around them into pieces. The first and last have no text."""
    text, pieces = version.text, [_Piece(("start", ""), "", "", [])]
    for (start, end), child in zip(gaps, [*children, None], strict=True):
        previous_child = pieces[-1]
        label = ("end", "") if child is None else (f"<{child.tag}>", version.label(child))
        owner = " ".join(label)  # Equal comments are told apart by the element below them.
        for token in _TOKEN.finditer(text, start, end):
            start, source = token.end(), token["text"]
            is_trailing = pieces[-1] is previous_child and not LINE_BREAK.search(token["space"])
            if is_trailing and source.startswith("<!--"):
                previous_child.trailing.append(_Piece((source, ""), token["space"], source, []))
            else:
                kind = _DECLARATION.match(source)  # There is one of each kind, whatever its text.
                own_label = (kind[0], "") if kind else (source, owner)
                pieces.append(_Piece(own_label, token["space"], source, []))
        node = None if child is None else _Node(version, child)
        source = "" if child is None else text[end : version.document.span(child).end]
        pieces.append(_Piece(label, text[start:end], source, [], node))
    return pieces


def _top_level_pieces(version: Version) -> list[_Piece]:
    root = version.document.root
    start, _, _, end = version.document.span(root)
    return _pieces(version, [root], [(0, start), (end, len(version.text))]) if version.text else []


class MarkupMerge:
    """The merged `text`, with each of the `conflicts` settled in favour of `winner`."""

    def __init__(self, versions: Sequence[Version], winner: Side) -> None:
        self._winner = winner
        self.conflicts: list[Conflict] = []
        texts = [version.text for version in versions]
        self.text = pick(texts)
        if is_disputed(texts):
            self.text = self._merge_sequence([_top_level_pieces(each) for each in versions])

    def _merge_sequence(self, versions: list[list[_Piece]]) -> str:
        labels = [[piece.label for piece in pieces] for pieces in versions]
        keys = [three_way.identify(labels[Side.BASE], each, by_place=False) for each in labels]
        by_key = [dict(zip(*pair, strict=True)) for pair in zip(keys, versions, strict=True)]
        order = three_way.merge_order(*keys)
        return "".join(self._merge_piece([each.get(key) for each in by_key]) for key in order)

    def _merge_piece(self, pieces: list[_Piece | None]) -> str:
        """Return a piece's merged text, with the space before it and the comments after it."""
        base, ours, theirs = pieces
        present = ours or theirs
        assert present
        if not present.text:  # The start and the end of an element have only space.
            text = pick([piece and piece.space for piece in pieces]) or ""
        elif text := self._merge_text(pieces, present) or "":
            # A version that lacks the piece has not changed the space before it.
            text = pick([(piece or base or present).space for piece in pieces]) + text
        trailing = [piece.trailing if piece else [] for piece in pieces]
        return text + (self._merge_sequence(trailing) if any(trailing) else "")

    def _merge_text(self, pieces: list[_Piece | None], present: _Piece) -> str | None:
        """Return a piece's own text. Of a removed element, only the new comments stay."""
        texts = [piece and piece.text for piece in pieces]
        if not is_disputed(texts):
            return pick(texts)
        nodes = base, ours, theirs = [piece and piece.node for piece in pieces]
        if ours and theirs:
            return self._merge_element(nodes, ours.element.tag)
        survivor = ours or theirs
        if base and survivor and base.unknown() == survivor.unknown():
            return _new_remarks(base, survivor)
        cause = three_way.REMOVED_AND_EDITED if None in texts[1:] else "two versions"
        self.conflicts.append(Conflict(present.label[0].strip(), cause))
        return texts[self._winner]

    def _merge_element(self, nodes: Sequence[_Node | None], tag: str) -> str:
        """Return one side's tags around the merged children, or around one side's text."""
        sources = (node.source() if node else ("", "", "") for node in nodes)
        starts, contents, ends = zip(*sources, strict=True)
        unknown = [node.unknown() if node else [] for node in nodes]
        attributes = [
            [(name, text) for owner, name, text in parts if owner == tag and name != _TEXT]
            for parts in unknown
        ]
        start = starts[self._side_to_take(attributes, starts, tag)]
        if any(node.holds_text() for node in nodes if node):
            inner = [each[len(own) :] for each, own in zip(unknown, attributes, strict=True)]
            side = self._side_to_take(inner, contents, tag)
            base, *sides = nodes
            new_remarks = (_new_remarks(base, node, nodes[side]) for node in sides if node)
            content = contents[side] + "".join(new_remarks)
        else:
            content = self._merge_sequence([node.pieces() if node else [] for node in nodes])
        if start.endswith("/>"):
            return f"{start[:-2].rstrip()}>{content}</{tag}>" if content else start
        return f"{start}{content}" + (pick(ends) or f"</{tag}>")

    def _side_to_take(self, unknown: Sequence[object], sources: Sequence[str], tag: str) -> Side:
        """Return the side whose version of a start tag or a text to take, of the three `sources`.

        `unknown` is what each says beyond the fields' values. A side that has changed that wins
        over one that has changed only the spelling, such as the quotes.
        """
        if is_disputed(unknown):
            self.conflicts.append(Conflict(f"<{tag}>", "two values"))
            return self._winner
        changed = sources if unknown[Side.OURS] == unknown[Side.THEIRS] else unknown
        return Side.THEIRS if changed[Side.OURS] == changed[Side.BASE] else Side.OURS


def _new_remarks(base: _Node | None, side: _Node, beside: _Node | None = None) -> str:
    """Return the comments in a side's element that neither the base nor `beside` has."""
    old = {remark for node in (base, beside) if node for remark in node.remarks()}
    return "".join(remark for remark in side.remarks() if remark not in old)
