"""Which sources define `main()`, and so are programs."""

import pytest

from samplesinfo.tree.sources import programs_among
from tests.support.helpers import (
    put,
)
from tests.support.toolchain import (
    EMPTY_PROGRAM,
)


@pytest.mark.parametrize(
    ("text", "is_program"),
    [
        pytest.param("int\r\nmain(void)\r\n{}", True, id="over two lines"),
        pytest.param(
            "auto main(int n, char **words) -> int try {} catch (...) {}",
            True,
            id="trailing return type",
        ),
        pytest.param(
            "#if A\nvoid f() {\n#else\nvoid f(int) {\n#endif\n}\nchar c = '{';\nint main() {}",
            True,
            id="after unbalanced branches",
        ),
        pytest.param(
            "#define OPEN {\nint main(int n /* count */) // start\n{}",
            True,
            id="after a brace in a macro",
        ),
        pytest.param("// int main() {}\n/* int main() {} */", False, id="in comments"),
        pytest.param(
            'auto a = "int main() {}", b = R"x(\nint main() {}\n)x";', False, id="in strings"
        ),
        pytest.param(
            "auto shader = STRINGIFY(uniform float a; void main() {});", False, id="in a macro call"
        ),
        pytest.param("#ifdef SELF_TEST\nint main() {}\n#endif", False, id="under ifdef"),
        pytest.param("int main(int, char **);\nint domain() {}", False, id="only declared"),
        pytest.param("struct App { int main() {} };\nint Other::main() {}", False, id="a method"),
    ],
)
def test_only_an_unconditional_global_main_makes_a_program(text, is_program):
    put("a.cu", EMPTY_PROGRAM)
    put("b.cu", text)
    assert bool(programs_among(".", ["a.cu", "b.cu"])) == is_program
