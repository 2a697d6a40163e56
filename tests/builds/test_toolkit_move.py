"""What `--toolkit` changes besides lists, and what it leaves to be done by hand."""

import re

import pytest

import samplesinfo as si
from tests.support.build_files import CMAKE, CODE, MOVE, PTX
from tests.support.helpers import NAME, policy, put, sample, sms, snapshot, xml

SECTION = "## Supported SM Architectures\n\n{}## Next\n".format
ON_WINDOWS = "C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v{0}"
IMPORT = '<Import Project="$(Path)\\CUDA {}.props" />\n'.format


@pytest.mark.parametrize(
    ("name", "template", "before", "after"),
    [
        pytest.param(
            "Makefile",
            "NVCCFLAGS += --std=c++{0} -std c++{0} # -std=c++11\n",
            "11",
            "17",
            id="a standard in each spelling",
        ),
        pytest.param(
            "Makefile",
            "a: a.cu\n\tg++ $(PATHS) -std=gnu++{}\n",
            "0x",
            "0x",
            id="a standard for the host compiler",
        ),
        pytest.param("Makefile", "NVCCFLAGS += -std=c++{}\n", "20", "20", id="a newer standard"),
        pytest.param(
            "Makefile", "CXXFLAGS += -std=c++{}\n", "11", "11", id="a standard with no CUDA"
        ),
        pytest.param(
            "Makefile",
            "NVCCFLAGS := $(filter-out -std=c++{},$(A))\n",
            "11",
            "11",
            id="a standard that is filtered out",
        ),
        pytest.param(
            "Makefile", "$(info nvcc lacks -std=c++{})\n", "11", "11", id="a standard in a message"
        ),
        pytest.param(
            "Makefile",
            "ifeq ($(CUDA_MAJOR),9)\nA += -std=c++{}\nendif\n",
            "11",
            "11",
            id="a standard under a version test",
        ),
        pytest.param(
            "CMakeLists.txt",
            "set(CMAKE_CUDA_STANDARD {0})\nset(CMAKE_CXX_STANDARD {0})",
            "14",
            "17",
            id="CMake standard variables",
        ),
        pytest.param(
            "CMakeLists.txt",
            "set_property(TARGET a PROPERTY CUDA_STANDARD {})",
            "11",
            "17",
            id="a CMake standard property",
        ),
        pytest.param(
            "CMakeLists.txt",
            "target_compile_features(a PRIVATE cxx_std_{0} cuda_std_{0})",
            "11",
            "17",
            id="compile features",
        ),
        pytest.param(
            "CMakeLists.txt",
            'string(APPEND CMAKE_CUDA_FLAGS " -std=c++{}")',
            "14",
            "17",
            id="CMake CUDA flags",
        ),
        pytest.param(
            "CMakeLists.txt",
            "set(CMAKE_CXX_STANDARD {})",
            "11",
            "11",
            id="a CMake standard with no CUDA",
        ),
        pytest.param(
            "CMakeLists.txt",
            'check_cuda_flag("-std=c++{0}" A)\nmessage(CUDA_STANDARD {0})',
            "11",
            "11",
            id="a CMake check and message",
        ),
        pytest.param(
            NAME,
            xml("<cflags><flag>-O2 --std=c++{}</flag></cflags>").decode(),
            "14",
            "17",
            id="descriptor flags",
        ),
        pytest.param(
            NAME,
            xml("<nvcc-compiler><![CDATA[-std=c++{}]]></nvcc-compiler>").decode(),
            "11",
            "17",
            id="descriptor CDATA",
        ),
        pytest.param(
            "a.vcxproj", IMPORT("{}") + f"<!-- {IMPORT('12.5')} -->", "12.5", "13.0", id="an import"
        ),
        pytest.param(
            "a.vcxproj",
            f'<Import Project="{ON_WINDOWS}\\CUDA {{0}}.targets"/>',
            "13.1",
            "13.0",
            id="an import by its full path",
        ),
        pytest.param(
            "a.vcxproj", "<A>$(CUDA_PATH_V{})\\include</A>", "10_2", "13_0", id="CUDA_PATH_V"
        ),
        pytest.param(
            "Makefile",
            'A = "/usr/local/cuda-{0}" -I/usr/local/cuda-{0}/include\n',
            "7.5",
            "13.0",
            id="installed paths",
        ),
        pytest.param(
            "Makefile", "A = /usr/local/cuda-{}/bin\n", "11", "13", id="a path with only the major"
        ),
        pytest.param(
            "Makefile",
            "A = cuda/{0} doc/cuda/{0}/a # /usr/local/cuda-11.4\n",
            "7",
            "7",
            id="a chapter number",
        ),
        pytest.param(
            "CMakeLists.txt",
            'set(A "C:/NVIDIA GPU Computing Toolkit/CUDA/v{}")',
            "11.4",
            "13.0",
            id="a Windows path",
        ),
        pytest.param(
            "README.md",
            "[CUDA Toolkit {}](https://example.org), since CUDA 10.0",
            "12.5",
            "13.0",
            id="a README link",
        ),
        pytest.param(
            "Makefile",
            "SMS = 80\nHIGHEST_SM := {}\n",
            "$(lastword $(sort $(SMS)))",
            None,
            id="a sort with nothing gained",
        ),
        pytest.param(
            "Makefile",
            "SMS = 120\nHIGHEST_SM := {}\n",
            r"$(lastword $(shell printf '%s\n' $(filter-out %a %f,$(SMS)) | sort -n))",
            None,
            id="a numeric sort",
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
    ("name", "line"),
    [
        pytest.param(
            "configure.ac", 'GPU="-gencode=arch=compute_52,code=sm_52" dnl sm_50', id="Autoconf"
        ),
        pytest.param("setup.py", "os.environ['TORCH_CUDA_ARCH_LIST'] = '5.2 8.0'", id="Python"),
        pytest.param("build.sh", "cmake -DCMAKE_CUDA_ARCHITECTURES=52 -- -j50", id="shell"),
        pytest.param("meson.build", "cuda_archs = ['52', '80']", id="Meson"),
        pytest.param("xmake.lua", 'add_cugencodes("sm_52") -- sm_50', id="xmake"),
        pytest.param("build.bat", "nvcc -arch=sm_52\r\nREM sm_50", id="batch"),
    ],
)
def test_a_script_is_read_and_never_edited(name, line, cli):
    path = put(name, f"\n{line}\n")
    status, _, err = cli(f"{MOVE} --add sm90")
    assert (status, path.read_bytes()) == (1, f"\n{line}\n".encode())
    assert re.findall(r"warning: (.*), in a form", err) == [f"{name}:2: this still names sm52"]


def test_a_rename_never_makes_a_clash(cli):
    path = put(NAME, xml(*sms("101f", 110)))
    status, _, err = cli(MOVE)
    assert (status, path.read_bytes()) == (1, xml(*sms("101f", 110)))
    assert f"{NAME}:4: sm110f cannot join sm110" in err
    assert (cli(f"{MOVE} --remove sm110").status, path.read_bytes()) == (0, xml(*sms("110f")))


@pytest.mark.parametrize("flags", ["", "--build-files"])
@pytest.mark.parametrize(
    "makefile",
    ["SMS ?= 50 70 80", 'SMS = "50 70 80"', "a:\n\tnvcc -gencode arch=compute_80,code=sm_80 a.cu"],
    ids=["a list", "a list in quotes", "a command"],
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


@pytest.mark.parametrize(
    ("name", "text", "flags", "said"),
    [
        pytest.param(
            "Makefile",
            CODE(80) + PTX(90),
            "--remove 90",
            ":2: this still names sm90",
            id="PTX above another SM",
        ),
        pytest.param(
            "Makefile",
            "SMS = 80\n" + PTX(120),
            "--toolkit 12.4",
            ":2: this still names sm120",
            id="PTX that is too new",
        ),
        pytest.param(
            "Makefile",
            "SMS = 80\n" + CODE(100),
            "--add 100f",
            "sm100f cannot join sm100",
            id="a rival in a flag",
        ),
        pytest.param(
            "Makefile",
            "P = /apps/cuda/9.0.176\n",
            "--toolkit 13.0",
            "still leads to CUDA 9.0",
            id="a site path",
        ),
        pytest.param(
            "Makefile",
            "P = /opt/cuda11.2\n",
            "--toolkit 13.0",
            "still leads to CUDA 11.2",
            id="a path with no dash",
        ),
        pytest.param(
            "Makefile",
            "P = $(HOME)/usr/local/cuda-11.2\n",
            "--toolkit 13.0",
            "leads to CUDA 11.2",
            id="under HOME",
        ),
        pytest.param(
            "Makefile",
            "P = /usr/local/cuda-11.2-mine\n",
            "--toolkit 13.0",
            "leads to CUDA 11.2",
            id="a longer folder name",
        ),
        pytest.param(
            "Makefile",
            "P = /usr/local/cuda-11.2/samples\n",
            "--toolkit 13.0",
            "leads to CUDA 11.2",
            id="into samples",
        ),
        pytest.param(
            "Makefile",
            "P = /usr/local/cuda-9.0 /usr/local/cuda-9.1",
            "--toolkit 13.0",
            "CUDA 9.1",
            id="two releases",
        ),
        pytest.param(
            "Makefile",
            "P = /usr/local/cuda-11.4\nifeq ($(wildcard /usr/local/cuda-11.4),)\nendif",
            "--toolkit 13.0",
            ":1: this still leads to CUDA 11.4",
            id="a path that is tested",
        ),
        pytest.param(
            "Makefile",
            "V = 11.4\nP = /opt/cuda-$(V)",
            "--toolkit 13.0",
            ":1: this still asks for",
            id="a version in a variable",
        ),
        pytest.param(
            "CMakeLists.txt",
            "find_package(CUDA 11.4 EXACT)",
            "--toolkit 13.0",
            "asks for CUDA 11.4",
            id="an exact package",
        ),
        pytest.param(
            "Makefile", "SMS != echo 50 80", "--toolkit 13.0", "names sm50", id="a shell assignment"
        ),
        pytest.param(
            "Makefile",
            "SMS = 75 120\nA = $(firstword $(sort $(SMS)))",
            "--add 120",
            "as text",
            id="a sort as text",
        ),
        pytest.param(
            "a.sh",
            "PATH=/usr/local/cuda-11.2/bin",
            "--toolkit 13.0",
            "still leads to CUDA 11.2",
            id="a path in a script",
        ),
        pytest.param(
            "a.vcxproj",
            '<Import Project="D:\\CUDA\\v10.2\\CUDA 10.2.props"/>',
            "--toolkit 13.0",
            "still leads to CUDA 10.2",
            id="an import from a site path",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE(75) + 'math(EXPR A "${CMAKE_CUDA_ARCHITECTURES} * 10")',
            "--add 90",
            "holds one SM",
            id="one value in math",
        ),
        pytest.param(
            "CMakeLists.txt",
            CMAKE(75) + "if(CMAKE_CUDA_ARCHITECTURES LESS 80)\nendif()",
            "--add 90",
            "holds one SM",
            id="one value compared",
        ),
        pytest.param(
            "CMakePresets.json",
            '{"version":3,"configurePresets":[{"cacheVariables":{"CUDA_ARCHS":"52;70"}}]}',
            "--toolkit 13.0",
            "names sm52, sm70",
            id="a preset",
        ),
        pytest.param(
            "CMakePresets.json",
            '{"a": {"CUDA_ARCHS": {"type": "STRING", "value": "52"}}}',
            "--toolkit 13.0",
            "names sm52",
            id="a typed preset",
        ),
        pytest.param(
            "a.sh",
            "for a in 50 75; do nvcc -arch=sm_$a; done",
            "--toolkit 13.0",
            "names sm50,",
            id="a shell loop",
        ),
        pytest.param(
            "a.sh",
            "A=${1:-52}\nnvcc -arch=sm_$A",
            "--toolkit 13.0",
            ":1: this still names sm52",
            id="a shell default",
        ),
        pytest.param(
            "setup.py",
            'for cc in ["60"]:\n  f(f"sm_{cc}")',
            "--toolkit 13.0",
            "names sm60",
            id="a Python loop",
        ),
    ],
)
def test_what_cannot_be_done_safely_is_left_and_named(name, text, flags, said, cli):
    path = put(name, text)
    run = cli(f"bump-arch --build-files {flags}")
    assert (run.status, path.read_text()) == (1, text)
    assert said in run.err


def test_there_is_no_cuda_12_7(cli):
    assert "there is no known toolkit 12.7" in cli("bump-arch --toolkit 12.7").err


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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param(
            "Makefile",
            "$(info sm_50 is slow)\na:\n\t@echo no -arch=sm_50 >&2\n\tprintf 'sm_50'\n",
            id="make",
        ),
        pytest.param(
            "CMakeLists.txt",
            'message(STATUS "sm_50")\nmine(A "the GPU to build for, such as sm_50")',
            id="CMake",
        ),
        pytest.param("build.sh", 'echo "sm_50 is too old" >&2\n', id="shell"),
    ],
)
def test_a_message_is_no_list_and_so_there_is_nothing_to_change(name, text, cli):
    put(name, text)
    status, _, err = cli(f"{MOVE} --add sm120")
    assert status == 0
    assert err.startswith("0 files changed, 0 already right.\nNothing to change")


def test_a_folder_with_no_build_file_is_still_an_error(cli):
    status, _, err = cli(MOVE)
    assert (status, "name a folder that has samples or build files" in err) == (2, True)


def test_with_no_descriptor_an_sm_below_the_list_gets_its_own_reason(cli):
    path = put("Makefile", "SMS ?= 80 86\n")
    status, _, err = cli("bump-arch --build-files --add sm75,sm90")
    assert (status, path.read_text()) == (0, "SMS ?= 80 86 90\n")
    assert "Makefile:1: sm75 was not added, as it is below this list's lowest SM" in err
    assert "policy" not in err
