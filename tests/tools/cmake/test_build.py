"""The generated project builds and runs its samples, with the real CMake and nvcc."""

import re
import shutil
from pathlib import Path

import pytest

import samplesinfo as si
from tests.support.helpers import (
    FIXTURES,
    NAME,
    must_run,
    put,
    sample,
    sms,
    snapshot,
)
from tests.support.toolchain import (
    EMPTY_PROGRAM,
    build,
    cflags,
    command_for,
    configure,
    links,
    needs_toolchain,
    outputs_for,
    program,
)

pytestmark = [pytest.mark.slow, needs_toolchain]

FATBIN_MAGIC = bytes.fromhex("50ed55ba")


@pytest.fixture
def projects(cli):
    shutil.copytree(FIXTURES / "projects", ".", dirs_exist_ok=True)
    must_run("cc", "-c", "common/prebuilt.c")
    must_run("ar", "rc", "common/libprebuilt.a", "prebuilt.o")
    assert cli("cmake").err.splitlines() == [
        f"warning: everyField/{NAME}: includepaths: 'absent' is not there; correct or remove it",
        "CMakeLists.txt: written, with 8 samples.",
    ]


def test_every_field_is_honoured(projects):
    before = snapshot("everyField")
    log = configure("-DCMAKE_BUILD_TYPE=Release")
    assert re.findall("Skipping (.*)", log) == [
        "absentLibrary: not installed: the library no-such-library",
        "elsewhere: it is only for qnx on arm",
    ]
    assert "Samples: 6 to build, 2 skipped" in log
    assert outputs_for("everyField/main.cu") == ["sm_80", "sm_90", "sm_90a", "compute_90"]
    assert outputs_for("limited/main.cu")[:2] == ["compute_86", "sm_86"]
    assert "sm_90" not in outputs_for("limited/main.cu")

    must_run("cmake", "--build", "build", "--parallel", "2")
    tests = must_run("ctest", "--test-dir", "build", "--verbose")

    for last in ("two words", "-n=2"):
        assert (
            f"width 3, extra 4, prebuilt 5, unsigned 1, asserted 1, ptx 1, last <{last}>" in tests
        )
    assert re.search(r"waives \.+\*+Skipped", tests)
    assert re.search(r"flatOne \.+ +Passed", tests)
    assert {"libarchive.a", "libshared.so"} <= {path.name for path in Path("build/lib").iterdir()}
    assert "Total Tests: 2" in must_run("ctest", "--test-dir", "build", "-N", "-L", "CPP11")
    assert snapshot("everyField") == before
    assert Path("build/run/everyField/loaded64.fatbin").read_bytes()[:4] == FATBIN_MAGIC

    must_run("cmake", "--install", "build", "--prefix", "installed")
    assert {"bin/everyField", "share/everyField/loaded64.ptx"} <= set(snapshot("installed"))


def test_chosen_architectures_apply_within_each_policy(projects):
    log = configure("-DCMAKE_CUDA_ARCHITECTURES=20;90-real", detect_cuda=True)
    assert outputs_for("everyField/main.cu") == ["sm_90"]
    assert "Skipping limited: its policy admits none" in log
    configure("-DCMAKE_CUDA_ARCHITECTURES=")
    assert outputs_for("everyField/main.cu")[0] == "sm_80"


def test_awkward_text_stays_text_all_the_way_to_the_program(cli):
    odd = "a;b $(c) ${d} $<e> [f 'g' #h, %3B@é"
    arguments = ["x;y", "[", "", "$<1:z>", "NAME", "TESTS", "back\\", "a b", "%20", "${HOME}"]
    source = (
        '#include <stdio.h>\n#include "found.h"\n'
        'int main(int n, char **a) { puts(TEXT); while (--n) printf("<%s>", *++a); }'
    )
    for folder, ending in ((odd, "cu"), ("all", "cpp")):
        entry = si.Entry(name="all", title=f'{odd}\n)"', additional_preprocessor=[f'TEXT="{odd}"'])
        entry.includepaths = [si.SearchPath(path=f"inc {odd}")]
        entry.qatests = [" ".join(f"'{each}'" for each in arguments)]
        entry.cflags = ['-Xcompiler "-fdebug-prefix-map=[;{=>"']
        put(f"{folder}/{NAME}", si.dumps(entry))
        put(f"{folder}/{odd}.{ending}", source)
        put(f"{folder}/inc {odd}/found.h", "")
    assert cli("cmake").status == 0

    configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    must_run("cmake", "--build", "build")
    tests = must_run("ctest", "--test-dir", "build", "--verbose")

    assert tests.count(f": {odd}\n") == 2
    assert tests.count("".join(f"<{each}>" for each in arguments)) == 2
    assert si.lint(select="build-drift") == []


