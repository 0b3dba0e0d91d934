"""Syncs that are killed, replies that are lost, and damage on either side."""

import hashlib
import os
import random
import shutil
import struct
import subprocess

import pytest
from mounted import noise, table
from s3 import CUT_REPLY, LOSE_REPLY, LOSE_REQUEST
from syncing import ask, contents, datasets, history, latest, sync, tags

FLIPS = 12 * int(os.environ.get("SERIESFS_EFFORT", 1))
HEADER_BYTES = 96


def run_until(proxy, step, store, *arguments):
    """Kills a sync just before, or with an odd step just after, a request. False if it ended."""
    def kill(request):
        if len(proxy.requests) <= step // 2:
            return None
        process.kill()
        return LOSE_REPLY if step % 2 else LOSE_REQUEST

    proxy.reset_counts()
    process = subprocess.Popen([store.program.path, "sync", store, *arguments],
                               stdout=subprocess.DEVNULL)
    proxy.fault = kill
    status = process.wait()
    proxy.fault = lambda request: None
    assert status in (0, -9)
    return status != 0


def restore(store, copy):
    shutil.rmtree(store.path, ignore_errors=True)
    shutil.copytree(copy, store)


def test_a_first_sync_may_be_killed_at_every_step(stores, minio, s3_proxy, prefix):
    model, a, b = stores("model"), stores("a"), stores("b")
    model.put("demand", table(0, 100))
    model.run("tag", "demand", "final")
    for step in range(1000):
        remote = minio.url(f"{prefix}/{step}")
        restore(a, model)
        shutil.rmtree(b.path, ignore_errors=True)
        was_killed = run_until(s3_proxy, step, a, remote, "--up")
        sync(a, remote, "--up")
        was_killed |= run_until(s3_proxy, step, b, remote)
        sync(b, remote)
        assert latest(b) == table(0, 100) and tags(b, "demand") == {"final": 1}
        assert [ask(store, "SELECT count(*) FROM log") for store in (a, b)] == [[(2,)]] * 2
        if not was_killed:
            break
    assert step > 10


def test_a_merge_may_be_killed_at_every_step(stores, minio, s3_proxy, prefix):
    a, b, remote = stores("a"), stores("b"), minio.url(prefix)
    a.put("demand", table(0, 10))
    sync(a, remote)
    sync(b, remote)
    for step in range(1000):
        a.put("demand", table(10 + 2 * step, 1))
        b.put("demand", table(11 + 2 * step, 1))
        sync(a, remote)
        was_killed = run_until(s3_proxy, step, b, remote, "--merge")
        sync(b, remote, "--merge")
        sync(a, remote)
        assert latest(a) == table(0, 12 + 2 * step)
        assert history(a, "demand") == history(b, "demand")
        assert len(history(a, "demand")) == 3 + 2 * step
        if not was_killed:
            break
    assert step > 10
    b.run("check")


def test_a_merge_after_a_prune_may_be_killed_on_its_way(stores, minio, s3_proxy, prefix):
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 10), "--set", "description=Old")
    for step in range(0, 1000, 3):
        remote = minio.url(f"{prefix}/{step}")
        a.put("demand", table(10 + 2 * step, 1))
        shutil.rmtree(b.path, ignore_errors=True)
        for store in (a, b):
            sync(store, remote)
        b.run("tag", "demand@1", f"t{step}")
        b.put("demand", table(11 + 2 * step, 1), "--set", f"description=Step {step}")
        b.run("prune", "demand", "--keep", "1")
        a.put("demand", table(0, 1, value=step + 2))
        sync(a, remote)
        was_killed = run_until(s3_proxy, step, b, remote, "--merge")
        sync(b, remote, "--merge")
        sync(a, remote)
        assert latest(a) == latest(b) and latest(a).count("\n") == 13 + 2 * step // 3
        assert f"t{step}" in tags(a, "demand") and f"Step {step}" in a.read("demand/dataset.ini")
        b.run("check")
        if not was_killed:
            break
    assert step > 10


