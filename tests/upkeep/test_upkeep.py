"""check, backup and prune as users meet them."""

import errno
import json
import os
import sqlite3
from contextlib import closing

import pytest
from conftest import Folder, Store
from mounted import HEADER, fails_with, noise, rows, table, wait_until_idle


def alter(store, statement):
    with closing(sqlite3.connect(store.path / "store.db")) as connection, connection:
        assert connection.execute(statement).rowcount


def damage(store):
    found = json.loads(store.run("check", "--json", status=1).stdout)
    assert found["error"] == "damaged"
    return [(problem["dataset"], problem["versions"]) for problem in found["problems"]]


def numbers(store, dataset="d"):
    return [int(name.strip("/")) for name in store.run("ls", f"{dataset}/versions").stdout.split()]


@pytest.fixture
def five(store):
    """Versions 1 to 5 of "d", of the years 2011 to 2015, which each add a row."""
    for i in range(5):
        store.put("d", table(i, 1), "--at", f"{2011 + i}-01-01")
    return store


def test_check_names_the_versions_and_clones_that_a_chunk_touches(store):
    store.put("d", table(0, 100))
    store.put("d", table(5, 1, 7))
    store.run("clone", "d", "copy")
    store.put("d", table(6, 1, 7))
    store.put("d", table(500, 1), "--mode", "replace")
    assert store.run("check").stdout == "ok: 2 datasets, 5 versions\n"
    alter(store, "UPDATE chunks SET bytes = bytes || 'x' WHERE id = 2")
    assert damage(store) == [("d", [2, 3]), ("copy", [1])]
    assert "d, versions 2-3: chunk 2 is damaged" in store.run("check", status=1).stderr
    assert store.read("d/versions/1/data.csv") == table(0, 100)


def test_damage_to_one_column_spares_the_others_and_is_always_found(store):
    lines = noise(1, 8000).splitlines()
    narrow = "".join(f"{line}\n" for line in lines)
    others = ["other", *(line[20:] for line in noise(2, 8000).splitlines()[1:])]
    store.put("d", "".join(f"{line},{other}\n" for line, other in zip(lines, others)))
    store.put("d", narrow, "--mode", "replace")
    alter(store, "UPDATE chunks SET bytes = CAST(substr(bytes, 1, length(bytes) - 4) || 'oops' "
                 "AS BLOB)")
    assert store.read("d/versions/1/columns/load/data.csv") == narrow
    assert "damaged" in store.run("cat", "d/versions/1/columns/other/data.csv", status=1).stderr
    # The column was dropped, but its damage still stands in the way of a commit.
    assert store.read("d/versions/2/data.csv") == narrow
    assert store.put("d", table(5, 1), status=1)["error"] == "damaged"
    assert damage(store) == [("d", [1, 2])]


@pytest.mark.parametrize("statement, found, path", [
    ("UPDATE datasets SET head = 4", ("d", []), "d/latest/data.csv"),
    ("UPDATE versions SET rows = 9 WHERE number = 2", ("d", [2]), "d/versions/2/data.csv"),
    ("DELETE FROM versions WHERE number = 2", ("d", [2]), "d/versions/3/changes.csv"),
    ("DELETE FROM states WHERE age = -3", ("d", [3]), "d/versions/3/data.csv"),
    ("UPDATE log SET added = 2 WHERE id = 5", ("d", [5]), "d/latest/info.json"),
])
def test_a_damaged_record_is_found_and_never_believed(five, statement, found, path):
    alter(five, statement)
    assert found in damage(five)
    five.run("cat", path, status=1)


def test_a_damaged_dataset_hides_no_other(five, mounter, tmp_path):
    five.put("sound", table(0, 3))
    alter(five, "UPDATE datasets SET head = 4 WHERE name = 'd'")
    mount = mounter(five, tmp_path / "data")
    assert sorted(os.listdir(mount)) == ["README.txt", "d", "sound", "status.csv"]
    assert (mount / "sound/latest/data.csv").read_text() == table(0, 3)
    with fails_with(errno.EIO):
        os.listdir(mount / "d")


@pytest.mark.parametrize("statement", [
    "DELETE FROM states WHERE start = (SELECT min(start) FROM states WHERE start > x'')",
    "UPDATE states SET body = body || 'x' WHERE start = (SELECT min(start) FROM states "
    "WHERE start > (SELECT min(start) FROM states WHERE start > x''))",
    "UPDATE chunks SET bytes = bytes || 'x' WHERE id = (SELECT max(id) FROM chunks)",
])
def test_a_drop_that_damage_would_make_unreadable_is_kept(store, mounter, tmp_path, statement):
    store.put("demand", table(0, 35_000))
    alter(store, statement)
    assert store.put("demand", table(35_000, 1), status=1)["error"] == "damaged"
    demand = Folder(mounter(store, tmp_path / "data"))
    with fails_with(errno.EIO):
        demand.drop(table(35_000, 1), "x.csv")
    assert (demand.rejected / "x.csv").read_text() == table(35_000, 1)
    assert "damaged" in demand.reason("x.csv") and demand.versions() == 1


