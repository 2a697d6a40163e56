"""The part of `build-drift` that finds include paths which only the Makefile has."""

import os
from collections.abc import Iterator
from functools import partial

from samplesinfo.builds.make.description import describe_makefile
from samplesinfo.builds.nvcc_flags import read_flags, split_words
from samplesinfo.builds.readers import makefile_words
from samplesinfo.builds.readers.base import Condition
from samplesinfo.builds.readers.makefile import Makefile
from samplesinfo.errors import Fault, SamplesInfoError, quoted
from samplesinfo.layout.list_edits import Value
from samplesinfo.storage import store
from samplesinfo.text import unique
from samplesinfo.tools.lint.subject import Subject
from samplesinfo.tree.sample import makefile_in
from samplesinfo.tree.sources import portable

_FIELD = "includepaths"
_CROSS_COMPILING = Condition("$(TARGET_ARCH)", "!=", "$(HOST_ARCH)")


def lacking_include_paths(subject: Subject) -> Iterator[Fault]:
    folder = subject.folder
    makefile = makefile_in(folder) if folder else None
    if folder is None or makefile is None:
        return
    listed = _listed_paths(subject)
    if not _may_have_others(makefile, {*listed, "$(CUDA_PATH)/include"}):
        return
    places = {_place(folder, path) for path in listed}
    build = describe_makefile(makefile)
    lacking = [path for path in unique(build.include_paths) if _place(folder, path) not in places]

    # The Makefile may be the one that is out of date, so a folder that is gone is not added.
    existing = [path for path in lacking if "$" in path or os.path.isdir(_place(folder, path))]
    fix = None if build.is_a_guess else partial(_add_paths, subject, existing)
    items = subject.items(_FIELD)
    element = items[-1][1] if items else subject.document.root
    for path in lacking:
        found = f"the Makefile has the include path {quoted(path)}, which the descriptor lacks"
        if path in existing:
            yield subject.fault(element, f"{found}; add it to <{_FIELD}>", fix)
        else:
            yield subject.fault(element, f"{found}, and which is not there; correct the Makefile")


def _listed_paths(subject: Subject) -> set[str]:
    """Return the descriptor's include paths, those among its flags too, and its own folder."""
    paths = [value if isinstance(value, str) else value[0] for value, _ in subject.items(_FIELD)]
    words = (word for line, _ in subject.items("cflags") for word in split_words(str(line)))
    paths += [path for flag in read_flags(words) if flag.name == "-I" for path in flag.items]
    return {".", *(portable(path) for path in paths if path)}


def _place(folder: str, path: str) -> str:
    return os.path.abspath(os.path.join(folder, path))


def _may_have_others(path: str, listed: set[str], *, is_included: bool = False) -> bool:
    """Tell at a glance whether a Makefile can have other paths. To work it out takes far longer."""
    try:
        makefile = Makefile(store.read(path))
        for statement in makefile.statements_near(r"-I|--include-path|include[ \t]"):
            taken = (makefile.statement_at(at) for at, is_true in statement.branch if is_true)
            if any(conditional.condition == _CROSS_COMPILING for conditional in taken):
                continue
            match makefile_words.split_words(makefile.value(statement)):
                case ["include", name] if not is_included and "$" not in name:
                    other = os.path.join(os.path.dirname(path), name)
                    if _may_have_others(other, listed, is_included=True):
                        return True
                case ["include" | "-include" | "sinclude", *_]:
                    return True
                case words if any(_may_be_another(word, listed) for word in words):
                    return True
    except (OSError, SamplesInfoError):
        pass  # The Makefile gets an error of its own.
    return False


def _may_be_another(word: str, listed: set[str]) -> bool:
    is_a_path = "-I" in word or "--include-path" in word
    return is_a_path and (word == "-I" or portable(word.removeprefix("-I")) not in listed)


def _add_paths(subject: Subject, paths: list[str]) -> None:
    place, _ = subject.descriptor.locate(_FIELD)
    no_limits = [None] * (len(place.parts) - 1)
    new: list[Value] = [(path, *no_limits) if no_limits else path for path in paths]
    subject.descriptor.write(subject.editor, {_FIELD: [*subject.descriptor.values(_FIELD), *new]})
