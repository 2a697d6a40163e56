"""Read, edit and lint CUDA sample descriptors. A byte you did not edit never changes."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.4.0"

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
    from samplesinfo.codec import dump, dumps, load, loads
    from samplesinfo.errors import Notice, ParseError, SamplesInfoError, ValidationError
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
    from samplesinfo.schema.compiled import xml_schema
    from samplesinfo.schema.dtd2xsd.xsd import dtd2xsd
    from samplesinfo.tools.bump_arch import bump_arch
    from samplesinfo.tools.cmake.writing import cmake_lists
    from samplesinfo.tools.diff.compare import ChangeKind, FieldChange, diff
    from samplesinfo.tools.edit import edit
    from samplesinfo.tools.lint.engine import Finding
    from samplesinfo.tools.lint.run import lint, lint_bytes
    from samplesinfo.tools.list import Cell, Matrix, Row, arch_matrix
    from samplesinfo.tools.new import new
    from samplesinfo.tools.resolve.merge_descriptor import Merged, merge
    from samplesinfo.tools.resolve.three_way import Conflict
    from samplesinfo.tree.outcome import Outcome, Status
    from samplesinfo.tree.query import find, matching, search
else:
    _NAMES_BY_MODULE = {
        "arch.sm": ["Policy", "SmArch"],
        "tools.bump_arch": ["bump_arch"],
        "codec": ["dump", "dumps", "load", "loads"],
        "tools.diff.compare": ["ChangeKind", "FieldChange", "diff"],
        "tools.edit": ["edit"],
        "errors": ["Notice", "ParseError", "SamplesInfoError", "ValidationError"],
        "tools.lint.engine": ["Finding"],
        "tools.lint.run": ["lint", "lint_bytes"],
        "tools.resolve.merge_descriptor": ["Merged", "merge"],
        "tools.resolve.three_way": ["Conflict"],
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
        "tools.cmake.writing": ["cmake_lists"],
        "tree.outcome": ["Outcome", "Status"],
        "tools.list": ["Cell", "Matrix", "Row", "arch_matrix"],
        "tree.query": ["find", "matching", "search"],
        "tools.new": ["new"],
        "schema.compiled": ["xml_schema"],
        "schema.dtd2xsd.xsd": ["dtd2xsd"],
    }

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(import_module(f"samplesinfo.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'samplesinfo' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
