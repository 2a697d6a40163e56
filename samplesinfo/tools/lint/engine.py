"""Run the chosen rules on one file's bytes, apply their fixes, and silence what remains."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from samplesinfo.errors import ValidationError
from samplesinfo.text import unique
from samplesinfo.tools.lint.rule import RULES, RuleFault
from samplesinfo.tools.lint.subject import BuildSubject, Subject

AnySubject: TypeAlias = Subject | BuildSubject
"""The file that the rules check: a descriptor or a build file."""

# One fix can uncover another, as when a respelled item turns out to be a repeat.
_PASSES_PER_RULE = 3


class Finding(NamedTuple):
    """One thing that lint found. `str` gives the line that the command prints.

    Attributes:
        path: The file, or "-" for bytes that have no path.
        line: The line, counted from 1.
        column: The column, counted from 1.
        rule: The id of the rule, such as "arch-order".
        message: The cause, and what to do.
        fixable: Whether `fix` would repair it.
    """

    path: str
    line: int
    column: int
    rule: str
    message: str
    fixable: bool = False

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.rule} {self.message}"


class Report(NamedTuple):
    """The results of linting one file. `fixed` and `ignored` count findings that are gone."""

    findings: list[Finding]
    fixed: int = 0
    ignored: int = 0
    diff: bytes = b""


def lint_file(
    data: bytes, path: str, read: Callable[[bytes], AnySubject], *, fix: bool, add_ignore: bool
) -> tuple[bytes, Report]:
    """Return the file's bytes after any edits, and a report of the findings that remain.

    `read` turns bytes into the subject that the rules check.
    """
    subject = read(data)
    faults = _find_faults(subject)
    fixed = ignored = 0
    if fix:
        for _ in range(_PASSES_PER_RULE * len(RULES)):
            edited, count = _apply_fixes(subject, faults)
            if not count or edited == data:
                break
            data = edited
            fixed += count
            subject = read(data)
            faults = _find_faults(subject)

    if add_ignore and faults:
        subject = read(data)  # Forget the edits of any fix that was abandoned.
        if ignored := subject.add_ignores(_find_faults(subject)):
            data = subject.edited()
            subject = read(data)
            faults = _find_faults(subject)

    findings = []
    for rule, fault in sorted(faults, key=lambda each: (each.fault.offset, each.rule.id)):
        line, column = subject.lines.position(fault.offset)
        findings.append(Finding(path, line, column, rule.id, fault.message, bool(fault.fix)))
    return data, Report(findings, fixed, ignored)


def _find_faults(subject: AnySubject) -> list[RuleFault]:
    """Return the faults that the selected rules find, without the silenced ones."""
    return [
        RuleFault(rule, fault)
        for rule in RULES.values()
        if rule.id in subject.options.rules and subject.is_checked_by(rule)
        for fault in subject.faults_by(rule)
        if not subject.is_silenced(rule, fault.offset)
    ]


def _apply_fixes(subject: AnySubject, faults: list[RuleFault]) -> tuple[bytes, int]:
    """Return the bytes with the fixes of the first rule that has any, and how many those are.

    Rules take turns because two rules' edits to the same item would collide. Fixes that would
    break the file do not count.
    """
    first_rule = next((rule for rule, fault in faults if fault.fix), None)
    fixes = [fault.fix for rule, fault in faults if fault.fix and rule is first_rule]
    with suppress(ValidationError):
        for fix in unique(fixes):  # Faults may share a fix.
            fix()
        if fixes:
            return subject.edited(), len(fixes)
    return b"", 0
