"""Every release reads the remotes that earlier ones wrote, and refuses those of later ones."""

import shutil
import zipfile

import pytest
from conftest import ROOT
from mounted import table
from syncing import ask, contents, datasets, history, latest, sync, tags

KEPT = ROOT / "tests/stores"


def test_the_kept_remote_restores_its_store_and_takes_more(stores, share, tmp_path):
    a, b = stores("a"), stores("b")
    shutil.copytree(KEPT / "remote-1", share)
    sync(a, share, "--down")
    a.run("check")
    with zipfile.ZipFile(KEPT / "format-2/expected.zip") as archive:
        for path in archive.namelist():
            if path.endswith(("data.csv", "changes.csv")):
                assert a.read_bytes(path) == archive.read(path), path
    assert tags(a, "load") == {"first": 1}
    assert "already retracted" in a.run("retract", "load", 5, status=1).stderr
    assert "description = Measured" in a.read("stations/dataset.ini")
    assert ",B,88," in latest(a, "stations")
    (tmp_path / "gauge.csv").write_text("time,level,note\n" + "".join(
        f"2024-03-30 00:0{i}:00,{i},n\n" for i in range(7)))
    a.run("import", "gauge", tmp_path / "gauge.csv")
    assert ",77,corrected" in latest(a, "gauge") and ",6,n" in latest(a, "gauge")
    assert "nothing new" in a.run("merge", "gauge", "trial").stdout
    a.put("load", "time,load\n2024-03-30 00:00,4\n")
    sync(a, share)
    sync(b, share)
    assert history(b, "load") == history(a, "load")


def test_the_kept_store_knows_what_the_kept_remote_has(stores, share):
    a = stores("a")
    shutil.copytree(KEPT / "format-2", a)
    shutil.copytree(KEPT / "remote-1", share)
    idle = sync(a, share)
    assert (idle["requests"], idle["bytes_sent"]) == (3 + 2 * len(datasets(a)), 0)
    a.run("clone", "panel", "twin")
    packs = sorted(share.glob("packs/*"))
    sync(a, share)
    assert sorted(share.glob("packs/*")) == packs


def test_the_newest_kept_store_has_the_tables_of_a_new_one(stores):
    kept, new = stores("kept"), stores("new")
    shutil.copytree(max(KEPT.glob("format-*")), kept)
    new.put("demand", table(0, 1))
    tables = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    assert ask(kept, tables) == ask(new, tables)


@pytest.mark.parametrize("journal", ["catalog", "datasets/*"])
@pytest.mark.parametrize("number", [2, 10])
def test_a_newer_format_is_refused_before_anything_is_sent(stores, share, journal, number):
    a = stores("a")
    a.put("demand", table(0, 1))
    sync(a, share)
    (next(share.glob(journal)) / "000000000002").write_bytes(
        b"seriesfs-sync %d\n" % number + bytes(40))
    a.put("demand", table(1, 1))
    before = contents(a), sorted(share.rglob("*"))
    for store in (a, stores("new")):
        refusal = sync(store, share, status=1)
        assert refusal["error"] == "refused" and "upgrade seriesfs" in refusal["message"]
    assert (contents(a), sorted(share.rglob("*"))) == before
