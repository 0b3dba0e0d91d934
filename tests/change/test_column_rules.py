"""The [column NAME] sections of dataset.ini: rules, aliases and units."""

import csv
import errno
import io
import json
import random

import pytest
from conftest import Folder
from deliveries import fixture_route  # noqa: F401

WEATHER = "time,temp,flag\n2024-03-01,1.5,ok\n2024-03-02,20,bad\n"
TOA5 = """"TOA5","Pond","CR1000"
"TIMESTAMP","RECORD","AirT","Wind"
"TS","RN","{unit}","m/s"
"","","Avg","Smp"
"2024-03-0{day} 00:00:00",{day},1.5,3
"""


def alter(store, *settings, status=0):
    done = store.run("alter", "d", *(f"--set={setting}" for setting in settings), status=status)
    return done.stdout + done.stderr


def units(store, version="latest"):
    rows = csv.DictReader(io.StringIO(store.read(f"d/{version}/columns.csv")))
    return {row["name"]: row["unit"] for row in rows if row["unit"]}


def test_a_file_that_breaks_rules_is_refused_with_its_lines(route):
    route.configure("temp.minimum=-50", "temp.maximum=6e1", "flag.enum=ok,bad",
                    "flag.required=true")
    route.send(WEATHER)
    refusal = route.refusal("# title\ntime,temp,flag\n2024-03-03,-50.01,ok\n2024-03-04,60.0,OK\n"
                            "2024-03-05,inf,\n2024-03-06,,ok\n", name="x.csv")
    assert sorted(line.split("x.csv:")[1] for line in refusal.splitlines()) == [
        '3: column "temp": "-50.01" is below the minimum of -50',
        '4: column "flag": "OK" is not one of ok,bad',
        '5: column "flag": is empty, but a value is required',
        '5: column "temp": "inf" is above the maximum of 6e1']
    assert route.latest() == WEATHER
    route.send("time,temp,flag\n2024-03-01,999,\n", "delete")


def test_invalid_cells_are_blanked_and_counted(route):
    route.configure("temp.maximum=10", "temp.invalid=blank")
    logged = route.send(WEATHER + "2024-03-03,11,ok\n")
    assert 'column "temp": blanked 2 invalid cells, the first on line 3' in logged["notes"]
    assert route.latest() == WEATHER.replace(",20,", ",,") + "2024-03-03,,ok\n"


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "data.arrow"])
def test_rules_hold_for_every_format(store, name):
    store.put("model", WEATHER)
    refused = store.put("d", store.read_bytes(f"model/latest/{name}"), "--format", name[5:],
                        "--set=temp.maximum=10", status=1)
    assert [problem["column"] for problem in refused["problems"]] == ["temp"]


def test_rules_go_by_the_columns_type(store):
    head = "time,id,on,due,n\n"
    store.put("d", head + "2024-01-01,7,true,2024-12-31 23:00,1.0\n", "--set=keys=id",
              "--set=timestamp=due", "--set=id.enum=7,8", "--set=id.invalid=blank",
              "--set=on.enum=TRUE", "--set=due.maximum=2024", "--set=time.minimum=2024",
              "--set=n.enum=1,2.50,9007199254740993")
    store.put("d", head + "2024-01-02,8,True,,2.5\n")
    refused = store.put("d", head + "2023-12-31,9,false,2025-01-01 00:00,9007199254740992\n",
                        status=1)
    assert [each["column"] for each in refused["problems"]] == ["due", "id", "n", "on", "time"]


def test_a_timestamp_that_turns_out_finer_is_still_within_bounds(store):
    rows = "".join(f"{n},2024-01-01 00:00:00\n" for n in range(20000))
    store.put("d", f"id,due\n{rows}x,2024-12-31 23:59:59.999999999\ny,2025-01-01 00:00:00\n",
              "--set=time=none", "--set=keys=id", "--set=timestamp=due", "--set=due.maximum=2024",
              "--set=due.invalid=blank")
    assert store.read("d/latest/data.csv").endswith("x,2024-12-31 23:59:59.999999999\ny,\n")


def test_required_is_judged_by_the_row_that_results(store):
    store.put("d", WEATHER, "--set=flag.required=true")
    store.put("d", "time,temp\n2024-03-01,2\n", "--mode=merge")
    store.put("d", "time,temp,flag\n2024-03-01,3,\n", "--mode=merge")
    for content, *options in [("time,temp\n2024-03-03,2\n", "--mode=merge"),
                              ("time,temp,flag\n2024-03-03,2,\n", "--mode=insert"),
                              ("time,temp\n2024-03-03,2\n", "--columns=temp"),
                              ("time,temp\n2024-03-01,2\n", "--mode=replace"),
                              ("time,temp\n2024-03-01,2\n", "--mode=replace", "--interval=2024"),
                              ("time\n2024-03-01\n", "--mode=delete", "--columns=flag")]:
        assert "required" in store.put("d", content, *options, status=1)["message"], options
    assert store.read("d/latest/data.csv") == WEATHER.replace("1.5", "3")

    store.put("r", "id,v\n" + "".join(f"{n},1\n" for n in range(30000) if n % 10000 != 7),
              "--set=time=none", "--set=keys=id", "--set=v.required=true")
    for ids in range(30000), range(29999, -1, -1):
        refused = store.put("r", "id,w\n" + "".join(f"{n},2\n" for n in ids), "--mode=merge",
                            status=1)
        assert {each["line"] for each in refused["problems"]} == {
            ids.index(n) + 2 for n in (7, 10007, 20007)}


