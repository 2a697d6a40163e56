"""SMs, policies, toolkits and the change to a list."""

import contextlib
import operator
import os
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samplesinfo as si
from samplesinfo import SamplesInfoError, SmArch, ValidationError
from samplesinfo.arch import nvcc
from samplesinfo.arch.change import Change
from samplesinfo.arch.nvcc import choose_toolkit
from samplesinfo.arch.sm import Policy, parse_archs, rival_of
from samplesinfo.arch.toolkit import NEWEST, Host, Toolkit
from samplesinfo.schema.spelling import Datatype
from tests.strategies import descriptors
from tests.support.helpers import needs_posix, policy, put, sample, sms


def archs(text):
    return list(map(SmArch, text.split()))


@pytest.mark.parametrize("spelling", ["sm90", "sm_90", "SM90", "compute_90", "90", "9.0", " sm 90"])
def test_spellings(spelling):
    assert SmArch(spelling) == "sm90"


@pytest.mark.parametrize(
    "spelling", ["", "sm", "sm9", "sm090", "sm1000", "sm90b", "9.", "sm\u0669\u0660"]
)
def test_malformed_sms(spelling):
    with pytest.raises(ValidationError, match="not an SM architecture"):
        SmArch(spelling)


def test_sms_order_by_number_also_against_plain_strings():
    ordered = archs("75 90 90a 100 100a 100f 120")
    assert sorted(archs("120 100f 90a 100 75 100a 90")) == ordered
    low, high = SmArch("sm90"), "sm100"
    assert [low < high, low <= high, low > high, low >= high] == [True, True, False, False]
    assert [low < "sm90", low <= "sm90", low > "sm90", low >= "sm90"] == [False, True, False, True]


@pytest.mark.parametrize("order", [operator.lt, operator.le, operator.gt, operator.ge])
@pytest.mark.parametrize("other", ["9.0", "90", "SM_90", "100"])
def test_an_sm_is_not_ordered_against_a_spelling_that_it_cannot_equal(order, other):
    assert SmArch(other) != other
    for sides in ((SmArch("sm90"), other), (other, SmArch("sm90"))):
        with pytest.raises(TypeError, match=f"with '{SmArch(other)}' or SmArch"):
            order(*sides)


def test_the_parts_of_an_sm():
    arch = SmArch("SM_120F")
    assert (arch.number, arch.suffix, arch.base, arch.version) == (120, "f", "sm120", "12.0f")


def test_comma_lists_of_sms():
    assert parse_archs(["sm90, 80,", "9.0"]) == ("sm90", "sm80")


@given(st.text("smSMcompute_ -.0123456789af:\n,é", max_size=12))
def test_a_parsed_value_is_clean_or_our_error(text):
    for clean in (SmArch, Datatype("Scope").clean, Datatype("Minspec").clean):
        with contextlib.suppress(ValidationError):
            value = str(clean(text.strip()))
            assert clean(value) == value


@pytest.mark.parametrize(
    ("policy", "admitted"),
    [
        (Policy(), "50 80 90 90a"),
        (Policy.of("8.0", [], []), "80 90 90a"),
        (Policy.of(None, ["9.0"], ["all"]), "50 80"),
        (Policy.of(None, [], ["9.0"]), "90 90a"),
        (Policy.of(None, [], ["9.0", "ALL"]), "50 80 90 90a"),
    ],
)
def test_policies(policy, admitted):
    assert list(filter(policy.admits, archs("50 80 90 90a"))) == archs(admitted)


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("5.0", "10 11 12 13 20 21 30 35"),
        ("6.0", "10 11 12 13 20 21 30 32 35 50"),
        ("6.5", "11 12 13 20 21 30 32 35 37 50 52"),
        ("7", "20 21 30 32 35 37 50 52 53"),
        ("8.0", "20 21 30 32 35 37 50 52 53 60 61 62"),
        ("9.0", "30 32 35 37 50 52 53 60 61 62 70 72"),
        ("10.2", "30 32 35 37 50 52 53 60 61 62 70 72 75"),
        ("11.0", "35 37 50 52 53 60 61 62 70 72 75 80"),
        ("v11.8", "35 37 50 52 53 60 61 62 70 72 75 80 86 87 89 90"),
        ("12.0.1", "50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a"),
        ("12.8", "50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a 100 100a 101 101a 120 120a"),
        (
            "13.0",
            "75 80 86 87 88 89 90 90a "
            + " ".join(f"{n} {n}a {n}f" for n in (100, 103, 110, 120, 121)),
        ),
    ],
)
def test_what_a_toolkit_compiles(version, expected):
    assert sorted(Toolkit.from_version(version).archs) == archs(expected)


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("13.6", "--toolkit auto"),
        ("11.9", "no known toolkit 11.9"),
        ("4.2", "no known"),
        ("x", "like 12.4"),
    ],
)
def test_unknown_toolkits(version, message):
    with pytest.raises(SamplesInfoError, match=message):
        Toolkit.from_version(version)


