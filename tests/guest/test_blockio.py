# SPDX-License-Identifier: GPL-2.0
"""blockio against /proc/diskstats and fio."""

import json
from collections import Counter

import pytest

import features
import null_disks
from probing import add, counts, losses, rows

COLUMNS = {"read": 3, "merged read": 4, "write": 7, "merged write": 8, "discard": 14, "flush": 18}
SECTORS = 65536
DELAY_NS = 10_000_000
SCSI_HOST_BUSY = 0x8000

FIO = "fio --thread --direct=1 --ioengine=libaio --bs=8k --rw=randwrite --size=2m --io_size=96k"
# No I/O of these crosses a volume's chunk.
JOBS = {"merging": "--rw=rw --io_size=768k --iodepth=16 --iodepth_batch=16 --iodepth_low=1",
        "fua": "--sync=dsync", "flushing": "--fsync=2"}


def jobs(disk, names=JOBS):
    return " ".join(f"--name={name} --filename=/dev/{disk} {JOBS[name]}" for name in names)


def scsi_disks(guest, count):
    """They are paths to one store, which has a write cache, FUA and discards."""
    return guest.run(f"""
        modprobe sd_mod && modprobe scsi_debug dev_size_mb=32 add_host={count} lbpu=1 delay=0
        until set -- /sys/bus/pseudo/drivers/scsi_debug/adapter*/host*/target*/*/block/*/stat
              [ $# = {count} -a -e $1 ]; do sleep 0.1; done
        for disk; do basename ${{disk%/stat}}; done; sleep 0.3""").out.split()


def diskstats(guest):
    lines = [line.split() for line in guest.read("/proc/diskstats").splitlines()]
    return Counter({(line[2], op): int(line[column])
                    for line in lines for op, column in COLUMNS.items() if column < len(line)})


def observe(module, script):
    """What oratrace and what the kernel counted, by device and operation, and the merges."""
    before = diskstats(module)
    add(module, "blockio")
    module.run(f"set -e\n{script}")
    probe = module.report("blockio")
    kernel = dict(diskstats(module) - before)
    merges = sum(kernel.pop(key) for key in list(kernel) if "merged" in key[1])
    assert not losses(probe)
    return counts(probe), kernel, merges


def test_merges_requeues_flushes_and_discards(disks):
    [disk] = scsi_disks(disks, 1)
    settings = f"grep -rs . /sys/block/{disk}/queue || :"
    untouched = disks.run(settings).out
    add(disks, "tracepoint:block_rq_requeue --name requeues")
    ours, kernel, merges = observe(disks, f"""
        cd /sys/bus/pseudo/drivers/scsi_debug; echo {SCSI_HOST_BUSY} >opts; echo 23 >every_nth
        {FIO} {jobs(disk)}
        dd if=/dev/{disk} of=/dev/null bs=4M count=1 iflag=direct
        echo 0 >opts
        mkfs.ext4 -qF -N 64 -E lazy_itable_init=0 /dev/{disk} 4m
        mkdir -p /tmp/ext4; mount -o discard /dev/{disk} /tmp/ext4
        dd if=/dev/zero of=/tmp/ext4/log bs=8k count=10 oflag=dsync
        rm /tmp/ext4/log; umount /tmp/ext4""")
    assert set(ours) == {(disk, op) for op in ("read", "write", "flush", "discard")}
    if not features.has_flush_statistics(disks):
        del ours[disk, "flush"]
    assert ours == kernel
    assert merges and disks.report("requeues")["hits"]
    assert disks.run(settings).out == untouched


