"""Find the files that a command takes, and the settings that apply to each."""

import os
import stat
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import NamedTuple, TypeAlias, TypeVar

from samplesinfo.errors import SamplesInfoError, file_error, wrong_type
from samplesinfo.storage import store
from samplesinfo.text import utf16_codec
from samplesinfo.tree import git
from samplesinfo.tree.includes import included_paths
from samplesinfo.tree.names import FileKind, build_kind, is_descriptor
from samplesinfo.tree.settings import NO_SETTINGS, SETTINGS_FILES, Settings, read_settings

StrPath: TypeAlias = str | os.PathLike[str]
OnError: TypeAlias = Callable[[SamplesInfoError], object] | None

_Result = TypeVar("_Result")
_Has: TypeAlias = Callable[[str], bool]
"""Returns whether a folder has an entry with the given name."""

PACKAGE_FOLDERS = ("node_modules", "site-packages")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_LEADS_OUT = "a link that leads out of the folder; name it to take it"


class Target(NamedTuple):
    """A file to work on."""

    path: str
    real_folder: str
    settings: Settings
    kind: FileKind | None = None
    """The kind of build file, or None for a descriptor."""

    @property
    def real_path(self) -> str:
        return os.path.join(self.real_folder, os.path.basename(self.path))


class LeftOut(NamedTuple):
    """A path that a search does not take, and why."""

    path: str
    reason: str
    is_surprising: bool = False
    """Whether the user should be warned even without --verbose."""


class _Folder(NamedTuple):
    """The settings and the repository that apply in a folder, whichever path led there."""

    real: str
    settings: Settings = NO_SETTINGS
    excluding: tuple[Settings, ...] = ()
    """All the settings at or above the folder that have an `exclude`."""
    repository: str | None = None

    def subfolder(self, real: str, has: _Has) -> "_Folder":
        """Return what applies in a folder directly below this one."""
        own = read_settings(real) if any(map(has, SETTINGS_FILES)) else None
        excluding = (*self.excluding, own) if own and own.exclude else self.excluding
        repository = real if has(".git") and git.is_repository(real) else self.repository
        return _Folder(real, own or self.settings, excluding, repository)

    def excludes(self, real: str) -> bool:
        return any(settings.excludes(real) for settings in self.excluding)


class _Pending(NamedTuple):
    """A folder that a search has yet to look into."""

    path: str
    real: str
    parent: _Folder
    is_build_output: bool = False


