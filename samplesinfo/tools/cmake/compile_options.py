"""Sort a descriptor's nvcc flags by what CMake has to do with each.

nvcc hands flags on to the host compiler and the linkers, but CMake runs each of those itself.
"""

import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field

from samplesinfo.builds.nvcc_flags import Flag, Purpose, read_flags, split_words
from samplesinfo.errors import quoted
from samplesinfo.storage import store

# nvcc runs its tools through a shell, and pastes flags into their command lines as they are.
_ACTS_IN_A_SHELL = re.compile(r"""[;&|<>()$`"'\n]""")
_FOR_THE_HOST_COMPILER = re.compile(
    r"""
    -pthread | -f(?: openmp | PI[CE] | pi[ce] | sanitize | permissive ) | -m(?: arch | tune )
    | -W(?: all | extra ) | --coverage
    """,
    re.VERBOSE,
)
_FOR_THE_LIBRARIES_AFTER_IT = re.compile(
    r"-B (?: static | dynamic ) | -- (?: no- )? whole-archive | -- (?: start | end ) -group",
    re.VERBOSE,
)
_CHOSEN_BY_CMAKE = {
    Purpose.SMS: "the descriptor's SMs are used",
    Purpose.DEVICE_CODE: "the field 'ptx' names such a source",
    Purpose.HOST_COMPILER: "CMAKE_CUDA_HOST_COMPILER chooses that",
    **dict.fromkeys(
        [Purpose.SHARED_LIBRARY, Purpose.STATIC_LIBRARY], "the field 'type' says what is built"
    ),
    **dict.fromkeys(
        [Purpose.PROGRAM, Purpose.OBJECT, Purpose.PREPROCESSING, Purpose.OUTPUT],
        "CMake chooses what each step writes",
    ),
}
_STANDARDS = {
    **dict.fromkeys(["98", "03", "0x", "11"]),  # Every sample gets at least C++11.
    "1y": "14",
    "1z": "17",
    "2a": "20",
    "2b": "23",
    **{year: year for year in ("14", "17", "20", "23", "26")},
}
RUNTIMES = {"cudart": "shared", "cudart_static": "static"}
"""The value of -cudart that each of these libraries stands for."""


