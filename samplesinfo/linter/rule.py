"""A rule is an id, a docstring and a generator of problems."""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeAlias, TypeVar
from xml.etree.ElementTree import Element

from samplesinfo.document.editor import Editor

_Subject = TypeVar("_Subject")

Fix: TypeAlias = Callable[[Editor], None]


class Problem(NamedTuple):
    at: Element | int
    """The element at fault, or an offset into the text."""
    message: str
    fix: Fix | None = None
    """Problems that are mended together share one function, which is called once."""


class Finding(NamedTuple):
    path: str
    line: int
    column: int
    rule: str
    message: str
    fixable: bool = False

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.rule} {self.message}"


class Rule(Generic[_Subject]):
    """Decorates a function, whose name gives the id and whose docstring the reference."""

    def __init__(self, check: Callable[[_Subject], Iterable[Problem]]) -> None:
        self.id = check.__name__.replace("_", "-")
        self.doc = check.__doc__ or ""
        self.check = check
