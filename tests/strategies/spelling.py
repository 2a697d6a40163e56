"""Write a descriptor in any of the ways that people and their tools do."""

import random
from dataclasses import dataclass

from tests.support.reference import COMMA_LISTS, FIELDS, FLAT_FIELDS, Node, nodes_of

# The declared name, the codec, and whether there is a BOM.
ENCODINGS = [
    ("UTF-8", "utf-8", False),
    (None, "utf-8", False),
    ("utf-8", "utf-8", True),
    ("UTF-16", "utf-16-le", True),
    ("UTF-16", "utf-16-be", True),
    ("ISO-8859-1", "latin-1", False),
    ("windows-1252", "cp1252", False),
    ("US-ASCII", "ascii", False),
]
HABITS = ["cdata", "comments", "empties", "misspelt", "order", "padding", "references", "unknown"]

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"}
_WHITESPACE = " \t\r\n"
_ANY_CASE = ("type", "devicecompilation", "nsight_eclipse", "safe")


@dataclass
class Style:
    encoding: tuple
    newlines: list
    indent: str
    habits: frozenset
    seed: int

    @property
    def codec(self):
        return self.encoding[1]


class Speller:
    def __init__(self, style, flat):
        self.style, self.flat = style, flat
        self.random = random.Random(style.seed)

    def does(self, habit, chance=0.25):
        return habit in self.style.habits and self.random.random() < chance

    def document(self, entry):
        fields = FLAT_FIELDS if self.flat else FIELDS
        nodes = [n for f in fields for n in nodes_of(f, getattr(entry, f), self.flat)]
        if self.flat:  # So that the layout is beyond doubt, whatever is edited away.
            nodes.append(Node("nvcc-compiler", {}, "-O2"))
        tags = {node.tag for node in nodes}
        nodes += [
            Node(t, {}, "")
            for t in ("files", "keywords", "type")
            if t not in tags and self.does("empties", 0.7)
        ]
        declared, codec, has_bom = self.style.encoding
        prolog = f"<?xml version='1.0' encoding=\"{declared}\"?> {self.newline()}" * bool(declared)
        doctype = f'<!DOCTYPE entry SYSTEM "SamplesInfo.dtd">{self.newline()}'
        root = self.element(Node("entry", {}, nodes), 0)
        text = "\ufeff" * has_bom + prolog + doctype + root + self.newline()
        return text.encode(codec, "xmlcharrefreplace")

    def newline(self):
        return self.random.choice(self.style.newlines)

    def element(self, node, depth):
        tag, attributes, content = node
        if self.does("unknown", 0.1):
            attributes = {**attributes, "x-own": "a>b/"}
        space = " " * self.does("padding")
        start = f"<{tag}{''.join(map(self.attribute, attributes.items()))}{space}"
        if not content and self.random.random() < 0.5:
            return f"{start}/>"
        inner = self.children(content, depth) if isinstance(content, list) else self.value(node)
        return f"{start}>{inner}</{tag}{space}>"

    def children(self, nodes, depth):
        if self.does("order", 0.8):  # Unlike siblings mingle, and like ones keep their order.
            tags = self.random.sample([node.tag for node in nodes], len(nodes))
            queues = {tag: iter([node for node in nodes if node.tag == tag]) for tag in tags}
            nodes = [next(queues[tag]) for tag in tags]
        # Text in these two containers is what marks the flat layout.
        strays = [] if nodes[0].tag in ("keyword", "concept") else ["stray"]
        lines = []
        for node in nodes:
            if self.does("comments", 0.15):
                lines.append(self.random.choice(["<!-- <title>no</title> -->", "<?fold > ?>"]))
            if self.does("unknown", 0.1):
                lines.append(self.random.choice(["<x-own><name>no</name></x-own>", *strays]))
            lines.append(self.element(node, depth + 1) + " <!-- beside -->" * self.does("comments"))
        indent = self.style.indent if any(self.style.newlines) else ""
        body = "".join(self.newline() + indent * (depth + 1) + line for line in lines)
        return body + self.newline() + indent * depth

    def attribute(self, pair):
        name, text = pair
        quote = self.random.choice("\"'")
        equals = " = " if self.does("padding") else "="
        spelled = "".join(self.character(c, also=f"{quote}\t\n") for c in text)
        return f" {name}{equals}{quote}{spelled}{quote}"

    def value(self, node):
        tag, _, text = node
        if self.does("misspelt", 0.5):
            text = text.title() if tag in _ANY_CASE else text
            text = text.replace("sm", "SM_") if tag == "sm-arch" else text
        if self.flat and tag in COMMA_LISTS and self.does("padding", 0.7):
            text = text.replace(",", self.random.choice([", ", " , ", ",\n"]))
        cut = self.random.randint(0, len(text))
        pieces = [text[:cut], text[cut:]] if self.random.random() < 0.3 else [text]
        joint = "<!-- inside -->" * self.does("comments")
        padding = (self.newline() + " ") * self.does("padding")
        return padding + joint.join(map(self.piece, filter(None, pieces))) + padding

    def piece(self, text):
        fits = text.encode(self.style.codec, "ignore").decode(self.style.codec) == text
        if self.does("cdata", 0.5) and fits and "]]>" not in text and "\r" not in text:
            return "<![CDATA[" + text.replace("\n", self.style.newlines[0] or "\n") + "]]>"
        edges = (0, len(text) - 1)
        return "".join(self.character(c, _WHITESPACE * (i in edges)) for i, c in enumerate(text))

    def character(self, character, also):
        if character in also + "\r" or self.does("references", 0.1):
            return self.random.choice(["&#{};", "&#x{:X};"]).format(ord(character))
        return _ESCAPES.get(character, character)
