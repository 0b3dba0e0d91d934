"""The Python package against ArcticDB: one frame in and out, in one process."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
from arcticdb import Arctic

import seriesfs
from benchmark import shapes
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.timing import sample, time_call

JOBS = {"write_frame": "write a frame", "read_frame": "read a frame"}


def frame_of(shape: Shape) -> pd.DataFrame:
    """With nanoseconds and objects, which are what ArcticDB keeps."""
    rows = pl.read_csv(shape.path, schema={shape.time: pl.Datetime("ns"), **shape.types})
    return rows.to_pandas().set_index(shape.time)


def measure_system(frame: pd.DataFrame, repeat: int, write: Callable[[str], object],
                   read: Callable[[str], pd.DataFrame]) -> dict[str, Figure]:
    """Each sample has a dataset of its own. The first, which pays for the start-up, is left out."""
    def write_one(number: int) -> Figure:
        os.sync()
        return time_call(partial(write, f"data{number}"))

    def read_one(number: int) -> Figure:
        if not number:
            pd.testing.assert_frame_equal(read("first"), frame, check_exact=True, check_freq=False)
        return time_call(partial(read, f"data{number}"))

    write("first")
    return {"write_frame": sample(repeat, write_one), "read_frame": sample(repeat, read_one)}


def measure_shape(run: Run, shape: Shape, folder: Path) -> None:
    frame = frame_of(shape)
    is_small = shape.name in shapes.SMALL
    measure = partial(measure_system, frame, run.quick_repeat if is_small else run.repeat)
    settings = {"keys": shape.keys} if shape.keys else {}
    with seriesfs.Store(folder / "store") as store:
        own = measure(lambda name: store.write(name, frame, set=settings), store.read)
    library = Arctic(f"lmdb://{folder}/arctic?map_size=20GB").create_library("bench")
    rival = measure(lambda name: library.write(name, frame), lambda name: library.read(name).data)
    for job in filter(run.wants, JOBS):
        run.record(Row(shape.summary(), JOBS[job], {"package": own[job], "ArcticDB": rival[job]},
                       Target("ahead", 1 if is_small else 2), is_headline=True))


def measure(run: Run) -> None:
    for name in run.shapes:
        if shape := shapes.find(name, run.scale):
            with run.folder() as folder:
                measure_shape(run, shape, folder)
