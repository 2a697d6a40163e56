"""The model's SM fields, which take any clear spelling of an SM and give back an `SmArch`.

What is no SM stays as it is, so that `dump` refuses it with the field's name.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, SupportsIndex, TypeVar

from samplesinfo.arch.sm import ALL, SmArch
from samplesinfo.errors import ValidationError
from samplesinfo.text import Refused

_Item = TypeVar("_Item")
_Given = TypeVar("_Given")
_Stored = TypeVar("_Stored")


def as_sm(value: Any) -> Any:
    """Return a clear spelling of an SM as an `SmArch`, and any other value as it is."""
    if isinstance(value, (SmArch, Refused)) or not isinstance(value, str):
        return value
    try:
        return SmArch(value)
    except ValidationError:
        return value


class SmArchList(list[_Item]):
    """A list that converts each SM that is put in it or looked for. It tracks no edits."""

    __slots__ = ()
    _convert = staticmethod(as_sm)

    def __init__(self, archs: Iterable[_Item | str] = (), /) -> None:
        super().__init__(map(self._convert, archs))

    @classmethod
    def of(cls, value: Any) -> Any:
        """Return another kind of list or a tuple as this kind, and any other value as it is."""
        return cls(value) if type(value) is not cls and isinstance(value, (list, tuple)) else value

    def append(self, arch: _Item | str, /) -> None:
        super().append(self._convert(arch))

    def extend(self, archs: Iterable[_Item | str], /) -> None:
        super().extend(type(self)(archs))

    def insert(self, index: SupportsIndex, arch: _Item | str, /) -> None:
        super().insert(index, self._convert(arch))

    def remove(self, arch: _Item | str, /) -> None:
        super().remove(self._convert(arch))

    def count(self, arch: _Item | str, /) -> int:
        return super().count(self._convert(arch))

    def index(self, arch: _Item | str, /, *bounds: SupportsIndex) -> int:
        return super().index(self._convert(arch), *bounds)

    def __contains__(self, arch: object, /) -> bool:
        return super().__contains__(self._convert(arch))

    def __iadd__(self, archs: Iterable[_Item | str], /) -> Self:  # type: ignore[override,misc]
        self.extend(archs)
        return self

    def __setitem__(self, at: SupportsIndex | slice, to: _Item | Iterable[_Item | str], /) -> None:
        converted: Any = type(self)(to) if isinstance(at, slice) else self._convert(to)  # type: ignore[arg-type]
        super().__setitem__(at, converted)


class SmOrAllList(SmArchList[SmArch | Literal["all"]]):
    """A policy's `include`, which may also hold the word `all`."""

    __slots__ = ()

    @staticmethod
    def _convert(value: Any) -> Any:
        return ALL if isinstance(value, str) and value.strip().lower() == ALL else as_sm(value)


class ConvertedField(Generic[_Given, _Stored]):
    """A descriptor that converts each value before it stores it in a slot."""

    def __init__(self, slot: Any, convert: Callable[[_Given], _Stored]) -> None:
        self._slot = slot
        self._convert = convert

    def __get__(self, owner: object, cls: object = None, /) -> _Stored:
        stored: _Stored = self._slot.__get__(owner, cls)
        return stored

    def __set__(self, owner: object, value: _Given) -> None:
        self._slot.__set__(owner, self._convert(value))

    def __delete__(self, owner: object) -> None:
        self._slot.__delete__(owner)


def convert_field(cls: type, name: str, convert: Callable[[Any], object]) -> None:
    """Make a field of a dataclass with slots convert whatever is assigned to it."""
    setattr(cls, name, ConvertedField(vars(cls)[name], convert))


# A type checker must see the descriptor, to know that a field takes more than it gives. Code that
# reads annotations at run time wants only what the field holds.
if TYPE_CHECKING:
    _Spellings = list[str] | list[SmArch]
    OptionalSmField = ConvertedField[str | None, SmArch | None]
    SmListField = ConvertedField[_Spellings, SmArchList[SmArch]]
    SmOrAllListField = ConvertedField[_Spellings | list[SmArch | Literal["all"]], SmOrAllList]
else:
    OptionalSmField = SmArch | None
    SmListField = list[SmArch]
    SmOrAllListField = list[SmArch | Literal["all"]]
