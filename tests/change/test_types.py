"""Integers, booleans and timestamps: how columns get them, and how they compare and come back."""

import json
import random

import numpy
import pandas
import pytest
from conftest import Folder
from deliveries import fixture_route  # noqa: F401
from parquet_reader import read_parquet

FORECAST = ("time,issued,load\n2024-03-02,2024-03-01,1\n2024-03-02,2024-03-01T06:00,2\n")


def types_of(store, dataset="d"):
    columns = json.loads(store.read(f"{dataset}/latest/info.json"))["columns"]
    return {column["name"]: column["type"] for column in columns[1:]}


def parquet_of(store, tmp_path, selection="latest"):
    path = tmp_path / "read.parquet"
    path.write_bytes(store.read_bytes(f"d/{selection}/data.parquet"))
    return read_parquet(path)


def test_true_and_false_are_booleans_that_keep_their_spelling(route, store, tmp_path):
    route.send("time,on,n\n2024-01-01,True,1\n2024-01-02,FALSE,2\n2024-01-03,NA,3\n")
    assert types_of(store) == {"on": "boolean", "n": "number"}
    assert route.latest() == "time,on,n\n2024-01-01,True,1\n2024-01-02,FALSE,2\n2024-01-03,,3\n"
    assert route.send("time,on,n\n2024-01-01,true,1\n")["result"] == "unchanged"
    assert store.read("d/latest/where/on/false/data.csv") == "time,on,n\n2024-01-02,FALSE,2\n"
    types, columns = parquet_of(store, tmp_path)
    assert (types["on"], columns["on"]) == ("bool", [True, False, None])

    odd = "time,on,n\n2024-01-04,maybe,4\n"
    assert "`text = on`" in route.refusal(odd)
    route.configure("text = on")
    route.send(odd)
    assert route.latest().endswith("FALSE,2\n2024-01-03,,3\n2024-01-04,maybe,4\n")


def test_a_late_word_leaves_a_column_text_with_its_markers(store):
    times = pandas.date_range("2024", periods=60_000, freq="min").astype(str)
    cells = ["true", "NA"] + ["false"] * 59_997 + ["unknown"]
    text = "time,on\n" + "".join(f"{time},{cell}\n" for time, cell in zip(times, cells))
    store.put("d", text)
    assert types_of(store) == {"on": "text"}
    assert store.read("d/latest/data.csv") == text


def test_an_integer_column_refuses_fractions_with_advice_that_works(route, store):
    route.send("time,n\n2024-01-01,3.0\n2024-01-02,1e3\n")
    route.configure("integer = n")
    route.send("time,n\n2024-01-03,4.0\n2024-01-04,\n")
    assert route.latest() == "time,n\n2024-01-01,3\n2024-01-02,1000\n2024-01-03,4\n2024-01-04,\n"
    refusal = route.refusal("time,n\n2024-01-05,4.5\n")
    assert "not a whole number" in refusal
    assert "`number = n`, and take it out of `integer`" in refusal
    store.put("d", "time,n\n2024-01-05,4.5\n", "--set=number=n", "--set=integer=")
    assert types_of(store) == {"n": "number"}


@pytest.mark.parametrize("cells, kind, stored", [
    (["1", "0"], "boolean", ["true", "false"]),
    (["2024-03-01T06:00", "2024-03-02"], "timestamp",
     ["2024-03-01 06:00:00", "2024-03-02 00:00:00"]),
    (["2024-03-01T06:00+01:00", "2024-03-01T06:00:00.25Z"], "timestamp",
     ["2024-03-01 05:00:00.000Z", "2024-03-01 06:00:00.250Z"]),
    (["007", "8"], "integer", ["7", "8"]),
    (["true", "false"], "text", ["true", "false"]),
    (["1.5", "2"], "integer", None),
    (["yes", "no"], "boolean", None),
    (["soon", "2024-03-01"], "timestamp", None),
    (["true", "false"], "number", None),
])
def test_a_list_converts_the_stored_column_or_is_refused(demand, store, cells, kind, stored):
    def table(values):
        return "time,x\n2024-01-01,{}\n2024-01-02,{}\n".format(*values)

    demand.drop(table(cells))
    settings = demand.settings.read_text() + f"{kind} = x\n"
    if stored:
        demand.settings.write_text(settings)
        assert types_of(store, "demand") == {"x": kind}
        assert (demand / "versions/1/data.csv").read_text() == table(cells)
    else:
        with pytest.raises(OSError):
            demand.settings.write_text(settings)
    assert demand.latest() == table(stored or cells)
    assert demand.versions() == (2 if stored else 1)


