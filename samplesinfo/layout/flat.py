"""The flat layout, of toolkits 5.0 to 7.0, as far as it differs from the nested one."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from xml.etree.ElementTree import Element

from samplesinfo.document.content import Content, own_text, text_of
from samplesinfo.document.editor import Editor, NewElement, Node
from samplesinfo.document.source import Document
from samplesinfo.errors import ValidationError, quoted
from samplesinfo.layout.list_edits import Item, Renames, Value
from samplesinfo.layout.nested import LOWEST, NESTED, PLACES, Layout
from samplesinfo.layout.place import Place, parts_of
from samplesinfo.schema.compiled import SCHEMAS
from samplesinfo.text import Splice, differences

_WORD = re.compile(r"[^,\s] (?: [^,]* [^,\s] )?", re.VERBOSE)
"""One item of a comma list, without its padding."""

# These hold their items as text in the flat layout, and as children in the nested one.
_LISTS_THAT_DIFFER = ("keywords", "keyconcepts")


class CommaList(Place):
    """A list whose values are the comma-separated words in an element's text."""

    is_one_element_each = False
    separator = ","

    def elements(self, document: Document, children: Mapping[str, list[Element]]) -> list[Element]:
        found = super().elements(document, children)
        return [element for element in found if not len(element) or own_text(element).strip()]

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        return [value for value, _ in self.items(document, elements)]

    def items(self, document: Document, elements: list[Element]) -> list[Item]:
        return [
            (self._parse(word), element)
            for element in elements
            for word in _WORD.findall(text_of(document, element))
        ]

    def write(
        self, editor: Editor, elements: list[Element], new: Sequence[Value], renames: Renames
    ) -> list[Node]:
        if not elements:
            return [NewElement(self.tag, self._joined(new, self.separator))] if new else []
        for element, values in self._assign_to_elements(editor.document, elements, new).items():
            if not editor.document.span(element).self_closing:
                self._rewrite_words(editor, element, values)
            elif values:
                editor.set_text(element, self._joined(values, self.separator))
        return []

    def _assign_to_elements(
        self, document: Document, elements: list[Element], new: Sequence[Value]
    ) -> dict[Element, list[Value]]:
        """Return the new words of each element, for a list that is spread over several.

        An old word stays in its element, and a new one joins the word before it.
        """
        old = self.items(document, elements)
        owners = [element for _, element in old]
        for removed, added in reversed(list(differences([value for value, _ in old], new))):
            owner = owners[removed.start - 1] if removed.start else elements[0]
            owners[removed.start : removed.stop] = [owner] * len(added)
        words_by_element: dict[Element, list[Value]] = {element: [] for element in elements}
        for owner, value in zip(owners, new, strict=True):
            words_by_element[owner].append(value)
        return words_by_element

    def _rewrite_words(self, editor: Editor, element: Element, new: list[Value]) -> None:
        """Record the edits that give one element these words, touching only those that differ."""
        content = Content(editor.document, element)
        words = list(_WORD.finditer(content.value))
        separator = self._separator_of(words)
        for removed, added in differences([self._parse(word[0]) for word in words], new):
            if len(removed) == len(added):
                for source, target in zip(removed, added, strict=True):
                    editor.splice(
                        content.replace(*words[source].span(), self._checked_word(new[target]))
                    )
            else:
                text = self._joined(new[added.start : added.stop], separator)
                editor.splice(content.replace(*_splice_words(words, removed, text, separator)))

    def _separator_of(self, words: list[re.Match[str]]) -> str:
        """Return the separator that the list uses already, or else the usual one."""
        if len(words) < 2:
            return self.separator
        last_gap = words[-1].string[words[-2].end() : words[-1].start()]
        return last_gap if last_gap.count(",") == 1 else self.separator

    def _joined(self, values: Sequence[Value], separator: str) -> str:
        return separator.join(map(self._checked_word, values))

    def _checked_word(self, value: Value) -> str:
        """Return the word for a value, or raise ValidationError if it would not read back."""
        word = self._spell(value)
        if not _WORD.fullmatch(word) or self._parse(word) != value:
            raise ValidationError(
                f"{self.field}: the flat layout keeps this in a comma list, which cannot hold "
                f"{quoted(word)}; leave out separators and padding"
            )
        return word

    def _parse(self, word: str) -> Value:
        return self.parts[0].datatype.clean(word)

    def _spell(self, value: Value) -> str:
        return str(value)


def _splice_words(words: list[re.Match[str]], removed: range, text: str, separator: str) -> Splice:
    """Return the splice that puts `text` in place of the `removed` words.

    Either may be empty. Exactly one separator is left between neighbouring words.
    """
    if removed and (text or len(removed) == len(words)):
        return words[removed[0]].start(), words[removed[-1]].end(), text
    if removed.start:  # After the word before: a,[b] or a[,new]
        addition = separator + text if text else ""
        return words[removed.start - 1].end(), words[removed.stop - 1].end(), addition
    if words:  # Before the first word that stays: [a,]b or [new,]a
        addition = text + separator if text else ""
        return words[0].start(), words[removed.stop].start(), addition
    return 0, 0, text


class EnvList(CommaList):
    """A comma list of `platform:arch`, where either half may be absent."""

    separator = ", "

    def _parse(self, word: str) -> Value:
        platform, _, arch = word.partition(":")
        halves = {"platform": platform.strip(), "arch": arch.strip()}
        return tuple(halves.get(part.name) or None for part in self.parts)

    def _spell(self, value: Value) -> str:
        halves = {part.name: text or "" for part, text in zip(self.parts, value, strict=True)}
        return f"{halves['platform']}:{halves['arch']}".removesuffix(":") or ":"


