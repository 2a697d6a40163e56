"""Merging three versions of a descriptor."""

import pytest

import samplesinfo as si
from tests.support.helpers import policy, sms, xml


def box(tag, item, *texts):
    return [f"<{tag}>", *(f"  <{item}>{text}</{item}>" for text in texts), f"</{tag}>"]


def flags(text):
    return box("cflags", "flag", *text.split())


def included(*versions):
    return box("supported_sm_architectures", "include", *versions)


def library(attributes="", name="m"):
    return ["<libraries>", f"  <library{attributes}>{name}</library>", "</libraries>"]


FLAT = "<nvcc-compiler>-O2</nvcc-compiler>"
NO_LIBRARY = ["<libraries>", "</libraries>"]
SM70, SM80, SM90 = sms(70, 80, 90)

# The base, ours, theirs, and the result.
CLEAN = {
    "SMs go in order": (sms(70, 80), sms(70, 80, 120), sms(80, 100), sms(80, 100, 120)),
    "the same addition": (sms(80), sms(80, 86, 90), sms(80, 90), sms(80, 86, 90)),
    "an unsorted list stays so": (
        sms(80, 70),
        sms(80, 90, 70),
        sms(80, 70, 75),
        sms(80, 90, 70, 75),
    ),
    "one SM is no edit of another": (sms(70), sms(75), sms(80), sms(75, 80)),
    "each side's order": (flags("-a"), flags("-x -a -y"), flags("-a -z -y"), flags("-x -a -z -y")),
    "a move and an addition": (
        flags("-a -b"),
        flags("-b -a"),
        flags("-a -b -c"),
        flags("-b -a -c"),
    ),
    "a flag and its argument": (
        flags("-g"),
        flags("-g -Xcompiler -Wall"),
        flags("-g -Xcompiler -fPIC"),
        flags("-g -Xcompiler -Wall -Xcompiler -fPIC"),
    ),
    "two such flags go": (
        flags("-g -I a -I b"),
        flags("-g -I a"),
        flags("-g -I b"),
        flags("-g"),
    ),
    "an edit and an addition give the same": (
        flags("-a -b"),
        flags("-c -b"),
        flags("-a -b -c"),
        flags("-c -b"),
    ),
    "two parts of an item": (
        library(),
        library(' os="linux"'),
        library(' framework="true"'),
        library(' os="linux" framework="true"'),
    ),
    "a new name and an unknown attribute": (
        library(),
        library(name="dl"),
        library(" why='sin'"),
        library(" why='sin'", "dl"),
    ),
    "a container goes, and gains an item": (flags("-a"), [], flags("-a -b"), flags("-b")),
    "a comment on a removed item": (
        [SM70, SM80],
        [SM80],
        [f"{SM70} <!-- rig -->", SM80],
        ["<!-- rig -->", SM80],
    ),
    "an old comment goes with its item": (
        [f"{SM70} <!-- rig -->", SM80],
        [SM80],
        [f"{SM70} <!-- rig -->", SM80, SM90],
        [SM80, SM90],
    ),
    "a comment stays on its line": (
        [SM70, SM80],
        [SM70, "<!-- Ampere -->", SM80],
        [f"{SM70} <!-- rig -->", SM80],
        [f"{SM70} <!-- rig -->", "<!-- Ampere -->", SM80],
    ),
    "equal comments on two items": (
        [SM70, SM80],
        ["<!-- try -->", SM70, SM80],
        [SM70, "<!-- try -->", SM80],
        ["<!-- try -->", SM70, "<!-- try -->", SM80],
    ),
    "unknown elements": (
        ["<own><a>1</a><b>1</b></own>"],
        ["<own><a>2</a><b>1</b></own>", "<x/>"],
        ["<own><a>1</a><b>2</b></own>", "<y/>"],
        ["<own><a>2</a><b>2</b></own>", "<x/>", "<y/>"],
    ),
    "one value in two spellings": (
        [],
        ["<type>EXE</type>"],
        ["<type>exe</type>"],
        ["<type>EXE</type>"],
    ),
    "one field added in two places": (
        [SM70],
        ["<title>T</title>", SM70],
        [SM70, SM80, "<title>T</title>"],
        ["<title>T</title>", SM70, SM80],
    ),
    "a comma list": (
        [FLAT, "<keywords>a, b</keywords>"],
        [FLAT, "<keywords>a, b, c</keywords>"],
        [FLAT, "<keywords>b, d</keywords>"],
        [FLAT, "<keywords>b, c, d</keywords>"],
    ),
    "one side has changed the layout": (
        [FLAT, "<keywords>a</keywords>"],
        [FLAT, "<keywords>a,b</keywords>"],
        [*box("keywords", "keyword", "a"), "<title>T</title>"],
        [*box("keywords", "keyword", "a", "b"), "<title>T</title>"],
    ),
    "one side repairs a value": (
        ["<type>app</type>"],
        ["<type>exe</type>"],
        [SM70, "<type>app</type>"],
        [SM70, "<type>exe</type>"],
    ),
    "a list that one side has lost": (
        [SM70, f"{SM80} <!-- rig -->"],
        [],
        [f"{SM80} <!-- rig -->", SM90],
        [f"{SM80} <!-- rig -->", SM90],
    ),
    "a list that one side has emptied, and the other left alone": (
        [SM70],
        [],
        [SM70, "<title>T</title>"],
        ["<title>T</title>"],
    ),
    "a standard that both raise": (
        flags("--std=c++11 -g"),
        flags("-g --std=c++20"),
        flags("--std=c++17 -g"),
        flags("-g --std=c++20"),
    ),
    "a standard in two words": tuple(flags(f"-std c++{year}") for year in (11, 14, 17, 17)),
    "a linker's option and its argument": (
        flags("-g"),
        flags("-g -Xlinker -rpath -Xlinker a"),
        flags("-g -Xlinker -rpath -Xlinker b"),
        flags("-g -Xlinker -rpath -Xlinker a -Xlinker -rpath -Xlinker b"),
    ),
    "a policy and an SM": (
        [SM70],
        [SM70, policy(from_="7.0")],
        [SM70, SM80],
        [SM70, SM80, policy(from_="7.0")],
    ),
}


