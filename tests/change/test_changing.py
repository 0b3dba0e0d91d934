"""The rules of each mode and of undoing, at their edges, and what a refusal says.

test_model.py covers the ordinary cases in bulk.
"""

import csv
import io
import json
from datetime import datetime, timedelta
from decimal import Decimal

import pytest


def table(text):
    """A file from lines that are written with " / " between them."""
    return text.replace(" / ", "\n") + "\n"


class Dataset:
    def __init__(self, store, name="d"):
        self.store, self.name = store, name

    def put(self, text, *options):
        return self.store.put(self.name, table(text), *options)

    def refuse(self, text, *options):
        """The message of a refusal, which must have changed nothing."""
        before = self.state()
        message = self.store.put(self.name, table(text), *options, status=1)["message"]
        assert self.state() == before
        return message

    def state(self):
        return [self.store.run("cat", f"{self.name}/{file}", status=None).stdout
                for file in ("latest/info.json", "dataset.ini")]

    def run(self, command, *arguments, status=0):
        return json.loads(
            self.store.run(command, self.name, *arguments, "--json", status=status).stdout)

    def rows(self, version="latest"):
        place = version if version == "latest" else f"versions/{version}"
        return self.store.read(f"{self.name}/{place}/data.csv")[:-1].replace("\n", " / ")

    def types(self):
        info = json.loads(self.store.read(f"{self.name}/latest/info.json"))
        return {column["name"]: column["type"] for column in info["columns"]}


@pytest.fixture
def data(store):
    return Dataset(store)


def mentions(message, *words):
    return all(word in message for word in words)


