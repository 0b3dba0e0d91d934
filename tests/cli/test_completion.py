"""Bash completion offers what the program and the store really have."""

import subprocess

import pytest
from conftest import ROOT

SCRIPT = """source "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_seriesfs "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[*]}"
"""


@pytest.mark.parametrize("line, offered", [
    ("re", "revert retract remove"),
    ("import --i", "--interval --if-version"),
    ("import store --mode in", "insert"),
    ("import store --mode = ", "update merge insert new replace delete"),
    ("import store ", r"demand two\ words"),
    ("import -m note --mode = merge --json store d", "demand"),
    ("import store demand ", ""),
    ("revert store demand ", "1"),
])
def test_completion(seriesfs, store, tmp_path, line, offered):
    for name in ("demand", "two words"):
        store.put(name, "time,a\n2024-01-01,1\n")
    command = ["bash", "-c", SCRIPT, ROOT / "scripts/install/completion.bash", seriesfs.path]
    assert subprocess.check_output(command + line.split(" "), cwd=tmp_path, text=True) == (
        offered + "\n")
