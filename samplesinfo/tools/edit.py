"""`edit`: change any field of the entries in a tree, by a function or by `FIELD=VALUE`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import SmArch
from samplesinfo.builds.built_archs import restored_archs
from samplesinfo.codec import as_edit_of, decode, encode
from samplesinfo.document.editor import Editor
from samplesinfo.document.parse import parse
from samplesinfo.errors import Notice, ValidationError, quoted, wrong_type
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.list_edits import Renames, Value
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.model import Entry
from samplesinfo.reflect import Field
from samplesinfo.text import unique
from samplesinfo.tree.jobs import Mode, run_on_each
from samplesinfo.tree.outcome import Outcome, Status, as_outcome, edit_file
from samplesinfo.tree.patterns import (
    Pattern,
    RefusedText,
    field_named,
    fields_named,
    item_text,
    parse_pattern,
    split_assignment,
)
from samplesinfo.tree.query import Test, check_where, items_of
from samplesinfo.tree.search import StrPath, Target, Tree
from samplesinfo.values import count_refused, field_codecs

_ChangeBytes = Callable[[str, bytes], tuple[bytes, Outcome]]

_RESTORED = "its empty list of SMs was first restored from the build files"


def edit(
    change: Callable[[Entry], object],
    *paths: StrPath,
    where: Test | None = None,
    write: bool = True,
) -> list[Outcome]:
    """Call `change` on each entry that passes `where`, and save those that it changed.

    `change` may edit the entry, or return another one to take its place. It is called again on a
    file that somebody else changed meanwhile. Without `write`, nothing changes and each outcome
    carries its patch. A file that cannot be handled has the status FAILED, and the others go on.
    Any exception from `change` other than SamplesInfoError or OSError is raised.
    """
    if not callable(change):
        raise wrong_type(change, "edit(change, *paths) takes a function of an entry first")
    check_where(where)

    def change_bytes(path: str, data: bytes) -> tuple[bytes, Outcome]:
        entry = decode(data, path)
        if where and not where(entry):
            return data, Outcome(path, Status.NOT_SELECTED)
        had_archs = bool(entry.sm_archs)
        if isinstance(returned := change(entry), Entry):
            entry = as_edit_of(entry, returned)
        emptied = had_archs and not entry.sm_archs
        return encode(entry), Outcome(path, Status.UNCHANGED, emptied=emptied)

    mode = Mode.WRITE if write else Mode.DIFF
    return list(edit_tree(Tree(paths, writes=write), change_bytes, mode))


def edit_tree(
    tree: Tree, change_bytes: _ChangeBytes, mode: Mode, *, may_use_threads: bool = False
) -> Iterator[Outcome]:
    """Yield the outcome of `change_bytes(path, data)` on each descriptor."""

    def job(target: Target) -> Outcome:
        return edit_file(tree, target.path, partial(change_bytes, target.path), mode)

    return (as_outcome(tree, r) for r in run_on_each(tree, job, may_use_threads=may_use_threads))


class Assignments:
    """The edits of `--unset`, `--set`, `--replace`, `--remove` and `--add`, made in that order.

    The constructor checks them all, so that a wrong one stops a run before any file changes.
    """

    def __init__(
        self,
        *,
        unset: Iterable[str],
        set_: Iterable[str],
        replace: Iterable[Sequence[str]],
        remove: Iterable[str],
        add: Iterable[str],
        where: Test,
    ) -> None:
        self._where = where
        self.new_values: dict[Field, list[Pattern]] = {}
        for field in (field for name in unset for field in fields_named(name)):
            if field.required:
                raise ValidationError(f"{field.name} is required, so it cannot be unset")
            self.new_values[field] = []
        for pattern in _parse_assignments(set_, _new_value):
            self.new_values.setdefault(pattern.field, []).append(pattern)
        self.replacements = [_replacement(*words) for words in replace]
        self.removals = _parse_assignments(remove, _old_value)
        # SMs come last, so that they are added under the policy that the same edit gives.
        self.additions = sorted(
            _parse_assignments(add, _new_value), key=lambda p: p.field.name == SM_ARCHS
        )
        for pattern in (*self.removals, *self.additions):
            if not pattern.field.many:
                name = pattern.field.name
                raise ValidationError(f"{name} holds a single value; use --set or --unset")
        self._to_find = [*self.removals, *(old for old, _ in self.replacements)]
        edited = (pattern.field for pattern in (*self._to_find, *self.additions))
        self.edited_fields = {field.name for field in (*self.new_values, *edited)}
        self.matched: set[Pattern] = set()

    def change_bytes(self, path: str, data: bytes) -> tuple[bytes, Outcome]:
        """Return a descriptor's bytes with the edits made, and the outcome."""
        try:
            entry = decode(data, path)
        except ValidationError as refusal:
            return self._repair(path, data, refusal)
        if not self._where(entry):
            return data, Outcome(path, Status.NOT_SELECTED)
        return _EntryEdit(self, entry, path).apply()

    def _repair(self, path: str, data: bytes, refusal: ValidationError) -> tuple[bytes, Outcome]:
        """Edit a file that `load` refuses. Raises `refusal` unless the edit repairs something."""
        descriptor = Descriptor(parse(data, path))
        editor = Editor(descriptor.document)
        surplus = [each for field in self.new_values for each in descriptor.surplus(field.name)]
        for element in surplus:
            editor.remove(element)
        entry = decode(descriptor.result(editor), path, keep_refused=True)
        if not self._where(entry):
            raise refusal
        refused_before = count_refused(entry)
        result = _EntryEdit(self, entry, path).apply()
        if not surplus and count_refused(entry) >= refused_before:
            raise refusal
        return result

    def unmatched(self) -> list[Pattern]:
        """Return the values to remove or replace that no file has had so far."""
        return [pattern for pattern in self._to_find if pattern not in self.matched]


