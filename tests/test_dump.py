"""`dump`: the editing rules of docs/guarantees.md, each with its exact bytes."""

import copy
import dataclasses
import enum
import pickle

import pytest

import samplesinfo as si
from tests.support.helpers import FIXTURES, NAME, policy, put, sms, xml

FLAT = "<gcc-compiler>-O2</gcc-compiler>"


def edited(data, **values):
    entry = si.loads(data)
    for field, value in values.items():
        setattr(entry, field, value)
    result = si.dumps(entry)
    assert si.loads(result) == entry
    return result


def keywords(*items):
    return ["<keywords>", *(f"  {item}" for item in items), "</keywords>"]


def word(text):
    return f"<keyword>{text}</keyword>"


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("<title  >a</title >", "b", "<title  >b</title >"),
        ("<title> a </title>", "b", "<title> b </title>"),
        ("<title>a</title>", "<&>", "<title>&lt;&amp;&gt;</title>"),
        ("<title>a</title>", " b\r", "<title>&#32;b&#13;</title>"),
        ("<title>a</title>", "\xa0b\xa0", "<title>\xa0b\xa0</title>"),
        ("<title>a<!-- x --> </title>", "b", "<title>b<!-- x --> </title>"),
        ("<title/>", "b", "<title>b</title>"),
        ("<title><!-- x --></title>", "b", "<title>b<!-- x --></title>"),
        ("<title>a<!-- x -->a<b/>a</title>", "c", "<title>c<!-- x --><b/></title>"),
        ("<title><![CDATA[a]]></title>", "<&>", "<title><![CDATA[<&>]]></title>"),
        ("<title><![CDATA[]]></title>", "b", "<title><![CDATA[b]]></title>"),
        ("<title><![CDATA[a]]></title>", "]]>", "<title><![CDATA[]]]]><![CDATA[>]]></title>"),
        ("<title><![CDATA[a]]>b</title>", "c", "<title><![CDATA[c]]></title>"),
        ("<title>a<![CDATA[b]]></title>", "c", "<title>c</title>"),
    ],
)
def test_a_changed_value_keeps_its_form(before, value, after):
    assert edited(xml(before), title=value) == xml(after)


def test_a_character_that_the_encoding_lacks_becomes_a_reference():
    prolog = b'<?xml version="1.0" encoding="ISO-8859-1"?>'
    data = prolog + xml("<description><![CDATA[a]]></description>", "<title>a</title>")
    result = edited(data, title="é€", description="é€")
    assert b"<title>\xe9&#8364;</title>" in result
    assert b"<![CDATA[\xe9]]>&#8364;<![CDATA[]]>" in result


@pytest.mark.parametrize(
    ("before", "parts", "after"),
    [
        (" os = 'a' ", {"os": "b'\n\""}, " os = 'b&apos;&#10;\"' "),
        (" os='a' x='1'", {}, " x='1'"),
        (" os='a'", {"os": "a", "framework": True}, " os='a' framework='true'"),
        (' framework="1"', {"os": "b", "framework": True}, ' framework="1" os="b"'),
    ],
)
def test_an_attribute_keeps_its_quotes_and_neighbours(before, parts, after):
    line = "<libraries><library{}>&#109;</library></libraries>"
    libraries = [si.Library(name="m", **parts)]
    assert edited(xml(line.format(before)), libraries=libraries) == xml(line.format(after))


def test_a_record_gains_and_loses_children_in_order():
    line = "<supported_envs><env>{}</env></supported_envs>"
    envs = si.SupportedEnvs(env=[si.Env(arch="arm", platform="qnx")])
    result = edited(xml(line.format("<platform>qnx</platform>")), supported_envs=envs)
    assert result == xml(line.format("<arch>arm</arch><platform>qnx</platform>"))
    envs = si.SupportedEnvs(env=[si.Env(arch="arm")])
    assert edited(result, supported_envs=envs) == xml(line.format("<arch>arm</arch>"))


def test_a_new_item_copies_its_neighbours_indent_and_line_ending():
    data = b"<entry>\n  <name>a</name>\n\t<sm-arch>sm80</sm-arch> <!-- x -->\r\n</entry>"
    expected = data.replace(b"\r\n", b"\r\n\t<sm-arch>sm90</sm-arch>\r\n")
    assert edited(data, sm_archs=["sm80", "sm90"]) == expected


