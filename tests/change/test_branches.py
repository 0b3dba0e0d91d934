"""merge, diff and --dry-run --diff, on the cases that test_model_merges.py does not reach."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
from conftest import Folder, Store

FIRST = "time,a,b\n2024-01-01,1,1\n2024-01-02,2,2\n"


def branch(store, content=FIRST, *options):
    store.put("main", content, *options)
    store.run("clone", "main", "fix")


def fill(store, name, content, *options):
    store.put(name, content, "--mode", "merge", "--force", *options)


def merge(store, *arguments, status=0):
    return json.loads(store.run("merge", *arguments, "--json", status=status).stdout)


def conflicts(store, *options):
    refusal = merge(store, "main", "fix", *options, status=1)
    assert refusal["error"] == "conflict"
    return [tuple(problem.get(name) for name in ("conflict", "column", "base", "ours", "theirs"))
            for problem in refusal["problems"]]


def latest(store, name="main"):
    return store.read(f"{name}/latest/data.csv")


def type_of(store, column):
    columns = json.loads(store.read("main/latest/info.json"))["columns"]
    return next(each["type"] for each in columns if each["name"] == column)


def test_a_conflict_commits_nothing_and_names_the_key_and_the_three_values(store):
    branch(store, "time,site,a\n2024-01-01,X,1\n2024-01-02,Y,2\n", "--set", "keys=site")
    fill(store, "main", "time,site,a\n2024-01-01,X,5\n2024-01-02,Y,6\n")
    fill(store, "fix", "time,site,a\n2024-01-01,X,7\n2024-01-03,X,8\n")
    store.put("fix", "time,site\n2024-01-02,Y\n", "--mode", "delete")
    before = latest(store)

    assert store.run("merge", "main", "fix", status=1).stderr == (
        'seriesfs: fix@3: column "a": conflict at 2024-01-01, site "X": '
        'base "1", ours "5", theirs "7"\n'
        'fix@3: column "a": conflict at 2024-01-02, site "Y": '
        'base "2", ours "6", theirs has no such row\n'
        'Nothing was merged. To choose a side, pass --ours for main, or --theirs for fix\n')
    assert conflicts(store) == [("cell", "a", "1", "5", "7"), ("row", "a", "2", "6", None)]
    assert latest(store) == before
    assert store.read("main/log.csv").count("rejected") == 2


def test_the_list_of_conflicts_is_bounded(store):
    def table(letter):
        return "id,note\n" + "".join(f"K{row:03},{letter * 3000}\n" for row in range(250))
    branch(store, table("a"), "--set", "time=none", "--set", "keys=id")
    store.put("main", table("b"))
    store.put("fix", table("c"))
    refusal = merge(store, "main", "fix", status=1)
    assert len(refusal["problems"]) == 100
    assert refusal["message"].endswith("\nand 150 more\nNothing was merged. To choose a side, "
                                       "pass --ours for main, or --theirs for fix")
    assert refusal["problems"][0]["theirs"] == "c" * 1000 + "..."
    assert "250 conflicts settled for theirs" in merge(store, "main", "fix", "--theirs")["notes"]
    assert latest(store) == table("c")


def test_one_value_in_two_spellings_is_no_conflict(store):
    branch(store)
    fill(store, "main", "time,a\n2024-01-01,2.50\n")
    fill(store, "fix", "time,a\n2024-01-01,2.5\n")
    assert merge(store, "main", "fix")["changed"] == 0
    assert "2024-01-01,2.50,1" in latest(store)


def test_a_settled_conflict_does_not_come_back(store):
    branch(store)
    fill(store, "main", "time,a\n2024-01-01,5\n")
    fill(store, "fix", "time,a\n2024-01-01,7\n")
    assert merge(store, "main", "fix", "--ours")["version"] == 3
    assert merge(store, "main", "fix")["result"] == "unchanged"
    merge(store, "fix", "main")
    assert latest(store, "fix") == latest(store) == "time,a,b\n2024-01-01,5,1\n2024-01-02,2,2\n"
    assert merge(store, "main", "fix")["result"] == "unchanged"


def test_a_dry_run_shows_the_rows_and_stores_nothing(store):
    branch(store)
    fill(store, "main", "time,a\n2024-01-01,5\n")
    fill(store, "fix", "time,b\n2024-01-01,7\n2024-01-03,9\n")
    log = store.read("main/log.csv")
    planned = store.run("merge", "main", "fix", "--dry-run", "--diff")
    assert "would be version 3, 1 row added, 1 changed" in planned.stderr
    assert store.read("main/log.csv") == log
    merge(store, "main", "fix")
    assert planned.stdout == store.read("main/latest/changes.csv") == (
        "_change,time,a,b\nbefore,2024-01-01,5,1\nafter,2024-01-01,5,7\nadded,2024-01-03,,9\n")


@pytest.mark.parametrize("name, content, options", [
    ("main", "time,a,b\n2024-01-01,1,3\n2024-01-02,2,2\n2024-01-05,5,5\n", []),
    ("main", "time,a,c\n2024-01-02 10:00,1,x\n", ["--mode", "replace", "--force"]),
    ("main", "time,a,b\n2024-01-05,5,5\n", ["--set", "keys=b"]),
    ("new", FIRST, []),
])
def test_import_diff_prints_what_changes_csv_will(store, name, content, options):
    store.put("main", FIRST)
    planned = store.run("import", name, "-", "--dry-run", "--diff", *options, input=content)
    assert latest(store) == FIRST and "new" not in store.run("ls").stdout
    store.put(name, content, *options)
    assert planned.stdout == store.read(f"{name}/latest/changes.csv")


def test_diff_compares_versions_of_any_datasets(store):
    branch(store)
    fill(store, "fix", "time,c\n2024-01-02,x\n")
    changes = "_change,time,a,b,c\nbefore,2024-01-02,2,2,\nafter,2024-01-02,2,2,x\n"
    assert store.run("diff", "main", "fix").stdout == changes
    assert store.run("diff", "fix@1", "fix@2").stdout == changes
    assert store.run("diff", "main", "fix@1").stdout == "_change,time,a,b\n"
    store.put("other", "id,a\nK,1\n", "--set", "time=none", "--set", "keys=id")
    assert store.run("diff", "other", "main").stdout.count("\nadded,") == 2
    assert store.run("diff", "main", "other").stdout.count("\nremoved,") == 2


@pytest.mark.parametrize("arguments, status, words", [
    (["main", "main"], 1, "into itself"),
    (["main", "other"], 1, "--base"),
    (["main", "fxi"], 1, "fix"),
    (["main", "fix@9"], 1, "9"),
    (["main", "fix", "--ours", "--theirs"], 2, "not both"),
    (["main", "fix", "--diff"], 2, "--dry-run"),
    (["main", "fix", "--base", "main"], 2, "main@1"),
])
def test_a_wrong_request_is_explained(store, arguments, status, words):
    branch(store)
    store.put("other", FIRST)
    assert words in store.run("merge", *arguments, status=status).stderr


def test_a_named_base_relates_any_two_datasets_from_then_on(store):
    store.put("main", FIRST)
    store.put("fix", FIRST)
    fill(store, "main", "time,a\n2024-01-01,5\n")
    fill(store, "fix", "time,b\n2024-01-01,7\n")
    merge(store, "main", "fix", "--base", "fix@1")
    merge(store, "fix", "main")
    assert latest(store, "fix") == latest(store) == "time,a,b\n2024-01-01,5,7\n2024-01-02,2,2\n"


def test_an_earlier_version_of_the_branch_brings_only_its_changes(store):
    branch(store)
    fill(store, "fix", "time,a\n2024-01-01,5\n")
    fill(store, "fix", "time,a\n2024-01-02,6\n")
    assert merge(store, "main", "fix@2")["changed"] == 1
    store.run("revert", "main", 1)
    assert merge(store, "main", "fix")["changed"] == 1
    assert merge(store, "main", "fix@2")["result"] == "unchanged"
    assert latest(store) == "time,a,b\n2024-01-01,1,1\n2024-01-02,6,2\n"


def test_a_renamed_origin_is_still_the_origin_and_a_new_one_of_its_name_is_not(store, mount):
    branch(store)
    (mount / "main").rename(mount / "moved")
    Folder(mount, "main").drop(FIRST)
    Folder(mount, "fix").drop("time,a,b\n2024-01-03,3,3\n")
    assert "in common" in merge(store, "main", "fix", status=1)["message"]
    merge(store, "moved", "fix")
    assert (mount / "moved/latest/data.csv").read_text() == FIRST + "2024-01-03,3,3\n"


def test_clones_merge_after_their_origins_are_removed(store):
    branch(store)
    fill(store, "main", "time,a\n2024-01-01,5\n")
    store.run("clone", "main", "middle")
    store.run("clone", "middle", "late")
    fill(store, "fix", "time,b\n2024-01-01,7\n")
    for name in ("main", "middle"):
        store.run("remove", name, "--yes")
    for name in ("fix", "late"):
        store.run("prune", name, "--keep", 1)
    merge(store, "late", "fix")
    assert latest(store, "late") == "time,a,b\n2024-01-01,5,7\n2024-01-02,2,2\n"


def test_what_came_through_a_removed_branch_is_not_merged_again(store):
    branch(store)
    store.run("clone", "main", "between")
    fill(store, "fix", "time,a\n2024-01-01,7\n")
    merge(store, "between", "fix")
    merge(store, "main", "between")
    store.run("remove", "between", "--yes")
    store.run("revert", "main", 1)
    assert merge(store, "main", "fix")["result"] == "unchanged"


def test_crossed_merges_are_refused_until_a_base_is_named(store):
    branch(store)
    fill(store, "main", "time,a\n2024-01-01,5\n")
    fill(store, "fix", "time,b\n2024-01-01,7\n")
    merge(store, "main", "fix")
    merge(store, "fix", "main@2")
    fill(store, "fix", "time,b\n2024-01-02,8\n")
    message = merge(store, "main", "fix", status=1)["message"]
    assert "main@2" in message and "fix@2" in message
    assert merge(store, "main", "fix", "--base", "fix@3")["changed"] == 1
    assert merge(store, "fix", "main")["result"] == "unchanged"


def test_prune_keeps_the_last_copy_of_a_base_for_as_long_as_it_is_needed(store):
    def prune(name):
        done = json.loads(store.run("prune", name, "--keep", 1, "--json").stdout)
        return done["versions"], done["bases"]
    branch(store)
    fill(store, "main", "time,a\n2024-01-01,5\n")
    fill(store, "fix", "time,b\n2024-01-01,7\n")
    assert (prune("main"), prune("fix")) == (([1], []), ([], [1]))
    merge(store, "main", "fix")
    fill(store, "fix", "time,b\n2024-01-01,8\n")
    assert "needs version 2" in store.run("prune", "fix", "--keep", 1).stdout
    assert store.run("ls", "fix/versions").stdout.split() == ["2", "3"]
    store.run("remove", "main", "--yes")
    assert prune("fix") == ([2], [])


def test_a_base_that_was_pruned_by_force_is_not_guessed(store):
    branch(store)
    fill(store, "main", "time,a\n2024-01-01,5\n")
    fill(store, "fix", "time,b\n2024-01-01,7\n")
    for name in ("main", "fix"):
        store.run("prune", name, "--keep", 1, "--force")
    assert "was pruned" in merge(store, "main", "fix", status=1)["message"]


def test_a_merge_can_be_retracted_and_then_stays_out(store):
    branch(store)
    fill(store, "fix", "time,b\n2024-01-01,7\n2024-01-03,9\n")
    fill(store, "main", "time,a\n2024-01-01,5\n")
    version = merge(store, "main", "fix")["version"]
    fill(store, "main", "time,a\n2024-01-02,6\n")
    store.run("retract", "main", version)
    assert merge(store, "main", "fix")["result"] == "unchanged"
    assert latest(store) == "time,a,b\n2024-01-01,5,1\n2024-01-02,6,2\n"


def test_both_sides_may_add_the_same_column(store):
    branch(store)
    fill(store, "main", "time,x,c\n2024-01-01,9,5\n")
    fill(store, "fix", "time,c\n2024-01-01,5\n2024-01-02,6\n")
    merge(store, "main", "fix")
    assert latest(store) == "time,a,b,x,c\n2024-01-01,1,1,9,5\n2024-01-02,2,2,,6\n"


def test_a_column_of_two_types_is_a_conflict_and_loses_no_value(store):
    branch(store)
    fill(store, "main", "time,c\n2024-01-01,5\n")
    fill(store, "fix", "time,c\n2024-01-02,high\n")
    assert conflicts(store) == [("type", "c", None, "number", "text")]
    merge(store, "main", "fix", "--theirs")
    assert latest(store) == "time,a,b,c\n2024-01-01,1,1,5\n2024-01-02,2,2,high\n"
    assert type_of(store, "c") == "text"


@pytest.mark.parametrize("retyped, written, conflict", [
    ("fix", "main", ("type", "a", "number", "number", "integer")),
    ("main", "fix", ("cell", "a", None, None, "3.5")),
])
def test_a_new_type_must_hold_the_other_sides_values(store, retyped, written, conflict):
    branch(store)
    store.run("alter", retyped, "--set", "integer=a")
    fill(store, written, "time,a\n2024-01-03,3.5\n")
    assert conflicts(store) == [conflict]
    fill(store, written, "time,a\n2024-01-03,4\n")
    merge(store, "main", "fix")
    assert (type_of(store, "a"), latest(store)) == ("integer", FIRST + "2024-01-03,4,\n")
    store.run("check")


def test_two_columns_cannot_get_one_name(store):
    branch(store)
    store.run("alter", "main", "--rename", "a=c")
    fill(store, "fix", "time,C\n2024-01-01,5\n")
    assert conflicts(store, "--theirs") == [("name", "C", None, None, "C")]


def test_a_renamed_column_takes_its_settings_along(store):
    branch(store, "time,site,a\n2024-01-01,X,1\n", "--set", "keys=site", "--set", "integer=a")
    fill(store, "main", "time,site,a\n2024-01-01,Y,2\n")
    store.run("alter", "fix", "--rename", "site=station", "--rename", "a=count")
    merge(store, "main", "fix")
    store.put("main", "time,site,a\n2024-01-01,Z,3\n")
    assert latest(store) == "time,station,count\n2024-01-01,X,1\n2024-01-01,Y,2\n2024-01-01,Z,3\n"
    assert "\ninteger = count\n" in store.read("main/dataset.ini")


@pytest.mark.parametrize("both", [False, True])
def test_a_merge_obeys_the_rules_of_the_dataset(store, mount, both):
    branch(store)
    (mount / "main/dataset.ini").write_text("[column a]\nmaximum = 10\n")
    if both:
        fill(store, "main", "time,b\n2024-01-01,5\n")
    fill(store, "fix", "time,a\n2024-01-02,11\n")
    assert "maximum" in merge(store, "main", "fix", status=1)["message"]


def test_new_keys_merge_only_into_an_unchanged_dataset(store):
    branch(store)
    store.run("alter", "fix", "--set", "keys=b")
    fill(store, "main", "time,a\n2024-01-01,5\n")
    assert [conflict[0] for conflict in conflicts(store, "--theirs")] == ["keys"]
    store.run("revert", "main", 1)
    merge(store, "main", "fix")
    assert "\nkeys = b\n" in store.read("main/dataset.ini")


def test_finer_times_and_other_offsets_come_along(store):
    branch(store, "time,a\n2024-01-10T00:30:00+01:00,1\n")
    store.put("main", "time,a\n2024-02-10T00:30:00+01:00,2\n")
    store.put("fix", "time,a\n2024-07-10T00:30:00.250+02:00,3\n")
    merge(store, "main", "fix")
    assert latest(store).endswith("22:30:00.250Z,3\n")
    days = store.read("main/latest/every/1d/data.csv").splitlines()[1:]
    assert [day[:10] for day in days] == ["2024-01-10", "2024-02-10", "2024-07-10"]


@pytest.mark.parametrize("side", ["ours", "theirs"])
@pytest.mark.parametrize("ours, theirs, told", [
    (["2,0"], ["1,9", "2,0"], [("cell", "a", "1", "2", "1"), ("cell", "b", "0", "0", "9"),
                               ("row", "a", "2", None, "2")]),
    (["2,0"], ["1,0"], [("cell", "a", "1", "2", "1")]),
    (["1,0", "2,0", "3,0"], ["1,0", "2,0", "4,0"], [("cell", "a", None, "3", "4")]),
])
def test_the_rows_of_one_key_merge_as_a_whole(store, side, ours, theirs, told):
    def table(*days):
        return "time,a,b\n" + "".join(f"2024-01-0{day},{row}\n"
                                      for day, rows in enumerate(days, 1) for row in rows)
    base, other = ["1,0", "2,0"], ["7,7", "8,8", "9,9"]
    branch(store, table(base, base, base, base), "--set", "duplicates=keep")
    store.put("main", table(ours, other, base, other))
    store.put("fix", table(theirs, base, other[:1], other))
    assert conflicts(store) == told
    merge(store, "main", "fix", f"--{side}")
    assert latest(store) == table(ours if side == "ours" else theirs, other, other[:1], other)


def noise(first, rows):
    chance = random.Random(first)
    return "time,a\n" + "".join(
        f"{datetime(2024, 1, 1) + timedelta(minutes=row)},{chance.randrange(10 ** 12)}\n"
        for row in range(first, first + rows))


def test_a_large_branch_merges_whole_and_shares_its_chunks_if_it_can(store):
    branch(store, noise(0, 10))
    empty = store.size_bytes()
    store.put("fix", noise(10, 80_000))
    filled = store.size_bytes()
    store.run("clone", "main", "busy")
    merge(store, "main", "fix")
    assert store.size_bytes() - filled < (filled - empty) / 4

    store.put("busy", noise(80_010, 1))
    assert merge(store, "busy", "fix")["added"] == 80_000
    assert store.run("diff", "fix", "busy").stdout.count("\n") == 2
    store.run("remove", "fix", "--yes")
    store.run("check")


def test_merges_in_both_directions_race_with_writers_and_lose_nothing(store):
    def work(name, other, month):
        for day in range(1, 9):
            store.put(name, f"time,a,b\n2024-{month}-0{day},{day},1\n")
            merge(store, name, other)
            store.run("prune", name, "--keep", 1)
    branch(store)
    with ThreadPoolExecutor() as pool:
        list(pool.map(work, ["main", "fix"], ["fix", "main"], ["02", "03"]))
    merge(store, "main", "fix")
    merge(store, "fix", "main")
    assert latest(store) == latest(store, "fix") and latest(store).count("\n") == 19


def test_a_diff_of_patched_rows_misses_nothing_that_lies_under_them(store):
    def changes(before, after):
        return store.run("diff", before, after).stdout.splitlines()[1:]
    rows = "id,a,b\n" + "".join(f"K{row:03},1,{'x' * (row == 7)}\n" for row in range(500))
    for name in ("main", "twin"):
        store.put(name, rows, "--set", "time=none", "--set", "keys=id")
    store.put("main", "id\nK100\n", "--mode", "delete")
    store.run("alter", "main", "--drop", "b")
    assert changes("main@1", "main") == ["before,K007,1,x", "after,K007,1,", "removed,K100,1,"]
    store.put("twin", "id\nK200\n", "--mode", "delete")
    store.run("prune", "twin", "--keep", 1)
    assert changes("main@1", "twin") == ["removed,K200,1,"]


def test_two_first_versions_merge_from_an_empty_base(seriesfs, store, mount, tmp_path):
    other, remote = Store(seriesfs, tmp_path / "other"), tmp_path / "remote"
    remote.mkdir()
    Folder(mount, "main")
    store.run("sync", remote)
    other.run("sync", remote)
    store.put("main", FIRST)
    store.run("sync", remote)
    other.put("main", "time,a,c\n2024-01-02,2,x\n2024-01-03,3,y\n")
    other.run("sync", remote, "--merge")
    assert latest(other) == "time,a,b,c\n2024-01-01,1,1,\n2024-01-02,2,2,x\n2024-01-03,3,,y\n"
    other.run("check")


@pytest.mark.parametrize("both_changed", [False, True])
def test_a_column_that_the_branch_dropped_takes_its_settings_along(store, both_changed):
    branch(store, FIRST, "--set", "integer=a,b", "--set", "b.required=true")
    store.run("alter", "fix", "--drop", "b")
    if both_changed:
        fill(store, "main", "time,a\n2024-01-01,5\n")
    merge(store, "main", "fix")
    settings = store.read("main/dataset.ini")
    assert "\ninteger = a\n" in settings and "\n[column b]" not in settings


def test_values_in_the_old_unit_do_not_pass_for_the_new_one(store):
    branch(store, FIRST, "--set", "a.unit=kW", "--set", "b.unit=kW")
    store.run("alter", "fix", "--set", "a.unit=MW", "--set", "b.unit=MW")
    fill(store, "main", "time,a\n2024-01-03,3000\n")
    assert conflicts(store) == [("unit", "a", "kW", "kW", "MW")]
    assert merge(store, "fix", "main", status=1)["error"] == "conflict"
    merge(store, "main", "fix", "--ours")
    columns = json.loads(store.read("main/latest/info.json"))["columns"]
    assert [each.get("unit") for each in columns[-2:]] == ["kW", "MW"]


def test_each_dropped_column_goes_or_stays_by_what_was_written_to_it(store):
    branch(store, "time,a,b,c,d\n2024-01-01,1,2,3,4\n2024-01-02,1,2,3,4\n")
    store.run("alter", "main", "--drop", "b", "--drop", "c", "--drop", "d")
    fill(store, "fix", "time,b,d\n2024-01-01,5,\n2024-01-02,6,7\n")
    assert conflicts(store) == [("cell", "b", "2", "", "5"), ("cell", "d", "4", "", "7")]
    merge(store, "main", "fix", "--theirs")
    assert latest(store) == "time,a,b,d\n2024-01-01,1,5,4\n2024-01-02,1,6,7\n"