def test_a_backup_of_a_mount_is_a_store_with_the_rejected_files(seriesfs, mount, demand, tmp_path):
    demand.drop(table(0, 3))
    (demand / "tags/first").symlink_to("../versions/1")
    with fails_with(errno.EBADMSG):
        demand.drop("time,load\nsoon,1\n", "bad.csv")
    demand.drop(table(3, 1))
    copy = Store(seriesfs, tmp_path / "backups/monday")
    seriesfs("backup", mount, copy)

    copy.run("check")
    for path in ("latest/data.csv", "tags/first/data.csv", "log.csv", "rejected/bad.csv",
                 "rejected/bad.csv.error.txt"):
        assert copy.read(f"demand/{path}") == (demand / path).read_text()
    assert all(not path.stat().st_mode & 0o077 for path in (copy.path, copy.path / "store.db"))
    assert copy.put("demand", table(4, 1))["version"] == 3 and demand.versions() == 2


def test_a_backup_overwrites_nothing_but_an_unfinished_one(seriesfs, five, tmp_path):
    copy = Store(seriesfs, tmp_path / "copy")
    (copy.path / "rejected/1").mkdir(parents=True)
    assert "not empty" in five.run("backup", copy, status=1).stderr
    (copy.path / "unfinished-backup").write_text("cut short")
    assert "no store" in copy.run("check", status=1).stderr
    five.run("backup", copy)
    assert numbers(copy) == numbers(five)
    for taken in (copy, five):
        assert "not empty" in five.run("backup", taken, status=1).stderr
    assert "inside the store" in five.run("backup", five.path / "rejected/x", status=1).stderr


def test_prune_keeps_tags_and_clones_and_gives_the_space_back(store, mount):
    demand = Folder(mount)
    for seed in range(1, 7):
        demand.drop(noise(seed), f"{seed}.csv")
        (demand.updates / f"{seed}.csv").unlink()
    (demand / "tags/second").symlink_to("../versions/2")
    store.run("clone", "demand@3", "copy")
    assert (demand / "versions/4/data.csv").read_text() == noise(4)

    log = demand.log()
    wait_until_idle(mount)
    planned = json.loads(store.run("prune", "demand", "--keep", 1, "--dry-run", "--json").stdout)
    assert (planned["versions"], demand.versions(), demand.log()) == ([1, 3, 4, 5], 6, log)
    done = json.loads(store.run("prune", "demand", "--keep", 1, "--json").stdout)
    assert done == {**planned, "dry_run": False} and done["freed_bytes"] > 3 * 150_000
    assert store.size_bytes() < 3 * 160_000 + 150_000

    assert sorted(os.listdir(demand / "versions")) == ["2", "6"]
    with fails_with(errno.ENOENT):
        (demand / "versions/4/data.csv").read_text()
    for path, seed in (("demand/tags/second", 2), ("copy/latest", 3), ("demand/latest", 6)):
        assert (mount / path / "data.csv").read_text() == noise(seed)
    assert demand.log()[-1]["action"] == "prune" and "1, 3-5" in demand.log()[-1]["message"]
    assert store.put("demand", table(0, 1))["version"] == 7
    store.run("check")


def test_after_a_prune_no_path_stands_in_for_a_version_that_is_gone(five, mount):
    (mount / "d/tags/first").symlink_to("../versions/1")
    assert (mount / "d/versions/4/changes.csv").read_text().count("added") == 1
    five.run("prune", "d", "--before", "2014-01-01")
    assert numbers(five) == [1, 4, 5]
    assert os.readlink(mount / "d/at/2011-06-01") == "../versions/1"
    assert os.readlink(mount / "d/at/2014-06-01") == "../versions/4"
    assert not os.path.lexists(mount / "d/at/2012-06-01")
    assert (mount / "d/versions/4/changes.csv").read_text().count("added") == 3
    history = (mount / "d/latest/history.csv").read_text().splitlines()[1:]
    assert [line[0] for line in history] == list("14445")
    (clash,) = five.put("d", table(1, 1, 9), "--mode", "insert", status=1)["problems"]
    assert clash["version"] == 4
    five.run("revert", "d", 2, status=1)
    assert "pruned" in five.run("retract", "d", 4, status=1).stderr
    five.run("retract", "d", 5)
    assert five.read("d/latest/data.csv") == table(0, 4)


def test_a_retracted_value_does_not_come_back_through_a_prune(store):
    for value in (1, 2):
        store.put("d", table(0, 1, value))
    store.put("d", table(1, 1))
    store.put("d", table(0, 1, 4))
    store.run("retract", "d", 2)
    store.run("prune", "d", "--keep", 2)
    assert "retraction of version 2" in store.run("retract", "d", 4, status=1).stderr

    store.put("d", table(0, 1, 5))
    store.run("prune", "d", "--keep", 2)
    store.run("retract", "d", 5)
    assert store.read("d/latest/data.csv") == HEADER + rows(0, 1, 4) + rows(1, 1)


@pytest.mark.parametrize("words", [[], ["--keep", "-1"], ["--keep", "few"], ["--before", "then"],
                                   ["--keep", "1", "--before", "2030"]])
def test_prune_needs_one_clear_rule(store, words):
    store.put("d", table(0, 1))
    store.run("prune", "d", *words, status=2)


@pytest.mark.parametrize("words", [["--keep", "0"], ["--before", "2999"]])
def test_the_newest_version_always_stays(five, words):
    five.run("prune", "d", *words)
    assert numbers(five) == [5] and five.read("d/latest/data.csv") == table(0, 5)
