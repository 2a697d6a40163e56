"""What `--toolkit` changes besides lists, what it must leave alone, and keeping files in step."""

import re

import pytest

import samplesinfo as si
from samplesinfo.builds.highest_sm import CORRECTED
from tests.support.helpers import NAME, policy, put, sample, sms, snapshot, xml

MOVE = "bump-arch --build-files --toolkit 13.0"
CMAKE = "set(CMAKE_CUDA_ARCHITECTURES {})\n".format
APPEND = "list(APPEND CMAKE_CUDA_ARCHITECTURES {})\n".format
SECTION = "## Supported SM Architectures\n\n{}## Next\n".format
ON_WINDOWS = "C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v{0}"
IMPORT = '<Import Project="$(Path)\\CUDA {}.props" />\n'.format


@pytest.mark.parametrize(
    ("name", "template", "before", "after"),
    [
        ("Makefile", "NVCCFLAGS += --std=c++{0} -std c++{0} # -std=c++11\n", "11", "17"),
        ("Makefile", "a: a.cu\n\tg++ $(PATHS) -std=gnu++{}\n", "0x", "17"),
        ("Makefile", "NVCCFLAGS += -std=c++{}\n", "20", "20"),
        ("Makefile", "CXXFLAGS += -std=c++{}\n", "11", "11"),
        ("Makefile", "NVCCFLAGS := $(filter-out -std=c++{},$(A))\n", "11", "11"),
        ("Makefile", "$(info nvcc lacks -std=c++{})\n", "11", "11"),
        ("Makefile", "ifeq ($(CUDA_MAJOR),9)\nA += -std=c++{}\nendif\n", "11", "11"),
        ("CMakeLists.txt", "set(CMAKE_CUDA_STANDARD {0})\nset(CMAKE_CXX_STANDARD {0})", "14", "17"),
        ("CMakeLists.txt", "set_property(TARGET a PROPERTY CUDA_STANDARD {})", "11", "17"),
        (
            "CMakeLists.txt",
            "target_compile_features(a PRIVATE cxx_std_{0} cuda_std_{0})",
            "11",
            "17",
        ),
        ("CMakeLists.txt", 'string(APPEND CMAKE_CUDA_FLAGS " -std=c++{}")', "14", "17"),
        ("CMakeLists.txt", "set(CMAKE_CXX_STANDARD {})", "11", "11"),
        (
            "CMakeLists.txt",
            'check_cuda_flag("-std=c++{0}" A)\nmessage(CUDA_STANDARD {0})',
            "11",
            "11",
        ),
        (NAME, xml("<cflags><flag>-O2 --std=c++{}</flag></cflags>").decode(), "14", "17"),
        (NAME, xml("<nvcc-compiler><![CDATA[-std=c++{}]]></nvcc-compiler>").decode(), "11", "17"),
        ("a.vcxproj", IMPORT("{}") + f"<!-- {IMPORT('12.5')} -->", "12.5", "13.0"),
        ("a.vcxproj", f'<Import Project="{ON_WINDOWS}\\CUDA {{0}}.targets"/>', "13.1", "13.0"),
        ("a.vcxproj", "<A>$(CUDA_PATH_V{})\\include</A>", "10_2", "13_0"),
        ("Makefile", 'A = "/usr/local/cuda-{0}" -I/usr/local/cuda-{0}/include\n', "7.5", "13.0"),
        ("Makefile", "A = /usr/local/cuda-{}/bin\n", "11", "13"),
        ("Makefile", "A = cuda/{0} doc/cuda/{0}/a # /usr/local/cuda-11.4\n", "7", "7"),
        ("CMakeLists.txt", 'set(A "C:/NVIDIA GPU Computing Toolkit/CUDA/v{}")', "11.4", "13.0"),
        ("README.md", "[CUDA Toolkit {}](https://example.org), since CUDA 10.0", "12.5", "13.0"),
        ("Makefile", "SMS = 80\nHIGHEST_SM := {}\n", "$(lastword $(sort $(SMS)))", None),
        (
            "Makefile",
            "SMS = 120\nHIGHEST_SM := {}\n",
            r"$(lastword $(shell printf '%s\n' $(filter-out %a %f,$(SMS)) | sort -n))",
            None,
        ),
    ],
)
def test_the_move_to_cuda_13(name, template, before, after, cli):
    sample("other", *sms(80))
    path = put(name, template.format(before))
    for _ in range(2):
        assert cli(MOVE).status == 0
        assert path.read_text() == template.format(after or before)


