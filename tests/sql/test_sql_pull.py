"""seriesfs pull, from servers of the tests' own and from files."""

import json
from urllib.parse import quote

import pytest
from sql_servers import failing_link
from benchmark.servers import PASSWORD, free_port

STORED = "t,v\n2024-01-01,1\n2024-01-02,2\n"


def pull(store, db, *arguments, **options):
    return store.run("pull", "d", "--from", db.url(), *arguments, **options)


def data(store):
    return store.read("d/latest/data.csv")


def everything_in(store):
    return b"".join(file.read_bytes() for file in store.path.rglob("*") if file.is_file())


def test_new_leaves_stored_rows_and_update_takes_a_shorter_number(store, any_db):
    store.put("d", "t,v\n2024-01-01,0.30000000000000004\n")
    any_db.sql("CREATE TABLE feed (t date, v decimal(2,1))")
    any_db.sql("INSERT INTO feed VALUES ('2024-01-01', 0.3), ('2024-01-02', 0.5)")
    pull(store, any_db, "--table", "feed", "--mode", "new")
    assert data(store) == "t,v\n2024-01-01,0.30000000000000004\n2024-01-02,0.5\n"
    pull(store, any_db, "--table", "feed", "--mode", "update")
    assert data(store) == "t,v\n2024-01-01,0.3\n2024-01-02,0.5\n"


def test_values_arrive_exactly(store, any_db):
    db = any_db
    awkward = "convert_from('\\x{}', 'UTF8')" if db.is_postgresql else "x'{}'"
    text = awkward.format('a\tb\nc\r\\N\\ "q", é😀 '.encode().hex())
    db.sql(f'''CREATE TABLE "we""ird; `t`" (t {db.plain}(6), "a ""b"", `c`" decimal(30,10),
                   big bigint, single float4, dbl float8, code varchar(9), note text);
               INSERT INTO "we""ird; `t`" VALUES
                   ('2024-01-02 00:00:00.000001', 12345678901234567890.0000000001,
                    -9223372036854775808, 0.5, 0.30000000000000004, '12', {text}),
                   ('2024-01-01', -1.5, NULL, NULL, 0.1, '7.0', 'NULL')''')
    pull(store, db, "--table", 'we"ird; `t`')
    assert data(store) == (
        't,"a ""b"", `c`",big,single,dbl,code,note\n'
        "2024-01-01 00:00:00.000000,-1.5000000000,,,0.1,7.0,NULL\n"
        "2024-01-02 00:00:00.000001,12345678901234567890.0000000001,-9223372036854775808,0.5,"
        '0.30000000000000004,12,"a\tb\nc\r\\N\\ ""q"", é😀 "\n')
    types = [column["type"] for column in json.loads(store.read("d/latest/info.json"))["columns"]]
    assert types[-6:] == ["number", "integer", "number", "number", "text", "text"]


def test_moments_keep_their_meaning_in_any_zone(store, any_db, monkeypatch):
    db = any_db
    zone = "TIME ZONE 'Asia/Kolkata'" if db.is_postgresql else "time_zone = '+05:30'"
    db.sql(f"CREATE TABLE d (t {db.zoned}(3), v int); SET {zone};"
           "INSERT INTO d VALUES ('2024-03-01 13:00:00.25', 1)")
    monkeypatch.setenv("PGTZ", "America/Lima")
    monkeypatch.setenv("PGDATESTYLE", "SQL, DMY")
    pull(store, db)
    assert data(store) == "t,v\n2024-03-01 07:30:00.250Z,1\n"


def test_mariadb_types_that_its_text_protocol_would_spoil(store, mariadb):
    mariadb.sql("CREATE TABLE d (t date, f float, u bigint unsigned, i int unsigned, b bit(9), "
                "raw varbinary(4), span time, y year, e enum('x')); INSERT INTO d VALUES "
                "('2024-01-01', 1234567.9, 18446744073709551615, 4294967295, 257, x'00ff', "
                "'-100:00:01', 2024, 'x')")
    pull(store, mariadb)
    assert data(store).endswith("\n2024-01-01,1234567.9,18446744073709551615,4294967295,257,"
                                "\\x00ff,-100:00:01,2024,x\n")


