"""changes.csv and history.csv are the differences between what a path selects in each version."""

import csv
import io
import os
import pwd
import random
import zipfile

import pytest
from reading import SEED, Reader, times


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


@pytest.fixture
def edited(reader):
    reader.put("time,a,b\n2024-01-01,1,x\n2024-01-02,2,y\n2024-01-03,3,z\n")
    reader.put("time,a,b\n2024-01-02,20,y\n2024-01-04,4,w\n")
    reader.put("time\n2024-01-01\n", "--mode", "delete")
    reader.put("time,c\n2024-01-02,0.50\n", "--mode", "merge")
    return reader


def test_changes_are_against_the_version_before(edited):
    assert edited.lines("changes.csv", "versions/2") == [
        "_change,time,a,b", "before,2024-01-02,2,y", "after,2024-01-02,20,y",
        "added,2024-01-04,4,w"]
    assert edited.lines("changes.csv", "versions/3")[1:] == ["removed,2024-01-01,1,x"]
    assert [line[:5] for line in edited.lines("changes.csv", "versions/1")[1:]] == ["added"] * 3
    assert edited.lines("columns/a/changes.csv") == ["_change,time,a"]


def test_since_takes_any_version_or_tag(edited):
    expected = ["_change,time,a,b,c", "removed,2024-01-01,1,x,", "before,2024-01-02,2,y,",
                "after,2024-01-02,20,y,0.50", "added,2024-01-04,4,w,"]
    assert edited.lines("since/1/changes.csv") == expected
    assert edited.lines("since/4/changes.csv") == expected[:1]
    assert len(edited.lines("since/0/changes.csv")) == 1 + 3
    assert edited.lines("since/3/changes.csv", "versions/2")[1:] == ["added,2024-01-01,1,x"]

    tag = edited.mount / "d/tags/seen"
    tag.symlink_to("../versions/1")
    assert edited.lines("since/seen/changes.csv") == expected
    tag.unlink()
    tag.symlink_to("../versions/4")
    assert edited.lines("since/seen/changes.csv") == expected[:1]


def test_history_shows_every_state(edited):
    assert edited.history("range/..2024-01-03") == [
        "_version,_change,time,a,b,c", "1,added,2024-01-01,1,x,", "1,added,2024-01-02,2,y,",
        "2,changed,2024-01-02,20,y,", "3,removed,2024-01-01,1,x,", "4,changed,2024-01-02,20,y,0.50"]
    assert edited.history("range/2024-01-02/columns/a")[1:] == [
        "1,added,2024-01-02,2", "2,changed,2024-01-02,20"]
    assert [line[0] for line in edited.history("since/2")[1:]] == ["3", "4"]


def test_pruned_versions_are_stepped_over(edited):
    (edited.mount / "d/tags/first").symlink_to("../versions/1")
    assert len(edited.lines("changes.csv")) == 1 + 2
    assert len(edited.history()) == 1 + 7
    edited.store.run("prune", "d", "--keep", "1")
    assert edited.text("changes.csv") == edited.text("since/1/changes.csv")
    assert edited.history()[4:] == [
        "4,removed,2024-01-01,1,x,", "4,changed,2024-01-02,20,y,0.50", "4,added,2024-01-04,4,w,"]


def test_dropped_columns_and_finer_times_are_not_lost(reader):
    reader.put("time,a,old\n2024-01-01 00:00:00.250,1,7\n")
    reader.put("time,a\n2024-01-02,2\n", "--mode", "replace")
    reader.put("time,a\n2024-01-02,3\n")
    assert reader.history() == [
        "_version,_change,time,a,old", "1,added,2024-01-01 00:00:00.250,1,7",
        "2,removed,2024-01-01 00:00:00.250,1,7", "2,added,2024-01-02 00:00:00.000,2,",
        "3,changed,2024-01-02 00:00:00.000,3,"]


def test_rows_from_before_a_zone_was_set_are_shown_in_it(reader):
    reader.put("time,a\n2024-01-01 00:30,1\n2024-01-01 23:30,2\n2024-01-02 00:30,3\n")
    (reader.mount / "d/dataset.ini").write_text("[dataset]\ntimezone = Europe/Berlin\n")
    assert reader.lines("range/2024-01-01/changes.csv")[1:] == [
        "removed,2023-12-31 23:30:00Z,1", "removed,2024-01-01 22:30:00Z,2",
        "added,2023-12-31 23:30:00Z,1", "added,2024-01-01 22:30:00Z,2"]


def test_events_with_one_key_are_compared_in_order(reader):
    reader.put("time,a\n2024-01-01,1\n2024-01-01,2\n2024-01-01,3\n", "--set", "duplicates=keep")
    reader.put("time,a\n2024-01-01,1\n2024-01-01,5\n")
    assert reader.lines("changes.csv")[1:] == [
        "before,2024-01-01,2", "after,2024-01-01,5", "removed,2024-01-01,3"]


def difference(before, after):
    """Each (change, row) between two tables that are keyed by their first two fields."""
    before, after = ({tuple(row[:2]): row for row in table} for table in (before, after))
    for key in sorted(before.keys() | after.keys()):
        if key not in after:
            yield "removed", before[key]
        elif key not in before:
            yield "added", after[key]
        elif before[key] != after[key]:
            yield from [("before", before[key]), ("after", after[key])]


