"""Which item a comment or an unknown attribute belongs to, whatever happens to the list."""

import pickle
import re
from copy import deepcopy
from dataclasses import replace
from itertools import count
from operator import attrgetter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import samplesinfo as si
from samplesinfo.text import differences
from tests.support.helpers import NAME, put, sms, xml

SM50, SM75, SM80, SM90 = sms(50, 75, 80, 90)
CLONES = [lambda entry: entry, deepcopy, lambda entry: pickle.loads(pickle.dumps(entry))]


@pytest.mark.parametrize(
    ("before", "archs", "after"),
    [
        (["<!--H-->", SM90, "<!--M-->", SM50], "50 90", ["<!--M-->", SM50, "<!--H-->", SM90]),
        (["<!--all-->", SM90, SM50], "50 90", ["<!--all-->", SM50, SM90]),
        (["<!--all-->", SM90, SM50, SM80], "50 80 90", ["<!--all-->", SM50, SM80, SM90]),
        (
            ["<!--A-->", SM80, "<!--H-->", SM90],
            "75 80 90",
            [SM75, "<!--A-->", SM80, "<!--H-->", SM90],
        ),
        ([SM50, "<!--H-->", SM90], "50 80 90", [SM50, SM80, "<!--H-->", SM90]),
        ([SM50, "<!--H-->", f"{SM90} <!--x-->"], "50", [SM50, "<!--H-->"]),
        ([SM90, "<!--1-->", "<!--2\n-->", SM50], "50 90", ["<!--1-->", "<!--2\n-->", SM50, SM90]),
        (
            [SM80, SM90, "<!--apart-->", "", SM50],
            "50 80 90",
            [SM50, SM80, SM90, "<!--apart-->", ""],
        ),
        ([f"{SM90} <!--a\nb-->", SM50, SM80], "50 80 90", [SM50, SM80, f"{SM90} <!--a\nb-->"]),
        ([f"{SM50} {SM80} <!--A--> {SM90}"], "50 90", [f"{SM50} {SM90}"]),
        ([f"{SM50} <!--M-->"], "75", [SM75]),
    ],
)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_comments_stay_with_their_item(before, archs, after, newline):
    entry = si.loads(xml(*before).replace(b"\n", newline))
    entry.sm_archs = archs.split()
    assert si.dumps(entry) == xml(*after).replace(b"\n", newline)


def test_a_new_element_does_not_part_another_from_its_comment():
    entry = si.loads(xml("<minspec>SM 2.0</minspec>", "<!--why-->", "<type>exe</type>"))
    entry.add_arch("sm50")
    assert si.dumps(entry) == xml(
        "<minspec>SM 2.0</minspec>", SM50, "<!--why-->", "<type>exe</type>"
    )


def test_an_item_without_text_is_known_by_its_other_part():
    qnx = "<env x='1'><arch>{}</arch><platform>qnx</platform></env> <!--car-->".format
    others = [f"<env><arch>{arch}</arch></env>" for arch in "ab"]
    entry = si.loads(xml("<supported_envs>", qnx("arm"), *others, "</supported_envs>"))
    entry.supported_envs.env[0].arch = "aarch64"
    entry.supported_envs.env.append(entry.supported_envs.env.pop(0))
    assert si.dumps(entry) == xml("<supported_envs>", *others, qnx("aarch64"), "</supported_envs>")


_SPELLINGS = {
    "name": ["m", "&#109;", "<![CDATA[m]]>", " m<!--in--> "],
    "framework": [" framework='1'", ' framework = "True"'],
    "os": [" os='&#113;nx'", '\n os=" qnx"'],
}


@given(st.fixed_dictionaries({k: st.sampled_from(v) for k, v in _SPELLINGS.items()}), st.data())
def test_editing_one_part_of_an_item_leaves_the_bytes_of_its_other_parts(spelled, data):
    item = "<library{framework} x = 'y'{os} >{name}</library >".format(**spelled)
    entry = si.loads(xml(f"<libraries><library>a</library>{item}</libraries>"))
    part, value = data.draw(st.sampled_from([("name", "z"), ("framework", False), ("os", "mac")]))
    setattr(entry.libraries[1], part, value)
    if part != "name" and data.draw(st.booleans()):
        entry.libraries.reverse()

    text = si.dumps(entry).decode()

    assert si.loads(text) == entry
    pattern = {name: ".+" if name == part else re.escape(old) for name, old in spelled.items()}
    assert re.search(
        "<library{framework} x = 'y'{os} >{name}</library >".format(**pattern), text, re.S
    )


def _longest_common_length(old, new):
    lengths = [0] * (len(new) + 1)
    for item in old:
        previous = lengths[:]
        for at, other in enumerate(new):
            lengths[at + 1] = (
                previous[at] + 1 if item == other else max(previous[at + 1], lengths[at])
            )
    return lengths[-1]


