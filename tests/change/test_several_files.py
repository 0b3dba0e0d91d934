"""Several files, named to `import` or held by an archive, make one version."""

import gzip
import io
import json
import resource
import tarfile
import zipfile

import pytest
from deliveries import fixture_route  # noqa: F401


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


@pytest.fixture
def import_files(store, tmp_path):
    def run(files, *options, status=0, **keywords):
        for name, content in files.items():
            (tmp_path / name).write_text(content)
        paths = [tmp_path / name for name in files]
        return json.loads(store.run("import", "d", *paths, "--json", *options, status=status,
                                    **keywords).stdout)
    return run


def test_each_file_is_read_on_its_own_terms(route):
    route.configure("filename={station}_*")
    logged = route.send(tarred({
        "./A_1.csv": b"time,temp\n2021-01-13,1.5\n",
        "x/B_1.txt.gz": gzip.compress(b"Logger 7\nTime;rain;TEMP\n13.01.2021;0,5;2,5\n"),
        "C_1.jsonl": b'{"time": "2021-01-13", "rain": 3}\n',
    }), name="all.tar.gz")
    assert route.latest() == ("time,station,temp,rain\n2021-01-13,A,1.5,\n2021-01-13,B,2.5,0.5\n"
                              "2021-01-13,C,,3\n")
    assert (int(logged["version"]), int(logged["added"])) == (1, 3)
    assert logged["notes"].startswith("3 files; ") and "semicolons" in logged["notes"]
    assert route.store.read("d/log.csv").count("committed") == 1
    route.send("time,temp\n2021-01-14,1\n", name="A_2.csv")


def test_litter_and_documents_are_passed_over(route):
    logged = route.send(zipped({
        "README.txt": "Read me.", "__MACOSX/d/._a.csv": "\0", "d/.DS_Store": "\0", "d/": "",
        "d/a.csv": "time,v\n2021-01-01,1\n", "d/empty.csv": "time,v\n", "Thumbs.db": "\0",
        "d/b.001": "time,v\n2021-01-02,2\n", "sites.pdf": "%PDF"}), name="x.zip")
    assert route.latest() == "time,v\n2021-01-01,1\n2021-01-02,2\n"
    assert "passed over README.txt, " in logged["notes"]
    assert "empty.csv (no rows)" in logged["notes"]
    assert "no file with data" in route.refusal(zipped({"README": "Hello"}), name="y.zip")


def test_one_bad_file_stops_them_all(route):
    route.send("time,v\n2021-01-01,1\n")
    message = route.refusal(zipped({"a.csv": "time,v\n2021-01-02,2\n",
                                    "b.csv": "time,v\n2021-01-03,x\n"}), name="x.zip")
    assert "x.zip/b.csv:2:" in message
    assert route.latest() == "time,v\n2021-01-01,1\n"


def test_together_they_are_the_replacement(route):
    route.send("time,a,b,c\n2021-01-01,1,2,3\n2021-01-02,4,5,6\n2021-01-03,7,8,9\n")
    logged = route.send(zipped({"1.csv": "time,b\n2021-01-01,2\n2021-01-02,5\n",
                                "2.csv": "time,a\n2021-01-02,4\n"}), "replace/all", "x.zip")
    assert route.latest() == "time,b,a\n2021-01-01,2,\n2021-01-02,5,4\n"
    assert (int(logged["changed"]), int(logged["removed"])) == (2, 1)


def test_files_of_two_stations_are_two_series(route):
    files = {f"{s}.csv": f"time,station,v\n2021-01-01,{s},1\n2021-01-02,{s},2\n" for s in "AB"}
    assert int(route.send(zipped(files), name="x.zip")["added"]) == 4
    assert "\nkeys = station\n" in route.store.read("d/dataset.ini")


def test_they_do_not_overwrite_each_other_for_want_of_keys(store, import_files):
    days = [f"2021-01-{day:02}" for day in range(1, 29)]
    files = {f"{n}.csv": "time,v\n" + "".join(f"{day},{n}\n" for day in days) for n in (1, 2)}
    refusal = import_files(files, status=1)
    assert refusal["error"] == "accident" and "filename = " in refusal["message"]
    assert import_files(files, "--force")["added"] == 28

    store.put("d", "time,station\n2021-01-01,A\n", "--mode=merge")
    files = {f"{s}.csv": f"time,station,v\n2022-01-01,{s},1\n2022-01-02,{s},2\n" for s in "AB"}
    assert "set `keys = station`" in import_files(files, status=1)["message"]


@pytest.mark.parametrize("mode, row", [("update", "3,"), ("merge", "3,2"), ("new", "1,2")])
def test_their_order_decides(store, import_files, mode, row):
    store.put("d", "time,a,b\n2021-01-01,0,0\n")
    files = {"z.csv": "time,a,b\n2021-01-02,1,2\n", "a.csv": "time,a,b\n2021-01-02,3,\n"}
    logged = import_files(files, "--mode", mode)
    assert store.read("d/latest/data.csv").endswith(f"2021-01-02,{row}\n")
    assert (logged["added"], logged["changed"]) == (1, 0)
    assert ',"z.csv, a.csv",' in store.read("d/log.csv")


def test_files_that_disagree_clash_under_insert(import_files):
    refusal = import_files({"a.csv": "time,v\n2021-01-01,1\n", "b.csv": "time,v\n2021-01-01,2\n"},
                           "--mode=insert", status=1)
    assert refusal["error"] == "clash"
    assert '"2" in b.csv would replace "1" in a.csv' in refusal["message"]


def test_a_file_erases_only_in_its_own_columns(store, import_files):
    store.put("d", "time,a\n2021-01-01,1\n2021-01-02,2\n")
    store.put("d", "time,late\n2021-01-01,5\n2021-01-02,6\n", "--mode=merge")
    import_files({"1.csv": "time,a\n2021-01-01,3\n", "2.csv": "time,a,late\n2021-01-02,4,\n"})
    assert store.read("d/latest/data.csv") == "time,a,late\n2021-01-01,3,5\n2021-01-02,4,\n"


def test_each_of_them_is_followed_as_it_grows(store, import_files):
    pattern, text = "--set=filename={s}.csv", "time,v\n2021-01-01,1\n"
    import_files({"A.csv": text, "B.csv": text}, pattern)
    store.put("d", "time,s,v\n2021-01-01,A,5\n2021-01-01,B,6\n")
    grown = {"A.csv": text + "2021-01-02,2\n", "B.csv": text + "2021-01-02,3\n"}
    assert import_files(grown, pattern)["added"] == 2
    assert import_files(grown, pattern)["result"] == "skipped"
    grown["B.csv"] += "2021-01-03,4\n"
    assert import_files(grown, pattern)["added"] == 1
    assert "2021-01-01,A,5\n2021-01-01,B,6\n" in store.read("d/latest/data.csv")


def test_there_may_be_more_files_than_the_soft_limit_of_descriptors(store, import_files):
    def lower_limit():
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard))
    files = {f"s{n}.csv": f"time,v\n2021-01-01,{n}\n" for n in range(100)}
    assert import_files(files, "--set=filename={s}.csv", preexec_fn=lower_limit)["added"] == 100
    assert "s0.csv, s1.csv, s2.csv and 97 more" in store.read("d/log.csv")


def test_an_archive_has_a_limit_of_files(store, tmp_path):
    with zipfile.ZipFile(tmp_path / "many.zip", "w") as archive:
        for number in range(100001):
            archive.writestr(f".{number}", "")
    assert "limit of 100000" in store.run("import", "d", tmp_path / "many.zip", status=1).stderr
