"""Follow a build file's variables: which SMs flow into them, and how their values are used."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, VERSION, SmArch
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.buildfiles.readers.base import Reader, Role, Statement, Word
from samplesinfo.files.names import FileKind

_HOLDS_SMS = re.compile(
    r"""
    (?: ^ | _ )
    (?: sms? | archs | arch_list | architectures | gencodes? | compute | cudaarchs
      | (?:cuda|gpu|nvcc) _ (?:arch|cc) )
    (?: _ | $ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OF_ANOTHER_VENDOR = re.compile(
    r"""
    (?: ^ | _ )
    (?: amd | amdgpu | android | ascend | biren | cann | corex | cpu | dcu | gfx | hip | hipcc
      | intel | ios | maca | metal | mlu | mtgpu | musa | npu | oneapi | osx | rocm | sycl | xpu )
    (?: _ | $ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_A_COUNT = re.compile(
    r"(?: \b | _ | -D ) (?: num | count | n(?=_) ) (?![a-z])", re.VERBOSE | re.IGNORECASE
)
_AFTER_A_PREFIX = re.compile(
    r"(?: sm_ | compute_ ) (?: \$[({] strip \s+ )? (?: \$+ [({]? | \{ ) (?P<name>\w+)", re.VERBOSE
)
_BARE_SM = re.compile(
    rf"""
    (?: (?<![\w.$/-]) | (?<=:-) )  # starts a word, or a shell's default value
    (?:sm)? (?P<sm> {VERSION} | {CODE} ) (?![\w./])
    """,
    re.VERBOSE,
)
_LOWEST_BARE_SM = 20  # 10 to 13 are far more often versions of CUDA or C++.
_NAME_AND_VALUE = re.compile(
    r"""["']? (?:-D)? (?P<name> [\w-]+ ) (?: :[A-Z]+ )? [?:+]* =""", re.VERBOSE
)


class Mention(NamedTuple):
    """A place that names an SM."""

    start: int
    arch: SmArch
    statement: Statement
    word: Word


class Use(NamedTuple):
    """A place that uses a variable's value, under its own name or another."""

    start: int
    role: Role
    before: str
    """The word before it."""

    @property
    def is_as_a_count(self) -> bool:
        """Whether it is the number of a GPU's multiprocessors, which are called SMs too."""
        return self.role is Role.PASTED and bool(_A_COUNT.search(self.before))

    @property
    def is_as_an_sm(self) -> bool:
        return self.role is Role.LOOPED or self.before.endswith(("sm_", "compute_"))


def mentions_in(reader: Reader) -> list[Mention]:
    """Return each `sm_50`, and each bare `50` that flows into a variable which holds SMs."""
    named = [
        Mention(match.start(), SmArch(match["sm"]), statement, word)
        for statement, word, match in reader.find(reader.mention)
        if word.role is not Role.REMOVED
    ]
    after_prefixes = [match["name"] for _, _, match in reader.find(_AFTER_A_PREFIX)]
    is_markup = reader.kind in (FileKind.VCXPROJ, FileKind.README)
    by_name = () if is_markup else filter(_holds_sms, reader.names)
    flowing = _words_flowing_into(reader, [*by_name, *after_prefixes])
    bare = [mention for each in flowing for mention in _matches_in(reader, *each, _BARE_SM)]
    return sorted([*named, *bare], key=lambda mention: mention.start)


def sms_in(reader: Reader, statement: Statement, word: Word) -> list[Mention]:
    """Return the SMs that a word names, if it is part of a value that holds SMs."""
    return [
        *_matches_in(reader, statement, word, reader.mention),
        *_matches_in(reader, statement, word, _BARE_SM),
    ]


def sms_behind(reader: Reader, variable: str) -> list[Mention]:
    """Return the SMs that flow into a variable, other than through the file's own list."""
    words = _words_flowing_into(reader, [variable], but=reader.list_variable)
    return [mention for statement, word in words for mention in sms_in(reader, statement, word)]


def uses_of(reader: Reader, variable: str) -> Iterator[Use]:
    """Return each use of a variable, and of each other that is given its value as a list."""
    seen = {variable}
    waiting = [(variable, reader.statements_near(variable))]
    while waiting:
        name, statements = waiting.pop()
        for statement in statements:
            values = (word for word in statement.words if word.role is Role.ITEM)
            is_a_list = all(
                word.is_reference or reader.item.fullmatch(word.text) for word in values
            )
            for before, word in zip([Word(), *statement.words], statement.words, strict=False):
                if not word.is_reference or word.text != name:
                    continue
                if word.role is not Role.ITEM or not is_a_list:
                    role = Role.OTHER if word.role is Role.ITEM else word.role
                    yield Use(word.start, role, before.text)
                elif word.variable not in seen:
                    seen.add(word.variable)
                    waiting.append((word.variable, reader.statements_naming(word.variable)))


def _holds_sms(name: str) -> bool:
    if not _HOLDS_SMS.search(name) or _A_COUNT.search(name):
        return False
    return "cuda" in name.lower() or not _OF_ANOTHER_VENDOR.search(name)


def _matches_in(
    reader: Reader, statement: Statement, word: Word, pattern: re.Pattern[str]
) -> Iterator[Mention]:
    for match in pattern.finditer(reader.text, word.start, word.end):
        arch = SmArch(match["sm"])
        if pattern is not _BARE_SM or (arch in KNOWN and arch.number >= _LOWEST_BARE_SM):
            yield Mention(match.start(), arch, statement, word)


def _words_flowing_into(
    reader: Reader, variables: Iterable[str], but: str = ""
) -> Iterator[tuple[Statement, Word]]:
    """Return the words of these variables' values, and of the variables that those refer to."""
    values: dict[str, list[tuple[Statement, Word]]] = defaultdict(list)
    sorted_in: set[int] = set()
    waiting, seen = list(variables), {but}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        for statement in reader.statements_naming(name):
            if statement.start not in sorted_in:
                sorted_in.add(statement.start)
                for variable, word in _owners(statement):
                    values[variable].append((statement, word))
        for statement, word in values[name]:
            yield statement, word
            if word.is_reference and word.role is not Role.PASTED:
                waiting.append(word.text)


def _owners(statement: Statement) -> Iterator[tuple[str, Word]]:
    """Return each word with its variable, which may be set on the way, as by `make SMS="50 80"`."""
    owner, takes_the_rest = "", False
    for before, word in zip([Word(), *statement.words], statement.words, strict=False):
        if word.text in ("=", ":=", "?=", "+=") and before.text.isupper():
            owner, takes_the_rest = before.text, True
        elif not takes_the_rest and (setting := _NAME_AND_VALUE.match(word.text)):
            owner = setting["name"]
        elif not takes_the_rest and not (word.is_quoted and before.is_quoted):
            owner = ""
        if word.role.is_passed_on:
            yield owner or word.variable, word
