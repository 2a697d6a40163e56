"""What is under a test of the toolkit's version, or is otherwise meant as it is."""

import pytest

import samplesinfo as si
from tests.support.build_files import APPEND, CMAKE, MOVE
from tests.support.helpers import put, sample, sms, snapshot


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param(
            "CMakeLists.txt",
            f"if(CUDAToolkit_VERSION VERSION_LESS 13)\n{APPEND(52)}endif()\n{APPEND(90)}",
            id="a CMake version test",
        ),
        pytest.param(
            "CMakeLists.txt",
            f"if((A) AND CMAKE_CUDA_COMPILER_VERSION GREATER 12)\nelse()\n{CMAKE(52)}endif()",
            id="the else of a version test",
        ),
        pytest.param(
            "CMakeLists.txt",
            f"set(V ${{CUDA_VERSION_MAJOR}})\nif(V LESS 13)\n{CMAKE(52)}endif()",
            id="a variable with the version",
        ),
        pytest.param(
            "CMakeLists.txt",
            "if(CUDA_VERSION LESS 13)\nif(A)\nset(F -arch=sm_52)\nendif()\nendif()",
            id="nested in a version test",
        ),
        pytest.param(
            "Makefile",
            "V := $(shell $(NVCC) --version)\nifeq ($(V),9)\nSMS ?= 35\nendif\n",
            id="the output of nvcc",
        ),
        pytest.param(
            "Makefile",
            "NEW := $(shell expr $(NVCC_VER) \\> 11)\nifneq ($(NEW),1)\nSMS += 35\nendif\n",
            id="a flag from the version",
        ),
        pytest.param(
            "Makefile",
            "ifdef CUDA11\nA = arch=compute_35,code=compute_35\nendif\n",
            id="a release in the name",
        ),
        pytest.param(
            "Makefile", "A = $(if $(CUDA_GE_12),,-arch=sm_35)\n", id="a version test in a call"
        ),
        pytest.param(
            "Makefile",
            "SMS ?= 35 \\\n  80 # samplesinfo: ignore\n",
            id="an ignore on a continued line",
        ),
        pytest.param(
            "Makefile",
            "# samplesinfo: ignore (the old lab)\nA = -arch=sm_35\n",
            id="an ignore on the line above",
        ),
        pytest.param(
            "CMakeLists.txt",
            "set(MUSA_ARCHITECTURES 21)\nset(CMAKE_HIP_ARCHITECTURES 50)",
            id="another vendor",
        ),
        pytest.param(
            "a.vcxproj",
            "<Options>-arch=sm_35</Options> <!-- samplesinfo: ignore -->",
            id="an ignore in a project",
        ),
        pytest.param(
            "a.vcxproj",
            '<A><Import Condition="a" Project="CUDA 11.8.props"/>'
            '<Import Condition="b" Project="CUDA 12.0.props"/></A>',
            id="an import for each toolkit",
        ),
        pytest.param(
            "build.sh",
            'if [ "$CUDA_VERSION" -lt 13 ]; then\n  nvcc -arch=sm_35\nelse\n  a\nfi\n',
            id="a shell version test",
        ),
        pytest.param(
            "build.sh",
            "# nvcc -arch=sm_35\nnvcc -arch=sm_35 # samplesinfo: ignore\n",
            id="comments in a script",
        ),
        pytest.param(
            "setup.py",
            "if cuda_version < 13:\n    flags += ['sm_35']\n",
            id="a Python version test",
        ),
        pytest.param("Makefile", "ARCHS = 32 64\n", id="no CUDA in the file"),
        pytest.param(
            "Makefile",
            "BLOCKS_PER_SM = 32\nCOMPUTE_TIMEOUT = 60\nCC = nvcc\n",
            id="names that only look like SMs",
        ),
        pytest.param("installer.sh", "nvcc -arch=sm_35\n\0", id="an installer"),
    ],
)
def test_what_is_meant_is_neither_edited_nor_reported(name, text, cli):
    put("samplesinfo.toml", 'toolkit = "13.0"')
    sample("other", *sms(80))
    put(name, text)
    before = snapshot()
    assert (cli(MOVE).status, snapshot()) == (0, before)
    assert si.lint(select="build-drift") == []


