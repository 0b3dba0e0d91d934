"""The demo does what it tells its audience, also when it is run again."""

import os
import subprocess

import pytest
from conftest import PATIENCE_SECONDS, ROOT, Folder, release_mount


@pytest.fixture
def place(seriesfs, mounter, tmp_path):
    """Where the demo works. `mounter` skips the test where nothing can be mounted."""
    yield tmp_path / "seriesfs/demo"
    release_mount(seriesfs, tmp_path / "seriesfs/demo/data")


def run_demo(seriesfs, place):
    cache = place.parents[1]
    environment = dict(os.environ, SERIESFS=str(seriesfs.path), XDG_CACHE_HOME=str(cache))
    done = subprocess.run([ROOT / "scripts/demo"], env=environment, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_second_demo_tells_the_same_story_and_spares_other_datasets(seriesfs, place):
    first = run_demo(seriesfs, place)
    Folder(place / "data", "mine").drop("time,a\n2024-01-01,1\n")
    assert run_demo(seriesfs, place) == first
    assert Folder(place / "data", "mine").versions() == 1

    demand = Folder(place / "data")
    assert demand.results() == ["committed", "committed", "committed", "rejected"]
    assert "2024-03-15 13:00:00,612.4," in demand.latest()
    assert demand.latest().endswith("2024-04-01 00:00:00,431.7,7.9\n")
    assert "day,bridge,weir\n2024-03-13,1.20,0.81\n" in first
    assert seriesfs("cat", place / "laptop", "demand/latest/data.csv").stdout == demand.latest()
    if "Python is left out" not in first:
        assert "2024-03-15,6" in Folder(place / "data", "peaks").latest()
