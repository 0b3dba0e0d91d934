"""export --method mirror: the table equals the version, and gets only changes if that is safe."""

import csv
import io
import json
import os
import random
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from conftest import PATIENCE_SECONDS, Store
from sql_servers import listening

SEED = int(os.environ.get("SERIESFS_SEED", 1))
HISTORIES = int(os.environ.get("SERIESFS_SEEDS", 1))
FIRST = "t,k,v\n2024-01-01,a,1\n2024-01-01,b,2\n2024-01-02,a,3\n2024-01-02,,4\n"


def settle(db):
    """PostgreSQL publishes a session's writes as it ends, which is just after its client has."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while db.is_postgresql and db.sql("SELECT count(*) FROM pg_stat_activity WHERE backend_type = "
                                      "'client backend'") != "1\n":
        assert time.monotonic() < deadline


def table(db, name="d", columns="*"):
    return sorted(["" if cell == "NULL" else cell.removesuffix(".000000") for cell in row]
                  for row in db.rows(f"SELECT {columns} FROM {name}"))


def stored(store, version):
    text = store.read(f"d/{f'versions/{version}' if version else 'latest'}/data.csv")
    return sorted(list(csv.reader(io.StringIO(text)))[1:])


def mirror(store, db, *options, version=None, columns="*", url=None):
    """Checks that the table equals the version, and returns what --json says."""
    settle(db)
    done = store.run("export", f"d@{version}" if version else "d", "--to", url or db.url(),
                     "--method=mirror", "--json", *options)
    assert table(db, columns=columns) == stored(store, version)
    return json.loads(done.stdout)


def change(store, value=9):
    store.put("d", f"t,k,v\n2024-01-01,a,{value}\n")


def sent(result):
    return result.get("deleted"), result["sent"]


@pytest.fixture
def first(store):
    store.put("d", FIRST, "--set=keys=k")


def test_only_changed_rows_are_sent(store, any_db, first):
    assert sent(mirror(store, any_db)) == (None, 4)
    assert sent(mirror(store, any_db)) == (0, 0)
    store.put("d", "t,k,v\n2024-01-02,,5\n2024-01-03,a,6\n")
    store.put("d", "t,k\n2024-01-01,b\n", "--mode=delete")
    result = mirror(store, any_db)
    assert sent(result) == (2, 2) and result["notes"] == "2 deleted, 2 sent"
    assert sent(mirror(store, any_db, version=1)) == (2, 2)


def test_awkward_names_stay_names(store, db):
    name, header = "x\"'`; $T $K ?", 't,"$K ""`\'",v\n'
    store.put("d", header + "2024-01-01,it's,1\n2024-01-01,\\,2\n", "--set=keys=\"$K \"\"`'\"")
    for value, expected in [(1, (None, 2)), (5, (1, 1))]:
        store.put("d", f"{header}2024-01-01,it's,{value}\n")
        settle(db)
        done = store.run("export", "d", "--to", db.url(), "--table", name, "--method=mirror",
                         "--json")
        assert sent(json.loads(done.stdout)) == expected
    assert table(db, '"' + name.replace('"', '""') + '"', "v") == [["2"], ["5"]]


def test_whatever_else_writes_to_the_table_is_noticed(store, db, first):
    store.put("other", "t,k,v\n2024-05-05,z,0\n")
    like = "(LIKE d INCLUDING ALL)" if db.is_postgresql else "LIKE d"
    edits = [
        "UPDATE d SET v = 0 WHERE k = 'b'", "DELETE FROM d WHERE k = 'b'", "TRUNCATE d",
        "INSERT INTO d VALUES ('2025-01-01', 'c', 0)", "DROP TABLE seriesfs_mirrors; DELETE FROM d",
        "ALTER TABLE d DROP COLUMN v; ALTER TABLE d ADD v int",
        f"CREATE TABLE e {like}; INSERT INTO e SELECT t, k, 0 FROM d; ALTER TABLE d RENAME TO old;"
        "ALTER TABLE e RENAME TO d",
        ["--method=append"], ["--method=overwrite"], ["--method=mirror"],
    ]
    mirror(store, db)
    for number, edit in enumerate(edits):
        if isinstance(edit, str):
            db.sql(edit)
        else:
            store.run("export", "other", "--to", db.url(), "--table=d", *edit)
        change(store, 10 + number)
        assert sent(mirror(store, db)) == (None, 4), edit
    change(store)
    assert sent(mirror(store, db)) == (1, 1)


@pytest.mark.parametrize("edit, expected", [("UPDATE d SET v = 0 WHERE k = 'b'", (None, 4)),
                                            ("DELETE FROM d WHERE k = 'b'", (None, 4)),
                                            ("CREATE TABLE other (v int)", (1, 1))])
def test_a_write_of_a_session_that_is_still_open_is_noticed(store, db, first, edit, expected):
    mirror(store, db)
    change(store)
    settle(db)
    with db.session() as ask:
        assert ask(f"{edit}; SELECT 1;") == "1"
        done = store.run("export", "d", "--to", db.url(), "--method=mirror", "--json")
        assert sent(json.loads(done.stdout)) == expected and table(db) == stored(store, None)
    mirror(store, db)


def test_mirrors_at_the_same_time_leave_one_of_their_versions(store, db, first):
    mirror(store, db)
    for day in (3, 4, 5):
        store.put("d", f"t,k,v\n2024-01-01,a,{day}\n2024-01-0{day},a,0\n")
    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda version: store.run(
            "export", f"d@{version}", "--to", db.url(), "--method=mirror", status=None).returncode,
            [2, 3, 4, 3, 2]))
    assert 0 in statuses and table(db) in [stored(store, version) for version in (2, 3, 4)]
    mirror(store, db, version=1)


def test_a_copy_of_the_store_is_trusted_only_where_its_history_is_the_same(store, db, first,
                                                                           seriesfs, tmp_path):
    copy = Store(seriesfs, shutil.copytree(store.path, tmp_path / "copy"))
    mirror(store, db)
    copy.put("d", "t,k,v\n2024-01-01,b,7\n")
    assert sent(mirror(copy, db)) == (1, 1)
    change(store)
    assert "not of this dataset" in mirror(store, db)["notes"]


def test_a_pruned_version_or_other_columns_send_everything(store, db, first):
    mirror(store, db)
    change(store)
    store.run("prune", "d", "--keep=1")
    assert "pruned" in mirror(store, db)["notes"]
    store.put("d", "t,k\n2024-01-01,a\n2024-01-01,b\n", "--mode=replace", "--force")
    assert "columns" in mirror(store, db, columns="t, k")["notes"]
    assert table(db, columns="count(v)") == [["0"]]
    store.put("d", "t,k,w\n2024-01-01,a,1\n", "--mode=merge", "--force")
    assert "--recreate" in store.run("export", "d", "--to", db.url(), "--method=mirror",
                                     status=1).stderr
    mirror(store, db, "--recreate")
    store.put("d", "t,k,w\n2024-01-01,a,2\n")
    assert sent(mirror(store, db)) == (1, 1)


def test_keys_that_the_server_takes_for_equal_keep_their_rows(store, db):
    if db.is_postgresql:
        db.sql("CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', "
               "deterministic = false); CREATE TABLE d (t date, k text COLLATE blind, v int)")
    store.put("d", "t,k,v\n2024-01-01,a,1\n2024-01-01,A,2\n2024-01-01,ä,3\n", "--set=keys=k",
              "--force")
    mirror(store, db)
    store.put("d", "t,k,v\n2024-01-01,a,9\n", "--force")
    assert sent(mirror(store, db)) == ((None, 3) if db.is_postgresql else (1, 1))


def test_a_table_of_the_users_own_is_kept_and_a_failure_changes_nothing(store, db, first):
    db.sql("CREATE TABLE d (t date, k text, v int CHECK (v < 10), more int DEFAULT 7)")
    mirror(store, db, columns="t, k, v")
    change(store)
    result = mirror(store, db, columns="t, k, v")
    assert sent(result) == (1, 1) and "no index" in result["notes"]
    before = table(db)
    for value in (10, 1.5):
        change(store, value)
        store.run("export", "d", "--to", db.url(), "--method=mirror", status=1)
        assert table(db) == before
    change(store, 8)
    mirror(store, db, columns="t, k, v")
    assert table(db, columns="DISTINCT more") == [["7"]]


def test_a_lost_reply_to_the_commit_leaves_the_record_right(store, db, first):
    def serve(client):
        committing = threading.Event()

        def answer():
            with suppress(OSError):
                while (data := upstream.recv(65536)) and not committing.is_set():
                    client.sendall(data)
                client.shutdown(socket.SHUT_RDWR)

        with client, socket.create_connection(("127.0.0.1", db.server.port)) as upstream:
            back = threading.Thread(target=answer, daemon=True)
            back.start()
            with suppress(OSError):
                while data := client.recv(65536):
                    if data.rstrip(b"\0").endswith(b"COMMIT"):
                        committing.set()
                    upstream.sendall(data)
                upstream.shutdown(socket.SHUT_RDWR)
            back.join()

    mirror(store, db)
    store.put("d", "t,k,v\n2024-01-03,a,5\n")
    settle(db)
    with listening(serve) as port:
        store.run("export", "d", "--to", db.url(port=port), "--method=mirror", status=1)
    assert len(table(db)) == 5
    assert sent(mirror(store, db)) == (0, 0)


def test_partitions_are_watched_too(store, postgresql, first):
    postgresql.sql("CREATE TABLE d (t date, k text, v int) PARTITION BY RANGE (t);"
                   "CREATE TABLE early PARTITION OF d FOR VALUES FROM (MINVALUE) TO ('2024-01-02');"
                   "CREATE TABLE late PARTITION OF d DEFAULT")
    mirror(store, postgresql)
    change(store)
    assert sent(mirror(store, postgresql)) == (1, 1)
    for edit in ("UPDATE late SET v = 0", "TRUNCATE late"):
        postgresql.sql(edit)
        assert sent(mirror(store, postgresql)) == (None, 4)


@pytest.mark.parametrize("rest, edit", [
    (") PARTITION BY HASH (v) PARTITIONS 2", "ALTER TABLE d TRUNCATE PARTITION p0"),
    (", FOREIGN KEY (v) REFERENCES parent (v) ON UPDATE CASCADE)",
     "UPDATE parent SET v = 20 WHERE v = 2; INSERT INTO parent VALUES (2)"),
    (", w int)", "ALTER TABLE d RENAME COLUMN v TO w, RENAME COLUMN w TO v")])
def test_changes_that_write_no_row_are_noticed(store, mariadb, first, rest, edit):
    mariadb.sql("CREATE TABLE parent (v int PRIMARY KEY) SELECT seq v FROM seq_1_to_9;"
                f"CREATE TABLE d (t date, k text, v int{rest}")
    mirror(store, mariadb, columns="t, k, v")
    change(store)
    assert sent(mirror(store, mariadb, columns="t, k, v")) == (1, 1)
    mariadb.sql(edit)
    assert sent(mirror(store, mariadb, columns="t, k, v")) == (None, 4)


def test_a_table_without_transactions_gets_everything(store, mariadb, first):
    mariadb.sql("CREATE TABLE d (t date, k text, v int) ENGINE = MyISAM")
    mirror(store, mariadb)
    assert "no transactions" in mirror(store, mariadb)["notes"]


def test_a_mirror_leaves_nothing_in_the_way_of_other_users(store, mariadb, first):
    rights = "Select Insert Delete Create Drop Alter Index Create_tmp_table Trigger".split()
    mariadb.sql("CREATE OR REPLACE USER leaver IDENTIFIED BY 'word';"
                "CREATE OR REPLACE DATABASE old;"
                f"INSERT INTO mysql.db SET Host = '%', Db = '{mariadb.schema}', User = 'leaver', "
                + ", ".join(f"{right}_priv = 'Y'" for right in rights) + "; FLUSH PRIVILEGES")
    url = mariadb.url(password="word").replace("analyst", "leaver")
    mirror(store, mariadb, url=url)
    change(store)
    assert sent(mirror(store, mariadb, url=url)) == (1, 1)
    mariadb.sql("DROP USER leaver")
    with mariadb.session() as ask:
        assert ask("BEGIN; INSERT INTO d VALUES ('2025-01-01', 'x', 0); SELECT 1;") == "1"
        mariadb.sql("SET innodb_lock_wait_timeout = 1; INSERT INTO d VALUES ('2026-01-01', 'y', 0)")
    mariadb.sql("RENAME TABLE d TO old.d; DROP DATABASE old")


def test_a_failure_to_write_the_record_takes_the_rows_back(store, db, first):
    mirror(store, db)
    record = db.sql("SELECT version FROM seriesfs_mirrors").strip()
    db.sql(f"ALTER TABLE seriesfs_mirrors ADD CHECK (state = '' OR version = '{record}')")
    change(store)
    for _ in ("only the changes", "all rows"):
        store.run("export", "d", "--to", db.url(), "--method=mirror", status=1)
        assert table(db) == stored(store, 1)
        db.sql("UPDATE seriesfs_mirrors SET state = ''")


def test_counts_that_start_anew_are_not_taken_for_the_old_ones(store, postgresql, first):
    mirror(store, postgresql)
    settle(postgresql)
    postgresql.sql("SELECT pg_stat_reset()")
    postgresql.sql("UPDATE d SET v = 0")
    assert sent(mirror(store, postgresql)) == (None, 4)


def test_a_user_who_may_only_change_the_rows_sends_them_all(store, db, first):
    db.sql("DROP USER IF EXISTS clerk; CREATE TABLE d (t date, k text, v int);"
           f"CREATE USER clerk {'PASSWORD' if db.is_postgresql else 'IDENTIFIED BY'} 'word'")
    # MariaDB's account for the tests may do all but GRANT.
    db.sql("GRANT USAGE ON SCHEMA public TO clerk; GRANT SELECT, INSERT, DELETE ON d TO clerk"
           if db.is_postgresql else
           "INSERT INTO mysql.db (Host, Db, User, Select_priv, Insert_priv, Delete_priv) "
           f"VALUES ('%', '{db.schema}', 'clerk', 'Y', 'Y', 'Y'); FLUSH PRIVILEGES")
    url = db.url(password="word").replace("analyst", "clerk")
    assert "next mirror will send all rows too" in mirror(store, db, url=url)["notes"]
    mirror(store, db)
    change(store)
    assert sent(mirror(store, db, url=url)) == (None, 4)
    mirror(store, db, version=1)


@pytest.mark.parametrize("duplicates", ["refuse", "keep"])
@pytest.mark.parametrize("history", range(HISTORIES))
def test_the_table_equals_the_version_after_any_history(store, db, history, duplicates):
    print("seed", SEED + history)
    chance = random.Random(f"{SEED + history} {duplicates}")

    def rows(count, with_values=True):
        keys = [f"2024-01-0{chance.randint(1, 4)} 0{chance.randint(1, 2)}:00:00,"
                f"{chance.choice(['a', 'A', 'é', ''])},{chance.choice(['x', ''])}"
                for _ in range(count)]
        keys = keys if duplicates == "keep" and with_values else dict.fromkeys(keys)
        if not with_values:
            return "t,k,j\n" + "".join(f"{key}\n" for key in keys)
        return "t,k,j,v\n" + "".join(f"{key},{chance.choice(['', 1, 2.5, -3])}\n" for key in keys)

    store.put("d", rows(20), "--set=keys=k,j", "--set=number=v", f"--set=duplicates={duplicates}",
              "--force")
    mirror(store, db)
    partial = 0
    for _ in range(12):
        head = json.loads(store.read("d/latest/info.json"))["version"]
        action = chance.choice(["update"] * 3 + ["delete", "replace", "revert", "retract", "edit"])
        if action == "edit":
            db.sql(f"UPDATE d SET v = 0 WHERE v > {chance.randint(0, 2)}")
        elif action in ("revert", "retract"):
            store.run(action, "d", chance.randint(1, head), status=None)
        else:
            store.put("d", rows(chance.randint(1, 6), action != "delete"), f"--mode={action}",
                      *(["--interval=2024-01-02"] if action == "replace" else []), "--force",
                      status=None)
        version = chance.randint(1, head) if chance.random() < 0.2 else None
        partial += "deleted" in mirror(store, db, version=version)
    assert partial