def test_columns_filter_and_query(store, any_db):
    db = any_db
    db.sql("CREATE TABLE r (t date, \"a,b\" int, v int);"
           "INSERT INTO r VALUES ('2024-01-01', 1, 2), ('2024-01-02', 3, 4)")
    pull(store, db, "--table", f"{db.schema}.r", "--columns", 't,"a,b"', "--where", "v > 2 -- why")
    assert data(store) == 't,"a,b"\n2024-01-02,3\n'
    pull(store, db, "--query", "SELECT t, v * 2 AS w FROM r;\n", "--mode", "replace")
    assert data(store) == "t,w\n2024-01-01,4\n2024-01-02,8\n"


@pytest.mark.parametrize("options, expected", [
    ([], "2024-01-01,1\n2024-01-02,\n2024-01-03,3\n"),
    (["--mode=merge"], "2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n"),
    (["--mode=insert"], "2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n"),
    (["--mode=replace"], "2024-01-02,\n2024-01-03,3\n"),
    (["--mode=replace", "--interval=2024-01-02"], "2024-01-01,1\n2024-01-02,\n"),
    (["--mode=delete"], "2024-01-01,1\n"),
])
def test_a_table_changes_a_dataset_that_came_from_a_file(store, postgresql, options, expected):
    store.put("d", STORED)
    postgresql.sql("CREATE TABLE d (t date, v int);"
                   "INSERT INTO d VALUES ('2024-01-02', NULL), ('2024-01-03', 3)")
    pull(store, postgresql, *options)
    assert data(store) == "t,v\n" + expected
    store.put("d", "t,v\n2025-01-01,9\n")
    assert store.read("d/versions/1/data.csv") == STORED


def test_the_last_pull_is_repeated_without_its_password(store, db, home, monkeypatch):
    db.sql("CREATE TABLE r (t date, v int); INSERT INTO r VALUES ('2024-01-01', 1)")
    said = pull(store, db, "--table=r", "--where=v < 5", "--mode=replace").stdout
    said += store.run("pull", "d", status=1).stderr

    db.sql("UPDATE r SET t = '2024-01-02'; INSERT INTO r VALUES ('2024-01-03', 7)")
    file = home / (".pgpass" if db.is_postgresql else ".my.cnf")
    file.write_text("*:*:*:*:" + PASSWORD.replace(":", "\\:") if db.is_postgresql
                    else f'{file.read_text()}password = "{PASSWORD}"\n')
    file.chmod(0o600)
    store.run("pull", "d")
    assert data(store) == "t,v\n2024-01-02,1\n"

    file.unlink()
    monkeypatch.setenv("PGPASSWORD" if db.is_postgresql else "MYSQL_PWD", PASSWORD)
    store.run("pull", "d", "--where", "v > 5")
    assert data(store) == "t,v\n2024-01-02,1\n2024-01-03,7\n", "other rows must not replace all"
    assert b"s3cr3t" not in everything_in(store) + said.encode()


def test_a_named_source_is_looked_up_each_time(store, db, home):
    db.fill("d", 1)
    sources = home / ".config/seriesfs/sources.ini"
    sources.parent.mkdir(parents=True)
    with_option = f"{db.url(password=None)}?password={quote(PASSWORD, safe='')}"
    sources.write_text(f"; ours\n[source warehouse]\nurl = {with_option}\n")
    store.run("pull", "d", "--from", "warehouse")
    store.run("pull", "d")
    assert 'did you mean "warehouse"' in store.run("pull", "d", "--from=warehose", status=1).stderr
    sources.write_text(f"[source warehouse]\n{db.url()}\n")
    said = store.run("pull", "d", status=1).stderr
    assert "sources.ini:2:" in said
    assert b"s3cr3t" not in everything_in(store) + said.encode()


