"""A likely accident is refused until it is confirmed, and ordinary work is not."""

import datetime
import errno
import gzip
import json
import os
import random
import shutil

import pytest
from mounted import HEADER, fails_with, rows, shell, table

START = datetime.datetime(2021, 1, 1)


def hour(number):
    return START + datetime.timedelta(hours=number)


def prices(count, first=0):
    return "".join(f"{hour(i)},{41000 + i}.25\n" for i in range(first, first + count))


def panel(stations, hours, by_series=False, value=0):
    pairs = [(i, station) for station in stations for i in hours]
    if not by_series:
        pairs.sort(key=lambda pair: hours.index(pair[0]))
    return "time,station,temp\n" + "".join(f"{hour(i)},{name},{i + value}\n" for i, name in pairs)


def sales(shop, days=range(1, 4), column="store_id", more=0):
    return f"date,{column},sales\n" + "".join(f"2024-03-{day:02},{shop},{day + more}\n"
                                              for day in days)


def toa5(station="Kiel", serial=4711, hours=range(5), value=0, program="CPU:met.CR1"):
    return (f'"TOA5","{station}","CR1000","{serial}","CR1000.Std.32","{program}","1234","Hourly"\n'
            '"TIMESTAMP","RECORD","AirT"\n"TS","RN","Deg C"\n"","","Avg"\n'
            + "".join(f'"{hour(i)}",{i},{i + value}.5\n' for i in hours))


def head(text, lines):
    return "".join(text.splitlines(keepends=True)[:lines + 1])


def checks(store, content, *arguments, dataset="d"):
    """The checks that object to a change, which is not made."""
    result = store.put(dataset, content, "--dry-run", *arguments, status=None)
    if result["result"] != "rejected":
        return []
    assert result["error"] == "accident", result
    return [problem["check"] for problem in result["problems"]]


def refusal(folder, place, name, text):
    """Saves a file that must be refused, and returns the reason."""
    before = folder.versions()
    with fails_with(errno.EBADMSG):
        (folder.updates / place / name).write_text(text)
    assert folder.versions() == before
    return folder.reason(name)