@given(st.text("abcd", max_size=8), st.text("abcd", max_size=8))
def test_the_difference_of_two_lists_is_valid_and_shortest(old, new):
    rebuilt, position, removed_count = "", 0, 0
    for removed, added in differences(old, new):
        assert removed or added
        assert removed.start >= position
        rebuilt += old[position : removed.start] + new[added.start : added.stop]
        position, removed_count = removed.stop, removed_count + len(removed)
    assert rebuilt + old[position:] == new
    assert len(old) - removed_count == _longest_common_length(old, new)


_ITEM = re.compile(
    r"""
    (?P<above> (?: <!--above\d+-->\s*\n\s* )* )
    <library (?: [ ]x='(?P<attribute>\d+)' )? [^>]*> (?P<name>\w+) </library>
    [ ]* (?P<beside> <!--beside\d+--> )?
    """,
    re.VERBOSE,
)


def _belongings(data):
    """By each library's name: the comments above it, its unknown attribute, the one beside it."""
    return {
        item["name"]: (item["above"].split(), item["attribute"], item["beside"])
        for item in _ITEM.finditer(data.decode())
    }


class Ownership(RuleBasedStateMachine):
    """It keeps its own account of what each item owns, and compares that with every dump."""

    @initialize(data=st.data())
    def start(self, data):
        self.fresh_names = (f"new{number}" for number in count())
        lines = []
        for number in range(data.draw(st.integers(1, 5))):
            above, attribute, beside, shares_line = (data.draw(st.booleans()) for _ in range(4))
            marked = f" x='{number}'" if attribute else ""
            item = f"<library{marked}>old{number}</library>"
            item += f" <!--beside{number}-->" if beside else ""
            if shares_line and lines and not above:
                lines[-1] += f" {item}"
            else:
                lines += [f"<!--above{number}-->", item] if above else [item]
        self.load(xml("<libraries>", *lines, "</libraries>"))

    def load(self, data):
        self.entry, self.owned = si.loads(data), _belongings(data)
        self.comments_above = set(re.findall(r"<!--above\d+-->", data.decode()))
        self.heading, self.order = [], list(self.owned)
        self.unrenamed, self.replaced = set(self.owned), set()
        first, *others = self.owned.values() or [([], None, None)]
        if first[0] and not any(above for above, _, _ in others):
            self.heading = first[0]
            self.owned[self.order[0]] = ([], *first[1:])

    @rule(data=st.data())
    def shuffle(self, data):
        self.entry.libraries = data.draw(st.permutations(self.entry.libraries))

    @precondition(lambda self: self.entry.libraries)
    @rule(data=st.data(), os=st.sampled_from([None, "linux", "qnx"]))
    def edit_a_part(self, data, os):
        data.draw(st.sampled_from(self.entry.libraries)).os = os

    @rule(data=st.data())
    def insert(self, data):
        at = data.draw(st.integers(0, len(self.entry.libraries)))
        self.entry.libraries.insert(at, si.Library(name=next(self.fresh_names)))

    @precondition(lambda self: self.entry.libraries)
    @rule(data=st.data())
    def remove(self, data):
        self.entry.libraries.remove(data.draw(st.sampled_from(self.entry.libraries)))

    @precondition(lambda self: self.entry.libraries)
    @rule(data=st.data(), keeps_text=st.booleans())
    def put_a_new_object_in_its_place(self, data, keeps_text):
        at = data.draw(st.integers(0, len(self.entry.libraries) - 1))
        name = self.entry.libraries[at].name
        # A text that is not in the file belongs to no item there, once its object has gone.
        is_same_item = keeps_text and name in self.unrenamed
        self.entry.libraries[at] = si.Library(name=name if is_same_item else next(self.fresh_names))
        self.replaced |= {name} if is_same_item else set()

    @precondition(lambda self: any(each.name not in self.replaced for each in self.entry.libraries))
    @rule(data=st.data())
    def rename(self, data):
        loaded = [each for each in self.entry.libraries if each.name not in self.replaced]
        library, name = data.draw(st.sampled_from(loaded)), next(self.fresh_names)
        self.owned[name] = self.owned.pop(library.name, ([], None, None))
        library.name = name

    @rule(clone=st.sampled_from(CLONES))
    def carry_on_with_a_copy(self, clone):
        self.entry = clone(self.entry)

    @rule()
    def save_and_reload(self):
        self.load(si.dumps(self.entry))

    @invariant()
    def each_item_has_what_it_owns(self):
        data = si.dumps(self.entry)
        assert si.loads(data) == self.entry
        assert set(re.findall(r"<!--above\d+-->", data.decode())) == self.comments_above
        seen = _belongings(data)
        owned_above = {c for name in seen for c in self.owned.get(name, [[]])[0]}
        for name, (above, attribute, beside) in seen.items():
            # A heading, or what a removed item left behind, may be above it as well.
            own = [comment for comment in above if comment in owned_above]
            assert (own, attribute, beside) == self.owned.get(name, ([], None, None))
        if self.heading and seen:
            assert data.index(self.heading[-1].encode()) < data.index(b"</library>")


TestOwnership = Ownership.TestCase
TestOwnership.settings = settings(stateful_step_count=10)