class ApiList(Place):
    """The toolkit's functions. They share their tag with the driver's, which have a `level`."""

    is_for_driver = False

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        levels = (element.get("level", "").strip().lower() for element in elements)
        return [
            value if (level == "driver") == self.is_for_driver else None
            for value, level in zip(super().read(document, elements), levels, strict=True)
        ]

    def markup(self, value: Value) -> NewElement:
        return NewElement(self.tag, str(value), [("level", "driver")] if self.is_for_driver else [])


class DriverApiList(ApiList):
    """The driver's functions."""

    is_for_driver = True


class Minspec(Place):
    """The policy's lowest SM, written like `SM 2.0` or as the name of a card."""

    is_binding = False  # NVIDIA's own files list SMs below it.

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        texts = map(str, super().read(document, elements))
        # A number that was not respelled as an SM names a card, and must not pass for a version.
        return [f"GeForce {text}" if text.isdigit() else text.removeprefix("SM ") for text in texts]

    def markup(self, value: Value) -> NewElement:
        return super().markup(f"SM {value}")

    def rewrite(self, editor: Editor, element: Element, old: Value, new: Value) -> None:
        super().rewrite(editor, element, old, f"SM {new}")


class FalseMarker(Place):
    """An empty element whose presence means false."""

    when_absent = "true"

    def read(self, document: Document, elements: list[Element]) -> Sequence[Value | None]:
        return ["false"] * len(elements)

    def write(
        self, editor: Editor, elements: list[Element], new: Sequence[Value], renames: Renames
    ) -> list[Node]:
        return super().write(editor, elements, ["false"] if "false" in new else [], renames)

    def markup(self, value: Value) -> NewElement:
        return NewElement(self.tag)


class FlatLayout(Layout):
    """A layout whose children come in any order."""

    name = "flat"
    keeps_sorted_sm_list = False
    is_named_after_folder = False
    compiler_flag_paths = ("nvcc-compiler", "gcc-compiler", "recipe/cflags/flag")
    command_paths = ("qatests/qatest", "recipe/compilations/object/cmd")
    prose_tags = ("description", "keyconcepts", "keywords", "name", "scope")

    def insert(self, editor: Editor, root: Element, tag: str, nodes: Sequence[Node]) -> None:
        """Insert after the last element with this tag, or else before `type`, or else last."""
        if alike := root.findall(tag):
            editor.insert_after(alike[-1], nodes)
        elif (type_ := root.find("type")) is not None:
            editor.insert_before(type_, nodes)
        else:
            editor.append(root, nodes)


# The tag and the kind of place of each field that differs from the nested layout.
_OWN_PLACES: dict[str, tuple[str, type[Place]]] = {
    "cuda_api_list.driver": ("cudaapi", DriverApiList),
    "cuda_api_list.toolkit": ("cudaapi", ApiList),
    "includepaths": ("include-path", Place),
    "keyconcepts": ("keyconcepts", Place),
    "keywords": ("keywords", CommaList),
    "libraries": ("library", Place),
    "librarypaths": ("library-path", Place),
    "nsight_eclipse": ("no-nsight-eclipse", FalseMarker),
    "primary_file": ("primary-file", Place),
    "scopes": ("scope", CommaList),
    "supported_envs.env": ("supported-env", EnvList),
}


@cache
def flat_layout() -> Layout:
    """Return the flat layout: its own places, and those that it shares with the nested one."""
    declared = SCHEMAS["flat"].outline.children
    places = [
        kind(field, declared[tag], PLACES[field].parts, many=PLACES[field].many)
        for field, (tag, kind) in _OWN_PLACES.items()
    ]
    for field, nested in PLACES.items():
        top = declared.get(nested.top_tag)
        if top and not nested.container:
            places.append(Place(field, top, nested.parts, many=nested.many))
        elif top and nested.tag in top.children:
            inner = nested.declaration
            places.append(Place(field, inner, nested.parts, many=nested.many, container=top))
    return FlatLayout(SCHEMAS["flat"], [*places, _minspec()])


@cache
def _nested_with_minspec() -> Layout:
    """Return the nested layout with a place for `minspec`.

    Other flat elements in a nested file are just unknown content, but a policy must be obeyed.
    """
    return Layout(NESTED.schema, [*PLACES.values(), _minspec()])


def _minspec() -> Place:
    declaration = SCHEMAS["flat"].outline.children["minspec"]
    return Minspec(LOWEST, declaration, parts_of(declaration), many=False)


def detect_layout(children: Mapping[str, list[Element]]) -> tuple[Layout, bool]:
    """Return the layout that most of the root's children suggest, and whether they disagree."""
    nested_tags = NESTED.schema.outline.children.keys()
    lists = [element for tag in _LISTS_THAT_DIFFER for element in children.get(tag, ())]
    as_text = [element for element in lists if not len(element) and (element.text or "").strip()]
    if not as_text and children.keys() <= nested_tags:
        return NESTED, False

    flat_tags = SCHEMAS["flat"].outline.children.keys()
    as_children = [element for element in lists if len(element)]
    for_flat = len(as_text) + len(children.keys() & (flat_tags - nested_tags))
    for_nested = len(as_children) + len(children.keys() & (nested_tags - flat_tags))
    is_mixed = for_flat > 0 and for_nested > 0
    if for_flat > for_nested:
        return flat_layout(), is_mixed
    return _nested_with_minspec() if "minspec" in children else NESTED, is_mixed
