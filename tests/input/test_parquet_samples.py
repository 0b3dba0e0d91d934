"""The files of Apache's parquet-testing, in $SERIESFS_SAMPLES, decode as pyarrow reads them."""

import csv
import io
import json
import struct

import pytest
from importing import read, refusal
from parquet_files import holds

pq = pytest.importorskip("pyarrow.parquet")

REFUSED = {
    "nested_lists.snappy.parquet": 'column "a" is nested',
    "int96_from_spark.parquet": "is outside the years",
    "column_chunk_key_value_metadata.parquet": "no rows",
}


def with_row_numbers(path):
    """Most have no key. So the footer gains the note by which pandas stores a range as an index."""
    rows = pq.read_metadata(path).num_rows
    index = {"kind": "range", "name": "row", "start": 0, "stop": rows, "step": 1}
    note = json.dumps({"index_columns": [index]}).encode()
    field = b"\x09\x0a\x1c\x18\x06pandas\x18" + bytes([len(note)]) + note + b"\0"
    data = path.read_bytes()
    [size] = struct.unpack("<I", data[-8:-4])
    return data[:-9] + field + b"\0" + struct.pack("<I", size + len(field)) + b"PAR1"


def test_every_flat_file_has_the_values_that_pyarrow_reads(samples, store):
    paths = sorted((samples / "parquet-testing").glob("*.parquet"))
    assert len(paths) > len(REFUSED)
    for path in paths:
        settings = {"name": path.name, "time": "none", "keys": "row"}
        if path.name in REFUSED:
            assert REFUSED[path.name] in refusal(store, with_row_numbers(path), **settings)
            continue
        header, *rows = csv.reader(io.StringIO(read(store, with_row_numbers(path), **settings)))
        store.run("remove", "d", "--yes")
        table = pq.read_table(path)
        assert header[1:] == [name.strip() for name in table.column_names], path.name
        rows.sort(key=lambda row: int(row[0]))
        kinds = table.schema.types
        expected = zip(*(column.to_pylist() for column in table.columns))
        for row, values in zip(rows, expected, strict=True):
            assert all(map(holds, row[1:], values, kinds)), (path.name, row, values)
