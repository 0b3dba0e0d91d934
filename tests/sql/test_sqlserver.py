"""The real FreeTDS driver against a stub of SQL Server: how types cross, and what SQL is sent."""

from urllib.parse import quote

import pytest
from sql_servers import listening
from tds_stub import TdsStub, error

PASSWORD = "se{cr;et=é"
HOUR = 3600 * 10 ** 7


@pytest.fixture
def stub(odbc):
    odbc("FreeTDS")
    server = TdsStub(PASSWORD)
    with listening(server.serve) as port:
        server.bare_url = f"sqlserver://sa@127.0.0.1:{port}/energy"
        server.url = server.bare_url.replace("@", f":{quote(PASSWORD, safe='')}@")
        yield server


def test_every_type_is_pulled_exactly(store, stub):
    stub.columns = {"at": "datetimeoffset", "exact": "decimal(38,10)", "cash": "money",
                    "big": "bigint", "double": "float", "single": "real", "nöte": "nvarchar(max)",
                    "latin": "varchar(20)", "old": "datetime", "day": "date"}
    long = "ü😀" * 5000
    stub.rows = [
        [((2024, 3, 1), 12 * HOUR + 1234567, 330), 10 ** 37 + 1, 123456789, 2 ** 63 - 1, 0.1,
         1234567.0, long, "café", (45350, 301), (2024, 2, 29)],
        [((2024, 3, 2), 0, -480), -5, None, None, 0.1 + 0.2, 0.1, 'a\t"b"\n\\', None, None, None],
    ]
    store.run("pull", "d", "--from", stub.url, "--table", "dbo.we]ird")
    assert stub.statements[-1] == "SELECT * FROM [dbo].[we]]ird]"
    assert store.read("d/latest/data.csv") == (
        "at,exact,cash,big,double,single,nöte,latin,old,day\n"
        "2024-03-01 12:00:00.123456700Z,1000000000000000000000000000.0000000001,12345.6789,"
        f"9223372036854775807,0.1,1234567,{long},café,2024-03-01 00:00:01.003,2024-02-29\n"
        '2024-03-02 00:00:00.000000000Z,-0.0000000005,,,0.30000000000000004,0.1,'
        '"a\t""b""\n\\",,,\n')


def test_password_comes_from_the_url_or_the_variable(store, stub, monkeypatch):
    stub.columns, stub.rows = {"day": "date", "v": "bigint"}, [[(2024, 1, 1), 1]]
    store.run("pull", "d", "--from", stub.url)
    assert "Login failed" in store.run("pull", "d", status=1).stderr
    monkeypatch.setenv("SQLCMDPASSWORD", PASSWORD)
    assert "no change" in store.run("pull", "d").stdout


@pytest.mark.parametrize("option", ["Encryption=require", "Encryption=request", "Encrypt=yes",
                                    "ssl=verify", "TrustServerCertificate=no"])
def test_asking_for_tls_never_gives_plain_text(store, stub, option):
    said = store.run("pull", "d", "--from", f"{stub.url}?{option}", status=1).stderr
    assert "cannot connect" in said and not stub.statements


@pytest.mark.parametrize("ending", [None, error(1205, "Chosen as the deadlock victim.")],
                         ids=["hang-up", "error"])
def test_a_result_that_breaks_off_commits_nothing(store, stub, ending):
    stub.columns = {"t": "datetime2", "v": "bigint"}
    stub.rows, stub.ending = [[((2024, 1, 1), i * 10 ** 7), i] for i in range(1000)], ending
    said = store.run("pull", "d", "--from", stub.url, status=1).stderr
    assert ("deadlock" if ending else "cannot pull") in said
    store.run("cat", "d/latest/data.csv", status=1)


