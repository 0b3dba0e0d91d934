"""What a run measured, how it is judged, and its JSON form."""

import json
import math
import statistics
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

MEMORY_LIMIT_MB = 256
INTERFACES = ["mount", "command", "package"]  # of seriesfs; a row may have a figure for each


@dataclass
class Figure:
    """The samples of one job on one system."""

    samples: list[float] = field(default_factory=list)
    peak_mb: float | None = None  # of seriesfs only
    timed_out: bool = False  # the samples, if any, are then a lower bound
    problem: str = ""  # why the job failed, or how its answer was wrong

    @property
    def value(self) -> float | None:
        return statistics.median(self.samples) if self.samples and not self.problem else None

    def add(self, other: "Figure") -> None:
        self.samples += other.samples
        self.timed_out |= other.timed_out
        self.problem = self.problem or other.problem
        self.peak_mb = max(self.peak_mb or 0, other.peak_mb or 0) or None


@dataclass
class Target:
    """A row's subject is `bound` times ahead of its rivals, within that many, or under `bound`."""

    kind: Literal["ahead", "within", "under"]
    bound: float | None  # None shows the ratio without judging it
    rivals: list[str] = field(default_factory=list)  # empty for all the row's other figures


@dataclass
class Row:
    """One line of a table: a job, and a figure for each column."""

    table: str
    job: str
    figures: dict[str, Figure]
    target: Target | None = None
    subject: str = "seriesfs"  # the figure that is judged, unless the row has INTERFACES
    unit: str = "ms"
    is_headline: bool = False  # whether the summary has it

    @property
    def heading(self) -> str:
        """The table's title without the details after its colon."""
        return self.table.partition(":")[0]

    @property
    def own_figures(self) -> dict[str, Figure]:
        return {name: figure for name, figure in self.figures.items()
                if name == self.subject or name in INTERFACES}

    @property
    def own(self) -> Figure:
        """That of the fastest interface, but with the faults and the memory of all."""
        figures = self.own_figures.values()
        own = Figure()
        for figure in figures:
            own.add(figure)
        fastest = min(figures, key=lambda figure: figure.value or math.inf, default=own)
        return replace(own, samples=fastest.samples, timed_out=fastest.timed_out)

    def rival_values(self, names: list[str]) -> dict[str, float]:
        return {name: figure.value for name, figure in self.figures.items()
                if name not in self.own_figures and figure.value and (not names or name in names)}

    def ratio(self) -> float | None:
        """How many times ahead of, or else behind, the best rival the subject is."""
        if not self.target or self.target.kind == "under" or not self.own.value:
            return None
        best = min(self.rival_values(self.target.rivals).values(), default=None)
        if best is None:
            return None
        return best / self.own.value if self.target.kind == "ahead" else self.own.value / best

    def lead(self) -> float | None:
        """The ratio to the best of all peers, even where the target names only some."""
        if not self.target or self.target.kind != "ahead" or not self.own.value:
            return None
        best = min(self.rival_values([]).values(), default=None)
        return best and best / self.own.value

    def winners(self) -> list[str]:
        """The peers that did better than the subject, whether or not the target names them."""
        own = self.own.value
        if not self.target or self.target.kind != "ahead" or not own:
            return []
        return [name for name, value in self.rival_values([]).items()
                if value < own and not self.figures[name].timed_out]

    def met(self) -> bool | None:
        """None when there is no target, or nothing to compare with."""
        if self.own.problem or (self.own.peak_mb or 0) >= MEMORY_LIMIT_MB:
            return False
        if not self.target or self.target.bound is None:
            return None
        reached = self.own.value if self.target.kind == "under" else self.ratio()
        if reached is None:
            return None
        if self.target.kind == "ahead":
            return reached >= self.target.bound
        return reached <= self.target.bound


@dataclass
class Results:
    setting: dict[str, str]  # the machine, the versions and the command
    rows: list[Row] = field(default_factory=list)

    def tables(self) -> dict[str, list[Row]]:
        tables: dict[str, list[Row]] = {}
        for row in self.rows:
            tables.setdefault(row.table, []).append(row)
        return tables

    def leads(self) -> dict[str, dict[str, float]]:
        """By shape and job, the lead over the best peer."""
        leads: dict[str, dict[str, float]] = {}
        for row in self.rows:
            if row.is_headline and (lead := row.lead()):
                leads.setdefault(row.heading, {})[row.job] = lead
        return leads

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        saved = json.loads(path.read_text())
        for row in saved["rows"]:
            row["figures"] = {name: Figure(**figure) for name, figure in row["figures"].items()}
            row["target"] = row["target"] and Target(**row["target"])
        return Results(saved["setting"], [Row(**row) for row in saved["rows"]])