class Tree:
    """The files that a set of paths stands for, each once and in a stable order.

    `build_files` is given a folder's settings, and returns whether its build files are taken too.
    With `writes`, it is an error if git cannot say what it ignores; otherwise it is a warning.

    Throughout, a `real` path is absolute and has no links, and `top` is the real path of the folder
    that is being searched.
    """

    def __init__(
        self,
        paths: Iterable[StrPath],
        build_files: Callable[[Settings], bool] = lambda settings: False,
        *,
        writes: bool = False,
        on_left_out: Callable[[LeftOut], object] = lambda left_out: None,
    ) -> None:
        self.paths = [_as_text(path) for path in paths] or [os.curdir]
        self.has_excluded_a_named_path = False
        self.takes_build_files = build_files
        self._writes = writes
        self._on_left_out = on_left_out
        self._real_folder: Callable[[str], str] = lru_cache(1024)(os.path.realpath)
        self._folders: dict[str, _Folder] = {}
        self._ignored: dict[str, set[str]] = {}
        self._matches_ignore_rule = lru_cache(64)(git.matches_ignore_rule)
        self._includers = cache(self._find_includers)
        self._includes = cache(_included_by)
        self._taken: set[str] = set()
        """Real paths that a search must skip, as they are taken by name or through a link."""

    def targets(self) -> Iterator[Target | SamplesInfoError]:
        """Yield each file, and an error for each path that cannot be searched."""
        self._taken = set(self._named)
        # These are noted before any search starts, so that none is taken twice.
        beside = {real: self._build_files_beside(path, real) for real, path in self._named.items()}
        for real, path in self._named.items():
            try:
                yield from self._take_named(path, real)
            except (OSError, SamplesInfoError) as error:
                yield file_error(error, path)
            else:
                yield from beside[real]

    def count(self) -> int:
        """Return the number of targets, by a search of its own."""
        return sum(1 for _ in Tree(self.paths, self.takes_build_files).targets())

    def includers(self, real: str, kind: FileKind) -> list[str]:
        """Return the real paths of the tree's files that include this one."""
        if kind in (FileKind.README, FileKind.SCRIPT) or real.lower().endswith(".vcxproj"):
            return []
        return self._includers(kind).get(real, [])

    def target(self, path: str) -> Target | None:
        """Return the target for a named file, which need not exist, or None if it is excluded."""
        real = self._real(path)
        folder = self._folder(os.path.dirname(real))
        return None if self._is_excluded(path, real, folder) else self._target(path, folder)

    def settings_in(self, folder: str) -> Settings:
        return self._folder(self._real(folder)).settings

    @cached_property
    def patch_base(self) -> str:
        """The folder that paths in a patch start from.

        It is the current folder if that holds all the files, or else the top of their repository.
        """
        here = os.path.realpath(os.curdir)
        if all(git.is_within(real, here) for real in self._named):
            return here
        return git.repository_of(self._common_folder) or os.path.abspath(os.sep)

    @cached_property
    def _named(self) -> dict[str, str]:
        """The paths as they were given, by their real paths."""
        named: dict[str, str] = {}
        for path in self.paths:
            named.setdefault(self._real(path), path)
        return named

    @cached_property
    def _common_folder(self) -> str:
        try:
            common = os.path.commonpath(list(self._named))
        except ValueError:  # The paths are on several drives.
            return os.path.abspath(os.sep)
        return common if os.path.isdir(common) else os.path.dirname(common)

    def _find_includers(self, kind: FileKind) -> dict[str, list[str]]:
        includers: dict[str, list[str]] = {}
        for real in self._build_files[kind]:
            for included in self._includes(real, kind):
                includers.setdefault(included, []).append(real)
        return includers

    @cached_property
    def _build_files(self) -> dict[FileKind | None, list[str]]:
        """The real paths of the targets in the named folders and those of the named files."""
        folders = {real if os.path.isdir(real) else os.path.dirname(real) for real in self._named}
        search = Tree(sorted(folders), self.takes_build_files)
        search._includes = self._includes
        by_kind = defaultdict(list)
        for target in without_errors(search.targets(), on_error=lambda error: None):
            by_kind[target.kind].append(target.real_path)
        return by_kind

    def _real(self, path: str) -> str:
        """Return `os.path.realpath(path)`, but resolve each folder only once."""
        folder, name = os.path.split(path)
        if name in ("", os.curdir, os.pardir) or os.path.islink(path) or sys.platform == "win32":
            return os.path.realpath(path)
        return os.path.join(self._real_folder(folder), name)

    def _folder(self, real: str) -> _Folder:
        """Return what applies in a folder, first reading any unread settings above it."""
        unknown = []
        for above in git.upwards(real):
            if above in self._folders:
                break
            unknown.append(above)
        folder = self._folders.get(above, _Folder(""))
        for each in reversed(unknown):
            folder = self._folders[each] = folder.subfolder(each, _probe(each))
        return folder

    def _target(self, path: str, folder: _Folder) -> Target:
        is_wanted = self.takes_build_files(folder.settings)
        kind = build_kind(os.path.basename(path)) if is_wanted else None
        return Target(path, folder.real, folder.settings, kind)

    def _is_excluded(self, path: str, real: str, folder: _Folder) -> bool:
        """Return whether any settings exclude the path, on either side of a link."""
        if folder.excludes(real):
            return True
        given = os.path.abspath(path)
        return given != real and self._folder(os.path.dirname(given)).excludes(given)

    def _take_named(self, path: str, real: str) -> Iterator[Target | SamplesInfoError]:
        parent = self._folder(os.path.dirname(real))
        if self._is_excluded(path, real, parent):
            self.has_excluded_a_named_path = True
            self._on_left_out(LeftOut(path, "excluded by the settings"))
        elif os.path.isdir(path):
            yield from self._search(path, real)
        else:
            yield self._target(path, parent)

    def _build_files_beside(self, path: str, real: str) -> list[Target | SamplesInfoError]:
        """Return the build files that are taken along with a named descriptor."""
        if not is_descriptor(os.path.basename(path)) or not os.path.isfile(real):
            return []
        try:
            folder = self._folder(os.path.dirname(real))
            if not self.takes_build_files(folder.settings) or self._is_excluded(path, real, folder):
                return []
            shown = os.path.dirname(real if os.path.islink(path) else path) or os.curdir
            names = filter(build_kind, _Listing.of(shown).files)
            targets = self._take_files(shown, folder, folder.real, names)
        except (OSError, SamplesInfoError) as error:
            return [file_error(error, path)]
        self._taken.update(self._real(target.path) for target in targets)
        return [*targets]

    def _search(self, top: str, real_top: str) -> Iterator[Target | SamplesInfoError]:
        """Yield the targets in and below a folder, depth first."""
        waiting = [_Pending(top, real_top, self._folder(os.path.dirname(real_top)))]
        while waiting:
            path, real, parent, is_build_output = waiting.pop()
            try:
                listing = _Listing.of(path)
                reason = real != real_top and _reason_to_skip_folder(parent, real, listing.has)
                if reason:
                    self._on_left_out(LeftOut(path, reason))
                    continue
                folder = parent.subfolder(real, listing.has)
                is_build_output = is_build_output or _is_cmake_output(real, listing.has)
                names = filter(is_descriptor, listing.files) if is_build_output else listing.files
                targets = self._take_files(path, folder, real_top, names)
                self._warn_of_links_to_folders(path, folder, real_top, listing.links)
                subfolders = self._subfolders(path, folder, real_top, listing.folders)
            except (OSError, SamplesInfoError) as error:
                yield file_error(error, path)
            else:
                yield from targets
                waiting += [
                    _Pending(*paths, folder, is_build_output) for paths in reversed(subfolders)
                ]

    def _subfolders(
        self, path: str, folder: _Folder, top: str, names: set[str]
    ) -> list[tuple[str, str]]:
        """Return the path and the real path of each subfolder to search."""
        visible = (name for name in sorted(names) if not name.startswith("."))
        pairs = ((_join(path, name), _join(folder.real, name)) for name in visible)
        return [(shown, real) for shown, real in pairs if self._admits(shown, real, folder, top)]

    def _take_files(
        self, path: str, folder: _Folder, top: str, names: Iterable[str]
    ) -> list[Target]:
        """Return the targets among a folder's files, with the descriptor before its build files."""
        names = list(names)
        wanted = sorted(filter(is_descriptor, names))
        if self.takes_build_files(folder.settings):
            wanted += sorted(filter(build_kind, names))
        targets = []
        for name in wanted:
            shown, real = _join(path, name), _join(folder.real, name)
            if not self._admits(shown, real, folder, top):
                continue
            mode = os.lstat(shown).st_mode
            if stat.S_ISREG(mode):
                targets.append(self._target(shown, folder))
            elif not stat.S_ISLNK(mode):
                self._on_left_out(LeftOut(shown, "not a regular file"))
            elif self._take_link(shown, top):
                its_folder = self._folder(os.path.dirname(self._real(shown)))
                targets.append(self._target(shown, its_folder))
        for target in targets:  # The list grows on the way.
            if target.kind is FileKind.MAKEFILE:
                targets += self._take_included(target, top)
        return targets

    def _take_included(self, makefile: Target, top: str) -> Iterator[Target]:
        """Yield the files that a Makefile includes, if the search does not reach them by name."""
        for real in self._includes(makefile.real_path, FileKind.MAKEFILE):
            home = self._named_folder_around(real, top)
            path = real if os.path.isabs(makefile.path) or not home else os.path.relpath(real)
            if home and self._take_indirectly(path, real, home):
                folder = self._folder(os.path.dirname(real))
                if self.takes_build_files(folder.settings):
                    yield Target(path, folder.real, folder.settings, FileKind.MAKEFILE)

    def _admits(self, path: str, real: str, folder: _Folder, top: str) -> bool:
        """Return whether a search takes this file or folder, and report it if it is left out."""
        if real in self._taken:
            return False
        if reason := self._reason_to_leave_out(real, folder, top):
            self._on_left_out(LeftOut(path, reason))
        return not reason

    def _reason_to_leave_out(self, real: str, folder: _Folder, top: str) -> str | None:
        """Return why the settings or git rule out a path in `folder`, or None."""
        if folder.excluding and folder.excludes(real):
            return "excluded by the settings"
        repository = folder.repository
        if repository is None or not folder.settings.respect_gitignore:
            return None
        if real not in self._ignored_in(repository):
            return None
        is_top_ignored = repository != top and git.is_within(top, repository)
        if is_top_ignored and self._matches_ignore_rule(repository, top):
            return None  # A folder that is named is taken with all that is in it.
        return "ignored by git"

    def _ignored_in(self, repository: str) -> set[str]:
        """Return the paths that git ignores in a repository. It is asked only once for each."""
        if repository not in self._ignored:
            is_inside = git.is_within(self._common_folder, repository)
            folder = self._common_folder if is_inside else repository
            try:
                paths = git.ignored_paths(repository, folder)
            except SamplesInfoError as error:
                if self._writes:
                    raise
                self._on_left_out(LeftOut(repository, error.message, is_surprising=True))
                paths = set()
            self._ignored[repository] = paths
        return self._ignored[repository]

    def _take_link(self, link: str, top: str) -> bool:
        """Return whether to take a file by this link, as the search will not otherwise reach it."""
        real = os.path.realpath(link)
        if not os.path.exists(real):
            return True  # Reading it will say what is wrong.
        home = self._named_folder_around(real, top)
        if home is None:
            self._on_left_out(LeftOut(link, _LEADS_OUT, is_surprising=True))
            return False
        return self._take_indirectly(link, real, home)

    def _take_indirectly(self, path: str, real: str, home: str) -> bool:
        """Return whether to take a file in the folder `home` that a link or an include leads to."""
        steps = [step for step in git.upwards(real) if step != home and git.is_within(step, home)]
        if real in self._taken or not os.path.isfile(real):
            return False
        if reason := self._reason_along(steps, home):
            self._on_left_out(LeftOut(path, f"it leads to what is {reason}"))
            return False
        name = os.path.basename(real)
        is_hidden = any(os.path.basename(step).startswith(".") for step in steps)
        search_will_reach_it = not is_hidden and (is_descriptor(name) or build_kind(name))
        if not search_will_reach_it:
            self._taken.add(real)
        return not search_will_reach_it

    def _reason_along(self, steps: list[str], top: str) -> str | None:
        """Return why a search would leave out any of these paths, or None."""
        for step in steps:
            parent = self._folder(os.path.dirname(step))
            reason = self._reason_to_leave_out(step, parent, top)
            if reason := reason or _reason_to_skip_folder(parent, step, _probe(step)):
                return reason
        return None

    def _warn_of_links_to_folders(
        self, path: str, folder: _Folder, top: str, names: set[str]
    ) -> None:
        """Warn of links that lead out of the search. A link to a folder is never followed."""
        for name in sorted(names):
            link = _join(folder.real, name)
            is_wanted = not name.startswith(".") and os.path.isdir(link)
            if not is_wanted or self._reason_to_leave_out(link, folder, top):
                continue
            if self._named_folder_around(os.path.realpath(link), top) is None:
                self._on_left_out(LeftOut(_join(path, name), _LEADS_OUT, is_surprising=True))

    def _named_folder_around(self, real: str, top: str) -> str | None:
        """Return the nearest folder around `real` that is being searched, or None."""
        return next((up for up in git.upwards(real) if up == top or up in self._named), None)


