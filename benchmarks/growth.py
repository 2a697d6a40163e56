"""How time and memory grow with one file, at 10, 100 and 1,000 times the usual 2.5 KB."""

import timeit
import tracemalloc
from collections.abc import Callable

from benchmarks.report import duration
from samplesinfo import dumps, lint_bytes, loads
from samplesinfo.builds.buildfile import BuildFile
from samplesinfo.builds.bump_file import Bump
from samplesinfo.tools.bump_arch import plan_change
from samplesinfo.tree.names import FileKind
from samplesinfo.tree.patch import unified_diff

_SCALES = (10, 100, 1000)
_ITEMS = 70  # Lines in a usual file.


def _entry(line: str, scale: int, around: str = "keywords") -> bytes:
    body = "".join(line.format(number) for number in range(_ITEMS * scale))
    return f"<entry>\n  <name>a</name>\n  <{around}>\n{body}  </{around}>\n</entry>\n".encode()


def _append(data: bytes) -> None:
    entry = loads(data)
    entry.keywords.append("Hopper")
    entry.description = f"{entry.description}."
    dumps(entry)


def _edit_all(data: bytes) -> None:
    entry = loads(data)
    entry.keywords = [word.upper() if n % 2 else word for n, word in enumerate(entry.keywords)]
    unified_diff("a", "", data, dumps(entry))


def _reverse(data: bytes) -> None:
    entry = loads(data)
    entry.keywords.reverse()
    dumps(entry)


_KEYWORD = "    <keyword>word {}</keyword>\n"
_SHAPES: dict[str, tuple[str, str, Callable[[bytes], object]]] = {
    "long list": (_KEYWORD, "keywords", _append),
    "long text": ("Sort &amp; scan, part {} of many.\n", "description", _append),
    "many comments": ("    <!-- a note, number {} -->\n", "keywords", _append),
    "many findings": ("    <keywrod>word {}</keywrod>\n", "keywords", lint_bytes),
    "many fixes": (_KEYWORD.format(0), "keywords", lambda data: lint_bytes(data, fix=True)),
    "many ignores": (
        "    <keywrod>word {}</keywrod>\n",
        "keywords",
        lambda data: lint_bytes(data, add_ignore=True),
    ),
    "many edits, with patch": (_KEYWORD, "keywords", _edit_all),
    "many moves": (_KEYWORD, "keywords", _reverse),
    "one long line": (_KEYWORD.strip(), "keywords", _reverse),
}


def _bump(data: bytes) -> None:
    change = plan_change("sm120", (), "13.0")
    Bump(BuildFile(data, FileKind.MAKEFILE), change, None).finish()


def main() -> None:
    loads(_entry(_KEYWORD, 1))  # So that no figure includes importing xmlschema.
    print(f"| Shape | {' | '.join(f'{scale:,}x' for scale in _SCALES)} |")
    print("|---|" + "--:|" * len(_SCALES))
    for shape, (line, around, job) in _SHAPES.items():
        cells = [_measure(job, _entry(line, scale, around)) for scale in _SCALES]
        print(f"| {shape} | {' | '.join(cells)} |", flush=True)
    makefile = b"SMS ?= 50 75 80 # For all GPUs.\n" * _ITEMS
    cells = [_measure(_bump, makefile * scale) for scale in _SCALES]
    print(f"| many Makefile lists | {' | '.join(cells)} |")


def _measure(job: Callable[[bytes], object], data: bytes) -> str:
    tracemalloc.start()
    job(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    seconds = min(timeit.repeat(lambda: job(data), "import gc; gc.enable()", repeat=3, number=1))
    return f"{duration(seconds)}, {peak / 1e6:.1f} MB"


if __name__ == "__main__":
    main()
