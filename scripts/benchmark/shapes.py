"""The files that the benchmark runs on, and the cache that keeps them."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from benchmark import generate
from benchmark.report import amount

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "seriesfs" / "bench"
PIECE_ROWS = 3_000_000
LEAST_ROWS = 1000
STATION_ROWS = 8760
GENERATED = {
    "sensors": (generate.sensors, 3_000_000),
    "panel": (generate.panel, 2_000_000),
    "wide": (generate.wide, 50_000),
    "events": (generate.events, 800_000),
    "tiny": (generate.sensors, LEAST_ROWS),
}
SAMPLES = ["ETTh1", "beijing_pm25"]
NAMES = [*GENERATED, *SAMPLES]
SMALL = ["tiny", *SAMPLES]


@dataclass
class Shape:
    """A sorted CSV file whose first column is the time."""

    name: str
    path: Path
    time: str
    keys: list[str]
    types: dict[str, pl.DataType]  # of the columns after the time

    @staticmethod
    def of(name: str, path: Path) -> "Shape":
        rows = None if name in SMALL else LEAST_ROWS
        time, *columns = pl.read_csv(path, n_rows=rows, infer_schema_length=rows).iter_columns()
        # Integers with gaps are floats to pandas, and so to ArcticDB.
        types = {column.name: pl.Float64() if column.dtype.is_integer() and column.has_nulls()
                 else column.dtype for column in columns}
        return Shape(name, path, time.name, ["series"] if name == "panel" else [], types)

    @property
    def identity(self) -> list[str]:
        return [self.time, *self.keys]

    @property
    def numbers(self) -> list[str]:
        return [name for name, kind in self.types.items() if kind.is_numeric()]

    def summary(self) -> str:
        rows = pl.scan_csv(self.path).select(pl.len()).collect().item()
        size = amount(self.path.stat().st_size / 1e6, "MB")
        return f"{self.name}: {rows:,} rows, {len(self.types) + 1} columns, {size}"

    def cells(self) -> pl.DataFrame:
        """The file, with every cell as text."""
        return pl.read_csv(self.path, infer_schema=False)


@dataclass
class Stations:
    shape: Shape  # all of them as one file
    files: dict[str, Path]  # by name


def cached(name: str, write: Callable[[IO[bytes]], object]) -> Path:
    """The file of this name in the cache. Changing a generator starts a new folder there."""
    generators = hashlib.sha256(Path(generate.__file__).read_bytes()).hexdigest()[:8]
    path = CACHE / f"data-{generators}" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if "/" not in name:
            print(f"Writing {name}", flush=True)
        with tempfile.NamedTemporaryFile(dir=path.parent) as partial:
            write(partial.file)
            partial.flush()
            os.fsync(partial.fileno())  # or writing it back would disturb the first job
            os.link(partial.name, path)
    return path


def with_rows(name: str, rows: int) -> Shape:
    make, _ = GENERATED[name]

    def write(file: IO[bytes]) -> None:
        for piece, first in enumerate(range(0, rows, PIECE_ROWS)):
            numbers = np.arange(first, min(first + PIECE_ROWS, rows))
            make(np.random.default_rng(piece), numbers).write_csv(file, include_header=first == 0)

    return Shape.of(name, cached(f"{name}-{rows}.csv", write))


def generated(name: str, scale: float) -> Shape:
    _, rows = GENERATED[name]
    return with_rows(name, rows if name in SMALL else max(LEAST_ROWS, round(rows * scale)))


def station_files(count: int) -> dict[str, Path]:
    def file_of(name: str) -> Path:
        rng, rows = np.random.default_rng(int(name)), np.arange(STATION_ROWS)
        return cached(f"stations/{name}.csv",
                      lambda file: generate.station(rng, rows, name).write_csv(file))

    return {name: file_of(name) for name in (f"{number:04}" for number in range(count))}


def stations(count: int) -> Stations:
    files = station_files(count)
    rows = pl.scan_csv(list(files.values()), infer_schema=False).sort("time", "station")
    shape = Shape.of("stations",
                     cached(f"stations-{count}.csv", lambda file: rows.collect().write_csv(file)))
    shape.keys, shape.types["station"] = ["station"], pl.String()
    return Stations(shape, files)


def with_one_time_column(original: Path) -> Path:
    """The peers cannot join year, month, day and hour, so every system gets them joined."""
    parts = ["year", "month", "day", "hour"]
    cells = pl.read_csv(original, infer_schema=False, null_values="NA")
    time = pl.datetime(*(pl.col(part).cast(pl.Int32) for part in parts))
    joined = cells.select(time.dt.strftime(generate.SECONDS).alias("time"), pl.exclude(parts))
    return cached(original.name, joined.write_csv)


def find(name: str, scale: float) -> Shape | None:
    """None for a real file that is not there."""
    if name in GENERATED:
        return generated(name, scale)
    samples = os.environ.get("SERIESFS_SAMPLES")
    if not samples or not (path := Path(samples, "large", f"{name}.csv")).exists():
        return None
    return Shape.of(name, with_one_time_column(path) if name == "beijing_pm25" else path)
