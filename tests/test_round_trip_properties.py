"""What holds for every document and every edit, in both layouts."""

import copy
import json
import pickle

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from lxml import etree

import samplesinfo as si
from samplesinfo.arch.sm import rival_of
from samplesinfo.schema.compiled import SCHEMAS
from tests.strategies import descriptors
from tests.strategies.descriptors import documents, documents_with_archs, entries, values_of
from tests.strategies.spelling import HABITS
from tests.support.helpers import NAME, put
from tests.support.reference import (
    FIELDS,
    FLAT_FIELDS,
    comparable,
    nodes_of,
    outside,
    read_with_lxml,
    tag_of,
)

XSD = etree.XMLSchema(etree.parse(SCHEMAS["nested"].xsd_path))
HALF_AS_MANY = settings(max_examples=settings().max_examples // 2)  # For the costly ones.


@given(documents())
def test_any_spelling_gives_the_same_values_and_comes_back_unchanged(messy):
    entry = si.loads(messy.data)
    assert entry == messy.entry
    assert si.dumps(entry) == messy.data


@given(entries())
def test_an_entry_made_in_code_is_valid_and_reads_back(entry):
    data = si.dumps(entry)
    XSD.assertValid(etree.fromstring(data))
    assert si.loads(data, strict=True) == entry


@HALF_AS_MANY
@given(entries(having=["sm_archs"]), entries(having=["sm_archs", "scopes", "sources"]))
def test_many_edits_at_once_keep_nvidias_order(first, second):
    entry = si.loads(si.dumps(first))
    for field in FIELDS:
        setattr(entry, field, getattr(second, field))
    XSD.assertValid(etree.fromstring(si.dumps(entry)))


@given(entries())
def test_an_entry_survives_json(entry):
    assert si.Entry.from_dict(json.loads(json.dumps(entry.to_dict()))) == entry


@pytest.mark.parametrize(
    ("field", "flat"), [(f, False) for f in FIELDS] + [(f, True) for f in FLAT_FIELDS]
)
@settings(max_examples=settings().max_examples // 8)
@given(data=st.data())
def test_lxml_sees_an_edit_and_nothing_outside_it_changes(field, flat, data):
    having = data.draw(st.sampled_from([[field], []]))
    messy = data.draw(documents(flat, having, [h for h in HABITS if h != "misspelt"]))
    entry = si.loads(messy.data)
    value = data.draw(values_of(flat)[field])
    setattr(entry, field, value)

    edited = si.dumps(entry)

    assert si.loads(edited) == entry
    tag = tag_of(field, flat)
    seen = read_with_lxml(edited, tag)
    if not read_with_lxml(edited, "minspec"):
        assert comparable(seen, flat) == comparable(nodes_of(field, value, flat), flat)
    before, after = (outside(d.decode(messy.codec), [tag, "minspec"]) for d in (messy.data, edited))
    assert after == before


@HALF_AS_MANY
@given(st.data())
def test_adding_an_item_and_removing_it_restores_the_bytes(data):
    flat = data.draw(st.booleans())
    lists = ["keywords", "libraries", "scopes", "sm_archs", "files", "keyconcepts"]
    field = data.draw(st.sampled_from(lists))
    messy = data.draw(documents(flat, [field]))
    entry = si.loads(messy.data)
    items = getattr(entry, field)
    new = data.draw(values_of(flat)[field].filter(bool))[0]
    assume(items and new not in items)

    items.insert(data.draw(st.integers(0, len(items))), new)
    saved = si.loads(si.dumps(entry))
    getattr(saved, field).remove(new)

    assert si.dumps(saved) == messy.data


@HALF_AS_MANY
@given(documents_with_archs, descriptors.archs)
def test_bump_arch_agrees_with_add_arch_and_is_undone_by_remove(messy, arch):
    path = put(NAME, messy.data)
    entry = si.loads(messy.data)
    added = entry.add_arch(arch)

    [outcome] = si.bump_arch(add=arch)

    assert path.read_bytes() == si.dumps(entry)
    assert (outcome.status is si.Status.CHANGED) == added
    if added:
        si.bump_arch(remove=arch)
        assert path.read_bytes() == messy.data


@HALF_AS_MANY
@given(documents_with_archs, descriptors.changes())
def test_bump_arch_is_idempotent(messy, change):
    path = put(NAME, messy.data)
    toolkit = change.toolkit and ".".join(map(str, change.toolkit.release))
    results = []
    for _ in range(2):
        si.bump_arch(add=change.add, remove=change.remove, toolkit=toolkit)
        results.append(path.read_bytes())
    assert results[0] == results[1]


@given(descriptors.damaged_documents, st.booleans())
def test_damaged_bytes_raise_our_error_or_load_and_can_be_edited(data, strict):
    try:
        entry = si.loads(data, strict=strict)
    except si.SamplesInfoError:
        return
    assert si.dumps(entry) == data
    entry.name += "x"
    entry.sm_archs.append("sm90")
    assert si.loads(si.dumps(entry)) == entry


class Edits(RuleBasedStateMachine):
    """Any sequence of edits, saves and copies keeps the entry and its bytes in step."""

    @initialize(messy=documents())
    def start(self, messy):
        self.values = values_of(messy.flat)
        self.entry = si.loads(messy.data)

    @rule(data=st.data())
    def assign(self, data):
        field = data.draw(st.sampled_from(list(self.values)))
        setattr(self.entry, field, data.draw(self.values[field]))

    @rule(data=st.data())
    def rework_a_list(self, data):
        lists = [field for field in self.values if isinstance(getattr(self.entry, field), list)]
        field = data.draw(st.sampled_from([f for f in lists if getattr(self.entry, f)] or lists))
        items = getattr(self.entry, field)
        pool = data.draw(st.permutations(items + data.draw(self.values[field])))
        items[:] = pool[data.draw(st.integers(0, 2)) :]

    @rule(arch=descriptors.archs)
    def toggle_an_arch(self, arch):
        if not self.entry.remove_arch(arch):
            clashes = rival_of(arch) in self.entry.sm_archs
            admitted = self.entry.supported_sm_architectures.admits(arch)
            assert self.entry.add_arch(arch) == (admitted and not clashes)

    @rule()
    def save_and_reload(self):
        self.entry = si.loads(si.dumps(self.entry))

    @rule(
        clone=st.sampled_from([copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))])
    )
    def carry_on_with_a_copy(self, clone):
        original, self.entry = self.entry, clone(self.entry)
        assert si.dumps(self.entry) == si.dumps(original)

    @invariant()
    def reads_back(self):
        data = si.dumps(self.entry)
        etree.fromstring(data)
        assert si.loads(data) == self.entry


TestEdits = Edits.TestCase
TestEdits.settings = settings(max_examples=settings().max_examples // 3, stateful_step_count=12)
