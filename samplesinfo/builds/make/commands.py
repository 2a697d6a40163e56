"""List the commands that plain `make` would run in a clean folder."""

import posixpath
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from samplesinfo.builds.make.evaluation import Evaluation, Rule
from samplesinfo.builds.make.expansion import stem_of
from samplesinfo.builds.make.limits import shown
from samplesinfo.errors import Notice
from samplesinfo.text import unique

_NO_PLACE = Notice("")
_BUILT_IN_RULES = [
    Rule([target], [f"%.{ending}"], _NO_PLACE, recipe=[(recipe.format(ending), _NO_PLACE)])
    for target, endings, recipe in [
        ("%.o", ["c", "cc", "cpp"], "$(COMPILE.{}) $(OUTPUT_OPTION) $<"),
        ("%", ["o", "c", "cc", "cpp"], "$(LINK.{}) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    ]
    for ending in endings
]


class Command(NamedTuple):
    """One simple command of a recipe, and the line that it comes from."""

    words: list[str]
    """As the shell would hand them to the program. They may hold placeholders."""
    place: Notice


class Commands:
    """Walks from a Makefile's first goal to each recipe that it needs."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._expander = evaluation.expander
        self._budget = evaluation.expander.budget
        self._explicit: dict[str, list[Rule]] = {}
        self._patterns: list[tuple[str, Rule]] = []
        for rule in (*evaluation.rules, *_BUILT_IN_RULES):
            for target in rule.targets:
                if "%" not in target:
                    self._explicit.setdefault(target, []).append(rule)
                elif rule.recipe:
                    self._patterns.append((target, rule))
        prerequisites = (name for rule in evaluation.rules for name in rule.prerequisites)
        self._mentioned = {*self._explicit, *prerequisites}
        self._phony = {
            name for rule in self._explicit.get(".PHONY", []) for name in rule.prerequisites
        }
        # The more specific pattern is applied later, and so wins.
        self._with_variables = sorted((p for p in evaluation.target_variables if "%" in p), key=len)
        vpath = self._expander.expand("$(VPATH)").replace(":", " ").split()
        self._search_path = ["", *vpath, *evaluation.search_path]
        self._find = cache(self._find_file)  # Many objects need the same headers.
        self._made: set[str] = set()

    def __iter__(self) -> Iterator[Command]:
        for name, place in self._evaluation.absent_includes.items():
            if self._rule_for(name)[0]:
                self._expander.place = place
                self._expander.warn(f"cannot read {shown(name)}, as make would first generate it")
        ordinary = (name for name in self._explicit if not name.startswith(".") or "/" in name)
        goal = self._expander.expand("$(.DEFAULT_GOAL)").strip() or next(ordinary, None)
        return self._make(goal, _NO_PLACE) if goal else iter(())

    def _make(self, target: str, needed_at: Notice) -> Iterator[Command]:
        """Yield the commands for a target's prerequisites, and then its own."""
        if target in self._made:
            return
        self._made.add(target)
        rules = self._explicit.get(target, [])
        rule, stem, prerequisites = self._rule_for(target)
        self._budget.spend(600 + 5 * len(self._with_variables) + 20 * len(prerequisites))
        self._expander.place = place = rules[-1].place if rules else needed_at
        if not (rule or rules or target in self._phony or self._find(target)):
            self._expander.warn(f"found no file or rule for {shown(target)}")
        if sum(bool(each.recipe) for each in rules) > 1:
            self._expander.warn(f"of the recipes for {shown(target)}, only the last is used")

        with self._expander.scope({}), self._budget.nested():
            self._set_variables_of(target)  # They hold for its prerequisites too.
            for name in (*prerequisites, *(name for each in rules for name in each.order_only)):
                yield from self._make(name, place)
            paths = [self._find(name) or name for name in prerequisites]
            with self._expander.scope(_automatic_variables(target, stem, paths)):
                for line, place in rule.recipe if rule else []:
                    self._expander.place = place
                    for words in self._expander.shell.commands_in(self._expander.expand(line)):
                        yield Command(words, place)

    def _set_variables_of(self, target: str) -> None:
        patterns = (each for each in self._with_variables if stem_of(each, target))
        for key in (*patterns, target):
            for setting in self._evaluation.target_variables.get(key, []):
                self._evaluation.assign_for_target(*setting)

    def _rule_for(self, target: str) -> tuple[Rule | None, str, list[str]]:
        """Return the rule that has a target's recipe, its stem, and all the prerequisites."""
        chosen, stem, first, others = None, "", [], []
        for rule in self._explicit.get(target, []):
            own_stem = stem_of(rule.pattern, target) if rule.pattern else None
            names = [name.replace("%", own_stem or "%", 1) for name in rule.prerequisites]
            if rule.recipe:
                chosen, stem, first = rule, own_stem or posixpath.splitext(target)[0], names
            else:
                others += names
        if chosen is None and target not in self._phony:
            direct = self._implicit_rule(target, may_chain=False)
            if implicit := direct or self._implicit_rule(target, may_chain=True):
                chosen, stem, first = implicit
        return chosen, stem, [*first, *others]

    def _implicit_rule(self, target: str, *, may_chain: bool) -> tuple[Rule, str, list[str]] | None:
        """Return the pattern rule that can make a target, its stem, and its prerequisites."""

        def exists_or_can_be_made(name: str) -> bool:
            is_known = name in self._mentioned or self._find(name)
            return bool(is_known or (may_chain and self._implicit_rule(name, may_chain=False)))

        self._budget.spend(10 * len(self._patterns))
        folder, name = posixpath.split(target)
        fitting = []
        for pattern, rule in self._patterns:
            if pattern == "%" and "." in name:
                continue  # As in make, which does not look for main.cu.c to get main.cu.
            start = "" if "/" in pattern else folder
            if stem := stem_of(pattern, name if start else target):
                self._budget.spend(20 * len(rule.prerequisites))
                names = [
                    posixpath.join(start, each.replace("%", stem, 1)) if "%" in each else each
                    for each in rule.prerequisites
                ]
                if all(map(exists_or_can_be_made, names)):
                    fitting.append((rule, posixpath.join(start, stem), names))
        return min(fitting, key=lambda fit: len(fit[1]), default=None)  # The shortest stem wins.

    def _find_file(self, name: str) -> str | None:
        """Return the path of an existing file, here or on the search path."""
        paths = (posixpath.join(folder, name) for folder in self._search_path)
        return next(filter(self._expander.shell.exists, paths), None)


def _automatic_variables(target: str, stem: str, prerequisites: list[str]) -> dict[str, str]:
    return {
        "@": target,
        "*": stem,
        "<": "".join(prerequisites[:1]),
        "+": " ".join(prerequisites),
        **dict.fromkeys("^?", " ".join(unique(prerequisites))),
    }