class TestThroughAMount:
    def test_a_file_cut_at_byte_8208_keeps_the_stored_value(self, demand):
        whole = "time,price\n" + prices(400)
        whole = whole.replace("price", "p" * (8208 - whole.index("41282.25") - len("412") + 5), 1)
        assert whole[:8208].endswith(",412")
        demand.drop(whole, "whole.csv")
        reason = refusal(demand, "", "cut.csv", whole[:8208])
        assert '"412"' in reason and '"41282.25"' in reason and "cut_line" in reason
        assert demand.latest() == whole

    def test_cat_with_a_missing_part_replaces_nothing(self, demand, tmp_path):
        demand.drop(table(0, 20_000))
        (tmp_path / "part1").write_text(table(0, 99))
        shell(f"cat part1 missing | cat > {demand.updates}/replace/all/all.csv", tmp_path)
        assert demand.latest() == table(0, 20_000)
        assert "19901 stored rows" in demand.reason("all.csv")

    def test_pandas_with_an_exception_replaces_nothing(self, demand):
        pandas = pytest.importorskip("pandas")

        class Unprintable:
            def __str__(self):
                raise ValueError

        demand.drop(table(0, 3000))
        frame = pandas.read_csv(demand / "latest/data.csv", dtype=object)
        frame.loc[1200, "load"] = Unprintable()
        with pytest.raises((ValueError, OSError)):
            frame.to_csv(demand.updates / "replace/all/all.csv", index=False)
        assert demand.latest() == table(0, 3000)
        assert "stops_early" in demand.reason("all.csv")

    def test_one_stations_january_does_not_remove_the_others(self, demand):
        demand.drop(panel("ABC", range(1000)))
        reason = refusal(demand, "replace/2021-01", "a.csv", panel("A", range(744), value=1))
        assert "1 of the 3 series" in reason and "1488 rows" in reason and "where/station" in reason

    def test_a_second_logger_does_not_overwrite_the_first(self, demand):
        demand.drop(toa5(), "kiel.dat")
        reason = refusal(demand, "", "ulm.dat", toa5("Ulm", 815, value=9))
        assert '"Kiel"' in reason and '"Ulm"' in reason and "second_source" in reason

    def test_a_second_shop_does_not_overwrite_the_first(self, demand):
        demand.drop(sales(17))
        assert "`keys = store_id`" in refusal(demand, "", "b.csv", sales(18, more=5))
        demand.settings.write_text("keys = store_id\n")
        os.rename(demand.rejected / "b.csv", demand.updates / "b.csv")
        assert len(demand.latest().splitlines()) == 7
        assert "confirmed" not in demand.log()[-1]["message"]

    def test_a_grown_file_is_not_taken_in_the_middle_of_a_number(self, demand):
        whole = "time,price\n" + prices(40)
        demand.drop(head(whole, 38), "log.csv")
        assert "fewer decimals" in refusal(demand, "", "log.csv", whole[:-5])
        demand.drop(whole, "log.csv")
        assert demand.latest() == whole

    def test_a_grown_file_is_held_against_its_own_series(self, demand):
        def station(name, decimals, count):
            return "time,station,temp\n" + "".join(
                f"{hour(i)},{name},{i}.{decimals}\n" for i in range(count))

        demand.settings.write_text("[dataset]\nkeys = station\n")
        for name, decimals in [("A", "25"), ("B", "5"), ("C", "5"), ("D", "5"), ("E", "125")]:
            demand.drop(station(name, decimals, 1200), f"{name}.csv")
        assert "fewer decimals" in refusal(demand, "", "A.csv", station("A", "25", 1201)[:-2])
        demand.drop(station("B", "5", 1201)[:-1], "B.csv")
        assert demand.versions() == 6


class TestConfirming:
    @pytest.fixture
    def refused(self, demand):
        """The folder that has refused short.csv."""
        demand.drop(table(0, 500))
        refusal(demand, "replace/all", "short.csv", table(0, 50))
        return demand.updates / "replace/all"

    def test_by_moving_the_file_back(self, demand, refused):
        os.rename(demand.rejected / "short.csv", refused / "other name.csv")
        assert demand.latest() == table(0, 50)
        assert "confirmed by moving it back despite stops_early" in demand.log()[-1]["message"]
        assert not os.listdir(demand.rejected)

    def test_a_grown_file_that_is_moved_back_still_undoes_no_correction(self, demand):
        whole = "time,price\n" + prices(40)
        demand.drop(head(whole, 38), "log.csv")
        demand.drop(f"time,price\n{hour(0)},1.75\n", "fix.csv")
        refusal(demand, "", "log.csv", whole[:-4])
        os.rename(demand.rejected / "log.csv", demand.updates / "log.csv")
        assert demand.latest() == whole[:-4].replace("41000.25", "1.75") + "\n"

    def test_by_force(self, store, demand, refused):
        store.put("demand", table(0, 50), "--mode=replace", "--force")
        assert demand.latest() == table(0, 50)
        assert "confirmed by --force despite stops_early" in demand.log()[-1]["message"]

    def test_sending_or_copying_it_again_confirms_nothing(self, demand, refused):
        refusal(demand, "replace/all", "short.csv", table(0, 50))
        with fails_with(errno.EBADMSG):
            shutil.copyfile(demand.rejected / "short.csv", refused / "short.csv")
        assert demand.latest() == table(0, 500)

    def test_a_loss_that_was_not_told_of_is_not_confirmed(self, demand, refused):
        demand.drop(table(500, 1), "later.csv")
        with fails_with(errno.EBADMSG):
            os.rename(demand.rejected / "short.csv", refused / "short.csv")
        assert "451 stored rows" in demand.reason("short.csv")
        os.rename(demand.rejected / "short.csv", refused / "short.csv")
        assert demand.latest() == table(0, 50)

    def test_a_file_that_was_refused_for_another_cause_is_not_confirmed(self, demand):
        demand.drop(table(0, 500))
        wider = "time,load,new\n" + rows(0, 50).replace("\n", ",\n")
        assert "skip_checks" not in refusal(demand, "", "x.csv", wider)
        with fails_with(errno.EBADMSG):
            os.rename(demand.rejected / "x.csv", demand.updates / "replace/all/x.csv")
        assert "stops_early" in demand.reason("x.csv")

    def test_all_accidents_are_told_at_once(self, demand):
        demand.drop(panel("AB", range(300)))
        text = panel("A", range(100)) + "2563-01-01 00:00:00,A,1\n"
        assert "= missing_series,far_time" in refusal(demand, "replace/all", "x.csv", text)
        os.rename(demand.rejected / "x.csv", demand.updates / "replace/all/x.csv")
        assert demand.latest() == text

    def test_the_setting_switches_off_only_the_checks_that_it_names(self, demand, refused):
        demand.settings.write_text("skip_checks = stops_early\n")
        (refused / "short.csv").write_text(table(0, 50))
        assert demand.latest() == table(0, 50)
        assert "stops_early,far_time" in refusal(demand, "", "x.csv", HEADER + "2124-01-02,1\n")

    def test_an_unknown_check_is_refused_with_the_known_ones(self, store):
        result = store.put("d", table(0, 1), "--set=skip_checks=cut", status=None)
        assert "cut_line, older_copy" in result["message"]

    def test_a_pull_takes_force_and_does_not_remember_it(self, store, tmp_path):
        path = tmp_path / "feed.csv"
        for count, status, *options in [(900, 0), (600, 1), (600, 0, "--force"), (9, 1)]:
            path.write_text(table(0, count))
            store.run("pull", "d", "--from", path, "--mode=replace", *options, status=status)
        assert store.read("d/latest/data.csv") == table(0, 600)


