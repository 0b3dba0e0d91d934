"""Real tools save into a drop folder: a good file is exactly one version, and a bad one is none."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import textwrap

import pytest
from mounted import shell, table, vim, wait_until

GOOD = table(1, 300)
BAD = GOOD + "2024-06-01 00:00:00,high\n"
OFFICE = 'soffice --headless "-env:UserInstallation=file://$PROFILE" '


def python(code):
    return f'{sys.executable} -c "import sys; _, IN, OUT = sys.argv; {code}" $IN $OUT'


# What it needs, how it saves $IN as $OUT, and whether it reports an error from close.
TOOLS = {
    "cp": ("cp", "cp $IN $OUT", True),
    "cp -p": ("cp", "chmod 444 $IN && cp -p $IN $OUT", True),
    "mv": ("mv", "mv $IN $OUT", True),
    "install": ("install", "install -m 644 $IN $OUT", True),
    "rsync": ("rsync", "rsync -a $IN $OUT", True),
    "rsync --inplace": ("rsync", "rsync -a --inplace $IN $OUT", True),
    "rsync --delay-updates": ("rsync", "rsync -a --delay-updates $IN $OUT", True),
    "tee": ("tee", "tee $OUT < $IN", True),
    "dd": ("dd", "dd if=$IN of=$OUT bs=1000", True),
    "redirection": ("cat", "cat $IN > $OUT", True),
    "dash": ("dash", "dash -c 'cat $IN > $OUT'", True),
    "group": ("head", "{ head -n 5 $IN; tail -n +6 $IN; } > $OUT", True),
    "loop": ("bash", 'while read -r line; do /bin/echo "$line"; done < $IN > $OUT', False),
    "builtin": ("bash", 'echo "$(< $IN)" > $OUT', False),
    "append": ("head", "head -n 1 $IN > $OUT; tail -n +2 $IN >> $OUT", True),
    "sed -i": ("sed", "cp $IN $OUT.part && sed -i s/^// $OUT.part && mv $OUT.part $OUT", True),
    "gzip": ("gzip", "gzip < $IN > $OUT.gz", True),
    "vim": ("vim", vim("$OUT", "%!cat $IN"), True),
    "gio copy": ("gio", "gio copy $IN $OUT", True),
    "gio save": ("gio", "gio save $OUT < $IN", True),
    "pandas": ("py:pandas", python("import pandas; pandas.read_csv(IN).to_csv(OUT)"), True),
    "polars": ("py:polars", python("import polars; "
                                   "polars.read_csv(IN, infer_schema=False).write_csv(OUT)"), True),
    "DuckDB": ("py:duckdb", python("import duckdb; "
                                   "duckdb.read_csv(IN, all_varchar=True).write_csv(OUT)"), False),
    "LibreOffice CSV": ("soffice", OFFICE + "--convert-to csv --outdir ${OUT%/*} $IN", False),
    "LibreOffice xlsx": ("soffice", OFFICE + "--convert-to xlsx --outdir ${OUT%/*} $IN", False),
}


def require(need):
    if not (importlib.util.find_spec(need[3:]) if need.startswith("py:") else shutil.which(need)):
        pytest.skip(f"{need} is not installed")


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """LibreOffice's settings, which take seconds to make."""
    return tmp_path_factory.mktemp("office")


@pytest.mark.parametrize("tool", TOOLS)
def test_a_good_file_is_one_version_and_a_bad_one_none(demand, tmp_path, profile, tool):
    need, script, reports_errors = TOOLS[tool]
    require(need)
    demand.drop(table(0, 1), "first.csv")
    source = tmp_path / "x.csv"
    environment = dict(os.environ, IN=str(source), OUT=str(demand.updates / "x.csv"),
                       PROFILE=str(profile), HOME=str(tmp_path))

    def save(text):
        source.unlink(missing_ok=True)
        source.write_text(text)
        return shell(script, tmp_path, env=environment)

    done = save(GOOD)
    assert done.returncode == 0, done.stderr
    assert demand.latest() == table(0, 301)
    assert demand.versions() == 2 and "rejected" not in demand.results()

    done = save(BAD)  # over the file that lingers
    assert done.returncode != 0 or not reports_errors
    assert demand.versions() == 2
    assert any("high" in path.read_text() for path in demand.rejected.glob("*.error.txt"))


@pytest.mark.parametrize("edit", ["sed -i s/,2$/,50/ x.csv", vim("x.csv", "%s/,2$/,50/")])
def test_editing_a_dropped_file_is_one_more_version(demand, edit):
    require(edit.split()[0])
    demand.drop(table(0, 3), "x.csv")
    assert shell(edit, demand.updates).returncode == 0
    assert demand.results() == ["committed", "committed"]
    assert demand.latest() == table(0, 3).replace(",2\n", ",50\n")