def test_a_new_rule_must_hold_for_the_stored_rows(store):
    store.put("d", WEATHER)
    assert '"20" is above the maximum of 10, in the row 2024-03-02' in alter(
        store, "temp.maximum=10", status=1)
    assert "no change" in alter(store, "temp.maximum=20")
    assert "version 2, 1 row changed" in alter(store, "temp.maximum=10", "temp.invalid=blank")
    assert store.read("d/latest/data.csv") == WEATHER.replace(",20,", ",,")

    store.run("revert", "d", 1)
    alter(store, "description=Weather", "temp.description=Air")
    store.run("alter", "d", "--rename=temp=air")
    assert store.read("d/latest/data.csv") == WEATHER.replace("temp", "air")


def test_blanking_stored_rows_agrees_with_a_model(store):
    chance = random.Random(1)
    rows = [[f"2024-01-{day:02}", f"s{series:03}", str(chance.randrange(100)), str(day)]
            for day in range(1, 29) for series in range(400) for _ in range(chance.choice([1, 2]))]

    def printed():
        return "time,id,a,b\n" + "".join(",".join(row) + "\n" for row in rows)

    store.put("d", printed(), "--set=keys=id", "--set=duplicates=keep")
    alter(store, "a.minimum=3", "a.invalid=blank")
    for row in rows:
        row[2] = row[2] if int(row[2]) >= 3 else ""
    assert store.read("d/latest/data.csv") == printed()
    store.run("alter", "d", "--drop=a")
    assert store.read("d/latest/data.csv").splitlines()[1:] == [
        ",".join(row[:2] + row[3:]) for row in rows]
    store.run("check")


def test_rules_that_make_no_sense_are_refused(store):
    store.put("d", WEATHER)
    for settings, reason in [(["temp.minimum=0,5"], "must be a number"),
                             (["temp.minimum=5", "temp.maximum=4"], "above its maximum"),
                             (["flag.minimum=0", "flag.invalid=blank"], "of the type text"),
                             (["temp.minimum=2024-03-01"], "of the type number"),
                             (["time.enum=2024"], "is the time"),
                             (["temp.required=maybe"], "true, false"),
                             (["tmep.required=true"], "is missing"),
                             (["temp.aliases=flag"], "already means"),
                             (["temp.aliases=x", "flag.aliases=x"], "already means"),
                             (["minimum=0"], "[column NAME]")]:
        assert reason in alter(store, *settings, status=1), settings
    assert 'there is no column "tmep"' in alter(store, "tmep.minimum=0")


def test_a_grown_file_is_not_judged_by_its_earlier_rows(store, tmp_path):
    log = tmp_path / "log.csv"
    log.write_text(WEATHER)
    store.run("import", "d", log)
    store.put("d", "time,temp,flag\n2024-03-02,2,ok\n2024-03-03,3,ok\n")
    alter(store, "temp.maximum=10")
    log.write_text(WEATHER + "2024-03-03,4,ok\n")
    store.run("import", "d", log)
    assert store.read("d/latest/data.csv").endswith("2024-03-02,2,ok\n2024-03-03,4,ok\n")


def test_sections_in_the_mounted_file(mount):
    folder = Folder(mount)
    folder.drop("time,T [%2C],flag\n2024-03-01,1,ok\n")
    with open(folder.settings, "a") as file:
        file.write("[column t [%2C]]\nmaximum = 5\nunit = K\ndescription = Air\nmissing = -9\n")
    with open(folder.settings, "a") as file:
        file.write("description = Weather\n")
    text = folder.settings.read_text()
    assert "\n[column T [%2C]]\nunit = K\ndescription = Air\nmaximum = 5\n" in text
    assert "\ndescription = Weather\n" in text and "\nmissing = -9\n" in text
    folder.settings.write_text(text)
    assert folder.versions() == 2 and folder.settings.read_text() == text

    with pytest.raises(OSError) as failure:
        folder.settings.write_text(text.replace("maximum = 5", "maximum = 0"))
    assert failure.value.errno == errno.EBADMSG and folder.settings.read_text() == text
    folder.settings.write_text("")
    folder.settings.write_text("[dataset]\n")
    assert "\n[column T [%2C]]\nunit = K\n\n" in folder.settings.read_text()