def test_a_key_of_times_compares_by_value(route, store):
    route.configure("keys = issued")
    route.send(FORECAST)
    assert types_of(store) == {"issued": "timestamp", "load": "number"}
    route.send("time,issued,load\n2024-03-02,2024-03-01 00:00:00.000,5\n")
    route.send("time,load\n2024-03-02,6\n", "where/issued/2024-03-01T06")
    assert route.latest() == ("time,issued,load\n2024-03-02,2024-03-01 00:00:00,5\n"
                              "2024-03-02,2024-03-01 06:00:00,6\n")
    assert store.read("d/latest/where/issued/2024-03-01/data.csv").endswith("00:00:00,5\n")
    assert "has an offset" in route.refusal("time,issued,load\n2024-03-02,2024-03-01T06Z,7\n")
    route.send("time,issued\n2024-03-02,2024-03-01\n", "delete")
    assert route.latest() == "time,issued,load\n2024-03-02,2024-03-01 06:00:00,6\n"


def test_a_folder_or_a_new_key_makes_a_timestamp_too(store):
    store.put("d", "time,load\n2024-03-02,1\n", "--where=issued=2024-03-01")
    store.put("d", "time,load\n2024-03-02,2\n", "--where=issued=2024-03-01 00:00")
    assert store.read("d/latest/data.csv") == "time,issued,load\n2024-03-02,2024-03-01,2\n"
    store.put("e", "time,issued,load\n2024-03-02,2024-03-01,1\n")
    assert types_of(store, "e")["issued"] == "text"
    store.put("e", FORECAST, "--set=keys=issued")
    assert types_of(store, "e")["issued"] == "timestamp"
    assert store.read("e/latest/data.csv").count("\n") == 3


@pytest.mark.parametrize("kind, order", [("text", ["-1", "1", "1.0", "10", "2"]),
                                         ("number", ["-1", "1", "2", "10"]),
                                         ("integer", ["-1", "1", "2", "10"])])
def test_listed_keys_sort_and_match_by_value(store, kind, order):
    store.put("d", "time,id,x\n" + "".join(f"2024-01-01,{key},0\n" for key in (10, 2, 1, -1)),
              "--set=keys=id")
    store.put("d", "time,id,x\n2024-01-01,1.0,5\n", f"--set={kind}=id", "--force")
    assert [line.split(",")[1] for line in store.read("d/latest/data.csv").split()[1:]] == order
    assert store.read("d/latest/where/id/1.0/data.csv").endswith(",5\n")
    store.run("check")


def test_many_integer_series_are_found_wherever_they_are_stored(store):
    chance = random.Random(16)
    ids = chance.sample(range(-2000, 2000), 120)
    times = pandas.date_range("2024", periods=400, freq="h").astype(str)
    expected = {}
    for turn in range(4):
        sent = {(time, key): chance.randrange(100)
                for key in chance.sample(ids, 60) for time in times[turn * 50:]}
        store.put("d", "time,id,x\n" + "".join(f"{t},{k}.0,{x}\n" for (t, k), x in sent.items()),
                  "--set=keys=id", "--set=integer=id")
        expected |= sent
    lines = [f"{time},{key},{x}" for (time, key), x in sorted(expected.items())]
    assert store.read("d/latest/data.csv").splitlines()[1:] == lines
    for key in ids[:8]:
        assert store.read(f"d/latest/where/id/{key}/data.csv").splitlines()[1:] == [
            line for line in lines if line.split(",")[1] == str(key)]
    store.run("check")


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx", "data.parquet"])
@pytest.mark.parametrize("folder", ["", "replace/all"])
def test_a_datasets_own_files_change_nothing(route, store, name, folder):
    store.put("d", "time,issued,id,on,n,sent,x\n"
              "2024-03-02,2024-03-01 06:00,2,True,3,2024-03-01T06:00:00.5+01:00,4\n"
              "2024-03-02,2024-03-01,10,,,,\n",
              "--set=keys=issued,id", "--set=integer=id,n", "--set=timestamp=sent")
    store.put("d", store.read("d/latest/data.csv"), "--set=integer=", "--set=timestamp=")
    assert route.send(store.read_bytes(f"d/latest/{name}"), folder, name)["result"] == "unchanged"
    assert list(types_of(store).values()) == ["timestamp", "integer", "boolean", "integer",
                                              "timestamp", "number"]


