"""Names the systems, and says which Python runs each."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from benchmark.shapes import Shape
from benchmark.systems.base import System

SYSTEMS = {"mount": "mount", "package": "package", "delta": "Delta Lake", "arcticdb": "ArcticDB",
           "duckdb": "DuckDB", "lance": "Lance"}
# Each one's module and class. They are imported late, as no one environment has them all.
LIBRARIES = {"package": ("package", "Package"), "delta": ("delta", "Delta"),
             "arcticdb": ("arctic", "ArcticDB"), "duckdb": ("duck", "DuckDB"),
             "lance": ("lance", "Lance")}


def python_of(name: str) -> Path:
    return Path(os.environ["LANCE"], "bin/python") if name == "lance" else Path(sys.executable)


def open_library(name: str, shape: Shape, timeout_s: int, folder: Path) -> System:
    module, kind = LIBRARIES[name]
    library: System = getattr(import_module(f"benchmark.systems.{module}"), kind)(
        shape, timeout_s, folder)
    return library


def versions(name: str, *libraries: str) -> str:
    """Those of the libraries in a peer's environment."""
    program = ("import sys; from importlib.metadata import version;"
               "print(', '.join(f'{name} {version(name)}' for name in sys.argv[1:]))")
    return subprocess.check_output([python_of(name), "-c", program, *libraries], text=True).strip()
