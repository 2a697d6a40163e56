"""The descriptors that NVIDIA published, read in place from ../shared."""

import difflib
import os
import shutil
from collections import Counter

import pytest
import xmlschema
from lxml import etree

import samplesinfo as si
from tests.support.helpers import NAME, ROOT, SHARED, must_run, needs_shared, put, snapshot
from tests.support.reference import (
    FIELDS,
    FLAT_FIELDS,
    comparable,
    nodes_of,
    read_with_lxml,
    tag_of,
)

pytestmark = needs_shared

CORPUS = SHARED / "corpus"
SCHEMAS = ROOT / "schemas"


def descriptors(folder):
    return {name: data for name, data in snapshot(CORPUS / folder).items() if NAME in name}


def copy_here(folder):
    files = descriptors(folder)
    for name, data in files.items():
        put(name, data)
    return files


def test_every_file_round_trips_as_bytes_and_as_json():
    files = descriptors(".")
    assert len(files) == 1394
    for name, data in files.items():
        entry = si.loads(data)
        assert si.dumps(entry) == data, name
        assert si.Entry.from_dict(entry.to_dict()) == entry, name


@pytest.mark.slow
def test_the_published_files_are_valid():
    nested, flat = (etree.DTD(SCHEMAS / f"SamplesInfo{end}.dtd") for end in ("", "Flat"))
    schema = xmlschema.XMLSchema(SCHEMAS / "SamplesInfo.xsd")
    for path in si.find(CORPUS / "nvidia"):
        nested.assertValid(document := etree.parse(path))
        schema.validate(document)
    for path in si.find(*(CORPUS / "toolkit" / version for version in ("5.0", "6.0", "7.0"))):
        flat.assertValid(etree.parse(path))


@pytest.mark.skipif(not shutil.which("xmllint"), reason="xmllint is absent")
def test_xmllint_finds_the_published_files_valid():
    must_run(
        "xmllint", "--noout", "--schema", SCHEMAS / "SamplesInfo.xsd", *si.find(CORPUS / "nvidia")
    )


def test_adding_sm89_gives_nvidias_next_release(cli):
    before, theirs = copy_here("nvidia/v12.0"), descriptors("nvidia/v12.1")
    cli("bump-arch --add sm89")
    different = {name: data for name, data in snapshot().items() if data != theirs[name]}
    assert (len(before) - len(different), len(different)) == (155, 16)
    for name, data in different.items():
        lines = difflib.ndiff(before[name].decode().splitlines(), data.decode().splitlines())
        assert [line for line in lines if line[0] in "+-"] == ["+   <sm-arch>sm89</sm-arch>"]


def test_removing_kepler_gives_nvidias_next_release(cli):
    copy_here("nvidia/v11.8")
    cli("bump-arch --remove sm35,sm37")
    assert len(snapshot().items() & descriptors("nvidia/v12.0").items()) == 150


@pytest.mark.parametrize("case", sorted(SHARED.glob("cases/*")), ids=lambda path: path.name)
def test_bump_arch_gives_the_expected_bytes(case, cli):
    path = put(NAME, (case / "before.xml").read_bytes())
    cli(f"bump-arch {(case / 'args').read_text()}")
    assert path.read_bytes() == (case / "after.xml").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "command"),
    [
        pytest.param("toolkit", "bump-arch {} sm90", id="an SM"),
        pytest.param(".", "edit {} keywords=Hopper", id="a keyword"),
    ],
)
def test_adding_and_removing_restores_every_file(folder, command, cli, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # It would wait for thousands of writes.
    before = copy_here(folder)
    assert cli(command.format("--add")).status == 0
    assert len(snapshot().items() & before.items()) <= 2, "only a policy keeps a file as it is"
    assert cli(command.format("--remove")).status == 0
    assert snapshot() == before


def test_lint_finds_the_known_faults_of_v12_5():
    findings = si.lint(CORPUS / "nvidia/v12.5", ignore="missing-file")
    rules = Counter(finding.rule for finding in findings)
    assert rules == {"arch-empty": 16, "double-escaped": 1, "duplicate": 1}


@pytest.mark.parametrize(
    ("version", "flat"),
    [
        pytest.param("7.0", True, id="flat"),
        pytest.param("8.0", False, id="nested"),
    ],
)
def test_each_decoded_field_is_what_lxml_finds_in_the_file(version, flat):
    """So wherever a sample's fields differ between the two layouts, its files do."""
    for name, data in descriptors(f"toolkit/{version}").items():
        entry = si.loads(data)
        dotted = data.replace(b"<include>32<", b"<include>3.2<")
        for field in FLAT_FIELDS if flat else FIELDS:
            seen = comparable(read_with_lxml(dotted, tag_of(field, flat)), flat)
            assert seen == comparable(nodes_of(field, getattr(entry, field), flat), flat), name
