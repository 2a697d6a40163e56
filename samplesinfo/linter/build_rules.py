"""The rule on the build files beside a descriptor."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.errors import SamplesInfoError
from samplesinfo.linter.rule import Problem, Rule
from samplesinfo.tree.sample import sample_in

if TYPE_CHECKING:  # The rule is off by default, so most runs need not compile these patterns.
    from samplesinfo.buildfiles.buildfile import BuildFile


class BuildSubject(NamedTuple):
    path: str
    file: "BuildFile"
    toolkit: Toolkit | None


@Rule
def build_drift(subject: BuildSubject) -> Iterator[Problem]:
    """A README line that differs from its descriptor, a build list with an SM that the set
    `toolkit` cannot compile, or a `HIGHEST_SM` that picks the wrong SM. Off by default.

    Settings:
        select = ["build-drift"]

    Makefile:
        SMS ?= 90 100
        HIGHEST_SM := $(lastword $(sort $(SMS)))
    """
    yield from _readme_drift(subject)
    yield from _highest_sm_drift(subject.file)
    toolkit = subject.toolkit
    for found in subject.file.lists if toolkit and subject.file.name != "readme" else ():
        for token in (*found.tokens, *found.ptx):
            if toolkit and token.arch not in toolkit.archs:
                advice = "run bump-arch with --toolkit and --build-files"
                yield Problem(token.start, f"{toolkit} cannot compile {token.arch}; {advice}")


def _readme_drift(subject: BuildSubject) -> Iterator[Problem]:
    from samplesinfo.buildfiles.readme import sections

    file, sample = subject.file, None
    with suppress(SamplesInfoError):  # The descriptor gets a finding of its own.
        sample = sample_in(os.path.dirname(subject.path)) if file.name == "readme" else None
    if sample is None:
        return
    for section, found in zip(sections(file.code), file.lists, strict=True):
        said = {token.arch for token in found.tokens}
        differences = [
            f"{verb} {', '.join(sorted(archs))}"
            for verb, archs in (
                ("lacks", set(sample.archs) - said),
                ("also has", said.difference(sample.archs)),
            )
            if archs
        ]
        if differences:
            message = f"beside the descriptor, this list {' and '.join(differences)}; align them"
            yield Problem(found.tokens[0].start if found.tokens else section.start(), message)


def _highest_sm_drift(file: "BuildFile") -> Iterator[Problem]:
    from samplesinfo.buildfiles.highest_sm import MENDED, find_highest_sm, highest_plain

    lists = [[token.arch for token in found.tokens] for found in file.lists]
    wrong_for = {}
    for highest in find_highest_sm(file.code) if file.name == "makefile" else ():
        if highest.form not in wrong_for:
            wrong_for[highest.form] = next(filter(highest.is_wrong_for, lists), None)
        if archs := wrong_for[highest.form]:
            right = highest_plain(archs) or "none"
            message = f"HIGHEST_SM picks {highest.picks(archs)}, not {right}; write {MENDED}"
            yield Problem(highest.start, message)
