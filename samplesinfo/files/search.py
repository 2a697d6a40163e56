"""Which files a command takes, and under which settings."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias, TypeVar

from samplesinfo.errors import SamplesInfoError, file_error, wrong_type
from samplesinfo.files import git
from samplesinfo.files.names import FileKind, build_kind, is_descriptor
from samplesinfo.files.settings import NO_SETTINGS, SETTINGS_FILES, Settings, read_settings

StrPath: TypeAlias = str | os.PathLike[str]
OnError: TypeAlias = Callable[[SamplesInfoError], object] | None

_Result = TypeVar("_Result")
_Has: TypeAlias = Callable[[str], bool]
"""Whether a folder has an entry of this name."""

PACKAGE_FOLDERS = ("node_modules", "site-packages")
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_LEADS_OUT = "a link that leads out of the folder; name it to take it"


class Target(NamedTuple):
    """A file to work on."""

    path: str
    real_folder: str
    settings: Settings
    kind: FileKind | None = None
    """None means that it is read as a descriptor."""


class LeftOut(NamedTuple):
    path: str
    reason: str
    is_surprising: bool = False


class _Folder(NamedTuple):
    """What applies in a folder, whichever path led there."""

    real: str
    settings: Settings = NO_SETTINGS
    excluding: tuple[Settings, ...] = ()
    """All settings at or above it that have `exclude`."""
    repository: str | None = None

    def below(self, real: str, has: _Has) -> "_Folder":
        own = read_settings(real) if any(map(has, SETTINGS_FILES)) else None
        excluding = (*self.excluding, own) if own and own.exclude else self.excluding
        repository = real if has(".git") and git.is_repository(real) else self.repository
        return _Folder(real, own or self.settings, excluding, repository)

    def excludes(self, real: str) -> bool:
        return any(settings.excludes(real) for settings in self.excluding)


class Tree:
    """The files that a set of paths stands for, each once and in a stable order.

    `build_files` says, from a folder's settings, whether its build files are taken too. `writes`
    makes it an error if git cannot say what it ignores. Memory grows with the paths named and the
    links met, and not with the tree.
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
        self._build_files = build_files
        self._writes = writes
        self._on_left_out = on_left_out
        self._real_folder: Callable[[str], str] = lru_cache(1024)(os.path.realpath)
        self._folders: dict[str, _Folder] = {}
        self._ignored: dict[str, set[str]] = {}
        self._matches_ignore_rule = lru_cache(64)(git.matches_ignore_rule)
        self._taken: set[str] = set()
        """Real paths that get their turn by another name."""

    def targets(self) -> Iterator[Target | SamplesInfoError]:
        """A path that cannot be searched gives an error, and the others go on."""
        self._taken = set(self._named)
        # These are claimed before any search starts, so that none is taken twice.
        beside = {real: self._build_files_beside(path, real) for real, path in self._named.items()}
        for real, path in self._named.items():
            try:
                yield from self._take_named(path, real)
            except (OSError, SamplesInfoError) as error:
                yield file_error(error, path)
            else:
                yield from beside[real]

    def count(self) -> int:
        return sum(1 for _ in Tree(self.paths, self._build_files).targets())

    def target(self, path: str) -> Target | None:
        """A file that is named, whether it exists or not. None if the settings exclude it."""
        real = self._real(path)
        folder = self._folder(os.path.dirname(real))
        if self._is_excluded(path, real, folder):
            return None
        return self._target(path, folder)

    def settings_in(self, folder: str) -> Settings:
        return self._folder(self._real(folder)).settings

    @cached_property
    def patch_base(self) -> str:
        """The current folder if it has all the files, or else the top of their repository."""
        here = os.path.realpath(os.curdir)
        if all(git.is_within(real, here) for real in self._named):
            return here
        return git.repository_of(self._common_folder) or os.path.abspath(os.sep)

    @cached_property
    def _named(self) -> dict[str, str]:
        """Each path as it was given, by its real one."""
        named: dict[str, str] = {}
        for path in self.paths:
            named.setdefault(self._real(path), path)
        return named

    @cached_property
    def _common_folder(self) -> str:
        try:
            common = os.path.commonpath(list(self._named))
        except ValueError:  # They are on several drives.
            return os.path.abspath(os.sep)
        return common if os.path.isdir(common) else os.path.dirname(common)

    def _real(self, path: str) -> str:
        """As `realpath`, which would look at each folder again for each of the hook's files."""
        folder, name = os.path.split(path)
        if name in ("", os.curdir, os.pardir) or os.path.islink(path) or sys.platform == "win32":
            return os.path.realpath(path)
        return os.path.join(self._real_folder(folder), name)

    def _folder(self, real: str) -> _Folder:
        unknown = []
        for above in git.upwards(real):
            if above in self._folders:
                break
            unknown.append(above)
        folder = self._folders.get(above, _Folder(""))
        for each in reversed(unknown):
            folder = self._folders[each] = folder.below(each, _probe(each))
        return folder

    def _target(self, path: str, folder: _Folder) -> Target:
        is_wanted = self._build_files(folder.settings)
        kind = build_kind(os.path.basename(path)) if is_wanted else None
        return Target(path, folder.real, folder.settings, kind)

    def _is_excluded(self, path: str, real: str, folder: _Folder) -> bool:
        """Through a link, the settings on either side of it can exclude a path."""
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
        """A descriptor that is named brings them along."""
        if not is_descriptor(os.path.basename(path)) or not os.path.isfile(real):
            return []
        try:
            folder = self._folder(os.path.dirname(real))
            if not self._build_files(folder.settings) or self._is_excluded(path, real, folder):
                return []
            shown = os.path.dirname(real if os.path.islink(path) else path) or os.curdir
            names = filter(build_kind, _Listing.of(shown).files)
            targets = self._take_files(shown, folder, folder.real, names)
        except (OSError, SamplesInfoError) as error:
            return [file_error(error, path)]
        self._taken.update(self._real(target.path) for target in targets)
        return [*targets]

    def _search(self, top: str, real_top: str) -> Iterator[Target | SamplesInfoError]:
        waiting = [(top, real_top, self._folder(os.path.dirname(real_top)), False)]
        while waiting:
            path, real, parent, is_generated = waiting.pop()
            try:
                listing = _Listing.of(path)
                if real != real_top and (reason := _not_the_users(parent, real, listing.has)):
                    self._on_left_out(LeftOut(path, reason))
                    continue
                folder = parent.below(real, listing.has)
                is_generated = is_generated or _is_cmake_output(real, listing.has)
                names = filter(is_descriptor, listing.files) if is_generated else listing.files
                targets = self._take_files(path, folder, real_top, names)
                self._note_links_to_folders(path, folder, real_top, listing.links)
                subfolders = self._subfolders(path, folder, real_top, listing.folders)
            except (OSError, SamplesInfoError) as error:
                yield file_error(error, path)
            else:
                yield from targets
                waiting += [(*names, folder, is_generated) for names in reversed(subfolders)]

    def _subfolders(
        self, path: str, folder: _Folder, top: str, names: list[str]
    ) -> list[tuple[str, str]]:
        """The path and the real path of each one to search."""
        visible = (name for name in sorted(names) if not name.startswith("."))
        pairs = ((_join(path, name), _join(folder.real, name)) for name in visible)
        return [(shown, real) for shown, real in pairs if self._admits(shown, real, folder, top)]

    def _take_files(
        self, path: str, folder: _Folder, top: str, names: Iterable[str]
    ) -> list[Target]:
        """The descriptor comes first, as the build files follow what it says."""
        names = list(names)
        wanted = sorted(filter(is_descriptor, names))
        if self._build_files(folder.settings):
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
            elif self._claim_through(shown, top):
                targets.append(
                    self._target(shown, self._folder(os.path.dirname(self._real(shown))))
                )
        return targets

    def _admits(self, path: str, real: str, folder: _Folder, top: str) -> bool:
        if real in self._taken:
            return False
        if reason := self._objection(real, folder, top):
            self._on_left_out(LeftOut(path, reason))
        return not reason

    def _objection(self, real: str, folder: _Folder, top: str) -> str | None:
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
        if repository not in self._ignored:
            is_inside = git.is_within(self._common_folder, repository)
            try:
                paths = git.ignored_paths(
                    repository, self._common_folder if is_inside else repository
                )
            except SamplesInfoError as error:
                if self._writes:
                    raise
                self._on_left_out(LeftOut(repository, error.message, is_surprising=True))
                paths = set()
            self._ignored[repository] = paths
        return self._ignored[repository]

    def _claim_through(self, link: str, top: str) -> bool:
        """Take a file by this link, if no other way leads to it. Returns whether it is taken."""
        real = os.path.realpath(link)
        if not os.path.exists(real):
            return True  # Reading it will say what is wrong.
        home = self._named_folder_with(real, top)
        if home is None:
            self._on_left_out(LeftOut(link, _LEADS_OUT, is_surprising=True))
            return False
        steps = [step for step in git.upwards(real) if step != home and git.is_within(step, home)]
        if real in self._taken or not os.path.isfile(real):
            return False
        if reason := self._objection_on_the_way(steps, home):
            self._on_left_out(LeftOut(link, f"it leads to what is {reason}"))
            return False
        name = os.path.basename(real)
        is_hidden = any(os.path.basename(step).startswith(".") for step in steps)
        search_will_reach_it = not is_hidden and (is_descriptor(name) or build_kind(name))
        if not search_will_reach_it:
            self._taken.add(real)
        return not search_will_reach_it

    def _objection_on_the_way(self, steps: list[str], top: str) -> str | None:
        for step in steps:
            parent = self._folder(os.path.dirname(step))
            reason = self._objection(step, parent, top)
            if reason := reason or _not_the_users(parent, step, _probe(step)):
                return reason
        return None

    def _note_links_to_folders(
        self, path: str, folder: _Folder, top: str, names: list[str]
    ) -> None:
        """They are never followed, as they may loop. One that stays inside hides nothing."""
        for name in sorted(names):
            link = _join(folder.real, name)
            if (
                name.startswith(".")
                or not os.path.isdir(link)
                or self._objection(link, folder, top)
            ):
                continue
            if self._named_folder_with(os.path.realpath(link), top) is None:
                self._on_left_out(LeftOut(_join(path, name), _LEADS_OUT, is_surprising=True))

    def _named_folder_with(self, real: str, top: str) -> str | None:
        return next((up for up in git.upwards(real) if up == top or up in self._named), None)


