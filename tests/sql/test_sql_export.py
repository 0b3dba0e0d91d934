"""seriesfs export to servers of the tests' own."""

import json
import subprocess
from datetime import datetime, timedelta

import pytest
from sql_servers import failing_link
from benchmark.servers import free_port

SMALL = "t,v\n2024-01-01,1\n2024-01-02,2\n"
SMALL_ROWS = [["2024-01-01", "1"], ["2024-01-02", "2"]]


def export(store, db, *arguments, name="d", **options):
    return store.run("export", name, "--to", db.url(), *arguments, **options)


def many_rows(count):
    start = datetime(2024, 1, 1)
    return "t,v\n" + "".join(f"{start + timedelta(seconds=i)},{i}\n" for i in range(count))


def test_awkward_names_and_values_come_back_as_they_were(store, any_db):
    table = "x\"'`; DROP TABLE kept; -- $T ?"
    content = ('tïme,"k""`\'];",select,$D %s ?,note\n'
               "2024-01-01 00:00:00.000001Z,007,-9223372036854775808,12345678901234567890.10,"
               '"a\tb\nc\r\\N\\ ""q"", é😀 "\n'
               "2024-01-01 00:00:00.000001Z,NULL,,-0.50,'); DROP TABLE kept; --\n"
               "2024-01-02 00:00:00.000000Z,,9007199254740993,,\\.\n")
    store.put("d", content, "--set", "keys=\"k\"\"`'];\"")
    any_db.sql("CREATE TABLE kept (a int)")
    export(store, any_db, "--table", table)
    assert any_db.tables() == ["kept", table]
    store.run("pull", "back", "--from", any_db.url(), "--table", table,
              "--set", "keys=\"k\"\"`'];\"")
    assert store.read("back/latest/data.csv") == content


def test_a_selection_is_a_table_of_its_own_shape(store, db):
    store.put("d", "t,site,v\n2024-01-01,a,1\n2024-01-01,b,2\n2024-01-03,a,3\n",
              "--set", "keys=site")
    export(store, db, "--select", "every/1d/fill/previous/wide")
    store.run("pull", "back", "--from", db.url(), "--table", "d")
    assert store.read("back/latest/data.csv") == (
        "t,a,b\n2024-01-01,1,2\n2024-01-02,1,\n2024-01-03,3,\n")
    assert "whole versions" in export(store, db, "--select=tail/1", "--method=mirror",
                                      status=2).stderr


def test_a_number_is_a_double_unless_that_would_change_a_value(store, db):
    store.put("d", "t,whole,exact,wide,tiny,endless,empty,note\n"
                   "2024-01-01 00:00:01,1,1.5,99999999999999999999,1.25e-300,1,,a\n"
                   "2024-01-01 00:00:02,2,2.5e-3,1,0.30000000000000004,-inf,,\n")
    said = export(store, db).stdout
    if db.is_postgresql:
        assert db.types("d") == ["timestamp without time zone", *["double precision"] * 2,
                                 "numeric", *["double precision"] * 3, "text"]
    else:
        assert db.types("d") == ["datetime", "double", "double", "decimal", "double",
                                 "mediumtext", "double", "mediumtext"]
        assert '"endless" is text' in said
    assert db.rows("SELECT whole FROM d WHERE note IS NULL AND empty IS NULL") == [["2"]]
    assert "no change" in store.run("pull", "d", "--from", db.url()).stdout


def test_a_new_table_has_the_datasets_types(store, db):
    store.put("d", "t,n,ok,at\n2024-01-01,3,True,2024-01-01 06:00\n2024-01-02,4,false,\n",
              "--set=integer=n", "--set=timestamp=at")
    export(store, db)
    assert db.types("d")[1:] == (["bigint", "boolean", "timestamp without time zone"]
                                 if db.is_postgresql else ["bigint", "tinyint", "datetime"])
    assert db.rows("SELECT n FROM d WHERE ok") == [["3"]]
    assert "no change" in store.run("pull", "d", "--from", db.url()).stdout
    store.run("pull", "back", "--from", db.url(), "--table", "d", "--set=time=t")
    columns = json.loads(store.read("back/latest/info.json"))["columns"]
    assert [column["type"] for column in columns[1:]] == [
        "integer", "boolean" if db.is_postgresql else "integer", "timestamp"]


def test_an_integer_column_for_numbers_stays_while_it_holds_them(store, db):
    db.sql("CREATE TABLE d (t date, n bigint, x decimal(38, 2))")
    store.put("d", "t,n,x\n2024-01-01,3,1.25\n")
    export(store, db)
    assert db.types("d")[1] == "bigint"
    store.put("d", "t,n,x\n2024-01-01,3.5,1.25\n")
    said = export(store, db, status=1).stderr
    assert '"n" (bigint' in said and "--recreate" in said
    assert db.rows("SELECT n FROM d") == [["3"]]
    assert "recreated" in export(store, db, "--recreate").stdout
    assert db.rows("SELECT n, x FROM d") == [["3.5", "1.25"]]