def test_export_makes_a_typed_table_in_one_transaction(store, stub):
    long = "é😀" * 3000
    store.put("d", "t,k],n,x,note\n2024-03-01T13:00:00.1234567+01:00,a,1,1.50,it's\n"
                   f"2024-03-02T00:00:00Z,b,,1e-3,{long}\n", "--set", "keys=k]")
    store.run("export", "d", "--to", stub.url)
    create, insert, commit = stub.statements[-3:]
    assert create == ("BEGIN TRANSACTION; CREATE TABLE [d] ([t] datetimeoffset(7) NULL, [k]]] "
                      "nvarchar(255) NULL, [n] float NULL, [x] float NULL, "
                      "[note] nvarchar(max) NULL)")
    assert insert.startswith("INSERT INTO [d] ([t], [k]]], [n], [x], [note]) VALUES (@P1,")
    assert commit == "COMMIT"
    assert stub.values == ["2024-03-01 12:00:00.1234567", "a", "1", "1.50", "it's",
                           "2024-03-02 00:00:00", "b", None, "1e-3", long]


def test_a_mirror_sends_all_rows_in_one_transaction(store, stub):
    stub.columns = {"t": "date", "v": "bigint"}
    store.put("d", "t,v\n2024-01-01,1\n")
    assert "all rows" in store.run("export", "d", "--to", stub.url, "--method=mirror").stdout
    assert stub.statements[-3::2] == ["BEGIN TRANSACTION; TRUNCATE TABLE [d]", "COMMIT"]
    assert stub.values == ["2024-01-01", "1"]


def test_newer_asks_from_the_latest_moment_in_utc(store, stub):
    stub.columns = {"at": "datetimeoffset", "v": "bigint"}
    stub.rows = [[((2024, 3, 1), 12 * HOUR + 1234567, -480), 1],
                 [((2024, 3, 1), 11 * HOUR, 330), 2]]
    for _ in range(2):
        store.run("pull", "d", "--from", stub.url, "--newer=at")
    assert stub.statements[-1].endswith(
        "WHERE [at] >= '2024-03-01T12:00:00.1234567' OR [at] IS NULL")


def test_inserts_stay_within_the_servers_limits_and_a_failed_one_is_not_committed(store, stub):
    store.put("d", "year,v\n" + "".join(f"{1000 + i},{i}\n" for i in range(2500)))
    store.run("export", "d", "--to", stub.url)
    assert [sql.count("@P") for sql in stub.statements if "INSERT" in sql] == [2000, 2000, 1000]
    assert stub.values[1::2] == [str(i) for i in range(2500)]

    stub.statements, stub.refuses_inserts = [], True
    assert "PRIMARY KEY" in store.run("export", "d", "--to", stub.url, status=1).stderr
    assert not any("COMMIT" in sql for sql in stub.statements)


@pytest.mark.parametrize("kind, time", [
    ("datetime", "00:00:01.25"), ("smalldatetime", "00:01:00"), ("datetime2", "00:00:01.1234567")])
def test_append_sends_each_time_that_its_column_holds(store, stub, kind, time):
    stub.columns = {"t": kind, "note": "varchar(20)"}
    store.put("d", f"t,note\n2024-01-01 {time},a\n")
    store.run("export", "d", "--to", stub.url, "--method=append")
    assert stub.values == [f"2024-01-01 {time}", "a"]


@pytest.mark.parametrize("kind, time, text, cause", [
    ("datetime", "00:00:00.001", "a", "rounded"),
    ("smalldatetime", "00:00:01", "a", "rounded"),
    ("datetimeoffset", "00:00:01", "a", "no zone"),
    ("datetime2", "00:00:01", "ж", "nvarchar"),
])
def test_append_refuses_what_the_server_would_alter(store, stub, kind, time, text, cause):
    stub.columns = {"t": kind, "note": "varchar(20)"}
    store.put("d", f"t,note\n2024-01-01 {time},{text}\n")
    assert cause in store.run("export", "d", "--to", stub.url, "--method=append", status=1).stderr
    assert not stub.values
