"""The library's names behave as a Python programmer expects."""

import copy
import dataclasses
import inspect
import io
import json
import os
import pickle
import re
import typing
import zipfile
from pathlib import Path

import pytest

import samplesinfo as si
from samplesinfo.schema.compiled import SCHEMAS, Schema
from tests.support.helpers import FIXTURES, NAME, ROOT, put, xml

COMMENTED = xml("<!-- private -->")


def test_the_dataclass_functions_see_only_the_fields():
    entry = si.load(FIXTURES / "valid/every-element.xml")
    assert json.dumps(dataclasses.asdict(entry)) == json.dumps(entry.to_dict())
    assert [field.name for field in dataclasses.fields(entry)] == list(entry.to_dict())
    assert si.Entry(**vars_of(entry)) == entry


def vars_of(entry):
    return {field.name: getattr(entry, field.name) for field in dataclasses.fields(entry)}


def test_replace_stays_lossless():
    entry = dataclasses.replace(dataclasses.replace(si.loads(COMMENTED)), name="other")
    assert si.dumps(entry) == COMMENTED.replace(b"demo", b"other")


@pytest.mark.parametrize(
    "clone",
    [copy.copy, copy.deepcopy, dataclasses.replace, lambda e: pickle.loads(pickle.dumps(e))],
)
def test_an_entry_says_which_layout_it_has(clone):
    entries = [si.loads(xml("<minspec>SM 2.0</minspec>")), si.loads(xml()), si.Entry(name="a")]
    assert [clone(entry).layout for entry in entries] == ["flat", "nested", "nested"]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: si.load(xml()), "loads takes"),
        (lambda: si.load(None), "load takes a path"),
        (lambda: si.loads(Path(NAME)), "load takes a path"),
        (lambda: si.loads(io.BytesIO(xml())), "load takes a path or an open file"),
        (lambda: si.dump(NAME, si.loads(xml())), "takes an Entry first"),
        (lambda: si.dump(si.loads(xml()), None), "dumps returns"),
        (lambda: si.dumps({"name": "a"}), "takes an Entry"),
        (lambda: si.lint(xml()), "lint_bytes"),
        (lambda: si.lint([NAME]), r"\*paths"),
        (lambda: si.lint_bytes(NAME), "lint takes paths"),
        (lambda: si.edit(NAME, print), "function of an entry first"),
        (lambda: si.edit(print, where="sm90"), "matching"),
        (lambda: si.search(where={"arch": "sm90"}), "matching"),
        (lambda: si.matching(arch=90), "as text"),
        (lambda: si.matching(fields={"nsight_eclipse": True}), "as text"),
        (lambda: si.bump_arch(add=90), "as text"),
        (lambda: si.arch_matrix(si.search()), "takes entries"),
    ],
)
def test_a_wrong_type_gets_the_right_call(call, advice):
    put(NAME, xml())
    with pytest.raises(TypeError, match=advice):
        call()


def test_a_descriptors_text_in_place_of_a_path_gets_the_right_call():
    with pytest.raises(OSError, match="call loads"):
        si.load(xml().decode())


def _own_types_in(hint):
    if getattr(hint, "__module__", "").startswith("samplesinfo") and isinstance(hint, type):
        yield hint
    for argument in typing.get_args(hint):
        yield from _own_types_in(argument)


def _hints_of_what_it_gives(value):
    if inspect.isfunction(value):
        return [value.__annotations__["return"]]
    public = [member for name, member in vars(value).items() if not name.startswith("_")]
    methods = filter(inspect.isfunction, (getattr(each, "fget", each) for each in public))
    fields = typing.get_type_hints(value)
    return [
        *(method.__annotations__["return"] for method in methods),
        *(hint for name, hint in fields.items() if not name.startswith("_")),
    ]


@pytest.mark.parametrize("name", si.__all__)
def test_every_type_that_a_public_name_gives_is_public(name):
    hints = _hints_of_what_it_gives(getattr(si, name))
    assert {each.__name__ for hint in hints for each in _own_types_in(hint)} <= set(si.__all__)


@pytest.mark.parametrize("name", si.__all__)
def test_the_manual_names_each_field_and_member_of_a_public_type(name):
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`[^`\n]+`", manual))))
    cls = getattr(si, name)
    members = [*getattr(cls, "_fields", ()), *getattr(cls, "__members__", ())]
    members += (
        [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
    )
    assert set(members) <= words


@pytest.mark.parametrize("layout", ["nested", "flat"])
@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_copy_of_the_schema_validates(clone, layout):
    schema = clone(Schema(SCHEMAS[layout].xsd_path).full)  # One that has never been used.
    assert schema.is_valid(xml("<sm-arch>sm90</sm-arch>").decode())
    assert not schema.is_valid(xml("<sm-arch>fast</sm-arch>").decode())


def test_the_name_of_an_archives_member_is_no_path():
    path = put(NAME, xml(name="on-disk"))
    with zipfile.ZipFile("old.zip", "w") as archive:
        archive.writestr(NAME, xml(name="archived"))
    with zipfile.ZipFile("old.zip") as archive, archive.open(NAME) as member:
        si.dump(si.load(member), NAME)
    assert path.read_bytes() == xml(name="archived")


def test_a_name_that_now_leads_to_another_file_is_no_path(monkeypatch):
    other = put(f"other/{NAME}", xml(name="other")).resolve()
    with open(os.fspath(put(NAME, xml())), "rb") as file:
        monkeypatch.chdir("other")
        si.dump(si.load(file), NAME)
    assert other.read_bytes() == xml()


def test_the_name_of_an_open_file_guards_it_against_a_lost_edit():
    with open(os.fspath(put(NAME, xml())), "rb") as file:
        entry = si.load(file)
    put(NAME, xml(name="newer"))
    with pytest.raises(si.SamplesInfoError, match="has changed"):
        si.dump(entry, NAME)
