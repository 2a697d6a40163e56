"""Text is spelled so that `cuda_sample` reads it as it was."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samplesinfo.tools.cmake.quoting import KEYWORDS, argument, value
from tests.support.helpers import (
    ROOT,
    must_run,
    put,
)
from tests.support.toolchain import needs_cmake

FUNCTIONS = (ROOT / "samplesinfo/tools/cmake/templates/functions.cmake").read_text("utf-8")
_PIECES = [*" ;$\"'[]\\#(){}<>@%_\n\t\raé", "%3B", "%_", "${A}", "]]", *sorted(KEYWORDS)[:3]]


@pytest.mark.slow
@needs_cmake
@settings(max_examples=settings().max_examples // 2)
@given(
    st.lists(st.lists(st.sampled_from(_PIECES), max_size=5).map("".join), min_size=1, max_size=5)
)
def test_any_text_comes_back_from_cmake_unchanged(texts):
    decoder = re.search(r"function\(_samples_text.*?endfunction\(\)", FUNCTIONS, re.DOTALL)[0]
    script = f"""
        cmake_minimum_required(VERSION 3.20)
        {decoder}
        function(show)
          cmake_parse_arguments(PARSE_ARGV 0 given "" "" "ITEMS;{";".join(KEYWORDS)}")
          foreach(item IN LISTS given_ITEMS)
            _samples_text(text "${{item}}")
            string(HEX "${{text}}" bytes)
            message(STATUS "<${{bytes}}>")
          endforeach()
        endfunction()
        show(ITEMS {" ".join(argument(value(text)) for text in texts)})
    """
    shown = re.findall(r"<(\w*)>", must_run("cmake", "-P", put("show.cmake", script)))
    assert [bytes.fromhex(each).decode() for each in shown] == texts


def test_the_call_and_the_function_know_the_same_keywords():
    declared = re.findall(r"set\((?:options|single|lists) ([^)]*)", FUNCTIONS)
    assert set(" ".join(declared).split()) == KEYWORDS