@pytest.mark.parametrize("case", CLEAN)
def test_a_clean_merge(case):
    base, ours, theirs, result = (xml(*lines) for lines in CLEAN[case])
    assert si.merge(base, ours, theirs) == (result, [])


# The base, ours, theirs, and the conflict.
CONFLICTS = {
    "two values": (
        ["<title>A</title>"],
        ["<title>B</title>"],
        ["<title>C</title>"],
        "title: two values, 'B' and 'C'",
    ),
    "unset and set": (
        ["<title>A</title>"],
        [],
        ["<title>C</title>"],
        "title: 'A' is removed on one side",
    ),
    "two edits of an item": (flags("-O1"), flags("-O2"), flags("-O3"), "cflags: two values"),
    "removed and edited": (
        library(),
        NO_LIBRARY,
        library(' os="linux"'),
        "libraries: 'm' is removed",
    ),
    "removed and annotated": (
        library(),
        NO_LIBRARY,
        library(' why="sin"'),
        "libraries: 'm' is removed",
    ),
    "two orders": (flags("-a -b -c"), flags("-b -a -c"), flags("-a -c -b"), "cflags: two orders"),
    "rivals": (
        sms(90),
        sms(90, 120),
        sms(90, "120f"),
        "sm_archs: nvcc refuses sm120 beside sm120f",
    ),
    "together they remove every SM": ([SM70, SM80], [SM70], [SM80], "sm_archs: one side, or"),
    "together they empty include": (
        *(included(*each) for each in (["7.0", "8.0"], ["7.0"], ["8.0"])),
        "supported_sm_architectures.include: one side, or",
    ),
    "include is lifted and widened": (
        *(included(*each) for each in (["7.0"], [], ["7.0", "8.0"])),
        "supported_sm_architectures.include: one side, or",
    ),
    "an SM that the other side rules out": (
        [SM70],
        [SM70, policy(exclude="8.0")],
        [SM70, SM80],
        "sm_archs: a side adds sm80, but the other's policy excludes 8.0",
    ),
    "two new standards": (
        flags("-g"),
        flags("-g -std=c++14"),
        flags("-g --std=c++17"),
        "cflags: two values",
    ),
    "a standard that one side raises, and the other overrides": (
        *map(flags, ["--std=c++11", "--std=c++17", "--std=c++11 --std=c++14"]),
        "cflags: two C++ standards",
    ),
    "a standard that one side lowers": (
        *(flags(f"--std=c++{year}") for year in (14, 11, 17)),
        "cflags: two values",
    ),
    "a refused value": ([], [], ["<type>app</type>"], "type: 'app' is not allowed"),
    "unknown text": (
        [FLAT],
        [FLAT.replace("2", "0")],
        [FLAT.replace("2", "3")],
        "<nvcc-compiler>: two values",
    ),
    "an unknown attribute": (["<x a='1'/>"], ["<x a='2'/>"], ["<x a='3'/>"], "<x>: two values"),
    "unknown and removed": (["<x>1</x>"], [], ["<x>2</x>"], "<x>: removed on one side"),
}


