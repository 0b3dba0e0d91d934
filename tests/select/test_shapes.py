"""head/, tail/, fill/, wide/ and several aggregates, against pandas and exact arithmetic."""

import contextlib
import decimal
import io
import random
import sqlite3
import statistics
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from reading import (NUMBERS, SEED, TABLES, Reader, aggregated, assert_same_rows, load, measured,
                     times)


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


def ends(table, keys, side, count):
    return getattr(table.groupby(keys) if keys else table, side)(count)


def filled(table, keys, step, how):
    def fill(series):
        grid = pd.date_range(series["time"].min(), series["time"].max(), freq=step, name="time")
        rows = series.set_index("time").reindex(grid).assign(**series[keys].iloc[0])
        return (rows.ffill() if how == "previous" else rows).reset_index()

    parts = [part for _, part in table.groupby(keys if len(keys) > 1 else keys[0])] if keys else [
        table]
    return pd.concat(map(fill, parts)).sort_values(["time", *keys])


def widened(table, keys):
    """A repeated key gets a second row."""
    values = [name for name in table if name not in ["time", *keys]]
    wide = (table.assign(repeat=table.groupby(["time", *keys]).cumcount())
            .set_index(["time", "repeat", *keys]).unstack(keys))
    series = sorted(set(table[keys].itertuples(index=False, name=None)))
    wide = wide[[(value, *one) for value in values for one in series]]
    wide.columns = ["_".join(part or "empty" for part in name[len(values) == 1:])
                    for name in wide.columns]
    return wide.droplevel("repeat").reset_index()


@pytest.mark.parametrize("name", TABLES)
def test_each_shape_agrees_with_pandas(reader, name):
    table, keys = load(reader, name)

    def check(path, expected):
        assert_same_rows(reader.frame(f"{path}/data.csv"), expected)

    for side, count in [("tail", 1), ("head", 3), ("tail", 9000)]:
        check(f"{side}/{count}", ends(table, keys, side, count))
    check("tail/2/where/load/150..", ends(table[table["load"] >= 150], keys, "tail", 2))
    daily = aggregated(table, keys, "1d", "sum")
    check("head/2/every/1d/agg/sum", ends(daily, keys, "head", 2))
    check("every/1d/agg/sum/tail/3", ends(daily, keys, "tail", 3))

    for period, functions in [("1d", "first,max,min,last"), ("1mo", "std,count,mean"),
                              ("1h", "std,sum"), ("1d", "median,std"), ("1y", "max,median")]:
        parts = {function: aggregated(table, keys, period, function)
                 for function in functions.split(",")}
        columns = {f"{column}_{function}": part[column]
                   for column in NUMBERS for function, part in parts.items()}
        check(f"every/{period}/agg/{functions}",
              next(iter(parts.values()))[["time", *keys]].assign(**columns))

    rare = table[table["count"] == 4]
    for period, step, how in [("1d", "D", "previous"), ("1h", "60min", "empty")]:
        expected = filled(aggregated(rare, keys, period, "max"), keys, step, how)
        path = f"where/count/4/every/{period}/agg/max/fill/{how}"
        check(path, expected)
        check(f"{path}/tail/40", ends(expected, keys, "tail", 40))
        check(f"{path}/head/40", ends(expected, keys, "head", 40))
    if keys:
        check("wide", widened(table, keys))
        check("wide/columns/state/tail/2", widened(ends(table, keys, "tail", 2)[
            ["time", *keys, "state"]], keys))
        check(f"wide/{path}", widened(expected, keys))
    else:
        check("wide", table)


@pytest.mark.parametrize("kind", ["text", "integer"])
def test_ends_find_series_that_stopped_or_came_late(reader, kind):
    """Over many segments, some of them patched. Text keys have a dictionary, and numbers none."""
    names = [f"s{number:02}" if kind == "text" else number for number in range(40)]
    keys = pd.MultiIndex.from_product([times("2024-01-01", 4000, 3600), names],
                                      names=["time", "site"]).to_frame(index=False)
    hour, site = np.divmod(keys.index, 40)
    table = measured(keys[(hour % 1000 < 600) & ((site != 7) | (hour < 30))
                          & ((site != 21) | (hour > 3500)) & ((site != 30) | (hour == 1500))])
    reader.put(table, "--set", "keys=site", "--set", f"{kind}=site")
    stray = table.iloc[[40000]].assign(site="s13b" if kind == "text" else 99)
    reader.put(stray, "--force")
    gone = table[table["site"] == names[7]].index[-2:]
    reader.put(table.loc[gone, ["time", "site"]], "--mode", "delete")
    table = pd.concat([table.drop(gone), stray]).sort_values(["time", "site"])

    for side in ("head", "tail"):
        for selector, rows in [("", table), ("range/..2024-04/", table[table["time"] < "2024-04"]),
                               (f"except/site/{names[7]}/", table[table["site"] != names[7]]),
                               ("where/load/280../", table[table["load"] >= 280])]:
            assert_same_rows(reader.frame(f"{selector}{side}/2/data.csv"),
                             ends(rows, ["site"], side, 2))
        assert_same_rows(reader.frame(f"every/1mo/{side}/2/data.csv"),
                         ends(aggregated(table, ["site"], "1mo", "mean"), ["site"], side, 2))


