"""Print what an editing command did."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable

from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.cli.flags import mode_of
from samplesinfo.files.jobs import Mode
from samplesinfo.outcome import Outcome, Status

_IN_SUMMARY = {Status.NEEDS_NEWER: "left for a newer toolkit"}


class Tally:
    """`always` are the statuses that the summary names even if no file has them."""

    def __init__(self, arguments: Namespace, console: Console, always: Iterable[Status]) -> None:
        self._arguments = arguments
        self._console = console
        self._mode = mode_of(arguments)
        self._changed = "changed" if self._mode is Mode.WRITE else "would change"
        self._statuses = Counter(dict.fromkeys(always, 0))
        self._emptied = self._leftovers = 0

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
            console.warning(f"{outcome.path}: this leaves its list of SMs empty")
        self._leftovers += len(outcome.leftovers)
        for warning in (*outcome.warnings, *outcome.leftovers):
            console.warning(str(warning))

    def finish(self, *sentences: str) -> Exit:
        changed = self._statuses.pop(Status.CHANGED, 0)
        parts = [f"{count(changed, 'file')} {self._changed}"]
        parts += [f"{n} {_IN_SUMMARY.get(status, status)}" for status, n in self._statuses.items()]
        if self._emptied:
            parts.append(f"{count(self._emptied, 'list')} left empty")
        if self._leftovers:
            parts.append(f"{count(self._leftovers, 'thing')} left to do")
        self._console.summary("\n".join([f"{', '.join(parts)}.", *sentences]))
        failed_check = self._arguments.check and changed
        return self._console.exit(findings=bool(failed_check or self._leftovers))
