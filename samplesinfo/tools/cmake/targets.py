"""Settle what the samples of one project decide together: their targets' names and their order."""

import posixpath
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from samplesinfo.tools.cmake.call import Call
from samplesinfo.tools.cmake.quoting import KEYWORDS, safe_name

# CMake's own targets and folders, and libraries that it links by name, in any letter case.
_TAKEN = """
    all all_build bin clean cmakefiles cmake_check_build_system codegen default_target definitions
    depend dl edit_cache help install lib links list_install_components m makefile package
    package_source preinstall pthread rebuild_cache rt run run_tests test testing zero_check
"""
# The keywords of the commands that are given a target, a test or the project by its name.
_CMAKE_KEYWORDS = """
    AFTER ALIAS ALL AND APPEND APPEND_STRING ARCHIVE BEFORE BUNDLE COMMAND COMMAND_EXPAND_LISTS
    COMPAT_VERSION COMPONENT CONFIGURATIONS CXX_MODULES_BMI DEFINED DESCRIPTION DESTINATION
    DIRECTORY EQUAL EXCLUDE_FROM_ALL EXISTS EXPORT FILE_SET FILES FRAMEWORK GREATER HOMEPAGE_URL
    IMPORTED INCLUDES INTERFACE IN_LIST LANGUAGES LESS LIBRARY LINK_INTERFACE_LIBRARIES
    LINK_PRIVATE LINK_PUBLIC MATCHES MODULE NAME NAMELINK_COMPONENT NAMELINK_ONLY NAMELINK_SKIP NOT
    OBJECT OBJECTS OPTIONAL OR PARENT_SCOPE CACHE PERMISSIONS POLICY PRIVATE PRIVATE_HEADER
    PROGRAMS PROPERTIES PROPERTY PUBLIC PUBLIC_HEADER RENAME RESOURCE RUNTIME_DEPENDENCIES
    RUNTIME_DEPENDENCY_SET SHARED SPDX_LICENSE STREQUAL SYSTEM TARGET TARGETS TEST VERSION
    WORKING_DIRECTORY debug general optimized
"""


def arrange(calls: list[Call]) -> list[Call]:
    """Name each call's target, link it to its siblings, and return the calls in their order."""
    calls = sorted(calls, key=lambda call: call.folder.split("/"))
    _name_targets(calls)
    libraries = defaultdict(list)
    for call in calls:
        if call.is_library:
            libraries[call.program].append(call)
    linked = {call: _link_siblings(call, libraries) for call in calls}

    try:
        order = TopologicalSorter({call: linked[call] for call in calls if call.is_library})
        first = list(order.static_order())
    except CycleError:  # CMake lets static libraries link each other.
        first = [call for call in calls if call.is_library]
    return [*first, *(call for call in calls if not call.is_library)]


def _name_targets(calls: list[Call]) -> None:
    """Take the program's name, or where that is taken, add its parent folder's or a number."""
    taken, keywords = set(_TAKEN.split()), KEYWORDS.union(_CMAKE_KEYWORDS.split())
    programs: set[str] = set()
    copies: dict[str, int] = {}
    for call in calls:
        target = call.program
        if target.lower() in taken or target in keywords:
            parent = call.folder.rpartition("/")[0].rpartition("/")[2].strip(".")
            target = stem = safe_name(f"{call.program}-{parent or 'sample'}")
            while target.lower() in taken:
                copies[stem] = copies.get(stem, 1) + 1
                target = f"{stem}-{copies[stem]}"
        call.target = target
        call.shares_its_name = call.program.lower() in programs
        taken.add(target.lower())
        programs.add(call.program.lower())


def _link_siblings(call: Call, libraries: dict[str, list[Call]]) -> list[Call]:
    """Move the libraries that are samples to `siblings`, and return those samples.

    Of several with one name, the nearest in the tree is meant.
    """

    def levels_up(other: Call) -> int:
        return posixpath.relpath(other.folder, call.folder).split("/").count("..")

    linked = []
    for library in list(call.libraries):
        name, at, limits = library.partition("@")
        name = name.removeprefix("%_")
        named = libraries.get(name) or libraries.get(f"lib{name}", [])
        candidates = (each for each in named if each is not call)
        if sibling := min(candidates, key=levels_up, default=None):
            call.libraries.remove(library)
            call.siblings.append(sibling.target + at + limits)
            linked.append(sibling)
    return linked
