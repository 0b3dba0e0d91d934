"""Lance, whose rows polars groups, sorts and prints."""

from datetime import date
from pathlib import Path
from typing import IO, Any

import lance
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from benchmark.answers import daily_means
from benchmark.systems.base import TAIL_ROWS, Library, day_bounds

DOT = "__"  # Lance refuses a name such as pm2.5.


def renamed(table: pa.Table, old: str, new: str) -> pa.Table:
    return table.rename_columns([name.replace(old, new) for name in table.column_names])


class Lance(Library):
    table: lance.LanceDataset

    def parse(self, file: Path) -> pa.Table:
        return renamed(super().parse(file), ".", DOT)

    def select(self, **selection: Any) -> pa.Table:
        return renamed(self.table.to_table(**selection), DOT, ".")

    def read(self, **selection: Any) -> pl.DataFrame:
        return pl.DataFrame(pl.from_arrow(self.select(**selection), rechunk=False))

    def load(self, file: Path) -> None:
        self.table = lance.write_dataset(self.parse(file), self.folder)

    def upsert(self, file: Path) -> None:
        """A plain append, its fastest way, which is right only as these rows are all new."""
        self.table.insert(self.parse(file))

    def correct(self, file: Path) -> None:
        merge = self.table.merge_insert(self.shape.identity)
        merge.when_matched_update_all().when_not_matched_insert_all().execute(self.parse(file))

    def print_all(self, sink: IO[bytes]) -> None:
        self.read().write_csv(sink)

    def print_day(self, day: date, sink: IO[bytes]) -> None:
        first, last = day_bounds(day)
        time = f"`{self.shape.time}`"
        self.read(filter=f"{time} >= timestamp '{first}' AND {time} <= timestamp '{last}'"
                  ).write_csv(sink)

    def print_means(self, sink: IO[bytes]) -> None:
        names = self.shape.identity + self.shape.numbers
        rows = self.read(columns=[name.replace(".", DOT) for name in names])
        daily_means(self.shape, rows.lazy()).write_csv(sink)

    def to_pandas(self) -> pd.DataFrame:
        return self.select().to_pandas()

    def add_series(self, name: str, file: Path) -> None:
        if hasattr(self, "table"):
            self.upsert(file)
        else:
            self.load(file)

    def print_series(self, name: str, sink: IO[bytes]) -> None:
        self.read(filter=pc.field(self.shape.keys[0]) == name).write_csv(sink)

    def print_in_order(self, sink: IO[bytes]) -> None:
        self.read().sort(self.shape.identity).write_csv(sink)

    def print_tail(self, sink: IO[bytes]) -> None:
        last = self.read().top_k(TAIL_ROWS, by=self.shape.identity)
        last.sort(self.shape.identity).write_csv(sink, include_header=False)
