"""Draw a sample, a bump of it on one branch, and other work on it on another.

Each `Fork` has a descriptor, a Makefile that includes `sms.mk`, and a CMakeLists.txt.
"""

import re
from typing import NamedTuple

from tests.support.helpers import NAME, sms, xml

SMS = ["50", "60", "70", "75", "80", "86", "89", "90", "100", "120"]
VARIABLE = "CMAKE_CUDA_ARCHITECTURES"
_MAKE_LIST = re.compile(r"SMS \?= [^#]*# end\n")
_CMAKE_LIST = re.compile(rf"set\({VARIABLE}\s[^)]*\)\n")
_XML_LIST = re.compile(r"(?:  <sm-arch>.*\n)+")


class Fork(NamedTuple):
    files: dict[str, str]
    bump: dict[str, str]
    """The arguments of `bump_arch` on one side."""
    other: dict[str, str] | str
    """Those on the other side, or the name of an edit by hand."""
    fix: str | None
    """What the user takes in every conflict before running `resolve`, if anything."""


def _with_lists(files, make, cmake, descriptor):
    """Replace each file's list, as `re.sub` would."""
    return files | {
        "sms.mk": _MAKE_LIST.sub(make, files["sms.mk"], count=1),
        "CMakeLists.txt": _CMAKE_LIST.sub(cmake, files["CMakeLists.txt"], count=1),
        NAME: _XML_LIST.sub(descriptor, files[NAME], count=1),
    }


def _split(files):
    make = r"ifdef A\n\g<0>else\nSMS ?= 75 80\nendif\n"
    cmake = rf"if(A)\n\g<0>else()\nset({VARIABLE} 75 80)\nendif()\n"
    return _with_lists(files, make, cmake, lambda old: old[0].replace("\n", "\n  <!-- -->\n"))


def _wrap(files):
    return _with_lists(files, r"ifdef A\n\g<0>endif\n", r"if(A)\n\g<0>endif()\n", r"\g<0>")


def _append(files):
    make = r"\g<0>ifdef A\nSMS += 89\nendif\n"
    cmake = rf"\g<0>if(A)\nlist(APPEND {VARIABLE} 89)\nendif()\n"
    return _with_lists(files, make, cmake, r"\g<0>")


def _move_to_a_variable(files):
    def make(old):
        return old[0].replace("SMS", "USUAL") + "SMS ?= $(USUAL)\n"

    def cmake(old):
        return old[0].replace(VARIABLE, "USUAL") + f"set({VARIABLE} ${{USUAL}})\n"

    return _with_lists(files, make, cmake, r"\g<0>")


def _move_to_the_end(files):
    moved = _with_lists(files, "", "", "")
    moved["sms.mk"] += _MAKE_LIST.search(files["sms.mk"])[0]
    moved["CMakeLists.txt"] += _CMAKE_LIST.search(files["CMakeLists.txt"])[0]
    moved[NAME] = moved[NAME].replace("</entry>", _XML_LIST.search(files[NAME])[0] + "</entry>")
    return moved


def _move_an_item(files):
    def first_to_last(old):
        items = re.findall(r"[0-9]+(?:-[a-z]+)?", old[0])
        rotated = iter([*items[1:], items[0]])
        return re.sub(r"[0-9]+(?:-[a-z]+)?", lambda _: next(rotated), old[0])

    return _with_lists(files, first_to_last, first_to_last, first_to_last)


def _empty(files):
    return _with_lists(files, "SMS ?=\n", f'set({VARIABLE} "")\n', "")


def _use_as_one_value(files):
    use = {"Makefile": files["Makefile"] + "FLAGS = -arch=sm_$(SMS)\n"}
    return files | use | {"sms.mk": files["sms.mk"].replace("# end", "# for -arch")}


def _raise_the_standard(files):
    return files | {NAME: files[NAME].replace("c++11", "c++20")}


def _add_a_standard(files):
    return files | {NAME: files[NAME].replace("c++11", "c++11</flag>\n  <flag>--std=c++14")}


def _edit_the_next_line(files):
    return _with_lists(files, r"\g<0>B = 1\n", r"\g<0>set(B 1)\n", r"\g<0>  <type>exe</type>\n")


def _rename(files):
    return _edit_the_next_line(files | {NAME: files[NAME].replace("<name>", "<name>new_")})


EDITS = {
    "split the list": _split,
    "wrap it in a condition": _wrap,
    "append under a condition": _append,
    "move it to a variable": _move_to_a_variable,
    "move it to the end": _move_to_the_end,
    "move an item": _move_an_item,
    "empty it": _empty,
    "use it as one value": _use_as_one_value,
    "raise the standard": _raise_the_standard,
    "add a standard": _add_a_standard,
    "replace the sample": _rename,
    "move the sample": _edit_the_next_line,
}


def _files(choose, archs):
    """`FOLDER` stands for the sample's name, which also helps git to follow a file that moves."""
    notes = "".join(f"# Note {word} on FOLDER and FOLDER.\n" for word in "abcdefgh")
    make = choose([" ", " \\\n  "]).join(archs)
    real = [f"{arch}-real" for arch in archs]
    items = choose([archs, [*real[:-1], archs[-1]], [*real, f"{archs[-1]}-virtual"]])
    cmake = choose([" ", ";", "\n  "]).join(items)
    flags = ["<cflags>", "<flag>--std=c++11</flag>", "<flag>-g</flag>", "</cflags>"]
    texts = [f"<!-- Note {word} on FOLDER and FOLDER. -->" for word in "abcd"]
    return {
        NAME: xml(*flags, *sms(*archs), *texts, name="FOLDER").decode(),
        "Makefile": f"{notes}include $(dir $(lastword $(MAKEFILE_LIST)))sms.mk\n",
        "sms.mk": f"SMS ?= {make} # end\n{notes}",
        "CMakeLists.txt": f"set({VARIABLE} {cmake})\n{notes}",
    }


def _bump(random, archs, toolkits=(None, None, "13.0")):
    """It adds only SMs that are absent and removes only those present, so all of it shows."""
    toolkit = random.choice(toolkits)
    absent = [sm for sm in SMS if sm not in archs and (int(sm) >= 75 or not toolkit)]
    remove = random.sample(archs, random.randint(0, len(archs) - 1))
    add = random.sample(absent, min(random.randint(0 if remove else 1, 2), len(absent)))
    return {"add": add, "remove": remove, "toolkit": toolkit}


def forks(random):
    """Return each edit by hand once, and as many pairs of bumps, for one repository."""

    def some_archs(*lengths):
        return sorted(random.sample(SMS[:-1], random.choice(lengths)), key=int)

    cases = []
    for edit in EDITS:
        archs = some_archs(1) if "one value" in edit else some_archs(1, 2, 3, 6)
        bump = _bump(random, archs, ["13.0"]) if "standard" in edit else _bump(random, archs)
        cases.append((archs, bump, edit))
        archs = some_archs(1, 2, 2, 3, 3, 6)
        cases.append((archs, _bump(random, archs), _bump(random, archs)))
    archs = some_archs(2, 3)
    cases.append((archs, {"remove": archs[:1]}, {"remove": archs[1:]}))
    fixes = [None] * 6 + ["ours", "theirs", "both"]
    return [
        Fork(_files(random.choice, archs), bump, other, random.choice(fixes))
        for archs, bump, other in cases
    ]
