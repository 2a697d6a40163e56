"""The registry of lint rules. A rule is a documented generator of faults, marked `@rule()`."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.errors import Fault, SamplesInfoError, unknown

Check = Callable[[Any], Iterable[Fault]]
"""A rule's function. It takes a Subject for a descriptor, and a BuildSubject for a build file."""


class LintRule(NamedTuple):
    """A registered check, and the kinds of file that it is for."""

    id: str
    check: Check
    is_default: bool
    """Build files are read only on request, so a rule that needs them is off by default."""
    for_build_files: bool
    at_any_element: bool
    """Whether children can have faults of their own, which `--add-ignore` must not silence too."""


class RuleFault(NamedTuple):
    """A fault, and the rule that found it."""

    rule: LintRule
    fault: Fault


class Options(NamedTuple):
    """What the settings and flags select for one file."""

    rules: frozenset[str]
    ignored: frozenset[str]
    archs: tuple[SmArch, ...] = ()
    toolkit: Toolkit | None = None
    is_fixing: bool = False


RULES: dict[str, LintRule] = {}


def rule(
    *, is_default: bool = True, for_build_files: bool = False, at_any_element: bool = False
) -> Callable[[Check], LintRule]:
    """Register a function as a rule. Its name gives the rule's id, and its docstring the manual."""

    def register(check: Check) -> LintRule:
        rule_id = check.__name__.replace("_", "-")
        RULES[rule_id] = LintRule(rule_id, check, is_default, for_build_files, at_any_element)
        return RULES[rule_id]

    return register


def default_rules() -> frozenset[str]:
    return frozenset(each.id for each in RULES.values() if each.is_default)


def named_rules(names: Iterable[str], path: str | None = None) -> frozenset[str]:
    """Return the rule ids, with `all` expanded. Raises SamplesInfoError for an unknown one."""
    ids = list(names)
    for name in ids:
        if name not in RULES and name != "all":
            raise SamplesInfoError(unknown("rule", name, RULES), path)
    return frozenset(RULES if "all" in ids else ids)
