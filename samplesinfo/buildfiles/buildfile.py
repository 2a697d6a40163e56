"""A build file's text and lists, and the way back to its bytes."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from samplesinfo.buildfiles import cmake, makefile, readme, vcxproj
from samplesinfo.buildfiles.kind import Token
from samplesinfo.errors import ParseError, check_edited_size, check_size
from samplesinfo.files.names import FileKind
from samplesinfo.text import LineIndex, Splice, apply_splices, utf16_codec

_KINDS = {
    FileKind.MAKEFILE: makefile.KIND,
    FileKind.CMAKE: cmake.KIND,
    FileKind.VCXPROJ: vcxproj.KIND,
    FileKind.README: readme.KIND,
}


class BuildFile:
    def __init__(self, data: bytes, file_kind: FileKind) -> None:
        # The lists are ASCII, and any other byte comes back as it was, whatever it means.
        wide = utf16_codec(data)
        self._codec = (wide, "surrogatepass") if wide else ("utf-8", "surrogateescape")
        try:
            self.text = check_size(data, None).decode(*self._codec)
        except UnicodeDecodeError:
            raise ParseError("the file's UTF-16 is cut short; save it again", None, 1) from None
        self.file_kind = file_kind
        self.kind = _KINDS[file_kind]
        self.code = self.kind.hide_comments(self.text)
        self.lists = list(self.kind.lists(self.code))
        self.tokens = sorted(
            (token for found in self.lists for token in found.tokens), key=lambda token: token.start
        )

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def strays(self) -> Iterator[Token]:
        """The SMs that are named outside any list."""
        starts = [token.start for token in self.tokens]
        for mention in self.kind.mentions(self.code):
            at = bisect_right(starts, mention.start)
            if not at or self.tokens[at - 1].end <= mention.start:
                yield mention

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        return check_edited_size(apply_splices(self.text, splices).encode(*self._codec))