class TestModes:
    def test_a_snapshot_with_an_empty_column_leaves_its_type(self, data):
        data.put("time,a,note / 2024-01-01,1,odd")
        data.put("time,a,note / 2024-01-01,1,")
        assert data.put(data.rows(), "--mode=replace")["result"] == "unchanged"
        assert data.types()["note"] == "text"

    def test_update_needs_the_first_columns_but_not_late_ones(self, data):
        data.put("time,a,b / 2024-01-01,1,2")
        assert mentions(data.refuse("time,a / 2024-01-01,5"), '"b"', "merge")
        assert mentions(data.refuse("time,a,b,c / 2024-01-01,5,2,3"), '"c"', "merge")
        data.put("time,c / 2024-01-01,3", "--mode=merge")
        data.put("B,time,a / ,2024-01-01,5")
        assert data.rows() == "time,a,b,c / 2024-01-01,5,,3"
        assert data.rows(1) == "time,a,b / 2024-01-01,1,2"

    @pytest.mark.parametrize("mode", ["update", "merge", "insert", "replace"])
    def test_a_respelled_number_is_no_change(self, data, mode):
        first = "time,a,b,c / 2024-01-01,1.50,7,0.12345678901234567"
        data.put(first, "--mode", mode)
        long = "0.123456789012345670" if mode == "replace" else "0.123456789012346"
        outcome = data.put(f"time,a,b,c / 2024-01-01,1.5,7.0,{long}", "--mode", mode)
        assert (outcome["result"], outcome["unchanged"]) == ("unchanged", 1)
        assert data.rows() == first

    def test_large_integers_and_text_are_compared_exactly(self, data):
        data.put("time,n,t / 2024-01-01,9007199254740993,x / 2024-01-02,1,1.50",
                 "--set=text=t")
        outcome = data.put("time,n,t / 2024-01-01,9007199254740992,x / 2024-01-02,1,1.5")
        assert outcome["changed"] == 2

    def test_a_clash_names_column_time_both_values_and_the_writer(self, data, store):
        data.put("time,a,b / 2024-01-01,11,22 / 2024-01-02,33,")
        data.put("time,a / 2024-01-02,44", "--mode=merge")
        data.put("time,a,b / 2024-01-03,1,2")
        file = "time,a,b / 2024-01-01,11.0,55 / 2024-01-02,66,7 / 2024-01-04,8,9"

        lines = data.refuse(file, "--mode=insert").splitlines()
        assert any(mentions(line, '"b"', "2024-01-01", "22", "55", "version 1") for line in lines)
        assert any(mentions(line, '"a"', "2024-01-02", "44", "66", "version 2") for line in lines)
        report = store.put("d", table(file), "--mode=insert", status=1)
        assert report["error"] == "clash"
        fields = ("column", "time", "stored", "sent", "version")
        assert [[clash[field] for field in fields] for clash in report["problems"]] == [
            ["b", "2024-01-01", "22", "55", 1], ["a", "2024-01-02", "44", "66", 2]]

    def test_replace_is_exact_at_both_ends(self, data):
        data.put("time,a,b / 2024-01-01,1,1 / 2024-01-02,2,2 / 2024-01-03,3,3 / 2024-01-04,4,4")
        outcome = data.put("time,a,c / 2024-01-01,9,9 / 2024-01-02,8,8 / 2024-01-04,7,7",
                           "--mode=replace", "--interval=2024-01-02/2024-01-04")
        assert [outcome[count] for count in ("changed", "removed", "discarded")] == [1, 1, 2]
        assert data.rows() == "time,a,b,c / 2024-01-01,1,1, / 2024-01-02,8,,8 / 2024-01-04,4,4,"

    @pytest.mark.parametrize("interval, left", [
        ("2024", ["2023-12-31", "2025-01-01"]),
        ("2024-02", ["2023-12-31", "2024-01-01", "2025-01-01"]),
        ("2024-02-29", ["2023-12-31", "2024-01-01", "2025-01-01"]),
        ("2024-01-01..", ["2023-12-31"]),
        ("..2024-02-29", ["2024-02-29", "2025-01-01"]),
        ("2023..2026", []),
    ])
    def test_delete_removes_a_period(self, data, interval, left):
        data.put("time,a / 2023-12-31,1 / 2024-01-01,1 / 2024-02-29,1 / 2025-01-01,1")
        data.run("import", "--mode=delete", "--interval", interval)
        assert data.rows() == " / ".join(["time,a"] + [f"{day},1" for day in left])

    @pytest.mark.parametrize("interval, hint", [
        ("March", "FROM..TO"), ("2024-13", "2024-13"), ("2024-02..2024-01", "2024-02"),
        ("2023", "inside"), ("2024-01-01T00:00Z..", "timezone"),
    ])
    def test_a_bad_or_empty_interval_is_refused(self, data, interval, hint):
        data.put("time,a / 2024-01-01,1")
        file = "time,a / 2024-01-01,2"
        assert hint in data.refuse(file, "--mode=replace", "--interval", interval)

    def test_granularity_names_the_nearest_boundaries(self, data):
        data.put("time,a / 2024-01-01 06:00:00,1", "--set=granularity=1d")
        file = "time,a / 2024-01-02 12:00:00,2"
        message = data.refuse(file, "--mode=replace", "--interval=2024-01-02T06:00..2024-01-05")
        assert mentions(message, "2024-01-02", "2024-01-03")
        data.run("import", "--mode=delete", "--interval=2024-01-01T03:00..", status=1)
        assert data.put(file, "--mode=replace", "--interval=2024-01-02")["added"] == 1

    def test_replace_all_takes_the_files_columns_order_and_types(self, data):
        data.put("time,a,b,c / 2024-01-01,1,2,x")
        data.put("time,c,a / 2024-01-01,3,high", "--mode=replace")
        assert data.rows() == "time,c,a / 2024-01-01,3,high"
        assert (data.types()["a"], data.types()["c"]) == ("text", "number")
        data.put("time,b / 2024-01-02,5", "--mode=merge")
        assert data.rows() == "time,c,a,b / 2024-01-01,3,high, / 2024-01-02,,,5"
        assert data.rows(1) == "time,a,b,c / 2024-01-01,1,2,x"

    def test_a_row_that_loses_a_value_with_its_column_counts_as_changed(self, data):
        data.put("time,a,b / 2024-01-01,1,2 / 2024-01-02,3,")
        outcome = data.put("time,a / 2024-01-01,1 / 2024-01-02,3", "--mode=replace")
        assert (outcome["changed"], outcome["unchanged"]) == (1, 1)

    def test_delete_reads_only_the_keys(self, data):
        data.put("time,id,a / 2024-01-01,x,1 / 2024-01-01,y,2", "--set=keys=id")
        assert '"id"' in data.refuse("time / 2024-01-01", "--mode=delete")
        data.put("a,id,time,why / junk,x,2024-01-01,moved / ,z,2024-01-01,", "--mode=delete")
        assert data.rows() == "time,id,a / 2024-01-01,y,2"
        assert data.put("time,id / 2024-01-01,x", "--mode=delete")["result"] == "unchanged"

    def test_times_print_as_finely_as_each_version_needs(self, data):
        data.put("time,a / 2024-01-01,1")
        data.put("time,a / 2024-01-01 12:00,2")
        data.put("time,a / 2024-01-01 13:00:00.25,3")
        assert data.rows(1) == "time,a / 2024-01-01,1"
        assert data.rows(2) == "time,a / 2024-01-01 00:00:00,1 / 2024-01-01 12:00:00,2"
        assert data.rows().endswith("12:00:00.000,2 / 2024-01-01 13:00:00.250,3")
        assert ":2:" in data.refuse("time,a / 2024-01-01 13:00:00.000000001,3")


