"""Mounting and unmounting, permissions, a full disk, and damage."""

import errno
import os
import pwd
import random
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from conftest import Folder, is_mounted, processes_naming, release_mount
from mounted import (HEADER, fails_with, rows, shell, table, thread_files, wait_until,
                     wait_until_idle)
from workbooks import Window

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can set this up")
NOBODY = pwd.getpwnam("nobody")


def test_a_store_has_one_mount_and_a_point_one_store(seriesfs, store, mount, tmp_path):
    assert f"already mounted at {mount}" in store.run("mount", tmp_path / "again", status=1).stderr
    assert "already mounted" in seriesfs("mount", tmp_path / "other", mount, status=1).stderr
    assert (mount / "README.txt").exists()


def test_a_bad_mount_or_unmount_says_why(seriesfs, mounter, store, tmp_path):
    assert "within" in store.run("mount", tmp_path, status=1).stderr
    assert "within" in store.run("mount", store.path / "data", status=1).stderr
    assert "nonsense" in store.run("mount", tmp_path / "data", "-o", "nonsense", status=2).stderr
    assert "no store is mounted" in seriesfs("unmount", tmp_path, status=1).stderr
    mount = mounter(store, tmp_path / "data")
    with open(mount / "README.txt"):
        assert re.search("in use|busy", seriesfs("unmount", mount, status=1).stderr)
    seriesfs("unmount", store)
    assert not is_mounted(mount)


def test_the_fstab_form_and_the_foreground(seriesfs, mounter, store, tmp_path):
    point = tmp_path / "a point, spaced"
    store.put("demand", table(0, 1))
    options = "ro,nosuid,nodev,relatime,defaults,noauto,nofail,_netdev,x-systemd.automount,user"
    daemon = subprocess.Popen([seriesfs.path, store, point, "-o", options, "-f"])
    try:
        wait_until(lambda: is_mounted(point))
        assert (point / "demand/latest/data.csv").read_text() == table(0, 1)
        with fails_with(errno.EROFS):
            (point / "other").mkdir()
    finally:
        release_mount(seriesfs, point)
    assert daemon.wait() == 0


def test_a_store_path_may_be_as_long_as_the_limit(seriesfs, mounter, tmp_path):
    start = f"{tmp_path.resolve()}/{'a' * 150}/{'b' * 150}/"
    longest = start.ljust(495, "c")
    assert "limit of 495 bytes" in seriesfs("mount", longest + "c", tmp_path / "data",
                                            status=1).stderr
    assert not os.path.exists(start)
    demand = Folder(mounter(longest, tmp_path / "data"))
    demand.drop(table(0, 1))
    assert demand.latest() == table(0, 1)


def test_a_chmod_that_has_no_effect_fails_unless_it_is_part_of_a_copy(demand, tmp_path):
    demand.drop(table(0, 1))
    for path in ("..", "updates", "updates/replace", "latest/data.csv", "log.csv", "versions"):
        with fails_with(errno.EACCES):
            (demand / path).chmod(0o710)
        (demand / path).chmod((demand / path).stat().st_mode)
    (tmp_path / "feed").mkdir(0o710)
    copies = ["cp -a feed/.", "rsync -a feed/", "rsync -aO feed/", "rsync -rp feed/",
              "tar cC feed . | tar xpC", "install -m 640 feed/x.csv"]
    for day, copy in enumerate(copies, 1):
        (tmp_path / "feed/x.csv").write_text(table(day, 1, value=10 ** day))
        done = shell(f"{copy} data/demand/updates/", tmp_path)
        assert (done.returncode, demand.versions()) == (0, day + 1), done.stderr
    for copy in ("cp -p", "install -m 600", "rsync -a"):
        (tmp_path / "dataset.ini").write_text(f"[dataset]\ndescription = {copy}\n")
        done = shell(f"{copy} dataset.ini data/demand/dataset.ini", tmp_path)
        assert done.returncode == 0 and copy in demand.settings.read_text(), done.stderr
    shell("chmod -R o-rwx .", demand.path, check=True)


def test_commits_and_reads_leave_no_descriptor_open(mount, demand):
    (daemon,) = processes_naming(mount)

    def spool_descriptors():
        links = shell(f"readlink /proc/{daemon}/fd/*", mount.parent).stdout.splitlines()
        return [link for link in links if "/spool/" in link or "/rejected/" in link]

    for count in range(30):
        demand.drop(table(count, 1), f"{count % 7}.csv")
        demand.latest()
    wait_until(lambda: spool_descriptors() == [])


def test_quick_requests_start_no_thread(mount):
    threads = len(list(thread_files(mount, "stat")))
    for _ in range(3000):
        os.statvfs(mount)
    assert len(list(thread_files(mount, "stat"))) <= threads


def as_nobody(script, cwd):
    return shell(script, cwd, user=NOBODY.pw_uid, group=NOBODY.pw_gid, extra_groups=[4242])


@as_root
def test_a_mount_and_its_store_are_private(public, mounter):
    Folder(mounter(public / "store", public / "data")).drop(table(0, 1))
    for path in ("data", "data/demand/latest/data.csv", "store"):
        assert "Permission denied" in as_nobody(f"ls {path}/", public).stderr


