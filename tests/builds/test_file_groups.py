"""Variables that pass from one build file to another."""

import os
import re

import pytest

import samplesinfo as si
from samplesinfo.builds.readers.makefile import Makefile
from tests.support.build_files import CMAKE, MOVE
from tests.support.helpers import put, snapshot


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(
            {"Makefile": "SMS = 80\ninclude $(TOP)/make/rules\n", "make/rules": "A = sm_$(SMS)\n"},
            id="a file that it includes",
        ),
        pytest.param(
            {"config.mk": "SMS = 80\n", "Makefile": "include config.mk\nA = sm_$(SMS)\n"},
            id="a file beside it",
        ),
        pytest.param(
            {
                "CMakeLists.txt": CMAKE(80) + "add_subdirectory(src)",
                "src/CMakeLists.txt": 'math(EXPR A "${CMAKE_CUDA_ARCHITECTURES} * 10")',
            },
            id="a CMake subdirectory",
        ),
    ],
)
def test_one_value_stays_one_if_a_related_file_uses_it_so(files, cli):
    for name, text in files.items():
        put(name, text)
    before = snapshot()
    status, _, err = cli("bump-arch --build-files --add sm90")
    assert (status, snapshot(), "holds one SM" in err) == (1, before, True)


def lines_named(err):
    return [place.replace(os.sep, "/") for place in re.findall(r"warning: (\S+:\d+):", err)]


@pytest.mark.parametrize(
    ("files", "place"),
    [
        pytest.param(
            {"a.mk": "GPU = 60\n", "Makefile": "include a.mk\nF = -arch=sm_$(GPU)\n"},
            "a.mk:1",
            id="set in the included file",
        ),
        pytest.param(
            {"a.mk": "F = -arch=sm_$(GPU)\n", "a/Makefile": "GPU = 60\ninclude ../a.mk\n"},
            "a/Makefile:1",
            id="used in the included file",
        ),
        pytest.param(
            {
                "x/a.mk": "A = 60\n",
                "y/b": "B = $(A)\n",
                "z/Makefile": "include $(TOP)/x/a.mk ../y/b\nF = sm_$(B)\n",
            },
            "x/a.mk:1",
            id="through a third file",
        ),
        pytest.param(
            {"a.mk": "A = 60\ninclude b.mk\n", "b.mk": "include a.mk\nF = sm_$(A)\n"},
            "a.mk:1",
            id="files that include each other",
        ),
        pytest.param(
            {
                "a.cmake": "set(GPU 60)",
                "CMakeLists.txt": "include(a.cmake)\nadd_subdirectory(b)",
                "b/CMakeLists.txt": "f(sm_${GPU})",
            },
            "a.cmake:1",
            id="CMake",
        ),
        pytest.param(
            {"a.mk": "V = 11.4\n", "Makefile": "include a.mk\nK = $(V)\nP = /opt/cuda-$(K)\n"},
            "a.mk:1",
            id="a toolkit version",
        ),
        pytest.param(
            {
                "a.props": "<A>\n<V>11.4</V></A>",
                "b/b.vcxproj": '<A><Import Project="$(SolutionDir)a.props"/>'
                '<Import Project="$(P)\\CUDA $(V).props"/></A>',
            },
            "a.props:2",
            id="a property sheet",
        ),
    ],
)
def test_a_value_that_is_used_in_another_file_is_reported_where_it_is_set(files, place, cli):
    for name, text in files.items():
        put(name, text)
    status, _, err = cli(MOVE)
    assert (status, lines_named(err)) == (1, [place])


def test_makefiles_that_only_share_an_included_file_share_no_variables(cli):
    put("common.mk", "NVCC = nvcc\n")
    put("a/Makefile", "include ../common.mk\nN = 80\nF = sm_$(N)\n")
    put("b/Makefile", "include ../common.mk\nN = 60\n")
    assert cli(MOVE).status == 0


@pytest.mark.parametrize(
    ("directive", "name"),
    [
        pytest.param("include site.config", "site.config", id="by name"),
        pytest.param(
            "\ufeff-include a.mk \\\r\n .config # mine\r", ".config", id="optional and hidden"
        ),
        pytest.param("include make/$(COMPILER).inc", "make/gcc.inc", id="a variable in the name"),
        pytest.param("C ?= site.config\ninclude $(C)", "site.config", id="a variable for the name"),
        pytest.param("C = gpu/site\ninclude $(C).txt", "gpu/site.txt", id="a variable for a part"),
        pytest.param("include $(wildcard parts/*.rules)", "parts/a.rules", id="a wildcard"),
        pytest.param("include $(addprefix mk/,a b)", "mk/b", id="addprefix"),
        pytest.param("P = a b\ninclude $(addsuffix /rules,$(P))", "b/rules", id="addsuffix"),
        pytest.param("include $(P:%=%.inc)", "b.inc", id="a substitution"),
        pytest.param("include $(patsubst %,mk/%.inc,$(P))", "mk/b.inc", id="patsubst"),
        pytest.param("include $(foreach p,$(P),$(p).inc)", "b.inc", id="foreach"),
    ],
)
def test_an_included_file_is_edited_whatever_its_name(directive, name):
    put("a/Makefile", f"{directive}\n")
    put("a/other.mk", f"{directive}\n")
    path = put(f"a/{name}", "SMS = 50 80\n")
    [outcome] = si.bump_arch("a", toolkit="13.0", build_files=True)
    assert (outcome.path, path.read_text()) == (str(path), "SMS = 80\n")


@pytest.mark.parametrize(
    ("directive", "name"),
    [
        pytest.param("# include site.config", "a/site.config", id="commented out"),
        pytest.param("-include a.d", "a/a.d", id="a compiler's list of headers"),
        pytest.param("include $(UNKNOWN)", "a/notes", id="an unknown name"),
        pytest.param("include ../site.config", "site.config", id="outside the named folder"),
        pytest.param("include old.config", "a/old.config", id="excluded"),
    ],
)
def test_a_file_that_is_not_the_users_to_edit_is_not_taken(directive, name):
    put("a/samplesinfo.toml", 'exclude = ["old.config"]')
    put("a/Makefile", f"{directive}\n")
    put(name, "SMS = 50 80\n")
    assert si.bump_arch("a", toolkit="13.0", build_files=True) == []


@pytest.mark.parametrize("makefile", ["", "include *.mk\n"], ids=["side by side", "all included"])
def test_each_file_of_a_large_folder_is_read_only_a_few_times(makefile, monkeypatch):
    put("Makefile", makefile)
    for number in range(100):
        put(f"{number}.mk", "SMS = 50\n")
    texts, read = [], Makefile.__init__
    monkeypatch.setattr(
        Makefile, "__init__", lambda self, data: texts.append(data) or read(self, data)
    )
    assert len(si.bump_arch(toolkit="13.0", build_files=True, write=False)) == 100
    assert len(texts) < 10 * 100


def test_a_project_in_utf16_is_followed_to_its_property_sheet(cli):
    put("a.props", "<A><V>11.4</V></A>")
    imports = '<Import Project="a.props"/><Import Project="$(P)\\CUDA $(V).props"/>'
    put("b.vcxproj", f"<A>{imports}</A>".encode("utf-16"))
    assert lines_named(cli(MOVE).err) == ["a.props:1"]


def test_a_number_in_a_shell_command_is_no_toolkit_version(cli):
    put("Makefile", "V = $(shell nvcc --version | cut -f 5 -d ' ')\nP = /opt/cuda-$(V)\n")
    assert cli(MOVE).status == 0
