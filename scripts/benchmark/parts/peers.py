"""seriesfs against Delta Lake, ArcticDB, DuckDB and Lance: every job on every shape."""

from functools import partial
from pathlib import Path

import polars as pl

import seriesfs
from benchmark import answers, changes, shapes
from benchmark.apart import figures_apart
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.systems.peers import PEERS, SYSTEMS, open_peer, python_of
from benchmark.systems.seriesfs import Seriesfs
from benchmark.timing import sample, settle, time_call
from benchmark.trial import Trial, Workload

APPENDS = 60
CORRECTIONS = 3
# In the order in which they run. Corrections are last, as they may time out.
JOBS = {
    "import": "import the CSV, by command",
    "drop": "import the CSV, through the mount",
    "size": "size after the import",
    "read": "read a version as CSV",
    "day": "one day as CSV",
    "means": "daily means",
    "pandas": "load into pandas, through the mount",
    "package": "load into pandas, by the package",
    "upsert": "upsert 100 rows at the end",
    "correct": "correct scattered rows",
    "history": f"size after {APPENDS} appends, {CORRECTIONS} corrections",
}
# Other interfaces of seriesfs, each with the job of the peers that it is held against.
OWN_JOBS = {"import": "drop", "package": "pandas"}
SIZES = ["size", "history"]
SLOWER_INTERFACES = ["import", "pandas"]  # A small shape is judged by the faster ones.
# How far ahead of the best peer a large shape should be, where that is not twice.
LARGE_TARGETS = {"size": 1.5, "read": 4, "means": 3, "upsert": 4}


def target(shape: Shape, job: str) -> Target:
    rivals = ["Delta Lake", "ArcticDB"] if job == "history" else []
    if shape.name in shapes.SMALL:
        return Target("ahead", None if job in SIZES + SLOWER_INTERFACES else 1, rivals)
    if job == "history":
        return Target("ahead", 10 if shape.name == "sensors" else 1.5, rivals)
    return Target("ahead", LARGE_TARGETS.get(job, 2))


def workload(run: Run, shape: Shape, folder: Path) -> Workload:
    needed_by = {"drop": "import", "pandas": "package", "upsert": "history", "correct": "history"}
    jobs = [job for job in JOBS
            if job not in OWN_JOBS and run.wants(job, needed_by.get(job, job))]
    corrections = changes.corrections(shape, CORRECTIONS, folder) if "correct" in jobs else []
    repeat = run.quick_repeat if shape.name in shapes.SMALL else run.repeat
    return Workload(shape, jobs, changes.beginning(shape, folder),
                    changes.appends(shape, APPENDS, folder), corrections, repeat,
                    run.quick_repeat, run.timeout_s)


def read_by_package(run: Run, work: Workload) -> Figure:
    """Each sample is the first read of a store that was just opened."""
    def once(number: int) -> Figure:
        if not number:
            with seriesfs.Store(store.path) as opened:
                loaded = pl.from_pandas(opened.read("data"), include_index=True)
            answers.compare(work.shape, loaded, answers.read(work.shape, work.shape.path))
        with seriesfs.Store(store.path) as opened:
            return time_call(partial(opened.read, "data"))

    with run.store() as store:
        store.command("import", "data", work.shape.path)
        return sample(work.repeat, once)


def measure_seriesfs(run: Run, work: Workload, folder: Path) -> dict[str, Figure]:
    figures = {}
    if run.wants("import"):
        figures["import"] = sample(work.repeat, lambda _: run.import_afresh(work.shape.path))
    if run.wants("package"):
        figures["package"] = read_by_package(run, work)
    if run.wants(*JOBS.keys() - OWN_JOBS):
        figures.update(Trial(work, partial(Seriesfs, run.program), folder).figures())
    return figures


def measure_peer(run: Run, name: str, work: Workload, folder: Path) -> dict[str, Figure]:
    trial = Trial(work, partial(open_peer, name, work.shape, run.timeout_s), folder)
    figures = figures_apart(python_of(name), trial.figures, work.jobs, work.timeout_s)
    return figures | {own: figures[job] for own, job in OWN_JOBS.items() if job in figures}


def earlier_figures(run: Run, table: str, label: str) -> dict[str, Figure]:
    rows = run.earlier.tables().get(table, []) if run.earlier else []
    return {job: row.figures[label] for job, title in JOBS.items() for row in rows
            if row.job == title and label in row.figures}


def measure_shape(run: Run, shape: Shape, files: Path) -> None:
    table = shape.summary()
    work = workload(run, shape, files)
    measured = {}
    for name, label in SYSTEMS.items():
        settle(shape.path)
        with run.folder() as folder:
            if name not in run.systems:
                measured[label] = earlier_figures(run, table, label)
            elif name in PEERS:
                measured[label] = measure_peer(run, name, work, folder)
            else:
                measured[label] = measure_seriesfs(run, work, folder)
    for job in filter(run.wants, JOBS):
        figures = {label: jobs[job] for label, jobs in measured.items() if job in jobs}
        run.record(Row(table, JOBS[job], figures, target(shape, job),
                       unit="MB" if job in SIZES else "ms", is_headline=True))


def measure(run: Run) -> None:
    for name in run.shapes:
        if shape := shapes.find(name, run.scale):
            with run.folder() as files:
                measure_shape(run, shape, files)
        else:
            print(f"\n{name}: skipped, as it is not in $SERIESFS_SAMPLES/large")