def test_ends_open_no_chunk_whose_series_are_known(store):
    """Damage to old chunks shows which are read. Their digests are only a shortcut."""
    keys = pd.MultiIndex.from_product([times("2024-01-01", 40000, 60), list("abcdefgh")],
                                      names=["time", "site"]).to_frame(index=False)
    table = keys.assign(x=1)
    store.put("d", table.to_csv(index=False), "--set", "keys=site")

    def change(statement):
        with contextlib.closing(sqlite3.connect(store.path / "store.db")) as database, database:
            assert database.execute(statement).rowcount

    def check():
        assert_same_rows(pd.read_csv(io.StringIO(store.read("d/latest/tail/1/data.csv"))),
                         table.tail(8))

    change("CREATE TABLE kept AS SELECT chunk, series FROM names")
    change("UPDATE names SET series = chunk")
    check()
    change("UPDATE names SET series = (SELECT series FROM kept WHERE chunk = names.chunk)")
    change("UPDATE chunks SET bytes = zeroblob(length(bytes)) WHERE id <= 4")
    check()
    assert "damaged" in store.run("cat", "d/latest/head/1/data.csv", status=1).stderr


def test_fill_follows_the_clocks_and_counts_nothing_as_0(reader):
    reader.put("time,x\n2023-03-25T12:00Z,1\n2023-03-27T12:00Z,\n2023-10-28T23:30Z,2.50\n"
               "2023-10-29T02:30Z,3\n", "--set", "timezone=Europe/Berlin")
    assert reader.lines("range/2023-03/every/1d/agg/count,last/fill/previous/data.csv") == [
        "time,x_count,x_last", "2023-03-25,1,1", "2023-03-26,0,1", "2023-03-27,0,1"]
    assert len(reader.lines("range/2023-03/every/1h/fill/empty/data.csv")) == 1 + 49
    assert reader.lines("range/2023-10/every/1h/agg/last/fill/previous/data.csv")[1:] == [
        "2023-10-28 23:00:00Z,2.50", "2023-10-29 00:00:00Z,2.50", "2023-10-29 01:00:00Z,2.50",
        "2023-10-29 02:00:00Z,3"]
    assert [line[5:] for line in reader.lines("every/1q/fill/empty/data.csv")[1:]] == [
        "01-01,1", "04-01,", "07-01,", "10-01,2.75"]


@pytest.mark.parametrize("values, median, deviation", [
    ("1 2 4", "2", "1.52752523165195"),
    ("0.1 0.2", "0.15", "0.0707106781186548"),
    ("1.50", "1.5", ""),
    ("1.50 15e-1 1.5", "1.5", "0"),
    ("100000000000000001 100000000000000002 100000000000000003.0", "100000000000000002", "1"),
    ("0.30000000000000004 0.30000000000000005", "0.300000000000000045",
     "0.00000000000000000707106781186548"),
    ("1e400 3e400 2e400", "2e400", "1e400"),
    ("inf 1 2", "2", ""),
    ("inf -inf", "", ""),
])
def test_median_and_std_are_decimal(reader, values, median, deviation):
    reader.put("time,x\n" + "".join(f"2024-01-0{day + 1},{value}\n"
                                    for day, value in enumerate(values.split())))
    assert reader.lines("every/1y/agg/median,std/data.csv")[1] == f"2024-01-01,{median},{deviation}"
    assert reader.lines("every/1y/agg/std/data.csv")[1] == f"2024-01-01,{deviation}"


def test_median_and_std_stay_exact_across_segments(reader):
    numbers, rows = random.Random(SEED), 12000
    table = times("2024-01-01", rows, 60).to_frame().assign(
        close=[str(9 * 10 ** 15 + numbers.randrange(3)) for _ in range(rows)],
        constant="0.987654321987654321",
        mixed=[f"{Decimal(numbers.randrange(10 ** 9)).scaleb(-numbers.randrange(18)):f}"
               for _ in range(rows)],
        spelled=[f"{numbers.randrange(-999, 999)}e{numbers.randrange(-12, 12)}"
                 for _ in range(rows)])
    reader.put(table)
    medians, deviations = (reader.frame(f"every/1y/agg/{function}/data.csv", dtype=str).iloc[0]
                           for function in ("median", "std"))
    with decimal.localcontext(prec=60):
        for column in table.columns[1:]:
            values = list(map(Decimal, table[column]))
            assert Decimal(medians[column]) == statistics.median(values)
            exact = statistics.stdev(values)
            assert abs(Decimal(deviations[column]) - exact) <= exact * Decimal("1e-14"), column


