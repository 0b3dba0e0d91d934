"""export --to delta:, checked in the log itself and by reading each version with deltalake."""

import json
import resource
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from lakes import Lake

START = datetime(2024, 1, 1)
SMALL = "time,load,site\n2024-03-01 00:00:00,1.5,a\n2024-03-01 01:00:00,,b\n"
LONG_ROWS = 130_000


@pytest.fixture
def lake(store, tmp_path):
    return Lake(store, tmp_path / "lake" / "table")


def minute(number):
    return START + timedelta(minutes=number)


def rows_csv(name, values):
    return f"time,{name}\n" + "".join(f"{minute(at)},{value}\n" for at, value in values.items())


@pytest.fixture
def long_rows(store, lake):
    """The values by minute of a dataset that is exported, as several files."""
    values = {at: at * 7919 % 100_003 for at in range(LONG_ROWS)}
    store.put("d", rows_csv("x", values))
    assert lake.export()["files_written"] >= 3
    return values


def test_the_first_commit_follows_the_protocol(store, lake):
    store.put("d", SMALL)
    assert lake.export()["delta_version"] == 0
    assert lake.actions(0, "protocol") == [{
        "minReaderVersion": 3, "minWriterVersion": 7,
        "readerFeatures": ["timestampNtz"], "writerFeatures": ["timestampNtz"]}]
    assert lake.types(0) == {"time": "timestamp_ntz", "load": "double", "site": "string"}
    assert lake.actions(0, "commitInfo")[0]["userMetadata"] == "d@1"
    (add,) = lake.actions(0, "add")
    assert add["size"] == (lake.path / add["path"]).stat().st_size
    assert json.loads(add["stats"]) == {
        "numRecords": 2, "nullCount": {"time": 0, "load": 1, "site": 0},
        "minValues": {"time": "2024-03-01T00:00:00.000", "load": 1.5, "site": "a"},
        "maxValues": {"time": "2024-03-01T01:00:00.000", "load": 1.5, "site": "b"}}
    assert len(lake.contents()) == 2


@pytest.mark.parametrize("written, kind, reader, expected", [
    ("2024-03-01 01:00:00.000001", "timestamp_ntz", 3, datetime(2024, 3, 1, 1, 0, 0, 1)),
    ("2024-03-01 01:00:00+01:00", "timestamp", 1, datetime(2024, 3, 1, tzinfo=timezone.utc)),
    ("1969-12-31", "date", 1, date(1969, 12, 31)),
])
def test_times_keep_their_meaning(store, lake, written, kind, reader, expected):
    store.put("d", f"time,x\n{written},1\n")
    lake.export()
    assert lake.types(0)["time"] == kind
    assert lake.actions(0, "protocol")[0]["minReaderVersion"] == reader
    assert lake.read(filters=[("time", "=", expected)]) == {"time": [expected], "x": [1]}


def test_nanoseconds_are_refused_rather_than_rounded(store, lake):
    store.put("d", "time,x\n2024-03-01 00:00:00.000001,1\n2024-03-01 00:00:01.000000001,2\n")
    assert "00:00:01.000000001 would be rounded" in lake.refusal()
    store.put("d", "time\n2024-03-01 00:00:01.000000001\n", "--mode", "delete")
    lake.export()
    assert lake.read(only="time") == [datetime(2024, 3, 1, 0, 0, 0, 1)]


@pytest.mark.parametrize("name, values", [
    ('a,b "c"', ["é" * 100, "a"]),
    ("temp (°C); x=1", [float("inf"), -1.5]),
    ("a.b", [9007199254740993, -1]),
    ("big", [Decimal(10**25 + 1), Decimal(-1)]),
], ids=["long text", "infinity", "integer", "decimal"])
def test_awkward_names_and_values_are_read_and_found(store, lake, name, values):
    header = name.replace('"', '""')
    store.put("d", f'the time,"{header}"\n2024-03-01,{values[0]}\n2024-03-02,{values[1]}\n',
              "--set=integer=a.b")
    lake.export()
    assert lake.read() == {"the time": [date(2024, 3, 1), date(2024, 3, 2)], name: values}
    for value in values:
        assert lake.read(only=name, filters=[(name, "=", value)]) == [value]


