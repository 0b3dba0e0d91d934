"""`new`, `where`, `columns` and `filename`, each through a mount and through `import`."""

import errno
import json
import os
import shutil
import subprocess
import unicodedata

import pytest
from conftest import Folder
from deliveries import fixture_route  # noqa: F401

PANEL = """time,station,temp,rh
2021-01-01,A,1,10
2021-01-01,B,2,20
2021-01-02,A,3,30
2021-01-02,B,4,40
2021-02-01,A,5,50
2021-02-01,B,6,60
"""


def without(*lines):
    return "".join(line for line in PANEL.splitlines(True) if line.strip() not in lines)


def counts(logged):
    return tuple(int(logged[name]) for name in ("added", "changed", "removed", "unchanged"))


@pytest.fixture
def panel(route):
    route.send(PANEL)
    return route


def test_new_adds_only_the_keys_that_are_not_stored(panel):
    logged = panel.send("time,station,temp,rh\n2021-02-01,A,9,\n2021-02-01,C,7,70\n", "new")
    assert (logged["action"], counts(logged)) == ("new", (1, 0, 0, 1))
    assert panel.latest() == PANEL + "2021-02-01,C,7,70\n"
    assert panel.send(PANEL.replace("10", "11"), "new")["result"] == "unchanged"
    assert "must be whole" in panel.refusal("time,station,temp\n2021-03-01,A,1\n", "new")


def test_new_leaves_all_the_events_of_a_stored_time(route):
    route.configure("duplicates=keep")
    route.send("time,n\n2021-01-01,1\n", "new")
    route.send("time,n\n2021-01-01,2\n2021-01-01,3\n2021-01-02,4\n2021-01-02,5\n", "new")
    assert route.latest() == "time,n\n2021-01-01,1\n2021-01-02,4\n2021-01-02,5\n"


def test_one_stations_january_leaves_the_others(panel):
    logged = panel.send("time,temp,rh\n2021-01-02,3.5,30\n2021-02-01,0,0\n",
                        "where/station/A/replace/2021-01")
    assert panel.latest() == without("2021-01-01,A,1,10").replace("A,3,", "A,3.5,")
    assert (counts(logged), int(logged["discarded"])) == ((0, 1, 1, 0), 1)
    info = json.loads(panel.store.read("d/latest/info.json"))
    assert "only where/station/A" in logged["notes"] and "only where/station/A" in str(info)

    panel.store.run("retract", "d", 2)
    assert panel.latest() == PANEL


def test_two_scopes_start_one_dataset(route):
    route.send("time,temp\n2021-01-01,1\n", "where/station/007")
    route.send("time,Station,temp\n2021-01-01,NA,2\n", "where/STATION/NA")
    assert route.latest() == "time,station,temp\n2021-01-01,007,1\n2021-01-01,NA,2\n"
    assert "\nkeys = station\n" in route.store.read("d/dataset.ini")


def test_a_first_file_may_have_the_column_and_further_series(route):
    route.send("time,depth,site,v\n2021-01-01,top,NA,1\n2021-01-01,low,NA,2\n"
               "2021-01-02,top,NA,3\n2021-01-02,low,NA,4\n", "where/site/NA")
    assert "\nkeys = site,depth\n" in route.store.read("d/dataset.ini")
    route.send("time,v\n2021-01-01,9\n", "where/site/NA/where/depth/top/replace/all")
    assert route.latest() == ("time,depth,site,v\n2021-01-01,low,NA,2\n2021-01-01,top,NA,9\n"
                              "2021-01-02,low,NA,4\n")


@pytest.mark.parametrize("mode", ["", "/merge", "/delete", "/replace/all"])
def test_rows_of_other_series_are_refused(panel, mode):
    message = panel.refusal(PANEL, "where/station/A" + mode)
    assert ':3: column "station": "B" is another series' in message
    assert panel.latest() == PANEL


def test_a_scoped_replacement_keeps_the_columns_and_their_types(panel):
    assert "number" in panel.refusal("time,temp\n2021-03-01,warm\n", "where/station/A/replace/all")
    panel.send("time,temp\n2021-03-01,8\n", "where/station/A/replace/all")
    assert panel.latest() == "".join(
        line for line in PANEL.splitlines(True) if ",A," not in line) + "2021-03-01,A,8,\n"


