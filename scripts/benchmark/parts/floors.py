"""What the jobs on the large shapes cannot go below, with SQLite and FUSE beneath them."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from benchmark import entropy, shapes
from benchmark.parts.frames import frame_of
from benchmark.results import Figure, Row
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.timing import sample, time_call

JOBS = {
    "entropy": "the entropy of the data, estimated",
    "sqlite_write": "SQLite alone stores the finished chunks",
    "sqlite_read": "SQLite alone reads them, on one core",
    "sqlite_commit": "SQLite alone commits one small row",
    "no_rows": "a fresh mount gives a day without rows",
    "copy": "pandas copies the frame, on one core",
}


def open_durable(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                           "PRAGMA wal_autocheckpoint = 0; CREATE TABLE chunks (bytes)")
    return database


def time_writing(run: Run, rows: list[tuple[bytes]]) -> Figure:
    def write() -> None:
        with database:
            database.executemany("INSERT INTO chunks VALUES (?)", rows)

    with run.folder() as folder, closing(open_durable(folder / "plain.db")) as database:
        os.sync()
        return time_call(write)


def time_reading(path: Path) -> Figure:
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT bytes FROM chunks")
        return time_call(lambda: sum(len(chunk) for chunk, in rows))


def measure_shape(run: Run, shape: Shape) -> dict[str, Figure]:
    with run.store() as store:
        store.command("import", "data", shape.path)
        path = store.path / "store.db"
        with closing(sqlite3.connect(path)) as database:
            chunks = database.execute("SELECT bytes FROM chunks").fetchall()
        frame = frame_of(shape)
        return {
            "entropy": Figure([entropy.estimate_mb(shape)]),
            "sqlite_write": sample(run.repeat, lambda _: time_writing(run, chunks)),
            "sqlite_read": sample(run.quick_repeat, lambda _: time_reading(path)),
            "sqlite_commit": sample(run.quick_repeat, lambda _: time_writing(run, [(b"row",)])),
            "no_rows": sample(run.quick_repeat, lambda _: Figure(
                store.first_read("data/latest/range/1900-01-01/data.csv").samples)),
            "copy": sample(run.repeat, lambda _: time_call(frame.copy)),
        }


def measure(run: Run) -> None:
    measured = {name: measure_shape(run, shapes.generated(name, run.scale))
                for name in run.shapes if name not in shapes.SMALL}
    for job in filter(run.wants, JOBS) if measured else []:
        run.record(Row("Floors", JOBS[job], {name: jobs[job] for name, jobs in measured.items()},
                       unit="MB" if job == "entropy" else "ms"))
