"""`new` learns what a real `make -n` would build, or else warns."""

import os
import platform
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import event, given

import samplesinfo as si
from tests.strategies.makefiles import SOURCES, projects
from tests.support.helpers import must_run, put
from tests.support.toolchain import EMPTY_PROGRAM

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        (sys.platform, platform.machine()) != ("linux", "x86_64") or not shutil.which("make"),
        reason="needs make on x86 Linux",
    ),
]


def built_by_make(folder):
    printed = must_run("make", "--dry-run", cwd=folder, env={"PATH": os.environ["PATH"]})
    words = shlex.split(printed.replace("\\\n", "").replace("-I ", "-I"))

    def values_of(option):
        return list(dict.fromkeys(word[2:] for word in words if word.startswith(option)))

    return {
        **{option: values_of(option) for option in ("-D", "-I", "-L", "-l")},
        "ignored": [source for source in SOURCES if source not in words],
        "sms": sorted({f"sm{code}" for code in re.findall(r"code=sm_(\d+)", printed)} or ["sm50"]),
    }


def learnt_by_new(folder, warnings):
    put(folder.parent / "samplesinfo.toml", 'archs = ["sm50"]')
    entry = si.load(si.new(folder, on_warning=warnings.append))
    return {
        "-D": entry.additional_preprocessor,
        "-I": [each.path for each in entry.includepaths],
        "-L": [each.path for each in entry.librarypaths],
        "-l": [each.name for each in entry.libraries],
        "ignored": entry.sources.ignore,
        "sms": entry.sm_archs,
    }


@given(projects())
def test_new_agrees_with_make_or_warns_that_it_needs_a_shell(project):
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as scratch:
        folder = Path(scratch, "demo")
        for name, text in (dict.fromkeys(SOURCES, EMPTY_PROGRAM) | project.files).items():
            put(folder / name, text)
        warnings = []
        learnt = learnt_by_new(folder, warnings)
        if warnings and project.needs_a_shell:
            event("warned")
        else:
            assert (learnt, warnings) == (built_by_make(folder), [])
