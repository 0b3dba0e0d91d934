"""Which column gives the time, how it is spelled, and what zones do to it."""

import pytest

from importing import column, read, refusal

DAY, MINUTE, SECOND = "2024-03-15", "2024-03-15 13:05:00", "2024-03-15 13:05:09"
SPELLINGS = {
    DAY: ["2024-3-15", "2024/03/15", "2024.03.15", "15.03.2024", "15.3.2024", "15. 3. 2024",
          "15/03/2024", "3/15/2024", "3/15/24", "15-03-2024", "03-15-2024", "15-Mar-24",
          "15 March 2024", "15MAR2024", "Mar 15, 2024", "Friday, March 15th, 2024", "15. März 2024",
          "2024-Mar-15", "20240315", "2024-W11-5", "2024-075", "2024年3月15日",
          "2024-03-15/2024-03-16", "15.03.2024 - 16.03.2024", "2024-03-15/P1D"],
    MINUTE: ["2024-03-15T13:05", "2024-03-15 1:05 PM", "3/15/2024 1:05\u202fpm", "202403151305",
             "20240315T1305", "15.03.2024, 13:05", "15.03.2024 13:05 - 13:20", "20240315 13:05",
             "15.03.2024 13:05 - 15.03.2024 13:20", "March 15, 2024 at 1:05 p.m."],
    SECOND: ["2024-03-15T13:05:09.000", "2024-03-15 13.05.09", "20240315130509", "20240315T130509",
             "Fri Mar 15 13:05:09 2024", "2024-03-15_13:05:09"],
    SECOND + "Z": ["2024-03-15T13:05:09Z", "2024-03-15 14:05:09+01", "2024-03-15 07:35:09-0530",
                   "2024-03-15 13:05:09 UTC", "Fri, 15 Mar 2024 13:05:09 GMT", "1710507909",
                   "1710507909000", "1710507909000000", "1710507909000000000", "1710507909.0",
                   "2024-03-15T14:05:09+01:00[Europe/Berlin]", "2024-03-15 14:05:09 +01:00"],
    SECOND + ".250": ["2024-03-15 13:05:09,25", "2024-03-15 13:05:09.2500000000"],
    SECOND + ".000000001": ["2024-03-15 13:05:09.000000001"],
    "2024-03-15 00:00:00": ["2024-03-14 24:00", "3/15/2024 12:00 AM", "2024031500"],
    "2024-03-15 12:00:00": ["3/15/2024 12 PM", "2024-03-15T12"],
    "2024-03-01": ["2024-03", "2024/03", "03/2024", "Mar 2024", "2024M03", "202403"],
    "2024-04-01": ["2024-Q2", "2024Q2", "Q2 2024"],
    "1969-03-15": ["15.03.69"],
    "0001-01-01": ["0001-01-01"],
    "9999-12-31 23:59:59.999999": ["9999-12-31 23:59:59.999999"],
}
BERLIN = {"timezone": "Europe/Berlin"}


def timed(*times):
    return "time;x\n" + "".join(f"{time};{number}\n" for number, time in enumerate(times))


@pytest.mark.parametrize("written, meant",
                         [(one, meant) for meant, all in SPELLINGS.items() for one in all])
def test_spellings(store, written, meant):
    assert column(read(store, timed(written), skip_checks="far_time"), 0) == [meant]


@pytest.mark.parametrize("written", [
    "2023-02-29", "2024-13-01", "2024-03-15 25:00", "2024-03-15 24:01", "2024-03-15 23:59:60",
    "2024-03-15 13:5", "2024-03-15 13:05 XYZ", "3/15/2024 13:05 PM", "15.03.2024 10:00-11:00",
    "2024-03-15 13:05:09.0000000001", "13:05", "45366.5", "2024", "12", "Mar-24", "24-03-15",
])
def test_what_is_no_certain_time_is_refused(store, written):
    assert f'x.csv:2: column "time": "{written}" ' in refusal(store, timed(written))