@pytest.mark.exhaustive
def test_multipath_counts_once_on_the_map_and_once_on_a_path(disks):
    paths = scsi_disks(disks, 2)
    disks.run(f"""modprobe -a dm-multipath dm-round-robin && dmsetup create paths --table \
        '0 {SECTORS} multipath 0 0 1 1 round-robin 0 2 1 /dev/{paths[0]} 1 /dev/{paths[1]} 1'""")
    ours, kernel, _ = observe(disks, f"{FIO} {jobs('dm-0')}")
    assert {device for device, _ in ours} == {"dm-0", *paths}
    # The kernel books a flush that multipath hands to a path as a read.
    for path in paths:
        ours[path, "read"] += ours.pop((path, "flush"), 0)
    if not features.has_flush_statistics(disks):
        del ours["dm-0", "flush"]
    assert ours == kernel


def test_volumes_and_the_disks_beneath(disks):
    disks.run(f"""set -e
        {null_disks.make(6)}
        modprobe -a dm-delay raid0 raid1
        printf '0 1024 linear /dev/nullb0 0\\n1024 {SECTORS} linear /dev/nullb1 0' |
            dmsetup create linear
        dmsetup create delayed --table '0 {SECTORS} delay /dev/dm-0 0 1'
        mdadm --build /dev/md0 --level=0 --chunk=64 --raid-devices=2 /dev/nullb[23]
        mdadm --build /dev/md1 --level=1 --assume-clean --raid-devices=2 /dev/nullb[45]""")
    # An fsync counts as a write, which the kernel does for every disk but md.
    striped = ["md0"] if features.has_symbol(disks, "md_account_bio") else []
    on_md = [jobs(disk, ["merging", "fua"]) for disk in (*striped, "md1")]
    ours, kernel, _ = observe(disks, " ".join([FIO, jobs("dm-1"), *on_md]))
    assert {device for device, _ in ours} >= {"dm-0", "dm-1", *striped, "md1", "nullb0", "nullb5"}
    assert ours == kernel

    # What a volume splits counts once there, as it was asked for; /proc/diskstats counts pieces.
    disks.run("""oractl reset blockio
        for disk in dm-0 md0; do dd if=/dev/$disk of=/dev/null bs=192k count=3 iflag=direct; done
        """)
    probe = disks.report("blockio")
    assert counts(probe)["dm-0", "read"] == 3
    if striped:
        assert counts(probe)["md0", "read"] == 3 and not losses(probe)
        return
    # That kernel's RAID 0 hands the very bio to a disk, and nothing reports its end.
    disks.run(f"oractl reset blockio; {FIO} {jobs('md0', ['merging'])}")
    probe = disks.report("blockio")
    assert {device for device, _ in counts(probe)} == {"nullb2", "nullb3"}
    assert list(losses(probe)) == ["unreaped"]


def test_latency_agrees_with_fio_on_a_disk_that_was_added_later(disks):
    add(disks, "blockio")
    result = disks.run(f"""
        modprobe null_blk nr_devices=1 irqmode=2 completion_nsec={DELAY_NS}
        oractl reset blockio
        fio --thread --name=reads --filename=/dev/nullb0 --direct=1 --rw=randread --bs=8k \
            --io_size=400k --output-format=json""")
    fio = json.loads(result.out)["jobs"][0]["read"]
    row = rows(disks.report("blockio"))["nullb0", "read"]
    assert row["count"] == fio["total_ios"]
    # fio's time includes the way to the driver and back.
    assert DELAY_NS <= row["min"] <= fio["lat_ns"]["min"]
    assert row["sum"] / row["count"] <= fio["lat_ns"]["mean"]
    assert row["min"] == pytest.approx(fio["lat_ns"]["min"], rel=0.15)


def test_a_disk_that_is_removed_with_reads_in_flight(disks):
    [disk] = scsi_disks(disks, 1)
    add(disks, "blockio")
    disks.run(f"""
        echo 5 >/sys/bus/pseudo/drivers/scsi_debug/delay
        for reader in 1 2 3; do dd if=/dev/{disk} of=/dev/null iflag=direct & done
        until read -r reads _ </sys/block/{disk}/inflight; ((reads == 3)); do sleep 0.05; done
        echo 1 >/sys/block/{disk}/device/delete
        wait; rmmod scsi_debug""")
    assert counts(disks.report("blockio"))[disk, "read"] >= 3
