"""Takes one system through the jobs on one shape, and checks each of its answers."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import IO

import polars as pl

from benchmark import answers
from benchmark.results import Figure
from benchmark.shapes import Shape
from benchmark.systems.base import System
from benchmark.timing import describe, sample

Printer = Callable[[IO[bytes]], object]


@dataclass
class Workload:
    shape: Shape
    jobs: list[str]  # in the order of Trial.figures
    warm_up: Path  # loaded first, since a library's first call is its start-up
    appends: list[Path]
    corrections: list[Path]
    repeat: int
    quick_repeat: int
    timeout_s: int


@dataclass
class Trial:
    work: Workload
    open_system: Callable[[Path], System]
    folder: Path

    def figures(self) -> Iterator[tuple[str, Figure]]:
        """Each job's figure, as soon as it is known. All reads are of the first version."""
        self.sent: list[Path] = []
        self.system = self.open_empty()
        steps = {"size": self.size, "read": self.read, "day": self.day, "means": self.means,
                 "pandas": self.pandas, "upsert": self.upsert, "correct": self.correct,
                 "history": self.history}
        try:
            self.system.load(self.work.warm_up)
            loads = sample(self.work.repeat if "import" in self.work.jobs else 1, self.load)
            yield "import", loads
            for job in self.work.jobs:
                if job in steps and not loads.problem:
                    yield job, sample(1, lambda _: steps[job]())
        except Exception as error:
            yield "import", Figure(problem=describe(error))
        finally:
            self.system.close()

    def open_empty(self) -> System:
        self.home = Path(tempfile.mkdtemp(dir=self.folder))
        return self.open_system(self.home)

    def load(self, _: int) -> Figure:
        self.system.close()
        shutil.rmtree(self.home)
        self.system = self.open_empty()
        os.sync()
        return self.system.time(lambda: self.system.load(self.work.shape.path))

    @cached_property
    def first_version(self) -> pl.DataFrame:
        return answers.read(self.work.shape, self.work.shape.path)

    def check(self, printer: Printer, expected: pl.DataFrame, exact: bool = True) -> None:
        self.system.start_cold()
        answer = self.folder / "answer.csv"
        with open(answer, "wb") as sink:
            printer(sink)
        answers.check(self.work.shape, answer, expected, exact)
        answer.unlink()

    def check_day(self, day: date, version: pl.DataFrame) -> None:
        that_day = pl.col(self.work.shape.time).dt.date() == day
        self.check(partial(self.system.print_day, day), version.filter(that_day))

    def time_cold(self, job: Callable[[], object], count: int) -> Figure:
        def once(_: int) -> Figure:
            self.system.start_cold()
            return self.system.time(job)
        return sample(count, once)

    def time_printing(self, printer: Printer, count: int) -> Figure:
        with open(os.devnull, "wb") as sink:
            return self.time_cold(lambda: printer(sink), count)

    def size(self) -> Figure:
        return Figure([self.system.size_mb()])

    def read(self) -> Figure:
        self.check(self.system.print_all, self.first_version)
        return self.time_printing(self.system.print_all, self.work.repeat)

    def day(self) -> Figure:
        day = self.first_version[self.work.shape.time][len(self.first_version) // 2].date()
        self.check_day(day, self.first_version)
        return self.time_printing(partial(self.system.print_day, day), self.work.quick_repeat)

    def means(self) -> Figure:
        expected = answers.daily_means(self.work.shape, self.first_version.lazy())
        self.check(self.system.print_means, expected, exact=False)
        return self.time_printing(self.system.print_means, self.work.repeat)

    def pandas(self) -> Figure:
        self.system.start_cold()
        loaded = pl.from_pandas(self.system.to_pandas(), include_index=True)
        answers.compare(self.work.shape, loaded, self.first_version)
        return self.time_cold(self.system.to_pandas, self.work.repeat)

    def commit_each(self, commit: Callable[[Path], None], files: list[Path]) -> Figure:
        """Leaves out the remaining files once the earlier ones have used up the time."""
        self.system.start_cold()
        figure = Figure()
        for file in files:
            if sum(figure.samples) < self.work.timeout_s * 1000:
                figure.add(self.system.time(lambda: commit(file)))
                self.sent.append(file)
        return figure

    def newest_version(self) -> pl.DataFrame:
        return answers.upserted(self.work.shape, self.first_version, self.sent)

    def upsert(self) -> Figure:
        figure = self.commit_each(self.system.upsert, self.work.appends)
        expected = self.newest_version()
        self.check_day(expected[self.work.shape.time].max().date(), expected)
        return figure

    def correct(self) -> Figure:
        figure = self.commit_each(self.system.correct, self.work.corrections)
        self.check(self.system.print_all, self.newest_version())
        return figure

    def history(self) -> Figure:
        complete = self.sent == self.work.appends + self.work.corrections
        return self.size() if complete else Figure(timed_out=True)
