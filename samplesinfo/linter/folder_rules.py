"""Rules that hold a descriptor against the folder it stands in."""

import os
import re
from collections.abc import Iterator

from samplesinfo.errors import quoted
from samplesinfo.files.lookalike import Lookalikes
from samplesinfo.linter.rule import Problem, Rule
from samplesinfo.linter.subject import Subject

_FILE_FIELDS = (
    "primary_file",
    "files",
    "sources.extracompilation",
    "sources.extraheader",
    "sources.extranone",
    "whitepaper",
)
# A variable, a URL, a wildcard for folders, or //host/share, which Windows would reach out to.
_CANNOT_BE_CHECKED = re.compile(r"\$|://|^[^*?]*+[*?].*/|^//", re.DOTALL)


@Rule
def missing_file(subject: Subject) -> Iterator[Problem]:
    """`primary_file`, `files`, `sources` (but not `ignore`) or `whitepaper` names a file that is
    not there. Backslashes and wildcards are understood, and a URL or a path with a variable is left
    alone.

    Example:
        <primary_file>src\\main.cu</primary_file>
    """
    if subject.folder is None:
        return
    lookalikes = Lookalikes(subject.folder)
    for field in _FILE_FIELDS:
        for value, element in subject.items(field):
            name = os.fsdecode(str(value).replace("\\", "/").encode())  # Also in an ASCII locale.
            if _CANNOT_BE_CHECKED.search(name) or _exists(subject.folder, name):
                continue
            if other := lookalikes.in_other_case(name):
                advice = f"only the letter case differs, so write {quoted(other)}"
            elif other := lookalikes.in_other_folder(name):
                advice = f"it is in another folder, so write {quoted(other)}"
            else:
                advice = "add the file or correct its name"
            shown = str(value)[:200]
            yield Problem(element, f"<{element.tag}> names '{shown}', which is not there; {advice}")


def _exists(folder: str, name: str) -> bool:
    if os.path.exists(os.path.join(folder, name)):
        return True
    if "*" not in name and "?" not in name:
        return False
    from glob import iglob

    return any(iglob(name, root_dir=folder))


@Rule
def folder_name(subject: Subject) -> Iterator[Problem]:
    """`name` differs from the folder's name, in the nested layout.

    Example:
        <name>gaussianBlur</name>
    """
    if subject.is_nested and subject.folder is not None:
        folder = os.path.basename(os.path.abspath(subject.folder))
        for name, element in subject.items("name"):
            if name != folder and not _same_letters(str(name), folder):
                message = f"the name is {quoted(name)} but the folder is {quoted(folder)}"
                yield Problem(element, f"{message}; rename one of them")


def _same_letters(name: str, folder: str) -> bool:
    """Accents may be stored apart from their letters, or as bytes that the locale cannot read."""
    from unicodedata import normalize

    return normalize("NFC", name) == normalize("NFC", os.fsencode(folder).decode(errors="replace"))
