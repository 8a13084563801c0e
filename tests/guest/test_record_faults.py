# SPDX-License-Identifier: GPL-2.0
"""oractl record when its disk, its clock or its readers misbehave. Kills and restarts need no
guest, and are in tests/host/test_record_command.py."""

import json

import pytest

pytestmark = pytest.mark.exhaustive

DISK = "/tmp/small"
ON_DISK = f"{DISK}/recordings"


@pytest.fixture
def small_disk(guest):
    guest.run(f"""modprobe loop && mkdir -p {DISK} && truncate -s 64M {DISK}.img &&
                  mkfs.ext4 -q -m 0 {DISK}.img && mount -o loop {DISK}.img {DISK}""")
    yield
    guest.run(f"fsfreeze -u {DISK}", check=False)
    guest.kill_all()
    guest.run(f"umount {DISK} && rm {DISK}.img")


def free_bytes(guest):
    return int(guest.run(f"df -B1 --output=avail {DISK}").out.split()[1])


@pytest.mark.parametrize("options, left, words", [("--min-free 0 --csv", 0, "nothing is recorded"),
                                                  ("", 3 << 20, "that --min-free keeps free")],
                         ids=["full", "floor"])
def test_a_full_disk_is_a_gap(guest, recorder, small_disk, options, left, words):
    recorder.start(options, folder=ON_DISK)
    recorder.wait_for_ticks(3)
    guest.run(f"fallocate -l {free_bytes(guest) - left} {DISK}/filler", check=False)
    recorder.expect(words)
    guest.run(f"sleep 5; rm {DISK}/filler")
    recorder.expect("recording again")
    recorder.wait_for_ticks(3)
    recorder.stop()
    recorder.check_files()
    before, after = recorder.spans()
    assert after[0] - before[1] >= 4
    assert recorder.notices("gap")


def test_old_recordings_make_room_for_the_floor(guest, recorder, small_disk):
    guest.run(f"""mkdir {ON_DISK} && cd {ON_DISK} && for hours in 1 2 3 4 5 6; do
        name=$HOSTNAME-$(date -ud -${{hours}}hours +%Y%m%dT%H0000Z).stacks.csv
        (echo time,pid,samples,stack; date -ud -${{hours}}hours +%FT%H:30:00Z,1,1,main) >$name
        fallocate -l 6M $name; done""")
    oldest_first = guest.run(f"ls {ON_DISK}").out.split()
    floor = free_bytes(guest) + 7 * 2**20
    recorder.start(f"--min-free {floor}", folder=ON_DISK)
    recorder.wait_for_ticks(3)
    recorder.stop()
    assert free_bytes(guest) >= floor
    assert guest.run(f"cd {ON_DISK} && ls *.csv").out.split() == oldest_first[2:]


def test_a_disk_that_hangs_loses_no_sample(module, recorder, small_disk):
    recorder.start(attached=["stacks"], folder=ON_DISK)
    recorder.wait_for_ticks(1)
    module.run(f"fsfreeze -f {DISK}; sleep 15; fsfreeze -u {DISK}")
    recorder.wait_for_ticks(3)
    recorder.stop()
    [(start, end)] = recorder.spans()
    assert end - start > 15 and not recorder.notices("gap")


def test_clock_steps_change_no_weight_and_delete_nothing(module, recorder):
    year = 365 * 86400
    recorder.start("--probes blockio", attached=["blockio"])
    try:
        for seconds in [year, -year - 7200]:
            recorder.wait_for_ticks(4)
            module.run(f"date -s '{seconds} seconds'")
            recorder.expect("the clock was set " + ("back" if seconds < 0 else "forward"))
        recorder.wait_for_ticks(4)
        recorder.stop()
    finally:
        module.run("date -s '7200 seconds'")
    last, first, ahead = recorder.spans()
    assert abs(ahead[0] - first[1] - year) < 6 and abs(ahead[1] - last[0] - year - 7200) < 6
    assert max(row[0] or 0 for row in recorder.rows("SELECT max(weight_ms) FROM ticks")) <= 5000
    assert recorder.total("""SELECT count(*) FROM probe_periods, recording
                             WHERE abs(time_ms - began_ms) > 600000""") == 0
    assert recorder.total("SELECT sum(covered_ms) FROM probe_periods") / 1000 == pytest.approx(
        sum(end - start for start, end in [last, first, ahead]), abs=10)


