"""Run the chosen rules on one file's bytes, and apply their fixes."""

from collections.abc import Iterator
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.document.editor import Editor
from samplesinfo.document.parse import parse
from samplesinfo.errors import ParseError, SamplesInfoError, ValidationError
from samplesinfo.files.names import FileKind
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.linter.build_rules import BuildSubject, build_drift
from samplesinfo.linter.content_rules import schema, xml_syntax
from samplesinfo.linter.rule import Finding, Problem
from samplesinfo.linter.rules import DESCRIPTOR_RULES, named_rules
from samplesinfo.linter.subject import Subject

# One fix can uncover another, as when a respelled item turns out to be a repeat.
_MOST_PASSES = 3 * len(DESCRIPTOR_RULES)


class Options(NamedTuple):
    rules: frozenset[str]
    ignored: frozenset[str]
    archs: tuple[SmArch, ...] = ()
    toolkit: Toolkit | None = None


class Linted(NamedTuple):
    findings: list[Finding]
    fixed: int = 0


def lint_descriptor(
    data: bytes, path: str | None, options: Options, *, fix: bool
) -> tuple[bytes, Linted]:
    """The bytes after any fixes, and the findings that remain in them."""
    shown, fixed = path or "-", 0
    for passes_left in reversed(range(_MOST_PASSES)):
        try:
            subject = Subject(Descriptor(parse(data)), path, options.archs, options.toolkit)
        except SamplesInfoError as error:
            return data, Linted(_unreadable(shown, error, options))
        problems = list(_problems(subject, options.rules))
        fixable = [(rule, problem.fix) for rule, _, problem in problems if problem.fix]
        if not (fix and fixable and passes_left):
            break
        # One rule at a time: two rules' edits to the same item would collide.
        fixes = [function for rule, function in fixable if rule == fixable[0][0]]
        editor = Editor(subject.document, keeps=lambda remark: True)
        try:
            for function in dict.fromkeys(fixes):
                function(editor)
            data = editor.result()
        except ValidationError:
            break  # The result could not be read again, so the findings stand.
        fixed += len(fixes)

    findings = [
        Finding(shown, *subject.document.lines.position(offset), rule, p.message, bool(p.fix))
        for rule, offset, p in problems
    ]
    return data, Linted(sorted(findings, key=lambda finding: finding[:4]), fixed)


def lint_build_file(data: bytes, path: str, kind: FileKind, options: Options) -> Linted:
    from samplesinfo.buildfiles.buildfile import BuildFile

    file = BuildFile(data, kind)
    problems = build_drift.check(BuildSubject(path, file, options.toolkit))
    places = sorted((p.at, p.message) for p in problems if isinstance(p.at, int))
    return Linted([Finding(path, *file.lines.position(at), build_drift.id, m) for at, m in places])


def _unreadable(path: str, error: SamplesInfoError, options: Options) -> list[Finding]:
    """A file that no rule can look at must not pass for clean."""
    rule = xml_syntax.id if isinstance(error, ParseError) else schema.id
    if rule in options.ignored:
        return []
    return [Finding(path, error.line or 1, error.column or 1, rule, error.message)]


def _problems(subject: Subject, rules: frozenset[str]) -> Iterator[tuple[str, int, Problem]]:
    for rule in DESCRIPTOR_RULES:
        for problem in rule.check(subject) if rule.id in rules else ():
            at = problem.at
            offset = at if isinstance(at, int) else subject.document.start(at)
            if not subject.silence.covers(rule.id, offset):
                yield rule.id, offset, problem
    if schema.id in rules:
        for offset, message in _idle_directives(subject):
            yield schema.id, offset, Problem(offset, f"this comment is not understood: {message}")


def _idle_directives(subject: Subject) -> Iterator[tuple[int, str]]:
    for offset, verb, rules, span in subject.silence.directives:
        if verb not in ("ignore", "ignore-file") or not rules:
            yield offset, "write 'samplesinfo: ignore RULE' or 'samplesinfo: ignore-file RULE'"
        elif span is None:
            yield offset, "put it after the element's tag, on the same line"
        else:
            try:
                named_rules(rules)
            except SamplesInfoError as error:
                yield offset, error.message
