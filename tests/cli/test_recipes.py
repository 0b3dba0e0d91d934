"""seriesfs run, and the example pipeline."""

import csv
import io
import json
import shutil
from datetime import date, timedelta

import pytest
from conftest import ROOT

SOURCES = """
[source feed]
url = feed.csv

[pipeline model]
kind = forecast
command = sh model.sh

[pipeline planner]
kind = optimization
command = sh model.sh
"""
FIRST_STEP = ("first:\n  type: import_from_pipeline\n"
              "  params: {pipeline_name: planner, pipeline_step: optimization}\n")


@pytest.fixture
def config(home):
    folder = home / ".config/seriesfs"
    folder.mkdir(parents=True)
    (folder / "sources.ini").write_text(SOURCES)
    (folder / "feed.csv").write_text("t,v\n2024-01-01,1\n2024-01-02,2\n")
    (folder / "model.sh").write_text("touch ran; echo t,v; echo 2024-01-01,5\n")
    return folder


@pytest.fixture
def run(store, home, config):
    store.run("pull", "items", "--from", "feed")

    def run_recipe(text, *options, status=0):
        (home / "recipe.yaml").write_bytes(text.encode(errors="surrogateescape"))
        return store.run("run", "recipe.yaml", *options, status=status)
    return run_recipe


def step(name, kind, **params):
    return f"{name}:\n  type: {kind}\n  params:\n" + "".join(
        f"    {key}: {value}\n" for key, value in params.items())


def pipeline(name="out", stage="prediction", **params):
    return step(name, "import_from_pipeline", pipeline_name="model", pipeline_step=stage, **params)


def rows(store, dataset):
    return list(csv.DictReader(io.StringIO(store.read(f"{dataset}/latest/data.csv"))))


def test_refresh_replaces_all_and_leaves_the_remembered_mode(store, run, config):
    (config / "feed.csv").write_text("t,v\n2024-01-03,3\n")
    run(step("load", "import_from_dataset", dataset_name="items"))
    assert store.read("items/latest/data.csv") == "t,v\n2024-01-03,3\n"
    (config / "feed.csv").write_text("t,v\n2024-01-04,4\n")
    store.run("pull", "items")
    assert len(rows(store, "items")) == 2


def test_a_step_has_its_own_mode_and_settings(store, run, config):
    (config / "feed.csv").write_text("t,v\n2024-01-03,-9\n")
    run(step("load", "import_from_dataset", dataset_name="items", mode="update",
             settings="{missing: -9}"))
    assert [row["v"] for row in rows(store, "items")] == ["1", "2", ""]

    for lines in ("7,1 8,2", "8,3"):
        (config / "model.sh").write_text(f"printf '%s\\n' item,stock {lines}")
        run(pipeline(mode="merge", settings="{time: none, keys: item}"))
    assert store.read("out/latest/data.csv") == "item,stock\n7,1\n8,3\n"


def test_an_imported_file_is_refreshed_and_other_files_keep_their_rows(store, run, home):
    def refresh(day):
        (home / "main.csv").write_text(f"t,v\n2024-01-0{day},{day}\n2024-01-05,-9\n")
        run(step("load", "import_from_dataset", dataset_name="d"), "--force")
        return [row["v"] for row in rows(store, "d")]

    (home / "main.csv").write_text("t,v\n2024-01-01,1\n")
    store.run("import", "d", "main.csv", "--set=missing=-9")
    assert [refresh(4), refresh(2)] == [["4", ""], ["2", ""]]
    (home / "more.csv").write_text("t,v\n2024-01-06,6\n")
    store.run("import", "d", "more.csv")
    assert refresh(3) == ["2", "3", "", "6"]

    # A dataset's own pull outranks any file.
    store.run("import", "items", "more.csv", "--mode=replace", "--force")
    run(step("load", "import_from_dataset", dataset_name="items"), "--force")
    assert [row["v"] for row in rows(store, "items")] == ["1", "2"]


@pytest.mark.parametrize("way", ["same name", "pull", "earlier step"])
def test_an_imported_file_never_removes_rows_that_came_later(store, run, home, way):
    (home / "main.csv").write_text("t,v\n2024-01-02,2\n")
    store.run("import", "d", "main.csv")
    recipe = step("load", "import_from_dataset", dataset_name="d")
    if way == "earlier step":
        recipe = pipeline("d", mode="update") + recipe
    else:
        other = home / "later" / ("main.csv" if way == "same name" else "more.csv")
        other.parent.mkdir()
        other.write_text("t,v\n2024-01-01,5\n")
        store.run("import", "d", other)
    if way == "pull":
        store.run("pull", "d")
    for _ in range(2):
        run(recipe)
        assert [row["v"] for row in rows(store, "d")] == ["5", "2"]


