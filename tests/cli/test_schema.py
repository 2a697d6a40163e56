"""`samplesinfo schema`."""

import pytest

from tests.support.helpers import (
    ROOT,
)


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        pytest.param("", "SamplesInfo.xsd", id="XSD"),
        pytest.param("--dtd", "SamplesInfo.dtd", id="DTD"),
        pytest.param("--layout flat", "SamplesInfoFlat.xsd", id="flat XSD"),
    ],
)
def test_schema_prints_the_file(flags, name, cli):
    assert cli(f"schema {flags}") == (0, (ROOT / "schemas" / name).read_text("utf-8"), "")
