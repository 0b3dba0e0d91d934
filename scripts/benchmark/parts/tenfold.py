"""Jobs that could grow faster than their work, each at a usual size and at ten times that."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from benchmark import shapes
from benchmark.product import Store
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.timing import sample

DATASET = "data"
UPSERTS = 1000
LATER_VERSIONS = 29
NARROW_ROWS = 8000


def write_lines(store: Store, header: str, lines: Iterable[str]) -> Path:
    file = store.folder / "lines.csv"
    with open(file, "w") as out:
        print(header, file=out)
        out.writelines(f"{line}\n" for line in lines)
    return file


def minute(number: int) -> datetime:
    return datetime(2018, 1, 1) + timedelta(minutes=number)


def fill_reference(versions: int, store: Store, rows: int) -> None:
    """A table without times, and then versions that each change scattered rows."""
    chance = random.Random(rows)
    store.create(DATASET, time="none", keys="id")
    for version in range(versions):
        ids = chance.sample(range(rows), min(UPSERTS, rows // 10)) if version else range(rows)
        store.drop(DATASET, write_lines(store, "id,name,price", (
            f"K{id:08},item {id},{chance.randrange(10 ** 5)}.{version:02}" for id in ids)))


def fill_stations(store: Store, count: int) -> Figure:
    store.create(DATASET, keys="station")
    files = shapes.station_files(count).values()
    return store.time(lambda: [store.drop(DATASET, file) for file in files])


def fill_feed(store: Store, versions: int) -> None:
    store.create(DATASET)
    for version in range(versions):
        store.drop(DATASET, write_lines(store, "time,value", (
            f"{minute(row)},{row % 977}" for row in (2 * version, 2 * version + 1))))


def fill_narrow(store: Store, columns: int) -> None:
    """Leaves a file of one row with that many new columns."""
    store.create(DATASET)
    store.drop(DATASET, write_lines(store, "time,value",
                                    (f"{minute(row)},{row}" for row in range(NARROW_ROWS))))
    write_lines(store, "time" + "".join(f",new_{number}" for number in range(columns)),
                [f"{minute(NARROW_ROWS // 2)}" + ",1.5" * columns])


def on_copy(run: Run, store: Store, command: str, *arguments: str | Path) -> Figure:
    with run.store() as copy:
        store.command("backup", copy.path)
        return copy.command(command, DATASET, *arguments)


def retract(run: Run, store: Store) -> Figure:
    return on_copy(run, store, "retract", "2", "--force")


def merge(run: Run, store: Store) -> Figure:
    return on_copy(run, store, "import", store.folder / "lines.csv", "--mode", "merge")


def check(_: Run, store: Store) -> Figure:
    return store.command("check")


def read(path: str, _: Run, store: Store) -> Figure:
    return store.first_read(f"{DATASET}/latest/{path}")


def load_stations(run: Run, store: Store) -> Figure:
    with run.store() as empty:
        empty.mount()
        return fill_stations(empty, store.newest(DATASET))


@dataclass
class Case:
    """A store, and the jobs that are timed on it."""

    fill: Callable[[Store, int], object]
    usual: int
    unit: str
    jobs: dict[str, tuple[str, Callable[[Run, Store], Figure]]]


CASES = [
    Case(partial(fill_reference, 2), 100_000, "rows", {
        "retract-upserts": (f"retract {UPSERTS:,} upserts in a reference table", retract)}),
    Case(partial(fill_reference, 2 + LATER_VERSIONS), 30_000, "rows", {
        "retract-early": (f"the same with {LATER_VERSIONS} later versions", retract)}),
    Case(partial(fill_reference, 2 + LATER_VERSIONS), 300_000, "rows", {
        "key-history": ("one key's history in a reference table",
                        partial(read, "where/id/K00000077/history.csv"))}),
    Case(fill_stations, 50, "stations", {
        "load-stations": ("load, one file each", load_stations),
        "retract-station": ("retract one station", retract),
        "check-stations": ("check", check)}),
    Case(fill_feed, 3000, "two-row versions", {
        "feed-history": ("history.csv", partial(read, "history.csv")),
        "check-feed": ("check", check)}),
    Case(fill_narrow, 500, "columns", {
        "new-columns": (f"merge one row with new columns into {NARROW_ROWS:,} rows", merge)}),
]
JOBS = [job for case in CASES for job in case.jobs]


def measure_size(run: Run, case: Case, size: int) -> dict[str, Figure]:
    with run.store() as store:
        store.mount()
        case.fill(store, size)
        return {title: sample(run.repeat, lambda _: time_job(run, store))
                for job, (title, time_job) in case.jobs.items() if run.wants(job)}


def measure(run: Run) -> None:
    for case in CASES:
        if not run.wants(*case.jobs):
            continue
        size = max(min(case.usual // 10, 100), round(case.usual * run.scale))
        usual, tenfold = measure_size(run, case, size), measure_size(run, case, 10 * size)
        for title in usual:
            run.record(Row("Ten times the work", f"{title}: {size:,} {case.unit}",
                           {"usual": usual[title], "tenfold": tenfold[title]},
                           Target("within", 12), subject="tenfold"))