def test_new_and_then_cmake_gives_a_sample_that_builds(cli, monkeypatch):
    put("saxpy/saxpy.cu", "int main() {}")
    monkeypatch.chdir("saxpy")
    cli("new .")
    cli("cmake")
    assert "project(saxpy " in Path("CMakeLists.txt").read_text("utf-8")
    configure()
    must_run("cmake", "--build", "build")
    must_run("ctest", "--test-dir", "build", "--no-tests=error")


def test_flags_mean_what_they_do_to_nvcc(cli):
    flags = "-Xcompiler -fopenmp -DA=1,B=2 -lm,dl -include first.h"
    sample("a", f"<cflags><flag>{flags}</flag></cflags>", *sms(101))
    put("a/first.h", "#include <omp.h>\n")
    put("a/src/beside.h", "#define C 3\n")
    put(
        "a/src/größe.cpp",
        '#include "beside.h"\nint main() { return A + B - C * !!omp_get_max_threads(); }',
    )
    put("a/kernel.cu", "static_assert(B == 2);\n")
    assert cli("cmake").err.startswith("CMakeLists.txt: written")
    configure()
    assert outputs_for("kernel.cu")[0] in ("sm_101", "sm_110")
    must_run("cmake", "--build", "build")
    must_run("build/bin/a")


def test_a_sample_links_its_siblings_and_gets_their_headers(cli):
    program("z/base", "<type>lib</type>", source="int one() { return 1; }", file="src/base.cu")
    put("z/base/src/base.h", "int one();")
    two = '#include "base.h"\nint two() { return 2 * one(); }'
    program("y/debug", "<type>dll</type>", links("base"), source=two, file="two.cpp")
    put("y/debug/two.h", "int two();")
    main = '#include "two.h"\nint main() { return two() - 2; }'
    program("app", links("debug"), source=main, file="main.cpp")
    program("broken", "<type>lib</type>", links("no-such"))
    program("afterBroken", links("broken"))
    cli("cmake")

    assert "afterBroken: it links broken, which is skipped" in configure(
        "-DCMAKE_CUDA_ARCHITECTURES=80"
    )
    build()
    must_run("cmake", "--install", "build", "--prefix", "installed")
    shutil.rmtree("build")
    must_run("installed/bin/app")


def test_flags_that_change_the_link_or_the_language_are_honoured(cli):
    calls_runtime = "__global__ void k(int *n) { cudaGetDeviceCount(n); }\n" + EMPTY_PROGRAM
    program("ewp", cflags("-ewp"), source=calls_runtime)
    program("lto", cflags("-lto"), source=calls_runtime)
    program(
        "allCuda", cflags("-x cu"), source="__global__ void k() {}\n" + EMPTY_PROGRAM, file="a.cpp"
    )
    version = "#include <cuda_runtime.h>\nint main() { int v; return cudaRuntimeGetVersion(&v); }"
    program("shared", cflags("-cudart shared"), source=version, file="version.cpp")
    program(
        "host",
        cflags(r"--options-file more -Xcompiler --coverage,-Wl\,--defsym=given=0"),
        source="#include <x.h>\n" + EMPTY_PROGRAM,
        file="host.cpp",
    )
    put("host/more", "\ufeff-isystem inc\r\n-optf more -DA=1\r\n")
    put("host/inc/x.h", "static_assert(A == 1);")
    assert "warning" not in cli("cmake").err

    configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    build()
    assert "-isystem" in command_for("host.cpp")
    assert b"given" in Path("build/bin/host").read_bytes()
    assert b"libcudart.so" in Path("build/bin/shared").read_bytes()
    assert b"libcudart.so" not in Path("build/bin/ewp").read_bytes()


def test_each_sample_compiles_a_source_in_its_own_language(cli):
    put("common/shared.cpp", "#if defined(__CUDACC__) != CUDA\n#error\n#endif\n")
    shared = "<sources><extracompilation>../common/shared.cpp</extracompilation></sources>"
    program("a", cflags("-x cu -DCUDA=1"), shared, file="main.cpp")
    program("b", cflags("-DCUDA=0"), shared, file="MAIN.CU")
    cli("cmake")
    configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    build()
    must_run("build/bin/b")


def test_a_path_may_have_a_colon_and_a_name_may_be_a_keyword(cli):
    names = ["NAME", "PROPERTIES", "TARGETS", "STATIC", "WIN32", "OFF", "0", "dl", "RUNTIME", "NOT"]
    for name in names:
        program(f"Lab: intro/{name}", file="main.c")
    program("b:/PRIVATE", "<type>lib</type>", source="int zero() { return 0; }", file="zero.c")
    program(
        "c",
        links("PRIVATE"),
        *sms(80),
        source='extern "C" int zero();\nint main() { return zero(); }',
    )
    cli("cmake")
    configure()
    build()
    must_run("cmake", "--install", "build", "--prefix", "installed")
    assert {path.name for path in Path("installed/bin").iterdir()} == {*names, "c"}
    assert must_run("ctest", "--test-dir", "build").count(" Passed ") == 11