def test_a_repeated_export_rewrites_only_what_changed(store, lake, long_rows):
    states = [dict(long_rows)]
    for change in ({LONG_ROWS: 1}, {LONG_ROWS // 2: -1}, {-5: 5}):
        store.put("d", rows_csv("x", change))
        result = lake.export()
        assert (result["delta_version"], result["files_written"]) == (len(states), 1)
        assert result["files_removed"] <= 1 and result["files_kept"] >= 2
        assert not lake.actions(len(states), "metaData")
        states.append({**states[-1], **change})

    result = lake.export()
    assert (result["files_written"], result["files_removed"]) == (0, 0)
    lake.export(dataset="d@1")
    for version, state in enumerate(states + [states[-1], states[0]]):
        assert lake.read(version, only="x") == [state[at] for at in sorted(state)]


def test_a_new_column_leaves_the_files_where_it_is_empty(store, lake, long_rows):
    store.put("d", rows_csv("note", {0: "first"}), "--mode", "merge")
    assert lake.export()["files_written"] == 1
    assert lake.types(1) == {"time": "timestamp_ntz", "x": "double", "note": "string"}
    assert lake.export(dataset="d@1")["files_kept"] == 0
    assert lake.read(1, only="note") == ["first"] + [None] * (LONG_ROWS - 1)
    is_null = pytest.importorskip("pyarrow.compute").field("note").is_null()
    assert len(lake.read(1, only="x", filters=is_null)) == LONG_ROWS - 1
    assert [add["dataChange"] for add in lake.actions(1, "add")].count(True) == 1
    assert list(lake.read(2)) == ["time", "x"]


def test_a_type_widens_when_it_must_and_then_stays(store, lake, long_rows):
    store.put("d", rows_csv("x", {0: 2**53 + 1}))
    assert lake.export()["files_kept"] == 0
    assert lake.types(1)["x"] == "decimal(38,0)"
    assert lake.export(dataset="d@1")["files_written"] == 1
    assert lake.read(1, only="x") == [2**53 + 1] + list(long_rows.values())[1:]
    assert lake.read(2, only="x") == list(long_rows.values())


def test_a_long_column_for_numbers_stays_while_it_holds_them(store, lake):
    store.put("d", "time,x\n2024-03-01,1\n", "--set=integer=x")
    lake.export()
    # As release 0.1.0 noted a number column of whole numbers.
    lake.commit(0).write_text(lake.commit(0).read_text().replace("of type 3", "of type 1"))
    store.put("d", "time,x\n2024-03-02,2\n", "--set=integer=", "--set=number=x")
    lake.export()
    assert lake.types(0)["x"] == "long" and not lake.actions(1, "metaData")
    store.put("d", "time,x\n2024-03-03,2.5\n")
    lake.export()
    assert lake.types(2)["x"] == "double"
    assert lake.read(only="x") == [1, 2, 2.5]


def test_booleans_and_timestamps_have_their_types(store, lake):
    store.put("d", "time,on,day,plain,zoned\n2024-03-01,True,2024-02-01,2024-02-01 06:00,"
              "2024-02-01 06:00+01:00\n2024-03-02,false,,,\n", "--set=timestamp=day,plain,zoned")
    lake.export()
    assert list(lake.types(0).values()) == ["date", "boolean", "date", "timestamp_ntz", "timestamp"]
    lake.export("--method", "append")
    columns = lake.read(0, filters=[("on", "=", True)])
    assert [values[0].isoformat() for values in list(columns.values())[2:]] == [
        "2024-02-01", "2024-02-01T06:00:00", "2024-02-01T05:00:00+00:00"]


def test_a_lost_file_is_written_again(lake, long_rows):
    (lake.path / lake.actions(0, "add")[1]["path"]).unlink()
    assert lake.export()["files_written"] == 1
    assert lake.read(only="x") == list(long_rows.values())


def test_the_protocol_grows_when_dates_become_times(store, lake):
    store.put("d", "time,x\n2024-03-01,1\n")
    lake.export()
    store.put("d", "time,x\n2024-03-01 12:00,2\n")
    lake.export()
    assert lake.actions(1, "protocol")[0]["writerFeatures"] == [
        "appendOnly", "invariants", "timestampNtz"]
    assert lake.read(only="time") == [datetime(2024, 3, 1), datetime(2024, 3, 1, 12)]


def test_a_version_without_rows_empties_the_table(store, lake):
    store.put("d", SMALL)
    lake.export()
    store.run("import", "d", "--mode", "delete", "--interval", "2024")
    assert lake.export()["files_removed"] == 1
    assert lake.read() == {"time": [], "load": [], "site": []}


def test_append_keeps_the_rows_and_the_schema(store, lake):
    store.put("d", SMALL)
    lake.export("--method", "append")
    store.put("more", "Time,LOAD\n2024-03-02 00:00:00,7\n")
    assert lake.export("--method", "append", dataset="more")["files_kept"] == 1
    assert not lake.actions(1, "metaData") and not lake.actions(1, "remove")
    assert json.loads(lake.actions(1, "add")[0]["stats"])["nullCount"]["site"] == 1
    assert lake.export()["files_removed"] == 1
    assert lake.read(1) == {"time": [datetime(2024, 3, 1), datetime(2024, 3, 1, 1),
                                     datetime(2024, 3, 2)],
                            "load": [1.5, None, 7], "site": ["a", "b", None]}


@pytest.mark.parametrize("content, message", [
    ("time,x,other\n2024-03-02 01:00,1,2\n", '"other": the table has no such column'),
    ("time,x\n2024-03-02 01:00,high\n", "text cannot go into the table's type, double"),
    ("time,x\n2024-03-02 01:00,9007199254740993\n", "cannot hold 9007199254740993 exactly"),
    ("time,x\n2024-03-02 01:00,true\n", "booleans cannot go"),
    ("time,x\n2024-03-02 01:00Z,1\n", "times with a zone cannot go"),
])
def test_append_refuses_what_does_not_fit(store, lake, content, message):
    store.put("d", "time,x\n2024-03-01 01:00,1\n")
    lake.export()
    store.put("more", content)
    assert message in lake.refusal("--method", "append", dataset="more")


def test_append_takes_the_types_of_another_engine(store, lake):
    pa = pytest.importorskip("pyarrow")
    lake.write({"time": [date(2020, 1, 1)], "n": pa.array([1], pa.int32()), "ok": [True],
                "price": pa.array([Decimal("0.10")], pa.decimal128(6, 2))})
    store.put("d", "time,price,n\n2024-03-01,-1234.5,-7.0\n")
    lake.export("--method", "append")
    assert lake.read() == {"time": [date(2020, 1, 1), date(2024, 3, 1)], "n": [1, -7],
                           "ok": [True, None], "price": [Decimal("0.10"), Decimal("-1234.50")]}
    for row, value in (("0.125,1", "0.125"), ("10000,1", "10000"), ("1,2147483648", "2147483648")):
        store.put("d", f"time,price,n\n2024-03-01,{row}\n")
        assert f"cannot hold {value} " in lake.refusal("--method", "append")


def test_an_export_undoes_what_another_engine_wrote(lake, long_rows):
    lake.write({"time": [minute(-1)], "x": [1]}, mode="append")
    lake.open().delete("time = '2024-01-01 00:01:00'")
    lake.open().create_checkpoint()
    result = lake.export()
    assert (result["delta_version"], result["files_written"], result["files_removed"]) == (3, 1, 2)
    assert lake.read(only="x") == list(long_rows.values())


@pytest.mark.parametrize("kind, change, message", [
    ("protocol", {"writerFeatures": ["timestampNtz", "deletionVectors"]}, "deletionVectors"),
    ("protocol", {"minWriterVersion": 5}, "writer version 5"),
    ("metaData", {"partitionColumns": ["site"]}, "partitions"),
    ("metaData", {"configuration": {"delta.appendOnly": "true"}}, "appendOnly"),
    ("metaData", {"schemaString": "{"}, "no schema"),
])
def test_a_table_that_asks_for_more_is_refused(store, lake, kind, change, message):
    store.put("d", SMALL)
    lake.export()
    lake.commit(1).write_text(json.dumps({kind: {**lake.actions(0, kind)[0], **change}}) + "\n")
    store.put("d", SMALL.replace("1.5", "2.5"))
    assert message in lake.refusal()


def test_a_damaged_log_is_refused(store, lake):
    store.put("d", SMALL)
    lake.export()
    lake.commit(1).write_text('{"add":{"path":')
    assert "1.json:1: not a Delta action" in lake.refusal()


def test_a_folder_of_other_files_is_refused(store, lake):
    store.put("d", SMALL)
    lake.path.mkdir(parents=True)
    (lake.path / "thesis.txt").write_text("mine")
    assert "neither empty nor a Delta table" in lake.refusal()


def test_a_failed_write_leaves_the_table_as_it_was(store, lake, long_rows):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    store.put("d", rows_csv("x", {at: at**3 for at in range(20_000)}))
    assert "too large" in lake.refusal(preexec_fn=limit_file_size)


def test_exports_at_once_each_add_their_version(store, lake):
    store.put("d", SMALL)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: lake.export("--method", "append"), range(4)))
    assert sorted(result["delta_version"] for result in results) == [0, 1, 2, 3]
    assert len(lake.read(only="time")) == 8


def test_zoned_bounds_allow_for_readers_that_round_to_milliseconds(store, lake):
    store.put("d", "time,x\n1969-12-31 23:59:59.999400Z,1\n2024-03-01 00:00:00.000600Z,2\n")
    lake.export()
    stats = json.loads(lake.actions(0, "add")[0]["stats"])
    assert stats["minValues"]["time"] == "1969-12-31T23:59:59.999Z"
    assert stats["maxValues"]["time"] == "2024-03-01T00:00:00.001Z"


def test_the_files_of_a_killed_first_export_are_no_obstacle(store, lake):
    store.put("d", SMALL)
    lake.export()
    lake.commit(0).unlink()
    lake.commit(0).parent.rmdir()
    assert lake.export()["delta_version"] == 0
    assert lake.read(only="site") == ["a", "b"]
