"""Read back what a generated CMakeLists.txt says: its samples, and how they were chosen."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from samplesinfo.arch.sm import CODE, SmArch
from samplesinfo.errors import SamplesInfoError
from samplesinfo.tools.cmake.quoting import text_of
from samplesinfo.tree.sources import relative_path

FILE_NAME = "CMakeLists.txt"

_CHOICE_MARK = "# Made from: "
_SAMPLE_CALL = re.compile(
    rf"""
    ^cuda_sample\( \S+ \s+
    FOLDER [ ] "? (?P<folder> (?<=") (?: [^"\\] | \\. )* | [^\s")]+ ) "?
    (?: \s+ SMS (?P<sms> (?: \s+ {CODE} )+ ) )?
    (?= [\s\S]*? \)\r?$ )  # and is not cut short
    """,
    re.VERBOSE | re.MULTILINE,
)


class Choice(NamedTuple):
    """The paths and filters that choose a file's samples."""

    paths: list[str]
    """As they would be typed in the current folder."""
    filters: dict[str, list[str]]
    """The values of each flag, such as `lacks-arch`."""

    def as_comment(self, folder: str) -> str:
        """Return the line that records this in a file in `folder`, with paths from there."""
        base = os.path.realpath(folder)
        paths = {relative_path(os.path.realpath(path), base) for path in self.paths or [os.curdir]}
        return _CHOICE_MARK + json.dumps({"paths": sorted(paths), **self.filters})

    def __str__(self) -> str:
        flags = (f"--{name}={text}" for name, texts in self.filters.items() for text in texts)
        return shlex.join([*self.paths, *flags])


class DescribedSample(NamedTuple):
    offset: int
    folder: str
    """Relative to the folder of the CMakeLists.txt."""
    archs: set[SmArch]


def recorded_choice(text: str, path: str) -> Choice | None:
    """Return the choice that the file at `path` records. Files of release 0.2.0 have none."""
    line = re.match(rf"[^\r\n]*\s*{_CHOICE_MARK}([^\r\n]*)", text)
    if line is None:
        return None
    try:
        record = json.loads(line[1])
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict) or not all(map(_is_list_of_text, record.values())):
        raise damaged_record(path)
    folder = os.path.realpath(os.path.dirname(path))
    here = os.path.realpath(os.curdir)
    paths = [relative_path(os.path.join(folder, each), here) for each in record.pop("paths", ["."])]
    return Choice(list(map(os.path.normpath, paths)), record)


def damaged_record(path: str) -> SamplesInfoError:
    cause = "its record of paths and filters cannot be read"
    return SamplesInfoError(f"{cause}; give them to the command, or . for all samples", path, 2)


def described_samples(text: str) -> Iterator[DescribedSample]:
    for call in _SAMPLE_CALL.finditer(text):
        archs = set(map(SmArch, (call["sms"] or "").split()))
        yield DescribedSample(call.start(), text_of(call["folder"]), archs)


def command_for(path: str) -> str:
    """Return the command that regenerates the file at `path`, from the current folder."""
    if os.path.abspath(path) == os.path.abspath(FILE_NAME):
        return "samplesinfo cmake"
    output = f'"{path}"' if any(map(str.isspace, path)) else path
    return f"samplesinfo cmake --output {output}"


def _is_list_of_text(values: object) -> bool:
    return isinstance(values, list) and all(isinstance(v, str) and "\0" not in v for v in values)
