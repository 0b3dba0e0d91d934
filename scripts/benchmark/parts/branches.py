"""What a merge and a diff of the same changes cost, in a small and in a large dataset."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from benchmark import shapes
from benchmark.product import Store
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape

JOBS = ["merge-near", "merge-scattered"]
SIZES = {"small": 30_000, "large": 3_000_000}
CHANGES = 1000
NEAR_ROWS = 10_000


def shape_of(run: Run, size: str) -> Shape:
    return shapes.with_rows("sensors", max(shapes.LEAST_ROWS, round(SIZES[size] * run.scale)))


def write_changes(shape: Shape, scattered: bool, folder: Path) -> list[Path]:
    """Two files that each give another column of the same rows a new value."""
    cells = shape.cells()
    span = len(cells) if scattered else min(NEAR_ROWS, len(cells))
    chosen = np.random.default_rng(0).choice(span, min(CHANGES, span), replace=False)
    rows = cells[np.sort(len(cells) - 1 - chosen)]
    files = [folder / "ours.csv", folder / "theirs.csv"]
    for file, column in zip(files, shape.numbers):
        rows.select(shape.time, pl.lit("-1000").alias(column)).write_csv(file)
    return files


def time_round(store: Store, files: list[Path]) -> dict[str, Figure]:
    """Changes both sides of a new branch, and checks the merge against applying both files."""
    store.command("clone", "data", "branch")
    store.command("import", "data", files[0], "--mode", "merge")
    store.command("import", "branch", files[1], "--mode", "merge")
    with open(os.devnull, "wb") as sink:
        figures = {"diff": store.command("diff", "branch@1", "branch", output=sink)}
    figures["merge"] = store.command("merge", "data", "branch")
    store.command("import", "branch", files[0], "--mode", "merge")
    left = store.folder / "left.csv"
    with open(left, "wb") as output:
        store.command("diff", "data", "branch", output=output)
    if len(left.read_bytes().splitlines()) != 1:
        raise RuntimeError("the merge differs from applying both files")
    return figures


def measure_job(run: Run, stores: dict[str, Store], scattered: bool) -> None:
    files = {name: write_changes(shape_of(run, name), scattered, store.folder)
             for name, store in stores.items()}
    figures = {command: {name: Figure() for name in stores} for command in ("merge", "diff")}
    for _ in range(run.quick_repeat):  # In turns, so that the machine's drift meets both.
        for name, store in stores.items():
            with run.store() as copy:
                store.command("backup", copy.path)
                for command, figure in time_round(copy, files[name]).items():
                    figures[command][name].add(figure)
    where = "all over" if scattered else f"within {NEAR_ROWS:,} rows"
    for command, sizes in figures.items():
        run.record(Row("A hundred times the rows", f"{command} {CHANGES:,} changes {where}", sizes,
                       Target("within", None if scattered else 1.5), subject="large"))


def measure(run: Run) -> None:
    with run.store() as small, run.store() as large:
        stores = {"small": small, "large": large}
        for name, store in stores.items():
            store.command("import", "data", shape_of(run, name).path)
        for job, scattered in zip(JOBS, (False, True)):
            if run.wants(job):
                measure_job(run, stores, scattered)
