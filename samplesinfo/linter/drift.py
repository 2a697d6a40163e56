"""How a build file can be out of step, with its sample's descriptor as the truth."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from samplesinfo.arch.sm import Policy, SmArch, rival_of
from samplesinfo.buildfiles.buildfile import BuildList, Form
from samplesinfo.buildfiles.bumping import complete, make_equal
from samplesinfo.cmakelists.reading import described_samples
from samplesinfo.errors import Fault
from samplesinfo.linter.arch_rules import clash_message
from samplesinfo.linter.subject import BuildSubject
from samplesinfo.sample import Sample
from samplesinfo.text import Splice


def drift(subject: BuildSubject) -> Iterator[Fault]:
    file, sample = subject.file, subject.sample
    if file.is_generated:
        yield from _stale_output(subject)
        return
    for flaw in file.flaws():
        yield Fault(
            flaw.offset, flaw.message, _splicing(subject, [flaw.repair] if flaw.repair else [])
        )
    if file.mirrors_descriptor:
        yield from (f for found in file.lists if sample for f in _unequal(subject, found, sample))
        return
    for found in file.lists:
        yield from _clashes(found)
        if sample:
            yield from _out_of_step(subject, found, sample)
    yield from _not_compiled(subject)


def _splicing(subject: BuildSubject, splices: list[Splice]) -> Callable[[], None] | None:
    return partial(subject.splices.extend, splices) if splices else None


def _named(archs: Iterable[SmArch]) -> str:
    return ", ".join(sorted(archs))


def _unequal(subject: BuildSubject, found: BuildList, sample: Sample) -> Iterator[Fault]:
    listed, said = set(sample.archs), {*found.archs, *found.beside}
    differences = [
        f"{verb} {_named(archs)}"
        for verb, archs in (("lacks", listed - said), ("also has", said - listed))
        if archs
    ]
    if differences:
        # An empty descriptor has more likely lost its list, and this may be the last copy.
        splices = make_equal(subject.file, found, sorted(listed)) if listed else []
        message = f"beside the descriptor, this list {' and '.join(differences)}; align them"
        yield Fault(found.start, message, _splicing(subject, splices))


def _out_of_step(subject: BuildSubject, found: BuildList, sample: Sample) -> Iterator[Fault]:
    if not found.archs:
        return
    toolkit, at = subject.options.toolkit, found.tokens[0].start
    wanted = [arch for arch in sample.archs if toolkit is None or arch in toolkit.archs]
    # A folder further down may be a project of its own, which needs the lowest SM that it names.
    policy = Policy() if sample.folder == subject.folder else None
    lacking, splices = complete(subject.file, found, wanted, policy)
    if lacking:
        message = f"this list lacks {_named(lacking)}, which the descriptor has; add it here"
        yield Fault(at, message, _splicing(subject, splices))
    unlisted = {arch for arch in found.archs if arch not in sample.archs}
    if surplus := set(filter(sample.policy.admits, unlisted)):
        message = f"this list builds {_named(surplus)}, which the descriptor lacks"
        yield Fault(at, f"{message}; add it there, or remove it here")


def _clashes(found: BuildList) -> Iterator[Fault]:
    present = {*found.archs, *found.beside}
    for token in (token for token in found.tokens if token.form is not Form.PTX):
        rival = rival_of(token.arch)
        if token.arch.suffix == "f" and (rival in present or rival in found.in_other_forms):
            yield Fault(token.start, clash_message(token.arch))
        elif rival and rival in found.in_other_forms:
            yield Fault(token.start, clash_message(rival))


def _not_compiled(subject: BuildSubject) -> Iterator[Fault]:
    file, toolkit = subject.file, subject.options.toolkit
    if toolkit is None:
        return
    reported = set()
    for tokens, remedy in (
        (file.tokens, "run bump-arch with --toolkit and --build-files"),
        (file.strays(), "change it by hand"),
    ):
        for token in tokens:
            key = file.lines.line(token.start), token.arch
            if token.arch not in toolkit.archs and key not in reported:
                reported.add(key)
                yield Fault(token.start, f"{toolkit} cannot compile {token.arch}; {remedy}")


def _stale_output(subject: BuildSubject) -> Iterator[Fault]:
    for offset, folder, archs in described_samples(subject.file.text):
        sample = subject.sample_at(folder)
        if sample is None or set(sample.archs) != archs:
            cause = "is gone or cannot be read" if sample is None else "now has other SMs"
            yield Fault(
                offset, f"the descriptor in {folder} {cause}; run 'samplesinfo cmake' again"
            )
            return