@dataclass
class Flags:
    """The flags of the sample in `folder`, by their use."""

    folder: str
    nvcc: list[str] = field(default_factory=list)
    host: list[str] = field(default_factory=list)
    """For .cpp and .c files."""
    link: list[str] = field(default_factory=list)
    device_link: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)
    include_paths: list[str] = field(default_factory=list)
    system_include_paths: list[str] = field(default_factory=list)
    library_paths: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    standard: str | None = None
    runtime: str | None = None
    is_separable: bool = False
    is_all_cuda: bool = False
    needs_device_link: bool = False
    has_lto: bool = False
    warnings: list[str] = field(default_factory=list)
    _files_read: set[str] = field(default_factory=set)

    def add(self, lines: Iterable[str]) -> None:
        for flag in read_flags(word for line in lines for word in split_words(line)):
            if self._take_list(flag) or self._take_setting(flag):
                continue
            if flag.purpose in _CHOSEN_BY_CMAKE:
                self._refuse(flag, _CHOSEN_BY_CMAKE[flag.purpose])
            elif flag.name == "-optf":
                self._add_files(flag)
            elif flag.name == "-Xcompiler":
                self._add_for_host(flag, flag.passed_on)
            elif _FOR_THE_HOST_COMPILER.fullmatch(flag.name):
                self._add_for_host(flag, list(flag.words))
            elif _ACTS_IN_A_SHELL.search(str(flag)):
                self._refuse(flag, "nvcc's shell would act on it")
            else:
                self._pass_on(flag)

    def _take_list(self, flag: Flag) -> bool:
        """Take a flag that CMake has a list of its own for. Return whether it is one."""
        items = {
            "-D": self.definitions,
            "-I": self.include_paths,
            "-iquote": self.include_paths,
            "-isystem": self.system_include_paths,
            "-L": self.library_paths,
            "-l": self.libraries,
        }.get(flag.name)
        if items is not None:
            items += flag.items
        return items is not None

    def _take_setting(self, flag: Flag) -> bool:
        """Take a flag that CMake has a property for. Return whether it is one."""
        match flag.name, flag.value:
            case "-std", name if (year := name.rpartition("+")[2]) in _STANDARDS:
                self.standard = _STANDARDS[year]
            case "-cudart", "none" | "shared" | "static":
                self.runtime = flag.value
            case ("-dc", _) | ("-rdc", "true"):
                self.is_separable = True
            case ("-dw", _) | ("-rdc", "false"):
                self.is_separable = False
            case "-dlto", _:
                self.has_lto = self.is_separable = True
            case "-x", "cu":
                self.is_all_cuda = True
            case "-std" | "-cudart" | "-rdc" | "-x", _:
                self._refuse(flag, "CMake has no such setting")
            case "-c" | "-link", _:
                pass  # That is what a build does anyway.
            case _:
                return False
        return True

    def _pass_on(self, flag: Flag) -> None:
        if flag.name == "-include":  # The sample's folder is searched for it.
            words = [word for header in flag.items for word in ("-include", header)]
            self.nvcc += words
            self.host += words
        elif not flag.name or self._names_a_file(flag.value):
            self._refuse(flag, "it would not find its file from the build folder")
        elif flag.name == "-Xlinker":
            self._add_for_linker(flag, flag.passed_on)
        elif flag.name == "-Xnvlink":
            self.device_link += flag.words
        else:
            self.nvcc += flag.words
            self._add_side_effects(flag)

    def _add_side_effects(self, flag: Flag) -> None:
        match flag.name:
            case "-O" | "-U" | "-g" | "-w":
                self.host += [flag.name + item for item in flag.items or [""]]
            case "-pg":
                self.host.append("-pg")
                self.link.append("-pg")
            case "-default-stream" if flag.value == "per-thread":
                self.host.append("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1")
            case "-ewp":
                self.needs_device_link = True

    def _add_for_host(self, flag: Flag, words: list[str]) -> None:
        """nvcc gives these to the host compiler when it links too, as -fopenmp needs."""
        for each in read_flags(words):
            if re.search(r"""["'\\]""", str(each)):  # nvcc would take these out of any quotes.
                self._refuse(flag, "nvcc would drop its quotes and backslashes")
            elif self._take_list(each) or (each.name == "-std" and self._take_setting(each)):
                continue
            elif each.name != "-include" and self._names_a_file(str(each)):
                self._refuse(flag, "it would not find its file from the build folder")
            elif each.name.startswith("-Wl,"):
                self._add_for_linker(flag, re.split("[, ]", str(each))[1:])
            else:
                self.link += each.words
                self.host += each.words
                escaped = (word.replace(",", "\\,") for word in each.words)
                self.nvcc += [f"-Xcompiler={shlex.quote(word)}" for word in escaped]

    def _add_for_linker(self, flag: Flag, words: list[str]) -> None:
        for each in read_flags(filter(None, words)):
            if each.name in ("-l", "-L"):
                self._take_list(each)
            elif _FOR_THE_LIBRARIES_AFTER_IT.fullmatch(each.name):
                self._refuse(flag, "CMake chooses where the libraries stand in the command")
            else:
                self.link += [part for word in each.words for part in ("-Xlinker", word)]

    def _add_files(self, flag: Flag) -> None:
        """Read the options now, so that those for the host compiler and the linker reach them."""
        for name in flag.items:
            path = os.path.realpath(os.path.join(self.folder, name.replace("\\", "/")))
            if path in self._files_read:
                continue
            self._files_read.add(path)
            try:
                self.add(store.read(path).decode("utf-8-sig", "surrogateescape").splitlines())
            except OSError as error:
                self._refuse(flag, f"the file cannot be read ({error.strerror})")

    def _names_a_file(self, text: str) -> bool:
        parts = (part for part in re.split(r"[ ,=]", text) if "." in part or "/" in part)
        return any(
            not os.path.isabs(part) and os.path.isfile(os.path.join(self.folder, part))
            for part in parts
        )

    def _refuse(self, flag: Flag, reason: str) -> None:
        self.warnings.append(f"cflags: {quoted(str(flag))} cannot be passed on, as {reason}")
