# SPDX-License-Identifier: GPL-2.0
"""oractl io and its presets, against fio's own figures and /proc/diskstats."""

import csv
import json
import re
import signal

import pytest

import features
import null_disks
from probing import add, counts, follow, losses, refusal, rows
from test_blockio import diskstats

DELAY_NS = 10_000_000
ENGINES = {"sync": "psync", "aio": "libaio", "uring": "io_uring"}
FIO = ("fio --max-jobs=8 --output-format=json --thread --direct=1 --bs=8k --size=1m "
       "--rw=randrw --io_size=320k")
# op, bytes, offset and result of each I/O that io_subject's shapes make.
SHAPES = {("read", 4096, 8192, 4096), ("read", 1536, 512, 1536), ("write", 2048, 16384, 2048),
          ("write", 1536, 1024, 1536), ("flush", 0, 0, 0)}


@pytest.fixture
def slow(disks):
    """Three disks that take two requests at a time, and 10 ms for each."""
    disks.run(null_disks.make(3, f"irqmode=2 completion_nsec={DELAY_NS} submit_queues=1 "
                                 "hw_queue_depth=2"))
    disks.run("""
        for queue in /sys/block/nullb*/queue; do
            echo mq-deadline >$queue/scheduler; echo 64 >$queue/nr_requests; echo 2 >$queue/nomerges
        done""")
    return disks


def get_engines(guest):
    """The part of ENGINES that the guest's kernel has."""
    return {layer: engine for layer, engine in ENGINES.items()
            if layer != "uring" or features.has_uring(guest)}


def require_layer(guest, layer):
    if layer not in get_engines(guest):
        pytest.skip(f"the kernel has no {ENGINES[layer]}")


def watch(module, words=""):
    process = module.spawn(f"exec oractl io {words}")
    process.expect("watching", stderr=True)
    return process


def output(process):
    return process.interrupt().out


def layers(line):
    return {probe["name"]: probe for probe in json.loads(line)["probes"]}


def fio(module, jobs):
    text = module.run(f"{FIO} {jobs}").out
    report = json.loads(text[text.index("{"):])
    return {job["jobname"]: job for job in report["jobs"]}


def mean(row):
    return row["sum"] / row["count"]


def assert_agrees(ours, count, job):
    """fio's clock starts a little earlier and stops a little later."""
    assert count == job["total_ios"] > 0
    assert max(DELAY_NS, 0.7 * job["lat_ns"]["mean"]) <= ours <= 1.01 * job["lat_ns"]["mean"]


def test_each_engine_on_a_raw_device_and_on_ext4(slow):
    slow.run("""
        mkfs.ext4 -qF -N 16 -O ^has_journal -E nodiscard,lazy_itable_init=0 /dev/nullb1 4m
        mkdir -p /tmp/ext4; mount -o noatime /dev/nullb1 /tmp/ext4
        dd if=/dev/zero of=/tmp/ext4/data bs=1M count=1 oflag=direct; sync -f /tmp/ext4""")
    files = {"nullb0": "/dev/nullb0", "nullb1": "/tmp/ext4/data"}
    before = diskstats(slow)
    process = watch(slow, "--format json")
    jobs = fio(slow, "--iodepth=4 --invalidate=0 " + " ".join(
        f"--name={layer}-{disk} --ioengine={engine} --filename={file}"
        for layer, engine in get_engines(slow).items() for disk, file in files.items()))
    report = layers(output(process))
    kernel = diskstats(slow) - before
    for name, job in jobs.items():
        layer, disk = name.split("-")
        for op in ("read", "write"):
            row = rows(report[layer])[disk, op]
            assert_agrees(mean(row), row["count"], job[op])
    assert counts(report["disk"]) == dict(kernel)
    assert not any(map(losses, report.values())) and not report["volume"]["rows"]


def test_queue_time_and_device_time_add_up_to_the_latency(slow):
    process = watch(slow, "--layer disk --by size --format json")
    job = fio(slow, "--name=deep --ioengine=libaio --iodepth=12 --filename=/dev/nullb0 --bs=12k "
                    "--size=3m --io_size=1200k --rw=randread")["deep"]["read"]
    [disk] = layers(output(process)).values()
    [device], [queue] = disk["rows"], disk["queued"]["rows"]
    assert device["key"] == queue["key"] == {"op": "read", "size": 16384}
    assert_agrees(mean(device) + mean(queue), queue["count"], job)
    # Of 12 requests, 2 are in the device and 10 in the queue.
    assert mean(device) >= DELAY_NS and 3 < mean(queue) / mean(device) < 5.5


