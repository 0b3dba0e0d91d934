"""sync, to a directory and to MinIO: a whole table against Delta Lake, and one append."""

import json
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import polars as pl
from deltalake import write_deltalake

from benchmark import answers, shapes
from benchmark.minio import MinIO
from benchmark.product import Store
from benchmark.results import Figure, Row, Target
from benchmark.run import Run
from benchmark.shapes import Shape
from benchmark.timing import sample, time_call

JOBS = ["first_sync", "sync_append"]
VERSIONS = 10_000
EARLY_VERSIONS = 100
APPEND_ROWS = 100
Places = dict[str, Callable[[], str]]  # each makes the address of a new remote


def measure_first(run: Run, shape: Shape, places: Places, options: dict[str, str]) -> None:
    """Both start from a table that is parsed already: ours in a store, Delta Lake's in memory."""
    schema = {shape.time: pl.Datetime("us"), **shape.types}
    table = pl.read_csv(shape.path, schema=schema).to_arrow()
    with run.store() as store:
        store.command("import", "data", shape.path)
        for kind, place in places.items():
            remotes = [place() for _ in range(run.repeat)]

            def send(number: int) -> Figure:
                os.sync()
                return store.command("sync", remotes[number])

            def write(_: int) -> Figure:
                target = place()
                os.sync()
                return time_call(lambda: write_deltalake(
                    target, table, storage_options=options if "://" in target else None))

            def restore(number: int) -> Figure:
                with run.store() as copy:
                    figure = copy.command("sync", remotes[number], "--down")
                    if not number:
                        answers.check(shape, copy.cat("data/latest/data.csv"),
                                      answers.read(shape, shape.path))
                    return figure

            figures = {"seriesfs": sample(run.repeat, send), "delta": sample(run.repeat, write)}
            run.record(Row("A first sync", f"{shape.name} to {kind}", figures, Target("ahead", 2)))
            run.record(Row("A first sync", f"restore {shape.name} from {kind}",
                           {"seriesfs": sample(run.repeat, restore)}))


def sync(store: Store, remote: str) -> tuple[Figure, Figure]:
    """Its time, and the kilobytes that it moved."""
    with open(store.folder / "sync.json", "w+b") as output:
        figure = store.command("sync", remote, "--json", output=output)
        output.seek(0)
        result = json.load(output)
    return figure, Figure([(result["bytes_sent"] + result["bytes_fetched"]) / 1000])


class Team:
    """A store that gets appends, and for each kind of remote a store that follows it."""

    def __init__(self, writer: Store, shape: Shape, places: Places, count: int) -> None:
        self.writer = writer
        self.header, *self.lines = shape.path.read_bytes().splitlines(keepends=True)
        self.version = 0
        self.remotes = {kind: place() for kind, place in places.items()}
        self.readers = {kind: Store(writer.program, writer.folder / kind) for kind in places}
        for reader in self.readers.values():
            reader.folder.mkdir()
        writer.mount()
        writer.create("data")
        while self.version < count:
            self.append()
            if self.version % max(1, count // 100) == 0 or self.version == count:
                for remote in self.remotes.values():
                    writer.command("sync", remote)
        for kind, remote in self.remotes.items():
            self.readers[kind].command("sync", remote)

    def append(self) -> None:
        file = self.writer.folder / "append.csv"
        first = self.version * APPEND_ROWS
        file.write_bytes(self.header + b"".join(self.lines[first:first + APPEND_ROWS]))
        self.version += 1
        self.writer.commit("data", file, self.version)

    def pass_on(self) -> dict[str, tuple[Figure, Figure]]:
        self.append()
        figures = {}
        for kind, remote in self.remotes.items():
            figures[f"send to {kind}"] = sync(self.writer, remote)
            figures[f"fetch from {kind}"] = sync(self.readers[kind], remote)
        return figures

    def require_same(self) -> None:
        path = "data/latest/data.csv"
        rows = self.writer.cat(path).read_bytes()
        if any(reader.cat(path).read_bytes() != rows for reader in self.readers.values()):
            raise RuntimeError("a store that follows has other rows")


def measure_append(run: Run, places: Places) -> None:
    count = max(2 * EARLY_VERSIONS, round(VERSIONS * run.scale))
    shape = shapes.with_rows("sensors", (count + run.quick_repeat) * APPEND_ROWS)
    before, after = f"after {EARLY_VERSIONS:,}", f"after {count:,}"
    times: dict[str, dict[str, Figure]] = {}
    sizes: dict[str, dict[str, Figure]] = {}
    with run.store() as young, run.store() as old:
        teams = {before: Team(young, shape, places, EARLY_VERSIONS),
                 after: Team(old, shape, places, count)}
        for _ in range(run.quick_repeat):  # In turns, so that the machine's drift meets both.
            for age, team in teams.items():
                for job, (time, size) in team.pass_on().items():
                    times.setdefault(job, {}).setdefault(age, Figure()).add(time)
                    sizes.setdefault(job, {}).setdefault(age, Figure()).add(size)
        teams[after].require_same()
    table = f"Syncing an append: {APPEND_ROWS} rows, by the versions before it"
    for job in times:
        run.record(Row(table, job, times[job], Target("within", 1.25), after))
        run.record(Row(table, f"{job}, moved", sizes[job], Target("under", 20), after, "KB"))


def measure(run: Run) -> None:
    with MinIO() as minio, run.folder() as folder, patch.dict(os.environ, minio.environment):
        places: Places = {"a directory": lambda: str(Path(folder, uuid.uuid4().hex)),
                          "MinIO": lambda: minio.url(uuid.uuid4().hex)}
        # Delta Lake is spared the cost of guarding against other writers.
        options = {**minio.storage_options(), "AWS_S3_ALLOW_UNSAFE_RENAME": "true"}
        for name in run.shapes if run.wants("first_sync") else []:
            if name not in shapes.SMALL:
                measure_first(run, shapes.generated(name, run.scale), places, options)
        if run.wants("sync_append"):
            measure_append(run, places)