def test_the_summary_says_what_changed_and_whether_sources_may_need_edits(cli):
    put("Makefile", "SMS ?= 50 80 120\nNVCCFLAGS = -std=c++11\n")
    put("a.vcxproj", IMPORT("12.9"))
    assert cli("bump-arch --build-files --toolkit 12.4").err.splitlines()[1:] == [
        "For CUDA 12.4: SM lists in 1 file, the pinned toolkit in 1 file."
    ]
    summary = cli(MOVE).err
    assert "the C++ standard in 1 file" in summary
    assert "sources may need edits" in summary


def test_a_link_to_one_releases_own_page_is_left_to_do_by_hand(cli):
    text = "[CUDA Toolkit 12.5](https://example.org/cuda-12-5-0-archive)"
    path = put("README.md", text)
    status, _, err = cli(MOVE)
    assert (status, path.read_text()) == (1, text)
    assert "README.md:1: this links to the page of CUDA 12.5" in err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "CMakeLists.txt",
            f"if(CUDAToolkit_VERSION VERSION_LESS 13)\n{APPEND(52)}endif()\n{APPEND(90)}",
        ),
        (
            "CMakeLists.txt",
            f"if((A) AND CMAKE_CUDA_COMPILER_VERSION GREATER 12)\nelse()\n{CMAKE(52)}endif()",
        ),
        ("CMakeLists.txt", f"set(V ${{CUDA_VERSION_MAJOR}})\nif(V LESS 13)\n{CMAKE(52)}endif()"),
        ("CMakeLists.txt", "if(CUDA_VERSION LESS 13)\nif(A)\nset(F -arch=sm_52)\nendif()\nendif()"),
        ("Makefile", "V := $(shell $(NVCC) --version)\nifeq ($(V),9)\nSMS ?= 35\nendif\n"),
        (
            "Makefile",
            "NEW := $(shell expr $(NVCC_VER) \\> 11)\nifneq ($(NEW),1)\nSMS += 35\nendif\n",
        ),
        ("Makefile", "ifdef CUDA11\nA = arch=compute_35,code=compute_35\nendif\n"),
        ("Makefile", "A = $(if $(CUDA_GE_12),,-arch=sm_35)\n"),
        ("Makefile", "SMS ?= 35 \\\n  80 # samplesinfo: ignore\n"),
        ("Makefile", "# samplesinfo: ignore (the old lab)\nA = -arch=sm_35\n"),
        ("CMakeLists.txt", "set(MUSA_ARCHITECTURES 21)\nset(CMAKE_HIP_ARCHITECTURES 50)"),
        ("a.vcxproj", "<Options>-arch=sm_35</Options> <!-- samplesinfo: ignore -->"),
        (
            "a.vcxproj",
            '<A><Import Condition="a" Project="CUDA 11.8.props"/>'
            '<Import Condition="b" Project="CUDA 12.0.props"/></A>',
        ),
        ("build.sh", 'if [ "$CUDA_VERSION" -lt 13 ]; then\n  nvcc -arch=sm_35\nelse\n  a\nfi\n'),
        ("build.sh", "# nvcc -arch=sm_35\nnvcc -arch=sm_35 # samplesinfo: ignore\n"),
        ("setup.py", "if cuda_version < 13:\n    flags += ['sm_35']\n"),
        ("Makefile", "ARCHS = 32 64\n"),
        ("Makefile", "BLOCKS_PER_SM = 32\nCOMPUTE_TIMEOUT = 60\nCC = nvcc\n"),
        ("installer.sh", "nvcc -arch=sm_35\n\0"),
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
    ("name", "line"),
    [
        ("configure.ac", 'GPU="-gencode=arch=compute_52,code=sm_52" dnl sm_50'),
        ("setup.py", "os.environ['TORCH_CUDA_ARCH_LIST'] = '5.2 8.0'"),
        ("build.sh", "cmake -DCMAKE_CUDA_ARCHITECTURES=52 -- -j50"),
        ("meson.build", "cuda_archs = ['52', '80']"),
        ("xmake.lua", 'add_cugencodes("sm_52") -- sm_50'),
        ("build.bat", "nvcc -arch=sm_52\r\nREM sm_50"),
    ],
)
def test_a_script_is_read_and_never_edited(name, line, cli):
    path = put(name, f"\n{line}\n")
    status, _, err = cli(f"{MOVE} --add sm90")
    assert (status, path.read_bytes()) == (1, f"\n{line}\n".encode())
    assert re.findall(r"warning: (.*), in a form", err) == [f"{name}:2: this still names sm52"]


