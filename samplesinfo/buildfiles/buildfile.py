"""A build file's text and lists, and the way back to its bytes."""

from collections.abc import Iterable
from functools import cached_property

from samplesinfo.buildfiles import cmake, makefile, readme, vcxproj
from samplesinfo.errors import ParseError
from samplesinfo.limits import check_size
from samplesinfo.text.lines import LineIndex
from samplesinfo.text.splice import UTF16_BY_PREFIX, Splice, apply_splices

_KINDS = {
    "makefile": makefile.KIND,
    "cmake": cmake.KIND,
    "vcxproj": vcxproj.KIND,
    "readme": readme.KIND,
}


class BuildFile:
    def __init__(self, data: bytes, kind: str) -> None:
        # The lists are ASCII, and any other byte comes back as it was, whatever it means.
        wide = UTF16_BY_PREFIX.get(data[:2])
        self._codec = (wide, "surrogatepass") if wide else ("utf-8", "surrogateescape")
        try:
            self.text = check_size(data, None).decode(*self._codec)
        except UnicodeDecodeError:
            raise ParseError("the file's UTF-16 is cut short; save it again", None, 1) from None
        self.kind = _KINDS[kind]
        self.name = kind
        self.code = self.kind.hide_comments(self.text)
        self.lists = list(self.kind.lists(self.code))

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        return apply_splices(self.text, splices).encode(*self._codec)
