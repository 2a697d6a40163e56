"""An account of both layouts that shares no code with the product's, to check it against."""

import dataclasses
import re
from typing import NamedTuple
from xml.parsers import expat

from lxml import etree

from samplesinfo import Entry, Env, Scope, SmArch, StaticLibrary


class Node(NamedTuple):
    tag: str
    attributes: dict
    content: str | list


_ITEM_TAGS = {
    "additional_preprocessor": "preprocessor",
    "cflags": "flag",
    "cleanextras": "clean",
    "compilations": "static",
    "files": "file",
    "includepaths": "path",
    "keyconcepts": "concept",
    "keywords": "keyword",
    "libraries": "library",
    "librarypaths": "path",
    "qatests": "qatest",
    "required_dependencies": "dependency",
    "scopes": "scope",
}
_GROUPS = [
    "cuda_api_list",
    "postbuildevent",
    "sources",
    "supported_envs",
    "supported_sm_architectures",
]
_FLAT_TAGS = {
    "cuda_api_list": "cudaapi",
    "includepaths": "include-path",
    "keyconcepts": "keyconcepts",
    "keywords": "keywords",
    "libraries": "library",
    "librarypaths": "library-path",
    "nsight_eclipse": "no-nsight-eclipse",
    "primary_file": "primary-file",
    "scopes": "scope",
    "supported_envs": "supported-env",
}
COMMA_LISTS = ("keywords", "scope", "supported-env")

FIELDS = [field.name for field in dataclasses.fields(Entry) if field.compare]
FLAT_FIELDS = [
    *_FLAT_TAGS,
    *["description", "devicecompilation", "files", "name", "qatests", "required_dependencies"],
    *["sm_archs", "supported_sm_architectures", "type", "whitepaper"],
]


def tag_of(field, flat):
    return "sm-arch" if field == "sm_archs" else _FLAT_TAGS.get(field, field) if flat else field


def nodes_of(field, value, flat):
    """The children of the root that hold one field."""
    if flat and field in _FLAT_TAGS:
        return _flat_nodes(_FLAT_TAGS[field], value)
    if field in _ITEM_TAGS:
        return [Node(field, {}, _nodes(_ITEM_TAGS[field], value))] if value else []
    if field in _GROUPS:
        return [node for node in [Node(field, {}, _children(value))] if node.content]
    return _nodes(tag_of(field, flat), value)


def _flat_nodes(tag, value):
    if tag == "cudaapi":
        driver = [Node(tag, {"level": "driver"}, name) for name in value.driver]
        return driver + _nodes(tag, value.toolkit)
    if tag == "no-nsight-eclipse":
        return [Node(tag, {}, "")] if value is False else []
    if tag == "supported-env":
        value = [f"{e.platform or ''}:{e.arch or ''}".removesuffix(":") for e in value.env]
    if tag in COMMA_LISTS:
        value = ",".join(_text(tag, item) for item in value) or None
    return _nodes(tag, value)


def _nodes(tag, value):
    items = value if isinstance(value, list) else [] if value is None else [value]
    return [_node(tag, item) for item in items]


def _node(tag, item):
    if isinstance(item, Env | StaticLibrary):
        return Node(tag, {}, _children(item))
    if isinstance(item, Scope) or not dataclasses.is_dataclass(item):
        return Node(tag, {}, _text(tag, item))
    (_, text), *others = _members(item)
    return Node(tag, {name: _text(name, v) for name, v in others if v is not None}, text)


def _members(record):
    return [(f.name.rstrip("_"), getattr(record, f.name)) for f in dataclasses.fields(record)]


def _children(record):
    return [node for name, value in _members(record) for node in _nodes(name, value)]


def _text(tag, value):
    if isinstance(value, Scope):
        return f"{value.level}:{value.topic}"
    if isinstance(value, SmArch) and tag != "sm-arch":
        return f"{value[2:-1]}.{value[-1]}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def read_with_lxml(data, tag):
    """The root's children with this tag, as libxml2 reads them, less the unknown content."""

    def read(element):
        children = [read(child) for child in element.iterchildren("{*}*") if child.tag != "x-own"]
        attributes = {name: text for name, text in element.items() if name != "x-own"}
        text = "".join(element.xpath("text()")).replace("stray", "")
        return Node(element.tag, attributes, children or text)

    return [read(child) for child in etree.fromstring(data).iterchildren(tag)]


def comparable(nodes, flat):
    """Without padding or empty containers, and with unlike siblings in one order."""
    plain = []
    for tag, attributes, content in nodes:
        if isinstance(content, list):
            content = comparable(content, flat=False)
        elif flat and tag in COMMA_LISTS:
            content = ",".join(filter(None, map(str.strip, content.split(","))))
        else:
            content = content.strip(" \t\r\n")
        if content or tag == "no-nsight-eclipse":
            plain.append(Node(tag, attributes, content))
    return sorted(plain, key=lambda n: (n.tag, n.tag == "cudaapi" and not n.attributes))


def outside(text, tags):
    """The text without the root's children that have these tags, their comments and their lines."""
    data = text.encode()
    parser = expat.ParserCreate("UTF-8")
    starts, cuts = [], []

    def end(tag):
        start = starts.pop()
        if len(starts) == 1 and tag in tags:
            empty = re.compile(rb"<[^<>\"']*(?:(?:\"[^\"]*\"|'[^']*')[^<>\"']*)*/>").match(
                data, start
            )
            cuts.append(
                (start, empty.end() if empty else data.index(b">", parser.CurrentByteIndex) + 1)
            )

    parser.StartElementHandler = lambda *_: starts.append(parser.CurrentByteIndex)
    parser.EndElementHandler = end
    parser.Parse(data, True)
    for start, stop in reversed(cuts):
        data = data[:start] + b"\0" + data[stop:]
    data = re.sub(rb"(?<=[\r\n])[ \t]*\0(?:[ \t\0]|<!--[^\r\n]*?-->)*(?:\r\n?|\n)", b"", data)
    return re.sub(rb"\0(?:[ \t]*<!--[^\r\n]*?-->)*", b"", data).decode()
