"""A lone `-arch=sm_61`, which is one value."""

import pytest

from tests.support.build_files import CODE, MOVE
from tests.support.helpers import policy, put, sample, sms, snapshot


@pytest.mark.parametrize(
    ("name", "template"),
    [
        pytest.param("Makefile", "a:\n\tnvcc -arch=sm_{} a.cu # -arch=sm_50\n", id="in a recipe"),
        pytest.param("Makefile", "A = -arch \\\r\n  sm_{}\r\n", id="on a continued line"),
        pytest.param(
            "Makefile", "A = --gpu-architecture=compute_{}\n", id="the long name, for PTX"
        ),
        pytest.param(
            "Makefile",
            "ifdef A\nB = -arch=sm_{}\nelse\nB = -arch=sm_80\nendif\n",
            id="one in each branch",
        ),
        pytest.param(
            "Makefile",
            "A = -arch=sm_{}\n$(info add -gencode for more)\n",
            id="gencode in a message",
        ),
        pytest.param(
            "CMakeLists.txt",
            'set(CUDA_NVCC_FLAGS "${{A}} -arch=sm_{} -O2")',
            id="in CMake's quotes",
        ),
        pytest.param("CMakeLists.txt", "list(APPEND A -O2;-arch;sm_{})", id="two CMake items"),
        pytest.param(
            "CMakeLists.txt",
            "add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-arch=sm_{}>)",
            id="in a generator expression",
        ),
        pytest.param(
            "CMakeLists.txt",
            "add_custom_target(a COMMAND ${{CMAKE_CUDA_COMPILER}} -arch=sm_{} a.cu)",
            id="in a CMake command that runs nvcc",
        ),
    ],
)
def test_a_dropped_sm_is_replaced(name, template, cli):
    path = put(name, template.format(61))
    for _ in range(2):
        assert (cli(MOVE).status, path.read_bytes()) == (0, template.format(75).encode())


@pytest.mark.parametrize(
    ("flags", "after", "said"),
    [
        ("--remove 61 --add 90", 90, "1 file changed"),
        ("--add 90", 61, "sm90 was not added, as -arch takes one SM"),
        ("--toolkit 13.0 --add 120", 75, "sm120 was not added, as -arch takes one SM"),
        ("--toolkit 7.5", 61, "needs a newer toolkit"),
    ],
    ids=["swapped", "never a list", "moved but not added to", "too new"],
)
def test_it_follows_the_rules_for_one_value(flags, after, said, cli):
    path = put("Makefile", "A = -arch=sm_61\n")
    assert said in cli(f"bump-arch --build-files {flags}").err
    assert path.read_text() == f"A = -arch=sm_{after}\n"


def test_the_new_sm_suits_the_policy(cli):
    sample("a", *sms(80), policy(from_="8.0"))
    path = put("a/Makefile", "A = -arch=sm_61\n")
    assert (cli(MOVE).status, path.read_text()) == (0, "A = -arch=sm_80\n")


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"Makefile": "include a.mk\nB = -code=$(C)\n"}, id="code in the includer"),
        pytest.param(
            {"b/Makefile": "include ../a.mk\n" + CODE(80)}, id="gencode in another folder"
        ),
        pytest.param(
            {"Makefile": "include a.mk b\n", "b": "B = --gpu-code $(C)\n"},
            id="code in another included file",
        ),
        pytest.param(
            {"Makefile": "include a.mk\nB = $(filter-out -arch=sm_61,$(A))\n"}, id="filtered out"
        ),
        pytest.param({"Makefile": "include a.mk\nexport A\nall:\n\t$(MAKE) -C b\n"}, id="exported"),
        pytest.param({"Makefile": "include a.mk\nall:\n\tmake -C b B=$(A)\n"}, id="handed down"),
    ],
)
def test_a_flag_that_something_depends_on_is_only_reported(files, cli):
    for name, text in {"a.mk": "A = -arch=sm_61\n", **files}.items():
        put(name, text)
    before = snapshot()
    status, _, err = cli(MOVE)
    assert (status, snapshot()) == (1, before)
    assert "a.mk:1: this still names sm61" in err


def test_a_named_file_is_judged_with_the_makefile_beside_it(cli):
    put("Makefile", "include a.mk\nB = -code=$(C)\n")
    path = put("a.mk", "A = -arch=compute_61\n")
    assert (cli(f"{MOVE} a.mk").status, path.read_text()) == (1, "A = -arch=compute_61\n")


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("a:\n\tsed -i 's/-arch=sm_61/-arch=sm_80/' b/Makefile\n", id="sed's pattern"),
        pytest.param("a:\n\tnvcc a.cu && grep -- -arch=sm_61 log\n", id="after nvcc's command"),
        pytest.param("HELP = try -arch=sm_61\n$(info $(HELP))\n", id="a variable that is printed"),
        pytest.param("A = -arch=sm_61,compute_61\n", id="two values"),
    ],
)
def test_a_flag_that_may_not_be_one_for_nvcc_is_only_reported(text, cli):
    path = put("Makefile", text)
    status, _, err = cli(MOVE)
    assert (status, path.read_text()) == (1, text)
    assert "still names sm61" in err


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("add_test(NAME a COMMAND tool -arch=sm_61)", id="a test's argument"),
        pytest.param(
            "execute_process(COMMAND nvcc a.cu COMMAND cuobjdump -arch sm_61 a.out)",
            id="after nvcc's command",
        ),
    ],
)
def test_a_flag_in_another_programs_command_is_only_reported_in_cmake_too(text, cli):
    path = put("CMakeLists.txt", text)
    status, _, err = cli(MOVE)
    assert (status, path.read_text()) == (1, text)
    assert "still names sm61" in err


@pytest.mark.parametrize("echo", ["$(Q)echo", "@/bin/echo", "$(ECHO)"])
def test_a_message_is_neither_edited_nor_reported(echo, cli):
    text = f"help:\n\t{echo} nvcc -arch=sm_61\n"
    path = put("Makefile", text)
    assert (cli(MOVE).status, path.read_text()) == (0, text)


def test_a_code_flag_counts_in_a_file_that_includes_the_makefile(cli):
    path = put("Makefile", "A = -arch=compute_61\n")
    put("a/Makefile", "include ../Makefile\nA += -code=sm_61\n")
    assert (cli(MOVE).status, path.read_text()) == (1, "A = -arch=compute_61\n")


def test_an_sm_with_no_successor_is_reported_once(cli):
    put("Makefile", "A = -arch=sm_121\n")
    assert cli("bump-arch --build-files --remove sm121").err.count("still names sm121") == 1
