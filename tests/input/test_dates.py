"""No date is guessed: its order, century and calendar are shown by the rows, or it is refused."""

import re

import pytest

from importing import column, read, refusal


def dated(dates, name="time", separator=","):
    rows = [(name, "x"), *((date, str(row)) for row, date in enumerate(dates.split("|")))]
    return "".join(separator.join(row) + "\n" for row in rows)


def days(text):
    return " ".join(time[:10] for time in column(text, 0))


@pytest.mark.parametrize("dates, meant", [
    ("04.08.21 23:45|04.09.21 00:00", "2021-04-08 2021-04-09"),
    ("04.08.2021 23:45|04.09.2021 00:00", "2021-04-08 2021-04-09"),
    ("08/04/21 23:00|09/04/21 00:00", "2021-04-08 2021-04-09"),
    ("21.04.08 23:45|21.04.09 00:00", "2021-04-08 2021-04-09"),
    ("04/09/2021 00:00|04/08/2021 23:50", "2021-04-08 2021-04-09"),
    ("04/08/2021 12:00|04/08/2021 18:00|04/09/2021 00:00", "2021-04-08 2021-04-08 2021-04-09"),
    ("01/11/2023|01/12/2023|01/01/2024", "2023-11-01 2023-12-01 2024-01-01"),
    ("11/1/2023|12/1/2023|1/1/2024", "2023-11-01 2023-12-01 2024-01-01"),
    ("24-03-30|24-03-31|24-04-01", "2024-03-30 2024-03-31 2024-04-01"),
    ("03.15.2024", "2024-03-15"),
    ("30-Dec-68|31-Dec-68|01-Jan-69", "1968-12-30 1968-12-31 1969-01-01"),
    ("12/31/99|1/13/00", "1999-12-31 2000-01-13"),
    ("Nov-21|Dec-21|Jan-22", "2021-11-01 2021-12-01 2022-01-01"),
    ("Dec-21|Jan-22", "2021-12-01 2022-01-01"),
    ("Mar 98", "1998-03-01"),
])
def test_the_rows_decide(store, dates, meant):
    assert days(read(store, dated(dates))) == meant


@pytest.mark.parametrize("dates, setting, meant", [
    ("21.04.08 23:00|21.04.08 23:15", "time_format = %y.%m.%d", "2021-04-08 2021-04-08"),
    ("04.08.2021", "time_format = %m.%d.%Y", "2021-04-08"),
    ("03/04/05", "time_format = %m/%d/%y", "2005-03-04"),
    ("Thu 04/08/2021 1:05:09.5 PM", "time_format = %a %m/%d/%Y", "2021-04-08"),
    ("01/03/2024 10:00|01/04/2024 09:00", "time_format = %d/%m/%Y", "2024-03-01 2024-04-01"),
    ("1/1/2024|2/1/2024|3/1/2024", "time_format = %m/%d/%Y", "2024-01-01 2024-02-01 2024-03-01"),
    ("13/01/01|14/01/01", "time_format = %y/%m/%d", "2013-01-01 2014-01-01"),
    ("30-Dec-65|31-Dec-65", "years = 1965..2064", "1965-12-30 1965-12-31"),
    ("30-Dec-24|30-Dec-62", "years = 1924..2023", "1924-12-30 1962-12-30"),
    ("17/09/2020|18/09/2563", "years = buddhist", "2020-09-17 2020-09-18"),
    ("2567-02-29", "years = buddhist", "2024-02-29"),
    ("2567-03-01", "skip_checks = far_time", "2567-03-01"),
    ("Dec-21|Dec-22", "time_format = %b-%y", "2021-12-01 2022-12-01"),
])
def test_a_doubt_is_refused_with_a_setting_that_settles_it(store, dates, setting, meant):
    assert f"`{setting}`" in refusal(store, dated(dates))
    key, value = setting.split(" = ")
    assert days(read(store, dated(dates), **{"skip_checks": "far_time", key: value})) == meant


def test_a_buddhist_year_may_have_two_digits(store):
    assert days(read(store, dated("18/09/63"), years="buddhist")) == "2020-09-18"


def test_dots_have_the_day_first_between_semicolons_and_in_a_running_feed(store):
    read(store, dated("01.03.2024", separator=";"))
    assert days(read(store, dated("02.03.2024"))) == "2024-03-01 2024-03-02"


