"""Show a change to a file as a patch that `git apply` accepts."""

import os
import re
from io import BytesIO
from typing import NamedTuple

from samplesinfo.text import differences

_CONTEXT = 3
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')


class _Difference(NamedTuple):
    removed: range
    added: range


def unified_diff(path: str, base: str, old: bytes, new: bytes) -> bytes:
    """Return the patch for one file, named from the folder `base`.

    git refuses a path with a link or `..` in it, so the patch names the real file.
    """
    relative = os.path.realpath(path).removeprefix(os.path.join(base, ""))
    name = os.fsencode(relative.replace(os.sep, "/"))
    # Lines end at LF alone, as they do for git, whatever the file's encoding.
    old_lines, new_lines = BytesIO(old).readlines(), BytesIO(new).readlines()

    before = _quote(b"a/" + name) if os.path.lexists(path) or old else b"/dev/null"
    patch = [b"--- %s\n+++ %s\n" % (before, _quote(b"b/" + name))]
    for hunk in _hunks(old_lines, new_lines):
        first, last = hunk[0], hunk[-1]
        above = min(_CONTEXT, first.removed.start)
        below = min(_CONTEXT, len(old_lines) - last.removed.stop)
        old_range = _range(first.removed.start - above, last.removed.stop + below)
        new_range = _range(first.added.start - above, last.added.stop + below)
        patch.append(b"@@ -%s +%s @@\n" % (old_range, new_range))
        position = first.removed.start - above
        for removed, added in hunk:
            patch += _marked(b" ", old_lines[position : removed.start])
            patch += _marked(b"-", old_lines[removed.start : removed.stop])
            patch += _marked(b"+", new_lines[added.start : added.stop])
            position = removed.stop
        patch += _marked(b" ", old_lines[position : position + below])
    return b"".join(patch)


def _hunks(old_lines: list[bytes], new_lines: list[bytes]) -> list[list[_Difference]]:
    """Return the differences in groups, joining those whose context would touch."""
    hunks: list[list[_Difference]] = []
    for removed, added in differences(old_lines, new_lines):
        if not hunks or removed.start - hunks[-1][-1].removed.stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(_Difference(removed, added))
    return hunks


def _range(start: int, stop: int) -> bytes:
    """Return a hunk's range. Lines count from 1, but an empty range names the line before it."""
    return b"%d,%d" % (start + 1 if stop > start else start, stop - start)


def _marked(mark: bytes, lines: list[bytes]) -> list[bytes]:
    return [
        mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
        for line in lines
    ]


def _quote(name: bytes) -> bytes:
    """Return a file's name as git writes it in a patch."""
    escaped = _NEEDS_ESCAPE.sub(lambda match: b"\\%03o" % match[0][0], name)
    if escaped != name:
        return b'"%s"' % escaped
    return name + b"\t" if b" " in name else name