def _as_text(path: StrPath) -> str:
    if isinstance(path, bytes | bytearray):
        raise wrong_type(path, "give a path; for a descriptor's bytes, call loads or lint_bytes")
    if not isinstance(path, str | os.PathLike):
        raise wrong_type(path, "give each path as an argument of its own, or a list as *paths")
    return os.fspath(path)


class _Listing(NamedTuple):
    files: list[str]
    """All that is not a folder, links included."""
    folders: list[str]
    links: list[str]
    has: _Has

    @classmethod
    def of(cls, folder: str) -> "_Listing":
        files, folders, links = [], [], []
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    files.append(entry.name)
                elif entry.is_symlink() or _is_junction(entry):
                    files.append(entry.name)
                    links.append(entry.name)
                elif entry.is_dir():
                    folders.append(entry.name)
                else:
                    files.append(entry.name)
        return cls(files, folders, links, {*files, *folders}.__contains__)


def _is_junction(entry: os.DirEntry[str]) -> bool:
    if sys.platform == "win32":
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        return tag == stat.IO_REPARSE_TAG_MOUNT_POINT
    return False


def _probe(folder: str) -> _Has:
    return lambda name: os.access(_join(folder, name), os.F_OK)


def is_installed_or_built(folder: str) -> bool:
    has = _probe(folder)
    return _has_packages(folder, has) or _is_cmake_output(folder, has)


def _has_packages(folder: str, has: _Has) -> bool:
    return os.path.basename(folder) in PACKAGE_FOLDERS or any(map(has, _ENVIRONMENT_MARKERS))


def _not_the_users(parent: _Folder, real: str, has: _Has) -> str | None:
    if _has_packages(real, has):
        return "a folder of installed packages"
    if parent.repository and has(".git") and git.is_repository(real):
        return "a submodule or another repository"
    return None


def _is_cmake_output(real: str, has: _Has) -> bool:
    """A folder that was built in place has its sources too, and so is not one."""
    is_build_folder = has("CMakeCache.txt") and not has("CMakeLists.txt")
    return is_build_folder or real.endswith(f"{os.sep}CMakeFiles")


def _join(folder: str, name: str) -> str:
    if folder == os.curdir:
        return name
    return folder + name if folder.endswith(("/", os.sep)) else f"{folder}{os.sep}{name}"


def without_errors(
    results: Iterable[_Result | SamplesInfoError], on_error: OnError
) -> Iterator[_Result]:
    """Pass each error to `on_error`, or raise it if there is none."""
    for result in results:
        if not isinstance(result, SamplesInfoError):
            yield result
        elif on_error:
            on_error(result)
        else:
            raise result
