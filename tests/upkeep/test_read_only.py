"""A store that can only be read: on a read-only disk, or by its permissions."""

import errno
import json
import os
import pwd
import shutil
import signal
import subprocess

import pytest
from conftest import ROOT, Folder, Store
from mounted import fails_with, signal_daemon, table

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="mounting and changing users take root")
NOBODY = pwd.getpwnam("nobody")


@pytest.fixture
def read_only(tmp_path):
    """read_only(store) is the same store, seen through a read-only mount. Ask for it first."""
    view = tmp_path / "read only?"
    view.mkdir()

    def bind(store):
        if subprocess.run(["mount", "--bind", "-o", "ro", store, view]).returncode:
            pytest.skip("a folder cannot be bound")
        return Store(store.program, view)

    yield bind
    subprocess.run(["umount", "--lazy", view], capture_output=True)


def files(store):
    return {file.name: file.read_bytes() for file in store.path.iterdir() if file.is_file()}


@pytest.fixture(params=["closed", "backup", "crashed", "crashed, without index"])
def kept(request, store, mounter, tmp_path):
    """Two versions of "d". After a crash, the second is only in the write-ahead log."""
    store.put("d", table(0, 100))
    if request.param.startswith("crashed"):
        point = mounter(store, tmp_path / "crash")
        Folder(point, "d").drop(table(100, 1))
        assert Folder(point, "d").versions() == 2
        signal_daemon(point, signal.SIGKILL)
        assert (store.path / "store.db-wal").stat().st_size
    else:
        store.put("d", table(100, 1))
    if request.param.endswith("without index"):
        (store.path / "store.db-shm").unlink()
    if request.param != "backup":
        return store
    store.run("backup", tmp_path / "backup")
    return Store(store.program, tmp_path / "backup")


def test_on_a_read_only_disk_all_but_changes_work(read_only, kept, mounter, tmp_path):
    store = read_only(kept)
    assert store.read("d/latest/data.csv") == table(0, 101)
    assert store.run("check").stdout == "ok: 1 dataset, 2 versions\n"
    store.run("export", "d", "--to", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == table(0, 101)
    store.run("backup", tmp_path / "copy")
    assert Store(store.program, tmp_path / "copy").put("d", table(101, 1))["version"] == 3

    assert "is read-only" in store.put("d", table(101, 1), status=1)["message"]
    for words in (["revert", "d", 1], ["retract", "d", 2], ["clone", "d", "e"],
                  ["prune", "d", "--keep", 1], ["remove", "d", "--yes"]):
        assert "is read-only" in store.run(*words, status=1).stderr
    assert "-o ro" in store.run("mount", tmp_path / "data", status=1).stderr

    folder = mounter(store, tmp_path / "data", "-o", "ro") / "d"
    assert (folder / "latest/data.csv").read_text() == table(0, 101)
    assert (folder / "latest/data.xlsx").read_bytes().startswith(b"PK")
    with fails_with(errno.EROFS):
        (folder / "updates/x.csv").write_text(table(101, 1))


def test_an_old_store_is_read_where_it_lies(read_only, store, mounter, tmp_path, monkeypatch):
    store.path.mkdir()
    shutil.copy(ROOT / "tests/stores/format-1/store.db", store)
    old = read_only(store)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "nowhere"))

    assert old.run("check").stdout.startswith("ok: 7 datasets")
    assert json.loads(old.read_bytes("load/latest/info.json"))["uuid"] is None
    old.run("backup", tmp_path / "copy")
    expected = Store(store.program, tmp_path / "copy").read_bytes("load/latest/data.csv")
    point = mounter(old, tmp_path / "data", "-o", "ro")
    assert (point / "load/latest/data.csv").read_bytes() == expected


def test_a_read_only_mount_follows_a_writer_that_comes_later(read_only, kept, mounter, tmp_path):
    latest = mounter(read_only(kept), tmp_path / "data", "-o", "ro") / "d/latest/data.csv"
    for version in range(3, 8):
        assert latest.read_text() == table(0, 98 + version, version if version > 3 else 1)
        kept.put("d", table(0, 99 + version, version + 1))
    kept.run("prune", "d", "--keep", 1)
    assert latest.read_text() == table(0, 106, 8)


def test_a_user_who_may_only_read_leaves_no_file_and_misses_no_commit(public, seriesfs, mounter,
                                                                      store):
    store.put("d", table(0, 1))
    store.run("backup", public / "store")
    owner = Store(seriesfs, public / "store")
    owner.path.chmod(0o777)
    (owner.path / "store.db").chmod(0o644)
    program = type(seriesfs)(shutil.copy(seriesfs.path, public))

    def as_reader(command, *words, status=0):
        return program(command, owner, *words, status=status, user=NOBODY.pw_uid,
                       group=NOBODY.pw_gid, extra_groups=[])

    before = files(owner)
    assert as_reader("cat", "d/latest/data.csv").stdout == table(0, 1)
    assert "is read-only" in as_reader("revert", "d", 1, status=1).stderr
    assert files(owner) == before

    folder = Folder(mounter(owner, public / "data"), "d")
    folder.drop(table(1, 1))
    assert folder.versions() == 2
    assert as_reader("cat", "d/latest/data.csv").stdout == table(0, 2)
    assert as_reader("check").stdout == "ok: 1 dataset, 2 versions\n"
