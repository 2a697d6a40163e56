"""Input at and past each limit, with the process's memory and processor time capped."""

import pytest

import samplesinfo as si
from tests.support.helpers import NAME, process, put, sms, xml

resource = pytest.importorskip("resource", reason="needs a POSIX system")

LIMIT = 4 * 1024 * 1024
_LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


def capped(*arguments, **options):
    """The caps are far above what a linear run takes, and far below a runaway one."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 1024 * 1024,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    return process(*arguments, preexec_fn=cap, **options)


def test_the_limits_are_exact():
    assert si.loads(xml().ljust(LIMIT)).name == "demo"
    with pytest.raises(si.ParseError, match="4 MiB"):
        si.loads(xml().ljust(LIMIT + 1))
    assert si.loads(xml("<a>" * 31 + "</a>" * 31)).name == "demo"
    with pytest.raises(si.ParseError, match="32 deep"):
        si.loads(xml("<a>" * 32 + "</a>" * 32))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "line"),
    [
        pytest.param(NAME, "bump-arch --add sm90", id="bump-arch"),
        pytest.param(NAME, "lint --fix", id="lint"),
        pytest.param(NAME, "list", id="list"),
        pytest.param("Makefile", "bump-arch --add sm90 --build-files", id="a Makefile"),
        pytest.param("samplesinfo.toml", "lint", id="settings"),
        pytest.param("a.dtd", "dtd2xsd a.dtd", id="a DTD"),
        pytest.param("a.types.xsd", "dtd2xsd a.dtd", id="a types file"),
    ],
)
def test_a_huge_file_is_refused_without_being_read(name, line):
    with open(name, "wb") as sparse:
        sparse.truncate(2**33)
    done = capped(*line.split())
    assert done.returncode in (1, 2)
    assert b"size limit of 4 MiB" in done.stdout + done.stderr


@pytest.mark.slow
def test_no_edit_takes_a_file_past_the_limit():
    makefile = put("Makefile", b"SMS = 80\n".ljust(LIMIT))
    assert b"4 MiB" in capped("bump-arch", "--add", "sm90", "--build-files").stderr
    assert makefile.stat().st_size == LIMIT

    # Sorting would copy the long indent for each of the many SMs.
    unsorted = xml(" " * 200_000 + sms(50)[0], *sms(90) * 20_000, *sms(80) * 10_000)
    path = put(NAME, unsorted)
    assert capped("lint", "--fix", "--select", "arch-order").returncode == 1
    assert path.read_bytes() == unsorted


@pytest.mark.slow
def test_endless_input_is_refused():
    with open("/dev/zero", "rb") as zeros:
        assert b"4 MiB" in capped("lint", "-", stdin=zeros).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (NAME, "<entry>" + "<a>" * 1_000_000, b"32 deep"),
        (NAME, f'<!DOCTYPE entry [<!ENTITY e0 "ha">{_LAUGHS}]><entry>&e12;</entry>', b"entity"),
        ("Makefile", "ifdef A\n" * 100_000 + "SMS ?= 50\n", b"32 deep"),
    ],
    ids=["nesting", "entities", "conditionals"],
)
def test_runaway_structure_is_refused(name, text, cause):
    put(name, text)
    done = capped("bump-arch", "--add", "sm90", "--build-files")
    assert (done.returncode, cause in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_long_content_model_is_translated_without_cubic_work():
    names = [f"e{number}" for number in range(20_000)]
    declarations = "".join(f"<!ELEMENT {name} EMPTY>" for name in names)
    put("a.dtd", f"<!ELEMENT r ({'?, '.join(names)}, {'?, '.join(names)})>{declarations}")
    assert capped("dtd2xsd", "a.dtd").returncode == 0
