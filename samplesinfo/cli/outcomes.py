"""Print what an editing command did."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable

from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.cli.flags import mode_of
from samplesinfo.errors import Notice
from samplesinfo.tree.jobs import Mode
from samplesinfo.tree.outcome import Outcome, Status

_IN_SUMMARY = {Status.NEEDS_NEWER: "left for a newer toolkit", Status.BY_HAND: "left for you"}


class Tally:
    """Prints each outcome, and then their sum. That names the statuses in `always` even at 0."""

    def __init__(self, arguments: Namespace, console: Console, always: Iterable[Status]) -> None:
        self._arguments = arguments
        self._console = console
        self._mode = mode_of(arguments)
        self._changed = "changed" if self._mode is Mode.WRITE else "would change"
        self._statuses = Counter(dict.fromkeys(always, 0))
        self._emptied = self._lines_to_edit = self._files_to_edit = 0

    def add(self, outcome: Outcome) -> None:
        console = self._console
        self._statuses[outcome.status] += 1
        if outcome.error:
            console.error(outcome.error)
            return
        is_changed = outcome.status is Status.CHANGED
        if self._arguments.verbose or (is_changed and self._mode is Mode.CHECK):
            line = printable(f"{self._changed if is_changed else outcome.status}: {outcome.path}")
            emit = console.note if self._mode is Mode.DIFF else console.print
            emit(line)
        if outcome.diff:
            console.write(outcome.diff)
        if outcome.emptied:
            self._emptied += 1
            console.warning(Notice("this leaves its list of SMs empty", outcome.path))
        self._lines_to_edit += len({leftover.line for leftover in outcome.leftovers})
        self._files_to_edit += bool(outcome.leftovers)
        for warning in (*outcome.warnings, *outcome.leftovers):
            console.warning(warning)

    def omit_if_none(self, status: Status) -> None:
        if not self._statuses[status]:
            del self._statuses[status]

    def finish(self, *sentences: str) -> Exit:
        changed = self._statuses.pop(Status.CHANGED, 0)
        parts = [f"{count(changed, 'file')} {self._changed}"]
        parts += [f"{n} {_IN_SUMMARY.get(status, status)}" for status, n in self._statuses.items()]
        if self._emptied:
            parts.append(f"{count(self._emptied, 'list')} left empty")
        lines = [f"{', '.join(parts)}.", *sentences]
        if self._files_to_edit:
            places = f"{count(self._lines_to_edit, 'line')} in {count(self._files_to_edit, 'file')}"
            lines.append(f"To finish, edit {places} by hand, as the warnings above say.")
        self._console.summary("\n".join(lines))
        failed_check = self._arguments.check and changed
        return self._console.exit(findings=bool(failed_check or self._files_to_edit))
