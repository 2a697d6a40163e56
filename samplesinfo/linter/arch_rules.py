"""Rules on a descriptor's list of SMs."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy, SmArch, rank
from samplesinfo.arch.toolkit import KNOWN
from samplesinfo.layout.nested import POLICY, SM_ARCHS
from samplesinfo.linter.rule import Fix, Problem, Rule
from samplesinfo.linter.subject import Subject


@Rule
def arch_toolkit(subject: Subject) -> Iterator[Problem]:
    """With `toolkit` set: an SM that it cannot compile. The fix is that of `bump-arch --toolkit`,
    and so leaves alone a sample that needs a newer toolkit.

    Settings:
        toolkit = "12.0"

    Example:
        <sm-arch>sm35</sm-arch>
        <sm-arch>sm80</sm-arch>
    """
    toolkit = subject.toolkit
    if toolkit is None or not (lost := [p for p in subject.listed if p[0] not in toolkit.archs]):
        return
    start, covers = subject.document.start, subject.silence.covers
    spared = {arch for arch, element in lost if covers(arch_toolkit.id, start(element))}
    fix = _changing(subject, Change(toolkit=toolkit._replace(archs=toolkit.archs | spared)))
    remedy = "remove it"
    if len(lost) == len(subject.listed):
        remedy = "list a newer SM instead" if fix else "use another toolkit"
    for arch, element in lost:
        renamed = toolkit.name_for(arch)
        advice = f"write {renamed}" if renamed else remedy
        fixes_this = None if arch in spared else fix
        yield Problem(element, f"{toolkit} cannot compile {arch}; {advice}", fixes_this)


@Rule
def arch_empty(subject: Subject) -> Iterator[Problem]:
    """No SM at all, in the nested layout. With `archs` set, the fix adds those that suit.

    Example:
        <title>Box Blur</title>
    """
    if subject.is_nested and not subject.archs and SM_ARCHS not in subject.unreadable:
        message = "no <sm-arch> is listed; add some with bump-arch --add"
        fix = _changing(subject, Change(add=_missing(subject)))
        yield Problem(subject.document.root, message, fix)


@Rule
def arch_missing(subject: Subject) -> Iterator[Problem]:
    """With `archs` set: one that the policy admits and the list lacks. The fix adds it. An SM that
    the set `toolkit` cannot compile is not asked for.

    Settings:
        archs = ["sm80", "sm90"]

    Example:
        <sm-arch>sm80</sm-arch>
    """
    if missing := _missing(subject):
        fix = _changing(subject, Change(add=missing))
        at = subject.listed[-1][1] if subject.listed else subject.document.root
        for arch in missing:
            yield Problem(at, f"{arch} is in the archs setting but not listed here; add it", fix)


@Rule
def arch_order(subject: Subject) -> Iterator[Problem]:
    """SMs out of numeric order, in the nested layout. The fix sorts them, each with the comment
    on its line.

    Example:
        <sm-arch>sm100</sm-arch>
        <sm-arch>sm90</sm-arch>
    """
    if not subject.is_nested or (ordered := sorted(subject.archs, key=rank)) == subject.archs:
        return
    for (before, _), (arch, element) in pairwise(subject.listed):
        if arch < before:
            message = f"{arch} comes after {before}; sort the list by number"
            yield Problem(element, message, _writing(subject, ordered))
            return


@Rule
def arch_policy(subject: Subject) -> Iterator[Problem]:
    """An SM that the sample's own policy rules out, or a policy that admits nothing. The flat
    layout's `minspec` limits additions, but is never a finding.

    Example:
        <sm-arch>sm50</sm-arch>
        <supported_sm_architectures>
          <from>6.0</from>
        </supported_sm_architectures>
    """
    root, policy = subject.document.root, subject.policy
    if policy is None or (element := root.find(POLICY)) is None:
        return
    if not subject.is_nested and root.find("minspec") is not None:
        policy = policy._replace(lowest=None)
    if policy == Policy():
        return
    if not any(map(policy.admits, (*subject.archs, *subject.wanted, *policy.include, *KNOWN))):
        yield Problem(element, "the policy admits no SM at all; widen it")
    for arch, listed in subject.listed:
        if objection := policy.objection(arch):
            message = f"{arch} is listed, but the policy {objection}; remove it or widen the policy"
            yield Problem(listed, message)


@Rule
def arch_unknown(subject: Subject) -> Iterator[Problem]:
    """An SM that no toolkit has and that `archs` does not name.

    Example:
        <sm-arch>sm98</sm-arch>
    """
    installed = subject.toolkit.archs if subject.toolkit else ()
    for arch, element in subject.listed:
        if arch not in KNOWN and arch not in subject.wanted and arch not in installed:
            message = f"no known toolkit has {arch}; correct it, or name it in the archs setting"
            yield Problem(element, message)


def _missing(subject: Subject) -> tuple[SmArch, ...]:
    policy, toolkit = subject.policy, subject.toolkit
    return tuple(
        arch
        for arch in subject.wanted
        if arch not in subject.archs
        and (policy is not None and policy.admits(arch))
        and (toolkit is None or arch in toolkit.archs)
    )


def _changing(subject: Subject, change: Change) -> Fix | None:
    if subject.policy is None:
        return None
    return _writing(subject, change.apply(subject.archs, subject.policy).archs)


def _writing(subject: Subject, archs: Sequence[SmArch]) -> Fix | None:
    if archs == subject.archs or SM_ARCHS in subject.unreadable:
        return None
    return lambda editor: subject.descriptor.write(editor, {SM_ARCHS: archs})
