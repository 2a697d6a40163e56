"""The rule on build files."""

from collections.abc import Iterator

from samplesinfo.errors import Fault
from samplesinfo.linter.rule import rule
from samplesinfo.linter.subject import BuildSubject


@rule(for_descriptors=False, for_build_files=True)
def build_drift(subject: BuildSubject) -> Iterator[Fault]:
    """A build file that is out of step with its descriptor or toolkit. Off by default.

    | Finding | Fix |
    |---|---|
    | A build list lacks an SM that the descriptor lists for its host | Adds it |
    | A build list has an SM that the descriptor lacks, though its policy admits it | None |
    | The README's list differs from the descriptor's | Makes it equal, unless that is empty |
    | `HIGHEST_SM` picks the wrong SM, or needs a shell | Corrects it |
    | A list has both sm120 and sm120f, or an SM that the set `toolkit` cannot compile | None |
    | A file from `samplesinfo cmake` has other SMs than its descriptors | None |

    Settings:
        select = ["build-drift"]

    Example:
        <sm-arch>sm80</sm-arch>
        <sm-arch>sm90</sm-arch>

    Makefile:
        SMS ?= 75 80
    """
    # To compile the build files' patterns would add a fifth to a run with the default rules.
    from samplesinfo.linter.drift import drift

    return drift(subject)
