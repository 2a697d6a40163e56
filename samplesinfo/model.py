"""`Entry` and its parts: plain dataclasses that read like the schema.

scripts/generate.py writes the "Attributes" of each docstring from the sentences in the DTD.
"""

from collections.abc import Mapping
from dataclasses import InitVar, dataclass, field
from typing import Any, Literal, Protocol, Self

from samplesinfo.arch.change import Change
from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.reflect import from_plain, to_plain
from samplesinfo.sm_fields import (
    OptionalSmField,
    SmArchList,
    SmListField,
    SmOrAllList,
    SmOrAllListField,
    as_sm,
    convert_field,
)

# Untyped defaults for the SM fields, which a type checker sees as descriptors.
_empty_list: Any = list
_NONE: Any = None


class _Record:
    """The base of the model's dataclasses."""

    __slots__ = ()

    def __getstate__(self) -> object:
        # Pickle's protocols 0 and 1 refuse a class with slots unless it defines this.
        return super().__getstate__()


class Origin(Protocol):
    """The document that an entry was loaded from. Only the codec knows more of it."""

    @property
    def layout(self) -> Literal["nested", "flat"]: ...


class _Loadable(_Record):
    """Gives `Entry` a slot for its origin that is not a dataclass field."""

    __slots__ = ("_origin",)
    _origin: Origin | None


@dataclass(kw_only=True, slots=True)
class Concept(_Record):
    """An idea that a sample teaches.

    Attributes:
        text: One idea that the sample teaches.
        level: How hard the idea is.
    """

    text: str
    level: Literal["basic", "advanced"] | None = None


@dataclass(kw_only=True, slots=True)
class Scope(_Record):
    """A topic that a sample is filed under, written like `3:Linear Algebra`.

    Attributes:
        level: The number before the colon, such as the 3 in 3:Linear Algebra.
        topic: The text after the colon.
    """

    level: int
    topic: str


@dataclass(kw_only=True, slots=True)
class Library(_Record):
    """A library to link.

    Attributes:
        name: One library, by the name that the linker's -l takes.
        framework: Whether the library is a macOS framework.
        os: The only operating system that the library is linked on.
    """

    name: str
    framework: bool | None = None
    os: str | None = None


@dataclass(kw_only=True, slots=True)
class SearchPath(_Record):
    """A folder to search for headers or libraries.

    Attributes:
        path: One folder to search, from the sample's folder.
        arch: The only CPU that the folder is searched for, such as x86_64.
        os: The only operating system that the folder is searched on, such as linux.
    """

    path: str
    arch: str | None = None
    os: str | None = None


@dataclass(kw_only=True, slots=True)
class StaticLibrary(_Record):
    """A static library that is built first and linked into the program.

    Attributes:
        src: The object file that goes into the library.
        target: The library's file name.
    """

    src: str | None = None
    target: str | None = None


@dataclass(kw_only=True, slots=True)
class Event(_Record):
    """A command that belongs to the build.

    Attributes:
        command: A command to run after the build.
        os: The only operating system that the command runs on.
    """

    command: str
    os: str | None = None


@dataclass(kw_only=True, slots=True)
class Env(_Record):
    """A system that a sample runs on.

    Attributes:
        arch: A CPU, such as x86_64 or arm.
        platform: An operating system, such as linux or windows7; some files name a CPU here.
    """

    arch: str | None = None
    platform: str | None = None


@dataclass(kw_only=True, slots=True)
class CudaApiList(_Record):
    """The CUDA functions that a sample calls.

    Attributes:
        driver: A function of the driver API, such as cuInit.
        toolkit: A function of the runtime API or of a toolkit library, such as cudaMalloc.
    """

    driver: list[str] = field(default_factory=list)
    toolkit: list[str] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class PostBuildEvent(_Record):
    """The commands to run after the build, and when cleaning up.

    Attributes:
        event: A command to run after the build.
        eventclean: A command to run when cleaning up.
    """

    event: list[Event] = field(default_factory=list)
    eventclean: list[Event] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class Sources(_Record):
    """How a sample's sources differ from the files in its folder.

    Attributes:
        extracompilation: A further source file to compile.
        extraheader: A further header that belongs to the sample.
        extranone: A further file that belongs to the sample but is not compiled.
        ignore: A source file in the folder that is not compiled into the program.
    """

    extracompilation: list[str] = field(default_factory=list)
    extraheader: list[str] = field(default_factory=list)
    extranone: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)


@dataclass(kw_only=True, slots=True)
class SupportedEnvs(_Record):
    """The systems that a sample runs on.

    Attributes:
        env: One system: a CPU, a platform or both.
        safe: Whether the sample is marked for NVIDIA's safety builds.
    """

    env: list[Env] = field(default_factory=list)
    safe: bool | None = None


