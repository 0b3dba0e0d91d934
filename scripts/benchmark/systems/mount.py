"""seriesfs, used only through its mount."""

import os
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import IO

import pandas as pd

from benchmark.product import Store
from benchmark.results import Figure
from benchmark.systems.base import TAIL_ROWS, System

DATASET = "data"
TAIL_BYTES = 8192  # what tail(1) reads first


class Mount(System):
    def __init__(self, program: Path, folder: Path, keys: Sequence[str] = ()) -> None:
        self.keys = keys
        self.store = Store(program, folder)
        self.version = 0
        self.store.mount()
        self.store.create(DATASET, **({"keys": ",".join(keys)} if keys else {}))

    def load(self, file: Path) -> None:
        self.version += 1
        self.store.commit(DATASET, file, self.version)

    upsert = correct = load

    def print_all(self, sink: IO[bytes]) -> None:
        self.store.read(f"{DATASET}/latest/data.csv", sink)

    def print_day(self, day: date, sink: IO[bytes]) -> None:
        self.store.read(f"{DATASET}/latest/range/{day}/data.csv", sink)

    def print_means(self, sink: IO[bytes]) -> None:
        self.store.read(f"{DATASET}/latest/every/1d/data.csv", sink)

    def to_pandas(self) -> pd.DataFrame:
        return pd.read_parquet(self.store.root / DATASET / "latest" / "data.parquet")

    def add_series(self, name: str, file: Path) -> None:
        self.load(file)

    def print_series(self, name: str, sink: IO[bytes]) -> None:
        self.store.read(f"{DATASET}/latest/where/{self.keys[0]}/{name}/data.csv", sink)

    print_in_order = print_all

    def print_tail(self, sink: IO[bytes]) -> None:
        with open(self.store.root / DATASET / "latest" / "data.csv", "rb") as file:
            file.seek(-TAIL_BYTES, os.SEEK_END)
            sink.writelines(file.readlines()[-TAIL_ROWS:])

    def time(self, job: Callable[[], object]) -> Figure:
        return self.store.time(job)

    def size_mb(self) -> float:
        return self.store.size_mb()

    def start_cold(self) -> None:
        self.store.mount()

    def close(self) -> None:
        self.store.unmount()
