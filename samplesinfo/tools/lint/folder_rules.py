"""Rules that compare a descriptor with its folder, and with the files in that."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from typing import NamedTuple
from unicodedata import normalize
from xml.etree.ElementTree import Element

from samplesinfo.document.syntax import forbidden_in
from samplesinfo.errors import Fault, quoted
from samplesinfo.tools.lint.lookalikes import Lookalikes
from samplesinfo.tools.lint.rule import rule
from samplesinfo.tools.lint.subject import BuildSubject, Subject
from samplesinfo.tree import git
from samplesinfo.tree.sources import can_be_checked, must_exist, names_in

_FILE_FIELDS = (
    "primary_file",
    "files",
    "sources.extracompilation",
    "sources.extraheader",
    "sources.extranone",
    "whitepaper",
)
_MOST_SHOWN = 3


@rule()
def missing_file(subject: Subject) -> Iterator[Fault]:
    """`primary_file`, `files`, `sources` (but not `ignore`), `ptx` or `whitepaper` names a file
    that is not there, or only in another letter case; or `includepaths` names such a folder. Where
    exactly one can be meant, the fix names that. Backslashes and wildcards are understood. A URL or
    a path with a variable is left alone, and so is an include path that is absolute, or is limited
    to one system or CPU.

    Example:
        <primary_file>src\\main.cu</primary_file>
    """
    if subject.folder is None:
        return
    lookalikes = Lookalikes(subject.folder)
    for named in _named_paths(subject):
        name = os.fsdecode(named.text.replace("\\", "/").encode())  # Also in an ASCII locale.
        name += named.ending
        if not can_be_checked(name) or lookalikes.exists(name):
            continue
        if named.element.tag == "ptx" and lookalikes.exists(f"src/{name}"):
            continue
        if not _matches_a_file(subject.folder, name):
            yield _missing(subject, named, name, lookalikes)


class _NamedPath(NamedTuple):
    element: Element
    text: str
    ending: str = ""
    """What the file's name has beyond the text."""
    is_folder: bool = False


def _named_paths(subject: Subject) -> Iterator[_NamedPath]:
    for field in _FILE_FIELDS:
        yield from (_NamedPath(element, str(value)) for value, element in subject.items(field))
    for value, element in subject.items("ptx"):
        yield _NamedPath(element, str(value), "" if str(value).endswith(".cu") else ".cu")
    for value, element in subject.items("includepaths"):
        path, *limits = [value] if isinstance(value, str) else value
        if path and must_exist(path, limits):
            yield _NamedPath(element, path, is_folder=True)


def _matches_a_file(folder: str, pattern: str) -> bool:
    start, _, last = pattern.rpartition("/")
    names = names_in(os.path.join(folder, start)) if "*" in last or "?" in last else []
    return any(fnmatchcase(name, last) for name in names)


def _missing(subject: Subject, named: _NamedPath, name: str, files: Lookalikes) -> Fault:
    cause = "only the letter case differs"
    found = files.in_any_case(name.rstrip("/"))
    if not found:
        cause, found = "it is in another folder", files.in_other_folders(name.rstrip("/"))
    if named.is_folder:
        found = [path for path in found if os.path.isdir(os.path.join(subject.folder or "", path))]
    others = [os.fsencode(path).decode(errors="surrogateescape") for path in found]
    others = [path.removesuffix(named.ending) for path in others]

    advice = "add the file or correct its name"
    if others:
        advice = f"{cause}, so write {' or '.join(map(quoted, others[:_MOST_SHOWN]))}"
    elif named.is_folder:
        advice = "add the folder, or correct or remove the path"
    fix = None
    if len(others) == 1 and files.has_seen_all and not forbidden_in(others[0]):
        meant = others[0].replace("/", "\\") if "\\" in named.text else others[0]
        fix = partial(subject.editor.set_text, named.element, meant)
    message = f"<{named.element.tag}> names '{named.text[:200]}', which is not there; {advice}"
    return subject.fault(named.element, message, fix)


@rule()
def folder_name(subject: Subject) -> Iterator[Fault]:
    """`name` differs from the folder's name, in the nested layout. The top folder of a repository
    is called whatever its owner chose, and is no finding.

    Example:
        <name>gaussianBlur</name>
    """
    if subject.folder is None or not subject.layout.is_named_after_folder:
        return
    folder = os.path.basename(os.path.abspath(subject.folder))
    for name, element in subject.items("name"):
        if name == folder or _same_letters(str(name), folder) or git.is_repository(subject.folder):
            continue
        message = f"the name is {quoted(name)} but the folder is {quoted(folder)}"
        yield subject.fault(element, f"{message}; rename one of them")


def _same_letters(name: str, folder: str) -> bool:
    """Accents may be stored apart from their letters, or as bytes that the locale cannot read."""
    return normalize("NFC", name) == normalize("NFC", os.fsencode(folder).decode(errors="replace"))


@rule(is_default=False, for_build_files=True)
def build_drift(subject: Subject | BuildSubject) -> Iterator[Fault]:
    """A build file that is out of step with its descriptor or toolkit. Off by default.

    | Finding | Fix |
    |---|---|
    | A build list lacks an SM that the descriptor lists for its host | Adds it |
    | A build list has an SM that the descriptor lacks, though its policy admits it | None |
    | The README's list differs from the descriptor's | Makes it equal, unless that is empty |
    | `HIGHEST_SM` picks the wrong SM | Corrects it |
    | A list has both sm120 and sm120f, or an SM that the set `toolkit` cannot compile | None |
    | The Makefile has an include path that the descriptor lacks | Adds it, if the folder is there |
    | A file from `samplesinfo cmake` has other SMs than its descriptors | None |

    Settings:
        select = ["build-drift"]

    Example:
        <sm-arch>sm80</sm-arch>
        <sm-arch>sm90</sm-arch>

    Makefile:
        SMS ?= 75 80
    """
    # To compile the build files' patterns would add a fifth to a run with the default rules.
    from samplesinfo.tools.lint.drift import drift
    from samplesinfo.tools.lint.include_paths import lacking_include_paths

    return lacking_include_paths(subject) if isinstance(subject, Subject) else drift(subject)
