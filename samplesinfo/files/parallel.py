"""Share a long run among processes, with results in order and nothing left running."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_SMALLEST_SHARE = 64  # Fewer files are done before a fork would pay.
_LARGEST_SHARE = 512
_MOST_WORKERS = 8


def available_workers() -> int:
    """How many processes to use. Forking is safe only on Linux, and with no other thread."""
    threading = sys.modules.get("threading")
    if sys.platform == "linux" and not (threading and threading.active_count() > 1):
        return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)
    return 1


def ordered_map(
    function: Callable[[_Item], _Result], items: Iterable[_Item], workers: int
) -> Iterator[_Result]:
    remaining = iter(items)
    # The first item alone, so that helpers inherit what it imported and looked up.
    yield from map(function, islice(remaining, 1 if workers > 1 else None))
    while block := list(islice(remaining, _LARGEST_SHARE * workers)):
        size = max(-(-len(block) // workers), _SMALLEST_SHARE)
        if sys.platform == "linux" and len(block) > size:
            yield from _shared(function, block, size)
        else:
            yield from map(function, block)


if sys.platform == "linux":

    def _shared(
        function: Callable[[_Item], _Result], block: list[_Item], size: int
    ) -> Iterator[_Result]:
        from samplesinfo.files.helper import Helper  # Short runs need none of its imports.

        helpers: list[Helper[_Item, _Result]] = []
        try:
            for start in range(size, len(block), size):
                helpers.append(Helper(function, block[start : start + size]))
            yield from map(function, block[:size])
            for helper in helpers:
                yield from helper.results()
        finally:
            for helper in helpers:
                helper.stop()