@pytest.mark.parametrize("case", CONFLICTS)
def test_a_true_conflict_has_markers_around_just_itself(case):
    *versions, message = CONFLICTS[case]
    around = [[], ["<ptx>a</ptx>", "<z/>"], ["<whitepaper>b</whitepaper>"]]
    base, ours, theirs = (xml(*own, *more) for own, more in zip(versions, around, strict=True))

    data, [conflict] = si.merge(base, ours, theirs)

    assert str(conflict).startswith(message)
    head, _, rest = data.partition(b"<<<<<<< ours\n")
    inside, _, tail = rest.rpartition(b">>>>>>> theirs\n")
    for clean in (b"<name>", b"<ptx>", b"<z/>", b"<whitepaper>"):
        assert (inside.count(clean), (head + tail).count(clean)) == (0, 1)


def test_a_result_with_a_field_in_two_places_is_a_conflict():
    ours, theirs = xml(FLAT, "<minspec>SM 2.0</minspec>"), xml(FLAT, policy(from_="2.0"))
    merged = si.merge(xml(FLAT), ours, theirs)
    assert merged.conflicts or si.loads(merged.data).supported_sm_architectures.from_ == "sm20"


def test_what_the_layout_cannot_hold_is_a_conflict():
    base = xml(FLAT, "<keywords>a</keywords>")
    ours, theirs = (
        xml(FLAT, "<keywords>a,b</keywords>"),
        xml(*box("keywords", "keyword", "a", "c,d")),
    )
    data, [conflict] = si.merge(base, ours, theirs)
    assert conflict.cause.startswith("the result would be invalid: keywords:")
    assert b"a,b" in data
    assert b"c,d" in data


def test_a_file_that_each_side_has_added():
    assert si.merge(None, xml(SM70, "<!-- a -->"), xml(SM80)) == (xml(SM70, SM80, "<!-- a -->"), [])
    assert si.merge(None, xml(name="a"), xml(name="b")).conflicts[0].field == "name"


def test_one_sides_new_line_ends_and_encoding_apply_to_all():
    def saved(data):
        return "\ufeff".encode("utf-16-le") + data.decode().replace("\n", "\r\n").encode(
            "utf-16-le"
        )

    ours, result = xml(SM70, "<!-- é -->", SM80), xml(SM70, "<!-- é -->", SM80, SM90)
    assert si.merge(xml(SM70), ours, saved(xml(SM70, SM90))) == (saved(result), [])


def test_a_version_that_cannot_be_read_raises():
    with pytest.raises(si.ParseError):
        si.merge(xml(), xml(SM70), b"<entry>")
    with pytest.raises(TypeError, match="bytes"):
        si.merge("base.xml", "ours.xml", "theirs.xml")
