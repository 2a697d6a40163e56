"""Follow a build file's variables: which hold SMs, and which tell the toolkit's version."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, VERSION, SmArch
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.buildfiles.buildfile import Token

_PREFIXES = ("sm_", "compute_")
# One pattern for each prefix, since one that starts with a literal is searched for much faster.
_NAMED = [re.compile(rf"{p} (?<![a-z]{p}) (?P<sm>{CODE}) (?![0-9])", re.VERBOSE) for p in _PREFIXES]
_VARIABLE = r"(?: (?: \$[({] strip \s+ )? \$[({]? | \{ ) (\w+)"  # $(A), ${A}, $A or Python's {a}
_PASTED = [re.compile(f"{p} {_VARIABLE}", re.VERBOSE) for p in _PREFIXES]
# Many runs need none of the next five, so `re` compiles them on first use.
_SOUNDS_LIKE_SMS = r"""(?xi)
    (?: ^ | _ )
    (?: sms? | archs | arch_list | architectures | gencodes? | compute | cudaarchs
      | (?:cuda|gpu|nvcc) _ (?:arch|cc) )
    (?: _ | $ )
    """
_OF_ANOTHER_VENDOR = r"""(?xi)
    (?: ^ | _ )
    (?: amd | amdgpu | android | ascend | biren | cann | corex | cpu | dcu | gfx | hip | hipcc
      | intel | ios | maca | metal | mlu | mtgpu | musa | npu | oneapi | osx | rocm | sycl | xpu )
    (?: _ | $ )
    """
_WHOLE_WORD_REFERENCE = r"""(?x) (?<![^\s";]) \$[({] (\w+) [)}] (?![^\s";])"""
_BARE_SM = rf"""(?x)
    (?: (?<![\w.$/=-]) | (?<=:-) )  # starts a word, or a shell's default value
    (?:sm)? (?P<sm> {VERSION} | {CODE} ) (?![\w./])
    """
_ONLY_ASKS_IF_SET = r"""(?x)
    \s* (?: (?: ifn?def | (?:NOT [ ])? DEFINED ) \s+ \w+
          | ifn?eq \s* \( \s* (?: \$[({] \w+ [)}] \s* , | , \s* \$[({] \w+ [)}] ) \s* \) )
    \W*
    """
_TRUTH_VALUES = ("0", "1", "false", "n", "no", "off", "on", "true", "y", "yes")
_LOWEST_BARE_SM = 20  # 10 to 13 are far more often versions of CUDA or C++.

# These two are for text in lower case, which is searched ten times as fast as with IGNORECASE.
_NAMES_THE_VERSION = re.compile(
    r"""
    (?: cuda | nvcc | ctk ) (?: _?toolkit | _compiler | rt )? _?
    (?: version | ver(?![a-z]) | major | minor | (?:ge|gte?|lte?|le|eq|min|at_least) _? [0-9] )
    | nvcc \w* [)}"]* \s+ (?: --version | -v\b )
    """,
    re.VERBOSE,
)
_NAMES_A_RELEASE = re.compile(r"cuda [-_]? [0-9]  # CUDA11, cuda-10.2", re.VERBOSE)


class Binding(NamedTuple):
    """A variable, and where a value for it is."""

    name: str
    start: int
    end: int


def named_mentions(code: str) -> Iterator[Token]:
    """`sm_50` and `compute_50`."""
    for pattern in _NAMED:
        yield from map(Token.of, pattern.finditer(code))


def pasted_variables(code: str) -> list[str]:
    """Those that follow `sm_` or `compute_`."""
    return [name for pattern in _PASTED for name in pattern.findall(code)]


def is_pasted(variable: str, code: str, assignments: Iterable[Binding]) -> bool:
    """Whether its whole value follows `sm_` or `compute_`, under this name or another."""
    waiting = pasted_variables(code)
    aliases: dict[str, list[str]] = {}
    for name, start, end in assignments:
        if alias := re.fullmatch(_WHOLE_WORD_REFERENCE, code[start:end].strip('\0 \t\r\n"')):
            aliases.setdefault(name, []).append(alias[1])
    while waiting:
        if variable in waiting:
            return True
        waiting = [source for name in waiting for source in aliases.pop(name, ())]
    return False


def bare_mentions(code: str, bindings: Iterable[Binding]) -> Iterator[Token]:
    """`50` and `5.0` in variables that hold SMs by their name, or that feed such a one."""
    values: dict[str, list[Binding]] = {}
    for binding in bindings:
        values.setdefault(binding.name, []).append(binding)
    waiting = [*filter(_sounds_like_sms, values), *pasted_variables(code)]
    while waiting:
        for _, start, end in values.pop(waiting.pop(), ()):
            value = code[start:end]
            waiting += re.findall(_WHOLE_WORD_REFERENCE, value)
            for match in re.finditer(_BARE_SM, value):
                arch = SmArch(match["sm"])
                if arch in KNOWN and arch.number >= _LOWEST_BARE_SM:
                    yield Token(start + match.start(), start + match.end(), arch)


def _sounds_like_sms(name: str) -> bool:
    is_ours = "cuda" in name.lower() or not re.search(_OF_ANOTHER_VENDOR, name)
    return is_ours and bool(re.search(_SOUNDS_LIKE_SMS, name))


class VersionTests:
    """Tells whether a condition is about the version of the toolkit or of its compiler."""

    def __init__(self, code: str, bindings: Iterable[Binding]) -> None:
        self._derived: set[str] = set()
        """Variables that are worked out from the version, as `IS_NEW` might be."""
        self._flags: list[Binding] = []
        self._version_flags: set[str] = set()
        if not _NAMES_THE_VERSION.search(code.lower()):
            return
        for binding in bindings:
            value = code[binding.start : binding.end]
            is_a_path = "/" in value and "shell" not in value
            if not is_a_path and self.names_the_version(value):
                self._derived.add(binding.name)
            elif value.strip('\0 \t\r\n"').lower() in _TRUTH_VALUES:
                self._flags.append(binding)

    def learn_flags(self, is_under_version_test: Callable[[int], bool]) -> bool:
        """A flag that is set under a version test stands for it. Returns whether there is one."""
        self._version_flags = {f.name for f in self._flags if is_under_version_test(f.start)}
        return bool(self._version_flags)

    def names_the_version(self, text: str) -> bool:
        return bool(_NAMES_THE_VERSION.search(text.lower())) or _names_any(self._derived, text)

    def is_one(self, condition: str) -> bool:
        if _NAMES_A_RELEASE.search(condition.lower()) or _names_any(self._version_flags, condition):
            return True
        return self.names_the_version(condition) and not re.fullmatch(_ONLY_ASKS_IF_SET, condition)


def _names_any(variables: set[str], text: str) -> bool:
    return bool(variables) and not variables.isdisjoint(re.findall(r"\w+", text))
