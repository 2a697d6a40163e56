"""Reading: values, tolerance, and the refusal of bad input."""

import io
import os
import pickle
import socket
import threading

import pytest

import samplesinfo as si
from samplesinfo.schema.compiled import SCHEMAS
from samplesinfo.schema.validation import is_valid_as_written
from tests.support.helpers import FIXTURES, NAME, needs_posix, policy, put, sms, xml

VALID = sorted((FIXTURES / "valid").iterdir())
INVALID = {
    "bad-policy.xml": (si.ValidationError, 6, "'new' is not an SM version"),
    "bad-sm.xml": (si.ValidationError, 5, "'fast' is not an SM architecture"),
    "bare-ampersand.xml": (si.ParseError, 5, "write & as &amp;"),
    "cut-short.xml": (si.ParseError, 5, "ends too early"),
    "empty.xml": (si.ParseError, 1, "is empty"),
    "external-entity.xml": (si.ParseError, 2, "declares the entity 'who'"),
    "internal-entity.xml": (si.ParseError, 2, "declares the entity 'who'"),
    "merge-conflict.xml": (si.ParseError, 5, "merge conflict"),
    "mismatched-tag.xml": (si.ParseError, 5, "end tag does not match"),
    "multi-byte-encoding.xml": (si.ParseError, 1, "'Shift_JIS' is not supported"),
    "other-root.xml": (si.ValidationError, 2, "<project>, not <entry>"),
    "too-deep.xml": (si.ParseError, 5, "limit of 32"),
    "undefined-entity.xml": (si.ParseError, 5, "'&nbsp;' is not defined"),
    "wrong-encoding.xml": (si.ParseError, 6, "0xE9 is not valid"),
}


@pytest.mark.parametrize("path", [p for p in VALID if "every" not in p.name], ids=lambda p: p.stem)
def test_each_way_of_saving_a_file_reads_and_edits_alike(path):
    entry = si.load(path)
    assert entry == si.Entry(name="demo", title="Café", sm_archs=["sm80"])
    assert si.dumps(entry) == path.read_bytes()
    entry.add_arch("sm90")
    saved = si.loads(si.dumps(entry))
    assert saved.remove_arch("sm90")
    assert si.dumps(saved) == path.read_bytes()


def test_every_nested_element_has_its_typed_field():
    data = (FIXTURES / "valid/every-element.xml").read_bytes()
    expected = si.Entry(
        name="demo",
        additional_preprocessor=["WIDE=1"],
        cflags=["--std=c++17"],
        cleanextras=["out.bin"],
        compilations=[si.StaticLibrary(src="parts.cu", target="parts.a")],
        cuda_api_list=si.CudaApiList(driver=["cuInit"], toolkit=["cudaFree"]),
        description="Shows <everything> & more.",
        devicecompilation="separate",
        fallback_min_ptx=False,
        files=["data\\in.bin"],
        includepaths=[si.SearchPath(path="./")],
        keyconcepts=[si.Concept(text="Streams", level="advanced")],
        keywords=["all"],
        libraries=[si.Library(name="Metal", framework=True, os="macosx")],
        librarypaths=[si.SearchPath(path="lib", arch="x86_64", os="linux")],
        nsight_eclipse=True,
        postbuildevent=si.PostBuildEvent(
            event=[si.Event(command="strip demo", os="linux")],
            eventclean=[si.Event(command="rm demo")],
        ),
        primary_file="demo.cu",
        ptx="kernel.cu",
        qatests=["-n=4"],
        required_dependencies=["MPI"],
        scopes=[si.Scope(level=3, topic="Linear Algebra")],
        sm_archs=["sm90", "sm90a", "sm100"],
        sources=si.Sources(
            extracompilation=["more.cpp"],
            extraheader=["more.h"],
            extranone=["notes.txt"],
            ignore=["old.cu"],
        ),
        supported_envs=si.SupportedEnvs(env=[si.Env(arch="x86_64", platform="linux")], safe=True),
        supported_sm_architectures=si.SupportedSmArchitectures(
            exclude=["sm87"], from_="sm80", include=["all"]
        ),
        title="Demo",
        type="dll",
        whitepaper="doc\\demo.pdf",
    )
    entry = si.loads(data, strict=True)
    assert entry == expected
    assert {type(arch) for arch in entry.sm_archs} == {si.SmArch}
    assert si.dumps(expected) == data, "an entry made in code is written in house style"