def test_packs_that_have_travelled_do_not_travel_again(stores, minio, s3_proxy, prefix,
                                                       monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    a, b, remote = stores("a"), stores("b"), minio.url(prefix)
    values = random.Random(1)
    a.put("notes", "time,note\n" + "".join(
        f"{line[:19]},x{values.randbytes(1000).hex()}\n"
        for line in table(0, 2600).split("\n")[1:-1]))

    def refuse_one_pack(request):
        if "/packs/" in request.key and refused.setdefault("key", request.key) == request.key:
            return 500, {}, b""
        return None

    for store, direction in ((a, "bytes_sent"), (b, "bytes_fetched")):
        refused = {}
        s3_proxy.fault = lambda request: (
            refuse_one_pack(request) if sum("/packs/" in each.key for each in s3_proxy.requests) > 1
            else None)
        s3_proxy.reset_counts()
        sync(store, remote, status=1)
        s3_proxy.fault = lambda request: None
        assert 100_000 < sync(store, remote)[direction] < 2_200_000
    assert contents(b) == contents(a)


@pytest.mark.parametrize("fault", [LOSE_REPLY, CUT_REPLY])
def test_a_lost_reply_makes_nothing_twice(stores, minio, s3_proxy, prefix, fault):
    a, b, remote, seen = stores("a"), stores("b"), minio.url(prefix), set()

    def once_each(request):
        is_new = (request.method, request.key) not in seen
        seen.add((request.method, request.key))
        return fault if is_new and (request.method == "PUT") == (fault == LOSE_REPLY) else None

    s3_proxy.fault = once_each
    a.put("demand", table(0, 100))
    sync(a, remote)
    seen.clear()
    sync(b, remote)
    assert contents(b) == contents(a)
    assert sum("/datasets/" in key for key in minio.keys(prefix)) == 1


def test_a_server_that_would_overwrite_is_refused(stores, minio, s3_proxy, prefix):
    s3_proxy.ignores_conditions = True
    a = stores("a")
    a.put("demand", table(0, 1))
    assert "If-None-Match" in sync(a, minio.url(prefix), status=1)["message"]
    assert not any("/catalog/" in key for key in minio.keys(prefix))


def test_no_secret_is_stored(stores, minio, prefix):
    a = stores("a")
    a.put("demand", table(0, 1))
    sync(a, minio.url(prefix))
    secret = minio.environment["AWS_SECRET_ACCESS_KEY"].encode()
    assert not any(secret in file.read_bytes() for file in a.path.rglob("*") if file.is_file())


@pytest.fixture
def sent(stores, share):
    """A store whose three syncs have each left one record and one pack."""
    a = stores("a")
    for text in (table(0, 500), table(500, 10), table(3, 2, value=9)):
        a.put("demand", text)
        a.run("tag", "demand", f"v{len(history(a, 'demand'))}")
        sync(a, share)
    return a


def records(share):
    return sorted(share.glob("datasets/*/*"))


def reseal(share, record, body):
    """Gives the last record another body, with the right hash."""
    key, old = str(record.relative_to(share)).encode(), record.read_bytes()
    rest = old[48:HEADER_BYTES] + body
    digest = hashlib.sha256(b"".join(struct.pack("<Q", len(part)) + part for part in (key, rest)))
    record.write_bytes(old[:16] + digest.digest() + rest)


def test_any_flipped_byte_at_the_remote_is_noticed(sent, stores, share):
    dice, b = random.Random(1), stores("b")
    files = sorted(path for path in share.rglob("*") if path.is_file())
    for file in (files * FLIPS)[:2 * FLIPS]:
        sound = file.read_bytes()
        damaged = bytearray(sound)
        damaged[dice.randrange(len(sound))] ^= 1 << dice.randrange(8)
        file.write_bytes(damaged)
        shutil.rmtree(b.path, ignore_errors=True)
        refusal = sync(b, share, status=1)
        assert refusal["error"] == "damaged" or "newer format" in refusal["message"]
        assert file.name in refusal["message"]
        if file.parent.name == "catalog":
            assert not b.path.exists()
        else:
            assert datasets(b) == []
        file.write_bytes(sound)
    sync(b, share)
    assert contents(b) == contents(sent)


@pytest.mark.parametrize("lost", ["catalog/*1", "datasets/*/*2", "packs/*"])
def test_a_lost_object_is_noticed(sent, stores, share, lost):
    next(share.glob(lost)).unlink()
    assert sync(stores("b"), share, status=1)["error"] == "damaged"


def test_nothing_is_sent_on_top_of_a_remote_that_was_put_back(sent, share):
    records(share)[-1].unlink()
    sent.put("demand", table(510, 1))
    assert "older copy" in sync(sent, share, status=1)["message"]
    assert len(records(share)) == 2


def test_a_forged_record_leaves_a_sound_store(sent, stores, share):
    dice, model, b, last = random.Random(2), stores("model"), stores("b"), records(share)[-1]
    sound = last.read_bytes()
    last.unlink()
    sync(model, share)
    last.write_bytes(sound)
    refusals = 0
    for _ in range(3 * FLIPS):
        body = bytearray(sound[HEADER_BYTES:])
        body[dice.randrange(len(body))] = dice.choice([0, 1, 2, 0x7f, 0xff, dice.randrange(256)])
        reseal(share, last, bytes(body))
        restore(b, model)
        status = b.run("sync", share, "--down", status=None).returncode
        refusals += status
        assert status in (0, 1) and len(history(b, "demand")) == 3 - status
        assert latest(b) == sent.read(f"demand/versions/{3 - status}/data.csv")
        b.run("check")
    assert refusals > FLIPS


def test_a_forged_version_that_no_hash_vouches_for_is_refused_or_sound(stores, share):
    """The version before it was pruned, so even its columns can be forged."""
    dice, a, b = random.Random(3), stores("a"), stores("b")
    for value in (1, 2):
        a.put("sites", "time,site,load,seen\n" + "".join(
            f"2024-01-0{day}T00:00Z,s{site},{value},2024-02-0{site}\n"
            for day in range(value, 9, value**4) for site in (1, 2)), "--set", "keys=site")
    a.run("prune", "sites", "--keep", "1")
    sync(a, share)
    sound = records(share)[0].read_bytes()[HEADER_BYTES:]
    for _ in range(2 * FLIPS):
        body = bytearray(sound)
        body[dice.randrange(sound.index(b'{"time"') - 2, len(body))] = dice.choice(
            [*b"0123-", dice.randrange(256)])
        reseal(share, records(share)[0], bytes(body))
        shutil.rmtree(b.path, ignore_errors=True)
        status = b.run("sync", share, status=None).returncode
        assert status in (0, 1) and datasets(b) == ["sites"][status:]
        if not status:
            b.run("check")
            assert latest(b, "sites").count("\n") == 17


def test_a_malformed_chunk_with_the_right_hash_is_refused(stores, share):
    a, b = stores("a"), stores("b")
    a.put("demand", table(0, 100))
    sync(a, share)
    pack, record = next(share.glob("packs/*")), records(share)[0]
    name, forged = hashlib.sha256(pack.read_bytes()).digest(), b"\x63" + pack.read_bytes()[1:]
    pack.write_bytes(forged)
    # As a chunk that a prune has rewritten, so that no checksum tells it from its original.
    identity = bytes.fromhex(pack.name)
    reseal(share, record, record.read_bytes()[HEADER_BYTES:].replace(
        b"\1" + identity, b"\3" + identity).replace(name, hashlib.sha256(forged).digest() + name))
    assert "rows are refused" in sync(b, share, status=1)["message"]
    assert datasets(b) == [] and ask(b, "SELECT sum(length(bytes)) FROM chunks") == [(0,)]


@pytest.mark.parametrize("field", ['"memo/pull":"{}"', '"tag/../../x":"1"', '"tag/v9":"9"'])
def test_a_remote_sets_only_what_a_sync_could_have_sent(sent, stores, share, field):
    fields, last = f"{{{field}}}".encode(), records(share)[-1]
    reseal(share, last, b"\0\0" + bytes([len(fields)]) + fields + b"\0\0")
    assert "a record at" not in sync(stores("b"), share, status=1)["message"]
    assert datasets(stores("b")) == []


def damage_chunks(store, ids):
    for chunk in ids:
        (content,), = ask(store, "SELECT bytes FROM chunks WHERE id = ?", chunk)
        ask(store, "UPDATE chunks SET bytes = ? WHERE id = ?",
            bytes([content[0] ^ 4]) + content[1:], chunk)


def test_repair_restores_damaged_and_lost_chunks(stores, remote):
    a = stores("a")
    a.put("demand", noise(1))
    a.put("demand", table(3, 2))
    sync(a, remote)
    a.run("clone", "demand", "trial")
    before, (first, second, *_, patch) = contents(a), sum(ask(a, "SELECT id FROM chunks"), ())
    damage_chunks(a, [first, patch])
    ask(a, "DELETE FROM chunks WHERE id = ?", second)
    a.run("check", status=1)
    assert a.run("check", "--repair", remote).stdout.startswith("restored 3 chunks\nok")
    assert contents(a) == before


def test_repair_finds_the_chunks_of_an_unsent_clone(sent, share):
    sent.run("clone", "demand", "trial")
    sent.run("remove", "demand", "--yes")
    before = contents(sent)
    damage_chunks(sent, [1])
    assert sent.run("check", "--repair", share).stdout.startswith("restored 1 chunk\nok")
    assert contents(sent) == before


@pytest.mark.parametrize("lost", ["pack", "record"])
def test_repair_mends_what_it_can_from_a_damaged_remote(stores, share, lost):
    a = stores("a")
    for index in range(6):
        a.put(f"d{index}", table(0, 5, value=index))
        sync(a, share)
    sound = ask(a, "SELECT * FROM chunks")
    damage_chunks(a, range(1, 7))
    (pack, uuid), = ask(a, "SELECT pack, uuid FROM places, identities"
                           " WHERE chunk = 1 AND dataset = 1")
    file = share / (f"packs/{pack.hex()}" if lost == "pack" else f"datasets/{uuid}/000000000001")
    file.write_bytes(b"")
    assert file.name in a.run("check", "--repair", share, status=1).stderr
    assert ask(a, "SELECT * FROM chunks")[1:] == sound[1:]


def test_repair_brings_back_no_row_that_a_prune_has_erased(stores, share):
    a = stores("a")
    a.put("demand", table(0, 500))
    a.put("demand", "time\n2024-01-01 00:09\n", "--mode", "delete")
    sync(a, share)
    a.run("prune", "demand", "--keep", "1")
    before, chunks = contents(a), ask(a, "SELECT * FROM chunks")
    damage_chunks(a, [1])
    a.run("check", "--repair", share)
    assert (contents(a), ask(a, "SELECT * FROM chunks")) == (before, chunks)


@pytest.mark.parametrize("lost", ["older", "newer"])
def test_repair_overwrites_no_chunk_that_took_the_id_of_a_lost_one(stores, share, lost):
    a = stores("a")
    a.put("older", table(0, 5))
    a.put("newer", table(0, 5, value=7))
    if lost == "older":
        a.put("older", table(0, 5, value=8))
    sync(a, share)
    ask(a, "DELETE FROM chunks WHERE id = (SELECT max(id) FROM chunks)")
    kept = "newer" if lost == "older" else "older"
    a.put(kept, table(0, 5, value=9))
    before = latest(a, kept)
    a.run("check", "--repair", share, status=1)
    assert latest(a, kept) == before


@pytest.mark.parametrize("name", ["de\rand", "dem/nd", "demanf"])
def test_a_damaged_name_does_not_reach_the_remote(sent, stores, share, name):
    before = contents(sent)
    ask(sent, "UPDATE datasets SET name = ?", name)
    assert sync(sent, share, status=1)["error"] == "damaged"
    sync(stores("restored"), share)
    assert contents(stores("restored")) == before


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_state_that_names_the_wrong_chunk_is_not_sent(stores, share, is_listed):
    a, restored = stores("a"), stores("restored")
    a.put("demand", table(0, 5))
    sync(a, share)
    before = contents(a)
    a.put("demand", table(0, 5, value=7))
    a.put("demand", table(0, 5, value=8))
    # A state's checksum leaves out the ids. Here are one layer, its id and its 5 rows.
    (body,), = ask(a, "SELECT body FROM states WHERE age = -3")
    assert body.count(b"\1\3\5") == 1
    ask(a, "UPDATE states SET body = ? WHERE age = -3",
        body.replace(b"\1\3\5", b"\1\2\5" if is_listed else b"\1\1\5"))
    assert sync(a, share, status=1)["error"] == "damaged"
    sync(restored, share)
    assert contents(restored) == before


def test_damage_is_never_sent_and_what_was_never_sent_stays_damaged(sent, share):
    sent.put("demand", table(9000, 10))
    damage_chunks(sent, ask(sent, "SELECT max(id) FROM chunks")[0])
    assert sync(sent, share, status=1)["error"] == "damaged" and len(records(share)) == 3
    assert "version 4" in sent.run("check", "--repair", share, status=1).stderr
