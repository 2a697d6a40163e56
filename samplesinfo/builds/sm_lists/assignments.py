"""What each statement gives to the variable with the SMs, and which of those are lists."""

import re
from bisect import bisect
from collections.abc import Iterable
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.builds.branches import cover, enclosing
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Branch, Form, Kind, Reader, Role, Statement
from samplesinfo.builds.variables import Variables


class Token(NamedTuple):
    """An item, and where it is written."""

    start: int
    end: int
    arch: SmArch
    form: Form
    is_inside_quotes: bool = False


class SmAssignment(NamedTuple):
    """What a statement gives to the variable, perhaps with that of others which append to it."""

    statement: Statement
    appends: bool
    tokens: list[Token]
    others: list[tuple[Branch, SmArch]]
    """The SMs in its calls, quotes and variables, each with the branch in which it gives them."""
    uses_before: int
    """How many statements above it use the variable. What comes after a use cannot reach that."""

    def sms(self) -> list[tuple[Branch, SmArch]]:
        return [(self.statement.branch, arch) for arch in machine_code(self.tokens)] + self.others


def read_part(reader: Reader, variables: Variables, statement: Statement) -> SmAssignment:
    tokens, words = [], []
    for word in statement.words:
        if item := reader.item_in(word):
            is_inside_quotes = word.is_quoted and not word.text.startswith('"')
            tokens.append(Token(word.start, word.end, *item, is_inside_quotes))
        elif word.role.is_passed_on:
            words.append(word)
    in_quotes = "".join(word.text for word in words if word.is_quoted and not word.is_reference)
    if re.search("[0-9]", in_quotes):  # Its items cannot be told apart, so none is edited.
        tokens, words = [], list(statement.words)

    # An SM that is not sure depends on something more, as if it were in a branch of its own.
    others = [
        (statement.branch if is_sure else (*statement.branch, (word.start, True)), arch)
        for word in words
        for arch, is_sure in variables.sms_from(statement, word).items()
    ]
    has_itself = any(word.text == statement.name and word.role is Role.ITEM for word in words)
    appends = statement.kind is Kind.APPEND or has_itself
    uses_before = bisect(variables.uses_of_list.statements, statement.start)
    return SmAssignment(statement, appends, tokens, others, uses_before)


def join_parts(file: BuildFile, parts: list[SmAssignment]) -> list[SmAssignment]:
    """Return the parts that are ours to edit, each with what is appended to it in its branch."""
    joined: list[SmAssignment] = []
    latest: dict[Branch, SmAssignment] = {}
    for part in parts:
        branch = part.statement.branch
        for outer in () if part.appends else enclosing(branch):
            latest.pop(outer, None)
        if file.is_left_alone(part.statement):
            continue
        if branch not in latest or latest[branch].uses_before != part.uses_before:
            latest[branch] = part._replace(tokens=[], others=[])
            joined.append(latest[branch])
        latest[branch].tokens.extend(part.tokens)
        latest[branch].others.extend(part.others)
    return joined


def whole_parts(parts: list[SmAssignment]) -> dict[int, Branch]:
    """Return the start and the branch of each part that is a list in its own right.

    Those are the assigned ones. Where not every way leads past one, the outermost that is appended
    takes over, and what was assigned before it inside its branch is an extra.
    """
    has_a_list: set[Branch] = set()
    wholes = []
    for part in sorted(
        parts, key=lambda each: (each.uses_before, each.appends, len(each.statement.branch))
    ):
        is_extra = part.appends and not has_a_list.isdisjoint(enclosing(part.statement.branch))
        if (part.tokens or part.others) and not is_extra:
            cover(has_a_list, part.statement.branch)
            wholes.append(part)
    appended = {part.statement.branch: part for part in wholes if part.appends}

    def is_taken_over(part: SmAssignment) -> bool:
        around = (
            appended[outer] for outer in enclosing(part.statement.branch) if outer in appended
        )
        later = (each for each in around if each.statement.start > part.statement.start)
        return any(each.uses_before == part.uses_before for each in later)

    return {
        part.statement.start: part.statement.branch for part in wholes if not is_taken_over(part)
    }


def machine_code(tokens: Iterable[Token]) -> list[SmArch]:
    return [token.arch for token in tokens if token.form is not Form.PTX]
