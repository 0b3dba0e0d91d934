"""What every part is given: the options, scratch space and a place for its rows."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmark import report
from benchmark.product import Store
from benchmark.results import Figure, Results, Row


@dataclass
class Run:
    program: Path
    scratch: Path
    shapes: list[str]
    jobs: list[str]  # empty for all
    systems: list[str]
    scale: float
    repeat: int
    timeout_s: int
    earlier: Results | None  # stands in for the systems that are not run
    results: Results
    output: Path

    @property
    def quick_repeat(self) -> int:
        """The samples to take of a job that lasts milliseconds."""
        return 5 * self.repeat

    def wants(self, *jobs: str) -> bool:
        return not self.jobs or any(job in self.jobs for job in jobs)

    def record(self, row: Row) -> None:
        """Prints the row, and saves it at once so that an interrupted run is not lost."""
        if not self.results.rows or self.results.rows[-1].table != row.table:
            print(f"\n{row.table}")
        print(report.line(row), flush=True)
        self.results.rows.append(row)
        self.results.save(self.output)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        try:
            yield folder
        finally:
            shutil.rmtree(folder)

    @contextmanager
    def store(self) -> Iterator[Store]:
        """A new store, not yet mounted."""
        with self.folder() as folder, Store(self.program, folder) as store:
            yield store

    def import_afresh(self, file: Path) -> Figure:
        """Times `seriesfs import` into an empty store."""
        with self.store() as store:
            store.mount()  # This creates the store, which is start-up, as it is for the peers.
            store.unmount()
            return store.command("import", "data", file)
