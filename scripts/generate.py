"""Write what derives from other files: the XSDs, the fields' descriptions and the lint rules'.

It stops with a message where the schemas hold something that the package cannot handle.
"""

import ast
import contextlib
import inspect
import re
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

_BLOCK = re.compile(
    r"""
    ^(Settings|Example|Makefile):\n
    ((?:[ ]{4}.*\n?)+)  # its indented lines
    """,
    re.VERBOSE | re.MULTILINE,
)
_FILES = {
    "Settings": ("samplesinfo.toml", "toml"),
    "Example": ("NsightEclipse.xml", "xml"),
    "Makefile": ("Makefile", "make"),
}
_RULES_INTRODUCTION = """\
<!-- Generated from the rules' docstrings by scripts/generate.py. -->

# Lint rules

Each example shows lines inside `<entry>`, and what the rule says of them.
[Lint](lint.md) tells how to choose rules and how to silence one.
"""
_FIELDS_INTRODUCTION = """\
<!-- Generated from schemas/SamplesInfo.dtd by scripts/generate.py. -->

# Fields

These are the attributes of [`Entry`](library.md#entry), and the names that `list` and `edit` take.
Only `name` is required. An absent value is `None`, and an absent list is `[]`.
"""
# A scope is one text in the DTD, so that has no sentences for its two parts.
_SCOPE_SENTENCES = {
    "level": "The number before the colon, such as the 3 in 3:Linear Algebra.",
    "topic": "The text after the colon.",
}
_ATTRIBUTES_HEADING = "\n\n    Attributes:\n"


def generated_files() -> Iterator[tuple[Path, bytes]]:
    """Yield each path and its content. Write each before taking the next, which may read it."""
    from samplesinfo import dtd2xsd

    for dtd in sorted((ROOT / "schemas").glob("*.dtd")):
        yield dtd.with_suffix(".xsd"), dtd2xsd(dtd)
    sentences = _sentences()
    yield ROOT / "samplesinfo/model.py", _model_with_docstrings(sentences).encode()
    yield ROOT / "docs/fields.md", _fields_page(sentences).encode()
    yield ROOT / "docs/rules.md", _rules_page().encode()


def _sentences() -> dict[type, dict[str, str]]:
    """Return the DTD's sentence for each field of each dataclass in the model."""
    from samplesinfo import Entry, Scope, xml_schema
    from samplesinfo.layout.flat import flat_layout
    from samplesinfo.layout.nested import PLACES
    from samplesinfo.reflect import fields_of
    from samplesinfo.values import field_codecs

    flat_layout()
    _check_model()
    elements = xml_schema().elements
    sentences: dict[type, dict[str, str]] = {Entry: {}}

    def note(cls: type, name: str, component: object) -> None:
        sentence = component.annotation or f"`{component.name}` in the DTD."
        sentences.setdefault(cls, {}).setdefault(name, str(sentence))

    for name, place in PLACES.items():
        codec = field_codecs()[name]
        note(Entry, codec.group or name, elements[place.top_tag])
        if codec.group:
            note(fields_of(Entry)[codec.group].item_type, codec.attribute, elements[place.tag])
        for part, scalar in [] if place.is_plain else zip(place.parts, codec.scalars, strict=True):
            owner = elements[place.tag].attributes if part.kind == "attribute" else elements
            note(codec.field.item_type, scalar.field.name, owner[part.name])
    sentences[Scope] = _SCOPE_SENTENCES
    return sentences


