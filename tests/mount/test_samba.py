"""A mount that a real smbd shares on loopback, written to by smbclient."""

import os
import select
import shutil
import signal
import socket
import subprocess

import pytest
from conftest import PATIENCE_SECONDS
from mounted import HEADER, rows, table, wait_until
from workbooks import Window

SMBD = shutil.which("smbd", path=os.environ["PATH"] + ":/usr/sbin")
pytestmark = pytest.mark.skipif(not (SMBD and shutil.which("smbclient") and os.geteuid() == 0),
                                reason="this needs root, smbd and smbclient")

BLOCK_BYTES = 65536

# The share is the one of docs/samba.md, but for its guest.
CONFIGURATION = """
[global]
    interfaces = 127.0.0.1
    bind interfaces only = yes
    smb ports = {port}
    disable netbios = yes
    disable spoolss = yes
    load printers = no
    server role = standalone server
    map to guest = bad user
    guest account = root
    log file = {state}/log
    lock directory = {state}
    state directory = {state}
    cache directory = {state}
    pid directory = {state}
    private dir = {state}
    ncalrpc dir = {state}/rpc
    smb2 max write = {block}
    smb2 leases = no
[data]
    path = {mount}
    guest ok = yes
    read only = no
    oplocks = no
    ea support = no
    store dos attributes = no
    map archive = no
"""


class Share:
    def __init__(self, configuration, port):
        self.words = ["smbclient", "//127.0.0.1/data", "-N", "-s", configuration]
        self.folder, self.port = configuration.parent, port

    def run(self, commands):
        return subprocess.run([*self.words, "-p", str(self.port), "-c", commands], text=True,
                              cwd=self.folder, capture_output=True, timeout=PATIENCE_SECONDS)

    def put(self, text, name="log.csv"):
        (self.folder / "upload").write_text(text)
        return self.run(f"put upload demand/updates/{name}")

    def put_over_failing_network(self, text, passed_bytes, has_arrived):
        """Relays that many bytes of the client's, and cuts the line once has_arrived() says so."""
        (self.folder / "upload").write_text(text)
        with socket.create_server(("127.0.0.1", 0)) as relay:
            relay.settimeout(PATIENCE_SECONDS)
            words = [*self.words, "-p", str(relay.getsockname()[1]),
                     "-c", "put upload demand/updates/log.csv"]
            with (subprocess.Popen(words, cwd=self.folder, stdout=subprocess.DEVNULL),
                  relay.accept()[0] as client,
                  socket.create_connection(("127.0.0.1", self.port)) as server):
                while passed_bytes:
                    sender, *_ = select.select([client, server], [], [], PATIENCE_SECONDS)[0]
                    data = sender.recv(passed_bytes)
                    assert data
                    (server if sender is client else client).sendall(data)
                    passed_bytes -= len(data) if sender is client else 0
                wait_until(has_arrived)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def share(mount, tmp_path_factory):
    state = tmp_path_factory.mktemp("smb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    configuration = state / "smb.conf"
    configuration.write_text(CONFIGURATION.format(port=port, state=state, mount=mount,
                                                  block=BLOCK_BYTES))
    words = [SMBD, "--foreground", "--no-process-group", "-s", configuration]
    # It stops when a pipe on its input closes, and takes a socket there for a client.
    with subprocess.Popen(words, stdin=subprocess.PIPE, start_new_session=True) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_listening(port))
            assert server.poll() is None
            yield Share(configuration, port)
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def test_an_upload_is_one_version_that_can_be_read_back(demand, share):
    assert share.put(table(0, 5000)).returncode == 0
    assert share.run("get demand/latest/data.csv copy").returncode == 0
    assert (share.folder / "copy").read_text() == table(0, 5000)
    assert demand.results() == ["committed"]


def test_a_refused_upload_fails_and_its_reason_can_be_read(demand, share):
    demand.drop(table(0, 1))
    done = share.put(table(1, 300) + "2024-06-01 00:00:00,high\n")
    assert "NT_STATUS" in done.stdout + done.stderr
    share.run("get demand/rejected/log.csv.error.txt reason")
    assert "high" in (share.folder / "reason").read_text()
    assert demand.versions() == 1


def test_a_grown_upload_undoes_no_correction(demand, share):
    share.put(table(0, 2))
    share.put(table(0, 1, value=50), "fix.csv")
    for _ in range(2):
        share.put(table(0, 3))
    assert demand.latest() == table(0, 1, value=50) + rows(1, 2)


@pytest.mark.parametrize("is_resent", [False, True])
def test_an_interrupted_upload_stores_no_cut_value(demand, share, is_resent):
    lines = [f"{line[:19]},{41282.25 + i}\n" for i, line in enumerate(rows(0, 9000).splitlines())]
    start = "# exported by logger\n" + HEADER
    text = start + "".join(lines)
    assert text[:BLOCK_BYTES].endswith(",435")
    if is_resent:
        share.put(start + "".join(lines[:100]))
    versions, path = demand.versions(), demand.updates / "log.csv"
    share.put_over_failing_network(text, BLOCK_BYTES * 3 // 2,
                                   lambda: path.exists() and path.stat().st_size == BLOCK_BYTES)
    wait_until(lambda: len(demand.log()) > versions)
    assert demand.results()[-1] == "rejected" and demand.versions() == versions
    share.put(text)
    assert demand.latest() == HEADER + "".join(lines)


@pytest.mark.parametrize("make_way, tidy", [("del data.xlsx", ""),
                                            ("rename data.xlsx 7C1D22E0.tmp", "del 7C1D22E0.tmp")])
def test_excels_renames_save_the_edits(demand, share, make_way, tidy):
    demand.drop(table(0, 3))
    (share.folder / "owner").write_text("owner")
    share.run("cd demand/edit; get data.xlsx opened")
    window = Window((share.folder / "opened").read_bytes())

    def save(**cells):
        (share.folder / "saved").write_bytes(window.set(**cells).saved())
        done = share.run(f"cd demand/edit; put owner ~$data.xlsx; put saved 5A3F1000; {make_way}; "
                         f"rename 5A3F1000 data.xlsx; {tidy or 'pwd'}; del ~$data.xlsx")
        return done.stdout + done.stderr

    assert "NT_STATUS" not in save(B2=50)
    demand.drop(HEADER + rows(2, 1, value=70))
    assert "NT_STATUS" not in save(B2=60)
    assert "NT_STATUS" in save(B4=80) and "conflict" in demand.reason("data.xlsx")
    assert demand.latest() == table(0, 1, value=60) + rows(1, 1) + rows(2, 1, value=70)
    assert demand.versions() == 4 and os.listdir(demand / "edit") == ["data.xlsx"]


def test_a_workbook_that_is_written_in_place_saves_its_edits(demand, share):
    demand.drop(table(0, 2))
    share.run("get demand/edit/data.xlsx opened")
    (share.folder / "saved").write_bytes(
        Window((share.folder / "opened").read_bytes()).set(B2=50).saved())
    assert share.run("put saved demand/edit/data.xlsx").returncode == 0
    assert demand.latest() == table(0, 1, value=50) + rows(1, 1)

    (share.folder / "copy").write_bytes(
        Window((share.folder / "opened").read_bytes()).set(B3=60).saved())
    share.run("put saved demand/edit/data.xlsx; put copy demand/edit/data.xlsx")
    assert "another copy" in demand.reason("data.xlsx")
    assert demand.latest() == table(0, 1, value=50) + rows(1, 1)