@pytest.mark.parametrize(
    ("name", "before", "flags", "after", "left"),
    [
        (
            "Makefile",
            "SMS = {}\nA = sm_$(SMS)",
            "--toolkit 13.0 --add 120",
            "75",
            "sm120 was not added",
        ),
        ("Makefile", "SMS = {}\nB := $(SMS)\nA = compute_${{B}}", "--add 90", "52", "holds one SM"),
        ("Makefile", "SMS = {}\nA = sm_$(SMS)", "--remove 52 --add 90", "90", None),
        ("Makefile", "SMS = {}\n$(foreach s,$(SMS),sm_$(s))", "--add 90", "52 90", None),
        (
            "CMakeLists.txt",
            CMAKE("{}") + "a(sm_${{CMAKE_CUDA_ARCHITECTURES}})",
            "--add 90",
            "52",
            "one SM",
        ),
        (
            "Makefile",
            "ifeq ($(CUDA_VERSION),9)\nSMS = {}\nendif",
            "--add 90",
            "52",
            ":2: sm90 was not",
        ),
        (
            "Makefile",
            "SMS = {}\nifeq ($(CUDA_VERSION),12)\nSMS += 90\nendif",
            "--add 90",
            "52",
            None,
        ),
        ("Makefile", "SMS = {} 120", "--add 120f", "52", "--remove sm120"),
        ("Makefile", "SMS = {}\nifdef A\nSMS += 120f\nendif", "--add 120", "52", "--remove sm120f"),
        ("CMakeLists.txt", CMAKE("{} 120-virtual"), "--add 120f", "52 120f", None),
    ],
)
def test_an_addition_never_breaks_the_build(name, before, flags, after, left, cli):
    path = put(name, before.format("52"))
    for _ in range(2):
        status, _, err = cli(f"bump-arch --build-files {flags}")
        assert (status, path.read_text()) == (1 if left else 0, before.format(after))
        assert (left or "") in err


def test_a_rename_never_makes_a_clash(cli):
    path = put(NAME, xml(*sms("101f", 110)))
    status, _, err = cli(MOVE)
    assert (status, path.read_bytes()) == (1, xml(*sms("101f", 110)))
    assert f"{NAME}:4: sm110f cannot join sm110" in err
    assert (cli(f"{MOVE} --remove sm110").status, path.read_bytes()) == (0, xml(*sms("110f")))


@pytest.mark.parametrize("flags", ["", "--build-files"])
@pytest.mark.parametrize(
    "makefile",
    ["SMS ?= 50 70 80", 'SMS = "50 70 80"', "A = -gencode arch=compute_80,code=sm_80"],
)
def test_an_addition_restores_a_lost_list_first(makefile, flags, cli):
    path = sample("a", policy(from_="6.0"))
    put("a/Makefile", makefile)
    assert (
        "1 empty list was first restored" in cli(f"bump-arch --toolkit 13.0 --add 120 {flags}").err
    )
    assert si.load(path).sm_archs == ["sm80", "sm120"]


def test_an_empty_list_stays_empty_unless_an_sm_is_added_to_it(cli):
    path = sample("a", policy(from_="8.0"))
    put("a/Makefile", "SMS ?= 80\n")
    assert cli("bump-arch --toolkit 13.0 --add sm75").status == 0
    assert si.load(path).sm_archs == []


def test_adding_to_an_empty_list_that_cannot_be_restored_warns(cli):
    sample("a")
    assert "so it now has only sm120" in cli("bump-arch --add sm120").err