def test_new_lines_end_as_the_line_that_they_are_put_beside():
    data = b"<entry>\r  <name>a</name>\r\t<sm-arch>sm80</sm-arch>\r\n  <title>t</title>\n</entry>"
    assert edited(data, sm_archs=["sm50", "sm80", "sm90"], description="a\nb") == (
        b"<entry>\r  <name>a</name>\r  <description><![CDATA[a\rb]]></description>\r"
        + b"".join(b"\t<sm-arch>sm%d</sm-arch>\r\n" % number for number in (50, 80, 90))
        + b"  <title>t</title>\n</entry>"
    )


def test_a_file_on_one_line_stays_on_one_line():
    data = b"<entry><name>a</name><files/></entry>\n"
    assert edited(data, files=["f"], keywords=["k"]) == data.replace(
        b"<files/>", b"<files><file>f</file></files><keywords><keyword>k</keyword></keywords>"
    )


@pytest.mark.parametrize(
    "empty", [[], ["<keywords/>"], ["<keywords></keywords>"], ["<keywords>", "</keywords>"]]
)
def test_appending_works_on_any_empty_container(empty):
    around = ["<files/>"], ["<title>t</title>"]
    result = edited(xml(*around[0], *empty, *around[1]), keywords=["a"])
    assert result == xml(*around[0], *keywords(word("a")), *around[1])


def test_new_elements_follow_the_files_own_indent():
    data = b"<entry>\r\n\t<name>a</name>\r\n</entry>"
    assert edited(data, type="exe", keywords=["k"]) == data.replace(
        b"</entry>",
        b"\t<keywords>\r\n\t\t<keyword>k</keyword>\r\n\t</keywords>\r\n\t<type>exe</type>\r\n</entry>",
    )


def test_a_new_element_of_a_flat_file_goes_before_type_or_else_last():
    new = "<primary-file>a.cu</primary-file>"
    assert edited(xml(FLAT, *sms(50)), primary_file="a.cu") == xml(FLAT, *sms(50), new)
    exe = "<type>exe</type>"
    assert edited(xml(exe, FLAT), primary_file="a.cu") == xml(new, exe, FLAT)


@pytest.mark.parametrize(
    ("before", "arch", "after"),
    [
        (sms(80, 100), "sm90a", sms(80, "90a", 100)),
        (sms(80, 50, 100), "sm60", sms(80, 50, 60, 100)),
        (sms(80, 50, 100), "sm90", sms(80, 90, 50, 100)),
        (["<!-- GPUs -->", *sms(80)], "sm50", ["<!-- GPUs -->", *sms(50, 80)]),
        (["<sm-arch/>", *sms(80)], "sm50", ["<sm-arch/>", *sms(50, 80)]),
        (["<sm-arch/>"], "sm50", ["<sm-arch/>", *sms(50)]),
        ([" ".join(sms(50, 80))], "sm60", [" ".join(sms(50, 60, 80))]),
        ([f"<a/> {sms(80)[0]}"], "sm50", [" ".join(["<a/>", *sms(50, 80)])]),
        ([f"<!---a--> {sms(80)[0]}"], "sm50", [*sms(50), f"<!---a--> {sms(80)[0]}"]),
        ([f"<!-- a\n-->{sms(80)[0]}"], "sm50", ["".join(["<!-- a\n-->", *sms(50, 80)])]),
    ],
)
def test_a_new_sm_follows_the_nearest_smaller_one(before, arch, after):
    entry = si.loads(xml(*before))
    assert entry.add_arch(arch)
    assert not entry.add_arch(arch)
    assert si.dumps(entry) == xml(*after)


def test_a_removed_item_takes_its_line_and_the_comment_on_it():
    before = keywords("<!-- own line -->", f"<!-- a --> {word('a')} <!-- b -->", word("b"))
    assert edited(xml(*before), keywords=["b"]) == xml(*keywords("<!-- own line -->", word("b")))


def test_a_removed_item_leaves_a_line_that_holds_another():
    before = xml(" ".join(sms(50, 60, 70)))
    assert edited(before, sm_archs=["sm60"]) == xml(*sms(60))
    assert edited(before, sm_archs=[]) == xml()


def test_a_new_list_changes_only_the_items_that_differ():
    odd_a, odd_c = "<keyword >&#97;</keyword>", "<keyword><![CDATA[c]]></keyword> <!-- c -->"
    before = xml(*keywords(odd_a, word("b") + " <!-- b -->", odd_c))
    renamed = xml(*keywords(odd_a, word("B") + " <!-- b -->", odd_c, word("d")))
    assert edited(before, keywords=["a", "B", "c", "d"]) == renamed
    assert edited(before, keywords=["c", "a"]) == xml(*keywords(odd_c, odd_a))


