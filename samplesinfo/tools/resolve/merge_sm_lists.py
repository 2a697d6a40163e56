"""Work out the merged items of a build file's SM lists, by the rules of `bump-arch`."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy
from samplesinfo.arch.toolkit import Host
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.readers.base import Form, Item, Statement
from samplesinfo.builds.sm_lists.find import Context, SmList, SmLists
from samplesinfo.builds.sm_lists.plan import plan_list
from samplesinfo.errors import SamplesInfoError
from samplesinfo.tools.resolve import three_way
from samplesinfo.tools.resolve.three_way import is_disputed
from samplesinfo.tree.names import FileKind

_NUMBER = re.compile(r"[0-9][0-9._]*[af]?")


class ListMerge:
    """The three `versions` of each list, and its `merged` items. Raises SamplesInfoError in doubt.

    The files must have the same statements under the same conditions, since nothing else tells
    which list is which. So a list is not merged if a side has made it one of these:

        ifdef DEBUG         SMS = 75        SMS = $(USUAL)
        SMS = 75 80         SMS += 80
        endif
    """

    def __init__(self, files: Sequence[BuildFile]) -> None:
        lists = list(map(lists_in, files))
        if len(set(map(_shape, files, lists))) > 1:
            raise SamplesInfoError("a side has changed the statements or conditions of an SM list")
        self._is_readme = files[0].kind is FileKind.README
        self.warnings: set[str] = set()
        self.versions = list(zip(*lists, strict=True))
        self.merged = [self._merge(*versions) for versions in self.versions]

        # One side may have put an SM in another list, or given it PTX, while the other removed it.
        base, *sides = ({arch for found in each for arch, _ in found.items} for each in lists)
        removed = {arch for side in sides if side for arch in base - side}
        if back := removed.intersection(arch for items in self.merged for arch, _ in items):
            raise SamplesInfoError(f"a side removes {min(back)}, which the other needs")

    def _merge(self, base: SmList, ours: SmList, theirs: SmList) -> tuple[Item, ...]:
        versions = [base.items, ours.items, theirs.items]
        if ours.items == theirs.items:
            return ours.items
        if self._is_readme and not (ours.items and theirs.items):
            if not is_disputed(versions):
                return three_way.pick(versions)
            self.warnings.add(three_way.LOST_LIST)
            return ours.items or theirs.items
        if len(ours.items) == len(theirs.items) == 1 and is_disputed(versions):
            return _merge_single_values(versions)

        # Both ways are tried, as each side's files may forbid what the other has done.
        results = [_replay(base, ours, onto=theirs), _replay(base, theirs, onto=ours)]
        replayed = [items for items in results if items is not None]
        if not replayed or Counter(replayed[0]) != Counter(replayed[-1]):
            raise SamplesInfoError("the two sides differ on a list's order, or on its PTX")
        return replayed[0]


def _replay(base: SmList, side: SmList, onto: SmList) -> tuple[Item, ...] | None:
    """Return the items of `onto` after a bump that adds and removes the SMs which `side` did.

    Return None if `side` has done more than a bump does, such as turning `80` into `80-real`.
    """
    gone = {arch for arch, _ in base.items} - {arch for arch, _ in side.items}
    change = Change(
        add=tuple(arch for arch in side.archs if arch not in base.archs),
        remove=tuple(gone | (set(base.archs) - set(side.archs))),
    )
    # The side has already decided that its new SMs suit the list's host and the sample's policy.
    plan = plan_list(onto.items, onto.context._replace(host=Host.ANY), change, Policy())
    if plan.clashes:
        raise SamplesInfoError("nvcc refuses {} beside {}".format(*plan.clashes[0]))
    if left_out := set(change.add).difference(plan.archs):
        raise SamplesInfoError(f"a side adds {min(left_out)}, which the other's list cannot take")
    if kept := set(change.remove).intersection(plan.archs):
        raise SamplesInfoError(f"a side removes {min(kept)}, which the other's list cannot lose")

    on_its_own = Context(Host.ANY, is_append=side.context.is_append)
    bumped = plan_list(base.items, on_its_own, change, Policy())
    return plan.items if bumped.items == side.items or not base.items else None


def _merge_single_values(versions: list[tuple[Item, ...]]) -> tuple[Item, ...]:
    """Return the higher PTX if both sides have raised it, as in `code=compute_50`, or else raise.

    Neither side has a list here, and a file that we cannot read may need just one value.
    """
    codes = _, ours, theirs = [" ".join(arch.code for arch, _ in items) for items in versions]
    is_ptx = all(form is Form.PTX for items in versions for _, form in items)
    if is_ptx and (higher := three_way.higher_if_both_raised(codes)):
        return versions[codes.index(higher)]
    raise SamplesInfoError(f"an SM has two values, {ours} and {theirs}")


@lru_cache(maxsize=8)  # A merge asks several times about each version of its file.
def lists_in(file: BuildFile) -> list[SmList]:
    """Return the lists that have no ignore comment."""
    lists = SmLists(file)
    return lists.editable + lists.under_version_tests + lists.arch_flags


def places_of(file: BuildFile, offsets: Iterable[int]) -> list[Hashable]:
    """Return the kind, the variable and the conditions of the statement at each offset.

    Where two are alike in those, the rest of their words tells them apart, numbers aside:

        nvcc -arch=sm_70 a.cu
        nvcc -arch=sm_70 b.cu
    """
    reader = file.reader
    statements = list(map(reader.statement_at, offsets))
    places = [
        (each.kind, each.name, *((reader.statement_at(at).test, way) for at, way in each.branch))
        for each in statements
    ]
    uses = Counter(places)

    def words_of(statement: Statement) -> Hashable:
        words = (word.text for word in statement.words if not reader.item_in(word))
        return _NUMBER.sub("", " ".join(words))

    return [
        (place, words_of(statement)) if uses[place] > 1 else place
        for place, statement in zip(places, statements, strict=True)
    ]


def _shape(file: BuildFile, lists: list[SmList]) -> Hashable:
    """Return what no bump changes: where each list is, and all but the SMs of each assignment."""
    items = {token.start for found in lists for token in found.tokens}
    assignments = file.reader.assignments_to(file.reader.list_variable)
    return (
        *places_of(file, (found.start for found in lists)),
        *places_of(file, (each.start for each in assignments)),
        *(tuple(w.text for w in each.words if w.start not in items) for each in assignments),
    )
