"""`samplesinfo cmake` on samples as people write them: libraries, drafts, flags and odd names."""

import re
import shutil
from pathlib import Path

import pytest

import samplesinfo as si
from samplesinfo.tree.sources import programs_among
from tests.support.helpers import must_run, put, sms
from tests.support.toolchain import (
    EMPTY_PROGRAM,
    build,
    cflags,
    command_for,
    configure,
    needs_toolchain,
    program,
)


def links(*names):
    return f"<libraries>{''.join(f'<library>{name}</library>' for name in names)}</libraries>"


def arguments_of(target):
    """Return the lines of a sample's call, each by its keyword."""
    call = re.search(rf"^cuda_sample\({target}\n(.*?)\)$", si.cmake_lists(), re.M | re.S)[1]
    return dict(line.strip().partition(" ")[::2] for line in call.splitlines())


@needs_toolchain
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


def test_of_libraries_with_one_name_the_nearest_is_linked():
    for week in ("week1", "week2"):
        program(f"{week}/util", "<type>lib</type>")
    program("week2/lab", links("util", "m"))
    assert arguments_of("lab")["SIBLINGS"] == "util-week2"
    assert arguments_of("lab")["LIBRARIES"] == "m"


def test_a_library_is_found_with_lib_before_its_name():
    program("libfilter", "<type>lib</type>")
    program("app", links("filter"))
    assert arguments_of("app")["SIBLINGS"] == "libfilter"


def test_an_ignored_name_is_for_src_only_if_the_folder_has_no_such_file():
    for source in ("main.cu", "src/main.cu", "src/draft.cu"):
        put(f"a/{source}", EMPTY_PROGRAM)
    put("a/Makefile", "a: src/main.cu\n\tnvcc $< -o $@\n")
    path = si.new("a")
    put(path, path.read_text().replace("src/draft.cu", "draft.cu"))
    assert arguments_of("a")["SOURCES"] == "src/main.cu"


def test_libraries_may_link_each_other():
    program("a", "<type>lib</type>", links("b"))
    program("b", "<type>lib</type>", links("a"))
    assert (arguments_of("a")["SIBLINGS"], arguments_of("b")["SIBLINGS"]) == ("b", "a")


@pytest.mark.parametrize(
    ("text", "is_program"),
    [
        ("int\r\nmain(void)\r\n{}", True),
        ("auto main(int n, char **words) -> int try {} catch (...) {}", True),
        ("#if A\nvoid f() {\n#else\nvoid f(int) {\n#endif\n}\nchar c = '{';\nint main() {}", True),
        ("#define OPEN {\nint main(int n /* count */) // start\n{}", True),
        ("// int main() {}\n/* int main() {} */", False),
        ('auto a = "int main() {}", b = R"x(\nint main() {}\n)x";', False),
        ("auto shader = STRINGIFY(uniform float a; void main() {});", False),
        ("#ifdef SELF_TEST\nint main() {}\n#endif", False),
        ("int main(int, char **);\nint domain() {}", False),
        ("struct App { int main() {} };\nint Other::main() {}", False),
    ],
)
def test_which_source_is_a_program(text, is_program):
    put("a.cu", EMPTY_PROGRAM)
    put("b.cu", text)
    assert bool(programs_among(".", ["a.cu", "b.cu"])) == is_program


@pytest.mark.parametrize(
    ("lines", "kept", "left_out"),
    [(["<primary_file>.\\try.cu</primary_file>"], "try.cu", "a.cu"), ([], "a.cu", "try.cu")],
)
def test_a_second_main_is_left_out_and_named(lines, kept, left_out, cli):
    program("a", *lines, file="a.cu")
    put("a/try.cu", EMPTY_PROGRAM)
    put("a/kernel.cu", "")
    assert f"'{left_out}' is left out" in cli("cmake").err
    assert set(arguments_of("a")["SOURCES"].split()) == {kept, "kernel.cu"}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-ltorch -lineinfo", {"LIBRARIES": "torch", "NVCC_FLAGS": "-lineinfo"}),
        ("-lto", {"SEPARABLE": "", "LTO": ""}),
        ("-Xptxas -O0", {"NVCC_FLAGS": "-Xptxas -O0"}),
        ("--optimize 2 -U A,B", {"NVCC_FLAGS": "--optimize 2 -U A,B", "HOST_FLAGS": "-O2 -UA -UB"}),
        ("-isystem=a --system-include b", {"SYSTEM_INCLUDE_PATHS": "a b"}),
        ("--cudart=shared", {"RUNTIME": "shared"}),
        ("-lcudart", {"RUNTIME": "shared"}),
        (
            "-Xcompiler -I.,-DA,-std=c++20",
            {"INCLUDE_PATHS": ".", "DEFINITIONS": "A", "STANDARD": "20"},
        ),
        ("-Xlinker -z,now,-lm", {"LINK_FLAGS": "-Xlinker -z -Xlinker now", "LIBRARIES": "m"}),
        (r"-Xlinker -L -Xlinker a -Xcompiler -Wl\,-Lb", {"LIBRARY_PATHS": "a b"}),
        ("-Xcompiler -iquote,inc", {"INCLUDE_PATHS": "inc"}),
        ("-Xnvlink -w", {"DEVICE_LINK_FLAGS": "-Xnvlink -w"}),
        ("-po maxrregcount=16", {"NVCC_FLAGS": "-po maxrregcount=16"}),
        ("-pg", {"NVCC_FLAGS": "-pg", "HOST_FLAGS": "-pg", "LINK_FLAGS": "-pg"}),
    ],
)
def test_where_a_flag_goes(flags, expected):
    program("a", cflags(flags))
    assert arguments_of("a") == {"FOLDER": "a", "SOURCES": "main.cu", **expected}


@pytest.mark.parametrize("flag", ["-Xlinker --whole-archive", r"-Xcompiler -Wl\,-Bstatic"])
def test_a_linker_flag_that_acts_by_its_place_is_named(flag, cli):
    program("a", cflags(f"{flag} -lm"))
    assert "CMake chooses where the libraries stand" in cli("cmake").err
    assert "LINK_FLAGS" not in arguments_of("a")


def test_an_option_keeps_the_operand_that_is_passed_on_after_it():
    put("a/main.cu", EMPTY_PROGRAM)
    put("a/a.h", "")
    linker = "-Xlinker -rpath -Xlinker /a -Xlinker -rpath -Xlinker /b"
    put("a/Makefile", f"a:\n\tnvcc -Xcompiler -include -Xcompiler a.h {linker} main.cu\n")
    si.new("a")
    assert arguments_of("a")["HOST_FLAGS"] == "-include a.h"
    assert arguments_of("a")["LINK_FLAGS"].endswith(linker)


@needs_toolchain
def test_flags_that_need_more_than_to_be_passed_on(cli):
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


@needs_toolchain
def test_each_sample_compiles_a_source_in_its_own_language(cli):
    put("common/shared.cpp", "#if defined(__CUDACC__) != CUDA\n#error\n#endif\n")
    shared = "<sources><extracompilation>../common/shared.cpp</extracompilation></sources>"
    program("a", cflags("-x cu -DCUDA=1"), shared, file="main.cpp")
    program("b", cflags("-DCUDA=0"), shared, file="MAIN.CU")
    cli("cmake")
    configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    build()
    must_run("build/bin/b")


@needs_toolchain
def test_a_colon_in_a_path_and_names_that_are_keywords(cli):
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
