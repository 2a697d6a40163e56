"""How a build file can be out of step, with its sample's descriptor as the truth."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy, SmArch, rival_of
from samplesinfo.arch.toolkit import Host
from samplesinfo.builds import highest_sm
from samplesinfo.builds.readers.base import Form
from samplesinfo.builds.readers.readme import Readme
from samplesinfo.builds.sm_lists.find import SmList, SmLists
from samplesinfo.builds.sm_lists.plan import plan_list, with_archs
from samplesinfo.builds.sm_lists.rewrite import rewrite
from samplesinfo.errors import Fault
from samplesinfo.text import Splice
from samplesinfo.tools.cmake.reading import command_for, described_samples
from samplesinfo.tools.lint.arch_rules import clash_message
from samplesinfo.tools.lint.subject import BuildSubject
from samplesinfo.tree.sample import Sample


def drift(subject: BuildSubject) -> Iterator[Fault]:
    file, sample = subject.file, subject.sample
    if file.is_generated:
        yield from _stale_output(subject)
        return
    lists = SmLists(file)
    if isinstance(file.reader, Readme):  # Its list only tells readers what the descriptor says.
        for found in lists.editable if sample else ():
            yield from _readme_drift(subject, file.reader, found)
        return
    main_lists = [found.archs for found in lists.editable if not found.context.is_append]
    for offset, message, repair in highest_sm.wrong_picks(file, main_lists):
        yield Fault(offset, message, _fix(subject, [repair] if repair else []))
    for found in lists.editable:
        yield from _clashes(found)
        if sample and found.archs:
            yield from _list_drift(subject, found, sample)
    yield from _not_compiled(subject, lists)


def _fix(subject: BuildSubject, splices: list[Splice]) -> Callable[[], None] | None:
    return partial(subject.splices.extend, splices) if splices else None


def _named(archs: Iterable[SmArch]) -> str:
    return ", ".join(sorted(archs))


def _readme_drift(subject: BuildSubject, readme: Readme, found: SmList) -> Iterator[Fault]:
    listed = sorted(set(subject.sample.archs if subject.sample else ()))
    said = {*found.archs, *found.context.alongside}
    differences = [
        f"{verb} {_named(archs)}"
        for verb, archs in (("lacks", set(listed) - said), ("also has", said.difference(listed)))
        if archs
    ]
    if not differences:
        return
    if not listed:  # The descriptor has more likely lost its list, and this may be the last copy.
        splices = []
    elif found.tokens:
        splices = list(rewrite(readme, found, with_archs(found.items, listed)))
    else:
        splices = readme.fill(found.start, listed)
    message = f"beside the descriptor, this list {' and '.join(differences)}; align them"
    yield Fault(found.start, message, _fix(subject, splices))


def _list_drift(subject: BuildSubject, found: SmList, sample: Sample) -> Iterator[Fault]:
    toolkit, at, context = subject.options.toolkit, found.tokens[0].start, found.context
    wanted = [arch for arch in sample.archs if toolkit is None or arch in toolkit.archs]
    # A folder further down may be a project of its own, which needs the lowest SM that it names.
    policy = Policy() if sample.folder == subject.folder else None
    if context.host is Host.ARM and all(map(Host.TEGRA.takes, found.archs)):
        context = context._replace(host=Host.TEGRA)  # That is more likely meant than out of step.
    plan = plan_list(found.items, context, Change(add=tuple(wanted)), policy)
    if lacking := set(plan.archs).difference(found.archs):
        message = f"this list lacks {_named(lacking)}, which the descriptor has; add it here"
        splices = list(rewrite(subject.file.reader, found, plan.items))
        yield Fault(at, message, _fix(subject, splices))
    unlisted = {arch for arch in found.archs if arch not in sample.archs}
    if surplus := set(filter(sample.policy.admits, unlisted)):
        message = f"this list builds {_named(surplus)}, which the descriptor lacks"
        yield Fault(at, f"{message}; add it there, or remove it here")


def _clashes(found: SmList) -> Iterator[Fault]:
    in_flags = found.context.in_flags
    present = {*found.archs, *found.context.alongside, *in_flags}
    for token in (token for token in found.tokens if token.form is not Form.PTX):
        rival = rival_of(token.arch)
        if token.arch.suffix == "f" and rival in present:
            yield Fault(token.start, clash_message(token.arch))
        elif rival and rival in in_flags:
            yield Fault(token.start, clash_message(rival))


def _not_compiled(subject: BuildSubject, lists: SmLists) -> Iterator[Fault]:
    toolkit = subject.options.toolkit
    if toolkit is None:
        return
    reported = set()
    active = lists.variables.under_version_tests(toolkit, is_active=True)
    for places, remedy in (
        (lists.tokens, "run bump-arch with --toolkit and --build-files"),
        (lists.mentions_outside_lists() + active, "change it by hand"),
    ):
        for place in places:
            key = subject.lines.line(place.start), place.arch
            if place.arch not in toolkit.archs and key not in reported:
                reported.add(key)
                yield Fault(place.start, f"{toolkit} cannot compile {place.arch}; {remedy}")


def _stale_output(subject: BuildSubject) -> Iterator[Fault]:
    for offset, folder, archs in described_samples(subject.file.text):
        sample = subject.sample_at(folder)
        if sample is None or set(sample.archs) != archs:
            cause = "is gone or cannot be read" if sample is None else "now has other SMs"
            advice = f"run '{command_for(subject.path)}' again"
            yield Fault(offset, f"the descriptor in {folder} {cause}; {advice}")
            return
