"""Makefiles as people write them, each of which builds one program from a few sources."""

from typing import NamedTuple

from hypothesis import strategies as st

SOURCES = ["demo.cu", "extra.cu", "src/host.cpp"]

# A variable refers only to those before it, so that none refers to itself.
_FLAG_NAMES = ["FLAGS", "CFLAGS", "LIBS", "opts-1", "my.flags", "EXEC", "X", "GENCODE"]
_SWITCH_NAMES = ["DEBUG", "OS", "LD", "CC", "use_gl"]
_SWITCH_VALUES = ["", "0", "1", "Linux", "LINUX", "Darwin", "x86_64", "ld"]
_QUESTIONS = [
    "uname",
    "uname -m 2>/dev/null",
    "uname -s | tr '[:lower:]' '[:upper:]'",
    "uname | tr A-Z a-z",
    "uname -a | grep -i darwin",
    "uname -a | grep -c Linux",
    "uname -a | grep -ci darwin",
    "uname -m | grep aarch64",
    "uname -m|grep 64",
    "uname | grep linux",
    "echo LINUX | tr A-Z a-z | grep -c linux",
]
_QUESTIONS_FOR_A_SHELL = [
    "uname | grep -v Linux",
    "uname -a | grep -c SMP",
    "uname -s | cut -c1-6",
    "uname | grep -q Darwin && echo 1",
    "uname | sed s/Linux/1/",
    "which sw_vers",
    "which sh",
    "test -d src; echo $$?",
]
_FLAGS = [
    *("-DA", "-DB=2", "-DC", "-Iinc", "-I ../common", "-lm", "-lcufft", "-Llib", "'-DS=\"a b\"'"),
    "$(addprefix -D,P Q)",
    "$(foreach n,1 2,-DN$(n))",
    "$(patsubst %,-l%,$(filter-out a%,ab z))",
    *(f"-gencode arch=compute_{sm},code=sm_{sm}" for sm in (75, 80, 90)),
]
_BUILDS = [
    "{program}: {sources}\n\tnvcc {flags} $^ -o $@\n",
    "{program}: {sources} ; nvcc {flags} $^ -o $@\n",
    ".PHONY: all\nall: {program}\n{program}: {sources}\n\t@nvcc $^ \\\n\t  {flags} -o $@\n",
    "{program}: $(addsuffix .o,$(basename {sources}))\n\tnvcc $^ {flags} -o $@\n"
    "%.o: %.cu\n\tnvcc {flags} -c $< -o $@\n%.o: %.cpp\n\tnvcc {flags} -c $< -o $@\n",
    "define link\nnvcc $(1) \\\n  $^ -o $@\nendef\n{program}: {sources}\n\t$(call link,{flags})\n",
    "define rule\n$(1): $(2)\n\tnvcc {flags} $$^ -o $$@\nendef\n"
    "$(eval $(call rule,{program},{sources}))\n",
]
_SOURCE_LISTS = [
    "demo.cu",
    "demo.cu src/host.cpp",
    "$(wildcard *.cu src/*.cpp)",
    "$(filter-out extra.cu,$(wildcard *.cu */*.cpp))",
    "demo.cu $(shell find src -name '*.cpp')",
]


class Project(NamedTuple):
    files: dict[str, str]
    needs_a_shell: bool
    """Whether it asks something that only a shell can answer."""


@st.composite
def projects(draw):
    return _Author(draw).project()


