"""Print what an editing command did."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable

from samplesinfo.cli.console import Console, Exit, count, printable
from samplesinfo.files.outcome import Mode, Outcome, Status

_IN_SUMMARY = {Status.NEEDS_NEWER: "left for a newer toolkit"}


def mode_of(arguments: Namespace) -> Mode:
    return Mode.DIFF if arguments.diff else Mode.CHECK if arguments.check else Mode.WRITE


class Tally:
    def __init__(self, arguments: Namespace, console: Console, always: Iterable[Status]) -> None:
        self._arguments = arguments
        self._console = console
        self._changed = "changed" if mode_of(arguments) is Mode.WRITE else "would change"
        self._statuses = Counter(dict.fromkeys(always, 0))
        self._emptied = self._leftovers = 0

    def add(self, outcome: Outcome) -> None:
        console, arguments = self._console, self._arguments
        self._statuses[outcome.status] += 1
        if outcome.error:
            console.error(outcome.error)
            return
        is_changed = outcome.status is Status.CHANGED
        if arguments.verbose or (is_changed and mode_of(arguments) is Mode.CHECK):
            line = printable(f"{self._changed if is_changed else outcome.status}: {outcome.path}")
            (console.note if arguments.diff else console.print)(line)
        if outcome.diff:
            console.write(outcome.diff)
        if outcome.status is Status.NEEDS_NEWER:
            console.warning(f"{outcome.path}: left alone: needs a newer toolkit, or a wider policy")
        if outcome.status is Status.BY_HAND and not outcome.leftovers:
            console.warning(
                f"{outcome.path}: it has no list that samplesinfo can add to; add by hand"
            )
        if outcome.emptied:
            self._emptied += 1
            console.warning(f"{outcome.path}: this leaves its list of SMs empty")
        for leftover in outcome.leftovers:
            self._leftovers += 1
            console.warning(str(leftover))

    def finish(self, hint: str = "") -> Exit:
        changed = self._statuses.pop(Status.CHANGED, 0)
        parts = [f"{count(changed, 'file')} {self._changed}"]
        parts += [f"{n} {_IN_SUMMARY.get(status, status)}" for status, n in self._statuses.items()]
        if self._emptied:
            parts.append(f"{count(self._emptied, 'list')} left empty")
        if self._leftovers:
            parts.append(f"a dropped SM still on {count(self._leftovers, 'line')}")
        self._console.summary(f"{', '.join(parts)}.{hint}")
        failed_check = self._arguments.check and changed
        return self._console.exit(findings=bool(failed_check or self._leftovers))