class TestKeys:
    TWICE = "time,a / 2024-01-01,1 / 2024-01-02,2 / 2024-01-03,3 / 2024-01-01,4"

    def test_duplicates_are_refused_naming_both_lines(self, data):
        assert mentions(data.refuse(self.TWICE), ":5:", "line 2", "duplicates")

    def test_the_repeated_hour_suggests_a_zone_and_no_measurement(self, data):
        message = data.refuse("time,kw / 2024-10-27 01:00,1 / 2024-10-27 02:00,2 / "
                              "2024-10-27 02:00,3 / 2024-10-27 03:00,4")
        assert mentions(message, "2024-10-27 02:00:00", "timezone") and "kw" not in message

    @pytest.mark.parametrize("rule, values", [("first", "123"), ("last", "423"), ("keep", "1423")])
    def test_the_duplicates_setting_decides(self, data, rule, values):
        data.put(self.TWICE, f"--set=duplicates={rule}")
        assert "".join(row[-1] for row in data.rows().split(" / ")[1:]) == values

    def test_events_are_replaced_by_key_and_never_merged(self, data):
        data.put(self.TWICE, "--set=duplicates=keep")
        for mode in ("merge", "insert"):
            assert "keep" in data.refuse("time,a / 2024-02-01,1", "--mode", mode)
        data.put("time,a / 2024-01-01,5 / 2024-01-02,7 / 2024-01-02,6")
        assert data.rows() == "time,a / 2024-01-01,5 / 2024-01-02,7 / 2024-01-02,6 / 2024-01-03,3"

    def test_panel_keys_are_found_and_remembered(self, data, store):
        data.put("time,site,a / 2024-01-01,y,1 / 2024-01-01,x,2 / 2024-01-02,y,3 / 2024-01-02,x,4")
        assert "\nkeys = site\n" in store.read("d/dataset.ini")
        assert data.put("time,site,a / 2024-01-01,z,5")["added"] == 1

    def test_a_reference_table_has_keys_and_no_time(self, data):
        assert "keys" in data.refuse("id,name / 7,x", "--set=time=none")
        data.put("name,id / x,9 / y,10", "--set=time=none", "--set=keys=id")
        data.put("id,name / 9,z")
        assert data.rows() == "name,id / y,10 / z,9"
        data.refuse("id,name / 9,w", "--mode=replace", "--interval=2024")

    @pytest.mark.parametrize("mode", ["update", "merge"])
    def test_a_second_station_is_not_taken_for_a_correction(self, data, mode):
        data.put("time,site,a / 2024-01-01,Kiel,1 / 2024-01-02,Kiel,2 / 2024-01-03,Kiel,3")
        second = "time,site,a / 2024-01-01,Ulm,5 / 2024-01-02,Ulm,6"
        assert mentions(data.refuse(second, "--mode", mode), "keys", "site")
        assert data.put(second, "--mode", mode, "--set=keys=none", "--dry-run")["changed"] == 2
        assert data.put("time,site,a / 2024-01-01,Ulm,1", "--dry-run")["changed"] == 1
        data.put(second, "--mode", mode, "--set=keys=site")
        assert data.rows().count("Kiel") == 3 and data.rows().count("Ulm") == 2

    @pytest.mark.parametrize("day", ["2024-01-01", "2024-06-01"])
    def test_a_key_that_lost_its_zeros_is_refused(self, data, day):
        data.put("time,id,a / 2024-01-01,007,1 / 2024-01-01,12,2", "--set=keys=id")
        assert mentions(data.refuse(f"time,id,a / {day},7,5"), "keys", "007")
        assert data.put(f"time,id,a / {day},8,5")["added"] == 1

    @pytest.mark.parametrize("mode", ["merge", "insert"])
    def test_cells_are_not_written_into_one_of_several_rows_with_a_key(self, data, mode):
        data.put("time,a / 2024-01-01,1 / 2024-01-01,2", "--set=duplicates=keep")
        data.put("time,a / 2024-01-02,3", "--set=duplicates=refuse")
        assert "keep" in data.refuse("time,b / 2024-01-01,9", "--mode", mode)
        assert data.put("time,b / 2024-01-02,9", "--mode", mode)["changed"] == 1


