"""Delta Lake, written by deltalake and read by polars."""

from datetime import date
from pathlib import Path
from typing import IO

import pandas as pd
import polars as pl
from deltalake import DeltaTable, write_deltalake

from benchmark.answers import daily_means
from benchmark.systems.base import TAIL_ROWS, Library, day_bounds


class Delta(Library):
    table: DeltaTable

    def load(self, file: Path) -> None:
        write_deltalake(self.folder, self.parse(file))
        self.table = DeltaTable(self.folder)

    def upsert(self, file: Path) -> None:
        rows = self.parse(file)
        matches = [f'stored."{name}" = sent."{name}"' for name in self.shape.identity]
        # The bound lets the merge skip the files that end earlier.
        matches.append(f"""stored."{self.shape.time}" >= '{rows[self.shape.time][0]}'""")
        merge = self.table.merge(rows, " AND ".join(matches), "sent", "stored")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()

    correct = upsert

    def print_all(self, sink: IO[bytes]) -> None:
        pl.scan_delta(self.table).collect().write_csv(sink)

    def print_day(self, day: date, sink: IO[bytes]) -> None:
        within = pl.col(self.shape.time).is_between(*day_bounds(day))
        pl.scan_delta(self.table).filter(within).collect().write_csv(sink)

    def print_means(self, sink: IO[bytes]) -> None:
        daily_means(self.shape, pl.scan_delta(self.table)).write_csv(sink)

    def to_pandas(self) -> pd.DataFrame:
        return self.table.to_pandas()

    def add_series(self, name: str, file: Path) -> None:
        """Each series is a data file, which the others' reads skip by its statistics."""
        if hasattr(self, "table"):
            write_deltalake(self.table, self.parse(file), mode="append")
        else:
            self.load(file)

    def print_series(self, name: str, sink: IO[bytes]) -> None:
        named = pl.col(self.shape.keys[0]) == name
        pl.scan_delta(self.table).filter(named).collect().write_csv(sink)

    def print_in_order(self, sink: IO[bytes]) -> None:
        pl.scan_delta(self.table).sort(self.shape.identity).collect().write_csv(sink)

    def print_tail(self, sink: IO[bytes]) -> None:
        last = pl.scan_delta(self.table).top_k(TAIL_ROWS, by=self.shape.identity)
        last.sort(self.shape.identity).collect().write_csv(sink, include_header=False)
