"""What `new` learns from a Makefile, which it reads and never runs."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.builds.make.commands import Commands
from samplesinfo.builds.make.description import describe_makefile
from samplesinfo.builds.make.evaluation import Evaluation
from tests.support.helpers import NAME, must_run, needs_posix, put, snapshot
from tests.support.toolchain import EMPTY_PROGRAM, build, configure, needs_toolchain

IN_NVIDIAS_MANNER = """\
CUDA_PATH ?= /usr/local/cuda
HOST_ARCH := $(shell uname -m)
TARGET_ARCH ?= $(HOST_ARCH)
TARGET_OS ?= $(shell uname -s 2>/dev/null | tr "[:upper:]" "[:lower:]")
BITS := $(shell getconf LONG_BIT)
NVCC := $(CUDA_PATH)/bin/nvcc -ccbin g++
ifneq ($(TARGET_ARCH),$(HOST_ARCH))
  HOST += -I$(TARGET_FS)/usr/include -DCROSS
endif
ifeq ($(TARGET_OS),darwin)
  LIBRARIES += -lmac
else ifeq ($(TARGET_OS),linux)
  DRIVER ?= $(shell find /usr -name libcuda.so)
  ifeq ("$(DRIVER)","")
    $(info No driver)
    SAMPLE_ENABLED := 0
  else
    LIBRARIES += -L$(DRIVER) -lcuda
  endif
endif
ifeq ($(SAMPLE_ENABLED),0)
  EXEC ?= @echo "[@]"
endif
ifeq ($(dbg),1)
  FLAGS += -g -G
endif
HOST += -fopenmp
FLAGS += -m$(BITS) --threads 0 --std=c++14 $(addprefix -Xcompiler ,$(HOST)) -DWIDTH=4
INCLUDES := -I../common -I$(CUDA_PATH)/include  # Not -Ithis
SMS ?= 80 90
$(foreach sm,$(SMS),$(eval GENCODE += -gencode arch=compute_$(sm),code=sm_$(sm)))

