"""`new`: start a descriptor for a folder."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from samplesinfo.arch.change import Change
from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.arch.sm import Policy, SmArch, parse_archs, rival_of
from samplesinfo.arch.toolkit import NEWEST, Host, Toolkit
from samplesinfo.builds.built_archs import listed_or_commanded
from samplesinfo.builds.make.description import BuildDescription, describe_makefile
from samplesinfo.codec import decode, dumps
from samplesinfo.document.directives import Directives, Verb
from samplesinfo.document.editor import Editor
from samplesinfo.document.parse import parse
from samplesinfo.errors import Notice, SamplesInfoError, quoted
from samplesinfo.model import (
    Entry,
    Env,
    Library,
    SearchPath,
    SupportedEnvs,
    SupportedSmArchitectures,
)
from samplesinfo.storage import store
from samplesinfo.text import unique
from samplesinfo.tools.cmake.clone import Clone
from samplesinfo.tree.names import DESCRIPTOR, GENERATED_MARK, FileKind, is_descriptor
from samplesinfo.tree.sample import build_files_in, descriptor_in, makefile_in
from samplesinfo.tree.search import StrPath, Tree
from samplesinfo.tree.sources import main_file, may_be_a_program, must_exist, portable, sources_in

_Item = TypeVar("_Item")

_BUILD_SETTINGS = (
    "additional_preprocessor",
    "cflags",
    "devicecompilation",
    "fallback_min_ptx",
    "libraries",
    "nsight_eclipse",
    "required_dependencies",
    "supported_envs",
    "type",
)
_CHOICE_OF_SMS = re.compile(
    r"^ [^\#\n]*? (?P<choice> (?: CUDA_ARCH | (?<!\w) -arch | -gencode ) [^\#)\r\n]* )",
    re.VERBOSE | re.MULTILINE,
)


def new(
    folder: StrPath,
    *,
    archs: str | Iterable[str] = (),
    toolkit: str | None = None,
    title: str | None = None,
    like: StrPath | None = None,
    on_warning: Callable[[Notice], object] | None = None,
) -> Path:
    """Write a descriptor in NVIDIA's style, creating the folder if need be, and return its path.

    The SMs are the first there are of: `archs`, those of the build files in the folder, those of
    the settings, those of `like`, and all that the toolkit has. `like` is a sample's folder or
    descriptor, whose build settings and platforms are copied, with its policy if that suits.
    A Makefile in the folder adds its paths, libraries, flags and choice of sources. It is read,
    never run, and `on_warning` gets each thing in it that is not understood.

    Raises FileExistsError if the folder has a descriptor already, another OSError if it cannot
    be written, and SamplesInfoError for a bad SM, toolkit or `like`.
    """
    place = os.fspath(folder)
    if is_descriptor(os.path.basename(place)):
        place = os.path.dirname(place)
    name = os.path.basename(os.path.abspath(place))
    path = os.path.join(place, DESCRIPTOR)
    clone, real_place = Clone(), os.path.realpath(place)
    sources = [each for each in sources_in(place) if clone.takes(real_place, each, is_named=False)]
    entry = Entry(
        name=name,
        title=title or name,
        primary_file=main_file(place, sources) if sources else None,
        supported_sm_architectures=SupportedSmArchitectures(include=["all"]),
        devicecompilation="whole",
        nsight_eclipse=True,
        type="exe",
    )
    sibling = _copy_settings(os.fspath(like), entry, place) if like else None
    gone = [each.path for each in entry.includepaths if _is_gone(each, place)]
    make = _learn_from_makefile(entry, place, sources)
    warnings = make.warnings
    if entry.type == "exe" and not make.type and sources and not may_be_a_program(place, sources):
        entry.type = "lib"
        warnings.append(Notice("no source has a main(), so its type is 'lib'", path))
    for each in gone:
        cause = f"the copied include path {quoted(each)} is not there"
        warnings.append(Notice(f"{cause}; correct it, and remove its comment", path))
    settings = Tree([]).settings_in(place)
    version = toolkit or settings.toolkit
    named = parse_archs(archs)
    built = set() if named else set(listed_or_commanded(place, lambda: make.archs))
    if not (named or built or make.ptx_archs):
        warnings += _choices_in_cmake_files(place)
    if make.archs and (unbuilt := sorted(filter(Host.X86.takes, built - make.archs))):
        cause = f"its build files list {', '.join(unbuilt)}, which a plain make does not build"
        warnings.append(Notice(f"{cause}; check 'sm_archs'", path))
    entry.sm_archs = _archs(
        named,
        [sorted(built or make.ptx_archs), settings.archs, sibling.sm_archs if sibling else []],
        choose_toolkit(version) if version else None,
    )
    if sibling and all(map(sibling.supported_sm_architectures.as_policy().admits, entry.sm_archs)):
        entry.supported_sm_architectures = sibling.supported_sm_architectures

    data = _with_paths_excused(dumps(entry), gone) if gone else dumps(entry)
    os.makedirs(place or os.curdir, exist_ok=True)
    store.create(path, data)
    if on_warning:
        for warning in warnings:
            on_warning(warning)
    return Path(path)


def _learn_from_makefile(entry: Entry, folder: str, sources: list[str]) -> BuildDescription:
    """Add to the entry what the folder's Makefile knows, and return all that was read."""
    path = makefile_in(folder)
    if path is None:
        return BuildDescription()
    make = describe_makefile(path)
    if make.runs_nothing and any(kind is FileKind.VCXPROJ for _, kind in build_files_in(folder)):
        entry.supported_envs = SupportedEnvs(env=[Env(platform="windows")])
        message = "it builds nothing, so the sample is marked as for Windows only"
        return BuildDescription(warnings=[Notice(message, path)])

    _extend(entry.includepaths, (SearchPath(path=each) for each in unique(make.include_paths)))
    _extend(entry.librarypaths, (SearchPath(path=each) for each in unique(make.library_paths)))
    _extend(entry.libraries, (Library(name=each) for each in unique(make.libraries)))
    _extend(entry.additional_preprocessor, unique(make.definitions))
    _extend(entry.cflags, unique(make.flags))
    _extend(entry.required_dependencies, ["MPI"] if make.uses_mpi else [])
    entry.type = make.type or entry.type
    if make.is_separable:
        entry.devicecompilation = "separate"
    if make.ptx:
        entry.ptx = make.ptx.removesuffix(".cu")
    if make.sources:
        # A wildcard may have caught a scratch file, which a clone would lack.
        scratch = set(sources_in(folder)).difference(sources)
        built = [each for each in unique(make.sources) if each not in scratch]
        built = built or unique(make.sources)
        entry.primary_file = main_file(folder, built)
        if not make.has_unknown_sources:
            compiled = {*make.sources, make.ptx}
            entry.sources.ignore = [source for source in sources if source not in compiled]
        found = set(sources).difference([make.ptx])
        entry.sources.extracompilation = [each for each in built if each not in found]
    return make