def test_a_servers_limit_on_selects_does_not_cut_a_pull_short(store, mariadb):
    mariadb.fill("d", 50)
    mariadb.sql("SET GLOBAL sql_select_limit = 10")
    try:
        store.run("pull", "d", "--from", mariadb.url())
    finally:
        mariadb.sql("SET GLOBAL sql_select_limit = DEFAULT")
    assert data(store).count("\n") == 51


def test_a_private_socket_is_named_in_the_url(store, db):
    db.fill("d", 1)
    where = (f"host={db.server.folder}&port={db.server.port}" if db.is_postgresql
             else f"socket={db.server.folder}/socket")
    url = db.url().replace(f"127.0.0.1:{db.server.port}", "")
    store.run("pull", "d", "--from", f"{url}?{where}")
    assert data(store) == "t,v\n2024-01-01 00:00:01,1\n"


def test_mariadb_keeps_to_the_port_and_to_the_encryption_that_is_asked_for(store, mariadb):
    mariadb.fill("d", 1)
    store.run("pull", "d", "--from", mariadb.url().replace("127.0.0.1", "localhost"))
    assert "SSL" in store.run("pull", "d", "--from", mariadb.url() + "?ssl=verify", status=1).stderr


def test_preview_stores_nothing(store, any_db):
    any_db.fill("d", 20000)
    shown = pull(store, any_db, "--preview", "2").stdout
    assert shown == "t,v\n2024-01-01 00:00:01,1\n2024-01-01 00:00:02,2\n"
    assert pull(store, any_db, "--preview").stdout.count("\n") == 11
    timeless = pull(store, any_db, "--columns=v", "--preview=1")
    assert timeless.stdout == "v\n1\n" and "would be refused" in timeless.stderr
    assert not store.path.exists()


def test_failures_say_why_and_change_nothing(store, any_db):
    db = any_db
    store.put("d", "t,v\n2020-01-01 00:00:00,1\n")
    db.fill("d", 30000)
    with failing_link(db.server, 200_000) as port:
        for url, table, causes in [
            (db.url(password="wr0ng"), "d", ["password authentication failed", "Access denied"]),
            (db.url(port=free_port()), "d", ["refused", "Can't connect"]),
            (db.url(), "absent", ["does not exist", "doesn't exist"]),
            (db.url(port=port), "d", ["cannot pull from"]),
        ]:
            said = store.run("pull", "d", "--from", url, "--table", table, status=1).stderr
            assert any(cause in said for cause in causes), said
            assert "wr0ng" not in said and "s3cr3t" not in said
    assert data(store) == "t,v\n2020-01-01 00:00:00,1\n"
    assert store.read("d/log.csv").count(",rejected,") == 4
    assert b"wr0ng" not in everything_in(store)
    assert "no source" in store.run("pull", "d", status=1).stderr
    store.run("pull", "d", "--from", "unknown", status=1)
    store.run("pull", "d", "--from", "unknown", "--preview", status=1)
    assert store.read("d/log.csv").count(",rejected,") == 6


def test_a_repeated_pull_says_where_its_password_belongs(store, db):
    db.fill("r", 3)
    pull(store, db, "--table", "r")
    said = store.run("pull", "d", status=1).stderr
    assert "sources.ini" in said and ("~/.pgpass" if db.is_postgresql else "~/.my.cnf") in said


def test_a_query_that_fails_late_commits_nothing(store, postgresql):
    postgresql.fill("r", 20000)
    done = pull(store, postgresql, "--query", "SELECT t, 1 / (19999 - v) FROM r", status=1)
    assert "division by zero" in done.stderr
    store.run("cat", "d/latest/data.csv", status=1)


def test_a_pull_never_changes_the_server(store, db):
    db.fill("r", 3)
    for query in ("DELETE FROM r RETURNING t, v", "DROP TABLE r", "SELECT * FROM r; DROP TABLE r"):
        pull(store, db, "--query", query, status=1)
    assert db.rows("SELECT count(*) FROM r") == [["3"]]