all: demo kernel$(BITS).fatbin
kernel$(BITS).fatbin: kernel.cu
\t$(EXEC) $(NVCC) $(INCLUDES) $(FLAGS) $(GENCODE) -o $@ -fatbin $<
\t@mkdir -p data && cp -f $@ ./data
host.o:host.cpp
\t$(NVCC) $(INCLUDES) $(FLAGS) $(GENCODE) -o $@ -dc $<
helper.o: ../common/helper.cpp
\t$(NVCC) $(INCLUDES) $(FLAGS) $(GENCODE) -o $@ -dc $<
demo: host.o helper.o
\t$(NVCC) $(FLAGS) $(GENCODE) -o $@ $+ $(LIBRARIES)
clean:
\tpython unknown.py
"""


def learn(makefile, *sources):
    """Return the entry that `new` writes for the folder demo, and its warnings."""
    for source in sources or ["demo.cu"]:
        put(f"demo/{source}", EMPTY_PROGRAM if "demo" in source or "host" in source else "")
    put("demo/Makefile", makefile)
    warnings = []
    path = si.new("demo", on_warning=warnings.append)
    return si.load(path), [f"{each.line}: {each.message}" for each in warnings]


@pytest.mark.parametrize(
    ("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")], ids=["plain", "BOM and CRLF"]
)
def test_new_takes_the_samples_own_settings_and_no_boilerplate(start, newline):
    text = start + IN_NVIDIAS_MANNER.replace("\n", newline)
    entry, warnings = learn(text, "host.cpp", "kernel.cu", "for_nvrtc.cu", "../common/helper.cpp")
    assert warnings == []
    assert entry.includepaths == [si.SearchPath(path="../common")]
    assert (entry.libraries, entry.librarypaths) == ([si.Library(name="cuda")], [])
    assert entry.additional_preprocessor == ["WIDTH=4"]
    assert entry.cflags == ["--std=c++14", "-Xcompiler -fopenmp"]
    assert (entry.devicecompilation, entry.ptx) == ("separate", "kernel")
    assert entry.sources == si.Sources(
        ignore=["for_nvrtc.cu"], extracompilation=["../common/helper.cpp"]
    )
    assert (entry.primary_file, entry.sm_archs) == ("host.cpp", ["sm80", "sm90"])
    assert si.lint(select="all") == []


# Each compiles demo.cu and src/a.cpp, and not draft.cu.
STYLES = {
    "one command": "demo:\n\tnvcc demo.cu src/*.cpp -o demo 2>&1 > log",
    "pattern rules": (
        "SOURCES := $(filter-out draft%,$(wildcard *.cu src/*.cpp))\n"
        "OBJECTS = $(addprefix obj/,$(addsuffix .o,$(basename $(SOURCES))))\n"
        "demo: $(OBJECTS) | obj\n\tnvcc $^ -o $@\nobj:\n\tmkdir -p obj/src\n"
        "obj/%.o: %.cu\n\tnvcc -c $< -o $@\nobj/%.o: %.cpp\n\t$(CXX) -c $< -o $@\n"
    ),
    "suffix and built-in rules": (
        ".SUFFIXES: .cu\n.cu.o:\n\tnvcc -c $<\nS = demo.cu\n"
        "demo: $(S:.cu=.o) \\\n  src/a.o ; nvcc -o $(@F) $^\n"
    ),
    "static pattern and vpath": (
        "vpath %.cpp other:src\n.DEFAULT_GOAL := demo\nfirst:\n\tnvcc draft.cu\n"
        "a.o: %.o: %.cpp\n\tccache g++ -c $<\ndemo: demo.cu a.o\n\tnvcc $^ -o $@\n"
    ),
    "find, and make's own variables": (
        "S := demo.cu $(shell find src -type f -name '*.c' -o -name \"*.cpp\")\n"
        "$(notdir $(CURDIR)): $(S:.cpp=.o) liba.a\n\t$(LINK.cc) $^ -o $@\n"
        "liba.a: src/?.cpp\n\t$(AR) $(ARFLAGS) $@ src/a.o\n"
    ),
    "the shortest stem": (
        "demo: demo.cu obj/src/a.o\n\tnvcc $^ -o $@\nobj/%.o: %.cpp\n\tnvcc -c draft.cu -o $@\n"
        "obj/src/%.o: src/%.cpp\n\tnvcc -c $< -o $@\n"
    ),
    "own library": (
        "demo: demo.cu liba.a\n\tnvcc $< -L. -la -o $@\nliba.a: src/a.o\n\t$(AR) rcs $@ $^\n"
    ),
    "templates": (
        "all: demo\ndefine program\n$(1): $(2)\n\tnvcc $$^ -o $$@\nendef\n"
        "$(eval $(call program,demo,$(if $(NO),draft.cu,demo.cu) $(or $(NO),src/a.cpp)))\n"
    ),
}


@pytest.mark.parametrize("style", STYLES)
def test_which_sources_are_compiled(style):
    entry, warnings = learn(STYLES[style], "demo.cu", "draft.cu", "src/a.cpp")
    assert (entry.sources, entry.libraries, warnings) == (si.Sources(ignore=["draft.cu"]), [], [])


@needs_posix
@pytest.mark.skipif(not shutil.which("make"), reason="make is absent")
@pytest.mark.parametrize("style", sorted(STYLES.keys() - {"one command"}))
def test_the_commands_are_those_of_make(style):
    learn(STYLES[style], "demo.cu", "draft.cu", "src/a.cpp")
    printed = must_run("make", "--dry-run", "--no-print-directory", cwd="demo")
    ours = [command.words for command in Commands(Evaluation("demo/Makefile"))]
    assert ours == [line.split() for line in printed.splitlines()]


def test_included_files_variables_for_a_target_and_flags_of_other_compilers():
    put("common.mk", "HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))\nI = -I $(HERE)inc\n")
    entry, warnings = learn(
        "include ../common.mk\n-include absent.d\nCXX = mpicxx\nlibdemo.so: CXXFLAGS += -Wall -O2\n"
        "debug: CXXFLAGS += -g\nCXXFLAGS = $(I) '-DTEXT=\"a b\"'\n"
        "libdemo.so: demo.o\n\t$(CXX) -shared $^ ../lib/libold.a -Wl,-z,now -o $@\n",
        "demo.cpp",
    )
    assert warnings == []
    assert (entry.type, entry.required_dependencies) == ("dll", ["MPI"])
    assert [each.path for each in entry.includepaths + entry.librarypaths] == ["../inc", "../lib"]
    assert entry.libraries == [si.Library(name="old")]
    assert entry.additional_preprocessor == ['TEXT="a b"']
    assert entry.cflags == ["-Xcompiler -Wall", "-O2", r"-Xcompiler -Wl\,-z\,now"]


RULE = "demo: demo.cu\n\tnvcc $(F) $< -o $@\n"


NOT_UNDERSTOOD = {
    "shell function": ("F := $(shell touch ran)\n" + RULE, "3: '$(shell touch ran)' is not"),
    "backquotes": ("F = `touch ran`\n" + RULE, "3: '`touch ran`' is not understood"),
    "command substitution": ("F = $$(pkg-config --libs a)\n" + RULE, "3: '$(pkg-config --libs a)'"),
    "unset start of a path": ("F = -I$(SDK)/inc\n" + RULE, "3: '-I$(SDK)/inc' is not"),
    "unset path": ("F = -L $(SDK) -lm\n" + RULE, "3: '-L $(SDK)' is not understood"),
    "tilde": ("F = -I ~/inc\n" + RULE, "3: '-I ~/inc' is not understood"),
    "home": ("F = -DAT=$(HOME)\n" + RULE, "3: '-DAT=$(HOME)' is not understood"),
    "filtered unknown": ("F = $(filter %.cu,$(shell ls))\n" + RULE, "3: '$(filter %.cu,$(shell ls"),
    "unknown filter": ("F = $(filter $(shell a),-g)\n" + RULE, "3: '$(filter $(shell a),-g)'"),
    "substitution in an unknown": ("F = $(subst 0,7,$(shell a))\n" + RULE, "3: '$(shell a)' is"),
    "folder of an unknown": ("F = -I$(dir $(shell a))inc\n" + RULE, "3: '-I$(dir $(shell a))inc'"),
    "unknown variable name": ("F = $(F_$(shell a))\n" + RULE, "3: '$(F_$(shell a))' is not"),
    "unknown wildcard": ("F = $(wildcard $(SDK)/*.cu)\n" + RULE, "3: '$(wildcard $(SDK)/*.cu)'"),
    "function that we lack": ("F = $(join -,g)\n" + RULE, "3: '$(join -,g)' is not understood"),
    "unknown in if": ("F = $(if $(filter 1,$(shell a)),-g)\n" + RULE, "3: cannot tell whether"),
    "unknown in ifneq": ("ifneq ($(findstring a,$(shell b)),)\nG = 1\nendif\n" + RULE, "1: cannot"),
    "unknown in ifeq": ("ifeq ($(shell id),0)\nF = -g\nendif\n" + RULE, "1: cannot tell whether"),
    "condition for BSD": (".if 1\nF = -g\n.endif\n" + RULE, "1: cannot tell whether"),
    "unknown SM": ("F = -arch=sm_$(shell a)\n" + RULE, "3: '-arch=sm_$(shell a)' is not"),
    "native": ("F = -arch=native\n" + RULE, "3: '-arch=native' names no SM"),
    "error": ("$(error Set SDK)\n" + RULE, "1: make would stop here, with 'Set SDK'"),
    "error in eval": ("\n$(eval $$(error No))\n" + RULE, "2: make would stop here"),
    "waived": ('EXEC ?= @echo "[@]"\n' + RULE, "1: it may only print its commands"),
    "rule in a variable": ("R = a: b\n$(R)\n" + RULE, "2: 'a: b' is not understood"),
    "absent prerequisite": ("all: demo tools\n" + RULE, "1: found no file or rule for 'tools'"),
    "two recipes": ("demo:\n\tnvcc k.cu\n" + RULE, "3: of the recipes for 'demo', only the last"),
    "absent object": ("F = old.o\n" + RULE, "3: 'old.o' is left out"),
    "absent include": ("include absent.mk\n" + RULE, "1: cannot read 'absent.mk'"),
    "unknown optional include": ("-include $(shell a).mk\n" + RULE, "1: cannot read '$(shell a)"),
    "generated include": ("-include a.mk\n" + RULE + "a.mk:\n\t./probe\n", "1: cannot read 'a.mk'"),
    "include from a pattern": ("-include ./k.mk\n%.mk: %.cu\n\t./probe\n" + RULE, "1: cannot read"),
    "flags in the environment": ("export NVCC_APPEND_FLAGS = -G\n" + RULE, "1: what NVCC_APPEND"),
    "flags before a command": ("demo:\n\tCPATH=inc nvcc demo.cu\n", "2: what 'CPATH=inc' gives"),
    "the host's name": ("F = -D$(word 2,$(shell uname -a))\n" + RULE, "3: '-D$(word 2,"),
    "if in a recipe": ("demo:\n\tif [ -d a ]; then nvcc demo.cu; fi\n", "2: cannot tell which"),
    "script": (RULE + "\ttouch a; python3 after.py\n", "3: the command 'python3 after.py' is not"),
    "copied header": (RULE + "\tcp ../a.h .\n", "3: the command 'cp ../a.h .' is not"),
    "written header": (RULE + "\techo 1 > version.h\n", "3: the command 'echo 1 > version.h' is"),
    "second program": ("all: demo b\nb:\n\tnvcc k.cu -o b\n" + RULE, "3: it also builds 'b'"),
    "name of PTX": ("all: demo k\nk:\n\tnvcc -ptx k.cu\n" + RULE, "3: in place of 'k.ptx', CMake"),
    "flag for one": ("F = k.o\nall: k.o demo\nk.o:\n\tnvcc -DK -c k.cu\n" + RULE, "4: only some"),
    "name of a library": ("libx.a:\n\tnvcc -lib k.cu -o $@\n", "2: it builds 'libx.a', but a"),
    "first goal builds nothing": ("clean:\n\trm demo\n" + RULE, "None: found no program"),
    "no endif": ("ifdef A\n" + RULE, "1: not used, as the block that starts here has no end"),
}


@pytest.mark.parametrize(("makefile", "warning"), NOT_UNDERSTOOD.values(), ids=NOT_UNDERSTOOD)
def test_what_is_not_understood_is_said_and_nothing_is_run(makefile, warning):
    entry, [said] = learn(makefile, "demo.cu", "k.cu")
    assert said.startswith(warning)
    assert (entry.cflags, entry.includepaths) == ([], [])
    assert set(snapshot()) == {f"demo/{name}" for name in ("demo.cu", "k.cu", "Makefile", NAME)}


@pytest.mark.parametrize(
    ("written", "path"),
    [
        ("$(dir $(shell which nvcc))../extras", "$(CUDA_PATH)/extras"),
        ("$(shell dirname $(shell dirname $(shell which nvcc)))/extras", "$(CUDA_PATH)/extras"),
        ("$(dir $(CURDIR))common", "../common"),
        ("../inc/$(notdir $(CURDIR))", "../inc/demo"),
    ],
)
def test_paths_that_are_worked_out(written, path):
    entry, warnings = learn(f"F = -I{written}\n" + RULE)
    assert (entry.includepaths, warnings) == ([si.SearchPath(path=path)], [])


def test_what_only_some_sources_get_is_named():
    _, warnings = learn(
        "demo: demo.o k.o c.o\n\tnvcc $^ -lm\ndemo.o: F = -DN=1\nk.o: F = -DN=10 --use_fast_math\n"
        "%.o: %.cu\n\tnvcc -O2 -Xcompiler -DALL $(F) -c $<\nc.o:\n\tg++ -Wall -DALL -c c.c\n",
        *("demo.cu", "k.cu", "c.c"),
    )
    assert [each.split("'")[1] for each in warnings] == [
        *("c.c", "-DN=1", "-DN=10", "--use_fast_math")
    ]


@pytest.mark.parametrize(("command", "ignored"), [("ls k*", []), ("pkg-config --libs a", ["k.cu"])])
def test_no_source_is_ignored_where_a_shell_names_some(command, ignored):
    entry, [_] = learn(f"F = $(shell {command})\n" + RULE, "demo.cu", "k.cu")
    assert entry.sources.ignore == ignored


def test_a_file_of_options_is_kept_but_may_hide_the_sms():
    entry, [warning] = learn("F = --options-file more\n" + RULE)
    assert entry.cflags == ["--options-file more"]
    assert warning == "3: 'more' is not searched for SMs; check 'sm_archs'"


def test_the_options_of_ar_may_be_several_words():
    entry, warnings = learn("libdemo.a:\n\tnvcc -c demo.cu\n\tar -r -c -s $@ demo.o\n")
    assert (entry.type, warnings) == ("lib", [])


def test_a_library_that_the_host_compiler_is_told_to_share():
    entry, warnings = learn("libdemo.so:\n\tnvcc -Xcompiler -shared demo.cu -o $@\n")
    assert (entry.type, entry.cflags, warnings) == ("dll", [], [])


def test_the_command_prints_the_warnings(cli):
    put("demo/demo.cu", EMPTY_PROGRAM)
    put("demo/Makefile", "all:\n\t$(info Not on Linux)\n")
    put("demo/demo.vcxproj", "<Project/>")
    assert "marked as for Windows only" in cli("new demo").err
    assert si.load(f"demo/{NAME}").supported_envs.env == [si.Env(platform="windows")]


_PIECES = [
    *" \n\t:=%$(){},;|#\\'\"`*\0é",
    *("A", "$(A)", "$<", "+=", "demo.cu", "\n\tnvcc ", "-I", "-o ", "ar ", "\nall: ", "include "),
    *("$(eval ", "$(call ", "$(foreach ", "$(word ", "$(if ", "$(and ", "$(wildcard ", "Makefile"),
    *("\nifeq (", "\nelse\n", "\nendif\n", "\ndefine ", "\nendef\n", "vpath "),
    *("$(shell ", "echo ", "grep ", "uname -a", "$(subst ", "\\\n", "\nifeq (a,", "\noverride "),
]


@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join))
def test_any_makefile_gives_settings_or_says_why_not(text):
    put("demo.cu", "")
    settings = describe_makefile(str(put("Makefile", text)))
    assert settings.type or settings.warnings
    assert all(each.path and "\\U0010" not in each.message for each in settings.warnings)


@pytest.mark.slow
@needs_toolchain
def test_what_new_has_learnt_builds_without_the_makefile(cli):
    text = IN_NVIDIAS_MANNER.replace("-lcuda", "-lgomp").replace("-L$(DRIVER)", "")
    learn(text, "host.cpp", "kernel.cu", "for_nvrtc.cu", "../common/helper.cpp")
    put("common/helper.cpp", "#include <omp.h>\nint threads() { return omp_get_max_threads(); }")
    put("common/helper.h", "#include <stdio.h>\nint threads();\nstatic_assert(WIDTH == 4);")
    main = 'int main() { return !threads() || !fopen("kernel64.fatbin", "r"); }'
    put("demo/host.cpp", f"#include <helper.h>\n{main}")
    put("demo/for_nvrtc.cu", "#error Not for nvcc.")
    Path("demo/Makefile").unlink()
    cli("cmake")
    configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    build()
    must_run("ctest", "--test-dir", "build", "--no-tests=error")


def test_two_levels_of_optimisation_are_named():
    makefile = "demo: demo.cu c.o\n\tnvcc -O3 $^\nc.o:\n\tg++ -O1 -c c.cpp\n"
    _, [warning] = learn(makefile, "demo.cu", "c.cpp")
    assert "both '-O1' and '-O3'" in warning
