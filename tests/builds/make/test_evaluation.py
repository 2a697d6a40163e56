"""Variables, conditions and questions about the system have the values that make gives them."""

import pytest

from samplesinfo.builds.make.description import describe_makefile
from tests.support.helpers import put


def describe(text):
    put("demo.cu", "")
    return describe_makefile(str(put("Makefile", f"{text}\ndemo: demo.cu\n\tnvcc $(F) $^ -o $@\n")))


def branches(test):
    return f"{test}\nF = -DYES\nelse\nF = -DNO\nendif"


DEFINITIONS = {
    "blank before a comment": ("A = 1 # why\n" + branches("ifeq ($(A),1)"), "NO"),
    "blanks around the comma": (branches("ifeq (a , a)"), "YES"),
    "blanks inside the brackets": (branches("ifeq ( a,a )"), "NO"),
    "blank in if": ("E =\nF = $(if $(E) $(E),-DYES,-DNO)", "YES"),
    "backslash before an empty line": ("A = a \\\n\nF = $(addprefix -D,$(A))", "a"),
    "variable called EXEC": ("EXEC ?= -DA\nF = $(EXEC)", "A"),
    "variable that make sets": ("LD ?= nvcc\nF = -D$(LD)", "ld"),
    "override": ("override F = -DA\nF = -DB\noverride F += -DC", "A C"),
    "override that sets nothing": ("F = -DA\noverride F ?= -DB\nF += -DC", "A C"),
    "define that appends": ("F = -DA\ndefine F +=\n-DB\nendef", "A B"),
    "simple define": ("A = 1\ndefine F :=\n-DN$(A)\nendef\nA = 2", "N1"),
    "eval acts at once": ("F := $(eval A = -DA)$(A)", "A"),
    "call hides outer arguments": ("b = -DN$(1)$(2)\na = $(call b,$(1))\nF = $(call a,1,2)", "N1"),
    "file included twice": ("N = 1\ninclude add.mk\nN = 2\ninclude add.mk", "N1 N2"),
    "simple variable of a target": ("A = 1\ndemo: F := -DN$(A)\nA = 2", "N1"),
    "addition for a target": ("F := -DA\ndemo: F += -D$@", "A demo"),
    "target before pattern": ("demo: F = -DA\nd%: F = -DB", "A"),
    "tab after a rule that is not taken": ("ifdef A\nb:\nelse\n\tF = -DA\nendif", "A"),
    "name that is no function": (branches("ifeq ($(which ls),)"), "YES"),
    "tr": (branches("ifeq ($(shell uname | tr a-z A-Z),LINUX)"), "YES"),
    "grep that finds": (branches("ifneq ($(shell uname -m | grep 64),)"), "YES"),
    "grep for another system": (branches("ifneq ($(shell uname -a | grep -i cygwin),)"), "NO"),
    "findstring that fails": (branches("ifneq ($(findstring BSD,$(shell uname -a)),)"), "NO"),
    "findstring that finds": (branches("ifneq ($(findstring Linux,$(shell uname -a)),)"), "YES"),
    "make's level and shell": (branches("ifeq ($(MAKELEVEL)$(SHELL),0/bin/sh)"), "YES"),
    "optional includes that set nothing": ("-include absent.mk a.d\n%.d:\n\tnvcc -M", ""),
    "grep that counts": (branches("ifneq ($(shell uname | grep -c Darwin),0)"), "NO"),
}


@pytest.mark.parametrize(("text", "definitions"), DEFINITIONS.values(), ids=DEFINITIONS)
def test_values_are_those_of_make(text, definitions):
    put("add.mk", "F := $(F) -DN$(N)\n")
    build = describe(text)
    assert (build.definitions, build.warnings) == (definitions.split(), [])


@pytest.mark.parametrize(
    "test",
    [
        "ifneq ($(shell sw_vers),)",
        "ifneq ($(shell which brew),)",
        'ifneq "$(shell lsb_release -i | grep -i ubuntu)" ""',
        "ifneq (x$(shell uname -a | grep -i microsoft),x)",
        "ifneq ($(shell uname -r | grep -c tegra),0)",
        "ifeq ($(shell test -d /Applications; echo $$?),0)",
        "ifneq ($(findstring Ubuntu,$(shell uname -a)),)",
        "ifneq ($(filter %tegra,$(shell uname -a | tr A-Z a-z)),)",
        "ifneq ($(findstring conda,$(PATH)),)",
        "ifdef ANSWER",
    ],
)
def test_a_question_that_needs_a_shell_is_taken_to_say_no(test):
    build = describe("ANSWER := $(shell sw_vers)\n" + branches(test))
    [warning] = build.warnings
    assert (build.definitions, build.is_a_guess) == (["NO"], True)
    assert (warning.line, warning.message.endswith("taken to be false")) == (2, True)


def test_a_guess_avoids_the_branch_in_which_make_would_stop():
    build = describe("ifeq ($(shell which mpirun),)\n$(error No MPI)\nelse\nF = -DMPI\nendif")
    assert (build.definitions, [each.line for each in build.warnings]) == (["MPI"], [1])


def test_a_condition_that_only_prints_needs_no_warning():
    assert describe("ifeq ($(shell which clang),)\n$(info No clang)\nendif").warnings == []


def test_a_compiler_is_known_by_its_name_wherever_which_would_find_it():
    put("a.cpp", "")
    text = "a:\n\t$(shell which ccache) $(shell which mpicxx) a.cpp\n"
    build = describe_makefile(str(put("Makefile", text)))
    assert (build.sources, build.uses_mpi, build.warnings) == (["a.cpp"], True, [])


def doubling(operator):
    lines = (f"V{n + 1} {operator} $(V{n}) $(V{n})\n" for n in range(19))
    return f"V0 = -DA\n{''.join(lines)}F = $(V19)"


TOO_MUCH = {
    "20,000 flags": "F = " + " ".join(f"-DN{n}" for n in range(20_000)),
    "simple variables that double": doubling(":="),
    "recursive variables that double": doubling("="),
    "one argument times another": f"A := {'a' * 50_000}\nF := $(subst a,$A,$A)",
    "wildcard that climbs back": f"F = $(wildcard {'*/../' * 20}*.cu)",
}
ENDLESS = {
    "variable": "F = $(F) -g",
    "eval": "A = $$(eval $$(A)) $$(eval $$(A))\n$(eval $(A))",
    "include": "include Makefile",
}


@pytest.mark.slow
@pytest.mark.parametrize("text", TOO_MUCH.values(), ids=TOO_MUCH)
def test_too_much_work_is_refused(text):
    for folder in "abc":
        put(f"{folder}/file", "")
    [warning] = describe(text).warnings
    assert warning.message.startswith("not used, as it is too much work")


@pytest.mark.parametrize("text", ENDLESS.values(), ids=ENDLESS)
def test_what_refers_to_itself_is_refused(text):
    [warning] = describe(text).warnings
    assert warning.message.startswith("not used, as its variables or files refer to themselves")


@pytest.mark.slow
def test_a_filter_out_over_2000_sources_is_taken():
    sources = [put(f"src/kernel_number_{n:04}.cu", "").as_posix() for n in range(2000)]
    build = describe(f"F = $(filter-out {' '.join(sources[::2])},$(wildcard src/*.cu))")
    assert (build.sources, build.warnings) == ([*sources[1::2], "demo.cu"], [])
