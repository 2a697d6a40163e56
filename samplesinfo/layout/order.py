"""Put a new element where the schema's order has it."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from samplesinfo.document.editor import Editor, Node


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
