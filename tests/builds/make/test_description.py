"""What `new` and `lint` learn from a Makefile, which they read and never run."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.builds.make.commands import Commands
from samplesinfo.builds.make.description import describe_makefile
from samplesinfo.builds.make.evaluation import Evaluation
from tests.support.helpers import NAME, must_run, needs_posix, put, sample, sms, snapshot
from tests.support.toolchain import EMPTY_PROGRAM, build, cflags, configure, needs_toolchain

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
  else
    LIBRARIES += -L$(DRIVER) -lcuda
  endif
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


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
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


@pytest.mark.parametrize(
    ("makefile", "warning"),
    [
        ("F := $(shell touch ran)\n" + RULE, "3: '$(shell touch ran)' is not understood"),
        ("F = `touch ran`\n" + RULE, "3: '`touch ran`' is not understood"),
        ("F = -I$(SDK)/inc\n" + RULE, "3: '-I$(SDK)/inc' is not understood"),
        ("F = -L $(SDK) -lm\n" + RULE, "3: '-L $(SDK)' is not understood"),
        ("F = -I ~/inc\n" + RULE, "3: '-I ~/inc' is not understood"),
        ("F = $(filter %.cu,$(shell ls))\n" + RULE, "3: '$(filter %.cu,$(shell ls))' is not"),
        ("F = -I$(dir $(shell a))inc\n" + RULE, "3: '-I$(dir $(shell a))inc' is not"),
        ("F = $(wildcard $(SDK)/*.cu)\n" + RULE, "3: '$(wildcard $(SDK)/*.cu)' is not"),
        ("F = $(if $(filter 1,$(shell a)),-g,-G)\n" + RULE, "3: '$(if $(filter 1,$(shell a))"),
        ("ifneq ($(findstring a,$(shell b)),)\nG = 1\nendif\n" + RULE, "1: cannot tell whether"),
        ("F = old.o\n" + RULE, "3: 'old.o' is left out"),
        ("ifeq ($(shell id),0)\nF = -g\nendif\n" + RULE, "1: cannot tell whether"),
        ("include absent.mk\n" + RULE, "1: cannot read 'absent.mk'"),
        (RULE + "\ttouch a; python3 after.py\n", "3: the command 'python3 after.py' is not"),
        (RULE + "\tcp ../a.h .\n", "3: the command 'cp ../a.h .' is not"),
        ("all: demo b\nb:\n\tnvcc k.cu -o b\n" + RULE, "3: it also builds 'b'"),
        ("all: demo k\nk:\n\tnvcc -ptx k.cu\n" + RULE, "3: in place of 'k.ptx', CMake will"),
        ("F = k.o\nall: k.o demo\nk.o:\n\tnvcc -DK -c k.cu\n" + RULE, "4: only some sources get"),
        (RULE + "\techo 1 > version.h\n", "3: the command 'echo 1 > version.h' is not"),
        ("libx.a:\n\tnvcc -lib k.cu -o $@\n", "2: it builds 'libx.a', but a library has its"),
        ("clean:\n\trm demo\n" + RULE, "None: found no program or library"),
        ("ifdef A\n" + RULE, "1: not used, as the block that starts here has no end"),
        ("F = $(F) -g\n" + RULE, "None: not used, as its variables refer to themselves"),
        ("F := ab\n" + "F := $(F)$(F)\n" * 60 + RULE, "None: not used, as its variables"),
    ],
)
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


@pytest.mark.parametrize(
    ("flags", "archs"),
    [("-arch sm_90a", ["sm90a"]), ("-gencode arch=compute_86,code=compute_86", ["sm86"])],
)
def test_the_sms_of_a_makefile_with_no_list_of_them(flags, archs):
    entry, _ = learn(f"demo:\n\tnvcc {flags} demo.cu\n")
    assert entry.sm_archs == archs


@pytest.mark.parametrize(("command", "ignored"), [("ls k*", []), ("pkg-config --libs a", ["k.cu"])])
def test_no_source_is_ignored_where_a_shell_names_some(command, ignored):
    entry, [_] = learn(f"F = $(shell {command})\n" + RULE, "demo.cu", "k.cu")
    assert entry.sources.ignore == ignored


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
]


@given(st.lists(st.sampled_from(_PIECES), max_size=30).map("".join))
def test_any_makefile_gives_settings_or_says_why_not(text):
    put("demo.cu", "")
    settings = describe_makefile(str(put("Makefile", text)))
    assert settings.type or settings.warnings
    assert "\0" not in "".join(warning.message for warning in settings.warnings)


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


def paths(*items):
    return f"<includepaths>{''.join(items)}</includepaths>"


def test_missing_file_covers_ptx_and_the_include_paths_that_are_for_every_system():
    lines = ["<path>./</path>", "<path>gone</path>", "<path>..\\..\\Common\\</path>"]
    left_alone = ["<path os='Windows'>a</path>", "<path arch='arm'>b</path>", "<path>/opt/c</path>"]
    path = sample("demo", paths(*lines, *left_alone, "<path>$(SDK)</path>"), "<ptx>Kernel</ptx>")
    for file in ("demo/kernel.cu", "Common/a.h", "demo/data/gone"):
        put(file, "")
    [finding] = si.lint(select="missing-file", fix=True)
    assert finding.message.startswith("<path> names 'gone', which is not there; add the folder")
    entry = si.load(path)
    assert (entry.ptx, entry.includepaths[2].path) == ("kernel", "..\\Common")


def test_build_drift_adds_an_include_path_that_only_the_makefile_has():
    path = sample("demo", paths("<path>.\\listed\\</path>"), cflags("-Iflagged"), *sms(80))
    for file in ("demo.cu", "inc/a.h", "listed/a.h", "flagged/a.h", "mac/a.h"):
        put(f"demo/{file}", "")
    put("demo/paths.mk", "F = -I. -Ilisted -I../demo/flagged $(addprefix -I,inc gone)\n")
    makefile = put("demo/Makefile", "include paths.mk\nifdef MAC\nF += -Imac\nendif\n" + RULE)
    before = makefile.read_bytes()
    assert si.lint() == []
    assert [each.fixable for each in si.lint(select="build-drift")] == [True, False]

    [finding] = si.lint(select="build-drift", fix=True)
    assert "'gone', which the descriptor lacks, and which is not there" in finding.message
    assert [each.path for each in si.load(path).includepaths] == [".\\listed\\", "inc"]
    assert si.lint(select="build-drift", add_ignore=True) == si.lint(select="all") == []
    assert makefile.read_bytes() == before


def test_build_drift_adds_it_in_the_flat_layout_too():
    path = put(f"demo/{NAME}", "<entry>\n<name>A</name>\n<minspec>SM 2.0</minspec>\n</entry>\n")
    put("demo/inc/a.h", "")
    put("demo/Makefile", "F = -Iinc\n" + RULE)
    assert si.lint(select="build-drift", fix=True) == []
    assert b"<include-path>inc</include-path>" in path.read_bytes()


def test_a_plain_assignment_does_not_change_what_has_been_overridden():
    entry, _ = learn("override F = -DA\nF = -DB\noverride F += -DC\n" + RULE)
    assert entry.additional_preprocessor == ["A", "C"]


def test_two_levels_of_optimisation_are_named():
    makefile = "demo: demo.cu c.o\n\tnvcc -O3 $^\nc.o:\n\tg++ -O1 -c c.cpp\n"
    _, [warning] = learn(makefile, "demo.cu", "c.cpp")
    assert "both '-O1' and '-O3'" in warning


def test_build_drift_adds_no_include_path_from_a_branch_that_is_only_a_guess():
    sample("demo", *sms(80))
    for file in ("demo.cu", "inc/a.h"):
        put(f"demo/{file}", "")
    put("demo/Makefile", "ifneq ($(shell ./probe),a)\nF = -Iinc\nendif\n" + RULE)
    assert [each.fixable for each in si.lint(select="build-drift")] == [False]


def test_a_copied_include_path_that_is_gone_is_a_finding_only_where_it_came_from():
    sample("a", paths("<path>../gone</path>", "<path>../there</path>"), *sms(80))
    put("there/a.h", "")
    warnings = []
    path = si.new("b", like="a", on_warning=warnings.append)
    assert [each.path for each in si.load(path).includepaths] == ["../gone", "../there"]
    assert ["'../gone' is not there" in each.message for each in warnings] == [True]
    assert [Path(each.path).parent.name for each in si.lint(select="all")] == ["a"]