@pytest.mark.parametrize(
    "condition",
    [
        "ifdef CUDA_VERSION",
        "ifneq ($(FOUND),)",
        "ifeq ($(GCCVERSION),5)",
        "ifeq ($(CUDA_VERBOSE),1)",
    ],
)
def test_other_conditions_guard_nothing(condition, cli):
    path = put("Makefile", f"FOUND := $(shell nvcc --version)\n{condition}\nSMS ?= 50 80\nendif\n")
    cli(MOVE)
    assert "SMS ?= 80\n" in path.read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param(
            "CMakeLists.txt",
            "if(CUDA_VERSION VERSION_LESS 13)\nset(OLD ON)\nendif()\n"
            f"if(OLD)\n{CMAKE('50 60')}endif()\n",
            id="a CMake flag set by version",
        ),
        pytest.param(
            "Makefile",
            "ifeq ($(CUDA_MAJOR),9)\nOLD := 1\nendif\nifdef OLD\nSMS = 50\nendif\n",
            id="a make flag set by version",
        ),
        pytest.param(
            "Makefile",
            "SMS = 80\na:\n\tnvcc a.cu\n\tg++ -std=c++11 -c $< old.cpp\n",
            id="a host recipe",
        ),
        pytest.param(
            "README.md",
            "It was measured with [CUDA Toolkit 9.0](https://example.org).\n",
            id="a README about the past",
        ),
    ],
)
def test_what_is_meant_for_another_toolkit_stays(name, text, cli):
    sample("a", *sms(80))
    path = put(f"a/{name}", text)
    assert cli(MOVE).status == 0
    assert path.read_text() == text


def test_to_ask_whether_the_version_is_known_is_no_version_test(cli):
    path = put("Makefile", "ifneq ($(CUDA_VERSION),)\nSMS = 50 80\nendif\n")
    assert cli(MOVE).status == 0
    assert "SMS = 80\n" in path.read_text()


@pytest.mark.parametrize(
    ("name", "condition", "is_taken"),
    [
        ("CMakeLists.txt", "CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8", True),
        ("CMakeLists.txt", 'NOT "${CUDA_VERSION}" VERSION_LESS 11', True),
        ("CMakeLists.txt", "CUDA_VERSION GREATER 11 AND CUDA_VERSION LESS 14", True),
        ("CMakeLists.txt", "A OR CUDAToolkit_VERSION_MAJOR EQUAL 13", True),
        ("CMakeLists.txt", "A AND CUDA_VERSION GREATER 11", None),
        ("CMakeLists.txt", "NOT (A OR CUDA_VERSION GREATER 11)", None),
        ("CMakeLists.txt", "CUDA_VERSION VERSION_GREATER 13.0", None),
        ("CMakeLists.txt", "CUDA_VERSION VERSION_LESS 13", False),
        ("CMakeLists.txt", "CUDA_VERSION VERSION_LESS_EQUAL 13.0", None),
        ("CMakeLists.txt", "CUDA_VERSION_MINOR LESS 20", None),
        ("Makefile", "ifneq ($(CUDA_VERSION),10.2)", True),
        ("Makefile", "ifeq (1,$(shell expr $(NVCC_VER) \\>= 11))", True),
        ("Makefile", "ifeq ($(shell test $(CUDA_VERSION) -ge 11080 && echo y),y)", True),
        ("Makefile", "ifneq ($(shell [ $(CUDA_MAJOR) -lt 12 ] && echo y),y)", True),
        ("Makefile", "ifeq ($(shell test $(CUDA_VERSION) -ge 118 && echo y),y)", None),
        ("Makefile", "ifeq ($(shell test $(CUDA_MAJOR) -ge 12 && echo y),)", False),
        ("a.vcxproj", "'$(CudaToolkitVersion)' >= '12.0'", True),
        ("a.sh", '[ "$CUDA_MAJOR" -ge 12 ]', True),
        ("Makefile", 'ifeq ($(shell test "0$(CUDA_MAJOR)" -ge 11; echo $$?),0)', True),
        ("Makefile", 'ifeq ($(shell echo "$(CUDA_VERSION) >= 11.0" | bc),1)', True),
        ("Makefile", "ifeq ($(CUDA),10.2)", False),
        ("Makefile", "ifneq ($(findstring 10.2,$(CUDA_PATH)),)", None),
    ],
)
def test_a_dropped_sm_is_named_in_a_branch_that_the_toolkit_plainly_takes(
    name, condition, is_taken, cli
):
    text = {
        "CMakeLists.txt": f"if({condition})\n{CMAKE('50 80')}endif()\n",
        "Makefile": f"{condition}\nSMS = 50 80\nendif\n",
        "a.vcxproj": f'<A Condition="{condition}">\n<B>compute_50,sm_50</B></A>',
        "a.sh": f"if {condition}; then\n  nvcc -arch=sm_50\nfi\n",
    }[name]
    sample("other", *sms(80))
    path = put(name, text)
    status, _, err = cli(MOVE)
    assert (status, path.read_text()) == (1 if is_taken else 0, text)
    assert (f"{name}:2: this still names sm50, in a branch that CUDA 13.0 takes" in err) == bool(
        is_taken
    )
    assert ("check that CUDA 13.0 avoids it" in err) == (is_taken is None)


def test_a_list_that_is_assigned_under_a_version_test_keeps_no_sm_from_another(cli):
    guarded = f"if(CUDA_VERSION VERSION_LESS 12)\n{CMAKE('35 75 90')}endif()\n"
    path = put("CMakeLists.txt", CMAKE("50 60") + guarded)
    assert cli("bump-arch --build-files --toolkit 13.0 --add sm90").status == 0
    assert path.read_text() == CMAKE("75 90") + guarded