def test_the_flat_layout_gives_the_same_fields():
    assert si.load(FIXTURES / "valid/flat-every-element.xml", strict=True) == si.Entry(
        name="A Flat Demo",
        cuda_api_list=si.CudaApiList(driver=["cuInit"], toolkit=["cudaFree"]),
        description="The older layout.",
        devicecompilation="whole",
        files=["in.bin"],
        includepaths=[si.SearchPath(path="./")],
        keyconcepts=[si.Concept(text="Streams", level="basic")],
        keywords=["one", "two", "three"],
        libraries=[si.Library(name="m", os="linux")],
        librarypaths=[si.SearchPath(path="lib", arch="x86_64", os="linux")],
        nsight_eclipse=False,
        primary_file="demo.cu",
        qatests=["-n=4"],
        required_dependencies=["MPI"],
        scopes=[si.Scope(level=1, topic="Basics"), si.Scope(level=3, topic="Linear Algebra")],
        sm_archs=["sm50", "sm35"],
        supported_envs=si.SupportedEnvs(
            env=[
                si.Env(arch="x86_64", platform="linux"),
                si.Env(platform="windows"),
                si.Env(arch="arm"),
            ]
        ),
        supported_sm_architectures=si.SupportedSmArchitectures(from_="sm35"),
        type="exe",
        whitepaper="doc\\demo.pdf",
    )


@pytest.mark.parametrize(
    ("minspec", "lowest"),
    [
        ("SM 2.0", "sm20"),
        ("Kepler  sm3.5", "sm35"),
        ("35", "sm35"),
        ("GeForce 8", "sm10"),
        ("GeForce GTX 200", "sm13"),
        ("geforce gtx 400", "sm20"),
    ],
)
def test_minspec_is_the_policys_lowest_sm(minspec, lowest):
    assert si.loads(xml(f"<minspec>{minspec}</minspec>")).supported_sm_architectures.from_ == lowest


def test_one_flat_element_does_not_turn_a_nested_file_flat():
    entry = si.loads(xml("<title>T</title>", "<ptx>k.cu</ptx>", "<primary-file>a</primary-file>"))
    assert (entry.title, entry.primary_file) == ("T", None)


def test_the_table_of_invalid_fixtures_is_complete():
    assert sorted(INVALID) == sorted(os.listdir(FIXTURES / "invalid"))


@pytest.mark.parametrize("name", INVALID)
def test_bad_input_is_named_with_its_line_and_cause_and_left_alone(name, cli):
    kind, line, cause = INVALID[name]
    data = (FIXTURES / "invalid" / name).read_bytes()
    path = put(NAME, data)
    with pytest.raises(kind, match=cause) as caught:
        si.load(path)
    assert (caught.value.path, caught.value.line) == (NAME, line)

    for command in ("bump-arch --add sm90", "edit --set title=x", "list"):
        status, _, err = cli(command)
        assert status == 2
        assert f"error: {NAME}:{line}: " in err
    assert cli("lint --fix").out.count(f"{NAME}:{line}:") == 1
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        (["<title>a</title>", "<title>b</title>"], 4, "a second <title>"),
        (["<files/>", "<files/>"], 4, "a second <files>"),
        (["<supported_envs><env><arch>a</arch>", "<arch/></env></supported_envs>"], 4, "second"),
        (["<type>app</type>"], 3, "write 'exe' or 'dll' or 'lib'"),
        (["<nsight_eclipse>maybe</nsight_eclipse>"], 3, "write 'true' or 'false'"),
        (["<scopes><scope>Basics</scope></scopes>"], 3, "not a scope"),
        (['<keyconcepts><concept level="hard">a</concept></keyconcepts>'], 3, "'hard'"),
        (["<minspec>Voodoo</minspec>"], 3, "names no known GPU"),
        ([policy(from_="3.0"), "<minspec>SM 2.0</minspec>"], 4, "set the same thing"),
    ],
)
def test_a_value_in_doubt_is_an_error(lines, line, cause):
    with pytest.raises(si.ValidationError, match=cause) as caught:
        si.loads(xml(*lines))
    assert caught.value.line == line


