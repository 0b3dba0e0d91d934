"""data.parquet, by the specification, and as pyarrow, DuckDB and polars read it."""

import math
import random
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import numpy
import pandas
import pytest
from parquet_reader import read_parquet

try:
    import duckdb
    import polars
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    pa = None
with_peers = pytest.mark.skipif(not pa, reason="pyarrow, DuckDB and polars are not all installed")

START = datetime(1969, 12, 25)


@pytest.fixture
def parquet(store, tmp_path):
    """parquet(csv, *options) imports, and returns the path of a copy of data.parquet."""

    def convert(content, *options, selection=""):
        store.put("d", content, *options)
        path = tmp_path / "data.parquet"
        path.write_bytes(store.read_bytes(f"d/latest/{selection}data.parquet"))
        return path

    return convert


def read_by_peers(path):
    """The table as pyarrow reads it, once DuckDB and polars agree."""
    table = pq.read_table(path)
    for other in (duckdb.read_parquet(str(path)).to_arrow_table(),
                  polars.read_parquet(path).to_arrow()):
        assert other.cast(table.schema).equals(table)
    return table


def read_everywhere(path):
    """The types and the values by name, once the readers that are installed agree."""
    types, columns = read_parquet(path)
    if pa:
        table = read_by_peers(path)
        assert list(map(str, table.schema.types)) == list(types.values())
        assert table.to_pydict() == columns
    return types, columns


def read_column(path, name):
    return tuple(part[name] for part in read_everywhere(path))


def read_values(path):
    return {name: values for name, values in read_everywhere(path)[1].items() if name != "time"}


def series(**columns):
    """A CSV with a row a minute. None is a missing value."""
    lines = ["time," + ",".join(columns)]
    for minute, row in enumerate(zip(*columns.values())):
        cells = ("" if value is None else str(value) for value in row)
        lines.append(f"{START + timedelta(minutes=minute)},{','.join(cells)}")
    return "\n".join(lines) + "\n"


def test_columns_have_real_types_and_nulls(parquet):
    path = parquet(series(count=[9007199254740993, None, -3], level=["1.50", "-1e-3", None],
                          code=["007", None, "größe"], unused=[None] * 3), "--set=integer=count")
    types, columns = read_everywhere(path)
    assert list(types.values()) == ["timestamp[us]", "int64", "double", "string", "double"]
    assert columns == {
        "time": [START + timedelta(minutes=minute) for minute in range(3)],
        "count": [9007199254740993, None, -3], "level": [1.5, -0.001, None],
        "code": ["007", None, "größe"], "unused": [None] * 3}


@with_peers
def test_pandas_gets_its_own_types(parquet):
    frame = pandas.read_parquet(parquet(series(level=["1.50", None], code=["007", "a"])))
    assert (frame.time.dtype.kind, frame.level.dtype, frame.code[0]) == ("M", "float64", "007")


@pytest.mark.parametrize("times, options, kind, expected", [
    (["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"], [], "timestamp[us]",
     [datetime.min, datetime.max]),
    (["2024-03-01 01:00:00+01:00"], [], "timestamp[us, tz=UTC]",
     [datetime(2024, 3, 1, tzinfo=timezone.utc)]),
    (["1678-01-01 00:00:00.000000001", "2261-12-31 00:00:00"], [], "timestamp[ns]",
     [pandas.Timestamp("1678-01-01 00:00:00.000000001"), pandas.Timestamp("2261-12-31")]),
    (["1969-12-31", "2024-03-01"], [], "timestamp[us]",
     [datetime(1969, 12, 31), datetime(2024, 3, 1)]),
    (["2024-03-01"], ["--set", "timezone=Asia/Tokyo"], "timestamp[us]", [datetime(2024, 3, 1)]),
])
def test_times_keep_their_meaning(parquet, times, options, kind, expected):
    path = parquet("time,x\n" + "".join(f"{time},1\n" for time in times), "--force", *options)
    assert read_column(path, "time") == (kind, expected)


@pytest.mark.parametrize("values, kind, convert", [
    (["9223372036854775807", "-9223372036854775808", "+5"], "decimal128(38, 0)", Decimal),
    (["1", "7"], "double", float),
    (["inf", "-inf", "0.30000000000000004", "5e-324"], "double", float),
    (["-12345678901234567890123", "1"], "decimal128(38, 0)", Decimal),
    (["9007199254740993", "-0.25"], "decimal128(38, 2)", Decimal),
    (["1" * 40, "1.50"], "string", str),
    (["1e999", "2"], "string", str),
])
def test_no_whole_number_is_changed(parquet, values, kind, convert):
    column = read_column(parquet(series(x=values)), "x")
    assert column == (kind, [convert(value) for value in values])


