"""Small files that are easy to misread, from the folder that $SERIESFS_MISREADS names.

Its index.json lists them, and NAME.expected.csv is the right result of each. An entry may have
`settings`, a file to import `first`, a path to `read`, and `may_refuse` if it is truly ambiguous.
"""

import csv
import io
import json
import os
from decimal import Decimal, InvalidOperation
from pathlib import Path

import pytest

FOLDER = os.environ.get("SERIESFS_MISREADS")
CASES = json.loads(Path(FOLDER, "index.json").read_bytes()) if FOLDER else []


def value_of(cell):
    try:
        return Decimal(cell)
    except InvalidOperation:
        return cell.lower() if cell.lower() in ("true", "false") else cell


def columns_of(text):
    """The time's name is free."""
    names, *rows = csv.reader(io.StringIO(text, newline=""))
    return {name: [value_of(row[i]) for row in rows] for i, name in enumerate(["", *names[1:]])}


def only_tells_the_time(name):
    return any(word in name.lower() for word in ("am/pm", "tz", "zone"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_tricky_file_is_read_right_or_refused(store, case):
    path = Path(FOLDER, case["file"])
    options = [f"--set={key}={value}" for key, value in case.get("settings", {}).items()]
    if "first" in case:
        store.run("import", "d", path.with_name(case["first"]), *options)
    done = store.run("import", "d", path, *options, status=None if case["may_refuse"] else 0)
    if done.returncode:
        assert done.returncode == 1 and f"{path.name}:" in done.stderr
        return

    found = columns_of(store.read("d/" + case.get("read", "latest/data.csv")))
    expected = columns_of(path.with_suffix(".expected.csv").read_text(encoding="utf-8"))
    for name in filter(only_tells_the_time, found.keys() ^ expected.keys()):
        found.pop(name, None)
        expected.pop(name, None)
    assert found == expected