@pytest.mark.parametrize("time_format, written, meant", [
    ("%Y%m%d:%H%M", "20240315:1305", MINUTE),
    ("%m/%d/%y %I:%M:%S.%f %p", "3/15/24 1:05:09.25 PM", SECOND + ".250"),
    ("%Y %j %H", "2024 74 24", "2024-03-15 00:00:00"),
    ("%F %T CET", "2024-03-15 13:05:09 CET", SECOND),
    ("%m/%d/%Y", "3/15/2024 1:05 PM", MINUTE),
    ("%b-%y", "Mar-24", "2024-03-01"),
    ("%d.%m.%Y %H:%M%z", "15.03.2024 12:05-01:00", MINUTE + "Z"),
    ("epoch_s", "-1.5", "1969-12-31 23:59:58.500Z"),
    ("epoch_ms", "1000", "1970-01-01 00:00:01Z"),
])
def test_time_format(store, time_format, written, meant):
    assert column(read(store, timed(written), time_format=time_format), 0) == [meant]


@pytest.mark.parametrize("content, header, time", [
    ("x,foo\n1,2024-03-15\n", "foo,x", DAY),
    ("a,b\n2024-03-15,2025-01-01\n", "a,b", DAY),
    ("order,day\n20230101,2024-03-15\n", "day,order", DAY),
    ("bytes,created_at\n1500000000,1710507909\n", "created_at,bytes", SECOND + "Z"),
    ("response_time,at\n150000000,2024-03-15\n", "at,response_time", DAY),
    ("Date,x,Time\n15.03.2024,1,13:05\n", "time,x", MINUTE),
    ("Time,Date\n1:05:09 PM,3/15/2024\n", "time", SECOND),
    ("Date,Klo\n15.03.2024,13.05.09\n", "time", SECOND),
    ("Datum,Anfang,Ende\n15.03.2024,13:05,13:20\n", "time,Ende", MINUTE),
    ("date,sunrise,sunset\n2024-03-15,06:20,18:10\n", "date,sunrise,sunset", DAY),
    ("No,year,month,day,hour,minute\n1,2024,3,15,13,5\n", "time,No", MINUTE),
    ("day,month,year,min,max\n15,Mar,2024,1,9\n", "time,min,max", DAY),
    ("#YY,MM,DD,hh,mm,x\n2024,03,15,13,05,1\n", "time,x", MINUTE),
    ("year,month,day,time\n2024,3,15,13:05\n", "time", MINUTE),
    ("year,date\n2024,2024-03-15\n", "date,year", DAY),
    ("Jahr,updated\n2020,2024-03-15\n", "Jahr,updated", "2020-01-01"),
    ("time,850,1000\n2024-03-15,1,2\n", "time,850,1000", DAY),
])
def test_the_time_column_is_found(store, content, header, time):
    text = read(store, content)
    assert (text.splitlines()[0], column(text, 0)) == (header, [time])


@pytest.mark.parametrize("content, words", [
    ("date,open,close\n2024-03-15,08:00,18:00\n", "time = date,open"),
    ("Date,Time\n2024-03-15,13:05\n2024-03-16,\n", "x.csv:3: "),
    ("id,x\n1710507909,1\n", "time_format"),
    (timed("1710507909", "1710507910000"), "x.csv:3: "),
    (timed("13/01/2024", "01/13/2024"), "x.csv:3: "),
    (timed("01/02/2024 10:00"), "`time_format = %d/%m/%Y`"),
    (timed("2024-03-15 13:05Z", "2024-03-15 14:05"), "timezone"),
    (timed("1500-01-01 00:00:00.000000001"), "1678"),
])
def test_doubts_about_the_time_are_refused(store, content, words):
    assert words in refusal(store, content)


def test_named_columns_are_joined(store):
    assert read(store, "Hour,Date\n13,2024-03-15\n", time="Date,Hour").endswith("13:00:00\n")


def test_later_files_may_spell_the_time_otherwise(store):
    read(store, "Date,Time,seen\n2024-03-15,13:05,2020-01-01\n")
    read(store, "seen,Date,Time\n2020-01-02,16.03.2024,13:05\n")
    text = read(store, "seen,stamp\n2020-01-03,2024-03-17T13:05\n")
    assert column(text, 0) == [f"2024-03-{day} 13:05:00" for day in (15, 16, 17)]
    assert "time" in refusal(store, "seen\n2020-01-04\n")


def test_day_order_is_remembered_only_for_the_very_same_spelling(store):
    read(store, timed("01/13/2024"))
    assert column(read(store, timed("02/03/2024")), 0) == ["2024-01-13", "2024-02-03"]
    for other in ("2/4/2024", "02/04/24", "02-04-2024", "02/04/2024 10:00"):
        assert "time_format" in refusal(store, timed(other))
    read(store, timed("14/01/2024"))
    assert "time_format" in refusal(store, timed("02/04/2024"))


