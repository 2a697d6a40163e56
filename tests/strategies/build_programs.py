"""Strategies for build files as people write them, and ways to have the real tools evaluate them.

Each file may set its list of SMs in several branches, and sets other variables that no edit may
change. The switches `A` and `B` and the toolkit's version choose among the branches.
"""

import itertools
import subprocess
from typing import NamedTuple

from hypothesis import strategies as st

from tests.support.helpers import put

SMS = ["50", "60", "70", "75", "80", "86", "90"]
"""No Tegra SMs are among them, so that every list is for the same host."""
SETTINGS = [
    {"A": a, "B": b, "CUDA_MAJOR": major}
    for a, b, major in itertools.product(["", "1"], ["", "1"], ["12", "13"])
]
OBSERVED = ["OTHER", "TEXT", "ONE", "GUARDED", "GPU", "HOST"]


class Program(NamedTuple):
    name: str
    text: str
    guarded: list[str]
    """The stretches of the text that are under a version test."""


sm_lists = st.lists(st.sampled_from(SMS), min_size=1, max_size=3, unique=True).map(sorted)


def _joined(*separators):
    return st.builds(str.join, st.sampled_from(separators), sm_lists)


def _filled(templates, values):
    return st.builds(
        lambda text, value: text.replace("…", value), st.sampled_from(templates), values
    )


_MAKE_VALUES = _joined(" ", " ", "\t", " \\\n  ")
_MAKE_STATEMENTS = st.one_of(
    _filled(["SMS = …", "SMS := … # was 50", "SMS=…", "  export SMS := …"], _MAKE_VALUES),
    _filled(["SMS += …", "SMS := $(SMS) …", "SMS +=…# 60 too"], _MAKE_VALUES),
    _filled(
        [
            'SMS = "…"',
            "SMS = $(sort …)",
            "define SMS\n…\nendef",
            "SMS := … $(if $(B),90)",
            "MORE := …\nSMS += $(MORE)",
        ],
        _joined(" "),
    ),
    _filled(
        [
            "OTHER += …",
            "OTHER += $(subst #,-,a#…) \\# SMS = …",
            "# SMS = … \\\nSMS = 50",
            "define TEXT\nSMS = …\nendif\n$(firstword $(words $(lastword $(sort $(SMS)))))\nendef",
            'rule: ; @echo SMS = …\nmore:\n\tSMS="…" true',
        ],
        _joined(" "),
    ),
    st.sampled_from(
        [
            "ONE := $(words $(filter-out sm_,sm_$(SMS)))",
            "ALIAS := $(strip $(SMS))\nONE := $(words $(shell echo $(ALIAS)))",
            "LOOP := $(foreach sm,$(SMS),sm_$(sm))",
        ]
    ),
)
_MAKE_CONDITIONS = ["ifdef A", "ifneq ($(B),)", 'ifeq "$(A)$(B)" "1" # (']
_MAKE_VERSION_TESTS = [
    "ifeq ($(CUDA_MAJOR),12)",
    "ifneq ($(subst #,,#$(CUDA_MAJOR)),12)",
    "ifeq ($(IS_NEW),y)",
    "ifeq ($(strip \\\n  $(CUDA_MAJOR)),13)",
]
_MAKE_OPENING = "IS_NEW := $(if $(filter #13,#$(CUDA_MAJOR)),y)\n"

_VARIABLE = "CMAKE_CUDA_ARCHITECTURES"
_CMAKE_VALUES = st.one_of(
    _joined(" ", ";", "\n  ", " # 50)\n  ", " #[[60]] "),
    _joined(";", '" "').map('"{}"'.format),
    _joined("-real ").map("{}-real".format),
)
_CMAKE_STATEMENTS = st.one_of(
    _filled(["set(§ …)", "SET (§\n  …\n) # 50"], _CMAKE_VALUES),
    _filled(["list(APPEND § …)", "set(§ ${§} …)", "list(PREPEND § …)"], _CMAKE_VALUES),
    _filled(
        ["set(§ [=[…]=])", 'set(§ "…" "90")', "set(MORE …)\nlist(APPEND § ${MORE})"], _joined(";")
    ),
    _filled(['if(§)\n  set(§ "${§};…")\nendif()'], _joined(";")),
    _filled(
        [
            "list(APPEND OTHER …)",
            "#[[\nset(§ …)\n]]",
            'string(APPEND TEXT "\\"\nset(§ …)\n# endif()")',
            "string(APPEND TEXT [=[\nlist(APPEND § …) ]] \n]=])",
        ],
        _joined(" "),
    ),
    st.sampled_from(
        [
            "set_target_properties(a PROPERTIES CUDA_ARCHITECTURES ${§})",
            'set(ALIAS "${§}")\nset(FLAG sm_${ALIAS})\n'
            "list(REMOVE_ITEM FLAG sm_)\nlist(LENGTH FLAG ONE)",
            'foreach(sm IN LISTS §)\n  set(LOOP "sm_${sm}")\nendforeach()',
        ]
    ),
)
_CMAKE_CONDITIONS = ["if(A)", 'IF (NOT "${B}" STREQUAL "")', "if((A OR B) AND NOT (A AND B)) # ("]
_CMAKE_VERSION_TESTS = [
    "if(CUDA_MAJOR VERSION_LESS 13)",
    'if(("(" STREQUAL "(") AND CUDA_MAJOR GREATER 12)',
    "if(NEXT\n   EQUAL 14)",
]
_CMAKE_OPENING = 'math(EXPR NEXT "${CUDA_MAJOR} + 1")\n'