@as_root
def test_a_shared_dataset_follows_its_owner_group_and_mode(public, mounter):
    demand = Folder(mounter(public / "store", public / "data", "-o", "allow_other"))
    demand.drop(table(0, 1), "x.csv")
    with pytest.raises(OSError):
        demand.drop("time,load\nsoon,1\n", "bad.csv")
    (public / "x.csv").write_text(table(1, 1))
    reads = [f"cat demand/{path}" for path in ("latest/data.csv", "latest/range/2024/data.csv",
                                               "rejected/bad.csv", "log.csv", "dataset.ini")]
    changes = ["cp -p ../x.csv demand/updates/", "cp ../x.csv demand/updates/replace/2024/",
               "ln -s ../versions/1 demand/tags/mine", "rm -f demand/rejected/bad.csv.error.txt",
               "sed -i '$a# seen' demand/dataset.ini"]
    owning = ["chmod 777 demand", "chown nobody demand", "mv demand mine"]

    def allowed():
        return [script for script in reads + changes + owning
                if as_nobody(script, public / "data").returncode == 0]

    assert allowed() == reads
    demand.path.chmod(0o750)
    assert allowed() == []
    os.chown(demand.path, -1, 4242)
    assert allowed() == reads
    demand.path.chmod(0o770)
    assert allowed() == reads + changes
    assert [entry["user"] for entry in demand.log()[:4]] == ["root", "root", "nobody", "nobody"]

    demand.path.chmod(0o730)
    demand.drop(table(0, 1), "theirs.csv")
    reads += ["mv demand/rejected/bad.csv demand/updates/.x", "echo >> demand/updates/theirs.csv",
              "mv demand/updates/theirs.csv demand/updates/.x"]
    assert not set(allowed()) & set(reads)
    assert as_nobody("cp x.csv data/demand/updates/blind.csv", public).returncode == 0

    assert as_nobody("umask 077; mkdir own", public / "data").returncode == 0
    status = (public / "data/own").stat()
    assert (status.st_uid, status.st_mode & 0o777) == (NOBODY.pw_uid, 0o700)


@as_root
@pytest.mark.parametrize("mode", [0o733, 0o711])
def test_who_may_not_read_a_dataset_learns_no_value_from_names_or_sizes(public, mounter, mode):
    demand = Folder(mounter(public / "store", public / "data", "-o", "allow_other"))
    demand.drop("time,pay\n2024-01-01,5200\n")
    (demand / "tags/first").symlink_to("../versions/1")
    with pytest.raises(OSError):
        demand.drop("time,pay\n2024-01-01,1\n", "insert/clash.csv")
    paths = ["latest/where/pay/5200/data.csv", "latest/where/pay/1", "latest/columns/bonus",
             "versions/1/data.csv", "tags/first/data.csv", "at/2100/data.csv",
             "reports/columns.csv", "rejected/clash.csv.error.txt",
             "edit/where/pay/5200/data.xlsx"]
    as_nobody(f"stat -L {' '.join(paths)}", demand.path)  # the kernel then knows these names
    demand.path.chmod(mode)
    for path in paths:
        assert "Permission denied" in as_nobody(f"stat -L {path}", demand.path).stderr, path
    for script in ("echo time,pay > updates/replace/2030/x.tmp", "ln -s ../versions/1 tags/mine"):
        assert (as_nobody(script, demand.path).returncode == 0) == (mode == 0o733), script


@as_root
@pytest.mark.parametrize("mode, versions", [(0o755, 1), (0o777, 2)])
def test_a_workbook_is_saved_by_whoever_may_change_its_dataset(public, mounter, mode, versions):
    demand = Folder(mounter(public / "store", public / "data", "-o", "allow_other"))
    demand.drop(table(0, 1))
    demand.path.chmod(mode)
    window = Window((demand / "edit/data.xlsx").read_bytes())
    (public / "saved").write_bytes(window.set(B2=5).saved())
    as_nobody(f"cp {public}/saved lu1.tmp && mv lu1.tmp data.xlsx; cp {public}/saved data.xlsx",
              demand / "edit")
    assert demand.versions() == versions
    assert (demand.log()[-1]["user"] == "nobody") == (versions == 2)


def with_fuse_device(mode, script, seriesfs, public):
    """Runs a script as nobody, in a mount namespace whose own /dev/fuse has that mode."""
    home = public / "home"
    home.mkdir()
    (public / "dev").mkdir()
    os.chown(home, NOBODY.pw_uid, NOBODY.pw_gid)
    shutil.copy(seriesfs.path, public)
    (public / "script").write_text(script)
    (public / "prepare").write_text(
        f"mount -t tmpfs tmpfs ../dev && mknod -m {mode} ../dev/fuse c 10 229 && "
        "mount --bind ../dev/fuse /dev/fuse || exit 77\n"
        f"exec setpriv --reuid {NOBODY.pw_uid} --regid {NOBODY.pw_gid} --clear-groups "
        "bash -e ../script\n")
    done = shell("unshare -m true || exit 77; unshare -m bash ../prepare", home)
    if done.returncode == 77:
        pytest.skip("no mount namespace can be set up")
    return done


