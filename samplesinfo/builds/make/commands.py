"""List the commands that plain `make` would run in a clean folder."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from samplesinfo.builds.make.evaluation import Evaluation, Rule
from samplesinfo.builds.make.expansion import stem_of
from samplesinfo.errors import MAX_DEPTH, Notice

_NO_PLACE = Notice("")
_BUILT_IN_RULES = [
    Rule([target], [f"%.{ending}"], recipe=[(recipe.format(ending), _NO_PLACE)])
    for target, endings, recipe in [
        ("%.o", ["c", "cc", "cpp"], "$(COMPILE.{}) $(OUTPUT_OPTION) $<"),
        ("%", ["c", "cc", "cpp", "o"], "$(LINK.{}) $^ $(LOADLIBES) $(LDLIBS) -o $@"),
    ]
    for ending in endings
]
_SHELL_PIECE = re.compile(
    r"""
    (?P<comment> (?<!\S) \# .* )
    | (?P<redirection> \d? [<>]+ &? \s* [^\s;&|]* )
    | (?P<separator> [;&|\n]+ )
    | (?P<word> (?: [^\s;&|<>"'`\\] | \\. | " (?: [^"\\] | \\. )*+ " | '[^']*+' | `[^`]*+` )++ )
    """,
    re.VERBOSE,
)
_WRITES_A_SOURCE = re.compile(
    r">+ \s* (?P<name> \S+ \. (?: c | cc | cpp | cu | cuh | h | hpp | inc ) )", re.VERBOSE
)


class Command(NamedTuple):
    """One simple command of a recipe, and the line that it comes from."""

    words: list[str]
    """As the shell would hand them to the program. They may have unknowns.

    The only redirection among them is one that writes a source or a header.
    """
    place: Notice


class Commands:
    """Walks from a Makefile's first goal to each recipe that it needs."""

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._expander = evaluation.expander
        self._explicit: dict[str, list[Rule]] = {}
        self._patterns: list[tuple[str, Rule]] = []
        for rule in (*evaluation.rules, *_BUILT_IN_RULES):
            for target in rule.targets:
                if "%" not in target:
                    self._explicit.setdefault(target, []).append(rule)
                elif rule.recipe:
                    self._patterns.append((target, rule))
        vpath = self._expander.expand("$(VPATH)").replace(":", " ").split()
        self._search_path = ["", *vpath, *evaluation.search_path]
        self._made: set[str] = set()

    def __iter__(self) -> Iterator[Command]:
        ordinary = (name for name in self._explicit if not name.startswith(".") or "/" in name)
        goal = self._expander.expand("$(.DEFAULT_GOAL)").strip() or next(ordinary, None)
        return self._make(goal, depth=0) if goal else iter(())

    def _make(self, target: str, depth: int) -> Iterator[Command]:
        """Yield the commands for a target's prerequisites, and then its own."""
        if target in self._made or depth > MAX_DEPTH:
            return
        self._made.add(target)
        rule, stem, prerequisites = self._rule_for(target)
        with self._expander.scope({}):  # A target's own variables hold for its prerequisites too.
            for pattern, settings in self._evaluation.target_variables.items():
                for setting in settings if stem_of(pattern, target) is not None else []:
                    self._evaluation.assign(*setting)
            order_only = (
                name for each in self._explicit.get(target, []) for name in each.order_only
            )
            for prerequisite in (*prerequisites, *order_only):
                yield from self._make(prerequisite, depth + 1)
            paths = [self._find(name) or name for name in prerequisites]
            with self._expander.scope(_automatic_variables(target, stem, paths)):
                for line, place in rule.recipe if rule else []:
                    for words in self._shell_commands(self._expander.expand(line)):
                        yield Command(words, place)

    def _rule_for(self, target: str) -> tuple[Rule | None, str, list[str]]:
        """Return the rule that has a target's recipe, its stem, and all the prerequisites."""
        chosen, stem, first, others = None, "", [], []
        for rule in self._explicit.get(target, []):
            own_stem = stem_of(rule.pattern, target) if rule.pattern else None
            names = _with_stem(rule.prerequisites, own_stem or "%")
            if rule.recipe:
                chosen, stem, first = rule, own_stem or posixpath.splitext(target)[0], names
            else:
                others += names
        if chosen is None and (implicit := self._implicit_rule(target, may_chain=True)):
            chosen, stem, first = implicit
        return chosen, stem, [*first, *others]

    def _implicit_rule(self, target: str, *, may_chain: bool) -> tuple[Rule, str, list[str]] | None:
        """Return the pattern rule that can make a target, its stem, and its prerequisites."""

        def exists_or_can_be_made(name: str) -> bool:
            is_known = name in self._explicit or self._find(name)
            return bool(is_known or (may_chain and self._implicit_rule(name, may_chain=False)))

        folder, name = posixpath.split(target)
        fitting = []
        for pattern, rule in self._patterns:
            if pattern == "%" and posixpath.splitext(name)[1]:
                continue  # As in make, which does not look for main.cu.c to get main.cu.
            start = "" if "/" in pattern else folder
            if stem := stem_of(pattern, name if start else target):
                names = [
                    posixpath.join(start, each.replace("%", stem, 1)) if "%" in each else each
                    for each in rule.prerequisites
                ]
                if all(map(exists_or_can_be_made, names)):
                    fitting.append((rule, posixpath.join(start, stem), names))
        return min(fitting, key=lambda fit: len(fit[1]), default=None)  # The shortest stem wins.

    def _find(self, name: str) -> str | None:
        """Return the path of an existing file, here or on the search path."""
        paths = (posixpath.join(folder, name) for folder in self._search_path)
        home = self._evaluation.folder
        return next((path for path in paths if os.path.isfile(os.path.join(home, path))), None)

    def _shell_commands(self, line: str) -> Iterator[list[str]]:
        """Yield the words of each simple command in a recipe's expanded line."""
        words: list[str] = []
        for piece in _SHELL_PIECE.finditer(f"{line}\n"):
            if piece["word"]:
                word = piece["word"] if words else piece["word"].lstrip("@+-({")
                words += self._shell_words(word)
            elif source := _WRITES_A_SOURCE.fullmatch(piece["redirection"] or ""):
                words += [">", source["name"]]
            elif piece["separator"] and words:
                yield words
                words = []

    def _shell_words(self, word: str) -> list[str]:
        """Return what the shell makes of a word: without quotes, or the files that it matches."""
        if "`" in word or "$" in word or word.startswith("~"):
            return [self._expander.unknown(word)]
        if re.search(r"""["'\\]""", word):
            return shlex.split(word)
        return self._expander.names_for(word) if word else []


def _with_stem(names: list[str], stem: str) -> list[str]:
    return [name.replace("%", stem, 1) for name in names]


def _automatic_variables(target: str, stem: str, prerequisites: list[str]) -> dict[str, str]:
    values = {
        "@": target,
        "*": stem,
        "<": "".join(prerequisites[:1]),
        "+": " ".join(prerequisites),
        **dict.fromkeys("^?", " ".join(dict.fromkeys(prerequisites))),
    }
    for name in "@*<":
        folder, values[f"{name}F"] = posixpath.split(values[name])
        values[f"{name}D"] = folder or "."
    return values