def test_files_may_use_an_alias(route):
    route.configure("temp.aliases=AirT,T_air", "id.aliases=logger", "keys=id", "text=id",
                    "time.aliases=Stamp", "temp.maximum=9")
    route.send("Stamp,logger,AirT\n2024-03-01,07,1\n")
    route.send("time,id,t_AIR\n2024-03-02,07,2\n")
    assert route.latest() == "time,id,temp\n2024-03-01,07,1\n2024-03-02,07,2\n"
    assert "maximum" in route.refusal("time,id,AirT\n2024-03-03,07,10\n")
    route.send("time,AirT\n2024-03-01,3\n", "where/logger/07/columns/AirT")
    assert route.latest() == "time,id,temp\n2024-03-01,07,3\n2024-03-02,07,2\n"
    assert '"AirT": is unknown' in route.refusal("time,id,AirT,temp\n2024-03-03,07,1,2\n")


def test_a_line_of_units_fills_them_and_guards_them(route):
    route.send(TOA5.format(unit="Deg C", day=1))
    store = route.store
    assert units(store) == {"AirT": "Deg C", "Wind": "m/s"}
    assert json.loads(store.read("d/latest/info.json"))["columns"][2] == {
        "name": "AirT", "type": "number", "unit": "Deg C"}
    assert "\n[column AirT]\nunit = Deg C\n" in store.read("d/dataset.ini")
    route.send(TOA5.format(unit="°C", day=2))
    route.send("TIMESTAMP,RECORD,AirT,Wind\n2024-03-03,3,1,1\n")
    refusal = route.refusal(TOA5.format(unit="Deg F", day=4))
    assert 'is in "Deg C", but this file has it in "Deg F"' in refusal and "other_unit" in refusal
    route.send(TOA5.format(unit="Deg F", day=4), "replace/all")
    assert (units(store)["AirT"], units(store, "versions/1")["AirT"]) == ("Deg F", "Deg C")
    store.run("revert", "d", 1)
    assert "unit = Deg C" in store.read("d/dataset.ini")


def test_a_unit_is_one_thing_wherever_it_comes_from(store, tmp_path):
    assert store.put("d", "time,p\n2024-03-01,5 MW\n", "--set=p.unit=kW",
                     status=1)["problems"][0]["check"] == "other_unit"
    store.put("d", "time,p\n2024-03-01,5 kW\n")
    assert store.put("d", "time,p\n,[MW]\n2024-03-02,5\n", status=1)["error"] == "accident"
    store.put("d", "time,p\n,[MW]\n2024-03-02,5\n", "--force")
    assert units(store) == {"p": "kW"}
    assert "version 3" in alter(store, "p.unit=MW")
    assert "no change" in alter(store, "p.unit=MW")
    alter(store, "p.unit=none")
    store.put("d", "time,p\n,[W]\n2024-03-03,5\n")
    assert units(store) == {}

    for name, unit in ("a", "m/s"), ("b", "km/h"):
        (tmp_path / f"{name}.csv").write_text(f"time,v\n,{unit}\n2024-03-0{len(unit)},1\n")
    assert "b.csv: column" in store.run("import", "e", tmp_path / "a.csv", tmp_path / "b.csv",
                                        status=1).stderr


def test_other_lines_below_the_header_give_no_unit(store):
    store.put("d", "time,a,b\ndatetime,float,float\n2024-03-01,1,1.2M\n2024-03-02,2,3.5B\n")
    assert units(store) == {}
    alter(store, "b.unit=shares")
    store.put("d", "time,a,b\n2024-03-03,1,1.5M\n")
    assert units(store) == {"b": "shares"}


def test_a_recipes_copy_obeys_the_rules_of_its_target(store, tmp_path):
    recipe = tmp_path / "copy.yaml"
    recipe.write_text("d:\n  type: import_from_dataset\n"
                      "  params: {dataset_name: feed, refresh: false}\n")
    store.put("feed", WEATHER)
    store.run("run", recipe)
    alter(store, "temp.maximum=20")
    store.put("feed", "time,temp,flag\n2024-03-03,21,ok\n")
    assert "above the maximum" in store.run("run", recipe, status=1).stderr
    alter(store, "temp.invalid=blank")
    assert "1 row added" in store.run("run", recipe).stdout
    assert "no change" in store.run("run", recipe).stdout
    assert store.read("d/latest/data.csv") == WEATHER + "2024-03-03,,ok\n"
    store.run("check")


def test_a_pull_obeys_the_rules(store, tmp_path):
    (tmp_path / "feed.csv").write_text(WEATHER)
    store.run("pull", "d", "--from", tmp_path / "feed.csv", "--set=temp.maximum=20")
    (tmp_path / "feed.csv").write_text(WEATHER.replace("1.5", "21"))
    assert "above the maximum" in store.run("pull", "d", status=1).stderr
