"""The benchmark judges its figures as the manual says, and writes them into the page."""

from xml.etree import ElementTree

import pytest

from benchmark import report
from benchmark.results import Figure, Results, Row, Target


def row(own, target):
    figures = {"seriesfs": own, "quick": Figure([30, 20, 900]), "slow": Figure([100]),
               "wrong": Figure([1], problem="values differ"), "stopped": Figure(timed_out=True)}
    return Row("shape: 5 rows", "a <job>", figures, target, is_headline=True)


@pytest.mark.parametrize("own, target, ratio, verdict", [
    (Figure([15]), Target("ahead", 2), 2, "met"),
    (Figure([20]), Target("ahead", 2), 1.5, "MISSED"),
    (Figure([50]), Target("ahead", 2, ["slow"]), 2, "met; quick wins"),
    (Figure([60]), Target("ahead", None), 0.5, "quick wins"),
    (Figure([60]), Target("within", 2), 2, "met"),
    (Figure([90]), Target("within", 2), 3, "MISSED"),
    (Figure([11]), Target("under", 10), None, "MISSED"),
    (Figure([1], peak_mb=300), Target("ahead", 2), 30, "MISSED; over 256 MB"),
    (Figure([1], problem="values differ"), Target("ahead", 2), None, "MISSED"),
])
def test_a_row_is_judged_against_the_best_right_answer(own, target, ratio, verdict):
    judged = row(own, target)
    assert (judged.ratio(), report.verdict_text(judged)) == (ratio, verdict)


def test_the_summary_takes_the_fastest_interface_against_the_best_of_all_peers():
    def timed(job, mount, package, is_headline=True):
        figures = {"mount": Figure([mount]), "package": Figure([package]), "quick": Figure([30]),
                   "slow": Figure([90])}
        return Row("shape: 5 rows", job, figures, Target("ahead", 1, ["slow"]),
                   is_headline=is_headline)

    results = Results({}, [timed("import", 20, 10), timed("read", 60, 70),
                           timed("chart", 1, 1, is_headline=False)])
    assert report.leads_table(results.leads()).splitlines()[2:] == [
        "| import | 3.0x |", "| read | *0.50x* |"]


def test_a_wrong_answer_of_a_slower_interface_misses_the_target():
    figures = {"mount": Figure([1]), "package": Figure([9], problem="values differ"),
               "quick": Figure([30])}
    assert Row("shape", "read", figures, Target("ahead", 2)).met() is False


def test_saved_results_replace_only_the_figures_of_the_page(tmp_path):
    Results({"Machine": "any"}, [row(Figure([20]), Target("ahead", 2))]).save(tmp_path / "run.json")
    page = tmp_path / "page.md"
    page.write_text(f"before\n{report.BEGIN}\nstale\n{report.END}\nafter\n")

    report.write_page(Results.load(tmp_path / "run.json"), page)

    text = page.read_text()
    assert text.startswith("before\n") and text.endswith("\nafter\n") and "stale" not in text
    assert "| 30 ms | 100 ms | failed | timed out | 1.50x | at least 2x | **missed** |" in text
    labels = [element.text for element in ElementTree.parse(tmp_path / "page.svg").iter()]
    assert {"shape", "a <job>", "1.5x"} <= set(labels)
