"""What each statement gives to the variable with the SMs, and which of those are lists."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.buildfiles.branches import cover, enclosing
from samplesinfo.buildfiles.buildfile import BuildFile
from samplesinfo.buildfiles.readers.base import Branch, Form, Kind, Reader, Role, Statement
from samplesinfo.buildfiles.variables import Variables


class Token(NamedTuple):
    """An item, and where it is written."""

    start: int
    end: int
    arch: SmArch
    form: Form
    is_inside_quotes: bool = False


class Part(NamedTuple):
    """What a statement gives to the variable, perhaps with that of others which append to it."""

    statement: Statement
    appends: bool
    tokens: list[Token]
    others: list[tuple[Branch, SmArch]]
    """The SMs in its calls, quotes and variables, each with the branch in which it gives them."""

    def sms(self) -> list[tuple[Branch, SmArch]]:
        return [(self.statement.branch, arch) for arch in machine_code(self.tokens)] + self.others


def read_part(reader: Reader, variables: Variables, statement: Statement) -> Part:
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
    return Part(statement, statement.kind is Kind.APPEND or has_itself, tokens, others)


def join_parts(file: BuildFile, parts: list[Part]) -> list[Part]:
    """Return the parts that are ours to edit, each with what is appended to it in its branch."""
    joined: list[Part] = []
    latest: dict[Branch, Part] = {}
    for part in parts:
        branch = part.statement.branch
        for outer in () if part.appends else enclosing(branch):
            latest.pop(outer, None)
        if file.is_left_alone(part.statement):
            continue
        if branch not in latest:
            latest[branch] = Part(part.statement, part.appends, [], [])
            joined.append(latest[branch])
        latest[branch].tokens.extend(part.tokens)
        latest[branch].others.extend(part.others)
    return joined


def whole_parts(parts: list[Part]) -> dict[int, Branch]:
    """Return the start and the branch of each part that is a list in its own right.

    Those are the assigned ones. Where not every way leads past one, the outermost that is appended
    takes over, and what was assigned before it inside its branch is an extra.
    """
    has_a_list: set[Branch] = set()
    wholes: dict[int, Branch] = {}
    appended_at: dict[Branch, int] = {}
    for part in sorted(parts, key=lambda part: (part.appends, len(part.statement.branch))):
        start, branch = part.statement.start, part.statement.branch
        is_extra = part.appends and not has_a_list.isdisjoint(enclosing(branch))
        if (part.tokens or part.others) and not is_extra:
            cover(has_a_list, branch)
            wholes[start] = branch
            if part.appends:
                appended_at[branch] = start
    return {
        start: branch
        for start, branch in wholes.items()
        if all(appended_at.get(outer, start) <= start for outer in enclosing(branch))
    }


def machine_code(tokens: Iterable[Token]) -> list[SmArch]:
    return [token.arch for token in tokens if token.form is not Form.PTX]
