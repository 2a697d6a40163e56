"""Rules that compare a descriptor with its folder, and with the files in that."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from unicodedata import normalize
from xml.etree.ElementTree import Element

from samplesinfo.document.syntax import forbidden_in
from samplesinfo.errors import Fault, quoted
from samplesinfo.files import git
from samplesinfo.linter.lookalikes import Lookalikes
from samplesinfo.linter.rule import rule
from samplesinfo.linter.subject import BuildSubject, Subject

_FILE_FIELDS = (
    "primary_file",
    "files",
    "sources.extracompilation",
    "sources.extraheader",
    "sources.extranone",
    "whitepaper",
)
_CANNOT_BE_CHECKED = re.compile(
    r"""
    \$                    # a variable
    | ://                 # a URL
    | ^[^*?]*+ [*?] .* /  # a wildcard for folders
    | ^//                 # a share, which Windows would reach out to
    """,
    re.VERBOSE | re.DOTALL,
)
_MOST_SHOWN = 3


@rule()
def missing_file(subject: Subject) -> Iterator[Fault]:
    """`primary_file`, `files`, `sources` (but not `ignore`) or `whitepaper` names a file that is
    not there, or only in another letter case. Where exactly one file can be meant, the fix names
    that. Backslashes and wildcards are understood. A URL or a path with a variable is left alone.

    Example:
        <primary_file>src\\main.cu</primary_file>
    """
    if subject.folder is None:
        return
    lookalikes = Lookalikes(subject.folder)
    for field in _FILE_FIELDS:
        for value, element in subject.items(field):
            name = os.fsdecode(str(value).replace("\\", "/").encode())  # Also in an ASCII locale.
            if _CANNOT_BE_CHECKED.search(name) or lookalikes.exists(name):
                continue
            if not _matches_a_file(subject.folder, name):
                yield _missing(subject, element, str(value), name, lookalikes)


def _matches_a_file(folder: str, pattern: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return False
    start, _, last = pattern.rpartition("/")
    try:
        return any(fnmatchcase(name, last) for name in os.listdir(os.path.join(folder, start)))
    except (OSError, ValueError):
        return False


def _missing(subject: Subject, element: Element, text: str, name: str, files: Lookalikes) -> Fault:
    cause = "only the letter case differs"
    found = files.in_any_case(name)
    if not found:
        cause, found = "it is in another folder", files.in_other_folders(name)
    others = [os.fsencode(path).decode(errors="surrogateescape") for path in found]

    choices = " or ".join(map(quoted, others[:_MOST_SHOWN]))
    advice = f"{cause}, so write {choices}" if others else "add the file or correct its name"
    fix = None
    if len(others) == 1 and files.has_seen_all and not forbidden_in(others[0]):
        meant = others[0].replace("/", "\\") if "\\" in text else others[0]
        fix = partial(subject.editor.set_text, element, meant)
    message = f"<{element.tag}> names '{text[:200]}', which is not there; {advice}"
    return subject.fault(element, message, fix)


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


@rule(for_descriptors=False, for_build_files=True)
def build_drift(subject: BuildSubject) -> Iterator[Fault]:
    """A build file that is out of step with its descriptor or toolkit. Off by default.

    | Finding | Fix |
    |---|---|
    | A build list lacks an SM that the descriptor lists for its host | Adds it |
    | A build list has an SM that the descriptor lacks, though its policy admits it | None |
    | The README's list differs from the descriptor's | Makes it equal, unless that is empty |
    | `HIGHEST_SM` picks the wrong SM, or needs a shell | Corrects it |
    | A list has both sm120 and sm120f, or an SM that the set `toolkit` cannot compile | None |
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
    from samplesinfo.linter.drift import drift

    return drift(subject)