class _EntryEdit:
    """Applies the assignments to one entry."""

    def __init__(self, assignments: Assignments, entry: Entry, path: str) -> None:
        self._renames: dict[str, dict[Value, Value | None]] = {
            name: {} for name in assignments.edited_fields
        }
        """By field, what each old value became: another with `--replace`, or None if removed."""
        self._assignments = assignments
        self._entry = entry
        self._path = path
        self._status = Status.UNCHANGED
        self._warnings: list[Notice] = []
        self._leftovers: list[Notice] = []

    def apply(self) -> tuple[bytes, Outcome]:
        """Edit the entry, and return its bytes and the outcome."""
        had_archs = bool(self._entry.sm_archs)
        for field, patterns in self._assignments.new_values.items():
            items = [each.new_item() for each in (patterns if field.many else patterns[-1:])]
            self._assign(field, unique(items) if field.name == SM_ARCHS else items)
        if not had_archs and field_named(SM_ARCHS) not in self._assignments.new_values:
            self._restore_lost_list()
        for old, new in self._assignments.replacements:
            self._replace(old, new)
        for pattern in self._assignments.removals:
            self._remove(pattern)
        for pattern in self._assignments.additions:
            self._add(pattern)

        renames = {name: Renames(known, by_place=False) for name, known in self._renames.items()}
        return encode(self._entry, renames), Outcome(
            self._path,
            self._status,
            emptied=had_archs and not self._entry.sm_archs,
            leftovers=tuple(self._leftovers),
            warnings=tuple(self._warnings),
        )

    def _restore_lost_list(self) -> None:
        """Restore the empty list of SMs as `bump-arch` does, if an SM will be added to it."""
        added = (each for each in self._assignments.additions if each.field.name == SM_ARCHS)
        change = Change(add=tuple(pattern.new_item() for pattern in added))
        if not change.add:
            return
        policy = self._entry.supported_sm_architectures.as_policy()
        if change.apply([], policy).archs:
            self._entry.sm_archs, warnings = restored_archs(self._path, change, policy)
            self._warnings += warnings or [Notice(_RESTORED, self._path)]

    def _items(self, field: Field) -> list[Any]:
        return list(items_of(self._entry, field.name))

    def _assign(self, field: Field, items: list[Any]) -> None:
        field_codecs()[field.name].assign(self._entry, items)

    def _warn(self, message: str) -> None:
        self._warnings.append(Notice(message, self._path))

    def _matching_indexes(self, pattern: Pattern) -> set[int]:
        """Return the indexes of the matching items, and warn of one that differs only in case."""
        items = self._items(pattern.field)
        if found := {index for index, item in enumerate(items) if pattern.matches(item)}:
            self._assignments.matched.add(pattern)
            return found
        if alike := [item for item in items if pattern.matches(item, fold_case=True)]:
            self._warn(
                f"{pattern.field.name} has {quoted(item_text(alike[0]))}, which differs from "
                f"{quoted(pattern.text)} only in letter case, and so does not match"
            )
        return set()

    def _remove(self, pattern: Pattern) -> None:
        gone, items = self._matching_indexes(pattern), self._items(pattern.field)
        self._note_renames(pattern.field, [(items[index], None) for index in gone])
        self._assign(pattern.field, [each for at, each in enumerate(items) if at not in gone])

    def _note_renames(self, field: Field, pairs: list[tuple[Any, Any]]) -> None:
        """Record what each item has become, which gets its comment. A removed one becomes None."""
        as_value = field_codecs()[field.name].encode
        step = {as_value(old): None if new is None else as_value(new) for old, new in pairs}
        # An earlier --replace may have led to one of these items.
        earlier = self._renames[field.name]
        self._renames[field.name] = step | {
            old: now and step.get(now, now) for old, now in earlier.items()
        }

    def _replace(self, old: Pattern, new: Pattern) -> None:
        """Change each item that matches `old`, and warn if that makes a duplicate."""
        field, items = old.field, self._items(old.field)
        uses, replaced = Counter(map(repr, items)), []
        for index in sorted(self._matching_indexes(old)):
            before, after = items[index], new.in_place_of(items[index], old)
            is_an_sm = field.name == SM_ARCHS
            if is_an_sm and not self._may_add_sm(after, items[:index] + items[index + 1 :]):
                continue
            uses[repr(after)] += 1
            if after != before and uses[repr(after)] == 2:
                self._warn(f"{field.name} now has {quoted(item_text(after))} twice")
            items[index] = after
            replaced.append((before, after))
        self._note_renames(field, replaced)
        self._assign(field, items)

    def _add(self, pattern: Pattern) -> None:
        if self._matching_indexes(pattern):
            return
        item, items = pattern.new_item(), self._items(pattern.field)
        if pattern.field.name != SM_ARCHS:
            self._assign(pattern.field, [*items, item])
        elif self._may_add_sm(item, items):
            self._entry.add_arch(item)

    def _may_add_sm(self, arch: SmArch, others: list[Any]) -> bool:
        """Return whether the SM may join the others. If not, record why."""
        policy = self._entry.supported_sm_architectures.as_policy()
        result = Change(add=(arch,)).apply([a for a in others if isinstance(a, SmArch)], policy)
        self._leftovers += [Notice(str(clash), self._path) for clash in result.clashes]
        if result.clashes or result.ruled_out:
            self._status = Status.BY_HAND if result.clashes else Status.RULED_OUT
        return not result.clashes and not result.ruled_out


