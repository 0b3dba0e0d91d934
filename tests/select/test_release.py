"""release/ takes each row from the version that first had it, or that was the newest at its cutoff.

The model keeps every version's data.csv, and picks each row from those.
"""

import csv
import json
import os
import random
from datetime import datetime, timedelta

import pytest
from reading import SEED, Reader

LAGS = {"0s": timedelta(0), "2d": timedelta(days=2), "-1d": timedelta(days=-1),
        "90m": timedelta(minutes=90), "5w": timedelta(weeks=5)}


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


def filled(row):
    return {name: cell for name, cell in row.items() if cell}


def rows_of(store, path):
    return [filled(row) for row in csv.DictReader(store.read(path).splitlines())]


class Model:
    def __init__(self, store, time, keys):
        self.store, self.time, self.keys = store, time, keys
        self.versions = []

    def note(self, at):
        rows, repeats = {}, {}
        for row in rows_of(self.store, "d/latest/data.csv"):
            key = datetime.fromisoformat(row[self.time]), *(row[key] for key in self.keys)
            repeats[key] = repeats.get(key, -1) + 1
            rows[*key, repeats[key]] = row
        self.versions.append((at, rows))

    def release(self, name, count=None):
        versions, found = self.versions[:count], {}
        for (start, rows), (end, _) in zip(versions, [*versions[1:], (datetime.max, None)]):
            for key, row in rows.items():
                if name == "first" or start <= key[0] + LAGS[name] < end:
                    found.setdefault(key, row)
        return [found[key] for key in sorted(found)]


def random_history(store, chance, sites, hours, repeats):
    """Appends, forecasts, corrections, deletions and new columns, a few hours or days apart."""
    keys = ["site"] if len(sites) > 1 else []
    model, start, now = Model(store, "time", keys), datetime(2020, 1, 1), hours
    settings = [f"--set=keys={'site' if keys else 'none'}", "--set=duplicates=keep", "--force"]
    for step in range(14):
        kind = chance.choice(["append"] * 3 + ["revise"] * 3 + ["delete", "column", "site"])
        span = range(now - chance.choice([3, 80]), now + chance.choice([1, 60]))
        if not step or kind == "site":
            span = range(now)
        elif kind != "append":
            span = chance.sample(range(now + 30), 25)
        mode = {"delete": "delete", "column": "merge"}.get(kind, "update") if step else "update"
        chosen = [chance.choice(sites)] if step and kind == "site" else sites[:-1] or sites
        extra = f",c{step}" if mode == "merge" else ""
        text = f"time,site,a{extra}\n" + "".join(
            f"{start + timedelta(hours=hour)},{site},{chance.randrange(9)}{extra and ',1.50'}\n"
            for hour in span for site in chosen
            for _ in range(chance.randint(1, repeats) if mode == "update" else 1))
        at = start + timedelta(hours=now)
        result = store.put("d", text, "--mode", mode, "--at", at.isoformat(), *settings,
                           status=None)
        if result["result"] == "committed":
            model.note(at)
        now += chance.choice([0, 1, 30, 200])
    assert len(model.versions) > 8
    return model


@pytest.mark.parametrize("seed", range(int(os.environ.get("SERIESFS_SEEDS", 1))))
@pytest.mark.parametrize("sites, hours, repeats", [("A", 18_000, 1), ("ABCDEFG", 2000, 1),
                                                   ("ABC", 300, 3)])
def test_releases_are_those_of_the_model(store, seed, sites, hours, repeats):
    chance = random.Random(f"{SEED} {seed} {sites}")
    model = random_history(store, chance, sites, hours, repeats)
    for name in ["first", *LAGS]:
        assert rows_of(store, f"d/latest/release/{name}/data.csv") == model.release(name), name
    for name in ("first", "2d"):
        count = chance.randint(2, len(model.versions))
        rows, path = model.release(name, count), f"d/versions/{count}/release/{name}"
        cut = chance.choice(rows)["time"]
        assert rows_of(store, f"{path}/range/{cut}../where/a/3/where/site/A/data.csv") == [
            row for row in rows if row["time"] >= cut and (row["site"], row["a"]) == ("A", "3")]
        assert rows_of(store, f"{path}/where/site/A/tail/40/data.csv") == [
            row for row in rows if row["site"] == "A"][-40:]
        assert int(rows_of(store, f"{path}/columns.csv")[0]["count"]) == len(rows)
        assert sum(int(row["a"]) for row in rows_of(store, f"{path}/every/1mo/agg/sum/data.csv")
                   ) == sum(int(row["a"]) for row in rows)


def test_a_release_too_large_to_merge_at_once(store):
    def text(numbers, value):
        return "time,site,note\n" + "".join(
            f"{2000 + number // 100}-01-01,S{number % 100:02},{value * 10_000}{number}\n"
            for number in numbers)

    settings = ["--set=keys=site", "--set=text=note", "--force"]
    store.put("d", text(range(0, 3000, 2), "a"), *settings)
    store.put("d", text(range(3000), "b"), *settings)
    assert [row["note"][9999:]
            for row in rows_of(store, "d/latest/release/first/data.csv")] == [
        f"{'ab'[number % 2]}{number}" for number in range(3000)]