@pytest.mark.parametrize("mark", "./")
@pytest.mark.parametrize("dates, meant", [
    ("15.03.24 16.03.24", "2024-03-15 2024-03-16"),
    ("31.12.23 01.01.24", "2023-12-31 2024-01-01"),
    ("15.11.23 15.12.23 15.01.24", "2023-11-15 2023-12-15 2024-01-15"),
    ("31.12.99 31.12.00", "1999-12-31 2000-12-31"),
    ("24.03.15 24.03.16", None),
    ("24.03.31 24.04.01", None),
    ("24.03.22 24.03.15 24.02.22", None),
    ("23.11.01 23.12.01 24.01.01", "2023-11-01 2023-12-01 2024-01-01"),
    ("24.01.01 23.10.01", None),
    ("23.06.01 23.12.01 24.06.01", "2023-06-01 2023-12-01 2024-06-01"),
    ("24.06.30 24.07.31 24.08.31", "2024-06-30 2024-07-31 2024-08-31"),
    ("24.05.15 24.06.17 24.07.15 24.08.15", None),
    ("24.10.01 24.11.01 24.12.02 25.01.03", None),
])
def test_the_rows_show_where_a_short_year_is_or_are_refused(store, mark, dates, meant):
    content = timed(*dates.replace(".", mark).split())
    if meant:
        assert column(read(store, content), 0) == meant.split()
    else:
        assert f"time_format = %y{mark}%m{mark}%d" in refusal(store, content)


@pytest.mark.parametrize("mark", "./")
def test_only_a_file_that_shows_where_the_year_is_speaks_for_later_ones(store, mark):
    def dated(*dates):
        return timed(*(date.replace(".", mark) for date in dates))

    assert "year first" in refusal(store, dated("15.03.24"))
    read(store, dated("31.12.23", "01.01.24"))
    assert "2024-04-01" in read(store, dated("01.04.24"))
    assert "year first" in refusal(store, dated("15.03.25", "15.03.26"))
    read(store, dated("16.03.24", "17.03.24"))
    assert "2026-03-15" in read(store, dated("15.03.25", "15.03.26"))


def test_after_a_file_with_the_year_first_one_day_is_not_read_backwards(store):
    read(store, timed("24/03/15", "24/03/16"), time_format="%y/%m/%d")
    assert "year first" in refusal(store, timed("24/03/17"))


def test_a_time_is_refused_rather_than_rounded(store):
    read(store, timed(SECOND))
    assert "rounded" in refusal(store, timed(SECOND + ".000000001"))


def test_zones_do_not_mix_with_plain_times(store):
    read(store, timed(SECOND))
    assert "timezone" in refusal(store, timed(SECOND + "Z"))


def test_zero_offsets_make_a_dataset_utc(store):
    read(store, timed(MINUTE + "+00:00"))
    assert column(read(store, timed(SECOND)), 0) == [MINUTE + "Z", SECOND + "Z"]


def test_other_offsets_leave_the_zone_open(store):
    read(store, timed(MINUTE + "+01:00"))
    assert "timezone" in refusal(store, timed(SECOND))


def test_dates_stay_local_even_without_a_midnight(store):
    days = ["2018-11-03", "2018-11-04"]
    assert column(read(store, timed(*days), timezone="America/Sao_Paulo"), 0) == days


def autumn(clocks):
    return timed(*(f"2023-10-29 {clock}" for clock in clocks.split()))


@pytest.mark.parametrize("clocks, order", [
    ("01:00 02:00 02:00 03:00", "0123"),
    ("03:00 02:00 02:00 01:00", "3210"),
    ("02:00 02:00 03:00", "012"),
    ("01:00 02:00 02:00", "012"),
    ("02:00 02:30 02:00 02:30", "0123"),
    ("03:00 02:30 02:00 02:30 02:00", "43210"),
    ("01:30 02:00 02:00 02:30 02:30 03:00", "013245"),
    ("03:00 02:30 02:30 02:00 02:00 01:30", "542310"),
    ("01:40 02:40 02:10 03:10", "0123"),
])
def test_row_order_tells_the_repeated_hour_apart(store, clocks, order):
    assert "".join(column(read(store, autumn(clocks), **BERLIN), 1)) == order


