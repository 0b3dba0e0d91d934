"""A Delta table stays writable, and readable, once only a checkpoint is left of its early log."""

import json
import random
from datetime import date

import pytest

from lakes import Lake

deltalake = pytest.importorskip("deltalake")
pq = pytest.importorskip("pyarrow.parquet")

NO_RETENTION = {"delta.logRetentionDuration": "interval 0 days"}


@pytest.fixture
def lake(store, tmp_path):
    store.put("d", "time,x\n2024-03-01,1\n")
    return Lake(store, tmp_path / "table")


def checkpoint(lake, version, ending="checkpoint.parquet"):
    return lake.commit(version).with_suffix(f".{ending}")


def actions_of(path, kind):
    return [action for action in pq.read_table(path)[kind].to_pylist() if action]


def clean_log(lake, before):
    for version in range(before):
        lake.commit(version).unlink()


def counts(result):
    return [result[f"files_{what}"] for what in ("written", "kept", "removed")]


@pytest.fixture
def checkpointed(lake):
    """By deltalake, at version 2, with one file of an export and one of its own."""
    lake.export()
    lake.open().alter.set_table_properties(NO_RETENTION)
    lake.write({"time": [date(2020, 1, 1)], "x": [0.0]}, mode="append",
               commit_properties=deltalake.CommitProperties(
                   app_transactions=[deltalake.Transaction("stream", 7)]))
    lake.open().create_checkpoint()
    return checkpoint(lake, 2)


def test_exports_go_on_after_another_engine_cleans_the_log(lake, checkpointed):
    lake.open().cleanup_metadata()
    assert not lake.commit(0).exists()
    result = lake.export()
    assert (result["delta_version"], counts(result)) == (3, [0, 1, 1])
    assert lake.read(only="x") == [1]


@pytest.mark.parametrize("options", [
    {"row_group_size": 1, "compression": "gzip"},
    {"data_page_version": "2.0", "use_compliant_nested_type": False},
    {"use_dictionary": False, "data_page_size": 1, "write_batch_size": 1},
], ids=["row groups", "second version", "plain pages"])
def test_a_checkpoint_is_read_in_any_encoding(lake, checkpointed, options):
    pq.write_table(pq.read_table(checkpointed), checkpointed, **options)
    clean_log(lake, 3)
    assert counts(lake.export()) == [0, 1, 1]


def test_a_checkpoint_in_parts_counts_only_when_whole(lake, checkpointed):
    rows = pq.read_table(checkpointed)
    checkpointed.unlink()
    clean_log(lake, 2)
    pq.write_table(rows[:2], checkpoint(lake, 2, "checkpoint.0000000001.0000000002.parquet"))
    assert "commit 0 is gone" in lake.refusal()
    pq.write_table(rows[2:], checkpoint(lake, 2, "checkpoint.0000000002.0000000002.parquet"))
    assert counts(lake.export()) == [0, 1, 1]


def test_a_damaged_checkpoint_is_passed_over_or_refused(lake, checkpointed):
    checkpointed.write_bytes(checkpointed.read_bytes()[:-100])
    assert counts(lake.export()) == [0, 1, 1]
    clean_log(lake, 2)
    assert "checkpoint.parquet: it is incomplete" in lake.refusal()


def test_flipped_bytes_in_a_checkpoint_crash_nothing(lake, checkpointed):
    clean_log(lake, 2)
    sound, chance = checkpointed.read_bytes(), random.Random(1)
    statuses = set()
    for _ in range(25):
        damaged = bytearray(sound)
        for _ in range(4):
            damaged[chance.randrange(len(sound) // 2)] ^= 1 << chance.randrange(8)
        checkpointed.write_bytes(damaged)
        statuses.add(lake.run(status=None).returncode)
        lake.commit(3).unlink(missing_ok=True)
    assert statuses == {0, 1}


@pytest.mark.parametrize("moment", ["", " 06:00"], ids=["basic", "with features"])
def test_every_tenth_version_gets_a_checkpoint(store, lake, moment):
    for day in range(1, 13):
        store.put("d", f"time,x\n2024-03-{day:02}{moment},{day}\n")
        lake.export()
    log = lake.commit(0).parent
    assert list(log.glob("*.parquet")) == [checkpoint(lake, 10)]
    assert json.loads((log / "_last_checkpoint").read_text()) == {"version": 10, "size": 13}
    assert len(actions_of(checkpoint(lake, 10), "remove")) == 10
    (add,) = actions_of(checkpoint(lake, 10), "add")
    assert {**add, "tags": dict(add["tags"])} == {
        **lake.actions(10, "add")[0], "dataChange": False, "partitionValues": []}

    protocol = lake.open().protocol()
    clean_log(lake, 10)
    assert counts(lake.export()) == [0, 1, 0]
    assert lake.open().protocol() == protocol
    assert lake.read(10, only="x", filters=[("x", ">", 9)]) == [10, 11]
    assert len(lake.open().vacuum(0, enforce_retention_duration=False)) == 11


def test_a_checkpoint_that_fails_is_reported(store, lake):
    lake.export()
    lake.open().alter.set_table_properties({"delta.checkpointInterval": "1"})
    lake.commit(0).with_name("_last_checkpoint").unlink(missing_ok=True)
    lake.commit(0).with_name("_last_checkpoint").mkdir()
    assert "checkpoint failed: cannot write" in lake.export()["notes"]
    assert "checkpoint failed" in store.read("d/log.csv")


def test_a_checkpoint_keeps_what_other_engines_noted(lake, checkpointed):
    settings = {**NO_RETENTION, "delta.checkpointInterval": "3",
                "delta.deletedFileRetentionDuration": "interval 2 weeks"}
    metadata = {**lake.actions(0, "metaData")[0], "name": "é", "configuration": settings}
    now = metadata["createdTime"]
    removes = [{"path": f"{days}%20days", "deletionTimestamp": now - days * 86_400_000,
                "dataChange": True} for days in (13, 15)]
    lake.commit(3).write_text("".join(json.dumps(action) + "\n" for action in [
        {"metaData": metadata}, *({"remove": remove} for remove in removes)]))
    lake.export("--method", "append")
    lake.export("--method", "append")

    checkpointed.unlink()
    clean_log(lake, 5)
    assert [remove["path"] for remove in actions_of(checkpoint(lake, 5), "remove")] == ["13%20days"]
    table = lake.open()
    assert table.transaction_version("stream") == 7
    assert (table.metadata().name, table.metadata().configuration) == ("é", settings)
    assert lake.read(only="x") == [0, 1, 1, 1]


def test_a_checkpoint_of_many_files_has_several_row_groups(lake):
    lake.export()
    add = {**lake.actions(0, "add")[0], "tags": {"note": "x" * 3000, "none": None}}
    for version in range(1, 10):
        lake.commit(version).write_text("".join(
            json.dumps({"add": {**add, "path": f"{version}-{at}"}}) + "\n" for at in range(400)))
    lake.export("--method", "append")
    clean_log(lake, 10)
    assert pq.ParquetFile(checkpoint(lake, 10)).num_row_groups > 1
    assert len(lake.open().file_uris()) == 3602
    assert counts(lake.export()) == [0, 1, 3601]