def test_days_and_months_follow_the_clocks(store):
    def known(row, at, lag):
        name = f"{row} {at}"
        store.put(name, f"time,a\n{row},1\n", "--set", "timezone=Europe/Berlin", "--at", at)
        return bool(rows_of(store, f"{name}/latest/release/{lag}/data.csv"))

    assert known("2024-03-31 12:00", "2024-03-30T12:00+01:00", "-1d")
    assert not known("2024-03-31 12:00", "2024-03-30T12:00:01+01:00", "-1d")
    assert not known("2024-03-31 12:00", "2024-03-30T11:30+01:00", "-24h")
    assert known("2024-03-01", "2024-04-01T00:00+02:00", "1mo")
    assert not known("2024-03-01", "2024-04-01T00:01+02:00", "1mo")
    assert known("2024-01-31", "2024-02-29T12:00", "1mo")
    assert not known("2024-01-31", "2024-03-01T00:00+01:00", "1mo")
    assert not known("2024-10-27 02:10+01:00", "2024-10-26T02:30+02:00", "-1d")
    assert known("2024-01-01", "2024-06-01", "1000000y")
    assert not known("2024-01-01", "2020-06-01", "-1000000y")


def test_columns_that_came_went_or_changed_type(reader):
    reader.put("time,a,old\n2024-01-01,low,7\n", "--at", "2024-01-01")
    reader.put("time,a,new\n2024-01-01,1,8\n2024-01-02 06:00,2,9\n", "--mode", "replace",
               "--at", "2024-01-02")
    for name in ("first", "0s"):
        assert reader.lines(f"release/{name}/data.csv") == [
            "time,a,new,old", "2024-01-01 00:00:00,low,,7", "2024-01-02 06:00:00,2,9,"]
    assert reader.bytes("release/first/data.parquet").startswith(b"PAR1")


def test_a_zone_or_keys_that_were_set_later(reader):
    reader.put("time,site,a\n2024-01-01 12:00,A,1\n", "--at", "2024-01-02")
    reader.put("time,site,a\n2024-01-01 12:00,A,2\n2024-01-02 12:00,A,3\n", "--at", "2024-01-03")
    (reader.mount / "d/dataset.ini").write_text("timezone = Europe/Berlin\n")
    for name in ("first", "1d"):
        assert reader.lines(f"release/{name}/data.csv")[1:] == ["2024-01-01 11:00:00Z,A,1",
                                                                "2024-01-02 11:00:00Z,A,3"]
    (reader.mount / "d/dataset.ini").write_text("timezone = Europe/Berlin\nkeys = site\n")
    assert "range/2024-01-01T11:00:01Z../" in reader.refusal("release/first/data.csv")
    assert reader.lines("release/first/range/2024-01-01T11:00:01Z../data.csv")[1:] == [
        "2024-01-02 11:00:00Z,A,3"]


def test_a_pruned_version_is_not_made_up_for_by_a_later_one(reader):
    for day in (1, 2, 3, 4):
        reader.put(f"time,a\n2024-01-01,{day}\n2024-01-0{day + 1},{day}\n",
                   "--at", f"2024-01-0{day}")
    assert reader.lines("release/first/data.csv")[1] == "2024-01-01,1"
    reader.store.run("prune", "d", "--keep", 2)
    assert "versions 1-2 were pruned" in reader.refusal("release/first/data.csv")
    assert reader.lines("release/first/range/2024-01-05../data.csv")[1:] == ["2024-01-05,4"]
    assert "range/2024-01-04../" in reader.refusal("release/-1d/data.csv")
    assert reader.lines("release/-1d/range/2024-01-04../data.csv")[1:] == ["2024-01-04,3",
                                                                           "2024-01-05,4"]


def test_a_reference_table_has_first_releases_and_bad_paths_are_explained(reader):
    reader.put("id,a\nx,1\n", "--set", "time=none", "--set", "keys=id")
    reader.put("id,a\nx,2\nw,3\n")
    assert reader.lines("release/first/data.csv") == ["id,a", "w,3", "x,1"]
    assert "no time column" in reader.refusal("release/1d/data.csv")
    assert "not for history.csv" in reader.refusal("release/first/history.csv")
    assert "only once" in reader.refusal("release/first/release/first/data.csv")
    for word in ("last", "-", "1", "0", "--1d", "1.5d"):
        assert "neither first nor" in reader.refusal(f"release/{word}/data.csv")


@pytest.mark.parametrize("name, time, keys", [
    ("italy-covid-regions", "data", ["denominazione_regione"]), ("co2-mauna-loa", "Date", [])])
def test_dated_snapshots(samples, store, name, time, keys):
    folder = samples / "histories" / name
    model = Model(store, time, keys)
    for snapshot in json.loads((folder / "versions.json").read_text())[name.startswith("co2"):]:
        done = store.run("import", "d", folder / snapshot["file"], "--mode", "replace", "--force",
                         "--json", "--at", snapshot["date"], f"--set=time={time}",
                         f"--set=keys={','.join(keys) or 'none'}", status=None)
        if json.loads(done.stdout)["result"] == "committed":
            model.note(datetime.fromisoformat(snapshot["date"]))
    assert len(model.versions) > 10
    assert model.release("first") != list(model.versions[-1][1].values())
    for release in ["first", *LAGS]:
        assert rows_of(store, f"d/latest/release/{release}/data.csv") == model.release(release)
