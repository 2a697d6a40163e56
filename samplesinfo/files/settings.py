"""Settings from `samplesinfo.toml`, or from `[tool.samplesinfo]` in `pyproject.toml`."""

import os
import re
import tomllib
from collections.abc import Callable
from fnmatch import translate
from typing import Any, NamedTuple

from samplesinfo.arch.nvcc import is_auto
from samplesinfo.arch.sm import SmArch, parse_archs
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.errors import SamplesInfoError, check_size, file_error, quoted, unknown
from samplesinfo.files import store
from samplesinfo.text import split_names


class Settings(NamedTuple):
    path: str | None = None
    archs: tuple[SmArch, ...] = ()
    toolkit: str | None = None
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    exclude: re.Pattern[str] | None = None
    build_files: bool = False
    respect_gitignore: bool = True

    def excludes(self, path: str) -> bool:
        """`path` is absolute, and in or below the folder of these settings."""
        if not self.exclude or not self.path:
            return False
        relative = path[len(os.path.dirname(self.path)) :]
        return bool(self.exclude.match(relative.replace(os.sep, "/").lstrip("/")))


NO_SETTINGS = Settings()
SETTINGS_FILES = ("samplesinfo.toml", "pyproject.toml")


def read_settings(folder: str) -> Settings | None:
    """The settings that are in this very folder."""
    for name in SETTINGS_FILES:
        path = f"{folder.rstrip(os.sep)}{os.sep}{name}"
        if not os.path.isfile(path):
            continue
        try:
            table = _read_table(path, shared=name == "pyproject.toml")
            if table is not None:
                return _settings(path, table)
        except (OSError, SamplesInfoError) as error:
            raise file_error(error, path) from None
    return None


def _read_table(path: str, *, shared: bool) -> object:
    data = store.read(path)
    if shared and b"samplesinfo" not in data:
        return None  # Somebody else's file: not ours to find fault with.
    check_size(data, path)
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise SamplesInfoError(f"not valid TOML in UTF-8: {error}") from None
    tools = table.get("tool")
    if isinstance(tools, dict) and "samplesinfo" in tools and (shared or len(table) == 1):
        return tools["samplesinfo"]
    return None if shared else table


def _settings(path: str, table: object) -> Settings:
    if not isinstance(table, dict):
        raise SamplesInfoError("tool.samplesinfo must be a table")
    values = {}
    for key, value in table.items():
        if not (reader := _READERS.get(key.replace("_", "-"))):
            raise SamplesInfoError(unknown("setting", key, _READERS))
        try:
            values[key.replace("-", "_")] = reader(value)
        except SamplesInfoError as error:
            raise SamplesInfoError(f"{key}: {error.message}") from None
    return Settings(path, **values)


def _texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in items):
        raise SamplesInfoError(f"expected a list of strings, not {quoted(value)}")
    return [str(item) for item in items]


def _toolkit(value: object) -> str:
    if not is_auto(str(value)):
        Toolkit.from_version(str(value))
    return str(value)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise SamplesInfoError(f"expected true or false, not {quoted(value)}")
    return value


def _globs(value: object) -> re.Pattern[str] | None:
    """A pattern with no slash matches at any depth, and a folder takes along what is in it."""
    globs = []
    for text in _texts(value):
        glob = text.strip().replace("\\", "/").rstrip("/")
        anywhere = "/" not in glob or glob.startswith("**/")
        glob = glob.removeprefix("**/").removeprefix("./").lstrip("/")
        starts = ("", "*/") if anywhere else ("",)
        forms = {glob, glob.replace("/**/", "/")}
        globs += [start + form + end for start in starts for form in forms for end in ("", "/*")]
    return re.compile("|".join(map(translate, globs))) if globs else None


_READERS: dict[str, Callable[[object], Any]] = {
    "archs": lambda value: parse_archs(_texts(value)),
    "toolkit": _toolkit,
    "select": lambda value: split_names(_texts(value)),
    "ignore": lambda value: split_names(_texts(value)),
    "exclude": _globs,
    "build-files": _flag,
    "respect-gitignore": _flag,
}
