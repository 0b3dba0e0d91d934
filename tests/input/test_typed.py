"""Rows that come typed, as the stored ones do, end up as the same rows in a file would."""

import datetime
import random

import pytest


def rows(start, step_seconds, count, zone=""):
    chance = random.Random(count)
    first = datetime.datetime.fromisoformat(start)
    times = [first + datetime.timedelta(seconds=step_seconds * row) for row in range(count)]
    skipped = (datetime.date(2024, 3, 31), 2), (datetime.date(2024, 10, 27), 2)
    return "time,id,x,note\n" + "".join(
        f"{time.date() if step_seconds % 86400 == 0 else time}{zone},{chance.randrange(3)},"
        f"{chance.choice(['1.50', '', '1e-3', '-9'])},{chance.choice(['$5', '', '$1.25'])}\n"
        for time in times if (time.date(), time.hour) not in skipped)


@pytest.mark.parametrize("content", [
    rows("2024-03-20", 600, 40000), rows("2024-01-01", 86400, 400), rows("1960-01-01", 0.25, 9000),
    rows("2024-03-01", 3600, 9000, "Z"), rows("2024-03-01", 3600, 900, "+01:00"),
], ids=["minutes", "days", "fractions", "utc", "offset"])
@pytest.mark.parametrize("settings", [
    ["timezone=Europe/Berlin", "keys=id"], ["keys=id", "missing=-9"], ["number=note"],
])
def test_stored_rows_follow_new_settings_as_a_file_does(mount, store, content, settings):
    store.put("file", content, *(f"--set={setting}" for setting in settings))
    store.put("stored", content, "--set=text=note")
    note = [] if "number=note" in settings else ["number=note"]
    with open(mount / "stored/dataset.ini", "w") as file:
        file.write("\n".join(["[dataset]", *settings, *note, ""]))
    assert store.read("stored/latest/data.csv") == store.read("file/latest/data.csv")


def test_a_stored_time_in_the_skipped_hour_names_its_line(store):
    store.put("d", "time,x\n2024-03-31 01:30,1\n2024-03-31 02:30,2\n2024-03-31 03:30,3\n")
    refused = store.put("d", "time,x\n2024-04-01 00:00,4\n", "--set=timezone=Europe/Berlin",
                        status=1)
    assert [(problem["line"], problem["cell"]) for problem in refused["problems"]] == \
        [(3, "2024-03-31 02:30:00")]
