"""What was known when, in a feed whose every delivery revises half of the one before.

DuckDB keeps no history, so it gets every delivered row in one table, with when it was published.
"""

from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from benchmark import answers, changes, shapes
from benchmark.parts.questions import Question, ask, listed
from benchmark.results import Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.systems.duck import DuckDB

DELIVERIES = 50
JOBS = ["first-release", "later-release"]


def deliveries(shape: Shape, folder: Path) -> Iterator[tuple[Path, datetime]]:
    """Each is published at the time of its last row, and at least a second after the one before."""
    cells = shape.cells()
    times = answers.parse_times(cells[shape.time])
    rows = len(cells) // DELIVERIES
    for number in range(DELIVERIES):
        first = number * rows
        revised = cells[max(first - rows // 2, 0):first].with_columns(
            pl.col(shape.numbers[0]).reverse())
        yield (changes.save(pl.concat([revised, cells[first:first + rows]]), folder / "sent.csv"),
               times[first + rows - 1] + timedelta(seconds=number))


def question(shape: Shape, release: str, chosen: str, condition: str) -> Question:
    """Joining what an aggregate finds is quicker than a window function."""
    identity = listed(*shape.identity)
    return Question(f"release/{release}", f"""
        SELECT * EXCLUDE published FROM data SEMI JOIN (
            SELECT {identity}, {chosen}(published) AS published FROM data WHERE {condition}
            GROUP BY ALL) USING ({identity}, published) ORDER BY {identity}""")


def measure_shape(run: Run, shape: Shape) -> None:
    with run.store() as store, run.folder() as folder, closing(
            DuckDB(shape, run.timeout_s, folder)) as duck:
        moments: list[datetime] = []
        for file, published in deliveries(shape, folder):
            store.command("import", "data", file, "--force", "--at", published.isoformat(),
                          *(f"--set=keys={key}" for key in shape.keys))
            duck.database.register("sent", duck.parse(file))
            start = "INSERT INTO data" if moments else "CREATE TABLE data AS"
            duck.database.execute(
                f"{start} SELECT *, TIMESTAMP '{published}' AS published FROM sent")
            moments.append(published)

        # Long enough for every row to have come, and for half of the revisions.
        minutes = round(1.25 * (moments[-1] - moments[0]) / (DELIVERIES - 1) / timedelta(minutes=1))
        known = f"published <= time + INTERVAL {minutes} MINUTE"
        asked = {"first-release": question(shape, "first", "min", "true"),
                 "later-release": question(shape, f"{minutes}m", "max", known)}
        for job in filter(run.wants, JOBS):
            run.record(Row(f"Releases of {shape.name}, in {DELIVERIES} deliveries",
                           f"`{asked[job].selectors}/`", ask(run, store, duck, asked[job]),
                           Target("ahead", 2)))


def measure(run: Run) -> None:
    for name in ("sensors", "panel"):
        if name in run.shapes:
            measure_shape(run, shapes.generated(name, run.scale))
