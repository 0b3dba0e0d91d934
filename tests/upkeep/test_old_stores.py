"""Every release opens the stores that earlier ones wrote, which tests/stores/ keeps."""

import fcntl
import json
import os
import shutil
import zipfile

import pytest
from conftest import ROOT


def settings(text):
    """Those that are set."""
    return [line for line in text.splitlines()
            if line and not line.startswith(b"#") and not line.endswith(b"=")]


@pytest.mark.parametrize("kept", sorted(ROOT.glob("tests/stores/format-*")), ids=os.path.basename)
def test_an_old_store_reads_as_it_did_and_takes_changes(store, kept):
    store.path.mkdir()
    shutil.copy(kept / "store.db", store)
    store.run("check")
    with zipfile.ZipFile(kept / "expected.zip") as archive:
        for path in archive.namelist():
            found, expected = store.read_bytes(path), archive.read(path)
            if path.endswith("info.json"):  # which may gain fields
                assert json.loads(found).items() >= json.loads(expected).items()
            elif path.endswith("dataset.ini"):  # whose comments may change
                assert settings(found) == settings(expected)
            elif path.endswith("log.csv"):  # which may gain columns at its end
                assert all(new.startswith(old) for new, old in
                           zip(found.splitlines(), expected.splitlines(), strict=True))
            else:
                assert found == expected, path

    assert "already retracted" in store.run("retract", "load", 5, status=1).stderr
    assert store.put("load", "time,load\n2024-03-30 00:00,4\n")["version"] == 8
    store.run("prune", "load", "--keep", 1)
    assert store.run("check").stdout == "ok: 7 datasets, 13 versions\n"


def test_a_store_is_not_upgraded_under_the_mount_of_an_earlier_release(store):
    store.path.mkdir()
    shutil.copy(ROOT / "tests/stores/format-1/store.db", store)
    before = (store.path / "store.db").read_bytes()
    with open(store.path / "mount.lock", "w") as lock:  # as that release's daemon holds it
        fcntl.lockf(lock, fcntl.LOCK_EX)
        print("/elsewhere", end="", file=lock, flush=True)
        assert "unmount it" in store.run("ls", status=1).stderr
    assert (store.path / "store.db").read_bytes() == before
    assert "load" in store.run("ls").stdout