def _check_model() -> None:
    """Exit with a message if the DTD and the dataclasses do not match."""
    from samplesinfo import Entry
    from samplesinfo.layout.nested import PLACES, field_name
    from samplesinfo.reflect import fields_of, leaf_fields

    leaves = leaf_fields(Entry)
    for name in leaves.keys() ^ PLACES.keys():
        sys.exit(f"{name} is in only one of the DTD and samplesinfo/model.py; add it to the other")
    for name, place in PLACES.items():
        field = leaves[name]
        if field.many != place.many:
            sys.exit(f"{name} repeats in only one of the DTD and samplesinfo/model.py")
        for child in place.declaration.children.values():
            if child.repeats or child.children or child.attributes or not child.datatype:
                sys.exit(f"<{child.tag}> is a part of an item, and so must be one plain text")
        if place.container and (
            place.container.repeats or place.container.datatype or place.container.attributes
        ):
            sys.exit(f"<{place.top_tag}> holds fields, and so cannot repeat or hold anything else")
        members = fields_of(field.item_type) if field.is_record else {}
        named = [field_name(part.name) for part in place.parts if part.kind != "text"]
        if not place.parts or not set(named) <= members.keys():
            sys.exit(f"{name}: <{place.tag}> needs text, or a dataclass with a field for each part")


def _model_with_docstrings(sentences: dict[type, dict[str, str]]) -> str:
    source = (ROOT / "samplesinfo/model.py").read_text("utf-8")
    by_name = {cls.__name__: fields for cls, fields in sentences.items()}
    for node in ast.parse(source).body:
        if isinstance(node, ast.ClassDef) and node.name in by_name:
            old = ast.get_docstring(node, clean=False)
            summary = old.partition(_ATTRIBUTES_HEADING)[0].rstrip()
            lines = "\n".join(
                textwrap.fill(
                    f"{name}: {sentence}", 100, initial_indent=" " * 8, subsequent_indent=" " * 12
                )
                for name, sentence in by_name[node.name].items()
            )
            source = source.replace(
                f'"""{old}"""', f'"""{summary}{_ATTRIBUTES_HEADING}{lines}\n    """'
            )
    return source


def _fields_page(sentences: dict[type, dict[str, str]]) -> str:
    from samplesinfo.reflect import fields_of

    sections = [_FIELDS_INTRODUCTION]
    for cls, described in sentences.items():
        rows = "".join(
            f"| `{name}` | {_type_of(fields_of(cls)[name])} | {sentence} |\n"
            for name, sentence in described.items()
        )
        sections.append(f"## {cls.__name__}\n\n| Field | Type | Meaning |\n|---|---|---|\n{rows}")
    return "\n".join(sections)


def _type_of(field: object) -> str:
    name = field.item_type.__name__ if field.item_type else ""
    options = [f"`{name}`"] if name else []
    shown = " or ".join([*options, *(f'`"{word}"`' for word in field.words)])
    return f"list of {shown}" if field.many else shown


def _rules_page() -> str:
    from samplesinfo.tools.lint.rule import RULES

    sections = [
        _section(name, inspect.cleandoc(RULES[name].check.__doc__)) for name in sorted(RULES)
    ]
    return "\n".join([_RULES_INTRODUCTION, *sections])


def _section(rule: str, doc: str) -> str:
    blocks = {label: textwrap.dedent(text).strip() for label, text in _BLOCK.findall(doc)}
    shown = [(_FILES[label][1], text) for label, text in blocks.items()]
    shown.append(("text", "\n".join(_findings(rule, blocks))))
    fenced = "".join(f"\n```{language}\n{text}\n```\n" for language, text in shown)
    return f"## {rule}\n\n{_BLOCK.sub('', doc).strip()}\n{fenced}"


def _findings(rule: str, blocks: dict[str, str]) -> list[str]:
    """Return the messages that lint gives for a rule's example."""
    from samplesinfo import lint

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "boxBlur")
        folder.mkdir()
        for label, text in blocks.items():
            if label == "Example":
                name = "" if "<name>" in text else "<name>boxBlur</name>"
                text = f"<entry>{name}{text}</entry>"
            (folder / _FILES[label][0]).write_text(text, encoding="utf-8")
        with contextlib.chdir(folder):
            findings = lint(select=rule)
    return [finding.message for finding in findings if finding.rule == rule]


if __name__ == "__main__":
    from samplesinfo import SamplesInfoError

    try:
        for path, content in generated_files():
            path.write_bytes(content)
    except SamplesInfoError as error:
        sys.exit(str(error))
