"""The options, selectors and exceptions of the Python package, and other libraries' streams."""

import datetime
import decimal
import io
import pickle

import numpy as np
import pandas as pd
import pytest
from frames import assert_same

package = pytest.importorskip("seriesfs", reason="the Python package is not built")

HOURS = pd.date_range("2024-02-01", periods=24 * 400, freq=pd.Timedelta(hours=1), name="time")
WEATHER = pd.DataFrame({"station": ["A", "B,%", "C"] * len(HOURS),
                        "temp": np.arange(3 * len(HOURS)) / 4, "rain": 0.5}, HOURS.repeat(3))


@pytest.fixture
def frames(store):
    frames = package.Store(store)
    frames.write("w", WEATHER, message="first")
    return frames


def test_write_gives_what_json_does(frames, store):
    changed = WEATHER.iloc[:2].assign(rain=1.)
    outcome = frames.write("w", changed, message="wet", dry_run=True)
    printed = store.put("w", changed.to_csv(), "--dry-run", "-m", "wet")
    assert {**outcome, "notes": ""} == {**printed, "notes": ""}
    assert outcome.keys() == package.Outcome.__annotations__.keys()
    assert frames.scan("w").version == 1


def test_the_options_of_import_are_keywords(frames):
    day = WEATHER.loc["2024-03-01"]
    assert frames.write("w", day.iloc[:3], mode="replace", interval=datetime.date(2024, 3, 1),
                        if_version=1, force=True)["removed"] == 69
    assert frames.write("w", day[["temp"]].iloc[:1] + 1, where={"station": "C"},
                        columns=["temp"])["changed"] == 1
    assert frames.write("w", mode="delete", interval=("2024-04", "2024-05"),
                        where={"station": "A"})["removed"] > 0
    frames.write("ids", pd.DataFrame({"a,b": ["x", "y"], "n": [1, 2]}), at="2020-01-01",
                 set={"time": "none", "keys": ["a,b"]})
    assert frames.read("ids", at="2021-01-01").to_dict("list") == {"a,b": ["x", "y"], "n": [1, 2]}


@pytest.mark.parametrize("selectors, expected", [
    ({"range": "2024-03"}, WEATHER.loc["2024-03"]),
    ({"range": (HOURS[1], None)}, WEATHER.iloc[3:]),
    ({"range": 1999}, WEATHER.iloc[:0]),
    ({"columns": ["rain"]}, WEATHER[["station", "rain"]]),
    ({"where": {"station": "B,%"}}, WEATHER.iloc[1::3]),
    ({"where": {"temp": 0.25}, "version": 1}, WEATHER.iloc[1:2]),
    ({"every": "1d", "agg": "max", "where": {"station": "A"}},
     WEATHER.iloc[::3].resample("D").max()),
    ({"where": {"station": ["B,%", "C"], "temp": [slice(None, 1), 2]}}, WEATHER.iloc[[1, 2, 8]]),
    ({"except_": {"station": {"A"}, "rain": None, "temp": []}, "head": 1}, WEATHER.iloc[1:3]),
    ({"tail": 2}, WEATHER.iloc[-6:]),
    ({"where": {"temp": [0, 1.5]}, "every": "1h", "fill": "previous"},
     WEATHER.iloc[:9:3].assign(temp=[0, 0, 1.5])),
    ({"wide": True, "columns": ["temp"]},
     WEATHER.pivot(columns="station", values="temp").rename_axis(columns=None)),
    ({"except_": {"station": [pd.NA, "1..5"], "temp": [float("nan"), pd.NaT]}}, WEATHER),
    ({"every": pd.Timedelta(days=1), "agg": "max", "where": {"station": "A"},
      "release": pd.Timedelta(weeks=10_000)}, WEATHER.iloc[::3].resample("D").max()),
], ids=range(14))
def test_selectors(frames, selectors, expected):
    assert_same(frames.read("w", **selectors), expected)


def test_a_missing_value_or_a_duration_is_selected_as_pandas_has_it(frames):
    frame = pd.DataFrame({"note": ["nan", None, "1..5"],
                          "wait": pd.to_timedelta([-1, 1500, 10**10], unit="ns")}, HOURS[:3])
    frames.write("d", frame)
    for column, values in frames.read("d").items():
        for row, value in enumerate(values):
            assert list(frames.read("d", where={column: value}).index) == [HOURS[row]]
    assert len(frames.read("d", where={"wait": slice(pd.Timedelta(0), None)})) == 2