def test_every_selector_applies_to_both_sides(reader):
    choices = random.Random(SEED)
    keys = [f"{time},{site}" for time in times("1969-12-01", 3000, 3600) for site in "abc"]

    def rows(chosen):
        return "time,site,x,y,state\n" + "".join(
            f"{key},{choices.choice(['', 1, 2.5])},{choices.randrange(3)},{choices.choice('uv')}\n"
            for key in chosen)

    reader.put(rows(keys), "--set", "keys=site")
    reader.put(rows(choices.sample(keys, 400)))
    reader.put(rows(keys[2000:2300]), "--mode", "delete")
    reader.put(rows(keys[2250:2350]))
    reader.put(rows(keys[-10:]))

    for path in ["range/1969-12-20..1970-01-10", "columns/y", "where/site/b", "where/state/u",
                 "where/y/1/columns/x", "every/1d", "every/1w/agg/sum/where/state/v/range/..1970"]:
        def read(name, version=5):
            return list(csv.reader(reader.lines(f"{path}/{name}", f"versions/{version}")))[1:]

        tables = [[], *(read("data.csv", version) for version in range(1, 6))]
        for since in (1, 3):
            assert read(f"since/{since}/changes.csv") == [
                [change, *row] for change, row in difference(tables[since], tables[5])], path
        assert [row[:-4] for row in read("history.csv")] == [
            [str(version), change.replace("after", "changed"), *row] for version in range(1, 6)
            for change, row in difference(tables[version - 1], tables[version])
            if change != "before"], path


def test_own_columns_give_way_to_the_labels(reader):
    reader.put("_version,_change,_change_2\n2024-01-01,a,b\n")
    assert reader.lines("changes.csv") == ["_change,_version,_change_3,_change_2",
                                           "added,2024-01-01,a,b"]
    assert reader.history("columns/_change") == [
        "_version,_change,_version_2,_change_2", "1,added,2024-01-01,a"]


def test_history_says_who_changed_a_value_and_why(reader):
    reader.put("time,_user\n2024-01-01,1\n", "--at", "2024-02-01T12:00")
    (reader.mount / "d/updates/=fix.csv").write_text("time,_user\n2024-01-01,2\n")
    reader.put("time,_user\n2024-01-01,-3\n", "-m", "@all, read\nagain")
    rows = list(csv.DictReader(reader.lines("history.csv")))
    assert list(rows[0]) == ["_version", "_change", "time", "_user_2", "_committed_at", "_user",
                             "_source", "_message"]
    assert rows[0]["_committed_at"] == "2024-02-01 12:00:00.000000Z"
    assert [(row["_user_2"], row["_source"], row["_message"]) for row in rows] == [
        ("1", "stdin", ""), ("2", "'=fix.csv", ""), ("-3", "stdin", "'@all, read; again")]
    assert {row["_user"] for row in rows} == {pwd.getpwuid(os.getuid()).pw_name}


def test_history_and_changes_come_typed_and_unguarded(edited, tmp_path):
    def by_value(row):
        return {**row, "a": float(row["a"]), "c": row["c"] and float(row["c"])}

    edited.put("time,a,b\n2024-01-02,21,y\n", "-m", "=why")
    for name in ("changes", "history"):
        for extension in ("parquet", "arrow"):
            file = tmp_path / f"{name}.{extension}"
            file.write_bytes(edited.bytes(file.name))
            edited.store.run("import", file.name, file, "--set", "time=time", "--set", "keys=none",
                             "--set", "duplicates=keep")
            found = csv.DictReader(edited.store.read(f"{file.name}/latest/data.csv").splitlines())
            printed = csv.DictReader(edited.text(f"{name}.csv").replace("'=", "=").splitlines())
            assert list(map(by_value, found)) == sorted(map(by_value, printed),
                                                        key=lambda row: row["time"])


def test_a_column_name_is_no_formula_in_columns_csv(reader):
    reader.put("time,=a,b\n2024-01-01,-1,2\n")
    assert reader.lines("columns.csv")[2].startswith("'=a,number,1,0,-1,-1,")


def test_a_time_stands_for_the_version_that_was_the_newest(reader):
    for day in (1, 2, 3):
        reader.put(f"time,a\n2024-01-0{day},1\n", "--at", f"2024-02-0{day}T12:00")
    for time, number in [("2024-01", 0), ("2024-02-02", 1), ("2024-02-02T12:00", 2),
                         ("2024-02-02T12:00+01:00", 1), ("2030-01-01", 3)]:
        for name in ("changes.csv", "history.csv"):
            assert reader.text(f"since/{time}/{name}") == reader.text(f"since/{number}/{name}")
    assert "no version" in reader.refusal("since/2024/changes.csv")
    assert "no version" in reader.refusal("since/2024-02-30/changes.csv")

    reader.store.run("clone", "d@2024-02-02T13:00", "copy")
    assert reader.store.read("copy/latest/data.csv") == reader.text("data.csv", "versions/2")
    assert "newest at" in reader.store.run("clone", "d@2024-01-31", "early", status=1).stderr
    (reader.mount / "d/tags/2024-02-03").symlink_to("../versions/1")
    assert reader.text("since/2024-02-03/changes.csv") == reader.text("since/1/changes.csv")


def test_a_report_as_a_workbook_is_not_taken_for_edited_rows(edited):
    for name, is_imprinted in [("data", True), ("changes", False), ("history", False),
                               ("gaps", False)]:
        with zipfile.ZipFile(io.BytesIO(edited.bytes(f"{name}.xlsx"))) as workbook:
            assert (b"seriesfs: dataset" in workbook.read("docProps/core.xml")) == is_imprinted
