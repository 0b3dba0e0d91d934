"""Tags, settings and applied files, where both sides have been at work."""

import pytest
from conftest import Folder
from mounted import rows, table
from syncing import contents, history, latest, sync, tags


def test_a_setting_outlasts_a_version_that_both_sides_made_alike(stores, share):
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 5), "--at", "2024-01-01")
    sync(a, share)
    sync(b, share)
    a.put("demand", table(5, 5), "--at", "2024-02-01", "--set", "description=Load")
    b.put("demand", table(5, 5), "--at", "2024-02-01")
    for store in (a, b, a):
        sync(store, share)
    assert history(a, "demand") == history(b, "demand")
    assert all("description = Load" in store.read("demand/dataset.ini") for store in (a, b))


def test_fetched_settings_never_contradict_the_rows(stores, share, mounter, tmp_path):
    a, b = stores("a"), stores("b")
    demand = Folder(mounter(a, tmp_path / "data"))
    sync(a, share)
    sync(b, share)
    (demand / "dataset.ini").write_text("[dataset]\nkeys = site\n")
    b.put("demand", "time,site,meter,load\n2024-03-01,x,m,1\n", "--set", "keys=meter")
    for store in (a, b, a):
        sync(store, share)
    assert all("keys = meter\n" in store.read("demand/dataset.ini") for store in (a, b))


def test_unsent_tags_and_settings_outlast_a_merge_after_a_prune(stores, share):
    a, b = stores("a"), stores("b")
    for first in (0, 5):
        a.put("demand", table(first, 5))
    a.run("tag", "demand@1", "draft")
    sync(a, share)
    sync(b, share)
    a.put("demand", table(10, 5), "--set", "description=Theirs")
    sync(a, share)
    b.run("tag", "demand", "draft", "--delete")
    b.run("tag", "demand@1", "audited")
    b.put("demand", table(15, 5), "--set", "description=Mine", "--set", "expect=1h")
    b.run("tag", "demand@3", "trial")
    b.run("prune", "demand", "--keep", "1")
    sync(b, share, "--merge")
    sync(a, share)
    assert list(history(b, "demand")) == [1, 3, 4]
    for store in (a, b):
        settings = store.read("demand/dataset.ini")
        assert "description = Theirs" in settings and "expect = 1h" in settings
        assert tags(store, "demand") == {"audited": 1}


def test_a_conflict_elsewhere_lets_no_old_row_apply_again(stores, share, tmp_path):
    a, b, feed = stores("a"), stores("b"), tmp_path / "feed.csv"
    for count in (5, 10):
        feed.write_text(table(0, count))
        a.run("import", "demand", feed)
    sync(a, share)
    sync(b, share)
    a.put("demand", table(0, 1, value=7))
    b.put("demand", table(0, 1, value=8))
    sync(a, share)
    sync(b, share, "--merge", status=1)
    b.run("merge", "demand", "demand-unsent-3", "--theirs")
    sync(b, share)
    sync(a, share)
    feed.write_text(table(0, 15))
    a.run("import", "demand", feed)
    assert latest(a) == table(0, 1, value=8) + rows(1, 14)


@pytest.mark.parametrize("prunes", [False, True])
def test_a_tag_that_was_moved_to_an_unsent_version_stays_where_the_others_have_it(
        stores, share, prunes):
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 5))
    a.run("tag", "demand@1", "final")
    sync(a, share)
    sync(b, share)
    a.put("demand", table(5, 5))
    sync(a, share)
    b.put("demand", table(10, 5))
    b.run("tag", "demand", "final", "--delete")
    b.run("tag", "demand@2", "final")
    if prunes:
        b.run("prune", "demand", "--keep", "1")
    sync(b, share, "--merge")
    sync(a, share)
    assert tags(a, "demand") == tags(b, "demand") == {"final": 1}
    assert tags(b, "demand-unsent-2") == {"final": 2}


def test_a_feed_goes_on_after_a_merge_after_a_prune(stores, share, tmp_path):
    a, b, feed = stores("a"), stores("b"), tmp_path / "feed.csv"

    def grow(count):
        feed.write_text(table(0, count))
        b.run("import", "demand", feed)

    grow(3)
    grow(4)
    b.run("revert", "demand", "1")
    grow(5)
    sync(b, share)
    sync(a, share)
    a.put("demand", table(100, 1))
    sync(a, share)
    grow(10)
    b.put("demand", table(7, 1, value=8))
    b.run("prune", "demand", "--keep", "1")
    sync(b, share, "--merge")
    grow(15)
    assert latest(b) == table(0, 7) + rows(7, 1, value=8) + rows(8, 7) + rows(100, 1)
    b.run("check")


def test_a_file_name_that_is_not_utf_8_travels(stores, share, tmp_path):
    a, b, feed = stores("a"), stores("b"), tmp_path / "m\udce5ler.csv"
    feed.write_text(table(0, 5))
    a.run("import", "demand", feed, "--json")
    sync(a, share)
    sync(b, share)
    assert contents(b) == contents(a)
