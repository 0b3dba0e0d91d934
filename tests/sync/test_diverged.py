"""Both sides have new versions."""

import json
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest
from conftest import PATIENCE_SECONDS, Folder
from mounted import rows, table
from syncing import contents, datasets, history, latest, sync, tags

SEEDS = int(os.environ.get("SERIESFS_SEEDS", 2))


@pytest.fixture
def diverged(stores, share):
    """The remote has a's version 2, and b has a version 2 and 3 of its own."""
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 100))
    sync(a, share)
    sync(b, share)
    a.put("demand", table(100, 10))
    sync(a, share)
    b.put("demand", table(110, 5), "-m", "mine")
    b.put("demand", table(115, 5))
    return a, b


def test_it_is_left_alone_and_the_others_are_synced(diverged, share):
    a, b = diverged
    b.put("wind", table(0, 1))
    before = contents(b)
    for option in ([], ["--up"], ["--down"], ["--dry-run"]):
        refusal = sync(b, share, *option, status=1)
        assert [(each["dataset"], each["error"]) for each in refusal["problems"]] == [
            ("demand", "conflict")]
    assert "would move" in b.run("sync", share, "--merge", "--dry-run").stdout
    assert contents(b) == before
    sync(a, share)
    assert datasets(a) == ["demand", "wind"]


def test_a_merge_keeps_the_synced_numbers_and_the_unsent_versions(diverged, share):
    a, b = diverged
    b.run("tag", "demand@1", "first")
    result, = sync(b, share, "--merge")["datasets"]
    assert (result["branch"], result["merged"]) == ("demand-unsent-2", 3)
    sync(a, share)
    assert history(a, "demand") == history(b, "demand") and datasets(a) == ["demand"]
    assert latest(a) == table(0, 120) and tags(a, "demand") == {"first": 1}
    assert b.read("demand/versions/2/data.csv") == table(0, 110)
    assert b.read("demand-unsent-2/versions/2/data.csv") == table(0, 100) + rows(110, 5)
    assert "mine" in a.read("demand/log.csv")
    assert sync(b, share)["bytes_sent"] == 0
    b.run("check")


def test_no_reader_of_a_mount_gets_stale_rows_and_no_writer_loses_any(
        diverged, share, mounter, tmp_path):
    demand = Folder(mounter(diverged[1], tmp_path / "data"))
    mine = table(0, 100) + rows(110, 5)
    assert (demand / "versions/2/data.csv").read_text() == mine
    assert (demand / "versions/2/changes.csv").read_text().count("\n") == 6
    with open(demand / "versions/2/data.csv") as reader:
        with open(demand.updates / "slow.csv", "w") as writer:
            writer.write(table(120, 1))
            writer.flush()
            sync(diverged[1], share, "--merge")
        assert reader.read() == mine
    assert (demand / "versions/2/data.csv").read_text() == table(0, 110)
    assert (demand / "versions/2/changes.csv").read_text().count("\n") == 11
    assert "demand-unsent-2" in sync(diverged[1], share, status=1)["message"]
    sync(diverged[1], share, "--merge")
    assert demand.latest() == table(0, 121)


