"""seriesfs alter and seriesfs tag."""

import csv
import json
import os
import sqlite3
import threading

from conftest import Folder

PANEL = "day,site,temp,rh\n2024-03-01,A,1,10\n2024-03-01,B,2,\n2024-03-02,A,3,\n"
RENAMES = ["--rename=day=date", "--rename=site=station", "--rename=temp=air"]
RENAMED = PANEL.replace("day,site,temp", "date,station,air")


def chunks(store):
    with sqlite3.connect(store.path / "store.db") as database:
        return database.execute("SELECT count(*) FROM chunks").fetchone()[0]


def settings(store, name="d"):
    lines = store.read(f"{name}/dataset.ini").splitlines()
    return [line for line in lines if line and line[0] != "#" and line[-1] != "="]


def test_a_rename_keeps_rows_history_and_feeds(store):
    store.put("d", PANEL)
    store.put("d", "day,site,temp,rh\n2024-03-01,A,1.5,10\n")
    before = chunks(store)
    done = json.loads(store.run("alter", "d", *RENAMES, "--json", "-m", "Plain names").stdout)
    assert (done["version"], done["changed"], done["message"]) == (3, 0, "Plain names")
    assert chunks(store) == before
    assert store.read("d/latest/data.csv") == RENAMED.replace("A,1,", "A,1.5,")
    assert store.read("d/versions/1/data.csv") == PANEL
    assert len(store.read("d/latest/changes.csv").splitlines()) == 1

    assert store.put("d", "day,site,temp,rh\n2024-03-01,A,1.5,10\n")["result"] == "unchanged"
    store.put("d", "date,station,air,rh\n2024-03-02,A,4,\n")
    history = store.read("d/latest/where/station/A/columns/air/history.csv").splitlines()
    assert [row["air"] for row in csv.DictReader(history)] == ["1", "3", "1.5", "4"]
    store.run("retract", "d", 2, "--force")
    assert store.read("d/latest/data.csv") == RENAMED.replace("A,3,", "A,4,")
    store.run("check")


def test_settings_follow_a_rename_there_and_back(store, tmp_path):
    store.put("d", PANEL, "--set=time=day", "--set=number=temp,rh", "--set=temp.maximum=9")
    store.run("alter", "d", "--set=filename={site}_*.csv")
    store.run("alter", "d", *RENAMES, "--set=air.minimum=0")
    assert settings(store) == [
        "[dataset]", "time = date", "keys = station", "number = air,rh",
        "[column air]", "aliases = temp", "minimum = 0", "maximum = 9",
        "[column date]", "aliases = day", "[column station]", "aliases = site",
        "[input]", "filename = {station}_*.csv"]
    (tmp_path / "C_1.csv").write_text("day;temp;rh\n03.13.2024;5;50\n")
    store.run("import", "d", tmp_path / "C_1.csv")
    assert store.read("d/latest/data.csv") == RENAMED + "2024-03-13,C,5,50\n"

    store.run("clone", "d@1", "old")
    store.run("revert", "d", 1)
    for name in "d", "old":
        assert {"time = day", "keys = site", "number = temp,rh", "[column temp]",
                "aliases = air"} < set(settings(store, name))
        assert "maximum" in store.put(name, "date,station,air,rh\n2024-03-05,A,10,\n",
                                      status=1)["message"]


def test_a_time_of_two_columns_can_be_renamed(store):
    store.put("d", "Date,Time,v\n2024-03-01,13:00,1\n")
    store.run("alter", "d", "--rename=time=at")
    store.put("d", "Date,Time,v\n2024-03-01,14:00,2\n")
    assert store.read("d/latest/data.csv") == (
        "at,v\n2024-03-01 13:00:00,1\n2024-03-01 14:00:00,2\n")


def test_an_export_from_before_a_rename_is_still_the_datasets_own(store):
    store.put("d", "time;v\n2024-03-01;1,500\n", "--set=decimal=,")
    store.run("alter", "d", "--set=decimal=,", "--set=separator=;", "--rename=v=w")
    assert store.put("d", store.read("d/versions/1/data.csv"))["result"] == "unchanged"


def test_names_can_be_swapped_and_used_again(store):
    store.put("d", "time,a,b=c\n2024-03-01,1,2\n", "--set=a.maximum=1")
    store.run("alter", "d", "--rename=a=b=c", "--rename=b=c=a")
    assert store.read("d/latest/data.csv") == "time,b=c,a\n2024-03-01,1,2\n"
    assert settings(store) == ["[dataset]", "[column b=c]", "maximum = 1", "[input]"]
    store.run("alter", "d", "--drop=b=c", "--rename=a=b=c")
    store.put("d", "time,b=c,a\n2024-03-01,2,7\n", "--mode=merge")
    assert store.read("d/latest/data.csv") == "time,b=c,a\n2024-03-01,2,7\n"
    assert settings(store) == ["[dataset]", "[input]"]
    store.run("check")


