"""DuckDB in a database file. It keeps no history, and has no index to slow its import."""

from datetime import date
from pathlib import Path
from typing import IO

import duckdb
import pandas as pd

from benchmark.shapes import Shape
from benchmark.systems.base import TAIL_ROWS, Library, day_bounds


class DuckDB(Library):
    def __init__(self, shape: Shape, timeout_s: int, folder: Path) -> None:
        super().__init__(shape, timeout_s, folder)
        self.database = duckdb.connect(folder / "data.duckdb")
        self.database.execute("SET enable_progress_bar = false")
        self.has_table = False

    def load(self, file: Path) -> None:
        self.database.register("sent", self.parse(file))
        self.database.execute("CREATE TABLE data AS FROM sent")

    def upsert(self, file: Path) -> None:
        self.database.register("sent", self.parse(file))
        self.database.execute(f"""
            BEGIN;
            DELETE FROM data USING sent WHERE {self.same_row()};
            INSERT INTO data FROM sent;
            COMMIT""")

    correct = upsert

    def same_row(self) -> str:
        return " AND ".join(f'data."{name}" = sent."{name}"' for name in self.shape.identity)

    def print_all(self, sink: IO[bytes]) -> None:
        self.database.execute("FROM data").pl().write_csv(sink)

    def print_day(self, day: date, sink: IO[bytes]) -> None:
        query = f'FROM data WHERE "{self.shape.time}" BETWEEN ? AND ?'
        self.database.execute(query, day_bounds(day)).pl().write_csv(sink)

    def print_means(self, sink: IO[bytes]) -> None:
        columns = [f'"{self.shape.time}"::DATE AS "{self.shape.time}"',
                   *(f'"{name}"' for name in self.shape.keys),
                   *(f'avg("{name}") AS "{name}"' for name in self.shape.numbers)]
        query = f"SELECT {', '.join(columns)} FROM data GROUP BY ALL ORDER BY ALL"
        self.database.execute(query).pl().write_csv(sink)

    def to_pandas(self) -> pd.DataFrame:
        return self.database.execute("FROM data").df()

    def add_series(self, name: str, file: Path) -> None:
        self.database.register("sent", self.parse(file))
        self.database.execute("INSERT INTO data FROM sent" if self.has_table
                              else "CREATE TABLE data AS FROM sent")
        self.has_table = True

    def print_series(self, name: str, sink: IO[bytes]) -> None:
        query = f'FROM data WHERE "{self.shape.keys[0]}" = ?'
        self.database.execute(query, [name]).pl().write_csv(sink)

    def order(self, direction: str) -> str:
        return "ORDER BY " + ", ".join(f'"{name}" {direction}' for name in self.shape.identity)

    def print_in_order(self, sink: IO[bytes]) -> None:
        self.database.execute(f"FROM data {self.order('ASC')}").pl().write_csv(sink)

    def print_tail(self, sink: IO[bytes]) -> None:
        query = f"FROM data {self.order('DESC')} LIMIT {TAIL_ROWS}"
        self.database.execute(query).pl().reverse().write_csv(sink, include_header=False)

    def size_mb(self) -> float:
        self.database.execute("CHECKPOINT")
        return super().size_mb()

    def close(self) -> None:
        self.database.close()
