"""Imports the sensors data as other producers write it, against a clean file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from benchmark import answers, shapes
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.timing import sample


def quoted(cells: pl.DataFrame, file: IO[bytes]) -> None:
    cells.write_csv(file, quote_style="always")


def semicolon(cells: pl.DataFrame, file: IO[bytes]) -> None:
    commas = cells.with_columns(pl.exclude("time").str.replace(".", ",", literal=True))
    commas.write_csv(file, separator=";")


def dotted(cells: pl.DataFrame, file: IO[bytes]) -> None:
    times = answers.parse_times(cells["time"])
    cells.with_columns(times.dt.strftime("%d.%m.%Y %H:%M:%S")).write_csv(file)


def zoned(cells: pl.DataFrame, file: IO[bytes]) -> None:
    times = answers.parse_times(cells["time"]).dt.convert_time_zone("Europe/Berlin")
    cells.with_columns(times.dt.strftime("%Y-%m-%dT%H:%M:%S%:z")).write_csv(file)


def newest_first(cells: pl.DataFrame, file: IO[bytes]) -> None:
    cells.reverse().write_csv(file)


def shuffled(cells: pl.DataFrame, file: IO[bytes]) -> None:
    cells.sample(fraction=1, shuffle=True, seed=0).write_csv(file)


# The title, the writer, and how many times a clean file's time it may take.
JOBS: dict[str, tuple[str, Callable[[pl.DataFrame, IO[bytes]], None], float]] = {
    "quoted": ("every field quoted", quoted, 2),
    "semicolon": ("semicolons and decimal commas", semicolon, 2),
    "dotted": ("d.m.Y times", dotted, 2),
    "zoned": ("times with summer and winter offsets", zoned, 2),
    "newest-first": ("newest first", newest_first, 2),
    "shuffled": ("shuffled", shuffled, 4),
}


def rewrite(shape: Shape, job: str, file: IO[bytes]) -> None:
    JOBS[job][1](shape.cells(), file)


def import_checked(run: Run, shape: Shape, file: Path, expected: pl.DataFrame, take: int) -> Figure:
    """The first take also checks that the file was read as the clean one's rows."""
    with run.store() as store:
        figure = store.command("import", "data", file)
        if take == 0:
            answers.check(shape, store.cat("data/latest/data.csv"), expected)
        return figure


def measure(run: Run) -> None:
    shape = shapes.generated("sensors", run.scale)
    expected = answers.read(shape, shape.path)
    clean = sample(run.repeat, partial(import_checked, run, shape, shape.path, expected))
    for job in filter(run.wants, JOBS):
        title, _, bound = JOBS[job]
        file = shapes.cached(f"{shape.path.stem}-{job}.csv", partial(rewrite, shape, job))
        figure = sample(run.repeat, partial(import_checked, run, shape, file, expected))
        run.record(Row("Importing other spellings of sensors", title,
                       {"this file": figure, "clean file": clean}, Target("within", bound),
                       subject="this file"))
