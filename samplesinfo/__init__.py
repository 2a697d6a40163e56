"""Read, edit and lint CUDA sample descriptors. A byte you did not edit never changes."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"

__all__ = [
    "Cell",
    "ChangeKind",
    "Concept",
    "Conflict",
    "CudaApiList",
    "Entry",
    "Env",
    "Event",
    "FieldChange",
    "Finding",
    "Library",
    "Matrix",
    "Merged",
    "Notice",
    "Outcome",
    "ParseError",
    "Policy",
    "PostBuildEvent",
    "Row",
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
    "cmake_lists",
    "diff",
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
    "merge",
    "new",
    "search",
    "xml_schema",
]

# Type checkers see ordinary imports. At run time each name is imported on first use, so that a
# command loads only what it needs. A public name must be in all three lists.
if TYPE_CHECKING:
    from samplesinfo.arch.sm import Policy, SmArch
    from samplesinfo.bump import bump_arch
    from samplesinfo.cmakelists.writing import cmake_lists
    from samplesinfo.codec import dump, dumps, load, loads
    from samplesinfo.comparing import ChangeKind, FieldChange, diff
    from samplesinfo.editing import edit
    from samplesinfo.errors import Notice, ParseError, SamplesInfoError, ValidationError
    from samplesinfo.linter.engine import Finding
    from samplesinfo.linter.run import lint, lint_bytes
    from samplesinfo.merging.descriptors import Merged, merge
    from samplesinfo.merging.lists import Conflict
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
    from samplesinfo.outcome import Outcome, Status
    from samplesinfo.query import Cell, Matrix, Row, arch_matrix, find, matching, search
    from samplesinfo.scaffold import new
    from samplesinfo.schema.compiled import xml_schema
    from samplesinfo.translator.xsd import dtd2xsd
else:
    _NAMES_BY_MODULE = {
        "arch.sm": ["Policy", "SmArch"],
        "bump": ["bump_arch"],
        "codec": ["dump", "dumps", "load", "loads"],
        "comparing": ["ChangeKind", "FieldChange", "diff"],
        "editing": ["edit"],
        "errors": ["Notice", "ParseError", "SamplesInfoError", "ValidationError"],
        "linter.engine": ["Finding"],
        "linter.run": ["lint", "lint_bytes"],
        "merging.descriptors": ["Merged", "merge"],
        "merging.lists": ["Conflict"],
        "model": [
            "Concept",
            "CudaApiList",
            "Entry",
            "Env",
            "Event",
            "Library",
            "PostBuildEvent",
            "Scope",
            "SearchPath",
            "Sources",
            "StaticLibrary",
            "SupportedEnvs",
            "SupportedSmArchitectures",
        ],
        "cmakelists.writing": ["cmake_lists"],
        "outcome": ["Outcome", "Status"],
        "query": ["Cell", "Matrix", "Row", "arch_matrix", "find", "matching", "search"],
        "scaffold": ["new"],
        "schema.compiled": ["xml_schema"],
        "translator.xsd": ["dtd2xsd"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(import_module(f"samplesinfo.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'samplesinfo' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