def test_names_that_would_repeat_get_a_number(reader):
    reader.put("time,x_max,x\n" + "".join(f"2024-01-01,{name},{value}\n" for value, name in
                                          enumerate(["", "A", "a", "a_2", "time"])),
               "--set", "keys=x_max")
    assert reader.lines("every/1d/agg/min,max/data.csv")[0] == "time,x_max,x_min,x_max_2"
    assert reader.lines("wide/data.csv") == ["time,empty,A,a_3,a_2,time_2", "2024-01-01,0,1,2,3,4"]


def test_other_files_and_exports_take_the_same_selectors(reader, store, tmp_path):
    reader.put("time,site,x\n2024-01-01,A,1\n2024-01-01,B,2\n2024-01-02,B,3\n",
               "--set", "keys=site")
    reader.put("time,site,x\n2024-01-03,A,4\n")
    assert reader.lines("tail/1/changes.csv")[1:] == [
        "removed,2024-01-01,A,1", "added,2024-01-03,A,4"]
    assert reader.lines("every/1d/fill/previous/since/1/history.csv")[1].startswith(
        "2,added,2024-01-02,A,1")
    assert reader.lines("columns/x/every/1y/agg/min,max/changes.csv") == [
        "_change,time,site,x_min,x_max", "before,2024-01-01,A,1,1", "after,2024-01-01,A,1,4"]
    assert reader.frame("wide/columns.csv")[["name", "missing", "max"]].values[1:].tolist() == [
        ["A", 1, 4], ["B", 1, 3]]
    assert "<svg" in reader.text("wide/tail/1/chart.svg")
    assert reader.lines("range/1999/every/1d/fill/previous/tail/1/wide/data.csv") == ["time"]
    for name in ("data.csv", "data.xlsx"):
        done = store.run("export", "d", "--to", tmp_path / name, "--select", "/tail/1/wide/")
        assert "2 rows" in done.stdout and "only tail/1/wide" in done.stdout
        assert (tmp_path / name).read_bytes() == reader.bytes(f"tail/1/wide/{name}")
    for path in ("tail/0", "where/site", "changes.csv"):
        store.run("export", "d", "--to", tmp_path / "bad.csv", "--select", path, status=1)
    assert not (tmp_path / "bad.csv").exists()
    pytest.importorskip("pyarrow")
    wide = pd.read_parquet(io.BytesIO(reader.bytes("wide/every/1d/fill/previous/data.parquet")))
    assert wide[["A", "B"]].fillna(0).to_dict("list") == {"A": [1, 1, 4], "B": [2, 3, 0]}


def test_a_result_past_a_limit_is_refused(reader):
    def put_series(count, rows):
        reader.put(times("2024-01-01", rows, 3600).to_frame().assign(
            site=[f"s{row % count}" for row in range(rows)], x=1),
            "--set", "keys=site", "--mode", "replace", "--force")

    put_series(16384, 16384)
    assert "16384 columns" in reader.refusal("wide/data.csv")
    assert len(reader.lines("except/site/s0/range/..2024-01-02/wide/data.csv")) == 24
    put_series(16000, 70000)
    assert "million cells" in reader.refusal("wide/data.csv")
    assert "million rows" in reader.refusal("every/1m/fill/empty/data.csv")


def test_a_bad_shape_is_absent(reader):
    reader.put("time,x\n2024-01-01,1\n")
    for path, cause in [("tail/0/data.csv", "number of rows"), ("head/-1/data.csv", "number of"),
                        ("head/99999999999999999999/data.csv", "number of rows"),
                        ("head/1/tail/1/data.csv", "not both"), ("wide/wide/data.csv", "only once"),
                        ("fill/empty/data.csv", "every/"), ("wide/changes.csv", "wide/"),
                        ("every/1d/fill/next/data.csv", "empty, previous"),
                        ("every/1d/agg/min,min/data.csv", "twice"),
                        ("every/1d/agg/min,/data.csv", "median, std")]:
        assert cause in reader.refusal(path), path
    assert reader.lines("head/9223372036854775807/data.csv") == ["time,x", "2024-01-01,1"]
