"""Every release opens the stores that earlier ones wrote, which tests/stores/ keeps."""

import json
import os
import shutil
import sqlite3
import subprocess
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from conftest import PATIENCE_SECONDS, ROOT, Store


def settings(text):
    """Those that are set."""
    return [line for line in text.splitlines()
            if line and not line.startswith(b"#") and not line.endswith(b"=")]


@pytest.mark.parametrize("kept", sorted(ROOT.glob("tests/stores/format-*")), ids=os.path.basename)
def test_an_old_store_reads_as_it_did_and_takes_changes(store, mounter, tmp_path, kept):
    shutil.copytree(kept, store)
    store.run("check")
    rejected = mounter(store, tmp_path / "data") / "load/rejected"
    assert (rejected / "bad.csv").read_text() == "time,load\nnever,1\n"
    with zipfile.ZipFile(kept / "expected.zip") as archive:
        for path in archive.namelist():
            found, expected = store.read_bytes(path), archive.read(path)
            if path.endswith("info.json"):  # which may gain fields
                assert json.loads(found).items() >= json.loads(expected).items()
            elif path.endswith("dataset.ini"):  # whose comments may change
                assert settings(found) == settings(expected)
            elif path.endswith(("log.csv", "history.csv")):  # which may gain columns at their end
                assert all(new.startswith(old) for new, old in
                           zip(found.splitlines(), expected.splitlines(), strict=True))
            else:
                assert found == expected, path

    assert "already retracted" in store.run("retract", "load", 5, status=1).stderr
    assert store.put("load", "time,load\n2024-03-30 00:00,4\n")["version"] == 8
    store.run("prune", "load", "--keep", 1)
    assert store.run("ls", "load/versions").stdout.replace("/", "").split() == ["1", "8"]
    store.run("check")


@pytest.fixture
def old(store):
    shutil.copytree(ROOT / "tests/stores/format-1", store)
    return store


def test_a_store_is_not_upgraded_while_an_earlier_release_has_it_open(old):
    before = (old.path / "store.db").read_bytes()
    with closing(sqlite3.connect(old.path / "store.db")) as connection:
        assert connection.execute("PRAGMA user_version").fetchall() == [(1,)]
        assert "unmount the store" in old.run("clone", "load", "new", status=1).stderr
        assert "load" in old.run("ls").stdout
    assert (old.path / "store.db").read_bytes() == before
    old.run("clone", "load", "new")


def test_looking_at_a_store_leaves_it_and_its_backup_to_the_earlier_release(old, tmp_path):
    before = (old.path / "store.db").read_bytes()
    for command in (["ls"], ["cat", "load/latest/data.csv"], ["check"], ["backup", tmp_path / "b"]):
        old.run(*command)
    assert (old.path / "store.db").read_bytes() == before
    with closing(sqlite3.connect(tmp_path / "b/store.db")) as connection:
        assert connection.execute("PRAGMA user_version").fetchall() == [(1,)]
    assert (tmp_path / "b/rejected/1/bad.csv").exists()


@pytest.mark.parametrize("dataset", [[], ["load"]])
def test_following_the_log_neither_upgrades_a_store_nor_hinders_that(old, dataset):
    before = (old.path / "store.db").read_bytes()
    entries = old.run("log", *dataset).stdout.splitlines(keepends=True)
    words = ["timeout", str(PATIENCE_SECONDS), old.program.path, "log", old, *dataset, "--follow",
             "--since", "2000-01-01"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as log:
        assert [log.stdout.readline() for _ in entries] == entries
        with closing(sqlite3.connect(old.path / "store.db")) as connection:
            assert connection.execute("PRAGMA user_version").fetchall() == [(1,)]
        assert (old.path / "store.db").read_bytes() == before
        for day in (1, 2):
            old.put("load", f"time,load\n2024-04-0{day} 00:00,4\n", "-m", f"day {day}")
            assert log.stdout.readline().endswith(f"day {day}\n")
    assert log.returncode == 0


@pytest.mark.parametrize("command, answer", [
    ("import load late.csv --dry-run", "would be version"),
    ("import fresh late.csv --dry-run", "would be version 1"),
    ("import load late.csv --preview 1", "2024-04-01"),
    ("pull load --from late.csv --preview 1", "2024-04-01"),
    ("alter load --rename load=power --dry-run", "would be version"),
    ("merge copy load --base load@4 --dry-run", "copy: "),
    ("prune panel --keep 1 --dry-run", "would prune"),
    ("run job.yaml --dry-run", "sound"),
])
def test_a_trial_leaves_the_store_to_the_earlier_release(old, tmp_path, monkeypatch, command,
                                                         answer):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "late.csv").write_text("time,load\n2024-04-01 00:00,4\n")
    (tmp_path / "job.yaml").write_text(
        "out:\n  type: export\n  params: {dataset_name: load, data_source: out.csv}\n")
    before = (old.path / "store.db").read_bytes()
    assert answer in old.run(*command.split()).stdout
    assert (old.path / "store.db").read_bytes() == before


def test_commands_that_start_together_all_get_the_upgraded_store(old):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda i: old.run("clone", "load", f"new{i}"), range(8)))
    assert len({json.loads(old.read_bytes(f"new{i}/latest/info.json"))["cloned_from"]["hash"]
                for i in range(8)}) == 1


def test_copies_that_are_upgraded_apart_agree_on_uuids_and_hashes(old, tmp_path):
    copy = Store(old.program, shutil.copytree(old, tmp_path / "copy"))
    for each in (old, copy):
        each.run("clone", "load", "new")
    infos = {name: json.loads(old.read_bytes(f"{name}/latest/info.json"))
             for name in ("load", "copy", "panel")}
    assert infos["load"] == json.loads(copy.read_bytes("load/latest/info.json"))
    assert len({uuid.UUID(info["uuid"]) for info in infos.values()}) == 3
    assert len({bytes.fromhex(info["hash"]) for info in infos.values()}) == 3


def test_a_clone_tells_where_it_came_from(old):
    old.run("clone", "load@4", "branch")
    origin = json.loads(old.read_bytes("load/versions/4/info.json"))
    assert origin["cloned_from"] is None
    assert json.loads(old.read_bytes("branch/latest/info.json"))["cloned_from"] == {
        "uuid": origin["uuid"], "version": 4, "hash": origin["hash"]}


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk takes root")
def test_without_room_the_store_is_refused_and_untouched(store, tmp_path):
    before = (ROOT / "tests/stores/format-1/store.db").read_bytes()
    store.path.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200k", "tmpfs", store]).returncode:
        pytest.skip("a small disk cannot be mounted")
    try:
        (store.path / "store.db").write_bytes(before)
        assert "make room" in store.run("clone", "load", "new", status=1).stderr
        store.run("check")
        store.run("backup", tmp_path / "backup")
        assert (store.path / "store.db").read_bytes() == before
        subprocess.run(["mount", "-o", "remount,size=1m", store], check=True)
        store.run("clone", "load", "new")
    finally:
        subprocess.run(["umount", store], check=True)
