"""What a move to another toolkit changes besides SMs: the C++ standard, and pinned versions."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from samplesinfo.arch import standard
from samplesinfo.arch.change import EditKind
from samplesinfo.arch.toolkit import Toolkit, is_released
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.cxx_standard import too_old_for_nvcc
from samplesinfo.builds.file_groups import FileGroup
from samplesinfo.builds.readers.base import Kind, Occurrence, Role
from samplesinfo.errors import Fault
from samplesinfo.text import Splice
from samplesinfo.tree.names import FileKind

_VERSION = r"(?P<version> [0-9]{1,2} (?: [._] [0-9]{1,2} )? )"
_CUDA = "[Cc] (?i: uda )"  # Unlike a pattern that ignores all case, it is searched for quickly.
_PINS = {
    FileKind.VCXPROJ: re.compile(
        rf"{_CUDA} [ ] {_VERSION} \. (?i: props | targets ) \b", re.VERBOSE
    ),
    FileKind.README: re.compile(
        r"(?i) \[ [ ]*+ CUDA [ ] Toolkit [ ] v? (?P<version> [0-9]{1,2} (?:\.[0-9]{1,3}){1,2} ) \b",
        re.VERBOSE,
    ),
}
_PATH = re.compile(
    rf"""
    {_CUDA} (?i: (?: (?<=[\\/]cuda) | (?<=load[ ]cuda) )  # a folder, or an environment module
                 (?: [-_ ]? (?: toolkit | samples ) )? [-_\\/]* v?
               | _PATH_V )
    {_VERSION} (?![0-9])
    """,
    re.VERBOSE,
)
# What comes before the version where NVIDIA's installers put a toolkit, and in their variable.
_INSTALLED = re.compile(
    r"""
    (?: (?: (?<![\w./)}~-]) | (?<=-[IL]) | (?<=:-) ) /usr/local/cuda-
      | GPU \\?[ ] Computing \\?[ ] Toolkit [\\/]+ CUDA [\\/]+ v
      | CUDA_PATH_V ) \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_EXACT_PACKAGE = re.compile(rf"CUDA (?:Toolkit)? \s++ {_VERSION} [.0-9]*+ \s++ EXACT", re.VERBOSE)
_VARIABLE_IN_A_PATH = re.compile(
    r"(?: cuda (?<=/cuda) [-/] | CUDA [\\/]+ v | CUDA (?<=\\CUDA) [ ] ) \$[({] (?P<name>\w++)",
    re.VERBOSE,
)
_JUST_A_VERSION = re.compile(rf"{_VERSION} [.0-9]*+", re.VERBOSE)
_LONGEST_INSTALLED = 50
_NAME_GOES_ON = re.compile(r"[\w.-]")
_LAST_WITH_SAMPLES = (11, 5)


class Edit(NamedTuple):
    """A splice, with what it is about and whether it moves the file to another major version."""

    subject: EditKind
    splice: Splice
    crosses_major: bool = False


def toolkit_edits(file: BuildFile, toolkit: Toolkit) -> Iterator[Edit | Fault]:
    """Return the edits that move a file's settings to a toolkit, and what is left to do by hand."""
    if standard.needs_newer_standard(toolkit):
        for _, _, match in too_old_for_nvcc(file):
            splice = (*match.span("year"), standard.NEEDED)
            yield Edit(EditKind.STANDARD, splice, crosses_major=True)
    yield from _move_versions(file, toolkit)


def pins(file: BuildFile) -> list[Occurrence]:
    """Return each toolkit version that Visual Studio imports, or that a README links to."""
    return file.find(_PINS[file.kind]) if file.kind in _PINS else []


def paths(file: BuildFile) -> list[Occurrence]:
    """Return each path that names a version of the toolkit."""
    return _not_left_alone(file, _all_paths(file))


def _not_left_alone(file: BuildFile, places: Iterable[Occurrence]) -> list[Occurrence]:
    return [place for place in places if not file.is_left_alone(place.statement, place.word)]


def _all_paths(file: BuildFile) -> list[Occurrence]:
    found = file.reader.find(_PATH) if file.kind is not FileKind.README else ()
    used = (path for path in found if path.word.role not in (Role.PRINTED, Role.REMOVED))
    return list(filter(_names_a_toolkit, used))


def _other_versions(file: BuildFile) -> list[Occurrence]:
    """Return each version of the toolkit that is written in one of these two ways.

    find_package(CUDAToolkit 11.4 EXACT)

    VERSION = 11.4
    CUDA_PATH = /opt/cuda-$(VERSION)
    """
    found = list(file.reader.find(_EXACT_PACKAGE)) if file.kind is FileKind.CMAKE else []
    for name in {name for group in file.groups for name in group.ask(_variables_in_paths)}:
        for statement, word in file.own_group.value_of(name):
            match = _JUST_A_VERSION.fullmatch(file.text, word.start, word.end)
            is_for_a_program = word.is_in_call and word.role is Role.OTHER  # `$(shell cut -f 5)`
            if match and not is_for_a_program:
                found.append(Occurrence(statement, word, match))
    return _not_left_alone(file, found)


