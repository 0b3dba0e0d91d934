"""A panel that arrives one station per file, and is read one station at a time."""

import os
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from benchmark import answers, shapes
from benchmark.apart import figures_apart
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Stations
from benchmark.systems.base import TAIL_ROWS, System
from benchmark.systems.names import LIBRARIES, SYSTEMS, open_library, python_of
from benchmark.systems.mount import DATASET, Mount
from benchmark.timing import sample, settle, time_call
from benchmark.trial import Printer

STATIONS = 500
JOBS = {
    "load": "load them, one file each",
    "station": "one station as CSV",
    "whole": "all stations as CSV, in order of time",
    "tail": f"the last {TAIL_ROWS} rows",
    "space": "size after loading",
    "station-history": "one station's history",
}
TARGETS = {"load": Target("ahead", 2), "station": Target("ahead", 2), "whole": Target("ahead", 4),
           "tail": Target("ahead", 2), "space": Target("ahead", 1.5),
           "station-history": Target("under", 50)}


def open_system(run: Run, name: str, stations: Stations, folder: Path) -> System:
    if name in LIBRARIES:
        return open_library(name, stations.shape, run.timeout_s, folder)
    return Mount(run.program, folder, stations.shape.keys)


def time_job(system: System, job: Callable[[], object]) -> Figure:
    """The libraries get no alarm, as a whole load may outlast the time-out."""
    return system.time(job) if isinstance(system, Mount) else time_call(job)


def load(system: System, files: dict[str, Path]) -> Figure:
    def add_all() -> None:
        for name, file in files.items():
            system.add_series(name, file)

    settle(*files.values())
    return time_job(system, add_all)


def measure_read(system: System, stations: Stations, printer: Printer, expected: pl.DataFrame,
                 count: int, folder: Path) -> Figure:
    def once(number: int) -> Figure:
        system.start_cold()
        if not number:
            with open(folder / "answer.csv", "wb") as answer:
                printer(answer)
            answers.check(stations.shape, folder / "answer.csv", expected)
            system.start_cold()
        with open(os.devnull, "wb") as sink:
            return time_job(system, lambda: printer(sink))
    return sample(count, once)


def measure_loaded(run: Run, system: System, stations: Stations) -> dict[str, Figure]:
    rows = answers.read(stations.shape, stations.shape.path)
    name = list(stations.files)[len(stations.files) // 2]

    def print_tail(sink: IO[bytes]) -> None:
        sink.write(",".join(rows.columns).encode() + b"\n")
        sink.flush()
        system.print_tail(sink)

    reads: dict[str, tuple[Printer, pl.DataFrame, int]] = {
        "station": (partial(system.print_series, name), rows.filter(station=name),
                    run.quick_repeat),
        "whole": (system.print_in_order, rows, run.repeat),
        "tail": (print_tail, rows.tail(TAIL_ROWS), run.repeat),
    }
    with run.folder() as folder:
        figures = {job: measure_read(system, stations, *read, folder)
                   for job, read in reads.items() if run.wants(job)}
    if isinstance(system, Mount) and run.wants("station-history"):
        store, path = system.store, f"{DATASET}/latest/where/station/{name}/history.csv"
        figures["station-history"] = sample(run.quick_repeat, lambda _: store.first_read(path))
    return {**figures, "space": Figure([system.size_mb()])}


def measure_system(run: Run, name: str, stations: Stations) -> list[tuple[str, Figure]]:
    """Loads again only while that has not used up the time-out."""
    with run.folder() as folder, closing(open_system(run, name, stations, folder)) as system:
        load(system, dict(list(stations.files.items())[:2]))  # A first call is start-up.
    loads = Figure()
    while True:
        with run.folder() as folder, closing(open_system(run, name, stations, folder)) as system:
            loads.add(load(system, stations.files))
            if (len(loads.samples) == run.repeat or sum(loads.samples) > run.timeout_s * 1000
                    or not run.wants("load")):
                return [("load", loads), *measure_loaded(run, system, stations).items()]


def size_from_one_file(run: Run, stations: Stations) -> Figure:
    with run.store() as store:
        store.command("import", DATASET, stations.shape.path, "--set", "keys=station")
        return Figure([store.size_mb()])


def measure(run: Run) -> None:
    stations = shapes.stations(max(4, round(STATIONS * run.scale)))
    table = f"{stations.shape.summary()}, in {len(stations.files):,} files"
    measured = {label: figures_apart(python_of(name), partial(measure_system, run, name, stations),
                                     ["load"], run.timeout_s)
                for name, label in SYSTEMS.items() if name in run.systems}
    for job in filter(run.wants, JOBS):
        figures = {label: jobs[job] for label, jobs in measured.items() if job in jobs}
        run.record(Row(table, JOBS[job], figures, TARGETS[job],
                       unit="MB" if job == "space" else "ms"))
    if run.wants("space") and "mount" in measured:
        sizes = {"seriesfs": measured["mount"]["space"],
                 "from one file": size_from_one_file(run, stations)}
        run.record(Row(table, "size beside loading them as one file", sizes,
                       Target("within", 1.5), unit="MB"))