@pytest.mark.parametrize("flags", ["--fix", "--diff"])
def test_a_lost_list_comes_back_from_the_build_files_and_goes_on_to_the_readme(flags, cli):
    sample("a", policy(from_="6.0"))
    put("a/Makefile", "SMS ?= 50 80 90\n")
    put("a/README.md", SECTION("").replace("\n", "\r\n"))
    out = cli(f"lint {flags} --select arch-empty,build-drift").out
    result = out if flags == "--diff" else b"".join(snapshot().values()).decode()
    assert re.findall(r"<sm-arch>(\w+)", result) == ["sm80", "sm90"]
    assert re.search(r"\[SM 8\.0 ]\(\S+\)  \[SM 9\.0 ]\(\S+\)\r\n", result)


@pytest.mark.parametrize(
    ("name", "before", "after", "left"),
    [
        ("Makefile", "SMS ?= 80\n", "SMS ?= 80 120\n", []),
        ("Makefile", "SMS ?= 50 75 80\n", "SMS ?= 50 75 80 120\n", ["this list builds sm75"]),
        ("Makefile", "SMS ?=\n", "SMS ?=\n", []),
        (
            "Makefile",
            "SMS ?= 80\nHIGHEST_SM := $(lastword $(sort $(SMS)))\n",
            f"SMS ?= 80 120\nHIGHEST_SM := {CORRECTED}\n",
            [],
        ),
        ("CMakeLists.txt", CMAKE("80"), CMAKE("80 87 120"), []),
        (
            "CMakeLists.txt",
            CMAKE("87 120 120f"),
            CMAKE("80 87 120 120f"),
            ["nvcc refuses", "this list builds"],
        ),
        (
            "README.md",
            SECTION("[SM 7.5](u) [SM 8.0](u)\n"),
            SECTION("[SM 8.0](u) [SM 8.7](u) [SM 12.0](u)\n"),
            [],
        ),
        ("README.md", SECTION("All.\n"), SECTION("All.\n"), ["beside the descriptor"]),
    ],
)
def test_build_files_follow_the_descriptor_and_never_lose_an_sm(name, before, after, left):
    sample("a", *sms(80, 87, 120), policy(from_="6.0"))
    path = put(f"a/{name}", before)
    messages = sorted(finding.message for finding in si.lint(select="build-drift", fix=True))
    assert path.read_text() == after
    assert all(message.startswith(start) for message, start in zip(messages, left, strict=True))


def test_an_empty_descriptor_never_empties_its_readme():
    sample("a")
    put("a/README.md", SECTION("[SM 8.0](u)\n"))
    before = snapshot()
    assert (len(si.lint(select="build-drift", fix=True)), snapshot()) == (1, before)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Makefile", "\ufeffSMS ?= \\\n  75 80\n"),
        ("CMakeLists.txt", "  " + CMAKE("\n75\n80")),
        ("a.vcxproj", "<CodeGeneration>\ncompute_75,sm_75;\ncompute_80,sm_80</CodeGeneration>"),
        ("README.md", SECTION("[SM 7.5](u) [SM 8.0](u)\n")),
    ],
)
def test_add_ignore_silences_lint_in_a_build_file_but_does_not_stop_a_bump(name, text):
    sample("a", *sms(80))
    path = put(f"a/{name}", text)
    assert len(si.lint(select="build-drift")) == 1
    assert si.lint(select="build-drift", add_ignore=True) == []
    assert (
        re.sub(r" *(#|<!--) samplesinfo: ignore build-drift.*\n", "", path.read_text("utf-8"))
        == text
    )
    assert [outcome.status for outcome in si.bump_arch(add="90", build_files=True)] == [
        "changed"
    ] * 2


