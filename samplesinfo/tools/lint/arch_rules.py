"""Rules on a descriptor's list of SMs."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy, SmArch, rival_of
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.builds.built_archs import archs_built_in, plainly_listed_in
from samplesinfo.errors import Fault
from samplesinfo.layout.nested import LOWEST, POLICY
from samplesinfo.tools.lint.rule import rule
from samplesinfo.tools.lint.subject import Subject


@rule()
def arch_toolkit(subject: Subject) -> Iterator[Fault]:
    """With `toolkit` set: an SM that it cannot compile. The fix changes the list as `bump-arch
    --toolkit` does, and so leaves alone a sample that needs a newer toolkit.

    Settings:
        toolkit = "12.0"

    Example:
        <sm-arch>sm35</sm-arch>
        <sm-arch>sm80</sm-arch>
    """
    toolkit = subject.options.toolkit
    if toolkit is None or toolkit.archs.issuperset(subject.archs):
        return
    lost = [(arch, element) for arch, element in subject.listed if arch not in toolkit.archs]
    start = subject.document.start
    spared = {arch for arch, element in lost if subject.is_silenced(arch_toolkit, start(element))}
    fitted = _after(subject, Change(toolkit=toolkit._replace(archs=toolkit.archs | spared)))
    fix = _fix_to(subject, fitted)
    remedy = "remove it"
    if len(lost) == len(subject.listed):
        remedy = "list a newer SM instead" if fix else "use another toolkit"
    for arch, element in lost:
        renamed = toolkit.name_for(arch)
        message = f"{toolkit} cannot compile {arch}; {f'write {renamed}' if renamed else remedy}"
        yield subject.fault(element, message, None if arch in fitted else fix)


@rule()
def arch_empty(subject: Subject) -> Iterator[Fault]:
    """No SM at all, in the nested layout. The fix restores those that the build files beside it
    have, and adds those of the `archs` setting.

    Example:
        <title>Box Blur</title>
    """
    if subject.archs or subject.has_bad_sm or not subject.layout.keeps_sorted_sm_list:
        return
    # To know that there is a fix, a glance mostly does. Reading in full would add a fifth to a run.
    may_glance = not subject.options.is_fixing
    fix = (may_glance and _fix_adding(subject, plainly_listed_in)) or _fix_adding(subject)
    remedy = "restore them with --fix" if fix else "add some with bump-arch --add"
    yield subject.fault(subject.document.root, f"no <sm-arch> is listed; {remedy}", fix)


@rule()
def arch_missing(subject: Subject) -> Iterator[Fault]:
    """With `archs` set: one that the policy admits and the list lacks. The fix adds it, after it
    has restored an empty list. An SM that the set `toolkit` cannot compile is not asked for, nor
    sm120 beside sm120f.

    Settings:
        archs = ["sm80", "sm90"]

    Example:
        <sm-arch>sm80</sm-arch>
    """
    if missing := tuple(_lacking(subject, subject.options.archs)):
        fix = _fix_adding(subject)
        _, at = subject.listed[-1] if subject.listed else (None, subject.document.root)
        for arch in missing:
            yield subject.fault(
                at, f"{arch} is in the archs setting but not listed here; add it", fix
            )


@rule()
def arch_order(subject: Subject) -> Iterator[Fault]:
    """SMs out of numeric order, in the nested layout. The fix sorts them, each with its comments.

    Example:
        <sm-arch>sm100</sm-arch>
        <sm-arch>sm90</sm-arch>
    """
    ordered = sorted(subject.archs)
    if ordered == subject.archs or not subject.layout.keeps_sorted_sm_list:
        return
    for (before, _), (arch, element) in pairwise(subject.listed):
        if arch < before:
            message = f"{arch} comes after {before}; sort the list by number"
            yield subject.fault(element, message, _fix_to(subject, ordered))
            return


@rule()
def arch_clash(subject: Subject) -> Iterator[Fault]:
    """An SM beside its family form. nvcc refuses machine code for both.

    Example:
        <sm-arch>sm120</sm-arch>
        <sm-arch>sm120f</sm-arch>
    """
    present = set(subject.archs)
    for arch, element in subject.listed:
        if arch.suffix == "f" and arch.base in present:
            yield subject.fault(element, clash_message(arch))


def clash_message(family: SmArch) -> str:
    return f"nvcc refuses machine code for both {family.base} and {family}; remove one"


@rule()
def arch_policy(subject: Subject) -> Iterator[Fault]:
    """An SM that the sample's own policy rules out, or a policy that admits nothing. The flat
    layout's `minspec` limits additions, but is never a finding.

    Example:
        <sm-arch>sm50</sm-arch>
        <supported_sm_architectures>
          <from>6.0</from>
        </supported_sm_architectures>
    """
    policy, element = subject.policy, subject.document.root.find(POLICY)
    if policy is None or element is None or policy == Policy():
        return
    place, _ = subject.descriptor.locate(LOWEST)
    if not place.is_binding:
        policy = policy._replace(lowest=None)
    if not any(map(policy.admits, (*subject.archs, *policy.include, *_known(subject)))):
        yield subject.fault(element, "the policy admits no SM at all; widen it")
    for arch, listed in subject.listed:
        if objection := policy.objection(arch):
            message = f"{arch} is listed, but the policy {objection}; remove it or widen the policy"
            yield subject.fault(listed, message)


@rule()
def arch_unknown(subject: Subject) -> Iterator[Fault]:
    """An SM that no known toolkit has, nor the installed one with `toolkit = "auto"`, and that
    `archs` does not name.

    Example:
        <sm-arch>sm98</sm-arch>
    """
    for arch, element in subject.listed:
        if arch not in KNOWN and arch not in _known(subject):
            message = f"no known toolkit has {arch}; correct it, or name it in the archs setting"
            yield subject.fault(element, message)


def _known(subject: Subject) -> frozenset[SmArch]:
    """Return the SMs that any toolkit has, and those that the settings name."""
    toolkit = subject.options.toolkit
    return KNOWN.union(subject.options.archs, toolkit.archs if toolkit else ())


def _lacking(subject: Subject, candidates: Iterable[SmArch]) -> Iterator[SmArch]:
    """Yield the candidates that the list lacks and could take."""
    toolkit, present = subject.options.toolkit, set(subject.archs)
    for arch in candidates:
        is_admitted = subject.policy is not None and subject.policy.admits(arch)
        is_compiled = toolkit is None or arch in toolkit.archs
        if is_admitted and is_compiled and arch not in present and rival_of(arch) not in present:
            present.add(arch)
            yield arch


def _after(subject: Subject, change: Change) -> list[SmArch]:
    """Return the list after a change, or as it is if the policy cannot be read."""
    policy = subject.policy
    return subject.archs if policy is None else change.apply(subject.archs, policy).archs


def _fix_adding(
    subject: Subject, built_in: Callable[[str], list[SmArch]] = archs_built_in
) -> Callable[[], None] | None:
    """Return a fix that adds the SMs of the settings, and to a lost list those that are built."""
    built = built_in(subject.folder) if subject.folder and not subject.archs else []
    change = Change(add=tuple(_lacking(subject, [*built, *subject.options.archs])))
    return _fix_to(subject, _after(subject, change))


def _fix_to(subject: Subject, archs: list[SmArch]) -> Callable[[], None] | None:
    """Return a fix that writes this list, or None if it is no change or a bad SM is in the way."""
    if archs == subject.archs or subject.has_bad_sm:
        return None
    return partial(subject.descriptor.write_archs, subject.editor, subject.archs, archs)