class _Syntax(NamedTuple):
    statements: st.SearchStrategy
    conditions: list[str]
    version_tests: list[str]
    otherwise: str
    end: str
    mark_as_guarded: str


_MAKE = _Syntax(
    _MAKE_STATEMENTS, _MAKE_CONDITIONS, _MAKE_VERSION_TESTS, "else", "endif", "GUARDED = 1"
)
_CMAKE = _Syntax(
    _CMAKE_STATEMENTS,
    _CMAKE_CONDITIONS,
    _CMAKE_VERSION_TESTS,
    "else()",
    "endif()",
    "set(GUARDED 1)",
)


def _block(draw, syntax, guarded, depth):
    lines = []
    for _ in range(draw(st.integers(1, 4 - depth))):
        if depth == 2 or draw(st.integers(0, 2)):
            lines.append(draw(syntax.statements))
            continue
        is_guard = draw(st.integers(0, 3)) == 0
        marks = [syntax.mark_as_guarded] if is_guard else []
        parts = [draw(st.sampled_from(syntax.version_tests if is_guard else syntax.conditions))]
        parts += [*marks, _block(draw, syntax, guarded, depth + 1)]
        if draw(st.booleans()):
            parts += [syntax.otherwise, *marks, _block(draw, syntax, guarded, depth + 1)]
        lines.append("\n".join([*parts, syntax.end]))
        guarded += lines[-1:] if is_guard else []
    return "\n".join(lines)


@st.composite
def _programs(draw, name, opening, syntax):
    guarded = []
    text = opening + _block(draw, syntax, guarded, 0) + draw(st.sampled_from(["\n", ""]))
    newline = draw(st.sampled_from(["\n", "\r\n"]))

    def spelled(text):
        return text.replace("§", _VARIABLE).replace("\n", newline)

    return Program(name, spelled(text), list(map(spelled, guarded)))


makefiles = _programs("Makefile", _MAKE_OPENING, _MAKE)
cmake_files = _programs("CMakeLists.txt", _CMAKE_OPENING, _CMAKE)


_FLAGS_FOR_NVCC = st.one_of(
    _filled(["-arch=sm_…", "-arch sm_…", "--gpu-architecture=compute_…"], st.sampled_from(SMS)),
    st.sampled_from(["-std=c++11", "-code=sm_80", "-gencode arch=compute_60,code=sm_60"]),
    st.sampled_from(["-arch=sm_$(N)", "$(SHARED)"]),
)
_SETTINGS_OF_FLAGS = st.one_of(
    _FLAGS_FOR_NVCC.map(lambda flag: ("GPU", flag)),
    _FLAGS_FOR_NVCC.map(lambda flag: ("GPU", flag)),
    st.sampled_from([("HOST", "-std=gnu++11"), ("HOST", "$(SHARED)"), ("HOST", "$(OWN)")]),
)
MESSAGE = "with -code, sm_70 is slow"
_MAKE_FLAGS = _MAKE._replace(
    statements=st.one_of(
        _SETTINGS_OF_FLAGS.map(" += ".join),
        st.sampled_from([f"$(info {MESSAGE})", "OTHER += -arch=sm_50 # samplesinfo: ignore"]),
    )
)
_CMAKE_FLAGS = _CMAKE._replace(
    statements=st.one_of(
        _SETTINGS_OF_FLAGS.map(lambda pair: _appended_in_cmake(*pair)),
        st.sampled_from([f'message("{MESSAGE}")', "set(OTHER -arch=sm_50) # samplesinfo: ignore"]),
    )
)
_CMAKE_NAMES = {"SMS": _VARIABLE, "GPU": "CMAKE_CUDA_FLAGS", "HOST": "CMAKE_CXX_FLAGS"}


def _appended_in_cmake(name, flag):
    flag = flag.replace("(", "{").replace(")", "}")
    return f'string(APPEND {_CMAKE_NAMES[name]} " {flag}")'


