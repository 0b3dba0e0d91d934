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


def write_changes(shape: Shape, scattered: bool, number: int, folder: Path) -> list[Path]:
    """Two files that each give another column of the same rows a new value."""
    cells = shape.cells()
    span = len(cells) if scattered else min(NEAR_ROWS, len(cells))
    chosen = np.random.default_rng(number).choice(span, min(CHANGES, span), replace=False)
    rows = cells[np.sort(len(cells) - 1 - chosen)]
    files = [folder / "ours.csv", folder / "theirs.csv"]
    for file, column in zip(files, shape.numbers):
        rows.select(shape.time, pl.lit(f"-{number + 1}000").alias(column)).write_csv(file)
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


def measure_size(run: Run, rows: int, scattered: bool) -> dict[str, Figure]:
    shape = shapes.with_rows("sensors", rows)
    figures = {"merge": Figure(), "diff": Figure()}
    with run.store() as store:
        store.command("import", "data", shape.path)
        for number in range(run.repeat):
            files = write_changes(shape, scattered, number, store.folder)
            with run.store() as copy:
                store.command("backup", copy.path)
                for job, figure in time_round(copy, files).items():
                    figures[job].add(figure)
    return figures


def measure(run: Run) -> None:
    for job, scattered, where in [("merge-near", False, f"within {NEAR_ROWS:,} rows"),
                                  ("merge-scattered", True, "all over")]:
        if not run.wants(job):
            continue
        sizes = {name: measure_size(run, max(shapes.LEAST_ROWS, round(rows * run.scale)), scattered)
                 for name, rows in SIZES.items()}
        for command in ("merge", "diff"):
            run.record(Row("A hundred times the rows", f"{command} {CHANGES:,} changes {where}",
                           {name: figures[command] for name, figures in sizes.items()},
                           Target("within", None if scattered else 1.5), subject="large"))
