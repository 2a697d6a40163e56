"""Time library calls for each file, and count the files that come back unchanged.

Run as a process of its own: MODELS_FOLDER TREE ROUNDS.
"""

import functools
import gc
import io
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from xml.dom import minidom
from xml.etree import ElementTree

import xmlschema
import xmltodict
from lxml import etree

import samplesinfo
from benchmarks.peers import with_xsdata
from benchmarks.report import Timing, print_job
from samplesinfo.schema.compiled import SCHEMAS
from samplesinfo.text import ShortTextCache

_MOST_FOR_XMLSCHEMA = 500
_LruCache = type(functools.lru_cache(len))


def main(models_folder: str, tree: str, rounds: str) -> None:
    sys.path.insert(0, models_folder)
    import models

    parser, serializer = with_xsdata.tools()
    schema = xmlschema.XMLSchema(SCHEMAS["nested"].xsd_path)
    paths = list(map(str, samplesinfo.find(tree)))

    def our_edit(path: str) -> bytes:
        entry = samplesinfo.load(path)
        entry.add_arch("sm100")
        return samplesinfo.dumps(entry)

    def xsdata_edit(path: str) -> bytes:
        entry = parser.parse(path, models.Entry)
        with_xsdata.add_arch(entry)
        return serializer.render(entry).encode()

    loaders = {
        "samplesinfo": samplesinfo.load,
        "xsdata": lambda path: parser.parse(path, models.Entry),
        "xmlschema.decode": schema.decode,
    }
    editors = {"samplesinfo": our_edit, "xsdata": xsdata_edit}
    our_edit(paths[0])  # Each tool's own start is timed with the commands.
    xsdata_edit(paths[0])
    for job, tools in {"load": loaders, "load, edit, dump": editors}.items():
        print_job(f"{job}, each file", len(paths), _compare(tools, paths, int(rounds)))

    def through_xmlschema(data: bytes) -> bytes:
        element = schema.encode(schema.decode(io.BytesIO(data)), "entry")
        return ElementTree.tostring(element, "UTF-8", xml_declaration=True)

    round_trips = {
        "samplesinfo": lambda data: samplesinfo.dumps(samplesinfo.loads(data)),
        "xsdata": lambda data: serializer.render(parser.from_bytes(data, models.Entry)).encode(),
        "xmlschema": through_xmlschema,
        "lxml": lambda data: etree.tostring(
            etree.parse(io.BytesIO(data), etree.XMLParser(strip_cdata=False)),
            encoding="UTF-8",
            xml_declaration=True,
        ),
        "minidom": lambda data: minidom.parseString(data).toxml("UTF-8"),
        "xmltodict": lambda data: xmltodict.unparse(xmltodict.parse(data), pretty=True).encode(),
    }
    if 1 < len(paths) <= _MOST_FOR_XMLSCHEMA:
        files = [Path(path).read_bytes() for path in paths]
        for tool, round_trip in round_trips.items():
            unchanged = sum(round_trip(data) == data for data in files)
            print(f"| returned unchanged | {len(files)} | {tool} | {unchanged} files | | |")


def _forget_values() -> None:
    """No round may gain from the values that an earlier one decoded."""
    for each in gc.get_objects():
        if isinstance(each, _LruCache) and each.cache_info().maxsize is not None:
            each.cache_clear()
        elif isinstance(each, ShortTextCache):
            each.clear()


def _compare(tools: dict[str, Callable], paths: list[str], rounds: int) -> dict[str, Timing]:
    runs: dict[str, list[float]] = {tool: [] for tool in tools}
    for _ in range(rounds):
        for tool, function in tools.items():
            chosen = paths[:_MOST_FOR_XMLSCHEMA] if tool.startswith("xmlschema") else paths
            _forget_values()
            start = time.perf_counter()
            for path in chosen:
                function(path)
            runs[tool].append((time.perf_counter() - start) / len(chosen))
    return {tool: Timing(statistics.median(seconds)) for tool, seconds in runs.items()}


if __name__ == "__main__":
    main(*sys.argv[1:])
