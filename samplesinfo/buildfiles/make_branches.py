"""Tell from a Makefile's conditions on `TARGET_ARCH` which host a line is for."""

import re

from samplesinfo.arch.toolkit import Host
from samplesinfo.errors import ParseError
from samplesinfo.limits import MAX_DEPTH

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

    def __init__(self, condition: str) -> None:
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
        self._code = "\n" + code
        self._position = 0
        self._open: list[_Conditional] = []

    def host_at(self, offset: int) -> Host | None:
        for word, rest in _DIRECTIVE.findall(self._code, self._position, offset + 1):
            if word == "endif":
                del self._open[-1:]
            elif word != "else":
                self._open.append(_Conditional(word + rest))
            elif self._open:
                self._open[-1].unread.append(rest)
        self._position = offset
        if len(self._open) > MAX_DEPTH:
            message = f"conditionals nest over the limit of {MAX_DEPTH} deep; is an endif missing?"
            raise ParseError(message, None, self._code.count("\n", 0, offset + 1))

        targets = _ALL.intersection(*(conditional.targets() for conditional in self._open))
        if targets == _ALL:
            return None
        return Host.ARM if targets & _ARM and "x86_64" not in targets else Host.X86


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
