"""seriesfs against Delta Lake, ArcticDB and DuckDB: every job on every shape."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmark import changes, shapes
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.systems.arctic import ArcticDB
from benchmark.systems.base import System
from benchmark.systems.delta import Delta
from benchmark.systems.duck import DuckDB
from benchmark.systems.seriesfs import Seriesfs
from benchmark.timing import sample, settle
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
    "pandas": "load into pandas",
    "upsert": "upsert 100 rows at the end",
    "correct": "correct scattered rows",
    "history": f"size after {APPENDS} appends, {CORRECTIONS} corrections",
}
SIZES = ["size", "history"]
SYSTEMS = {"seriesfs": "seriesfs", "delta": "Delta Lake", "arcticdb": "ArcticDB",
           "duckdb": "DuckDB"}
PEERS: dict[str, Callable[[Shape, int, Path], System]] = {
    "delta": Delta, "arcticdb": ArcticDB, "duckdb": DuckDB}
SENSORS_TARGETS = {"import": 2, "drop": 1.5, "size": 2.5, "read": 3, "day": 2, "means": 2,
                   "pandas": 1, "upsert": 3, "correct": 2, "history": 10}


def target(shape: Shape, job: str) -> Target:
    rivals = ["Delta Lake", "ArcticDB"] if job == "history" else []
    if shape.name == "sensors":
        return Target("ahead", SENSORS_TARGETS[job],
                      ["DuckDB"] if job in ["means", "pandas"] else rivals)
    if shape.name in shapes.SMALL:
        return Target("ahead", None if job in SIZES else 1, rivals)
    return Target("ahead", None if job == "pandas" else 1.5, rivals)


def workload(run: Run, shape: Shape, folder: Path) -> Workload:
    needed_by = {"drop": "import", "upsert": "history", "correct": "history"}
    jobs = [job for job in JOBS if job != "import" and run.wants(job, needed_by.get(job, job))]
    corrections = changes.corrections(shape, CORRECTIONS, folder) if "correct" in jobs else []
    repeat = run.quick_repeat if shape.name in shapes.SMALL else run.repeat
    return Workload(shape, jobs, changes.beginning(shape, folder),
                    changes.appends(shape, APPENDS, folder), corrections, repeat,
                    run.quick_repeat, run.timeout_s)


def measure_seriesfs(run: Run, work: Workload, folder: Path) -> dict[str, Figure]:
    figures = {}
    if run.wants("import"):
        figures["import"] = sample(work.repeat, lambda _: run.import_afresh(work.shape.path))
    if run.wants(*JOBS.keys() - ["import"]):
        figures.update(Trial(work, partial(Seriesfs, run.program), folder).figures())
    return figures


def measure_peer(run: Run, name: str, work: Workload, folder: Path) -> dict[str, Figure]:
    trial = Trial(work, partial(PEERS[name], work.shape, run.timeout_s), folder)
    figures = trial.figures_apart()
    return {"import": figures["drop"], **figures}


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
                       unit="MB" if job in SIZES else "ms"))


def measure(run: Run) -> None:
    for name in run.shapes:
        if shape := shapes.find(name, run.scale):
            with run.folder() as files:
                measure_shape(run, shape, files)
        else:
            print(f"\n{name}: skipped, as it is not in $SERIESFS_SAMPLES/large")
