"""The real make and CMake judge each edit: they evaluate every branch before it and after it."""

import re
import shutil
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.builds.highest_sm import CORRECTED
from tests.strategies import build_programs
from tests.strategies.build_programs import evaluate
from tests.support.helpers import put, sample, sms, snapshot

CHANGES = [
    {"add": "86"},
    {"add": "90,120"},
    {"remove": "75"},
    {"remove": "50,80", "add": "100"},
    {"toolkit": "13.0"},
    {"toolkit": "13.0", "add": "120"},
]
FOR_EACH_TOOL = pytest.mark.parametrize(
    "tool",
    [
        pytest.param(
            tool,
            marks=[
                pytest.mark.slow,
                pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is absent"),
            ],
        )
        for tool in ("make", "cmake")
    ],
)
WITH_LISTS = {"make": build_programs.makefiles, "cmake": build_programs.cmake_files}
# Each example starts a tool, or bumps and lints a tree, several times.
FEWER = settings(max_examples=settings().max_examples // 4)


def written(program):
    """Write the file beside a descriptor that admits every SM."""
    shutil.rmtree("a", ignore_errors=True)
    sample("a", *sms(75, 80, 90, 120))
    return put(f"a/{program.name}", program.text)


def numbers(value):
    return re.findall(r"[0-9]+", value)


def assert_still_builds(before, after):
    """What ran still runs, and only the list differs: by whole items, and with none doubled."""
    for old, new in zip(before, after, strict=True):
        if old is None:
            continue
        assert new is not None
        assert (new["OTHER"], new["TEXT"]) == (old["OTHER"], old["TEXT"])
        assert new["ONE"] in ("0", "1") or old["ONE"] != "1", "one value has become a list"
        old_counts = Counter(re.findall(r"[0-9]+\b(?!-virtual)", old["SMS"]))
        new_counts = Counter(re.findall(r"[0-9]+\b(?!-virtual)", new["SMS"]))
        assert all(count <= max(old_counts[sm], 1) for sm, count in new_counts.items())
        assert bool(new_counts) or not old_counts or new["GUARDED"] or "-virtual" in new["SMS"]


def assert_guarded_lists_stay(program, path):
    text = path.read_bytes().decode().replace(CORRECTED, "$(lastword $(sort $(SMS)))")
    assert [each for each in program.guarded if each not in text] == []


def strange_items(results, separator):
    words = (
        word for each in results if each and each["SMS"] for word in each["SMS"].split(separator)
    )
    return {word for word in words if not re.fullmatch(r"[0-9]+(-real|-virtual)?", word)}


def bump(change):
    [_, *outcomes] = si.bump_arch("a", build_files=True, **change)
    assert not any(outcome.error for outcome in outcomes)
    return [leftover for outcome in outcomes for leftover in outcome.leftovers]


def dropped_by(change):
    return {
        *change.get("remove", "").split(","),
        *(["50", "60", "70"] if "toolkit" in change else []),
    }


@FOR_EACH_TOOL
@FEWER
@given(data=st.data(), change=st.sampled_from(CHANGES))
def test_a_bump_does_as_asked_or_says_so_and_breaks_nothing(tool, data, change):
    program = data.draw(WITH_LISTS[tool])
    path = written(program)
    before = evaluate(path)
    leftovers = bump(change)
    once = path.read_bytes()
    after = evaluate(path) if once != program.text.encode() else before

    assert_still_builds(before, after)
    separator = None if program.name == "Makefile" else ";"
    assert strange_items(after, separator) <= strange_items(before, separator)
    assert_guarded_lists_stay(program, path)
    dropped, added = dropped_by(change), set(numbers(change.get("add", "")))
    for old, new in zip(before, after, strict=True):
        if old is None:
            continue
        old_sms, new_sms = set(numbers(old["SMS"])), set(numbers(new["SMS"]))
        assert new_sms >= old_sms - dropped
        if not leftovers and not new["GUARDED"]:
            assert not new_sms & dropped
            # An SM that the author has put under a version test stays there alone.
            wanted = {sm for sm in added if not any(sm in text for text in program.guarded)}
            assert new_sms >= wanted or not old_sms

    assert (bump(change), path.read_bytes()) == (leftovers, once)


@FOR_EACH_TOOL
@FEWER
@given(data=st.data())
def test_lints_fixes_only_add_sms_and_its_comments_change_no_value(tool, data):
    program = data.draw(WITH_LISTS[tool])
    path = written(program)
    before = evaluate(path)

    si.lint("a", select="all", fix=True)
    fixed = evaluate(path)
    assert_still_builds(before, fixed)
    for old, new in zip(before, fixed, strict=True):
        assert old is None or set(numbers(new["SMS"])) >= set(numbers(old["SMS"]))
    assert_guarded_lists_stay(program, path)

    put("a/samplesinfo.toml", 'toolkit = "13.0"')  # It gives many more findings.
    assert si.lint("a", select="all", add_ignore=True) == []
    once = path.read_bytes()
    assert evaluate(path) == fixed
    assert (si.lint("a", select="all", fix=True, add_ignore=True), path.read_bytes()) == ([], once)


def arch_flags(flags):
    return re.findall(r"(?:-arch|-architecture)[= ](?:sm|compute)_([0-9]+)", flags)


@FOR_EACH_TOOL
@FEWER
@given(data=st.data())
def test_a_move_fits_the_flags_of_nvcc_alone_and_names_what_it_cannot(tool, data):
    main, included = data.draw(build_programs.with_flags[tool])
    paths = [written(main), put(f"a/{included.name}", included.text)]
    before = evaluate(paths[0])
    change = {"toolkit": "13.0"}
    leftovers = bump(change)
    once = snapshot("a")
    after = evaluate(paths[0])

    for program, path in zip((main, included), paths, strict=True):
        assert_guarded_lists_stay(program, path)
    named = [Path(each.path).read_text().splitlines()[each.line - 1] for each in leftovers]
    assert not any(build_programs.MESSAGE in line or "ignore" in line for line in named)
    texts = (main.text + included.text).replace(build_programs.MESSAGE, "")
    has_code = "-code" in texts or "-gencode" in texts
    # With no -code in reach, all that can be left is the number in a variable.
    assert has_code or all(re.match(r"N = |set\(N ", line) for line in named) or "GUARDED" in texts
    for old, new in zip(before, after, strict=True):
        assert new["OTHER"] == old["OTHER"]
        assert new["HOST"].count("gnu++11") == old["HOST"].count("gnu++11")
        for old_sm, new_sm in zip(arch_flags(old["GPU"]), arch_flags(new["GPU"]), strict=True):
            assert new_sm == old_sm or (old_sm in dropped_by(change) and not has_code)
        if not new["GUARDED"]:
            assert not re.search(r"\+\+1[14]", new["GPU"])
            assert set(numbers(new["GPU"])) & dropped_by(change) <= set(numbers(" ".join(named)))
    assert (bump(change), snapshot("a")) == (leftovers, once)


def elements(path):
    """Parse a project, and return the SMs in each list and the text of each other element."""
    everything = list(ElementTree.parse(path).iter())
    lists = [set(numbers(each.text)) for each in everything if each.tag == "CodeGeneration"]
    others = [(each.tag, each.attrib, each.text) for each in everything if each.tag == "Other"]
    return lists, others


@FEWER
@given(build_programs.projects(), st.sampled_from(CHANGES))
def test_a_project_stays_well_formed_and_only_its_lists_change(program, change):
    path = written(program)
    before, others = elements(path)
    leftovers = bump(change)
    once = path.read_bytes()
    after, others_after = elements(path)
    assert others_after == others
    assert_guarded_lists_stay(program, path)
    for old, new in zip(before, after, strict=True):
        assert new >= old - dropped_by(change)
        if not leftovers and not program.guarded:
            assert new >= set(numbers(change.get("add", "")))
            assert not new & dropped_by(change)
    assert (bump(change), path.read_bytes()) == (leftovers, once)

    put("a/samplesinfo.toml", 'toolkit = "13.0"')
    assert si.lint("a", select="all", add_ignore=True) == []
    assert elements(path) == (after, others)
