"""Content models, such as `(a, (b | c)*)`, and the check that one is not ambiguous."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import TypeAlias


class ParticleKind(Enum):
    EMPTY = auto()
    ANY = auto()
    MIXED = auto()
    NAME = auto()
    CHOICE = auto()
    SEQUENCE = auto()


class Occurs(StrEnum):
    ONCE = ""
    OPTIONAL = "?"
    ZERO_OR_MORE = "*"
    ONE_OR_MORE = "+"

    @property
    def repeats(self) -> bool:
        return self in (Occurs.ZERO_OR_MORE, Occurs.ONE_OR_MORE)

    @property
    def may_be_absent(self) -> bool:
        return self in (Occurs.OPTIONAL, Occurs.ZERO_OR_MORE)


@dataclass(frozen=True)
class Particle:
    """A content model, or a name or a group within one."""

    kind: ParticleKind
    occurs: Occurs
    name: str
    members: "tuple[Particle, ...]"

    def names(self) -> Iterator[str]:
        if self.name:
            yield self.name
        for member in self.members:
            yield from member.names()

    def may_be_empty(self) -> bool:
        if self.occurs.may_be_absent:
            return True
        empties = (member.may_be_empty() for member in self.members)
        return all(empties) if self.kind is ParticleKind.SEQUENCE else any(empties)

    def first(self) -> Iterator["Particle"]:
        """Yield the names, as particles, that can match the first child."""
        if self.name:
            yield self
        for member in self.members:
            yield from member.first()
            if self.kind is ParticleKind.SEQUENCE and not member.may_be_empty():
                break


def with_optional_choices(particle: Particle) -> Particle:
    """Return the model with each `(a? | b)` written as its equal, `(a | b)?`.

    xmlschema wrongly lets the first form match two `a`.
    """
    members = tuple(map(with_optional_choices, particle.members))
    if particle.kind is not ParticleKind.CHOICE or all(
        m.occurs is not Occurs.OPTIONAL for m in members
    ):
        return replace(particle, members=members)
    plain = [replace(m, occurs=Occurs.ONCE) if m.occurs is Occurs.OPTIONAL else m for m in members]
    occurs = Occurs.ZERO_OR_MORE if particle.occurs.repeats else Occurs.OPTIONAL
    return replace(particle, occurs=occurs, members=tuple(plain))


_Candidates: TypeAlias = ChainMap[str, Particle]
"""The particles that can match the next child at some point in a model, by name."""


class _AmbiguityError(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


def ambiguous_name(model: Particle) -> str | None:
    """Return a name that can match at two places of the model at once, or None.

    XML and XSD both forbid such a model. libxml2 can check this too, but takes cubic time and
    does not say where the fault is.
    """
    try:
        _add_first(ChainMap(), model)
        _check(model, ChainMap())
    except _AmbiguityError as error:
        return error.name
    return None


def _check(particle: Particle, following: _Candidates) -> None:
    """Check each point inside the particle, given the candidates that come right after it."""
    candidates = following.new_child()
    if particle.occurs.repeats:
        _add_first(candidates, particle)
    for member in reversed(particle.members):
        _check(member, candidates)
        if particle.kind is ParticleKind.SEQUENCE:  # Step back to the point before this member.
            if not member.may_be_empty():
                candidates = ChainMap()
            _add_first(candidates, member)


def _add_first(candidates: _Candidates, particle: Particle) -> None:
    for each in particle.first():
        if candidates.setdefault(each.name, each) is not each:
            raise _AmbiguityError(each.name)
