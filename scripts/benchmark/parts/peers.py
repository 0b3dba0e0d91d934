"""seriesfs against Delta Lake, ArcticDB, DuckDB and Lance: every job on every shape."""

from functools import partial
from pathlib import Path

from benchmark import changes, shapes
from benchmark.apart import figures_apart
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.systems.names import LIBRARIES, SYSTEMS, open_library, python_of
from benchmark.systems.mount import Mount
from benchmark.timing import sample, settle
from benchmark.trial import Trial, Workload

APPENDS = 60
CORRECTIONS = 3
# In the order in which they run. Corrections are last, as they may time out.
JOBS = {
    "import": "import the CSV",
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
# How far ahead of the best peer a large shape should be, where that is not twice.
LARGE_TARGETS = {"size": 1.5, "read": 4, "means": 3, "upsert": 4}


def target(shape: Shape, job: str) -> Target:
    rivals = ["Delta Lake", "ArcticDB"] if job == "history" else []
    if shape.name in shapes.SMALL:
        return Target("ahead", None if job in SIZES else 1, rivals)
    if job == "history":
        return Target("ahead", 10 if shape.name == "sensors" else 1.5, rivals)
    return Target("ahead", LARGE_TARGETS.get(job, 2))


def workload(run: Run, shape: Shape, folder: Path) -> Workload:
    needed_by = {"upsert": "history", "correct": "history"}
    jobs = [job for job in JOBS if run.wants(job, needed_by.get(job, job))]
    corrections = changes.corrections(shape, CORRECTIONS, folder) if "correct" in jobs else []
    repeat = run.quick_repeat if shape.name in shapes.SMALL else run.repeat
    return Workload(shape, jobs, changes.beginning(shape, folder),
                    changes.appends(shape, APPENDS, folder), corrections, repeat,
                    run.quick_repeat, run.timeout_s)


def measure_system(run: Run, name: str, work: Workload, folder: Path) -> dict[str, Figure]:
    if name not in LIBRARIES:
        return dict(Trial(work, partial(Mount, run.program), folder).figures())
    trial = Trial(work, partial(open_library, name, work.shape, run.timeout_s), folder)
    return figures_apart(python_of(name), trial.figures, work.jobs, work.timeout_s)


def earlier_figures(run: Run, table: str, label: str) -> dict[str, Figure]:
    rows = run.earlier.tables().get(table, []) if run.earlier else []
    return {job: row.figures[label] for job, title in JOBS.items() for row in rows
            if row.job == title and label in row.figures}


def measure_shape(run: Run, shape: Shape, files: Path) -> None:
    table = shape.summary()
    work = workload(run, shape, files)
    measured = {}
    if "mount" in run.systems and run.wants("import"):
        settle(shape.path)
        measured["command"] = {
            "import": sample(work.repeat, lambda _: run.import_afresh(shape.path))}
    for name, label in SYSTEMS.items():
        settle(shape.path)
        with run.folder() as folder:
            measured[label] = (measure_system(run, name, work, folder) if name in run.systems
                               else earlier_figures(run, table, label))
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