@pytest.mark.parametrize(
    ("before", "version", "options", "after"),
    [
        ("35 50 80", "12.0", {}, "50 80"),
        ("80 90 100", "11.4", {}, "80"),
        ("80 101a 120", "13.0", {}, "80 110a 120"),
        ("110 120", "12.8", {}, "101 120"),
        ("101 110", "13.0", {}, "110"),
        ("80 110f", "12.8", {}, "80"),
        ("80 101", "13.0", {"remove": "101"}, "80"),
        ("80 101", "13.0", {"remove": "110"}, "80"),
        ("80 101", "13.0", {"policy": Policy.of(None, ["11.0"], [])}, "80"),
        ("30 35", "12.0", {}, "50"),
        ("30 35", "12.0", {"add": "90"}, "50 90"),
        ("30 35", "12.0", {"remove": "50"}, "52"),
        ("30 35", "12.0", {"policy": Policy.of("6.0", [], [])}, "60"),
        ("30 35", "12.0", {"host": Host.ARM}, "53"),
        ("53 72", "13.0", {"host": Host.TEGRA}, "87"),
        ("25", "12.0", {}, "50"),
        ("35 90a", "11.0", {"remove": "37"}, "35"),
        ("30 88", "12.0", {}, "50"),
        ("90 107", "13.4", {}, "90 107"),
        ("90 107", "13.3", {}, "90"),
        ("90 100f", "12.9", {}, "90 100f"),
        ("", "12.0", {}, ""),
        ("80", None, {"add": "87 89 130", "host": Host.X86}, "80 89 130"),
        ("80", None, {"add": "87 89 90a", "host": Host.ARM}, "80 87 90a"),
    ],
)
def test_a_change_removes_then_fits_then_adds(before, version, options, after):
    add, remove = (tuple(archs(options.get(key, ""))) for key in ("add", "remove"))
    change = Change(add, remove, version and Toolkit.from_version(version))
    limits = options.get("policy", Policy()), options.get("host", Host.ANY)
    assert change.apply(archs(before), *limits) == (archs(after), False, False, ())


@pytest.mark.parametrize(
    ("before", "lowest"), [("90 100", None), ("130", None), ("88", None), ("", "9.0")]
)
def test_a_list_that_needs_a_newer_toolkit_is_left_alone(before, lowest):
    change = Change((SmArch("80"),), (SmArch("100"),), Toolkit.from_version("11.4"))
    result = change.apply(archs(before), Policy.of(lowest, [], []))
    assert (result.archs, result.needs_newer) == (archs(before), True)


@given(st.lists(descriptors.archs), descriptors.changes(), st.sampled_from(Host))
def test_a_change_keeps_adds_and_drops_just_what_it_should(before, change, host):
    result = change.apply(before, Policy(), host)
    if result.needs_newer:
        assert (result.archs, bool(change.toolkit)) == (before, True)
        return
    kept_out = {clash.wanted for clash in result.clashes}
    assert all(rival_of(arch) in result.archs for arch in kept_out)
    for arch in filter(change.drops, result.archs):
        assert change.toolkit.name_for(arch) in kept_out
    assert not any(rival_of(arch) in result.archs for arch in set(result.archs) - set(before))
    staying = [arch for arch in before if not change.drops(arch)]
    assert [arch for arch in result.archs if arch in staying] == staying
    assert set(filter(host.takes, change.add)) <= {*result.archs, *kept_out}
    stand_ins = set(result.archs) - {*before, *change.add}
    assert len(stand_ins) <= len(set(before) - set(staying))