def test_where_needs_a_key(route):
    route.send("time,temp,flag\n2021-01-01,1,ok\n")
    assert "set `keys = flag`" in route.refusal("time,temp\n2021-01-01,2\n", "where/flag/ok")
    assert "--interval" in route.refusal("time,temp\n2021-01-01,2\n", "where/time/2021")
    message = route.refusal("time,temp\n2021-01-01,2\n", "where/station/B/merge")
    assert "updates/where/station/NAME/ of a new dataset" in message


def test_a_column_has_one_value(route):
    assert "two values" in route.refusal("time,v\n2021-01-01,2\n", "where/s/A/where/s/B")


def test_values_are_compared_in_nfc(route):
    composed, decomposed = (unicodedata.normalize(form, "Århus") for form in ("NFC", "NFD"))
    route.send(f"time,city,v\n2021-01-01,{decomposed},1\n", f"where/city/{composed}")
    route.send("time,v\n2021-01-02,2\n", f"where/city/{decomposed}/replace/all")
    route.send("time,v\n2021-01-02,3\n", "where/city/a%2Fb")
    assert route.latest() == f"time,city,v\n2021-01-02,a/b,3\n2021-01-02,{composed},2\n"


def test_a_reference_table_takes_a_scope(route):
    route.configure("time=none", "keys=shop,sku")
    route.send("sku,price\nx,1\ny,2\n", "where/shop/north")
    route.send("sku,price\nx,3\n", "where/shop/south/replace/all")
    assert route.latest() == "shop,sku,price\nnorth,x,1\nnorth,y,2\nsouth,x,3\n"


def test_one_cell_is_blanked_without_the_others(panel):
    logged = panel.send("time,rh,temp\n2021-01-02,,99\n", "where/station/B/columns/rh")
    assert panel.latest() == PANEL.replace("B,4,40", "B,4,")
    assert "1 other column ignored" in logged["notes"]


def test_columns_that_are_not_there_are_refused(panel):
    row = "time,station,rh\n2021-01-02,A,1\n"
    assert '"temp": is to be written' in panel.refusal(row, "columns/temp,rh")
    assert "none of the columns" in panel.refusal(row, "columns/temp/replace/all")
    assert "tmep" in panel.refusal(row, "columns/tmep,rh/merge")


def test_replacing_columns_empties_them_in_the_other_rows(panel):
    logged = panel.send("time,rh\n2021-01-02,31\n", "columns/rh/where/station/A/replace/2021-01")
    assert panel.latest() == PANEL.replace("A,1,10", "A,1,").replace("A,3,30", "A,3,31")
    assert counts(logged) == (0, 2, 0, 0)


def test_deleting_columns_removes_a_row_only_with_its_last_value(panel):
    row = "time,station\n2021-01-01,A\n"
    assert counts(panel.send(row, "columns/rh/delete")) == (0, 1, 0, 0)
    assert counts(panel.send(row, "columns/temp/delete")) == (0, 0, 1, 0)
    assert panel.latest() == without("2021-01-01,A,1,10")


def test_a_series_is_deleted_without_a_file(store):
    store.put("d", PANEL)
    store.run("import", "d", "--mode=delete", "--where=station=A", "--interval=2021-02")
    assert store.read("d/latest/data.csv") == without("2021-02-01,A,5,50")
    store.run("import", "d", "--mode=delete", "--where=station=B")
    assert store.read("d/latest/data.csv") == (
        "time,station,temp,rh\n2021-01-01,A,1,10\n2021-01-02,A,3,30\n")
    store.run("import", "d", "--mode=delete", "--where=temp=1", status=1)
    store.run("import", "d", "--mode=delete", "--where=station", status=2)
    store.run("import", "d", "--mode=delete", "--columns=temp", status=2)


def test_a_files_name_gives_its_series(route):
    route.configure("filename={station}_*.dat")
    route.send("time,temp\n2021-01-01,1\n", name="A_2021_01.dat")
    route.send("time,temp\n2021-01-01,2\n", name="B_x.DAT")
    assert "does not fit" in route.refusal("time,temp\n2021-01-01,3\n", name="C.dat")
    other = route.refusal("time,station,temp\n2021-01-01,A,3\n", name="C_1.dat")
    assert ('is another series: this delivery is only for "C", by its name and the setting '
            "`filename`") in other
    assert 'says "C"' in route.refusal("time,temp\n2021-01-01,3\n", "where/station/A", "C_2.dat")
    route.send("time,station,temp\n2021-01-01,C,3\n", name="by-hand.csv")
    assert route.latest() == "time,station,temp\n2021-01-01,A,1\n2021-01-01,B,2\n2021-01-01,C,3\n"


