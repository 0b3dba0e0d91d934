"""The same change in each mode, on a small dataset and on one a hundred times its size."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from benchmark import changes, shapes
from benchmark.product import Store
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.timing import sample

ROWS = 100


@dataclass
class Change:
    """A run of stored rows, and the means to change them in a dataset."""

    store: Store
    dataset: str
    rows: pl.DataFrame
    interval: str

    def drop(self, rows: pl.DataFrame, folder: str) -> Figure:
        file = changes.save(rows, self.store.folder / "change.csv")
        return self.store.drop(self.dataset, file, folder)

    def command(self, name: str, *arguments: str) -> Figure:
        return self.store.command(name, self.dataset, *arguments)

    def expect(self, figure: Figure, count: str) -> Figure:
        """Passes the figure on if the newest version counts all the rows under this heading."""
        info = json.loads((self.store.root / self.dataset / "latest" / "info.json").read_text())
        if info[count] != ROWS:
            raise RuntimeError(f"{info[count]} rows were {count}, not {ROWS}")
        return figure

    def altered(self) -> pl.DataFrame:
        return self.rows.with_columns(power=pl.lit("-1"))

    def update(self) -> Figure:
        return self.expect(self.drop(self.altered(), ""), "changed")

    def merge(self) -> Figure:
        return self.expect(self.drop(self.altered()["time", "power"], "merge"), "changed")

    def insert(self) -> Figure:
        return self.expect(self.drop(self.rows.select("time", late="power"), "insert"), "changed")

    def replace(self) -> Figure:
        return self.expect(self.drop(self.altered(), f"replace/{self.interval}"), "changed")

    def delete(self) -> Figure:
        return self.expect(self.drop(self.rows.select("time"), "delete"), "removed")

    def clear(self) -> Figure:
        figure = self.command("import", "--mode", "delete", "--interval", self.interval)
        return self.expect(figure, "removed")

    def revert(self) -> Figure:
        self.update()
        before = self.store.newest(self.dataset) - 1
        return self.expect(self.command("revert", str(before)), "changed")

    def retract(self) -> Figure:
        self.update()
        return self.expect(self.command("retract", str(self.store.newest(self.dataset))), "changed")

    def clone(self) -> Figure:
        return self.command("clone", f"copy-{self.rows['counter'][0]}")


JOBS: dict[str, tuple[str, Callable[[Change], Figure]]] = {
    "update": ("update", Change.update),
    "merge": ("merge one column", Change.merge),
    "insert": ("insert into a new column", Change.insert),
    "replace": ("replace an interval", Change.replace),
    "delete": ("delete by keys", Change.delete),
    "clear": ("delete an interval (command)", Change.clear),
    "revert": ("revert (command)", Change.revert),
    "retract": ("retract (command)", Change.retract),
    "clone": ("clone (command)", Change.clone),
}


def change_once(store: Store, job: str, cells: pl.DataFrame, takes: int, take: int) -> Figure:
    """Each take changes rows of its own, so that none repeats another."""
    first = take * ((len(cells) - 1) // takes)
    interval = "..".join(cells["time"][[first, first + ROWS]]).replace(" ", "T")
    return JOBS[job][1](Change(store, job, cells.slice(first, ROWS), interval))


def measure_size(run: Run, file: Path, cells: pl.DataFrame) -> dict[str, Figure]:
    takes = min(run.quick_repeat, (len(cells) - 1) // ROWS)
    figures = {}
    with run.store() as store:
        store.command("import", "original", file)
        for job in filter(run.wants, JOBS):
            store.command("clone", "original", job)
            store.mount()
            figures[job] = sample(takes, partial(change_once, store, job, cells, takes))
    return figures


def measure(run: Run) -> None:
    measured = {}
    for scale in [run.scale / 100, run.scale]:
        shape = shapes.generated("sensors", scale)
        cells = shape.cells()
        label = f"{len(cells):,} rows"
        measured[label] = measure_size(run, shape.path, cells)
    for job in filter(run.wants, JOBS):
        figures = {size: jobs[job] for size, jobs in measured.items()}
        run.record(Row(f"Changing {ROWS} rows of sensors, by mode and stored rows", JOBS[job][0],
                       figures, Target("within", 2), subject=label))