def _parse_assignments(
    texts: Iterable[str], read: Callable[[Field, str], Pattern]
) -> list[Pattern]:
    """Return a pattern for each `FIELD=VALUE`, or one for each SM in a comma list of SMs."""
    patterns = []
    for name, value in map(split_assignment, texts):
        field = field_named(name)
        words = value.split(",") if field.many and field.item_type is SmArch else [value]
        patterns += [read(field, word) for word in words]
    return patterns


def _new_value(field: Field, text: str) -> Pattern:
    """Return the pattern for a value to be written, which must make a valid item."""
    if not text.strip() and not field.required:
        raise ValidationError(f"{field.name}: the value is empty; to clear a field, use --unset")
    pattern = parse_pattern(field, text)
    pattern.new_item()
    return pattern


def _old_value(field: Field, text: str) -> Pattern:
    """Return the pattern for a value to be found, which may be one that the schema refuses."""
    try:
        return parse_pattern(field, text)
    except ValidationError as error:
        if text.strip() and field_codecs()[field.name].is_plain and not text.startswith("{"):
            return RefusedText(field, text.strip(), error)
        raise


def _replacement(name: str, old: str, new: str) -> tuple[Pattern, Pattern]:
    """Return the patterns for `--replace FIELD OLD NEW`."""
    field = field_named(name)
    is_whole = field_codecs()[field.name].is_plain and not new.lstrip().startswith("{")
    return _old_value(field, old), (_new_value if is_whole else parse_pattern)(field, new)