@pytest.mark.parametrize("clocks", [
    "02:00", "02:00 02:00", "02:30 02:00", "01:00 02:00 03:00", "01:00 02:00 02:30 03:00",
    "02:00 01:00 02:00", "01:00 02:00 02:00 00:00", "01:00 02:00 02:00 02:00 03:00",
    "02:00 02:00 02:30 02:30", "01:30 01:30 02:00 02:00 02:30 02:30 03:00 03:00",
])
def test_a_repeated_hour_that_order_cannot_decide_is_refused(store, clocks):
    assert "repeated hour" in refusal(store, autumn(clocks), **BERLIN)


@pytest.mark.parametrize("keys", [{}, {"keys": "site"}])
@pytest.mark.parametrize("by_site", [False, True])
def test_each_series_has_its_own_repeated_hour(store, by_site, keys):
    rows = [(site, number, hour) for number, hour in enumerate((1, 2, 2, 3)) for site in "AB"]
    lines = [f"2023-10-29 0{hour}:00,{site},{number}\n"
             for site, number, hour in (sorted(rows) if by_site else rows)]
    text = read(store, "time,site,x\n" + "".join(lines), **BERLIN, **keys)
    assert "".join(column(text, 2)) == "00112233"


def test_the_missing_hour_may_only_hold_empty_rows(store):
    content = "time,x\n2024-03-31 01:00,1\n2024-03-31 02:00,{}\n2024-03-31 03:00,2\n"
    assert "x.csv:3: " in refusal(store, content.format(5), **BERLIN)
    text = read(store, content.format("NA"), **BERLIN)
    assert text == "time,x\n2024-03-31 00:00:00Z,1\n2024-03-31 01:00:00Z,2\n"


@pytest.mark.parametrize("zone, locale", [("Asia/Kolkata", "de_DE.UTF-8"), ("EST5EDT", "C")])
def test_the_hosts_zone_and_locale_do_not_matter(store, monkeypatch, zone, locale):
    monkeypatch.setenv("TZ", zone)
    monkeypatch.setenv("LC_ALL", locale)
    text = read(store, "Zeit;Größe\n10-Mar-24 2:30 AM;1.234,5\n", **BERLIN)
    assert text == "Zeit,Größe\n2024-03-10 01:30:00Z,1234.5\n"


def test_a_short_year_that_may_be_first_is_not_taken_for_a_day(store):
    content = timed("24/03/15", "24/03/16")
    assert "time_format = %y/%m/%d" in refusal(store, content)
    assert column(read(store, content, time_format="%y/%m/%d"), 0) == [DAY, "2024-03-16"]


@pytest.mark.parametrize("written, meant", [
    (["15/03/24", "16/03/24"], [DAY, "2024-03-16"]),
    (["99/03/15", "99/03/16"], ["1999-03-15", "1999-03-16"]),
])
def test_short_years_that_the_column_settles(store, written, meant):
    assert column(read(store, timed(*written)), 0) == meant


@pytest.mark.parametrize("mark", "/-")
def test_a_mistyped_day_does_not_put_the_year_first(store, mark):
    assert "x.csv:3: " in refusal(store, timed("28/02/24", "30/02/24").replace("/", mark))


def test_a_column_of_periods_is_not_read_as_offsets(store):
    assert "x.csv:2: " in refusal(store, "date,time,x\n2024-03-15,10:00-11:00,1\n")


@pytest.mark.parametrize("name, first, second", [("Quarter", "Q1", "Q2"), ("Stunde", "h1", "h2")])
def test_a_part_of_the_time_is_never_taken_for_a_key(store, name, first, second):
    rows = [f"{year}-01-01,{part},1\n" for year in (2023, 2024) for part in (first, second)]
    assert f'"{name}" holds the time' in refusal(store, f"date,{name},x\n" + "".join(rows))


def test_periods_may_carry_season_labels_at_a_clock_change(store):
    content = timed("27/10/2024 01:00:00 - 27/10/2024 02:00:00 (CEST)",
                    "27/10/2024 02:00:00 (CEST) - 27/10/2024 02:00:00 (CET)",
                    "27/10/2024 02:00:00 (CET) - 27/10/2024 03:00:00")
    assert column(read(store, content, **BERLIN), 0) == [
        "2024-10-26 23:00:00Z", "2024-10-27 00:00:00Z", "2024-10-27 01:00:00Z"]


def test_a_quarter_after_the_year_is_no_month(store):
    content, time = "Year,Quarter,x\n2024,2,1\n", "Year,Quarter"
    assert "time_format" in refusal(store, content, time=time)
    assert column(read(store, content, time=time, time_format="%Y %q"), 0) == ["2024-04-01"]