class TestZones:
    BERLIN = "--set=timezone=Europe/Berlin"

    def test_offsets_are_refused_by_a_plain_dataset(self, data):
        data.put("time,a / 2024-01-01 00:00:00,1")
        assert "timezone" in data.refuse("time,a / 2024-01-02T00:00:00Z,1")

    def test_only_zero_offsets_settle_the_zone(self, store):
        utc, local = Dataset(store, "utc"), Dataset(store, "local")
        utc.put("time,a / 2024-01-01T00:00:00Z,1")
        utc.put("time,a / 2024-01-01 01:00,2")
        assert utc.rows() == "time,a / 2024-01-01 00:00:00Z,1 / 2024-01-01 01:00:00Z,2"
        local.put("time,a / 2024-01-01T00:00:00+01:00,1")
        assert "timezone" in local.refuse("time,a / 2024-01-01 01:00,2")
        local.put("time,a / 2024-01-01 01:00,2", self.BERLIN)
        assert local.rows() == "time,a / 2023-12-31 23:00:00Z,1 / 2024-01-01 00:00:00Z,2"

    def test_the_clock_changes(self, data):
        data.put("time,a / 2024-10-27 01:30,1 / 2024-10-27 02:30,2 / 2024-10-27 02:30,3",
                 self.BERLIN)
        assert data.rows().endswith("2024-10-27 00:30:00Z,2 / 2024-10-27 01:30:00Z,3")
        assert "repeated hour" in data.refuse("time,a / 2024-10-27 02:30,9")
        assert ":2:" in data.refuse("time,a / 2024-03-31 02:30,9")
        assert data.put("time,a / 2024-03-31 02:30, / 2024-03-31 03:30,4")["added"] == 1

    def test_an_interval_is_read_in_the_zone_unless_it_has_an_offset(self, data):
        data.put("time,a / 2024-06-30 23:30,1 / 2024-07-01 00:30,2 / 2024-07-01 02:30,3",
                 self.BERLIN)
        deletion = ("import", "--mode=delete", "--dry-run", "--interval")
        assert data.run(*deletion, "2024-07")["removed"] == 2
        assert data.run(*deletion, "2024-07-01T00:00Z..")["removed"] == 1

    def test_dates_stay_local_dates(self, data):
        data.put("time,a / 2024-07-01,1", self.BERLIN)
        assert data.rows() == "time,a / 2024-07-01,1"
        data.put("time,a / 2024-07-01 12:00,2")
        assert data.rows() == "time,a / 2024-06-30 22:00:00Z,1 / 2024-07-01 10:00:00Z,2"


