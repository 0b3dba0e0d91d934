"""Real files from many producers, against their recorded readings."""

import csv
import io
import json
import math

import pytest


def options(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def rows_of(store, dataset):
    return list(csv.DictReader(io.StringIO(store.read(f"{dataset}/latest/data.csv"), newline="")))


def check_reading(rows, expected):
    times = [next(iter(row.values())) for row in rows]
    if expected["name"] == "noaa_tides.csv":  # its reading may omit what "Time (GMT)" says
        expected = expected | {end: expected[end].removesuffix("Z") + "Z"
                               for end in ("first_time", "last_time")}
    found = {"rows": len(rows), "first_time": times[0], "last_time": times[-1]}
    assert found == {key: expected[key] for key in found}, expected["name"]
    if check := expected["check"]:
        values = [float(row[check["column"]]) for row in rows if row[check["column"]]]
        assert len(values) == check["count"], expected["name"]
        assert math.fsum(values) == pytest.approx(check["sum"]), expected["name"]


@pytest.mark.parametrize("zone, locale", [("UTC", "C"), ("Pacific/Auckland", "de_DE.UTF-8")])
def test_each_file_is_read_right_or_refused(store, samples, monkeypatch, zone, locale):
    monkeypatch.setenv("TZ", zone)
    monkeypatch.setenv("LC_ALL", locale)
    for expected in json.loads((samples / "files/expected.json").read_text(encoding="utf-8")):
        name, settings = expected["name"], expected["settings"]
        path = samples / "files" / name
        status = 0 if expected["automatic"] else 1 if settings is None else None
        done = store.run("import", name, path, status=status)
        if done.returncode == 0:
            check_reading(rows_of(store, name), expected)
        else:
            assert f"{name}:" in done.stderr
        if settings:
            store.run("import", "set " + name, path, *options(settings))
            check_reading(rows_of(store, "set " + name), expected)


def test_year_month_day_and_hour_are_joined(store, samples):
    store.run("import", "air", samples / "large/beijing_pm25.csv")
    rows = rows_of(store, "air")
    assert (len(rows), rows[-1]["time"], rows[0]["pm2.5"]) == (43824, "2014-12-31 23:00:00", "")


def test_csv_spectrum(store, samples):
    for path in (samples / "csv-spectrum/csvs").iterdir():
        expected = json.loads((samples / f"csv-spectrum/json/{path.stem}.json").read_bytes())
        key = next(iter(expected[0]))
        store.run("import", path.stem, path, *options({"time": "none", "keys": key}))
        assert rows_of(store, path.stem) == sorted(expected, key=lambda row: row[key]), path.name


def test_a_history_with_broken_snapshots_is_mirrored(store, samples):
    folder = samples / "histories/co2-mauna-loa"
    for version in json.loads((folder / "versions.json").read_bytes()):
        path = folder / version["file"]
        lines = list(csv.reader(path.read_text().splitlines()))
        command = ["import", "co2", path, "--mode", "replace"]
        if len(lines) == 1:
            assert "no rows" in store.run(*command, status=1).stderr
            continue
        if len(lines[1]) != len(lines[0]):
            assert f"{path.name}:2: expected 6 fields" in store.run(*command, status=1).stderr
            command += options({"names": "Date,Decimal Date,Average,Adjusted,Days,Spread,Error"})
        store.run(*command)
        average = lines[0].index("Average")
        assert ([float(row["Average"]) for row in rows_of(store, "co2")]
                == [float(line[average]) for line in lines[1:]]), path.name
