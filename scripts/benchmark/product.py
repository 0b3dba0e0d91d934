"""Drives the seriesfs program: a store, its commands and its mount."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from benchmark.results import Figure
from benchmark.timing import time_call, time_command


def folder_mb(folder: Path) -> float:
    """The size of the files below a folder, without the holes of sparse ones."""
    stats = [path.stat() for path in folder.rglob("*") if path.is_file()]
    return sum(min(stat.st_size, stat.st_blocks * 512) for stat in stats) / 1e6


def copy(source: IO[bytes], sink: IO[bytes]) -> None:
    """Copies in the blocks that cp and cat use, without the cost of starting them."""
    block_bytes = max(128 << 10, *(os.fstat(file.fileno()).st_blksize for file in (source, sink)))
    block = memoryview(bytearray(block_bytes))
    while count := os.readv(source.fileno(), [block]):
        sink.write(block[:count])


class Store:
    """A store in an empty folder. As a context manager, it makes sure of being unmounted."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.path = folder / "store"
        self.root = folder / "mount"
        self.daemon: subprocess.Popen[bytes] | None = None
        self.drops = 0

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.unmount()

    def command(self, name: str, *arguments: str | Path, output: IO[bytes] | None = None) -> Figure:
        """Times `seriesfs NAME STORE ARGUMENTS`."""
        return time_command([self.program, name, self.path, *arguments], output)

    def cat(self, path: str) -> Path:
        """Saves a file of the tree, until the next call."""
        saved = self.folder / "cat.out"
        with open(saved, "wb") as output:
            self.command("cat", path, output=output)
        return saved

    def mount(self) -> None:
        """Mounts afresh, so that neither the daemon nor the kernel has any of the tree cached."""
        self.unmount()
        self.daemon = subprocess.Popen([self.program, "mount", self.path, self.root, "-f"])
        while not os.path.ismount(self.root):
            if self.daemon.poll() is not None:
                self.daemon = None
                raise RuntimeError("seriesfs mount failed")
            time.sleep(0.002)

    def unmount(self) -> None:
        if self.daemon or os.path.ismount(self.root):
            subprocess.run([self.program, "unmount", self.root], stdout=subprocess.DEVNULL)
        if self.daemon:
            self.daemon.wait(timeout=60)
            self.daemon = None

    def peak_mb(self) -> float:
        """The most memory that the daemon has held since it was mounted."""
        assert self.daemon
        status = Path(f"/proc/{self.daemon.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024

    def size_mb(self) -> float:
        self.unmount()
        return folder_mb(self.path)

    def time(self, action: Callable[[], object]) -> Figure:
        """Times something that uses the mount."""
        return Figure(time_call(action).samples, self.peak_mb())

    def create(self, dataset: str, **settings: str) -> None:
        (self.root / dataset).mkdir()
        if settings:
            lines = "".join(f"{name} = {value}\n" for name, value in settings.items())
            (self.root / dataset / "dataset.ini").write_text(f"[dataset]\n{lines}")

    def newest(self, dataset: str) -> int:
        try:
            return int(os.path.basename(os.readlink(f"{self.root}/{dataset}/latest")))
        except FileNotFoundError:
            return 0

    def commit(self, dataset: str, file: Path, version: int, folder: str = "") -> None:
        """Copies a file into updates/FOLDER, and sees that `latest` shows its version."""
        self.drops += 1
        target = f"{self.root}/{dataset}/updates/{folder}/{self.drops}.csv"
        try:
            with open(file, "rb") as source, open(target, "wb") as sink:
                copy(source, sink)
        finally:
            self.require_version(dataset, version)

    def require_version(self, dataset: str, version: int) -> None:
        if self.newest(dataset) != version:
            logged = (self.root / dataset / "log.csv").read_text().splitlines()[-1]
            raise RuntimeError(f"version {version} was not made; the log ends: {logged}")

    def drop(self, dataset: str, file: Path, folder: str = "") -> Figure:
        version = self.newest(dataset) + 1
        return self.time(lambda: self.commit(dataset, file, version, folder))

    def read(self, path: str, sink: IO[bytes]) -> None:
        with open(self.root / path, "rb") as source:
            copy(source, sink)

    def first_read(self, path: str) -> Figure:
        """Times the whole of a file, as the first thing asked of a fresh mount."""
        self.mount()
        with open(os.devnull, "wb") as sink:
            return self.time(lambda: self.read(path, sink))
