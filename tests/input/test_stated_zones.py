"""What a file says about the zone of its times is obeyed, and its days are the dataset's."""

import sqlite3
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from importing import column, read, refusal

NOON = "2024-07-01 12:00"


def utc(clock):
    return [f"2024-07-01 {clock}:00Z"]


@pytest.mark.parametrize("zone", [{}, {"timezone": "Asia/Tokyo"}])
@pytest.mark.parametrize("name, clock", [
    ("Time (UTC)", "12:00"), ("time_utc", "12:00"), ("UTCTime", "12:00"), ("DATE GMT", "12:00"),
    ('"Date Time, GMT+02:00"', "10:00"), ("time [UTC-5]", "17:00"), ("Zeit (+05:30)", "06:30"),
    ("MTU (CET/CEST)", "10:00"), ("MTU (CET)", "10:00"), ("Datum (MEZ)", "11:00"),
    ("Time (EST)", "17:00"), ("Date-Time (PST/PDT)", "19:00"), ("datetime_beginning_ept", "16:00"),
    ("time (America/New_York)", "16:00"),
])
def test_a_zone_in_the_name(store, name, clock, zone):
    read(store, f"{name},x\n{NOON}:00,1\n", **zone)
    text = read(store, f"{name},x\n{NOON}:00,2\n")
    assert text.splitlines()[1:] == [utc(clock)[0] + ",2"]


@pytest.mark.parametrize("name", ["arrival_time_est", "Date.Time..GMT.04.00", "Time (LST)",
                                  "Time (UTC+1/UTC+2)", "date et heure"])
def test_a_name_that_states_no_one_zone(store, name):
    assert column(read(store, f"{name},x\n{NOON},1\n"), 0) == [NOON + ":00"]


@pytest.mark.parametrize("written, clock", [
    (NOON + " EST", "17:00"), (NOON + ":00 CEST", "10:00"), (NOON + " (JST)", "03:00"),
    (NOON + " Europe/London", "11:00"), (NOON + ":00 +0200 CEST", "10:00"),
    ("Mon Jul 1 12:00:00 EDT 2024", "16:00"), (NOON + " - 13:00 CEST", "10:00"),
    ("Mon Jul 01 2024 12:00:00 GMT+0200 (Central European Summer Time)", "10:00"),
])
def test_a_zone_after_the_clock(store, written, clock):
    assert column(read(store, f"time,x\n{written},1\n"), 0) == utc(clock)


@pytest.mark.parametrize("name, cell, clock", [
    ("tz_cd", "EST", "17:00"), ("Time Zone", "EDT", "16:00"), ("timezone", "Asia/Tokyo", "03:00"),
    ("UTC offset", "-5", "17:00"), ("tz", "+05:30", "06:30"), ("zone", "UTC", "12:00"),
])
def test_a_zone_in_a_column(store, name, cell, clock):
    text = read(store, f"datetime,{name},x\n{NOON},{cell},1\n", timezone="America/New_York")
    assert text == f"datetime,x\n{utc(clock)[0]},1\n"


@pytest.mark.parametrize("name, time, cell", [
    ("zone", NOON + ":00", "WEST"), ("zone", NOON + ":00", "2"),
    ("user_timezone", NOON + ":00", "Asia/Tokyo"), ("timezone", NOON + ":00Z", "Asia/Tokyo"),
])
def test_a_column_that_is_not_about_the_time_stays(store, name, time, cell):
    content = f"time,{name}\n{time},{cell}\n"
    assert read(store, content) == content


@pytest.mark.parametrize("word, zone, clock", [
    ("CST", "America/Chicago", "18:00"), ("CST", "Asia/Shanghai", "04:00"),
    ("IST", "Europe/Dublin", "11:00"), ("IST", "Asia/Kolkata", "06:30"),
    ("BST", "Asia/Dhaka", "06:00"),
])
def test_timezone_settles_an_abbreviation_with_several_meanings(store, word, zone, clock):
    content = f"time,x\n{NOON} {word},1\n"
    assert f"`timezone = {zone}`" in refusal(store, content)
    assert "several zones" in refusal(store, content, timezone="Europe/Madrid")
    assert column(read(store, content, timezone=zone), 0) == utc(clock)


def test_a_stated_region_has_its_clock_changes(store):
    assert "`timezone = +01:00`" in refusal(store, "t (CET/CEST),x\n2024-03-31 02:30,1\n")
    rows = "".join(f"2024-10-27 0{hour}:00,1\n" for hour in (1, 2, 2, 3))
    times = column(read(store, "t (CET/CEST),x\n" + rows), 0)
    assert [time[11:13] for time in times] == ["23", "00", "01", "02"]


def test_the_advised_offset_is_the_zones_own(store):
    content = "time,x\n2024-03-10 02:30,1\n"
    assert "`timezone = -05:00`" in refusal(store, content, timezone="America/New_York")


@pytest.mark.parametrize("header, more", [("Time (UTC),x", ""), ("time,x,tz_cd", ",EST"),
                                          ("Date,Time (GMT),x", "")])
@pytest.mark.parametrize("zone", [{}, {"timezone": "Europe/Madrid"}])
def test_a_dataset_whose_rows_were_read_without_the_stated_zone_goes_on_so(
        store, header, more, zone):
    """As release 0.1.0 stored them: the zone's column kept, and no memory of the name."""
    joined = header.startswith("Date")
    read(store, ("time,x" if joined else header) + "\n2024-06-01,0" + more[:1] + "\n", **zone)
    with sqlite3.connect(store.path / "store.db") as database:
        database.execute("DELETE FROM memos")
    noon = NOON.replace(" ", "," if joined else " ")
    time = "2024-07-01 10:00:00Z" if zone else NOON + ":00"
    assert read(store, f"{header}\n{noon},2{more}\n").splitlines()[-1] == f"{time},2{more}"


