"""Lint a tree, each file under its own settings."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.errors import ParseError, SamplesInfoError, wrong_type
from samplesinfo.storage import store
from samplesinfo.text import split_names
from samplesinfo.tools.lint.content_rules import schema, xml_syntax
from samplesinfo.tools.lint.engine import Finding, Report, lint_file
from samplesinfo.tools.lint.rule import Options, default_rules, named_rules
from samplesinfo.tools.lint.subject import BuildSubject, Subject
from samplesinfo.tree.jobs import Mode, patch_for, run_on_each
from samplesinfo.tree.names import FileKind
from samplesinfo.tree.sample import Samples
from samplesinfo.tree.search import LeftOut, OnError, StrPath, Target, Tree, without_errors
from samplesinfo.tree.settings import Settings

if TYPE_CHECKING:
    from samplesinfo.builds.file_groups import Project


def lint(
    *paths: StrPath,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    fix: bool = False,
    add_ignore: bool = False,
    on_error: OnError = None,
) -> list[Finding]:
    """Lint these files and folders, and return the findings that remain.

    `fix` repairs what can be repaired, and `add_ignore` then writes a comment that silences each
    other finding. Raises SamplesInfoError for an unknown rule, and for a path or settings that
    cannot be read, unless `on_error` takes those errors.
    """
    linter = Linter(paths, select, ignore, fix=fix, add_ignore=add_ignore)
    reports = without_errors(linter.run(), on_error)
    return [finding for report in reports for finding in report.findings]


def lint_bytes(
    data: bytes,
    path: StrPath | None = None,
    *,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    fix: bool = False,
    add_ignore: bool = False,
) -> tuple[bytes, list[Finding]]:
    """Lint a descriptor as if it were at `path`. Return its bytes, edited or not, and findings.

    Raises SamplesInfoError for an unknown rule or bad settings.
    """
    if not isinstance(data, bytes | bytearray):
        raise wrong_type(data, "lint_bytes takes a descriptor's bytes, and lint takes paths")
    linter = Linter((), select, ignore, fix=fix, add_ignore=add_ignore)
    data, report = linter.run_on(data, None if path is None else os.fspath(path))
    return data, report.findings


class Linter:
    """One run of lint. `select` replaces the settings' choice of rules, and `ignore` narrows it."""

    def __init__(
        self,
        paths: Iterable[StrPath],
        select: str | Iterable[str] | None,
        ignore: str | Iterable[str],
        *,
        fix: bool,
        add_ignore: bool,
        mode: Mode = Mode.WRITE,
        on_left_out: Callable[[LeftOut], object] = lambda left_out: None,
    ) -> None:
        self._select = None if select is None else named_rules(split_names(select))
        self._ignore = named_rules(split_names(ignore))
        self._lint_file = partial(lint_file, fix=fix, add_ignore=add_ignore)
        self._fix, self._mode = fix, mode
        self._toolkit = cache(choose_toolkit)
        self._options = cache(self._options_under)
        self._samples = Samples()
        writes = mode is Mode.WRITE and (fix or add_ignore)
        self.tree = Tree(paths, self._takes_build_files, writes=writes, on_left_out=on_left_out)
        self._project: Project | None = None

    def run(self) -> Iterator[Report | SamplesInfoError]:
        """Yield a report or an error for each file of the tree."""
        return run_on_each(self.tree, self._lint_target)

    def run_on(self, data: bytes, path: str | None) -> tuple[bytes, Report]:
        """Lint a descriptor's bytes as if they were at `path`, and return them with the report."""
        if path is None:
            return self._lint_descriptor(None, self.tree.settings_in(os.curdir), data)
        target = self.tree.target(path)
        return self._lint_descriptor(path, target.settings, data) if target else (data, Report([]))

    def _lint_target(self, target: Target) -> Report:
        if target.kind is None:
            job = partial(self._lint_descriptor, target.path, target.settings)
        else:
            job = partial(self._lint_build_file, target, target.kind)
        old, new, report = store.update(target.path, job, save=self._mode is Mode.WRITE)
        if new == old:
            return report
        if target.kind is None:
            self._samples.note_change(target.real_folder, new)
        return report._replace(diff=patch_for(self.tree, target.path, old, new, self._mode))

    def _lint_descriptor(
        self, path: str | None, settings: Settings, data: bytes
    ) -> tuple[bytes, Report]:
        """Return a descriptor's bytes after any edits, and its report."""
        options = self._options(settings)
        try:
            return self._lint_file(data, path or "-", lambda data: Subject(data, path, options))
        except SamplesInfoError as error:
            # A file that cannot be read at all is a finding, whichever rules are selected.
            rule = xml_syntax if isinstance(error, ParseError) else schema
            finding = Finding(
                path or "-", error.line or 1, error.column or 1, rule.id, error.message
            )
            return data, Report([] if rule.id in options.ignored else [finding])

    def _lint_build_file(self, target: Target, kind: FileKind, data: bytes) -> tuple[bytes, Report]:
        # The readers of build files are slow to import, and the default rules need none.
        from samplesinfo.builds.buildfile import BuildFile
        from samplesinfo.builds.file_groups import Project

        self._project = self._project or Project(self.tree)

        def read(data: bytes) -> BuildSubject:
            options = self._options(target.settings)
            file = BuildFile(data, kind, *os.path.split(target.real_path), self._project)
            return BuildSubject(file, target, self._samples, options)

        return self._lint_file(data, target.path, read)

    def _takes_build_files(self, settings: Settings) -> bool:
        """Return whether any selected rule is one that is only for build files."""
        return not self._options(settings).rules <= default_rules()

    def _options_under(self, settings: Settings) -> Options:
        """Return the options for files with these settings. `select` overrides their rules."""
        selected = default_rules()
        if settings.select is not None:
            selected = named_rules(settings.select, settings.path)
        ignored = named_rules(settings.ignore, settings.path)
        if self._select is not None:
            selected, ignored = self._select, frozenset()
        ignored |= self._ignore
        toolkit = self._toolkit(settings.toolkit) if settings.toolkit else None
        return Options(selected - ignored, ignored, settings.archs, toolkit, self._fix)
