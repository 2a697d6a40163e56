"""Say in plain words, each at its place, what is wrong with a document that the XSD rejects.

A validator's own errors cannot be shown as they come: libxml2 stops at a parent's first fault,
xmlschema misses a second `title` after an unknown child, and both count child order as a fault.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from samplesinfo.document.content import own_text, stray_text, text_of
from samplesinfo.document.source import Document
from samplesinfo.document.syntax import WHITESPACE
from samplesinfo.errors import Fault, ValidationError, closest, quoted
from samplesinfo.schema.compiled import Schema, SimpleType
from samplesinfo.schema.outline import Declaration
from samplesinfo.schema.spelling import Datatype

STRAY_TEXT = "stray text"
_MOST_SUGGESTIONS = 200  # Each costs a fuzzy search, and past this many nobody reads them.


def missing(tag: str) -> str:
    return f"<{tag}> is missing; add it"


def second(tag: str) -> str:
    return f"a second <{tag}>, where only one is allowed; merge them or remove one"


def rivals(tag: str, other: str) -> str:
    return f"<{tag}> and <{other}> set the same thing; keep only one"


class TidyCopy:
    """A document as the validator sees it: children in order, and clear misspellings set aside."""

    def __init__(self, document: Document, schema: Schema) -> None:
        self.document = document
        self.schema = schema
        self.originals: dict[Element, Element] = {}
        self.root = self._copy(document.root, schema.outline)

    def _copy(self, original: Element, declaration: Declaration | None) -> Element:
        copy = Element(original.tag, original.attrib)
        self.originals[copy] = original
        if declaration is None:
            return copy
        for name, datatype in declaration.attributes.items():
            if name in copy.attrib and not datatype.is_free_text:
                copy.set(name, datatype.clean(copy.attrib[name].strip()))
                if not copy.get(name):
                    del copy.attrib[name]
        if declaration.datatype and not declaration.datatype.is_free_text:
            copy.text = declaration.datatype.clean(text_of(self.document, original))
        else:
            copy.text = own_text(original)
        copy.extend(self._children(original, declaration))
        return copy

    def _children(self, parent: Element, declaration: Declaration) -> Iterator[Element]:
        by_tag: dict[str, list[Element]] = {tag: [] for tag in declaration.children}
        for child in parent:
            by_tag.setdefault(child.tag, []).append(child)
        for tag, children in by_tag.items():
            inner = declaration.children.get(tag)
            for child in children:
                copy = self._copy(child, inner)
                is_one_too_many = inner and not inner.repeats and len(children) > 1
                if is_one_too_many or not _reads_as_absent(copy, inner):
                    yield copy


def _reads_as_absent(copy: Element, declaration: Declaration | None) -> bool:
    datatype = declaration.datatype if declaration else None
    is_empty = not (copy.text or copy.attrib or len(copy))
    return is_empty and datatype is not None and not datatype.is_free_text


class Explanation:
    """The faults that we have words for. Each is taken out of the copy, to show what else is."""

    def __init__(self, tidy: TidyCopy) -> None:
        self.faults: list[Fault] = []
        self.incomplete: set[Element] = set()
        """Elements of the copy that lack something, as one of `faults` says already."""
        self._tidy = tidy
        self._document = tidy.document
        self._types: dict[tuple[str, str | None], SimpleType] = {}
        self._element(tidy.root, tidy.schema.outline)

    def _fault(self, copy: Element, message: str) -> None:
        self.faults.append(Fault(self._document.start(self._tidy.originals[copy]), message))

    def _element(self, copy: Element, declaration: Declaration) -> bool:
        """False if its text is refused."""
        self._attributes(copy, declaration)
        self._alternatives(copy, declaration)
        self._children(copy, declaration)
        if declaration.datatype is None:
            self._stray_text(copy)
            return True
        text = copy.text or ""
        if refusal := self._refusal(text, declaration.datatype, copy.tag, None):
            self._fault(copy, f"<{copy.tag}>: {refusal}" if text else _empty(copy.tag))
        return not refusal

    def _children(self, parent: Element, declaration: Declaration) -> None:
        seen, kept = set(), []
        for child in parent:
            inner = declaration.children.get(child.tag)
            if inner is None:
                self._fault(child, self._unknown("element", child.tag, parent, declaration))
                continue
            is_second = child.tag in seen and not inner.repeats
            if is_second:
                self._fault(child, second(child.tag))
            if self._element(child, inner) and not is_second:
                kept.append(child)
            seen.add(child.tag)
        parent[:] = kept

        for tag, inner in declaration.children.items():
            if inner.required and parent.find(tag) is None:
                self.incomplete.add(parent)
                if tag not in seen:
                    self._missing(parent, tag)

    def _missing(self, parent: Element, tag: str) -> None:
        empty = self._tidy.originals[parent].find(tag)
        if empty is None:
            self._fault(parent, missing(tag))
        else:
            self.faults.append(Fault(self._document.start(empty), _empty(tag)))

    def _alternatives(self, copy: Element, declaration: Declaration) -> None:
        for paths in declaration.alternatives:
            found = [element for path in paths for element in copy.findall(path)]
            for extra in found[1:]:
                tag, first_tag = extra.tag, found[0].tag
                self._fault(extra, second(tag) if tag == first_tag else rivals(tag, first_tag))
            if extras := set(found[1:]):
                for parent in list(copy.iter()):
                    parent[:] = [child for child in parent if child not in extras]

    def _stray_text(self, copy: Element) -> None:
        if copy.text and copy.text.strip(WHITESPACE):
            for offset, text in stray_text(self._document, self._tidy.originals[copy]):
                message = f"{STRAY_TEXT} {quoted(text)} in <{copy.tag}>; remove it"
                self.faults.append(Fault(offset, message))
            copy.text = None

    def _attributes(self, copy: Element, declaration: Declaration) -> None:
        for name in declaration.required_attributes:
            if name not in copy.attrib:
                self._fault(copy, f"<{copy.tag}> lacks the attribute {name!r}; add it")
                self.incomplete.add(copy)
        for attribute in self._document.attributes(self._tidy.originals[copy]):
            name = attribute["name"]
            if message := self._attribute_fault(copy, name, declaration):
                self.faults.append(Fault(attribute.start("name"), message))
                del copy.attrib[name]
                if name in declaration.required_attributes:
                    self.incomplete.add(copy)

    def _attribute_fault(self, copy: Element, name: str, declaration: Declaration) -> str | None:
        is_for_validators = name.startswith(("xmlns:", "xsi:"))
        if name not in copy.attrib or is_for_validators or (name, copy.get(name)) == ("xmlns", ""):
            return None
        if name not in declaration.attributes:
            return self._unknown("attribute", name, copy, declaration)
        refusal = self._refusal(copy.attrib[name], declaration.attributes[name], copy.tag, name)
        return f"{name}: {refusal}" if refusal else None

    def _refusal(self, text: str, datatype: Datatype, tag: str, name: str | None) -> str | None:
        if datatype.is_free_text:
            return None
        if (tag, name) not in self._types:
            self._types[tag, name] = SimpleType(self._tidy.schema, datatype, tag, name)
        try:
            self._types[tag, name].decode(text)
        except ValidationError as error:
            return error.message
        return None

    def _unknown(self, kind: str, name: str, parent: Element, declaration: Declaration) -> str:
        known = declaration.children if kind == "element" else declaration.attributes
        show = "<{}>".format if kind == "element" else repr
        guess = closest(name, known) if len(self.faults) < _MOST_SUGGESTIONS else None
        advice = f"did you mean {show(guess)}?" if guess else "remove it"
        return f"unknown {kind} {show(name[:100])} in <{parent.tag}>; {advice}"


def _empty(tag: str) -> str:
    return f"<{tag}> is empty; fill it in"