def test_a_drop_keeps_every_row_and_can_be_withdrawn(mount, store):
    folder = Folder(mount, "d")
    folder.drop(PANEL)
    store.run("alter", "d", "--set=number=rh", "--set=rh.maximum=100")
    assert "would be version 2" in store.run("alter", "d", "--drop=rh", "--dry-run").stdout
    assert "version 2, 1 row changed" in store.run("alter", "d", "--drop=RH").stdout
    assert folder.latest() == "day,site,temp\n2024-03-01,A,1\n2024-03-01,B,2\n2024-03-02,A,3\n"
    assert (folder / "latest/data.csv").stat().st_size == len(folder.latest())
    assert settings(store) == ["[dataset]", "keys = site", "[input]"]
    store.run("alter", "d", "--drop=temp")
    assert folder.latest() == "day,site\n2024-03-01,A\n2024-03-01,B\n2024-03-02,A\n"
    store.run("retract", "d", 3)
    store.run("retract", "d", 2)
    assert folder.latest() == PANEL
    store.run("check")


def test_what_alter_refuses_changes_nothing(store):
    store.put("d", PANEL)
    for options, reason in [(["--rename=temp=rh"], "already a column"),
                            (["--rename=temp=day"], "already a column"),
                            (["--rename=tmep=x"], "no column"),
                            (["--rename=temp="], "1 to 1024 bytes"),
                            (["--rename=temp=a\nb"], "control character"),
                            (["--rename=temp=a", "--rename=temp=b"], "twice"),
                            (["--drop=day"], "is the time"),
                            (["--drop=site"], "is a key"),
                            (["--drop=rh", "--set=keys=none"], "2024-03-01")]:
        assert reason in store.run("alter", "d", *options, status=1).stderr, options
    for options in [], ["--rename=temp"], ["--set=keys"]:
        store.run("alter", "d", *options, status=2)
    assert store.run("ls", "d/versions").stdout.split() == ["1"]


def test_tag(mount, store):
    store.put("d", PANEL)
    store.put("d", PANEL.replace("10", "11"))
    assert store.run("tag", "d@1", "first").stdout == 'put the tag "first" on d@1\n'
    store.run("tag", "d", "second")
    assert (mount / "d/tags/first/data.csv").read_text() == PANEL
    assert "already" in store.run("tag", "d", "first", status=1).stderr
    assert "on version 1" in store.run("tag", "d@2", "first", "--delete", status=1).stderr
    store.run("tag", "d", "first", "--delete")
    assert os.listdir(mount / "d/tags") == ["second"]
    store.run("tag", "d", "first", "--delete", status=1)
    store.run("tag", "d", "17", status=1)
    store.run("tag", "d", status=2)
    store.run("tag", "--all", "d", "x", status=2)

    store.put("a", PANEL)
    (mount / "empty").mkdir()
    assert "d: there is already" in store.run("tag", "--all", "second", status=1).stderr
    assert os.listdir(mount / "a/tags") == []
    assert json.loads(store.run("tag", "--all", "run", "--json").stdout) == {
        "result": "tagged", "tag": "run", "versions": {"a": 1, "d": 2}}
    store.run("tag", "--all", "second", "--delete")
    assert os.listdir(mount / "d/tags") == os.listdir(mount / "a/tags") == ["run"]


def test_all_datasets_are_tagged_at_one_moment(store):
    def commit(value):
        for name in "az":
            store.put(name, f"time,v\n2024-03-01,{value}\n")

    commit(0)
    writer = threading.Thread(target=lambda: [commit(value) for value in range(1, 15)])
    writer.start()
    tagged = [json.loads(store.run("tag", "--all", f"t{n}", "--json").stdout)["versions"]
              for n in range(25)]
    writer.join()
    assert {versions["a"] - versions["z"] for versions in tagged} <= {0, 1}


def test_a_dropped_column_gets_a_number_if_the_time_has_taken_its_name(store):
    store.put("d", "t,day,v\n2024-01-01,7,1\n")
    store.run("alter", "d", "--drop=day")
    store.run("alter", "d", "--rename=t=day")
    assert store.read("d/latest/since/1/changes.csv") == (
        "_change,day,v,day_2\nbefore,2024-01-01,1,7\nafter,2024-01-01,1,\n")
    history = store.read("d/latest/every/1d/agg/min,max/history.csv").splitlines()
    assert [(row["day"], row["day_2_max"]) for row in csv.DictReader(history)] == [
        ("2024-01-01", "7"), ("2024-01-01", "")]
    restored = "day,v,day_2\n2024-01-01,1,7\n"
    assert store.read("d/latest/release/first/data.csv") == restored
    store.run("retract", "d", 2)
    assert store.read("d/latest/data.csv") == restored
