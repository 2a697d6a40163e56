"""Read a DTD through lxml, without letting it load anything else."""

from typing import Any

from lxml import etree

from samplesinfo.errors import ParseError, check_size, quoted
from samplesinfo.files import store

_SYSTEM_ID = "input.dtd"


class _OnlyThisFile(etree.Resolver):
    def __init__(self, data: bytes) -> None:
        self.data: bytes | None = data
        self.refused: list[str] = []

    def resolve(self, system_url: str | None, public_id: str | None, context: Any) -> Any:
        data, self.data = self.data, None
        if data is None:
            self.refused.append(system_url or public_id or "")
        # Never empty: lxml would take that as leave to open the URL itself.
        return self.resolve_string(data or b" ", context)


def read_dtd(path: str) -> etree.DTD:
    resolver = _OnlyThisFile(check_size(store.read(path), path))
    parser = etree.XMLParser(load_dtd=True, no_network=True, resolve_entities=False, recover=True)
    parser.resolvers.add(resolver)
    root = etree.fromstring(f'<!DOCTYPE any SYSTEM "{_SYSTEM_ID}"><any/>', parser)
    if resolver.refused:
        raise ParseError(
            f"the DTD includes {quoted(resolver.refused[0])}, and external entities are never "
            "loaded; paste its declarations in",
            path,
        )
    for error in parser.error_log.filter_from_errors():
        message = f"malformed DTD: {error.message.strip()}; correct the declaration"
        raise ParseError(message, path, error.line)
    dtd = root.getroottree().docinfo.externalDTD
    if dtd is None or not dtd.elements():
        raise ParseError("the file declares no element; is it a DTD?", path, 1)
    return dtd