def test_a_step_that_repeats_the_mode_keeps_the_interval(store, run, config):
    (config / "feed.csv").write_text("t,v\n2024-01-02,3\n")
    store.run("pull", "items", "--mode=replace", "--interval=2024-01-02")
    run(step("load", "import_from_dataset", dataset_name="items", mode="replace"))
    assert [row["v"] for row in rows(store, "items")] == ["1", "3"]


def test_without_refresh_the_newest_version_is_cloned_each_time(store, run, config):
    (config / "feed.csv").unlink()
    recipe = step("copy", "import_from_dataset", dataset_name="items", refresh="false")
    run(recipe)
    store.put("items", "t,v\n2024-01-03,3\n")
    run(recipe)
    assert "no change" in run(recipe).stdout
    assert store.read("copy/versions/2/data.csv") == store.read("items/latest/data.csv")


def test_a_pipeline_is_told_its_task_and_later_steps_see_its_rows(store, run, config, home):
    (config / "model.sh").write_text(
        'echo t,store,step,shapley,columns; echo "2024-01-01,$SERIESFS_STORE,$SERIESFS_STEP,'
        '$SERIESFS_SHAPLEY_VALUES,$SERIESFS_PREPROCESSED_COLUMNS"\n')
    send = step("send", "export", dataset_name="out", data_source="out.csv")
    lines = run(pipeline(shapley_values="true") + send, "--json").stdout.splitlines()
    assert [json.loads(line)["result"] for line in lines] == ["committed", "exported"]
    assert (home / "out.csv").read_text().endswith(f",{store.path},prediction,true,false\n")


@pytest.mark.parametrize("ending, cause", [
    ("echo broken >&2; exit 3", "exit status 3"),
    ("kill -9 $$", "failed|killed"),
    ("echo 2024-01-03,1,2,3", "fields"),
])
def test_a_failing_pipeline_commits_nothing_and_stops_the_recipe(store, run, config, home, ending,
                                                                 cause):
    run(pipeline())
    (config / "model.sh").write_text(f"echo t,v; echo 2024-01-02,9; {ending}\n")
    copy = step("copy", "import_from_dataset", dataset_name="items", refresh="no")
    send = step("send", "export", dataset_name="out", data_source="out.csv")
    said = run(copy + pipeline() + send, status=1).stderr
    assert 'recipe.yaml:6: step "out"' in said and any(word in said for word in cause.split("|"))
    assert store.read("out/latest/data.csv") == "t,v\n2024-01-01,5\n"
    assert ",rejected," in store.read("out/log.csv")
    assert len(rows(store, "copy")) == 2 and not (home / "out.csv").exists()


def test_each_step_that_runs_is_logged(store, run):
    copy = step("copy", "import_from_dataset", dataset_name="items", refresh="no")
    sends = [step(name, "export", dataset_name="copy", data_source=place)
             for name, place in [("a", "a.csv"), ("b", "absent/b.csv"), ("c", "c.csv")]]
    run(copy + "".join(sends), status=1)
    assert [(entry["action"], entry["result"], entry["message"].split(";")[0])
            for entry in csv.DictReader(store.read("copy/log.csv").splitlines())] == [
        ("clone", "committed", "step copy of recipe.yaml"),
        ("export", "unchanged", "step a of recipe.yaml"),
        ("export", "rejected", "step b of recipe.yaml")]


