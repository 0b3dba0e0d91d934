"""A feed can go on in any store that has the dataset, without undoing a correction."""

import pytest
from mounted import table
from syncing import latest, sync

pytestmark = pytest.mark.usefixtures("home")

CORRECTION = table(3, 1, value=77)


@pytest.fixture
def feed(tmp_path):
    """feed(store, count) imports a logger's file that has grown to so many rows."""
    def send(store, count, first=0):
        (tmp_path / "gauge 100%.csv").write_text(table(first, count))
        store.run("import", "demand", tmp_path / "gauge 100%.csv")
    return send


def is_corrected(store, rows):
    lines = latest(store).splitlines()
    return CORRECTION.splitlines()[1] in lines and len(lines) == rows + 1


@pytest.fixture
def server(stores, share, feed):
    store = stores("server")
    feed(store, 10)
    feed(store, 20)
    store.put("demand", CORRECTION)
    sync(store, share)
    return store


def test_a_restore_knows_a_grown_file_also_by_way_of_another_remote(
        server, stores, share, feed, tmp_path):
    laptop, restored = stores("laptop"), stores("restored")
    sync(laptop, share)
    assert sync(laptop, share)["bytes_sent"] == 0
    sync(laptop, tmp_path / "offsite")
    sync(restored, tmp_path / "offsite", "--down")
    for count in (20, 30):
        feed(restored, count)
        assert is_corrected(restored, count)


def test_a_feed_moves_to_another_store_and_back(server, stores, share, feed):
    spare = stores("spare")
    sync(spare, share)
    feed(spare, 30)
    spare.put("demand", table(25, 1, value=88))
    sync(spare, share)
    sync(server, share)
    before = latest(server)
    feed(server, 40)
    assert is_corrected(server, 40) and latest(server).startswith(before)


def test_another_machines_file_of_the_same_name_changes_nothing(server, stores, share, feed):
    laptop = stores("laptop")
    sync(laptop, share)
    feed(laptop, 50, first=100)
    sync(laptop, share)
    sync(server, share)
    feed(server, 30)
    assert is_corrected(server, 80)


def test_a_file_from_before_a_revert_applies_whole_after_a_restore(server, stores, share, feed):
    server.run("revert", "demand", "1")
    sync(server, share)
    restored = stores("restored")
    sync(restored, share)
    feed(restored, 30)
    assert latest(restored) == table(0, 30)


def test_a_conflict_in_one_store_is_no_revert_to_the_others(server, stores, share, feed):
    laptop = stores("laptop")
    sync(laptop, share)
    laptop.put("demand", table(5, 1, value=91))
    server.put("demand", table(5, 1, value=92))
    sync(server, share)
    sync(laptop, share, "--merge", status=1)
    laptop.put("demand", table(100, 1))
    sync(laptop, share, status=1)
    sync(server, share)
    feed(server, 30)
    assert is_corrected(server, 31)


def test_a_revert_that_came_by_two_remotes_counts_once(server, stores, share, feed, tmp_path):
    laptop, offsite = stores("laptop"), tmp_path / "offsite"
    server.run("revert", "demand", "2")
    feed(server, 25)
    server.put("demand", CORRECTION, "--force")
    for store, place in [(server, share), (server, offsite), (laptop, share), (laptop, offsite)]:
        sync(store, place)
    laptop.put("demand", table(100, 1))
    sync(laptop, offsite)
    sync(server, offsite)
    feed(server, 30)
    assert is_corrected(server, 31)


def test_a_receipt_travels_once(server, share, tmp_path):
    for index in range(20):
        (tmp_path / f"{index}.csv").write_text(table(100 + index, 1))
    server.run("import", "demand", *(tmp_path / f"{index}.csv" for index in range(20)))
    sync(server, share)
    server.put("demand", table(200, 1))
    sync(server, share)
    *_, many, none = sorted(share.glob("datasets/*/*"))
    assert many.read_bytes().count(b"receipt/") == 20 and b"receipt/" not in none.read_bytes()


def test_a_feed_goes_on_during_a_conflict(server, stores, share, feed):
    laptop = stores("laptop")
    sync(laptop, share)
    laptop.put("demand", table(5, 1, value=91))
    sync(laptop, share)
    server.put("demand", table(5, 1, value=92))
    feed(server, 25)
    sync(server, share, "--merge", status=1)
    feed(server, 30)
    sync(server, share, "--merge", status=1)
    assert is_corrected(server, 25)

    # Elsewhere, the rows that are only in the branch do not count as applied.
    sync(laptop, share)
    feed(laptop, 30)
    assert is_corrected(laptop, 30)

    server.run("merge", "demand", "demand-unsent-4", "--ours")
    assert latest(server) == latest(laptop)
