"""The nested layout, of toolkit 7.5 and later. Its places follow from its schema alone."""

from collections.abc import Iterable, Iterator, Sequence
from keyword import iskeyword
from xml.etree.ElementTree import Element

from samplesinfo.document.editor import Editor, Node
from samplesinfo.layout.list_edits import insert_in_order
from samplesinfo.layout.place import Place, parts_of
from samplesinfo.schema.compiled import SCHEMAS, LayoutName, Schema
from samplesinfo.schema.outline import Declaration

SM_ARCHS = "sm_archs"
POLICY = "supported_sm_architectures"
LOWEST, EXCLUDE, INCLUDE = f"{POLICY}.from_", f"{POLICY}.exclude", f"{POLICY}.include"


class Layout:
    """Where each field lives, and the conventions of files in this layout."""

    name: LayoutName = "nested"
    keeps_sorted_sm_list = True
    """Whether a list of SMs that is empty or out of order is a fault."""
    is_named_after_folder = True
    compiler_flag_paths: tuple[str, ...] = ("cflags/flag",)
    command_paths: tuple[str, ...] = ("qatests/qatest", "postbuildevent/*")
    prose_tags: tuple[str, ...] = ("concept", "description", "keyword", "scope", "title")
    """The tags whose text is for readers, and names no file."""

    def __init__(self, schema: Schema, places: Iterable[Place]) -> None:
        self.schema = schema
        self.places: dict[str, list[Place]] = {}
        """The places of each field. A file may use only one of a field's places."""
        self.fields_under: dict[str, list[str]] = {}
        """The fields that each child of the root can hold, by its tag."""
        for place in places:
            self.places.setdefault(place.field, []).append(place)
            fields = self.fields_under.setdefault(place.top_tag, [])
            if place.field not in fields:
                fields.append(place.field)

    def insert(self, editor: Editor, root: Element, tag: str, nodes: Sequence[Node]) -> None:
        """Insert new children with this tag into the root, in the schema's order."""
        insert_in_order(editor, root, list(self.schema.outline.children), tag, nodes)


def field_name(xml_name: str) -> str:
    """Return the Python name for an element or attribute."""
    if xml_name == "sm-arch":
        return SM_ARCHS
    name = xml_name.replace("-", "_")
    return f"{name}_" if iskeyword(name) else name


def _places(outline: Declaration) -> Iterator[Place]:
    """Yield a place for each field.

    A container with one kind of repeated child is a list, such as `keywords`. Any other container
    is a group with a field for each child, such as `sources.ignore`.
    """
    for tag, child in outline.children.items():
        if not child.children:
            yield Place(field_name(tag), child, parts_of(child), many=child.repeats)
        for item in child.children.values():
            is_list = len(child.children) == 1 and item.repeats
            field = field_name(tag) if is_list else f"{field_name(tag)}.{field_name(item.tag)}"
            yield Place(field, item, parts_of(item), many=item.repeats, container=child)


PLACES = {place.field: place for place in _places(SCHEMAS["nested"].outline)}
NESTED = Layout(SCHEMAS["nested"], PLACES.values())