def test_a_later_file_may_be_the_first_to_name_its_zone(store):
    read(store, "Date,Time,x\n2024-06-01,12:00,0\n", timezone="Europe/Madrid")
    assert column(read(store, "Date,Time (GMT),x\n2024-07-01,12:00,1\n"), 0)[1:] == utc("12:00")


def test_a_workbook_under_a_name_with_a_zone_is_saved_back_unshifted(store):
    before = read(store, f"Time (UTC),x\n{NOON},1\n", timezone="Europe/Madrid")
    assert read(store, store.read_bytes("d/latest/data.xlsx"), "x.xlsx") == before


def hours(zone, start, count, step=1):
    first = datetime.fromisoformat(start).replace(tzinfo=ZoneInfo(zone)).astimezone(timezone.utc)
    return [(first + timedelta(hours=step * n)).astimezone(ZoneInfo(zone)) for n in range(count)]


def send(store, times, **settings):
    rows = "".join(f"{time.isoformat()},1\n" for time in times)
    return read(store, "time,x\n" + rows, **settings)


def assert_days(store, times):
    dates = [str(time.date()) for time in times]
    meant = [f"{date},{dates.count(date)}" for date in sorted(set(dates))]
    assert store.read("d/latest/every/1d/agg/sum/data.csv").splitlines()[1:] == meant
    for date in (min(dates), max(dates)):
        assert store.read(f"d/latest/range/{date}/data.csv").count("\n") == dates.count(date) + 1


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Adelaide"])
@pytest.mark.parametrize("step", [1, 7, 23])
def test_days_follow_the_offsets_through_the_seasons(store, zone, step):
    times = hours(zone, "2024-03-01", 270 * 24 // step, step)
    assert send(store, times[::-1]).splitlines()[1].endswith("Z,1")
    assert_days(store, times)


def test_later_files_bring_their_offsets_in_any_order(store):
    sent = []
    for start in ("2024-08-01", "2024-10-26", "2024-12-01", "2024-03-01", "2025-12-01",
                  "2025-07-01", "2024-10-28"):
        sent += hours("Europe/London", start, 48)
        send(store, sent[-48:])
        assert_days(store, sent)


def test_each_of_several_files_brings_its_offsets(store, tmp_path):
    times = [hours("Europe/Berlin", f"2024-{month}-01", 1)[0] for month in ("01", "12", "07")]
    for time in times:
        (tmp_path / f"{time.month}.csv").write_text(f"time,x\n{time.isoformat()},1\n")
    store.run("import", "d", *(tmp_path / f"{time.month}.csv" for time in times))
    assert_days(store, times)


@pytest.mark.parametrize("mode", ["update", "replace"])
@pytest.mark.parametrize("zero", ["Z", "+00:00"])
def test_data_csv_saved_back_keeps_the_days(store, mode, zero):
    times = hours("Europe/Berlin", "2024-01-01", 48)
    read(store, send(store, times).replace("Z,1", zero + ",1.5", 1).replace("Z", zero), mode=mode)
    assert store.read("d/latest/every/1d/agg/sum/data.csv").split() == [
        "time,x", "2024-01-01,24.5", "2024-01-02,24"]


def test_days_are_refused_only_where_offsets_conflict(store):
    send(store, hours("Europe/Berlin", "2024-01-01", 24 * 30))
    send(store, hours("Asia/Kolkata", "2024-01-15", 24))
    for path in ("every/1d", "range/2024-01-15"):
        assert "`timezone = UTC`" in store.run("cat", f"d/latest/{path}/data.csv", status=1).stderr
    for day in ("2024-01-02", "2024-01-25"):
        assert store.read(f"d/latest/range/{day}/every/1d/agg/sum/data.csv").endswith(day + ",24\n")
    read(store, "time,x\n2024-01-01T00:00+01:00,1\n", timezone="UTC")
    assert "2023-12-31,1\n" in store.read("d/latest/every/1d/agg/sum/data.csv")


def test_a_feed_that_starts_in_londons_winter_gets_londons_days(store):
    sent = []
    for start in ("2024-01-01", "2024-03-30", "2024-07-01"):
        sent += hours("Europe/London", start, 72)
        send(store, sent[-72:])
        assert_days(store, sent)


@pytest.mark.parametrize("start, settings", [("2024-07-01", {"timezone": "UTC"}),
                                             ("2024-01-02", {})])
def test_utc_stays_if_it_is_set_or_other_offsets_contradict_it(store, start, settings):
    send(store, hours("UTC", "2024-01-01", 72))
    later = hours("Europe/Berlin", start, 48)
    send(store, later, **settings)
    assert store.read(f"d/latest/range/{start}T22..{start}T23/data.csv").endswith(
        f"{start} 22:00:00Z,1\n")
    assert read(store, "time,x\n2024-12-01 12:00,1\n").endswith("2024-12-01 12:00:00Z,1\n")


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/New_York"])
def test_an_interval_is_read_in_the_rows_own_days(store, tmp_path, zone):
    """Each file has three days, and the middle one is to be taken, also as the clocks change."""
    kept = []
    for start in ("2024-03-09", "2024-03-30", "2024-10-26", "2024-11-02"):
        times = hours(zone, start, 72)
        day = times[36].date()
        (tmp_path / "a.csv").write_text("time,x\n" + "".join(f"{t.isoformat()},1\n" for t in times))
        store.run("import", "d", tmp_path / "a.csv", "--mode=replace", f"--interval={day}")
        kept += [time for time in times if time.date() == day]
        assert_days(store, kept)
    store.run("import", "d", "--mode=delete", "--interval=2024-10-27")
    assert_days(store, [time for time in kept if str(time.date()) != "2024-10-27"])
