"""A feed's file that comes again in an unusual way undoes no correction, and loses no row."""

import errno
import gzip
import io
import json
import tarfile

import pytest
from mounted import HEADER, fails_with, rows, shell, table

FIX = HEADER + rows(1, 1, value=50)


def corrected(count):
    return table(0, 1) + rows(1, 1, value=50) + rows(2, count - 2)


def import_files(store, texts, *options, status=0):
    """Imports @texts, which are by their paths beside the store."""
    paths = [store.path.parent / name for name in texts]
    for path, text in zip(paths, texts.values()):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    return json.loads(store.run("import", "demand", *paths, "--json", *options,
                                status=status).stdout)


def json_lines(content):
    cells = (line.split(b",") for line in content.splitlines()[1:])
    return b"".join(b'{"time": "%s", "load": %s}\n' % tuple(row) for row in cells)


@pytest.mark.parametrize("name, pack", [("log.csv", bytes), ("log.csv.gz", gzip.compress),
                                        ("log.jsonl", json_lines)])
def test_an_older_copy_is_refused_until_it_is_confirmed(demand, name, pack):
    def send(count):
        (demand.updates / name).write_bytes(pack(table(0, count).encode()))

    send(6)
    demand.drop(FIX, "fix.csv")
    with fails_with(errno.EBADMSG):
        send(3)
    assert "older_copy" in demand.reason(name)
    send(7)
    assert demand.latest() == corrected(7)

    (demand.updates.parent / "rejected" / name).rename(demand.updates / name)
    assert demand.latest() == table(0, 7)


@pytest.mark.parametrize("tool", ["cp", "cp -p", "rsync -a", "rsync -aI --inplace"])
def test_a_harmless_older_copy_does_not_make_later_rows_new_again(mount, demand, tool):
    def send(count):
        (mount.parent / "log.csv").write_text(table(0, count))
        assert shell(f"{tool} log.csv data/demand/updates/", mount.parent).returncode == 0

    send(6)
    demand.drop(FIX, "fix.csv")
    send(1)
    send(7)
    assert demand.latest() == corrected(7)


@pytest.mark.parametrize("text, expected", [
    (table(6, 2), table(0, 8)),
    (table(0, 1) + rows(1, 1, value=50) + rows(5, 1), corrected(6)),
], ids=["started over", "edited"])
def test_other_shorter_files_pass(demand, text, expected):
    demand.drop(table(0, 6), "log.csv")
    demand.drop(text, "log.csv")
    assert demand.latest() == expected


def test_the_advice_for_a_grown_file_keeps_corrections(store, demand):
    import_files(store, {"log.csv": table(0, 3)})
    demand.drop(FIX, "fix.csv")
    late = "2124-01-01 00:00:00,1\n"
    refusal = import_files(store, {"log.csv": table(0, 3) + late}, status=1)
    assert "pass --set skip_checks=far_time," in refusal["message"]
    import_files(store, {"log.csv": table(0, 3) + late}, "--set", "skip_checks=far_time")
    assert demand.latest() == corrected(3) + late


def test_files_of_one_name_from_several_folders_each_grow(store, demand):
    import_files(store, {"north/log.csv": table(0, 3), "south/log.csv": table(4, 2)})
    demand.drop(FIX, "fix.csv")
    import_files(store, {"north/log.csv": table(0, 4), "south/log.csv": table(4, 3)})
    assert demand.latest() == corrected(7)


def test_the_order_of_selectors_makes_no_other_folder(store, demand):
    folder = demand.updates / "where/site/A/where/depth/5"
    (folder / "log.csv").write_text(table(0, 3))
    (folder / "fix.csv").write_text(FIX)
    result = import_files(store, {"log.csv": table(0, 4)}, "--where=depth=5", "--where=site=A")
    assert (result["added"], result["changed"]) == (1, 0)