def test_a_start_with_a_wrong_clock_deletes_nothing(guest, recorder):
    record = f"oractl record --dir {recorder.folder} --duration 2"
    guest.run(record)
    [first_name] = guest.run(f"ls {recorder.folder}").out.split()
    guest.run("date -s '365 days'")
    try:
        guest.run(f"{record} && {record}")
    finally:
        guest.run("date -s '-365 days'")
    guest.run(record)
    assert first_name in guest.run(f"ls {recorder.folder}").out.split()
    report = json.loads(guest.run(f"oractl history {recorder.folder} --format json").out)
    now_ms = 1000 * int(guest.run("date +%s").out)
    assert report["samples"] == recorder.total(
        f"SELECT count(*) FROM ticks WHERE time_ms < {now_ms + 1000}")


def test_a_stall_neither_loses_nor_misplaces_histograms(module, oracle, recorder):
    orcl = oracle.start("19c")
    recorder.start("--probes waits", attached=["waits"])
    orcl.zero()
    orcl.run("wait", count=0, sleep=100000)
    recorder.wait_for("SELECT sum(count) FROM histograms")
    module.run(f"kill -STOP {recorder.process.pid}; sleep 45; kill -CONT {recorder.process.pid}")
    recorder.wait_for("SELECT count(*) FROM interpolations", 3)
    orcl.finish()
    recorder.stop()
    assert recorder.total("SELECT sum(count) FROM histograms") == sum(
        row["count"] for row in orcl.events().values())
    result = module.run(f"oractl history {recorder.folder} --show histograms --interval 15s "
                        "--format json")
    probes = [json.loads(line)["probes"][0] for line in result.out.splitlines()]
    assert "waits was read late" in result.err and len(probes) >= 4
    for probe in probes[1:-1]:
        assert 0 < sum(row["count"] for row in probe["rows"]) <= 170


def test_a_blocked_attach_delays_no_reading(module, oracle, recorder, disks):
    disks.run("modprobe null_blk nr_devices=1")
    orcl = oracle.start("19c")
    recorder.start("--probes waits,blockio", attached=["blockio", "waits"],
                   environment="LD_PRELOAD=/opt/oratrace/bin/blocking_attach")
    module.put("/tmp/block-attach", "")
    try:
        other = oracle.start("23ai", sid="other")
        other.run("cpu", count=0)
        recorder.expect("the attach is blocked")
        other.finish()
        orcl.run("wait", count=30)
        module.run("dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4k count=40")
        module.run(f"sleep 5; kill -KILL {recorder.process.pid}")
        recorder.process.wait()
    finally:
        module.run("rm /tmp/block-attach")
    assert recorder.totals("SELECT probe, count FROM histograms") == {"waits": 30, "blockio": 40}


def test_the_folders_group_reads_and_nobody_else(module, recorder):
    group = module.run("id -gn postgres").out.strip()
    module.run(f"install -d -m 750 -g {group} {recorder.folder}")
    recorder.start("--csv", attached=["stacks"])
    recorder.wait_for_ticks(1)
    ticks = "SELECT count(*) > 0 FROM ticks"
    assert recorder.rows(ticks, user="postgres")[0] == [1]
    assert set(module.run(f"stat -c '%a %U %G' {recorder.folder}/*").out.splitlines()) == {
        f"640 root {group}"}

    recorder.process.kill()
    recorder.process.wait()
    assert recorder.rows(ticks, user="postgres")[0] == [1]
    assert module.run(f"oractl history {recorder.folder}", user="postgres").out
    module.run(f"chmod 755 {recorder.folder}")
    for command in [f"cat {recorder.folder}/*", f"oractl history {recorder.folder}",
                    "cat /proc/oratrace/.control", "oractl record --duration 1"]:
        result = module.run(command, user="nobody", check=False)
        assert (result.code, result.out) == (1, "") and "ermission denied" in result.err