def _included_by(real: str, kind: FileKind) -> list[str]:
    with suppress(OSError):  # The file gets an error of its own.
        data = store.read(real)
        text = data.decode(utf16_codec(data) or "utf-8", errors="replace")
        return included_paths(text, kind, os.path.dirname(real))
    return []


def _as_text(path: StrPath) -> str:
    if isinstance(path, bytes | bytearray):
        raise wrong_type(path, "give a path; for a descriptor's bytes, call loads or lint_bytes")
    if not isinstance(path, str | os.PathLike):
        raise wrong_type(path, "give each path as an argument of its own, or a list as *paths")
    return os.fspath(path)


class _Listing(NamedTuple):
    """The names in a folder, by kind."""

    files: set[str]
    """Everything that is not a folder, including all links."""
    folders: set[str]
    links: set[str]
    has: _Has

    @classmethod
    def of(cls, folder: str) -> "_Listing":
        with os.scandir(folder) as listing:
            entries = list(listing)
        links = {entry.name for entry in entries if entry.is_symlink() or _is_junction(entry)}
        folders = {entry.name for entry in entries if entry.name not in links and entry.is_dir()}
        names = {entry.name for entry in entries}
        return cls(names - folders, folders, links, names.__contains__)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        return tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _probe(folder: str) -> _Has:
    """Return a test for a folder's entries that does not list the folder."""
    return lambda name: os.access(_join(folder, name), os.F_OK)


