"""seriesfs through its Python package, which is used just as the peers' libraries are."""

from datetime import date
from pathlib import Path
from typing import IO, Any

import pandas as pd
import polars as pl

import seriesfs
from benchmark.shapes import Shape
from benchmark.systems.base import TAIL_ROWS, Library

DATASET = "data"


class Package(Library):
    def __init__(self, shape: Shape, timeout_s: int, folder: Path) -> None:
        super().__init__(shape, timeout_s, folder)
        self.store = seriesfs.Store(folder / "store")

    def scan(self, **selection: Any) -> pl.DataFrame:
        return pl.DataFrame(self.store.scan(DATASET, **selection))

    def load(self, file: Path) -> None:
        self.store.write(DATASET, self.parse(file), set={"keys": self.shape.keys})

    def upsert(self, file: Path) -> None:
        self.store.write(DATASET, self.parse(file))

    correct = upsert

    def print_all(self, sink: IO[bytes]) -> None:
        self.scan().write_csv(sink)

    def print_day(self, day: date, sink: IO[bytes]) -> None:
        self.scan(range=day).write_csv(sink)

    def print_means(self, sink: IO[bytes]) -> None:
        self.scan(every="1d").write_csv(sink)

    def to_pandas(self) -> pd.DataFrame:
        return self.store.read(DATASET)

    def add_series(self, name: str, file: Path) -> None:
        self.load(file)

    def print_series(self, name: str, sink: IO[bytes]) -> None:
        self.scan(where={self.shape.keys[0]: name}).write_csv(sink)

    print_in_order = print_all

    def print_tail(self, sink: IO[bytes]) -> None:
        self.scan(tail=TAIL_ROWS).tail(TAIL_ROWS).write_csv(sink, include_header=False)

    def size_mb(self) -> float:
        self.close()
        return super().size_mb()

    def close(self) -> None:
        self.store.close()
