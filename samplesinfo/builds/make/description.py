"""Turn the steps of a Makefile's build into what a descriptor can say of it."""

import os
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from samplesinfo.arch.sm import SmArch, is_clean_sm
from samplesinfo.builds.make.commands import Command, Commands
from samplesinfo.builds.make.evaluation import READ_BY_COMPILERS, Evaluation
from samplesinfo.builds.make.limits import PLACEHOLDER, as_written, shown
from samplesinfo.builds.make.steps import Step, program_of, step_of
from samplesinfo.builds.nvcc_flags import Flag, Purpose, gpu_code_of, read_flags
from samplesinfo.document.syntax import forbidden_in
from samplesinfo.errors import Notice, SamplesInfoError, file_error, quoted
from samplesinfo.text import unique
from samplesinfo.tree.sources import SOURCE_ENDINGS

_Type: TypeAlias = Literal["exe", "dll", "lib"]

_TYPES: dict[Purpose, _Type] = {
    Purpose.PROGRAM: "exe",
    Purpose.SHARED_LIBRARY: "dll",
    Purpose.STATIC_LIBRARY: "lib",
}
_BUILD_NOTHING = re.compile(
    r"""
    : | \[ | chmod | echo | exit | false | fi | if | ls | mkdir | printf | ranlib | rm | strip
    | test | touch | true
    """,
    re.VERBOSE,
)
_COPY = ("cp", "install", "ln", "mv")
# Any build chooses the rest for itself: each step's phase and outputs, the SMs and the host.
_SAMPLES_OWN = (Purpose.COMPILING, Purpose.SEARCHING, Purpose.LINKING)
_SAME_FOR_NVCC = re.compile(
    r"-O[0-3] | -g | -pg | -w | (?: -U | -Xlinker | -include | -isystem | -std=\w+\+\+ ) .+",
    re.VERBOSE,
)
_MAY_LIST_SOURCES = re.compile(
    r"\b (?: ls | find ) \b | \. (?: c | cc | cpp | cu | cxx | o ) \b", re.VERBOSE
)
_IN_THE_TOOLKIT = re.compile(r"/ (?: usr/local | opt ) /cuda [\d.-]* (?= / | $ )", re.VERBOSE)
_FOUND_BY_NVCC = re.compile(
    r"\$\(CUDA_PATH\) (?: /targets/[^/]+ )? / (?: include | lib(?:64)? (?:/stubs)? )", re.VERBOSE
)
_LIBRARY_FILE = re.compile(r"(?P<folder> .*/ )? lib (?P<name> [^/]+ ) \. (?: a | so )", re.VERBOSE)


@dataclass
class BuildDescription:
    """What a Makefile says of its sample. Paths start from its folder; lists may repeat."""

    type: _Type | None = None
    """It is None if the Makefile builds no program or library that we can tell."""
    sources: list[str] = field(default_factory=list)
    has_unknown_sources: bool = False
    """Whether more sources than these may go in, which only a shell could name."""
    ptx: str | None = None
    archs: set[SmArch] = field(default_factory=set)
    """The SMs that get machine code."""
    ptx_archs: set[SmArch] = field(default_factory=set)
    include_paths: list[str] = field(default_factory=list)
    library_paths: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    is_separable: bool = False
    uses_mpi: bool = False
    runs_nothing: bool = False
    """Whether it has no command at all on Linux."""
    is_a_guess: bool = False
    """Whether a condition could not be worked out, so that another branch may be the right one."""
    warnings: list[Notice] = field(default_factory=list)
    """What was not understood, or has no place in a descriptor."""


def describe_makefile(path: str) -> BuildDescription:
    """Return what the Makefile at `path` says. If it cannot be read, that is the one warning."""
    try:
        description = _Describer(path).describe()
    except (OSError, SamplesInfoError) as failure:
        error = file_error(failure, path)
        warning = Notice(f"not used, as {error.message}", error.path, error.line)
        return BuildDescription(warnings=[warning])
    # What is said of a built-in rule has no place.
    placed = (each._replace(path=each.path or path) for each in description.warnings)
    description.warnings = unique(placed)
    return description