@pytest.mark.parametrize("selectors, words", [
    ({"where": {"station": slice(1, 5)}}, "is a text column"),
    ({"except_": {"station": slice("A", "C")}}, "numbers or times"),
    ({"where": {"temp": slice(1, 5, 2)}}, "no step"),
    ({"tail": True}, '"true" is not a number of rows'),
], ids=range(4))
def test_what_cannot_be_selected_is_not_an_empty_frame(frames, selectors, words):
    with pytest.raises((package.Error, TypeError), match=words):
        frames.read("w", **selectors)


def test_since_and_table_give_the_computed_files(frames, store):
    frames.write("w", WEATHER.iloc[:2].assign(rain=1.))
    for selectors, path in [({"since": 1}, "since/1/changes.csv"),
                            ({"since": 1, "table": "history"}, "since/1/history.csv")]:
        printed = pd.read_csv(io.StringIO(store.read(f"w/latest/{path}")))
        got = frames.read("w", **selectors)
        assert got[["_change", "rain"]].to_dict("list") == printed[["_change", "rain"]].to_dict(
            "list")


def test_refusals_are_exceptions_that_carry_the_problems(frames, tmp_path):
    with pytest.raises(package.Refused) as refusal:
        frames.write("w", WEATHER.iloc[:3].assign(rain=["1", "wet", "2"]))
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.kind, str(copy)) == ("refused", str(refusal.value))
    assert [(problem["line"], problem["column"]) for problem in copy.problems] == [(2, "rain")]

    with pytest.raises(package.Clash):
        frames.write("w", WEATHER.iloc[:3].assign(rain=9.), mode="insert")
    with pytest.raises(package.VersionConflict):
        frames.write("w", WEATHER, if_version=0)
    with pytest.raises(package.Accident):
        frames.write("w", WEATHER.iloc[:1], mode="replace")
    with pytest.raises(package.Refused, match="update"):
        frames.write("w", WEATHER, mode="updat")
    with pytest.raises(package.Refused):
        frames.write("w", WEATHER.iloc[:0])
    with pytest.raises(TypeError):
        frames.write("w", [1, 2])
    for dataset, selectors in [("x", {}), ("w", {"version": 9}), ("w", {"columns": ["x"]}),
                               ("w", {"evry": "1d"}), ("w", {"range": "soon"})]:
        with pytest.raises(package.NotFound):
            frames.read(dataset, **selectors)
    with pytest.raises(package.NotFound):
        package.Store(tmp_path / "nowhere").read("w")
    assert frames.scan("w").version == 1 and not (tmp_path / "nowhere").exists()


def test_pyarrow_polars_and_duckdb_read_a_scan(frames):
    pyarrow, polars, duckdb = map(pytest.importorskip, ["pyarrow", "polars", "duckdb"])
    scan = frames.scan("w", where={"station": "C"})
    frames.write("w", WEATHER.assign(temp=0.), force=True)
    frames.close()
    total = WEATHER.temp.iloc[2::3].sum()
    table = pyarrow.table(scan)
    table.validate(full=True)
    assert table.to_pandas().temp.sum() == polars.DataFrame(scan)["temp"].sum() == total
    assert duckdb.sql("select sum(temp) from scan").fetchall() == [(total,)]


@pytest.mark.parametrize("rows", [3, 600_000])
def test_a_scan_widens_a_type_for_its_last_row(frames, store, rows):
    pyarrow = pytest.importorskip("pyarrow")
    times = pd.date_range("2020-01-01", periods=rows, freq=pd.Timedelta(minutes=1), name="time")
    frames.write("d", pd.DataFrame({"n": np.ones(rows, "int8")}, times))
    store.put("d", "time,n\n2024-03-04 00:00,300\n")
    assert pyarrow.table(frames.scan("d"))["n"].to_pylist() == [1] * rows + [300]


def test_a_setting_of_none_is_unset(frames, store):
    frames.write("ids", WEATHER, set={"keys": ["station"], "duplicates": None})
    frames.write("plain", WEATHER, set={"keys": ["station"]})
    assert store.read("ids/dataset.ini") == store.read("plain/dataset.ini")
    assert_same(frames.read("ids"), WEATHER)


