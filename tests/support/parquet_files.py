"""One small table, as each writer saves it with each of its options.

Run as a script, with pyarrow, polars and DuckDB, it remakes the seeds of the Parquet fuzz target.
The tests read those too, so every codec and encoding is covered where the writers are missing.
"""

import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy

SEEDS = Path(__file__).resolve().parent.parent / "fuzz/seeds/parquet"


def columns(rows):
    def each(value):
        return [None if i % 7 == 3 else value(i) for i in range(rows)]

    return {
        "time": [datetime(2024, 3, 1) + timedelta(minutes=90 * i) for i in range(rows)],
        "load": each(lambda i: i * i % 1009 / 8 - 20 if i % 5 else i / 3),
        "count": each(lambda i: (-3) ** (i % 39)),
        "price": each(lambda i: Decimal(i * 50 - 375) / Decimal(100) + Decimal("0.00")),
        "open": each(lambda i: i % 3 == 0),
        "note": each(lambda i: f"pump {i // 2}" if i % 4 else "Zürich"),
    }


def as_csv(rows):
    def spell(value):
        return "" if value is None else str(value).lower() if type(value) is bool else str(value)

    table = columns(rows)
    return "".join(",".join(map(spell, row)) + "\n" for row in [table, *zip(*table.values())])


def by_pyarrow(**options):
    def write(table, path):
        import pyarrow.parquet
        pyarrow.parquet.write_table(table, path, **options)
    return write


def by_polars(**options):
    def write(table, path):
        import polars
        polars.from_arrow(table).write_parquet(path, **options)
    return write


def by_duckdb(options=""):
    def write(table, path):
        import duckdb
        duckdb.from_arrow(table).query("t", f"COPY t TO '{path}' (FORMAT parquet{options})")
    return write


BARE = {"store_schema": False, "write_statistics": False}
WRITERS = {
    "pandas": lambda table, path: table.to_pandas(integer_object_nulls=True)
    .set_index("time").to_parquet(path),
    "plain": by_pyarrow(compression="none", use_dictionary=False, **BARE),
    "dictionary": by_pyarrow(compression="none", dictionary_pagesize_limit=64, write_batch_size=8,
                             store_decimal_as_integer=True, **BARE),
    "deltas": by_pyarrow(compression="none", use_dictionary=False, data_page_version="2.0",
                         column_encoding={"time": "DELTA_BINARY_PACKED", "open": "RLE",
                                          "count": "DELTA_BINARY_PACKED",
                                          "price": "DELTA_BYTE_ARRAY", "note": "DELTA_BYTE_ARRAY",
                                          "load": "BYTE_STREAM_SPLIT"}, **BARE),
    "split": by_pyarrow(compression="none", use_dictionary=False,
                        column_encoding={"count": "BYTE_STREAM_SPLIT", "price": "BYTE_STREAM_SPLIT",
                                         "note": "DELTA_LENGTH_BYTE_ARRAY"}, **BARE),
    "checksums": by_pyarrow(compression="none", write_page_checksum=True, **BARE),
    "gzip": by_pyarrow(compression="gzip", data_page_version="2.0", **BARE),
    "brotli": by_pyarrow(compression="brotli", row_group_size=17, **BARE),
    "lz4": by_pyarrow(compression="lz4", data_page_size=64, write_batch_size=16, **BARE),
    "int96": by_pyarrow(flavor="spark", version="1.0", write_page_index=True, **BARE),
    "polars": by_polars(),
    "polars_lz4": by_polars(compression="lz4", row_group_size=25, data_page_size=100),
    "duckdb": by_duckdb(),
    "duckdb_v2": by_duckdb(", PARQUET_VERSION v2, COMPRESSION zstd"),
}
SEED_ROWS = 30


def save(writer, rows, path):
    import pyarrow
    WRITERS[writer](pyarrow.table(columns(rows)), path)


# Datasets whose own Parquet or Arrow is hard to take back as no change.
OWN = {
    "spellings": "time,a,b,c\n2024-03-01 13:00:00,1.50,1e3,7\n2024-03-01 14:00:00,-0.0,inf,\n",
    "long": "time,a,b,c\n2024-03-01 13:00:00,0.10000000000000001,9007199254740993,1e999\n"
            "2024-03-01 14:00:00,3.14159265358979323846,0.5,1\n",
    "dates": "day,a\n2024-03-01,1\n2024-03-02,2\n",
    "nanoseconds": "time,a\n2024-03-01 13:00:00.000000001,1\n",
    "offsets": "time,a\n2024-03-31T01:00:00+01:00,1\n2024-03-31T03:00:00+02:00,2\n",
    "text": 'time,site,a\n2024-03-01,007,NA\n2024-03-01,7," x,""y"" "\n',
}


def spell_bytes(value):
    text = value.decode(errors="replace")
    plain = text.encode() == value and not re.search(r"^\\x|[\0-\x08\x0b\x0e-\x1f\x7f]", text)
    return text if plain else "\\x" + value.hex()


def holds(cell, value, kind):
    """Whether a cell of data.csv has the value that pyarrow reads."""
    import pyarrow as pa
    if value is None or value != value:
        return cell == ""
    if pa.types.is_floating(kind):
        width = numpy.dtype(kind.to_pandas_dtype()).type
        return (Decimal(cell) == Decimal(str(width(value)))
                and math.copysign(1, float(cell)) == math.copysign(1, value))
    if pa.types.is_timestamp(kind):
        return numpy.datetime64(cell, "ns") == value.to_datetime64()
    if isinstance(value, bool):
        return cell == str(value).lower()
    if isinstance(value, Decimal):
        return cell == f"{value:f}"
    return cell == (spell_bytes(value) if isinstance(value, bytes) else str(value))


if __name__ == "__main__":
    for name in WRITERS:
        save(name, SEED_ROWS, SEEDS / name)
