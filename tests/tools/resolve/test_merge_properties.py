"""What holds for every merge and every diff, over generated documents and edits in both layouts."""

import copy
import re
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.arch.sm import rival_of
from samplesinfo.document.parse import parse
from samplesinfo.tools.resolve.markers import find_hunks, side_of
from samplesinfo.tools.resolve.three_way import SIDES
from samplesinfo.values import field_codecs
from tests.strategies.descriptors import documents, entries, values_of

LISTS = ["files", "keyconcepts", "keywords", "libraries", "scopes", "sm_archs"]
SHARED_FIELDS = ["description", *LISTS]
ON_SMS = ["sm_archs", "supported_sm_architectures"]
# Each example draws a whole document, and two edits of it.
FEWER = settings(max_examples=settings().max_examples // 3)


class Versions(NamedTuple):
    base: bytes
    ours: bytes
    theirs: bytes


def edited(draw, data, flat, fields):
    """Give some of the fields new values. A list keeps some of its items, in any order."""
    entry = si.loads(data)
    for field in draw(st.lists(st.sampled_from(fields), max_size=4, unique=True)):
        old, new = getattr(entry, field), draw(values_of(flat)[field])
        if isinstance(old, list):
            pool = draw(st.sampled_from([old + new, new + old]) | st.permutations(old + new))
            new = pool[draw(st.integers(0, 1)) :]
        setattr(entry, field, new)
    return si.dumps(entry)


def annotated(draw, data, side):
    """Put comments before and after tags anywhere, and unknown elements under the root."""
    for number in range(draw(st.integers(0, 3))):
        document = parse(data)
        element = draw(st.sampled_from(list(document.root.iter())))
        span, piece = document.span(element), f"<!-- {side} {number} -->"
        offset = draw(st.sampled_from(span))
        if offset == document.span(document.root).content_end and draw(st.booleans()):
            piece += f"<x-{side}>{number}</x-{side}>"
        text = document.text[:offset] + piece + document.text[offset:]
        data = text.encode(document.encoding)
    return data


@st.composite
def versions(draw, apart=False):
    """With `apart`, no field is edited by both sides, and the SMs only along with their policy."""
    base = draw(documents(having=draw(st.lists(st.sampled_from(SHARED_FIELDS), max_size=4))))
    fields = draw(st.permutations(list(values_of(base.flat))))
    shares = [fields[:3] + SHARED_FIELDS] * 2
    if apart:
        others = [field for field in fields if field not in ON_SMS]
        shares = draw(st.permutations([others[::2] + ON_SMS, others[1::2]]))
    sides = [
        annotated(draw, edited(draw, base.data, base.flat, share), side)
        for side, share in zip(("ours", "theirs"), shares, strict=True)
    ]
    return Versions(base.data, *sides)


def choices(merged, like):
    """Return the file with ours taken in each conflict, and with theirs."""
    encoding = parse(like).encoding
    text = merged.data.decode(encoding)
    hunks = find_hunks(text, 7)
    assert bool(hunks) == bool(merged.conflicts)
    return [side_of(text, hunks, side).encode(encoding) for side in SIDES]


def unordered(data):
    entry = si.loads(data)
    return {name: sorted(map(repr, each.items_in(entry))) for name, each in field_codecs().items()}


def check_that_if_one_side_equals_the_base_the_result_is_the_other(versions):
    base, side, _ = versions
    assert si.merge(base, base, side) == si.merge(base, side, base) == (side, [])
    assert si.merge(base, side, side) == (side, [])


def check_that_a_side_that_only_adds_a_comment_changes_no_other_byte(versions):
    base, side, _ = versions
    ending = "<!-- end -->".encode(parse(base).encoding)
    tails = {parse(data).text.rpartition("</entry")[2] for data in (base, side)}
    if len(tails) == 1:  # Where both add in one place, ours comes first.
        assert si.merge(base, base + ending, side) == (side + ending, [])


def check_that_swapping_the_sides_gives_the_same_values_and_conflicts(versions):
    base, ours, theirs = versions
    straight, swapped = si.merge(base, ours, theirs), si.merge(base, theirs, ours)
    assert straight.conflicts == swapped.conflicts
    assert "entry" not in [conflict.field for conflict in straight.conflicts]
    if not any("nvcc refuses" in conflict.cause for conflict in straight.conflicts):
        one_way, other_way = choices(straight, base), choices(swapped, base)
        assert list(map(unordered, one_way)) == list(map(unordered, reversed(other_way)))


def check_that_nothing_that_either_side_added_is_lost(versions):
    merged = si.merge(*versions)
    texts = [data.decode(parse(versions.base).encoding) for data in (*versions[1:], merged.data)]
    ours, theirs, result = (
        re.findall(r"<!-- (?:ours|theirs) \d -->|<x-(?:ours|theirs)>\d", text) for text in texts
    )
    assert set(result) == {*ours, *theirs}
    assert merged.conflicts or len(result) == len(ours + theirs)


def check_that_the_diff_is_empty_exactly_when_the_entries_are_equal(versions):
    for old, new in [versions[:2], versions[1:]]:
        assert (si.diff(si.loads(old), si.loads(new)) == []) == (si.loads(old) == si.loads(new))


@FEWER
@given(versions())
def test_what_holds_for_any_three_versions(versions):
    """The checks share their examples, which take longer to draw than to merge."""
    check_that_if_one_side_equals_the_base_the_result_is_the_other(versions)
    check_that_a_side_that_only_adds_a_comment_changes_no_other_byte(versions)
    check_that_swapping_the_sides_gives_the_same_values_and_conflicts(versions)
    check_that_nothing_that_either_side_added_is_lost(versions)
    check_that_the_diff_is_empty_exactly_when_the_entries_are_equal(versions)


@FEWER
@given(versions(apart=True))
def test_edits_to_different_fields_never_conflict(versions):
    base, ours, theirs = map(si.loads, versions)
    merged = si.merge(*versions)
    assert merged.conflicts == []
    result = si.loads(merged.data).to_dict()
    for field, before in base.to_dict().items():
        mine, other = ours.to_dict()[field], theirs.to_dict()[field]
        assert result[field] == (other if mine == before else mine)


@FEWER
@given(st.data())
def test_edits_to_different_items_never_conflict(data):
    flat, field = data.draw(st.booleans()), data.draw(st.sampled_from(LISTS))
    drawn = [item for _ in range(4) for item in data.draw(values_of(flat)[field])]
    pool = list({getattr(i, "text", getattr(i, "name", repr(i))): i for i in drawn}.values())
    if field == "sm_archs":
        pool = [arch for arch in pool if arch.suffix or rival_of(arch) not in pool]
    fates = [
        data.draw(st.sampled_from(["=", "+ours", "+theirs", "-ours", "-theirs"])) for _ in pool
    ]

    def without(source, *absent):
        entry = si.loads(source)
        setattr(
            entry, field, [i for i, fate in zip(pool, fates, strict=True) if fate not in absent]
        )
        return si.dumps(entry)

    base = without(data.draw(documents(flat)).data, "+ours", "+theirs")
    ours, theirs = without(base, "-ours", "+theirs"), without(base, "-theirs", "+ours")
    merged = si.merge(base, ours, theirs)

    assert merged.conflicts == []
    assert unordered(merged.data) == unordered(without(base, "-ours", "-theirs"))
    result = getattr(si.loads(merged.data), field)
    for side in () if field == "sm_archs" else (ours, theirs):
        own = getattr(si.loads(side), field)
        assert [item for item in result if item in own] == [item for item in own if item in result]


@FEWER
@given(entries(), entries())
def test_the_diff_names_exactly_the_fields_that_differ(old, new):
    differing = {name for name, c in field_codecs().items() if c.items_in(old) != c.items_in(new)}
    assert {change.field for change in si.diff(old, new)} == differing
    assert si.diff(old, copy.deepcopy(old)) == []
