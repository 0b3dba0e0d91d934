"""What one sync does, and what it leaves alone."""

import os
import shutil
import subprocess

import pytest
from conftest import ROOT, Folder
from mounted import HEADER, noise, rows, table
from syncing import ask, contents, datasets, history, latest, sync, tags

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def pair(stores, share):
    """Two stores that share two versions of demand."""
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 100))
    a.put("demand", table(100, 10))
    sync(a, share)
    sync(b, share)
    return a, b


def test_a_restore_has_every_version_tag_setting_log_line_and_origin(stores, remote):
    a, b = stores("a"), stores("b")
    a.put("demand", noise(1), "--set", "description=Load in kW", "-m", "first")
    a.put("demand", table(30_000, 100))
    a.put("demand", table(5, 3, value=7))
    a.put("demand", HEADER + "never,1\n", status=1)
    a.run("retract", "demand", "3")
    a.run("tag", "demand@2", "final")
    a.run("clone", "demand@2", "trial")
    a.put("trial", table(9, 1, value=5))
    first = sync(a, remote)
    assert first["datasets"][0]["sent"] == {"versions": 4, "first": 1, "last": 4}
    fetched = sync(b, remote, "--down")
    assert contents(b) == contents(a)
    for sql in ("SELECT uuid, origin, origin_version, origin_hash FROM identities ORDER BY uuid",
                "SELECT version, made, head FROM retractions", "SELECT count(*) FROM chunks"):
        assert ask(b, sql) == ask(a, sql)
    assert fetched["bytes_fetched"] < 1.1 * first["bytes_sent"]
    b.run("check")
    b.run("merge", "demand", "trial")
    assert rows(9, 1, value=5) in latest(b)


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_the_stores_of_each_format_travel(stores, share, name):
    a, b, twin = stores("a"), stores("b"), stores("twin")
    for copy in (a, twin):
        shutil.copytree(ROOT / "tests/stores" / name, copy)
    sync(a, share)
    sync(b, share)
    b.run("check")
    assert contents(b) == contents(a)
    assert sync(twin, share)["bytes_sent"] == 0


def test_a_dry_run_leaves_a_store_of_format_1_as_it_is(stores, share):
    old, twin = stores("old"), stores("twin")
    for copy in (old, twin):
        shutil.copytree(ROOT / "tests/stores/format-1", copy)
    before = (old.path / "store.db").read_bytes()
    assert "load: would send versions 1-7\n" in old.run("sync", share, "--dry-run").stdout
    assert not share.exists()
    twin.put("days", "day,rain\n1869-02-14,2\n")
    sync(twin, share)
    others = len(datasets(twin)) - 1
    assert old.run("sync", share, "--dry-run", "--merge").stdout == (
        f"days: would fetch version 2\n{others} datasets unchanged\n")
    assert (old.path / "store.db").read_bytes() == before


def test_an_append_moves_little_and_nothing_moves_twice(stores, share):
    a, b = stores("a"), stores("b")
    a.put("demand", noise(1))
    sync(a, share)
    sync(b, share)
    for step in range(10):
        a.put("demand", table(30_000 + 100 * step, 100))
        assert sync(a, share)["bytes_sent"] < 4000
        assert sync(b, share)["bytes_fetched"] < 4000
    for store in (a, b):
        idle = sync(store, share)
        assert (idle["requests"], idle["bytes_sent"]) == (5, 0)
    b.run("clone", "demand", "trial")
    b.run("revert", "demand", "1")
    assert sync(b, share)["bytes_sent"] < 4000
    assert sync(a, share)["bytes_fetched"] < 4000
    assert contents(a) == contents(b)


def test_halves_names_and_dry_runs(pair, stores, share):
    a, b = pair
    a.put("demand", table(110, 1))
    a.put("prices", table(0, 1))
    b.put("wind", table(0, 1))
    assert a.run("sync", share, "--dry-run").stdout == (
        "demand: would send version 3\nprices: would send version 1\n")
    assert a.run("sync", share, "demand").stdout == "demand: sent version 3\n"
    assert "wind: sent version 1" in b.run("sync", share, "--up").stdout
    assert len(history(b, "demand")) == 2
    assert "wind: fetched version 1" in a.run("sync", share, "--down").stdout
    assert "would fetch versions 1-3" in stores("new").run("sync", share, "--dry-run").stdout
    assert not stores("new").path.exists()
    sync(b, share)
    assert datasets(b) == ["demand", "wind"] and latest(b) == latest(a)
    assert sync(b, share, "nothing", status=1)["error"] == "not_found"
    assert sync(b, share, "--up", "--down", status=2)["error"] == "usage"