class TestSettings:
    @pytest.mark.parametrize("setting", ["colour=red", "timezone=Europe/Berlim", "duplicates=all",
                                         "granularity=soon", "keys=absent", "number=t"])
    def test_a_bad_setting_changes_nothing(self, data, setting):
        data.put("time,a,t / 2024-01-01,1,x")
        message = data.refuse("time,a,t / 2024-01-02,1,2", "--set", setting)
        assert any(part in message for part in setting.split("=") if len(part) > 1)

    def test_set_stores_dataset_keys_and_not_input_keys(self, data, store):
        data.put("time,a / 2024-01-01,-99", "--set=missing=-99", "--set=description=a = b")
        data.put("time,a / 2024-01-02,-99")
        assert data.rows() == "time,a / 2024-01-01, / 2024-01-02,-99"
        assert "\ndescription = a = b\n" in store.read("d/dataset.ini")

    def test_only_settings_that_reread_rows_make_a_version(self, data, mount):
        first = "time,zip,a / 2024-07-01 12:00:00,24103,1"
        data.put(first)
        lines = ["[dataset]"]
        for line, newest in [("description = x", 1), ("granularity = 1d", 1), ("text = zip", 2),
                             ("keys = zip", 3), ("timezone = Europe/Berlin", 4)]:
            lines.append(line)
            (mount / "d/dataset.ini").write_text("\n".join(lines))
            assert (mount / "d/latest").readlink().name == str(newest), line
        assert data.rows() == "time,zip,a / 2024-07-01 10:00:00Z,24103,1"
        assert data.types()["zip"] == "text" and data.rows(1) == first

    def test_keys_that_the_stored_rows_do_not_fit_are_refused(self, data):
        data.put("time,id,a / 2024-01-01,x,1 / 2024-01-01,y,2", "--set=keys=id")
        assert "2024-01-01" in data.refuse("time,id,a / 2024-01-02,x,1", "--set=keys=none")

    def test_a_stored_value_that_does_not_fit_is_named_by_its_line(self, data):
        data.put("time,a / 2024-01-01,1 / 2024-01-02,high")
        assert "data.csv:3:" in data.refuse("time,a / 2024-01-03,1", "--set=number=a")