class TestCutLine:
    WHOLE = "time,price\n" + prices(30)

    @pytest.mark.parametrize("lost", range(2, 10))
    def test_any_cut_in_the_last_number_is_noticed(self, store, lost):
        assert checks(store, self.WHOLE[:-lost]) == ["cut_line"]

    def test_a_decimal_comma_and_padded_rows_hide_no_cut(self, store):
        german = self.WHOLE.replace(",", ";").replace(".", ",")
        assert checks(store, german[:-2]) == ["cut_line"]
        wide = self.WHOLE.replace("\n", ",x\n")
        assert checks(store, wide[:-4], "--set=short_rows=pad") == ["cut_line"]

    def test_a_cut_key_is_noticed(self, store):
        whole = "time,price,stock\n" + "".join(
            f"{line},{stock}\n" for line in prices(30).splitlines() for stock in ["A", "AAPL"])
        assert checks(store, whole[:-2]) == ["cut_line"]
        assert checks(store, whole[:whole.rindex("\n", 0, -1)]) == []

    def test_a_cut_in_the_spaces_before_a_number_is_noticed(self, store):
        store.put("d", "time,a\n2024-03-01,    7\n")
        assert checks(store, "time,a\n2024-03-01,  ") == ["cut_line"]

    @pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
    def test_a_size_in_whole_pages_is_a_sign(self, store, encoding):
        data = ("time,température\n" + rows(0, 400, 1000)).encode(encoding)
        data = b"\n" * (4096 - data.index(b"\n", 4000) + 1) + data
        assert checks(store, data[:4096], f"--set=encoding={encoding}") == ["cut_line"]
        assert checks(store, data[:4095], f"--set=encoding={encoding}") == []

    def test_a_cut_file_is_noticed_inside_an_archive(self, store, tmp_path):
        (tmp_path / "x.csv.gz").write_bytes(gzip.compress(self.WHOLE[:-3].encode()))
        assert "cut off" in store.run("import", "d", tmp_path / "x.csv.gz", status=1).stderr

    @pytest.mark.parametrize("text", [
        WHOLE[:-1], WHOLE + "2022-01-01 00:00,NA", WHOLE + '2022-01-01 00:00,"7"',
        WHOLE + "2022-01-01 00:00,7\nTotal,123", WHOLE + "2022-01-01 00:00,7\n# end",
        head(WHOLE, 19) + "2022-01-01 00:00,7",
        "time,price\n2020-01-01 00:00,7\n" + prices(30) + "2022-01-01 00:00,7",
    ], ids=range(7))
    def test_a_whole_file_needs_no_final_line_end(self, store, text):
        assert checks(store, text) == []

    @pytest.mark.parametrize("value", ["41003.25", "41003.250", "41003.3", "7"])
    def test_nor_does_a_correction(self, store, value):
        store.put("d", self.WHOLE)
        assert checks(store, f"time,price\n{hour(3)},{value}") == []


