"""The assignments to the variable that holds the SMs, and which of them are main lists."""

import re
from bisect import bisect
from collections.abc import Iterable
from typing import NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.builds.branches import add_with_complete_conditionals, enclosing
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Branch, Form, Kind, Reader, Role, Statement
from samplesinfo.builds.variables import Variables


class Token(NamedTuple):
    """An item of a list, and where it is written."""

    start: int
    end: int
    arch: SmArch
    form: Form
    is_inside_quotes: bool = False


class SmAssignment(NamedTuple):
    """One assignment to the SM variable, perhaps with the later appends in its branch."""

    statement: Statement
    appends: bool
    tokens: list[Token]
    indirect: list[tuple[Branch, SmArch]]
    """The SMs in its calls, quotes and variables, each with the branch in which it is assigned."""
    uses_before: int
    """How many statements above it use the variable. Those do not see what it assigns."""

    def archs_by_branch(self) -> list[tuple[Branch, SmArch]]:
        return [(self.statement.branch, arch) for arch in machine_code(self.tokens)] + self.indirect


def read_assignment(reader: Reader, variables: Variables, statement: Statement) -> SmAssignment:
    """Sort a statement's SMs into items, which can be edited, and indirect ones, which cannot."""
    tokens, other_words = [], []
    for word in statement.words:
        if item := reader.item_in(word):
            is_inside_quotes = word.is_quoted and not word.text.startswith('"')
            tokens.append(Token(word.start, word.end, *item, is_inside_quotes))
        elif word.role.is_passed_on:
            other_words.append(word)
    quoted = "".join(word.text for word in other_words if word.is_quoted and not word.is_reference)
    if re.search("[0-9]", quoted):  # Its items cannot be told apart, so none is edited.
        tokens, other_words = [], list(statement.words)

    # An SM that is not certain depends on something more, as if it were in a branch of its own.
    indirect = [
        (statement.branch if is_certain else (*statement.branch, (word.start, True)), arch)
        for word in other_words
        for arch, is_certain in variables.archs_from(statement, word).items()
    ]
    has_itself = any(word.text == statement.name and word.role is Role.ITEM for word in other_words)
    appends = statement.kind is Kind.APPEND or has_itself
    uses_before = bisect(variables.uses_of_list.statements, statement.start)
    return SmAssignment(statement, appends, tokens, indirect, uses_before)


def join_appends(file: BuildFile, assignments: list[SmAssignment]) -> list[SmAssignment]:
    """Return the assignments that may be edited, each joined with the appends in its branch.

    These are one list, unless the variable is used or assigned again between them:

        SMS = 75
        SMS += 80
    """
    joined: list[SmAssignment] = []
    latest: dict[Branch, SmAssignment] = {}
    for assignment in assignments:
        branch = assignment.statement.branch
        if not assignment.appends:
            for outer in enclosing(branch):
                latest.pop(outer, None)
        if file.is_left_alone(assignment.statement):
            continue
        if branch not in latest or latest[branch].uses_before != assignment.uses_before:
            latest[branch] = assignment._replace(tokens=[], indirect=[])
            joined.append(latest[branch])
        latest[branch].tokens.extend(assignment.tokens)
        latest[branch].indirect.extend(assignment.indirect)
    return joined


def main_lists(assignments: list[SmAssignment]) -> set[int]:
    """Return where each main list starts. Every path through the file is to have just one.

    An `=` is a main list. If some path has none, the outermost `+=` is, in place of those above:

        ifdef OLD_CARDS
        SMS = 50
        endif
        SMS += 80    # the main list
    """
    branches_with_a_list: set[Branch] = set()
    candidates = []
    for assignment in sorted(
        assignments, key=lambda each: (each.uses_before, each.appends, len(each.statement.branch))
    ):
        branch = assignment.statement.branch
        extends_one = assignment.appends and not branches_with_a_list.isdisjoint(enclosing(branch))
        if (assignment.tokens or assignment.indirect) and not extends_one:
            add_with_complete_conditionals(branches_with_a_list, branch)
            candidates.append(assignment)

    main_appends = {each.statement.branch: each for each in candidates if each.appends}

    def has_main_append_below(assignment: SmAssignment) -> bool:
        around = filter(None, map(main_appends.get, enclosing(assignment.statement.branch)))
        below = (each for each in around if each.statement.start > assignment.statement.start)
        return any(each.uses_before == assignment.uses_before for each in below)

    return {each.statement.start for each in candidates if not has_main_append_below(each)}


def machine_code(tokens: Iterable[Token]) -> list[SmArch]:
    """Return the SMs of the items that ask for more than PTX."""
    return [token.arch for token in tokens if token.form is not Form.PTX]
