"""Settings from `samplesinfo.toml`, or from `[tool.samplesinfo]` in `pyproject.toml`."""

import os
import re
from collections.abc import Callable
from fnmatch import translate
from typing import Any, NamedTuple

from samplesinfo.arch.nvcc import is_auto
from samplesinfo.arch.sm import SmArch, parse_archs
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.errors import SamplesInfoError, check_size, file_error, quoted, unknown
from samplesinfo.storage import store
from samplesinfo.text import split_names


class Settings(NamedTuple):
    """The values in one settings file, which is at `path`, with defaults for the rest."""

    path: str | None = None
    archs: tuple[SmArch, ...] = ()
    toolkit: str | None = None
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    exclude: re.Pattern[str] | None = None
    build_files: bool = False
    respect_gitignore: bool = True

    def excludes(self, path: str) -> bool:
        """Return whether `exclude` matches an absolute path at or below these settings' folder."""
        if not self.exclude or not self.path:
            return False
        relative = path[len(os.path.dirname(self.path)) :]
        return bool(self.exclude.match(relative.replace(os.sep, "/").lstrip("/")))


NO_SETTINGS = Settings()
SETTINGS_FILES = ("samplesinfo.toml", "pyproject.toml")


def read_settings(folder: str) -> Settings | None:
    """Return the settings in this very folder, or None if it has none."""
    for name in SETTINGS_FILES:
        path = f"{folder.rstrip(os.sep)}{os.sep}{name}"
        if not os.path.isfile(path):
            continue
        try:
            table = _read_table(path)
            if table is not None:
                return _from_table(path, table)
        except (OSError, SamplesInfoError) as error:
            raise file_error(error, path) from None
    return None


def _read_table(path: str) -> object:
    """Return our table in a settings file, or None if it is a pyproject.toml without one."""
    is_pyproject = os.path.basename(path) == "pyproject.toml"
    data = store.read(path)
    if is_pyproject and b"samplesinfo" not in data:
        return None  # It is not for us, so its faults are none of our business.
    check_size(data, path)
    import tomllib  # Most trees have no settings.

    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise SamplesInfoError(f"not valid TOML in UTF-8: {error}") from None
    tools = table.get("tool")
    if isinstance(tools, dict) and "samplesinfo" in tools and (is_pyproject or len(table) == 1):
        return tools["samplesinfo"]
    return None if is_pyproject else table


def _from_table(path: str, table: object) -> Settings:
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


def _read_texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in items):
        raise SamplesInfoError(f"expected a list of strings, not {quoted(value)}")
    return [str(item) for item in items]


def _read_toolkit(value: object) -> str:
    if not is_auto(str(value)):
        Toolkit.from_version(str(value))
    return str(value)


def _read_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise SamplesInfoError(f"expected true or false, not {quoted(value)}")
    return value


def _read_globs(value: object) -> re.Pattern[str] | None:
    """Return one regex for the `exclude` patterns.

    A pattern with no slash matches at any depth. One that matches a folder matches all below it.
    """
    globs = []
    for text in _read_texts(value):
        glob = text.strip().replace("\\", "/").rstrip("/")
        anywhere = "/" not in glob or glob.startswith("**/")
        glob = glob.removeprefix("**/").removeprefix("./").lstrip("/")
        starts = ("", "*/") if anywhere else ("",)
        forms = {glob, glob.replace("/**/", "/")}
        globs += [start + form + end for start in starts for form in forms for end in ("", "/*")]
    return re.compile("|".join(map(translate, globs))) if globs else None


_READERS: dict[str, Callable[[object], Any]] = {
    "archs": lambda value: parse_archs(_read_texts(value)),
    "toolkit": _read_toolkit,
    "select": lambda value: split_names(_read_texts(value)),
    "ignore": lambda value: split_names(_read_texts(value)),
    "exclude": _read_globs,
    "build-files": _read_flag,
    "respect-gitignore": _read_flag,
}