def test_their_streams_can_be_written(frames):
    pyarrow, polars, duckdb = map(pytest.importorskip, ["pyarrow", "polars", "duckdb"])
    table = pyarrow.table(frames.scan("w"))
    once = pyarrow.RecordBatchReader.from_batches(table.schema, table.to_batches(1000))
    for rows in [table.slice(5), once, polars.from_arrow(table), duckdb.from_arrow(table),
                 pyarrow.Table.from_pandas(WEATHER)]:
        assert frames.write("w", rows)["result"] == "unchanged"


def test_arrow_types_come_back(store):
    pa = pytest.importorskip("pyarrow")
    texts = ["short", None, "longer than twelve bytes"] * 3000
    rows = len(texts)
    sent = pa.table({
        "time": pa.array(range(rows), pa.timestamp("us", "Europe/Berlin")),
        "view": pa.array(texts, pa.string_view()),
        "few": pa.array(texts).dictionary_encode(),
        "many": pa.array([f"n{row}" for row in range(rows)]).dictionary_encode(),
        "codes": pa.array(np.arange(rows) / 2).dictionary_encode(),
        "flag": pa.array([True, None, False] * 3000),
        "small": pa.array([1, None, 255] * 3000, pa.uint8()),
        "money": pa.array([decimal.Decimal("-1.50"), None, 0] * 3000, pa.decimal128(12, 2)),
    }).slice(1)
    frames = package.Store(store)
    frames.write("d", sent)
    back = pa.table(frames.scan("d"))
    back.validate(full=True)
    assert back.to_pydict() == sent.to_pydict()
    assert [back[name].type for name in ("time", "flag", "small", "money")] == [
        sent[name].type for name in ("time", "flag", "small", "money")]
    assert pa.types.is_dictionary(back["few"].type)

    with pytest.raises(package.Refused, match='column "deep" holds lists'):
        frames.write("d", pa.table({"time": sent["time"][:1], "deep": [[1]]}))


def test_a_stream_that_fails_commits_nothing(frames):
    pa = pytest.importorskip("pyarrow")
    table = pa.Table.from_pandas(WEATHER.assign(rain=2.))

    def batches():
        yield table.to_batches(100)[0]
        raise OSError("the line is down")

    with pytest.raises(package.Error, match="the line is down"):
        frames.write("w", pa.RecordBatchReader.from_batches(table.schema, batches()))
    assert frames.scan("w").version == 1


def test_it_sees_the_files_that_were_closed_in_a_mount(mount, store):
    (mount / "d").mkdir()
    by_point, by_folder = package.Store(mount), package.Store(store)
    for day in range(1, 21):
        (mount / "d/updates/a.csv").write_text(f"time,x\n2024-03-{day:02},{day}\n")
        assert len((by_point if day % 2 else by_folder).read("d")) == day
    by_point.write("d", by_point.read("d").iloc[:1] / 2)
    assert (mount / "d/latest/data.csv").read_text().startswith("time,x\n2024-03-01,0.5\n")


def test_several_aggregates_keep_durations(frames):
    waits = pd.DataFrame({"wait": pd.to_timedelta([1, 3], unit="s")}, HOURS[:2])
    frames.write("waits", waits)
    for agg in (["max", "count"], "max,count"):
        assert frames.read("waits", every="1d", agg=agg).to_dict("list") == {
            "wait_max": [pd.Timedelta(seconds=3)], "wait_count": [2]}
    with pytest.raises(package.Refused, match="at least one value"):
        frames.read("w", where={"station": []})


@pytest.mark.parametrize("value", [["A", "C"], None, slice("A", "C")])
def test_a_write_takes_one_value_in_where(frames, value):
    with pytest.raises(package.Refused, match='"station" takes one value'):
        frames.write("w", mode="delete", where={"station": value})


def test_a_filtered_table_does_not_take_the_years_that_pandas_noted(frames):
    pyarrow = pytest.importorskip("pyarrow")
    table = pyarrow.Table.from_pandas(
        pd.DataFrame({"a": [1.5, 2.5, 3.5]}, pd.RangeIndex(2000, 2003, name="year")))
    frames.write("years", table)
    with pytest.raises(package.Refused):
        frames.write("years", table.slice(1), force=True)
    assert frames.read("years").a.tolist() == [1.5, 2.5, 3.5]


def test_periods_in_a_stream_do_not_pass_for_integers(frames):
    pyarrow = pytest.importorskip("pyarrow")
    table = pyarrow.table({"time": HOURS[:2], "month": HOURS[:2].to_period("M").array})
    with pytest.raises(package.Refused, match='"month" holds pandas periods'):
        frames.write("d", table)
