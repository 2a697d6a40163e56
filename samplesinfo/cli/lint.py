"""`samplesinfo lint`."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable

from samplesinfo.cli import flags
from samplesinfo.cli.console import (
    Console,
    Exit,
    count,
    has_colour,
    open_stream,
    paint,
    printable,
)
from samplesinfo.errors import MAX_BYTES, SamplesInfoError, check_size
from samplesinfo.tools.lint.engine import Finding, Report
from samplesinfo.tools.lint.run import Linter
from samplesinfo.tree import git
from samplesinfo.tree.jobs import Mode, patch_for
from samplesinfo.tree.search import Tree, without_errors


def add_flags(parser: ArgumentParser) -> None:
    flags.add_paths(parser)
    flags.switch(parser, "--fix", "fix what can be fixed")
    flags.switch(parser, "--add-ignore", "silence each remaining finding with a comment")
    flags.add_diff_and_check(parser)
    flags.repeatable(parser, "--select", "RULES", "use only these rules: a comma list, or 'all'")
    flags.repeatable(parser, "--ignore", "RULES", "leave out these rules: a comma list")
    parser.add_argument("--output-format", choices=["concise", "json", "github"], default="concise")
    parser.add_argument(
        "--stdin-filename",
        metavar="PATH",
        help="read standard input (as the path '-' does), as if it were this file",
    )


def run(arguments: Namespace, console: Console) -> Exit:
    mode = flags.mode_of(arguments)
    may_edit = mode is not Mode.CHECK
    diff_implies_fix = mode is Mode.DIFF and not arguments.add_ignore
    fix = may_edit and (arguments.fix or diff_implies_fix)
    add_ignore = may_edit and arguments.add_ignore
    linter = Linter(
        flags.paths_of(arguments),
        arguments.select or None,
        arguments.ignore,
        fix=fix,
        add_ignore=add_ignore,
        mode=mode,
        on_left_out=flags.reporter_of_left_out(arguments, console),
    )

    from_stdin = "-" in arguments.paths or arguments.stdin_filename is not None
    echoes = from_stdin and mode is Mode.WRITE and (fix or add_ignore)
    reports: Iterable[Report]
    if from_stdin:
        reports = [_lint_stdin(linter, arguments, console, echoes=echoes)]
    else:
        reports = without_errors(console.track(linter.run(), linter.tree.count), console.error)

    printer = _Printer(arguments.output_format, console, on_stderr=echoes or mode is Mode.DIFF)
    for report in reports:
        printer.add(report)
    return printer.finish(mode)


def _lint_stdin(linter: Linter, arguments: Namespace, console: Console, *, echoes: bool) -> Report:
    """Lint standard input. With `echoes`, print the edited file too."""
    if arguments.paths not in ([], ["-"]):
        raise SamplesInfoError("give either standard input or paths, not both")
    name = arguments.stdin_filename or "-"
    old = open_stream(sys.stdin, "input").buffer.read(MAX_BYTES + 1)
    if echoes:
        check_size(old, name)  # An editor would replace the file with our truncated copy.
    new, report = linter.run_on(old, arguments.stdin_filename)
    if echoes:
        console.write(new)
    return report._replace(diff=patch_for(Tree([name]), name, old, new, flags.mode_of(arguments)))


class _Printer:
    """Prints findings as they come, and counts them for the summary."""

    def __init__(self, output_format: str, console: Console, *, on_stderr: bool) -> None:
        self._console = console
        self._emit = console.note if on_stderr else console.print
        self._is_json = output_format == "json"
        self._show: Callable[[Finding], str] = _concise
        if output_format == "github":
            self._show = _annotation
        elif not on_stderr and has_colour(sys.stdout):
            self._show = _coloured
        self._for_json: list[Finding] = []
        self._files = self._found = self._fixable = self._fixed = self._ignored = 0

    def add(self, report: Report) -> None:
        self._files += 1
        self._fixed += report.fixed
        self._ignored += report.ignored
        if report.diff:
            self._console.write(report.diff)
        for finding in report.findings:
            self._found += 1
            if finding.fixable:
                self._fixable += 1
            if self._is_json:
                self._for_json.append(finding)
            else:
                self._emit(self._show(finding))

    def finish(self, mode: Mode) -> Exit:
        if self._is_json:
            self._emit(_as_json(self._for_json))
        if self._files or not self._console.errors:
            self._console.summary(f"Checked {count(self._files, 'file')}: {self._summary(mode)}")
        would_change = mode is Mode.DIFF and (self._fixed or self._ignored)
        return self._console.exit(findings=bool(self._found or would_change))

    def _summary(self, mode: Mode) -> str:
        would_be = "" if mode is Mode.WRITE else "would be "
        done = [
            f"{count(number, 'finding')} {would_be}{verb}"
            for number, verb in ((self._fixed, "fixed"), (self._ignored, "ignored"))
            if number
        ]
        if done:
            return f"{', '.join(done)}, {self._found} left."
        if not self._found:
            return "no findings."
        advice = f" Run with --fix to fix {self._fixable}." if self._fixable else ""
        return f"{count(self._found, 'finding')}.{advice}"


def _as_json(findings: list[Finding]) -> str:
    lines = ",\n  ".join(json.dumps(finding._asdict()) for finding in findings)
    return f"[\n  {lines}\n]" if findings else "[]"


def _concise(finding: Finding) -> str:
    return printable(str(finding))


def _coloured(finding: Finding) -> str:
    path, message = printable(finding.path), printable(finding.message)
    return str(
        finding._replace(path=paint(path, "bold"), rule=paint(finding.rule, "red"), message=message)
    )


def _annotation(finding: Finding) -> str:
    """Return a finding as a GitHub annotation.

    The message names the place too, since GitHub's log shows nothing else.
    """

    def escape(text: str, special: str) -> str:
        return printable(text.translate({ord(c): f"%{ord(c):02X}" for c in special}))

    path = _from_top_of_repository(finding.path)
    place = "file={},line={},col={}".format(escape(path, "%\r\n:,"), finding.line, finding.column)
    message = escape(str(finding._replace(path=path)), "%\r\n")
    return f"::error {place},title={finding.rule}::{message}"


def _from_top_of_repository(path: str) -> str:
    """Return the path as GitHub needs it: relative to the top of the repository."""
    real = os.path.realpath(path)
    top = git.repository_of(real) or os.path.realpath(os.environ.get("GITHUB_WORKSPACE", os.curdir))
    is_inside = path != "-" and git.is_within(real, top)
    return (os.path.relpath(real, top) if is_inside else path).replace(os.sep, "/")
