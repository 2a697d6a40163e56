"""Show a change to a file as a patch that `git apply` accepts."""

import os
import re
from io import BytesIO

from samplesinfo.text import differences

_CONTEXT = 3


def unified_diff(path: str, old: bytes, new: bytes) -> bytes:
    # Lines end at LF alone, as they do for git, whatever the file's encoding.
    old_lines, new_lines = BytesIO(old).readlines(), BytesIO(new).readlines()
    hunks: list[list[tuple[range, range]]] = []
    for removed, added in differences(old_lines, new_lines):
        if not hunks or removed.start - hunks[-1][-1][0].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append((removed, added))

    name = os.fsencode(_name_in_patch(path).replace(os.sep, "/"))
    patch = [b"--- %s\n+++ %s\n" % (_quote(b"a/" + name), _quote(b"b/" + name))]
    for hunk in hunks:
        position = old_start = max(hunk[0][0].start - _CONTEXT, 0)
        old_stop = min(hunk[-1][0].stop + _CONTEXT, len(old_lines))
        new_start = hunk[0][1].start - (hunk[0][0].start - old_start)
        new_stop = hunk[-1][1].stop + (old_stop - hunk[-1][0].stop)
        patch.append(
            b"@@ -%s +%s @@\n" % (_range(old_start, old_stop), _range(new_start, new_stop))
        )
        for removed, added in hunk:
            patch += _marked(b" ", old_lines[position : removed.start])
            patch += _marked(b"-", old_lines[removed.start : removed.stop])
            patch += _marked(b"+", new_lines[added.start : added.stop])
            position = removed.stop
        patch += _marked(b" ", old_lines[position:old_stop])
    return b"".join(patch)


def _range(start: int, stop: int) -> bytes:
    return b"%d,%d" % (start + (stop > start), stop - start)


def _marked(mark: bytes, lines: list[bytes]) -> list[bytes]:
    return [
        mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")
        for line in lines
    ]


def _name_in_patch(path: str) -> str:
    """Git takes no link and no `..`: name the real file from here, or from its repository."""
    real, base = os.path.realpath(path), os.getcwd()
    if not real.startswith(os.path.join(base, "")):
        base = os.path.dirname(real)
        while not os.path.exists(os.path.join(base, ".git")) and os.path.dirname(base) != base:
            base = os.path.dirname(base)
    return real.removeprefix(os.path.join(base, ""))


def _quote(name: bytes) -> bytes:
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], name)
    if escaped != name:
        return b'"%s"' % escaped
    return name + b"\t" if b" " in name else name
