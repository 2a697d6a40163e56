"""A Makefile's `HIGHEST_SM`."""

import shutil

import pytest

import samplesinfo as si
from samplesinfo.builds.highest_sm import CORRECTED
from tests.support.helpers import must_run, put

SORTED = "HIGHEST_SM := $(lastword $(sort $(SMS)))\n"


def test_highest_sm_stays_where_no_plain_sm_could_be_picked(cli):
    path = put("Makefile", f"SMS ?= 90\n{SORTED}")
    cli("bump-arch --build-files --remove sm90 --add sm90a")
    assert path.read_text() == f"SMS ?= 90a\n{SORTED}"


@pytest.mark.skipif(not shutil.which("make"), reason="make is absent")
@pytest.mark.parametrize(
    ("archs", "highest"),
    [("90 120 100", "120"), ("80 90 90a 100f", "90"), ("90a", "90a"), ("20 13", "20"), ("", "")],
)
def test_make_picks_the_highest_plain_sm_once_corrected(archs, highest):
    put("Makefile", f"SMS := {archs}\nHIGHEST_SM := {CORRECTED}\nall:\n\t@echo $(HIGHEST_SM)\n")
    assert must_run("make", "-s").strip() == highest


@pytest.mark.parametrize(("added", "is_corrected"), [("sm90", False), ("sm100", True)])
def test_highest_sm_is_corrected_from_the_first_three_digit_sm_on(added, is_corrected):
    path = put("Makefile", f"SMS = 80\n{SORTED}")
    si.bump_arch(add=added, build_files=True)
    assert (CORRECTED in path.read_text()) == is_corrected


@pytest.mark.parametrize(("before", "after"), [(80, 90), (75, 75)])
def test_a_number_for_the_highest_sm_follows_the_list_if_it_was_its_top(before, after):
    path = put("Makefile", f"SMS = 75 80\nHIGHEST_SM := {before}\n")
    si.bump_arch(add="sm90", build_files=True)
    assert path.read_text() == f"SMS = 75 80 90\nHIGHEST_SM := {after}\n"