class TestUndoing:
    def test_revert_restores_columns_keys_and_zone(self, data):
        first = "time,id,a / 2024-01-01 12:00:00,x,1"
        data.put(first)
        data.put("time,id,b / 2024-01-01 12:00,y,2", "--mode=merge", "--set=keys=id",
                 "--set=timezone=Asia/Tokyo")
        data.run("revert", 1)
        assert data.rows() == first
        assert data.run("revert", 1)["result"] == "unchanged"
        data.put("time,id,a / 2024-01-01 12:00:00,z,5", "--force")
        assert data.rows() == "time,id,a / 2024-01-01 12:00:00,z,5"

    @pytest.mark.parametrize("command", ["revert", "retract"])
    @pytest.mark.parametrize("version", ["0", "2", "stable", "99999999999999999999"])
    def test_an_unknown_version_is_named(self, data, command, version):
        data.put("time,a / 2024-01-01,1")
        refusal = data.run(command, version, status=1)
        assert refusal["error"] == "not_found" and version in refusal["message"]

    def test_retract_keeps_later_work(self, data):
        data.put("time,a,b / 2024-01-01,1,1 / 2024-01-02,2,2")
        data.put("time,a,b / 2024-01-01,91,91 / 2024-01-03,93,93 / 2024-01-04,94,94")
        data.put("time,b / 2024-01-01,5 / 2024-01-04,6", "--mode=merge")
        data.run("retract", 2)
        assert data.rows() == "time,a,b / 2024-01-01,1,5 / 2024-01-02,2,2 / 2024-01-04,,6"

    @pytest.mark.parametrize("order", [(2, 3), (3, 2)])
    def test_a_retracted_value_never_comes_back(self, data, order):
        for value in (1, 92, 93):
            data.put(f"time,a / 2024-01-01,{value}")
        results = [data.run("retract", number)["result"] for number in order]
        assert results == ["unchanged" if order[0] == 2 else "committed", "committed"]
        assert data.rows() == "time,a / 2024-01-01,1"

    def test_retract_brings_back_deleted_rows_and_dropped_columns(self, data):
        first = "time,a,b / 2024-01-01,1,2 / 2024-01-02,3,4"
        data.put(first)
        data.put("time,a / 2024-01-01,1", "--mode=replace")
        data.run("retract", 2)
        assert data.rows() == first

    def test_a_row_comes_back_for_a_later_value_though_its_delivery_is_retracted(self, data):
        data.put("time,a,b / 2024-01-01,1,1")
        data.put("time,a,b / 2024-01-02,92,92")
        data.put("time,b / 2024-01-02,5", "--mode=merge")
        data.run("retract", 2)
        data.run("import", "--mode=delete", "--interval=2024-01-02")
        data.run("retract", 5)
        assert data.rows() == "time,a,b / 2024-01-01,1,1 / 2024-01-02,,5"

    def test_events_do_not_come_back_into_a_key_that_was_replaced_since(self, data):
        data.put("time,a / 2024-01-01,1 / 2024-01-01,2 / 2024-01-02,3 / 2024-01-02,4",
                 "--set=duplicates=keep")
        data.put("time,a / 2024-01-01,91 / 2024-01-02,92")
        data.put("time,a / 2024-01-01,5")
        data.run("retract", 2)
        assert data.rows() == "time,a / 2024-01-01,5 / 2024-01-02,3 / 2024-01-02,4"

    def test_an_event_withdrawn_from_among_others_leaves_no_trace(self, data):
        rows = ["time,a", "2024-01-01,1", "2024-01-01,92", "2024-01-01,3"]
        for count in (2, 3, 4):
            data.put(" / ".join(rows[:count]), "--set=duplicates=keep")
        data.run("retract", 2, "--force")
        left = "time,a / 2024-01-01,1 / 2024-01-01,3"
        assert data.rows() == left
        for mode in ("update", "replace"):
            assert data.put(left, "--mode", mode)["result"] == "unchanged"
        data.put("time,a / 2024-01-01,94")
        data.run("retract", 5)
        assert data.rows() == left

    @pytest.mark.parametrize("setting", ["keys=id", "timezone=UTC"])
    def test_retract_looks_back_to_a_change_of_keys_after_an_earlier_one(self, data, setting):
        data.put("time,id,a / 2024-01-01,A,1 / 2024-01-02,A,2")
        data.put("time,id,a / 2024-01-03,A,9")
        data.run("retract", 2)
        data.put("time,id,a / 2024-01-04,A,4", f"--set={setting}")
        data.put("time,id,a / 2024-01-01,A,5 / 2024-01-02,A,6")
        data.run("retract", 5)
        assert data.rows() == data.rows(4)

    @pytest.mark.parametrize("setting", ["keys=id", "timezone=UTC"])
    def test_retract_looks_past_keys_that_were_changed_and_changed_back(self, data, setting):
        data.put("time,id,a / 2024-01-01,A,1 / 2024-01-02,A,2")
        data.put("time,id,a / 2024-01-01,A,9")
        data.put("time,id,a / 2024-01-03,A,3", f"--set={setting}")
        data.run("revert", 2)
        data.run("retract", 2)
        assert data.rows() == data.rows(1)

    def test_retract_needs_force_if_a_later_drop_resent_values(self, data, tmp_path):
        data.put("time,a / 2024-01-01,1")
        data.put("time,a / 2024-01-02,2")
        data.put("time,a / 2024-01-01,1")
        assert data.run("retract", 2)["removed"] == 1
        data.put("time,a / 2024-01-05,5")
        (tmp_path / "again.csv").write_text(table("time,a / 2024-01-05,5"))
        data.run("import", tmp_path / "again.csv")
        assert mentions(data.run("retract", 4, status=1)["message"], "--force", "again.csv")
        assert data.run("retract", 4, "--force")["removed"] == 1

    @pytest.mark.parametrize("rows", [1, 9000])
    def test_values_resent_on_both_sides_of_its_period_need_no_force(self, data, rows):
        def year(number, b):
            start = datetime(number, 1, 1)
            return " / ".join(f"{start + timedelta(minutes=n)},1,{b}" for n in range(rows))

        for number in (2021, 2022, 2023):
            data.put(f"time,a,b / {year(number, 1)}")
        data.put(f"time,a,b / {year(2021, 2)} / {year(2023, 2)}")
        assert data.run("retract", 2)["removed"] == rows
        for number in (1, 3):
            assert "--force" in data.run("retract", number, status=1)["message"]

    def test_a_clone_copies_no_data_and_goes_its_own_way(self, data, store):
        data.put(" / ".join(["time,id,a"] + [f"2024-01-01,k{n},{n ** 5 % 999983}"
                                             for n in range(100000)]), "--set=keys=id")
        data.put("time,id,a / 2024-01-02,x,1")
        before = store.size_bytes()
        store.run("clone", "d@1", "copy")
        assert store.size_bytes() - before < before / 4

        copy = Dataset(store, "copy")
        copy.put("time,id,a / 2024-01-03,y,2")
        assert copy.rows() == data.rows(1) + " / 2024-01-03,y,2"
        assert "2024-01-03" not in data.rows()
        assert data.run("clone", "copy", status=1)["error"] == "exists"


