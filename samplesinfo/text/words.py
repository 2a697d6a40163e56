"""Names as people list them."""

from collections.abc import Iterable


def split_names(lists: str | Iterable[str]) -> tuple[str, ...]:
    """Names given one by one or as comma lists, in lower case."""
    joined = lists if isinstance(lists, str) else ",".join(lists)
    return tuple(joined.lower().replace(",", " ").split())
