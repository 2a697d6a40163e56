"""Follow a build file's variables: which SMs flow into them, and how their values are used."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, VERSION, SmArch
from samplesinfo.arch.toolkit import KNOWN, Toolkit
from samplesinfo.builds.buildfile import ABOUT_CUDA, BuildFile
from samplesinfo.builds.file_groups import FileGroup
from samplesinfo.builds.readers import reader_for
from samplesinfo.builds.readers.base import Reader, Role, Statement, Word, identifiers
from samplesinfo.errors import MAX_DEPTH
from samplesinfo.tree.names import FileKind

_HOLDS_SMS = re.compile(
    r"""
    (?: ^ | _ )
    (?: sms? | archs | arch_list | architectures | gencodes? | cudaarchs
      | compute (?: $ | _? (?: cap | arch | ver ) \w* )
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
    r"(?: \b | _ | -D ) (?: num | count | per | n(?=_) ) (?![a-z])", re.VERBOSE | re.IGNORECASE
)
_AFTER_A_PREFIX = re.compile(
    r"""
    _ (?: (?<=sm_) | (?<=compute_) )
    (?: \$[({] strip \s+ )? (?: \$+ [({]? | \{ ) (?P<name>\w+)
    """,
    re.VERBOSE,
)
_BARE_SM = re.compile(
    rf"""
    (?: (?<![\w.$/-]) | (?<=:-) )  # starts a word, or a shell's default value
    (?:sm)? (?P<sm> {VERSION} | {CODE} ) (?![\w./])
    """,
    re.VERBOSE,
)
_WITH_VARIABLES = (FileKind.MAKEFILE, FileKind.CMAKE)
_TAKE_A_LIST = (Role.LOOPED, Role.PROBED, Role.PRINTED, Role.REMOVED)
_LOWEST_BARE_SM = 20  # 10 to 13 are far more often versions of CUDA or C++.


class Mention(NamedTuple):
    """A place that names an SM."""

    start: int
    end: int
    arch: SmArch
    statement: Statement
    word: Word


class Uses(NamedTuple):
    """How a variable's value is used, under its own name or as the value of another."""

    statements: list[int]
    """Where each other statement starts that refers to it, in order."""
    as_one_value: bool = False
    """Some use is not known to take a list: `-arch=sm_$(SMS)`."""
    by_length: bool = False
    """Some use depends on the places of its items: `$(word 2,$(SMS))`."""
    as_sms: bool = False
    """It is looped over, or put after `sm_`."""
    as_a_count: bool = False
    """It is the number of a GPU's multiprocessors, which are called SMs too."""


class Variables:
    """The variables of one file."""

    def __init__(self, file: BuildFile) -> None:
        self._file = file
        self._reader = file.reader
        self._known_archs: dict[tuple[str, int], dict[SmArch, bool]] = {}

    @cached_property
    def mentions(self) -> list[Mention]:
        """Each `sm_50`, and each bare `50` that flows into a variable which holds SMs."""
        file, reader = self._file, self._reader
        found = [
            Mention(*match.span(), SmArch(match["sm"]), statement, word)
            for statement, word, match in reader.find(reader.mention)
            if word.role not in (Role.REMOVED, Role.PRINTED)
        ]
        # The other files are read only if this one has a number that they could make an SM of.
        has_none = reader.kind in _WITH_VARIABLES and not any(self._bare_sms(Word(0, file.text)))
        groups = () if has_none else file.groups
        for name in {name for group in groups for name in group.ask(_variables_with_sms)}:
            for statement, word in file.own_group.value_of(name):
                found += (Mention(*each, statement, word) for each in self._bare_sms(word))
        not_ignored = (each for each in found if not file.is_ignored(each.start))
        return sorted(not_ignored, key=lambda mention: mention.start)

    def under_version_tests(self, toolkit: Toolkit, *, is_active: bool | None) -> list[Mention]:
        """Return the SMs under version tests that a toolkit passes or, with None, may pass."""
        return [
            each
            for each in self.mentions
            if self._file.is_left_alone(each.statement, each.word)
            and self._file.version_tests.is_active_for(each.statement, each.word, toolkit)
            is is_active
        ]

    def archs_from(self, statement: Statement, word: Word, depth: int = 0) -> dict[SmArch, bool]:
        """Return the SMs that a word brings into a list, each with whether that is certain.

        One under a version test or an ignore comment counts as certain: it is where it belongs.
        """
        if not word.is_reference:
            named = self._reader.mention.finditer(self._reader.text, word.start, word.end)
            found = {SmArch(each["sm"]): True for each in named}
            found |= {arch: True for _, _, arch in self._bare_sms(word)}
        elif word.text != self._reader.list_variable and depth < MAX_DEPTH:
            found = self._archs_in_variable(word.text, depth + 1)
        else:
            return {}
        if found and self._file.is_left_alone(statement, word):
            return dict.fromkeys(found, True)
        return {arch: is_certain and not word.is_in_call for arch, is_certain in found.items()}

    def _archs_in_variable(self, name: str, depth: int) -> dict[SmArch, bool]:
        """Return a variable's SMs. They are certain if it is set once, under no condition."""
        if (name, depth) not in self._known_archs:
            found = self._known_archs[name, depth] = {}
            value = self._file.own_group.value_of(name)
            is_set_once = len({statement.start for statement, _ in value}) == 1
            for statement, word in value:
                is_left_alone = self._file.is_left_alone(statement)
                is_always_set = is_set_once and not statement.branch
                if not word.is_reference or word.role is not Role.PASTED:
                    for arch, is_certain in self.archs_from(statement, word, depth).items():
                        found[arch] = is_left_alone or (is_certain and is_always_set)
        return self._known_archs[name, depth]

    @cached_property
    def uses_of_list(self) -> Uses:
        """How the variable with the list of SMs is used."""
        return _uses_of_list(self._reader)

    @cached_property
    def is_one_value_elsewhere(self) -> bool:
        """Whether a file beside this one, or in one of its groups, uses the list as one value."""
        if self._reader.kind not in _WITH_VARIABLES:
            return False
        groups = [self._file.folder_group, *self._file.groups]
        return any(group.ask(_uses_list_as_one_value) for group in groups)

    def _bare_sms(self, word: Word) -> Iterator[tuple[int, int, SmArch]]:
        """Return each number in a word that could be an SM, after its start and end."""
        for match in _BARE_SM.finditer(self._reader.text, word.start, word.end):
            arch = SmArch(match["sm"])
            if arch in KNOWN and arch.number >= _LOWEST_BARE_SM:
                yield *match.span(), arch


