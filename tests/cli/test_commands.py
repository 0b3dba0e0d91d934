"""The command line itself: help, typos, exit statuses, input streams, and what is printed where."""

import csv
import io
import json
import os
import pty
import re
import subprocess
import time
from contextlib import suppress

import pytest
from conftest import PATIENCE_SECONDS, ROOT

FIRST = "time,load\n2024-03-01,1.50\n2024-03-02,2\n"
SECOND = "time,load\n2024-03-02,20\n2024-03-03,3\n"


def command_names(seriesfs):
    listing = seriesfs("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def log_of(store, dataset):
    return list(csv.DictReader(io.StringIO(store.read(f"{dataset}/log.csv"))))


def datasets_of(store):
    return set(store.run("ls").stdout.split()) - {"README.txt", "status.csv"}


def test_every_command_has_help_with_an_example_and_is_in_the_manual(seriesfs):
    names = command_names(seriesfs)
    assert {"mount", "import", "revert", "retract", "clone", "remove"} <= set(names)
    manual = (ROOT / "docs/commands.md").read_text()
    for name in names:
        text = seriesfs(name, "--help").stdout
        assert f"seriesfs {name} " in text.split("Example:\n")[1]
        assert seriesfs("help", name).stdout == text
        assert f"Usage: seriesfs {name} " in seriesfs(name, status=2).stderr
        assert f"seriesfs {name} " in manual
        assert [option for option in re.findall(r"--[a-z-]+", text) if option not in manual] == []


def test_version_and_no_command(seriesfs):
    assert re.fullmatch(r"seriesfs \d+\.\d+\.\d+\n", seriesfs("--version").stdout)
    done = seriesfs(status=2)
    assert "Commands:" in done.stderr and not done.stdout


@pytest.mark.parametrize("words, status, meant", [
    ("improt STORE demand", 2, "import"),
    ("--verison", 2, "--version"),
    ("import STORE demand - --dryrun", 2, "--dry-run"),
    ("import STORE demand - --intervall=2024", 2, "--interval"),
    ("import STORE demand - --mode mrege", 2, "merge"),
    ("import STORE demnad --mode delete --interval 2024", 1, "demand"),
    ("revert STORE demnad 1", 1, "demand"),
    ("retract STORE demands 1", 1, "demand"),
    ("clone STORE Demand@1 copy", 1, "demand"),
    ("remove STORE deman --yes", 1, "demand"),
])
def test_a_typo_gets_the_nearest_name(seriesfs, store, words, status, meant):
    store.put("demand", FIRST)
    done = seriesfs(*[store if word == "STORE" else word for word in words.split()], status=status)
    assert f'did you mean "{meant}"?' in done.stderr
    assert store.read("demand/latest/data.csv") == FIRST


@pytest.mark.parametrize("words, hint", [
    ("", "FILE"),
    ("--mode delete", "--interval"),
    ("- --interval 2024", "--mode replace"),
    ("- --set keys", "KEY=VALUE"),
    ("- --if-version two", "--if-version"),
    ("- --mode", "--mode"),
    ("a.csv --where station", "COLUMN=VALUE"),
])
def test_bad_usage_exits_2_and_touches_nothing(store, words, hint):
    done = store.run("import", "demand", *words.split(), status=2)
    assert hint in done.stderr and not done.stdout
    assert not store.path.exists()


def test_a_missing_file_or_store_is_named(store, tmp_path):
    assert "absent.csv" in store.run("import", "demand", tmp_path / "absent.csv", status=1).stderr
    assert str(store) in store.run("revert", "demand", 1, status=1).stderr
    assert not store.path.exists()
    assert "directory" in store.run("import", "demand", tmp_path, status=1).stderr


def test_the_outcome_is_one_line_and_standard_error_is_quiet(store):
    store.put("demand", FIRST)
    done = store.run("import", "demand", "-", input=SECOND)
    assert re.fullmatch(r"demand: committed version 2, 1 row added, 1 changed.*\n", done.stdout)
    assert done.stderr == ""
    assert store.run("import", "demand", "-", input=SECOND).stdout.startswith(
        "demand: no change, 2 rows unchanged")


def test_progress_shows_on_a_terminal_and_is_cleared(seriesfs, store):
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    with subprocess.Popen([seriesfs.path, "import", store, "demand", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, stderr=terminal, bufsize=0) as importer:
        importer.stdin.write(FIRST.encode())
        with open(screen, "rb", buffering=0, closefd=False) as shown:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (seen := shown.read()):  # blank lines trickle in until it counts as long
                assert time.monotonic() < deadline
                importer.stdin.write(b"\n")
                time.sleep(0.05)
            importer.stdin.close()
            assert importer.wait() == 0
            os.close(terminal)
            os.set_blocking(screen, True)
            with suppress(OSError):  # a terminal passes text on a little later, and ends with EIO
                while more := os.read(screen, 1 << 16):
                    seen += more
    os.close(screen)
    assert b"received" in seen and seen.endswith(b"\r\033[K")


def test_a_file_a_pipe_and_a_redirection_are_read_alike(seriesfs, store, tmp_path):
    file = tmp_path / "march.csv"
    file.write_text(FIRST)
    store.run("import", "named", file)
    with file.open() as stream:
        store.run("import", "redirected", "-", stdin=stream)
    file.write_text("already read\n" + FIRST)
    with file.open("rb", buffering=0) as stream:
        stream.seek(len("already read\n"))
        store.run("import", "rest", "-", stdin=stream)
    store.run("import", "device", "/dev/stdin", input=FIRST)

    for name in ("named", "redirected", "rest", "device"):
        assert store.read(f"{name}/latest/data.csv") == FIRST
    assert log_of(store, "named")[0]["source"] == "march.csv"


@pytest.mark.parametrize("locale", ["C", "POSIX", "de_DE.ISO-8859-1", "C.UTF-8"])
def test_arguments_are_utf8_under_any_locale(store, locale):
    store.run("import", "Größe", "-", "-m", "für März", "--set", "description=Höhe", input=FIRST,
              env={**os.environ, "LC_ALL": locale})
    assert json.loads(store.read("Größe/latest/info.json"))["message"] == "für März"
    assert "Höhe" in store.read("Größe/dataset.ini")


def test_words_after_two_dashes_are_arguments(store, tmp_path):
    (tmp_path / "-x.csv").write_text(FIRST)
    store.run("import", "--", "demand", "-x.csv", cwd=tmp_path)
    assert store.read("demand/latest/data.csv") == FIRST


def test_a_refused_or_dry_first_import_leaves_no_dataset(store):
    store.put("bad", FIRST + "2024-03-03,1,2\n", status=1)
    store.put("empty", "time,load\n", status=1)
    store.put("unset", FIRST, "--set", "colour=red", status=1)
    store.put(".hidden", FIRST, status=1)
    store.put("a/b", FIRST, status=1)
    store.put("deleted", FIRST, "--mode", "delete", status=1)
    assert store.put("dry", FIRST, "--dry-run")["added"] == 2
    assert datasets_of(store) == set()


def test_a_dry_run_makes_no_store(store, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    assert store.put("d", "time,a\n2024-03-01,1\n", "--dry-run")["added"] == 1
    assert not store.path.exists() and not list((tmp_path / "temporary").iterdir())


def test_a_dry_run_tells_what_the_real_one_does_and_leaves_no_trace(store):
    store.put("demand", FIRST)
    before = store.read("demand/log.csv"), store.read("demand/dataset.ini")
    dry = store.put("demand", SECOND, "--dry-run", "--set", "description=new")
    store.put("demand", "time,other\n2024-03-01,1\n", "--dry-run", status=1)
    assert (store.read("demand/log.csv"), store.read("demand/dataset.ini")) == before
    assert dry == {**store.put("demand", SECOND, "--set", "description=new"), "dry_run": True}
    assert (dry["version"], dry["added"], dry["changed"]) == (2, 1, 1)


def test_refusals_are_logged_and_listed_as_json(store):
    store.put("demand", FIRST)
    refusal = store.put("demand", "time,load\n2024-03-05,high\n2024-03-06,low\n", status=1)
    assert (refusal["result"], refusal["error"]) == ("rejected", "refused")
    assert [(each["line"], each["column"]) for each in refusal["problems"]] == [
        (2, "load"), (3, "load")]
    assert store.put("demand", "time,load\n", status=1)["error"] == "no_rows"
    store.run("revert", "demand", 7, status=1)

    log = log_of(store, "demand")
    assert [(line["action"], line["result"]) for line in log] == [
        ("update", "committed"), ("update", "rejected"), ("update", "rejected"),
        ("revert", "rejected")]
    assert "high" in log[1]["message"]


def test_if_version_guards_against_a_rival(store):
    store.put("demand", FIRST, "--if-version", "1", status=1)
    store.put("demand", FIRST, "--if-version", "0")
    assert "1" in store.put("demand", SECOND, "--if-version", "0", status=1)["message"]
    assert store.put("demand", SECOND, "--if-version", "2", status=1)["error"] == "version_conflict"
    assert store.put("demand", SECOND, "--if-version", "1")["version"] == 2


def test_of_rivals_with_one_if_version_exactly_one_wins(seriesfs, store, tmp_path):
    store.put("demand", FIRST)
    rivals = []
    for number in range(6):
        file = tmp_path / f"{number}.csv"
        file.write_text(f"time,load\n2024-04-01,{number}\n")
        rivals.append(subprocess.Popen(
            [seriesfs.path, "import", store, "demand", file, "--if-version", "1"]))
    statuses = [rival.wait() for rival in rivals]
    assert sorted(statuses) == [0, 1, 1, 1, 1, 1]
    assert store.read("demand/latest/data.csv") == FIRST + f"2024-04-01,{statuses.index(0)}\n"


def test_at_back_dates_a_history_in_order(store):
    store.put("demand", FIRST, "--at", "2020-01-01T12:00:00+02:00")
    store.put("demand", SECOND, "--at", "2021-06-01")
    info = json.loads(store.read("demand/versions/1/info.json"))
    assert re.match("2020-01-01[ T]10:00:00", info["committed_at"])
    assert store.read("demand/at/2021-05-31/data.csv") == FIRST
    assert "2024-03-03" in store.read("demand/at/2021-06-01/data.csv")
    store.run("cat", "demand/at/2019-12-31/data.csv", status=1)

    for moment in ("2021-05-01", "9000-01-01", "yesterday"):
        store.put("demand", "time,load\n2024-04-01,1\n", "--at", moment, status=1)


@pytest.mark.parametrize("answer", ["", "\n", "n\n", "yesterday\n"])
def test_remove_keeps_the_dataset_unless_told_yes(store, answer):
    store.put("demand", FIRST)
    done = store.run("remove", "demand", input=answer, status=1)
    assert "1 version for good?" in done.stderr and "--yes" in done.stderr
    assert store.read("demand/latest/data.csv") == FIRST


def test_remove_spares_clones_and_frees_the_name(store):
    store.put("demand", FIRST)
    store.run("clone", "demand", "copy")
    store.run("remove", "demand", input="y\n")
    assert datasets_of(store) == {"copy"}
    assert store.read("copy/latest/data.csv") == FIRST
    assert store.put("demand", SECOND)["version"] == 1
    assert json.loads(store.run("remove", "copy", "--yes", "--json").stdout) == {
        "dataset": "copy", "result": "removed", "versions": 1}


def test_the_mount_point_stands_for_the_store_and_each_side_sees_the_other(seriesfs, store, mount):
    seriesfs("import", mount, "demand", "-", input=FIRST)
    assert (mount / "demand/latest/data.csv").read_text() == FIRST
    (mount / "demand/updates/second.csv").write_text(SECOND)
    (mount / "demand/tags/start").symlink_to("../versions/1")
    assert "version 3" in store.run("revert", "demand", "start").stdout
    assert (mount / "demand/latest/data.csv").read_text() == FIRST
    seriesfs("clone", mount, "demand@start", "copy")
    seriesfs("remove", mount, "demand", "--yes")
    assert not (mount / "demand").exists()
    assert (mount / "copy/versions/1/data.csv").read_text() == FIRST
