"""Runs seriesfs and its peers on the same data, checks their answers and prints the ratios."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmark import report, shapes
from benchmark.parts import (branches, floors, frames, growth, inputs, modes, peers, questions,
                             reading, releases, sql, stations, sync, tenfold)
from benchmark.results import Figure, Results, Row
from benchmark.run import Run
from benchmark.systems.names import SYSTEMS, versions
from benchmark.timing import describe

PARTS = {
    "peers": peers,
    "frames": frames,
    "stations": stations,
    "floors": floors,
    "modes": modes,
    "inputs": inputs,
    "reading": reading,
    "questions": questions,
    "releases": releases,
    "growth": growth,
    "tenfold": tenfold,
    "branches": branches,
    "sql": sql,
    "sync": sync,
}
PROJECT = Path(__file__).resolve().parents[2]


def some_of(known: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.split(",")
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]} is not one of {', '.join(known)}")
        return names
    return parse


def parse_options() -> argparse.Namespace:
    jobs = dict.fromkeys(job for part in PARTS.values() for job in part.JOBS)
    listing = "".join(f"\n  {name:<10}{', '.join(part.JOBS)}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description=__doc__, epilog=f"parts and their jobs:{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--parts", type=some_of(PARTS), default=list(PARTS), help="see below; lists take commas")
    add("--jobs", type=some_of(jobs), default=[], help="see below")
    add("--shapes", type=some_of(shapes.NAMES), default=shapes.NAMES, help=", ".join(shapes.NAMES))
    add("--systems", type=some_of(SYSTEMS), default=list(SYSTEMS), help=", ".join(SYSTEMS))
    add("--earlier", type=Path, metavar="JSON", help="results to use for the systems left out")
    add("--repeat", type=int, default=3, help="samples of a long job (%(default)s)")
    add("--timeout", type=int, default=15, help="seconds for one job of a peer (%(default)s)")
    add("--scale", type=float, default=1, help="multiplies the rows, commits and datasets")
    add("--program", type=Path, default=PROJECT / "build" / "seriesfs", help="the one to time")
    add("--scratch", type=Path, default=shapes.CACHE, help="a folder on the disk to be measured")
    add("--output", type=Path, default=shapes.CACHE / "results.json", metavar="JSON",
        help="where to save the results (%(default)s)")
    add("--report", type=Path, metavar="JSON",
        help="run nothing, and write these results into docs/performance.md")
    return parser.parse_args()


def describe_setting(options: argparse.Namespace) -> dict[str, str]:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = models[0] if models else os.uname().machine
    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2 ** 30
    helpers = ["pyarrow", "polars", "pandas"]
    return {
        "Machine": f"{len(os.sched_getaffinity(0))} cores of {processor}, {memory_gb:.0f} GB",
        "Program": subprocess.check_output([options.program, "--version"], text=True).strip(),
        "Peers": versions("delta", "deltalake", "arcticdb", "duckdb", *helpers),
        "Lance": versions("lance", "pylance", *helpers),
        "Command": "`" + shlex.join(["scripts/bench", "--repeat", str(options.repeat),
                                     "--timeout", str(options.timeout),
                                     "--scale", f"{options.scale:g}"]) + "`",
    }


def measure_part(run: Run, name: str) -> None:
    """A part that breaks leaves a row that says why, and the others still run."""
    try:
        if run.wants(*PARTS[name].JOBS):
            PARTS[name].measure(run)
    except Exception as error:
        traceback.print_exc()
        run.record(Row("Unfinished parts", name, {"seriesfs": Figure(problem=describe(error))}))


def main() -> int:
    options = parse_options()
    if options.report:
        report.write_page(Results.load(options.report), PROJECT / "docs" / "performance.md")
        return 0

    shapes.CACHE.mkdir(parents=True, exist_ok=True)
    results = Results(describe_setting(options))
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=options.scratch) as scratch:
        run = Run(options.program.resolve(), Path(scratch).resolve(), options.shapes, options.jobs,
                  options.systems, options.scale, options.repeat, options.timeout,
                  options.earlier and Results.load(options.earlier), results, options.output)
        for name in options.parts:
            measure_part(run, name)
    print(f"\n{report.summary(results)}\nSaved in {options.output}")
    return any(figure.problem for row in results.rows for figure in row.figures.values())


if __name__ == "__main__":
    sys.exit(main())