@pytest.mark.parametrize("times, settings", [
    (["2024-01-01 00:00:00.000000001"], []),
    (["0001-01-01 00:00:00", "9999-12-31 23:59:59"], []),
    (["1950-01-01 00:00:00Z", "2050-01-01 00:00:00Z"], []),
    (["1950-01-01 00:00:00Z", "2050-01-01 00:00:00Z"], ["--set=timezone=Europe/Berlin"]),
    (["2024-10-27 00:30:00Z", "2024-10-27 01:30:00Z"], ["--set=timezone=Europe/Berlin"]),
    (["2024-03-31", "2024-10-27"], ["--set=timezone=Europe/Berlin"]),
])
def test_every_kind_of_time_survives(store, db, times, settings):
    store.put("d", "t,v\n" + "".join(f"{time},1\n" for time in times), "--force", *settings)
    export(store, db)
    assert "no change" in store.run("pull", "d", "--from", db.url(), "--mode=replace").stdout


def test_versions_reference_tables_and_names_with_dots(store, db):
    store.put("a.b", "k,v\nx,1\n", "--set", "time=none", "--set", "keys=k")
    store.put("a.b", "k,v\ny,2\n")
    result = json.loads(export(store, db, "--json", name="a.b@1").stdout)
    assert (result["version"], result["rows"]) == (1, 1)
    export(store, db, "--table", f'{db.schema}."c.d"', name="a.b")
    assert db.rows('SELECT * FROM "a.b"') == [["x", "1"]]
    assert db.rows('SELECT * FROM "c.d"') == [["x", "1"], ["y", "2"]]


def test_recreate_replaces_only_a_table_that_the_rows_do_not_fit(store, db):
    store.put("d", SMALL)
    db.sql("CREATE TABLE d (other text); INSERT INTO d VALUES ('old')")
    export(store, db, status=1)
    export(store, db, "--recreate")
    db.sql("CREATE UNIQUE INDEX once ON d (t); CREATE VIEW seen AS SELECT * FROM d")
    export(store, db, "--recreate")
    assert db.rows("SELECT * FROM seen") == SMALL_ROWS
    export(store, db, "--method=append", status=1)
    assert db.rows("SELECT * FROM d") == SMALL_ROWS
    assert db.tables() == ["d", "seen"]


def test_two_columns_never_go_into_one(store, db):
    db.sql("CREATE TABLE d (t date, v int); INSERT INTO d VALUES ('2020-01-01', 9)")
    store.put("d", "t,v,V\n2024-01-01,1,2\n")
    said = export(store, db, status=1).stderr
    assert 'two columns would go into "v"' in said and "--recreate" in said
    assert db.rows("SELECT * FROM d") == [["2020-01-01", "9"]]
    if db.is_postgresql:
        export(store, db, "--recreate")
        assert db.rows("SELECT * FROM d") == [["2024-01-01", "1", "2"]]


def test_overwrite_that_cannot_drop_the_old_table_leaves_it(store, db):
    store.put("d", SMALL)
    db.sql("CREATE TABLE d (id int PRIMARY KEY); INSERT INTO d VALUES (7);"
           "CREATE TABLE child (id int REFERENCES d (id)); CREATE VIEW seen AS SELECT * FROM d")
    export(store, db, "--recreate", status=1)
    export(store, db, "--recreate", "--table=seen", status=1)
    assert db.rows("SELECT * FROM d") == db.rows("SELECT * FROM seen") == [["7"]]
    assert db.tables() == ["child", "d", "seen"]


def test_overwrite_keeps_the_definition(store, any_db):
    db = any_db
    db.sql("CREATE TABLE known (v int PRIMARY KEY); INSERT INTO known VALUES (1), (2);"
           "CREATE TABLE d (v int REFERENCES known (v), t date PRIMARY KEY, extra int DEFAULT 5);"
           "INSERT INTO d VALUES (1, '2020-01-01', 1)")
    store.put("d", SMALL)
    export(store, db)
    store.put("d", "t,v\n2024-01-03,3\n")
    assert "foreign key" in export(store, db, status=1).stderr
    assert db.rows("SELECT t, v FROM d WHERE extra = 5 ORDER BY t") == SMALL_ROWS


@pytest.mark.parametrize("columns", ["v decimal(1,1)", "v int CHECK (v > 1)",
                                     "v int, w int NOT NULL"])