class TestReplacements:
    ORDERS = {
        "oldest first": panel("ABC", range(400)),
        "newest first": panel("ABC", range(399, -1, -1)),
        "by series": panel("ABC", range(400), by_series=True),
        "by series, newest first": panel("CAB", range(399, -1, -1), by_series=True),
    }

    @pytest.mark.parametrize("order", ORDERS)
    @pytest.mark.parametrize("kept, expected", [(800, ["stops_early"]), (1100, ["stops_early"]),
                                                (1101, [])])
    def test_stopping_early_goes_by_the_files_order(self, store, order, kept, expected):
        store.put("d", self.ORDERS[order])
        assert checks(store, head(self.ORDERS[order], kept), "--mode=replace") == expected

    def test_a_file_with_no_order_may_stop_anywhere(self, store):
        lines = rows(0, 900).splitlines(keepends=True)
        random.Random(1).shuffle(lines)
        store.put("d", table(0, 900))
        assert checks(store, HEADER + "".join(lines[:700]), "--mode=replace") == ["stops_early"]

    @pytest.mark.parametrize("by_series", [False, True])
    @pytest.mark.parametrize("hours", [range(200, 600), range(200, 400), range(399, 199, -1)])
    def test_a_window_may_roll_on_or_shrink_from_the_past(self, store, by_series, hours):
        store.put("d", panel("ABC", range(400)))
        expected = ["stops_early"] if hours.step < 0 else []
        assert checks(store, panel("ABC", hours, by_series), "--mode=replace") == expected

    @pytest.mark.parametrize("by_series", [False, True])
    def test_a_series_or_a_stretch_may_go_from_the_middle(self, store, by_series):
        store.put("d", panel("ABC", range(400)))
        assert checks(store, panel("AC", range(400), by_series), "--mode=replace") == []
        hours = [*range(100), *range(300, 400)]
        assert checks(store, panel("ABC", hours, by_series), "--mode=replace") == []

    def test_new_values_may_end_earlier(self, store):
        store.put("d", table(0, 900))
        assert checks(store, table(0, 300, value=5), "--mode=replace") == []

    def test_only_the_interval_counts(self, store):
        store.put("d", panel("AB", range(2000)), "--set=keys=station")
        store.put("d", panel("CDE", range(800, 2000)))
        january = ["--mode=replace", "--interval=2021-01"]
        assert checks(store, panel("AB", range(744)), *january) == []
        assert checks(store, panel("AB", range(900)), *january) == []
        assert checks(store, panel("AB", range(600)), *january) == ["stops_early"]
        assert checks(store, panel("A", range(744)), *january) == ["missing_series"]
        assert checks(store, panel("XYZ", range(744)), *january) == ["missing_series"]

    def test_events_may_drop_out_of_a_window(self, store):
        def events(numbers):
            return "time,id,size\n" + "".join(f"{hour(i)},e{i},1\n" for i in numbers)
        store.put("d", events(range(50)), "--set=keys=id")
        assert checks(store, events(range(45, 95)), "--mode=replace") == []


