"""pull --newer: each row comes, and old ones do not come again."""

import json

import pytest
from benchmark.servers import PASSWORD
from conftest import Store


@pytest.fixture(autouse=True)
def passwords(home, monkeypatch):
    for name in ("PGPASSWORD", "MYSQL_PWD", "SQLCMDPASSWORD"):
        monkeypatch.setenv(name, PASSWORD)


def pull(store, *options):
    """How many rows came."""
    result = json.loads(store.run("pull", "d", "--json", *options).stdout)
    return result["added"] + result["changed"] + result["unchanged"]


def add(db, *numbers):
    db.sql("INSERT INTO d VALUES " + ",".join(f"('2024-01-{n:02}', {n})" for n in numbers))


def values(store):
    return [int(line.split(",")[1]) for line in store.read("d/latest/data.csv").split()[1:]]


@pytest.fixture
def three(store, postgresql):
    postgresql.sql("CREATE TABLE d (t date, v int)")
    add(postgresql, 1, 2, 3)
    assert pull(store, "--from", postgresql.url(), "--newer=v") == 3
    return postgresql


def test_ties_and_missing_values_come_again_in_any_zone(store, any_db, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    monkeypatch.setenv("PGTZ", "America/Denver")
    early, late = "'2024-10-27 00:30:00.25'", "'2024-10-27 01:30:00.000002'"
    any_db.sql(f"CREATE TABLE d (t {any_db.zoned}(6) NULL, k text, seen {any_db.zoned}(6) NULL);"
               f"INSERT INTO d VALUES ({early}, 'a', {late}), ({late}, 'a', {early})")
    assert pull(store, "--from", any_db.url(), "--newer=seen", "--set=time=t", "--set=keys=k",
                "--set=timezone=Europe/Berlin") == 2
    any_db.sql(f"INSERT INTO d VALUES ({early}, 'tie', {late}), ({early}, 'none', NULL),"
               f"({early}, 'older', '2024-10-27 01:30:00.000001')")
    assert pull(store) == 3
    assert "older" not in store.read("d/latest/data.csv")


@pytest.mark.parametrize("kind, low, high", [
    ("bigint", "9007199254740992", "9007199254740993"), ("decimal(9,2)", "9.5", "10.25"),
    ("float8", "-0.3", "-1e-30"), ("date", "'1999-12-31'", "'2000-01-01'")])
def test_values_are_compared_by_their_type(store, db, kind, low, high):
    db.sql(f"CREATE TABLE d (t date, c {kind});"
           f"INSERT INTO d VALUES ('2024-01-01', {high}), ('2024-01-02', {low})")
    options = ["--from", db.url(), "--query=SELECT * FROM d -- all", "--newer=c", "--set=time=t"]
    assert (pull(store, *options), pull(store, *options)) == (2, 1)
    assert store.run("pull", "d", "--preview").stdout.split()[1].startswith("2024-01-01")


def test_a_night_without_rows_is_no_failure(store, three):
    three.sql("DELETE FROM d")
    assert "no new rows" in store.run("pull", "d").stdout
    add(three, 2, 4)
    assert pull(store) == 1 and values(store) == [1, 2, 3, 4]


@pytest.mark.parametrize("undo, expected", [(["revert", "d", 1], 3), (["revert", "d", 2], 2),
                                            (["retract", "d", 2, "--force"], 3),
                                            (["retract", "d", 3], 2)])
def test_rows_that_were_taken_back_are_pulled_again(store, three, undo, expected):
    for number in (4, 5):
        add(three, number)
        assert pull(store) == 2
    store.run(*undo)
    assert pull(store) == expected and values(store) == [1, 2, 3, 4, 5]


def test_rows_that_another_store_took_back_are_pulled_again(store, three, seriesfs, tmp_path):
    other, share = Store(seriesfs, tmp_path / "other"), tmp_path / "share"
    share.mkdir()
    add(three, 4, 5)
    pull(store)
    for each in (store, other):
        each.run("sync", share)
    other.run("retract", "d", 2)
    for each in (other, store):
        each.run("sync", share)
    assert values(store) == [1, 2, 3]
    assert pull(store) == 5


def test_a_prune_keeps_the_mark_and_a_replacement_drops_it(store, three):
    store.put("d", "t,v\n2024-01-09,9\n")
    store.run("prune", "d", "--keep=1")
    assert pull(store) == 1
    store.put("d", "t,v\n2024-01-09,9\n", "--mode=replace", "--force")
    assert pull(store) == 3


def test_a_refused_pull_does_not_move_the_mark(store, three):
    three.sql("INSERT INTO d VALUES ('2024-01-04', 4), ('2024-01-04', 5)")
    store.run("pull", "d", status=1)
    three.sql("UPDATE d SET t = '2024-01-05' WHERE v = 5")
    assert pull(store) == 3


def test_other_rows_or_another_server_start_from_the_beginning(store, three, mariadb, home):
    assert [pull(store, "--where=v = 1 OR v = 2") for _ in range(2)] == [2, 1]
    assert [pull(store, "--newer=t") for _ in range(2)] == [2, 1]
    assert [pull(store, "--newer="), pull(store)] == [2, 2]

    mariadb.sql("CREATE TABLE d (t date, v int)")
    add(mariadb, 1, 2)
    (home / ".config/seriesfs").mkdir(parents=True)
    for db, rows in [(three, 3), (mariadb, 2)]:
        (home / ".config/seriesfs/sources.ini").write_text(f"[source db]\nurl = {db.url()}\n")
        assert [pull(store, "--from=db", "--table=d", "--newer=v") for _ in range(2)] == [rows, 1]


def test_a_recipe_goes_on_from_the_mark_and_removes_nothing(store, three, home):
    step = "{}:\n  type: import_from_dataset\n  params: {{dataset_name: d{}}}\n"
    (home / "night.yaml").write_text(step.format("a", "") + step.format("b", ""))
    (home / "week.yaml").write_text(step.format("a", ", mode: replace"))
    add(three, 4)
    three.sql("DELETE FROM d WHERE v = 1")
    steps = map(json.loads, store.run("run", "night.yaml", "--json").stdout.splitlines())
    assert [(step["added"], step["unchanged"]) for step in steps] == [(1, 1), (0, 1)]
    assert values(store) == [1, 2, 3, 4]
    store.run("run", "week.yaml")
    assert values(store) == [2, 3, 4]
    assert [pull(store), pull(store)] == [3, 1]


def test_what_would_lose_rows_is_refused(store, three):
    store.run("pull", "d", "--newer=v", "--mode=replace", status=2)
    store.run("pull", "d", "--from=a.csv", "--newer=v", status=2)
    assert "not among" in store.run("pull", "d", "--columns=t", status=1).stderr
    assert "times" in store.run("pull", "d", "--query=SELECT t, v::text FROM d", "--newer=v",
                                status=1).stderr
    assert "earlier rows" in store.run("pull", "d", "--set=duplicates=keep", status=1).stderr
    assert pull(store, "--mode=replace") == 3
    assert [pull(store, "--newer=v"), pull(store)] == [3, 1] and values(store) == [1, 2, 3]


def test_a_renamed_column_is_still_no_key(store, three):
    store.run("alter", "d", "--rename", "v=w")
    assert "earlier rows" in store.run("pull", "d", "--set=duplicates=keep", status=1).stderr


@pytest.mark.parametrize("kept, expected", [("last", [4]), ("first", [3])])
@pytest.mark.parametrize("query", [
    "SELECT * FROM d ORDER BY v LIMIT 2",
    "WITH a AS (SELECT * FROM d ORDER BY t LIMIT 2) SELECT * FROM a ORDER BY v -- up"])
def test_the_order_of_a_query_decides_between_duplicates(store, db, query, kept, expected):
    db.sql("CREATE TABLE d (t date, v int);"
           "INSERT INTO d VALUES ('2024-01-01', 4), ('2024-01-01', 3)")
    for _ in range(2):
        pull(store, "--from", db.url(), "--query", query, "--newer=t", f"--set=duplicates={kept}")
        assert values(store) == expected