@pytest.mark.parametrize("which", [["demand"], []])
def test_whoever_follows_the_log_stays_with_the_dataset(diverged, share, which):
    b = diverged[1]
    b.run("alter", "demand", "--set", "expect=1h")
    command = ["timeout", str(PATIENCE_SECONDS), b.program.path, "log", b, *which, "--follow",
               "--json", "--since", "2000-01-01"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as log:
        entries = map(json.loads, log.stdout)
        assert [entry["version"] for entry in islice(entries, 3)] == [1, 2, 3] and next(entries)
        sync(b, share, "--merge")
        later = [(entry["dataset"], entry["version"]) for entry in islice(entries, 2)]
        log.terminate()
    assert later == [("demand", 2), ("demand", 3)]
    assert "expect = 1h" in b.read("demand/dataset.ini")
    assert "expect = 1h" not in b.read("demand-unsent-2/dataset.ini")


def test_a_conflict_is_reported_until_it_is_settled(diverged, share):
    a, b = diverged
    b.put("demand", table(100, 1, value=5))
    for _ in range(2):
        problem, = sync(b, share, "--merge", status=1)["problems"]
        assert problem["error"] == "conflict" and problem["problems"]
    assert history(b, "demand") == history(a, "demand")
    b.run("merge", "demand", "demand-unsent-2", "--theirs")
    sync(b, share)
    sync(a, share)
    assert latest(a) == table(0, 100) + rows(100, 1, value=5) + rows(101, 19)


def test_a_merge_works_after_the_common_version_was_pruned(diverged, share):
    a, b = diverged
    b.run("prune", "demand", "--keep", "1")
    sync(b, share, "--merge")
    sync(a, share)
    assert latest(a) == latest(b) == table(0, 120) and list(history(b, "demand")) == [2, 3]
    b.run("check")


def test_both_sides_may_have_made_the_first_version(stores, share, mounter, tmp_path):
    a, b = stores("a"), stores("b")
    Folder(mounter(a, tmp_path / "data"))
    sync(a, share)
    sync(b, share)
    a.put("demand", table(0, 5))
    b.put("demand", table(5, 5))
    sync(a, share)
    sync(b, share, "--merge")
    assert latest(b) == table(0, 10)


def test_a_version_that_another_remote_has_is_never_moved(diverged, share, tmp_path):
    b = diverged[1]
    sync(b, tmp_path / "second")
    before = contents(b)
    assert "two remotes" in sync(b, share, "--merge", status=1)["message"]
    assert contents(b) == before


def test_eight_stores_race_and_no_row_is_lost(stores, remote):
    racers, rounds = [stores(f"s{i}") for i in range(8)], SEEDS
    racers[0].put("demand", table(0, 10))
    sync(racers[0], remote)

    def race(index):
        sync(racers[index], remote)
        for turn in range(rounds):
            racers[index].put("demand", table(10 + 10 * (8 * turn + index), 10))
            sync(racers[index], remote, "--merge")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(race, range(8)))
    for store in racers:
        sync(store, remote)
        assert history(store, "demand") == history(racers[0], "demand")
        assert latest(store) == table(0, 10 + 80 * rounds)
        assert len(datasets(store)) <= 1 + rounds
    assert len(history(racers[0], "demand")) == 1 + 8 * rounds
    racers[-1].run("check")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_version_reads_the_same_in_every_store_whatever_each_prunes(stores, share, seed):
    """Each writes in turn, so that nothing diverges."""
    dice, team, expected = random.Random(seed), [stores(name) for name in "abc"], {}

    def cells(first, count, columns):
        return f"time,{','.join(columns)}\n" + "".join(
            f"{line[:19]}{''.join(f',{dice.randrange(10, 99)}' for _ in columns)}\n"
            for line in rows(first, count).splitlines())

    def change(store):
        columns = latest(store).split("\n", 1)[0].split(",")[1:]
        kept, at = sorted(history(store, "demand")), dice.randrange(60)
        kind = dice.choice(["update"] * 4 + ["delete"] * 3 + ["prune"] * 2
                           + ["revert", "revert", "column", "retract"])
        if kind == "update":
            for first in dice.sample([*range(60), *range(9000, 9010)], dice.choice([1, 1, 5])):
                store.put("demand", cells(first, 3, columns), "--force")
                expected[max(history(store, "demand"))] = latest(store)
        elif kind == "delete":
            store.put("demand", "time\n" + rows(at, 1)[:19], "--mode", "delete", "--force")
        elif kind == "prune":
            store.run("prune", "demand", "--keep", dice.randint(1, 2))
        elif kind == "column" and len(columns) > 1:
            store.run("alter", "demand", "--drop", dice.choice(columns))
        elif kind != "column":
            store.run(kind, "demand", dice.choice(kept), status=None)
        expected.setdefault(max(history(store, "demand")), latest(store))

    team[0].put("demand", cells(0, 9000, "xyz"))
    expected[1] = latest(team[0])
    sync(team[0], share)
    for _ in range(12):
        store = dice.choice(team)
        sync(store, share)
        assert latest(store) == expected[max(expected)]
        for _ in range(dice.randint(1, 3)):
            change(store)
        sync(store, share)
    for store in [*team, stores("new")]:
        sync(store, share)
        store.run("check")
        for number in history(store, "demand"):
            assert store.read(f"demand/versions/{number}/data.csv") == expected[number]
