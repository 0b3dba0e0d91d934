"""Tables whose columns are named by dates, years, months, days or times of day."""

import pytest

from importing import read, refusal

YEARS = "year,who,value\n2022-01-01,N,1\n2022-01-01,S,3\n2023-01-01,N,2\n2023-01-01,S,\n"


@pytest.mark.parametrize("text", [
    "who,2022,2023\nN,1,2\nS,3,\n",
    "who;2023;2022;\nN;2;1;\nS;;3;\n",
    '"Source","Us",\n\n"Updated","2024-06-28",\n\n"who","2022","2023",\n'
    '"N","1","2",\n"S","3","",\n',
    "who,2022 [YR2022],2023 [YR2023]\nN,1,2\nS,3,\n,,\nLast Updated: 06/28/2024,,\n",
    "who,Y2022,Y2023,Total\nN,1,2,3\nwho,Y2022,Y2023,Total\nS,3,,3\n",
])
def test_years_become_rows(store, text):
    assert read(store, text) == YEARS


@pytest.mark.parametrize("text, rows", [
    ("who,1/22/20,1/23/20\nN,1,2\n", "time,who,value / 2020-01-22,N,1 / 2020-01-23,N,2"),
    ("Year,Jan,Feb,Mar\n2024,1,2,3\n", "time,value / 2024-01-01,1 / 2024-02-01,2 / 2024-03-01,3"),
    ("Year  Jan  Feb  Mar\n2024    1         3\n2025    4    5    6\n",
     "time,value / 2024-01-01,1 / 2024-02-01, / 2024-03-01,3 / 2025-01-01,4 / 2025-02-01,5"
     " / 2025-03-01,6"),
    ("Month,2023,2024\nMay,1,2\n", "time,value / 2023-05-01,1 / 2024-05-01,2"),
    ("Day;00:00-12:00;12:00-00:00\n13.09.2024;0,1;0,2\n",
     "time,value / 2024-09-13 00:00:00,0.1 / 2024-09-13 12:00:00,0.2"),
    ("Day,8:00,16:00,0:00\n2024-09-13,1,2,3\n",
     "time,value / 2024-09-13 08:00:00,1 / 2024-09-13 16:00:00,2 / 2024-09-14 00:00:00,3"),
])
def test_labels_are_joined_with_the_rows_own_time(store, text, rows):
    assert read(store, text) == rows.replace(" / ", "\n") + "\n"


def test_days_that_a_month_lacks_are_no_rows(store):
    days = ",".join(map(str, range(1, 32)))
    text = read(store, f"year,month,{days}\n2023,2,{'1,' * 28},,\n2023,3,{days}\n")
    assert text.count("\n") == 60 and text.endswith("2023-03-31,31\n")


@pytest.mark.parametrize("text, settings", [
    ("day,2023,2024\n2024-03-01,1,2\n", {}),
    ("day,18:00,06:00\n2024-03-01,1,2\n", {}),
    ("day,06:00,18:00\n2024-03-01,1,2\n", {"time": "day"}),
    ("Year,Jan,Feb,Mar,DJF\n2024-01-01,1,2,3,4\n", {}),
])
def test_other_tables_stay_wide(store, text, settings):
    assert read(store, text, **settings) == text


def test_a_first_row_of_years_is_no_header(store):
    assert "x.csv:1: " in refusal(store, "N,2001,2002\nS,1999,2005\n")


def test_a_corner_that_names_both_axes_is_a_key(store):
    text = read(store, "unit,geo\\TIME\t2020 \t2021 \nPC,AT\t3.9 \t: \nPC,BG\t8.2 \t9.1 \n")
    assert text.endswith('2021-01-01,"PC,AT",\n2021-01-01,"PC,BG",9.1\n')


def test_a_dataset_keeps_its_form(store):
    wide = read(store, "Year,Jan,Feb,Mar\n2024,1,2,3\n", time="Year")
    store.run("import", "d", "-", "--set", "time=", input="Year,Jan,Feb,Mar\n2024,1,2,3\n")
    assert store.read("d/latest/data.csv") == wide


def test_a_later_file_may_have_one_time(store):
    read(store, "who,2022,2023\nN,1,2\nS,3,\n")
    assert read(store, "who,2024\nN,9\n") == YEARS + "2024-01-01,N,9\n"


def test_the_time_setting_asks_for_months(store):
    text = read(store, "Year,Jan,Feb,DJF\n2024,1,2,9\n", time="Year,month")
    assert text == "time,DJF,value\n2024-01-01,9,1\n2024-02-01,9,2\n"


def test_a_long_table_is_refused_by_the_line_of_the_file(store):
    text = "who," + ",".join(map(str, range(1900, 2000))) + "\n"
    text += "".join(f"n{i}{',1' * 100}\n" for i in range(400))
    assert "x.csv:402: expected 101 fields, found 2" in refusal(store, text + "last,1\n")
    assert read(store, text).count("\n") == 40001


@pytest.mark.parametrize("name, values", [
    ("# of orders", "3,4"), ("Oil: Brent", "USD 3,USD 4"), ("whole", "2022,4"),
])
def test_a_row_is_not_taken_for_a_remark_or_the_header(store, name, values):
    text = read(store, f"who,2022,2023\nN,1,2\n# checked, twice\n{name},{values}\nS,5,6\n")
    assert f"2023-01-01,{name},4\n" in text and text.count("\n") == 7


@pytest.mark.parametrize("corner", ["who", ""])
@pytest.mark.parametrize("years", ["2024,2025,2026", "2021,2024,2025", "1999,2000,"])
def test_a_second_table_with_other_times_is_refused(store, corner, years):
    said = refusal(store, f"{corner},2021,2022,2023\nN,1,2,3\n{corner},{years}\nS,3,4,5\n")
    assert "x.csv:3: this line starts like the header on line 1, but names other times" in said


def test_a_row_without_a_key_is_not_taken_for_a_second_header(store):
    assert "2022-01-01,,5025\n" in read(store, ",2021,2022,2023\nN,1,2,3\nS,4,5,6\n,2024,5025,7\n")
