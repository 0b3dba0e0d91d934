"""Lists and ranges in where/, and except/: against pandas, and as the scope of a change."""

import random
from decimal import Decimal

import pandas as pd
import pytest
from reading import SEED, Reader, assert_same_rows, load, times


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


def days(reader, selector, version="latest"):
    return [int(line[8:10]) for line in reader.lines(f"{selector}/data.csv", version)[1:]]


def test_where_and_except_agree_with_pandas(reader):
    table, _ = load(reader, "panel")
    month = table["time"].dt.strftime("%Y-%m")
    for selector, passes in [
            ("site/west,10", table["site"].isin(["west", "10"])),
            ("site/9,", table["site"].isin(["9", ""])),
            ("state/ok,a%2Fb%2C 5%25", table["state"] != "low"),
            ("load/30..", table["load"] >= 30),
            ("load/..-99.995,0..1.5,", (table["load"] < -99.995) | table["load"].isna()
             | table["load"].between(0, 1.5, inclusive="left")),
            ("noise/-1e-5..2e-6", table["noise"].between(-1e-5, 2e-6, inclusive="left")),
            ("count/-5,0.5..3,4.0", table["count"].isin([-5, 1, 2, 4])),
            ("time/1969-12,1970-03..", (month == "1969-12") | (month >= "1970-03"))]:
        assert_same_rows(reader.frame(f"where/{selector}/data.csv"), table[passes])
        assert_same_rows(reader.frame(f"except/{selector}/data.csv"), table[~passes])
    assert_same_rows(
        reader.frame("except/unit/a,b/where/load/0../except/load/100../columns/count/data.csv"),
        table[(table["unit"] > "b") & table["load"].between(0, 100, inclusive="left")]
        [["time", "site", "unit", "count"]])


def test_a_range_is_exact_in_every_spelling(reader):
    spellings = ("0.1 0.10 1e-1 0.099999999999999999 0.100000000000000001 -0.1 -0.15 0 -0 inf -inf "
                 "1e400 1e-400 999999999999999999 99999999999999999999 0.000000000000000000001 "
                 "-999999999999999999 7 +7.0").split()
    reader.put("time,x\n" + "".join(f"2024-01-{day + 1:02},{value}\n"
                                    for day, value in enumerate(spellings)))
    pairs = [(low, high) for low in ["", *spellings] for high in ["", *spellings]
             if (low or high) and not (low and high and Decimal(low) >= Decimal(high))]
    for low, high in random.Random(SEED).sample(pairs, 60):
        lines = (reader.mount / f"d/latest/where/x/{low}..{high}/data.csv").read_text().split()
        assert [line[11:] for line in lines[1:]] == [
            value for value in spellings if (not low or Decimal(value) >= Decimal(low))
            and (not high or Decimal(value) < Decimal(high))], (low, high)
    assert days(reader, "where/x/.1,Infinity,10e399,7") == [1, 2, 3, 10, 12, 18, 19]


def test_segments_are_skipped_only_if_no_row_of_theirs_passes(reader):
    table = times("2024-01-01", 30000, 60).to_frame().assign(x=range(30000))
    table["x"] = table["x"].astype("Int64").mask(table.index == 20000)
    reader.put(table)
    reader.put("time,x\n2024-01-01 00:05,29999\n")
    table.loc[5, "x"] = 29999
    for selector, rows in [("where/x/29999..", [5, 29999]), ("where/x/..1,16384", [0, 16384]),
                           ("where/x/8191..8193,", [8191, 8192, 20000]),
                           ("except/x/1..", [0, 20000])]:
        assert_same_rows(reader.frame(f"{selector}/data.csv"), table.iloc[rows])


def test_a_range_of_timestamps_follows_the_zone(reader):
    ends = ["2024-03-30T22:59:59Z", "2024-03-30T23:00:00Z", "2024-03-31T21:59:59.5Z",
            "2024-03-31T22:00:00Z", ""]
    reader.put("time,ends\n" + "".join(f"2024-01-0{day + 1},{end}\n"
                                       for day, end in enumerate(ends)),
               "--set", "timezone=Europe/Berlin", "--set", "timestamp=ends", "--set", "time=time")
    assert days(reader, "where/ends/2024-03-31..2024-04") == [2, 3]
    assert days(reader, "where/ends/..2024-03-31T00:00Z,2024-04-01T00:00") == [1, 2, 4]
    assert days(reader, "except/ends/2024-03-31..") == [1, 5]
    assert "not an interval" in reader.refusal("where/ends/1..2/data.csv")