class TestBulkyText:
    """A small change need not decompress the stored text, which must make no difference."""

    @staticmethod
    def event(second, a=1, letter="x"):
        note = f'"{second}, ""{letter * (100 + second % 9)}"""'
        return f"{datetime(2024, 1, 1) + timedelta(seconds=second)},{a},7,{note}"

    @staticmethod
    def put(data, lines, *options):
        outcome = data.put(" / ".join(["time,a,b,note", *lines]), *options)
        return [outcome[count] for count in ("added", "changed", "removed", "unchanged")]

    @staticmethod
    def assert_holds(data, lines):
        assert data.rows().split(" / ")[1:] == lines
        data.store.run("check")

    @pytest.mark.parametrize("mode", ["update", "merge"])
    def test_rows_are_counted_and_stored_as_ever(self, data, mode):
        first = [self.event(i) for i in range(400)]
        self.put(data, first)
        lines = first.copy()
        for row, line, counts in [
            (3, self.event(3), [0, 0, 0, 1]),
            (4, self.event(4, letter="y"), [0, 1, 0, 0]),
            (5, self.event(5, a=2), [0, 1, 0, 0]),
            (6, self.event(6, a=2, letter="yy"), [0, 1, 0, 0]),
        ]:
            assert self.put(data, [line], "--mode", mode) == counts
            lines[row] = line
        data.put("time,a,b / 2024-01-01 00:00:07,2,7", "--mode", "merge")
        lines[7] = self.event(7, a=2)
        data.put("time / 2024-01-01 00:00:08", "--mode", "delete")
        del lines[8]
        self.assert_holds(data, lines)
        for version in range(2, 7):
            data.run("retract", version)
        self.assert_holds(data, first)

    def test_events_are_compared_with_those_that_they_stand_for(self, data):
        lines = [self.event(0, a) for a in range(3)] + [self.event(i) for i in range(1, 400)]
        for count in (1, 2, 3):
            self.put(data, lines[:count], "--set=duplicates=keep")
        self.put(data, lines)
        data.run("retract", 1, "--force")
        del lines[0]
        assert self.put(data, lines[:2]) == [0, 0, 0, 2]
        self.assert_holds(data, lines)


class TestRealFiles:
    @pytest.fixture
    def empty_bytes(self, data, store):
        data.put("time,a / 2024-01-01,1")
        return store.size_bytes()

    def test_a_sensor_file_comes_back_whole_from_little_room(self, store, samples, empty_bytes):
        file = samples / "large/ETTh1.csv"
        store.run("import", "ett", file)
        assert store.read_bytes("ett/latest/data.csv") == file.read_bytes()
        assert store.size_bytes() - empty_bytes < 170_000

    @staticmethod
    def values(text):
        def value(cell):
            try:
                return Decimal(cell)
            except ArithmeticError:
                return cell.strip()

        header, *rows = csv.reader(io.StringIO(text))
        return header, {(row[0].replace("T", " "), row[3].strip()): list(map(value, row[1:]))
                        for row in rows if row and row != header}

    def test_snapshots_cost_only_their_differences(self, store, samples, empty_bytes):
        files = sorted((samples / "histories/italy-covid-regions").glob("*.csv"))
        versions = []
        for file in files:
            outcome = store.put("italy", file.read_bytes(), "--mode=replace",
                                "--set=keys=denominazione_regione")
            versions.append(outcome["version"] or versions[-1])
        assert len(files) == 60
        for file, version in zip(files, versions):
            stored = store.read(f"italy/versions/{version}/data.csv")
            assert self.values(stored) == self.values(file.read_text("utf-8-sig")), file.name
        assert store.size_bytes() - empty_bytes < 400_000
