"""Patches, compared with those of difflib."""

import difflib
import os

import pytest

from samplesinfo.tree.patch import unified_diff


@pytest.mark.parametrize("first", [0, 2, 3, 4])
@pytest.mark.parametrize("lines_between", range(10))
def test_two_changes_share_a_hunk_exactly_if_their_context_touches(first, lines_between):
    old = [b"line %d\n" % number for number in range(16)]
    new = old.copy()
    new[first] = b"first\n"
    new[first + lines_between + 1] = b"second\nthird\n"
    new = b"".join(new).splitlines(keepends=True)

    patch = unified_diff("f", os.path.realpath(os.curdir), b"".join(old), b"".join(new))

    assert patch == b"".join(difflib.diff_bytes(difflib.unified_diff, old, new, b"a/f", b"b/f"))
