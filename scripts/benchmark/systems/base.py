"""The jobs that every system does, and what the libraries have in common."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import date, datetime, time
from pathlib import Path
from typing import IO

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv

from benchmark.product import folder_mb
from benchmark.results import Figure
from benchmark.shapes import Shape
from benchmark.timing import time_call

TAIL_ROWS = 10


class System(ABC):
    """One dataset, kept in a folder of its own."""

    @abstractmethod
    def load(self, file: Path) -> None:
        """Commits the first version."""

    @abstractmethod
    def upsert(self, file: Path) -> None:
        """Commits the newest rows, replacing any that are stored already."""

    @abstractmethod
    def correct(self, file: Path) -> None:
        """Commits rows that replace stored ones."""

    @abstractmethod
    def print_all(self, sink: IO[bytes]) -> None:
        """Prints the newest version as CSV."""

    @abstractmethod
    def print_day(self, day: date, sink: IO[bytes]) -> None:
        """Prints one day's rows as CSV."""

    @abstractmethod
    def print_means(self, sink: IO[bytes]) -> None:
        """Prints the mean of each number column, by day and series, as CSV."""

    @abstractmethod
    def to_pandas(self) -> pd.DataFrame:
        """Loads the newest version."""

    @abstractmethod
    def add_series(self, name: str, file: Path) -> None:
        """Commits one series of a panel. The next three jobs read such a panel."""

    @abstractmethod
    def print_series(self, name: str, sink: IO[bytes]) -> None:
        """Prints one series as CSV."""

    @abstractmethod
    def print_in_order(self, sink: IO[bytes]) -> None:
        """Prints all series as CSV, by time and then by series."""

    @abstractmethod
    def print_tail(self, sink: IO[bytes]) -> None:
        """Prints the last TAIL_ROWS rows of that, without a header."""

    @abstractmethod
    def time(self, job: Callable[[], object]) -> Figure:
        """Times one of the jobs above."""

    @abstractmethod
    def size_mb(self) -> float:
        """The space taken on disk."""

    def start_cold(self) -> None:
        """Forgets what is cached. Only the mount is made to."""

    def close(self) -> None:
        """Lets go of the folder."""


class Library(System):
    """A library in this process. pyarrow parses its CSV with known types, and polars prints it."""

    def __init__(self, shape: Shape, timeout_s: int, folder: Path) -> None:
        self.shape = shape
        self.timeout_s = timeout_s
        self.folder = folder
        kinds = {pl.Int64: pa.int64(), pl.Float64: pa.float64(), pl.String: pa.string()}
        types = {name: kinds[kind.base_type()] for name, kind in shape.types.items()}
        self.parsing = pyarrow.csv.ConvertOptions(
            column_types={shape.time: pa.timestamp("us"), **types})

    def parse(self, file: Path) -> pa.Table:
        return pyarrow.csv.read_csv(file, convert_options=self.parsing)

    def time(self, job: Callable[[], object]) -> Figure:
        """Native code cannot be interrupted, so a job that overruns ends the process."""
        signal.alarm(self.timeout_s)
        try:
            return time_call(job)
        finally:
            signal.alarm(0)

    def size_mb(self) -> float:
        return folder_mb(self.folder)


def day_bounds(day: date) -> tuple[datetime, datetime]:
    """The first and the last microsecond."""
    return datetime.combine(day, time.min), datetime.combine(day, time.max)
