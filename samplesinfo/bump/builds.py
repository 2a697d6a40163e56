"""Apply a change to the lists of one build file."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from samplesinfo.arch.change import Change
from samplesinfo.arch.policy import Policy
from samplesinfo.arch.sm import SmArch, rank
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.highest_sm import MENDED, find_highest_sm, highest_plain
from samplesinfo.buildfiles.kind import BuildList, Token
from samplesinfo.buildfiles.rewrite import respelled, rewrite
from samplesinfo.errors import SamplesInfoError
from samplesinfo.text.splice import Splice
from samplesinfo.tree.outcome import Outcome, Status


def change_build_file(
    path: str, file: BuildFile, change: Change, policy: Policy | None
) -> tuple[list[Splice], Outcome]:
    """`policy` is None for a folder with no descriptor."""
    edit = _Edit(file, change, policy)
    lists = [found for found in file.lists if found.tokens or found.ptx]
    too_new = [edit.apply(found) for found in lists]
    if lists and all(too_new):
        return [], Outcome(path, Status.NEEDS_NEWER)
    if file.name == "makefile":
        edit.mend_highest_sm()
    status = Status.RULED_OUT if edit.ruled_out else Status.UNCHANGED
    leftovers = tuple(SamplesInfoError(text, path, line) for line, text in edit.leftovers())
    return edit.splices, Outcome(path, status, leftovers=leftovers)


class _Edit:
    def __init__(self, file: BuildFile, change: Change, policy: Policy | None) -> None:
        self.file = file
        self.change = change
        self.policy = policy or Policy()
        self.has_descriptor = policy is not None
        self.splices: list[Splice] = []
        self.ruled_out = False
        self._stuck: list[Token] = []
        self._grown: list[list[SmArch]] = []

    def apply(self, found: BuildList) -> bool:
        """Change one list. True if it is wholly too new for the toolkit."""
        old = [token.arch for token in found.tokens]
        new, needs_newer = self._changed(found, old) if old else (old, False)
        if new != old:
            self.splices += rewrite(self.file, found, new)
            if any(arch.suffix or arch.number >= 100 for arch in set(new).difference(old)):
                self._grown.append(new)
        self._stuck += [t for t in found.tokens if self.change.drops(t.arch) and t.arch in new]

        dropped_ptx = [token for token in found.ptx if self.change.drops(token.arch)]
        moved = [self._move_ptx(token, found, old, new) for token in dropped_ptx]
        if old:
            return needs_newer
        toolkit = self.change.toolkit
        is_too_new = toolkit and not any(t.arch in toolkit.archs for t in found.ptx)
        return bool(is_too_new) and not any(moved)

    def _changed(self, found: BuildList, old: list[SmArch]) -> tuple[list[SmArch], bool]:
        # A list's host and lowest SM can shift as it changes. Go on until a rerun would not.
        archs = old
        while True:
            change = self.change
            host = found.host_of(archs)
            if not self.has_descriptor:
                lowest = min(archs, key=rank).base
                below = [arch for arch in change.add if arch < lowest]
                self.ruled_out |= any(map(host.takes, below))
                change = change._replace(add=tuple(a for a in change.add if a not in below))
            result = change.apply(archs, self.policy, host)
            if not result.archs:  # A build list is never emptied, but it may be too old as well.
                too_old = change.toolkit and not change.toolkit.archs.intersection(archs)
                successor = too_old and change.successor(min(archs), self.policy, host)
                result = result._replace(archs=[successor] if successor else archs)
            self.ruled_out |= result.ruled_out
            if result.archs == archs:
                return archs, result.needs_newer
            archs = result.archs

    def _move_ptx(
        self, token: Token, found: BuildList, old: list[SmArch], new: list[SmArch]
    ) -> bool:
        """A floor rises to the next SM. PTX for the top of a list follows that top."""
        top = highest_plain(new) if len(old) > 1 and token.arch == highest_plain(old) else None
        host = found.host_of(old or [token.arch])
        successor = top or self.change.successor(token.arch, self.policy, host)
        if successor is None or self.change.drops(successor):
            self._stuck.append(token)
            return False
        self.splices.append((token.start, token.end, respelled(self.file, token, successor)))
        return True

    def mend_highest_sm(self) -> None:
        for highest in find_highest_sm(self.file.code) if self._grown else ():
            if highest.sorts_as_text or any(map(highest.is_wrong_for, self._grown)):
                self.splices.append((highest.start, highest.end, MENDED))

    def leftovers(self) -> Iterator[tuple[int, str]]:
        """Each line that still names an SM to be dropped, and why it does."""
        if not self.change.remove and not self.change.toolkit:
            return
        unknown_form = [t for t in self._outside_lists() if self.change.drops(t.arch)]
        lines: dict[tuple[int, str], dict[SmArch, None]] = {}
        for tokens, reason in (
            (self._stuck, "as nothing suitable could take its place"),
            (unknown_form, "in a form that samplesinfo does not edit"),
        ):
            for token in tokens:
                line, _ = self.file.lines.position(token.start)
                lines.setdefault((line, reason), {})[token.arch] = None
        for (line, reason), archs in sorted(lines.items()):
            yield line, f"{', '.join(archs)} still stands here, {reason}; change it by hand"

    def _outside_lists(self) -> Sequence[Token]:
        spans = sorted((t.start, t.end) for f in self.file.lists for t in (*f.tokens, *f.ptx))
        starts = [start for start, _ in spans]
        return [
            token
            for token in self.file.kind.mentions(self.file.code)
            if not (at := bisect_right(starts, token.start)) or spans[at - 1][1] <= token.start
        ]
