"""`Entry` and its parts as Python objects."""

import pytest

import samplesinfo as si


@pytest.mark.parametrize(
    ("plain", "message"),
    [
        ({}, "name: a value is required"),
        ({"name": "a", "titel": "b"}, "did you mean 'title'"),
        ({"name": "a", "keywords": "b"}, "keywords: expected a list"),
        ({"name": "a", "type": "app"}, "type: expected 'exe' or"),
        ({"name": "a", "sm_archs": ["x"]}, r"sm_archs\[0\]: 'x' is not an SM"),
        ({"name": "a", "scopes": [{"level": True, "topic": "b"}]}, r"scopes\[0\].level: expected"),
        ({"name": "a", "sources": []}, "sources: expected an object"),
    ],
)
def test_from_dict_names_the_field_that_is_wrong(plain, message):
    with pytest.raises(si.ValidationError, match=message):
        si.Entry.from_dict(plain)
