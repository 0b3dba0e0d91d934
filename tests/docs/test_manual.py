"""Runs the examples of the README and the manual, so that they stay true.

A page's examples run in order in one bash, in a fresh HOME with ~/store mounted at ~/data. In a
console block, a line that starts with "$ " is a command, which may go on after a backslash or a
here-document; the lines up to the next are its exact output, where "..." matches anything. A python
block is a program that must succeed.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PATIENCE_SECONDS, ROOT

BLOCK = re.compile(r"^```(console|python)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"""^\$\ (
    [^\n]*<<\ ?['"]?(\w+)['"]?[^\n]*\n.*?^\2\n    # with a here-document
    | (?:[^\n]*\\\n)* [^\n]*\n)""", re.M | re.S | re.X)
MOUNTING = "seriesfs mount ~/store ~/data\n"
PAGES = [page for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
         if BLOCK.search(page.read_text())]


def examples(page):
    """Each (shell command, expected output); a program has None, since only its success counts."""
    for language, text in BLOCK.findall(page.read_text()):
        if language == "python":
            yield f"python3 -c {shlex.quote(text)} >/dev/null || echo FAILED\n", None
            continue
        before, *parts = COMMAND.split(text)
        assert not before, f"{page.name}: a console block must start with a command"
        yield from zip(parts[0::3], parts[2::3])


def matches(expected, output):
    pattern = re.escape(expected.rstrip("\n")).replace("\\.\\.\\.", ".*")
    return re.fullmatch(pattern.replace("\\\n.*\\\n", "\n(?:.*\n)?"), output.rstrip("\n"), re.S)


def run_in_one_shell(commands, home, program):
    script = home.parent / "page.sh"
    script.write_text("".join(f"{command}_status=$?; printf '\\0'; (exit $_status)\n"
                              for command in commands))
    path = [program.parent, Path(sys.executable).parent, os.environ["PATH"]]
    environment = {name: value for name, value in os.environ.items() if "XDG_" not in name}
    environment.update(HOME=str(home), PATH=":".join(map(str, path)), LC_ALL="C.UTF-8", TZ="UTC")
    done = subprocess.run(["bash", script], cwd=home, env=environment, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                          timeout=PATIENCE_SECONDS)
    return done.stdout.split("\0")[:-1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_do_what_the_page_says(page, seriesfs, mounter, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    mounter(home / "store", home / "data")
    steps = list(examples(page))
    if steps[0] == (MOUNTING, ""):
        del steps[0]
    outputs = run_in_one_shell([command for command, _ in steps], home, seriesfs.path)

    lacking = set()
    for (command, expected), output in zip(steps, outputs, strict=True):
        if expected is not None:
            assert matches(expected, output), f"$ {command}{output}--- the page says:\n{expected}"
        elif module := re.search(r"No module named '(polars|pyarrow|duckdb|deltalake|openpyxl"
                                 r"|seriesfs)'|Missing optional dependency '(\w+)'", output):
            lacking.add(module[1] or module[2])
        else:
            assert not output.endswith("FAILED\n"), f"{command}{output}"
    if lacking:
        pytest.skip(f"the other examples passed, but some need {', '.join(sorted(lacking))}")
