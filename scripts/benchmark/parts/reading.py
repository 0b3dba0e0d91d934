"""The computed files that no peer has a counterpart of, on sensors after one append."""

import polars as pl

from benchmark import changes, shapes
from benchmark.product import Store
from benchmark.results import Row, Target
from benchmark.run import Run
from benchmark.timing import sample

JOBS = {
    "changes": ("changes of a 100-row append", "changes.csv"),
    "row-history": ("history of one day", "range/2018-01-01/history.csv"),
    "where": ("rows with one status", "where/status/fault/data.csv"),
    "columns": ("column statistics", "columns.csv"),
    "chart": ("chart", "chart.svg"),
    "parquet": ("the whole version as Parquet", "data.parquet"),
    "xlsx": ("one month as xlsx", "range/2018-01/data.xlsx"),
}


def changes_problem(store: Store, sent: pl.DataFrame) -> str:
    listed = pl.read_csv(store.cat("data/latest/changes.csv"), infer_schema=False)
    expected = sent.select(pl.lit("added").alias("_change"), pl.all())
    return "" if listed.equals(expected) else "changes.csv is not the appended rows"


def measure(run: Run) -> None:
    shape = shapes.generated("sensors", run.scale)
    with run.store() as store:
        [append] = changes.appends(shape, 1, store.folder)
        store.command("import", "data", shape.path)
        store.command("import", "data", append)
        for job in filter(run.wants, JOBS):
            title, path = JOBS[job]
            figure = sample(run.repeat, lambda _: store.first_read(f"data/latest/{path}"))
            if job == "changes" and not figure.problem:
                figure.problem = changes_problem(store, pl.read_csv(append, infer_schema=False))
            run.record(Row("Computed files of sensors", title, {"seriesfs": figure},
                           Target("under", 10) if job == "changes" else None))
