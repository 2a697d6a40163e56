"""The two layouts, as tables of places. The nested one follows from its schema alone."""

from collections.abc import Iterable, Iterator
from functools import cache
from keyword import iskeyword
from xml.etree.ElementTree import Element

from samplesinfo.layout.flat import ApiList, CommaList, EnvList, FalseMarker, Minspec
from samplesinfo.layout.place import Place
from samplesinfo.layout.shape import Part, parts_of
from samplesinfo.schema.datatypes import MINSPEC
from samplesinfo.schema.outline import FLAT_XSD, NESTED_XSD, Declaration, read_outline

SM_ARCHS = "sm_archs"
POLICY = "supported_sm_architectures"
LOWEST, EXCLUDE, INCLUDE = f"{POLICY}.from_", f"{POLICY}.exclude", f"{POLICY}.include"


class Layout:
    def __init__(self, outline: Declaration, places: Iterable[Place]) -> None:
        self.outline = outline
        self.places: dict[str, list[Place]] = {}
        """By field, in the schema's order. A field with two places is in only one at a time."""
        self.fields_under: dict[str, list[str]] = {}
        """By the tag of the root's child that holds them."""
        for place in places:
            self.places.setdefault(place.field, []).append(place)
            self.fields_under.setdefault(place.container or place.tag, []).append(place.field)


def field_name(xml_name: str) -> str:
    if xml_name == "sm-arch":
        return SM_ARCHS
    return xml_name.replace("-", "_") + "_" * iskeyword(xml_name)


def _places(outline: Declaration) -> Iterator[Place]:
    """A container of one kind of item is a list; any other is a group of fields."""
    for tag, child in outline.children.items():
        if not child.children:
            yield Place(field_name(tag), None, tag, parts_of(child), many=child.repeats)
        for item in child.children.values():
            is_list = len(child.children) == 1 and item.repeats
            field = field_name(tag) if is_list else f"{field_name(tag)}.{field_name(item.tag)}"
            yield Place(field, tag, item.tag, parts_of(item), many=item.repeats)


_NESTED_OUTLINE = read_outline(NESTED_XSD)
NESTED = Layout(_NESTED_OUTLINE, _places(_NESTED_OUTLINE))


@cache
def flat() -> Layout:
    nested = {field: places[0] for field, places in NESTED.places.items()}

    def renamed(field: str, tag: str) -> Place:
        return Place(field, None, tag, nested[field].parts, many=nested[field].many)

    def api(kind: str) -> Place:
        field = f"cuda_api_list.{kind}"
        return ApiList(field, nested[field].parts, driver=kind == "driver")

    own = [
        api("driver"),
        api("toolkit"),
        renamed("includepaths", "include-path"),
        renamed("keyconcepts", "keyconcepts"),
        renamed("libraries", "library"),
        renamed("librarypaths", "library-path"),
        renamed("primary_file", "primary-file"),
        CommaList("keywords", "keywords", nested["keywords"].parts),
        CommaList("scopes", "scope", nested["scopes"].parts),
        EnvList("supported_envs.env", "supported-env", nested["supported_envs.env"].parts),
        FalseMarker("nsight_eclipse", None, "no-nsight-eclipse", (), many=False),
        Minspec(LOWEST, None, "minspec", (Part("text", "minspec", MINSPEC),), many=False),
    ]
    outline = read_outline(FLAT_XSD)
    taken = {place.tag for place in own}
    shared = [
        place
        for place in nested.values()
        if (tag := place.container or place.tag) in outline.children and tag not in taken
    ]
    return Layout(_narrowed(outline, [*shared, *own]), [*shared, *own])


def _narrowed(outline: Declaration, places: list[Place]) -> Declaration:
    """Add to the flat DTD what it cannot say: which elements are single, and what they hold."""
    children = dict(outline.children)
    for place in places:
        tag = place.container or place.tag
        if tag in NESTED.outline.children and place in NESTED.places[place.field]:
            children[tag] = NESTED.outline.children[tag]
        elif isinstance(place, CommaList):
            children[tag] = Declaration(tag, place.datatype, {}, {})
        else:
            text = place.parts[0].datatype if place.parts else None
            children[tag] = children[tag]._replace(repeats=place.repeats, datatype=text)
    return outline._replace(children=children)


def layout_of(children: dict[str, list[Element]]) -> tuple[Layout, bool]:
    """Tell the layout from the root's children by majority, and whether any speak against it."""
    nested_tags = NESTED.outline.children.keys()
    lists = [e for tag in ("keywords", "keyconcepts") for e in children.get(tag, ())]
    as_text = sum(1 for e in lists if not len(e) and e.text and not e.text.isspace())
    if not as_text and children.keys() <= nested_tags:
        return NESTED, False
    flat_tags = flat().outline.children.keys()
    for_flat = as_text + len(children.keys() & flat_tags - nested_tags)
    for_nested = sum(1 for e in lists if len(e)) + len(children.keys() & nested_tags - flat_tags)
    return flat() if for_flat > for_nested else NESTED, bool(for_flat and for_nested)
