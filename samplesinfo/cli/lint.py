"""`samplesinfo lint`."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable

from samplesinfo.cli.console import Console, Exit, count, has_colour, paint, printable
from samplesinfo.errors import MAX_BYTES, SamplesInfoError, check_size
from samplesinfo.files.outcome import Mode, patch_for
from samplesinfo.files.parallel import available_workers
from samplesinfo.files.tree import without_errors
from samplesinfo.linter.rule import Finding
from samplesinfo.linter.run import Linter, Report


def run(arguments: Namespace, console: Console) -> Exit:
    writes = arguments.fix and not arguments.check
    mode = Mode.DIFF if arguments.diff else Mode.WRITE if writes else Mode.CHECK
    linter = Linter(
        arguments.paths, arguments.select or None, arguments.ignore, available_workers()
    )
    from_stdin = "-" in arguments.paths or arguments.stdin_filename is not None
    reports: Iterable[Report]
    if from_stdin:
        reports = [_lint_stdin(linter, arguments, mode, console)]
    else:
        reports = without_errors(console.track(linter.run(mode), linter.tree), console.error)

    stdout_is_taken = mode is Mode.DIFF or (from_stdin and mode is Mode.WRITE)
    emit = console.note if stdout_is_taken else console.print
    is_json = arguments.output_format == "json"
    show = _formatter(
        arguments.output_format, colour=not stdout_is_taken and has_colour(sys.stdout)
    )
    files = found = fixable = fixed = 0
    as_json: list[str] = []
    for report in reports:
        files += 1
        fixed += report.fixed
        if report.diff:
            console.write(report.diff)
        for finding in report.findings:
            found += 1
            fixable += finding.fixable
            (as_json.append if is_json else emit)(show(finding))
    if is_json:
        emit("[\n  " + ",\n  ".join(as_json) + "\n]" if as_json else "[]")
    if files or not console.errors:
        console.summary(_summary(files, found, fixable, fixed, mode))
    return console.exit(findings=bool(found or (fixed and mode is Mode.DIFF)))


def _lint_stdin(linter: Linter, arguments: Namespace, mode: Mode, console: Console) -> Report:
    if arguments.paths not in ([], ["-"]):
        raise SamplesInfoError("give either standard input or paths, not both")
    path = arguments.stdin_filename
    old = sys.stdin.buffer.read(MAX_BYTES + 1)
    if mode is Mode.WRITE:
        check_size(old, path or "-")  # An editor would put what we echo in place of the file.
    new, linted = linter.run_on(old, path, fix=mode is not Mode.CHECK)
    if mode is Mode.WRITE:
        console.write(new)
    return Report(*linted, patch_for(path or "-", old, new, mode))


def _summary(files: int, found: int, fixable: int, fixed: int, mode: Mode) -> str:
    checked = f"Checked {count(files, 'file')}"
    if fixed:
        verb = "fixed" if mode is Mode.WRITE else "would be fixed"
        return f"{checked}: {count(fixed, 'finding')} {verb}, {found} left."
    if not found:
        return f"{checked}: no findings."
    advice = f" Run with --fix to mend {fixable}." if fixable else ""
    return f"{checked}: {count(found, 'finding')}.{advice}"


def _formatter(name: str, *, colour: bool) -> Callable[[Finding], str]:
    if name == "json":
        import json

        return lambda finding: json.dumps(finding._asdict())
    if name == "github":
        return _annotation
    return _coloured if colour else lambda finding: printable(str(finding))


def _coloured(finding: Finding) -> str:
    path, message = printable(finding.path), printable(finding.message)
    return str(
        finding._replace(path=paint(path, "bold"), rule=paint(finding.rule, "red"), message=message)
    )


def _annotation(finding: Finding) -> str:
    def escape(text: str, special: str) -> str:
        return printable(text.translate({ord(c): f"%{ord(c):02X}" for c in special}))

    path, message = escape(finding.path, "%\r\n:,"), escape(finding.message, "%\r\n")
    place = f"file={path},line={finding.line},col={finding.column}"
    return f"::error {place},title={finding.rule}::{message}"
