"""Turns calls and commands into figures."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from benchmark.results import Figure

STOPWATCH = Path(__file__).with_name("stopwatch.py")


def settle(*files: Path) -> None:
    """Brings inputs into the page cache, and leaves no earlier writes for a sync to wait on."""
    for file in files:
        with open(file, "rb", buffering=0) as source:
            while source.read(1 << 20):
                pass
    os.sync()


def time_call(action: Callable[[], object]) -> Figure:
    start = time.perf_counter()
    answer = action()
    elapsed_ms = (time.perf_counter() - start) * 1000
    del answer  # Freeing it is not part of the job.
    return Figure([elapsed_ms])


def time_command(command: Sequence[str | Path], output: IO[bytes] | None = None) -> Figure:
    """Runs a command, which must succeed, and takes its time and peak memory."""
    with tempfile.NamedTemporaryFile("r") as report:
        subprocess.run([sys.executable, "-I", "-S", STOPWATCH, report.name, *command],
                       stdout=output or subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                       check=True)
        elapsed_ms, peak_kib = report.read().split()
    return Figure([float(elapsed_ms)], int(peak_kib) / 1024)


def describe(error: Exception) -> str:
    said = error.stderr if isinstance(error, subprocess.CalledProcessError) else None
    return " ".join(f"{type(error).__name__}: {said or error}".split())[:400]


def sample(count: int, once: Callable[[int], Figure]) -> Figure:
    """Gathers once(0), once(1) and so on. A failure spoils this figure, and not the run."""
    figure = Figure()
    try:
        for number in range(count):
            figure.add(once(number))
    except Exception as error:
        figure.problem = describe(error)
    return figure