class TestSecondSource:
    @pytest.mark.parametrize("column", ["store_id", "STN", "Stations_ID", "SerialNo", "meterId"])
    @pytest.mark.parametrize("mode", ["update", "merge", "replace"])
    def test_a_constant_id_takes_another_value(self, store, column, mode):
        store.put("d", sales(17, column=column))
        assert checks(store, sales(18, [2], column, 5), "--mode", mode) == ["second_source"]
        assert checks(store, sales(18, [2], column, 5), "--mode", mode, "--set=keys=none") == []

    def test_also_beside_other_keys(self, store):
        first = "date,item,store_id,sales\n2024-03-01,tea,17,5\n2024-03-01,jam,17,6\n"
        store.put("d", first, "--set=keys=item")
        result = store.put("d", first.replace("17,", "18,1"), status=1)
        assert result["problems"][0]["settings"] == [{"keys": "item,store_id"}]

    @pytest.mark.parametrize("column, old, new", [
        ("rain", 0, 2), ("humid", 0, 2), ("grid", 1, 2), ("sensor", 0, 1),
        ("status", "raw", "final")])
    def test_a_value_that_was_constant_so_far_may_be_corrected(self, store, column, old, new):
        store.put("d", sales(old, column=column))
        assert checks(store, sales(new, column=column, more=5)) == []

    def test_an_id_may_be_corrected_or_follow_another(self, store):
        store.put("d", sales(17))
        assert checks(store, sales(18)) == []
        assert checks(store, sales(18, [4, 5])) == []

    @pytest.mark.parametrize("title", [
        '"Plot Title: {}"', "# Site: US-{}", "# Station ID: {}, exported {date}",
        "Station: Kiel {} {date} 12:00", "# Retrieved: {date}\n#  USGS 0159{} PATUXENT RIVER",
        "Stations_id;{}\nerstellt am;{date}", "Serial Number,{}\nExported,{date}",
        "Hourly data for station {} as of {date}", "Logger S/N = {}", "Latitude (degrees):\t45.{}",
        "Export {date}; Messstelle: {}",
    ])
    def test_titles_name_the_source(self, store, title):
        def file(source, date, value):
            return title.format(source, date=date) + "\n" + table(0, 5, value)
        store.put("d", file(4711, "2024-03-01", 1))
        assert checks(store, file(4711, "2024-04-02", 2)) == []
        assert checks(store, file(4712, "2024-03-01", 2)) == ["second_source"]

    @pytest.mark.parametrize("title", [
        "Report no. {}", "Station data, export {}", "# Version: {}", "Rows: {}",
        "Station report {}", "Plot Title: Kiel_202{}-03-01", "Site: Kiel (March 202{})",
        "Number of stations: {}",
    ])
    def test_other_titles_may_change(self, store, title):
        store.put("d", title.format(1) + "\n" + table(0, 5))
        assert checks(store, title.format(2) + "\n" + table(0, 5, 2)) == []

    def test_a_swapped_logger_may_go_on_and_each_may_correct_its_own(self, store):
        store.put("d", toa5(hours=range(5)))
        store.put("d", toa5(serial=815, hours=range(5, 10)))
        assert checks(store, toa5(hours=range(5), value=1, program="CPU:new.CR1")) == []
        assert checks(store, toa5(serial=815, hours=range(5, 12), value=1)) == []
        assert checks(store, toa5(serial=815, hours=range(5), value=1)) == ["second_source"]
        store.put("d", toa5(serial=815, hours=range(5), value=1), "--force")
        assert checks(store, toa5(serial=815, hours=range(10), value=2)) == []
        assert checks(store, toa5(hours=range(5))) == ["second_source"]

    @pytest.mark.parametrize("undo", [("revert", "d", 1), ("retract", "d", 2)])
    def test_a_confirmation_is_undone_with_its_version(self, store, undo):
        store.put("d", toa5())
        store.put("d", toa5("Ulm", value=1), "--force")
        store.run(*undo)
        assert checks(store, toa5("Ulm", value=1)) == ["second_source"]
        assert checks(store, toa5(value=2)) == []

    @pytest.mark.parametrize("model, is_reverted, own, other", [
        ("d@1", False, "Kiel", "Ulm"), ("d@2", False, "Ulm", "Kiel"), ("d", False, "Ulm", "Kiel"),
        ("d", True, "Kiel", "Ulm")])
    def test_a_clone_knows_the_source_of_its_rows(self, store, model, is_reverted, own, other):
        store.put("d", toa5())
        store.put("d", toa5("Ulm", value=1), "--force")
        store.put("d", toa5("Ulm", value=2))
        if is_reverted:
            store.run("revert", "d", 1)
        store.run("clone", model, "copy")
        store.run("remove", "d", "--yes")
        store.run("clone", "copy", "d")
        assert checks(store, toa5(other, value=3)) == ["second_source"]
        assert checks(store, toa5(own, value=3)) == []

    def test_each_series_has_its_own_source(self, store):
        for value in range(2):
            for name in "AB":
                store.put("d", f"Station: {name}\n" + panel(name, range(5), value=value),
                          "--set=keys=station")
        assert checks(store, "Station: C\n" + panel("A", range(5))) == ["second_source"]