def test_volumes_are_a_layer_of_their_own(slow):
    slow.run("""
        modprobe -a dm-delay raid1
        dmsetup create data-slow --table '0 8192 delay /dev/nullb0 0 20'
        dmsetup create data-plain --table '0 8192 linear /dev/nullb0 8192'
        mdadm --build /dev/md0 --level=1 --raid-devices=2 --assume-clean --bitmap=none \
            /dev/nullb1 /dev/nullb2
        : </dev/md0  # its first opening reads the partition table""")
    process, text = watch(slow, "--format json"), watch(slow, "--layer volume")
    jobs = fio(slow, "--ioengine=libaio --iodepth=2 " + " ".join(
        f"--name={volume} --filename=/dev/{volume}" for volume in ("dm-0", "dm-1", "md0")))
    report = layers(output(process))
    for volume, job in jobs.items():
        for op in ("read", "write"):
            for layer in ("aio", "volume"):
                row = rows(report[layer])[volume, op]
                assert_agrees(mean(row), row["count"], job[op])
    assert rows(report["volume"])["dm-0", "read"]["min"] > 2 * DELAY_NS
    writes = {name: job["write"]["total_ios"] for name, job in jobs.items()}
    assert {disk: count for (disk, op), count in counts(report["disk"]).items() if op == "write"} \
        == {"nullb0": writes["dm-0"] + writes["dm-1"], "nullb1": writes["md0"],
            "nullb2": writes["md0"]}
    assert re.search(rf"dm-0 \(data-slow\) +write +{writes['dm-0']} ", output(text))


def test_writeback_shows_as_the_flusher(slow):
    process = watch(slow, "--layer disk --by process --format json")
    slow.run("""
        dd if=/dev/nullb0 of=/dev/null bs=8k count=5 iflag=direct
        exec 3>/dev/nullb0; head -c 4096 /dev/zero >&3
        limit=/proc/sys/vm/dirty_expire_centisecs period=/proc/sys/vm/dirty_writeback_centisecs
        set -- $(cat $limit $period); echo 1 >$limit; echo 10 >$period
        until awk '{ exit !$5 }' /sys/block/nullb0/stat; do sleep 0.1; done
        echo $1 >$limit; echo $2 >$period""")
    [disk] = layers(output(process)).values()
    assert {(comm.split("/")[0], op): count for (_, comm, op), count in counts(disk).items()} == {
        ("dd", "read"): 5, ("kworker", "write"): 1}
    assert "writeback shows as the flusher" in disk["note"]


def test_outliers_are_those_above_the_threshold(slow):
    slow.run("modprobe dm-delay; dmsetup create mixed --table '0 8192 delay /dev/nullb0 0 0 "
             "/dev/nullb0 0 400'")
    async_layer = "uring" if features.has_uring(slow) else "aio"
    where = "--outliers 350ms --where 'device == \"dm-0\"'"
    watchers = [watch(slow, f"{where} --layer {words}")
                for words in (f"{async_layer},volume --format json", "volume --format csv",
                              "volume")]
    job = slow.spawn(f"exec {FIO} --name=slow --filename=/dev/dm-0 --rw=rw --iodepth=8 "
                     f"--ioengine={ENGINES[async_layer]} --io_size=80k --write_lat_log=/tmp/io "
                     "--log_offset=1")
    job.wait(check=True)
    log = (map(int, line.split(",")[:5]) for line in slow.read("/tmp/io_lat.1.log").splitlines())
    took = {(("read", "write")[op], offset): ns for _, ns, op, _, offset in log}
    writes = {io for io in took if io[0] == "write"}
    assert writes and min(took.values()) < 350e6

    def check(listed):
        """On a busy host a read can be slow too."""
        assert writes <= set(listed) and all(took[io] > 350e6 for io in listed)
        assert len(listed) == len(set(listed))

    # They are listed as they happen.
    watchers[2].expect("volume")
    *lines, summary = output(watchers[0]).splitlines()
    outliers = [json.loads(line)["outlier"] for line in lines]
    for layer in (async_layer, "volume"):
        check([(io["op"], io["offset"]) for io in outliers if io["layer"] == layer])
        assert sum(counts(layers(summary)[layer]).values()) == len(took)
    for io in outliers:
        assert (io["device"], io["bytes"], io["pid"]) == ("dm-0", 8192, job.pid)
        assert 350e6 < io["latency_ns"] <= 1.01 * took[io["op"], io["offset"]]
    check([(io["op"], int(io["offset"]))
           for io in csv.DictReader(output(watchers[1]).splitlines())])
    check([(op, int(offset)) for op, offset in re.findall(
        rf"(?m)^[\d:.]+ volume dm-0 +(\w+) +8.0 KiB +(\d+) .* {job.pid} (?:fio|iou-wrk-\d+)$",
        output(watchers[2]))])


def test_outliers_that_find_no_room_are_counted(module):
    process = watch(module, "--layer sync --outliers 1ns --where 'bytes == 4096' --format json")
    process.kill(signal.SIGSTOP)
    module.run("bench_loop pread /dev/zero", stdin="12000\n")
    process.kill(signal.SIGCONT)
    *lines, summary = output(process).splitlines()
    probe = layers(summary)["sync"]
    assert counts(probe) == {("devtmpfs", "read"): 12000}
    assert lines and losses(probe) == {"ring_full": 12000 - len(lines)}


