"""The selectors and columns.csv, against pandas and against exact arithmetic."""

import decimal
import io
import itertools
import random
from decimal import Decimal

import pandas as pd
import pytest
from reading import (NUMBERS, SEED, TABLES, Reader, aggregated, assert_same_rows, load, measured,
                     times)

AGGREGATES = ["mean", "min", "max", "sum", "count", "first", "last"]


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


@pytest.mark.parametrize("name", TABLES)
def test_aggregates_agree_with_pandas(reader, name):
    table, keys = load(reader, name)
    for period, aggregate in itertools.product(["1d", "1y"], AGGREGATES):
        actual = reader.frame(f"every/{period}/agg/{aggregate}/data.csv")
        assert_same_rows(actual, aggregated(table, keys, period, aggregate))
    for period in ["90s", "15m", "1h", "1w", "1mo", "1q"]:
        actual = reader.frame(f"every/{period}/data.csv")
        assert_same_rows(actual, aggregated(table, keys, period, "mean"))


def test_days_follow_the_clocks_of_the_zone(reader):
    load(reader, "zoned")
    counts = "columns/count/agg/count"
    assert reader.lines(f"range/2023-03-26/{counts}/every/1d/data.csv")[1:] == ["2023-03-26,46"]
    assert reader.lines(f"range/2023-10-29/{counts}/every/1d/data.csv")[1:] == ["2023-10-29,50"]
    hours = reader.lines(f"range/2023-10-29/{counts}/every/1h/data.csv")[1:]
    assert len(hours) == 25 and hours[0] == "2023-10-28 22:00:00Z,2"
    assert len(reader.lines("range/2023-10-29T00:00Z..2023-10-30T00:00Z/data.csv")) == 1 + 48


@pytest.mark.parametrize("name", ["single", "panel"])
def test_range_includes_its_start_and_not_its_end(reader, name):
    table, _ = load(reader, name)
    for interval, start, end in [("1969-12", "1969-12-01", "1970-01-01"),
                                 ("1970", "1970-01-01", "1971-01-01"),
                                 ("1969-12-31..1970-01-02T05:00", "1969-12-31", "1970-01-02 05:00"),
                                 ("..1969-12-06", "1900", "1969-12-06"),
                                 ("1970-04..", "1970-04-01", "2100"),
                                 ("1969/range/1969-12-20..", "1969-12-20", "1970-01-01")]:
        expected = table[table["time"].between(start, end, inclusive="left")]
        assert_same_rows(reader.frame(f"range/{interval}/data.csv"), expected)
    assert reader.lines("range/1800/data.csv") == [",".join(table.columns)]


