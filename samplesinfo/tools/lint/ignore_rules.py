"""Rules on the comments that silence rules."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, partial

from samplesinfo.document.directives import Directive, Verb
from samplesinfo.errors import Fault
from samplesinfo.tools.lint.content_rules import misunderstanding
from samplesinfo.tools.lint.folder_rules import build_drift, folder_name, missing_file
from samplesinfo.tools.lint.rule import RULES, rule
from samplesinfo.tools.lint.subject import BuildSubject, Subject

_NEED_THE_FOLDER = ("all", build_drift.id, folder_name.id, missing_file.id)


@rule(for_build_files=True)
def unused_ignore(subject: Subject | BuildSubject) -> Iterator[Fault]:
    """A comment that names a rule which finds nothing there. The fix takes the rule out of the
    comment, and removes a comment that has none left. To keep one, name `unused-ignore` in it too.
    With `build-drift` selected, the comments in build files that name it are checked as well.

    Example:
        <sm-arch>sm90</sm-arch> <!-- samplesinfo: ignore arch-unknown -->
    """
    return _in_descriptor(subject) if isinstance(subject, Subject) else _in_build_file(subject)


def _in_build_file(subject: BuildSubject) -> Iterator[Fault]:
    """Yield the unused comments that name `build-drift`.

    A comment that names no rule is also for `bump-arch`, so it may be in use without a finding.
    """
    directives = [each for each in subject.file.ignores.all if each.is_only_for_lint]
    if not directives or subject.sample is None:
        return
    found = sorted(fault.offset for fault in subject.faults_by(build_drift))
    for directive in directives:
        if not _has_any(found, *directive.covers):
            message = f"this comment silences no finding of {build_drift.id}; remove that"
            removal = subject.file.ignores.removal(directive)
            fix = partial(subject.splices.append, removal) if removal else None
            yield Fault(directive.start, message, fix)


def _has_any(offsets: list[int], start: int, end: int) -> bool:
    """Return whether any of the sorted offsets lies in the range."""
    return bisect_left(offsets, start) < bisect_left(offsets, end)


def _in_descriptor(subject: Subject) -> Iterator[Fault]:
    """Yield a fault for each directive that names a rule with no finding under it."""
    directives = [each for each in subject.directives.all if not misunderstanding(each)]
    in_whole_file = [each for each in directives if each.verb is Verb.IGNORE_FILE]
    if not directives or any(unused_ignore.id in each.rules for each in in_whole_file):
        return

    @cache
    def offsets(name: str) -> list[int]:
        rules = RULES.values() if name == "all" else [RULES[name]]
        others = (each for each in rules if each is not unused_ignore)
        return sorted(fault.offset for each in others for fault in subject.faults_by(each))

    def is_used(directive: Directive, name: str) -> bool:
        if subject.folder is None and name in _NEED_THE_FOLDER:
            return True  # These rules need the folder, so the comment may well be in use.
        return any(_has_any(offsets(name), start, end) for start, end in directive.covers)

    for directive in directives:
        if unused_ignore.id in directive.rules:
            continue
        used = [name for name in directive.rules if is_used(directive, name)]
        if unused := [name for name in directive.rules if name not in used]:
            message = f"this comment silences no finding of {', '.join(unused)}; remove that"
            fix = partial(subject.directives.keep_only, subject.editor, directive, used)
            yield Fault(directive.comment.start(), message, fix)