@pytest.mark.parametrize("folder, header, whole, start, rest", [
    ("new", "time,load", "2024-03-01,10", "2024-03-02,1", "2"),
    ("insert", "time,load", "2024-03-01,10", "2024-03-02,1", "2"),
    ("", "load,time", "1,2024-03-01 10:00", "2,2024-03-02", " 10:00"),
    ("", "time,load,site", "2024-03-01,1,A1\n2024-03-01,2,A12", "2024-03-02,2,A1", "2"),
])
def test_a_cut_row_that_the_whole_line_would_not_mend_waits(demand, folder, header, whole, start,
                                                            rest):
    path = demand.updates / folder / "log.csv"
    path.write_text(f"{header}\n{whole}\n")
    before = demand.latest()
    with fails_with(errno.EBADMSG):
        path.write_text(f"{header}\n{whole}\n{start}")
    assert "cut_line" in demand.reason("log.csv")
    path.write_text(f"{header}\n{whole}\n{start}{rest}\n")
    added, = demand.latest().removeprefix(before).splitlines()
    assert rest in added


def sales(shop, days, titled=False):
    title, column = (f"Station ID: {shop}\n", "") if titled else ("", "store_id,")
    return f"{title}date,{column}total\n" + "".join(
        f"2024-03-0{day},{'' if titled else f'{shop},'}{shop * day}\n" for day in days)


@pytest.mark.parametrize("titled", [False, True])
def test_new_does_not_pass_over_a_second_source(demand, titled):
    path = demand.updates / "new/window.csv"
    path.write_text(sales(17, [1, 2], titled))
    path.write_text(sales(17, [2, 3], titled))
    with fails_with(errno.EBADMSG):
        path.write_text(sales(18, [2, 3, 4], titled))
    assert "second_source" in demand.reason("window.csv")
    path.write_text(sales(18, [4, 5], titled))
    path.write_text(sales(18, [5, 6], titled))
    assert len(demand.latest().splitlines()) == 7


def test_a_second_source_that_had_a_day_to_itself_still_overwrites_nothing(demand):
    demand.drop(sales(17, [1, 2]), "north.csv")
    demand.drop(sales(18, [3]), "south.csv")
    for shop, days in (17, [3]), (18, [1, 2]):
        with fails_with(errno.EBADMSG):
            (demand.updates / "late.csv").write_text(sales(shop, days))
        assert "keys = store_id" in demand.reason("late.csv")
    demand.drop("date,store_id,total\n2024-03-03,17,54\n", "mislabelled.csv")
    assert demand.latest().endswith("2024-03-03,17,54\n")


def test_a_tar_that_is_cut_between_two_files_is_refused(demand):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for first in 0, 2:
            cut = out.tell()
            member = tarfile.TarInfo(f"{first}.csv")
            member.size = len(table(first, 2))
            archive.addfile(member, io.BytesIO(table(first, 2).encode()))
    with fails_with(errno.EBADMSG):
        (demand.updates / "all.tar").write_bytes(out.getvalue()[:cut])
    assert "ends early" in demand.reason("all.tar")
    (demand.updates / "all.tar").write_bytes(out.getvalue())
    assert demand.latest() == table(0, 4)


def append_autumn(demand, clocks, sites=("",)):
    for clock in clocks:
        for site in sites:
            with open(demand.updates / "log.csv", "a") as file:
                file.write(f"2024-10-27 {clock},{site}1\n")


@pytest.mark.parametrize("sites", [("",), ("A,", "B,")])
@pytest.mark.parametrize("clocks, utc", [
    ("01:00 01:30 02:00 02:30 02:00 02:30 03:00", "23:00 23:30 00:00 00:30 01:00 01:30 02:00"),
    ("00:15 01:15 02:15 02:15 03:15", "22:15 23:15 00:15 01:15 02:15"),
])
def test_lines_are_appended_through_the_repeated_hour(demand, clocks, utc, sites):
    keys = "keys = site\n" if sites[0] else ""
    demand.settings.write_text(f"[dataset]\ntimezone = Europe/Berlin\n{keys}")
    demand.drop("time,site,load\n" if keys else HEADER, "log.csv")
    append_autumn(demand, clocks.split(), sites)
    assert [line[11:16] for line in demand.latest().splitlines()[1:]] == [
        clock for clock in utc.split() for _ in sites]


def test_the_repeated_hour_is_still_ambiguous_after_a_pause(demand):
    demand.settings.write_text("[dataset]\ntimezone = Europe/Berlin\n")
    demand.drop(HEADER, "log.csv")
    append_autumn(demand, ["01:20", "01:30"])
    with fails_with(errno.EBADMSG):
        append_autumn(demand, ["02:20"])
    assert "repeated hour" in demand.reason("log.csv")
