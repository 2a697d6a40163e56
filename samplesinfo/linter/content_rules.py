"""Rules on what a descriptor says, whatever it is about."""

import re
from collections.abc import Hashable, Iterator
from functools import partial
from xml.etree.ElementTree import Element

from samplesinfo.document.content import Content, own_text, text_of
from samplesinfo.document.editor import Editor
from samplesinfo.document.syntax import ENTITIES, forbidden_in
from samplesinfo.errors import quoted
from samplesinfo.layout.list_edits import Item
from samplesinfo.layout.place import Place
from samplesinfo.linter.rule import Fix, Problem, Rule
from samplesinfo.linter.subject import Subject
from samplesinfo.schema.validation import Misspelling, misspellings, schema_faults

_REPEATS_MATTER = ("cflags", "libraries", "postbuildevent", "qatests")
_COMMAND_LINES = ("event", "eventclean", "flag", "gcc-compiler", "nvcc-compiler", "qatest")
_AMPERSAND = r"(?:amp|#0*38|#x0*26);"
# A "]]" before it is taken along, as it must not meet a new ">" inside CDATA.
_ESCAPED = re.compile(
    rf"(\]\])?&({_AMPERSAND})*+(?:(lt|gt|quot|apos);|#([0-9]{{1,7}});|#x([0-9a-fA-F]{{1,6}});)?"
)


@Rule
def xml_syntax(_subject: Subject) -> Iterator[Problem]:
    """A file that cannot be parsed. It is reported whatever `select` says.

    Example:
        <title>Sort & Scan</title>
    """
    yield from ()  # A subject has been parsed. The engine reports the files that have not.


@Rule
def schema(subject: Subject) -> Iterator[Problem]:
    """An unknown element or attribute, a bad value, a missing or second single element, or
    stray text. Child order is no fault.

    Example:
        <titel>Box Blur</titel>
    """
    for fault in schema_faults(subject.document, subject.descriptor.layout.schema):
        yield Problem(fault.offset, fault.message)


@Rule
def spelling(subject: Subject) -> Iterator[Problem]:
    """A value whose meaning is clear but which NVIDIA's tools may not read: `SM_90`, `True`, a
    padded SM, or an empty `sm-arch`. The fix respells it, or removes it if it is empty.

    Example:
        <sm-arch>SM_90</sm-arch>
    """
    for wrong in misspellings(subject.document.root, subject.descriptor.layout.schema.outline):
        holds_more = wrong.attribute is None and (len(wrong.element) or wrong.element.attrib)
        can_fix = wrong.clean or not holds_more
        offset, message, _ = wrong.fault(subject.document)
        yield Problem(offset, message, partial(_respell, wrong) if can_fix else None)


def _respell(wrong: Misspelling, editor: Editor) -> None:
    if wrong.attribute:
        editor.set_attribute(wrong.element, wrong.attribute, wrong.clean or None)
    elif wrong.clean:
        editor.set_text(wrong.element, wrong.clean)
        editor.splice(*Content(editor.document, wrong.element).drop_padding())
    else:
        editor.remove(wrong.element)


@Rule
def double_escaped(subject: Subject) -> Iterator[Problem]:
    """Text that was escaped more than once, as lossy tools leave it. The fix writes the
    character that was meant. Flags and commands are left alone, and so is HTML that is escaped
    once inside CDATA.

    Example:
        <title>Sort &amp;amp; Scan</title>
    """
    if "&" not in subject.document.text:
        return
    for element in subject.document.root.iter():
        if "&" not in own_text(element):
            continue
        text = text_of(subject.document, element)
        if not _is_meant(element, text) and (found := _escapes(text)):
            start, end, meant = found[0]
            message = (
                f"<{element.tag}> has {quoted(text[start:end])}, which was escaped more than "
                f"once; it should read {meant!r}"
            )
            yield Problem(element, message, partial(_unescape, element, found))


def _is_meant(element: Element, text: str) -> bool:
    return element.tag in _COMMAND_LINES or ("</" in text and "&amp;amp;" not in text)


def _escapes(text: str) -> list[tuple[int, int, str]]:
    found = []
    for match in _ESCAPED.finditer(text):
        brackets, ampersand, name, decimal, hexadecimal = match.groups("")
        code = int(decimal or "0") or int(hexadecimal or "0", 16)
        # No tool escapes a plain letter, and unescaping one could spell a new entity.
        is_escape = code in b"<>\"'" if code < 0xA1 else code <= 0x10FFFF
        if name or (is_escape and not forbidden_in(chr(code))):
            found.append((*match.span(), brackets + (ENTITIES.get(name) or chr(code))))
        elif ampersand:
            found.append((match.start(), match.end(2), brackets + "&"))
    return found


def _unescape(element: Element, found: list[tuple[int, int, str]], editor: Editor) -> None:
    content = Content(editor.document, element)
    editor.splice(*(content.replace(*escape) for escape in found))


@Rule
def duplicate(subject: Subject) -> Iterator[Problem]:
    """An item equal to an earlier one in text, attributes and children. Flags, libraries and
    commands are left alone, since a repeat can matter there. The fix removes the later item.

    Example:
        <keywords>
          <keyword>CUDA</keyword>
          <keyword>CUDA</keyword>
        </keywords>
    """
    for field in subject.descriptor.fields():
        place = subject.descriptor.layout.places[field][0]
        if place.many and not field.startswith(_REPEATS_MATTER):
            items = subject.items(field)
            if len(dict(items)) < len(items):
                yield from _repeats(subject, place, items)


def _repeats(subject: Subject, place: Place, items: list[Item]) -> Iterator[Problem]:
    def rewrite_comma_list(editor: Editor) -> None:
        subject.descriptor.write(editor, {place.field: list(dict(items))})

    first: dict[Hashable, int] = {}
    for index, (value, element) in enumerate(items):
        key = (value, _markup(place, element)) if place.is_one_element_each else value
        if (earlier := first.setdefault(key, index)) == index:
            continue
        shown = value if isinstance(value, str) else " ".join(filter(None, value))
        line, _ = subject.document.lines.position(subject.document.start(items[earlier][1]))
        fix: Fix = (
            partial(Editor.remove, element=element)
            if place.is_one_element_each
            else rewrite_comma_list
        )
        message = f"{quoted(shown)} in <{element.tag}> is already on line {line}; remove the repeat"
        yield Problem(element, message, fix)


def _markup(place: Place, item: Element) -> Hashable:
    """All that an item holds besides its value's text, so that a fix loses nothing unknown."""
    stray = None if place.parts[0].kind == "text" else _stripped(item.text)
    inner = sorted(
        (node.tag, tuple(sorted(node.items())), _stripped(node.text), _stripped(node.tail))
        for child in item
        for node in child.iter()
    )
    return frozenset(item.items()), stray, tuple(inner)


def _stripped(text: str | None) -> str:
    return (text or "").strip()
