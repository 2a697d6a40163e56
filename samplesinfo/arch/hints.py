"""Annotations for fields that give an `SmArch` when read, but may be set to any `str`.

A plain annotation has one type for both. So type checkers are shown descriptor classes, while at
run time the fields are ordinary values and lists.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Generic, Literal, Self, SupportsIndex, TypeVar

from samplesinfo.arch.sm import SmArch

if TYPE_CHECKING:
    _Item = TypeVar("_Item")

    class _List(list[_Item]):
        """A list of SMs whose methods also take plain strings."""

        def append(self, arch: _Item | str, /) -> None: ...
        def count(self, arch: _Item | str, /) -> int: ...
        def extend(self, archs: Iterable[_Item | str], /) -> None: ...
        def index(self, arch: _Item | str, /, *bounds: SupportsIndex) -> int: ...
        def insert(self, index: SupportsIndex, arch: _Item | str, /) -> None: ...
        def remove(self, arch: _Item | str, /) -> None: ...
        def __iadd__(self, archs: Iterable[_Item | str], /) -> Self: ...  # type: ignore[override,misc]
        def __setitem__(
            self, at: SupportsIndex | slice, to: _Item | Iterable[_Item | str]
        ) -> None: ...

    class _ListField(Generic[_Item]):
        """A field that is read as a `_List`, and may be set to a list of plain strings."""

        def __get__(self, owner: object, cls: object = None, /) -> _List[_Item]: ...
        def __set__(self, owner: object, archs: list[_Item] | list[SmArch] | list[str]) -> None: ...

    class OptionalSm:
        """A field that is read as an SM or None, and may be set to a plain string."""

        def __get__(self, owner: object, cls: object = None, /) -> SmArch | None: ...
        def __set__(self, owner: object, arch: str | None) -> None: ...

    SmList = _ListField[SmArch]
    SmOrAllList = _ListField[SmArch | Literal["all"]]
else:
    OptionalSm = SmArch | None
    SmList = list[SmArch]
    SmOrAllList = list[SmArch | Literal["all"]]
