"""Read, edit and lint CUDA sample descriptors. A byte you did not edit never changes."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "Concept",
    "CudaApiList",
    "Entry",
    "Env",
    "Event",
    "Finding",
    "Library",
    "Outcome",
    "ParseError",
    "PostBuildEvent",
    "SamplesInfoError",
    "Scope",
    "SearchPath",
    "SmArch",
    "Sources",
    "StaticLibrary",
    "Status",
    "SupportedEnvs",
    "SupportedSmArchitectures",
    "ValidationError",
    "arch_matrix",
    "bump_arch",
    "dtd2xsd",
    "dump",
    "dumps",
    "edit",
    "find",
    "lint",
    "lint_bytes",
    "load",
    "loads",
    "matching",
    "new",
    "search",
    "xml_schema",
]

if TYPE_CHECKING:
    from samplesinfo.arch.sm import SmArch
    from samplesinfo.bump import bump_arch
    from samplesinfo.codec import dump, dumps, load, loads
    from samplesinfo.editing import edit, search
    from samplesinfo.errors import ParseError, SamplesInfoError, ValidationError
    from samplesinfo.files.outcome import Outcome, Status
    from samplesinfo.files.tree import find
    from samplesinfo.linter.rule import Finding
    from samplesinfo.linter.run import lint, lint_bytes
    from samplesinfo.model import (
        Concept,
        CudaApiList,
        Entry,
        Env,
        Event,
        Library,
        PostBuildEvent,
        Scope,
        SearchPath,
        Sources,
        StaticLibrary,
        SupportedEnvs,
        SupportedSmArchitectures,
    )
    from samplesinfo.query import arch_matrix, matching
    from samplesinfo.scaffold import new
    from samplesinfo.schema.compiled import xml_schema
    from samplesinfo.schema.translate import dtd2xsd
else:
    # Each name is imported on first use: xmlschema alone takes longer than most commands.
    _NAMES_BY_MODULE = {
        "arch.sm": ["SmArch"],
        "bump": ["bump_arch"],
        "codec": ["dump", "dumps", "load", "loads"],
        "errors": ["ParseError", "SamplesInfoError", "ValidationError"],
        "linter.rule": ["Finding"],
        "linter.run": ["lint", "lint_bytes"],
        "query": ["arch_matrix", "matching"],
        "scaffold": ["new"],
        "editing": ["edit", "search"],
        "schema.compiled": ["xml_schema"],
        "schema.translate": ["dtd2xsd"],
        "files.outcome": ["Outcome", "Status"],
        "files.tree": ["find"],
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'samplesinfo' has no attribute {name!r}")
        home = next((m for m, names in _NAMES_BY_MODULE.items() if name in names), "model")
        value = globals()[name] = getattr(import_module(f"samplesinfo.{home}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
