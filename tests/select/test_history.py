"""changes.csv and history.csv are the differences between what a path selects in each version."""

import csv
import random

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
    assert edited.lines("range/..2024-01-03/history.csv") == [
        "_version,_change,time,a,b,c", "1,added,2024-01-01,1,x,", "1,added,2024-01-02,2,y,",
        "2,changed,2024-01-02,20,y,", "3,removed,2024-01-01,1,x,", "4,changed,2024-01-02,20,y,0.50"]
    assert edited.lines("range/2024-01-02/columns/a/history.csv")[1:] == [
        "1,added,2024-01-02,2", "2,changed,2024-01-02,20"]
    assert [line[0] for line in edited.lines("since/2/history.csv")[1:]] == ["3", "4"]


def test_pruned_versions_are_stepped_over(edited):
    (edited.mount / "d/tags/first").symlink_to("../versions/1")
    assert len(edited.lines("changes.csv")) == 1 + 2
    assert len(edited.lines("history.csv")) == 1 + 7
    edited.store.run("prune", "d", "--keep", "1")
    assert edited.text("changes.csv") == edited.text("since/1/changes.csv")
    assert edited.lines("history.csv")[4:] == [
        "4,removed,2024-01-01,1,x,", "4,changed,2024-01-02,20,y,0.50", "4,added,2024-01-04,4,w,"]


def test_dropped_columns_and_finer_times_are_not_lost(reader):
    reader.put("time,a,old\n2024-01-01 00:00:00.250,1,7\n")
    reader.put("time,a\n2024-01-02,2\n", "--mode", "replace")
    reader.put("time,a\n2024-01-02,3\n")
    assert reader.lines("history.csv") == [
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
        assert read("history.csv") == [
            [str(version), change.replace("after", "changed"), *row] for version in range(1, 6)
            for change, row in difference(tables[version - 1], tables[version])
            if change != "before"], path


def test_own_columns_give_way_to_the_labels(reader):
    reader.put("_version,_change,_change_2\n2024-01-01,a,b\n")
    assert reader.lines("changes.csv") == ["_change,_version,_change_3,_change_2",
                                           "added,2024-01-01,a,b"]
    assert reader.lines("columns/_change/history.csv") == [
        "_version,_change,_version_2,_change_2", "1,added,2024-01-01,a"]