def _choices_in_cmake_files(folder: str) -> Iterator[Notice]:
    """Yield a warning for each CMake file that chooses SMs without a list, as with `native`."""
    for path in (path for path, kind in build_files_in(folder) if kind is FileKind.CMAKE):
        with suppress(OSError, SamplesInfoError):
            text = store.read(path).decode(errors="replace")
            if GENERATED_MARK not in text and (found := _CHOICE_OF_SMS.search(text)):
                message = f"{quoted(found['choice'])} is no list of SMs; check 'sm_archs'"
                yield Notice(message, path, text.count("\n", 0, found.start()) + 1)


def _extend(items: list[_Item], more: Iterable[_Item]) -> None:
    items += [item for item in more if item not in items]


def _archs(
    named: tuple[SmArch, ...], fallbacks: Iterable[Iterable[SmArch]], toolkit: Toolkit | None
) -> list[SmArch]:
    if toolkit:
        toolkit.require(named)
    for arch in named:
        if (rival := rival_of(arch)) in named:
            raise SamplesInfoError(f"nvcc refuses machine code for both {arch} and {rival}")
    for candidates in (named, *fallbacks):
        suitable = tuple(arch for arch in candidates if toolkit is None or arch in toolkit.archs)
        if archs := Change(add=suitable).apply([], Policy()).archs:
            return archs
    return (toolkit or Toolkit.from_release(NEWEST)).plain


def _copy_settings(like: str, entry: Entry, folder: str) -> Entry:
    """Give the entry a sibling's build settings, and return that sibling."""
    path = descriptor_in(like) if os.path.isdir(like) else like
    if path is None:
        raise SamplesInfoError(f"it has no {DESCRIPTOR} to copy from; name another sample", like)
    sibling = decode(store.read(path), path)
    for field in _BUILD_SETTINGS:
        if getattr(sibling, field) is not None:
            setattr(entry, field, getattr(sibling, field))
    home = os.path.dirname(path)
    entry.includepaths = [_seen_from(folder, each, home) for each in sibling.includepaths]
    entry.librarypaths = [_seen_from(folder, each, home) for each in sibling.librarypaths]
    return sibling


def _is_gone(search_path: SearchPath, folder: str) -> bool:
    """Return whether an include path leads out of the sample, to a folder that lint will miss."""
    path = portable(search_path.path)
    is_needed = path.startswith("..") and must_exist(path, [search_path.os, search_path.arch])
    return is_needed and not os.path.isdir(os.path.normpath(os.path.join(folder, path)))


def _with_paths_excused(data: bytes, paths: list[str]) -> bytes:
    """Silence lint on copied include paths that are gone. It reports them at the sibling."""
    document = parse(data)
    editor, directives = Editor(document), Directives(document)
    for element in document.root.findall("includepaths/path"):
        if element.text in paths:
            directives.add(editor, element, Verb.IGNORE, ["missing-file"])
    return editor.result()


def _seen_from(folder: str, search_path: SearchPath, home: str) -> SearchPath:
    """Return the path so that, if it leaves the sibling's folder, it leads to the same place."""
    path = search_path.path.replace("\\", "/")
    place, seen_here = (os.path.abspath(os.path.join(start, path)) for start in (home, folder))
    if not path.startswith("..") or place == seen_here:
        return search_path
    return replace(search_path, path=os.path.relpath(place, folder).replace(os.sep, "/"))