def test_a_renamed_sm_is_succeeded_by_its_new_name():
    change = Change(toolkit=Toolkit.from_version("13.0"))
    assert change.successor(SmArch("101"), Policy(), Host.ANY) == "sm110"
    assert [change.drops(arch) for arch in archs("101 110")] == [True, False]


def test_an_sm_that_the_toolkit_lacks_is_refused_with_advice():
    with pytest.raises(SamplesInfoError, match=r"13\.0 cannot compile sm101; it calls that sm110"):
        Toolkit.from_version("13.0").require(archs("90 101"))
    with pytest.raises(SamplesInfoError, match="cannot compile sm50; it has sm75, sm80"):
        Toolkit.from_version("13.0").require(archs("50"))


@pytest.fixture
def fake_nvcc(monkeypatch, tmp_path):
    def install(version, codes="", folder="on-path", status=0):
        banner = f"Cuda compilation tools, release {version}, V{version}.2"
        answer = f"print({banner!r} if sys.argv[1] == '--version' else {codes!r})"
        script = put(
            f"{folder}/nvcc", f"#!{sys.executable}\nimport sys\n{answer}\nsys.exit({status})"
        )
        script.chmod(0o755)
        return os.fspath(script.absolute())

    for name in ("CUDACXX", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", os.fspath(tmp_path / "on-path"))
    monkeypatch.setattr(nvcc, "_USUAL_PLACE", os.fspath(tmp_path / "usual"))
    return install


@needs_posix
def test_auto_serves_a_release_newer_than_the_table(fake_nvcc, cli):
    compiler = fake_nvcc("15.1", "sm_140\nsm_86")
    assert choose_toolkit(" Auto") == ((15, 1), frozenset(archs("86 140 140a 140f")), compiler)
    put("samplesinfo.toml", 'toolkit = "auto"')
    sample("a", *sms(140), policy(from_="14.0"))
    assert si.lint() == []
    assert cli("bump-arch --toolkit auto").err.startswith(f"Found CUDA 15.1 at {compiler}.")


@needs_posix
def test_auto_asks_the_compiler_that_the_build_will_use(fake_nvcc, monkeypatch):
    fake_nvcc("12.1", folder="usual/bin")
    assert choose_toolkit("auto").version == "12.1"
    on_path = fake_nvcc("12.1")
    assert choose_toolkit("auto").compiler == on_path
    fake_nvcc("12.2")
    with pytest.raises(SamplesInfoError, match=r"on PATH, is CUDA 12\.2, but .*usual.* CUDA 12\.1"):
        choose_toolkit("auto")
    fake_nvcc("12.3", folder="root/bin")
    monkeypatch.setenv("CUDA_PATH", "root")
    assert choose_toolkit("auto").version == "12.3"
    monkeypatch.setenv("CUDACXX", fake_nvcc("12.4", folder="own") + " -ccbin g++")
    assert choose_toolkit("auto").version == "12.4"


@needs_posix
def test_auto_falls_back_on_the_table_for_an_old_nvcc(fake_nvcc):
    fake_nvcc("10.2")
    assert choose_toolkit("auto").archs == Toolkit.from_version("10.2").archs


@needs_posix
def test_auto_says_what_to_do_without_a_working_nvcc(fake_nvcc):
    with pytest.raises(SamplesInfoError, match="put it on PATH"):
        choose_toolkit("auto")
    fake_nvcc("unknown")
    with pytest.raises(SamplesInfoError, match="names no release"):
        choose_toolkit("auto")
    fake_nvcc("broken", status=1)
    with pytest.raises(SamplesInfoError, match=r"--version failed \(Cuda .* broken"):
        choose_toolkit("auto")


@pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is absent")
def test_the_table_agrees_with_the_installed_nvcc():
    installed = choose_toolkit("auto")
    if installed.release > NEWEST:
        pytest.skip("the installed nvcc is newer than the table")
    assert installed.archs <= Toolkit.from_release(installed.release).archs


@pytest.mark.parametrize("other", [None, 90])
def test_ordering_an_sm_against_another_type_is_a_type_error(other):
    with pytest.raises(TypeError):
        sorted([SmArch("sm90"), other])