def is_installed_or_built(folder: str) -> bool:
    """Return whether a folder holds installed packages or CMake's output."""
    has = _probe(folder)
    return _has_packages(folder, has) or _is_cmake_output(folder, has)


def _has_packages(folder: str, has: _Has) -> bool:
    return os.path.basename(folder) in PACKAGE_FOLDERS or any(map(has, _ENVIRONMENT_MARKERS))


def _reason_to_skip_folder(parent: _Folder, real: str, has: _Has) -> str | None:
    """Return why a folder's files are not the user's own, or None if they are."""
    if _has_packages(real, has):
        return "a folder of installed packages"
    if parent.repository and has(".git") and git.is_repository(real):
        return "a submodule or another repository"
    return None


def _is_cmake_output(real: str, has: _Has) -> bool:
    """Return whether CMake made the folder. A source folder with a build in it does not count."""
    is_build_folder = has("CMakeCache.txt") and not has("CMakeLists.txt")
    return is_build_folder or real.endswith(f"{os.sep}CMakeFiles")


def _join(folder: str, name: str) -> str:
    """Join like `os.path.join`, but leave out a leading `./`."""
    if folder == os.curdir:
        return name
    return folder + name if folder.endswith(("/", os.sep)) else f"{folder}{os.sep}{name}"


def without_errors(
    results: Iterable[_Result | SamplesInfoError], on_error: OnError
) -> Iterator[_Result]:
    """Yield the results that are no errors. Pass the errors to `on_error`, or else raise them."""
    for result in results:
        if not isinstance(result, SamplesInfoError):
            yield result
        elif on_error:
            on_error(result)
        else:
            raise result
