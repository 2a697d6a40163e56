"""What a move to another toolkit changes besides SMs: the C++ standard, and pinned versions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from samplesinfo.arch import standard
from samplesinfo.arch.change import Subject
from samplesinfo.arch.toolkit import Toolkit, is_released
from samplesinfo.buildfiles.buildfile import ABOUT_CUDA, BuildFile
from samplesinfo.buildfiles.readers.base import Kind, Role, Statement, Word
from samplesinfo.errors import Fault
from samplesinfo.files.names import FileKind
from samplesinfo.text import Splice

_CMAKE_STANDARD = re.compile(
    rf"""
    (?: (?:CUDA|CXX) _STANDARD "? (?: \s++ | \#[^\r\n]*+ )++ "?  # a variable or a property
      | \b (?:cuda|cxx) _std_ )                                  # a compile feature
    (?P<year> {standard.YEAR} )
    """,
    re.VERBOSE,
)
_HOST_COMPILER = re.compile(r"[@-]* (?: g\+\+ | gcc | clang\S* | c\+\+ | CXX )", re.VERBOSE)

_VERSION = r"(?P<version> [0-9]{1,2} (?: [._] [0-9]{1,2} )? )"
_PINS = {
    FileKind.VCXPROJ: re.compile(
        rf"(?i) CUDA [ ] {_VERSION} \. (?: props | targets ) \b", re.VERBOSE
    ),
    FileKind.README: re.compile(
        r"(?i) \[ [ ]*+ CUDA [ ] Toolkit [ ] v? (?P<version> [0-9]{1,2} (?:\.[0-9]{1,3}){1,2} ) \b",
        re.VERBOSE,
    ),
}
_PATH = re.compile(
    rf"""
    (?: (?P<installed>  # where NVIDIA's installers put a toolkit, and the variable that they set
          (?: (?<![\w./)}}~-]) | (?<=-[IL]) | (?<=:-) ) /usr/local/cuda-
          | GPU \\?[ ] Computing \\?[ ] Toolkit [\\/]+ CUDA [\\/]+ v
          | CUDA_PATH_V )
      | (?<=[\\/]) cuda (?: [-_ ]? (?: toolkit | samples ) )? [-_\\/]* v?
      | (?<=load[ ]) cuda/ )
    {_VERSION} (?![0-9])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAME_GOES_ON = re.compile(r"[\w.-]")
_LAST_WITH_SAMPLES = (11, 5)


class Edit(NamedTuple):
    subject: Subject
    splice: Splice
    crosses_major: bool = False


class Place(NamedTuple):
    """Where a setting's value is written."""

    statement: Statement
    word: Word
    match: re.Match[str]


def toolkit_edits(file: BuildFile, toolkit: Toolkit) -> Iterator[Edit | Fault]:
    """Return the edits that move a file's settings to a toolkit, and what is left to do by hand."""
    if standard.needs_newer_standard(toolkit):
        years = [each.match for each in standards(file) if standard.is_too_old(each.match["year"])]
        for year in years if years and _uses_cuda(file) else ():
            yield Edit(Subject.STANDARD, (*year.span("year"), standard.NEEDED), crosses_major=True)
    yield from _move_versions(file, toolkit)


def standards(file: BuildFile) -> Iterator[Place]:
    """Return each place that sets the C++ standard for code that may use CUDA."""
    patterns = {
        FileKind.MAKEFILE: [standard.FLAG],
        FileKind.CMAKE: [standard.FLAG, _CMAKE_STANDARD],
    }
    for pattern in patterns.get(file.kind, ()):
        for statement, word, match in file.reader.find(pattern):
            is_set = word.role.is_passed_on and not _runs_only_the_host_compiler(statement)
            if is_set and not file.is_left_alone(statement, word):
                yield Place(statement, word, match)


def pins(file: BuildFile) -> list[Place]:
    """Return each toolkit version that Visual Studio imports, or that a README links to."""
    found = file.reader.find(_PINS[file.kind]) if file.kind in _PINS else ()
    return [Place(*each) for each in found if not file.is_left_alone(*each[:2])]


