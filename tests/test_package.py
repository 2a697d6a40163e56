"""Each name that the package exports is there, is explained and has a type."""

import sys

import pytest

import samplesinfo as si
from tests.support.helpers import (
    FIXTURES,
    ROOT,
    must_run,
)


def test_every_public_name_exists():
    assert all(getattr(si, name).__name__ == name for name in si.__all__)
    assert set(si.__all__) <= set(dir(si))
    assert not hasattr(si, "Place")


def test_every_public_name_and_field_is_explained():
    for name in si.__all__:
        value = getattr(si, name)
        doc = vars(value).get("__doc__") if isinstance(value, type) else value.__doc__
        assert doc, name
        assert not doc.startswith(f"{name}("), "that is the default of a dataclass or tuple"
    assert all(f"{field}: " in si.Entry.__doc__ for field in si.Entry(name="a").to_dict())


@pytest.mark.slow
def test_a_users_script_passes_strict_type_checking(tmp_path):
    pytest.importorskip("mypy", reason="mypy is absent")
    script, cache = FIXTURES / "typed_user.py", f"--cache-dir={tmp_path}"
    must_run(sys.executable, "-m", "mypy", "--strict", cache, script, cwd=ROOT)