class TestRespelledKey:
    @pytest.mark.parametrize("stored, sent", [("007", "7"), ("7", "007"), ("1", "1.0"),
                                              ("1.0", "1"), ("0.5", "0.50"), ("0", "0.0")])
    def test_a_number_in_another_spelling(self, store, stored, sent):
        store.put("d", panel([stored, "12"], range(3)), "--set=keys=station")
        assert checks(store, panel([sent], [9])) == ["respelled_key"]
        assert checks(store, panel([stored, "10", "100", "0.05"], [9])) == []
        store.put("d", panel([sent], [9]), "--force")
        assert checks(store, panel([stored, sent], [10])) == []

    def test_a_key_that_has_long_been_silent_is_found(self, store):
        store.put("d", panel(["007"], [0]), "--set=keys=station")
        store.put("d", panel(["1", "2"], range(1, 10_000), by_series=True))
        assert checks(store, panel(["7"], [10_000])) == ["respelled_key"]

    @pytest.mark.parametrize("sent, stored", [("7", "007"), ("0012", "12"), ("5", "5.0"),
                                              ("3", "+03"), ("-4.0", "-4"), ("0", "00")])
    def test_stations_that_came_one_file_each(self, store, sent, stored):
        for station in ["9", stored, "100", "0.20"]:
            store.put("d", panel([station], range(1200)), "--set=keys=station")
        assert checks(store, panel([sent], range(1200))) == ["respelled_key"]
        assert checks(store, panel(["70", stored], range(1200, 1203))) == []


class TestFarTime:
    @staticmethod
    def days(*texts):
        return "date,v\n" + "".join(f"{text},1\n" for text in texts)

    def test_in_a_later_file(self, store):
        store.put("d", self.days("2024-03-01"))
        assert checks(store, self.days("2124-03-02")) == ["far_time"]
        assert checks(store, self.days("1850-03-02", datetime.date.today())) == []

    @pytest.mark.parametrize("days", [("2020-09-17", "2563-09-18"), ("2563-09-17", "2563-09-18")])
    def test_in_a_first_file(self, store, days):
        assert checks(store, self.days(*days)) == ["far_time"]

    @pytest.mark.parametrize("days", [[f"{year}-07-01" for year in range(2020, 2300, 10)],
                                      ["2091-07-01", "2092-07-01"],
                                      ["2020-01-01", "2100-01-01", "2200-01-01"]])
    def test_projections_pass(self, store, days):
        assert checks(store, self.days(*days)) == []


