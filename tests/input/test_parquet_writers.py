"""What pandas, pyarrow, polars and DuckDB write, through a mount where they write it themselves."""

import random
import struct
import subprocess
import sys
from datetime import date, time, timedelta
from decimal import Decimal

import numpy
import pandas
import pytest
from conftest import MEMORY_KIB, ROOT
from importing import column, read, refusal
from parquet_files import WRITERS, as_csv, save

duckdb = pytest.importorskip("duckdb")
pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def hours(count, **options):
    return pandas.date_range("2024-03-30 22:00", periods=count, freq="h", **options)


def saved(table, **options):
    out = pa.BufferOutputStream()
    pq.write_table(pa.table(table), out, **options)
    return out.getvalue().to_pybytes()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_writer_saves_into_a_mount(demand, writer):
    rows = 700 if writer in ("brotli", "polars_lz4") else 9000
    save(writer, rows, demand.updates / "x.parquet")
    assert demand.latest() == as_csv(rows)


@pytest.mark.parametrize("writer", ["pandas", "plain", "polars", "duckdb"])
def test_a_writer_hears_of_a_refusal(demand, writer):
    demand.drop("time,other\n2024-03-01 00:00:00,1\n")
    # pyarrow leaves the file open until its process ends.
    program = f"from parquet_files import save; save('{writer}', 50, '{demand.updates}/x.parquet')"
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT / "tests/support",
                          capture_output=True, text=True)
    assert done.returncode and "Bad message" in done.stderr
    assert demand.versions() == 1
    assert "unknown to the dataset" in demand.reason("x.parquet")


@pytest.mark.parametrize("width, code", [("float64", "d"), ("float32", "f"), ("float16", "e")])
def test_floats_come_back_bit_for_bit(store, width, code):
    size = struct.calcsize(code)
    values = numpy.frombuffer(random.Random(1).randbytes(5000 * size), width)
    edges = numpy.array([-0.0, "inf", "-inf", "nan", numpy.finfo(width).smallest_subnormal], width)
    values = numpy.concatenate([edges, values])
    cells = column(read(store, saved({"time": hours(len(values)), "x": values}), "x.parquet"), 1)
    back = numpy.array([cell or "nan" for cell in cells], width)
    assert (numpy.isnan(back) == numpy.isnan(values)).all()
    assert back[~numpy.isnan(back)].tobytes() == values[~numpy.isnan(values)].tobytes()


def test_other_types_are_spelled_plainly(store):
    table = {
        "time": hours(1),
        "big": pa.array([2**64 - 1], pa.uint64()),
        "wide": pa.array([Decimal("-" + "9" * 50 + ".10")], pa.decimal256(60, 2)),
        "due": [date(2024, 3, 1)],
        "opens": [time(9, 30, 0, 250000)],
        "took": [timedelta(minutes=1.5)],
        "id": pa.array([bytes(range(16))], pa.uuid()),
        "raw": [b"\x00\xff"],
        "kind": pa.array(["007"]).dictionary_encode(),
        "nothing": pa.nulls(1),
    }
    assert read(store, saved(table), "x.parquet").splitlines()[1].split(",")[1:] == [
        str(2**64 - 1), "-" + "9" * 50 + ".10", "2024-03-01", "09:30:00.250", "90",
        "00010203-0405-0607-0809-0a0b0c0d0e0f", "\\x00ff", "007", ""]


def test_duckdbs_own_types(demand):
    duckdb.sql("COPY (SELECT TIMESTAMPTZ '2024-03-01 13:00:00+01' AS time,"
               " INTERVAL 36 HOUR AS took, 200::UTINYINT AS small, 'b'::ENUM('a', 'b') AS kind)"
               f" TO '{demand.updates}/x.pq' (FORMAT parquet)")
    assert demand.latest() == "time,took,small,kind\n2024-03-01 12:00:00Z,129600,200,b\n"