def test_rsync_of_a_folder_from_cron_sends_only_what_is_new(demand, tmp_path):
    (tmp_path / "feed").mkdir()
    for day in range(3):
        (tmp_path / f"feed/{day}.csv").write_text(table(day, 1))
        done = shell("rsync -a feed/ data/demand/updates/", tmp_path)
        assert done.returncode == 0, done.stderr
    assert demand.results() == ["committed"] * 3


def test_delayed_files_of_rsync_go_to_their_own_folders(demand, tmp_path):
    demand.drop(table(0, 2))
    (tmp_path / "feed/delete").mkdir(parents=True)
    (tmp_path / "feed/x.csv").write_text(table(2, 1))
    (tmp_path / "feed/delete/x.csv").write_text(table(0, 1))
    done = shell("rsync -a --delay-updates feed/ data/demand/updates/", tmp_path)
    assert done.returncode == 0 and not done.stderr, done.stderr
    assert demand.latest() == table(1, 2) and demand.results() == ["committed"] * 3
    assert ".~tmp~" not in os.listdir(demand.updates)


def test_a_file_that_rsync_left_waiting_is_not_read_but_kept(seriesfs, store, mount, demand):
    (demand.updates / ".~tmp~/x.csv").write_text(GOOD)
    assert os.listdir(demand.updates / ".~tmp~") == ["x.csv"] and demand.versions() == 0
    seriesfs("unmount", mount)
    assert store.read("demand/rejected/x.csv") == GOOD
    assert "may be incomplete" in store.read("demand/rejected/x.csv.error.txt")


@pytest.mark.parametrize("options, ending", [("-aP", signal.SIGTERM), ("-a", signal.SIGTERM),
                                             ("-a --delay-updates", signal.SIGTERM),
                                             ("-a --inplace", signal.SIGKILL)])
def test_an_interrupted_rsync_commits_nothing(demand, tmp_path, options, ending):
    (tmp_path / "x.csv").write_text(table(0, 100_000))
    os.truncate(tmp_path / "x.csv", 1 << 30)  # so that it is not done, however late the signal
    words = ["rsync", *options.split(), "--bwlimit=1000", tmp_path / "x.csv", demand.updates]
    with subprocess.Popen(words, start_new_session=True, stdout=subprocess.PIPE) as rsync:
        wait_until(lambda: any(path.stat().st_size for path in demand.updates.iterdir()))
        os.killpg(rsync.pid, ending)
        rsync.communicate()
    assert demand.versions() == 0


MACRO = textwrap.dedent("""\
    <?xml version="1.0" encoding="UTF-8"?>
    <script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1"
        script:language="StarBasic">
    Sub Edit
        Dim opening(1) As New com.sun.star.beans.PropertyValue
        opening(0).Name = "Hidden" : opening(0).Value = True
        opening(1).Name = "AsTemplate" : opening(1).Value = True
        book = StarDesktop.loadComponentFromURL(ConvertToURL("{source}"), "_blank", 0, opening())
        book.Sheets(0).getCellByPosition(1, 2).Value = 50
        Dim saving(0) As New com.sun.star.beans.PropertyValue
        saving(0).Name = "FilterName" : saving(0).Value = "{filter}"
        book.storeAsURL(ConvertToURL("{target}"), saving())
        book.close(True)
    End Sub
    </script:module>""")


@pytest.mark.parametrize("kind, office_filter", [("csv", "Text - txt - csv (StarCalc)"),
                                                 ("xlsx", "Calc MS Excel 2007 XML")])
def test_one_cell_changed_in_libreoffice_is_that_one_change(demand, tmp_path, profile, kind,
                                                            office_filter):
    require("soffice")
    before = ("time,load,price\n2024-01-01 00:00:00,1.50,0.12345678901234567\n"
              "2024-01-01 01:00:00,2,7.0\n2024-01-01 02:00:00,,1e3\n")
    demand.drop(before)
    environment = dict(os.environ, PROFILE=str(profile), HOME=str(tmp_path))
    module = profile / "user/basic/Standard/Module1.xba"
    if not module.exists():
        shell(OFFICE + "--terminate_after_init", tmp_path, env=environment)
    module.write_text(MACRO.format(source=demand / f"latest/data.{kind}", filter=office_filter,
                                   target=demand.updates / f"edited.{kind}"))
    shell(OFFICE + "macro:///Standard.Module1.Edit", tmp_path, env=environment)
    assert demand.latest() == before.replace(",2,", ",50,")
    assert demand.versions() == 2
