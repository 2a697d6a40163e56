"""Find the file that a wrong path was probably meant to name."""

import os
from functools import cached_property

_LEVELS = 4
_MOST_FOLDERS = 200


class Lookalikes:
    """Paths are relative to one folder, with forward slashes."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._listings: dict[str, dict[str, str]] = {}

    def in_other_case(self, path: str) -> str | None:
        parts: list[str] = []
        for part in path.split("/")[:64]:
            found = part if part in ("", ".", "..") else self._names(parts).get(part.lower())
            if found is None:
                return None
            parts.append(found)
        return "/".join(parts) if os.path.exists(os.path.join(self._folder, *parts)) else None

    def in_other_folder(self, path: str) -> str | None:
        """Somewhere below the folder, or by the same path from more or fewer levels up."""
        if below := self._below.get(path.rpartition("/")[2].lower()):
            return below
        if not path.startswith("../"):
            return None
        tries = (self.in_other_case("../" * up + path.lstrip("./")) for up in range(1, _LEVELS + 1))
        return next(filter(None, tries), None)

    def _names(self, parts: list[str]) -> dict[str, str]:
        folder = os.path.join(self._folder, *parts)
        if folder not in self._listings:
            try:
                self._listings[folder] = {name.lower(): name for name in os.listdir(folder)}
            except (OSError, ValueError):
                self._listings[folder] = {}
        return self._listings[folder]

    @cached_property
    def _below(self) -> dict[str, str]:
        paths: dict[str, str] = {}
        walk = zip(os.walk(self._folder), range(_MOST_FOLDERS), strict=False)
        for (folder, folders, files), _ in walk:
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            relative = folder[len(self._folder) :].replace(os.sep, "/").strip("/")
            for name in files:
                paths.setdefault(name.lower(), f"{relative}/{name}".lstrip("/"))
        return paths