def test_a_value_past_the_limit_is_refused_rather_than_cut(store, any_db):
    query = "SELECT date '2024-01-01' AS t, repeat('x', {}) AS note"
    pull(store, any_db, "--query", query.format(2 ** 20))
    assert data(store) == f"t,note\n2024-01-01,{'x' * 2 ** 20}\n"
    assert "longer" in pull(store, any_db, "--query", query.format(2 ** 20 + 1), status=1).stderr


@pytest.mark.parametrize("source", [
    "postgresql://me:s3cr3t/x@127.0.0.1:{}/db", "postgresql://me:s3cr3t?x@127.0.0.1:{}/db",
    "mysql://me:s3cr3t%zz@127.0.0.1:{}/db", "mysql://me:x@s3cr3t@127.0.0.1:{}/db",
    "postgresql://me@127.0.0.1:{}/db?password=x&s3cr3t", "oracle://me:s3cr3t@127.0.0.1:{}/db",
    "postgresql://me@127.0.0.1:{}/db?sslpassword=s3cr3t&bogus=1", "me:s3cr3t@127.0.0.1:{}/db",
    "sqlserver://me@127.0.0.1:{}/db?PWD=s3cr3t", "host=127.0.0.1 port={} password=s3cr3t",
    "postgresql:/me:s3cr3t@127.0.0.1:{}/db", "jdbc:mysql://me:s3cr3t@127.0.0.1:{}/db",
])
def test_a_mistyped_url_does_not_give_its_password_away(store, home, source):
    store.put("d", STORED)
    source = source.format(free_port())
    said = store.run("pull", "d", "--from", source, status=1).stderr
    said += store.run("export", "d", "--to", source, status=1).stderr
    assert b"s3cr3t" not in everything_in(store) + said.encode()


def test_a_file_is_a_source_too(store, home, monkeypatch):
    (home / "feed.csv").write_text("t;v\n2024-01-01;-9\n2024-01-02;1,5\n")
    assert store.run("pull", "d", "--from=feed.csv", "--preview=1").stdout == "t,v\n2024-01-01,-9\n"
    store.run("pull", "d", "--from", "feed.csv", "--set", "missing=-9")
    (home / "feed.csv").write_text("t;v\n2024-01-03;-9\n")
    monkeypatch.chdir(store.path)
    store.run("pull", "d")
    assert data(store) == "t,v\n2024-01-01,\n2024-01-02,1.5\n2024-01-03,\n"


@pytest.mark.parametrize("options", [
    ["--from=a.csv", "--table=t"], ["--from=delta:x"], ["--from=a.csv", "--mode=upsert"],
    ["--from=a.csv", "--preview=0"], ["--from=a.csv", "--interval=2024"],
    ["--from=postgresql://127.0.0.1:{}/x", "--table=t", "--query=SELECT 1"],
])
def test_bad_usage_makes_no_store(store, home, options):
    store.run("pull", "d", *(option.format(free_port()) for option in options), status=2)
    assert not store.path.exists()


@pytest.mark.parametrize("options, expected", [
    (["--where=t >= '2024-01-03'"], STORED + "2024-01-03,4\n"),
    (["--query=SELECT * FROM d WHERE t >= '2024-01-03'"], STORED + "2024-01-03,4\n"),
    (["--mode=new"], STORED + "2024-01-03,3\n"),
    (["--mode=replace", "--interval=2024-01-02.."], "t,v\n2024-01-01,1\n2024-01-03,4\n"),
    ([], "t,v\n2024-01-03,4\n"),
])
def test_a_recipe_repeats_a_pull_of_some_rows_in_its_own_mode(store, postgresql, tmp_path,
                                                              monkeypatch, options, expected):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    store.put("d", STORED)
    postgresql.sql("CREATE TABLE d (t date, v int); INSERT INTO d VALUES ('2024-01-03', 3)")
    pull(store, postgresql, *options)
    postgresql.sql("UPDATE d SET v = 4")
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("refresh:\n  type: import_from_dataset\n  params: {dataset_name: d}\n")
    store.run("run", recipe)
    assert data(store) == expected
