"""Lint rules on a descriptor's XML and values in general."""

import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

from samplesinfo.document.content import Content, own_text
from samplesinfo.document.directives import Directive
from samplesinfo.document.editor import Editor
from samplesinfo.document.syntax import ENTITIES, forbidden_in
from samplesinfo.errors import Fault, SamplesInfoError, ValidationError, quoted
from samplesinfo.layout.list_edits import Item
from samplesinfo.layout.place import Place
from samplesinfo.schema.validation import Misspelling, misspellings, schema_faults
from samplesinfo.text import unique
from samplesinfo.tools.lint.rule import named_rules, rule
from samplesinfo.tools.lint.subject import Subject

_MAY_REPEAT = (
    "cflags",
    "libraries",
    "postbuildevent.event",
    "postbuildevent.eventclean",
    "qatests",
)

_ESCAPED = re.compile(
    r"""
    (?P<brackets> \]\] )?  # rewritten too, so that CDATA never gains a bare ]]>
    & (?P<ampersands> (?: amp; | \#0*38; | \#x0*26; )*+ )
    (?: (?P<name> lt|gt|quot|apos ) ;
      | \# (?P<decimal> [0-9]{1,7} ) ;
      | \#x (?P<hex> [0-9a-fA-F]{1,6} ) ;
    )?
    """,
    re.VERBOSE,
)
_UNICODE_SPACE = re.compile(r"[^\S \t\r\n]")
_FIRST_ESCAPED_LETTER, _LAST_CHARACTER = 0xA1, 0x10FFFF


@rule()
def xml_syntax(_subject: Subject) -> Iterator[Fault]:
    """A file that cannot be parsed. It is reported whatever `select` says.

    Example:
        <title>Sort & Scan</title>
    """
    yield from ()  # Every subject was parsed. `Linter` reports the files that were not.


@rule(at_any_element=True)
def schema(subject: Subject) -> Iterator[Fault]:
    """What the XSD rejects, such as an unknown element or attribute, a bad value, a missing or
    second single element, or stray text. Child order is no fault. It also reports anything else
    that `load` would refuse, and a `samplesinfo:` comment that is not understood.

    Example:
        <titel>Box Blur</titel>
    """
    faults = schema_faults(subject.document, subject.layout.schema)
    yield from faults
    refusal = _refusal_by_load(subject)
    if refusal and all(fault.offset != refusal.offset for fault in faults):
        yield refusal
    for directive in subject.directives.all:
        if advice := misunderstanding(directive):
            yield Fault(directive.comment.start(), f"this comment is not understood: {advice}")


def _refusal_by_load(subject: Subject) -> Fault | None:
    """Return what `load` would raise for, in the two cases where the XSD may not see it.

    A field can be given in two ways at once, as in `<keywords>a<keyword>b</keyword></keywords>`.
    And a value can be blank but for a no-break space or the like, which XSD counts as text.
    """
    document = subject.document
    text = "".join(document.root.itertext())
    has_unicode_space = not text.isascii() and _UNICODE_SPACE.search(text)
    if not has_unicode_space and not subject.descriptor.has_rival_places():
        return None
    from samplesinfo.codec import decode  # It needs xmlschema, which is slow to import.

    try:
        decode(document.data, None)
    except ValidationError as error:
        return Fault(document.lines.offset(error.line or 1, error.column or 1), error.message)
    return None


def misunderstanding(directive: Directive) -> str | None:
    """Return advice for a directive that is malformed or misplaced, or None if it is fine."""
    if directive.verb is None or not directive.rules:
        return "write 'samplesinfo: ignore RULE' or 'samplesinfo: ignore-file RULE'"
    if not directive.covers:
        return "put it after the element's tag, on the same line"
    try:
        named_rules(directive.rules)
    except SamplesInfoError as error:
        return error.message
    return None


@rule(at_any_element=True)
def spelling(subject: Subject) -> Iterator[Fault]:
    """A value whose meaning is clear but which NVIDIA's tools may not read: `SM_90`, `True`, a
    padded SM, or an empty `sm-arch`. The fix respells it, or removes it if it is empty.

    Example:
        <sm-arch>SM_90</sm-arch>
    """
    for wrong in misspellings(subject.document.root, subject.layout.schema.outline):
        holds_more = wrong.attribute is None and (len(wrong.element) or wrong.element.attrib)
        fix = partial(_respell, subject.editor, wrong) if wrong.clean or not holds_more else None
        yield wrong.fault(subject.document)._replace(fix=fix)


def _respell(editor: Editor, wrong: Misspelling) -> None:
    if wrong.attribute:
        editor.set_attribute(wrong.element, wrong.attribute, wrong.clean or None)
    elif wrong.clean:
        editor.set_text(wrong.element, wrong.clean)
        editor.splice(*Content(editor.document, wrong.element).drop_padding())
    else:
        editor.remove(wrong.element)


