"""Which names are those of Makefiles."""

import pytest

from samplesinfo.tree.names import FileKind, build_kind


@pytest.mark.parametrize(
    "name",
    ["GNUmakefile", "Makefile.am", "makefile_mpi", "Makefile-cuda.x86_64", "rules.mak", "a.make"],
)
def test_a_makefile_is_known_by_its_name(name):
    assert build_kind(name) is FileKind.MAKEFILE


@pytest.mark.parametrize(
    "name",
    ["Makefile.bak", "Makefile_old", "Makefile.in.orig", "Makefile~", "Makefile.PL", "makefiles"],
)
def test_a_copy_or_a_file_in_another_language_is_none(name):
    assert build_kind(name) is None
