"""An ambiguous content model is refused, and no other is."""

import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplesinfo as si
from tests.support.helpers import put

_MARKS = st.sampled_from(["", "?", "*", "+"])


@st.composite
def _models_with_repeated_names(draw, depth):
    inner = _models_with_repeated_names(depth - 1) if depth else st.nothing()
    leaves = st.builds("{}{}".format, st.sampled_from("abc"), _MARKS)
    members = draw(st.lists(leaves | inner, min_size=1, max_size=3))
    return f"({draw(st.sampled_from(',|')).join(members)}){draw(_MARKS)}"


def _is_ambiguous(model):
    """Decide by the definition: after the same children, one name matches at two places."""
    names = re.findall("[abc]", model)
    places = iter(string.ascii_uppercase + string.digits)
    marked = re.sub("[abc]", lambda _: next(places), model).replace(",", "")
    name_at = dict(zip(re.findall(r"\w", marked), names, strict=True))
    # In this pattern, the end of the text can stand for any place, so it matches each prefix.
    is_prefix = re.compile(re.sub(r"\w", r"(?:\g<0>|$)", marked)).fullmatch
    waiting, seen = [""], set()
    while waiting:
        prefix = waiting.pop(0)
        following = [place for place in name_at if is_prefix(prefix + place)]
        if len({name_at[place] for place in following}) < len(following):
            return True
        waiting += [prefix + place for place in following if place not in seen]
        seen.update(following)
    return False


@given(_models_with_repeated_names(depth=1))
def test_a_model_is_refused_exactly_if_it_is_ambiguous(model):
    dtd = put("a.dtd", f"<!ELEMENT r {model}>")
    if _is_ambiguous(model):
        with pytest.raises(si.ValidationError, match="<r> is ambiguous"):
            si.dtd2xsd(dtd)
    else:
        si.dtd2xsd(dtd)