@pytest.mark.parametrize("layer", ENGINES)
def test_vectors_flushes_and_what_is_no_io(slow, layer):
    require_layer(slow, layer)
    preset = layer.replace("sync", "syncio")
    where = "--where 'fd >= 3'"
    # Linux 5.10 also refuses the request that asks for no event.
    is_old_uring = layer == "uring" and not features.has_uring_request_events(slow)
    if is_old_uring:
        assert "io_uring tells no fd" in refusal(slow, f"uring {where}")
        where = ""
    probe = follow(slow, f"{preset} --by bytes,offset,result {where}",
                   f"io_subject {layer}-shapes /dev/nullb0")
    assert {key[1:]: count for key, count in counts(probe).items() if key[0] == "nullb0"} == \
        dict.fromkeys(SHAPES, 1)
    assert losses(probe) == ({"unreaped": 1} if layer == "uring" and not is_old_uring else {})
    if layer != "sync":
        assert len(probe["rows"]) == len(SHAPES)
    if layer == "aio":
        assert all(row["min"] >= 50e6 for row in probe["rows"])


def test_requests_with_a_shared_user_data_or_none_are_right_or_lost(module):
    require_layer(module, "uring")
    probe = follow(module, "uring", "io_subject uring-cookies /dev/zero")
    if not features.has_uring_request_events(module):
        assert (counts(probe), losses(probe)) == ({("devtmpfs", "read"): 1}, {"unreaped": 3})
    else:
        assert (counts(probe), losses(probe)) == (
            {("pipefs", "read"): 2, ("devtmpfs", "read"): 2}, {})


def test_iocbs_that_are_never_reaped_are_lost_and_forgotten(module):
    probe = follow(module, "aio", "io_subject aio-abandon /dev/zero")
    assert (counts(probe), losses(probe)) == ({("devtmpfs", "read"): 3}, {"unreaped": 5 + 2 + 7})


def test_threads_share_one_context_and_keep_their_own_apart(module):
    probe = follow(module, "aio", "io_subject aio-threads /dev/zero")
    assert (counts(probe), losses(probe)) == ({("devtmpfs", "read"): 4000}, {"unreaped": 8})


def test_a_process_has_room_for_4096_contexts_that_exist(module):
    probe = follow(module, "aio", "io_subject aio-contexts /dev/zero")
    assert (counts(probe), losses(probe)) == (
        {("devtmpfs", "read"): 4096}, {"table_full": 4, "unpaired": 4})


@pytest.mark.parametrize("scenario, reads", [
    ("aio-bypass", 60000), pytest.param("aio-bypass-widely", 160000, marks=pytest.mark.exhaustive)])
def test_reaping_in_user_space_is_lost_in_bounded_memory(module, scenario, reads):
    add(module, "aio")
    module.run(f"io_subject {scenario} /dev/zero")
    probe = module.report("aio")
    assert (probe["rows"], losses(probe)) == ([], {"unreaped": reads})
    [listed] = json.loads(module.oractl("list-probes", "--format", "json").out)["probes"]
    assert listed["memory"] < reads * 128


@pytest.mark.exhaustive
def test_instance_and_process_pick_their_own_io(slow, oracle):
    orcl, other = (oracle.start(sid=sid, servers=1, device=device, blocks=16, direct=True)
                   for sid, device in (("orcl", "/dev/nullb0"), ("other", "/dev/nullb1")))
    chosen = watch(slow, "--instance orcl --layer aio,disk --format json")
    both = watch(slow, "--by instance --layer aio --format json")
    one = watch(slow, f"--pid {other.servers[0]['pid']} --layer disk --by process --format json 1")
    before = diskstats(slow)
    for instance in (orcl, other):
        instance.run("parallel", count=4)
    kernel = diskstats(slow) - before
    report = layers(output(chosen))
    iocbs = {instance.sid: instance.truth()["calls"]["iocb"] for instance in (orcl, other)}
    assert counts(report["aio"]) == {("nullb0", "read"): iocbs["orcl"]}
    assert counts(report["disk"]) == {("nullb0", "read"): kernel["nullb0", "read"]}
    assert counts(layers(output(both))["aio"]) == {(sid, "read"): iocbs[sid] for sid in iocbs}
    intervals = [row for line in output(one).splitlines() for row in layers(line)["disk"]["rows"]]
    assert {row["key"]["pid"] for row in intervals} == {other.servers[0]["pid"]}
    assert sum(row["count"] for row in intervals) == kernel["nullb1", "read"] > 0


@pytest.mark.parametrize("words, code, cause", [
    ("--by colour", 2, "'colour' is not one of device"),
    ("--layer nfs", 2, "'nfs' is not one of sync"),
    ("--outliers soon", 2, "--outliers"),
    ("--where 'queued > 0'", 1, "unknown name queued"),
])
def test_bad_options_name_their_cause(module, words, code, cause):
    result = module.run(f"oractl io --duration 0.1 {words}", check=False)
    assert result.code == code and cause in result.err
