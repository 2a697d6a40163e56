"""The SMs that a sample's build files build."""

from collections.abc import Iterator
from contextlib import suppress

from samplesinfo.arch.sm import SmArch
from samplesinfo.errors import SamplesInfoError
from samplesinfo.storage import store
from samplesinfo.tree.names import FileKind
from samplesinfo.tree.sample import build_files_in


def archs_built_in(folder: str) -> Iterator[SmArch]:
    """Return the SMs that a folder's build files build, with repeats, reading each on demand."""
    # Lint needs only the first SM, and a Makefile is by far the slowest to read.
    for path, kind in sorted(build_files_in(folder), key=lambda file: file[1] is FileKind.MAKEFILE):
        # Few runs need these, and each would pay for compiling their patterns.
        from samplesinfo.builds.buildfile import BuildFile
        from samplesinfo.builds.sm_lists.find import SmLists

        with suppress(OSError, SamplesInfoError):
            yield from SmLists(BuildFile(store.read(path), kind)).built_archs()
