"""`Entry` and its parts: plain dataclasses that read like the schema."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.reflect import from_plain, to_plain


@dataclass(kw_only=True, slots=True)
class Concept:
    text: str
    level: Literal["basic", "advanced"] | None = None


@dataclass(kw_only=True, slots=True)
class Scope:
    """`3:Linear Algebra`, taken apart."""

    level: int
    topic: str


@dataclass(kw_only=True, slots=True)
class Library:
    name: str
    framework: bool | None = None
    os: str | None = None


@dataclass(kw_only=True, slots=True)
class SearchPath:
    path: str
    arch: str | None = None
    os: str | None = None


@dataclass(kw_only=True, slots=True)
class StaticLibrary:
    src: str | None = None
    target: str | None = None


@dataclass(kw_only=True, slots=True)
class Event:
    command: str
    os: str | None = None


@dataclass(kw_only=True, slots=True)
class Env:
    arch: str | None = None
    platform: str | None = None


@dataclass(kw_only=True, slots=True)
class CudaApiList:
    driver: list[str] = field(default_factory=list)
    toolkit: list[str] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class PostBuildEvent:
    event: list[Event] = field(default_factory=list)
    eventclean: list[Event] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class Sources:
    extracompilation: list[str] = field(default_factory=list)
    extraheader: list[str] = field(default_factory=list)
    extranone: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class SupportedEnvs:
    env: list[Env] = field(default_factory=list)
    safe: bool | None = None


@dataclass(kw_only=True, slots=True)
class SupportedSmArchitectures:
    """The sample's policy: which SMs it is meant for."""

    exclude: list[SmArch] = field(default_factory=list)
    from_: SmArch | None = None
    include: list[SmArch | Literal["all"]] = field(default_factory=list)

    def admits(self, arch: str) -> bool:
        return self.as_policy().admits(SmArch(arch))

    def as_policy(self) -> Policy:
        return Policy.of(self.from_, self.exclude, self.include)


@dataclass(kw_only=True, slots=True)
class Entry:
    """One sample's descriptor. An absent value is None, and an absent list is empty."""

    name: str
    additional_preprocessor: list[str] = field(default_factory=list)
    cflags: list[str] = field(default_factory=list)
    cleanextras: list[str] = field(default_factory=list)
    compilations: list[StaticLibrary] = field(default_factory=list)
    cuda_api_list: CudaApiList = field(default_factory=CudaApiList)
    description: str | None = None
    devicecompilation: Literal["whole", "separate"] | None = None
    fallback_min_ptx: bool | None = None
    files: list[str] = field(default_factory=list)
    includepaths: list[SearchPath] = field(default_factory=list)
    keyconcepts: list[Concept] = field(default_factory=list)
    keywords: list[str] = field(default_factory=list)
    libraries: list[Library] = field(default_factory=list)
    librarypaths: list[SearchPath] = field(default_factory=list)
    nsight_eclipse: bool | None = None
    postbuildevent: PostBuildEvent = field(default_factory=PostBuildEvent)
    primary_file: str | None = None
    ptx: str | None = None
    qatests: list[str] = field(default_factory=list)
    required_dependencies: list[str] = field(default_factory=list)
    scopes: list[Scope] = field(default_factory=list)
    sm_archs: list[SmArch] = field(default_factory=list)
    sources: Sources = field(default_factory=Sources)
    supported_envs: SupportedEnvs = field(default_factory=SupportedEnvs)
    supported_sm_architectures: SupportedSmArchitectures = field(
        default_factory=SupportedSmArchitectures
    )
    title: str | None = None
    type: Literal["exe", "dll", "lib"] | None = None
    whitepaper: str | None = None

    # What the codec read this entry from. It is a field so that `dataclasses.replace` keeps it.
    _source: object = field(default=None, repr=False, compare=False)

    def add_arch(self, arch: str) -> bool:
        """Add an SM in its place. False if it is there already, or against the policy."""
        policy = self.supported_sm_architectures.as_policy()
        return self._change_archs(Change(add=(SmArch(arch),)), policy)

    def remove_arch(self, arch: str) -> bool:
        """Remove an SM wherever it stands. False if it was not there."""
        return self._change_archs(Change(remove=(SmArch(arch),)), Policy())

    def _change_archs(self, change: Change, policy: Policy) -> bool:
        before = list(map(SmArch, self.sm_archs))
        self.sm_archs[:] = change.apply(before, policy).archs
        return self.sm_archs != before

    def to_dict(self) -> dict[str, Any]:
        """Every field, in values that `json.dumps` takes."""
        return to_plain(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`. Keys other than `name` may be left out."""
        return from_plain(cls, data)