class _Describer:
    """Works out a Makefile's commands, and fills in `description` from them."""

    def __init__(self, path: str) -> None:
        evaluation = Evaluation(path)
        self._folder = evaluation.folder
        self._name = os.path.basename(os.path.abspath(self._folder))
        self._budget = evaluation.expander.budget
        commands = list(Commands(evaluation))
        self.description = BuildDescription(
            runs_nothing=not commands,
            is_a_guess=evaluation.expander.has_guessed,
            warnings=evaluation.expander.warnings,
        )
        self._flags_taken: set[tuple[bool, Flag]] = set()
        self._steps = list(self._steps_among(commands))
        self._by_output = {output: step for step in self._steps for output in step.outputs}
        self._by_library = {
            library["name"]: step
            for output, step in self._by_output.items()
            if (library := _LIBRARY_FILE.fullmatch(output))
        }

    def describe(self) -> BuildDescription:
        main = self._main_step()
        if main is None:
            self._take_archs(self._steps)
            message = "found no program or library that it builds on Linux"
            self.description.warnings.append(Notice(message))
            return self.description
        self.description.type = _TYPES[main.product]
        used = self._steps_needed_for(main)
        needed = set(map(id, used))
        unused = [step for step in self._steps if id(step) not in needed]
        used += self._take_device_code(unused)
        self._take_archs(used)
        for step in used:
            self._take_inputs(step)
            self._take_flags(step)
        self._warn_of_partial_flags(used)
        self._warn_of_two_optimisation_levels(used)
        self._warn_of_library_name(main)
        for step in unused:
            if step.product in _TYPES:
                also = f"it also builds {shown(step.outputs[0])}"
                self._warn(step, f"{also}, but a descriptor is for one program or library")
        return self.description

    def _steps_among(self, commands: list[Command]) -> Iterator[Step]:
        """Yield the commands that compile or link, and warn of others that may matter."""
        outputs: set[str] = set()
        for command in commands:
            program, arguments = program_of(command)
            copies_output = program in _COPY and outputs.intersection(
                map(posixpath.normpath, arguments)
            )
            for word in command.words:
                if READ_BY_COMPILERS.fullmatch(word.partition("=")[0]):
                    self._warn(command, f"what {shown(word)} gives to the compiler is left out")
            if step := step_of(command):
                if command.words[0] in ("then", "else"):
                    self._warn(step, "cannot tell which branch of this 'if' the shell takes")
                outputs.update(step.outputs)
                yield step
            elif ">" in arguments or not (copies_output or _BUILD_NOTHING.fullmatch(program)):
                line = shown(" ".join(command.words))
                self._warn(command, f"the command {line} is not understood, and is left out")

    def _main_step(self) -> Step | None:
        """Return the step that makes a program, or else a library, named like the folder if any."""
        name = self._name.lower()

        def rank(step: Step) -> tuple[int, bool]:
            stem = posixpath.basename(step.outputs[0]).partition(".")[0].lower()
            return list(_TYPES).index(step.product), name not in (stem, stem.removeprefix("lib"))

        finished = (step for step in self._steps if step.product in _TYPES and step.inputs)
        return min(finished, key=rank, default=None)

    def _steps_needed_for(self, last: Step) -> list[Step]:
        """Return a step, and all that make its inputs and the libraries that it links."""
        steps = [last]
        seen = {id(last)}
        for step in steps:
            libraries = (item for flag in step.flags if flag.name == "-l" for item in flag.items)
            makers = [*map(self._by_output.get, step.inputs), *map(self._by_library.get, libraries)]
            for maker in filter(None, makers):
                if id(maker) not in seen:
                    seen.add(id(maker))
                    steps.append(maker)
        return [*steps[1:], last]

    def _take_device_code(self, steps: list[Step]) -> Iterator[Step]:
        """Take the source that is compiled alone for the program to load, and yield its steps."""
        for step in steps:
            if step.product is not Purpose.DEVICE_CODE or not step.inputs:
                continue
            source, output = step.inputs[0], posixpath.basename(step.outputs[0])
            stem = posixpath.basename(source).removesuffix(".cu")
            if self.description.ptx not in (None, source) or not self._is_source(source):
                self._warn(step, f"{shown(output)} is left out; 'ptx' takes one source")
                continue
            self.description.ptx = source
            yield step._replace(inputs=[])
            if output not in (f"{stem}64.ptx", f"{stem}64.fatbin"):
                names = f"{stem}64.ptx and {stem}64.fatbin"
                self._warn(step, f"in place of {shown(output)}, CMake will make {names}")

    def _take_archs(self, steps: list[Step]) -> None:
        """Take the SMs that nvcc would build, and warn of a flag like `-arch=native`."""
        description = self.description
        by_flags = {
            tuple(flag for flag in step.flags if flag.purpose is Purpose.SMS): step
            for step in steps
            if step.is_nvcc
        }
        for flags, step in by_flags.items():
            for flag in flags:
                if self._check_known(step, str(flag)) and not re.search("_[0-9]", flag.value):
                    self._warn(step, f"{quoted(str(flag))} names no SM; check 'sm_archs'")
            for form, _, code in (name.partition("_") for name in gpu_code_of(flags)):
                archs = description.ptx_archs if form == "compute" else description.archs
                archs.update(map(SmArch, filter(is_clean_sm, [f"sm{code}"])))

    def _take_inputs(self, step: Step) -> None:
        """Take a step's sources and the libraries that it names as files."""
        self.description.uses_mpi |= step.program.startswith("mpi")
        references = map(as_written, filter(PLACEHOLDER.search, step.inputs))
        self.description.has_unknown_sources |= any(map(_MAY_LIST_SOURCES.search, references))
        for name in step.inputs:
            if name in self._by_output or not self._check_known(step, name):
                continue
            if self._is_source(name):
                self.description.sources.append(name)
                if name.endswith(".c") and step.program.endswith("++"):
                    cause = f"{shown(name)} is compiled as C++, but CMake will take it for C"
                    self._warn(step, f"{cause}; end its name in .cpp")
            elif library := _LIBRARY_FILE.fullmatch(name):
                self.description.library_paths += _paths([library["folder"] or "."])
                self.description.libraries.append(library["name"])
            elif not name.endswith((".h", ".hpp", ".cuh")):
                self._warn(step, f"{shown(name)} is left out, as it is no source here")

    def _take_flags(self, step: Step) -> None:
        """Take those of a step's flags that are the sample's own, each only once."""
        links_driver = any(flag.name == "-l" and "cuda" in flag.items for flag in step.flags)
        for flag in step.flags:
            if (step.is_nvcc, flag) in self._flags_taken:
                continue
            self._flags_taken.add((step.is_nvcc, flag))
            self._budget.spend(4000)  # Most of that is for writing it into a descriptor.
            self.description.is_separable |= flag.name in ("-dc", "-rdc") and flag.value != "false"
            # Makefiles search for the driver's library, which CMake finds by itself.
            is_search = links_driver and flag.name == "-L" and PLACEHOLDER.search(flag.value)
            is_wanted = flag.purpose in _SAMPLES_OWN and not is_search
            if is_wanted and self._check_known(step, str(flag)):
                self._take_flag(flag, is_for_host=not step.is_nvcc)
            if flag.name == "-optf":
                self._warn(step, f"{shown(flag.value)} is not searched for SMs; check 'sm_archs'")

    def _take_flag(self, flag: Flag, *, is_for_host: bool) -> None:
        """Put a flag in its field. One of a host compiler becomes what nvcc would need."""
        description = self.description
        items = [flag.value] if is_for_host and flag.value else flag.items  # nvcc splits at commas.
        match flag.name:
            case "-I":
                description.include_paths += (path for path in _paths(items) if path != ".")
            case "-L":
                description.library_paths += _paths(items)
            case "-l":
                description.libraries += (name for name in items if name not in self._by_library)
            case "-D":
                description.definitions += items
            case _ if flag.name == "-rdc" or (flag.name, flag.value) == ("-Xcompiler", "-shared"):
                pass  # `is_separable` and `type` say so.
            case "-Xcompiler" if flag.value.startswith(("-I", "-D")):
                for each in read_flags(flag.passed_on):
                    self._take_flag(each, is_for_host=True)
            case _ if is_for_host and not _SAME_FOR_NVCC.fullmatch(str(flag)):
                words = ",".join(word.replace(",", "\\,") for word in flag.words)
                description.flags += [_joined(["-Xcompiler", words])]
            case _:
                description.flags += [_joined(flag.words)]

    def _warn_of_partial_flags(self, used: list[Step]) -> None:
        """Name the flags that only some sources get, as those may be what tells them apart.

        Only definitions are compared between compilers, whose other flags differ anyway.
        """
        compiling = [step for step in used if any(map(self._is_source, step.inputs))]
        steps_of = {"any": len(compiling), **Counter(map(_compiler_of, compiling))}
        having: dict[tuple[str, str], list[Step]] = {}
        for step in compiling:
            for key in unique(_flags_to_compare(step)):
                having.setdefault(key, []).append(step)
        for (compiler, flag), steps in having.items():
            if len(steps) < steps_of[compiler] and not PLACEHOLDER.search(flag):
                cause = f"only some sources get {shown(flag)}"
                self._warn(steps[0], f"{cause}, but a descriptor gives it to all")

    def _warn_of_two_optimisation_levels(self, used: list[Step]) -> None:
        levels = unique(str(flag) for step in used for flag in step.flags if flag.name == "-O")
        if len(levels) > 1:
            cause = f"it has both {shown(levels[0])} and {shown(levels[1])}"
            self._warn(used[0], f"{cause}, but a descriptor's flags are for all; keep one")

    def _warn_of_library_name(self, main: Step) -> None:
        library = _LIBRARY_FILE.fullmatch(main.outputs[0])
        if library and self._name not in (library["name"], f"lib{library['name']}"):
            cause = f"it builds {shown(main.outputs[0])}, but a library has its folder's name"
            self._warn(main, f"{cause}; other samples must link {quoted(self._name)}")

    def _is_source(self, name: str) -> bool:
        is_there = os.path.isfile(os.path.join(self._folder, name))
        return is_there and name.lower().endswith(SOURCE_ENDINGS)

    def _check_known(self, step: Step, text: str) -> bool:
        """Return whether a text is wholly known and can stand in XML, and warn if not."""
        if not (PLACEHOLDER.search(text) or forbidden_in(text)):
            return True
        self._warn(step, f"{shown(text)} is not understood, and is left out")
        return False

    def _warn(self, where: Command | Step, message: str) -> None:
        self._budget.spend(2000)
        self.description.warnings.append(where.place._replace(message=message))


def _compiler_of(step: Step) -> str:
    return "nvcc" if step.is_nvcc else "host"


def _flags_to_compare(step: Step) -> Iterator[tuple[str, str]]:
    """Yield each flag after the compiler whose other steps should have it: nvcc, host or any."""
    for flag in step.flags:
        if flag.name == "-D":
            yield from (("any", f"-D{item}") for item in flag.items)
        elif flag.name == "-Xcompiler":
            for word in flag.passed_on:
                yield "any" if word.startswith("-D") else _compiler_of(step), word
        elif flag.purpose is Purpose.COMPILING:
            yield _compiler_of(step), str(flag)


def _paths(written: Iterable[str]) -> Iterator[str]:
    """Yield paths as a descriptor has them, without those of the toolkit that nvcc knows."""
    for path in map(posixpath.normpath, written):
        if toolkit := _IN_THE_TOOLKIT.match(path):
            path = "$(CUDA_PATH)" + path[toolkit.end() :]
        if not _FOUND_BY_NVCC.fullmatch(path):
            yield path


def _joined(words: Iterable[str]) -> str:
    return " ".join(shlex.quote(word) if re.search(r"""[\s"']""", word) else word for word in words)
