# SPDX-License-Identifier: GPL-2.0
"""Hangs: `waits` and `io` show what is still open, with its count and age."""

import json
import time

import pytest

import null_disks
from harness.waiting import wait_for
from test_blockio import scsi_disks

LOCK_EVENT = "enq: TX - row lock contention"
VOLUME = "/dev/mapper/stuck"
HANG_SECONDS = 4


def get_open_rows(report, probe_name=None):
    """The rows of one probe of a JSON report, by the tuple of their keys."""
    [probe] = [probe for probe in json.loads(report)["probes"]
               if probe_name in (None, probe["name"])]
    return {tuple(row["key"].values()): row for row in probe["open"]}


def read_uptime(guest):
    return float(guest.read("/proc/uptime").split()[0])


def test_waits_shows_sessions_that_hung_before_it_started(module, oracle):
    orcl = oracle.start("19c", servers=4, tick=100)
    before_hang = read_uptime(module)
    orcl.run("hold", event=LOCK_EVENT, server=0, servers=3)
    orcl.run("wait", event="log file sync", sleep=300000, count=0, server=3)
    after_hang = read_uptime(module)
    time.sleep(HANG_SECONDS)

    follower = module.spawn("exec oractl waits --format json 1")
    for _ in range(60):
        before_report = read_uptime(module)
        rows = get_open_rows(follower.readline())
        if ("orcl", LOCK_EVENT) in rows and before_report > after_hang + HANG_SECONDS + 3:
            break
    assert list(rows) == [("orcl", LOCK_EVENT)]
    assert rows["orcl", LOCK_EVENT]["count"] == 3
    assert (HANG_SECONDS < rows["orcl", LOCK_EVENT]["oldest_ns"] / 1e9
            < read_uptime(module) - before_hang)

    orcl.finish()
    wait_for(lambda: not get_open_rows(follower.readline()))


def start_readers(guest, reader_count, engine="psync", depth=1):
    return guest.spawn(
        f"exec fio --name=reader --filename={VOLUME} --direct=1 --rw=randread --size=1m "
        f"--ioengine={engine} --iodepth={depth} --numjobs={reader_count} --thread "
        "--time_based --runtime=600 --thinktime=50ms --output=/dev/null")


def get_read_count(guest):
    return int(guest.read("/sys/block/dm-0/stat").split()[0])


def test_io_shows_what_a_suspended_volume_holds(disks):
    disks.run(f"{null_disks.make(1)} && dmsetup create stuck --table '0 8192 linear /dev/nullb0 0'")
    start_readers(disks, 3)
    start_readers(disks, 1, "libaio")
    # fio's main thread may keep the volume open too.
    wait_for(lambda: int(disks.run("dmsetup info -c --noheadings -o open stuck").out) >= 4
             and get_read_count(disks) > 200)
    follower = disks.spawn("exec oractl io --format json --layer sync,aio,volume 1")
    follower.readline()
    before_hang = read_uptime(disks)
    disks.run("dmsetup suspend stuck")
    try:
        for _ in range(60):
            report = follower.readline()
            volume = get_open_rows(report, "volume").get(("dm-0", "read"))
            if volume and volume["oldest_ns"] > 3e9:
                break
        assert volume["count"] == 4
        assert volume["oldest_ns"] / 1e9 < read_uptime(disks) - before_hang
        assert get_open_rows(report, "aio")["dm-0", "read"]["count"] == 1

        # A command that starts during the hang still sees the threads, with their whole age.
        late_report = disks.run("oractl io --format json --layer sync --duration 0.1").out
        [((file, syscall), row)] = get_open_rows(late_report).items()
        assert file in (VOLUME, "/dev/dm-0") and (syscall, row["count"]) == ("pread64", 3)
        assert 2.5 < row["oldest_ns"] / 1e9 < read_uptime(disks) - before_hang
        assert "Still open" in disks.run("oractl io --layer sync --duration 0.1").out
    finally:
        disks.run("dmsetup resume stuck")
    wait_for(lambda: not get_open_rows(follower.readline(), "volume"))


@pytest.mark.exhaustive
def test_io_shows_what_a_disk_has_held_since_before_it_started(disks):
    [disk] = scsi_disks(disks, 1)
    # The delay is in jiffies, which are the resolution of CLOCK_MONOTONIC_COARSE.
    disks.run("""
        /usr/bin/python3 -c 'import time; print(round(20 / time.clock_getres(6)))' \\
            >/sys/bus/pseudo/drivers/scsi_debug/delay""")
    readers = [disks.spawn(f"exec dd if=/dev/{disk} of=/dev/null iflag=direct count=1 skip={block}")
               for block in (100, 900)]
    wait_for(lambda: disks.read(f"/sys/block/{disk}/inflight").split() == ["2", "0"])
    rows = get_open_rows(disks.run("oractl io --format json --layer disk --duration 2").out)
    for reader in readers:
        reader.wait(check=True)
    disks.run("echo 0 >/sys/bus/pseudo/drivers/scsi_debug/delay")
    assert list(rows) == [(disk, "read")] and rows[disk, "read"]["count"] == 2
    assert 1e9 < rows[disk, "read"]["oldest_ns"] < 20e9
