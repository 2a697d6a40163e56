"""The subjects that rules check: what can be read of a file, and the edits that fixes record."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.document.directives import Directives, Verb, outlives_its_element
from samplesinfo.document.editor import Editor
from samplesinfo.document.parse import parse
from samplesinfo.errors import Fault, SamplesInfoError, ValidationError
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.list_edits import Item
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.text import LineIndex, Splice, unique
from samplesinfo.tools.lint.rule import LintRule, Options, RuleFault
from samplesinfo.tree.names import FileKind
from samplesinfo.tree.sample import Sample, Samples
from samplesinfo.tree.search import Target

if TYPE_CHECKING:
    from samplesinfo.builds.buildfile import BuildFile


class _Checked:
    """Remembers each rule's faults, since `unused-ignore` asks for them a second time."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._faults: dict[str, list[Fault]] = {}

    def faults_by(self, rule: LintRule) -> list[Fault]:
        """Return this rule's faults, including silenced ones."""
        if rule.id not in self._faults:
            self._faults[rule.id] = list(rule.check(self))
        return self._faults[rule.id]


class Subject(_Checked):
    """A descriptor that is being linted. `path` is None for bytes that come from no file."""

    def __init__(self, data: bytes, path: str | None, options: Options) -> None:
        super().__init__(options)
        self.descriptor = Descriptor(parse(data))
        self.document = self.descriptor.document
        self.layout = self.descriptor.layout
        self.folder = None if path is None else os.path.dirname(path) or os.curdir
        self.directives = Directives(self.document)

    @property
    def lines(self) -> LineIndex:
        return self.document.lines

    @cached_property
    def editor(self) -> Editor:
        return Editor(self.document, keeps=outlives_its_element)

    def edited(self) -> bytes:
        return self.descriptor.result(self.editor)

    def fault(self, at: Element, message: str, fix: Callable[[], object] | None = None) -> Fault:
        return Fault(self.document.start(at), message, fix)

    def is_checked_by(self, rule: LintRule) -> bool:
        return True

    def is_silenced(self, rule: LintRule, offset: int) -> bool:
        """Return whether a comment silences the rule here. A faulty comment cannot be silenced."""
        return offset not in self._directive_offsets and self.directives.silences(rule.id, offset)

    def add_ignores(self, faults: list[RuleFault]) -> int:
        """Record a comment for each fault that one can silence, and return how many those are."""
        faults = [each for each in faults if each.fault.offset not in self._directive_offsets]
        comments: dict[tuple[Element, Verb], list[str]] = {}
        for rule, fault in faults:
            element = self.directives.element_at(fault.offset)
            verb = Verb.IGNORE_SELF if rule.at_any_element and len(element) else Verb.IGNORE
            comments.setdefault((element, verb), []).append(rule.id)
        for (element, verb), rules in comments.items():
            # Once bump-arch fills an empty list, the comment is unused, but must not fail the hook.
            extra = ["unused-ignore"] if "arch-empty" in rules else []
            self.directives.add(self.editor, element, verb, unique([*rules, *extra]))
        return len(faults)

    @cached_property
    def _directive_offsets(self) -> set[int]:
        return {directive.comment.start() for directive in self.directives.all}

    def items(self, field: str) -> list[Item]:
        """Return the field's items, or `[]` if they are ambiguous, which `schema` reports."""
        try:
            return self.descriptor.items(field) if field in self.layout.places else []
        except ValidationError:
            return []

    @cached_property
    def listed(self) -> list[tuple[SmArch, Element]]:
        """Each valid SM in the list, with its element."""
        listed = []
        for value, element in self._sm_items:
            try:
                listed.append((SmArch(str(value)), element))
            except ValidationError:
                continue
        return listed

    @property
    def has_bad_sm(self) -> bool:
        return len(self.listed) < len(self._sm_items)

    @cached_property
    def _sm_items(self) -> list[Item]:
        return self.items(SM_ARCHS)

    @cached_property
    def archs(self) -> list[SmArch]:
        return [arch for arch, _ in self.listed]

    @cached_property
    def policy(self) -> Policy | None:
        """The sample's policy, or None if that cannot be read."""
        with suppress(ValidationError):
            return self.descriptor.policy()
        return None


class BuildSubject(_Checked):
    """A build file that is being linted. Fixes record their edits in `splices`."""

    def __init__(
        self, file: "BuildFile", target: Target, samples: Samples, options: Options
    ) -> None:
        super().__init__(options)
        self.file = file
        self.path = target.path
        self.folder = target.real_folder
        self.splices: list[Splice] = []
        self._samples = samples

    @property
    def lines(self) -> LineIndex:
        return self.file.reader.lines

    @cached_property
    def sample(self) -> Sample | None:
        """The sample that the file builds. For a README, only one in the same folder counts."""
        is_readme = self.file.kind is FileKind.README
        find = self._samples.in_folder if is_readme else self._samples.nearest
        with suppress(SamplesInfoError):  # The descriptor gets a finding of its own.
            return find(self.folder)
        return None

    def sample_at(self, relative_folder: str) -> Sample | None:
        with suppress(SamplesInfoError):
            return self._samples.in_folder(os.path.join(self.folder, relative_folder))
        return None

    def edited(self) -> bytes:
        return self.file.edited(self.splices).data

    def is_checked_by(self, rule: LintRule) -> bool:
        return rule.for_build_files

    def is_silenced(self, rule: LintRule, offset: int) -> bool:
        return offset not in self._directive_offsets and offset in self.file.ignores.from_lint

    def add_ignores(self, faults: list[RuleFault]) -> int:
        """Record a comment for each fault that one can silence, and return how many those are."""
        if self.file.kind is FileKind.SCRIPT or self.file.is_generated:
            return 0
        offsets = [
            fault.offset for _, fault in faults if fault.offset not in self._directive_offsets
        ]
        self.splices += set(map(self.file.ignores.addition, offsets))
        return len(offsets)

    @cached_property
    def _directive_offsets(self) -> set[int]:
        return {directive.start for directive in self.file.ignores.all}