class _Escape(NamedTuple):
    """An entity or character reference in a parsed value, and the text that was meant."""

    start: int
    end: int
    meant: str
    is_repeated: bool
    """Whether the value is still escaped more than once after parsing, as in `&amp;lt;`."""


@rule(at_any_element=True)
def double_escaped(subject: Subject) -> Iterator[Fault]:
    """Text that was escaped more than once, as lossy tools leave it. In titles, descriptions and
    keywords, the fix writes the character that was meant. One `&lt;` in CDATA or in a file's name
    may be meant, and is no finding. Flags and commands are left alone.

    Example:
        <title>Sort &amp;amp; Scan</title>
    """
    document = subject.document
    if b"&" not in document.data:
        return
    commands = {*subject.descriptor.compiler_flags(), *subject.descriptor.commands()}
    for element in document.root.iter():
        if "&" not in own_text(element) or element in commands:
            continue
        content, is_prose = Content(document, element), element.tag in subject.layout.prose_tags
        is_html = "</" in content.value and "&amp;amp;" not in content.value
        escapes = [
            escape
            for escape in _escapes(content.value)
            if escape.is_repeated or (is_prose and not content.is_in_cdata(escape.end - 1))
        ]
        if escapes and not is_html:
            first = escapes[0]
            message = (
                f"<{element.tag}> has {quoted(content.value[first.start : first.end])}, which was "
                f"escaped more than once; it should read {first.meant!r}"
            )
            fix = partial(_unescape, subject.editor, content, escapes) if is_prose else None
            yield subject.fault(element, message, fix)


def _escapes(text: str) -> Iterator[_Escape]:
    for match in _ESCAPED.finditer(text):
        brackets, layers = match["brackets"] or "", match["ampersands"].count(";")
        if character := _escaped_character(match):
            yield _Escape(*match.span(), brackets + character, is_repeated=layers > 0)
        elif layers:
            yield _Escape(match.start(), match.end("ampersands"), f"{brackets}&", layers > 1)


def _escaped_character(match: re.Match[str]) -> str | None:
    """Return the character that a match of `_ESCAPED` stands for, if a tool may have escaped it."""
    if match["name"]:
        return ENTITIES[match["name"]]
    code = int(match["decimal"] or "0") or int(match["hex"] or "0", 16)
    # No tool escapes a plain letter, and unescaping one could spell a new entity.
    is_escape = code in b"<>\"'" if code < _FIRST_ESCAPED_LETTER else code <= _LAST_CHARACTER
    return chr(code) if is_escape and not forbidden_in(chr(code)) else None


def _unescape(editor: Editor, content: Content, escapes: list[_Escape]) -> None:
    editor.splice(*(content.replace(each.start, each.end, each.meant) for each in escapes))


@rule(at_any_element=True)
def duplicate(subject: Subject) -> Iterator[Fault]:
    """An item equal to an earlier one in text, attributes and children. Flags, libraries and
    commands are left alone, since a repeat can matter there. The fix removes the later item.

    Example:
        <keywords>
          <keyword>CUDA</keyword>
          <keyword>CUDA</keyword>
        </keywords>
    """
    for field in subject.descriptor.fields():
        if not subject.layout.places[field][0].many or field in _MAY_REPEAT:
            continue
        with suppress(ValidationError):  # The schema rule reports an ambiguous field.
            place, elements = subject.descriptor.locate(field)
            if len(elements) > 1 or not place.is_one_element_each:
                values = place.values(subject.document, elements)
                if len(set(values)) < len(values):
                    yield from _repeats(subject, place, subject.items(field))


def _repeats(subject: Subject, place: Place, items: list[Item]) -> Iterator[Fault]:
    """Yield a fault for each item that equals an earlier one."""
    without_repeats = {place.field: unique(value for value, _ in items)}
    rewrite_list = partial(subject.descriptor.write, subject.editor, without_repeats)
    first: dict[Hashable, int] = {}
    for index, (value, element) in enumerate(items):
        key = (value, _other_content(place, element)) if place.is_one_element_each else value
        earlier = first.setdefault(key, index)
        if earlier == index:
            continue
        shown = value if isinstance(value, str) else " ".join(filter(None, value))
        _, earlier_element = items[earlier]
        line = subject.lines.line(subject.document.start(earlier_element))
        message = f"{quoted(shown)} in <{element.tag}> is already on line {line}; remove the repeat"
        remove = partial(subject.editor.remove, element)
        yield subject.fault(element, message, remove if place.is_one_element_each else rewrite_list)


def _other_content(place: Place, item: Element) -> Hashable:
    """Return a key for all that an item holds besides its text.

    Items that differ in unknown attributes or children are no duplicates.
    """
    stray = None if place.has_text else _stripped(item.text)
    inner = sorted(
        (node.tag, tuple(sorted(node.items())), _stripped(node.text), _stripped(node.tail))
        for child in item
        for node in child.iter()
    )
    return frozenset(item.items()), stray, tuple(inner)


def _stripped(text: str | None) -> str:
    return (text or "").strip()
