"""Edit a list of elements so that only the items that differ change."""

from collections.abc import Sequence
from typing import Protocol
from xml.etree.ElementTree import Element

from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.layout.shape import Value
from samplesinfo.text import differences


class ItemWriter(Protocol):
    @property
    def rewrites_items(self) -> bool: ...

    def markup(self, value: Value) -> NewElement: ...

    def rewrite(self, editor: Editor, element: Element, old: Value, new: Value) -> None: ...


def edit_list(
    editor: Editor, writer: ItemWriter, items: Sequence[tuple[Value, Element]], new: Sequence[Value]
) -> list[Node]:
    """Move, rewrite, remove and insert items. Return the new ones if there are no old ones."""
    if not items:
        return [writer.markup(value) for value in new]
    old = [value for value, _ in items]
    elements = [element for _, element in items]
    gaps = list(differences(old, new))
    moves = _moves(gaps, old, new)
    moved = set(moves.values())

    for removed, added in gaps:
        gone = [index for index in removed if index not in moved]
        fresh = [index for index in added if index not in moves]
        rewrites = _pair(gone, fresh, old, new) if writer.rewrites_items else {}
        for index in set(gone).difference(rewrites.values()):
            editor.remove(elements[index])

        previous = removed.start - 1
        waiting: list[Node] = []
        for index in added:
            if index in moves:
                waiting.append(editor.cut(elements[moves[index]]))
            elif index not in rewrites:
                waiting.append(writer.markup(new[index]))
            else:
                source = rewrites[index]
                writer.rewrite(editor, elements[source], old[source], new[index])
                _insert(editor, elements, previous, source, waiting)
                previous, waiting = source, []
        _insert(editor, elements, previous, removed.stop, waiting)
    return []


def _insert(
    editor: Editor, elements: list[Element], previous: int, following: int, nodes: list[Node]
) -> None:
    if not nodes:
        return
    if previous < 0 and following < len(elements):
        editor.insert_before(elements[following], nodes)
    else:  # With every old item gone, -1 is the last of them, whose place the new ones take.
        editor.insert_after(elements[previous], nodes)


def _moves(
    gaps: list[tuple[range, range]], old: Sequence[Value], new: Sequence[Value]
) -> dict[int, int]:
    """For each new item that was removed elsewhere, its old index. It keeps its bytes."""
    spare: dict[Value, list[int]] = {}
    for removed, _ in reversed(gaps):
        for index in reversed(removed):
            spare.setdefault(old[index], []).append(index)
    return {j: spare[new[j]].pop() for _, added in gaps for j in added if spare.get(new[j])}


def _pair(
    gone: list[int], fresh: list[int], old: Sequence[Value], new: Sequence[Value]
) -> dict[int, int]:
    """For each new item, the old one that it is an edit of: first those with the same text."""

    def texts(values: Sequence[Value], indexes: list[int]) -> list[str | None]:
        return [v if isinstance(v := values[index], str) else v[0] for index in indexes]

    surplus_old: set[int] = set()
    surplus_new: set[int] = set()
    if len(gone) != len(fresh):
        for removed, added in differences(texts(old, gone), texts(new, fresh)):
            surplus_old.update(removed[len(added) :])
            surplus_new.update(added[len(removed) :])
    sources = (index for at, index in enumerate(gone) if at not in surplus_old)
    targets = (index for at, index in enumerate(fresh) if at not in surplus_new)
    return dict(zip(targets, sources, strict=True))


def insert_in_order(
    editor: Editor, parent: Element, order: Sequence[str], tag: str, nodes: Sequence[Node]
) -> None:
    """After the nearest sibling that does not come later in `order`, or else before the next."""
    at = order.index(tag)
    last_of = {child.tag: child for child in parent}
    for earlier in order[at::-1]:
        if earlier in last_of:
            editor.insert_after(last_of[earlier], nodes)
            return
    following = next((child for child in parent if child.tag in order), None)
    if following is None:
        editor.append(parent, nodes)
    else:
        editor.insert_before(following, nodes)
