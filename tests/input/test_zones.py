"""The tz database as seriesfs reads it, and datasets whose zone has left it."""

import random
import shutil
import subprocess
import zoneinfo
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from importing import column, read, refusal

DATABASE = Path("/usr/share/zoneinfo")
ODD_ZONES = ["Europe/Dublin", "Africa/Casablanca", "Australia/Lord_Howe", "America/Nuuk",
             "Antarctica/Troll", "Asia/Jerusalem", "America/Santiago", "Pacific/Chatham"]


def clear_wall_times(zone, chance):
    """Each with its moment: at random, and beside the changes of some years."""
    start = datetime(1900, 1, 1, tzinfo=timezone.utc)
    moments = [start + timedelta(minutes=chance.randrange(years * 525600))
               for years in (140, 250, 8000) for _ in range(30)]
    for year in (2024, 2040, 2999):
        days = [datetime(year, 1, 1, tzinfo=timezone.utc) + timedelta(day) for day in range(365)]
        for day, after in zip(days, days[1:]):
            if day.astimezone(zone).utcoffset() != after.astimezone(zone).utcoffset():
                moments += [day + timedelta(minutes=30 * half) for half in range(-4, 52)]
    walls = {moment.astimezone(zone): moment for moment in sorted(moments)}
    return {wall.replace(tzinfo=None): moment for wall, moment in walls.items()
            if wall.replace(fold=0).utcoffset() == wall.replace(fold=1).utcoffset()}


def compare_with_zoneinfo(store, folder, names):
    chance, rows, meant = random.Random(1), [], {}
    for name in names:
        with open(folder / name, "rb") as file:
            times = clear_wall_times(zoneinfo.ZoneInfo.from_file(file), chance)
        for wall, moment in times.items():
            meant[f"{name} {wall}"] = f"{moment:%F %T}Z"
            rows.append(f"{wall},{name},{name} {wall}\n")
    text = read(store, "time,timezone,id\n" + "".join(rows), keys="id", skip_checks="far_time")
    assert dict(zip(column(text, 1), column(text, 0))) == meant


@pytest.mark.parametrize("size", ["fat", "slim"])
def test_every_zone_agrees_with_zoneinfo(store, tmp_path, monkeypatch, size):
    zic = shutil.which("zic", path="/usr/sbin:/usr/bin") or pytest.skip("needs zic")
    subprocess.run([zic, "-b", size, "-d", tmp_path / size, DATABASE / "tzdata.zi"], check=True)
    monkeypatch.setenv("TZDIR", str(tmp_path / size))
    names = [line.split()[1] for line in (DATABASE / "tzdata.zi").read_text().splitlines()
             if line.startswith("Z ") and "/" in line.split()[1]]
    compare_with_zoneinfo(store, tmp_path / size, names if size == "slim" else ODD_ZONES)


@pytest.fixture
def lose_zone(tmp_path, monkeypatch):
    def lose(*kept):
        for name in kept:
            (tmp_path / "tz" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(DATABASE / name, tmp_path / "tz" / name)
        monkeypatch.setenv("TZDIR", str(tmp_path / "tz"))
    return lose


def test_an_old_name_is_found_by_the_databases_index(store, lose_zone):
    lose_zone("America/New_York", "tzdata.zi")
    assert "16:00:00Z" in read(store, "time,x\n2024-07-01 12:00,1\n", timezone="US/Eastern")


@pytest.mark.parametrize("zone", ["America/Chicago", "Pacific/Auckland"])
@pytest.mark.parametrize("clock", ["", " 12:00"])
def test_a_lost_zone_does_not_lock_its_dataset(store, lose_zone, zone, clock):
    before = read(store, f"time,x\n2024-01-01{clock},1\n2024-07-01{clock},2\n", timezone=zone)
    lose_zone("Europe/Berlin")
    assert store.read("d/latest/data.csv") == before
    store.run("check")
    later = f"time,x\n2024-07-02{clock},3\n"
    assert f"{zone} is not in" in refusal(store, later)
    assert zone in store.run("cat", "d/latest/range/2024-07/data.csv", status=1).stderr
    assert read(store, later, timezone="Europe/Berlin").startswith(before)
    store.run("check")