@st.composite
def _projects_with_flags(draw, tool):
    """Draw a file that passes flags to nvcc and to the host compiler, and a file that it includes.

    Only the host compiler ever gets `-std=gnu++11`.
    """
    values = {"N": draw(st.sampled_from(SMS)), "SHARED": "-std=c++14", "OWN": "-std=gnu++11"}
    if tool == "make":
        name = draw(st.sampled_from(["config.mk", "site.config", "make/flags"]))
        opening = _MAKE_OPENING + "".join(f"{key} = {value}\n" for key, value in values.items())
        rule = f"include a/{name}\na:\n\tnvcc $(GPU) a.cu && $(CXX) $(HOST) b.cpp\n"
        main = _programs("Makefile", rule + _MAKE_OPENING, _MAKE_FLAGS)
        return draw(main), draw(_programs(name, opening, _MAKE_FLAGS))
    opening = _CMAKE_OPENING + "".join(f"set({key} {value})\n" for key, value in values.items())
    include = "include(${CMAKE_CURRENT_LIST_DIR}/cmake/flags.cmake)\n"
    main = _programs("CMakeLists.txt", include + _CMAKE_OPENING, _CMAKE_FLAGS)
    return draw(main), draw(_programs("cmake/flags.cmake", opening, _CMAKE_FLAGS))


with_flags = {tool: _projects_with_flags(tool) for tool in ("make", "cmake")}


def evaluate(path):
    """Return the variables' values under each of the settings, or None where the tool fails."""
    if path.name == "Makefile":
        return [result for setting in SETTINGS for result in _results(_make(path, setting))]
    together = _results(_cmake(path, SETTINGS))  # CMake is slow to start.
    if together != [None]:
        return together
    return [result for setting in SETTINGS for result in _results(_cmake(path, [setting]))]


def _results(command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return [None]
    names, values = ["SMS", *OBSERVED], (done.stdout + done.stderr).split("@@")[1::2]
    rows = (values[start : start + len(names)] for start in range(0, len(values), len(names)))
    return [dict(zip(names, row, strict=True)) for row in rows]


def _make(path, setting):
    shown = "".join(f"$(info @@$({name})@@)\n" for name in ["SMS", *OBSERVED])
    driver = put("driver/make", f"include {path.as_posix()}\n{shown}nothing: ; @:\n")
    return ["make", "-rRsf", driver, "nothing", *map("=".join, setting.items())]


def _cmake(path, settings):
    names = [_CMAKE_NAMES.get(name, name) for name in ["SMS", *OBSERVED]]
    shown = "".join(f'message("@@${{{name}}}@@")\n' for name in names)
    # A script has no targets. This takes the command's place, and fails as it would.
    stand_in = (
        "function(set_target_properties)\n"
        'math(EXPR is_odd "${ARGC} % 2")\n'
        "if(is_odd AND ARGC GREATER 3)\nmessage(FATAL_ERROR odd)\nendif()\n"
        "endfunction()\n"
    )
    run = f"function(run A B CUDA_MAJOR)\ninclude({path.as_posix()})\n{shown}endfunction()\n"
    calls = "".join('run("{A}" "{B}" {CUDA_MAJOR})\n'.format(**setting) for setting in settings)
    text = f"cmake_minimum_required(VERSION 3.20)\n{stand_in}{run}{calls}"
    return ["cmake", "-P", put("driver/cmake", text)]


_ELEMENTS = _filled(
    [
        "<CudaCompile><CodeGeneration>…</CodeGeneration></CudaCompile>",
        '<CudaCompile\n Label="a > b"><CodeGeneration\n>…;</CodeGeneration\n></CudaCompile>',
        "<CodeGeneration>\n  …<!-- compute_50,sm_50 -->\n</CodeGeneration>",
        "<CodeGeneration><![CDATA[…]]></CodeGeneration>",
        "<!-- a\n b --><CodeGeneration>…;%(CodeGeneration)</CodeGeneration>",
        "<Other><![CDATA[\n<CodeGeneration>…</CodeGeneration>\n]]></Other>",
    ],
    st.builds(
        lambda gap, sms: gap.join(f"compute_{sm},sm_{sm}" for sm in sms),
        st.sampled_from([";", ";\n  ", " ; "]),
        sm_lists,
    ),
)
_GROUPS = {
    "<Group>…</Group>": False,
    "<Group Condition=\"'$(Platform)'=='x64'\">\n…\n</Group>": False,
    "<Group Condition=\"'$(CudaToolkitVersion)' &lt; '13.0'\"><Inner>\n…</Inner></Group>": True,
    '<Choose><When Condition="$(CudaMajor) > 12"/><Otherwise>…</Otherwise></Choose>': True,
}


@st.composite
def projects(draw):
    newline = draw(st.sampled_from(["\n", "\r\n"]))
    groups = draw(
        st.lists(st.tuples(st.sampled_from(list(_GROUPS)), _ELEMENTS), min_size=1, max_size=3)
    )
    texts = [
        (group.replace("…", inner).replace("\n", newline), _GROUPS[group])
        for group, inner in groups
    ]
    opening = draw(st.sampled_from(["", '\ufeff<?xml version="1.0"?>' + newline]))
    body = draw(st.sampled_from(["", newline])).join(text for text, _ in texts)
    guarded = [text for text, is_guard in texts if is_guard]
    return Program("a.vcxproj", f"{opening}<Project>{body}</Project>", guarded)