PTX = "G += -gencode arch=compute_{0},code=compute_{0}\n".format
CODE = "G += -gencode arch=compute_{0},code=sm_{0}\n".format


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "CMakeLists.txt",
            "if(CUDA_VERSION VERSION_LESS 13)\nset(OLD ON)\nendif()\n"
            f"if(OLD)\n{CMAKE('50 60')}endif()\n",
        ),
        ("Makefile", "ifeq ($(CUDA_MAJOR),9)\nOLD := 1\nendif\nifdef OLD\nSMS = 50\nendif\n"),
        ("Makefile", "SMS = 80\na:\n\tnvcc a.cu\n\tg++ -std=c++11 -c $< old.cpp\n"),
        ("README.md", "It was measured with [CUDA Toolkit 9.0](https://example.org).\n"),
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
    ("name", "text", "flags", "said"),
    [
        ("Makefile", CODE(80) + PTX(90), "--remove 90", ":2: this still names sm90"),
        ("Makefile", "SMS = 80\n" + PTX(120), "--toolkit 12.4", ":2: this still names sm120"),
        ("Makefile", "SMS = 80\n" + CODE(100), "--add 100f", "sm100f cannot join sm100"),
        ("Makefile", "P = /apps/cuda/9.0.176\n", "--toolkit 13.0", "still leads to CUDA 9.0"),
        ("Makefile", "P = /opt/cuda11.2\n", "--toolkit 13.0", "still leads to CUDA 11.2"),
        ("Makefile", "P = $(HOME)/usr/local/cuda-11.2\n", "--toolkit 13.0", "leads to CUDA 11.2"),
        ("Makefile", "P = /usr/local/cuda-11.2-mine\n", "--toolkit 13.0", "leads to CUDA 11.2"),
        ("Makefile", "P = /usr/local/cuda-11.2/samples\n", "--toolkit 13.0", "leads to CUDA 11.2"),
        ("Makefile", "P = /usr/local/cuda-9.0 /usr/local/cuda-9.1", "--toolkit 13.0", "CUDA 9.1"),
        (
            "Makefile",
            "P = /usr/local/cuda-11.4\nifeq ($(wildcard /usr/local/cuda-11.4),)\nendif",
            "--toolkit 13.0",
            ":1: this still leads to CUDA 11.4",
        ),
        ("Makefile", "V = 11.4\nP = /opt/cuda-$(V)", "--toolkit 13.0", ":1: this still asks for"),
        ("CMakeLists.txt", "find_package(CUDA 11.4 EXACT)", "--toolkit 13.0", "asks for CUDA 11.4"),
        ("Makefile", "SMS != echo 50 80", "--toolkit 13.0", "names sm50"),
        ("Makefile", "SMS = 75 120\nA = $(firstword $(sort $(SMS)))", "--add 120", "as text"),
        ("a.sh", "PATH=/usr/local/cuda-11.2/bin", "--toolkit 13.0", "still leads to CUDA 11.2"),
        (
            "a.vcxproj",
            '<Import Project="D:\\CUDA\\v10.2\\CUDA 10.2.props"/>',
            "--toolkit 13.0",
            "still leads to CUDA 10.2",
        ),
        (
            "CMakeLists.txt",
            CMAKE(75) + 'math(EXPR A "${CMAKE_CUDA_ARCHITECTURES} * 10")',
            "--add 90",
            "holds one SM",
        ),
        (
            "CMakeLists.txt",
            CMAKE(75) + "if(CMAKE_CUDA_ARCHITECTURES LESS 80)\nendif()",
            "--add 90",
            "holds one SM",
        ),
        (
            "CMakePresets.json",
            '{"version":3,"configurePresets":[{"cacheVariables":{"CUDA_ARCHS":"52;70"}}]}',
            "--toolkit 13.0",
            "names sm52, sm70",
        ),
        (
            "CMakePresets.json",
            '{"a": {"CUDA_ARCHS": {"type": "STRING", "value": "52"}}}',
            "--toolkit 13.0",
            "names sm52",
        ),
        ("a.sh", "for a in 50 75; do nvcc -arch=sm_$a; done", "--toolkit 13.0", "names sm50,"),
        ("a.sh", "A=${1:-52}\nnvcc -arch=sm_$A", "--toolkit 13.0", ":1: this still names sm52"),
        ("setup.py", 'for cc in ["60"]:\n  f(f"sm_{cc}")', "--toolkit 13.0", "names sm60"),
    ],
)
def test_what_cannot_be_done_safely_is_left_and_named(name, text, flags, said, cli):
    path = put(name, text)
    run = cli(f"bump-arch --build-files {flags}")
    assert (run.status, path.read_text()) == (1, text)
    assert said in run.err


def test_only_the_lowest_ptx_is_a_floor(cli):
    path = put("Makefile", PTX(50) + PTX(60))
    assert cli(MOVE).status == 1
    assert path.read_text() == PTX(75) + PTX(60)


def test_an_sm_in_a_flag_of_its_own_is_still_added_to_the_list(cli):
    path = put("Makefile", "SMS = 80\n" + CODE(90))
    assert cli("bump-arch --build-files --add 90").status == 0
    assert path.read_text().startswith("SMS = 80 90\n")


