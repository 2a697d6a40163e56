"""Lint a tree, each file under its own settings."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from samplesinfo.arch.toolkit import choose_toolkit
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files import store
from samplesinfo.files.outcome import Mode, patch_for
from samplesinfo.files.settings import Settings
from samplesinfo.files.tree import OnError, StrPath, Tree, without_errors
from samplesinfo.linter.build_rules import build_drift
from samplesinfo.linter.engine import Linted, Options, lint_build_file, lint_descriptor
from samplesinfo.linter.rule import Finding
from samplesinfo.linter.rules import DEFAULT, named_rules
from samplesinfo.text import split_names


class Report(NamedTuple):
    findings: list[Finding]
    fixed: int = 0
    diff: bytes = b""


def lint(
    *paths: StrPath,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    fix: bool = False,
    on_error: OnError = None,
) -> list[Finding]:
    """Lint these files and folders. With `fix`, mend what can be, and return what remains."""
    reports = Linter(paths, select, ignore).run(Mode.WRITE if fix else Mode.CHECK)
    return [finding for report in without_errors(reports, on_error) for finding in report.findings]


def lint_bytes(
    data: bytes,
    path: StrPath | None = None,
    *,
    select: str | Iterable[str] | None = None,
    ignore: str | Iterable[str] = (),
    fix: bool = False,
) -> tuple[bytes, list[Finding]]:
    """Lint a descriptor as if it stood at `path`. Return its bytes, fixed or not, and findings."""
    name = None if path is None else os.fspath(path)
    data, linted = Linter((), select, ignore).run_on(data, name, fix=fix)
    return data, linted.findings


class Linter:
    """`select` replaces the rules that the settings choose, and `ignore` takes from them."""

    def __init__(
        self,
        paths: Iterable[StrPath],
        select: str | Iterable[str] | None,
        ignore: str | Iterable[str],
        workers: int = 1,
    ) -> None:
        self._select = None if select is None else named_rules(split_names(select))
        self._ignore = named_rules(split_names(ignore))
        self._toolkit = cache(choose_toolkit)
        self._options = cache(self._options_under)
        self.tree = Tree(paths, lambda s: build_drift.id in self._options(s).rules, workers=workers)

    def run(self, mode: Mode) -> Iterator[Report | SamplesInfoError]:
        """`Mode.CHECK` only reports. The others fix, and report what then remains."""

        def lint_file(path: str) -> Report:
            options = self._options(self.tree.settings(os.path.dirname(path)))
            if kind := self.tree.build_kind(path):
                return Report(*lint_build_file(store.read(path), path, kind, options))
            old, new, linted = store.update(
                path,
                lambda data: lint_descriptor(data, path, options, fix=mode is not Mode.CHECK),
                save=mode is Mode.WRITE,
            )
            return Report(*linted, patch_for(path, old, new, mode))

        return self.tree.run(lint_file)

    def run_on(self, data: bytes, path: str | None, *, fix: bool) -> tuple[bytes, Linted]:
        folder, name = os.path.split(path or "")
        if path and self.tree.excludes(folder, name):
            return data, Linted([])
        return lint_descriptor(data, path, self._options(self.tree.settings(folder)), fix=fix)

    def _options_under(self, settings: Settings) -> Options:
        selected = (
            DEFAULT if settings.select is None else named_rules(settings.select, settings.path)
        )
        ignored = named_rules(settings.ignore, settings.path)
        if self._select is not None:
            selected, ignored = self._select, frozenset()
        ignored |= self._ignore
        toolkit = self._toolkit(settings.toolkit) if settings.toolkit else None
        return Options(selected - ignored, ignored, settings.archs, toolkit)
