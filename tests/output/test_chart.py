"""chart.svg: what it draws, and that it stays small and well-formed."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from reading import SEED, Reader, times

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def reader(store, mount):
    return Reader(store, mount)


def chart(reader, selectors=""):
    content = reader.bytes(f"{selectors}chart.svg")
    assert len(content) < 1_000_000
    return ElementTree.fromstring(content)


def panels(root):
    return {panel.findtext(f"{SVG}text"): panel for panel in root.findall(f"{SVG}g")}


def texts(element):
    return [text.text for text in element.iter(f"{SVG}text")]


def lines(panel):
    """By series: its unbroken stretches, each a list of (x, y) with y growing downwards."""
    return {line.findtext(f"{SVG}title"): sorted(
        [(int(x), int(y)) for x, y in re.findall(r"(\d+),(\d+)", stretch)]
        for path in line.findall(f"{SVG}path") for stretch in path.get("d").split("M")[1:])
        for line in panel.findall(f"{SVG}g/{SVG}g")}


def test_single_spikes_are_kept_and_gaps_are_shown(reader):
    table = times("1969-12-01", 60000, 60).to_frame().assign(steady=10.0, spiky=10.0, holed=1.0)
    table.loc[[15000, 45000], "spiky"] = [500, -500]
    table.loc[10000:12000, "holed"] = None
    reader.put(table.drop(range(29000, 31000)))

    drawn = panels(chart(reader))
    assert list(drawn) == ["steady", "spiky", "holed"]
    assert [len(lines(panel)[None]) for panel in drawn.values()] == [2, 2, 3]
    points = sum(lines(drawn["spiky"])[None], [])
    top, bottom = (pick(points, key=lambda point: point[1]) for pick in (min, max))
    assert top[0] / points[-1][0] == pytest.approx(0.25, abs=0.002) and top[1] < 10
    assert bottom[0] / points[-1][0] == pytest.approx(0.75, abs=0.002) and bottom[1] > 140
    assert "lowest at 1970-01-01 06:00:00, highest at 1969-12-11 10:00:00" in texts(drawn["spiky"])
    assert {"-400", "0", "400", "1969-12-29"} <= set(texts(drawn["spiky"]))


def test_few_rows_are_joined_except_across_what_is_missing(reader):
    reader.put("time,x\n2024-01-01,1\n2024-02-01,2\n2024-03-01,1\n2024-04-01,\n2024-05-01,3\n"
               "2024-09-01,1\n2024-10-01,2\n2024-11-01,2\n2024-12-01,inf\n")
    assert [len(stretch) for stretch in lines(panels(chart(reader))["x"])[None]] == [3, 1, 4]
    assert "2024-05-01" in texts(panels(chart(reader, "range/2024-05/"))["x"])
    assert "no rows" in texts(chart(reader, "range/2023/"))[1]


def test_each_series_has_a_line_and_its_name_stays_text(reader):
    reader.put('time,site,<b>&"x"\x01</b>\n' + "".join(
        f"2024-01-0{day},{site},{day}\n" for day in (1, 2) for site in ("</text>&", "a\x02")),
        "--set", "keys=site")
    root = chart(reader)
    assert set(lines(panels(root)['<b>&"x" </b>'])) == {"</text>&", "a "}
    assert "</text>&" in texts(root)


def test_extreme_values_get_an_axis(reader):
    reader.put("time,huge,tiny,close,none\n0001-01-01,-1.7e308,5e-324,1700000000001,\n"
               "9999-12-31,1.7e308,1e-323,1700000009001,\n", "--force")
    drawn = panels(chart(reader))
    assert "none (no values)" in drawn
    for name in ("huge", "tiny", "close"):
        [[(_, first), (_, last)]] = lines(drawn[name])[None]
        assert first > 140 and last < 10
        assert len(set(texts(drawn[name]))) == len(texts(drawn[name])) >= 6
        left = int(re.search(r"\d+", drawn[name].get("transform"))[0])
        assert all(7 + 8 * len(label) <= left for label in texts(drawn[name].findall(f"{SVG}g")[1]))


@pytest.mark.parametrize("columns, series, rows", [(400, 5, 300), (2, 700, 200), (24, 60, 300)])
def test_any_table_fits_and_no_series_loses_its_spike(reader, columns, series, rows):
    sites = [f"{'&' * 20}{number:03}{'𝒳' * 10}" for number in range(series)]
    keys = pd.MultiIndex.from_product([times("2024-01-01", rows, 3600), sites],
                                      names=["time", "site"])
    values = np.random.default_rng(SEED).integers(0, 100, (len(keys), columns))
    values[len(keys) // 2 - 1, 0] = 9000
    table = pd.DataFrame(values, keys, [f"{'<' * 120}{number}" for number in range(columns)])
    reader.put(table.reset_index(), "--set", "keys=site")

    root = chart(reader)
    assert len(panels(root)) == min(columns, 360)
    assert any("of 400 number columns" in text for text in texts(root)) == (columns > 360)
    others = lines(next(iter(panels(root).values())))["all other series"]
    assert min(y for stretch in others for _, y in stretch) < 10


@pytest.mark.parametrize("step", ["7ns", "7ms", "1s", "13s", "7min", "50min", "3h", "7h", "17h",
                                  "2D", "9D", "31D", "200D", "1500D"])
def test_the_time_labels_of_small_panels_neither_overlap_nor_leave_their_panel(reader, step):
    index = pd.date_range("1900-03-02 01:01:07", periods=70, freq=step, name="time")
    reader.put(pd.DataFrame(1.5, index, [f"c{number}" for number in range(38)]).reset_index())
    panel = panels(chart(reader))["c2"]
    labels = panel.find(f"{SVG}g").findall(f"{SVG}text")
    assert len(labels) >= 2
    edges = [int(label.get("x")) + side * 4 * len(label.text)
             for label in labels for side in (-1, 1)]
    assert edges == sorted(edges)
    assert edges[0] >= -76 and edges[-1] <= int(panel.find(f"{SVG}rect").get("width")) + 40


def test_it_names_its_dataset_version_selectors_and_units(store, mount):
    store.put("a", "time,x\n2024-01-01,1\n")
    store.put("a", "time,x\n2024-01-02,2\n")
    store.run("alter", "a", "--set", "x.unit=<kW>")
    assert texts(ElementTree.parse(mount / "a/versions/1/chart.svg").getroot())[0] == "a, version 1"
    (mount / "a").rename(mount / "b")
    assert texts(ElementTree.parse(mount / "b/versions/1/chart.svg").getroot())[0] == "b, version 1"
    root = ElementTree.parse(mount / "b/latest/range/2024/chart.svg").getroot()
    assert texts(root)[0] == "b, version 3: range/2024"
    assert list(panels(root)) == ["x (<kW>)"]
