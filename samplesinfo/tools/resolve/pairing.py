"""Find the lists and settings of a build file, and tell which is which in its other versions."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from samplesinfo.arch.change import EditKind
from samplesinfo.builds import highest_sm, standard_and_pins
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Occurrence
from samplesinfo.builds.sm_lists.find import SmList, SmLists

_Value = TypeVar("_Value")


class Located(NamedTuple, Generic[_Value]):
    """A list or a setting in one version."""

    start: int
    end: int
    value: _Value


def lists_in(file: BuildFile) -> list[Located[SmList]]:
    lists = SmLists(file)
    return list(
        map(
            _place_of,
            sorted([*lists.editable, *lists.under_version_tests], key=lambda each: each.start),
        )
    )


def by_statement(file: BuildFile, place: Located[SmList] | None) -> list[Located[SmList]]:
    """Cut a list into what each statement, such as `SMS = 70` and `SMS += 80`, gives to it."""
    if place is None:
        return []
    groups = groupby(place.value.tokens, lambda token: file.reader.index_at(token.start))
    return [_place_of(place.value._replace(tokens=list(tokens))) for _, tokens in groups]


def _place_of(found: SmList) -> Located[SmList]:
    if not found.tokens:
        return Located(found.start, found.start, found)
    return Located(found.tokens[0].start, found.tokens[-1].end, found)


def _matched(found: Iterable[Occurrence], group: str) -> list[Located[str]]:
    return sorted(Located(*each.match.span(group), each.match[group]) for each in found)


def _numbers_for_highest_sm(file: BuildFile) -> list[Located[str]]:
    picks = highest_sm.picks_in(file)
    return [Located(each.start, each.end, each.number.code) for each in picks if each.number]


SETTINGS: list[tuple[EditKind, Callable[[BuildFile], list[Located[str]]]]] = [
    (EditKind.HIGHEST_SM, _numbers_for_highest_sm),
    (EditKind.STANDARD, lambda file: _matched(standard_and_pins.standards(file), "year")),
    (EditKind.PIN, lambda file: _matched(standard_and_pins.pins(file), "version")),
    (EditKind.PIN, lambda file: _matched(standard_and_pins.paths(file), "version")),
]


class _Label(NamedTuple):
    """What a place is known by."""

    conditions: tuple[tuple[str, bool], ...]
    lead: str
    """What comes before it in its statement, such as `SMS ?=`."""
    text: str


_Labels = dict[int, _Label]
_Likeness = Callable[[_Label], Hashable]


def _position(label: _Label) -> Hashable:
    return label.conditions, label.lead


# These are tried in turn. The text tells apart statements that are otherwise alike, and once it
# has, the rest of those may be as many on each side.
_SAME_STATEMENT: list[_Likeness] = [_position, lambda label: label, _position]
_EDITED_STATEMENT: list[_Likeness] = [
    *_SAME_STATEMENT,
    lambda label: (label.conditions[-1:], label.lead),
    lambda label: label.text,
    lambda label: None,
]


def paired(
    files: Sequence[BuildFile], versions: Sequence[Sequence[Located[_Value]]]
) -> Iterator[list[Located[_Value] | None]]:
    """Yield the base, ours and theirs of each place that both sides have. A new one has no base.

    A place that is in doubt is left out, so its lines are merged only as git would merge them.
    """
    base, ours, theirs = versions
    of_base, of_ours, of_theirs = map(_labels, files, versions)
    in_ours = _take_pairs(dict(of_base), of_ours, _EDITED_STATEMENT)
    in_theirs = _take_pairs(dict(of_base), of_theirs, _EDITED_STATEMENT)
    for index, place in enumerate(base):
        if index in in_ours and index in in_theirs:
            yield [place, ours[in_ours[index]], theirs[in_theirs[index]]]

    # If an old place was not found again, one that seems new may be that one.
    if len(in_ours | in_theirs) == len(base):
        for our_index, their_index in _take_pairs(of_ours, of_theirs, _SAME_STATEMENT).items():
            yield [None, ours[our_index], theirs[their_index]]


def _labels(file: BuildFile, places: Sequence[Located[_Value]]) -> _Labels:
    labels, end_of_last = {}, 0
    for index, (start, end, _) in enumerate(places):
        statement = file.reader.statement_at(start)
        conditions = tuple(
            (file.reader.statement_at(offset).test, is_true) for offset, is_true in statement.branch
        )
        lead = file.text[max(statement.start, end_of_last) : start].strip()
        labels[index], end_of_last = _Label(conditions, lead, file.text[start:end]), end
    return labels


def _take_pairs(left: _Labels, right: _Labels, likenesses: list[_Likeness]) -> dict[int, int]:
    """Take out the places that are alike and as many on each side, and pair them in their order."""
    pairs = {}
    for likeness in likenesses:
        on_the_right = _grouped(right, likeness)
        for key, indexes in _grouped(left, likeness).items():
            if len(indexes) == len(on_the_right.get(key, ())):
                for index, partner in zip(indexes, on_the_right[key], strict=True):
                    if _are_related(left.pop(index), right.pop(partner)):
                        pairs[index] = partner
    return pairs


def _are_related(one: _Label, other: _Label) -> bool:
    """Return whether two places have their last condition in common, or one only adds items.

    Where both the condition and the items have been replaced, it may well be another branch.
    """
    if one.conditions[-1:] == other.conditions[-1:]:
        return True
    items, other_items = ({*label.text.replace(";", " ").split()} for label in (one, other))
    return items <= other_items or other_items <= items


def _grouped(labels: _Labels, likeness: _Likeness) -> dict[Hashable, list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for index, label in labels.items():
        groups.setdefault(likeness(label), []).append(index)
    return groups
