"""Columns that are set apart by spaces."""

import pytest

from importing import read, refusal

CLEAN = "time,a,b\n2024-03-01 10:00:00,1.5,20\n2024-03-01 11:00:00,-12.5,3\n"


@pytest.mark.parametrize("text", [
    "time a b\n2024-03-01T10:00 1.5 20\n2024-03-01T11:00 -12.5 3\n",
    "time a b\n2024-03-01 10:00 1.5 20\n2024-03-01 11:00 -12.5 3\n",
    "date time a b\r\n2024-03-01 10:00 1,5 20\r\n2024-03-01 11:00 -12,5 3\r\n",
    "time a b\n03/01/2024 10:00 AM 1.5 20\n03/01/2024 11:00 AM -12.5 3\n".replace(
        "03/01/2024", "2024/03/01"),
    "# Made by us, today\n# time a b\n2024-03-01 10:00 1.5 20\n2024-03-01 11:00 -12.5 3\n",
    "Station,North\nCreated,2024-04-01\ntime a b\n2024-03-01 10:00 1.5 20\n"
    "2024-03-01 11:00 -12.5 3\n",
    "time\t\t\ta\tb\n2024-03-01 10:00\t1.5\t20\n2024-03-01 11:00\t-12.5\t3\n",
    '"time" "a" "b"\n"1" "2024-03-01 10:00" 1.5 20\n"2" "2024-03-01 11:00" -12.5 3\n',
    "A report\n\n"
    "time                  a    b\n"
    "----------------  -----  ---\n"
    "2024-03-01 10:00    1.5   20\n"
    "2024-03-01 11:00  -12.5    3\n"
    "Total             -11.0   23\n",
    "#YY  MM DD hh mm     a  b\n"
    "#yr  mo dy hr mn   m/s  m\n"
    "2024 03 01 10 00   1.5 20\n"
    "2024 03 01 11 00 -12.5  3\n",
])
def test_each_spacing_gives_the_same_rows(store, text):
    assert read(store, text, "x.txt") == CLEAN


def test_blank_cells_and_spaces_within_cells_are_told_by_their_places(store):
    assert read(store, "day         Place        Wind speed   Rain\n"
                       "2024-03-01  New York                   0.5\n"
                       "2024-03-02  Oslo               12.0    1.5\n"
                       "2024-03-03                      7.5       \n") == (
        "day,Place,Wind speed,Rain\n2024-03-01,New York,,0.5\n2024-03-02,Oslo,12.0,1.5\n"
        "2024-03-03,,7.5,\n")


def test_a_name_with_a_space_is_not_taken_for_a_clock_and_a_value(store):
    assert read(store, "Timestamp         Wind speed\n2024-03-01 10:00         5.5\n") == (
        "Timestamp,Wind speed\n2024-03-01 10:00:00,5.5\n")


@pytest.mark.parametrize("text", [
    "day a b\n2024-03-01 1 2\n2024-03-02 3\n",
    "day            a     b\n2024-03-01   1.5   2.5\n2024-03-02      3.5\n",
])
def test_a_cell_under_no_column_is_refused(store, text):
    assert "x.csv:3: expected 3 fields" in refusal(store, text)


def test_a_missing_header_is_named_as_the_cause(store):
    text = "2024-03-01 10:00 1.5 20\n2024-03-01 11:00 -12.5 3\n"
    assert "`names = time,value,value_2`" in refusal(store, text)
    assert read(store, text, names="time,a,b") == CLEAN


def test_spaces_can_be_set_for_a_table_without_times(store):
    text = read(store, "id  place\n7   New York\n", separator="space", time="none", keys="id")
    assert text == "id,place\n7,New York\n"


@pytest.mark.parametrize("text", [
    "              a  b\n2024-03-01  1.5  2\n", "a,b\n2024-03-01,1.5,2\n"])
def test_a_time_without_a_name_is_given_one_by_the_advice(store, text):
    assert "set `names = time,a,b`" in refusal(store, text)
    assert read(store, text, names="time,a,b") == "time,a,b\n2024-03-01,1.5,2\n"


def test_a_long_table_has_blank_cells_far_below_its_header(store):
    rows = "".join(
        f"{1700000000 + i}  {'1.5' * (i != 19000):>4}  {i:5}\n" for i in range(20000))
    assert ",,19000\n" in read(store, "time           a      b\n" + rows)
