"""git merges a bump with other work, and make, CMake and `load` judge what `resolve` stages."""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import samplesinfo as si
from tests.strategies.forks import EDITS, VARIABLE, forks
from tests.support.helpers import NAME, put, snapshot
from tests.support.merges import commit, join, unmerged

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not all(map(shutil.which, ["git", "make", "cmake"])), reason="needs git, make and cmake"
    ),
]

_CONFLICT = re.compile(
    r"<{7} .*?\n (?P<ours>.*?) (?: \|{7} .*? )? ={7}\n (?P<theirs>.*?) >{7} .*?\n",
    re.VERBOSE | re.DOTALL,
)
_FIXES = {"ours": r"\g<ours>", "theirs": r"\g<theirs>", "both": r"\g<ours>\g<theirs>"}
_NEW_FOLDERS = {"replace the sample": "new_{}", "move the sample": "moved/{}"}


def written(folder, files, name, *bumps):
    for file, text in files.items():
        put(f"{folder}/{file}", text.replace("FOLDER", name))
    for bump in bumps:
        si.bump_arch(folder, build_files=True, **bump)
    return Path(folder).absolute()


def bumped_copy(source, folder, bump):
    si.bump_arch(shutil.copytree(source, folder), build_files=True, **bump)
    return Path(folder).absolute()


def write_versions(name, fork):
    """Write a sample's base and both sides. Return its last folder, and each right result."""
    written(f"base/{name}", fork.files, name)
    bumped = written(f"bumped/{name}", fork.files, name, fork.bump)
    if isinstance(fork.other, dict):
        other = written(f"other/{name}", fork.files, name, fork.other)
        return name, [
            bumped_copy(other, f"bump_last/{name}", fork.bump),
            bumped_copy(bumped, f"bump_first/{name}", fork.other),
        ]
    folder, edited = _NEW_FOLDERS.get(fork.other, "{}").format(name), EDITS[fork.other](fork.files)
    other = written(f"other/{folder}", edited, name)
    if fork.other == "replace the sample":  # The bump was not meant for it.
        return folder, [other]
    right = written(f"bump_last/{name}", edited, name)
    for outcome in si.bump_arch(right, build_files=True, **fork.bump):
        if outcome.leftovers:  # The bump cannot be made on that side, so no merge is right.
            Path(outcome.path).unlink()
    if fork.other == "empty it":  # The list is lost, and the other side still has it.
        shutil.copy(bumped / NAME, right)
    return folder, [right]


def values_in(command, script):
    done = subprocess.run([*command, put("script", script)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [sorted(re.findall(r"[\w-]+", each)) for each in (done.stdout + done.stderr).split("@")]


def meanings(paths):
    """Return what each file means, with the switch `A` off and on. Each tool runs once."""
    makefiles = [path for path in paths if path.name == "sms.mk"]
    cmake_files = [path for path in paths if path.name == "CMakeLists.txt"]
    make = cmake = ""
    for switch in ("", "1"):
        for path in makefiles:
            make += f"undefine SMS\nundefine USUAL\nA := {switch}\n"
            make += f"include {path.as_posix()}\n$(info $(SMS)@)\n"
        for path in cmake_files:
            cmake += f'unset({VARIABLE})\nset(A "{switch}")\n'
            cmake += f'include("{path.as_posix()}")\nmessage("${{{VARIABLE}}}@")\n'
    found = {path: [] for path in paths}
    for files, values in [
        (makefiles, values_in(["make", "-rRsf"], make + "nothing: ; @:\n")),
        (cmake_files, values_in(["cmake", "-P"], cmake)),
    ]:
        for path, value in zip(files * 2, values[:-1], strict=True):
            found[path].append(value)
    for path in paths:
        if path.name == NAME:
            entry = si.load(path)
            found[path] = [sorted(entry.sm_archs), sorted(entry.cflags)]
    return found


@settings(max_examples=settings().max_examples // 12, phases=[Phase.generate])
@given(
    random=st.randoms(use_true_random=True),
    how=st.sampled_from(["merge", "rebase", "cherry-pick", "rebase --apply"]),
    style=st.sampled_from(["merge", "diff3"]),
)
def test_a_staged_file_means_what_the_bump_gives_on_the_other_side(
    cli, tmp_path, monkeypatch, random, how, style
):
    monkeypatch.setattr("os.fsync", lambda file: None)  # Thousands of files are written.
    with contextlib.chdir(mkdtemp(dir=tmp_path)):
        samples = {}
        for index, fork in enumerate(forks(random)):
            folder, right = write_versions(f"sample{index}", fork)
            samples[folder] = fork, right
        sides = [commit("main", snapshot("bumped"), ["base"])]
        sides.append(commit("other", snapshot("other"), ["base"]))
        commits = [commit("base", snapshot("base")), *sides]
        Path("repository").mkdir()
        with contextlib.chdir("repository"):
            join(commits, how, merge_conflictStyle=style)
            in_conflict = [Path(name) for name in unmerged() if Path(name).exists()]
            for path in in_conflict:
                if fix := samples[path.parent.as_posix()][0].fix:
                    put(path, _CONFLICT.sub(_FIXES[fix], path.read_text()))
            assert cli("resolve").status in (0, 1)
            staged = set(in_conflict).difference(map(Path, unmerged()))
            cases = {path.absolute(): samples[path.parent.as_posix()] for path in sorted(staged)}

        assert cases
        rights = [each / path.name for path, (_, right) in cases.items() for each in right]
        meaning = meanings([*cases, *filter(Path.exists, rights)])
        for path, (fork, right) in cases.items():
            assert meaning[path] in [meaning.get(each / path.name) for each in right], (path, fork)
            assert path.name != NAME or si.load(path).sm_archs, (path, fork)
