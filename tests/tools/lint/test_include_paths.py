"""Include paths that are gone, and those that only the Makefile has."""

import samplesinfo as si
from tests.support.helpers import NAME, put, sample, sms
from tests.support.toolchain import cflags

RULE = "demo: demo.cu\n\tnvcc $(F) $< -o $@\n"


def paths(*items):
    return f"<includepaths>{''.join(items)}</includepaths>"


def test_missing_file_covers_ptx_and_the_include_paths_that_are_for_every_system():
    lines = ["<path>./</path>", "<path>gone</path>", "<path>..\\..\\Common\\</path>"]
    left_alone = ["<path os='Windows'>a</path>", "<path arch='arm'>b</path>", "<path>/opt/c</path>"]
    path = sample("demo", paths(*lines, *left_alone, "<path>$(SDK)</path>"), "<ptx>Kernel</ptx>")
    for file in ("demo/kernel.cu", "Common/a.h", "demo/data/gone"):
        put(file, "")
    [finding] = si.lint(select="missing-file", fix=True)
    assert finding.message.startswith("<path> names 'gone', which is not there; add the folder")
    entry = si.load(path)
    assert (entry.ptx, entry.includepaths[2].path) == ("kernel", "..\\Common")


def test_build_drift_adds_an_include_path_that_only_the_makefile_has():
    path = sample("demo", paths("<path>.\\listed\\</path>"), cflags("-Iflagged"), *sms(80))
    for file in ("demo.cu", "inc/a.h", "listed/a.h", "flagged/a.h", "mac/a.h"):
        put(f"demo/{file}", "")
    put("demo/paths.mk", "F = -I. -Ilisted -I../demo/flagged $(addprefix -I,inc gone)\n")
    makefile = put("demo/Makefile", "include paths.mk\nifdef MAC\nF += -Imac\nendif\n" + RULE)
    before = makefile.read_bytes()
    assert si.lint() == []
    assert [each.fixable for each in si.lint(select="build-drift")] == [True, False]

    [finding] = si.lint(select="build-drift", fix=True)
    assert "'gone', which the descriptor lacks, and which is not there" in finding.message
    assert [each.path for each in si.load(path).includepaths] == [".\\listed\\", "inc"]
    assert si.lint(select="build-drift", add_ignore=True) == si.lint(select="all") == []
    assert makefile.read_bytes() == before


def test_build_drift_adds_it_in_the_flat_layout_too():
    path = put(f"demo/{NAME}", "<entry>\n<name>A</name>\n<minspec>SM 2.0</minspec>\n</entry>\n")
    put("demo/inc/a.h", "")
    put("demo/Makefile", "F = -Iinc\n" + RULE)
    assert si.lint(select="build-drift", fix=True) == []
    assert b"<include-path>inc</include-path>" in path.read_bytes()


def test_build_drift_adds_no_include_path_from_a_branch_that_is_only_a_guess():
    sample("demo", *sms(80))
    for file in ("demo.cu", "inc/a.h"):
        put(f"demo/{file}", "")
    put("demo/Makefile", "ifneq ($(shell ./probe),a)\nF = -Iinc\nendif\n" + RULE)
    assert [each.fixable for each in si.lint(select="build-drift")] == [False]
