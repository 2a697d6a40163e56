"""`new`: what it makes of a folder, its flags and a sibling."""

from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import NAME, git, needs_git, policy, put, sample, sms, snapshot


def test_new_takes_the_folders_name_and_main_file_and_passes_lint(cli):
    put("samplesinfo.toml", 'archs = ["sm90", "sm80"]')
    put("a&b/a&b.cu", "__global__ void kernel() {}")
    put("a&b/src/host.cpp", "int main() {}")
    assert cli("new 'a&b'").status == 0
    entry = si.load(f"a&b/{NAME}", strict=True)
    assert (entry.name, entry.primary_file) == ("a&b", "src/host.cpp")
    assert entry.sm_archs == ["sm80", "sm90"]
    assert si.lint() == []


@pytest.mark.parametrize(
    ("flags", "first", "last"),
    [("--arch 100,80", "sm80", "sm100"), ("--toolkit 11.0", "sm35", "sm80"), ("", "sm75", "sm121")],
)
def test_new_takes_its_sms_from_the_flags(flags, first, last, cli):
    cli(f"new deep/er {flags}")
    archs = si.load(f"deep/er/{NAME}").sm_archs
    assert (archs[0], archs[-1], si.lint()) == (first, last, [])


def test_new_never_overwrites(cli):
    put("a/nsighteclipse.xml", "mine")
    status, _, err = cli("new a")
    assert (status, snapshot()) == (2, {"a/nsighteclipse.xml": b"mine"})
    assert "exists already" in err


def test_new_takes_several_folders_their_build_files_and_a_siblings_settings(cli):
    paths = "<includepaths><path>./</path><path>..\\Common</path></includepaths>"
    sample("old", "<cflags><flag>-O3</flag></cflags>", paths, *sms(50), "<title>Old</title>")
    put("a/Makefile", "ifeq ($(TARGET_ARCH),aarch64)\nSMS ?= 87\nelse\nSMS ?= 80 90\nendif\n")
    put("Common/helper.h", "")
    status, _, err = cli("new old a deep/b --like old")
    a, b = si.load(f"a/{NAME}"), si.load(f"deep/b/{NAME}")
    assert (status, err.count("Created the folder")) == (2, 1)
    assert (a.title, a.cflags, a.sm_archs, b.sm_archs) == (
        "a",
        ["-O3"],
        ["sm80", "sm87", "sm90"],
        ["sm50"],
    )
    assert [each.path for each in (*a.includepaths, *b.includepaths)] == [
        *["./", "..\\Common"],
        *["./", "../../Common"],
    ]
    assert si.lint(select="all") == []


def test_new_copies_a_siblings_policy_only_if_that_admits_its_sms():
    sample("old", *sms(80), policy(from_="8.0"))
    assert si.load(si.new("a", like="old")).supported_sm_architectures.from_ == "sm80"
    assert si.load(si.new("b", like="old", archs="75")).supported_sm_architectures.from_ is None


def test_new_takes_a_descriptors_path_for_its_folder_but_not_an_empty_name(cli):
    assert cli(f"new a/{NAME}").status == 0
    assert si.load(f"a/{NAME}").name == "a"
    assert cli("new ''").status == 2


def test_a_copied_include_path_that_is_gone_is_a_finding_only_where_it_came_from():
    sample("a", "<includepaths><path>../gone</path><path>../there</path></includepaths>", *sms(80))
    put("there/a.h", "")
    warnings = []
    path = si.new("b", like="a", on_warning=warnings.append)
    assert [each.path for each in si.load(path).includepaths] == ["../gone", "../there"]
    assert ["'../gone' is not there" in each.message for each in warnings] == [True]
    assert [Path(each.path).parent.name for each in si.lint(select="all")] == ["a"]


@pytest.mark.parametrize(
    ("source", "type_"),
    [
        pytest.param("int twice(int n) { return 2 * n; }", "lib", id="no main"),
        pytest.param("// Call it from main() {\nint domain(int n) {}", "lib", id="only the word"),
        pytest.param("#ifndef TESTS\nint main() {}\n#endif", "exe", id="under #if"),
        pytest.param("int WINAPI wWinMain(HINSTANCE a) {}", "exe", id="for Windows"),
        pytest.param("BENCHMARK_MAIN();", "exe", id="from a macro"),
    ],
)
def test_sources_are_a_program_only_with_a_main(source, type_):
    put("a/a.cpp", source)
    warnings = []
    assert si.load(si.new("a", on_warning=warnings.append)).type == type_
    assert ["no source has a main()" in each.message for each in warnings] == [True] * (
        type_ == "lib"
    )


def test_what_a_makefile_links_as_a_program_is_one_though_a_library_has_its_main():
    put("a/a.cu", "TEST(Blur, Edges) {}")
    put("a/Makefile", "a: a.cu\n\tnvcc $^ -lgtest_main -o $@\n")
    assert si.load(si.new("a")).type == "exe"


@pytest.mark.parametrize(
    ("line", "lines_named"),
    [
        ("set(CMAKE_CUDA_ARCHITECTURES native)", [2]),
        ('set_property(TARGET a PROPERTY CUDA_ARCHITECTURES "all-major")', [2]),
        ("target_compile_options(a PRIVATE -arch=native)", [2]),
        ("set(CMAKE_CUDA_ARCHITECTURES 80)", []),
        ("add_compile_options(-march=native) # Not -arch=native", []),
    ],
)
def test_a_cmake_file_that_chooses_sms_without_a_list_is_named(line, lines_named):
    put("a/CMakeLists.txt", f"project(a CUDA)\r\n{line}\r\n")
    warnings = []
    si.new("a", on_warning=warnings.append)
    assert [each.line for each in warnings] == lines_named


@needs_git
@pytest.mark.parametrize("makefile", ["", "a:\n\tnvcc *.cu\n"], ids=["alone", "by a wildcard"])
def test_a_source_that_git_ignores_is_not_named(makefile):
    git("init")
    put(".gitignore", "a.cu\n")
    for source in ("a/a.cu", "a/blur.cu"):
        put(source, "int main() {}")
    put("a/Makefile", makefile)
    entry = si.load(si.new("a"))
    assert (entry.primary_file, entry.sources) == ("blur.cu", si.Sources())