def _uses_of_list(reader: Reader) -> Uses:
    """Return how a file uses its list of SMs, as `Uses` describes."""
    if reader.kind not in _WITH_VARIABLES:
        return Uses([])
    variable = reader.list_variable
    others = (each for each in reader.statements_near(variable) if each.name != variable)
    uses = _uses_through_lists(reader, variable)
    roles = {word.role for _, word in uses}
    prefixes = [before.text for before, word in uses if word.role is Role.PASTED]  # `sm_`, `-DN=`
    return Uses(
        [each.start for each in others if variable in reader.text[each.start : each.end]],
        as_one_value=not roles.issubset(_TAKE_A_LIST),
        by_length=Role.INDEXED in roles,
        as_sms=Role.LOOPED in roles or any(text.endswith(("sm_", "compute_")) for text in prefixes),
        as_a_count=any(map(_A_COUNT.search, prefixes)),
    )


def _uses_through_lists(reader: Reader, variable: str) -> list[tuple[Word, Word]]:
    """Return each use of a variable, as the word before it and the reference itself.

    After `ALL = $(SMS) 90`, the uses of `ALL` count as those of `SMS`.
    """
    uses, names, seen = [], [variable], {variable}
    for name in names:  # The list grows on the way.
        for statement in reader.statements_naming(name):
            items = (word for word in statement.words if word.role is Role.ITEM)
            is_a_list = all(word.is_reference or reader.item.fullmatch(word.text) for word in items)
            for before, word in pairwise([Word(), *statement.words]):
                if not word.is_reference or word.text != name:
                    continue
                if word.role is not Role.ITEM or not is_a_list:
                    uses.append((before, word))
                elif word.variable not in seen:
                    seen.add(word.variable)
                    names.append(word.variable)
    return uses


def _uses_list_as_one_value(group: FileGroup) -> bool:
    """Return whether some file does. One that cannot be read may, if it refers to the list."""
    reference = rf"\$[({{]{reader_for(group.kind).list_variable}\b"
    return any(
        _uses_of_list(reader).as_one_value
        if reader.kind is group.kind
        else re.search(reference, reader.text)
        for reader in group.readers
    )


def _variables_with_sms(group: FileGroup) -> set[str]:
    """Return the variables that hold SMs by their names or as in `sm_$(A)`, and their sources."""
    names = {each.match["name"] for each in group.find(_AFTER_A_PREFIX)}
    for reader in group.readers:
        is_markup = reader.kind in (FileKind.VCXPROJ, FileKind.README)
        if not is_markup and ("GPU" in reader.text or ABOUT_CUDA.search(reader.text)):
            names.update(filter(_holds_sms, identifiers(reader.text)))
    return group.sources_of(names)


@lru_cache(maxsize=4096)
def _holds_sms(name: str) -> bool:
    """Return whether a variable is named as one for NVIDIA's SMs, as `CUDA_ARCHS` is."""
    if not _HOLDS_SMS.search(name) or _A_COUNT.search(name):
        return False
    return "cuda" in name.lower() or not _OF_ANOTHER_VENDOR.search(name)
