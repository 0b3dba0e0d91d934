"""Takes figures in a process of their own, which a job that times out takes with it."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from benchmark.results import Figure

Measure = Callable[[], Iterable[tuple[str, Figure]]]


def figures_apart(python: Path, measure: Measure, jobs: list[str],
                  timeout_s: int) -> dict[str, Figure]:
    """Calls measure() under that Python. Each of the jobs that it did not reach says why."""
    receiver, sender = os.pipe()
    figures: dict[str, Figure] = {}
    with open(receiver, "rb") as pipe, subprocess.Popen(
            [python, "-m", __name__, str(sender)], stdin=subprocess.PIPE,
            pass_fds=[sender]) as process:
        os.close(sender)
        assert process.stdin
        with process.stdin:
            pickle.dump(measure, process.stdin)
        with suppress(EOFError):
            while True:
                figures.update([pickle.load(pipe)])

    unfinished = [job for job in jobs if job not in figures]
    for job in unfinished:
        if process.returncode != -signal.SIGALRM:
            figures[job] = Figure(problem=f"not reached; exit status {process.returncode}")
        else:
            at_least = [timeout_s * 1000.0] if job == unfinished[0] else []
            figures[job] = Figure(at_least, timed_out=True)
    return figures


if __name__ == "__main__":
    with open(int(sys.argv[1]), "wb") as sink:
        for figure in pickle.load(sys.stdin.buffer)():
            pickle.dump(figure, sink)
            sink.flush()