def test_text_with_commas_and_dots_stays_selectable(reader):
    reader.put('time,name,x\n2024-01-01,"A,B",1\n2024-01-02,A,2\n2024-01-03,1..5,3\n'
               "2024-01-04,..,4\n2024-01-05,3,5\n", "--set", "keys=name")
    assert days(reader, "where/name/A%2CB") == [1]
    assert days(reader, "where/name/A,B") == [2]
    assert days(reader, "where/name/1%2E%2E5") == [3]
    assert days(reader, "where/name/%2E%2E") == [4]


def test_changes_follow_rows_into_and_out_of_a_condition(reader):
    reader.put("time,x\n2024-01-01,1\n2024-01-02,40\n2024-01-03,50\n")
    reader.put("time,x,flag\n2024-01-01,31,\n2024-01-02,2,bad\n2024-01-03,51,\n", "--mode", "merge")
    assert reader.lines("where/x/30../columns/x/changes.csv")[1:] == [
        "added,2024-01-01,31", "removed,2024-01-02,40", "before,2024-01-03,50",
        "after,2024-01-03,51"]
    assert reader.history("except/flag/bad/except/time/2024-01-03/columns/x")[1:] == [
        "1,added,2024-01-01,1", "1,added,2024-01-02,40", "2,changed,2024-01-01,31",
        "2,removed,2024-01-02,40"]
    assert reader.lines("except/flag/bad/every/1y/agg/sum/changes.csv")[1:] == [
        "before,2024-01-01,91", "after,2024-01-01,82"]


def test_a_column_that_a_version_lacks_is_missing_in_it(reader):
    reader.put("time,x\n2024-01-01,1\n2024-01-02,2\n")
    reader.put("time,flag\n2024-01-02,bad\n", "--mode", "merge")
    assert reader.history("where/flag/,/columns/x")[1:] == [
        "1,added,2024-01-01,1", "1,added,2024-01-02,2", "2,removed,2024-01-02,2"]
    assert reader.history("except/flag/,/columns/x")[1:] == ["2,added,2024-01-02,2"]
    assert reader.lines("where/flag/,/every/1y/agg/sum/changes.csv")[1:] == [
        "before,2024-01-01,3", "after,2024-01-01,1"]


def test_a_bad_condition_is_absent(reader):
    reader.put("time,x\n2024-01-01,1\n")
    for selector, cause in [("where/x/1,one", '"one" is not a number'),
                            ("where/x/1..two", "not a range"), ("where/x/1...5", "not a range"),
                            ("where/x/1..2..3", "not a range"), ("except/x/2..2.0", "is empty"),
                            ("except/y/1", 'no column "y"'), ("except/time/2024,", "interval")]:
        assert cause in reader.refusal(f"{selector}/data.csv"), selector


def test_a_change_speaks_for_one_value_only(reader, store):
    reader.put("time,site,depth,x\n2024-01-01,A,5,1\n2024-01-01,B,7,2\n",
               "--set", "keys=site,depth", "--set", "integer=depth")
    updates = reader.mount / "d/updates"
    for folder in ["where/site/A,B", "where/site/A,", "except", "where/site/A/except", "head",
                   "where/site/A/tail", "columns/x/wide", "columns/x/fill", "columns/x/agg"]:
        assert not (updates / folder).exists(), folder
    assert "%2C" in store.run("ls", "d/updates/where/site/A,B", status=1).stderr
    with pytest.raises(OSError):
        (updates / "where/depth/5..10/replace/all/a.csv").write_text(
            "time,site,x\n2024-01-02,A,3\n")
    for where in ["depth=5..10", "site=A,B"]:
        store.run("import", "d", "--mode", "delete", "--where", where, status=None)
    assert len(reader.frame("data.csv")) == 2

    (updates / "where/site/A%2CB/a.csv").write_text("time,depth,x\n2024-01-01,5,3\n")
    assert pd.read_csv(reader.mount / "d/latest/data.csv")["site"].tolist() == ["A", "A,B", "B"]
