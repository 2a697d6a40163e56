"""Every rule, and which of them a run uses."""

from collections.abc import Iterable
from typing import Any

from samplesinfo.errors import SamplesInfoError, unknown
from samplesinfo.linter import arch_rules, content_rules, folder_rules
from samplesinfo.linter.build_rules import build_drift
from samplesinfo.linter.rule import Rule
from samplesinfo.linter.subject import Subject

# In the order of their fixes: mend values, then drop items, then add, then sort.
DESCRIPTOR_RULES: list[Rule[Subject]] = [
    content_rules.xml_syntax,
    content_rules.schema,
    content_rules.spelling,
    content_rules.double_escaped,
    content_rules.duplicate,
    arch_rules.arch_toolkit,
    arch_rules.arch_empty,
    arch_rules.arch_missing,
    arch_rules.arch_order,
    arch_rules.arch_policy,
    arch_rules.arch_unknown,
    folder_rules.missing_file,
    folder_rules.folder_name,
]
RULES: dict[str, Rule[Any]] = {rule.id: rule for rule in DESCRIPTOR_RULES}
RULES[build_drift.id] = build_drift
DEFAULT = frozenset(RULES) - {build_drift.id}


def named_rules(names: Iterable[str], path: str | None = None) -> frozenset[str]:
    """Check rule ids; `all` stands for every one."""
    for name in (names := list(names)):
        if name not in RULES and name != "all":
            raise SamplesInfoError(unknown("rule", name, RULES), path)
    return frozenset(RULES if "all" in names else names)