def test_a_files_name_does_not_overwrite_an_unnamed_series(route):
    route.send("time,temp\n2021-01-01,1\n")
    route.configure("filename={station}.csv")
    assert "no column \"station\"" in route.refusal("time,temp\n2021-01-01,2\n", "merge", "B.csv")


@pytest.mark.parametrize("pattern", ["*.dat", "{}.dat", "{a", "a}", "{a}_{a}"])
def test_a_bad_pattern_is_refused(store, pattern):
    assert "filename =" in store.put("d", PANEL, f"--set=filename={pattern}", status=1)["message"]


def test_each_folder_remembers_its_own_files(route):
    for station in "AB":
        route.send("time,v\n2021-01-01,1\n", f"where/station/{station}", "log.csv")
    route.send("time,v\n2021-01-01,5\n", "where/station/A", "fix.csv")
    for station in "AB":
        route.send("time,v\n2021-01-01,1\n2021-01-02,2\n", f"where/station/{station}", "log.csv")
    assert route.latest() == ("time,station,v\n2021-01-01,A,5\n2021-01-01,B,1\n"
                              "2021-01-02,A,2\n2021-01-02,B,2\n")


def test_a_rejected_file_moves_into_a_scope(mount):
    folder = Folder(mount)
    folder.drop(PANEL)
    with pytest.raises(OSError):
        folder.drop("time,temp,rh\n2021-03-01,7,70\n", "c.csv")
    assert "station" in folder.reason("c.csv")
    os.rename(folder.rejected / "c.csv", folder.updates / "where/station/C/c.csv")
    assert folder.latest() == PANEL + "2021-03-01,C,7,70\n"


def test_scoped_folders_exist_once_they_are_named(mount):
    updates = Folder(mount).updates
    subprocess.run(["mkdir", "-p", updates / "where/station/A/columns/t/replace/2021"], check=True)
    assert os.listdir(updates / "where/station/A") == os.listdir(updates)
    assert os.listdir(updates / "where/station") == []
    for path in ("merge/where", "range", "columns/a/columns", "columns/a,,b", "where/s/%ff"):
        assert not (updates / path).exists()
    with pytest.raises(OSError) as caught:
        (updates / "where/station/a.csv").write_text(PANEL)
    assert caught.value.errno == errno.EISDIR


@pytest.mark.skipif(not shutil.which("rsync"), reason="rsync is not installed")
@pytest.mark.parametrize("option", ["-r", "-rt", "-a"])
def test_rsync_sends_a_folder_for_each_station(mount, tmp_path, option):
    for value, station in enumerate("AB"):
        (tmp_path / "out" / station).mkdir(parents=True)
        (tmp_path / "out" / station / "log.csv").write_text(f"time,v\n2021-01-01,{value}\n")
    folder = Folder(mount)
    subprocess.run(["rsync", option, f"{tmp_path}/out/", folder.updates / "where/station/"],
                   check=True)
    assert folder.latest() == "time,station,v\n2021-01-01,A,0\n2021-01-01,B,1\n"


LONG = "time,a,b\n2021-01-01,0.30000000000000004,1\n"


@pytest.mark.parametrize("folder, name, content, kept", [
    ("", "a.csv", "time,a,b\n2021-01-01,0.3,1\n", True),
    ("replace/all", "a.csv", "time,a,b\n2021-01-01,0.3,1\n", False),
    ("replace/2021", "a.csv", "time,a,b\n2021-01-01,0.3,1\n", False),
    ("merge", "a.csv", "time,a,b\n2021-01-01,0.3,\n2021-01-02,,0.1234567890123456\n", False),
    ("", "a.jsonl", '{"time": "2021-01-01", "a": 0.3, "b": 1}\n', False),
    ("replace/all", "a.csv", "time,a,b\n2021-01-01,3.0000000000000004e-1,1.0\n", True),
])
def test_a_shorter_number_stands_unless_a_spreadsheet_may_have_rounded_it(
        route, folder, name, content, kept):
    route.send(LONG)
    route.send(content, folder, name)
    assert route.latest().startswith(LONG if kept else "time,a,b\n2021-01-01,0.3,1\n")