def paths(file: BuildFile) -> list[Place]:
    """Return each path that names a version of the toolkit."""
    found = file.reader.find(_PATH) if file.kind is not FileKind.README else ()
    return [
        Place(statement, word, match)
        for statement, word, match in found
        if word.role not in (Role.PRINTED, Role.REMOVED)
        and _names_a_toolkit(match)
        and not file.is_left_alone(statement, word)
    ]


def _move_versions(file: BuildFile, toolkit: Toolkit) -> Iterator[Edit | Fault]:
    all_paths, all_pins = paths(file), pins(file)
    # A file that names several releases means to tell them apart.
    has_several_paths = len({_release(each) for each in all_paths if each.match["installed"]}) > 1
    has_several_pins = len({_release(each) for each in all_pins}) > 1
    is_for_several = {
        each.statement.start for each in all_pins if has_several_pins and each.statement.branch
    }
    left_to_do = set()
    for path in all_paths:
        if _is_current(path, toolkit) or path.statement.start in is_for_several:
            continue
        if _can_move(file, path, toolkit) and not has_several_paths:
            yield _moved(path, toolkit)
        else:
            left_to_do.add(path.statement.start)
            yield Fault(
                path.match.start(), f"this still leads to CUDA {_dotted(path)}; change it by hand"
            )

    if has_several_pins and file.kind is FileKind.README:
        return
    for pin in all_pins:
        if _is_current(pin, toolkit) or pin.statement.start in left_to_do | is_for_several:
            continue
        in_url = "[._-]?".join(map(str, _release(pin)))
        if re.search(rf"]\(.*(?<![0-9]){in_url}", pin.word.text):
            cause = f"this links to the page of CUDA {_dotted(pin)}, not of {toolkit}"
            yield Fault(pin.word.start, f"{cause}; change it by hand")
        else:
            yield _moved(pin, toolkit)


def _can_move(file: BuildFile, path: Place, toolkit: Toolkit) -> bool:
    """Return whether the new toolkit's installer is known to make the new path."""
    after = path.match.end()
    is_gone = file.text.startswith("/samples", after) and toolkit.release > _LAST_WITH_SAMPLES
    is_standard = path.match["installed"] and not _NAME_GOES_ON.match(file.text, after)
    return bool(is_standard) and not is_gone and file.kind is not FileKind.SCRIPT


def _names_a_toolkit(path: re.Match[str]) -> bool:
    """Return whether a number is a release, and not a chapter as in `cuda/7/` or `cuda/3.1/`."""
    major, *minor = map(int, re.split("[._]", path["version"]))
    return is_released((major, minor[0] if minor else 0)) and bool(minor or "cuda-" in path[0])


def _moved(place: Place, toolkit: Toolkit) -> Edit:
    old = place.match["version"]
    new = ("_" if "_" in old else ".").join(map(str, toolkit.release[: len(_release(place))]))
    crosses_major = _release(place)[0] != toolkit.major
    return Edit(Subject.PIN, (*place.match.span("version"), new), crosses_major)


def _release(place: Place) -> tuple[int, ...]:
    """Return the major and minor version, or the major alone as in `/usr/local/cuda-12`."""
    return tuple(map(int, re.split("[._]", place.match["version"])))[:2]


def _dotted(place: Place) -> str:
    return place.match["version"].replace("_", ".")


def _is_current(place: Place, toolkit: Toolkit) -> bool:
    return _release(place) == toolkit.release[: len(_release(place))]


def _uses_cuda(file: BuildFile) -> bool:
    matches = ABOUT_CUDA.finditer(file.text)
    statements = ((match.start(), file.reader.statement_at(match.start())) for match in matches)
    return any(statement.start <= offset < statement.end for offset, statement in statements)


def _runs_only_the_host_compiler(statement: Statement) -> bool:
    """Return whether it is a recipe such as `g++ -c a.cpp`, with no way to CUDA's headers."""
    if statement.kind is not Kind.RECIPE:
        return False
    program, *arguments = statement.words
    may_bring_cuda = any(word.is_reference or ABOUT_CUDA.search(word.text) for word in arguments)
    return bool(_HOST_COMPILER.fullmatch(program.text)) and not may_bring_cuda
