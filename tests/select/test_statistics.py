"""What chunks say of their columns gives the same answers as their rows do."""

import random
from datetime import datetime, timedelta

import pytest

START = datetime(2024, 1, 1)


def table(stations, hours):
    rng = random.Random(1)
    lines = ["time,station,level,late,long,code"]
    for hour in range(hours):
        for station in range(stations):
            late = rng.choice(["", "-3", "1e-7", "2.50"][:2 + 2 * (hour % 500 == 0)])
            lines.append(f"{START + timedelta(hours=hour)},s{station},{hour}.{station},"
                         f"{late if hour > hours // 3 else ''},{rng.gauss(0, 1e3)!r},{hour % 7}")
    return "\n".join(lines) + "\n"


@pytest.fixture(params=[(1, 20000), (30, 1500)], ids=["one series", "panel"])
def stored(request, store):
    text = table(*request.param)
    store.put("d", text, "--set", "keys=station", "--set", "text=code", "--set", "number=late")
    return text.splitlines()


@pytest.mark.parametrize("selection", ["", "range/2024-01-03..2024-02-20/", "columns/long,code/"])
def test_columns_csv_is_as_if_every_row_were_read(store, stored, selection):
    for _ in range(2):
        rows = store.read(f"d/latest/{selection}data.csv")
        # A filter that keeps every row rules the statistics out.
        marked = rows.replace("\n", ",1\n").replace(",1\n", ",mark\n", 1)
        store.put("marked", marked, "--mode", "replace", "--force", "--set", "keys=station",
                  "--set", "text=code")
        expected = store.read("marked/latest/where/mark/1/columns.csv").splitlines()[:-1]
        assert store.read(f"d/latest/{selection}columns.csv").splitlines() == expected
        store.put("d", "time,station,level\n2024-01-05 00:00:00,s0,-7.5\n", "--mode", "merge")


def test_a_filter_by_value_finds_rows_in_chunks_and_in_their_patches(store, stored):
    wanted = [line for line in stored if ",700.0," in line]
    assert store.read("d/latest/where/level/700/data.csv").splitlines() == stored[:1] + wanted
    store.put("d", "time,station,level\n2024-01-01 00:00:00,s0,700.00\n", "--mode", "merge")
    assert len(store.read("d/latest/where/level/700/data.csv").splitlines()) == 3
    assert store.read("d/latest/where/level/-1/data.csv").splitlines() == stored[:1]
