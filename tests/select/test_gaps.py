"""gaps.csv has the stretches in which a series lacks rows."""

import io

import numpy as np
import pandas as pd
import pytest
from reading import SEED, Reader, panel_table, times

HEADER = "last_time,next_time,missing_rows,time_step"


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


def table(*moments):
    return "time,a\n" + "".join(f"{moment},1\n" for moment in moments)


def gaps_by_pandas(rows, keys, step):
    rows = rows.sort_values([*keys, "time"])
    last = rows.groupby(keys)["time"].shift() if keys else rows["time"].shift()
    steps = (rows["time"] - last) // pd.Timedelta(step.replace("d", "D"))
    found = rows[keys].assign(last_time=last, next_time=rows["time"], missing_rows=steps - 1,
                              time_step=step)
    found = found[found["missing_rows"] > 0].astype({"missing_rows": int})
    assert len(found)
    return found.to_csv(index=False, date_format="%Y-%m-%d %H:%M:%S")


def test_gaps_of_a_panel_are_those_that_pandas_finds(reader):
    rows, keys = panel_table(), ["site", "unit"]
    reader.put(rows, "--set", "keys=site,unit")
    for path, selected in [
        (".", rows),
        ("where/site/east/range/1970-02", rows[(rows.site == "east") & (rows.time.dt.month == 2)]),
        ("where/count/-4..", rows[rows["count"] >= -4]),
        ("columns/load", rows.dropna(subset=["load"])),
        ("columns/load,noise", rows.dropna(subset=["load", "noise"], how="all")),
        ("tail/50", rows.groupby(keys).tail(50)),
    ]:
        assert reader.text(f"{path}/gaps.csv") == gaps_by_pandas(selected, keys, "5h"), path
    days = rows.assign(time=rows.time.dt.floor("D")).dropna(subset=["load"])
    assert reader.text("columns/load/every/1d/gaps.csv") == gaps_by_pandas(
        days.drop_duplicates(["time", *keys]), keys, "1d").replace(" 00:00:00", "")
    assert reader.lines("every/1d/fill/empty/gaps.csv") == [f"site,unit,{HEADER}"]


def test_many_gaps_of_one_series(reader):
    rows = times("1969-12-01", 60_000, 60).to_frame().assign(a=1)
    rows = rows[np.random.default_rng(SEED).random(len(rows)) < 0.4]
    reader.put(rows)
    assert reader.text("gaps.csv") == gaps_by_pandas(rows, [], "1m")


def test_a_step_that_shows_only_later_counts_from_the_start(reader):
    moments = pd.concat([times("2024-01-01", 20, 7200), times("2024-01-03", 50, 3600)])
    rows = pd.concat([moments.to_frame().assign(site="B"),
                      moments[20:].to_frame().assign(site="A")])
    reader.put(rows.assign(a=1), "--set", "keys=site")
    assert reader.text("gaps.csv") == gaps_by_pandas(rows.reset_index(), ["site"], "1h")


def test_each_series_has_its_own_step_unless_one_is_expected(reader):
    hours = {"-A": [0, 1, 2, 4], "B": [0, 2, 4, 10], "C": [3]}
    reader.put("time,site,a\n" + "".join(f"2024-03-01 {hour:02}:00,{site},1\n" for site in hours
                                         for hour in hours[site]), "--set", "keys=site")
    assert reader.lines("gaps.csv")[1:] == ["'-A,2024-03-01 02:00:00,2024-03-01 04:00:00,1,1h",
                                            "B,2024-03-01 04:00:00,2024-03-01 10:00:00,2,2h"]
    (reader.mount / "d/dataset.ini").write_text("keys = site\nexpect = 3h\n")
    assert reader.lines("gaps.csv")[1:] == ["B,2024-03-01 04:00:00,2024-03-01 10:00:00,1,3h"]
    assert (reader.mount / "d/reports/gaps.csv").read_text() == reader.text("gaps.csv")


@pytest.mark.parametrize("frequency, step", [
    ("15min", "15m"), ("h", "1h"), ("D", "1d"), ("W-MON", "1w"), ("28D", "4w"), ("MS", "1mo"),
    (pd.offsets.MonthEnd(), "1mo"), ("QS", "3mo"), (pd.offsets.YearEnd(), "1y"),
], ids=str)
def test_clock_changes_and_short_months_are_no_gaps(store, frequency, step):
    grid = pd.date_range("1990-01-01" if step[-1] in "dwoy" else "2023-01-01", "2024-01-01",
                         freq=frequency, tz="Europe/Berlin")
    kept = grid.delete([1, 2, len(grid) - 2])
    for settings in ([], [f"--set=expect={step}"]):
        store.put("d", table(*kept), "--set", "timezone=Europe/Berlin", *settings)
        found = pd.read_csv(io.StringIO(store.read("d/latest/gaps.csv")))
        assert found[["missing_rows", "time_step"]].values.tolist() == [[2, step], [1, step]]
        assert list(pd.to_datetime(found["last_time"])) == [grid[0], grid[-3]]


def test_a_wavering_clock_and_repeated_keys_are_no_gaps(store):
    random = np.random.default_rng(SEED)
    for name, seconds, step in [("slow", 60, "1m"), ("fast", 0.25, "0.25s")]:
        offsets = (np.delete(np.arange(500), [100, 101]) + random.normal(0, 0.002, 498)) * seconds
        moments = pd.Timestamp("2024-03-01") + pd.to_timedelta(offsets.round(6), unit="s")
        store.put(name, table(*moments, *moments[:300]), "--set", "duplicates=keep")
        _, gap = store.read(f"{name}/latest/gaps.csv").splitlines()
        assert gap.endswith(f",2,{step}")


def test_few_rows_have_no_gaps_and_a_table_without_times_no_file(reader):
    reader.put(table("2024-03-01", "2024-03-09"))
    assert reader.lines("gaps.csv") == reader.lines("range/2020/gaps.csv") == [HEADER]
    assert "wide/ is not for" in reader.refusal("wide/gaps.csv")
    reader.store.put("t", "id,a\nx,1\n", "--set", "time=none", "--set", "keys=id")
    assert "no time column" in reader.store.run("cat", "t/latest/gaps.csv", status=1).stderr
    assert "gaps" not in reader.store.run("ls", "t/reports").stdout