def _variables_in_paths(group: FileGroup) -> set[str]:
    return group.sources_of(each.match["name"] for each in group.find(_VARIABLE_IN_A_PATH))


def _move_versions(file: BuildFile, toolkit: Toolkit) -> Iterator[Edit | Fault]:
    """Return what becomes of the paths and pins. Several releases in a file are meant to differ."""
    all_pins = pins(file)
    staying = set()  # The starts of the statements in which nothing is to move.
    if len({_release(pin) for pin in all_pins}) > 1:
        is_readme = file.kind is FileKind.README  # It may have a table or a history.
        staying = {pin.statement.start for pin in all_pins if is_readme or pin.statement.branch}

    for path, can_move in _stale_paths(file, toolkit, staying):
        if can_move:
            yield _moved(path, toolkit)
        else:
            staying.add(path.statement.start)
            yield _by_hand(path.match.start(), f"this still leads to CUDA {_dotted(path)}")

    for other in _other_versions(file):
        if not _is_current(other, toolkit):
            yield _by_hand(other.word.start, f"this still asks for CUDA {_dotted(other)}")

    for pin in all_pins:
        if _is_current(pin, toolkit) or pin.statement.start in staying:
            continue
        in_url = "[._-]?".join(map(str, _release(pin)))
        if re.search(rf"]\(.*(?<![0-9]){in_url}", pin.word.text):
            cause = f"this links to the page of CUDA {_dotted(pin)}, not of {toolkit}"
            yield _by_hand(pin.word.start, cause)
        else:
            yield _moved(pin, toolkit)


def _stale_paths(
    file: BuildFile, toolkit: Toolkit, staying: set[int]
) -> list[tuple[Occurrence, bool]]:
    """Return each path to another toolkit, with whether the path to the new one is known."""
    every_path = _all_paths(file)
    editable = _not_left_alone(file, every_path)
    releases = {_release(path) for path in editable if _is_installed(path)}
    # A test of such a path is never edited, and the paths that it speaks of must stay with it.
    tested = {_release(path) for path in every_path if path.statement.kind is Kind.CONDITIONAL}
    must_stay = len(releases) > 1 or releases & tested or file.kind is FileKind.SCRIPT

    def can_move(path: Occurrence) -> bool:
        is_into_samples = file.text.startswith("/samples", path.match.end())
        is_gone = is_into_samples and toolkit.release > _LAST_WITH_SAMPLES
        return _is_installed(path) and not is_gone and not must_stay

    stale = (path for path in editable if not _is_current(path, toolkit))
    return [(path, can_move(path)) for path in stale if path.statement.start not in staying]


def _by_hand(offset: int, cause: str) -> Fault:
    return Fault(offset, f"{cause}; change it by hand")


def _is_installed(path: Occurrence) -> bool:
    """Return whether NVIDIA's installers make this path, so that the new toolkit's is known."""
    text, (start, end) = path.match.string, path.match.span("version")
    has_their_start = _INSTALLED.search(text, max(start - _LONGEST_INSTALLED, 0), start)
    return bool(has_their_start) and not _NAME_GOES_ON.match(text, end)


def _names_a_toolkit(path: Occurrence) -> bool:
    """Return whether a number is a release, and not a chapter as in `cuda/7/` or `cuda/3.1/`."""
    major, *minor = _release(path)
    is_a_version = bool(minor) or "cuda-" in path.match[0]
    return is_a_version and is_released((major, minor[0] if minor else 0))


def _moved(place: Occurrence, toolkit: Toolkit) -> Edit:
    """Return the edit that writes the toolkit's version as the old one is: 13.0, 13_0 or 13."""
    old = place.match["version"]
    new = ("_" if "_" in old else ".").join(map(str, toolkit.release[: len(_release(place))]))
    crosses_major = _release(place)[0] != toolkit.major
    return Edit(EditKind.PIN, (*place.match.span("version"), new), crosses_major)


def _release(place: Occurrence) -> tuple[int, ...]:
    """Return the major and minor version, or the major alone as in `/usr/local/cuda-12`."""
    return tuple(map(int, re.split("[._]", place.match["version"])))[:2]


def _dotted(place: Occurrence) -> str:
    return place.match["version"].replace("_", ".")


def _is_current(place: Occurrence, toolkit: Toolkit) -> bool:
    return _release(place) == toolkit.release[: len(_release(place))]
