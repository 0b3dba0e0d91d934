"""sync --merge with renamed columns, an open workbook, and a conflict that was settled by hand."""

import pytest
from syncing import latest, sync
from workbooks import Window

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def pair(stores, share):
    a, b = stores("a"), stores("b")
    a.put("demand", "time,v\n2024-01-01,1\n")
    sync(a, share)
    sync(b, share)
    return a, b


def test_both_sides_append_after_a_column_was_renamed(pair, share):
    a, b = pair
    a.run("alter", "demand", "--rename", "v=w")
    sync(a, share)
    b.put("demand", "time,v\n2024-01-02,2\n")
    sync(b, share, "--merge")
    for day in (3, 4):
        a.put("demand", f"time,w\n2024-01-0{day},{day}\n")
    assert a.run("sync", share, "--merge").stderr == ""
    sync(b, share)
    expected = "time,w\n" + "".join(f"2024-01-0{day},{day}\n" for day in (1, 2, 3, 4))
    assert latest(a) == latest(b) == expected


def test_a_workbook_of_a_version_that_moved_to_a_branch_is_saved(pair, share, tmp_path):
    a, b = pair
    a.put("demand", "time,v\n2024-01-01,7\n")
    sync(a, share)
    b.put("demand", "time,v\n2024-01-02,2\n")
    window = Window(b.read_bytes("demand/edit/data.xlsx"))
    sync(b, share, "--merge")
    window.sheet["B3"] = 22
    (tmp_path / "data.xlsx").write_bytes(window.saved())
    b.run("import", "demand", tmp_path / "data.xlsx")
    assert latest(b) == "time,v\n2024-01-01,7\n2024-01-02,22\n"


@pytest.mark.parametrize("side, value", [("--ours", 7), ("--theirs", 8)])
def test_a_conflict_is_settled_once_while_the_remote_moves_on(pair, share, side, value):
    a, b = pair
    a.put("demand", "time,v\n2024-01-01,7\n")
    b.put("demand", "time,v\n2024-01-01,8\n")
    sync(a, share)
    sync(b, share, "--merge", status=1)

    b.put("demand", "time,v\n2024-01-02,2\n")
    a.put("demand", "time,v\n2024-01-03,3\n")
    sync(a, share)
    sync(b, share, "--merge", status=1)
    assert "2024-01-02,2" in latest(b)

    b.run("merge", "demand", "demand-unsent-2", side)
    sync(a, share)
    a.put("demand", "time,v\n2024-01-04,4\n")
    sync(a, share)
    sync(b, share, "--merge")
    sync(a, share)
    assert latest(a) == latest(b) == (
        f"time,v\n2024-01-01,{value}\n2024-01-02,2\n2024-01-03,3\n2024-01-04,4\n")
