"""A write is atomic, keeps the file's metadata, and loses nobody's edit."""

import copy
import dataclasses
import errno
import os
import stat
import sys
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

import samplesinfo as si
from samplesinfo.storage import lock
from samplesinfo.tree import jobs
from tests.support.helpers import FIXTURES, NAME, needs_posix, put, sms, snapshot, xml

OLD, NEW = xml(*sms(80)), xml(*sms(80, 90))


@pytest.fixture(params=["dump", "bump_arch"])
def save(request):
    """Add sm90 to a file, by each of the two ways to the disk."""

    def by_command(path):
        [outcome] = si.bump_arch(path, add="sm90")
        if outcome.error:
            raise OSError(str(outcome.error))

    return by_command if request.param == "bump_arch" else lambda p: si.dump(si.loads(NEW), p)


def test_the_data_is_synced_before_the_rename(save, monkeypatch):
    path, seen, sync = put(NAME, OLD), [], os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (sync(fd), seen.append(snapshot())))
    save(path)
    assert [(files[NAME], NEW in files.values()) for files in seen] == [(OLD, True)]
    assert snapshot() == {NAME: NEW}


def test_an_unchanged_file_is_not_touched(save):
    path = put(NAME, NEW)
    os.utime(path, (1, 1))
    path.chmod(0o444)
    save(path)
    assert path.stat().st_mtime == 1


@needs_posix
def test_mode_and_owner_are_kept(save):
    path = put(NAME, OLD)
    path.chmod(0o751)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    save(path)
    status = path.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o751, *owner)


def test_extended_attributes_are_kept(save):
    path = put(NAME, OLD)
    try:
        os.setxattr(path, "user.note", b"kept")
    except (AttributeError, OSError):
        pytest.skip("the file system has no extended attributes")
    save(path)
    assert os.getxattr(path, "user.note") == b"kept"


@needs_posix
def test_a_write_goes_through_a_symbolic_link(save):
    target = put("elsewhere/real.xml", OLD)
    os.symlink(target, NAME)
    save(NAME)
    assert (os.path.islink(NAME), target.read_bytes()) == (True, NEW)


def test_a_read_only_file_is_refused(save):
    put(NAME, OLD).chmod(0o444)
    with pytest.raises(OSError, match="read-only"):
        save(NAME)
    assert snapshot() == {NAME: OLD}


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize(
    "failure",
    [
        pytest.param(OSError(errno.EIO, "I/O error"), id="I/O error"),
        pytest.param(KeyboardInterrupt(), id="Ctrl-C"),
    ],
)
def test_a_failure_at_any_step_leaves_the_old_file_alone(step, failure, save, monkeypatch):
    def fail(*_):
        raise failure

    put(NAME, OLD)
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(type(failure)):
        save(NAME)
    assert snapshot() == {NAME: OLD}


def test_dump_into_an_absent_folder_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        si.dump(si.loads(OLD), f"absent/{NAME}")


def test_a_file_that_changes_between_read_and_write_keeps_both_edits():
    path = put(NAME, OLD)

    def change(entry):
        path.write_bytes(NEW)
        entry.title = "t"

    [outcome] = si.edit(change)
    assert outcome.status is si.Status.CHANGED
    assert snapshot() == {NAME: xml(*sms(80, 90), "<title>t</title>")}


def test_a_file_that_keeps_changing_is_left_to_the_other_writer():
    path = put(NAME, OLD)

    def change(entry):
        path.write_bytes(path.read_bytes() + b"\n")
        entry.title = "t"

    [outcome] = si.edit(change)
    assert "keeps changing" in str(outcome.error)
    assert list(snapshot()) == [NAME]
    assert path.read_bytes().rstrip() == OLD.rstrip()


def test_a_change_may_itself_dump_to_the_file_being_edited():
    path = put(NAME, OLD)
    [outcome] = si.edit(lambda entry: (si.dump(si.loads(NEW), path), entry.remove_arch("sm80")))
    assert (outcome.status, path.read_bytes()) == (si.Status.CHANGED, xml(*sms(90)))


def test_a_file_that_is_deleted_meanwhile_is_not_brought_back():
    path = put(NAME, OLD)
    [outcome] = si.edit(lambda entry: (path.unlink(), entry.add_arch("sm90")))
    assert (outcome.status, snapshot()) == (si.Status.FAILED, {})