@as_root
def test_an_ordinary_user_does_the_main_job(seriesfs, public):
    done = with_fuse_device("666", r"""
        ../seriesfs mount store data
        trap 'fusermount3 -uzq data || true' EXIT
        mkdir data/d
        printf 'time,a\n2024-01-01,1\n' > log.csv
        cp log.csv data/d/updates/
        printf 'time,a\n2024-01-01,5\n' > data/d/updates/fix.csv
        echo 2024-01-02,2 >> log.csv
        rsync -a log.csv data/d/updates/
        printf 'time,a\nsoon,1\n' | cat > data/d/updates/bad.csv || echo refused
        sh -c 'exec > data/d/updates/cut.csv; printf "time,a\n2024-01-03,3\n"; kill -9 $$' || true
        ln -s ../versions/1 data/d/tags/first
        cat data/d/latest/data.csv data/d/tags/first/data.csv
        ls data/d/rejected/*.csv
        ../seriesfs unmount data
        ../seriesfs check store > /dev/null
        """, seriesfs, public)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split() == ["refused", "time,a", "2024-01-01,5", "2024-01-02,2", "time,a",
                                   "2024-01-01,1", "data/d/rejected/bad.csv",
                                   "data/d/rejected/cut.csv"]


@as_root
def test_a_user_who_may_not_use_fuse_is_told_what_to_do(seriesfs, public):
    done = with_fuse_device("600", "../seriesfs mount store data", seriesfs, public)
    assert "/dev/fuse" in done.stderr and "work without a mount" in done.stderr


ENDINGS = {
    "killed": ("os.kill(os.getpid(), 9)", "rejected"),
    "terminated": ("os.kill(os.getpid(), 15)", "rejected"),
    "exits": ("os._exit(0)", "committed"),
}


@as_root
@pytest.mark.parametrize("threads", [0, 8])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_death_is_seen_without_the_right_to_trace(seriesfs, public, mounter, ending, threads):
    subprocess.run(["setpriv", "--bounding-set", "-sys_ptrace", seriesfs.path, "mount",
                    public / "store", public / "data", "-o", "allow_other"], check=True)
    try:
        demand = Folder(public / "data")
        demand.path.chmod(0o777)
        statement, result = ENDINGS[ending]
        (public / "writer.py").write_text(
            "import os, threading, time\n"
            f"for _ in range({threads}): threading.Thread(target=time.sleep, args=(99,)).start()\n"
            f"os.write(os.open('x.csv', os.O_WRONLY | os.O_CREAT), {table(0, 3).encode()})\n"
            f"{statement}\n")
        as_nobody(f"/usr/bin/python3 {public}/writer.py", demand.updates)
        as_nobody("{ echo time,load; yes 2024-02-01,1 | head -1; } > y.csv", demand.updates)
        assert demand.results() == [result, "committed"]
    finally:
        release_mount(seriesfs, public / "data")


@as_root
def test_a_full_disk_gives_enospc_and_work_resumes(small_disk, mounter, tmp_path):
    mount = mounter(small_disk / "store", tmp_path / "data")
    demand = Folder(mount)
    demand.drop(table(0, 1))
    with fails_with(errno.ENOSPC):
        demand.drop(table(0, 150_000), "large.csv")
    demand.drop(table(1, 1))
    assert demand.results() == ["committed", "rejected", "committed"]

    noise = "".join(f"{line[:20]}0.{random.Random(line).getrandbits(56)}\n"
                    for line in rows(0, 60_000).splitlines())
    wait_until_idle(mount)
    with fails_with(errno.ENOSPC):  # it fits the spool, but not the database as well
        demand.drop(HEADER + noise, "noise.csv")
    assert (demand.rejected / "noise.csv").read_text() == HEADER + noise
    (demand.rejected / "noise.csv").unlink()

    for room in (0, 16384):  # for the spool, and then only for the commit
        wait_until_idle(mount)
        shell(f"cat /dev/zero > filler; truncate -s -{room} filler", small_disk)
        with fails_with(errno.ENOSPC):
            demand.drop(table(2, 1), "small.csv")
        assert demand.latest() == table(0, 2)
        (small_disk / "filler").unlink()
    demand.drop(table(2, 1), "small.csv")
    assert demand.latest() == table(0, 3)


def test_a_damaged_chunk_reads_as_eio_and_the_rest_stays_readable(mounter, store, tmp_path):
    expected = table(0, 60_000).encode()
    store.put("demand", expected)
    (database,) = [path for path in store.path.iterdir()
                   if path.is_file() and path.read_bytes().startswith(b"SQLite format")]
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("UPDATE chunks SET bytes = zeroblob(length(bytes)) "
                           "WHERE id = (SELECT max(id) FROM chunks)")
    with open(mounter(store, tmp_path / "data") / "demand/latest/data.csv", "rb") as file:
        with fails_with(errno.EIO):
            file.read()
        assert os.pread(file.fileno(), 500_000, 0) == expected[:500_000]
