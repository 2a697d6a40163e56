"""The rule on the build files beside a descriptor."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files.names import FileKind
from samplesinfo.linter.rule import Problem, Rule
from samplesinfo.sample import sample_in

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
    file, toolkit = subject.file, subject.toolkit
    if file.file_kind is FileKind.README:
        yield from _readme_drift(subject)
        return
    if file.file_kind is FileKind.MAKEFILE:
        yield from _highest_sm_drift(file)
    if toolkit is None:
        return
    reported = set()
    for token in (*file.tokens, *file.strays()):
        key = file.lines.position(token.start)[0], token.arch
        if token.arch not in toolkit.archs and key not in reported:
            reported.add(key)
            advice = "run bump-arch with --toolkit and --build-files"
            yield Problem(token.start, f"{toolkit} cannot compile {token.arch}; {advice}")


def _readme_drift(subject: BuildSubject) -> Iterator[Problem]:
    from samplesinfo.buildfiles.readme import sections

    file, sample = subject.file, None
    with suppress(SamplesInfoError):  # The descriptor gets a finding of its own.
        sample = sample_in(os.path.dirname(subject.path))
    if sample is None:
        return
    listed = set(sample.archs)
    for section, found in zip(sections(file.code), file.lists, strict=True):
        said = {token.arch for token in found.tokens or file.kind.mentions(section[0])}
        differences = [
            f"{verb} {', '.join(sorted(archs))}"
            for verb, archs in (("lacks", listed - said), ("also has", said - listed))
            if archs
        ]
        if differences:
            message = f"beside the descriptor, this list {' and '.join(differences)}; align them"
            yield Problem(found.tokens[0].start if found.tokens else section.start(), message)


def _highest_sm_drift(file: "BuildFile") -> Iterator[Problem]:
    from samplesinfo.buildfiles.highest_sm import ends_of, judged_picks

    lists = ends_of(found.archs for found in file.lists if not found.is_extra)
    for pick, missed in judged_picks(file.code, lists):
        if missed:
            message = f"HIGHEST_SM picks {pick.gives(missed)}, not {missed.highest_plain}"
            yield Problem(pick.start, f"{message}; write {pick.mended(missed.highest_plain)}")
