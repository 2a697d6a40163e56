"""Say in plain words what is wrong with a document that the XSD rejects, and where.

A validator's own errors will not do. libxml2 stops at a parent's first fault, xmlschema misses a
second `title` after an unknown child, and both count child order as a fault.
"""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from samplesinfo.document.content import own_text, stray_text, text_of
from samplesinfo.document.source import Document
from samplesinfo.document.syntax import WHITESPACE
from samplesinfo.errors import Fault, FaultKind, ValidationError, closest, quoted
from samplesinfo.schema.compiled import Schema, SimpleType
from samplesinfo.schema.outline import Declaration
from samplesinfo.schema.spelling import Datatype

_MOST_SUGGESTIONS = 200  # Each costs a fuzzy search, and past this many nobody reads them.


def missing(tag: str) -> str:
    return f"<{tag}> is missing; add it"


def second(tag: str) -> str:
    return f"a second <{tag}>, where only one is allowed; merge them or remove one"


def rivals(tag: str, other: str) -> str:
    return f"<{tag}> and <{other}> set the same thing; keep only one"


class TidyCopy:
    """A copy of a document for the validator, with children in order and misspellings put right."""

    def __init__(self, document: Document, schema: Schema) -> None:
        self.document = document
        self.schema = schema
        self.originals: dict[Element, Element] = {}
        """The document's own element for each element of the copy."""
        self.root = self._copy(document.root, schema.outline)

    def _copy(self, original: Element, declaration: Declaration | None) -> Element:
        """Return a tidy copy of an element. An undeclared one is copied without its content."""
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
        copy.extend(self._copy_children(original, declaration))
        return copy

    def _copy_children(self, parent: Element, declaration: Declaration) -> Iterator[Element]:
        """Yield copies of the children in the schema's order, with unknown ones last."""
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
    """Return whether the element is like `<sm-arch/>`: typed, and with nothing in it."""
    datatype = declaration.datatype if declaration else None
    is_empty = not (copy.text or copy.attrib or len(copy))
    return is_empty and datatype is not None and not datatype.is_free_text


class Explanation:
    """The faults of a tidy copy that we can put in our own words.

    Each faulty part is removed from the copy, so that the validator can then find what is left.
    """

    def __init__(self, tidy: TidyCopy) -> None:
        self.faults: list[Fault] = []
        self.incomplete: set[Element] = set()
        """The elements of the copy that lack a child or an attribute, as `faults` says."""
        self._tidy = tidy
        self._document = tidy.document
        self._types: dict[tuple[str, str | None], SimpleType] = {}
        self._check_element(tidy.root, tidy.schema.outline)

    def _report(self, copy: Element, message: str, kind: FaultKind = FaultKind.INVALID) -> None:
        offset = self._document.start(self._tidy.originals[copy])
        self.faults.append(Fault(offset, message, kind=kind))

    def _check_element(self, copy: Element, declaration: Declaration) -> bool:
        """Report the faults in and below an element, and return whether its own text is valid."""
        self._check_attributes(copy, declaration)
        self._check_alternatives(copy, declaration)
        self._check_children(copy, declaration)
        if declaration.datatype is None:
            self._check_stray_text(copy)
            return True
        text = copy.text or ""
        if refusal := self._refusal(text, declaration.datatype, copy.tag, None):
            self._report(copy, f"<{copy.tag}>: {refusal}" if text else _empty(copy.tag))
        return not refusal

    def _check_children(self, parent: Element, declaration: Declaration) -> None:
        """Report unknown, repeated and missing children, and the faults inside the others."""
        seen, kept = set(), []
        for child in parent:
            inner = declaration.children.get(child.tag)
            if inner is None:
                advice = self._advice(child.tag, declaration.children, "<{}>")
                message = f"unknown element <{child.tag[:100]}> in <{parent.tag}>; {advice}"
                self._report(child, message, FaultKind.UNKNOWN_CONTENT)
                continue
            is_second = child.tag in seen and not inner.repeats
            if is_second:
                self._report(child, second(child.tag))
            if self._check_element(child, inner) and not is_second:
                kept.append(child)
            seen.add(child.tag)
        parent[:] = kept

        for tag, inner in declaration.children.items():
            if inner.required and parent.find(tag) is None:
                self.incomplete.add(parent)
                if tag not in seen:
                    self._report_missing(parent, tag)

    def _report_missing(self, parent: Element, tag: str) -> None:
        empty = self._tidy.originals[parent].find(tag)
        if empty is None:
            self._report(parent, missing(tag))
        else:
            self.faults.append(Fault(self._document.start(empty), _empty(tag)))

    def _check_alternatives(self, copy: Element, declaration: Declaration) -> None:
        for paths in declaration.alternatives:
            found = [element for path in paths for element in copy.findall(path)]
            for extra in found[1:]:
                tag, first_tag = extra.tag, found[0].tag
                self._report(extra, second(tag) if tag == first_tag else rivals(tag, first_tag))
            if extras := set(found[1:]):
                for parent in list(copy.iter()):
                    parent[:] = [child for child in parent if child not in extras]

    def _check_stray_text(self, copy: Element) -> None:
        if copy.text and copy.text.strip(WHITESPACE):
            for offset, text in stray_text(self._document, self._tidy.originals[copy]):
                message = f"stray text {quoted(text)} in <{copy.tag}>; remove it"
                self.faults.append(Fault(offset, message, kind=FaultKind.UNKNOWN_CONTENT))
            copy.text = None

    def _check_attributes(self, copy: Element, declaration: Declaration) -> None:
        for name in declaration.required_attributes:
            if name not in copy.attrib:
                self._report(copy, f"<{copy.tag}> lacks the attribute {name!r}; add it")
                self.incomplete.add(copy)
        for attribute in self._document.attributes(self._tidy.originals[copy]):
            name = attribute["name"]
            if fault := self._attribute_fault(copy, name, attribute.start("name"), declaration):
                self.faults.append(fault)
                del copy.attrib[name]
                if name in declaration.required_attributes:
                    self.incomplete.add(copy)

    def _attribute_fault(
        self, copy: Element, name: str, offset: int, declaration: Declaration
    ) -> Fault | None:
        is_for_validators = name.startswith(("xmlns:", "xsi:"))
        if name not in copy.attrib or is_for_validators or (name, copy.get(name)) == ("xmlns", ""):
            return None
        if name not in declaration.attributes:
            advice = self._advice(name, declaration.attributes, "'{}'")
            message = f"unknown attribute {name[:100]!r} in <{copy.tag}>; {advice}"
            return Fault(offset, message, kind=FaultKind.UNKNOWN_CONTENT)
        refusal = self._refusal(copy.attrib[name], declaration.attributes[name], copy.tag, name)
        return Fault(offset, f"{name}: {refusal}") if refusal else None

    def _refusal(self, text: str, datatype: Datatype, tag: str, name: str | None) -> str | None:
        """Return why the schema refuses an element's text or its attribute `name`, or None."""
        if datatype.is_free_text:
            return None
        if (tag, name) not in self._types:
            self._types[tag, name] = SimpleType(self._tidy.schema, datatype, tag, name)
        try:
            self._types[tag, name].decode(text)
        except ValidationError as error:
            return error.message
        return None

    def _advice(self, name: str, known: Iterable[str], template: str) -> str:
        """Return what to do about an unknown name. `template` formats a known one."""
        guess = closest(name, known) if len(self.faults) < _MOST_SUGGESTIONS else None
        return f"did you mean {template.format(guess)}?" if guess else "remove it"


def _empty(tag: str) -> str:
    return f"<{tag}> is empty; fill it in"