def test_load_and_dump_from_many_threads():
    data = (FIXTURES / "valid/every-element.xml").read_bytes()
    shared = put("shared.xml", data)

    def work(number):
        entry = si.load(shared)
        entry.scopes[0].level = number
        si.dump(entry, shared, overwrite=True)
        si.dump(entry, f"{number}.xml")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(100)))
    finally:
        sys.setswitchinterval(interval)
    expected = {f"{n}.xml": data.replace(b"3:Linear", b"%d:Linear" % n) for n in range(100)}
    files = snapshot()
    assert files.pop("shared.xml") in expected.values()
    assert files == expected


@pytest.mark.parametrize(
    "clone",
    [
        pytest.param(lambda entry: entry, id="the entry"),
        pytest.param(copy.deepcopy, id="a deep copy"),
        pytest.param(dataclasses.replace, id="a replaced copy"),
    ],
)
@pytest.mark.parametrize(
    "theirs",
    [
        pytest.param(lambda path: path.write_bytes(NEW), id="changed"),
        pytest.param(os.unlink, id="deleted"),
    ],
)
def test_dump_does_not_undo_what_another_writer_did(clone, theirs, monkeypatch):
    path = put(f"a/{NAME}", OLD).absolute()
    entry = clone(si.load(f"a/{NAME}"))
    entry.title = "mine"
    theirs(path)
    monkeypatch.chdir("a")
    before = snapshot()
    with pytest.raises(si.SamplesInfoError, match=r"load it again.*overwrite=True"):
        si.dump(entry, NAME)
    assert snapshot() == before
    si.dump(entry, "elsewhere.xml")
    si.dump(entry, NAME, overwrite=True)
    assert path.read_bytes() == si.dumps(entry)


def test_an_entrys_own_dumps_are_no_conflict_but_those_of_a_copy_are():
    entry = si.load(put(NAME, OLD))
    earlier_copy = copy.deepcopy(entry)
    entry.title = "one"
    with open(NAME, "wb") as file:
        si.dump(entry, file)
    for title in ("two", None):
        entry.title = title
        si.dump(entry, NAME)
    assert snapshot() == {NAME: OLD}
    entry.title = "three"
    si.dump(entry, NAME)
    with pytest.raises(si.SamplesInfoError, match="has changed since"):
        si.dump(earlier_copy, NAME)


@pytest.fixture
def without_locks(monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(pytest.importorskip("fcntl", reason="needs flock"), "flock", unsupported)


@pytest.mark.parametrize("name", [NAME, "other.xml"])
def test_no_edit_is_lost_on_a_file_system_without_locks(name, without_locks):
    put(name, OLD)

    def add(word):
        [outcome] = si.edit(lambda entry: entry.keywords.append(word), name)
        return outcome.status

    words = [f"word{number}" for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(add, words)) == {si.Status.CHANGED}
    assert sorted(si.load(name).keywords) == sorted(words)
    assert os.listdir() == [name]


@pytest.mark.parametrize("name", [NAME, "other.xml"])
@pytest.mark.parametrize(
    "neighbours",
    [
        pytest.param(0, id="alone"),
        pytest.param(1100, id="in a crowded folder"),
    ],
)
def test_a_writer_without_the_lock_does_not_undo_one_with_it(name, neighbours, monkeypatch):
    fcntl = pytest.importorskip("fcntl", reason="needs flock")
    for number in range(neighbours):
        put(f"{number}.txt", "")
    path, rename, flock = put(name, xml()), os.replace, fcntl.flock
    si.bump_arch(path, add="sm80")

    def after_another_writer(*paths):
        monkeypatch.setattr(os, "replace", rename)
        monkeypatch.setattr(fcntl, "flock", flock)
        si.bump_arch(path, add="sm86")
        rename(*paths)

    monkeypatch.setattr(os, "replace", after_another_writer)
    monkeypatch.setattr(fcntl, "flock", lambda *_: None)
    si.bump_arch(path, add="sm90")
    assert si.load(path).sm_archs == ["sm80", "sm86", "sm90"]
    assert len(os.listdir()) == neighbours + 1


def test_a_folder_is_not_listed_again_for_each_file_in_it(monkeypatch):
    paths = [put(f"{number}.xml", OLD) for number in range(50)]
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.extend(names := listdir(path)) or names)
    assert {outcome.status for outcome in si.bump_arch(*paths, add="sm90")} == {si.Status.CHANGED}
    assert len(listed) <= len(paths)


def test_a_lock_that_is_never_released_is_waited_for_briefly_and_once(monkeypatch):
    paths = [put(f"{number}.xml", OLD) for number in range(10)]
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with lock.locked(os.curdir):
        si.bump_arch(*paths, add="sm90")
    assert {path.read_bytes() for path in paths} == {NEW}
    assert 0.1 < sum(pauses) < 1

    pauses.clear()  # Once it has been free again, the lock is worth waiting for.
    with lock.locked(os.curdir):
        si.bump_arch(paths[0], add="sm100")
    assert pauses


