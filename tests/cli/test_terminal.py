"""No name or value that a user sent can steer a terminal."""

import json
import os
import pty
import subprocess
import unicodedata
from contextlib import suppress

import pytest

NAME = "a\x1b[2J\x07\x7f\x9b\u202eb"
SHOWN = "a\\u001b[2J\\u0007\\u007f\\u009b\\u202eb"


def is_safe(text):
    return "\u202e" not in text and all(
        unicodedata.category(character) != "Cc" for character in text.replace("\n", ""))


def test_messages_and_json_spell_out_control_characters(store, tmp_path):
    store.put("d", "t,v\n2024-01-01,1\n")
    (tmp_path / f"{NAME}.csv").write_text(f"t,{NAME}\n2024-01-01,1\n")
    for words in (["import", "d", tmp_path / f"{NAME}.csv"], ["revert", "d", NAME],
                  ["cat", f"{NAME}/log.csv"], ["cat", "d/log.csv"]):
        done = store.run(*words, status=None)
        assert SHOWN in done.stdout + done.stderr and is_safe(done.stdout + done.stderr), words
    printed = store.run("import", "d", tmp_path / f"{NAME}.csv", "--json", status=1).stdout
    assert is_safe(printed) and NAME in json.loads(printed)["message"]


def test_a_rejected_file_is_listed_and_explained_safely(store, demand):
    with pytest.raises(OSError):
        demand.drop("time,v\n2024-01-01,1\nsoon,1\n", f"{NAME}\n.csv")
    assert SHOWN in demand.reason(f"{NAME}\n.csv") and is_safe(demand.reason(f"{NAME}\n.csv"))
    assert store.run("ls", "demand/rejected").stdout.splitlines()[0] == f"{SHOWN}\\u000a.csv"


@pytest.mark.parametrize("name", ["data.csv", "range/2024/data.csv"])
def test_cat_gives_the_very_bytes_to_all_but_a_terminal(seriesfs, store, name):
    content = f"t,v\n2024-01-01,{NAME}\n2024-01-02,x{'é' * 40_000}\n"
    store.put("d", content)
    assert store.read(f"d/latest/{name}") == content
    screen, terminal = pty.openpty()
    seen = b""
    with subprocess.Popen([seriesfs.path, "cat", store, f"d/latest/{name}"], stdout=terminal):
        os.close(terminal)
        with suppress(OSError):  # a terminal ends with EIO
            while more := os.read(screen, 1 << 16):
                seen += more
    os.close(screen)
    assert seen.decode().replace("\r\n", "\n") == content.replace(NAME, SHOWN)