def test_a_recipe_may_recreate_what_the_server_finds_unfit(store, db, home, columns):
    db.sql(f"CREATE TABLE d (t date, {columns})")
    store.put("d", SMALL)
    assert "--recreate" in export(store, db, status=1).stderr
    (home / "r.yaml").write_text("out:\n  type: export\n  params: {dataset_name: d, "
                                 f"data_source: '{db.url()}', recreate: true}}\n")
    store.run("run", "r.yaml")
    assert db.rows("SELECT * FROM d") == SMALL_ROWS


def test_overwrite_never_deletes_the_rows_of_another_table(store, db):
    db.sql("CREATE TABLE d (t date, v int PRIMARY KEY); INSERT INTO d VALUES (NULL, 1);"
           "CREATE TABLE child (v int REFERENCES d (v) ON DELETE CASCADE);"
           "INSERT INTO child VALUES (1)")
    store.put("d", SMALL)
    assert "child" in export(store, db, status=1).stderr
    assert db.rows("SELECT * FROM child") == [["1"]]


def test_overwrite_keeps_partitions_grants_heirs_and_the_schema(store, postgresql):
    db = postgresql
    db.sql("CREATE TABLE d (t date, v int) PARTITION BY RANGE (t); GRANT SELECT ON d TO PUBLIC;"
           "CREATE TABLE part PARTITION OF d DEFAULT; INSERT INTO d VALUES ('2020-01-01', 9);"
           "CREATE TABLE parent (t date, v int); CREATE TABLE heir () INHERITS (parent);"
           "INSERT INTO heir VALUES ('2020-01-01', 9); CREATE TABLE other (x int)")
    store.put("d", SMALL)
    export(store, db)
    export(store, db, "--table=parent")
    assert db.rows("SELECT * FROM part") == db.rows("SELECT * FROM ONLY parent") == SMALL_ROWS
    assert db.rows("SELECT v, has_table_privilege('public', 'd', 'SELECT') FROM heir") == [
        ["9", "t"]]

    store.run("export", "d", "--to", db.url() + "?options=-csearch_path%3Dpg_temp,public",
              "--table=other", "--recreate")
    assert db.rows("SELECT * FROM public.other") == SMALL_ROWS

    db.sql("CREATE RULE keep AS ON DELETE TO other DO INSTEAD NOTHING")
    assert "rule" in export(store, db, "--table=other", status=1).stderr


def test_a_reader_with_an_older_snapshot_still_sees_the_old_rows(store, db):
    db.sql("CREATE TABLE d (t date, v int); INSERT INTO d VALUES ('2020-01-01', 9)")
    store.put("d", SMALL)
    begin = ("BEGIN ISOLATION LEVEL REPEATABLE READ" if db.is_postgresql
             else "START TRANSACTION WITH CONSISTENT SNAPSHOT")
    with db.session() as ask:
        assert ask(f"{begin}; SELECT 1;") == "1"
        export(store, db)
        assert ask("SELECT sum(v) FROM d;") == "9"


def test_append_keeps_the_rows_and_columns_that_are_there(store, any_db):
    db = any_db
    db.sql(f"CREATE TABLE d (extra int DEFAULT 5, n int, k int, \"V\" decimal(8,2), t {db.plain});"
           "INSERT INTO d VALUES (1, 1, 1, 1, '2020-01-01')")
    store.put("d", "t,k,v,n\n2024-01-01,42,1.500,7.0\n2024-01-02,43,-2e-2,1e3\n", "--set=keys=k")
    export(store, db, "--method", "append")
    assert db.rows("SELECT * FROM d") == [["1", "1", "1", "1.00", "2020-01-01 00:00:00"],
                                          ["5", "7", "42", "1.50", "2024-01-01 00:00:00"],
                                          ["5", "1000", "43", "-0.02", "2024-01-02 00:00:00"]]


@pytest.mark.parametrize("columns, row, cause", [
    ("t {plain}(0), w int", "00:00:00,1", '"v"'),
    ("t {plain}(0), v int", "00:00:00,1.5", "rounded"),
    ("t {plain}(0), v int", "00:00:00,99999999999", "range"),
    ("t {plain}(0), v int", "00:00:00,007", "text"),
    ("t {plain}(0), v decimal(8,2)", "00:00:00,1.234", "rounded"),
    ("t {plain}(0), v float4", "00:00:00,16777217", "rounded"),
    ("t {plain}(0), v float8", "00:00:00,9007199254740993", "rounded"),
    ("t {plain}(0), v varchar(2)", "00:00:00,abc", "too long"),
    ("t {plain}(0), v date", "00:00:00,2024-01-01 10:00", "time of day"),
    ("t {plain}(0), v int", "00:00:00.5,1", "rounded"),
    ("t date, v int", "10:00:00,1", "time of day"),
    ("t {zoned}(0), v int", "00:00:00,1", "no zone"),
    ("t int, v int", "00:00:00,1", "is a time"),
])
def test_append_refuses_what_does_not_fit(store, db, columns, row, cause):
    db.sql(f"CREATE TABLE d ({columns.format(plain=db.plain, zoned=db.zoned)})")
    store.put("d", f"t,v\n2023-01-01 00:00:00,\n2024-01-01 {row}\n")
    assert cause in export(store, db, "--method=append", status=1).stderr
    assert db.rows("SELECT * FROM d") == []


