"""`new`: what it makes of a folder, its flags and a sibling."""

import pytest

import samplesinfo as si
from tests.support.helpers import NAME, policy, put, sample, sms, snapshot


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
