"""Edit a list of elements so that only the items that differ change, and comments follow items."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, Protocol, TypeAlias
from xml.etree.ElementTree import Element

from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.text import differences

Record: TypeAlias = tuple[str | None, ...]
Value: TypeAlias = str | Record
"""An item's text or, if it has several parts, the text of each part."""
Item: TypeAlias = tuple[Value, Element]


class Renames(NamedTuple):
    """What is known of which old item became which new one."""

    known: Mapping[Value, Value | None] = {}
    """The value that each old value was edited into, or None if it was removed."""
    by_place: bool = True
    """Whether a new value in an old one's place is guessed to be an edit of it."""
    same_objects: Sequence[int | None] = ()
    """If items are objects, the index that each new one had among the old ones, or None."""


class ItemWriter(Protocol):
    """What `edit_list` needs of a place."""

    has_text: bool

    def markup(self, value: Value) -> NewElement: ...

    def rewrite(self, editor: Editor, element: Element, old: Value, new: Value) -> None: ...


def edit_list(
    editor: Editor,
    writer: ItemWriter,
    items: Sequence[Item],
    new: Sequence[Value],
    renames: Renames,
) -> list[Node]:
    """Record the moves, rewrites, removals and insertions that turn `items` into `new`.

    If there are no old items, return the new elements for the caller to insert.
    """
    if not items:
        return [writer.markup(value) for value in new]
    old = [value for value, _ in items]
    elements = [element for _, element in items]
    origins = Origins(old, new, renames, has_text=writer.has_text)
    comments = _CommentsAbove(editor, elements)

    def node_for(index: int) -> Node:
        origin = origins.of[index]
        if origin is None:
            return writer.markup(new[index])
        edits = Editor(editor.document)
        if old[origin] != new[index]:
            writer.rewrite(edits, elements[origin], old[origin], new[index])
        return editor.cut(elements[origin], edits, with_comments_above=comments.owned_by(origin))

    surviving, displaced = set(origins.of), set[int]()
    for removed, added in origins.gaps():
        displaced.update(added)
        for index in set(removed) - surviving:
            editor.remove(elements[index])
        if added:
            _insert(editor, elements, removed, [node_for(index) for index in added], comments)
    for index, origin in enumerate(origins.of):
        if origin is not None and old[origin] != new[index] and index not in displaced:
            writer.rewrite(editor, elements[origin], old[origin], new[index])
    return []


def insert_in_order(
    editor: Editor, parent: Element, order: Sequence[str], tag: str, nodes: Sequence[Node]
) -> None:
    """Insert after the nearest sibling that is not later in `order`, or else before the others."""
    last_of = {child.tag: child for child in parent}
    for earlier in reversed(order[: order.index(tag) + 1]):
        if earlier in last_of:
            editor.insert_after(last_of[earlier], nodes)
            return
    following = next((child for child in parent if child.tag in order), None)
    if following is None:
        editor.append(parent, nodes)
    else:
        editor.insert_before(following, nodes)


class Origins:
    """Works out which old item each new one is. `of[index]` is the old index, or None.

    A new item is the old one that is the same object, or else the one with the same value, or else
    the most similar one with the same text, or else the one whose place it takes. From `a b c` to
    `c B`, `c` has moved. `B` is new, because it does not stand where `a` or `b` stood.
    """

    def __init__(
        self, old: Sequence[Value], new: Sequence[Value], renames: Renames, *, has_text: bool
    ) -> None:
        self._old = [renames.known.get(value, value) for value in old]
        self._new = new
        # An object that is on both sides goes by its old index, whatever its value has become.
        old_keys: list[Hashable] = list(self._old)
        new_keys: list[Hashable] = list(new)
        for index, origin in enumerate(renames.same_objects):
            if origin is not None:
                old_keys[origin] = new_keys[index] = origin

        self.of: list[int | None] = list(range(len(old)))
        self._unclaimed: list[int] = []
        # Going backwards keeps the indexes of the earlier stretches valid.
        for removed, added in reversed(list(differences(old_keys, new_keys))):
            self.of[removed.start : removed.stop] = [None] * len(added)
            self._unclaimed += reversed(removed)
        if not self._unclaimed or None not in self.of:
            return

        self._claim_moved(renames.same_objects)
        self._claim_by(lambda value: value)
        if isinstance(old[0], tuple) and has_text:
            for part in range(1, len(old[0])):
                self._claim_by(partial(_without, part))
            self._claim_by(lambda record: record[0])
        if renames.by_place:
            self._claim_by_place()

    def gaps(self) -> list[tuple[range, range]]:
        """Return the stretches of old and new items that do not stay where they are."""
        return list(differences(range(len(self._old)), self.of))

    def _claim_moved(self, same_objects: Sequence[int | None]) -> None:
        """Match each object that has moved. If it is now in the list twice, one of those is new."""
        spare = set(self._unclaimed)
        for index, origin in enumerate(same_objects):
            if self.of[index] is None and origin in spare:
                self.of[index] = origin
                spare.remove(origin)

    def _claim_by(self, key: Callable[[Value], Hashable]) -> None:
        """Match each new item that has no origin yet with a spare old one that has the same key."""
        claimed = set(self.of)
        spare: dict[Hashable, list[int]] = {}
        for origin in self._unclaimed:
            if origin not in claimed and (value := self._old[origin]) is not None:
                spare.setdefault(key(value), []).append(origin)
        for index, value in enumerate(self._new):
            if self.of[index] is None and spare.get(key(value)):
                self.of[index] = spare[key(value)].pop()

    def _claim_by_place(self) -> None:
        """Match each new item that has no origin yet with a spare old one in the same gap."""
        claimed = set(self.of)
        for removed, added in self.gaps():
            gone = [origin for origin in removed if origin not in claimed]
            fresh = [index for index in added if self.of[index] is None]
            for origin, index in zip(gone, fresh, strict=False):
                self.of[index] = origin


def _without(part: int, record: Value) -> Hashable:
    """Return a key that is equal for records which differ only in this part."""
    return record[:part], record[part + 1 :]


class _CommentsAbove:
    """Decides whether the comments above an item belong to it.

    They do, unless only the first item has any. Then they are a heading for the whole list.
    """

    def __init__(self, editor: Editor, elements: Sequence[Element]) -> None:
        self._editor = editor
        self._elements = elements

    def owned_by(self, index: int) -> bool:
        has_any = self._editor.has_comments_above
        if not has_any(self._elements[index]):
            return False
        return index > 0 or any(map(has_any, self._elements[1:]))


def _insert(
    editor: Editor,
    elements: Sequence[Element],
    removed: range,
    nodes: list[Node],
    comments: _CommentsAbove,
) -> None:
    """Insert nodes where the `removed` items were. That range may be empty."""
    if removed.start > 0:
        editor.insert_after(elements[removed.start - 1], nodes)
    elif comments.owned_by(0):  # Go above those comments, which are not about the new items.
        editor.insert_before(elements[0], nodes)
    elif removed.stop < len(elements):  # Stay below a comment that heads the list.
        is_headed = removed.stop == 0
        editor.insert_before(elements[removed.stop], nodes, below_comments=is_headed)
    else:  # Every old item goes.
        editor.insert_after(elements[-1], nodes)
