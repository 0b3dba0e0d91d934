"""How seriesfs grows: with rows, with commits and with datasets."""

import filecmp
import subprocess
from pathlib import Path

from benchmark import changes, shapes
from benchmark.product import Store
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.timing import sample, settle, time_call

JOBS = ["rows", "commits", "datasets"]
SAME = Target("within", 1.25)  # "No slower", with room for the noise of a millisecond job.
COMMITS = 10_000
COMMIT_ROWS = 10
DATASETS = 1000


def require_same_bytes(store: Store, path: str, original: Path) -> None:
    if not filecmp.cmp(store.root / path, original, shallow=False):
        raise RuntimeError(f"{path} differs from {original.name}")


def drop_afresh(run: Run, file: Path) -> Figure:
    with run.store() as store:
        store.mount()
        store.create("data")
        return store.drop("data", file)


def measure_size(run: Run, shape: Shape, repeat: int) -> dict[str, tuple[Figure, Target]]:
    settle(shape.path)
    imports = sample(repeat, lambda _: run.import_afresh(shape.path))
    drops = sample(repeat, lambda _: drop_afresh(run, shape.path))
    with run.store() as store:
        store.command("import", "data", shape.path)
        reads = sample(repeat, lambda _: store.first_read("data/latest/data.csv"))
        require_same_bytes(store, "data/latest/data.csv", shape.path)
        day = "data/latest/range/2018-01-01/data.csv"
        days = sample(run.quick_repeat, lambda _: store.first_read(day))
        files = changes.appends(shape, 60, store.folder)
        appends = sample(len(files), lambda number: store.drop("data", files[number]))
    return {
        "import by command": (imports, Target("within", 12)),
        "import through the mount": (drops, Target("within", 12)),
        "read a version as CSV": (reads, Target("within", 12)),
        "one day as CSV": (days, Target("within", None)),
        "upsert 100 rows at the end": (appends, SAME),
    }


def measure_rows(run: Run) -> None:
    once = measure_size(run, shapes.generated("sensors", run.scale), run.repeat)
    tenfold = measure_size(run, shapes.generated("sensors", 10 * run.scale), run.repeat)
    for job, (figure, target) in tenfold.items():
        run.record(Row("Ten times the rows", job, {"sensors": once[job][0], "tenfold": figure},
                       target, subject="tenfold"))


def measure_commits(run: Run, store: Store) -> None:
    count = max(100, round(COMMITS * run.scale))
    early, window = count // 20, count // 100
    shape = shapes.with_rows("sensors", count * COMMIT_ROWS)
    header, *lines = shape.path.read_bytes().splitlines(keepends=True)

    def commit(version: int) -> Figure:
        file = store.folder / "commit.csv"
        end = version * COMMIT_ROWS
        file.write_bytes(header + b"".join(lines[end - COMMIT_ROWS:end]))
        return store.drop("data", file)

    def grow(first: int, last: int) -> Figure:
        """Commits these versions, and times the last of them."""
        commits = sample(last - first + 1, lambda number: commit(first + number))
        del commits.samples[:-window]
        return commits

    def list_versions(_: int) -> Figure:
        store.mount()
        listing = ["ls", "-l", f"{store.root}/data/versions/"]
        return store.time(lambda: subprocess.run(listing, stdout=subprocess.DEVNULL, check=True))

    store.mount()
    store.create("data")
    table, before, after = "Many commits", f"after {early:,}", f"after {count:,}"
    commits = {before: grow(1, early)}
    reads = {before: Figure(), after: Figure()}
    with run.store() as young:
        store.command("backup", young.path)
        commits[after] = grow(early + 1, count)
        for _ in range(run.quick_repeat):  # In turns, so that the machine's drift meets both.
            for age, aged in ((before, young), (after, store)):
                reads[age].add(aged.first_read(f"data/versions/{early}/data.csv"))
    require_same_bytes(store, "data/latest/data.csv", shape.path)

    run.record(Row(table, "a ten-row commit", commits, Target("within", 1.5), after))
    run.record(Row(table, f"read version {early}", reads, SAME, after))
    run.record(Row(table, "ls -l versions/", {after: sample(run.repeat, list_versions)},
                   Target("under", 1000), after))
    run.record(Row(table, "size of the store", {after: Figure([store.size_mb()])},
                   Target("under", 15), after, "MB"))


def measure_datasets(run: Run, store: Store) -> None:
    count = max(10, round(DATASETS * run.scale))
    file = shapes.generated("tiny", 1).path
    store.mount()
    for number in range(count):
        store.create(f"dataset-{number}")
        store.commit(f"dataset-{number}", file, 1)

    def mount(_: int) -> Figure:
        store.unmount()
        command = [str(store.program), "mount", str(store.path), str(store.root)]
        return time_call(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))

    run.record(Row("Many datasets", f"mount a store of {count:,}",
                   {"seriesfs": sample(run.repeat, mount)}, Target("under", 100)))


def measure(run: Run) -> None:
    if run.wants("rows"):
        measure_rows(run)
    for job, measure_job in [("commits", measure_commits), ("datasets", measure_datasets)]:
        if run.wants(job):
            with run.store() as store:
                measure_job(run, store)