def test_long_decimals_become_the_nearest_double(parquet):
    draw, values = random.Random(3), []
    for _ in range(20_000):
        low = draw.choice([draw.uniform(1, 2), 1 - 2**-53, 1]) * 2.0 ** draw.randint(-24, 55)
        tie = (Decimal(low) + Decimal(math.nextafter(low, math.inf))) / 2
        step = Decimal(10) ** min(tie.adjusted() - draw.randint(14, 17), -1)
        near = tie.quantize(step) + draw.randint(-1, 1) * step
        values.append(f"{draw.choice([-1, 1]) * near:f}")
    assert read_values(parquet(series(x=values)))["x"] == list(map(float, values))


def test_values_may_drift_and_leap(parquet):
    rows = range(40_000)
    columns = {"up": [row // 3 for row in rows], "down": [-row // 3 for row in rows],
               "leap": [row % 7 + (row // 30_000 << 40) for row in rows],
               "ends": [2**63 - 1 - row % 9 if row < 16_384 else row % 9 - 2**63 for row in rows]}
    assert read_values(parquet(series(**columns), "--set=integer=up,leap,ends")) == columns


@pytest.mark.parametrize("usual, last, kind", [
    (1, 0.5, "double"),
    (None, 9007199254740993, "decimal128(38, 0)"),
    (Decimal("0.5"), 9007199254740993, "decimal128(38, 1)"),
])
def test_the_last_row_can_decide_the_type(parquet, usual, last, kind):
    values = [usual] * 40_000 + [last]
    column = read_column(parquet(series(x=values, y=range(len(values)))), "x")
    assert column == (kind, values)


@with_peers
def test_row_groups_hold_any_mix_of_values_and_bound_them(store, tmp_path):
    draw, rows = numpy.random.default_rng(1), 560_000
    index = numpy.arange(rows)

    def holed(values, share):
        return pa.array(values, mask=draw.random(rows) < share)

    expected = pa.table({
        "time": pa.array(draw.integers(1, 10**7, rows).cumsum() - 10**12, pa.timestamp("us")),
        "few": holed(draw.normal(size=rows).round(2), 0.1),
        "turning": numpy.where(index < 50_000, 0.5, draw.normal(size=rows)),
        "counter": holed(numpy.maximum(index, 50_000) * 3 + (index // 200_000 << 50), 0.05),
        "late": pa.array(draw.integers(-3, 3, rows), mask=index < 540_000),
        "word": holed(numpy.char.add("é", numpy.maximum(index, 70_000).astype(str)), 0.5),
    })
    store.put("d", polars.from_arrow(expected).write_csv(), "--set=integer=counter,late")
    path = tmp_path / "data.parquet"
    path.write_bytes(store.read_bytes("d/latest/data.parquet"))
    assert read_by_peers(path).columns == expected.columns
    assert store.read_bytes("d/latest/data.parquet") == path.read_bytes()

    file = pq.ParquetFile(path)
    assert file.num_row_groups > 1
    for group in range(file.num_row_groups):
        for place, column in enumerate(file.read_row_group(group).columns):
            stated = file.metadata.row_group(group).column(place).statistics
            assert stated.null_count == column.null_count
            assert {"min": stated.min, "max": stated.max} == pa.compute.min_max(column).as_py()


@with_peers
def test_bounds_of_long_text_are_short_and_still_bounds(parquet):
    texts = ["a" + "é" * 100, "z" + "\U0010ffff" * 100]
    path = parquet(series(x=texts))
    stated = pq.ParquetFile(path).metadata.row_group(0).column(1).statistics
    assert (stated.min, stated.max) == ("a" + "é" * 31, "{")
    query = "select count(*) from read_parquet(?) where x = ?"
    assert duckdb.execute(query, [str(path), texts[1]]).fetchall() == [(1,)]


@with_peers
def test_zoned_times_tell_spark_their_calendar(parquet):
    path = parquet("time,x\n1850-01-01 00:00Z,1\n")
    assert pq.read_metadata(path).metadata == {b"org.apache.spark.version": b"3.1.0"}
    assert read_column(path, "time")[1] == [datetime(1850, 1, 1, tzinfo=timezone.utc)]


def test_a_wide_table(parquet):
    draw = random.Random(2)
    columns = {f"c {i}.x": [draw.randrange(2**(i % 14) + 1) for _ in range(3200)]
               for i in range(300)}
    assert read_values(parquet(series(**columns), "--set=integer=up,leap,ends")) == columns


def test_a_reference_table_has_no_time(parquet):
    path = parquet("id,name\n1,a\n2,\n", "--set", "time=none", "--set", "keys=id")
    assert read_values(path) == {"id": ["1", "2"], "name": ["a", None]}


def test_an_empty_selection_keeps_its_columns(parquet):
    path = parquet(series(x=[1], y=["a"]), selection="range/2000/")
    assert read_everywhere(path)[1] == {"time": [], "x": [], "y": []}
