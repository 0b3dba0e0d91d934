"""Works out the right answers with polars, and compares each system's with them."""

from pathlib import Path

import polars as pl
import pyarrow as pa
from polars.testing import assert_frame_equal

from benchmark.shapes import Shape


def parse_times(text: pl.Series) -> pl.Series:
    """Reads ISO dates and times, however a system chose to print them."""
    return pl.Series(text.name, text.str.strip_suffix("Z").to_arrow().cast(pa.timestamp("ns")))


def read(shape: Shape, path: Path) -> pl.DataFrame:
    types = {name: pl.Float64 for name in shape.numbers}
    frame = pl.read_csv(path.read_bytes(), infer_schema=False, schema_overrides=types)
    return frame.with_columns(parse_times(frame[shape.time]))


def upserted(shape: Shape, stored: pl.DataFrame, files: list[Path]) -> pl.DataFrame:
    sent = pl.concat([read(shape, path) for path in files]).unique(shape.identity, keep="last")
    return pl.concat([stored.join(sent, on=shape.identity, how="anti"), sent])


def daily_means(shape: Shape, frame: pl.LazyFrame) -> pl.DataFrame:
    days = frame.group_by(pl.col(shape.time).dt.truncate("1d"), *shape.keys)
    return days.agg(pl.col(shape.numbers).mean()).sort(shape.identity).collect()


def compare(shape: Shape, answer: pl.DataFrame, expected: pl.DataFrame, exact: bool = True) -> None:
    """Raises unless the answer has the expected rows, in any order."""
    answer = answer.cast(dict(expected.schema)).fill_nan(None)
    assert_frame_equal(answer.sort(shape.identity), expected.sort(shape.identity),
                       check_column_order=False, check_exact=exact)


def check(shape: Shape, path: Path, expected: pl.DataFrame, exact: bool = True) -> None:
    compare(shape, read(shape, path), expected, exact)