FRAMES = {
    "time index": lambda frame: frame.set_index("time"),
    "unnamed index": lambda frame: frame.set_index("time").rename_axis(None),
    "two levels": lambda frame: frame.set_index(["time", "site"]),
    "days": lambda frame: frame.assign(time=pandas.date_range("2024", periods=6)).set_index("time"),
    "noons": lambda frame: frame.assign(
        time=pandas.date_range("2024", periods=7, freq="12h").delete(1)).set_index("time"),
    "nanoseconds": lambda frame: frame.astype({"time": "datetime64[ns]"}).set_index("time"),
    "times as text": lambda frame: frame.astype({"time": str}).set_index("time"),
    "years": lambda frame: frame[["load"]].set_axis(pandas.RangeIndex(2019, 2025, name="year")),
    "row numbers": lambda frame: frame,
}


@pytest.mark.parametrize("shape", FRAMES)
def test_a_frame_and_its_csv_store_alike(store, shape):
    frame = FRAMES[shape](pandas.DataFrame(
        {"load": [1.5, 2, None, 0.1 + 0.2, 1e-7, 1e22], "site": list("ababab"), "time": hours(6)}))
    store.put("csv", frame.to_csv())
    assert read(store, frame.to_parquet(), "x.parquet") == store.read("csv/latest/data.csv")


def test_the_labels_that_a_filter_leaves_are_dropped(store):
    frame = pandas.DataFrame({"time": hours(9), "load": range(9)}).iloc[[1, 2, 7]]
    assert read(store, frame.to_parquet(), "x.parquet").startswith("time,load\n")


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_a_new_dataset_takes_the_zone_of_its_times(demand, writer):
    table = pa.table({"time": hours(6, tz="Europe/Berlin"), "load": range(6)})
    WRITERS[writer](table, demand.updates / "x.parquet")
    assert "\ntimezone = Europe/Berlin\n" in demand.settings.read_text()
    assert column(demand.latest(), 0)[3:5] == ["2024-03-31 00:00:00Z", "2024-03-31 01:00:00Z"]


@pytest.mark.parametrize("values, reason", [
    ([[1], [2]], 'column "x" is nested'),
    ([{"a": 1}, {"a": 2}], 'column "x" is nested'),
    (pa.array([b"a", b"\xff"]).view(pa.string()), ':2: column "x": a value is not valid UTF-8'),
    ([None, "a" * (2**20 + 1)], ':2: column "x": a value is longer than the limit'),
    (pandas.period_range("2024-01", periods=2, freq="M"), 'column "x" holds pandas periods'),
    (pandas.period_range("2024-01", periods=2, freq="M").array, 'column "x" holds pandas periods'),
], ids=["list", "struct", "bytes", "long", "periods", "periods without a frame"])
def test_what_cannot_be_stored_is_refused_by_name(store, values, reason):
    table = {"time": hours(2), "x": values}
    table = pandas.DataFrame(table) if isinstance(values, pandas.Index) else table
    assert reason in refusal(store, saved(table, use_dictionary=False), "x.parquet")


def test_a_row_has_a_limit(store):
    table = {"time": hours(2), **{name: ["", "x" * 2**20] for name in "abcde"}}
    assert ":2: the row is longer than the limit" in refusal(store, saved(table), "x.parquet")


def test_rows_of_very_different_lengths_stay_together(store):
    notes = [f"{i}:" + "x" * (900_000 if 50 <= i < 62 else 3) for i in range(9000)]
    table = {"time": hours(9000), "note": notes, "load": range(9000), "again": notes[::-1]}
    lines = read(store, saved(table, row_group_size=5000), "x.parquet")
    assert column(lines, 1) == notes == column(lines, 3)[::-1]
    assert column(lines, 2) == list(map(str, range(9000)))


def test_pages_that_outgrow_the_memory_wait_on_the_disk(store, tmp_path, true_memory):
    rows, count = 120_000, 320
    values = numpy.arange(rows) // 1000
    table = pa.table({"time": pandas.date_range("2024", periods=rows, freq="s"),
                      **{f"c{i}": values for i in range(count)}})
    path = tmp_path / "x.parquet"
    pq.write_table(table, path, use_dictionary=False, compression="zstd", max_rows_per_page=rows)
    done = subprocess.run(["/usr/bin/time", "-f", "%M", store.program.path, "import", store, "d",
                           path], capture_output=True, text=True, check=True)
    assert int(done.stderr.split()[-1]) < MEMORY_KIB
    last = store.read(f"d/latest/columns/c{count - 1}/data.csv")
    assert column(last, 1) == list(map(str, values))