class TestScopes:
    def test_a_scoped_replacement_answers_only_for_its_series(self, store):
        store.put("d", panel("ABC", range(400)))
        scope = ["--mode=replace", "--where=station=A"]
        assert checks(store, panel("A", range(350)), *scope) == []
        assert checks(store, panel("A", range(250)), *scope) == ["stops_early"]
        assert checks(store, panel("A", range(400)), "--mode=replace") == ["missing_series"]

    def test_a_replacement_of_some_columns_is_judged_by_what_it_empties(self, store):
        store.put("d", panel("AB", range(400)).replace("\n", ",7\n").replace("temp,7", "temp,rh"))
        scope = ["--mode=replace", "--columns=temp"]
        assert checks(store, panel("AB", range(380)), *scope) == []
        assert checks(store, panel("AB", range(200)), *scope) == ["stops_early"]
        assert checks(store, panel("A", range(400), value=1), *scope) == ["missing_series"]

    def test_the_advice_for_a_missing_series_works(self, demand):
        demand.drop(panel("AB", range(3)))
        refusal(demand, "replace/2021-01", "a.csv", panel("A", range(2)))
        os.rename(demand.rejected / "a.csv",
                  demand.updates / "where/station/A/replace/2021-01/a.csv")
        assert len(demand.latest().splitlines()) == 6

    def test_each_logger_has_its_own_folder(self, store):
        for value in range(2):
            for name in ("Kiel", "Ulm"):
                store.put("d", toa5(name, value=value), f"--where=station={name}")
        assert checks(store, toa5("Ulm"), "--where=station=Kiel") == ["second_source"]

    def test_a_cut_is_noticed_when_the_scope_supplies_a_column(self, store):
        whole = "time,price\n" + prices(3)
        store.put("d", whole, "--where=station=A")
        assert checks(store, whole[:-5], "--where=station=A") == ["cut_line"]
        assert checks(store, whole[:-5], "--where=station=B") == []


class TestSeveralFiles:
    @pytest.fixture
    def found(self, store, tmp_path):
        def run(texts, *options):
            paths = [tmp_path / f"{i}.csv" for i in range(len(texts))]
            for path, text in zip(paths, texts):
                path.write_text(text)
            done = store.run("import", "d", *paths, "--json", "--dry-run", *options, status=None)
            result = json.loads(done.stdout)
            assert result.get("error", "accident") == "accident", result
            return [(line.split(":")[0], problem["check"]) for line, problem in
                    zip(result["message"].splitlines(), result.get("problems", []))]
        return run

    def test_any_of_them_may_be_cut(self, found):
        days = ["time,price\n" + prices(24, first) for first in (0, 24, 48)]
        assert found([day[:-1] for day in days]) == []
        assert found([days[0], days[1][:-3], days[2]]) == [("1.csv", "cut_line")]

    @pytest.mark.parametrize("parts", [[panel("AB", range(i, i + 200)) for i in (0, 200, 400)],
                                       [panel(name, range(600)) for name in "ABC"]],
                             ids=["by time", "by series"])
    def test_any_of_them_may_stop_early(self, store, found, parts):
        store.put("d", parts[0] + "".join(part.partition("\n")[2] for part in parts[1:]))
        assert found(parts, "--mode=replace") == []
        assert found([parts[0], head(parts[1], 200), parts[2]], "--mode=replace") == [
            ("1.csv", "stops_early")]

    def test_one_may_not_overwrite_another_sources_rows(self, found):
        assert found([toa5(), toa5("Ulm", value=1)]) == [("1.csv", "second_source")]
        assert found([sales(17), sales(18, more=1)]) == [("1.csv", "second_source")]
        assert found([toa5(), toa5(value=1), toa5("Ulm", hours=range(5, 9))]) == []
        assert found([sales(17), sales(18, more=1)], "--set=keys=store_id") == []


def test_the_snapshots_of_a_real_panel_need_no_confirmation(store, samples):
    folder = samples / "histories/italy-covid-regions"
    for version in json.loads((folder / "versions.json").read_bytes()):
        store.put("d", (folder / version["file"]).read_bytes(), "--mode=replace")
    assert len(store.read("d/latest/data.csv").splitlines()) == version["rows"] + 1