def test_a_moved_item_takes_the_comments_on_both_its_sides():
    noted = f"<!-- before --> {word('a')} <!-- after -->"
    before = xml(*keywords(noted, word("b"), word("c")))
    assert edited(before, keywords=["b", "c", "a"]) == xml(*keywords(word("b"), word("c"), noted))


def test_a_container_that_was_saved_stays():
    assert edited(edited(xml(), keywords=["a"]), keywords=[]) == xml(*keywords())


@pytest.mark.parametrize(
    ("before", "values", "after"),
    [
        ("a,b,  c", ["a", "B", "c"], "a,B,  c"),
        ("a, b", ["a", "b", "<"], "a, b, &lt;"),
        ("a,b,  c", ["b", "c"], "b,  c"),
        ("a,b,", ["z", "a"], "z,a,"),
        ("<![CDATA[a]]>", ["a", "&"], "<![CDATA[a,&]]>"),
    ],
)
def test_a_comma_list_changes_word_by_word(before, values, after):
    line = "<keywords>{}</keywords>"
    assert edited(xml(line.format(before)), keywords=values) == xml(line.format(after))


def test_a_word_that_stepped_out_of_cdata_leaves_no_trace():
    data = b'<?xml version="1.0" encoding="US-ASCII"?>' + xml(
        "<keywords><![CDATA[a,b]]></keywords>"
    )
    assert edited(edited(data, keywords=["a", "é", "b"]), keywords=["a", "b"]) == data


def test_an_edit_that_would_tip_a_mixed_file_into_the_other_layout_is_an_error():
    data = xml("<keywords>a</keywords>", "<keyconcepts>b</keyconcepts>", "<libraries/>")
    with pytest.raises(si.ValidationError, match="mixes both layouts"):
        edited(data, keywords=[])


def test_a_flat_policy_is_written_where_the_file_has_it():
    limits = si.SupportedSmArchitectures(from_="sm35")
    minspec = "<minspec>{}</minspec>".format
    result = edited(xml(minspec("GeForce 8")), supported_sm_architectures=limits)
    assert result == xml(minspec("SM 3.5"))
    result = edited(xml(FLAT, policy(from_="2.0")), supported_sm_architectures=limits)
    assert result == xml(FLAT, policy(from_="3.5"))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"keywords": ["a,b"]}, "keywords: .* comma list, which cannot hold 'a,b'"),
        ({"supported_envs": si.SupportedEnvs(env=[si.Env(platform="a:b")])}, "cannot hold"),
        ({"cflags": ["-O2"]}, "cflags: the flat layout has no place"),
    ],
)
def test_what_the_flat_layout_cannot_hold_is_an_error(values, message):
    with pytest.raises(si.ValidationError, match=message):
        edited(xml(FLAT), **values)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"name": None}, "name: expected text"),
        ({"title": ""}, "title: empty text"),
        ({"title": "a\0"}, "title: XML cannot hold"),
        ({"title": "\ud800"}, "title: XML cannot hold"),
        ({"type": "EXE"}, "type: 'EXE' is not allowed here; write 'exe'"),
        ({"nsight_eclipse": "yes"}, "nsight_eclipse: expected True or False"),
        ({"keywords": "abc"}, "keywords: expected a list"),
        ({"keywords": ["a", 3]}, r"keywords\[1\]: expected text"),
        ({"sm_archs": ["fast"]}, r"sm_archs\[0\]: 'fast' is not an SM"),
        ({"libraries": ["m"]}, r"libraries\[0\]: expected a Library"),
        ({"libraries": [si.Library(name="m", os=" a")]}, r"libraries\[0\].os: .*padding"),
        ({"keyconcepts": [si.Concept(text="a", level="hard")]}, r"keyconcepts\[0\].level: 'hard'"),
        ({"scopes": [si.Scope(level=-1, topic="a")]}, r"scopes\[0\]: .* not a scope"),
        ({"scopes": [si.Scope(level="1", topic="a")]}, r"scopes\[0\]: .* whole level"),
        ({"scopes": [si.Scope(level=1, topic=" a")]}, r"scopes\[0\]: .* padded"),
        ({"sources": None}, "sources: expected a Sources"),
        ({"description": "x" * 2**22}, "limit of 4 MiB"),
    ],
)
def test_dump_names_the_field_that_fails_and_writes_nothing(values, message):
    path = put(NAME, xml())
    with pytest.raises(si.ValidationError, match=message) as caught:
        si.dump(dataclasses.replace(si.load(path), **values), path)
    assert caught.value.path == NAME
    assert path.read_bytes() == xml()