def test_only_an_empty_folder_becomes_a_remote(pair, tmp_path):
    a, b = pair
    assert sync(a, b.path, status=1)["error"] == "not_empty"
    assert sync(a, tmp_path / "unmounted", "--down", status=1)["error"] == "not_found"
    assert not (tmp_path / "unmounted").exists()


def test_swapped_arguments_make_no_store(pair, tmp_path):
    a, _ = pair
    swapped = subprocess.run([a.program.path, "sync", tmp_path / "fresh", a.path],
                             capture_output=True, text=True)
    assert "name the store first" in swapped.stderr and not (tmp_path / "fresh").exists()


def test_a_remote_can_be_named_in_sources_ini(pair, tmp_path, monkeypatch):
    (tmp_path / "sources.ini").write_text("[source office]\nurl = remote\n")
    monkeypatch.setenv("SERIESFS_SOURCES", str(tmp_path / "sources.ini"))
    assert sync(pair[0], "office")["remote"] == str(tmp_path / "remote")
    assert 'did you mean "office"' in sync(pair[0], "ofice", status=1)["message"].lower()


def test_a_mount_shows_fetched_versions_at_once(pair, share, mounter, tmp_path):
    a, b = pair
    demand = Folder(mounter(b, tmp_path / "data"))
    assert demand.latest() == table(0, 110)
    a.put("demand", table(110, 5))
    sync(a, share)
    b.program("sync", tmp_path / "data", share)
    assert (demand.latest(), demand.versions()) == (table(0, 115), 3)


def test_tags_settings_and_log_lines_of_both_sides_come_together(pair, share):
    a, b = pair
    a.run("tag", "demand@1", "final")
    a.put("demand", table(0, 1), "--set", "description=Load")
    b.run("tag", "demand@2", "final")
    b.run("tag", "demand@1", "first")
    b.put("demand", table(0, 1), "--set", "granularity=1m")
    sync(a, share)
    assert "the tag final was changed on both sides" in b.run("sync", share).stdout
    sync(a, share)
    assert tags(a, "demand") == tags(b, "demand") == {"final": 1, "first": 1}
    settings = a.read("demand/dataset.ini")
    assert settings == b.read("demand/dataset.ini")
    assert "description = Load" in settings and "granularity = 1m" in settings
    assert sorted(a.read("demand/log.csv").splitlines()) == sorted(
        b.read("demand/log.csv").splitlines())
    a.run("tag", "demand", "first", "--delete")
    sync(a, share)
    sync(b, share)
    assert tags(b, "demand") == {"final": 1}


def test_a_prune_or_removal_stays_local(pair, stores, share):
    a, b = pair
    a.run("prune", "demand", "--keep", "1")
    b.run("tag", "demand@1", "first")
    for store in (b, a, b, a):
        sync(store, share)
    assert (list(history(a, "demand")), tags(a, "demand")) == ([2], {})
    assert tags(b, "demand") == {"first": 1}
    a.run("remove", "demand", "--yes")
    sync(a, share)
    assert datasets(a) == []
    sync(a, share, "demand")
    assert contents(a) == contents(b)


def test_what_was_erased_before_it_was_sent_never_leaves(stores, share):
    a, b = stores("a"), stores("b")
    a.put("notes", "time,note\n" + "".join(f"2024-01-{day:02},n{day}\n" for day in range(1, 29))
          + "2024-02-01,SECRET\n")
    a.put("notes", "time\n2024-02-01\n", "--mode", "delete")
    a.run("prune", "notes", "--keep", "1")
    sync(a, share)
    sync(b, share)
    assert contents(b) == contents(a)
    assert not any(b"SECRET" in file.read_bytes() for file in share.rglob("*") if file.is_file())


def test_corrections_elsewhere_bring_back_nothing_that_was_erased_here(stores, share):
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 2000))
    a.put("demand", table(7, 1, value=2))
    a.put("demand", "time\n2024-01-01 00:09\n", "--mode", "delete")
    sync(a, share)
    sync(b, share)
    b.run("prune", "demand", "--keep", "1")
    bases = ask(b, "SELECT * FROM names")
    for row in range(20, 40):  # so many that patches are merged
        a.put("demand", table(row, 1, value=2))
        if row % 7 == 4:
            sync(a, share)
            sync(b, share)
    assert ask(b, "SELECT * FROM names") == bases and latest(b) == latest(a)
    b.run("check")


