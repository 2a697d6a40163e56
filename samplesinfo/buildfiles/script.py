"""Other build scripts: shell, Autoconf, Python, Meson, xmake. They are read, and never edited."""

import re
from collections.abc import Iterator
from functools import cached_property

from samplesinfo.buildfiles.buildfile import BuildFile, BuildList, Token
from samplesinfo.buildfiles.mentions import Binding, VersionTests, bare_mentions, named_mentions
from samplesinfo.errors import MAX_BYTES
from samplesinfo.text import Ranges

_BINDING = re.compile(
    r"""
    (?<!\w) (?:(?<=-)D)? (?P<name>\w++)
    (?: (?P<loop> [ \t]++ in [ \t]++ ) | ["'\]]*+ [ \t]*+ (?: \+?= | : ) [ \t]*+ )
    (?P<value>
        "[^"\n]*+" (?(loop) [^;\n]*+ ) | '[^'\n]*+'
      | \[ [^\[\]{]*+ ] | \( [^()\n]*+ \)         # a list, but not one of JSON objects
      | \$\{ [^{}\n]*+ \}                         # a shell's variable, with its default
      | \{ (?= [^{}]*? "value" ) [^{}]*+ \}       # a typed value in CMakePresets.json
      | (?(loop) (?: [0-9.af]++ [ \t]*+ )*+ | [^\s={"]*+ )
    )
    """,
    re.VERBOSE,
)
_CONDITION = re.compile(r"\b (?: if | elif | elseif | case | when | AS_IF ) \b", re.VERBOSE | re.I)
_NEXT_BRANCH = re.compile(r"[}\])\s]*+ (?: else | elif | elseif | then ) \b", re.VERBOSE | re.I)


class Script(BuildFile):
    comments = re.compile(
        r"""
        (?<![^\s\ufeff])  # opens a line or a word
        (?P<comment>
            (?: \# | // | ::
              | (?: dnl | @?rem ) (?=\s)
              | -- (?= [ ]+ [^\s-] )  # in Lua; a shell has flags after it
            ) [^\r\n]*
        )
        """,
        re.VERBOSE | re.IGNORECASE,
    )
    comment_template = None

    def __init__(self, data: bytes) -> None:
        # One over the size limit, or with binary data in it, is an installer and builds nothing.
        is_script = len(data) <= MAX_BYTES and (b"\0" not in data or data.startswith(b"\xff\xfe"))
        super().__init__(data if is_script else b"")

    def find_lists(self) -> list[BuildList]:
        return []

    def mentions(self) -> Iterator[Token]:
        yield from named_mentions(self.code)
        yield from bare_mentions(self.code, self._bindings())

    def is_under_version_test(self, offset: int) -> bool:
        return offset in self._under_version_tests

    def _bindings(self) -> Iterator[Binding]:
        return (
            Binding(match["name"], *match.span("value")) for match in _BINDING.finditer(self.code)
        )

    @cached_property
    def _under_version_tests(self) -> Ranges:
        """The languages differ, but all of them indent what is under a condition."""
        version_tests = VersionTests(self.code, self._bindings())
        guarded = []
        indent_of_test: int | None = None
        for line in re.finditer(r"(?P<indent>[ \t]*+)(?P<code>[^\s\0].*)", self.code):
            indent = len(line["indent"])
            if indent_of_test is not None and indent <= indent_of_test:
                goes_on = indent == indent_of_test and _NEXT_BRANCH.match(line["code"])
                indent_of_test = indent_of_test if goes_on else None
            is_test = _CONDITION.search(line["code"]) and version_tests.is_one(line["code"])
            if indent_of_test is None and is_test:
                indent_of_test = indent
            if indent_of_test is not None:
                guarded.append(line.span())
        return Ranges(guarded)
