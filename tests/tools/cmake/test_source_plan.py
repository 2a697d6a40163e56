"""Which of a folder's sources are compiled."""

import pytest

import samplesinfo as si
from tests.support.helpers import (
    put,
)
from tests.support.toolchain import (
    EMPTY_PROGRAM,
    arguments_of,
    program,
)


def test_an_ignored_name_is_for_src_only_if_the_folder_has_no_such_file():
    for source in ("main.cu", "src/main.cu", "src/draft.cu"):
        put(f"a/{source}", EMPTY_PROGRAM)
    put("a/Makefile", "a: src/main.cu\n\tnvcc $< -o $@\n")
    path = si.new("a")
    put(path, path.read_text().replace("src/draft.cu", "draft.cu"))
    assert arguments_of("a")["SOURCES"] == "src/main.cu"


@pytest.mark.parametrize(
    ("lines", "kept", "left_out"),
    [
        pytest.param(
            ["<primary_file>.\\try.cu</primary_file>"],
            "try.cu",
            "a.cu",
            id="the primary file stays",
        ),
        pytest.param([], "a.cu", "try.cu", id="the one named like the folder stays"),
    ],
)
def test_a_second_main_is_left_out_and_named(lines, kept, left_out, cli):
    program("a", *lines, file="a.cu")
    put("a/try.cu", EMPTY_PROGRAM)
    put("a/kernel.cu", "")
    assert f"'{left_out}' is left out" in cli("cmake").err
    assert set(arguments_of("a")["SOURCES"].split()) == {kept, "kernel.cu"}