@pytest.mark.parametrize("rest, line, cause", [
    ("b: [unclosed\n", 5, "line 4"),
    ("b:\n\ttype: export\n", 5, "character"),
    ("b: \udcff\n", 4, "UTF-8"),
    ("---\nb: 1\n", 4, "second document"),
    (FIRST_STEP, 4, "already on line 1"),
    ("b: &loop {type: *loop}\n", 4, "nested"),
    ("b: 1\n", 4, "mapping"),
    ("b:\n  type: export\n", 4, "params is missing"),
    ("b:\n  params: {}\n", 4, "type is missing"),
    (step("b", "exprot", dataset_name="items"), 5, 'did you mean "export"'),
    (step("b", "export", dataset_name="items"), 6, "data_source is missing"),
    (step("b", "export", dataset_name="[items]", data_source="a.csv"), 7, "single value"),
    (step("b", "export", dataset_name="later", data_source="a.csv") + pipeline("later"), 7,
     "no dataset"),
    (step("b", "export", dataset_name="items@9", data_source="a.csv"), 7, "9"),
    (step("b", "export", dataset_name="items", data_source="nowhere"), 8, "[source nowhere]"),
    (step("b", "export", dataset_name="items", data_source="a.json"), 8, ".csv"),
    (step("b", "export", dataset_name="items", data_source="a.csv", method="merge"), 9, "append"),
    (step("b", "export", dataset_name="items", data_source="a.csv", tabel="t"), 9, '"table"'),
    (step("b", "import_from_dataset", dataset_name="items", refresh="maybe"), 8, "true or false"),
    (step("b", "import_from_dataset", dataset_name="first"), 7, "no source"),
    (step("b", "import_from_pipeline", pipeline_name="x", pipeline_step="prediction"), 7,
     "[pipeline x]"),
    (pipeline(stage="optimization"), 8, "preprocessing, prediction, postprocessing"),
    (pipeline(stage="preprocessing", shapley_values="true"), 9, "only with"),
    (pipeline(stage="postprocessing", preprocessed_columns="true"), 9, "only with"),
    (pipeline(mode="upsert"), 9, "update"),
    (pipeline(settings="{kyes: item}"), 9, "kyes"),
    (pipeline(settings="{keys: [a, b]}"), 9, "quote a list"),
    (pipeline(settings="keys"), 9, "mapping"),
    (step("b", "import_from_dataset", dataset_name="items", refresh="no", mode="new"), 6, "a copy"),
    (pipeline(".hidden"), 4, ".hidden"),
])
def test_a_faulty_recipe_is_refused_with_its_line_before_any_step(run, config, rest, line, cause):
    said = run(FIRST_STEP + rest, status=1).stderr
    assert f"recipe.yaml:{line}: " in said and cause in said
    assert not (config / "ran").exists()


def test_every_fault_is_listed_and_a_dry_run_only_checks(run, config):
    refusal = json.loads(run(pipeline("a", "x") + pipeline("b", "y"), "--json", status=1).stdout)
    assert [problem["line"] for problem in refusal["problems"]] == [5, 10]
    assert "mapping of named steps" in run("", status=1).stderr
    run(FIRST_STEP, "--dry-run")
    assert not (config / "ran").exists()


@pytest.fixture
def example(home, monkeypatch):
    folder = shutil.copytree(ROOT / "scripts/forecast", home / "forecast")
    monkeypatch.setenv("SERIESFS_SOURCES", str(folder / "sources.ini"))
    return folder


def test_the_example_runs_as_it_is_shipped(store, example):
    store.run("pull", "sales", "--from", "shop")
    store.run("run", example / "recipe.yaml")
    exported = (example / "orders.parquet").read_bytes()
    assert exported == store.read_bytes("orders/latest/data.parquet")
    assert len(rows(store, "orders")) == 2 * 14
    assert store.read("features/latest/data.csv").startswith("date,item,price,trend,weekday,units")


def test_the_example_finds_a_linear_law_and_its_shapley_values(store, example, postgresql):
    def law(day, price):
        return 100 - 20 * price + 0.5 * day + (30 if day % 7 == 5 else 0)

    prices = [2 + day % 3 for day in range(28)]
    sales = [(day, price, law(day, price)) for day, price in enumerate(prices)] + [(28, 9, "NULL")]
    postgresql.sql("CREATE TABLE sales (date date, item text, price numeric, units numeric);"
                   "INSERT INTO sales VALUES " + ",".join(
                       f"('{date(2024, 1, 1) + timedelta(day)}', 'tea', {price}, {units})"
                       for day, price, units in sales))
    sources = example / "sources.ini"
    sources.write_text(sources.read_text().replace("sales.csv", postgresql.url())
                       .replace("orders.parquet", postgresql.url()))
    store.run("pull", "sales", "--from", "shop")
    store.run("run", example / "recipe.yaml")

    for day, row in enumerate(rows(store, "forecast"), 28):
        shares = {name[8:]: float(value) for name, value in row.items() if "shapley_" in name}
        assert float(row["units"]) == pytest.approx(law(day, 9), abs=1e-3)
        assert shares == pytest.approx({
            "base": sum(units for _, _, units in sales[:28]) / 28,
            "price": -20 * (9 - sum(prices) / 28),
            "trend": 0.5 * (day - 13.5),
            "weekday": 30 * ((day % 7 == 5) - 1 / 7)}, abs=1e-3)
    assert postgresql.rows("SELECT count(*), max(units) FROM orders") == [["14", "0"]]