def test_a_plain_string_in_any_spelling_stands_for_an_sm():
    data = xml("<sm-arch>SM_80</sm-arch>", policy(from_="80"))
    entry = si.loads(data)
    entry.sm_archs = ["8.0", "compute_90"]
    entry.supported_sm_architectures.from_ = "8.0"
    assert si.dumps(entry) == xml("<sm-arch>SM_80</sm-arch>", *sms(90), policy(from_="80"))


@pytest.mark.parametrize(
    "clone",
    [
        copy.copy,
        copy.deepcopy,
        dataclasses.replace,
        *(lambda e, n=n: pickle.loads(pickle.dumps(e, n)) for n in range(6)),
    ],
)
def test_a_copy_stays_lossless(clone):
    data = (FIXTURES / "valid/comments.xml").read_bytes()
    entry = si.loads(data)
    entry.name = "other"
    assert si.dumps(clone(entry)) == data.replace(b"demo", b"other")
    assert "_origin" not in repr(entry)


def test_a_change_inside_an_item_is_noticed():
    data = (FIXTURES / "valid/every-element.xml").read_bytes()
    entry = si.loads(data)
    entry.keyconcepts[0].level = "basic"
    entry.scopes[0].level = 4
    assert si.dumps(entry) == data.replace(b"advanced", b"basic").replace(b"3:Lin", b"4:Lin")
    assert si.loads(data).scopes[0].level == 3, "entries share no mutable value"


def test_a_member_of_a_text_enum_is_written_as_its_text():
    word = enum.Enum("Word", {"SM": "sm90", "KIND": "exe", "TEXT": "alpha"}, type=str)

    def entry(sm, kind, text):
        made = si.Entry(name=text, type=kind, sm_archs=[sm], scopes=[si.Scope(level=1, topic=text)])
        made.libraries.append(si.Library(name=text, os=text))
        made.supported_sm_architectures.include.append(sm)
        assert made.supported_sm_architectures.admits(sm)
        return made

    members, texts = entry(*word), entry("sm90", "exe", "alpha")
    assert si.dumps(members) == si.dumps(texts)
    assert repr(members.to_dict()) == repr(texts.to_dict())


def test_swapped_arguments_are_a_type_error():
    with pytest.raises(TypeError, match=r"dump\(entry, target\) takes an Entry first"):
        si.dump(NAME, si.loads(xml()))


def test_a_minspec_is_heeded_in_a_nested_file_too():
    nested = ["<libraries/>", "<scopes/>"]
    entry = si.loads(xml("<minspec>SM 7.0</minspec>", *nested))
    assert not entry.add_arch("sm50")
    entry.supported_sm_architectures.from_ = "8.0"
    assert si.dumps(entry) == xml("<minspec>SM 8.0</minspec>", *nested)


def test_repeated_lists_of_a_flat_file_are_read_as_one():
    files = "<files><file>{}</file></files>".format
    data = xml(FLAT, files("a"), "<keywords>a,b</keywords>", files("b"), "<keywords>c</keywords>")
    entry = si.loads(data, strict=True)
    assert (entry.files, entry.keywords) == (["a", "b"], ["a", "b", "c"])
    assert edited(data, keywords=["b", "c", "d"]) == data.replace(b"a,b", b"b").replace(
        b">c", b">c,d"
    )


def test_keyword_elements_are_read_in_a_flat_file_too():
    data = xml(FLAT, "<video/>", *keywords(word("a")))
    assert edited(data, keywords=["a", "b"]) == xml(
        FLAT, "<video/>", *keywords(word("a"), word("b"))
    )


def test_an_edit_may_join_two_stretches_of_stray_text():
    entry = si.loads(xml("<minspec>SM 2.0</minspec>", "one", "<sm-arch>sm50</sm-arch>", "two"))
    entry.sm_archs = []
    assert si.dumps(entry) == xml("<minspec>SM 2.0</minspec>", "one", "two")


def test_an_edit_that_would_join_text_into_the_end_of_cdata_is_refused():
    entry = si.loads(xml("]]<sm-arch>sm80</sm-arch>>"))
    entry.remove_arch("sm80")
    with pytest.raises(si.ValidationError, match="line 3: the edit would join text into ']]>'"):
        si.dumps(entry)