def test_append_never_drops_a_zone(store, db):
    db.sql(f"CREATE TABLE d (t {db.plain}, v int)")
    store.put("d", "t,v\n2024-01-01 12:00,1\n", "--set=timezone=Europe/Berlin")
    assert "zone" in export(store, db, "--method=append", status=1).stderr


def test_append_to_a_table_that_cannot_roll_back_is_refused(store, mariadb):
    mariadb.sql("CREATE TABLE d (t date, v int) ENGINE = MyISAM")
    store.put("d", SMALL)
    assert "InnoDB" in export(store, mariadb, "--method=append", status=1).stderr
    mariadb.sql("CREATE VIEW seen AS SELECT * FROM d")
    assert "view" in export(store, mariadb, "--method=append", "--table=seen", status=1).stderr
    export(store, mariadb)
    assert "MyISAM" in mariadb.sql("SHOW CREATE TABLE d")
    assert mariadb.rows("SELECT * FROM seen") == SMALL_ROWS
    mariadb.sql("CREATE TRIGGER kept BEFORE UPDATE ON d FOR EACH ROW SET NEW.v = 0")
    assert "InnoDB" in export(store, mariadb, status=1).stderr


def test_what_a_killed_export_left_is_dropped_unless_it_is_in_use(store, mariadb):
    left, used = (f"seriesfs_{digit * 16}_n" for digit in "ab")
    mariadb.sql(f"CREATE TABLE {left} (a int); CREATE TABLE {used} (a int);"
                f"CREATE TABLE {left}otes (a int)")
    store.put("d", SMALL)
    holding = mariadb.server.client(f"SELECT GET_LOCK('{used}', 9); DO SLEEP(99)")
    with subprocess.Popen([*holding, "--unbuffered"], stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline() == b"1\n"
            export(store, mariadb)
        finally:
            holder.kill()
    assert mariadb.tables() == ["d", f"{left}otes", used]


def test_a_name_is_never_cut_short(store, db):
    store.put("d", f"t,{'x' * 70}\n2024-01-01,1\n")
    assert "xxxx" in export(store, db, status=1).stderr
    assert db.tables() == []


@pytest.mark.parametrize("method", ["overwrite", "append"])
def test_failures_leave_the_table_as_it_was(store, any_db, method):
    db = any_db
    db.fill("d", 2)
    before = db.rows("SELECT * FROM d")
    store.put("d", many_rows(20000))
    with failing_link(db.server, 300_000) as port:
        for url in (db.url(password="wr0ng"), db.url(port=free_port()), db.url(port=port)):
            said = store.run("export", "d", "--to", url, "--method", method, status=1).stderr
            assert "cannot" in said and "wr0ng" not in said and "s3cr3t" not in said
    assert db.rows("SELECT * FROM d") == before
    assert db.tables() == ["d"]

    export(store, db, "--method", method)
    kept = (2, 3) if method == "append" else (0, 0)
    assert db.rows("SELECT count(*), sum(v) FROM d") == [
        [str(20000 + kept[0]), str(sum(range(20000)) + kept[1])]]


def test_a_foreign_key_that_stops_an_overwrite_gets_advice_that_works(store, postgresql):
    store.put("d", "t,v\n2024-01-01,1\n")
    postgresql.sql("CREATE TABLE d (t date PRIMARY KEY, v int); CREATE TABLE child (t date "
                   "CONSTRAINT link REFERENCES d); INSERT INTO d VALUES ('2024-01-01', 0);"
                   "INSERT INTO child VALUES ('2024-01-01')")
    refusal = store.run("export", "d", "--to", postgresql.url(), status=1).stderr
    assert "DEFERRABLE" in refusal and "--recreate" not in refusal
    postgresql.sql("ALTER TABLE child ALTER CONSTRAINT link DEFERRABLE")
    store.run("export", "d", "--to", postgresql.url())
    assert postgresql.rows("SELECT v FROM d") == [["1"]]


def test_a_missing_value_that_does_not_fit_is_named(store, db):
    store.put("d", "t,v\n2024-01-01,1\n2024-01-02,\n")
    db.sql("CREATE TABLE d (t date, v int NOT NULL)")
    refusal = store.run("export", "d", "--to", db.url(), status=1).stderr
    assert ("not-null" if db.is_postgresql else ": a cell is empty") in refusal