@pytest.mark.parametrize("data", [b"<entry/>", b"<entry><name> </name></entry>"])
def test_the_name_is_required(data):
    with pytest.raises(si.ValidationError, match="<name> is missing"):
        si.loads(data)


@pytest.mark.parametrize(
    "line", ["<owner/>", '<title lang="en">a</title>', "text", "<sm-arch>SM_90</sm-arch>"]
)
def test_strict_refuses_what_the_schema_does_not_know(line):
    assert si.loads(xml(line)).name == "demo"
    with pytest.raises(si.ValidationError) as caught:
        si.loads(xml(line), strict=True)
    assert caught.value.line == 3


def test_strict_accepts_other_order_and_padding():
    data = xml("<type>exe</type>", "<sm-arch> sm90 </sm-arch>", "<sm-arch/>")
    assert si.loads(data, strict=True).sm_archs == ["sm90"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'\xef\xbb\xbf<?xml version="1.0" encoding="ISO-8859-1"?><entry/>', "contradict"),
        ('<?xml version="1.0" encoding="UTF-8"?><entry/>'.encode("utf-16"), "contradict"),
        (b'<?xml version="1.0" encoding="UTF-16"?><entry/>', "contradict"),
        (b'<?xml version="1.0" encoding="US-ASCII"?><entry>\xe9</entry>', "0xE9"),
        (b'<?xml version="1.0" encoding="klingon"?><entry/>', "not supported"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><entry>字</entry>', "cannot be saved"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (b"<entry/><entry/>", "junk after document element; correct the markup"),
        (b'\n<?xml version="1.0"?><entry/>', "must come first"),
        (b'<!DOCTYPE entry SYSTEM "a.dtd"><entry a="&x;"/>', "'&x;' is not defined"),
        (b'<!DOCTYPE entry [<!ENTITY % p SYSTEM "a.dtd">%p;]><entry/>', "declares the entity"),
    ],
)
def test_a_prolog_at_odds_with_the_file_is_refused(data, cause):
    with pytest.raises(si.ParseError, match=cause):
        si.loads(data)


@pytest.mark.parametrize("spelling", ["utf8", "UTF8", "utf_8"])
def test_other_names_for_utf_8_are_understood(spelling):
    data = f'<?xml version="1.0" encoding="{spelling}"?>'.encode() + xml("<title>é</title>")
    assert si.loads(data).title == "é"


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_told_without_a_bom_and_checked_in_full(codec):
    entry = si.loads(f"\n{xml().decode()}".encode(codec))
    entry.add_arch("sm90")
    assert si.dumps(entry) == f"\n{xml(*sms(90)).decode()}".encode(codec)
    with pytest.raises(si.ParseError, match="not valid in the file's encoding"):
        si.loads("<entry><name>\ud83dab</name></entry>".encode(codec, "surrogatepass"))


def test_the_doctype_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.dtd"
        data = f'<!DOCTYPE entry SYSTEM "{url}">'.encode() + xml()
        assert si.loads(data, strict=True).name == "demo"
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("doctype", ['SYSTEM "local.dtd"', 'PUBLIC "-//x" "local.dtd"'])
def test_the_file_that_a_doctype_names_is_never_opened(doctype):
    put("local.dtd", "not a DTD, so a parser that reads it fails")
    data = f"<!DOCTYPE entry {doctype}>".encode() + xml()
    assert is_valid_as_written(data, SCHEMAS["nested"])


