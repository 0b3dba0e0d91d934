"""What remove and prune take away is gone from the files, whatever else the store holds."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest
from conftest import Folder
from mounted import table


def files_with(folder, text):
    return [file.name for file in folder.rglob("*") if file.is_file() and text in file.read_bytes()]


def alter(store, statement):
    with closing(sqlite3.connect(store.path / "store.db")) as connection, connection:
        assert connection.execute(statement).rowcount


def test_remove_leaves_no_text_in_a_mounted_store_or_its_backup(store, mount, tmp_path):
    secret, other = Folder(mount, "Zq7name"), Folder(mount, "other")
    secret.settings.write_text("[dataset]\nkeys = Zq7key\n")
    for day in range(1, 29):
        secret.drop(f"time,Zq7key,Zq7column\n2024-02-{day:02},Zq7id,Zq7value{day}\n",
                    f"Zq7{day}.csv")
        other.drop(table(day, 1))
    (mount / "Zq7name/tags/Zq7tag").symlink_to("../versions/1")
    assert secret.versions() == other.versions() == 28 and files_with(store.path, b"Zq7value")

    assert not store.run("remove", "Zq7name", "--yes").stderr
    store.run("backup", tmp_path / "backup")
    assert files_with(store.path, b"Zq7") == files_with(tmp_path / "backup", b"Zq7") == []
    assert other.latest() == table(1, 28)


def test_prune_leaves_nothing_of_the_rows_and_columns_that_went(store, mount):
    store.put("d", "time,Zq7column\n2024-02-01,Zq7value\n")
    store.put("d", table(0, 1), "--mode", "replace", "--force")
    assert files_with(store.path, b"Zq7value")
    store.run("prune", "d", "--keep", 1)
    assert files_with(store.path, b"Zq7value") == files_with(store.path, b'"Zq7column"') == []


def readings(has_notes):
    """So few have a note that it is stored uncompressed, where a search would find it."""
    return f"time,load{',note' * has_notes}\n" + "".join(
        f"{datetime(2024, 1, 1) + timedelta(minutes=row)},{row * row % 1009}"
        f"{(',' + 'Zq7value' * (row == 500)) * has_notes}\n" for row in range(20_000))


MENDS = {
    "corrected": ["time,load,note\n2024-01-01 08:20,1,fine\n"],
    "deleted": ["time\n2024-01-01 08:20\n", "--mode", "delete"],
    "dropped": [readings(False), "--mode", "replace", "--force"],
}


@pytest.mark.parametrize("mend", MENDS)
def test_what_lies_under_a_kept_version_is_erased_once_none_shows_it(store, mount, tmp_path, mend):
    store.put("d", readings(True))
    assert files_with(store.path, b"Zq7value")
    store.run("clone", "d", "copy")
    store.put("d", *MENDS[mend])
    expected = store.read_bytes("d/latest/data.csv")
    with open(mount / "d/latest/data.csv", "rb") as reader:
        store.run("prune", "d", "--keep", 1)
        assert b"Zq7value" in store.read_bytes("copy/latest/data.csv")
        size = (store.path / "store.db").stat().st_size
        assert not store.run("remove", "copy", "--yes").stderr
        assert reader.read() == expected
    store.run("backup", tmp_path / "backup")
    assert files_with(store.path, b"Zq7") == files_with(tmp_path / "backup", b"Zq7") == []
    assert (store.path / "store.db").stat().st_size <= size
    store.run("check")


@pytest.mark.parametrize("others", ["ABCDEF", "ABCdef", "abcdef"])
def test_prune_erases_the_key_of_a_deleted_row(store, others):
    store.put("d", "id,pay\n" + "".join(f"{name},1\n" for name in [*others, "Zq7name"]),
              "--set", "time=none", "--set", "keys=id")
    store.put("d", "id\nZq7name\n", "--mode", "delete")
    assert files_with(store.path, b"Zq7name")
    store.run("prune", "d", "--keep", 1)
    assert files_with(store.path, b"Zq7name") == []


def test_a_long_read_delays_the_wiping_and_the_user_is_told(store):
    store.put("secret", "time,note\n2024-02-01,Zq7value\n")
    store.put("d", table(0, 1))
    with closing(sqlite3.connect(store.path / "store.db")) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM chunks")
        assert "still in the store's files" in store.run("remove", "secret", "--yes").stderr
        reader.rollback()
        assert not store.run("prune", "d", "--keep", 1).stderr
        assert files_with(store.path, b"Zq7") == []


DAMAGE = ["UPDATE states SET body = body || x'00' WHERE dataset = 1",
          "UPDATE datasets SET head = 7 WHERE id = 1",
          "UPDATE memos SET value = 'x' WHERE dataset = 1",
          "DELETE FROM versions WHERE dataset = 1"]


@pytest.mark.parametrize("statement", DAMAGE)
def test_a_damaged_dataset_stops_no_prune_or_remove_and_can_be_removed(store, tmp_path, statement):
    (tmp_path / "bad.csv").write_text("time,note\n2024-02-01,Zq7bad\n")
    store.run("import", "bad", tmp_path / "bad.csv")
    store.put("gone", "time,note\n2024-02-01,Zq7gone\n")
    store.put("d", "time,note\n2024-02-01,Zq7old\n")
    store.put("d", "time,note\n2024-02-02,new\n", "--mode", "replace", "--force")
    alter(store, statement)

    assert json.loads(store.run("prune", "d", "--keep", 1, "--json").stdout)["versions"] == [1]
    store.run("remove", "gone", "--yes")
    assert files_with(store.path, b"Zq7old") == files_with(store.path, b"Zq7gone") == []
    assert files_with(store.path, b"Zq7bad")
    store.run("remove", "bad", "--yes")
    assert files_with(store.path, b"Zq7") == []
    assert store.run("check").stdout == "ok: 1 dataset, 1 version\n"


def test_a_prune_ends_although_no_chunk_can_be_found_by_its_id(store):
    rows = "".join(f"2024-02-{day:02},Zq7-{day}\n" for day in range(1, 29))
    store.put("d", "time,note\n" + rows)
    store.put("d", "time,note\n2024-02-02,new\n")
    database = store.path / "store.db"
    database.write_bytes(database.read_bytes().replace(b"chunks (id INTEGER PRIMARY",
                                                       b"chunks (id INTEGER_PRIMARY"))
    assert "still in the store's files" in store.run("prune", "d", "--keep", 1).stderr
    assert "2024-02-02,new\n2024-02-03,Zq7-3\n" in store.read("d/latest/data.csv")


def test_prune_forgets_the_resends_that_no_retraction_can_ask_about(store):
    def memos():
        with closing(sqlite3.connect(store.path / "store.db")) as connection:
            found = connection.execute("SELECT name FROM memos WHERE name LIKE 'resent/%'")
            return found.fetchall()

    store.put("d", table(0, 40_000))
    far_apart = table(0, 1) + table(39_999, 1).split("\n", 1)[1]
    store.put("d", far_apart)
    store.put("d", table(40_000, 1))
    store.put("d", far_apart)
    assert memos() == [("resent/2",), ("resent/4",)]
    store.run("prune", "d", "--keep", 1)
    assert memos() == [("resent/4",)]


@pytest.mark.parametrize("url", ["s3://b/x", "https://user:secret@host/x", "file:///x"])
def test_a_backup_to_a_url_is_refused(store, tmp_path, url):
    store.put("d", table(0, 1))
    message = store.run("backup", url, status=1, cwd=tmp_path).stderr
    assert "not to a URL" in message and "secret" not in message
    assert [path.name for path in tmp_path.iterdir()] == ["store"]
    store.run("backup", "daily-06:00", cwd=tmp_path)