def test_a_write_waits_for_a_reader_to_close_the_file(monkeypatch):
    with open(put(NAME, OLD), "rb") as reader:
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        si.dump(si.loads(NEW), NAME)
    assert snapshot() == {NAME: NEW}


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has a lock file")
def test_a_lock_file_that_was_left_over_is_cleared_away(save):
    put(".samplesinfo-lock", "")
    save(put(NAME, OLD))
    assert snapshot() == {NAME: NEW}


@pytest.fixture
def slow_disk(monkeypatch):
    """Make each sync seem to take a second, and return the set of threads that have synced."""
    threads, syncs = set(), []
    clock = types.SimpleNamespace(perf_counter=lambda: len(syncs), process_time=lambda: 0)
    monkeypatch.setattr(jobs, "time", clock)
    monkeypatch.setattr(
        os, "fsync", lambda handle: (syncs.append(handle), threads.add(threading.get_ident()))
    )
    return threads


def test_a_command_overlaps_its_waits_and_keeps_its_order(slow_disk, cli):
    paths = [put(f"{number:03}/{NAME}", OLD) for number in range(150)]  # More than are in flight.
    status, out, err = cli("bump-arch --remove sm80 -v")
    assert (status, out.splitlines()) == (0, [f"changed: {path}" for path in paths])
    assert "150 lists left empty" in err
    assert len(slow_disk) > 1


def test_the_library_stays_on_the_callers_thread(slow_disk):
    for number in range(5):
        put(f"{number}/{NAME}", OLD)
    si.edit(lambda entry: entry.add_arch("sm90"))
    assert slow_disk == {threading.get_ident()}


def test_a_worker_that_fails_is_never_counted_as_done(slow_disk, cli, monkeypatch):
    def rename(source, target, real=os.replace):
        if target.startswith("20"):
            raise MemoryError
        real(source, target)

    for number in range(30):
        put(f"{number:02}/{NAME}", OLD)
    monkeypatch.setattr(os, "replace", rename)
    threads_before = threading.active_count()
    with pytest.raises(MemoryError):
        cli("bump-arch --add sm90")
    assert threading.active_count() == threads_before


def test_dump_does_not_append_to_the_open_file_that_was_loaded():
    path = put(NAME, xml())
    with path.open("r+b") as file:
        entry = si.load(file)
        entry.title = "New"
        with pytest.raises(si.SamplesInfoError, match="first call seek"):
            si.dump(entry, file)
        file.seek(0)
        file.truncate()
        si.dump(entry, file)
    assert si.load(path).title == "New"


def _temporary_path_of_next_write(path, monkeypatch):
    sources, rename = [], os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (sources.append(paths[0]), rename(*paths)))
    si.dump(si.loads(NEW), path)
    return sources[0]


@needs_posix
def test_no_subfolder_is_shared_with_strangers_in_a_sticky_folder(monkeypatch):
    path = put("shared/other.xml", OLD)
    path.parent.chmod(0o1777)
    assert os.path.dirname(_temporary_path_of_next_write(path, monkeypatch)) == "shared"


@needs_posix
def test_a_link_in_the_place_of_the_subfolder_is_not_followed(monkeypatch):
    subfolder = os.path.dirname(_temporary_path_of_next_write("other.xml", monkeypatch))
    os.mkdir("elsewhere")
    os.symlink("elsewhere", subfolder)
    with pytest.raises(OSError, match="is in the way"):
        si.dump(si.loads(OLD), "other.xml")
    assert snapshot() == {"other.xml": NEW}


def test_a_write_that_always_collides_gives_up_and_leaves_nothing_behind(save, monkeypatch):
    def stale(*_):
        raise OSError(errno.ESTALE, "Stale file handle")

    put("other.xml", OLD)
    monkeypatch.setattr(os, "fsync", stale)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with pytest.raises(OSError, match="another program keeps the file open or keeps writing it"):
        save("other.xml")
    assert (os.listdir(), snapshot()) == (["other.xml"], {"other.xml": OLD})


@pytest.mark.parametrize("name", [NAME, "other.xml"])
def test_an_error_names_the_file_and_not_the_temporary_one(name, monkeypatch):
    def denied(source, _):
        raise OSError(errno.EIO, "I/O error", source)

    monkeypatch.setattr(os, "replace", denied)
    with pytest.raises(OSError, match="I/O error") as caught:
        si.dump(si.loads(NEW), name)
    assert caught.value.filename == name
