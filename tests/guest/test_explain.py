# SPDX-License-Identifier: GPL-2.0
"""oractl waits --explain, on disks of known latency and against the stand-in's truth."""

import csv
import io
import json
import re
import signal

import pytest

import null_disks
from following import Follower

SEQUENTIAL, DIRECT = "db file sequential read", "direct path read"
DELAY_MS = 100
DELAY_NS = DELAY_MS * 10**6
SHARES = ["block_ns", "syscall_ns", "run_queue_ns", "unattributed_ns"]


def explained(result, *instances):
    """The report, with each instance's events by name. They must add up to Oracle's time."""
    report = json.loads(result.out)
    for instance in instances:
        rows = report[instance.sid] = {row["event"]: row for row in report["events"]
                                       if row["instance"] == instance.sid}
        truth = instance.events()
        for name, row in rows.items():
            assert (row["waits"], row["wait_ns"]) == (truth[name]["count"],
                                                      truth[name]["sum_us"] * 1000)
            assert sum(row[share] for share in SHARES) == row["wait_ns"]
            assert all(0 <= row[share] <= row["wait_ns"] for share in SHARES)
    return report


def outside_waits(report, instance):
    [row] = [row for row in report["instances"] if row["instance"] == instance.sid]
    return row["outside_waits_ns"]


def test_a_sequential_read_is_the_latency_of_its_io_and_a_direct_read_is_not(disks, oracle):
    disks.run(null_disks.make(2, f"irqmode=2 completion_nsec={DELAY_NS}"))
    sync = oracle.start("19c", sid="sync", device="/dev/nullb0", blocks=8, direct=1, cache=0)
    ahead = oracle.start("19c", sid="ahead", device="/dev/nullb1", blocks=8, direct=1, cache=0)
    follower = Follower(disks, "waits --explain --format json", sync, ahead)
    sync.run("sequential", count=10)
    sync.run("wait", count=3, event="latch free")
    ahead.run("direct", count=10, depth=2, multiblock=1, think=DELAY_MS * 500)
    report = explained(follower.end(), sync, ahead)

    assert report["lost"] == {} and list(report["sync"]) == [SEQUENTIAL]
    read = report["sync"][SEQUENTIAL]
    assert read["verdict"] == "latency" and read["waits_with_io"] == 10
    assert read["block_ns"] >= 10 * DELAY_NS and outside_waits(report, sync) == 0

    read = report["ahead"][DIRECT]
    assert read["verdict"] == "overlapped"
    assert read["mean_wait_ns"] < 0.8 * read["mean_io_latency_ns"]
    assert read["mean_io_latency_ns"] >= DELAY_NS
    assert outside_waits(report, ahead) >= 10 * DELAY_NS * 0.45


@pytest.mark.exhaustive
def test_volumes_files_the_page_cache_and_storage_that_is_not_visible(disks, oracle):
    disks.run(f"""
        set -e; {null_disks.make(2, "irqmode=0")}; modprobe -a dm-delay ext4
        dmsetup create delayed --table '0 524288 delay /dev/nullb0 0 {DELAY_MS} /dev/nullb0 0 0'
        mkfs.ext4 -qF -N 64 -O ^has_journal /dev/nullb1 64m
        dmsetup create linear --table '0 524288 linear /dev/nullb1 0'
        mkdir -p /tmp/ext4; mount /dev/mapper/linear /tmp/ext4; mkdir /tmp/ext4/{{a,b}}""")
    options = {"cache": 0, "blocks": 8}
    instances = [
        oracle.start("11.2", sid="volume", device="/dev/mapper/delayed", direct=1, **options),
        oracle.start("12.1", sid="files", data="/tmp/ext4/a", direct=1, threaded=1, servers=2,
                     **options),
        oracle.start("23ai", sid="cached", data="/tmp/ext4/b", **options),
        oracle.start("unknown", sid="dnfs", nowhere=1, **options),
    ]
    instances[2].run("sequential", count=32, pattern="loop")  # fills the page cache
    follower = Follower(disks, "waits --explain --format json", *instances)
    for instance in instances:
        instance.run("sequential", count=10)
    report = explained(follower.end(), *instances)
    volume, files, cached, dnfs = (report[instance.sid][SEQUENTIAL] for instance in instances)

    assert volume["verdict"] == "latency" and volume["block_ns"] >= 10 * DELAY_NS * 0.75
    assert files["waits_with_io"] == 20 and files["block_ns"] and files["syscall_ns"]
    assert (cached["verdict"], cached["block_ns"]) == ("no_block_io", 0) and cached["syscall_ns"]
    assert (dnfs["verdict"], dnfs["waits_invisible"]) == ("invisible", 10)
    assert dnfs["block_ns"] == dnfs["syscall_ns"] == 0