def test_a_revert_elsewhere_brings_back_what_a_prune_erased_here(stores, share):
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 500))
    a.put("demand", table(7, 1, value=2))
    a.put("demand", "time\n2024-01-01 00:09\n", "--mode", "delete")
    sync(a, share)
    sync(b, share)
    b.run("prune", "demand", "--keep", "1")
    assert ask(b, "SELECT count(new_name) FROM names") != [(0,)]
    a.run("revert", "demand", "1")
    sync(a, share)
    sync(b, share)
    assert latest(b) == table(0, 500) and list(history(b, "demand")) == [3, 4]
    b.run("check")


def test_unrelated_datasets_with_one_name_are_refused_until_one_is_renamed(
        pair, stores, share, mounter, tmp_path):
    a, c = pair[0], stores("c")
    c.put("demand", table(0, 3, value=9))
    c.put("wind", table(0, 1))
    refusal = sync(c, share, "--merge", status=1)
    assert [problem["dataset"] for problem in refusal["problems"]] == ["demand"]
    assert refusal["result"] == "rejected" and refusal["bytes_sent"]
    assert [each["dataset"] for each in refusal["datasets"] if each["sent"]] == ["wind"]
    assert "unrelated" in refusal["message"] and latest(c) == table(0, 3, value=9)
    mount = mounter(c, tmp_path / "data")
    os.rename(mount / "demand", mount / "mine")
    sync(c, share)
    sync(a, share)
    assert contents(a) == contents(c)

    for old, new in [("mine", "spare"), ("demand", "mine"), ("spare", "demand")]:
        os.rename(mount / old, mount / new)
    sync(c, share)
    assert "demand: renamed from mine" in a.run("sync", share).stdout
    assert contents(a) == contents(c)


def test_two_remotes_bring_nothing_twice(pair, share, tmp_path):
    a, b = pair
    second = tmp_path / "second"
    for version in (1, 2):
        a.run("tag", "demand", "final", "--delete", status=None)
        a.run("tag", f"demand@{version}", "final")
        sync(a, second if version == 1 else share)
    a.put("demand", table(110, 1))
    for store, place in [(a, share), (b, share), (b, second), (a, second)]:
        sync(store, place)
    assert contents(a) == contents(b) and tags(b, "demand") == {"final": 2}
    assert all(sync(store, place)["bytes_sent"] == 0
               for store in pair for place in (share, second))


def test_a_revert_elsewhere_lets_a_grown_file_apply_again(pair, share, tmp_path):
    a, b = pair
    feed = tmp_path / "feed.csv"
    for count in (10, 20):
        feed.write_text(table(110, count))
        b.run("import", "demand", feed)
    sync(b, share)
    sync(a, share)
    a.run("revert", "demand", "2")
    sync(a, share)
    sync(b, share)
    feed.write_text(table(110, 30))
    b.run("import", "demand", feed)
    assert latest(b) == table(0, 140)


def test_a_disk_that_is_not_mounted_does_not_become_a_new_remote(pair, share, tmp_path):
    share.rename(tmp_path / "unmounted")
    for store in pair:
        assert "is its disk mounted" in sync(store, share, status=1)["message"]
    assert not share.exists()
    share.mkdir()
    sync(pair[0], share, "--up", status=1)
    assert sync(pair[0], share, "--new")["datasets"][0]["sent"]["versions"] == 2
    sync(pair[1], share)


def test_datasets_that_were_not_tried_do_not_hide_the_cause(stores, minio, s3_proxy, prefix):
    store = stores("a")
    for index in range(12):
        store.put(f"d{99 - index}", table(0, 1))
    denial = 403, {}, b"<Error><Code>AccessDenied</Code></Error>"
    s3_proxy.fault = lambda request: denial if "/packs/" in request.key else None
    refusal = sync(store, minio.url(prefix), status=1)
    *causes, last = refusal["message"].splitlines()
    assert refusal["error"] != "cancelled" and len(refusal["problems"]) == 12
    assert last == f"{12 - len(causes)} more datasets were not tried"