@pytest.mark.parametrize("name", ["panel", "events"])
def test_selectors_combine_in_any_order(reader, name):
    table, keys = load(reader, name)
    start = table["time"].iloc[len(table) // 4].date()
    selectors = [f"range/{start}..", "where/site/east", "where/state/low", "columns/noise,load"]
    rows = table[(table["time"] >= str(start)) & (table["site"] == "east")
                 & (table["state"] == "low")]
    assert_same_rows(reader.frame("/".join([*selectors, "data.csv"])),
                     rows[["time", *keys, "noise", "load"]])

    selectors += ["every/1w", "agg/max"]
    shuffler = random.Random(SEED)
    for _ in range(6):
        shuffler.shuffle(selectors)
        assert_same_rows(reader.frame("/".join([*selectors, "data.csv"])),
                         aggregated(rows, keys, "1w", "max", ["noise", "load"]))


def test_parquet_holds_the_same_selection(reader):
    pytest.importorskip("pyarrow")
    table, keys = load(reader, "panel")
    content = reader.bytes("where/unit/c/every/1mo/agg/sum/data.parquet")
    actual = pd.read_csv(io.StringIO(pd.read_parquet(io.BytesIO(content)).to_csv(index=False)))
    assert_same_rows(actual, aggregated(table[table["unit"] == "c"], keys, "1mo", "sum"))


def test_where_compares_numbers_by_value_and_text_by_spelling(reader):
    reader.put("time,town,code,x\n2024-01-01,Köln,007,1.50\n2024-01-02,Köln,7,15e-1\n"
               "2024-01-03,Bonn,7.0,\n2024-01-04,Bonn,,0\n", "--set", "keys=town")

    def days(selector):
        return [int(line[8:10]) for line in reader.lines(f"{selector}/data.csv")[1:]]

    assert days("where/x/1.5") == [1, 2]
    assert days("where/x/0.0") == [4]
    assert days("where/code/7") == [2]
    assert days("where/TOWN/Ko\u0308ln") == [1, 2]
    assert days("where/town/bonn") == []
    assert days("where/time/2024-01-03") == [3]


def test_names_and_values_can_be_escaped(reader):
    reader.put('time,"a,b",m/s,rh %,%2F,note\n2024-01-01,1,2,3,4,"a/b, 5%"\n2024-01-02,5,6,7,8,x\n')
    path = "columns/%252F,m%2Fs,time,rh %,a%2cb/where/note/a%2Fb%2C 5%25/data.csv"
    assert reader.lines(path) == [
        'time,%2F,m/s,rh %,"a,b"', "2024-01-01,4,2,3,1"]


@pytest.mark.parametrize("values, expected", [
    ("0.1 0.2", "0.15 0.1 0.2 0.3"),
    ("1.50 1.500 +1.5", "1.5 1.50 1.50 4.500"),
    ("1 0 0", "0.333333333333333 0 1 1"),
    ("-1 -1 0", "-0.666666666666667 -1 0 -2"),
    ("9007199254740993 9007199254740992", "9007199254740992.5 9007199254740992 9007199254740993 "
     "18014398509481985"),
    ("99999999999999999999 1", "50000000000000000000 1 99999999999999999999 100000000000000000000"),
    ("0.30000000000000004", "0.30000000000000004 " * 4),
    ("1e-3 .5 2E2", "66.8336666666667 1e-3 2E2 200.501"),
    ("1e400 3e400", "2e400 1e400 3e400 4e400"),
    ("1e-400 0", "5e-401 0 1e-400 1e-400"),
    ("inf 1", "inf 1 inf inf"),
    ("Infinity -inf 1", "_ -inf Infinity _"),
])
def test_arithmetic_is_decimal_and_extremes_keep_their_spelling(reader, values, expected):
    reader.put("time,x\n" + "".join(f"2024-01-0{day + 1},{value}\n"
                                    for day, value in enumerate(values.split())))
    results = [reader.lines(f"every/1y/agg/{aggregate}/data.csv")[1].split(",")[1] or "_"
               for aggregate in AGGREGATES[:4]]
    assert results == expected.split()
    summary = reader.lines("columns.csv")[2].split(",")
    assert [summary[field] or "_" for field in (6, 4, 5)] == results[:3]


def test_sums_stay_exact_across_segments(reader):
    numbers, rows = random.Random(SEED), 20000
    table = times("2024-01-01", rows, 60).to_frame().assign(
        long=[str(numbers.randrange(-10 ** 17, 10 ** 18)) for _ in range(rows)],
        mixed=[f"{Decimal(numbers.randrange(10 ** 9)).scaleb(-numbers.randrange(18)):f}"
               for _ in range(rows)],
        spelled=[f"{numbers.randrange(-999, 999)}e{numbers.randrange(-12, 12)}"
                 for _ in range(rows)],
        undefined=["inf", "-inf"] + ["1"] * (rows - 2))
    reader.put(table)
    results = {aggregate: reader.frame(f"every/1y/agg/{aggregate}/data.csv", dtype=str).iloc[0]
               for aggregate in AGGREGATES[:4]}
    assert pd.isna(results["sum"]["undefined"])
    with decimal.localcontext(prec=60):
        for column in ("long", "mixed", "spelled"):
            total = sum(map(Decimal, table[column]))
            assert Decimal(results["sum"][column]) == total
            assert abs(Decimal(results["mean"][column]) * rows / total - 1) < Decimal("1e-14")
            assert results["min"][column] == min(table[column], key=Decimal)
            assert results["max"][column] == max(table[column], key=Decimal)


def test_a_period_may_have_more_series_than_fit_in_memory(reader):
    """Empty columns cost little to send, but take their room in every subtotal."""
    days = pd.to_datetime(["2023-12-31", *(f"2024-01-0{day}" for day in range(1, 6)), "2025-01-01"])
    keys = pd.MultiIndex.from_product([days, [f"v{number}" for number in range(6000)]],
                                      names=["time", "visitor"])
    table = measured(keys.to_frame().sample(frac=0.8, random_state=SEED).sort_index())
    header, *rows = table.to_csv(index=False).splitlines()
    reader.put(header + "".join(f",empty{number}" for number in range(200)) + "\n"
               + "".join(row + "," * 200 + "\n" for row in rows), "--set", "keys=visitor")
    for aggregate in ("mean", "last"):
        path = reader.mount / f"d/latest/every/1y/agg/{aggregate}/data.csv"
        actual = pd.read_csv(path, usecols=range(5))
        assert_same_rows(actual, aggregated(table, ["visitor"], "1y", aggregate))


def test_columns_csv_agrees_with_pandas(reader):
    table, _ = load(reader, "single")
    table = table[table["time"] >= "1969-11"]
    summary = reader.frame("range/1969-11../columns.csv", index_col="name")
    assert list(summary.index) == list(table.columns)
    assert list(summary["type"]) == ["time", "number", "text", "number", "number"]
    for name, row in summary.iterrows():
        filled = table.dropna(subset=[name])
        assert (row["count"], row["missing"]) == (len(filled), len(table) - len(filled))
        assert row["first_time"] == str(filled["time"].min())
        assert row["last_time"] == str(filled["time"].max())
        figures = list(row[["min", "max", "mean"]])
        if name in NUMBERS:
            assert figures == pytest.approx(list(filled[name].agg(["min", "max", "mean"])))
        else:
            assert all(map(pd.isna, figures))


def test_columns_csv_shows_from_when_a_column_has_values(reader):
    reader.put("time,a,never\n2024-01-01,1,\n2024-01-02,2,\n2024-01-03,3,\n")
    reader.put("time,b\n2024-01-02,0.50\n", "--mode", "merge")
    assert reader.lines("columns.csv") == [
        "name,type,count,missing,min,max,mean,first_time,last_time,unit",
        "time,time,3,0,,,,2024-01-01,2024-01-03,",
        "a,number,3,0,1,3,2,2024-01-01,2024-01-03,",
        "never,number,0,3,,,,,,",
        "b,number,1,2,0.50,0.50,0.5,2024-01-02,2024-01-02,"]
    assert reader.lines("every/1y/agg/sum/columns/a/columns.csv")[2:] == [
        "a,number,1,0,6,6,6,2024-01-01,2024-01-01,"]


def test_a_reference_table_has_no_times_to_select(reader):
    reader.put("item,colour,price\nb,red,2\na,blue,1.0\n",
               "--set", "time=none", "--set", "keys=item")
    reader.put("item,colour,price\nb,red,3\n")
    assert reader.lines("where/colour/red/columns/price/data.csv") == ["item,price", "b,3"]
    assert reader.lines("columns.csv")[-1] == "price,number,2,0,1.0,3,2,,,"
    assert reader.lines("changes.csv") == [
        "_change,item,colour,price", "before,b,red,2", "after,b,red,3"]
    assert "no time column" in reader.text("chart.svg")
    for selector in ("range/2024", "every/1d"):
        assert "no time column" in reader.refusal(f"{selector}/data.csv")


def test_a_bad_path_is_absent_and_cat_says_why(reader):
    reader.put("time,x\n2024-01-01,1\n")
    for path, cause in [("columns/y/data.csv", 'no column "y"'),
                        ("columns/x,/data.csv", 'no column ""'),
                        ("where/y/1/data.csv", 'no column "y"'),
                        ("where/x/one/data.csv", '"one" is not a number'),
                        ("where/x/%FF/data.csv", "%25"),
                        ("where/x/%00/data.csv", "%25"),
                        ("range/2024-13/data.csv", "2024-13"),
                        ("range/2025..2024/data.csv", "2025..2024"),
                        ("range/data.csv", "range/"),
                        ("every/0d/data.csv", "not a period"),
                        ("every/1day/data.csv", "not a period"),
                        ("every/1d/every/1h/data.csv", "only once"),
                        ("every/1d/agg/mode/data.csv", "mean, min, max"),
                        ("agg/max/data.csv", "every/"),
                        ("since/9/changes.csv", "9"),
                        ("since/1/data.csv", "changes.csv"),
                        ("range/2024/data.json", "data.parquet"),
                        ("range=2024/data.csv", "selector")]:
        assert cause in reader.refusal(path), path


def test_selectors_are_folders_that_list_nothing(reader):
    reader.put("time,x\n2024-01-01,1\n")
    latest = reader.mount / "d/latest"
    for path in ("range", "range/2024", "where/x", "where/x/1", "agg/max", "since/1"):
        assert list((latest / path).iterdir()) == []
    assert sorted(entry.name for entry in latest.iterdir()) == ["data.csv", "info.json"]


def test_a_path_that_names_no_version_is_told_to(store):
    store.put("d", "time,a\n2024-01-01,1\n")
    for path in ("tail/1/data.csv", "gaps.csv"):
        assert "put latest/" in store.run("cat", f"d/{path}", status=1).stderr