class _Author:
    def __init__(self, draw):
        self.draw = draw
        self.names = draw(
            st.lists(st.sampled_from(_FLAG_NAMES), min_size=2, max_size=3, unique=True)
        )
        self.switch = self.one_of(*_SWITCH_NAMES)
        self.files = {}
        self.branches = 0
        self.last_value = ""
        self.needs_a_shell = False

    def one_of(self, *choices):
        return self.draw(st.sampled_from(choices))

    def project(self):
        program = self.one_of(*(name for name in ("BIN", "EXEC") if name not in self.names))
        text = self.set_switch() + self.statements(depth=0) + f"{program} ?= demo\n"
        text += self.one_of("", "", f"demo: {self.names[-1]} += -DOWN\n")
        self.files["Makefile"] = text + self.one_of(*_BUILDS).format(
            program=f"$({program})",
            sources=self.one_of(*_SOURCE_LISTS),
            flags=" ".join(f"$({name})" for name in (*self.names, "TAKEN")),
        )
        return Project(self.files, self.needs_a_shell)

    def statements(self, depth):
        kinds = [self.set_flags, self.set_flags, self.set_switch, self.define, self.evaluate]
        nesting = [self.conditional, self.conditional, self.include] if depth < 2 else []
        chosen = [self.one_of(*nesting, *kinds) for _ in range(self.one_of(2, 1, 3, 4 - depth))]
        return "".join(kind(depth + 1) if kind in nesting else kind() for kind in chosen)

    def assignment(self, name, value):
        start = self.one_of("", "", "  ", "\t", "export ", "override ")
        operator = self.one_of(" += ", " = ", " := ", " ?= ", "=", "+=", "\t:=  ", " = \\\n  ")
        end = self.one_of("", "", " ", " # why", "# why", " \\\n", " # not \\\n -DTHIS")
        return f"{start}{name}{operator}{value}{end}\n"

    def set_switch(self):
        self.last_value = self.one_of(*_SWITCH_VALUES)
        is_asked = self.one_of(False, False, True)
        return self.assignment(self.switch, self.ask() if is_asked else self.last_value)

    def ask(self):
        question = self.one_of(*_QUESTIONS, *_QUESTIONS, *_QUESTIONS_FOR_A_SHELL)
        self.needs_a_shell |= question in _QUESTIONS_FOR_A_SHELL
        return f"$(shell {question})"

    def set_flags(self):
        name = self.one_of(*self.names)
        return self.assignment(name, self.flags(name))

    def flags(self, name):
        earlier = self.names[: self.names.index(name)]
        references = [self.one_of("$({})", "${{{}}}", "$(strip $({}))").format(n) for n in earlier]
        tests = [
            f"$(if $({self.switch}),-DYES,-DNO)",
            f"$(if $(filter Linux 1,$({self.switch})), -DYES)",
            f"$(and $({self.switch}),-DBOTH)",
        ]
        words = [self.one_of(*_FLAGS, *references * 4, *tests) for _ in range(self.one_of(1, 2, 3))]
        return self.one_of(" ", "\t", " \\\n    ", "\\\n\t").join(words)

    def define(self):
        name = self.one_of(*self.names)
        start, operator = self.one_of("", "override "), self.one_of("", " =", " :=", " ?=", " +=")
        return f"{start}define {name}{operator}\n{self.flags(name)}\nendef\n"

    def evaluate(self):
        name = self.one_of(*self.names)
        return self.one_of(
            f"$(foreach n,3 4,$(eval {name} += -DE$(n)))\n",
            f"{name} := $(eval late := -DLATE)$(late)\n",
            f"two = -DT$(1)$(2)\none = $(call two,$(1))\n{name} += $(call one,a,b)\n",
        )

    def conditional(self, depth):
        text = f"{self.test()}\n{self.branch(depth)}"
        for _ in range(self.one_of(0, 0, 1)):
            text += f"else {self.test()}\n{self.branch(depth)}"
        if self.draw(st.booleans()):
            text += f"else\n{self.branch(depth)}"
        return f"{text}endif\n"

    def branch(self, depth):
        """Each leaves a mark, which no later assignment can hide."""
        self.branches += 1
        return f"TAKEN += -DBRANCH{self.branches}\n" + self.statements(depth)

    def test(self):
        subject = self.ask() if self.one_of(False, False, True) else f"$({self.switch})"
        subject = self.one_of("{}", "{}", "$(strip {})", "$(findstring Linux,{})").format(subject)
        value = self.one_of(self.last_value, "", self.one_of(*_SWITCH_VALUES))
        sides = self.draw(st.permutations([subject, value]))
        form = self.one_of("({},{})", "({}, {})", "({} ,{})", "( {},{} )", '"{}" "{}"')
        comparison = f"{self.one_of('ifeq', 'ifneq')} {form.format(*sides)}"
        test = self.one_of(comparison, comparison, f"ifdef {self.switch}", f"ifndef {self.switch}")
        return test + self.one_of("", " ", " # why")

    def include(self, depth):
        text = self.statements(depth)
        name = self.one_of("part{}.mk", "config/site{}").format(len(self.files))
        self.files[name] = text
        return self.one_of("include {0}\n", "-include absent {0}\n", "include {0} {0}\n").format(
            name
        )