def test_aggregates_have_fixed_types(store, tmp_path):
    store.put("d", "time,n,x,on\n2024-01-01,2,4,true\n", "--set=integer=n")
    for aggregate, expected in [("mean", ["double", "double"]), ("count", ["int64", "int64"]),
                                ("sum", ["int64", "double"]), ("last", ["int64", "double"])]:
        types, _ = parquet_of(store, tmp_path, f"latest/every/1d/agg/{aggregate}")
        assert list(types.values())[1:] == expected


def test_a_retraction_widens_a_column_for_the_values_that_come_back(store):
    store.put("d", "time,n\n2024-01-01,1.5\n")
    store.put("d", "time,n\n2024-01-01,2\n")
    store.put("d", "time,n\n2024-01-02,3\n", "--set=integer=n")
    store.run("retract", "d", "2")
    assert store.read("d/latest/data.csv") == "time,n\n2024-01-01,1.5\n2024-01-02,3\n"
    assert types_of(store) == {"n": "number"}


def test_duckdb_reads_all_versions_as_one_table(demand):
    duckdb = pytest.importorskip("duckdb")
    demand.drop("time,x\n2024-01-01,1\n")
    demand.drop("time,x\n2024-01-01,1.6\n", "next.csv")
    query = f"select x from '{demand.path}/versions/*/data.parquet' order by x"
    assert duckdb.sql(query).fetchall() == [(1.0,), (1.6,)]


def test_a_frame_comes_back_equal_and_sorted_by_its_keys(mount, store):
    pytest.importorskip("pyarrow")
    from decimal import Decimal
    ids = numpy.tile([2, 10, 300], 2)
    frame = pandas.DataFrame({
        "time": pandas.to_datetime(["2024-03-02"] * 3 + ["2024-03-03 12:00"] * 3, format="ISO8601"),
        "id": ids,
        "on": ids > 5,
        "whole": ids.astype(float),
        "issued": pandas.to_datetime(ids * 10**14 + 1).tz_localize("UTC"),
        "day": pandas.to_datetime(ids, unit="D"),
        "price": [Decimal("12345678901234567890.12")] * 6,
        "code": ["true"] * 6,
    }).astype({"time": "datetime64[us]", "day": "datetime64[us]"})
    folder = Folder(mount, "d")
    folder.settings.write_text("[dataset]\nkeys = id\n")
    frame[::-1].to_parquet(folder.updates / "frame.parquet", index=False)
    pandas.testing.assert_frame_equal(pandas.read_parquet(folder / "latest/data.parquet"), frame)
    assert list(types_of(store).values()) == ["integer", "boolean", "number", "timestamp",
                                              "timestamp", "number", "text"]


def test_a_key_that_only_begins_like_a_timestamp_is_text_or_refused(store):
    mixed = "time,k,x\n2024-01-01,2024-03-01 06:00,1\n2024-01-01,2024-03-01 06:00Z,2\n"
    store.put("d", mixed, "--set=keys=k")
    assert store.read("d/latest/data.csv") == mixed
    far = "time,k,x\n2024-01-01,3000-01-01 00:00:00.000000001,1\n"
    assert "`text = k`" in store.put("e", far, "--set=keys=k", status=1)["message"]