@dataclass(kw_only=True, slots=True)
class SupportedSmArchitectures(_Record):
    """The sample's policy: which SMs it is meant for.

    Attributes:
        exclude: An SM version that the sample does not support, such as 3.7.
        from_: The lowest SM version that the sample supports, such as 6.0.
        include: An SM version that the sample is limited to, or all.
    """

    exclude: SmListField = field(default_factory=_empty_list)
    from_: OptionalSmField = _NONE
    include: SmOrAllListField = field(default_factory=_empty_list)

    def admits(self, arch: str) -> bool:
        """Return whether the sample is meant for this SM. Raises ValidationError for a bad SM."""
        return self.as_policy().admits(SmArch(arch))

    def as_policy(self) -> Policy:
        """Return the same limits as an immutable value. Raises ValidationError for a bad SM."""
        return Policy.of(self.from_, self.exclude, self.include)


@dataclass(kw_only=True, slots=True)
class Entry(_Loadable):
    """One sample's descriptor. An absent value is None, and an absent list is empty.

    Attributes:
        name: The sample's name, which is also that of its folder and its program.
        additional_preprocessor: Macros to define when compiling.
        cflags: Further flags for nvcc.
        cleanextras: Further files to delete when cleaning up.
        compilations: Static libraries that are built first and linked into the program.
        cuda_api_list: The CUDA functions that the sample calls.
        description: What the sample shows, in a few sentences.
        devicecompilation: Whether device code is compiled as a whole, or separately and then
            linked.
        fallback_min_ptx: Whether the build embeds PTX for the lowest SM in place of machine code
            for each.
        files: Data files that the program needs when it runs.
        includepaths: Folders to search for headers.
        keyconcepts: The ideas that the sample teaches.
        keywords: Words to find the sample by.
        libraries: The libraries to link.
        librarypaths: Folders to search for libraries.
        nsight_eclipse: Whether Nsight Eclipse Edition offers the sample.
        postbuildevent: Commands that belong to the build.
        primary_file: The source file to open first.
        ptx: A source that is compiled to PTX or a fatbin, which the program loads when it runs.
        qatests: The arguments for each test run, without the program's name.
        required_dependencies: What the sample needs in order to build and run.
        scopes: The topics that a sample browser files the sample under.
        sm_archs: A GPU architecture to build for, such as sm90.
        sources: How the sources differ from the .cu, .cpp and .c files in the folder and its src.
        supported_envs: The systems that the sample runs on.
        supported_sm_architectures: The policy on which GPU architectures the sample is meant for.
        title: The title shown to readers.
        type: What is built: a program (exe), a shared library (dll) or a static one (lib).
        whitepaper: The path of a paper about the sample.
    """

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
    sm_archs: SmListField = field(default_factory=_empty_list)
    sources: Sources = field(default_factory=Sources)
    supported_envs: SupportedEnvs = field(default_factory=SupportedEnvs)
    supported_sm_architectures: SupportedSmArchitectures = field(
        default_factory=SupportedSmArchitectures
    )
    title: str | None = None
    type: Literal["exe", "dll", "lib"] | None = None
    whitepaper: str | None = None

    # As an InitVar, it is passed on by `dataclasses.replace` but not seen by `asdict` or `fields`.
    _origin: InitVar[Origin | None] = None

    def __post_init__(self, _origin: Origin | None) -> None:
        self._origin = _origin

    @property
    def layout(self) -> Literal["nested", "flat"]:
        """The layout that the entry was loaded from, and so is written in. A new one is nested."""
        return self._origin.layout if self._origin else "nested"

    def add_arch(self, arch: str) -> bool:
        """Add an SM in its place, and return whether that changed the list.

        The list stays as it is if it has the SM already, if the policy rules the SM out, or if nvcc
        cannot compile it beside one that is there (sm120f beside sm120). Raises ValidationError for
        a bad SM.
        """
        policy = self.supported_sm_architectures.as_policy()
        return self._change_archs(Change(add=(SmArch(arch),)), policy)

    def remove_arch(self, arch: str) -> bool:
        """Remove an SM, and return whether it was there. Raises ValidationError for a bad one."""
        return self._change_archs(Change(remove=(SmArch(arch),)), Policy())

    def _change_archs(self, change: Change, policy: Policy) -> bool:
        before = list(map(SmArch, self.sm_archs))
        self.sm_archs[:] = change.apply(before, policy).archs
        return self.sm_archs != before

    def to_dict(self) -> dict[str, Any]:
        """Return every field, in values that `json.dumps` takes."""
        return to_plain(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """Build an entry from what `to_dict` returns. Keys other than `name` may be left out.

        Raises ValidationError, which names the field, for an unknown key or a wrong value.
        """
        return from_plain(cls, data)


convert_field(Entry, "sm_archs", SmArchList.of)
convert_field(SupportedSmArchitectures, "exclude", SmArchList.of)
convert_field(SupportedSmArchitectures, "from_", as_sm)
convert_field(SupportedSmArchitectures, "include", SmOrAllList.of)

# The InitVar's default would stay on the class, and hide the slot of the same name.
delattr(Entry, "_origin")
