"""How each kind of build file is read as statements."""

import pytest

import samplesinfo as si
from samplesinfo.builds.readers.cmake_file import CMakeFile
from samplesinfo.builds.readers.makefile import Makefile


def outline(reader):
    return [(each.kind.name, each.name, len(each.branch)) for each in reader.statements()]


def roles(reader, name):
    words = (word for statement in reader.statements() for word in statement.words)
    return [word.role.name for word in words if word.is_reference and word.text == name]


@pytest.mark.parametrize("newline", [pytest.param("\n", id="LF"), pytest.param("\r\n", id="CRLF")])
def test_a_makefile_is_read_as_logical_lines(newline):
    text = (
        "# a comment \\\nA = in the comment\n"
        "export B := 1 \\\n  2\n"
        "ifdef C\n\tD += 3\nelse ifeq ($(E),4)\nall: F = 5\nendif\n"
        "define G\nifdef H\ndefine I\nendef\nendef\n"
        "$(J:.c=.o): k\n\n\telse\n\tL=6 run\n"
        "M = ends in a backslash \\\\\n"
        "else = 7"
    )
    assert outline(Makefile(text.replace("\n", newline).encode())) == [
        ("ASSIGNMENT", "B", 0),
        ("CONDITIONAL", "", 1),
        ("APPEND", "D", 1),
        ("CONDITIONAL", "", 2),
        ("RULE", "all", 2),
        ("CONDITIONAL", "", 0),
        ("DEFINE", "G", 0),
        ("RULE", "$(J:.c=.o)", 0),
        ("RECIPE", "", 0),
        ("RECIPE", "", 0),
        ("ASSIGNMENT", "M", 0),
        ("ASSIGNMENT", "else", 0),
    ]


def test_in_a_makefile_a_hash_starts_a_comment_only_outside_calls_and_quoted_commands():
    reader = Makefile(b"A = $(shell grep '#a' b) \\# # one\nall:\n\techo '# c' d#e # two\n# three")
    assert [reader.text[start:end] for start, end in reader.comments()] == [
        "# one",
        "# two",
        "# three",
    ]


def test_cmake_is_read_as_commands():
    reader = CMakeFile(
        b'#[=[ set(A) ]] ]=]\nSET (B "a\\")\n#" [[)]] c\\) # d)\n)\n'
        b'if((C) AND D)\nlist(APPEND E -Da="b c")\nelse()\nendif()'
    )
    assert outline(reader) == [
        ("ASSIGNMENT", "B", 0),
        ("CONDITIONAL", "", 1),
        ("APPEND", "E", 1),
        ("OTHER", "", 1),
        ("OTHER", "", 0),
    ]
    assert [word.text for word in reader.statement(0).words] == ['"a\\")\n#"', ")", "c\\)"]


@pytest.mark.parametrize(
    ("reader", "text", "role"),
    [
        (Makefile, "B = $(strip ${A})", "ITEM"),
        (Makefile, "B = sm_$(strip $(A))", "PASTED"),
        (Makefile, "B = $(strip $(A))0", "PASTED"),
        (Makefile, "B = $(foreach a,$(A),sm_$(a))", "LOOPED"),
        (Makefile, "B = $(A:%=-gencode code=sm_%)", "LOOPED"),
        (Makefile, "B = sm_$(A:a=)", "PASTED"),
        (Makefile, "B = -arch=$(patsubst %,sm_%,$(A))", "PASTED"),
        (CMakeFile, "list(REMOVE_AT A 0)", "INDEXED"),
        (CMakeFile, "list(GET A 0 B)", "LOOPED"),
        (Makefile, "B = $(word 1,$(A))", "LOOPED"),
        (Makefile, "B = $(word 2,$(A))", "INDEXED"),
        (Makefile, "B = $(shell echo $(A))", "OTHER"),
        (Makefile, "ifeq ($(A),)\nendif", "PROBED"),
        (Makefile, "ifneq '$(A)' '75'\nendif", "COMPARED"),
        (Makefile, "a:\n\t@echo [$(A)]", "PRINTED"),
        (Makefile, "a:\n\t@echo a; run $$A", "OTHER"),
        (Makefile, "a:\n\t@echo $(A) > file", "OTHER"),
        (Makefile, "a:\n\tfor a in $(A); do run; done", "LOOPED"),
        (CMakeFile, 'set(B "${A};1")', "ITEM"),
        (CMakeFile, "set(B sm_${A})", "PASTED"),
        (CMakeFile, 'set_target_properties(a PROPERTIES B "${A}")', "LOOPED"),
        (CMakeFile, "set_target_properties(a PROPERTIES B ${A})", "INDEXED"),
        (CMakeFile, "foreach(a IN LISTS A)\nendforeach()", "LOOPED"),
        (CMakeFile, "foreach(a RANGE ${A})\nendforeach()", "OTHER"),
        (CMakeFile, "list(GET A 1 B)", "INDEXED"),
        (CMakeFile, 'if(A STREQUAL "native")\nendif()', "PROBED"),
        (CMakeFile, 'if(${A} STREQUAL "")\nendif()', "COMPARED"),
        (CMakeFile, "if(80 GREATER A)\nendif()", "COMPARED"),
        (CMakeFile, "mine(A)", "OTHER"),
    ],
)
def test_each_use_of_a_variable_has_a_role(reader, text, role):
    assert roles(reader(text.encode()), "A") == [role]


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        pytest.param(Makefile, "\nifdef A\nifdef B\nendif\n", "has no end", id="no endif"),
        pytest.param(Makefile, "\nendif\n", "never started", id="a stray endif"),
        pytest.param(Makefile, "\nelse\n", "no conditional", id="a stray else"),
        pytest.param(Makefile, "\ndefine A\n\tendef\n", "no endef", id="no endef"),
        pytest.param(Makefile, "\nA = " + "$(strip " * 40, "32 deep", id="deep calls"),
        pytest.param(CMakeFile, '\nset(A "b)\n', "has no end", id="an open quote"),
        pytest.param(CMakeFile, "\n#[[ a\n", "has no end", id="an open comment"),
        pytest.param(
            CMakeFile, "\nset(A (b)\n", "no closing parenthesis", id="an open parenthesis"
        ),
        pytest.param(CMakeFile, "\n@TEMPLATE@\n", "no CMake command", id="a template"),
        pytest.param(
            CMakeFile, "\nif(A)" + "elseif(A)" * 300, "limit of 256", id="too many conditions"
        ),
    ],
)
def test_what_cannot_be_read_has_a_line_and_a_cause(reader, text, cause):
    with pytest.raises(si.ParseError, match=f"line 2: .*{cause}"):
        list(reader(text.encode()).statements())