def libraries(*lines):
    return xml("<libraries>", *lines, "</libraries>")


def envs(*lines):
    return xml("<supported_envs>", *lines, "</supported_envs>")


ENV = "<env><arch>{}</arch><platform>{}</platform></env>".format


def test_of_two_items_with_one_text_the_more_similar_is_the_one_that_was_edited():
    linux = '<library os="linux">GL</library> <!-- linux -->'
    mac = '<library os="macosx"{}>GL</library> <!-- mac -->'.format
    entry = si.loads(libraries(linux, mac(' framework="true"')))
    entry.libraries = [si.Library(name="GL", os="macosx")]
    assert si.dumps(entry) == libraries(mac(""))


@pytest.mark.parametrize("copy", CLONES, ids=["itself", "deepcopy", "pickle"])
def test_an_item_with_no_text_keeps_its_comment_when_it_is_moved_and_edited(copy):
    entry = copy(si.loads(envs(ENV("x86_64", "linux") + "<!-- CI -->", ENV("arm", "qnx"))))
    entry.supported_envs.env[0].platform = "windows"
    entry.supported_envs.env.reverse()
    assert si.dumps(entry) == envs(ENV("arm", "qnx"), ENV("x86_64", "windows") + "<!-- CI -->")


def test_a_new_item_gets_nothing_from_a_removed_one_that_shares_a_part():
    entry = si.loads(envs(ENV("x86_64", "linux") + "<!-- CI -->", ENV("arm", "qnx")))
    del entry.supported_envs.env[0]
    entry.supported_envs.env.append(si.Env(arch="x86_64", platform="windows"))
    assert b"CI" not in si.dumps(entry)


def test_remove_with_add_passes_nothing_on_even_to_the_same_text(cli):
    path = put(NAME, libraries('<library os="linux">GL</library> <!-- linux -->'))
    cli("""edit --remove libraries=GL --add 'libraries={"name": "GL", "os": "qnx"}'""")
    assert path.read_bytes() == libraries('<library os="qnx">GL</library>')


# For each field of objects: its container, the form of an item, and the member with its text.
OBJECTS = {
    "libraries": ("libraries", "<library{}>{}</library>", "name"),
    "keyconcepts": ("keyconcepts", "<concept{}>{}</concept>", "text"),
    "includepaths": ("includepaths", "<path{}>{}</path>", "path"),
    "scopes": ("scopes", "<scope{}>1:{}</scope>", "topic"),
    "postbuildevent.event": ("postbuildevent", "<event{}>{}</event>", "command"),
    "supported_envs.env": ("supported_envs", "<env{}><arch>{}</arch></env>", "arch"),
}


def document(field, *texts):
    """A descriptor with these items. One whose text ends in ! has a comment and an attribute."""
    container, item, _ = OBJECTS[field]
    lines = [
        item.format(" x='1'", text[:-1]) + " <!--mine-->" if "!" in text else item.format("", text)
        for text in texts
    ]
    return xml(f"<{container}>", *lines, f"</{container}>")


@pytest.mark.parametrize("field", OBJECTS)
def test_a_new_object_with_a_new_text_is_a_new_item(field):
    entry = si.loads(document(field, "a", "b!"))
    items = attrgetter(field)(entry)
    items[1] = replace(items[1], **{OBJECTS[field][2]: "c"})
    assert b"".join(si.dumps(entry).split()) == b"".join(document(field, "a", "c").split())


@pytest.mark.parametrize("field", OBJECTS)
def test_an_object_that_is_edited_and_moved_is_the_same_item(field):
    entry = si.loads(document(field, "a!", "b", "c"))
    items = attrgetter(field)(entry)
    setattr(items[0], OBJECTS[field][2], "z")
    items.append(items.pop(0))
    assert si.dumps(entry) == document(field, "b", "c", "z!")


@pytest.mark.parametrize(("gone", "left"), [(0, "a"), (1, "a!")])
def test_of_two_equal_objects_the_one_that_was_removed_goes(gone, left):
    entry = si.loads(document("libraries", "a!", "a"))
    del entry.libraries[gone]
    assert si.dumps(entry) == document("libraries", left)


def test_an_object_comes_before_a_new_one_with_its_old_text():
    entry = si.loads(document("libraries", "a!"))
    entry.libraries[0].name = "b"
    entry.libraries.insert(0, si.Library(name="a"))
    assert si.dumps(entry) == document("libraries", "a", "b!")


def test_an_object_that_is_listed_twice_keeps_its_comment_where_it_was():
    entry = si.loads(document("libraries", "a", "b!"))
    entry.libraries.insert(0, entry.libraries[1])
    assert si.dumps(entry) == document("libraries", "b", "a", "b!")


def test_edit_follows_the_objects_of_a_deep_copy_that_is_returned():
    def renamed(entry):
        entry = deepcopy(entry)
        entry.libraries[0].name = "b"
        return entry

    path = put(NAME, document("libraries", "a!"))
    si.edit(renamed)
    assert path.read_bytes() == document("libraries", "b!")
