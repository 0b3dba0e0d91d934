"""What pandas, pyarrow and polars write as Arrow, and Apache's own files in $SERIESFS_SAMPLES."""

import csv
import io
import json
import random
import struct
import subprocess
from decimal import Decimal

import numpy
import pandas
import pytest
from arrow_files import WRITERS, save
from conftest import MEMORY_KIB
from frames import random_frame
from importing import column, read, refusal
from parquet_files import as_csv, holds

polars = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")


def seconds(count, **options):
    return pandas.date_range("2024-03-31", periods=count, freq="s", **options)


def saved(columns, **options):
    table, out = pa.table(columns), io.BytesIO()
    with pa.ipc.new_file(out, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return out.getvalue()


@pytest.mark.parametrize("writer", WRITERS)
def test_a_writer_saves_into_a_mount(demand, writer):
    save(writer, 17001, demand.updates / "x.arrow")
    assert demand.latest() == as_csv(17001)


@pytest.mark.parametrize("writer", ["pandas", "file", "stream", "polars", "polars_stream"])
def test_a_writer_hears_of_a_refusal(demand, writer):
    demand.drop("time,other\n2024-03-01 00:00:00,1\n")
    with pytest.raises(Exception, match="Bad message|error closing file"):
        save(writer, 50, demand.updates / "x.arrow")
    assert demand.versions() == 1


@pytest.mark.parametrize("width", ["float64", "float32"])
def test_floats_come_back_bit_for_bit(store, width):
    values = numpy.frombuffer(random.Random(1).randbytes(40000), width)
    values = numpy.concatenate([numpy.array([-0.0, "inf"], width), values[~numpy.isnan(values)]])
    read(store, saved({"time": seconds(len(values)), "x": values}), "x.arrow")
    back = pa.ipc.open_file(store.read_bytes("d/latest/data.arrow")).read_all()
    assert back["x"].to_numpy().tobytes() == values.tobytes()


@pytest.mark.parametrize("index", [
    seconds(3, tz="Europe/Berlin", name="time"), seconds(3),
    pandas.RangeIndex(2019, 2022, name="year"),
], ids=["zoned", "unnamed", "range"])
def test_an_index_is_stored_as_from_the_frames_csv(store, index):
    frame = pandas.DataFrame({"load": [1.5, None, 0.1 + 0.2]}, index)
    store.put("csv", frame.to_csv())
    assert read(store, saved(frame), "x.feather") == store.read("csv/latest/data.csv")


def test_long_views_are_followed_in_any_order(store):
    notes = [f"{i * 7919 % 9001:013}" + "x" * (900_000 if 50 <= i < 62 else i % 9) if i % 11
             else None for i in range(9000)]
    frame = polars.DataFrame({"a": notes, "b": notes}).with_columns(polars.col("b").sort())
    frame = frame.with_columns(time=seconds(9000).to_numpy().astype("datetime64[us]"))
    lines = read(store, frame.select("time", "a", "b").write_ipc(None).getvalue(), "x.arrow")
    assert [column(lines, 1), column(lines, 2)] == [list(frame[c].fill_null("")) for c in "ab"]


@pytest.mark.parametrize("values, reason", [
    ([[1], [2]], 'column "x" holds lists'),
    ([{"a": 1}, {"a": 2}], 'column "x" holds structs'),
    (pa.array([b"a", b"\xff"]).view(pa.string()), "is not valid UTF-8"),
    (["a", "a" * 2**24], "a row is longer than the limit"),
    (pa.DictionaryArray.from_arrays([0, 5], ["a"], safe=False), "is not in its dictionary"),
], ids=["list", "struct", "bytes", "long", "index"])
def test_what_cannot_be_stored_is_refused_by_name(store, values, reason):
    assert reason in refusal(store, saved({"time": seconds(2), "x": values}), "x.arrow")


def test_big_endian_values_are_refused(store):
    """pyarrow writes none, so a schema that leaves its byte order out is given one."""
    store.put("own", "time,a\n2024-03-01,1\n")
    own = store.read_bytes("own/latest/data.arrow")
    schema = own.rindex(b"\x08\0\x14\0\x04\0\x0c\0")
    first = own.index(bytes(8), schema + 8)
    first += -first % 8
    assert "big-endian" in refusal(store, own[:first] + b"\1" + own[first + 1:], "x.arrow")


@pytest.mark.parametrize("compression", [None, "lz4"])
def test_one_batch_may_be_larger_than_the_memory(store, tmp_path, true_memory, compression):
    rows = 1_000_000
    values = numpy.arange(rows) // 50
    table = {"time": seconds(rows), **{f"c{i}": values for i in range(36)}}
    path = tmp_path / "x.arrow"
    path.write_bytes(saved(table, compression=compression))
    done = subprocess.run(["/usr/bin/time", "-f", "%M", store.program.path, "import", store, "d",
                           path], capture_output=True, text=True, check=True)
    path.unlink()
    assert int(done.stderr.split()[-1]) < MEMORY_KIB
    back = pa.ipc.open_file(store.read_bytes("d/latest/columns/c35/data.arrow")).read_all()
    assert (back["c35"].to_numpy() == values).all()


def sample_holds(cell, scalar):
    kind = scalar.type
    if not scalar.is_valid or not pa.types.is_temporal(kind):
        return holds(cell, scalar.as_py(), kind)
    unit = getattr(kind, "unit", "D" if kind == pa.date32() else "ms")
    count = Decimal(scalar.value) / 1000 ** ["s", "ms", "us", "ns"].index(unit.replace("D", "s"))
    if pa.types.is_duration(kind):
        return Decimal(cell) == count
    if pa.types.is_time(kind):
        hours, minutes, rest = cell.split(":")
        return 3600 * int(hours) + 60 * int(minutes) + Decimal(rest) == count
    if getattr(kind, "tz", None):
        return pandas.Timestamp(cell).asm8 == numpy.datetime64(scalar.value, unit)
    return numpy.datetime64(cell) == numpy.datetime64(scalar.value, unit)


def with_row_numbers(content, table):
    """They have no key. So the schema gains the note by which pandas stores a range as an index."""
    def word(data, at, code="<I"):
        return struct.unpack_from(code, data, at)[0]

    def field_at(data, root, field):
        start = root + word(data, root)
        return start + word(data, start - word(data, start, "<i") + 4 + 2 * field, "<H")

    index = {"kind": "range", "name": "row", "start": 0, "stop": len(table), "step": 1}
    noted = table.schema.with_metadata({"pandas": json.dumps({"index_columns": [index]})})
    message = noted.serialize().to_pybytes()
    if not content.startswith(b"ARROW1"):
        return message + content[8 + word(content, 4):]
    # The footer is followed by that message, and points to the schema in it.
    data, end = bytearray(content[:-10] + message), len(content) - 10
    footer = end - word(content, end)
    old, new = field_at(data, footer, 1), field_at(data, end + 8, 2)
    struct.pack_into("<I", data, old, new + word(data, new) - old)
    return bytes(data) + struct.pack("<I", len(data) - footer) + b"ARROW1"


def test_every_flat_sample_has_the_values_that_pyarrow_reads(samples, store):
    paths = sorted((samples / "arrow-testing").iterdir())
    assert paths
    for path in paths:
        content = path.read_bytes()
        if "datetime" in path.name:  # The very ends of a count of nanoseconds cannot be stored.
            assert "outside the years 1678 to 2261" in refusal(store, content, "x.arrow", time="f6")
            words = numpy.frombuffer(content, "int64", len(content) // 8).copy()
            words[numpy.isin(words, [-2**63, 2**63 - 1])] //= 2
            content = words.tobytes() + content[words.nbytes:]
        start = pa.ipc.open_stream if path.suffix == ".stream" else pa.ipc.open_file
        table = start(content).read_all()
        if "nested" in path.name or not len(table):
            reason = "holds lists" if len(table) else "no rows"
            assert reason in refusal(store, content, "x.arrow")
            continue
        text = read(store, with_row_numbers(content, table), "x.arrow", time="none", keys="row")
        header, *rows = (row[1:] for row in csv.reader(io.StringIO(text, newline="")))
        store.run("remove", "d", "--yes")
        assert header == table.column_names, path.name
        for row, scalars in zip(rows, zip(*table.columns), strict=True):
            wrong = [pair for pair in zip(header, row, scalars) if not sample_holds(*pair[1:])]
            assert not wrong, (path.name, wrong)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_frame_is_stored_as_from_parquet_and_goes_back_in(store, seed):
    frame = random_frame(numpy.random.default_rng(seed))
    store.put("parquet", frame.to_parquet(), "--format", "parquet")
    store.put("d", saved(frame, compression="lz4"), "--format", "arrow")
    assert store.read_bytes("d/latest/data.csv") == store.read_bytes("parquet/latest/data.csv")
    own = store.read_bytes("d/latest/data.arrow")
    assert store.put("d", own, "--format", "arrow")["result"] == "unchanged"
    own = store.read_bytes("d/latest/data.parquet")
    assert store.put("d", own, "--format", "parquet")["result"] == "unchanged"