@pytest.mark.parametrize("mode", ["b", "t"])
def test_an_open_file_keeps_its_bytes_in_either_mode(mode):
    data = (FIXTURES / "valid/utf-16-le.xml").read_bytes()
    options = {"encoding": "utf-8"} if mode == "t" else {}
    with open(put("in.xml", data), f"r{mode}", **options) as source:
        entry = si.load(source)
    with open("out.xml", f"w{mode}", **options) as target:
        si.dump(entry, target)
    assert si.dumps(si.load("out.xml")) == data


def test_text_is_kept_in_its_declared_encoding():
    data = (FIXTURES / "valid/latin-1.xml").read_bytes()
    entry = si.load(io.StringIO(data.decode("latin-1")))
    assert si.dumps(entry) == data
    si.dump(entry, text := io.StringIO())
    assert text.getvalue() == data.decode("latin-1")


@pytest.mark.parametrize("name", ["utf-16-le.xml", "no-prolog.xml", "utf-8-bom.xml"])
def test_text_reads_with_or_without_a_bom_or_a_declaration(name):
    data = (FIXTURES / "valid" / name).read_bytes()
    text = data.decode("utf-16-le" if "16" in name else "utf-8")
    assert si.loads(text) == si.loads(data)
    assert len(si.dumps(si.loads(text))) == len(data)


def test_strict_and_the_files_name_hold_for_a_path_and_an_open_file():
    with open(put(NAME, xml("<owner/>")), "rb") as file:
        for source in (NAME, file):
            with pytest.raises(si.ValidationError, match=f"^{NAME}:3: unknown element"):
                si.load(source, strict=True)


def test_an_endless_file_is_read_only_up_to_the_limit():
    class Endless(io.RawIOBase):
        def read(self, size):
            return b" " * min(size, 2**20)

    with pytest.raises(si.ParseError, match="4 MiB"):
        si.load(Endless())


def test_a_default_in_the_doctype_is_not_read_as_an_attribute():
    doctype = b'<!DOCTYPE entry [<!ATTLIST library os CDATA "linux">]>'
    entry = si.loads(doctype + xml("<libraries><library>m</library></libraries>"))
    assert entry.libraries == [si.Library(name="m")]


@needs_posix
def test_a_pipe_is_read_to_its_end():
    reading, writing = os.pipe()
    data = xml(*sms(80) * 20_000)

    def feed():
        with open(writing, "wb") as pipe:
            pipe.write(data)

    threading.Thread(target=feed).start()
    with open(reading, "rb", buffering=0) as pipe:
        assert si.dumps(si.load(pipe)) == data


def test_an_error_is_a_value_error_and_survives_pickling():
    with pytest.raises(ValueError, match=r"^line 3: ") as caught:
        si.loads(xml(*sms("x")))
    assert pickle.loads(pickle.dumps(caught.value)).line == 3


def test_the_thai_code_page_is_read_and_written():
    data = b'<?xml version="1.0" encoding="Windows-874"?>' + xml().replace(b"demo", b"\xa1")
    entry = si.loads(data, strict=True)
    assert entry == si.loads(data.decode("cp874"))
    entry.name += "\u0e02"
    assert si.dumps(entry) == data.replace(b"\xa1", b"\xa1\xa2")


@pytest.mark.parametrize("codec", ["utf-32", "utf-32-le", "utf-32-be"])
def test_utf_32_is_refused_by_name(codec):
    with pytest.raises(si.ParseError, match="is in UTF-32"):
        si.loads(xml().decode().encode(codec))


def test_a_doctype_with_runaway_attributes_is_refused():
    declared = "".join(f"<!ATTLIST entry a{number} CDATA 'x'>" for number in range(257))
    with pytest.raises(si.ParseError, match="limit of 256 attributes"):
        si.loads(f"<!DOCTYPE entry [{declared}]>".encode() + xml())
