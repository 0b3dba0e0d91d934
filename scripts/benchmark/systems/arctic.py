"""ArcticDB on LMDB. It is written from pandas, and read as Arrow where pandas is not the aim."""

from datetime import date
from pathlib import Path
from typing import IO, Any

import pandas as pd
import polars as pl
from arcticdb import Arctic, OutputFormat, QueryBuilder, ReadRequest

from benchmark.answers import daily_means
from benchmark.shapes import Shape
from benchmark.systems.base import TAIL_ROWS, Library, day_bounds

SYMBOL = "data"


class ArcticDB(Library):
    def __init__(self, shape: Shape, timeout_s: int, folder: Path) -> None:
        super().__init__(shape, timeout_s, folder)
        self.library = Arctic(f"lmdb://{folder}?map_size=20GB").create_library("bench")

    def frame(self, file: Path) -> pd.DataFrame:
        frame = self.parse(file).to_pandas(split_blocks=True, coerce_temporal_nanoseconds=True)
        frame.set_index(self.shape.time, inplace=True)
        return frame

    def read(self, **selection: Any) -> pl.DataFrame:
        return self.library.read(SYMBOL, output_format=OutputFormat.POLARS, **selection).data

    def load(self, file: Path) -> None:
        self.library.write(SYMBOL, self.frame(file))

    def upsert(self, file: Path) -> None:
        self.library.update(SYMBOL, self.frame(file))

    def correct(self, file: Path) -> None:
        """An update replaces a whole period, so that period is read and patched first."""
        sent = self.frame(file)
        stored = self.library.read(SYMBOL, date_range=(sent.index[0], sent.index[-1])).data
        positions = stored.index.searchsorted(sent.index)
        for key in self.shape.keys:
            keys, wanted = stored[key].to_numpy(), sent[key].to_numpy()
            while (early := keys[positions] != wanted).any():
                positions += early
        for name in sent:
            stored[name].to_numpy()[positions] = sent[name].to_numpy()
        self.library.update(SYMBOL, stored)

    def print_all(self, sink: IO[bytes]) -> None:
        self.read().write_csv(sink)

    def print_day(self, day: date, sink: IO[bytes]) -> None:
        self.read(date_range=day_bounds(day)).write_csv(sink)

    def print_means(self, sink: IO[bytes]) -> None:
        if self.shape.keys:  # Its own resampling cannot group by series.
            rows = self.read(columns=self.shape.keys + self.shape.numbers).fill_nan(None)
            means = daily_means(self.shape, rows.lazy())
        else:
            by_day = QueryBuilder().resample("D").agg(dict.fromkeys(self.shape.numbers, "mean"))
            means = self.read(query_builder=by_day)
        means.write_csv(sink)

    def to_pandas(self) -> pd.DataFrame:
        return self.library.read(SYMBOL).data

    def add_series(self, name: str, file: Path) -> None:
        self.library.write(name, self.frame(file))

    def print_series(self, name: str, sink: IO[bytes]) -> None:
        self.library.read(name, output_format=OutputFormat.POLARS).data.write_csv(sink)

    def read_symbols(self, **selection: Any) -> pl.DataFrame:
        requests = [ReadRequest(name, **selection) for name in self.library.list_symbols()]
        symbols = self.library.read_batch(requests, output_format=OutputFormat.POLARS)
        return pl.concat([symbol.data for symbol in symbols]).sort(self.shape.identity)

    def print_in_order(self, sink: IO[bytes]) -> None:
        self.read_symbols().write_csv(sink)

    def print_tail(self, sink: IO[bytes]) -> None:
        last = self.read_symbols(query_builder=QueryBuilder().tail(TAIL_ROWS))
        last.tail(TAIL_ROWS).write_csv(sink, include_header=False)
