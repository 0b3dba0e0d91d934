"""Seeded changes to any shape, as CSV files."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmark import generate
from benchmark.answers import parse_times
from benchmark.shapes import LEAST_ROWS, Shape

APPEND_ROWS = 100
CORRECTION_ROWS = 1000


def save(frame: pl.DataFrame, path: Path) -> Path:
    frame.write_csv(path)
    return path


def beginning(shape: Shape, folder: Path) -> Path:
    cells = pl.read_csv(shape.path, infer_schema=False, n_rows=LEAST_ROWS)
    return save(cells, folder / f"{shape.path.stem}-beginning.csv")


def appends(shape: Shape, count: int, folder: Path) -> list[Path]:
    """Files that continue the shape: its last rows again, at later times."""
    cells = pl.scan_csv(shape.path, infer_schema=False).tail(count * APPEND_ROWS).collect()
    times = parse_times(cells[shape.time]).to_numpy()
    step = np.diff(times).max()
    spelling = generate.MILLISECONDS if "." in cells[shape.time][0] else generate.SECONDS
    end, files = times[-1], []
    for number in range(count):
        first = number * APPEND_ROWS % (len(cells) - APPEND_ROWS + 1)
        later = times[first:first + APPEND_ROWS] - times[first] + end + step
        end = later[-1]
        rows = cells.slice(first, APPEND_ROWS).with_columns(
            pl.Series(shape.time, later).dt.strftime(spelling))
        files.append(save(rows, folder / f"{shape.path.stem}-append-{number}.csv"))
    return files


def corrections(shape: Shape, count: int, folder: Path) -> list[Path]:
    """Files of whole rows from all over the shape, with another value in one column."""
    cells = shape.cells()
    rng = np.random.default_rng(0)
    files = []
    for number in range(count):
        chosen = rng.choice(len(cells), min(CORRECTION_ROWS, len(cells) // 10), replace=False)
        rows = cells[np.sort(chosen)].with_columns(pl.col(shape.numbers[0]).reverse())
        files.append(save(rows, folder / f"{shape.path.stem}-correction-{number}.csv"))
    return files