def test_the_run_queue_and_a_wait_under_way_in_text_and_csv(module, oracle):
    orcl = oracle.start("19c", nowhere=1, cache=0, servers=2)
    orcl.run("hold", event=DIRECT, server=1)
    text = Follower(module, "waits --explain", orcl)
    table = Follower(module, "waits --explain --format csv", orcl)
    orcl.finish()
    pid = orcl.servers[0]["pid"]
    module.run(f"taskset -pc 0 {pid}")
    hog = module.spawn("exec taskset -c 0 sh -c 'while :; do :; done'")

    def run_delay():
        return int(module.read(f"/proc/{pid}/schedstat").split()[1])

    before = run_delay()
    orcl.run("scattered", count=1000, server=0)
    queued = run_delay() - before
    hog.kill()
    rows = {row["event"]: row for row in csv.DictReader(io.StringIO(table.end().out))}

    assert 0.2 * queued < int(rows["db file scattered read"]["run_queue_ns"]) <= queued
    assert (rows[DIRECT]["waits"], rows[DIRECT]["waits_left_out"]) == ("0", "1")
    out = text.end().out
    assert re.search(r"orcl +db file scattered read +1,000 .* 0\.0% +0\.0% ", out)
    assert "db file scattered read: the I/O is not visible" in out
    assert "direct path read: leaves out 1 wait seen only in part" in out


def test_lost_events_leave_their_stretch_out(module, oracle):
    module.reload("cpu_budget=100 memory_limit=16")
    orcl = oracle.start("19c", cache=0)
    follower = Follower(module, "waits --explain --format json", orcl)
    follower.process.kill(signal.SIGSTOP)
    orcl.run("sequential", count=10)
    orcl.spin("waits", 80_000, event="latch free")
    follower.process.kill(signal.SIGCONT)
    follower.process.expect("faster than they are read", stderr=True)
    orcl.run("sequential", count=5)
    result = follower.end()
    report = json.loads(result.out)

    [read] = [row for row in report["events"] if row["event"] == SEQUENTIAL]
    assert (read["waits"], read["waits_left_out"]) == (5, 10)
    assert report["lost"]["ring_full"] and report["skipped_ns"]
    assert "in which events were missing" in result.err


def test_the_wait_for_a_request_tag_is_block_io(disks, oracle):
    disks.run(null_disks.make(1, f"irqmode=2 completion_nsec={DELAY_NS} hw_queue_depth=1"))
    disks.run("echo none >/sys/block/nullb0/queue/scheduler")
    orcl = oracle.start("19c", device="/dev/nullb0", blocks=8, direct=1, cache=0, servers=4)
    follower = Follower(disks, "waits --explain --format json", orcl)
    orcl.run("sequential", count=5)
    read = explained(follower.end(), orcl)["orcl"][SEQUENTIAL]

    assert read["wait_ns"] > 1.5 * 20 * DELAY_NS  # the disk was saturated
    assert read["block_ns"] > 0.85 * read["wait_ns"] and read["verdict"] == "latency"