def test_dots_do_not_go_back_to_day_first_once_they_had_the_month_first(store):
    read(store, dated("03.01.2024"), time_format="%m.%d.%Y")
    assert days(read(store, dated("03.02.2024"))) == "2024-03-01 2024-03-02"
    assert "month first" in refusal(store, dated("03.04.2024 10:00"))


def test_a_step_that_contradicts_earlier_files_is_refused(store):
    read(store, dated("13/01/2021 10:00"))
    assert "ambiguous" in refusal(store, dated("04/08/2021 23:45|04/09/2021 00:00"))


def test_earlier_files_tell_the_century(store):
    read(store, dated("1955-06-01"))
    assert days(read(store, dated("01-Jun-56"))) == "1955-06-01 1956-06-01"


def test_this_century_is_not_assumed_beside_rows_of_the_last(store):
    read(store, dated("1923-06-01"))
    assert "`years = 1924..2023`" in refusal(store, dated("01-Jun-24"))


def test_a_century_that_only_late_rows_show_holds_for_all(store):
    months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
    dates = [f"{day}-{month}-{year % 100:02} {hour}:00" for year in range(1950, 2000)
             for month in months for day in range(1, 29) for hour in (0, 8, 16)]
    found = days(read(store, dated("|".join(dates)))).split()
    assert (len(found), found[0], found[-1]) == (len(dates), "1950-01-01", "1999-12-28")


def test_a_month_is_told_by_its_columns_name_or_by_earlier_files(store):
    read(store, dated("Dec-21", name="month"))
    assert days(read(store, dated("Jan-22", name="period"))) == "2021-12-01 2022-01-01"


@pytest.mark.parametrize("content, header, times", [
    ("YEAR,DOY,x\n2024,1,1\n2024,60,2\n", "time,x", "2024-01-01|2024-02-29"),
    ("yday,year,x\n366,2024,1\n", "time,x", "2024-12-31"),
    ("Year,Day_of_Year,hhmm\n2024,60,5\n2024,60,30\n2024,60,930\n2024,60,2400\n", "time",
     "2024-02-29 00:05:00|2024-02-29 00:30:00|2024-02-29 09:30:00|2024-03-01 00:00:00"),
    ("Year,Jday,Hour\n2024,2,0\n2024,2,100\n", "time", "2024-01-02 00:00:00|2024-01-02 01:00:00"),
    ("Year,DoY,Hour\n2024,2,0.5\n2024,2,1\n2024,2,1.5\n", "time",
     "2024-01-02 00:30:00|2024-01-02 01:00:00|2024-01-02 01:30:00"),
    ("Year,DOY,Time\n2024,2,13:05\n", "time", "2024-01-02 13:05:00"),
    ("date,time\n2024-01-02,0930\n", "time", "2024-01-02 09:30:00"),
    ("Date,Time,AM/PM\n2024-01-02,12:05,AM\n2024-01-02,2:00,PM\n2024-01-02,15:00,PM\n", "time",
     "2024-01-02 00:05:00|2024-01-02 14:00:00|2024-01-02 15:00:00"),
    ("when,x,ampm\n2024-01-02 02:00,1,pm\n", "time,x", "2024-01-02 14:00:00"),
    ("when,shift\n2024-01-02 02:00,PM\n", "when,shift", "2024-01-02 02:00:00"),
    ("_start,_stop,_time\n2024-01-01,2024-01-09,2024-01-02\n", "_time,_start,_stop", "2024-01-02"),
    ("End,Start\n2024-01-03,2024-01-02\n", "Start,End", "2024-01-02"),
    ("Date,End time,Start time\n2024-01-02,11:00,10:00\n", "time,End time", "2024-01-02 10:00:00"),
    ("issue_time,target_time\n2024-01-01,2024-01-02\n", "target_time,issue_time", "2024-01-02"),
    ("contract,date\nDec-24,2024-01-02\n", "date,contract", "2024-01-02"),
])
def test_the_columns_of_a_time_are_found(store, content, header, times):
    text = read(store, content)
    assert (text.splitlines()[0], "|".join(column(text, 0))) == (header, times)


def test_forecasts_are_advised_a_key_and_never_two_times(store):
    content = "issue_time,target_time,x\n" + "".join(
        f"2024-01-0{issue} 00:00,2024-01-0{issue + lead} 00:00,{lead}\n"
        for issue in (1, 2, 3) for lead in (1, 2))
    settings = re.findall(r"`(\w+) = ([^`]*)`", refusal(store, content))
    assert settings[0] == ("keys", "issue_time") and "time" not in dict(settings)
    assert len(column(read(store, content, keys="issue_time"), 0)) == 6
