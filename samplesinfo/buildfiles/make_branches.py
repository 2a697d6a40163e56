"""Tell from a Makefile's conditions on `TARGET_ARCH` which host a line is for."""

import re
from itertools import count

from samplesinfo.arch.toolkit import Host
from samplesinfo.buildfiles.statements import Scope, check_nesting

_ARM = frozenset({"armv7l", "aarch64", "sbsa"})
_ALL = _ARM | {"x86_64", "ppc64le"}

_DIRECTIVE = re.compile(
    r"\n[ \t\ufeff]*+(if(?:n?eq|n?def)|else|endif)\b((?:[^\n\\]++|\\\r?\n|\\)*+)"
)
# In `x86_64-aarch64`, a host and a target, the last one counts.
_ARCH = re.compile(r"\b(x86|ppc|arm|aarch|sbsa)\w*+(?!-(?:x86|ppc|arm|aarch|sbsa))")
_ARCH_NAMES = {"x86": "x86_64", "ppc": "ppc64le", "arm": "armv7l", "aarch": "aarch64"}
_AGAINST_NOTHING = re.compile(r"""^if\w+\s*+(?:\(\s*+,|""|'')|(?:,\s*+\)|""|'')$""")


class _Conditional:
    """Most have closed before any list comes, so conditions are read only when asked for."""

    def __init__(self, number: int, condition: str) -> None:
        self.number = number
        self.branch = 0
        self.unread = [condition]
        self._left = self._targets = _ALL

    def targets(self) -> frozenset[str]:
        """The targets that reach the current branch."""
        for condition in self.unread:
            true_for = _true_for(condition)
            self._targets = self._left & (true_for or _ALL)
            self._left -= true_for or frozenset()
        self.unread.clear()
        return self._targets


class Branches:
    """Ask about offsets in rising order: the text is read once."""

    def __init__(self, code: str) -> None:
        self._text = code
        self._code = "\n" + code
        self._position = 0
        self._numbers = count()
        self._open: list[_Conditional] = []

    def at(self, offset: int) -> tuple[Host | None, Scope]:
        for word, rest in _DIRECTIVE.findall(self._code, self._position, offset + 1):
            if word == "endif":
                del self._open[-1:]
            elif word != "else":
                self._open.append(_Conditional(next(self._numbers), word + rest))
            elif self._open:
                self._open[-1].branch += 1
                self._open[-1].unread.append(rest)
        self._position = offset
        check_nesting(len(self._open), self._text, offset)

        scope = tuple((each.number, each.branch) for each in self._open)
        targets = _ALL.intersection(*(conditional.targets() for conditional in self._open))
        if targets == _ALL:
            return None, scope
        return Host.ARM if targets & _ARM and "x86_64" not in targets else Host.X86, scope


def _true_for(condition: str) -> frozenset[str] | None:
    """The targets for which a condition holds, if it is about the target at all."""
    condition = condition.strip("\0 \t\r")
    named = frozenset(_ARCH_NAMES.get(stem, stem) for stem in _ARCH.findall(condition))
    if "TARGET_ARCH" not in condition or not named:
        return None
    negations = [
        condition.startswith("ifneq"),
        bool(_AGAINST_NOTHING.search(condition)),
        "filter-out" in condition,
    ]
    return _ALL - named if sum(negations) % 2 else named
