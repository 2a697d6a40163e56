"""`Entry` and its parts as Python objects."""

import bisect
import copy
import dataclasses
import operator
import pickle

import pytest

import samplesinfo as si
from tests.support.helpers import sms, xml


@pytest.mark.parametrize(
    ("plain", "message"),
    [
        ({}, "name: a value is required"),
        ({"name": "a", "titel": "b"}, "did you mean 'title'"),
        ({"name": "a", "keywords": "b"}, "keywords: expected a list"),
        ({"name": "a", "type": "app"}, "type: expected 'exe' or"),
        ({"name": "a", "sm_archs": ["x"]}, r"sm_archs\[0\]: 'x' is not an SM"),
        ({"name": "a", "scopes": [{"level": True, "topic": "b"}]}, r"scopes\[0\].level: expected"),
        ({"name": "a", "sources": []}, "sources: expected an object"),
    ],
)
def test_from_dict_names_the_field_that_is_wrong(plain, message):
    with pytest.raises(si.ValidationError, match=message):
        si.Entry.from_dict(plain)


WAYS_INTO_A_LIST = {
    "append": lambda archs, text: archs.append(text),
    "extend": lambda archs, text: archs.extend(iter([text])),
    "insert": lambda archs, text: archs.insert(1, text),
    "+=": lambda archs, text: operator.iadd(archs, (text,)),
    "an index": lambda archs, text: (archs.append("sm50"), operator.setitem(archs, -1, text)),
    "a slice": lambda archs, text: operator.setitem(archs, slice(1, None), [text]),
}
CLONES = {
    "itself": lambda entry: entry,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "replace": dataclasses.replace,
    "from_dict": lambda entry: si.Entry.from_dict(entry.to_dict()),
    "pickle": lambda entry: pickle.loads(pickle.dumps(entry)),
    "pickle 0": lambda entry: pickle.loads(pickle.dumps(entry, 0)),
}


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("way", WAYS_INTO_A_LIST)
def test_any_spelling_that_is_put_in_an_sm_list_comes_back_as_an_sm(way, clone):
    limits = si.SupportedSmArchitectures(exclude=["9.0"], include=("SM_90",))
    made = si.Entry(name="a", sm_archs=["compute_90"], supported_sm_architectures=limits)
    entry = CLONES[clone](made)
    limits = entry.supported_sm_architectures
    for archs in (entry.sm_archs, limits.exclude, limits.include):
        WAYS_INTO_A_LIST[way](archs, "10.0")
        assert [arch.number for arch in archs] == [90, 100]
        assert max(archs) == "sm100"


def test_any_spelling_that_is_assigned_comes_back_as_an_sm():
    entry = si.loads(xml())
    limits = entry.supported_sm_architectures
    entry.sm_archs, limits.from_, limits.include = ["sm90", "100"], "7.5", [" ALL", "80"]
    bisect.insort(entry.sm_archs, "sm120")
    assert (max(entry.sm_archs), limits.from_.number) == ("sm120", 75)
    assert list(map(type, limits.include)) == [str, si.SmArch]
    assert limits.include == ["all", "sm80"]


def test_an_sm_is_found_in_a_list_by_any_spelling():
    archs = si.loads(xml(*sms(80, 90))).sm_archs
    assert ("9.0" in archs, archs.count("90"), archs.index("SM_90")) == (True, 1, 1)
    archs.remove("8.0")
    assert archs == ["sm90"]


def test_a_list_that_was_taken_from_an_entry_stays_the_entrys_own():
    entry = si.loads(xml(*sms(80)))
    archs = entry.sm_archs
    entry.sm_archs += ["sm86"]
    entry.add_arch("sm89")
    archs.append("sm90")
    assert si.dumps(entry) == xml(*sms(80, 86, 89, 90))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("from_", "fast", r"architectures.from_: 'fast' is not an SM"),
        ("exclude", ["80", "all"], r"exclude\[1\]: 'all' is not an SM"),
        ("include", [90], r"include\[0\]: expected text"),
        ("include", "sm90", "include: expected a list"),
    ],
)
def test_what_is_no_sm_is_refused_with_the_fields_name(field, value, message):
    entry = si.loads(xml())
    setattr(entry.supported_sm_architectures, field, value)
    with pytest.raises(si.ValidationError, match=message):
        si.dumps(entry)
