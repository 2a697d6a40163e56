"""Hypothesis strategies for values, and for messy documents that hold them."""

from typing import NamedTuple

from hypothesis import assume
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo.arch.change import Change
from samplesinfo.arch.toolkit import KNOWN, Toolkit
from tests.strategies.spelling import ENCODINGS, HABITS, Speller, Style
from tests.support.reference import FIELDS, FLAT_FIELDS

_PIECES = [*"ab <>&\"',:]\t\n\ré€字😀\xa0", "]]>", "&amp;", "-->", "<!--"]

texts = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=5).map("".join)
unpadded = texts.map(str.strip).filter(bool)
words = st.text("ab <&]>é字", min_size=1, max_size=4).map(str.strip).filter(bool)
archs = st.sampled_from([*sorted(KNOWN), si.SmArch("sm130")])
versions = archs.map(lambda arch: arch.base)


def _maybe(values):
    return st.none() | values


def _lists(values):
    return st.lists(values, max_size=4)


def _scopes(topics):
    return _lists(st.builds(si.Scope, level=st.integers(0, 12), topic=topics))


def _envs(halves):
    envs = st.builds(si.Env, arch=_maybe(halves), platform=_maybe(halves))
    return _lists(envs.filter(lambda env: env.arch or env.platform))


_attribute = _maybe(unpadded)
_boolean = _maybe(st.booleans())
_events = _lists(st.builds(si.Event, command=texts, os=_attribute))
_paths = _lists(st.builds(si.SearchPath, path=texts, arch=_attribute, os=_attribute))
_levels = st.sampled_from([None, "basic", "advanced"])

NESTED_VALUES = {
    "name": texts.filter(str.strip),
    **dict.fromkeys(["description", "primary_file", "ptx", "title", "whitepaper"], _maybe(texts)),
    **dict.fromkeys(["additional_preprocessor", "cflags", "cleanextras", "files"], _lists(texts)),
    **dict.fromkeys(["keywords", "qatests", "required_dependencies"], _lists(texts)),
    **dict.fromkeys(["fallback_min_ptx", "nsight_eclipse"], _boolean),
    **dict.fromkeys(["includepaths", "librarypaths"], _paths),
    "compilations": _lists(st.builds(si.StaticLibrary, src=texts, target=_maybe(texts))),
    "cuda_api_list": st.builds(si.CudaApiList, driver=_lists(texts), toolkit=_lists(texts)),
    "devicecompilation": st.sampled_from([None, "whole", "separate"]),
    "keyconcepts": _lists(st.builds(si.Concept, text=texts, level=_levels)),
    "libraries": _lists(st.builds(si.Library, name=texts, framework=_boolean, os=_attribute)),
    "postbuildevent": st.builds(si.PostBuildEvent, event=_events, eventclean=_events),
    "scopes": _scopes(unpadded),
    "sm_archs": st.lists(archs, max_size=6),
    "sources": st.builds(
        si.Sources,
        **dict.fromkeys(["extracompilation", "extraheader", "extranone", "ignore"], _lists(texts)),
    ),
    "supported_envs": st.builds(si.SupportedEnvs, env=_envs(texts), safe=_boolean),
    "supported_sm_architectures": st.builds(
        si.SupportedSmArchitectures,
        exclude=_lists(versions),
        from_=_maybe(versions),
        include=st.sampled_from([[], ["all"]]).map(list) | _lists(versions),
    ),
    "type": st.sampled_from([None, "exe", "dll", "lib"]),
}
assert sorted(NESTED_VALUES) == sorted(FIELDS)

FLAT_VALUES = {field: NESTED_VALUES[field] for field in FLAT_FIELDS} | {
    "keywords": _lists(words),
    "nsight_eclipse": st.sampled_from([None, False]),
    "scopes": _scopes(words),
    "supported_envs": st.builds(si.SupportedEnvs, env=_envs(words)),
}


def values_of(flat):
    return FLAT_VALUES if flat else NESTED_VALUES


@st.composite
def entries(draw, flat=False, having=()):
    values = values_of(flat)
    fields = draw(st.lists(st.sampled_from(list(values)), max_size=8))
    return si.Entry(**{f: draw(values[f]) for f in dict.fromkeys(["name", *having, *fields])})


class Messy(NamedTuple):
    data: bytes
    entry: si.Entry
    flat: bool
    codec: str


@st.composite
def documents(draw, flat=None, having=(), habits=HABITS):
    flat = draw(st.booleans()) if flat is None else flat
    entry = draw(entries(flat, having))
    style = Style(
        draw(st.sampled_from(ENCODINGS)),
        draw(st.sampled_from([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"], [""]])),
        draw(st.sampled_from(["  ", "\t", ""])),
        frozenset(habit for habit in habits if draw(st.booleans())),
        draw(st.integers(0, 1000)),
    )
    return Messy(Speller(style, flat).document(entry), entry, flat, style.codec)


documents_with_archs = documents(having=["sm_archs", "supported_sm_architectures"])


@st.composite
def changes(draw):
    version = draw(st.sampled_from([None, None, "8.0", "11.8", "12.0", "12.9", "13.0"]))
    toolkit = version and Toolkit.from_version(version)
    addable = st.sampled_from(sorted(toolkit.archs)) if toolkit else archs
    add = draw(st.lists(addable, max_size=2, unique_by=lambda arch: arch.removesuffix("f")))
    remove = draw(st.lists(archs.filter(lambda arch: arch not in add), max_size=4, unique=True))
    assume(add or remove or toolkit)
    return Change(tuple(add), tuple(remove), toolkit)


@st.composite
def damaged(draw, originals, scraps):
    """Bytes with a few stretches cut out, doubled or overwritten."""
    data = draw(originals)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.integers(0, 12))
        filling = st.just(data[start:end] * 2) | st.sampled_from(scraps) | st.binary(max_size=3)
        data = data[:start] + draw(filling) + data[end:]
    return data


damaged_documents = damaged(
    documents().map(lambda messy: messy.data),
    [b"", b"<", b"&", b"&x;", b"<a>", b"<a/>", b"]]>", b"<!--", b"<![CDATA[", b"\xff", b"\r", b'"'],
)
