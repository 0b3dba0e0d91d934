"""A frame comes back equal, by every route."""

import datetime
import decimal
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import PATIENCE_SECONDS
from frames import PANDAS, assert_same, random_frame

package = pytest.importorskip("seriesfs", reason="the Python package is not built")

SEEDS = range(15 * int(os.environ.get("SERIESFS_SEEDS", 4)))
DAYS = pd.to_datetime(["2024-03-01", "2024-03-02", "2024-03-03"]).rename("day")


@pytest.fixture
def frames(store):
    return package.Store(store)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_frame_comes_back_sorted_and_equal(frames, seed):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng)
    sent = frame.iloc[rng.permutation(len(frame))] if seed % 2 else frame
    assert frames.write("d", sent)["added"] == len(frame)
    back = frames.read("d")
    assert_same(back, frame)
    assert frames.write("d", back)["result"] == "unchanged"


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_a_scan_is_the_same_rows_as_a_stream(frames, seed):
    frames.write("d", random_frame(np.random.default_rng(seed)))
    assert frames.write("d", frames.scan("d"))["result"] == "unchanged"


def test_the_same_holds_without_pyarrow(tmp_path):
    pytest.importorskip("pyarrow", reason="every other test is without it")
    script = """if True:
        import sys

        class Hider:
            def find_spec(self, name, *rest):
                if name == "pyarrow":
                    raise ModuleNotFoundError(name=name)

        sys.meta_path.insert(0, Hider())
        import numpy, seriesfs, frames
        store = seriesfs.Store("store")
        for seed in range(20):
            frame = frames.random_frame(numpy.random.default_rng(seed))
            store.write(f"d{seed}", frame)
            frames.assert_same(store.read(f"d{seed}"), frame)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True,
                   env={**os.environ, "PYTHONPATH": ":".join(sys.path)}, timeout=PATIENCE_SECONDS)


@pytest.mark.parametrize("frame", [
    pd.DataFrame({"a": [1.5, 2, 3], "day": DAYS, "b": ["x", "y", "z"]}),
    pd.DataFrame(np.arange(9.).reshape(3, 3), DAYS, ["a", "b", "c"]),
    pd.DataFrame({10: [1., 2, 3], 20: [4., 5, 6]}, DAYS),
    pd.DataFrame({"a": [1, 2, 3], "b": [1., 2, 3], "c": [4, 5, 6], "d": [4., 5, 6]}, DAYS),
    pd.DataFrame({"a": [np.nan] * 3, "b": np.float32([7.038531e-26, 1e-45, 16777216])}, DAYS),
    pd.DataFrame({"a": [True, None, False], "b": np.array([1, 2, None], object)}, DAYS),
    pd.DataFrame({"a": [2 ** 70 + 1, None, -1]}, DAYS),
    pd.DataFrame({"a": [1., 2, 3]}, DAYS.tz_localize("Asia/Tokyo")),
    pd.DataFrame({"a": [1., 2, 3]}, pd.MultiIndex.from_arrays([["A", "B", "A"], DAYS],
                                                              names=["site", "day"])),
    pd.DataFrame({"time": DAYS[::-1], "a": [1., 2, 3]}, DAYS),
    pd.DataFrame({"2001": [1., 2, 3], "2002": [1., 2, 3], "a,b %": [1, 2, 3]}, DAYS),
], ids=range(11))
def test_shapes_of_frames(frames, frame):
    frames.write("d", frame)
    assert_same(frames.read("d"), frame)


def test_it_is_stored_as_its_csv_would_be(frames, store):
    frame = pd.DataFrame({"load": [1.5, np.nan, 1e-7], "n": [1, 2, 3], "note": ["a,b", "", None],
                          "price": [decimal.Decimal(text) for text in ("1.50", "2.25", "-3.00")],
                          "on": [datetime.date(2024, 1, 2)] * 3}, DAYS)
    frames.write("d", frame)
    assert store.read("d/latest/data.csv") == frame.to_csv()


def test_a_dataset_from_a_file_has_its_time_as_the_index(frames, store):
    store.put("d", "time,site,n,gappy,x,ok\n2024-03-01 10:00,A,1,,0.5,TRUE\n"
                   "2024-03-01 10:00,B,2,7,,false\n", "--set", "integer=n,gappy")
    times = pd.DatetimeIndex(["2024-03-01 10:00"] * 2, name="time")
    assert_same(frames.read("d"), pd.DataFrame(
        {"site": ["A", "B"], "n": [1, 2], "gappy": pd.array([None, 7]), "x": [0.5, np.nan],
         "ok": [True, False]}, times.as_unit("us") if PANDAS >= 2 else times))


def test_a_type_widens_where_later_values_need_it(frames, store):
    frames.write("d", pd.DataFrame({"i": np.int8([1, 2, 3]), "f": np.float32([.1, .2, .3]),
                                    "g": [.5, 1, 2], "h": [.5, 1, 2]}, DAYS))
    store.put("d", "day,i,f,g,h\n2024-03-04,300,0.123456789012,9007199254740993,1e999\n")
    back = frames.read("d")
    assert back.i.tolist() == [1, 2, 3, 300]
    assert back.f.tolist() == [.1, .2, .3, 0.123456789012]
    assert back.g.tolist() == [decimal.Decimal(text) for text in (".5", 1, 2, 9007199254740993)]
    assert back.h.tolist() == ["0.5", "1.0", "2.0", "1e999"]
    assert frames.read("d", version=1).dtypes.tolist() == ["int8", "float32", "float64", "float64"]


def test_a_correction_does_not_reshape_the_dataset(frames):
    frame = pd.DataFrame({"a": pd.array([1, 2, 3])}, DAYS)
    frames.write("d", frame)
    frames.write("d", pd.DataFrame({"day": DAYS[:1], "a": [1], "b": pd.array([.5])}), mode="merge")
    assert_same(frames.read("d"), frame.assign(b=pd.array([.5, None, None])))
    frames.write("d", frame.reset_index(), mode="replace")
    assert_same(frames.read("d"), frame.reset_index())


def test_large_frames_reuse_only_memory_that_was_let_go(frames):
    rows = 300_000
    frame = pd.DataFrame({"a": np.arange(rows) / 2, "b": pd.array(np.arange(rows)),
                          "c": np.resize(np.array(["x", None, "y"], object), rows)},
                         pd.date_range("2024", periods=rows, freq="min"))
    frames.write("d", frame)
    frames.write("e", other := frame.assign(a=-1., b=frame.b.where(frame.a > 9), c="z"))
    kept = frames.read("d").a
    for _ in range(2):
        assert_same(frames.read("e"), other)
        assert_same(frames.read("d"), frame)
    assert kept.equals(frame.a)


def test_the_frame_is_the_callers_own(frames):
    frame = pd.DataFrame({"a": [1., 2, 3], "b": [4., 5, 6],
                          "c": pd.Series(["x", "y", "x"], DAYS, object)}, DAYS)
    frames.write("d", frame)
    back = frames.read("d")
    assert back.c.iloc[0] is back.c.iloc[2]
    assert np.shares_memory(back[["a", "b"]].to_numpy(), back.b.to_numpy()) or PANDAS < 3
    back.iloc[0] = [0., 0., "z"]
    assert back.iloc[0].tolist() == [0, 0, "z"]
    assert_same(frames.read("d"), frame)


@pytest.mark.parametrize("values, words", [
    ([1, "a", 2.5], "not of one plain type"),
    ([[1], [2], [3]], "not of one plain type"),
    ([1j, 2j, 3j], "complex"),
    (DAYS.to_period("D"), "to_timestamp"),
    (["a", "b\0", "c"], "zero byte"),
    (["a", "b", "c" * (2 << 20)], "limit"),
], ids=range(6))
def test_what_no_cell_holds_is_refused_by_its_column(frames, values, words):
    with pytest.raises(package.Refused, match=f'column "odd".*{words}') as refusal:
        frames.write("d", pd.DataFrame({"odd": values}, DAYS))
    assert refusal.value.problems[0]["column"] == "odd"


@pytest.mark.parametrize("days", [DAYS, DAYS.date, DAYS.strftime("%Y-%m-%d")], ids=range(3))
def test_the_row_numbers_that_a_filter_leaves_are_not_stored(frames, store, days):
    frames.write("d", pd.DataFrame({"day": days, "a": [1, 2, 3]}, [0, 1, 7]))
    assert store.read("d/latest/data.csv") == "day,a\n2024-03-01,1\n2024-03-02,2\n2024-03-03,3\n"


@pytest.mark.skipif(PANDAS < 2, reason="it has only nanoseconds")
def test_a_duration_takes_a_finer_unit_where_later_values_need_it(frames):
    frames.write("d", pd.DataFrame({"a": np.array([1, 2], "m8[s]")}, DAYS[:2]))
    frames.write("d", pd.DataFrame({"a": np.array([1500], "m8[ms]")}, DAYS[2:]))
    assert frames.read("d").a.tolist() == [pd.Timedelta(seconds=each) for each in (1, 2, 1.5)]


@pytest.mark.skipif(PANDAS < 2, reason="it has only nanoseconds")
def test_times_that_no_one_unit_counts_come_as_text(frames):
    times = ["9999-12-30", "2024-01-01 00:00:00.000000001"]
    frames.write("d", pd.DataFrame({"a": np.array(times[:1], "M8[s]")}, DAYS[:1]))
    frames.write("d", pd.DataFrame({"a": np.array(times[1:], "M8[ns]")}, DAYS[1:2]))
    far, fine = frames.read("d").a
    assert (far[:10], fine) == tuple(times)


def test_a_frame_keeps_its_index_and_dtypes_across_a_rename(frames, store):
    frame = pd.DataFrame({"site": list("aab"), "n": pd.array([1, 2, 3], "Int64"),
                          "wait": pd.to_timedelta([1, 2, 3], "s")}, DAYS)
    frame = frame.set_index("site", append=True)
    frames.write("d", frame)
    store.run("alter", "d", "--rename=day=date", "--rename=site=id", "--rename=n=count",
              "--set=count.maximum=3")
    renamed = frame.rename(columns={"n": "count"}).rename_axis(["date", "id"])
    assert_same(frames.read("d"), renamed)
    for sent in frame, renamed:
        assert frames.write("d", sent)["result"] == "unchanged"
    with pytest.raises(package.Error, match="above the maximum"):
        frames.write("d", renamed.assign(count=4))
    frames.write("d", renamed[1:], mode="replace")
    assert_same(frames.read("d"), renamed[1:])
    assert_same(frames.read("d", 1), frame)