@pytest.mark.parametrize(("listed", "in_a_flag"), [("100", "100f"), ("100f", "100")])
def test_lint_finds_a_clash_with_a_flag(listed, in_a_flag):
    put("Makefile", f"SMS = {listed}\n" + CODE(in_a_flag))
    [finding] = si.lint(select="build-drift")
    assert "both sm100 and sm100f" in finding.message


@pytest.mark.parametrize(("before", "after"), [(80, 90), (75, 75)])
def test_a_number_for_the_highest_sm_follows_the_list_if_it_was_its_top(before, after):
    path = put("Makefile", f"SMS = 75 80\nHIGHEST_SM := {before}\n")
    si.bump_arch(add="sm90", build_files=True)
    assert path.read_text() == f"SMS = 75 80 90\nHIGHEST_SM := {after}\n"


def test_a_project_inside_a_sample_gains_nothing_below_its_own_lowest_sm():
    sample("a", *sms(75, 80, 90))
    path = put("a/third_party/CMakeLists.txt", CMAKE(80))
    assert si.lint(select="build-drift", fix=True) == []
    assert path.read_text() == CMAKE("80 90")


def test_a_comment_in_a_build_file_that_silences_nothing_is_removed():
    sample("a", *sms(75))
    path = put("a/Makefile", "SMS = 75 80\n")
    assert si.lint(select="all", add_ignore=True) == si.lint(select="all") == []
    si.bump_arch(add="sm80")
    assert [finding.rule for finding in si.lint(select="all")] == ["unused-ignore"]
    assert si.lint(select="all", fix=True) == []
    assert path.read_text() == "SMS = 75 80\n"


def test_there_is_no_cuda_12_7(cli):
    assert "there is no known toolkit 12.7" in cli("bump-arch --toolkit 12.7").err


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


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("cmake_minimum_required(VERSION 3.20)\n" + CMAKE(80) + "project(a CUDA)", True),
        ("cmake_minimum_required(VERSION 4.0...4.1)\nproject(a CXX)\n" + CMAKE(80), True),
        ("cmake_minimum_required(VERSION 3.31.10)\n" + CMAKE(80), False),
        ("cmake_minimum_required(VERSION 4.0.2)\n" + CMAKE(80), False),
        ("cmake_minimum_required(VERSION 3.20)\nproject(a LANGUAGES CUDA)\n" + CMAKE(80), False),
    ],
)
def test_a_family_sm_that_the_files_oldest_cmake_refuses_gets_a_warning(text, warns, cli):
    path = put("CMakeLists.txt", text)
    status, _, err = cli("bump-arch --build-files --add sm120f")
    assert (status, "80 120f" in path.read_text(), "needs CMake 3.31.10" in err) == (0, True, warns)


def test_a_renamed_sm_keeps_its_comment(cli):
    descriptor = put(NAME, xml(f"{sms(101)[0]} <!-- Thor -->", *sms(103)))
    cmake = put("CMakeLists.txt", CMAKE("\n  50\n  101 # Thor\n  120\n"))
    cli(MOVE)
    assert descriptor.read_bytes() == xml(*sms(103), f"{sms(110)[0]} <!-- Thor -->")
    assert cmake.read_text() == CMAKE("\n  110 # Thor\n  120\n")


def test_one_cause_is_one_warning_unless_all_are_asked_for(cli):
    for folder in "abcde":
        put(f"{folder}/Makefile", "P = /apps/cuda-11.4\n")
    warning, *_, last = cli(MOVE).err.splitlines()
    assert re.fullmatch(
        r"warning: (\S+:1,? ){3}and 2 more \(-v lists all 5\): this still .*", warning
    )
    assert last == "To finish, edit 5 lines in 5 files by hand, as the warnings above say."
    assert cli(f"{MOVE} -v").err.count("Makefile:1: this still leads") == 5


def test_a_file_that_cannot_be_read_is_named_only_if_it_has_to_do_with_cuda(cli):
    put("Makefile", "SMS = 50 80\nendif\n")
    put("java.props", "name = <value\n")
    put("other.cmake", "@TEMPLATE@\n")
    before = snapshot()
    status, _, err = cli(MOVE)
    assert (status, snapshot()) == (2, before)
    assert re.findall(r"error: (\S+)", err) == ["Makefile:2:"]
