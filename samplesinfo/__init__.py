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
]

if TYPE_CHECKING:
    from samplesinfo.arch.sm import SmArch
    from samplesinfo.bump.run import bump_arch
    from samplesinfo.codec.io import dump, dumps, load, loads
    from samplesinfo.errors import ParseError, SamplesInfoError, ValidationError
    from samplesinfo.linter.rule import Finding
    from samplesinfo.linter.run import lint, lint_bytes
    from samplesinfo.model.entry import (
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
    from samplesinfo.query.filters import matching
    from samplesinfo.query.matrix import arch_matrix
    from samplesinfo.query.new import new
    from samplesinfo.query.run import edit, search
    from samplesinfo.schema.translate import dtd2xsd
    from samplesinfo.tree.outcome import Outcome, Status
    from samplesinfo.tree.tree import find
else:
    # Each name is imported on first use: xmlschema alone takes longer than most commands.
    _NAMES_BY_MODULE = {
        "arch.sm": ["SmArch"],
        "bump.run": ["bump_arch"],
        "codec.io": ["dump", "dumps", "load", "loads"],
        "errors": ["ParseError", "SamplesInfoError", "ValidationError"],
        "linter.rule": ["Finding"],
        "linter.run": ["lint", "lint_bytes"],
        "query.filters": ["matching"],
        "query.matrix": ["arch_matrix"],
        "query.new": ["new"],
        "query.run": ["edit", "search"],
        "schema.translate": ["dtd2xsd"],
        "tree.outcome": ["Outcome", "Status"],
        "tree.tree": ["find"],
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'samplesinfo' has no attribute {name!r}")
        home = next((m for m, names in _NAMES_BY_MODULE.items() if name in names), "model.entry")
        value = globals()[name] = getattr(import_module(f"samplesinfo.{home}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
