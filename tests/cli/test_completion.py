"""Bash completion and the man page offer what the program and the store really have."""

import re
import subprocess

import pytest
from conftest import ROOT

SCRIPT = """source "$0"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_seriesfs "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[*]}"
"""


def complete(seriesfs, line, folder):
    command = ["bash", "-c", SCRIPT, ROOT / "scripts/install/completion.bash", seriesfs.path]
    return subprocess.check_output(command + line.split(" "), cwd=folder, text=True)


@pytest.mark.parametrize("line, offered", [
    ("re", "revert retract remove"),
    ("import --i", "--interval --if-version"),
    ("import store --mode in", "insert"),
    ("import store --mode = ", "update merge insert new replace delete"),
    ("import store ", r"demand two\ words"),
    ("import -m note --mode = merge --json store d", "demand"),
    ("import store demand ", ""),
    ("revert store demand ", "1"),
    ("export store demand --method ", "overwrite append mirror"),
    ("diff store demand t", r"two\ words"),
    ("merge store demand t", r"two\ words"),
    ("sync store remote demand t", r"two\ words"),
])
def test_completion(seriesfs, store, tmp_path, line, offered):
    for name in ("demand", "two words"):
        store.put(name, "time,a\n2024-01-01,1\n")
    assert complete(seriesfs, line, tmp_path) == offered + "\n"


def test_completion_and_the_man_page_have_every_command_and_option(seriesfs, tmp_path):
    page = subprocess.check_output([ROOT / "scripts/install/man-page", seriesfs.path], text=True)
    sections = dict(re.findall(r"^\.SS seriesfs (\w+)(.*?)(?=^\.S[SH] )", page.replace("\\-", "-"),
                               re.M | re.S))
    listed = seriesfs("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listed.splitlines()]
    assert list(sections) == complete(seriesfs, "", tmp_path).split() == names
    for name in names:
        options = set(re.findall(r"  (?:-., )?(--[a-z-]+)", seriesfs(name, "--help").stdout))
        assert set(complete(seriesfs, f"{name} --", tmp_path).split()) == options
        assert set(re.findall(r"\.B (?:-., )?(--[a-z-]+)", sections[name])) == options - {"--help"}
